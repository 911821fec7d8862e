// SPDX-License-Identifier: GPL-2.0
/* The part of perf snapshot info that says what a trigger saw. */
#include <stdlib.h>

#include "snapshot/base/escape.h"
#include "snapshot/cmd/info-incident.h"

#define FRAMES_SHOWN	24

static void print_line(const char *label, const char *text)
{
	if (!text || !*text)
		return;

	printf("%-8s", label);
	snapshot_escape__print(stdout, text);
	putchar('\n');
}

void snapshot_summary__print_incident(const struct snapshot_summary *summary)
{
	char *sentence = snapshot_incident__sentence(&summary->input.info);

	print_line("What:", sentence);
	print_line(summary->input.info.incident.threshold ? "Begin:" : "Fields:",
		   summary->evidence.arguments);
	free(sentence);
}

void snapshot_summary__print_stack(const struct snapshot_summary *summary)
{
	const struct snapshot_evidence *evidence = &summary->evidence;

	if (!summary->input.info.incident.kind || summary->input.info.head.tid < 0)
		return;

	printf("\nStack of tid %d:%s\n", (int)summary->input.info.head.tid,
	       evidence->nr_frames ? "" : " not seen; it had moved on or ended, or got no CPU");
	for (unsigned int i = 0; i < evidence->nr_frames && i < FRAMES_SHOWN; i++) {
		const struct snapshot_frame_name *frame = &evidence->frames[i];

		fputs("  ", stdout);
		if (frame->function)
			snapshot_escape__print(stdout, frame->function);
		else
			printf("%#llx", (unsigned long long)frame->ip);
		fputs(" (", stdout);
		snapshot_escape__print(stdout, frame->file ?: "unknown");
		puts(")");
	}
	if (evidence->nr_frames > FRAMES_SHOWN)
		printf("  and %u more, which --json lists\n", evidence->nr_frames - FRAMES_SHOWN);
}

void snapshot_summary__json_incident(const struct snapshot_summary *summary,
				     struct snapshot_json *json)
{
	const struct snapshot_info *info = &summary->input.info;
	const struct snapshot_incident *incident = &info->incident;
	const struct snapshot_evidence *evidence = &summary->evidence;
	bool throttled = incident->kind == SNAPSHOT_INCIDENT_THROTTLED;
	char *sentence = snapshot_incident__sentence(info);

	if (!sentence)
		return;

	snapshot_json__open(json, "incident", '{');
	snapshot_json__string(json, "kind", snapshot_incident__name(incident->kind));
	snapshot_json__string(json, "text", sentence);
	snapshot_json__string(json, "comm", info->texts[SNAPSHOT_TEXT_COMM]);
	snapshot_json__string(json, "begin", throttled ? NULL : info->texts[SNAPSHOT_TEXT_BEGIN]);
	snapshot_json__string(json, "end", info->texts[SNAPSHOT_TEXT_END]);
	snapshot_json__string(json, "cgroup", throttled ? info->texts[SNAPSHOT_TEXT_BEGIN] : NULL);
	snapshot_json__string(json, "key", info->texts[SNAPSHOT_TEXT_KEY]);
	snapshot_json__string(json, "arguments", evidence->arguments);
	snapshot_json__u64(json, "threshold_ns", incident->threshold);
	snapshot_json__u64(json, "lasted_ns", incident->lasted);
	snapshot_json__u64(json, "began", incident->began);
	snapshot_json__u64(json, "ended", incident->ended);
	if (incident->kind == SNAPSHOT_INCIDENT_CRASH)
		snapshot_json__u64(json, "signal", incident->status);
	if (incident->kind == SNAPSHOT_INCIDENT_EXIT)
		snapshot_json__u64(json, "status", incident->status);

	snapshot_json__open(json, "stack", '[');
	for (unsigned int i = 0; i < evidence->nr_frames; i++) {
		snapshot_json__open(json, NULL, '{');
		snapshot_json__string(json, "function", evidence->frames[i].function);
		snapshot_json__string(json, "dso", evidence->frames[i].file);
		snapshot_json__close(json, '}');
	}
	snapshot_json__close(json, ']');
	snapshot_json__close(json, '}');
	free(sentence);
}

// SPDX-License-Identifier: GPL-2.0
/* perf snapshot info: why a file was taken, what it covers and what it lacks. */
#include <stdlib.h>
#include <string.h>
#include <linux/time64.h>
#include <subcmd/parse-options.h>

#include "util/evlist.h"
#include "util/evsel.h"
#include "util/session.h"
#include "snapshot/base/escape.h"
#include "snapshot/base/json.h"
#include "snapshot/base/units.h"
#include "snapshot/events/thinning.h"
#include "snapshot/cmd/commands.h"
#include "snapshot/cmd/info-incident.h"
#include "snapshot/cmd/info-programs.h"

#define BAR_WIDTH	32
#define UNSAVED_SHOWN	10
#define THINNED		"thinned"

/* How much comes before the cause in the range that is offered for it. */
#define LEAD_UP_NS	(100 * NSEC_PER_MSEC)

static const char peek_note[] =
	"Task names and mappings come from /proc as it was at the peek, not at each sample.";

static struct snapshot_date range_text(u64 from, u64 to)
{
	struct snapshot_date range;

	scnprintf(range.s, sizeof(range.s), "%s,%s", snapshot_stamp_text(from).s,
		  snapshot_stamp_text(to).s);
	return range;
}

/* 0 if the file does not tie its clock to the wall's. */
static u64 wall_time_of(const struct snapshot_summary *summary, u64 time)
{
	const struct snapshot_head *head = &summary->input.info.head;
	const struct perf_env *env = &summary->input.session->header.env;

	if (!time)
		return 0;
	if (head->cause)
		return head->wall_time - head->time + time;
	return env->clock.enabled ? env->clock.tod_ns - env->clock.clockid_ns + time : 0;
}

static void json_span(struct snapshot_json *json, const struct snapshot_span *span)
{
	snapshot_json__open(json, NULL, '{');
	snapshot_json__s64(json, "lane", span->group);
	snapshot_json__s64(json, "cpu", span->cpu);
	snapshot_json__s64(json, "tid", span->tid);
	snapshot_json__u64(json, "ring_size", span->ring_size);
	snapshot_json__u64(json, "since", span->since);
	snapshot_json__u64(json, "first", span->first);
	snapshot_json__u64(json, "last", span->last);
	snapshot_json__u64(json, "records", span->records);
	snapshot_json__u64(json, "bytes", span->bytes);
	snapshot_json__bool(json, "brief", span->brief);
	snapshot_json__close(json, '}');
}

static void json_loss(struct snapshot_json *json, const struct snapshot_loss *loss,
		      const struct snapshot_loss_type *type, const char *event, const char *text)
{
	snapshot_json__open(json, NULL, '{');
	snapshot_json__string(json, "name", type->name);
	snapshot_json__string(json, "event", event);
	snapshot_json__s64(json, "cpu", loss->cpu);
	snapshot_json__u64(json, "from", loss->from);
	snapshot_json__u64(json, "to", loss->to);
	snapshot_json__u64(json, "amount", loss->amount);
	snapshot_json__string(json, "unit", type->unit ?: "ns");
	snapshot_json__bool(json, "expected", type->asked_for);
	snapshot_json__string(json, "text", text);
	snapshot_json__close(json, '}');
}

static void json_losses(struct snapshot_json *json, const struct snapshot_input *input)
{
	char text[SNAPSHOT_THINNING_TEXT];
	struct evsel *evsel;

	snapshot_json__open(json, "losses", '[');
	evlist__for_each_entry(input->session->evlist, evsel) {
		const struct perf_event_attr *attr = &evsel->core.attr;
		const struct snapshot_loss loss = { .cpu = -1, .amount = attr->sample_period };
		const struct snapshot_loss_type type = {
			.name = THINNED, .unit = attr->freq ? "Hz" : "hits",
		};

		if (!snapshot_thinning__applies(evsel))
			continue;

		snapshot_thinning__scnprintf(evsel, text, sizeof(text));
		json_loss(json, &loss, &type, evsel__name(evsel), text);
	}
	for (unsigned int i = 0; i < input->info.nr_losses; i++) {
		const struct snapshot_loss *loss = &input->info.losses[i];

		snapshot_loss__scnprintf(loss, text, sizeof(text));
		json_loss(json, loss, snapshot_loss__type(loss), NULL, text);
	}
	snapshot_json__close(json, ']');
}

static void json_summary(struct snapshot_json *json, const struct snapshot_summary *summary)
{
	snapshot_json__u64(json, "aux_bytes", summary->input.tool.aux_bytes);
	snapshot_json__u64(json, "switch_records", summary->switches.samples);
	snapshot_json__u64(json, "switch_bytes", summary->switches.bytes);
	snapshot_json__open(json, "events", '[');
	for (unsigned int i = 0; i < summary->nr_events; i++) {
		snapshot_json__open(json, NULL, '{');
		snapshot_json__string(json, "event", summary->events[i].name);
		snapshot_json__u64(json, "samples", summary->events[i].samples);
		snapshot_json__u64(json, "sample_bytes", summary->events[i].bytes);
		snapshot_json__close(json, '}');
	}
	snapshot_json__close(json, ']');

	snapshot_json__open(json, "unsaved", '[');
	for (unsigned int i = 0; i < summary->nr_unsaved; i++) {
		const struct snapshot_sampled_dso *unsaved = &summary->unsaved[i];

		snapshot_json__open(json, NULL, '{');
		snapshot_json__string(json, "dso", unsaved->name);
		snapshot_json__string(json, "build_id",
				      *unsaved->build_id ? unsaved->build_id : NULL);
		snapshot_json__u64(json, "hits", unsaved->samples);
		snapshot_json__bool(json, "named", unsaved->named);
		snapshot_json__close(json, '}');
	}
	snapshot_json__close(json, ']');
}

static void print_json(const struct snapshot_summary *summary)
{
	const struct snapshot_info *info = &summary->input.info;
	const struct snapshot_head *head = &info->head;
	struct snapshot_json top = { .fp = stdout }, *json = &top;

	snapshot_json__open(json, NULL, '{');
	snapshot_json__string(json, "file", summary->input.data.path);
	snapshot_json__string(json, "host", summary->input.session->header.env.hostname);
	snapshot_json__bool(json, "snapshot", head->cause);
	if (head->cause) {
		snapshot_json__string(json, "cause", snapshot_cause__name(head->cause));
		snapshot_json__string(json, "detail", info->detail);
		snapshot_json__u64(json, "time", head->time);
		snapshot_json__u64(json, "wall_time", head->wall_time);
		snapshot_json__string(json, "utc", snapshot_utc_text(head->wall_time).s);
		snapshot_json__s64(json, "pid", head->pid);
		snapshot_json__s64(json, "tid", head->tid);
		snapshot_json__u64(json, "suppressed", head->suppressed);
		snapshot_summary__json_incident(summary, json);
	}
	if (head->cause == SNAPSHOT_CAUSE_PEEK)
		snapshot_json__string(json, "note", peek_note);
	snapshot_json__u64(json, "end", head->end);
	snapshot_json__u64(json, "held_ns", snapshot_info__held(info));
	snapshot_json__string(json, "time_range",
			      summary->last ? range_text(summary->first, summary->last).s : NULL);

	snapshot_json__open(json, "spans", '[');
	for (unsigned int i = 0; i < info->nr_spans; i++)
		json_span(json, &info->spans[i]);
	snapshot_json__close(json, ']');

	json_losses(json, &summary->input);
	json_summary(json, summary);
	snapshot_summary__json_programs(summary, json);
	snapshot_json__close(json, '}');
}

static void print_cause(const struct snapshot_summary *summary)
{
	const struct snapshot_info *info = &summary->input.info;
	const struct snapshot_head *head = &info->head;

	printf("Cause:  %s", snapshot_cause__name(head->cause));
	if (info->detail) {
		putchar(' ');
		snapshot_escape__print(stdout, info->detail);
	}
	if (head->pid >= 0)
		printf(", in pid %d, tid %d", (int)head->pid, (int)head->tid);
	if (head->suppressed)
		printf("; %llu suppressed before it", (unsigned long long)head->suppressed);
	putchar('\n');
	snapshot_summary__print_incident(summary);
	printf("Time:   %s (%s in the samples' clock)\n", snapshot_utc_text(head->wall_time).s,
	       snapshot_stamp_text(head->time).s);
	if (head->cause == SNAPSHOT_CAUSE_PEEK)
		printf("Note:   %s\n", peek_note);
}

static void print_head(const struct snapshot_summary *summary)
{
	const struct snapshot_info *info = &summary->input.info;
	const struct snapshot_head *head = &info->head;
	const char *host = summary->input.session->header.env.hostname;
	u64 held = snapshot_info__held(info), start = wall_time_of(summary, summary->first);

	fputs("File:   ", stdout);
	snapshot_escape__print(stdout, summary->input.data.path);
	if (host) {
		fputs(", from ", stdout);
		snapshot_escape__print(stdout, host);
	}
	putchar('\n');

	if (head->cause)
		print_cause(summary);
	else
		puts("Cause:  none; this is an ordinary recording, not a snapshot");
	if (start)
		printf("Start:  %s\n", snapshot_utc_text(start).s);
	if (!summary->last)
		return;

	printf("Range:  --time %s  all samples (%s)\n", range_text(summary->first, summary->last).s,
	       snapshot_time_text(summary->last - summary->first).s);
	if (head->cause && held && head->end - held > summary->first)
		printf("        --time %s  held by every ring (%s)\n",
		       range_text(head->end - held, head->end).s, snapshot_time_text(held).s);
	if (head->cause && head->time > summary->first + LEAD_UP_NS)
		printf("        --time %s  the %s up to the cause\n",
		       range_text(head->time - LEAD_UP_NS, head->time).s,
		       snapshot_time_text(LEAD_UP_NS).s);
}

/* The column of @time, on an axis from @from to @to. */
static int column(u64 time, u64 from, u64 to)
{
	if (time <= from)
		return 0;
	return time >= to ? BAR_WIDTH - 1 : (int)((double)(time - from) / (to - from) * BAR_WIDTH);
}

/* A column shows what is at its middle. */
static void draw_holes(const struct snapshot_info *info, const struct snapshot_span *span, u64 from,
		       char *bar)
{
	double width = (double)(info->head.end - from) / BAR_WIDTH;

	for (unsigned int i = 0; i < info->nr_losses; i++) {
		const struct snapshot_loss *loss = &info->losses[i];

		if ((loss->kind != SNAPSHOT_LOSS_PAUSE && loss->kind != SNAPSHOT_LOSS_OFFLINE &&
		     loss->kind != SNAPSHOT_LOSS_GAP && loss->kind != SNAPSHOT_LOSS_CHUNK) ||
		    (loss->cpu >= 0 && loss->cpu != span->cpu))
			continue;

		for (int at = 0; at < BAR_WIDTH; at++) {
			u64 middle = from + (u64)(width * (at + 0.5));

			if (bar[at] == '#' && loss->from <= middle && middle < loss->to)
				bar[at] = loss->kind == SNAPSHOT_LOSS_PAUSE ? '-' : '.';
		}
	}
}

static void print_span(const struct snapshot_info *info, const struct snapshot_span *span, u64 from)
{
	const struct snapshot_head *head = &info->head;
	u64 until = head->cause ? head->end : span->last;
	u64 since = max(span->since, from);
	u64 held = span->since && since < until ? until - since : 0;
	char place[48] = "all", bar[BAR_WIDTH + 1] = "";
	int len = strlen(place);

	if (span->cpu >= 0)
		len = scnprintf(place, sizeof(place), "CPU %d", (int)span->cpu);
	else if (span->tid >= 0)
		len = scnprintf(place, sizeof(place), "tid %d", (int)span->tid);
	if (span->group)
		scnprintf(place + len, sizeof(place) - len, " ring %d", (int)span->group);

	memset(bar, '.', BAR_WIDTH);
	for (int i = column(since, from, head->end);
	     held && i <= column(until, from, head->end); i++)
		bar[i] = '#';
	draw_holes(info, span, from, bar);
	held -= min(held, snapshot_info__paused(info, since));

	printf("  %-14s [%s] %8s %9llu records %8s", place, bar,
	       held ? snapshot_time_text(held).s : "-", (unsigned long long)span->records,
	       snapshot_size_text(span->bytes).s);
	if (span->ring_size)
		printf(" of %s", snapshot_size_text(span->ring_size).s);
	putchar('\n');
}

static void print_spans(const struct snapshot_info *info)
{
	u64 from, last;

	if (!info->nr_spans)
		return;

	/* A ring that is idle has all since it was made, which says nothing. */
	snapshot_info__sample_times(info, &from, &last);
	from = from ?: info->head.end;
	puts(snapshot_info__paused(info, from) ? "\nTime held (- is paused):" : "\nTime held:");
	for (unsigned int i = 0; i < info->nr_spans; i++)
		print_span(info, &info->spans[i], from);
	if (info->head.cause == SNAPSHOT_CAUSE_TRIGGER)
		printf("  %-14s  %*s^ trigger\n", "",
		       column(info->head.time, from, info->head.end), "");
}

static void print_events(const struct snapshot_summary *summary)
{
	const struct snapshot_share *switches = &summary->switches;
	u64 aux_bytes = summary->input.tool.aux_bytes, total = aux_bytes + switches->bytes;

	for (unsigned int i = 0; i < summary->nr_events; i++)
		total += summary->events[i].bytes;

	puts("\nBytes by event:");
	if (aux_bytes)
		printf("  %8s %5.1f%% %17s  AUX trace\n", snapshot_size_text(aux_bytes).s,
		       100.0 * aux_bytes / total, "");
	if (switches->samples)
		printf("  %8s %5.1f%% %9llu records  --switch-events\n",
		       snapshot_size_text(switches->bytes).s, 100.0 * switches->bytes / total,
		       (unsigned long long)switches->samples);
	for (unsigned int i = 0; i < summary->nr_events; i++) {
		const struct snapshot_share *share = &summary->events[i];

		printf("  %8s %5.1f%% %9llu samples  ", snapshot_size_text(share->bytes).s,
		       100.0 * share->bytes / (total ?: 1), (unsigned long long)share->samples);
		snapshot_escape__print(stdout, share->name);
		putchar('\n');
	}
}

static void print_losses(const struct snapshot_info *info, struct evlist *evlist)
{
	char text[SNAPSHOT_THINNING_TEXT];
	bool any = info->nr_losses || snapshot_thinning__summary(evlist, text, sizeof(text));
	struct evsel *evsel;

	puts(any ? "\nLosses and cuts:" : "\nLosses and cuts: none");
	evlist__for_each_entry(evlist, evsel) {
		if (!snapshot_thinning__applies(evsel))
			continue;

		snapshot_thinning__scnprintf(evsel, text, sizeof(text));
		printf("  %-9s ", THINNED);
		snapshot_escape__print(stdout, text);
		putchar('\n');
	}
	for (unsigned int i = 0; i < info->nr_losses; i++) {
		const struct snapshot_loss *loss = &info->losses[i];

		snapshot_loss__scnprintf(loss, text, sizeof(text));
		printf("  %-9s ", snapshot_loss__type(loss)->name);
		if (loss->cpu >= 0)
			printf("CPU %d: ", (int)loss->cpu);
		fputs(text, stdout);
		if (loss->from && loss->to)
			printf(" (%s)", range_text(loss->from, loss->to).s);
		putchar('\n');
	}
}

static void print_unsaved(const struct snapshot_summary *summary)
{
	printf("\nSymbols not saved in %s:%s\n", buildid_dir, summary->nr_unsaved ? "" : " none");
	for (unsigned int i = 0; i < summary->nr_unsaved && i < UNSAVED_SHOWN; i++) {
		const struct snapshot_sampled_dso *unsaved = &summary->unsaved[i];

		printf("  %9llu samples  ", (unsigned long long)unsaved->samples);
		snapshot_escape__print(stdout, unsaved->name);
		printf(" (%s)%s\n", *unsaved->build_id ? unsaved->build_id : "no build id",
		       unsaved->named ? ", but named in the file" : "");
	}
	if (summary->nr_unsaved > UNSAVED_SHOWN)
		printf("  and %u more, which --json lists\n", summary->nr_unsaved - UNSAVED_SHOWN);
}

static int by_place(const void *a, const void *b)
{
	const struct snapshot_span *x = a, *y = b;

	if (x->group != y->group)
		return x->group < y->group ? -1 : 1;
	if (x->cpu != y->cpu)
		return x->cpu < y->cpu ? -1 : 1;
	return (x->tid > y->tid) - (x->tid < y->tid);
}

int cmd_snapshot_info(int argc, const char **argv)
{
	static const char *const usage[] = { "perf snapshot info [<options>] [<file>]", NULL };
	struct snapshot_summary summary;
	struct snapshot_info *info = &summary.input.info;
	const char *path = NULL;
	bool as_json = false;
	const struct option options[] = {
		OPT_STRING('i', "input", &path, "file", "the file to read (perf.data)"),
		OPT_BOOLEAN('j', "json", &as_json, "print JSON"),
		OPT_BOOLEAN('f', "force", &summary.input.data.force, "read another user's file"),
		OPT_END()
	};
	int err;

	snapshot_summary__init(&summary);
	argc = parse_options(argc, argv, options, usage, 0);
	if (argc > !path)
		usage_with_options(usage, options);

	err = snapshot_summary__read(&summary, argc ? argv[0] : path);
	if (!err && info->nr_spans)
		qsort(info->spans, info->nr_spans, sizeof(*info->spans), by_place);

	if (!err && as_json) {
		print_json(&summary);
	} else if (!err) {
		print_head(&summary);
		snapshot_summary__print_stack(&summary);
		print_spans(info);
		print_events(&summary);
		snapshot_summary__print_programs(&summary);
		print_losses(info, summary.input.session->evlist);
		print_unsaved(&summary);
	}
	snapshot_summary__exit(&summary);
	return err;
}

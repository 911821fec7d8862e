// SPDX-License-Identifier: GPL-2.0
/* The samples that belong to a snapshot's incident. */
#include <stdlib.h>
#include <string.h>
#include <linux/string.h>

#include "util/callchain.h"
#include "util/dso.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/session.h"
#include "util/symbol.h"
#include "util/thread.h"
#include "util/trace-event.h"
#include "snapshot/analyze/evidence.h"

void snapshot_evidence__prepare(struct snapshot_input *input)
{
	if (!input->info.incident.kind)
		return;

	symbol_conf.use_callchain = true;
	symbol_conf.inline_name = false;
	callchain_param.order = ORDER_CALLEE;
	callchain_param_setup(evlist__combined_sample_type(input->session->evlist),
			      perf_session__e_machine(input->session, /*e_flags=*/NULL));
}

/* Of a probe's fields, only the arguments are the user's. */
static char *arguments_of(struct evsel *evsel __maybe_unused,
			  const struct perf_sample *sample __maybe_unused)
{
	char *text = NULL;
#ifdef HAVE_LIBTRACEEVENT
	bool ours = strstarts(evsel__name(evsel), "snapshot_");
	size_t len;
	FILE *fp = evsel->tp_format && sample->raw_data ? open_memstream(&text, &len) : NULL;
	char *first, *last;

	if (!fp)
		return NULL;

	event_format__fprintf(evsel->tp_format, sample->cpu, sample->raw_data, sample->raw_size,
			      fp);
	fclose(fp);
	first = ours ? strstr(text, "arg") ?: text + len : text;
	last = ours ? strrchr(first, ' ') : NULL;
	if (last && strstarts(last, " sp=0x") && !strchr(last, '"'))
		*last = '\0';
	memmove(text, first, strlen(first) + 1);
#endif
	return text;
}

static int add_frame(struct callchain_cursor_node *node, void *arg)
{
	struct snapshot_evidence *evidence = arg;

	evidence->frames[evidence->nr_frames++] = (struct snapshot_frame_name){
		node->ms.sym ? strdup(node->ms.sym->name) : NULL,
		node->ms.map ? strdup(dso__short_name(map__dso(node->ms.map))) : NULL,
		node->ip,
	};
	return evidence->nr_frames == SNAPSHOT_VICTIM_FRAMES;
}

void snapshot_evidence__sample(struct snapshot_evidence *evidence, const struct snapshot_info *info,
			       struct evsel *evsel, struct perf_sample *sample,
			       struct machine *machine)
{
	const struct snapshot_incident *incident = &info->incident;
	const char *begin = info->texts[SNAPSHOT_TEXT_BEGIN_EVENT];
	bool at_trigger = incident->kind && sample->time == info->head.time;
	struct thread *thread;

	if (!evidence->arguments &&
	    (begin ? sample->time == incident->began && evsel__name_is(evsel, begin) :
		     at_trigger && !incident->threshold && !evsel__is_dummy_event(evsel)))
		evidence->arguments = arguments_of(evsel, sample);

	if (!at_trigger || sample->pid != info->head.pid || !sample->callchain ||
	    evidence->nr_frames)
		return;

	thread = machine__findnew_thread(machine, sample->pid, sample->tid);
	if (thread)
		sample__for_each_callchain_node(thread, sample, SNAPSHOT_VICTIM_FRAMES,
						/*symbols=*/true, add_frame, evidence);
	thread__put(thread);
}

void snapshot_evidence__exit(struct snapshot_evidence *evidence)
{
	for (unsigned int i = 0; i < evidence->nr_frames; i++) {
		free(evidence->frames[i].function);
		free(evidence->frames[i].file);
	}
	free(evidence->arguments);
}

// SPDX-License-Identifier: GPL-2.0
/* Hooking into perf's reading and synthesizing of records. */
#include "util/evlist.h"
#include "util/event.h"
#include "util/header.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/symbol_conf.h"
#include "snapshot/base/tool.h"

static struct snapshot_tool *tool_of(const struct perf_tool *perf)
{
	return container_of(perf, struct snapshot_tool, perf);
}

static int on_sample(const struct perf_tool *perf, union perf_event *event,
		     struct perf_sample *sample, struct machine *machine)
{
	return tool_of(perf)->sample(perf, event, sample, sample->evsel, machine);
}

static s64 on_aux(const struct perf_tool *perf, struct perf_session *session,
		  union perf_event *event)
{
	tool_of(perf)->aux_bytes += event->auxtrace.size;
	return tool_of(perf)->skip_aux(perf, session, event);
}

static int on_aux_error(const struct perf_tool *perf, struct perf_session *session,
			union perf_event *event)
{
	return tool_of(perf)->aux_error ? tool_of(perf)->aux_error(session, event) : 0;
}

void snapshot_tool__init(struct snapshot_tool *tool)
{
	perf_tool__init(&tool->perf, /*ordered_events=*/true);
	tool->skip_aux = tool->perf.auxtrace;
	tool->perf.sample = on_sample;
	tool->perf.feature = perf_event__process_feature;
	tool->perf.auxtrace = on_aux;
	tool->perf.auxtrace_error = on_aux_error;
}

void snapshot_synthesize_build_ids(bool on)
{
	symbol_conf.no_buildid_mmap2 = !on;
}

void snapshot_lend_mmap(struct evlist *evlist, struct mmap *map)
{
	RC_CHK_ACCESS(evlist)->mmap = map;
	evlist__core(evlist)->nr_mmaps = !!map;
}

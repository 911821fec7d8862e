// SPDX-License-Identifier: GPL-2.0
/* What stands for tool.c on Linux 6.12, whose handlers have other arguments. */
#include "snapshot/base/tool.h"

#define TOOL(session)	container_of((session)->tool, struct snapshot_tool, perf)

static int on_sample(const struct perf_tool *perf, union perf_event *event,
		     struct perf_sample *sample, struct evsel *evsel, struct machine *machine)
{
	struct snapshot_tool *tool = container_of(perf, struct snapshot_tool, perf);

	return tool->sample(perf, event, sample, evsel, machine);
}

/* A pipe's features end with one that is only a marker, and a newer perf's may be unknown. */
static int on_feature(struct perf_session *session, union perf_event *event)
{
	if (event->feat.feat_id >= HEADER_LAST_FEATURE)
		return 0;
	return perf_event__process_feature(session, event);
}

static s64 on_aux(struct perf_session *session, union perf_event *event)
{
	TOOL(session)->aux_bytes += event->auxtrace.size;
	return TOOL(session)->skip_aux(session, event);
}

static int on_aux_error(struct perf_session *session, union perf_event *event)
{
	return TOOL(session)->aux_error ? TOOL(session)->aux_error(session, event) : 0;
}

void snapshot_tool__init(struct snapshot_tool *tool)
{
	perf_tool__init(&tool->perf, /*ordered_events=*/true);
	tool->skip_aux = tool->perf.auxtrace;
	tool->perf.sample = on_sample;
	tool->perf.feature = on_feature;
	tool->perf.auxtrace = on_aux;
	tool->perf.auxtrace_error = on_aux_error;
}

void snapshot_synthesize_build_ids(bool on)
{
	symbol_conf.buildid_mmap2 = on;
}

void snapshot_lend_mmap(struct evlist *evlist, struct mmap *map)
{
	evlist->mmap = map;
	evlist->core.nr_mmaps = !!map;
}

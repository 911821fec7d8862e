/* SPDX-License-Identifier: GPL-2.0 */
/* Hooking into perf's reading and synthesizing of records. Each tool is for one thread. */
#ifndef __PERF_SNAPSHOT_BASE_TOOL_H
#define __PERF_SNAPSHOT_BASE_TOOL_H

#include "util/tool.h"

struct evlist;
struct evsel;
struct mmap;

/**
 * struct snapshot_tool - A perf_tool that reads features, and counts AUX trace
 * @perf: the session's tool. Its other handlers are the caller's to set.
 * @sample: takes each sample, with its event
 * @aux_error: takes each error of a trace decoder, if the caller has set one up
 * @skip_aux: perf's own way past trace
 * @aux_bytes: of trace that was passed over
 */
struct snapshot_tool {
	struct perf_tool perf;
	int (*sample)(const struct perf_tool *tool, union perf_event *event,
		      struct perf_sample *sample, struct evsel *evsel, struct machine *machine);
	int (*aux_error)(struct perf_session *session, union perf_event *event);
	event_op3 skip_aux;
	u64 aux_bytes;
};

/* Set up a zeroed tool to deliver records in order of time. The caller sets its sample handler. */
void snapshot_tool__init(struct snapshot_tool *tool);

/* Choose whether the mappings that perf synthesizes from now on, in any thread, have build ids. */
void snapshot_synthesize_build_ids(bool on);

/* Give an evlist that maps nothing one map to show. The caller must take it back with NULL. */
void snapshot_lend_mmap(struct evlist *evlist, struct mmap *map);

#endif /* __PERF_SNAPSHOT_BASE_TOOL_H */

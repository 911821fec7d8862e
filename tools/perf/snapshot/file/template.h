/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_FILE_TEMPLATE_H
#define __PERF_SNAPSHOT_FILE_TEMPLATE_H

#include "util/data.h"
#include "util/header.h"
#include "util/strbuf.h"
#include "util/tool.h"
#include "snapshot/events/stamp.h"

struct auxtrace_record;
struct perf_event_mmap_page;
struct record_opts;

/* The id of an event that was opened after the others, on a CPU that came online. */
struct snapshot_late_id;

/* Upstream's writers of header features. */
extern const struct perf_header_feature_ops feat_ops[HEADER_LAST_FEATURE];

/* The parts of a file that are the same in every snapshot of a run, or seldom change. */
struct snapshot_template {
	struct perf_tool tool;
	struct perf_session *session;
	struct perf_data data;		/* never opened */
	struct evlist *evlist;
	unsigned int comp_level;
	bool aux;
	struct strbuf prologue;		/* the first records */
	struct strbuf features[HEADER_LAST_FEATURE];
	struct snapshot_late_id *late_ids;
};

int snapshot_template__init(struct snapshot_template *template, struct evlist *evlist,
			    const struct record_opts *opts);
int snapshot_template__collect(struct snapshot_template *template, struct auxtrace_record *itr,
			       const struct perf_event_mmap_page *page, bool build_ids);
int snapshot_template__refresh(struct snapshot_template *template, int feat);
void snapshot_template__exit(struct snapshot_template *template);

int snapshot_template__add_id(struct snapshot_template *template, struct evsel *evsel, u64 id);
int snapshot_template__head(const struct snapshot_template *template, struct strbuf *out);
int snapshot_template__entry(const struct snapshot_template *template, struct strbuf *out,
			     const union perf_event *event, const struct snapshot_stamp *stamp);

#endif /* __PERF_SNAPSHOT_FILE_TEMPLATE_H */

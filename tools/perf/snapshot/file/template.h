/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What is collected once for all of a run's files, so that writing one is quick. The
 * main thread collects it, and the writer uses it.
 */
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

/* perf's own writers of header features. */
extern const struct perf_header_feature_ops feat_ops[HEADER_LAST_FEATURE];

/* The parts of a file that are the same in every snapshot, or seldom change. */
struct snapshot_template {
	struct perf_tool tool;
	struct perf_env host_env;	/* the environment of the session's machine */
	/* For perf's header and synthesis code. The sideband's lock guards its BPF info. */
	struct perf_session *session;
	struct perf_data data;		/* never opened */
	struct evlist *evlist;		/* the recorded events */
	unsigned int comp_level;	/* -z */
	bool aux;			/* the files have AUX trace */
	struct strbuf prologue;		/* the first records */
	/* Each header feature's bytes. For the writer only. */
	struct strbuf features[HEADER_LAST_FEATURE];
	/* The ids of events that were opened later. The list is only added to, atomically. */
	struct snapshot_late_id *late_ids;
	unsigned long nr_added;		/* how many ids have come. Written atomically. */
	unsigned long nr_closed;	/* how many of those events have been closed */
	bool forgot_ids;	/* a closed event's id has been reused. Written atomically. */
};

int snapshot_template__init(struct snapshot_template *template, struct evlist *evlist,
			    const struct record_opts *opts);

/*
 * Collect the first records and the header features. @page is any ring's control page. The events
 * must be open.
 */
int snapshot_template__collect(struct snapshot_template *template, struct auxtrace_record *itr,
			       const struct perf_event_mmap_page *page, bool build_ids);

/* Collect one header feature again, from the session. For the writer only. */
int snapshot_template__refresh(struct snapshot_template *template, int feat);

void snapshot_template__exit(struct snapshot_template *template);

/*
 * Add the id of an event that was opened later. One thread at a time may call this, while others
 * read the ids.
 */
int snapshot_template__add_id(struct snapshot_template *template, struct evsel *evsel, u64 id);

/* Append the ids that @evsel has got that way. */
int snapshot_template__late_ids(const struct snapshot_template *template,
				const struct evsel *evsel, struct strbuf *out);

/* A late event is closing, so its id may expire. Serialise with snapshot_template__add_id(). */
void snapshot_template__closing(struct snapshot_template *template, int fd);
bool snapshot_template__has_forgotten_ids(const struct snapshot_template *template);

/* Whether @id came from snapshot_template__add_id(). */
bool snapshot_template__is_late(const struct evsel *evsel, u64 id);

/* Append all that precedes the data. The header and the locator are yet to be completed. */
int snapshot_template__head(const struct snapshot_template *template, struct strbuf *out);

/* Append a sideband record with the trailer that readers expect. Id 0 means the first event. */
int snapshot_template__entry(const struct snapshot_template *template, struct strbuf *out,
			     const union perf_event *event, const struct snapshot_stamp *stamp);

#endif /* __PERF_SNAPSHOT_FILE_TEMPLATE_H */

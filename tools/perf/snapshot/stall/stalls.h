/* SPDX-License-Identifier: GPL-2.0 */
/*
 * --snapshot-stalls as a whole: recording what perf snapshot why needs. The main thread calls
 * these, but for those that say otherwise. Each takes NULL for @stalls, and then does nothing.
 */
#ifndef __PERF_SNAPSHOT_STALL_STALLS_H
#define __PERF_SNAPSHOT_STALL_STALLS_H

#include <stdbool.h>
#include <linux/time64.h>
#include <linux/types.h>
#include "snapshot/file/stall-tables.h"

struct evlist;
struct evsel;
struct snapshot;
struct snapshot_capture;
struct snapshot_events;
struct snapshot_options;
struct snapshot_plan;
struct snapshot_group_closer;
struct snapshot_stalls;
struct snapshot_unwinder;

/* A triggered snapshot waits this long for the stall to end. */
#define SNAPSHOT_STALL_WAIT_NS	(5ULL * NSEC_PER_SEC)

/* If @evlist is empty, give it our clock before perf record gives it its own default. */
int snapshot_stalls__add_default_event(struct evlist *evlist);

/*
 * Find out what this kernel and this user allow, and add those events beside the triggers'.
 * @result stays NULL without --snapshot-stalls. An error has been reported.
 */
int snapshot_stalls__new(struct snapshot_stalls **result, const struct snapshot_options *options,
			 struct snapshot_plan *plan);

/* The trigger thread and the writer must have ended. */
void snapshot_stalls__delete(struct snapshot_stalls *stalls);

/* Call this once the events are open, and before the files' template is made. */
int snapshot_stalls__start(struct snapshot_stalls *stalls, struct snapshot_events *events,
			   struct snapshot_capture *capture,
			   const struct snapshot_unwinder *unwinder);

/* Pass on the descriptor of any event on a CPU that has come online. */
int snapshot_stalls__connect(struct snapshot_stalls *stalls, const struct evsel *evsel, int cpu,
			     int fd);

/* Keep the sources within their rate limits. This is due a few times a second. */
void snapshot_stalls__tick(struct snapshot_stalls *stalls, struct snapshot_group_closer closer);

/* For the ready line: text that begins with a comma, or none. */
const char *snapshot_stalls__ready_text(const struct snapshot_stalls *stalls);

/* How far back a snapshot will have whole stacks if all CPUs are busy. @stalls is not NULL. */
u64 snapshot_stalls__expected_ns(const struct snapshot_stalls *stalls);

/* How it records. The sources fill in the rest of that row. */
struct snapshot_profile snapshot_stalls__profile(const struct snapshot_stalls *stalls);

/* These call each source's hook of that name, from the threads that source.h says. */
void snapshot_stalls__fired(struct snapshot_stalls *stalls, struct snapshot *snapshot);
int snapshot_stalls__at_capture(struct snapshot_stalls *stalls, struct snapshot *snapshot);
int snapshot_stalls__describe(struct snapshot_stalls *stalls, struct snapshot *snapshot);

#endif /* __PERF_SNAPSHOT_STALL_STALLS_H */

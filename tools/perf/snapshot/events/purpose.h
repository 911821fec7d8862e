/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_EVENTS_PURPOSE_H
#define __PERF_SNAPSHOT_EVENTS_PURPOSE_H

#include <stdbool.h>

struct evsel;
struct snapshot_trigger;

/* What an event is for, if it is not just to be recorded in the default lane. */
struct snapshot_purpose {
	unsigned int lane;
	struct snapshot_trigger *trigger;
	bool ends;		/* it is the END of a duration trigger */
	bool timed;		/* it is either part of one */
	bool all_cpus;		/* it must be seen also outside those of -C */
	bool probe;		/* its trigger has uprobes of ours */
	bool raw;		/* its trigger needs the tracepoint's fields */
	bool excludes_us;	/* its filter leaves out what the recorder does */
};

const struct snapshot_purpose *snapshot_purpose(const struct evsel *evsel);
struct snapshot_purpose *snapshot_purpose__findnew(struct evsel *evsel);

#endif /* __PERF_SNAPSHOT_EVENTS_PURPOSE_H */

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Uprobes that last no longer than this process. For the thread that has the probes; see
 * probes.h. The first must be added before another thread starts: that forks.
 */
#ifndef __PERF_SNAPSHOT_PROBE_UPROBE_H
#define __PERF_SNAPSHOT_PROBE_UPROBE_H

#include <stdbool.h>
#include <linux/types.h>

struct evsel;
struct target;

#define SNAPSHOT_UPROBE_NAME	128

struct snapshot_uprobe {
	const char *event;	/* its tracepoint's name */
	int file;		/* open for reading */
	u64 offset;		/* in that file */
	u64 semaphore;	/* the offset of a counter that is to be raised while it is on, or 0 */
	const char *fields;	/* to record, alike for all of the tracepoint's probes */
	bool alone;		/* the tracepoint will have no other */
};

/* Choose a name for a new tracepoint that is like @hint. */
void snapshot_uprobe__name(const char *hint, char event[SNAPSHOT_UPROBE_NAME]);

/*
 * Returns -ETXTBSY, silently, if the file is open for writing. The caller answers for the offsets:
 * at a wrong one, the probe changes the program. This reports its own errors.
 */
int snapshot_uprobe__add(const struct snapshot_uprobe *probe);

/* A tracepoint's number for perf_event_attr, or -ENOENT. */
int snapshot_uprobe__id(const char *event);

/* Have a BPF @program, which stays the caller's, choose which hits of a tracepoint count. */
int snapshot_uprobe__attach(const char *event, int program);

/* Remove a tracepoint, which need not exist, once no event uses it. */
void snapshot_uprobe__remove(const char *event);

/*
 * If it can be done, free a @tracepoint that is in no list and not yet configured, and return a
 * probe that its descriptors own. Otherwise return @tracepoint.
 */
struct evsel *snapshot_uprobe__trade(struct evsel *tracepoint, const struct target *target);

/* Remove all, once no event uses them. */
void snapshot_uprobes__remove(void);

/* Remove those of recorders that are gone. Returns false if some are still in use. */
bool snapshot_uprobes__sweep(void);

#endif /* __PERF_SNAPSHOT_PROBE_UPROBE_H */

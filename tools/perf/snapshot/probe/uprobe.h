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

/**
 * struct snapshot_uprobe - One probe
 * @event: its tracepoint's name
 * @file: open for reading
 * @offset: in that file
 * @semaphore: the offset of a counter that is to be raised while it is on, or 0
 * @fields: to record, alike for all of the tracepoint's probes
 * @alone: the tracepoint will have no other
 */
struct snapshot_uprobe {
	const char *event;
	int file;
	u64 offset, semaphore;
	const char *fields;
	bool alone;
};

/**
 * snapshot_uprobe__name() - choose a new tracepoint's name
 * @hint: what it is to be like
 * @event: gets it
 */
void snapshot_uprobe__name(const char *hint, char event[SNAPSHOT_UPROBE_NAME]);

/**
 * snapshot_uprobe__add() - add a probe to a tracepoint
 * @probe: the probe
 *
 * The caller answers for the offsets: at a wrong one, the probe changes the program.
 *
 * Return: 0; -ETXTBSY if the file is open for writing; or an error that has been reported.
 */
int snapshot_uprobe__add(const struct snapshot_uprobe *probe);

/**
 * snapshot_uprobe__remove() - remove a tracepoint, once no event uses it
 * @event: its name. It need not exist.
 */
void snapshot_uprobe__remove(const char *event);

/**
 * snapshot_uprobe__trade() - make a probe one that its descriptors own, if it can be
 * @tracepoint: any event that is in no list, and has not been configured
 * @target: what it is to be opened for
 *
 * Return: @tracepoint, or an event to use in its stead. It has then been freed.
 */
struct evsel *snapshot_uprobe__trade(struct evsel *tracepoint, const struct target *target);

/**
 * snapshot_uprobes__remove() - remove all, once no event uses them
 */
void snapshot_uprobes__remove(void);

#endif /* __PERF_SNAPSHOT_PROBE_UPROBE_H */

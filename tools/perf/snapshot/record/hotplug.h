/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Events on whole CPUs die when their CPU goes offline, or their cgroup is removed. This opens
 * them again. For the main thread only.
 */
#ifndef __PERF_SNAPSHOT_RECORD_HOTPLUG_H
#define __PERF_SNAPSHOT_RECORD_HOTPLUG_H

#include "snapshot/capture/ring-sizes.h"

struct cgroup;
struct snapshot_template;
struct snapshot_sideband;
struct snapshot_stalls;
struct snapshot_trigger_thread;

/**
 * struct snapshot_hotplug - What that takes. The pointers are the caller's to set
 * @fd: uevents; -1 if no event is on whole CPUs
 * @looked: nothing before this has been missed
 * @suspended_max: the machine had been suspended for no longer than this by then
 * @ring_sizes: the events and their rings
 * @template: gets their new ids
 * @sideband: is told of the hole
 * @triggers: likewise
 * @stalls: --snapshot-stalls, or NULL
 * @lock: guards all below, the descriptors of the triggers' probes, and adding an id
 * @nr_reopened: how often events were opened anew
 * @extras: events on CPUs that were offline at the start, which have no place in an
 *	evsel
 * @nr_extras: how many
 */
struct snapshot_hotplug {
	int fd;
	u64 looked;
	s64 suspended_max;
	struct snapshot_ring_sizes *ring_sizes;
	struct snapshot_template *template;
	struct snapshot_sideband *sideband;
	struct snapshot_trigger_thread *triggers;
	struct snapshot_stalls *stalls;

	struct mutex lock;	/* for what follows */
	unsigned int nr_reopened;
	struct snapshot_extra {
		struct evsel *evsel;
		int cpu, fd;
		bool disabled;
	} *extras;
	unsigned int nr_extras;
};

/**
 * snapshot_hotplug__start() - start listening to the kernel
 * @hotplug: the state
 */
void snapshot_hotplug__start(struct snapshot_hotplug *hotplug);

/**
 * snapshot_hotplug__exit() - close all
 * @hotplug: the state
 *
 * Harmless on one that is all zeroes.
 */
void snapshot_hotplug__exit(struct snapshot_hotplug *hotplug);

/**
 * snapshot_hotplug__process() - act on the CPUs that have come and gone
 * @hotplug: the state
 *
 * Call it at least every so often, even if nothing can be read: that dates the changes.
 */
void snapshot_hotplug__process(struct snapshot_hotplug *hotplug);

/**
 * snapshot_hotplug__reopen_cgroup() - open a cgroup's events anew, on every CPU
 * @hotplug: the state
 * @cgroup: whose descriptor has become that of another cgroup
 *
 * Return: 0, or a negative errno.
 */
int snapshot_hotplug__reopen_cgroup(struct snapshot_hotplug *hotplug, const struct cgroup *cgroup);

/**
 * snapshot_hotplug__retire() - close an event for good; for the perf-probes thread
 * @hotplug: the hotplug state
 * @evsel: a trigger's
 *
 * The numbers of its descriptors stay taken, since others know them.
 */
void snapshot_hotplug__retire(struct snapshot_hotplug *hotplug, struct evsel *evsel);

/**
 * snapshot_hotplug__open_like() - open another event in the place of one; for the
 *	perf-probes thread
 * @hotplug: the hotplug state
 * @evsel: a trigger's. The samples will seem to be its own.
 * @attr: the new event's, which is disabled
 * @cpu: all of which it is for
 *
 * Return: Its descriptor; -ENODEV if @evsel is not for that CPU, or that is offline; or
 * another negative errno.
 */
int snapshot_hotplug__open_like(struct snapshot_hotplug *hotplug, struct evsel *evsel,
				struct perf_event_attr *attr, int cpu);

/* Close what that has opened. */
void snapshot_hotplug__close(struct snapshot_hotplug *hotplug, int fd);

/**
 * snapshot_hotplug__nr_reopened() - count how often events were opened anew; for any thread
 * @hotplug: the hotplug state
 *
 * Return: The count.
 */
unsigned int snapshot_hotplug__nr_reopened(struct snapshot_hotplug *hotplug);

/**
 * snapshot_hotplug__follow() - enable and disable the extra descriptors as their events
 *	have been
 * @hotplug: the state
 */
void snapshot_hotplug__follow(struct snapshot_hotplug *hotplug);

#endif /* __PERF_SNAPSHOT_RECORD_HOTPLUG_H */

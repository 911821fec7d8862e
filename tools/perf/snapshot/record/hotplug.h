/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Events on whole CPUs die when their CPU goes offline, or their cgroup is removed. This opens
 * them again. For the main thread, unless a function says otherwise.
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
 * struct snapshot_hotplug - The state for reopening events. The pointers are the caller's to set
 * @fd: uevents; -1 if no event is on whole CPUs
 * @looked: nothing before this has been missed
 * @suspended_max: the machine had been suspended for no longer than this by then
 * @ring_sizes: the events and their rings
 * @template: gets their new ids
 * @sideband: gets new rings, and is told of the time that was missed
 * @triggers: gets new rings, and forgets the calls that were open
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

	struct mutex lock;	/* guards the fields below */
	unsigned int nr_reopened;
	struct snapshot_extra {
		struct evsel *evsel;
		int cpu, fd;
		bool disabled;
	} *extras;
	unsigned int nr_extras;
};

void snapshot_hotplug__start(struct snapshot_hotplug *hotplug);
void snapshot_hotplug__exit(struct snapshot_hotplug *hotplug);

/*
 * Act on the CPUs that have come and gone. Call it at least every so often, even if nothing can be
 * read: that dates the changes.
 */
void snapshot_hotplug__process(struct snapshot_hotplug *hotplug);

/* Open a cgroup's events anew on every CPU, as its descriptor has become that of another cgroup. */
int snapshot_hotplug__reopen_cgroup(struct snapshot_hotplug *hotplug, const struct cgroup *cgroup);

/*
 * Close an event for good; also for the perf-probes thread. The numbers of its descriptors stay
 * taken, since others know them.
 */
void snapshot_hotplug__retire(struct snapshot_hotplug *hotplug, struct evsel *evsel);

/*
 * For the perf-probes thread: open the disabled @attr on @cpu, so that its samples seem to be
 * those of @evsel. Returns the descriptor, or -ENODEV if @evsel is not for that CPU or that is
 * offline.
 */
int snapshot_hotplug__open_like(struct snapshot_hotplug *hotplug, struct evsel *evsel,
				struct perf_event_attr *attr, int cpu);

/* For a struct snapshot_group_closer whose argument is the hotplug. It takes whole CPUs. */
void snapshot_hotplug__close_group(void *arg, unsigned int group, bool close);

/* Close a descriptor from snapshot_hotplug__open_like(). */
void snapshot_hotplug__close(struct snapshot_hotplug *hotplug, int fd);

/* How often events were opened anew. Any thread may ask. */
unsigned int snapshot_hotplug__nr_reopened(struct snapshot_hotplug *hotplug);

/* Enable and disable the extra descriptors as their events have been. */
void snapshot_hotplug__follow(struct snapshot_hotplug *hotplug);

#endif /* __PERF_SNAPSHOT_RECORD_HOTPLUG_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_RECORD_HOTPLUG_H
#define __PERF_SNAPSHOT_RECORD_HOTPLUG_H

#include "snapshot/capture/ring-sizes.h"

struct snapshot_template;
struct snapshot_sideband;
struct snapshot_trigger_thread;

/* Events on whole CPUs die when their CPU goes offline. This opens them again. */
struct snapshot_hotplug {
	int fd;			/* uevents; -1 if no event is on whole CPUs */
	u64 looked;		/* nothing before this has been missed */
	struct snapshot_ring_sizes *ring_sizes;
	struct snapshot_template *template;
	struct snapshot_sideband *sideband;
	struct snapshot_trigger_thread *triggers;

	/* Those on CPUs that were offline at the start, and so have no place in an evsel. */
	struct snapshot_extra {
		struct evsel *evsel;
		int cpu, fd;
		bool disabled;
	} *extras;
	unsigned int nr_extras;
};

/* The pointers are the caller's to set. */
void snapshot_hotplug__start(struct snapshot_hotplug *hotplug);
void snapshot_hotplug__exit(struct snapshot_hotplug *hotplug);
void snapshot_hotplug__process(struct snapshot_hotplug *hotplug);
void snapshot_hotplug__close(struct snapshot_hotplug *hotplug, const struct evsel *evsel);
void snapshot_hotplug__follow(struct snapshot_hotplug *hotplug);

#endif /* __PERF_SNAPSHOT_RECORD_HOTPLUG_H */

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Events on whole CPUs die when their CPU goes offline. This opens them again. For the
 * main thread only.
 */
#ifndef __PERF_SNAPSHOT_RECORD_HOTPLUG_H
#define __PERF_SNAPSHOT_RECORD_HOTPLUG_H

#include "snapshot/capture/ring-sizes.h"

struct snapshot_template;
struct snapshot_sideband;
struct snapshot_trigger_thread;

/**
 * struct snapshot_hotplug - What that takes. The pointers are the caller's to set
 * @fd: uevents; -1 if no event is on whole CPUs
 * @looked: nothing before this has been missed
 * @ring_sizes: the events and their rings
 * @template: gets their new ids
 * @sideband: is told of the hole
 * @triggers: likewise
 * @extras: events on CPUs that were offline at the start, which have no place in an
 *	evsel
 * @nr_extras: how many
 */
struct snapshot_hotplug {
	int fd;
	u64 looked;
	struct snapshot_ring_sizes *ring_sizes;
	struct snapshot_template *template;
	struct snapshot_sideband *sideband;
	struct snapshot_trigger_thread *triggers;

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
 * snapshot_hotplug__close() - close an event's extra descriptors, as it is closed for
 *	good
 * @hotplug: the state
 * @evsel: the event
 */
void snapshot_hotplug__close(struct snapshot_hotplug *hotplug, const struct evsel *evsel);

/**
 * snapshot_hotplug__follow() - enable and disable the extra descriptors as their events
 *	have been
 * @hotplug: the state
 */
void snapshot_hotplug__follow(struct snapshot_hotplug *hotplug);

#endif /* __PERF_SNAPSHOT_RECORD_HOTPLUG_H */

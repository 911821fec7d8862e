/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Events whose samples have a copy of the user stack in the rings, and in a file only the
 * call chain that is made from it. The main thread sets them up, before they are opened.
 */
#ifndef __PERF_SNAPSHOT_EVENTS_STACK_COPY_H
#define __PERF_SNAPSHOT_EVENTS_STACK_COPY_H

#include <stddef.h>
#include <linux/bits.h>
#include <linux/perf_event.h>

#include "snapshot/arch/arch.h"

struct evlist;
struct evsel;
struct perf_sample;
struct snapshot_options;
struct snapshot_plan;

/* One frame of libuv's takes 12 KiB, and one of Redis's 16. */
#define SNAPSHOT_STACK_COPY_DEFAULT	(24 * 1024)

/*
 * Have an event's samples take a copy of @size bytes, a multiple of 8. User registers that the
 * event has asked for stay in the file. Where nothing can be unwound, it only gets call chains.
 */
int snapshot_stack_copy__set(struct evsel *evsel, unsigned int size);

/* Set the copies for --call-graph auto. @plan gets a ring group if some events go without. */
int snapshot_stack_copies__configure(struct evlist *evlist, const struct snapshot_options *options,
				     struct snapshot_plan *plan);

/* Make the copies smaller where their rings are small. A size that was given stays. */
void snapshot_stack_copies__fit(struct evlist *evlist, const struct snapshot_options *options,
				const size_t *ring_sizes);

/* Have a patched kernel put in the ring only what it copies, for one descriptor of any event. */
void snapshot_stack_copy__trim(const struct evsel *evsel, int fd);

/* Make a copy of an event's attr describe its samples as they are in a file. */
void snapshot_stack_copy__hide(const struct evsel *evsel, struct perf_event_attr *attr);

/* If @attr is of another recorder's stack-copy event, erase the copy and registers in place. */
void snapshot_stack_copy__blank(const struct perf_event_attr *attr, struct perf_sample *sample);

#endif /* __PERF_SNAPSHOT_EVENTS_STACK_COPY_H */

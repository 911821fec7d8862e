/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The addresses of generated code that a snapshot's samples have. Only their symbols are saved,
 * since a JIT's map only grows. For the writer only.
 */
#ifndef __PERF_SNAPSHOT_OUTPUT_JIT_HITS_H
#define __PERF_SNAPSHOT_OUTPUT_JIT_HITS_H

#include "snapshot/output/address-set.h"

struct evlist;
struct perf_record_mmap2;
struct snapshot_window;

/**
 * struct snapshot_jit_hits - Those, for one snapshot
 * @ranges: where any JIT has code
 * @sorted: and they are in order, with no overlap
 * @addresses: the hits
 * @room: how much more memory those may take
 */
struct snapshot_jit_hits {
	struct strbuf ranges;
	bool sorted;
	struct snapshot_address_set addresses;
	u64 room;
};

/**
 * snapshot_jit_hits__init() - begin with none
 * @hits: the hits
 * @room: the most memory for them
 */
void snapshot_jit_hits__init(struct snapshot_jit_hits *hits, u64 room);

/**
 * snapshot_jit_hits__watch() - see a mapping, before any window
 * @hits: the hits
 * @mmap2: any, as it goes into the file
 */
void snapshot_jit_hits__watch(struct snapshot_jit_hits *hits,
			      const struct perf_record_mmap2 *mmap2);

/**
 * snapshot_jit_hits__scan() - find those of a window
 * @hits: the hits
 * @window: as it goes into the file
 * @evlist: its events
 */
void snapshot_jit_hits__scan(struct snapshot_jit_hits *hits, const struct snapshot_window *window,
			     struct evlist *evlist);

/**
 * snapshot_jit_hits__finish() - list them, and free the rest
 * @hits: the hits
 * @clock: the events'
 *
 * Return: A file of them, in order; or -1 if any symbol may be needed.
 */
int snapshot_jit_hits__finish(struct snapshot_jit_hits *hits, const struct snapshot_clock *clock);

#endif /* __PERF_SNAPSHOT_OUTPUT_JIT_HITS_H */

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

struct snapshot_jit_hits {
	struct strbuf ranges;			/* where any JIT has code */
	bool sorted;				/* @ranges is in order, with no overlap */
	struct snapshot_address_set addresses;	/* the hits */
	u64 room;				/* how much more memory those may take */
};

void snapshot_jit_hits__init(struct snapshot_jit_hits *hits, u64 room);

/* Take each mapping as it goes into the file, before any window. */
void snapshot_jit_hits__watch(struct snapshot_jit_hits *hits,
			      const struct perf_record_mmap2 *mmap2);

void snapshot_jit_hits__scan(struct snapshot_jit_hits *hits, const struct snapshot_window *window,
			     struct evlist *evlist);

/* Free it, and return a sorted file of the addresses; or -1 if any symbol may be needed. */
int snapshot_jit_hits__finish(struct snapshot_jit_hits *hits, const struct snapshot_clock *clock);

#endif /* __PERF_SNAPSHOT_OUTPUT_JIT_HITS_H */

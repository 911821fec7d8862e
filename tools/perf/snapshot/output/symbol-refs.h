/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which of the things that were saved in the build-id cache this run's files still need.
 * For the writer only.
 */
#ifndef __PERF_SNAPSHOT_OUTPUT_SYMBOL_REFS_H
#define __PERF_SNAPSHOT_OUTPUT_SYMBOL_REFS_H

#include "util/hashmap.h"
#include "util/strbuf.h"

struct snapshot_registry;

/**
 * struct snapshot_symbol_refs - The counts
 * @registry: is told of what is needed no more
 * @counts: by build id
 */
struct snapshot_symbol_refs {
	struct snapshot_registry *registry;
	struct hashmap counts;
};

/**
 * snapshot_symbol_refs__get() - count a file
 * @refs: the counts, whose map is an id map
 * @history: the file's records of tasks
 * @held: gets what snapshot_symbol_refs__put() is to be given
 */
void snapshot_symbol_refs__get(struct snapshot_symbol_refs *refs, const struct strbuf *history,
			       struct strbuf *held);

/**
 * snapshot_symbol_refs__put() - count it no more
 * @refs: the counts
 * @held: is freed
 * @shared: it lives on, or a copy may. What it needs is then left to the quota.
 */
void snapshot_symbol_refs__put(struct snapshot_symbol_refs *refs, struct strbuf *held, bool shared);

#endif /* __PERF_SNAPSHOT_OUTPUT_SYMBOL_REFS_H */

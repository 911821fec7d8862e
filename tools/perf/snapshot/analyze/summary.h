/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counting what a file holds, in one pass. The readers have one thread.
 */
#ifndef __PERF_SNAPSHOT_ANALYZE_SUMMARY_H
#define __PERF_SNAPSHOT_ANALYZE_SUMMARY_H

#include "util/build-id.h"
#include "util/hashmap.h"
#include "snapshot/analyze/evidence.h"
#include "snapshot/analyze/programs.h"

struct dso;

/**
 * struct snapshot_share - What one event takes
 * @name: the event's
 * @samples: how many
 * @bytes: their size
 */
struct snapshot_share {
	const char *name;
	u64 samples, bytes;
};

/**
 * struct snapshot_hit - A binary that samples hit
 * @dso: a reference
 * @name: its path
 * @build_id: empty if it has none
 * @samples: with it anywhere in their stack
 * @last_sample: the number of the last that was counted
 * @runtime: whose it is, or NULL
 * @generated: it stands for a JIT's code
 * @named: the snapshot itself has its names
 */
struct snapshot_hit {
	struct dso *dso;
	const char *name;
	char build_id[SBUILD_ID_SIZE];
	u64 samples;
	u64 last_sample;
	const struct snapshot_runtime *runtime;
	bool generated, named;
};

/**
 * struct snapshot_summary - What the pass finds. The names belong to its session
 * @input: the file
 * @evidence: of its incident
 * @jit_symbols: the set of those that samples hit
 * @events: the largest first
 * @switches: the records of --switch-events
 * @programs: an array of struct snapshot_program
 * @unsaved: the binaries that a report elsewhere or later will not find, the most hit first
 * @nr_events: how many
 * @nr_unsaved: likewise
 * @samples: in all
 * @first: the earliest's time
 * @last: the latest's
 * @hits: from a dso to its snapshot_hit
 * @lost: by the LOST records
 * @lost_at_exit: by the totals that perf record adds
 */
struct snapshot_summary {
	struct snapshot_input input;
	struct snapshot_evidence evidence;
	struct hashmap jit_symbols;
	struct snapshot_share *events, switches;
	struct strbuf programs;
	struct snapshot_hit *unsaved;
	unsigned int nr_events, nr_unsaved;
	u64 samples, first, last;

	struct hashmap hits;
	u64 lost, lost_at_exit;
};

void snapshot_summary__init(struct snapshot_summary *summary);

/* This reports its own errors. */
int snapshot_summary__read(struct snapshot_summary *summary, const char *path);

void snapshot_summary__exit(struct snapshot_summary *summary);

#endif /* __PERF_SNAPSHOT_ANALYZE_SUMMARY_H */

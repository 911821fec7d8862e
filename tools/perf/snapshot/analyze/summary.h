/* SPDX-License-Identifier: GPL-2.0 */
/* Counting what a file holds, in one pass. The readers have one thread. */
#ifndef __PERF_SNAPSHOT_ANALYZE_SUMMARY_H
#define __PERF_SNAPSHOT_ANALYZE_SUMMARY_H

#include "util/build-id.h"
#include "util/hashmap.h"
#include "snapshot/analyze/evidence.h"
#include "snapshot/analyze/programs.h"

struct dso;

/* What one event takes. */
struct snapshot_share {
	const char *name;
	u64 samples;
	u64 bytes;		/* their size */
};

/* A binary that samples hit. */
struct snapshot_sampled_dso {
	struct dso *dso;		/* a reference */
	const char *name;		/* its path */
	char build_id[SBUILD_ID_SIZE];	/* empty if it has none */
	u64 samples;			/* with it anywhere in their stack */
	u64 last_sample;		/* the number of the last that was counted */
	const struct snapshot_runtime *runtime;	/* whose it is, or NULL */
	bool generated;			/* it stands for a JIT's code */
	bool named;			/* the snapshot itself has its names */
};

/* What the pass finds. The names belong to its session. */
struct snapshot_summary {
	struct snapshot_input input;
	struct snapshot_evidence evidence;	/* of its incident */
	struct hashmap jit_symbols;	/* the set of JIT symbols that samples hit */
	struct snapshot_share *events;	/* the largest first */
	struct snapshot_share switches;	/* the records of --switch-events */
	struct strbuf programs;		/* an array of struct snapshot_program */
	/* The binaries that a report elsewhere or later will not find, the most hit first. */
	struct snapshot_sampled_dso *unsaved;
	unsigned int nr_events;
	unsigned int nr_unsaved;
	u64 samples;			/* in all */
	u64 first;			/* the time of the earliest sample */
	u64 last;			/* the time of the latest sample */

	struct hashmap hits;		/* from a dso to its snapshot_sampled_dso */
	struct hashmap runtimes;	/* from a pid to its snapshot_runtime, or NULL */
	u64 lost;			/* by the LOST records */
	u64 lost_at_exit;		/* by the totals that perf record adds */
};

void snapshot_summary__init(struct snapshot_summary *summary);

/* This reports its own errors. */
int snapshot_summary__read(struct snapshot_summary *summary, const char *path);

void snapshot_summary__exit(struct snapshot_summary *summary);

#endif /* __PERF_SNAPSHOT_ANALYZE_SUMMARY_H */

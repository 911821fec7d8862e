/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When the state of each process in a snapshot is not known. Its samples of those times stay,
 * and a reader is given nothing to resolve them with. For the writer only.
 */
#ifndef __PERF_SNAPSHOT_HISTORY_UNRESOLVED_H
#define __PERF_SNAPSHOT_HISTORY_UNRESOLVED_H

#include "util/strbuf.h"
#include "snapshot/events/sampled-tasks.h"

struct snapshot_history;

/* A period in which a process's state is not known. */
struct snapshot_history_gap {
	u64 from;		/* its start */
	u64 to;			/* the first instant after it, or UINT64_MAX */
	bool folded;	/* the history no longer goes back that far. Otherwise records were lost. */
	unsigned int previous;	/* the number of the process's gap before this, or 0 */
};

struct snapshot_unresolved {
	struct hashmap sampled;	/* who is in the samples, for the caller to fill */
	struct strbuf list;	/* the gaps, numbered from 1 */
	/* A gap for each loss of records, which is from its first to its last. */
	struct strbuf losses;
	bool moved;	/* some tid has been in several processes, and there is no telling when */
};

void snapshot_unresolved__init(struct snapshot_unresolved *unresolved);
void snapshot_unresolved__exit(struct snapshot_unresolved *unresolved);

/* Work the gaps out anew, for the sampled tasks and their parents. The history's lock is held. */
int snapshot_unresolved__find(struct snapshot_unresolved *unresolved,
			      const struct snapshot_history *history);

/* Look a gap up by its number. It is NULL for 0. */
static inline struct snapshot_history_gap *
snapshot_unresolved__get(const struct snapshot_unresolved *unresolved, unsigned int number)
{
	return number ? (struct snapshot_history_gap *)unresolved->list.buf + number - 1 : NULL;
}

/* The gap that a process is in at @time, or NULL. */
const struct snapshot_history_gap *
snapshot_unresolved__at(const struct snapshot_unresolved *unresolved, u32 pid, u64 time);

/* The gap that a sample is in, or NULL. Its thread may be unresolved too. */
const struct snapshot_history_gap *
snapshot_unresolved__of_sample(const struct snapshot_unresolved *unresolved, u32 pid, u32 tid,
			       u64 time);

#endif /* __PERF_SNAPSHOT_HISTORY_UNRESOLVED_H */

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pairing the BEGINs of a duration trigger with its ENDs. For the trigger thread only,
 * which must report in order of time.
 */
#ifndef __PERF_SNAPSHOT_TRIGGER_DEADLINE_H
#define __PERF_SNAPSHOT_TRIGGER_DEADLINE_H

#include <linux/list.h>

#include "snapshot/base/id-map.h"
#include "snapshot/trigger/durations.h"

/* What a BEGIN does if its key is open already. */
enum snapshot_repeat {
	SNAPSHOT_REPEAT_NESTS,		/* each needs an END of its own */
	SNAPSHOT_REPEAT_RESTARTS,	/* a heartbeat: it ends the one before */
	SNAPSHOT_REPEAT_UNTIL_LATE,	/* nothing, unless the open one has been reported */
	SNAPSHOT_REPEAT_IGNORED,
};

/* The keys that are between BEGIN and END. */
struct snapshot_deadlines {
	u64 threshold;			/* a key that is open for longer is overdue */
	enum snapshot_repeat repeat;	/* what a second BEGIN does */
	size_t max;			/* how many keys there may be */
	struct hashmap keys;
	struct list_head running;	/* by deadline */
	struct list_head late;		/* those that have been reported, the oldest first */
	u32 of_process[1024];		/* counts the keys by a hash of their process */
	struct snapshot_durations durations;	/* of those that have ended */
};

void snapshot_deadlines__init(struct snapshot_deadlines *deadlines, u64 threshold,
			      enum snapshot_repeat repeat, size_t max);

void snapshot_deadlines__clear(struct snapshot_deadlines *deadlines);

/*
 * @key is the tid, or anything else that tells threads apart. @frame is the stack pointer, or 0 if
 * unwinding is not to end it. Returns false if there is no room.
 */
bool snapshot_deadlines__begin(struct snapshot_deadlines *deadlines, long key,
			       const struct snapshot_opening *opening, u64 frame);

/* Note an END. An END whose BEGIN was not seen is ignored. */
void snapshot_deadlines__end(struct snapshot_deadlines *deadlines, long key, u64 time);

bool snapshot_deadlines__is_open(const struct snapshot_deadlines *deadlines, long key);

/* End what began in the frames that a longjmp() or an exception has left, on its way to @frame. */
void snapshot_deadlines__unwind(struct snapshot_deadlines *deadlines, long key, u64 frame,
				u64 time);

void snapshot_deadlines__forget(struct snapshot_deadlines *deadlines, long key);

/* Call this after an exec, which ends every thread's calls and retires one tid without an EXIT. */
void snapshot_deadlines__forget_process(struct snapshot_deadlines *deadlines, u32 pid);

/* The earliest deadline, or UINT64_MAX. */
u64 snapshot_deadlines__next(const struct snapshot_deadlines *deadlines);

/* Take one thread that is overdue, if there is one. */
bool snapshot_deadlines__expire(struct snapshot_deadlines *deadlines, u64 now,
				struct snapshot_overdue *overdue);

#endif /* __PERF_SNAPSHOT_TRIGGER_DEADLINE_H */

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where the probes of the last few slow calls are. A thread that is held up at a probe is not where
 * its registers say: in the trap they are past the breakpoint, and in the step they are in a copy
 * of the instruction. The trigger thread tells of the calls, and any thread may ask.
 */
#ifndef __PERF_SNAPSHOT_STACK_LATE_CALLS_H
#define __PERF_SNAPSHOT_STACK_LATE_CALLS_H

#include <linux/types.h>

/* The registers at a probe. */
struct snapshot_probe_regs {
	u64 pc, sp;
};

/* The probes that one call has hit. One that is not known is zeroes. */
struct snapshot_call_places {
	struct snapshot_probe_regs entry, exit;
};

void snapshot_late_calls__begin(u32 tid, u64 began, struct snapshot_probe_regs entry);
void snapshot_late_calls__end(u32 tid, u64 began, u64 ended, struct snapshot_probe_regs exit);

/* Those of the call that a thread was in at @time. UINT64_MAX asks for one that is still open. */
struct snapshot_call_places snapshot_late_calls__find(u32 tid, u64 time);

#endif /* __PERF_SNAPSHOT_STACK_LATE_CALLS_H */

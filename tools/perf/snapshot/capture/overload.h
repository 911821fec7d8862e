/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping the spill going while far more threads want to run than there are CPUs. */
#ifndef __PERF_SNAPSHOT_CAPTURE_OVERLOAD_H
#define __PERF_SNAPSHOT_CAPTURE_OVERLOAD_H

#include <linux/types.h>

struct snapshot_overload {
	int usual_nice;		/* of the recorder's threads */
	u64 next_look;		/* by rdclock() */
	u64 until;		/* when they get that back, or 0 if they have it */
};

/* Give the calling thread the best nice value, if that is allowed. */
void snapshot_overload__init(struct snapshot_overload *overload);

/* Give it to the other threads too, or take it back. That thread calls this often. */
void snapshot_overload__step(struct snapshot_overload *overload);

#endif /* __PERF_SNAPSHOT_CAPTURE_OVERLOAD_H */

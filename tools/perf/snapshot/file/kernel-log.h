/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The lines of the kernel's log that tell of its own troubles. An oops and a lockup have no
 * tracepoint, so all are known by their text, which is the same on every kernel. There is no state.
 */
#ifndef __PERF_SNAPSHOT_KERNEL_LOG_H
#define __PERF_SNAPSHOT_KERNEL_LOG_H

#include <linux/types.h>

#define SNAPSHOT_LOG_TRACEPOINT	"printk:console"
#define SNAPSHOT_LOG_FIELD	"msg"

/* The events in a file. The first has those lines with their stacks, the second stack traces. */
#define SNAPSHOT_TROUBLE_EVENT	"kernel-trouble"
#define SNAPSHOT_FRAME_EVENT	"kernel-frame"

/* What the lines of a stack trace match. No other line is recorded, as it may have any data. */
#define SNAPSHOT_FRAME_PATTERN	"*+0x*/0x*"

enum snapshot_trouble {
	SNAPSHOT_TROUBLE_NONE,
	SNAPSHOT_TROUBLE_WARNING,
	SNAPSHOT_TROUBLE_OOPS,
	SNAPSHOT_TROUBLE_SOFT_LOCKUP,
	SNAPSHOT_TROUBLE_HARD_LOCKUP,
	SNAPSHOT_TROUBLE_HUNG_TASK,
	SNAPSHOT_TROUBLE_RCU_STALL,
	SNAPSHOT_TROUBLE_PANIC,
	SNAPSHOT_TROUBLE_BACKTRACE,	/* no trouble itself: a CPU was asked where it is */
};

enum snapshot_trouble snapshot_trouble__of(const char *line);

/* A filter for the lines of the kinds up to @last, to be freed; or NULL. */
char *snapshot_trouble__filter(enum snapshot_trouble last);

/* The thread that a hung task's line names, or 0. @comm, unless NULL, has 16 bytes for its name. */
u32 snapshot_trouble__hung_task(const char *line, char *comm);

#endif /* __PERF_SNAPSHOT_KERNEL_LOG_H */

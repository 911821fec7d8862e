/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel functions that tell what a thread waits for, or what has woken it. The
 * recorder saves their addresses, and perf snapshot why reads stacks by them. There is no
 * state.
 */
#ifndef __PERF_SNAPSHOT_FILE_LANDMARKS_H
#define __PERF_SNAPSHOT_FILE_LANDMARKS_H

#include <linux/bits.h>
#include <linux/types.h>

/* Where a thread waits */
#define SNAPSHOT_MARK_FUTEX	BIT(0)
#define SNAPSHOT_MARK_LOCK	BIT(1)	/* one of the kernel's, or on a file */
#define SNAPSHOT_MARK_FAULT	BIT(2)	/* or in reclaim */
#define SNAPSHOT_MARK_DISK	BIT(3)
#define SNAPSHOT_MARK_SOCKET	BIT(4)
#define SNAPSHOT_MARK_SLEEP	BIT(5)
#define SNAPSHOT_MARK_SIGNAL	BIT(6)

/* What wakes one */
#define SNAPSHOT_MARK_IO_DONE	BIT(7)
#define SNAPSHOT_MARK_PAGE_DONE	BIT(8)
#define SNAPSHOT_MARK_PACKET	BIT(9)
#define SNAPSHOT_MARK_TIMER	BIT(10)
#define SNAPSHOT_MARK_FREEZER	BIT(11)
#define SNAPSHOT_MARK_THAW	BIT(12)
#define SNAPSHOT_MARK_TRACER	BIT(13)

/* Where a context begins. The frames further out are about something else. */
#define SNAPSHOT_MARK_HARDIRQ	BIT(14)
#define SNAPSHOT_MARK_SOFTIRQ	BIT(15)
#define SNAPSHOT_MARK_CHORE	BIT(16)	/* of a thread that is leaving the kernel, or dying */
#define SNAPSHOT_MARK_SENDER	BIT(17)	/* a thread runs the soft interrupt that it raised */

/* No function: the sample has a kernel stack. */
#define SNAPSHOT_MARK_STACK	BIT(18)

#define SNAPSHOT_MARK_IRQ	(SNAPSHOT_MARK_HARDIRQ | SNAPSHOT_MARK_SOFTIRQ)

/**
 * snapshot_landmark__mark() - look a function up
 * @name: as in kallsyms, with any underscores before it and any suffix
 *
 * Return: Its mark, or 0.
 */
u32 snapshot_landmark__mark(const char *name);

#endif /* __PERF_SNAPSHOT_FILE_LANDMARKS_H */

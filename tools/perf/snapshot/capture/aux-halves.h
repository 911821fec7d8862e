/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An AUX area of two halves. A freeze moves the unit on to the spare one, and the full one is
 * read while it runs. Callers hold the capture's lock.
 */
#ifndef __PERF_SNAPSHOT_CAPTURE_AUX_HALVES_H
#define __PERF_SNAPSHOT_CAPTURE_AUX_HALVES_H

#include "snapshot/ring/window.h"

/*
 * The trace that has come out of one area. A position counts its bytes, and jumps where some were
 * overwritten.
 */
struct snapshot_halves {
	int fd;		/* of the event that has mapped it */
	const char *base;	/* the mapping */
	size_t size;	/* of a half, and of @kept */
	/* The newest unbroken trace, so that a swap does not shorten the next snapshot's. */
	char *kept;
	size_t len;	/* how much of @kept is filled */
	u64 end;	/* the position after it */
};

/*
 * While the set is frozen, keep the trace of any half that is lent, and give that back. @gap is
 * raised to how long the swap stopped the unit.
 */
int snapshot_halves__absorb(struct snapshot_halves *halves, u64 *gap);

/*
 * Add to @windows an AUXTRACE record of at most @limit of what is kept: the newest, or for an
 * @aftermath what follows the position @after.
 */
int snapshot_halves__window(const struct snapshot_halves *halves,
			    struct perf_record_auxtrace record, u64 after, u64 limit,
			    bool aftermath, struct list_head *windows);

#endif /* __PERF_SNAPSHOT_CAPTURE_AUX_HALVES_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_CAPTURE_SNAPSHOT_H
#define __PERF_SNAPSHOT_CAPTURE_SNAPSHOT_H

#include "util/strbuf.h"
#include "snapshot/file/info.h"

/* One snapshot, on its way from the rings to a file. */
struct snapshot {
	struct list_head node;
	struct snapshot_info info;
	struct list_head windows;	/* those of one ring are in order */
	struct list_head aux;		/* windows that hold an AUXTRACE record */
	struct strbuf trigger;		/* the trigger's sample, if there is one */
	const void *source;		/* the trigger, to tell them apart; NULL for a request */
	u64 copied;			/* how far in time the rings have been taken */
	u64 from, until;		/* records outside are not wanted */
	u64 deaf_until;			/* for a trigger: the end of its hold-off */

	/* The outcome: */
	int err;
	char *path;
	int fd;		/* the finished file, or -1 */
	u64 size;
};

struct snapshot *snapshot__new(enum snapshot_cause cause, const char *detail, u64 time);
void snapshot__drop_data(struct snapshot *snapshot);
void snapshot__delete(struct snapshot *snapshot);

#endif /* __PERF_SNAPSHOT_CAPTURE_SNAPSHOT_H */

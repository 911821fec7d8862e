// SPDX-License-Identifier: GPL-2.0
/* Who takes each file lock, and who is refused it. A thread that polls one has no waker. */
#include "snapshot/stall/source.h"

static const struct snapshot_source_event events[] = {
	{
		.name = "filelock:posix_lock_inode", .role = SNAPSHOT_ROLE_TRACEPOINT,
		.needs = SNAPSHOT_CAN_TRACE, .ring_size = 512 << 10,
		.gives = "who held a lock of fcntl()",
	}, {
		.name = "filelock:flock_lock_inode", .role = SNAPSHOT_ROLE_TRACEPOINT,
		.needs = SNAPSHOT_CAN_TRACE, .gives = "who held a lock of flock()",
	},
	{ }
};

const struct snapshot_source snapshot_source_file_locks = {
	.name			= "file-locks",
	.events			= events,
	/* About 8,000 calls. */
	.bytes_per_second	= 1000 * 1000,
	.loss			= SNAPSHOT_LOSS_FILE_LOCKS,
	.spilled_per_second	= SNAPSHOT_SPILLED_EVENTS,
};

// SPDX-License-Identifier: GPL-2.0
/* Who holds each file lock. */
#include <string.h>

#include "snapshot/stall/inspect/inspect.h"

#define LOCKS_MAX	16384

/*
 * A line is "NUMBER: KIND MODE ACCESS PID MAJOR:MINOR:INODE START END". Those who wait follow their
 * lock, with "->" before the kind.
 */
void inspection__file_locks(struct inspection *inspection)
{
	FILE *locks = fopen("/proc/locks", "re");
	struct snapshot_blocker blocker = { inspection->time, .kind = SNAPSHOT_BLOCKER_FILE_LOCK };
	char line[256];

	for (int nr = 0; locks && nr < LOCKS_MAX && fgets(line, sizeof(line), locks); nr++) {
		unsigned long long inode, start, end = INT64_MAX;
		const char *waiter = strstr(line, "->");
		struct snapshot_file_lock row;
		int pid;

		/* The end may be "EOF". The lock of an open file description has no pid. */
		if (sscanf(waiter ?: line, "%*s %*s %*s %*s %d %*x:%*x:%llu %llu %llu", &pid,
			   &inode, &start, &end) < 3 ||
		    pid <= 0) {
			blocker.holder = waiter ? blocker.holder : 0;
			continue;
		}

		row = (struct snapshot_file_lock){ inspection->time, inode, start, end,
						   .pid = pid };
		blocker.tid = pid;
		if (!waiter) {
			blocker.holder = pid;
			inspection__add(inspection, SNAPSHOT_TABLE_FILE_LOCKS, &row, sizeof(row));
		} else if (blocker.holder) {
			inspection__add(inspection, SNAPSHOT_TABLE_BLOCKERS, &blocker,
					sizeof(blocker));
		}
	}
}

/* SPDX-License-Identifier: GPL-2.0 */
/* Starting a program from any of the recorder's threads, in a process group of its own. */
#ifndef __PERF_SNAPSHOT_OUTPUT_SPAWN_H
#define __PERF_SNAPSHOT_OUTPUT_SPAWN_H

#include <sys/types.h>

struct snapshot_spawn {
	/* Its standard descriptors, which are set in turn. -1 is /dev/null. */
	int fds[3];
	/* To add to the environment, each ended by a NUL, and then an empty one; or NULL. */
	const char *variables;
	const char *dir;	/* to start in, or NULL */
};

int snapshot_spawn(const char *program, const char *const *argv, const struct snapshot_spawn *setup,
		   pid_t *pid);

#endif /* __PERF_SNAPSHOT_OUTPUT_SPAWN_H */

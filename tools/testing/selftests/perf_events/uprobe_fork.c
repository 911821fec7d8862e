// SPDX-License-Identifier: GPL-2.0
/* A probe does not wait for a task that forks. */
#define _GNU_SOURCE

#include "uprobe_locks.h"

static void fork_once(char *heap)
{
	const pid_t child = fork();

	if (!child)
		_exit(0);
	waitpid(child, NULL, 0);
}

TEST(probe_does_not_wait_for_a_fork)
{
	expect_no_sleep(_metadata, fork_once);
}

TEST_HARNESS_MAIN

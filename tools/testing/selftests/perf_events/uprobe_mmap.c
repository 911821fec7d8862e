// SPDX-License-Identifier: GPL-2.0
/* A probe does not wait for a task that changes other mappings. */
#define _GNU_SOURCE

#include "uprobe_locks.h"

static void protect(char *heap)
{
	mprotect(heap, HEAP_SIZE, PROT_NONE);
	mprotect(heap, HEAP_SIZE, PROT_READ | PROT_WRITE);
}

TEST(probe_does_not_wait_for_mprotect)
{
	expect_no_sleep(_metadata, protect);
}

TEST_HARNESS_MAIN

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A task shares our memory, writes none of it, and hits a probe without pause. Only the probe's
 * trap can make it sleep. It is no pthread, since the kernel writes to the rseq area of those.
 */
#ifndef UPROBE_LOCKS_H
#define UPROBE_LOCKS_H

#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "uprobe.h"

#define ROUNDS		80
#define HEAP_SIZE	(32 << 20)

#ifdef __x86_64__

asm(".text\n"
"spin:		nop\n"
"		jmp spin\n");

int spin(void *unused);

static void expect_no_sleep(struct __test_metadata *_metadata, void (*disturb)(char *heap))
{
	static _Alignas(16) char stack[4096];
	char *heap = mmap(NULL, HEAP_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);
	const pid_t task = clone(spin, stack + sizeof(stack), CLONE_VM | SIGCHLD, NULL);
	const int probe = open_uprobe(spin, task);
	struct rusage usage;

	ASSERT_LT(0, task);
	madvise(heap, HEAP_SIZE, MADV_NOHUGEPAGE);
	memset(heap, 1, HEAP_SIZE);
	for (int round = 0; probe >= 0 && round < ROUNDS; round++) {
		const __u64 before = hits_of(probe);

		while (hits_of(probe) == before)
			sched_yield();
		disturb(heap);
	}
	kill(task, SIGKILL);
	ASSERT_EQ(task, wait4(task, NULL, 0, &usage));
	if (probe < 0)
		SKIP(return, NO_UPROBES);

	/* Setting the probe, and exiting, may each take a sleep or two. */
	EXPECT_GT(ROUNDS / 8, usage.ru_nvcsw);
}

#else

static void expect_no_sleep(struct __test_metadata *_metadata, void (*disturb)(char *heap))
{
	SKIP(return, "this is about x86-64");
}

#endif

#endif /* UPROBE_LOCKS_H */

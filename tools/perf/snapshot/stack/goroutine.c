// SPDX-License-Identifier: GPL-2.0
/*
 * The stack of a goroutine that is on no thread. Go saves its registers in the goroutine itself,
 * and always keeps frame pointers.
 */
#include <fcntl.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "util/time-utils.h"
#include "snapshot/stack/task-stack.h"

/* The start of runtime.g, in a 64-bit program. */
struct goroutine {
	u64 stack_low, stack_high;
	u64 unused[5];
	u64 sp, pc;	/* where it is to go on. The first is 0 while it runs. */
	u64 self;
	/* The frame pointer is the fourth of these, or from Go 1.25 on the third. */
	u64 rest[5];
};

static bool is_on_stack(const struct goroutine *g, u64 address)
{
	/* On arm64, the frame pointer is just below the stack pointer. */
	return address >= g->sp - sizeof(u64) && address < g->stack_high;
}

/* The word after it is set during a system call, in which the goroutine does have a thread. */
static u64 frame_pointer_of(const struct goroutine *g)
{
	for (int i = 2; i <= 3; i++) {
		if (is_on_stack(g, g->rest[i]))
			return g->rest[i + 1] ? 0 : g->rest[i];
	}
	return 0;
}

static bool walk(int memory, u64 address, struct snapshot_chain *chain)
{
	struct goroutine g, again;
	u64 frame[2];

	if (pread(memory, &g, sizeof(g), address) != sizeof(g) || g.self != address ||
	    g.sp < g.stack_low)
		return false;

	*chain = (struct snapshot_chain){ 1, { g.pc } };
	for (u64 fp = frame_pointer_of(&g); is_on_stack(&g, fp) && chain->nr < SNAPSHOT_CHAIN_MAX;
	     fp = frame[0] > fp ? frame[0] : 0) {
		if (pread(memory, frame, sizeof(frame), fp) != sizeof(frame))
			return false;
		chain->ips[chain->nr++] = frame[1];
	}

	/* It may have gone on meanwhile, or its stack may have moved. */
	return chain->nr > 1 && pread(memory, &again, sizeof(again), address) == sizeof(again) &&
	       again.sp == g.sp && again.pc == g.pc;
}

bool snapshot_task_stack__take_goroutine(struct snapshot_task_stack *task, u64 goroutine)
{
	struct snapshot_chain chain;
	char path[32];
	bool taken;
	int memory;

	scnprintf(path, sizeof(path), "/proc/%d/mem", task->pid);
	memory = open(path, O_RDONLY | O_CLOEXEC);
	if (memory < 0)
		return false;

	task->time = rdclock();
	taken = walk(memory, goroutine, &chain);
	if (taken)
		task->user = chain;
	close(memory);
	return taken;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Reading another thread's stack. /proc gives the stack pointer of a thread that sleeps, and
 * one that runs is sampled, once. So is one that waits for a CPU, when it gets one.
 */
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <api/fs/fs.h>
#include <internal/lib.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/ring_buffer.h>
#include <linux/string.h>

#include "perf-sys.h"
#include "util/time-utils.h"
#include "snapshot/arch/arch.h"
#include "snapshot/stack/task-stack.h"

#define SAMPLE_AFTER_NS	20000
#define RING_SIZE	(128 * 1024)
#define LOOK_AGAIN_MS	2

static ssize_t read_proc(const struct snapshot_task_stack *task, const char *name, void *buf,
			 size_t size, u64 offset)
{
	char path[64];
	ssize_t len;
	int fd;

	scnprintf(path, sizeof(path), "/proc/%d/task/%d/%s", task->pid, task->tid, name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	len = fd < 0 ? -1 : pread(fd, buf, size, offset);
	if (fd >= 0)
		close(fd);
	return len;
}

/* @call is "NR ARGUMENTS... SP PC". Returns false if the thread has moved meanwhile. */
static bool take_asleep(struct snapshot_task_stack *task, char *call, size_t len)
{
	const struct snapshot_arch_frames *arch = snapshot_arch__host()->frames;
	char again[256], *pc = strrchr(call, ' '), *sp = pc ? memrchr(call, ' ', pc - call) : NULL;

	if (!sp)
		return false;

	task->user.ips[0] = strtoull(pc, NULL, 16);
	task->regs.known = 0;
	if (snapshot_unwind_regs()) {
		snapshot_registers__set(&task->regs, arch->sp, strtoull(sp, NULL, 16));
		snapshot_registers__set(&task->regs, arch->pc, task->user.ips[0]);
	}
	task->user.nr = !!task->user.ips[0];

	memset(task->kernel_text, 0, sizeof(task->kernel_text));
	read_proc(task, "stack", task->kernel_text, sizeof(task->kernel_text) - 1, 0);
	task->time = rdclock();
	task->size = max_t(ssize_t, 0, read_proc(task, "mem", task->stack, sizeof(task->stack),
						 strtoull(sp, NULL, 16)));
	return read_proc(task, "syscall", again, sizeof(again), 0) == (ssize_t)len &&
	       !memcmp(call, again, len);
}

static int open_sampler(pid_t tid, u32 type, u64 config, u64 period)
{
	struct perf_event_attr attr = {
		.type = type,
		.size = sizeof(attr),
		.config = config,
		.sample_period = period,
		.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN,
		.sample_regs_user = snapshot_unwind_regs(),
		.sample_stack_user = SNAPSHOT_TASK_STACK_SAMPLED,
		.disabled = 1,
		.wakeup_events = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};

	if (attr.sample_regs_user)
		attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	return sys_perf_event_open(&attr, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static struct perf_event_mmap_page *arm_sample(pid_t tid, int *fd)
{
	void *page;

	*fd = open_sampler(tid, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, SAMPLE_AFTER_NS);
	if (*fd < 0)
		return NULL;

	page = mmap(NULL, page_size + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
	if (page == MAP_FAILED)
		return NULL;

	/* The event disables itself after one sample, so the thread is disturbed only once. */
	ioctl(*fd, PERF_EVENT_IOC_REFRESH, 1);
	return page;
}

/* A thread that was woken in a system call is far from there by the time that the clock fires. */
static int arm_return(pid_t tid, int ring)
{
	const char *tracefs = tracefs__mountpoint();
	char path[PATH_MAX];
	int id, fd;

	scnprintf(path, sizeof(path), "%s/events/raw_syscalls/sys_exit/id", tracefs ?: "");
	fd = filename__read_int(path, &id) ? -1 : open_sampler(tid, PERF_TYPE_TRACEPOINT, id, 1);
	if (fd >= 0 && !ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring))
		ioctl(fd, PERF_EVENT_IOC_REFRESH, 1);
	return fd;
}

static void take_sample(struct snapshot_task_stack *task, const u64 *at)
{
	struct snapshot_chain *chain = NULL;
	u64 abi, size;

	*task->kernel_text = '\0';
	task->user.nr = 0;
	task->regs.known = 0;
	task->time = *at++;
	for (u64 nr = *at++; nr; nr--, at++) {
		if (*at >= PERF_CONTEXT_MAX)
			chain = *at == PERF_CONTEXT_USER ? &task->user : &task->kernel;
		else if (chain && chain->nr < SNAPSHOT_CHAIN_MAX)
			chain->ips[chain->nr++] = *at;
	}

	abi = snapshot_unwind_regs() ? *at++ : PERF_SAMPLE_REGS_ABI_NONE;
	if (abi != PERF_SAMPLE_REGS_ABI_64)
		return;

	snapshot_registers__from_sample(&task->regs, snapshot_arch__host()->frames,
					snapshot_unwind_regs(), at);
	at += __builtin_popcountll(snapshot_unwind_regs());
	size = *at++;
	task->size = size ? at[size / sizeof(*at)] : 0;
	memcpy(task->stack, at, task->size);
}

bool snapshot_task_stack__take(struct snapshot_task_stack *task, u64 deadline)
{
	struct pollfd sampler = { .fd = -1, .events = POLLIN };
	struct perf_event_mmap_page *page = NULL;
	bool taken = false;

	for (unsigned int looks = 0; !taken && rdclock() < deadline; looks++) {
		const struct perf_event_header *first = (void *)page + page_size;
		char call[256] = "";
		ssize_t len;

		if (page && ring_buffer_read_head(page) && first->type == PERF_RECORD_SAMPLE) {
			take_sample(task, (const u64 *)(first + 1));
			taken = true;
			break;
		}

		len = read_proc(task, "syscall", call, sizeof(call) - 1, 0);
		if (len <= 0)
			break;
		if (!strstarts(call, "running"))
			taken = take_asleep(task, call, len);
		/* The tracepoint is slow to close, so it is opened only if the clock is late. */
		if (!taken && page && looks == 1)
			task->tracepoint = arm_return(task->tid, sampler.fd);
		if (!taken && sampler.fd < 0)
			page = arm_sample(task->tid, &sampler.fd);
		if (!taken && poll(&sampler, !!page, LOOK_AGAIN_MS) > 0 &&
		    !ring_buffer_read_head(page))
			break;
	}
	if (page)
		munmap(page, page_size + RING_SIZE);
	if (sampler.fd >= 0)
		close(sampler.fd);
	return taken;
}

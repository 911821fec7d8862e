// SPDX-License-Identifier: GPL-2.0
/* The gate that a patched kernel has: the sched_wait PMU. Its events need nothing from us. */
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <api/fs/fs.h>
#include <linux/build_bug.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>
#include <linux/perf_sched_wait.h>
#include <linux/zalloc.h>

#include "perf-sys.h"
#include "util/strbuf.h"
#include "snapshot/file/stall-tables.h"
#include "snapshot/stall/gate.h"

static_assert(sizeof(struct perf_wait) == sizeof(struct snapshot_wait), "one layout");
static_assert((int)PERF_WAIT_RUNNABLE == SNAPSHOT_WAIT_RUNNABLE, "one numbering");

/* The kernel's times count back from its list. Any instant will do for that. */
#define LIST_TIME	(UINT64_MAX / 4)

struct kernel_gate {
	struct snapshot_gate gate;
	int fd;		/* an event that is never enabled */
};

static int list_threads(int fd, struct strbuf *threads)
{
	const size_t size = sizeof(struct perf_wait_thread);
	struct perf_wait_list list = { sizeof(list), .nr = snapshot_gate__max_tasks() / 4 };
	u32 room;

	do {
		room = list.nr + list.nr / 4;
		if (strbuf_grow(threads, room * size))
			return -ENOMEM;

		list.nr = room;
		list.threads = (uintptr_t)threads->buf;
		if (ioctl(fd, PERF_EVENT_IOC_WAIT_LIST, &list))
			return -errno;
	} while (list.nr > room);

	threads->len = list.nr * size;
	return 0;
}

static int look(struct snapshot_gate *gate, struct strbuf *tasks,
		struct snapshot *snapshot __maybe_unused, u64 *now)
{
	struct strbuf threads = STRBUF_INIT;
	int err = list_threads(container_of(gate, struct kernel_gate, gate)->fd, &threads);
	const struct perf_wait_thread *thread;

	for (size_t at = 0; !err && at < threads.len; at += sizeof(*thread)) {
		struct snapshot_gate_task task = { };

		thread = (const void *)threads.buf + at;
		memcpy(&task.wait, &thread->wait, sizeof(task.wait));
		task.wait.since = LIST_TIME - task.wait.since;
		task.wait.busy = LIST_TIME - task.wait.busy;
		task.wait.slept = LIST_TIME - task.wait.slept;
		task.wait.woken = LIST_TIME - task.wait.woken;
		task.nr_waits = thread->nr_waits;
		task.longest = thread->longest;
		task.pid = thread->pid;
		err = strbuf_add(tasks, &task, sizeof(task));
	}
	strbuf_release(&threads);
	*now = LIST_TIME;
	return err;
}

static void close_gate(struct snapshot_gate *gate)
{
	struct kernel_gate *kernel = container_of(gate, struct kernel_gate, gate);

	close(kernel->fd);
	free(kernel);
}

static const struct snapshot_gate_ops kernel_ops = {
	.kind	= SNAPSHOT_GATE_KERNEL,
	.look	= look,
	.close	= close_gate,
};

struct snapshot_gate *snapshot_gate__new_kernel(void)
{
	static const __u64 none;
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.config = PERF_SCHED_WAIT_ACCOUNTS,
		.config1 = SNAPSHOT_WAIT_NS,
		.disabled = 1,
	};
	struct kernel_gate *kernel;
	int type, fd;

	if (sysfs__read_int("bus/event_source/devices/sched_wait/type", &type))
		return NULL;

	attr.type = type;
	fd = sys_perf_event_open(&attr, -1, sched_getcpu(), -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return NULL;

	kernel = zalloc(sizeof(*kernel));
	if (!kernel) {
		close(fd);
		return NULL;
	}

	*kernel = (struct kernel_gate){ { &kernel_ops, 0, &none }, fd };
	return &kernel->gate;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * The wait filter that a patched kernel has: the sched_wait PMU. Its events need nothing from
 * us.
 */
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <api/fs/fs.h>
#include <linux/bitfield.h>
#include <linux/build_bug.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>
#include <linux/perf_sched_wait.h>
#include <linux/zalloc.h>

#include "perf-sys.h"
#include "util/strbuf.h"
#include "snapshot/stall/wait-filter.h"

static_assert(sizeof(struct perf_wait) == sizeof(struct snapshot_wait), "one layout");
static_assert((int)PERF_WAIT_RUNNABLE == SNAPSHOT_WAIT_RUNNABLE, "one numbering");
static_assert(sizeof(struct perf_wait_sums) == sizeof(struct snapshot_wait_sums), "one layout");
static_assert((int)PERF_WAIT_SUM == SNAPSHOT_REASON_SUM, "one numbering");

/* The kernel's times count back from its list. Any instant will do for that. */
#define LIST_TIME	(UINT64_MAX / 4)

struct pmu_filter {
	struct snapshot_wait_filter filter;
	int fd;		/* an event that is never enabled */
};

static int list_threads(int fd, struct strbuf *threads)
{
	const size_t size = sizeof(struct perf_wait_thread);
	struct perf_wait_list list = { sizeof(list), .nr = snapshot_wait_filter__max_tasks() / 4 };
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

static int list_tasks(struct snapshot_wait_filter *filter, struct strbuf *tasks, u64 *now)
{
	struct strbuf threads = STRBUF_INIT;
	int err = list_threads(container_of(filter, struct pmu_filter, filter)->fd, &threads);
	const struct perf_wait_thread *thread;

	for (size_t at = 0; !err && at < threads.len; at += sizeof(*thread)) {
		struct snapshot_wait_task task = { };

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

static void close_filter(struct snapshot_wait_filter *filter)
{
	struct pmu_filter *pmu = container_of(filter, struct pmu_filter, filter);

	close(pmu->fd);
	free(pmu);
}

struct snapshot_wait_filter *snapshot_wait_filter__new_pmu(void)
{
	static const __u64 none;
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.config = PERF_SCHED_WAIT_ACCOUNTS |
			  FIELD_PREP(PERF_SCHED_WAIT_BUDGET, SNAPSHOT_WAIT_BUDGET),
		.config1 = SNAPSHOT_WAIT_NS,
		.disabled = 1,
	};
	struct pmu_filter *pmu;
	int type, fd;

	if (sysfs__read_int("bus/event_source/devices/sched_wait/type", &type))
		return NULL;

	attr.type = type;
	fd = sys_perf_event_open(&attr, -1, sched_getcpu(), -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return NULL;

	pmu = zalloc(sizeof(*pmu));
	if (!pmu) {
		close(fd);
		return NULL;
	}

	pmu->fd = fd;
	pmu->filter = (struct snapshot_wait_filter){
		.kind		= SNAPSHOT_FILTER_PMU,
		.untracked	= &none,
		.list		= list_tasks,
		.close		= close_filter,
	};
	return &pmu->filter;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Waiting out the ring writers that are in flight.
 *
 * A writer runs with preemption off and inside an RCU read-side section. So it
 * has finished once a thread of ours has run on its CPU, which takes tens of
 * microseconds, or once a grace period has passed, which takes tens of
 * milliseconds. An IPI proves nothing: it can interrupt the writer.
 *
 * A thread of its own does the visiting, because a real-time task on the other
 * CPU can keep it waiting for a long time. It never goes to a CPU outside the
 * recorder's affinity mask, so isolated CPUs are left alone.
 */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <internal/lib.h>
#include <linux/perf_event.h>

#include "perf-sys.h"
#include "util/cpumap.h"
#include "snapshot/capture/wait-writers.h"

static int map_scratch(struct snapshot_wait_writers *writers)
{
	void *page = mmap(NULL, page_size, PROT_READ, MAP_SHARED, writers->scratch_fd, 0);

	if (page == MAP_FAILED)
		return -errno;

	writers->scratch_page = page;
	return 0;
}

static void unmap_scratch(struct snapshot_wait_writers *writers)
{
	if (writers->scratch_page)
		munmap(writers->scratch_page, page_size);
	writers->scratch_page = NULL;
}

/*
 * Wait for a grace period: an event gets a new ring no sooner than that after it
 * lost its last. Unlike membarrier(), this also works under nohz_full.
 */
int snapshot_wait_writers__all(struct snapshot_wait_writers *writers)
{
	int err;

	mutex_lock(&writers->scratch_lock);
	err = writers->scratch_page ? 0 : map_scratch(writers);
	unmap_scratch(writers);
	err = err ?: map_scratch(writers);
	mutex_unlock(&writers->scratch_lock);
	return err;
}

static bool visit(struct snapshot_wait_writers *writers, int cpu)
{
	CPU_ZERO_S(writers->set_size, writers->one);
	CPU_SET_S(cpu, writers->set_size, writers->one);
	return !sched_setaffinity(0, writers->set_size, writers->one) && sched_getcpu() == cpu;
}

static void *visitor(void *arg)
{
	struct snapshot_wait_writers *writers = arg;

	while (!snapshot_thread__stopping(&writers->thread)) {
		snapshot_sleep(writers->thread.wake_fd, SNAPSHOT_FOREVER);

		for (int cpu = 0; cpu <= writers->nr_cpus; cpu++) {
			struct snapshot_visit *request = &writers->visits[cpu];
			/* The ticket is read before the visit, so a later request gets its own. */
			u64 asked = __atomic_load_n(&request->asked, __ATOMIC_ACQUIRE);

			if (asked == request->done)
				continue;
			if (cpu == writers->nr_cpus ? snapshot_wait_writers__all(writers) :
			    !visit(writers, cpu))
				continue;

			__atomic_store_n(&request->done, asked, __ATOMIC_RELEASE);
			snapshot_wake(writers->progress_fd);
		}
		sched_setaffinity(0, writers->set_size, writers->allowed);
	}
	return NULL;
}

static struct snapshot_visit *request_for(const struct snapshot_wait_writers *writers, int cpu)
{
	if (cpu == SNAPSHOT_ANY_CPU || !CPU_ISSET_S(cpu, writers->set_size, writers->allowed))
		cpu = writers->nr_cpus;
	return &writers->visits[cpu];
}

u64 snapshot_wait_writers__ask(struct snapshot_wait_writers *writers, int cpu)
{
	__atomic_store_n(&request_for(writers, cpu)->asked, ++writers->ticket, __ATOMIC_RELEASE);
	snapshot_wake(writers->thread.wake_fd);
	return writers->ticket;
}

bool snapshot_wait_writers__done(const struct snapshot_wait_writers *writers, int cpu, u64 ticket)
{
	return __atomic_load_n(&request_for(writers, cpu)->done, __ATOMIC_ACQUIRE) >= ticket;
}

int snapshot_wait_writers__init(struct snapshot_wait_writers *writers,
				const struct snapshot_clock *clock)
{
	struct perf_event_attr attr;

	*writers = (struct snapshot_wait_writers){
		.nr_cpus = cpu__max_cpu().cpu, .scratch_fd = -1,
	};
	mutex_init(&writers->scratch_lock);
	writers->set_size = CPU_ALLOC_SIZE(writers->nr_cpus);
	writers->allowed = CPU_ALLOC(writers->nr_cpus);
	writers->one = CPU_ALLOC(writers->nr_cpus);
	writers->visits = calloc(writers->nr_cpus + 1, sizeof(*writers->visits));
	writers->progress_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (!writers->allowed || !writers->one || !writers->visits || writers->progress_fd < 0 ||
	    sched_getaffinity(0, writers->set_size, writers->allowed))
		return -errno;

	snapshot_clock__dummy(clock, &attr);
	attr.disabled = 1;
	writers->scratch_fd = sys_perf_event_open(&attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (writers->scratch_fd < 0)
		return -errno;

	/* If not even a page can be locked, making the rings will fail, and say more. */
	map_scratch(writers);
	return snapshot_thread__start(&writers->thread, "perf-visit", true, visitor, writers);
}

void snapshot_wait_writers__exit(struct snapshot_wait_writers *writers)
{
	snapshot_thread__stop(&writers->thread);
	unmap_scratch(writers);
	if (writers->scratch_fd >= 0)
		close(writers->scratch_fd);
	if (writers->progress_fd >= 0)
		close(writers->progress_fd);
	CPU_FREE(writers->allowed);
	CPU_FREE(writers->one);
	free(writers->visits);
	mutex_destroy(&writers->scratch_lock);
}

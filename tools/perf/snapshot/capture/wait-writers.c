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

static int map_scratch(struct snapshot_quiesce *quiesce)
{
	void *page = mmap(NULL, page_size, PROT_READ, MAP_SHARED, quiesce->scratch_fd, 0);

	if (page == MAP_FAILED)
		return -errno;

	quiesce->scratch_page = page;
	return 0;
}

static void unmap_scratch(struct snapshot_quiesce *quiesce)
{
	if (quiesce->scratch_page)
		munmap(quiesce->scratch_page, page_size);
	quiesce->scratch_page = NULL;
}

/*
 * Wait for a grace period: an event gets a new ring no sooner than that after it
 * lost its last. Unlike membarrier(), this also works under nohz_full.
 */
int snapshot_quiesce__all(struct snapshot_quiesce *quiesce)
{
	int err;

	mutex_lock(&quiesce->scratch_lock);
	err = quiesce->scratch_page ? 0 : map_scratch(quiesce);
	unmap_scratch(quiesce);
	err = err ?: map_scratch(quiesce);
	mutex_unlock(&quiesce->scratch_lock);
	return err;
}

static bool visit(struct snapshot_quiesce *quiesce, int cpu)
{
	CPU_ZERO_S(quiesce->set_size, quiesce->one);
	CPU_SET_S(cpu, quiesce->set_size, quiesce->one);
	return !sched_setaffinity(0, quiesce->set_size, quiesce->one) && sched_getcpu() == cpu;
}

static void *visitor(void *arg)
{
	struct snapshot_quiesce *quiesce = arg;

	while (!snapshot_thread__stopping(&quiesce->thread)) {
		snapshot_sleep(quiesce->thread.wake_fd, SNAPSHOT_FOREVER);

		for (int cpu = 0; cpu <= quiesce->nr_cpus; cpu++) {
			struct snapshot_visit *request = &quiesce->visits[cpu];
			u64 asked = __atomic_load_n(&request->asked, __ATOMIC_ACQUIRE);

			if (asked == request->done)
				continue;
			if (cpu == quiesce->nr_cpus ? snapshot_quiesce__all(quiesce) :
			    !visit(quiesce, cpu))
				continue;

			__atomic_store_n(&request->done, asked, __ATOMIC_RELEASE);
			snapshot_wake(quiesce->progress_fd);
		}
		sched_setaffinity(0, quiesce->set_size, quiesce->allowed);
	}
	return NULL;
}

static struct snapshot_visit *request_for(const struct snapshot_quiesce *quiesce, int cpu)
{
	if (cpu == SNAPSHOT_ANY_CPU || !CPU_ISSET_S(cpu, quiesce->set_size, quiesce->allowed))
		cpu = quiesce->nr_cpus;
	return &quiesce->visits[cpu];
}

/*
 * Start waiting for the writers now in flight on @cpu; progress_fd is signalled
 * as requests complete. One may never do so, and the caller must have a limit.
 */
u64 snapshot_quiesce__ask(struct snapshot_quiesce *quiesce, int cpu)
{
	__atomic_store_n(&request_for(quiesce, cpu)->asked, ++quiesce->ticket, __ATOMIC_RELEASE);
	snapshot_wake(quiesce->thread.wake_fd);
	return quiesce->ticket;
}

bool snapshot_quiesce__done(const struct snapshot_quiesce *quiesce, int cpu, u64 ticket)
{
	return __atomic_load_n(&request_for(quiesce, cpu)->done, __ATOMIC_ACQUIRE) >= ticket;
}

int snapshot_quiesce__init(struct snapshot_quiesce *quiesce, const struct snapshot_clock *clock)
{
	struct perf_event_attr attr;

	*quiesce = (struct snapshot_quiesce){ .nr_cpus = cpu__max_cpu().cpu, .scratch_fd = -1 };
	mutex_init(&quiesce->scratch_lock);
	quiesce->set_size = CPU_ALLOC_SIZE(quiesce->nr_cpus);
	quiesce->allowed = CPU_ALLOC(quiesce->nr_cpus);
	quiesce->one = CPU_ALLOC(quiesce->nr_cpus);
	quiesce->visits = calloc(quiesce->nr_cpus + 1, sizeof(*quiesce->visits));
	quiesce->progress_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (!quiesce->allowed || !quiesce->one || !quiesce->visits || quiesce->progress_fd < 0 ||
	    sched_getaffinity(0, quiesce->set_size, quiesce->allowed))
		return -errno;

	snapshot_clock__dummy(clock, &attr);
	attr.disabled = 1;
	quiesce->scratch_fd = sys_perf_event_open(&attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (quiesce->scratch_fd < 0)
		return -errno;

	/* If not even a page can be locked, making the rings will fail, and say more. */
	map_scratch(quiesce);
	return snapshot_thread__start(&quiesce->thread, "perf-visit", true, visitor, quiesce);
}

/* Also after a failed snapshot_quiesce__init(). */
void snapshot_quiesce__exit(struct snapshot_quiesce *quiesce)
{
	snapshot_thread__stop(&quiesce->thread);
	unmap_scratch(quiesce);
	if (quiesce->scratch_fd >= 0)
		close(quiesce->scratch_fd);
	if (quiesce->progress_fd >= 0)
		close(quiesce->progress_fd);
	CPU_FREE(quiesce->allowed);
	CPU_FREE(quiesce->one);
	free(quiesce->visits);
	mutex_destroy(&quiesce->scratch_lock);
}

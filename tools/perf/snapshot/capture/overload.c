// SPDX-License-Identifier: GPL-2.0
/*
 * Stacks fill their rings in a second, and are most wanted when all CPUs are taken. So the thread
 * that spills them has the best nice value. But it shares locks, mmap_lock too, with the recorder's
 * other threads, and in an overload one of those can wait seconds for a CPU.
 *
 * They are raised only then. At other times, writing a file is not to delay the programs.
 */
#include <sched.h>
#include <stdbool.h>
#include <unistd.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <linux/time64.h>
#include <perf/threadmap.h>

#include "util/thread_map.h"
#include "util/time-utils.h"
#include "snapshot/base/task.h"
#include "snapshot/capture/overload.h"

/* With this many, a thread that is preempted waits for tens of milliseconds. */
#define RUNNABLE_PER_CPU	8

#define LOOK_NS		(200 * NSEC_PER_MSEC)
#define CALM_NS		(2ULL * NSEC_PER_SEC)

static bool is_overloaded(void)
{
	const long runnable = snapshot_task__counts().runnable;

	/* Counting the CPUs reads a file too. */
	return runnable > RUNNABLE_PER_CPU &&
	       runnable > RUNNABLE_PER_CPU * sysconf(_SC_NPROCESSORS_ONLN);
}

/* The programs that they start, such as that of --snapshot-exec, inherit no negative value. */
static void renice_others(int nice)
{
	struct perf_thread_map *threads = thread_map__new_by_pid(getpid());
	const pid_t self = syscall(__NR_gettid);
	const struct sched_param none = { };

	for (int i = 0; threads && i < perf_thread_map__nr(threads); i++) {
		const pid_t tid = perf_thread_map__pid(threads, i);
		const int policy = sched_getscheduler(tid) & ~SCHED_RESET_ON_FORK;

		if (tid != self && policy == SCHED_OTHER &&
		    !sched_setscheduler(tid, SCHED_OTHER | SCHED_RESET_ON_FORK, &none))
			setpriority(PRIO_PROCESS, tid, nice);
	}
	perf_thread_map__put(threads);
}

void snapshot_overload__init(struct snapshot_overload *overload)
{
	*overload = (struct snapshot_overload){ .usual_nice = getpriority(PRIO_PROCESS, 0) };
	if (setpriority(PRIO_PROCESS, 0, PRIO_MIN))
		overload->next_look = UINT64_MAX;
}

void snapshot_overload__step(struct snapshot_overload *overload)
{
	const u64 now = rdclock();

	if (now < overload->next_look)
		return;

	overload->next_look = now + LOOK_NS;
	if (is_overloaded()) {
		renice_others(PRIO_MIN);
		overload->until = now + CALM_NS;
	} else if (overload->until && now > overload->until) {
		renice_others(overload->usual_nice);
		overload->until = 0;
	}
}

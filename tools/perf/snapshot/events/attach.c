// SPDX-License-Identifier: GPL-2.0
/*
 * A thread inherits the events that its parent had when it was born. So one that
 * is born while they are being opened has all, some or none, and nothing tells
 * which. Opening them for it too could record it twice. The only cure is to start
 * again, with that thread in the list.
 */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <linux/time64.h>
#include <perf/threadmap.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/target.h"
#include "util/thread_map.h"
#include "util/time-utils.h"
#include "snapshot/events/attach.h"

/* A busy pool never holds still for long enough. */
#define TRIES_MAX	4
#define TRYING_NS	NSEC_PER_SEC

/* A thread that ends so soon is not worth a warning. */
#define GRACE_MS	300
#define GRACE_STEP_MS	10

void snapshot_attach__init(struct snapshot_attach *attach, struct snapshot_events *events)
{
	*attach = (struct snapshot_attach){ .events = events, .started = rdclock() };
	snapshot_id_map__init(&attach->listed);
}

void snapshot_attach__exit(struct snapshot_attach *attach)
{
	hashmap__clear(&attach->listed);
}

/* NULL if new threads are not to be recorded, or if a process has ended. */
static struct perf_thread_map *list_threads(const struct snapshot_attach *attach)
{
	struct target *target = attach->events->target;

	if (!target->pid || target->per_thread || target__has_cpu(target))
		return NULL;

	return thread_map__new_str(target->pid, NULL, false);
}

void snapshot_attach__list(struct snapshot_attach *attach)
{
	struct perf_thread_map *threads = list_threads(attach);

	if (!threads)
		return;

	hashmap__clear(&attach->listed);
	for (int i = 0; i < perf_thread_map__nr(threads); i++)
		hashmap__add(&attach->listed, perf_thread_map__pid(threads, i), 0);
	snapshot_events__set_threads(attach->events, threads);
	perf_thread_map__put(threads);
}

/* How many of @threads were not listed, and are alive. */
static int count_late(const struct snapshot_attach *attach, struct perf_thread_map *threads)
{
	int late = 0;

	for (int i = 0; i < perf_thread_map__nr(threads); i++) {
		pid_t tid = perf_thread_map__pid(threads, i);

		late += !hashmap__find(&attach->listed, tid, NULL) &&
			(!kill(tid, 0) || errno != ESRCH);
	}
	return late;
}

bool snapshot_attach__again(struct snapshot_attach *attach)
{
	struct perf_thread_map *threads = list_threads(attach);
	int late = threads ? count_late(attach, threads) : 0;
	bool again = late && ++attach->tries < TRIES_MAX && rdclock() < attach->started + TRYING_NS;

	for (int ms = 0; late && !again && ms < GRACE_MS; ms += GRACE_STEP_MS) {
		poll(NULL, 0, GRACE_STEP_MS);
		late = count_late(attach, threads);
	}
	if (late && !again)
		pr_warning("-p: %d thread%s started while perf attached, and may be recorded in part or not at all; -a and -G miss none\n",
			   late, late == 1 ? "" : "s");
	perf_thread_map__put(threads);
	return again;
}

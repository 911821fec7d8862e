// SPDX-License-Identifier: GPL-2.0
/*
 * The waits that the filter lets through. One that has not ended has no sample yet, so a snapshot
 * also lists how each thread stands, and has the stacks of a few that seem stuck.
 */
#include <unistd.h>

#include "util/time-utils.h"
#include "snapshot/stack/unwinder.h"
#include "snapshot/stall/source.h"

#define RING_SIZE	(4 << 20)
#define STUCK_NS	(20 * NSEC_PER_MSEC)

/* The sched_wait PMU's accounts, with the numbers of file/wait.h and stall/wait-*.h. */
#define ACCOUNTS(terms)	"sched_wait/event=2,threshold=10000000,budget=64," terms "/"

/*
 * A spill unwinds each wait's whole stack in time, so one event does. Without one, a ring of those
 * goes round in seconds. So each wait has a small sample too, and the long ones have rings apart.
 */
static const struct snapshot_source_event events[] = {
	{
		.name = "bpf-output/name=wait/", .role = SNAPSHOT_ROLE_WAITS,
		.needs = SNAPSHOT_HAS_BPF | SNAPSHOT_SPILLS,
		.ring_size = SNAPSHOT_STACKS_RING, .gives = "waits",
	}, {
		.name = ACCOUNTS("name=wait"), .role = SNAPSHOT_ROLE_WAITS,
		.needs = SNAPSHOT_HAS_PMU | SNAPSHOT_SPILLS,
		.ring_size = SNAPSHOT_STACKS_RING, .gives = "waits",
	}, {
		.name = "bpf-output/name=wait/", .role = SNAPSHOT_ROLE_WAITS,
		.needs = SNAPSHOT_HAS_BPF, .unless = SNAPSHOT_SPILLS,
		.ring_size = RING_SIZE, .gives = "waits",
	}, {
		.name = "bpf-output/name=long-wait/", .role = SNAPSHOT_ROLE_LONG_WAITS,
		.needs = SNAPSHOT_HAS_BPF, .unless = SNAPSHOT_SPILLS,
		.ring_size = RING_SIZE, .gives = "long waits",
	}, {
		.name = "bpf-output/name=wait-stack/", .role = SNAPSHOT_ROLE_WAIT_STACKS,
		.needs = SNAPSHOT_HAS_BPF | SNAPSHOT_CAN_UNWIND, .unless = SNAPSHOT_SPILLS,
		.ring_size = SNAPSHOT_STACKS_RING, .gives = "whole stacks",
	}, {
		.name = ACCOUNTS("max_us=80000,name=wait"), .role = SNAPSHOT_ROLE_WAITS,
		.needs = SNAPSHOT_HAS_PMU, .unless = SNAPSHOT_SPILLS,
		.ring_size = RING_SIZE, .gives = "waits",
	}, {
		.name = ACCOUNTS("min_us=80000,name=long-wait"), .role = SNAPSHOT_ROLE_LONG_WAITS,
		.needs = SNAPSHOT_HAS_PMU, .unless = SNAPSHOT_SPILLS,
		.ring_size = RING_SIZE, .gives = "long waits",
	}, {
		.name = ACCOUNTS("min_us=500,name=wait-stack"), .role = SNAPSHOT_ROLE_WAIT_STACKS,
		.needs = SNAPSHOT_HAS_PMU | SNAPSHOT_CAN_UNWIND, .unless = SNAPSHOT_SPILLS,
		.ring_size = SNAPSHOT_STACKS_RING, .gives = "whole stacks",
	},
	{ }
};

/* How much a thread that is still waiting deserves to have its stack read; or 0. */
static u64 stack_priority(const struct snapshot_wait_task *task, const struct snapshot_info *info,
			  u64 age)
{
	const u32 state = task->wait.state;

	if (task->wait.kind != SNAPSHOT_WAIT_ASLEEP || age < STUCK_NS || info->incident.ended ||
	    task->pid == (u32)getpid() || (state & SNAPSHOT_TASK_NOLOAD))
		return 0;

	/* First the victim's process, then what cannot run, then what waits unusually long. */
	if (task->pid == info->head.pid)
		return BIT_ULL(62) - age;
	if (state & (SNAPSHOT_TASK_BLOCKED | SNAPSHOT_TASK_STOPPED))
		return BIT_ULL(61) - age;
	if (age <= 4 * task->longest)
		return 0;
	return task->nr_waits >= 10 ? BIT_ULL(60) + task->nr_waits : BIT_ULL(60) - age;
}

static void ask_for_stacks(const struct snapshot_source_context *context,
			   struct snapshot *snapshot, struct strbuf *tasks, u64 now, u64 time)
{
	struct snapshot_wait_task *end = (void *)tasks->buf + tasks->len;

	for (unsigned int i = 0; i < SNAPSHOT_STUCK_MAX; i++) {
		struct snapshot_wait_task *chosen = NULL;
		u64 most = 0;

		for (struct snapshot_wait_task *task = (void *)tasks->buf; task < end; task++) {
			u64 score = stack_priority(task, &snapshot->info,
						   snapshot_ago(now, task->wait.slept));

			chosen = score > most ? task : chosen;
			most = max(most, score);
		}
		if (!chosen)
			return;

		chosen->wait.kind = 0;
		snapshot->stuck[i] = (struct snapshot_victim){
			.id = context->events->victim_id,
			.pid = chosen->pid, .tid = chosen->wait.tid, .time = time,
			.asked = rdclock(),
			.fd = snapshot_unwinder__ask(context->unwinder, chosen->pid,
						     chosen->wait.tid, /*is_victim=*/false,
						     /*goroutine=*/0),
		};
	}
}

/* A wait that ends between this and the last copy of the rings is in both. */
static int list_threads(const struct snapshot_source_context *context, struct snapshot *snapshot)
{
	struct strbuf *tables = snapshot->info.tables, tasks = STRBUF_INIT;
	struct snapshot_profile *profile = (void *)tables[SNAPSHOT_TABLE_PROFILE].buf;
	struct snapshot_wait_filter *filter = context->filter;
	const struct snapshot_wait_task *task;
	struct snapshot_wait_sample sample;
	u64 now = 0;
	int err = 0;

	if (filter)
		profile->untracked = __atomic_load_n(filter->untracked, __ATOMIC_RELAXED);
	if (filter && context->host_pids)
		err = filter->list(filter, &tasks, &now);
	profile->time = snapshot_clock__now(context->capture->clock);

	for (size_t at = 0; !err && at < tasks.len; at += sizeof(*task)) {
		task = (void *)tasks.buf + at;
		snapshot_wait_task__report(task, now, task->wait.kind, &sample);
		err = strbuf_add(&tables[SNAPSHOT_TABLE_THREADS], &sample.wait,
				 sizeof(sample.wait));
	}
	if (!snapshot->routine)
		ask_for_stacks(context, snapshot, &tasks, now, profile->time);
	strbuf_release(&tasks);
	return err;
}

const struct snapshot_source snapshot_source_waits = {
	.events		= events,
	.at_capture	= list_threads,
};

// SPDX-License-Identifier: GPL-2.0
/* The thread could have run, but others had its CPU. */
#include "snapshot/model/cpus.h"
#include "snapshot/why/cause.h"

struct cpu_users {
	struct hashmap times;
	const struct model_thread *waiter;
	struct model_thread *most;
	u64 most_ns;
};

/* Without a reading of the quotas, throttling on a busy CPU looks just the same. */
static void claim_runnable(struct why_runnable *runnable)
{
	const struct model *model = runnable->model;
	const bool knows_quotas = model__knows_quotas(model, runnable->interval->to);

	if (!model__had_idle_cpu(model, runnable->interval))
		why_runnable__take(runnable, 1, knows_quotas ? NULL : &why_missing_quotas);
}

static void count_user(void *arg, struct model_thread *thread, u64 ns)
{
	struct cpu_users *users = arg;
	u64 *sum;

	if (!thread || thread == users->waiter)
		return;

	sum = snapshot_id_map__findnew(&users->times, (long)thread, sizeof(*sum));
	if (!sum)
		return;

	*sum += ns;
	if (*sum > users->most_ns) {
		users->most = thread;
		users->most_ns = *sum;
	}
}

static void describe(struct why_description *description)
{
	struct cpu_users users = { .waiter = description->thread };
	const struct model *model = description->model;
	const struct model_interval *piece;

	snapshot_id_map__init(&users.times);
	snapshot_array__for_each(description->pieces, piece) {
		/* One that was preempted stays in that CPU's queue, wherever it goes on. */
		const int cpu = piece->preempted || piece->cpu < 0 ? piece->last_cpu : piece->cpu;

		model__list_cpu_users(model, cpu, piece->from, piece->to, count_user, &users);
	}

	/* One that was woken may have been pulled over by a CPU that was idle. */
	snapshot_array__for_each(description->pieces, piece) {
		if (!users.most)
			model__list_cpu_users(model, piece->last_cpu, piece->from, piece->to,
					      count_user, &users);
	}
	snapshot_id_map__clear(&users.times);

	why_text__add(&description->action, "waited for a CPU");
	description->culprit.thread = users.most;
	description->culprit.ns = min(description->culprit.ns, users.most_ns);
	description->culprit.ran = true;
	description->culprit.action = "had that CPU";
	why_text__add(&description->culprit.clause, " while %s had it",
		      why_thread__text(why_thread__of(users.most)).s);
}

const struct why_cause why_cause_preempted = {
	.name		= "preempted",
	.flags		= WHY_CONTENTION | WHY_DONE_TO_IT,
	.claim_runnable	= claim_runnable,
	.describe	= describe,
};

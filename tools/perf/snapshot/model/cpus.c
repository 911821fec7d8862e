// SPDX-License-Identifier: GPL-2.0
/* Who had each CPU. */
#include <linux/time64.h>

#include "snapshot/model/cpus.h"

/* An idle CPU takes less than this to wake up. */
#define IDLE_MIN_NS	(5 * NSEC_PER_MSEC)

void model__list_cpu_users(const struct model *model, int cpu, u64 from, u64 to,
			   model_cpu_user_fn fn, void *arg)
{
	const struct model_cpu *where = snapshot_id_map__find(&model->cpus, cpu);
	const struct model_cpu_switch *change, *end;
	const struct model_tick *tick;

	if (!where)
		return;

	if (!model->all_switches || model__last_hole(model, from, to)) {
		snapshot_array__for_each_after(&where->ticks, tick, from) {
			if (tick->time > to)
				break;
			fn(arg, model__sample(model, tick->sample)->thread,
			   model->tick_ns);
		}
		return;
	}

	end = snapshot_array__end(&where->switches);
	change = snapshot_array__after(&where->switches, sizeof(*change), from);
	for (change -= (char *)change > where->switches.buf; change < end && change->time < to;
	     change++)
		fn(arg, change->thread,
		   (change + 1 < end ? min(change[1].time, to) : to) - max(change->time, from));
}

static void add_if_busy(void *arg, struct model_thread *thread, u64 ns)
{
	*(u64 *)arg += thread ? ns : 0;
}

/* Some idle CPUs do not take the clock's interrupt, so it is the busy time that is counted. */
static bool was_idle(const struct model *model, int cpu,
		     const struct model_interval *interval)
{
	const u64 ns = interval->to - interval->from;
	const bool exact = model->all_switches &&
			   !model__last_hole(model, interval->from, interval->to);
	u64 busy = 0;

	if (model->other_pids || ns < (exact ? IDLE_MIN_NS : 4 * model->tick_ns) ||
	    (!exact && !model__sees_all_cpus(model)))
		return false;

	model__list_cpu_users(model, cpu, interval->from, interval->to, add_if_busy, &busy);
	return busy < ns / 4;
}

bool model__had_idle_cpu(const struct model *model, const struct model_interval *interval)
{
	return interval->runnable >= 1 && interval->cpu >= 0 &&
	       was_idle(model, interval->cpu, interval) &&
	       (interval->last_cpu < 0 || was_idle(model, interval->last_cpu, interval));
}

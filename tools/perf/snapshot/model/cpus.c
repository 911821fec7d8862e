// SPDX-License-Identifier: GPL-2.0
/* Who had each CPU. */
#include <linux/bitops.h>
#include <linux/time64.h>

#include "snapshot/model/cpus.h"

/* An idle CPU takes less than this to wake up. */
#define IDLE_MIN_NS	(5 * NSEC_PER_MSEC)

/* The losses that can be of the clock's samples. */
#define CLOCK_LOSSES	(BIT(SNAPSHOT_LOSS_OVERRUN) | BIT(SNAPSHOT_LOSS_KERNEL) |	\
			 BIT(SNAPSHOT_LOSS_THROTTLE) | BIT(SNAPSHOT_LOSS_GAP) |		\
			 BIT(SNAPSHOT_LOSS_OFFLINE) | BIT(SNAPSHOT_LOSS_PAUSE) |	\
			 BIT(SNAPSHOT_LOSS_DAMAGE) | BIT_ULL(SNAPSHOT_LOSS_CHUNK))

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

bool model__has_all_ticks(const struct model *model, int cpu, u64 from, u64 to)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry((&model->cpus), entry, bucket) {
		const struct model_cpu *each = entry->pvalue;

		if ((cpu < 0 || cpu == entry->key) && from < each->ticks_since)
			return false;
	}

	for (unsigned int i = 0; i < model->info->nr_losses; i++) {
		const struct snapshot_loss *loss = &model->info->losses[i];

		if (loss->from < to && loss->to > from && loss->kind < SNAPSHOT_LOSS_END &&
		    (BIT_ULL(loss->kind) & CLOCK_LOSSES))
			return false;
	}
	return model__sees_all_cpus(model) && model->tick_ns;
}

struct tally {
	const struct model_thread *waiter;
	struct hashmap threads;		/* each one's time */
	struct hashmap programs;	/* struct program, by its name */
	struct model_rival most;
};

struct program {
	struct model_rival rival;
	u64 most_ns;			/* of any one thread */
};

static void count_user(void *arg, struct model_thread *thread, u64 ns)
{
	struct tally *tally = arg;
	struct program *program;
	u64 *sum;

	if (!thread || thread == tally->waiter || !ns)
		return;

	sum = snapshot_id_map__findnew(&tally->threads, (long)thread, sizeof(*sum));
	program = snapshot_id_map__findnew(&tally->programs, str_hash(thread->process->comm),
					   sizeof(*program));
	if (!sum || !program)
		return;

	program->rival.nr_threads += !*sum;
	program->rival.ns += ns;
	*sum += ns;
	if (*sum > program->most_ns) {
		program->rival.thread = thread;
		program->most_ns = *sum;
	}
	if (program->rival.ns > tally->most.ns)
		tally->most = program->rival;
}

struct model_rival model__find_rival(const struct model *model, const struct model_thread *waiter,
				     const struct strbuf *pieces)
{
	struct tally tally = { .waiter = waiter };
	const struct model_interval *piece;

	snapshot_id_map__init(&tally.threads);
	snapshot_id_map__init(&tally.programs);
	snapshot_array__for_each(pieces, piece)
		model__list_cpu_users(model, model_interval__queue(piece), piece->from, piece->to,
				      count_user, &tally);

	/* One that was woken may have been pulled over by a CPU that was idle. */
	snapshot_array__for_each(pieces, piece) {
		if (!tally.most.thread)
			model__list_cpu_users(model, piece->last_cpu, piece->from, piece->to,
					      count_user, &tally);
	}
	snapshot_id_map__clear(&tally.threads);
	snapshot_id_map__clear(&tally.programs);
	return tally.most;
}

u64 model__counted(const struct model *model, enum snapshot_counted_kind kind,
		   const struct strbuf *pieces)
{
	const struct model_interval *piece;
	const struct snapshot_counted *row;
	u64 sum = 0;

	snapshot_table__for_each(model->info, SNAPSHOT_TABLE_COUNTED, row) {
		u64 within = 0;

		if (row->kind != kind)
			continue;

		/* The kernel counts the time only once it is over, so a row may be the next. */
		snapshot_array__for_each(pieces, piece) {
			if ((piece->cpu == (int)row->id || piece->last_cpu == (int)row->id) &&
			    piece->from < row->to && piece->to + model->tick_ns > row->from)
				within += piece->to - piece->from;
		}
		sum += min(within, row->ns);
	}
	return sum;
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
	    (!exact && !model__has_all_ticks(model, cpu, interval->from, interval->to)))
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

// SPDX-License-Identifier: GPL-2.0
/* Interrupts had the thread's CPU. The scheduler charges that to whatever they came upon. */
#include <linux/string.h>

#include "snapshot/base/function-list.h"
#include "snapshot/model/cpus.h"
#include "snapshot/why/cause.h"

/* Fewer ticks than this say nothing about a wait. */
#define TICKS_MIN	3
#define AROUND_TICKS	6

static const struct {
	const char *name;
	const char *const *functions;
} softirqs[] = {
	{ "NET_RX", SNAPSHOT_FUNCTIONS("net_rx_action") },
	{ "NET_TX", SNAPSHOT_FUNCTIONS("net_tx_action") },
	{ "BLOCK", SNAPSHOT_FUNCTIONS("blk_done_softirq", "blk_complete_reqs") },
	{ "TIMER", SNAPSHOT_FUNCTIONS("run_timer_softirq", "run_timers", "call_timer_fn") },
	{ "HRTIMER", SNAPSHOT_FUNCTIONS("hrtimer_run_softirq") },
	{ "TASKLET", SNAPSHOT_FUNCTIONS("tasklet_action*", "tasklet_hi_action") },
	{ "RCU", SNAPSHOT_FUNCTIONS("rcu_core*", "rcu_do_batch") },
	{ "SCHED", SNAPSHOT_FUNCTIONS("run_rebalance_domains", "sched_balance_softirq") },
};

struct tally {
	unsigned int all, interrupted;
	unsigned int by_softirq[ARRAY_SIZE(softirqs)];
};

/* A thread that sends a packet to this machine also delivers it, and that is its own work. */
static bool claim_tick(const struct model_sample *tick)
{
	return tick->kernel && model_sample__in_irq(tick) && !tick->kernel->raised_here;
}

static void count_ticks(struct tally *tally, const struct model *model,
			const struct model_interval *interval, const struct model_thread *except)
{
	const int number = interval->runnable ? model_interval__queue(interval) : interval->cpu;
	const struct model_cpu *cpu = snapshot_id_map__find(&model->cpus, number);
	const struct model_tick *tick;

	if (!cpu)
		return;

	snapshot_array__for_each_after(&cpu->ticks, tick, interval->from) {
		const struct model_sample *sample = model__sample(model, tick->sample);

		if (tick->time > interval->to)
			break;
		if (except && sample->thread == except)
			continue;

		tally->all++;
		tally->interrupted += claim_tick(sample);
		for (unsigned int i = 0; claim_tick(sample) && i < ARRAY_SIZE(softirqs); i++)
			tally->by_softirq[i] += model_sample__is_in(sample, softirqs[i].functions);
	}
}

/* ksoftirqd takes a CPU in slices that are shorter than a tick, so those around it count too. */
static void claim_runnable(struct why_runnable *runnable)
{
	const u64 tick_ns = runnable->model->tick_ns, ns = model_interval__ns(runnable->interval);
	struct model_interval around = *runnable->interval;
	struct tally tally = { };

	if (ns < AROUND_TICKS * tick_ns) {
		around.from -= min(around.from, AROUND_TICKS * tick_ns);
		around.to += AROUND_TICKS * tick_ns;
	}
	count_ticks(&tally, runnable->model, &around, runnable->thread);
	if (tally.interrupted < TICKS_MIN)
		return;

	/* An idle CPU may take no ticks. */
	tally.all = max_t(u64, tally.all, ns / tick_ns);
	why_runnable__take(runnable, (double)tally.interrupted / tally.all, NULL);
}

/*
 * The clock cannot interrupt a hard interrupt, so only the kernel's count shows a storm of those.
 */
static u64 claim_absence(const struct model *model, const struct strbuf *pieces)
{
	return model__counted(model, SNAPSHOT_COUNTED_INTERRUPTS, pieces);
}

static void describe(struct why_description *description)
{
	struct why_detail *detail = why_description__detail(description, "interrupt");
	const struct model_interval *piece;
	struct tally tally = { };
	unsigned int most = 0;

	snapshot_array__for_each(description->pieces, piece)
		count_ticks(&tally, description->model, piece, NULL);
	for (unsigned int i = 0; i < ARRAY_SIZE(softirqs); i++)
		most = tally.by_softirq[i] > tally.by_softirq[most] ? i : most;

	if (tally.by_softirq[most] * 3 <= tally.interrupted) {
		strlcpy(detail->text, "hardirq", sizeof(detail->text));
		why_text__add(&description->action, "lost its CPU to hard interrupts");
		return;
	}

	strlcpy(detail->text, softirqs[most].name, sizeof(detail->text));
	why_text__add(&description->action, "lost its CPU to the %s softirq", softirqs[most].name);
}

const struct why_cause why_cause_interrupts = {
	.name		= "interrupts",
	.kind		= "kernel",
	.flags		= WHY_ON_CPU | WHY_DONE_TO_IT,
	.details	= (const char *const []){ "interrupt", NULL },
	.claim_runnable	= claim_runnable,
	.claim_tick	= claim_tick,
	.claim_absence	= claim_absence,
	.describe	= describe,
};

// SPDX-License-Identifier: GPL-2.0
/*
 * A thread's time is cut into periods: sleeps, and what lies between them. The longest sleep
 * on a machine is only an idle thread's, and the longest run a batch job's. So a stall is a
 * period that is far longer than that thread's others, or time in which it could not go on.
 */
#include <math.h>
#include <stdlib.h>
#include <linux/time64.h>

#include "snapshot/why/locks.h"
#include "snapshot/why/why.h"

#define STALL_NS	(20 * NSEC_PER_MSEC)
#define UNUSUAL		10
#define LAST_RESORT	0.000001

/* With fewer periods a thread has no usual length, and with this many that is certain. */
#define HISTORY_MIN	3
#define HISTORY_SURE	30

/* A mix of short waits counts as this many periods of each kind. */
#define MIX_SPELLS	4

/* What has lasted for much longer than this is not news, but how things are. */
#define RECENT_NS	(10ULL * NSEC_PER_SEC)

struct period {
	u64 from, to;
	const struct model_interval *sleep;	/* or NULL */
	const struct model_interval *stuck;	/* its longest part in which it could not go on */
};

struct history {
	struct strbuf lengths;
	unsigned int nr_short;
};

struct search {
	struct model *model;
	struct model_thread *thread;
	struct history histories[2];			/* by whether asleep */
	struct why_candidate best;
	u64 from, to;
};

static bool sleeps(const struct model_interval *interval)
{
	return interval->waiting && (interval->state == SNAPSHOT_STATE_SLEEPING ||
				     interval->state == SNAPSHOT_STATE_PARKED);
}

static u64 length_of(const struct model_interval *interval)
{
	return interval ? interval->to - interval->from : 0;
}

/* Returns the interval after it. A mix with sleeps is a period of no length. */
static const struct model_interval *next_period(const struct model_interval *interval,
						const struct model_interval *end,
						struct period *period)
{
	*period = (struct period){ .from = interval->from, .to = interval->from };
	if (sleeps(interval)) {
		period->sleep = interval;
		period->to = interval->waiting == 1 ? interval->to : interval->from;
		return interval + 1;
	}

	for (; interval < end && !sleeps(interval) && interval->from - period->to < NSEC_PER_MSEC;
	     interval++) {
		period->to = interval->to;
		if ((interval->waiting == 1 || interval->runnable == 1) &&
		    length_of(interval) > length_of(period->stuck))
			period->stuck = interval;
	}
	return interval;
}

#define for_each_period(thread, interval, period)						\
	for (interval = (void *)(thread)->intervals.buf;					\
	     (void *)interval < snapshot_array__end(&(thread)->intervals) &&		\
	     (interval = next_period(interval, snapshot_array__end(&(thread)->intervals), period));)

u64 why__longest_period(const struct model_thread *thread, u64 from, u64 to)
{
	const struct model_interval *interval;
	struct period period;
	u64 longest = 0;

	for_each_period(thread, interval, &period) {
		const u64 start = max(period.from, from), end = min(period.to, to);

		if (start < end)
			longest = max(longest, end - start);
	}
	return longest;
}

/*
 * How sure it is that a period of that length is not like the others; 1 for HISTORY_SURE of
 * them.
 */
static double oddness(const struct history *history, u64 ns)
{
	const size_t nr = history->nr_short + snapshot_array__nr(&history->lengths, u64);
	const size_t most = nr * 3 / 4;
	const u64 *lengths = (const void *)history->lengths.buf;

	if (nr <= HISTORY_MIN ||
	    (most > history->nr_short && ns < UNUSUAL * lengths[most - history->nr_short - 1]))
		return 0;
	return nr < HISTORY_SURE ? (double)nr / HISTORY_SURE : 1 + log10((double)nr / HISTORY_SURE);
}

static bool sleeps_there_often(const struct search *search, const struct model_interval *sleep)
{
	const u64 stack = model__sample(search->model, sleep->own)->stack;
	const struct model_interval *first = (void *)search->thread->intervals.buf;
	unsigned int nr = 0, there = 0;

	if (!stack)
		return true;

	for (const struct model_interval *other = sleep; other-- > first && nr < HISTORY_SURE;) {
		if (!sleeps(other) || !other->own)
			continue;

		nr++;
		there += model__sample(search->model, other->own)->stack == stack;
	}
	return !nr || there * 4 > nr;
}

/* Where a thread always sleeps, it is idle, or at best waits for an answer that is late. */
static double weigh_sleep(const struct search *search, const struct model_interval *sleep)
{
	const struct why_cause *cause = why__judge_wait(search->model, sleep).cause;
	const double odd = oddness(&search->histories[true], length_of(sleep));
	const bool timed_out = why_cause__has(cause, WHY_TIMEOUT);

	if (why_cause__has(cause, WHY_NEVER_IDLE))
		return 1;
	if (sleeps_there_often(search, sleep))
		return sleep->open || timed_out ? 0 : odd / 16;

	/* One that has not ended is a hang if it is for a lock or a peer. Else it may be a rest. */
	if (sleep->open && !why_cause__has(cause, WHY_AWAITS_PEER) &&
	    !why_locks__is_awaited(model__sample(search->model, sleep->own)))
		return odd / 32;
	return sleep->open || timed_out ? odd / 2 : odd;
}

/* A batch job starts with a few short periods too, but has not been living by them. */
static double weigh_run(const struct search *search, const struct period *period)
{
	const struct model_interval *first = (void *)search->thread->intervals.buf;
	const u64 ns = period->to - period->from, before = period->from - first->from;

	return oddness(&search->histories[false], ns) * (before < ns ? (double)before / ns : 1);
}

static void offer(struct search *search, u64 from, u64 to, double weight)
{
	double score;

	from = max(from, search->from);
	to = min(to, search->to);
	if (from + STALL_NS > to)
		return;

	score = to - from;
	if (score > RECENT_NS)
		score = RECENT_NS * pow(RECENT_NS / score, 3);
	if (weight * score > search->best.score)
		search->best = (struct why_candidate){ search->thread, from, to, weight * score };
}

/* With @any, a thread's longest period will do. */
static void search_thread(struct search *search, bool any)
{
	const struct model_interval *interval;
	struct period period;

	for (int i = 0; i < 2; i++) {
		search->histories[i].lengths.len = 0;
		search->histories[i].nr_short = 0;
	}
	for_each_period(search->thread, interval, &period) {
		const u64 ns = period.to - period.from;

		if (ns)
			model__add(search->model, &search->histories[!!period.sleep].lengths,
				   &ns, sizeof(ns));
		for (int i = 0; i < 2 && !ns; i++)
			search->histories[i].nr_short += MIX_SPELLS;
	}
	for (int i = 0; i < 2; i++)
		snapshot_array__sort(&search->histories[i].lengths, sizeof(u64));

	for_each_period(search->thread, interval, &period) {
		double weight = any ? LAST_RESORT : 0;

		if (period.to - period.from < STALL_NS)
			continue;

		weight += period.sleep ? weigh_sleep(search, period.sleep) :
					weigh_run(search, &period);
		offer(search, period.from, period.to, weight);
		if (period.stuck)
			offer(search, period.stuck->from, period.stuck->to, 1);
	}
}

/* The worst stalls of different threads: of @only, or else of any program but the recorder. */
static void find_stalls(struct model *model, struct model_thread *only, u64 from,
			u64 to, struct why_candidate stalls[WHY_STALLS_MAX])
{
	struct search search = { .model = model, .from = from, .to = to };

	list_for_each_entry(search.thread, &model->threads, node) {
		if (only ? search.thread != only : !search.thread->user || search.thread->ours)
			continue;

		search.best = (struct why_candidate){ };
		search_thread(&search, only);
		for (int i = 0; i < WHY_STALLS_MAX; i++) {
			const struct why_candidate other = stalls[i];

			if (search.best.score > other.score) {
				stalls[i] = search.best;
				search.best = other;
			}
		}
	}
	strbuf_release(&search.histories[0].lengths);
	strbuf_release(&search.histories[1].lengths);
}

/* A goroutine, or a request with a key, is best explained by the thread that was woken for it. */
static bool take_incident(struct why *why)
{
	struct model *model = why->model;
	const struct snapshot_info *info = model->info;
	const struct snapshot_incident *incident = &info->incident;
	const u32 tid = (incident->migrates ? incident->ended_by : 0) ?: (u32)info->head.tid;
	const u64 end = model->profile ? model->profile->time : model->end;

	if (!incident->began)
		return false;

	why->stalls[0] = (struct why_candidate){
		model__thread_at(model, tid, incident->ended ?: info->head.time),
		incident->began, incident->ended ?: max(end, info->head.time), 1,
	};
	return true;
}

/* One that has died in its stall was held up only until then. */
static void end_at_death(struct why_candidate *stall)
{
	const struct model_interval *end = snapshot_array__end(&stall->thread->intervals);

	if (stall->thread->exited && stall->thread->intervals.len && end[-1].to > stall->from)
		stall->to = min(stall->to, end[-1].to);
}

/* With no word from the user, it is the trigger's thread if there is one. */
static const struct why_missing *choose_by_trigger(struct why *why)
{
	struct model *model = why->model;
	const struct snapshot_head *head = &model->info->head;
	struct model_thread *thread;

	if (take_incident(why))
		return why->stalls[0].thread ? NULL : &why_missing_activity;

	thread = head->tid > 0 ? model__thread_at(model, head->tid, head->time) : NULL;
	if (!thread) {
		find_stalls(model, NULL, 0, model->end, why->stalls);
		return NULL;
	}

	/* Its longest sleep will not do here. */
	find_stalls(model, thread, head->time - NSEC_PER_SEC, head->time, why->stalls);
	if (why->stalls[0].score >= NSEC_PER_MSEC)
		return NULL;

	why->stalls[0] = (struct why_candidate){ };
	return &why_missing_delay;
}

const struct why_missing *why__choose_stall(struct why *why, struct model_thread *victim, u64 from,
					    u64 to)
{
	const struct why_missing *missing = NULL;
	struct model *model = why->model;

	if (victim && to)
		why->stalls[0] = (struct why_candidate){ victim, from, to, 1 };
	else if (victim || to)
		find_stalls(model, victim, from, to ?: model->end, why->stalls);
	else
		missing = choose_by_trigger(why);

	if (why->stalls[0].thread) {
		end_at_death(why->stalls);
		return NULL;
	}
	if (missing)
		return missing;
	return model->has_switches || model__sees_all_cpus(model) ? &why_missing_stall :
								    &why_missing_activity;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Waits that are made of many: a time-out that is taken up again, a loop of short sleeps, and an
 * event loop that has an answer to pass on. Each of their parts would be judged wrongly by itself.
 */
#include "snapshot/why/locks.h"
#include "snapshot/why/peers.h"
#include "snapshot/why/waits.h"
#include "snapshot/why/why.h"

/* So many time-outs in a row, which nothing ends, are not a sleep but a wait for something. */
#define POLLS_MIN	3
#define POLLS_MAX	16384

/* The thread may run for this long between two of them. */
#define BETWEEN_NS	NSEC_PER_MSEC

/* A snapshot ends a moment after the stall that is still going on. */
#define LAST_MOMENT_NS	(50 * NSEC_PER_MSEC)

/* An event loop that waits for less of its time than this is itself the delay. */
#define RELAY_WAITING	0.7

/* It passes an answer on within a few turns of getting it. */
#define RELAY_TURNS	4
#define RELAY_NS	(5 * NSEC_PER_MSEC)

static bool is_same_place(const struct model_sample *a, const struct model_sample *b)
{
	return a->stack == b->stack || (a->place == b->place && !(a->site && b->site));
}

static bool is_beyond(const struct model *model, const struct model_interval *wait, u64 horizon)
{
	return wait->to > horizon && !(wait->open && horizon + LAST_MOMENT_NS >= model->end);
}

/* Nothing has ended the series, whose waits are at @own and were each judged as @each. */
static struct why_finding judge_polling(const struct why_polling *polling,
					const struct model_sample *own, struct why_finding each)
{
	const struct why_finding finding = why__judge_polling(polling);

	if (finding.other)
		return finding;
	return why_locks__is_futex(own) ? (struct why_finding){ .missing = &why_missing_holder } :
					  each;
}

const struct model_interval *why__last_poll(struct why *why, const struct model_thread *thread,
					    const struct model_interval *first, u64 horizon,
					    struct why_finding *finding)
{
	const struct model *model = why->model;
	const struct model_sample *own = model__sample(model, first->own);
	const struct model_interval *end = snapshot_array__end(&thread->intervals);
	const struct model_interval *last = first, *next;
	const bool sleeps = why_waits__call(model, first) == WHY_CALL_SLEEP;
	unsigned int polls = first->waiting < 1 ? POLLS_MIN : 1;
	double between = 0;

	if (!why_cause__has(finding->cause, WHY_TIMEOUT) || !own->kernel ||
	    first->waiting + first->runnable < 0.8)
		return NULL;

	for (next = first + 1; next < end && next - first < POLLS_MAX; next++) {
		bool same = next->own && is_same_place(model__sample(model, next->own), own);
		const u64 ns = next->to - next->from;
		struct why_finding ending;

		/* One that was too short for a stack fits in if it is no longer than these. */
		same |= !next->own && polls >= POLLS_MIN &&
			next->state == SNAPSHOT_STATE_SLEEPING && ns < SNAPSHOT_WAIT_NS &&
			ns < 2 * (last->to - first->from) / polls;
		between += next->from - next[-1].to +
			   ns * (1 - next->runnable - (same ? next->waiting : 0));
		if (between > BETWEEN_NS + (last->to - last->from) / 16 + ns * same / 5 ||
		    is_beyond(model, next, horizon))
			break;
		if (!same || !next->waiting)
			continue;

		/* Whoever is asked only after a time-out is not to blame for that. */
		if (why_peers__asked_anew(model, thread, next))
			break;

		ending = why__judge_wait(why, thread, next);
		if (!sleeps && next->waiting == 1 && !why_cause__has(ending.cause, WHY_TIMEOUT) &&
		    (ending.other || ending.cause) && !ending.missing) {
			*finding = ending;
			return next;
		}
		last = next;
		between = 0;
		polls++;
	}
	if (polls < POLLS_MIN)
		return NULL;

	*finding = judge_polling(&(struct why_polling){
		why, thread, first->from, last->to, min(horizon, model->end),
	}, own, *finding);
	return last;
}

/* For how long before @wait its waker had not woken @thread, back to @from at most. */
static u64 silence_before(const struct model *model, const struct model_thread *thread,
			  const struct model_interval *wait, u64 from)
{
	const struct model_thread *sender = why_peers__sender(model, wait);
	const struct model_sample *waker = model__sample(model, wait->waker);
	const struct model_interval *each = wait;

	if (!sender && !model_sample__in_irq(waker))
		sender = waker->thread;

	/* A client that has only just been started was not what the loop waited for. */
	if (sender && sender->born > from + RELAY_NS && !sender->serves)
		return 0;

	while (sender && (const char *)each-- > thread->intervals.buf && each->to > from) {
		/* The switches may begin this very wait a moment before its sample does. */
		if (each->waiting && each->to != wait->from &&
		    model__sample(model, each->waker)->thread == sender)
			return wait->to - each->to;
	}

	/* Of equals, a thread counts for more than a packet from afar, and that than a timer. */
	return wait->to - from + (sender ? 2 * RELAY_NS : why_peers__ended(model, wait) * RELAY_NS);
}

bool why__find_relay(struct why *why, const struct model_thread *thread, u64 from, u64 to,
		     struct model_interval *relay)
{
	const struct model_interval *first = model_thread__at(thread, from), *each, *best = NULL;
	const struct model_interval *end = snapshot_array__end(&thread->intervals);
	const struct model *model = why->model;
	double waiting = 0, runnable = 0;
	unsigned int nr = 0, turns = 0;
	u64 most = 0;

	for (each = first; first && each < end && each->from < to; each++) {
		const u64 ns = min(each->to, to) - max(each->from, from);
		const enum why_syscall call = why_waits__call(model, each);

		runnable += each->runnable * ns;
		if (!why_waits__is_sleep(each) ||
		    (each->own && call != WHY_CALL_EVENT_LOOP && call != WHY_CALL_POLL))
			continue;

		waiting += each->waiting * ns;
		nr += each->waiting < 1 ? 2 : 1;
	}
	if (nr < 2 || waiting < RELAY_WAITING * (to - from))
		return false;

	while (each-- > first && turns < RELAY_TURNS && (!turns || each->to + RELAY_NS > to)) {
		u64 silence;

		if (!each->waiting || (each->to > to && !each->open))
			continue;

		/*
		 * It has served others since it was asked, and which wait was for whom is not
		 * known.
		 */
		if (each->open)
			return false;

		/* A quick answer to a late question says nothing of the time before. */
		if (each->from > to - (to - from) / 2 && why_peers__asked_anew(model, thread, each))
			continue;

		turns++;
		silence = each->waiting == 1 ? silence_before(model, thread, each, from) : 0;

		/* A timer brings the answer only if nothing has come after it. */
		if (turns > 1 && !why_peers__ended(model, each) &&
		    model_sample__in_irq(model__sample(model, each->waker)))
			continue;

		best = !best || silence > most ? each : best;
		most = max(most, silence);
	}
	if (!best || (why_waits__call(model, best) != WHY_CALL_EVENT_LOOP &&
		      why_waits__call(model, best) != WHY_CALL_POLL))
		return false;

	/* One wait that is nearly all of the time tells more than a mix after it. */
	if (best->waiting < 1 && why__longest_period(thread, from, to) > (to - from) / 10 * 9)
		return false;

	*relay = *best;
	if (best->waiting < 1)
		relay->waker = 0;
	relay->from = from;
	relay->to = max(best->to, from + 1);
	relay->waiting = min(0.999, waiting / (to - from));
	relay->runnable = min(runnable / (to - from), 1.0 - relay->waiting);
	return true;
}

u64 why__longest_period(const struct model_thread *thread, u64 from, u64 to)
{
	const struct model_interval *each;
	u64 longest = 0, start = from, end = from;

	snapshot_array__for_each_after(&thread->intervals, each, from) {
		const bool sleeps = why_waits__is_sleep(each);

		if (each->from >= to)
			break;
		if (sleeps || each->from > end + BETWEEN_NS)
			start = max(each->from, from);

		end = min(each->to, to);
		if (!sleeps || each->waiting == 1)
			longest = max(longest, end - start);
		start = sleeps ? end : start;
	}
	return longest;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * The thread spun, or slept for a moment again and again, as a runtime does while it stops its
 * threads. Nothing records what for. But if just one other thread of the process was at work
 * throughout, that is the likeliest.
 */
#include "snapshot/why/locks.h"

#define THROUGHOUT	0.9

/* A thread that was at work for this long before and after too has nothing to do with it. */
#define AROUND_NS	(50 * NSEC_PER_MSEC)

static const struct why_missing missing_awaited = {
	"nothing records what a loop polls for; one other thread of its process was at work throughout",
	WHY_NO_REMEDY,
};

static bool was_at_work(const struct model_thread *thread, u64 from, u64 to)
{
	const struct model_interval *each;
	double awake = 0;

	snapshot_array__for_each_after(&thread->intervals, each, from) {
		if (each->from >= to)
			break;
		awake += (min(each->to, to) - max(each->from, from)) *
			 (each->state == SNAPSHOT_STATE_SLEEPING ? 1 - each->waiting : 1);
	}
	return from < to && awake >= THROUGHOUT * (to - from);
}

static struct model_thread *find_busy(struct why *why, const struct model_thread *poller, u64 from,
				      u64 to)
{
	const struct model_interval whole = { to, .from = from };
	struct model_thread *thread, *busy = NULL;
	struct why_span spin;

	list_for_each_entry(thread, &why__model(why)->threads, node) {
		if (thread == poller || thread->pid != poller->pid || !was_at_work(thread, from, to) ||
		    why_locks__find_spin(why, thread, &whole, &spin))
			continue;
		if (from > AROUND_NS && was_at_work(thread, from - AROUND_NS, from) &&
		    was_at_work(thread, to, to + AROUND_NS) &&
		    !why_locks__find_spin(why, poller, &whole, &spin))
			continue;
		if (busy)
			return NULL;
		busy = thread;
	}
	return busy;
}

/* Each slice of a spin asks about the same time. */
static struct model_thread *claim_polling(struct why *why, const struct model_thread *thread,
					  u64 from, u64 to, struct why_finding *finding)
{
	struct strbuf *note = why__notes(why, claim_polling, (from * 31 + to) * 31 + thread->tid, NULL);
	struct model_thread *busy;

	if (note->len) {
		busy = *(struct model_thread **)note->buf;
	} else {
		busy = find_busy(why, thread, from, to);
		model__add(why__model(why), note, &busy, sizeof(busy));
	}
	if (busy)
		finding->missing = &missing_awaited;
	return busy;
}

static void describe_edge(struct why_description *description)
{
	why_text__add(&description->action, "%s for %s",
		      description->longest->waiting ? "polled" : "spun", why__name(description->other).s);
}

const struct why_cause why_cause_busy_thread = {
	.name		= "busy-thread",
	.claim_polling	= claim_polling,
	.describe_edge	= describe_edge,
};

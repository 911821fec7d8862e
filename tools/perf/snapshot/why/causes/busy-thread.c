// SPDX-License-Identifier: GPL-2.0
/*
 * The thread spun, or slept for a moment again and again, as a runtime does while it stops its
 * threads. Nothing records what for. But if just one other thread of the process was at work
 * throughout, that is the likeliest.
 */
#include "snapshot/why/locks.h"

#define THROUGHOUT	0.9

/* A thread that was at work for this long before, and did not pause after, is a bystander. */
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

static bool waits_in(const struct model_thread *thread, u64 from, u64 to)
{
	const struct model_interval *each;

	snapshot_array__for_each_after(&thread->intervals, each, from) {
		if (each->from >= to)
			return false;
		if (each->waiting)
			break;
	}
	return true;
}

static bool is_bystander(const struct why_polling *polling, const struct model_thread *thread)
{
	return polling->horizon && polling->from > AROUND_NS &&
	       was_at_work(thread, polling->from - AROUND_NS, polling->from) &&
	       !waits_in(thread, polling->to - AROUND_NS, polling->horizon + AROUND_NS);
}

static struct model_thread *find_busy(const struct why_polling *polling)
{
	const struct model_interval whole = { polling->to, .from = polling->from };
	struct model_thread *thread, *busy = NULL;
	struct why_span spin;

	list_for_each_entry(thread, &why__model(polling->why)->threads, node) {
		if (thread == polling->thread || thread->pid != polling->thread->pid ||
		    !was_at_work(thread, polling->from, polling->to) ||
		    why_locks__find_spin(polling->why, thread, &whole, &spin) ||
		    is_bystander(polling, thread))
			continue;
		if (busy)
			return NULL;
		busy = thread;
	}
	return busy;
}

/* Each slice of a spin asks about the same time. */
static void claim_polling(const struct why_polling *polling, struct why_finding *finding)
{
	const long key = (polling->from * 31 + polling->to) * 31 + polling->thread->tid;
	struct strbuf *note = why__notes(polling->why, claim_polling, key, NULL);

	if (note->len) {
		finding->other = *(struct model_thread **)note->buf;
	} else {
		finding->other = find_busy(polling);
		model__add(why__model(polling->why), note, &finding->other, sizeof(finding->other));
	}
	if (finding->other)
		finding->missing = &missing_awaited;
}

static void describe_edge(struct why_description *description)
{
	why_text__add(&description->action, "%s for %s",
		      description->longest->waiting ? "polled" : "spun",
		      why__name(description->other).s);
}

const struct why_cause why_cause_busy_thread = {
	.name		= "busy-thread",
	.claim_polling	= claim_polling,
	.describe_edge	= describe_edge,
};

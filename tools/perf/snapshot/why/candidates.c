// SPDX-License-Identifier: GPL-2.0
/*
 * The times that may be stalls. Most long waits on a machine are idle time, so length alone says
 * nothing. A stall needs someone who is kept waiting:
 *
 * 1. The thread had work, and was prevented from doing it.
 * 2. It had asked a server, and the answer was far later than usual.
 * 3. One of its turns, from one idle wait to the next, took far longer than usual.
 *
 * The last two stand only if their chains bear them out, which search.c finds out.
 */
#include "snapshot/why/habits.h"
#include "snapshot/why/locks.h"
#include "snapshot/why/peers.h"
#include "snapshot/why/turns.h"
#include "snapshot/why/waits.h"
#include "snapshot/why/why.h"

/* A batch job is held up only by a single wait of this length. */
#define BATCH_STALL_NS	(500 * NSEC_PER_MSEC)

/* So is a client that has asked nothing before. */
#define FIRST_ANSWER_NS	(500 * NSEC_PER_MSEC)

/* A thread that has waited for work this often is no batch job. */
#define IDLE_WAITS_MIN	3

/* With this many turns, it has a rhythm to fall out of. */
#define RHYTHM_MIN	20

/* A run is one stall if this much of it was lost. Each long wait in it is one too. */
#define LOST_SHARE	0.4

/* One sampled wait says little about all those of a coarse mix, so a run needs this many. */
#define COARSE_MIN	8

struct finder {
	struct why *why;
	struct model *model;
	const struct why_scope *scope;
	struct strbuf *candidates;
	struct model_thread *thread;
	bool is_batch;
	u64 started;	/* until then it was starting, which is a batch job too */
};

static void offer(const struct finder *finder, struct why_candidate candidate)
{
	const u64 whole = candidate.to - candidate.from;

	candidate.thread = finder->thread;
	candidate.from = max(candidate.from, finder->scope->from);
	candidate.to = min(candidate.to, finder->scope->to);
	if (candidate.from >= candidate.to)
		return;

	candidate.lost =
		(double)(candidate.lost ?: whole) * (candidate.to - candidate.from) / whole;
	if (candidate.lost >= WHY_STALL_NS)
		model__add(finder->model, finder->candidates, &candidate, sizeof(candidate));
}

/* A shell, make and the stages of a pipeline wait only for each other. */
static bool waits_for_work(const struct model *model, const struct model_thread *thread,
			   const struct model_interval *wait)
{
	const struct model_sample *waker = model__sample(model, wait->waker);
	const enum why_syscall call = why_waits__call(model, wait);

	if (!why_waits__is_sleep(wait) || (!wait->own && model__has_wait_stacks(model)) ||
	    call == WHY_CALL_CHILD || call == WHY_CALL_PIPE || call == WHY_CALL_FULL)
		return false;
	return !waker->thread || model_sample__in_irq(waker) || waker->thread->pid == thread->pid ||
	       why_peers__ended(model, wait);
}

static bool is_batch(const struct model *model, const struct model_thread *thread)
{
	const struct model_interval *wait;
	unsigned int nr = 0;

	if (thread->serves)
		return false;
	if (thread->process->born && thread->process->exited)
		return true;

	snapshot_array__for_each(&thread->intervals, wait) {
		nr += waits_for_work(model, thread, wait);
		if (nr == IDLE_WAITS_MIN)
			return false;
	}
	return true;
}

/* When a new program first waits for work. A server's new process may have been forked for some. */
static u64 end_of_start(const struct model *model, const struct model_thread *thread)
{
	const struct model_interval *wait;

	if (!thread->born || thread->process != thread ||
	    (thread->parent && thread->parent->serves))
		return 0;

	snapshot_array__for_each(&thread->intervals, wait) {
		if (waits_for_work(model, thread, wait))
			return wait->from;
	}
	return 0;
}

/*
 * The threads of some pools wait for work on a mutex, which the one that is next in line holds. And
 * a standby waits for the file lock of the server that it is to replace.
 */
static enum why_proof proof_for(const struct finder *finder, const struct model_interval *wait)
{
	const struct model_sample *own = model__sample(finder->model, wait->own);

	if (why_waits__is_sleep(wait) && why_waits__call(finder->model, wait) != WHY_CALL_FULL &&
	    (why_locks__is_futex(own) || !finder->thread->process->born) &&
	    why_habits__is_constant(finder->why, finder->thread, wait))
		return WHY_NEEDS_WORK;
	return WHY_NEEDS_WAIT;
}

/* A batch job expects to wait for CPUs, for disks and for the next stage of its pipeline. */
static bool is_expected(const struct finder *finder, const struct model_interval *interval)
{
	if (!finder->is_batch && interval->to > finder->started)
		return false;
	if (why_waits__is_sleep(interval))
		return why_waits__call(finder->model, interval) == WHY_CALL_FULL;
	return interval->state != SNAPSHOT_STATE_STOPPED;
}

/* One that has been stopped since before the recording was put aside on purpose. */
static void offer_single(const struct finder *finder, const struct model_interval *interval)
{
	if ((interval->waiting < 1 && interval->runnable < 1) ||
	    (interval->implied && interval->open && interval->state != SNAPSHOT_STATE_BLOCKED &&
	     !why_locks__is_awaited(model__sample(finder->model, interval->own))))
		return;

	if (is_expected(finder, interval) &&
	    (model_interval__ns(interval) < BATCH_STALL_NS ||
	     (why_waits__is_sleep(interval) &&
	      why_habits__compare(finder->why, finder->thread, interval,
				  model_interval__ns(interval)) == WHY_USUAL)))
		return;

	offer(finder, (struct why_candidate){
		.from = interval->from, .to = interval->to, .proof = proof_for(finder, interval),
	});
}

/* Takes the intervals from @first up to the next sleep that is the thread's own choice. */
static const struct model_interval *offer_prevented(const struct finder *finder,
						    const struct model_interval *first)
{
	const struct model_interval *end = snapshot_array__end(&finder->thread->intervals), *each;
	const struct model_interval *longest = NULL;
	struct why_candidate run = { };
	unsigned int nr_coarse = 0;
	double lost;

	for (each = first; each < end; each++) {
		const bool prevented = why_waits__is_prevented(finder->why, finder->thread, each);

		if (each->waiting && !prevented)
			break;

		lost = (each->waiting + each->runnable) * model_interval__ns(each);
		if (!lost)
			continue;

		longest = lost > model_interval__ns(longest) ? each : longest;
		run.from = run.from ?: each->from;
		run.to = each->to;
		run.lost += lost;
		nr_coarse += !!each->coarse_us;
	}

	if (run.lost < WHY_STALL_NS)
		return each;

	if (!is_expected(finder, longest) && !longest->implied &&
	    (!nr_coarse || nr_coarse >= COARSE_MIN) &&
	    run.lost >= LOST_SHARE * (run.to - run.from)) {
		run.proof = proof_for(finder, longest);
		offer(finder, run);
	}
	for (; first < each; first++)
		offer_single(finder, first);
	return each;
}

/* A server that was asleep, and that the thread has not woken, has not been asked. */
static bool has_not_asked(const struct finder *finder, const struct model_thread *server, u64 time)
{
	const struct model_interval *then = model_thread__at(server, time);

	return then && then->from < time && then->waiting == 1 &&
	       why_waits__is_idle(finder->why, server, then) &&
	       why_peers__was_silent(finder->why, finder->thread, time);
}

/* @wait ends a series of time-outs that began with @first, or is that itself. */
static void offer_answer(const struct finder *finder, const struct model_interval *first,
			 const struct model_interval *wait)
{
	const u64 from = first->from;
	const enum why_syscall call = why_waits__call(finder->model, wait);
	enum why_role role = why_peers__role(finder->model, finder->thread, wait);
	struct why_candidate answer = { .from = from, .to = wait->to, .proof = WHY_NEEDS_WORK };
	const struct model_thread *peer = why_peers__sender(finder->model, wait) ?:
					  why_peers__awaited(finder->why, finder->thread, wait);
	enum why_oddness oddness;

	if (wait->open && !role && peer && peer->serves && !finder->thread->serves)
		role = WHY_CLIENT;
	if (call == WHY_CALL_ACCEPT || role == WHY_SERVER || (wait->open && wait->implied) ||
	    (!role && (!peer || why_habits__is_usual_place(finder->why, finder->thread, wait))))
		return;

	/* An event loop cannot be told from one to which a far peer sends when it likes. */
	if (peer ? has_not_asked(finder, peer, from) : call == WHY_CALL_EVENT_LOOP)
		return;

	oddness = why_habits__compare_series(finder->why, finder->thread, first, wait);
	if (oddness == WHY_NO_HISTORY) {
		const struct why_answers last =
			why_peers__last_answers(finder->model, finder->thread, wait);

		/* Quick answers, if there are few of them, have no stacks and so no place. */
		if (last.nr >= IDLE_WAITS_MIN &&
		    wait->to - from >= WHY_UNUSUAL_TIMES * last.longest)
			oddness = WHY_UNUSUAL;
	}
	if (oddness == WHY_UNUSUAL && !(wait->open && peer))
		answer.proof = WHY_NEEDS_SERVER;
	if (oddness == WHY_UNUSUAL ||
	    (oddness == WHY_NO_HISTORY && peer && wait->to - from >= FIRST_ANSWER_NS))
		offer(finder, answer);
}

/* Without stacks no wait can be told from idle time, but the user may know better. */
static void offer_unknown(const struct finder *finder, const struct model_interval *wait)
{
	if (finder->scope->thread && !model__has_wait_stacks(finder->model) && !wait->own &&
	    wait->waiting == 1 && !wait->open &&
	    !why_cause__has(why__judge_wait(finder->why, finder->thread, wait).cause,
			    WHY_TIMEOUT) &&
	    why_habits__compare(finder->why, finder->thread, wait, model_interval__ns(wait)) ==
		    WHY_UNUSUAL)
		offer(finder, (struct why_candidate){ .from = wait->from, .to = wait->to });
}

static const struct model_interval *offer_sleep(const struct finder *finder,
						const struct model_interval *wait)
{
	const enum why_syscall call = why_waits__call(finder->model, wait);
	const struct model_interval *last = NULL;
	struct why_finding finding;

	offer_unknown(finder, wait);
	if (wait->waiting < 1 || (call != WHY_CALL_SOCKET && call != WHY_CALL_POLL &&
				  call != WHY_CALL_EVENT_LOOP))
		return wait;

	/* The time-outs of an event loop are its timers, and not part of a wait for one answer. */
	finding = why__judge_wait(finder->why, finder->thread, wait);
	if (call != WHY_CALL_EVENT_LOOP || !finder->thread->serves)
		last = why__last_poll(finder->why, finder->thread, wait, UINT64_MAX, &finding);
	last = last ?: wait;
	if (why_cause__has(finding.cause, WHY_NEVER_IDLE) && !finding.missing)
		offer(finder, (struct why_candidate){ .from = wait->from, .to = last->to });
	else if (last->to - wait->from >= WHY_STALL_NS && last->waiting == 1 &&
		 !why_cause__has(finding.cause, WHY_TIMEOUT))
		offer_answer(finder, wait, last);
	return last;
}

static void offer_turn(const struct finder *finder, const struct why_turn *turn)
{
	const struct strbuf *all = why_turns__lengths(finder->why, finder->thread, false);
	const struct strbuf *requests = why_turns__lengths(finder->why, finder->thread, true);
	const bool request = why_turn__is_request(finder->model, finder->thread, turn);
	const u64 ns = turn->to - turn->from;
	const struct model_interval *wait =
		model_interval__ns(turn->longest) > ns / 2 ? turn->longest : NULL;
	struct why_candidate late = { .from = turn->from, .to = turn->to };
	enum why_oddness oddness = WHY_NO_HISTORY;

	if (ns < WHY_STALL_NS)
		return;

	if (request)
		oddness = why_lengths__compare(requests, ns);
	if (oddness == WHY_NO_HISTORY)
		oddness = why_lengths__compare(all, ns);
	if (oddness == WHY_USUAL ||
	    (oddness == WHY_NO_HISTORY && !(request && ns >= FIRST_ANSWER_NS)))
		return;

	/* A thread that the user or a trigger points at needs nobody else to be waiting for it. */
	if (finder->scope->thread) {
		offer(finder, late);
		return;
	}

	if (wait && why_waits__is_sleep(wait) &&
	    why_habits__compare(finder->why, finder->thread, wait, model_interval__ns(wait)) ==
		    WHY_USUAL)
		return;

	late.proof = request ? WHY_NEEDS_END : WHY_NEEDS_HOLDER;
	if (request ||
	    (!finder->is_batch && snapshot_array__nr(all, u64) >= RHYTHM_MIN && turn->longest &&
	     why_waits__call(finder->model, turn->longest) == WHY_CALL_FUTEX))
		offer(finder, late);
}

static void search_thread(struct finder *finder)
{
	const struct model_interval *end = snapshot_array__end(&finder->thread->intervals);
	const struct model_interval *each = (const void *)finder->thread->intervals.buf;
	const struct why_turn *turn;

	finder->is_batch = is_batch(finder->model, finder->thread);
	finder->started = end_of_start(finder->model, finder->thread);
	while (each < end) {
		each = offer_prevented(finder, each);
		if (each < end)
			each = offer_sleep(finder, each) + 1;
	}
	snapshot_array__for_each(why_turns__of(finder->why, finder->thread), turn)
		offer_turn(finder, turn);
}

/* A job that has asked for a low priority is getting what it asked for. */
static bool may_be_victim(const struct model_thread *thread, const struct why_scope *scope)
{
	if (scope->thread)
		return thread == scope->thread;
	return thread->user && !thread->ours && !thread->low_priority;
}

void why__list_candidates(struct why *why, const struct why_scope *scope, struct strbuf *candidates)
{
	struct finder finder = { why, why->model, scope, .candidates = candidates };

	why_turns__learn(why, scope->thread);
	list_for_each_entry(finder.thread, &why->model->threads, node) {
		if (may_be_victim(finder.thread, scope))
			search_thread(&finder);
	}
}

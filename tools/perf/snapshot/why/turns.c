// SPDX-License-Identifier: GPL-2.0
/* Cutting each thread's time at its idle waits. The results are kept in the notes. */
#include "snapshot/why/habits.h"
#include "snapshot/why/peers.h"
#include "snapshot/why/turns.h"
#include "snapshot/why/waits.h"
#include "snapshot/why/why.h"

/* Returns the interval after the turn that follows @idle. @turn is empty if none is seen whole. */
static const struct model_interval *next_turn(struct why *why, const struct model_thread *thread,
					      const struct model_interval *idle,
					      struct why_turn *turn)
{
	const struct model_interval *end = snapshot_array__end(&thread->intervals), *each;

	*turn = (struct why_turn){ idle->to, idle->to, .idle = idle };
	for (each = idle + 1; each < end && !why_waits__is_idle(why, thread, each); each++) {
		/* Any number of turns may have ended in a coarse mix. */
		if (each->from > turn->to + WHY_STALL_NS || each->coarse_us)
			break;

		turn->to = each->to;
		if (each->waiting == 1 &&
		    model_interval__ns(each) > model_interval__ns(turn->longest))
			turn->longest = each;
	}
	return each;
}

static void list_turns(struct why *why, const struct model_thread *thread, struct strbuf *turns)
{
	const struct model_interval *end = snapshot_array__end(&thread->intervals);
	const struct model_interval *each = (const void *)thread->intervals.buf;
	struct why_turn turn;

	while (each < end) {
		if (!why_waits__is_idle(why, thread, each)) {
			each++;
			continue;
		}

		each = next_turn(why, thread, each, &turn);
		model__add(why->model, turns, &turn, sizeof(turn));
	}
}

bool why_turn__is_request(const struct model *model, const struct model_thread *thread,
			  const struct why_turn *turn)
{
	return thread->serves && why_peers__ended(model, turn->idle);
}

struct strbuf *why_turns__lengths(struct why *why, const struct model_thread *thread,
				  bool requests)
{
	return why__notes(why, why_turns__lengths, why_habits__key(thread) * 2UL + requests, NULL);
}

static void learn_turns(struct why *why, const struct model_thread *thread, struct strbuf *turns)
{
	const struct why_turn *turn;

	list_turns(why, thread, turns);
	snapshot_array__for_each(turns, turn) {
		const bool request = why_turn__is_request(why->model, thread, turn);
		const u64 ns = turn->to - turn->from, none = 0;

		for (int requests = 0; requests <= request; requests++) {
			struct strbuf *lengths = why_turns__lengths(why, thread, requests);

			if (ns)
				model__add(why->model, lengths, &ns, sizeof(ns));
			for (int i = 0; turn->idle->waiting < 1 && i < WHY_MIX_WAITS; i++)
				model__add(why->model, lengths, &none, sizeof(none));
		}
	}
}

struct strbuf *why_turns__of(struct why *why, const struct model_thread *thread)
{
	return why__notes(why, why_turns__of, (long)thread, NULL);
}

void why_turns__learn(struct why *why, const struct model_thread *also)
{
	struct model_thread *thread;
	bool is_new;

	list_for_each_entry(thread, &why->model->threads, node) {
		if (thread->user || thread == also)
			learn_turns(why, thread, why_turns__of(why, thread));
	}
	list_for_each_entry(thread, &why->model->threads, node) {
		why__notes(why, learn_turns, why_habits__key(thread), &is_new);
		for (int requests = 0; is_new && requests <= 1; requests++)
			snapshot_array__sort(why_turns__lengths(why, thread, requests),
					     sizeof(u64));
	}
}

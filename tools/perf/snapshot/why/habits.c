// SPDX-License-Identifier: GPL-2.0
/* The habits are worked out for all threads at the first question, and kept in the notes. */
#include <ctype.h>

#include "snapshot/why/habits.h"
#include "snapshot/why/waits.h"

#define HISTORY_MIN	3

/* What is known of one place, for one kind of thread. */
enum note { SPANS, LENGTHS, COVERED };

struct span {
	u64 from, to;
};

struct habit {
	long threads;
	u64 place;
};

/* These only give the notes their owners. */
static const char owners[COVERED + 1], most_covered;

long why_habits__key(const struct model_thread *thread)
{
	unsigned long key = str_hash(thread->process->comm);

	for (const char *at = thread->comm; *at; at++)
		key = isdigit(*at) ? key : key * 31 + *at;
	return key;
}

static struct strbuf *note_of(struct why *why, struct habit habit, enum note note)
{
	return why__notes(why, owners + note, habit.threads * 1000003UL + habit.place, NULL);
}

/* A note that has two numbers, or uses only the first. */
static u64 *number_in(struct why *why, struct strbuf *note)
{
	const u64 zeroes[2] = { };

	if (!note->len)
		model__add(why__model(why), note, zeroes, sizeof(zeroes));
	return note->len ? (u64 *)note->buf : NULL;
}

static void add_wait(struct why *why, struct habit habit, const struct model_interval *wait,
		     struct strbuf *habits)
{
	const struct span span = { wait->from, wait->from + (wait->to - wait->from) * wait->waiting };
	const u64 ns = wait->waiting < 1 ? 0 : wait->to - wait->from;
	struct strbuf *spans = note_of(why, habit, SPANS);
	struct model *model = why__model(why);

	if (!spans->len)
		model__add(model, habits, &habit, sizeof(habit));
	model__add(model, spans, &span, sizeof(span));
	for (int i = 0; i < (ns ? 1 : WHY_MIX_WAITS); i++)
		model__add(model, note_of(why, habit, LENGTHS), &ns, sizeof(ns));
}

/* The time in which any such thread was there. Ten that wait at once count no more than one. */
static void sum_up(struct why *why, struct habit habit)
{
	u64 *most = number_in(why, why__notes(why, &most_covered, habit.threads, NULL));
	u64 *covered = number_in(why, note_of(why, habit, COVERED)), end = 0;
	struct strbuf *spans = note_of(why, habit, SPANS);
	const struct span *span;

	if (!most || !covered)
		return;

	snapshot_array__sort(note_of(why, habit, LENGTHS), sizeof(u64));
	snapshot_array__sort(spans, sizeof(*span));
	snapshot_array__for_each(spans, span) {
		*covered += max(span->to, end) - max(span->from, end);
		end = max(span->to, end);
	}
	strbuf_release(spans);

	/* Keep the two largest. The waits that have no stack are from all places. */
	if (habit.place) {
		most[1] = max(most[1], min(most[0], *covered));
		most[0] = max(most[0], *covered);
	}
}

static struct habit habit_of(struct why *why, const struct model_thread *thread,
			     const struct model_interval *wait)
{
	return (struct habit){
		why_habits__key(thread), model__sample(why__model(why), wait->own)->place,
	};
}

/* The threads of most programs all have one name, whatever each is for. */
static struct habit own_habit_of(struct why *why, const struct model_thread *thread,
				 const struct model_interval *wait)
{
	return (struct habit){ (long)thread, model__sample(why__model(why), wait->own)->place };
}

static void learn(struct why *why)
{
	const struct model_interval *wait;
	const struct model_thread *thread;
	struct strbuf habits = { };
	const struct habit *habit;
	bool is_new;

	why__notes(why, learn, 0, &is_new);
	if (!is_new)
		return;

	list_for_each_entry(thread, &why__model(why)->threads, node) {
		snapshot_array__for_each(&thread->intervals, wait) {
			if (why_waits__is_sleep(wait))
				add_wait(why, habit_of(why, thread, wait), wait, &habits);
			if (why_waits__is_sleep(wait) && wait->own)
				add_wait(why, own_habit_of(why, thread, wait), wait, &habits);
		}
	}
	snapshot_array__for_each(&habits, habit)
		sum_up(why, *habit);
	strbuf_release(&habits);
}

static bool is_usual(struct why *why, struct habit habit, const struct model_interval *wait)
{
	const u64 *most = number_in(why, why__notes(why, &most_covered, habit.threads, NULL));
	const u64 *covered = number_in(why, note_of(why, habit, COVERED));

	if (!habit.place || !most || !covered)
		return true;

	/* A stall can be the longest part of a file, and must not make its place the usual one. */
	return *covered - min_t(u64, *covered, wait->to - wait->from) >=
	       most[*covered == most[0]] / 2;
}

bool why_habits__is_usual_place(struct why *why, const struct model_thread *thread,
				const struct model_interval *wait)
{
	const struct habit own = own_habit_of(why, thread, wait);

	learn(why);
	return is_usual(why, habit_of(why, thread, wait), wait) ||
	       (snapshot_array__nr(note_of(why, own, LENGTHS), u64) > HISTORY_MIN &&
		is_usual(why, own, wait));
}

bool why_habits__is_constant(struct why *why, const struct model_thread *thread,
			     const struct model_interval *wait)
{
	const struct model_interval *first = (const void *)thread->intervals.buf;
	const u64 *covered;

	learn(why);
	covered = number_in(why, note_of(why, habit_of(why, thread, wait), COVERED));
	return covered && *covered >= (why__model(why)->end - first->from) / 10 * 9;
}

enum why_oddness why_lengths__compare(const struct strbuf *lengths, u64 ns)
{
	const size_t nr = snapshot_array__nr(lengths, u64);

	if (nr <= HISTORY_MIN)
		return WHY_NO_HISTORY;
	return ns / WHY_UNUSUAL_TIMES >= ((const u64 *)lengths->buf)[nr * 3 / 4 - 1] ? WHY_UNUSUAL : WHY_USUAL;
}

enum why_oddness why_habits__compare(struct why *why, const struct model_thread *thread,
				     const struct model_interval *wait, u64 ns)
{
	learn(why);
	return why_lengths__compare(note_of(why, habit_of(why, thread, wait), LENGTHS), ns);
}

// SPDX-License-Identifier: GPL-2.0
/* The habits are worked out for all threads at the first question, and kept in the notes. */
#include <ctype.h>

#include "snapshot/why/habits.h"
#include "snapshot/why/waits.h"

#define HISTORY_MIN	3

/* Threads that are held up together are not so for exactly the same time. */
#define MOMENT_NS	(2 * NSEC_PER_MSEC)

/* What is known of one place, for one kind of thread. */
enum note { SPANS, LENGTHS, COVERAGE };

struct span {
	u64 from, to;
};

struct habit {
	long threads;
	u64 place;
};

/* The time in which any such thread was at one place. Ten that wait at once count as one. */
struct coverage {
	u64 all;
	u64 usual;	/* without the longest wait, which may be a stall */
};

/* Of all their places. */
struct places {
	unsigned int nr;
	u64 most[2];	/* the two largest usual coverages */
};

/* These only give the notes their owners. */
static const char owners[COVERAGE + 1];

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

/* A note that has one struct, which begins as zeroes. Returns NULL if memory ran out. */
static void *struct_in(struct why *why, struct strbuf *note)
{
	static const union {
		struct coverage coverage;
		struct places places;
	} zeroes;

	if (!note->len)
		model__add(why__model(why), note, &zeroes, sizeof(zeroes));
	return note->len ? note->buf : NULL;
}

static struct coverage *coverage_of(struct why *why, struct habit habit)
{
	return struct_in(why, note_of(why, habit, COVERAGE));
}

static struct places *places_of(struct why *why, struct habit habit)
{
	return struct_in(why, why__notes(why, places_of, habit.threads, NULL));
}

static void add_wait(struct why *why, struct habit habit, const struct model_interval *wait,
		     struct strbuf *habits)
{
	const struct span span = { wait->from,
				   wait->from + (wait->to - wait->from) * wait->waiting };
	const bool is_mix = wait->waiting < 1;
	const u64 ns = is_mix ? (u64)wait->coarse_us * NSEC_PER_USEC : wait->to - wait->from;
	struct strbuf *spans = note_of(why, habit, SPANS);
	struct model *model = why__model(why);

	if (!spans->len)
		model__add(model, habits, &habit, sizeof(habit));
	model__add(model, spans, &span, sizeof(span));
	for (int i = 0; i < (is_mix ? WHY_MIX_WAITS : 1); i++)
		model__add(model, note_of(why, habit, LENGTHS), &ns, sizeof(ns));
}

static void sum_up(struct why *why, struct habit habit)
{
	struct strbuf *spans = note_of(why, habit, SPANS);
	struct coverage *coverage = coverage_of(why, habit);
	struct places *places = places_of(why, habit);
	u64 end = 0, longest = 0;
	const struct span *span;

	if (!coverage || !places)
		return;

	snapshot_array__sort(note_of(why, habit, LENGTHS), sizeof(u64));
	snapshot_array__sort(spans, sizeof(*span));
	snapshot_array__for_each(spans, span) {
		coverage->all += max(span->to, end) - max(span->from, end);
		longest = max(longest, span->to - span->from);
		end = max(span->to, end);
	}
	coverage->usual = coverage->all - longest;
	strbuf_release(spans);

	/* The waits that have no stack are from all places. */
	if (habit.place) {
		places->nr++;
		places->most[1] = max(places->most[1], min(places->most[0], coverage->usual));
		places->most[0] = max(places->most[0], coverage->usual);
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
	const struct coverage *coverage = coverage_of(why, habit);
	const struct places *places = places_of(why, habit);

	if (!habit.place || !coverage || !places || places->nr < 2)
		return true;

	/* A stall can be the longest part of a file, and must not make its place the usual one. */
	return coverage->all - min(coverage->all, model_interval__ns(wait)) >
	       places->most[coverage->usual == places->most[0]] / 2 + MOMENT_NS;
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
	const struct coverage *coverage;

	learn(why);
	coverage = coverage_of(why, habit_of(why, thread, wait));
	return coverage && coverage->all >= (why__model(why)->end - first->from) / 10 * 9;
}

enum why_oddness why_lengths__compare(const struct strbuf *lengths, u64 ns)
{
	const size_t nr = snapshot_array__nr(lengths, u64);
	const u64 *sorted = (const void *)lengths->buf;

	if (nr <= HISTORY_MIN)
		return WHY_NO_HISTORY;
	return ns / WHY_UNUSUAL_TIMES >= sorted[nr * 3 / 4 - 1] ? WHY_UNUSUAL : WHY_USUAL;
}

enum why_oddness why_habits__compare(struct why *why, const struct model_thread *thread,
				     const struct model_interval *wait, u64 ns)
{
	learn(why);
	return why_lengths__compare(note_of(why, habit_of(why, thread, wait), LENGTHS), ns);
}

enum why_oddness why_habits__compare_series(struct why *why, const struct model_thread *thread,
					    const struct model_interval *first,
					    const struct model_interval *last)
{
	const struct habit habit = habit_of(why, thread, last);
	struct strbuf parts = { }, others = { };
	const u64 ns = last->to - first->from;
	struct model *model = why__model(why);
	const u64 *length, *part, *end;
	enum why_oddness oddness;

	if (first == last)
		return why_habits__compare(why, thread, last, ns);

	learn(why);
	for (; first <= last; first++) {
		const u64 own = model_interval__ns(first);

		if (first->waiting == 1 && habit_of(why, thread, first).place == habit.place)
			model__add(model, &parts, &own, sizeof(own));
	}
	snapshot_array__sort(&parts, sizeof(u64));

	part = (const void *)parts.buf;
	end = snapshot_array__end(&parts);
	snapshot_array__for_each(note_of(why, habit, LENGTHS), length) {
		while (part < end && *part < *length)
			part++;
		if (part < end && *part == *length)
			part++;
		else
			model__add(model, &others, length, sizeof(*length));
	}
	model__add(model, &others, &ns, sizeof(ns));
	snapshot_array__sort(&others, sizeof(u64));

	oddness = why_lengths__compare(&others, ns);
	strbuf_release(&parts);
	strbuf_release(&others);
	return oddness;
}

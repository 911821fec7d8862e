/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An answer in words, for the text, the JSON and the timeline alike. Names are as the file has
 * them, so whoever shows these must escape them. The readers have one thread.
 */
#ifndef __PERF_SNAPSHOT_WHY_WORDS_H
#define __PERF_SNAPSHOT_WHY_WORDS_H

#include "snapshot/why/answer.h"

/**
 * struct snapshot_words - A line, returned by value so that one printf() can take several
 * @s: the text
 */
struct snapshot_words {
	char s[768];
};

/**
 * snapshot_verdict__name() - name a verdict
 * @verdict: any but SNAPSHOT_FOLLOWED
 *
 * Return: The name that the JSON has.
 */
const char *snapshot_verdict__name(enum snapshot_verdict verdict);

/**
 * snapshot_life__words() - name a thread
 * @life: the thread
 *
 * Return: "COMM (TID)".
 */
struct snapshot_words snapshot_life__words(const struct snapshot_life *life);

/**
 * snapshot_answer__sentence() - put the verdict in one sentence
 * @answer: the answer
 *
 * Return: The text, without the verdict's name.
 */
struct snapshot_words snapshot_answer__sentence(const struct snapshot_answer *answer);

/**
 * snapshot_link__words() - say what a link did
 * @answer: the answer
 * @link: one of its chain
 *
 * Return: The text.
 */
struct snapshot_words snapshot_link__words(const struct snapshot_answer *answer,
					   const struct snapshot_link *link);

/**
 * snapshot_link__state() - name the state that it was in
 * @answer: the answer
 * @link: one of its chain
 *
 * Return: The name that the JSON has.
 */
const char *snapshot_link__state(const struct snapshot_answer *answer,
				 const struct snapshot_link *link);

/**
 * snapshot_link__lock() - find the futex that it waited for
 * @answer: the answer
 * @link: one of its chain
 *
 * Return: The address, or 0.
 */
u64 snapshot_link__lock(const struct snapshot_answer *answer, const struct snapshot_link *link);

/**
 * snapshot_named_stack__words() - put the frames that matter on a line
 * @stack: or NULL
 * @kernel: begin with the one that tells most of the kernel's
 * @width: after which no frame is added
 *
 * Return: "INNER < OUTER", or nothing.
 */
struct snapshot_words snapshot_named_stack__words(const struct snapshot_named_stack *stack,
						  bool kernel, size_t width);

/**
 * snapshot_gap__what() - say what is missing
 * @gap: which
 *
 * Return: The text.
 */
const char *snapshot_gap__what(enum snapshot_gap gap);

/**
 * snapshot_gap__flag() - say what would have recorded it
 * @answer: the answer
 * @gap: which
 *
 * Return: Options of perf record, or NULL if none would.
 */
const char *snapshot_gap__flag(const struct snapshot_answer *answer, enum snapshot_gap gap);

#endif /* __PERF_SNAPSHOT_WHY_WORDS_H */

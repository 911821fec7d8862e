/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Putting names to the stacks that are to be shown. That takes the mappings of their time, so
 * the file is read again. The readers have one thread.
 */
#ifndef __PERF_SNAPSHOT_WHY_STACKS_H
#define __PERF_SNAPSHOT_WHY_STACKS_H

#include "snapshot/why/model.h"

#define SNAPSHOT_NAMES_MAX	128

/**
 * struct snapshot_named_stack - One stack
 * @number: of its sample, as in a sighting
 * @user: the caller's, to know it again by
 * @nr: how many frames there are
 * @nr_kernel: the first so many are the kernel's
 * @names: the innermost first. A frame without a symbol has its file's name in brackets.
 */
struct snapshot_named_stack {
	u64 number;
	const void *user;
	unsigned int nr, nr_kernel;
	char *names[SNAPSHOT_NAMES_MAX];
};

/**
 * snapshot_stacks__name() - find the frames
 * @stacks: an array of struct snapshot_named_stack, with no frames yet. It gets sorted.
 * @model: has the file
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_stacks__name(struct strbuf *stacks, const struct snapshot_model *model);

/**
 * snapshot_stacks__exit() - free them
 * @stacks: that array
 */
void snapshot_stacks__exit(struct strbuf *stacks);

#endif /* __PERF_SNAPSHOT_WHY_STACKS_H */

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Putting names to the stacks that are to be shown. That takes the mappings of their time, so
 * the file is read again.
 */
#ifndef __PERF_SNAPSHOT_WHY_STACKS_H
#define __PERF_SNAPSHOT_WHY_STACKS_H

#include "snapshot/model/model.h"
#include "snapshot/why/report.h"

/* @number is that of a struct model_sample, and @user is the caller's, to know it again by. */
struct why_named_stack {
	u64 number;
	const void *user;
	struct why_stack frames;
};

/* Sort an array of those and find their frames. Returns 0, or an error that has been reported. */
int why_stacks__name(struct strbuf *stacks, const struct model *model,
		     const struct snapshot_input *file);

void why_stacks__exit(struct strbuf *stacks);

#endif /* __PERF_SNAPSHOT_WHY_STACKS_H */

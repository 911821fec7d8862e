/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of evidence that a file can lack. */
#ifndef __PERF_SNAPSHOT_WHY_MISSING_H
#define __PERF_SNAPSHOT_WHY_MISSING_H

#include "snapshot/model/model.h"

enum why_remedy {
	WHY_NO_REMEDY,
	WHY_RECORD_STALLS,	/* --snapshot-stalls, with privileges */
	WHY_RECORD_LONGER,	/* that, and if it was given, a longer window */
	WHY_RECORD_AFTER,	/* the end of the stall */
};

/* A cause may have one of its own. */
struct why_missing {
	const char *what;
	enum why_remedy remedy;
};

extern const struct why_missing why_missing_activity, why_missing_waker, why_missing_end,
	why_missing_interrupt, why_missing_outside, why_missing_holder, why_missing_cpu,
	why_missing_depth, why_missing_order, why_missing_migration, why_missing_stall,
	why_missing_delay, why_missing_quotas, why_missing_stacks, why_missing_calls;

/* The options of perf record that would have recorded it, or NULL if none would. */
const char *why_missing__options(const struct why_missing *missing, const struct model *model);

#endif /* __PERF_SNAPSHOT_WHY_MISSING_H */

/* SPDX-License-Identifier: GPL-2.0 */
/* For the causes that can end at a block device. */
#ifndef __PERF_SNAPSHOT_WHY_CAUSES_DISK_H
#define __PERF_SNAPSHOT_WHY_CAUSES_DISK_H

#include "snapshot/why/cause.h"

/* Whether the thread of @sample waits for a block device. */
bool why_disk__is_awaited(const struct model_sample *sample);

/* The device that the verdict's waits were for, as tracepoints have it; or 0. */
u32 why_disk__find_device(const struct why_description *description);

/* Make @dev a detail of the verdict. Returns its words, or "" for 0. */
struct why_text why_disk__name(struct why_description *description, u32 dev);

static inline struct why_text why_disk__name_device(struct why_description *description)
{
	return why_disk__name(description, why_disk__find_device(description));
}

/* For how long @dev had requests, in the readings that touch @wait. */
u64 why_disk__busy(const struct model *model, u32 dev, const struct model_interval *wait);

/* A kernel thread that made a request in the second half of @wait, best for @dev; or NULL. */
const struct model_thread *why_disk__late_requester(const struct model *model, u32 dev,
						    const struct model_interval *wait);

/* Sums by process of what hits count, and a thread of the process with the largest. */
struct why_disk_users {
	struct hashmap sums;
	struct model_thread *top;
	u64 most;
};

void why_disk_users__add(struct why_disk_users *users, struct model_thread *thread, u64 amount);

/* Add to the verdict the other program that has kept @dev busy, if there is one. */
void why_disk__name_rival(struct why_description *description, u32 dev);

#endif /* __PERF_SNAPSHOT_WHY_CAUSES_DISK_H */

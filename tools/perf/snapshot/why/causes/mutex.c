// SPDX-License-Identifier: GPL-2.0
/* The thread waited for a mutex that was not released, and an inspection has found its owner. */
#include "snapshot/model/inspection.h"
#include "snapshot/why/cause.h"

static bool claim_wait(const struct why_wait *wait, struct why_finding *finding)
{
	const struct snapshot_blocker *blocker = model__blocker(wait->thread, wait->interval);

	/* A mutex that was released may have changed hands, which only its wakings tell. */
	if (wait->woken_by || !blocker || blocker->kind != SNAPSHOT_BLOCKER_MUTEX)
		return false;

	finding->other = snapshot_id_map__find(&wait->model->by_tid, blocker->holder);
	return finding->other;
}

static void describe_edge(struct why_description *description)
{
	const struct model_sample *own = description->own;

	why_text__add(&description->action, "waited for mutex %#llx, held by %s",
		      (unsigned long long)own->argument, why__name(description->other).s);
}

const struct why_cause why_cause_mutex = {
	.name		= "mutex",
	.flags		= WHY_HELD | WHY_NEVER_IDLE,
	.claim_wait	= claim_wait,
	.describe_edge	= describe_edge,
};

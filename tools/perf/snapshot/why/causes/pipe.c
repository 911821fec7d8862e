// SPDX-License-Identifier: GPL-2.0
/* The thread waited for a pipe that was full or empty, and so for whoever has its other end. */
#include "snapshot/model/inspection.h"
#include "snapshot/why/waits.h"

static bool claim_wait(const struct why_wait *wait, struct why_finding *finding)
{
	const struct snapshot_blocker *blocker = model__blocker(wait->thread, wait->interval);
	const enum why_syscall call = why_waits__call(wait->model, wait->interval);

	if (!wait->interval->open || !blocker || blocker->kind != SNAPSHOT_BLOCKER_PIPE ||
	    (call != WHY_CALL_FULL && call != WHY_CALL_PIPE && call != WHY_CALL_POLL))
		return false;

	/*
	 * A pipe within one process is how it wakes itself, and which thread does so is not known.
	 */
	finding->other = snapshot_id_map__find(&wait->model->by_tid, blocker->holder);
	return finding->other && finding->other->pid != wait->thread->pid;
}

static void describe_edge(struct why_description *description)
{
	const bool full = why_waits__call(description->model, description->longest) ==
			  WHY_CALL_FULL;
	struct why_text pipe = { };

	why_text__add(&pipe, full ? "a full pipe, which %s did not read" :
				    "an empty pipe, to which %s did not write",
		      why__name(description->other).s);
	why_text__add(&description->action, "waited for %s", pipe.s);
	description->through = (struct why_text){ };
	why_text__add(&description->through, " through %s", pipe.s);
}

const struct why_cause why_cause_pipe = {
	.name		= "pipe",
	.flags		= WHY_HELD,
	.claim_wait	= claim_wait,
	.describe_edge	= describe_edge,
};

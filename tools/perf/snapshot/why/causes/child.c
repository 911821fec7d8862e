// SPDX-License-Identifier: GPL-2.0
/* The thread was still waiting for its only child to end, or for a thread that it joins. */
#include "snapshot/model/inspection.h"
#include "snapshot/why/waits.h"

static struct model_thread *only_child(const struct model *model, u32 pid)
{
	struct model_thread *thread, *child = NULL;

	list_for_each_entry(thread, &model->threads, node) {
		if (thread->parent_pid != pid || thread->exited || thread->process != thread ||
		    thread->pid != thread->tid)
			continue;
		if (child)
			return NULL;
		child = thread;
	}
	return child;
}

static bool claim_wait(const struct why_wait *wait, struct why_finding *finding)
{
	const struct snapshot_blocker *blocker = model__blocker(wait->thread, wait->interval);

	if (!wait->interval->open)
		return false;

	if (blocker && blocker->kind == SNAPSHOT_BLOCKER_JOIN)
		finding->other = snapshot_id_map__find(&wait->model->by_tid, blocker->holder);
	else if (why_waits__call(wait->model, wait->interval) == WHY_CALL_CHILD)
		finding->other = only_child(wait->model, wait->thread->pid);
	return finding->other;
}

static void describe_edge(struct why_description *description)
{
	why_text__add(&description->action, "waited for %s to end",
		      why__name(description->other).s);
}

const struct why_cause why_cause_child = {
	.name		= "child",
	.flags		= WHY_HELD,
	.claim_wait	= claim_wait,
	.describe_edge	= describe_edge,
};

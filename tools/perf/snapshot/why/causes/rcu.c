// SPDX-License-Identifier: GPL-2.0
/* The thread waited for an RCU grace period, as a table of descriptors does to grow. */
#include "snapshot/why/cause.h"

static const char *const waits[] = {
	"synchronize_rcu*", "synchronize_srcu*", "synchronize_net", "wait_rcu_gp", "rcu_barrier",
	"rcu_sync_enter", NULL
};

static const char *const growers[] = { "expand_fdtable", "expand_files", NULL };

/* Other threads that want a descriptor wait for the one that grows the table. */
static bool claim_wait(const struct why_wait *wait, struct why_finding *finding __maybe_unused)
{
	return wait->own_matches || (wait->interval->state == SNAPSHOT_STATE_BLOCKED &&
				     model_sample__is_in(wait->own, growers));
}

static void describe(struct why_description *description)
{
	const struct model_sample *own = description->own;
	const char *caller = model_sample__caller_of(own, waits);

	why_text__add(&description->action, "waited for an RCU grace period");
	if (model_sample__is_in(own, growers))
		why_text__add(&description->afterword,
			      ", while its table of descriptors grew (expand_files)");
	else if (*caller)
		why_text__add(&description->afterword, ", for the kernel's %s", caller);
}

const struct why_cause why_cause_rcu = {
	.name		= "rcu",
	.kind		= "kernel",
	.flags		= WHY_NEVER_IDLE | WHY_IN_KERNEL,
	.own		= waits,
	.claim_wait	= claim_wait,
	.describe	= describe,
};

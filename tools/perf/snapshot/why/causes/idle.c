// SPDX-License-Identifier: GPL-2.0
/* The thread had nothing to do, although it held what another was waiting for. */
#include "snapshot/why/waits.h"

/* What is typed at a terminal comes through a kernel thread, which is not to be followed. */
static bool claim_wait(const struct why_wait *wait, struct why_finding *finding __maybe_unused)
{
	return why_waits__call(wait->model, wait->interval) == WHY_CALL_INPUT &&
	       (wait->interval->open || (wait->woken_by && !wait->woken_by->user));
}

static void describe(struct why_description *description)
{
	why_text__add(&description->action, "was idle");
}

const struct why_cause why_cause_idle = {
	.name		= "idle",
	.kind		= "timer",
	.flags		= WHY_IDLE,
	.claim_wait	= claim_wait,
	.describe	= describe,
};

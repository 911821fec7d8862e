// SPDX-License-Identifier: GPL-2.0
/* The thread was computing. This has no functions, so it gets all running time that is left. */
#include "snapshot/why/cause.h"

static void describe(struct why_description *description)
{
	why_text__add(&description->action, "ran");
}

const struct why_cause why_cause_running = {
	.name		= "running",
	.flags		= WHY_ON_CPU | WHY_OWN_WORK,
	.describe	= describe,
};

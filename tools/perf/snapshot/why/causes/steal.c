// SPDX-License-Identifier: GPL-2.0
/* A hypervisor had the thread's CPU. That is said only of time which the kernel has counted so. */
#include "snapshot/model/cpus.h"
#include "snapshot/why/cause.h"

static u64 claim_absence(const struct model *model, const struct strbuf *pieces)
{
	return model__counted(model, SNAPSHOT_COUNTED_STOLEN, pieces);
}

static void describe(struct why_description *description)
{
	why_text__add(&description->action, "had its CPU stolen by the hypervisor");
}

const struct why_cause why_cause_steal = {
	.name		= "steal",
	.kind		= "kernel",
	.flags		= WHY_DONE_TO_IT,
	.claim_absence	= claim_absence,
	.describe	= describe,
};

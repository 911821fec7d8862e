// SPDX-License-Identifier: GPL-2.0
/* What is said about missing evidence. Programs compare these texts, so they stay as they are. */
#include "snapshot/why/missing.h"

const struct why_missing why_missing_activity = {
	"the file does not say what the thread did",
	WHY_RECORD_LONGER,
};

const struct why_missing why_missing_waker = {
	"the file does not say what woke the thread",
	WHY_RECORD_LONGER,
};

const struct why_missing why_missing_end = {
	"the thread was still waiting, so nothing had woken it yet",
	WHY_RECORD_AFTER,
};

const struct why_missing why_missing_interrupt = {
	"an interrupt of no known kind woke the thread",
	WHY_NO_REMEDY,
};

const struct why_missing why_missing_outside = {
	"a thread outside the recorder's pid namespace woke the thread",
	WHY_NO_REMEDY,
};

const struct why_missing why_missing_holder = {
	"the thread timed out on a lock again and again, and nothing woke it",
	WHY_NO_REMEDY,
};

const struct why_missing why_missing_cpu = {
	"the clock took no samples on the thread's CPU, and the kernel counted no stolen time",
	WHY_NO_REMEDY,
};

const struct why_missing why_missing_depth = {
	"the chain of wakers is too long to follow",
	WHY_NO_REMEDY,
};

const struct why_missing why_missing_order = {
	"the wake-ups lead in a circle, so the file does not say who waited for whom",
	WHY_NO_REMEDY,
};

const struct why_missing why_missing_migration = {
	"the thread had put this request or goroutine aside, and the kernel cannot see what that waited for",
	WHY_NO_REMEDY,
};

const struct why_missing why_missing_stall = {
	"no thread was held up",
	WHY_NO_REMEDY,
};

const struct why_missing why_missing_delay = {
	"the trigger's thread was not held up in the second before; --time looks at the others",
	WHY_NO_REMEDY,
};

const struct why_missing why_missing_quotas = {
	"the file does not say which cgroups were throttled",
	WHY_RECORD_STALLS,
};

const struct why_missing why_missing_stacks = {
	"the waits have no stacks, so only the kind of interrupt tells what they were for",
	WHY_RECORD_LONGER,
};

const struct why_missing why_missing_calls = {
	"the waits have no stacks, so one for a lock or a late answer looks like idle time",
	WHY_RECORD_LONGER,
};

const char *why_missing__options(const struct why_missing *missing, const struct model *model)
{
	const struct snapshot_profile *profile = model->profile;

	switch (missing->remedy) {
	case WHY_RECORD_STALLS:
	case WHY_RECORD_LONGER:
		if (!model__sees_all_cpus(model))
			return profile ? "--snapshot-stalls, as root" : "-S --snapshot-stalls";
		if (missing->remedy == WHY_RECORD_STALLS)
			return NULL;
		if (profile->filter == SNAPSHOT_FILTER_SWITCHES)
			return "--snapshot-stalls, where BPF is allowed";
		return "--snapshot-window 10s";
	case WHY_RECORD_AFTER:
		if (!model->info->incident.threshold)
			return NULL;
		return profile ? "--snapshot-after 30s" : "--snapshot-stalls";
	case WHY_NO_REMEDY:
	default:
		return NULL;
	}
}

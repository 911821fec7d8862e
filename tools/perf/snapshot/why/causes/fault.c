// SPDX-License-Identifier: GPL-2.0
/* The thread took page faults, or reclaimed memory. It may have run or waited for that. */
#include "snapshot/why/causes/disk.h"
#include "snapshot/why/locks.h"

static const char *const faults[] = {
	"handle_mm_fault", "try_to_free_pages", "try_to_free_mem_cgroup_pages",
	"try_to_compact_pages", "mem_cgroup_handle_over_high", "reclaim_throttle", NULL
};

static const char *const suppliers[] = { "userfaultfd_wake_function", NULL };

/* A fault that waits for a lock is explained by that one's holder. */
static bool claim_wait(const struct why_wait *wait, struct why_finding *finding __maybe_unused)
{
	return (wait->own_matches && !why_locks__is_awaited(wait->own)) || wait->waker_matches;
}

static void describe(struct why_description *description)
{
	struct why_text device = { };

	if (why_disk__is_awaited(model__sample(description->model, description->longest->own)))
		device = why_disk__name_device(description);
	why_text__add(&description->action, "took page faults or reclaimed memory%s%s",
		      *device.s ? " from " : "", device.s);
}

const struct why_cause why_cause_fault = {
	.name		= "fault",
	.flags		= WHY_ON_CPU | WHY_OWN_WORK | WHY_NEVER_IDLE,
	.own		= faults,
	.waker		= suppliers,
	.details	= (const char *const []){ "device", NULL },
	.claim_wait	= claim_wait,
	.describe	= describe,
};

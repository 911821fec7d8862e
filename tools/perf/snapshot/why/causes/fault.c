// SPDX-License-Identifier: GPL-2.0
/* The thread took page faults, or reclaimed memory. It may have run or waited for that. */
#include "snapshot/why/causes/disk.h"
#include "snapshot/why/causes/fault.h"
#include "snapshot/why/locks.h"

/* Reclaim frees many pages at once, so the faults around it take more of the time. */
#define MOSTLY		0.25

/* A thread can wait for a page outside handle_mm_fault() too, or have that cut from its stack. */
static const char *const faults[] = {
	"handle_mm_fault", "try_to_free_pages", "try_to_free_mem_cgroup_pages",
	"try_to_compact_pages", "mem_cgroup_handle_over_high", "reclaim_throttle",
	"handle_userfault", "filemap_fault", "do_swap_page", "do_user_addr_fault", "do_page_fault",
	"kvm_async_pf_task_wait*", "mem_cgroup_oom*", "pagefault_out_of_memory", NULL
};

static const char *const suppliers[] = { "userfaultfd_wake_function", NULL };

/* A fault that waits for a lock is explained by that one's holder. */
static bool claim_wait(const struct why_wait *wait, struct why_finding *finding __maybe_unused)
{
	return (wait->own_matches && !why_locks__is_awaited(wait->own)) || wait->waker_matches;
}

bool why_fault__is_mostly_in(const struct why_description *description,
			     const char *const *functions)
{
	const struct model *model = description->model;
	const struct model_interval *piece;
	const struct model_tick *tick;
	double all = 0, within = 0;

	snapshot_array__for_each(description->pieces, piece) {
		const struct model_sample *sample = model__sample(model, piece->own);

		if (model_sample__is_in(sample, faults)) {
			all += piece->waiting * (piece->to - piece->from);
			within += piece->waiting * (piece->to - piece->from) *
				  model_sample__is_in(sample, functions);
		}
		snapshot_array__for_each_after(&description->thread->ticks, tick, piece->from) {
			if (tick->time > piece->to)
				break;

			sample = model__sample(model, tick->sample);
			all += model->tick_ns * model_sample__is_in(sample, faults);
			within += model->tick_ns * model_sample__is_in(sample, functions);
		}
	}
	return within > MOSTLY * all;
}

void why_fault__add_action(struct why_description *description)
{
	struct why_text device = { };

	if (why_disk__is_awaited(description->own))
		device = why_disk__name_device(description);
	why_text__add(&description->action, "took page faults or reclaimed memory%s%s",
		      *device.s ? " from " : "", device.s);
}

static void describe(struct why_description *description)
{
	const struct model_sample *waker = description->waker;

	why_fault__add_action(description);

	/* It serves a userfaultfd or a file system, or had the page locked. */
	if (waker->thread && waker->thread->user && !model_sample__in_irq(waker))
		why_text__add(&description->afterword, ", until %s supplied the page",
			      why__name(waker->thread).s);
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

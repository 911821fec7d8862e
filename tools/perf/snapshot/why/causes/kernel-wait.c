// SPDX-License-Identifier: GPL-2.0
/*
 * The thread was blocked in the kernel, for nothing that another cause knows. Such a wait is never
 * the thread's own choice, even if a timer ends it. The function that waits says most about it.
 */
#include "snapshot/why/cause.h"

/* These say how it waits, and not what for. */
static const char *const waiters[] = {
	"*schedule", "wait_for_*", "do_wait_for_common", "out_of_line_wait_on_bit*", "wait_on_bit*",
	"bit_wait*", "msleep*", "usleep_range*", "flush_work*", NULL
};

static const char *const fuse[] = { "request_wait_answer", "fuse_simple_request", NULL };
static const char *const nfs[] = { "rpc_wait_bit_killable", "rpc_execute", "nfs_wait_*", NULL };

/*
 * Whoever changes a setting or resumes a device ends such waits, and has not been at work for
 * them.
 */
static const char *const operators[] = {
	"kernfs_fop_write*", "proc_sys_call_handler", "dm_ctl_ioctl", "dm_resume", "md_ioctl",
	"blk_mq_unfreeze_queue*", "reconfigure_super", NULL
};

static bool claim_wait(const struct why_wait *wait, struct why_finding *finding __maybe_unused)
{
	return (!wait->woken_by || model_sample__is_in(wait->waker, operators)) &&
	       model_sample__is_named(wait->own) &&
	       (wait->interval->state == SNAPSHOT_STATE_BLOCKED ||
		model_sample__is_in(wait->own, fuse));
}

static const char *telling_function(const struct model_sample *own)
{
	const char *caller = model_sample__caller_of(own, waiters);

	if (*caller || !own->kernel || !own->kernel->nr)
		return caller;
	return own->kernel->functions[0];
}

static void describe(struct why_description *description)
{
	const struct model_sample *own = description->own;
	const struct model_sample *waker = description->waker;
	const char *function = telling_function(own);

	if (model_sample__is_in(waker, operators))
		why_text__add(&description->afterword, ", until %s changed a setting",
			      why__name(waker->thread).s);
	if (model_sample__is_in(own, fuse))
		why_text__add(&description->action, "waited for the server of a FUSE file system");
	else if (model_sample__is_in(own, nfs))
		why_text__add(&description->action, "waited for an NFS server");
	else
		why_text__add(&description->action, "was blocked in the kernel%s%s",
			      *function ? "'s " : "", function);
}

const struct why_cause why_cause_kernel_wait = {
	.name		= "kernel-wait",
	.kind		= "kernel",
	.flags		= WHY_NEVER_IDLE | WHY_IN_KERNEL | WHY_LAST_RESORT,
	.claim_wait	= claim_wait,
	.describe	= describe,
};

// SPDX-License-Identifier: GPL-2.0
/* The thread wanted to write to a file system that was frozen, as for a backup. */
#include "snapshot/base/function-list.h"
#include "snapshot/why/cause.h"

/* A freeze is one of several locks of this kind. Its own functions are mostly inlined. */
static const char *const locks[] = { "percpu_rwsem_wait", "percpu_down_read*", NULL };

static const char *const writers[] = {
	"sb_start_*", "mnt_want_write*", "vfs_write*", "do_iter_write", "vfs_fallocate",
	"vfs_iter_write", "do_splice*", "do_sendfile", "vfs_copy_file_range", "do_ftruncate",
	"do_sys_ftruncate", "aio_write", "io_write", "*_page_mkwrite", "*_write_fault",
	"xfs_trans_alloc", "start_transaction", NULL
};

static const char *const thawers[] = { "thaw_super*", NULL };
static const char *const freezers[] = { "freeze_super", NULL };

static bool claim_wait(const struct why_wait *wait, struct why_finding *finding __maybe_unused)
{
	return wait->waker_matches ||
	       (wait->own_matches && !wait->woken_by &&
		snapshot_function_list__has(writers, model_sample__caller_of(wait->own, locks)));
}

/* A freeze waits for grace periods, so whoever does it leaves samples. */
static struct model_thread *find_freezer(const struct model *model, u64 before)
{
	const struct model_sample *sample, *last = NULL;

	snapshot_array__for_each(&model->samples, sample) {
		if (sample->thread && sample->time < before &&
		    model_sample__is_in(sample, freezers))
			last = sample;
	}
	return last ? last->thread : NULL;
}

static void describe(struct why_description *description)
{
	const struct model_interval *wait = description->longest;
	struct model_thread *freezer = find_freezer(description->model, wait->to);
	struct model_thread *culprit =
		freezer ?: model__sample(description->model, wait->waker)->thread;

	why_text__add(&description->action, "waited for a frozen file system");
	description->culprit.thread = culprit;
	description->culprit.action = freezer ? "had frozen it" : "thawed it";
	why_text__add(&description->culprit.clause, freezer ? ", after a freeze by %s" :
		      ", until %s ended the freeze", why__name(culprit).s);
	if (culprit && culprit->parent && culprit->parent->pid != culprit->pid)
		why_text__add(&description->culprit.clause, ", a child of %s",
			      why__name(culprit->parent).s);
}

const struct why_cause why_cause_fs_freeze = {
	.name		= "fs-freeze",
	.kind		= "kernel",
	.flags		= WHY_NEVER_IDLE | WHY_DONE_TO_IT | WHY_IN_KERNEL,
	.own		= locks,
	.waker		= thawers,
	.claim_wait	= claim_wait,
	.describe	= describe,
};

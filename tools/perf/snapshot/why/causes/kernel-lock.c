// SPDX-License-Identifier: GPL-2.0
/*
 * The thread waited or spun for a lock of the kernel's own. Whoever ends such a wait has held it. A
 * stack does not have the lock's address, but the function that takes it tells which it is.
 */
#include <linux/string.h>

#include "snapshot/base/function-list.h"
#include "snapshot/why/locks.h"

static const char *const spins[] = {
	"*queued_spin_lock_slowpath", "queued_read_lock_slowpath", "queued_write_lock_slowpath",
	"rwsem_spin_on_owner", "mutex_spin_on_owner", "osq_lock", NULL
};

/* What lies between a wait and the function that wants the lock. */
static const char *const takers[] = {
	"mutex_lock*", "rwsem_down_*", "rt_mutex_*", "percpu_rwsem_wait", "percpu_down_*",
	"down_read*", "down_write*", "mmap_read_lock*", "mmap_write_lock*", NULL
};

static const char *const mapping_locks[] = { "vma_start_write", NULL };

static const char *const probe_traps[] = { "uprobe_notify_resume", NULL };

static const char *const mmap_users[] = {
	"lock_mm_and_find_vma", "get_mmap_lock_carefully", "do_user_addr_fault", "do_page_fault",
	"vm_mmap_pgoff", "vm_munmap", "*sys_brk", "*sys_mremap", "do_mremap", "do_mprotect_pkey",
	"do_madvise", "madvise_lock", "dup_mmap", "dup_mm", "mm_populate", "do_mlock",
	"*sys_mlockall", "*sys_msync", "access_remote_vm", "m_start", "find_active_uprobe*",
	"handle_swbp", "uprobe_notify_resume", "xol_add_vma", "*create_xol_area",
	"gup_fast_fallback", "get_user_pages_unlocked", "exit_mm",
	"upgrade_mmap_lock_carefully", NULL
};

static const struct {
	const char *name;
	const char *const *callers;
} locks[] = {
	{ "mmap_lock", mmap_users },
	{
		"an inode's i_rwsem",
		SNAPSHOT_FUNCTIONS("path_openat", "open_last_lookups", "lookup_slow",
				   "walk_component", "do_unlinkat", "filename_unlinkat", "do_rmdir",
				   "filename_create", "lock_rename", "start_dirop", "iterate_dir",
				   "do_truncate", "chmod_common", "*_write_iter", "*_fallocate",
				   "xfs_ilock*", "btrfs_inode_lock"),
	},
	{ "a file's f_pos_lock", SNAPSHOT_FUNCTIONS("fdget_pos") },
	{ "rtnl_lock", SNAPSHOT_FUNCTIONS("rtnl_lock*", "rtnl_net_lock*", "rtnetlink_rcv_msg") },
	{ "cgroup_mutex",
	  SNAPSHOT_FUNCTIONS("cgroup_kn_lock_live", "cgroup_lock*", "proc_cgroup_show") },
	{
		"cgroup_threadgroup_rwsem",
		SNAPSHOT_FUNCTIONS("cgroup_can_fork", "cgroup_css_set_fork", "exit_signals",
				   "cgroup_attach_lock"),
	},
	{ "namespace_sem", SNAPSHOT_FUNCTIONS("namespace_lock", "do_lock_mount", "copy_mnt_ns") },
};

static bool claim_wait(const struct why_wait *wait, struct why_finding *finding)
{
	finding->other = wait->woken_by;
	return wait->own_matches && !why_locks__is_futex(wait->own);
}

static bool claim_tick(const struct model_sample *tick)
{
	return !model_sample__in_irq(tick) && model_sample__is_in(tick, spins);
}

static struct why_text name_lock(struct why_description *description)
{
	const struct model_sample *own = description->own;
	struct why_detail *detail = why_description__detail(description, "lock");
	const char *caller = model_sample__caller_of(own, takers);
	struct why_text text = { };

	for (unsigned int i = 0; i < ARRAY_SIZE(locks) && !*text.s; i++) {
		if (snapshot_function_list__has(locks[i].callers, caller))
			why_text__add(&text, "%s", locks[i].name);
	}
	if (!*text.s && model_sample__is_in(own, mapping_locks))
		why_text__add(&text, "a mapping's lock, under mmap_lock");
	if (!*text.s)
		why_text__add(&text, *caller ? "the lock that %s takes" : "a lock", caller);
	strlcpy(detail->text, text.s, sizeof(detail->text));
	if (model_sample__is_in(own, probe_traps))
		why_text__add(&text, " in a probe's trap");
	return text;
}

static void describe(struct why_description *description)
{
	why_text__add(&description->action, "%s in the kernel for %s",
		      description->longest->waiting ? "waited" : "spun", name_lock(description).s);
}

static void describe_edge(struct why_description *description)
{
	const struct why_text lock = name_lock(description), holder = why__name(description->other);

	why_text__add(&description->action, "waited for %s, which %s held", lock.s, holder.s);
	description->through = (struct why_text){ };
	why_text__add(&description->through, " through %s, which %s held", lock.s, holder.s);
}

const struct why_cause why_cause_kernel_lock = {
	.name		= "kernel-lock",
	.kind		= "kernel",
	.flags		= WHY_ON_CPU | WHY_NEVER_IDLE | WHY_IN_KERNEL,
	.own		= why_kernel_lock_functions,
	.details	= (const char *const []){ "lock", NULL },
	.claim_wait	= claim_wait,
	.claim_tick	= claim_tick,
	.describe	= describe,
	.describe_edge	= describe_edge,
};

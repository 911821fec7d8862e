// SPDX-License-Identifier: GPL-2.0
/* Kernels and compilers inline different functions, so most mechanisms have several. */
#include <string.h>
#include <linux/kernel.h>

#include "snapshot/file/landmarks.h"

static const struct {
	const char *name;	/* may end in a star */
	u32 mark;
} landmarks[] = {
	{ "futex_wait*", SNAPSHOT_MARK_FUTEX },
	{ "futex_do_wait", SNAPSHOT_MARK_FUTEX },
	{ "futex_lock_pi", SNAPSHOT_MARK_FUTEX },
	{ "mutex_lock*", SNAPSHOT_MARK_LOCK },
	{ "rwsem_down_*", SNAPSHOT_MARK_LOCK },
	{ "rt_mutex_slowlock*", SNAPSHOT_MARK_LOCK },
	{ "percpu_rwsem_wait", SNAPSHOT_MARK_LOCK },
	{ "locks_lock_inode_wait", SNAPSHOT_MARK_LOCK },
	{ "flock_lock_inode_wait", SNAPSHOT_MARK_LOCK },
	{ "fcntl_setlk", SNAPSHOT_MARK_LOCK },
	{ "do_lock_file_wait", SNAPSHOT_MARK_LOCK },
	{ "handle_mm_fault", SNAPSHOT_MARK_FAULT },
	{ "try_to_free_pages", SNAPSHOT_MARK_FAULT },
	{ "try_to_free_mem_cgroup_pages", SNAPSHOT_MARK_FAULT },
	{ "try_to_compact_pages", SNAPSHOT_MARK_FAULT },
	{ "mem_cgroup_handle_over_high", SNAPSHOT_MARK_FAULT },
	{ "reclaim_throttle", SNAPSHOT_MARK_FAULT },
	{ "io_schedule*", SNAPSHOT_MARK_DISK },
	{ "jbd2_log_wait_commit", SNAPSHOT_MARK_DISK },
	{ "wait_transaction_locked", SNAPSHOT_MARK_DISK },
	{ "balance_dirty_pages", SNAPSHOT_MARK_DISK },
	{ "submit_bio_wait", SNAPSHOT_MARK_DISK },
	{ "blk_wait_io", SNAPSHOT_MARK_DISK },
	{ "wb_wait_for_completion", SNAPSHOT_MARK_DISK },
	{ "xlog_wait_on_iclog", SNAPSHOT_MARK_DISK },
	{ "xlog_cil_force_seq", SNAPSHOT_MARK_DISK },
	{ "blkcg_maybe_throttle_current", SNAPSHOT_MARK_DISK },
	{ "sk_wait_data", SNAPSHOT_MARK_SOCKET },
	{ "sk_stream_wait_memory", SNAPSHOT_MARK_SOCKET },
	{ "inet_stream_connect", SNAPSHOT_MARK_SOCKET },
	{ "do_nanosleep", SNAPSHOT_MARK_SLEEP },
	{ "hrtimer_nanosleep", SNAPSHOT_MARK_SLEEP },
	{ "get_signal", SNAPSHOT_MARK_SIGNAL },
	{ "do_freezer_trap", SNAPSHOT_MARK_SIGNAL },
	{ "refrigerator", SNAPSHOT_MARK_SIGNAL },
	{ "blk_update_request", SNAPSHOT_MARK_IO_DONE },
	{ "bio_endio", SNAPSHOT_MARK_IO_DONE },
	{ "blk_mq_end_request*", SNAPSHOT_MARK_IO_DONE },
	{ "folio_end_writeback", SNAPSHOT_MARK_IO_DONE },
	{ "userfaultfd_wake_function", SNAPSHOT_MARK_PAGE_DONE },
	{ "net_rx_action", SNAPSHOT_MARK_PACKET },
	{ "napi_poll", SNAPSHOT_MARK_PACKET },
	{ "tcp_v4_rcv", SNAPSHOT_MARK_PACKET },
	{ "tcp_v6_rcv", SNAPSHOT_MARK_PACKET },
	{ "hrtimer_wakeup", SNAPSHOT_MARK_TIMER },
	{ "hrtimer_run_queues", SNAPSHOT_MARK_TIMER },
	{ "process_timeout", SNAPSHOT_MARK_TIMER },
	{ "timerfd_tmrproc", SNAPSHOT_MARK_TIMER },
	{ "call_timer_fn", SNAPSHOT_MARK_TIMER },
	{ "cgroup_freeze*", SNAPSHOT_MARK_FREEZER },
	{ "cgroup_do_freeze", SNAPSHOT_MARK_FREEZER },
	{ "freeze_task", SNAPSHOT_MARK_FREEZER },
	{ "thaw_task", SNAPSHOT_MARK_THAW },
	{ "ptrace_request", SNAPSHOT_MARK_TRACER },
	{ "ptrace_resume", SNAPSHOT_MARK_TRACER },
	{ "ptrace_unlink", SNAPSHOT_MARK_TRACER },
	{ "sysvec_*", SNAPSHOT_MARK_HARDIRQ },
	{ "common_interrupt", SNAPSHOT_MARK_HARDIRQ },
	{ "handle_irq_event*", SNAPSHOT_MARK_HARDIRQ },
	{ "hrtimer_interrupt", SNAPSHOT_MARK_HARDIRQ },
	{ "handle_percpu_devid_irq", SNAPSHOT_MARK_HARDIRQ },
	{ "flush_smp_call_function_queue", SNAPSHOT_MARK_HARDIRQ },
	{ "irq_work_run*", SNAPSHOT_MARK_HARDIRQ },
	{ "handle_softirqs", SNAPSHOT_MARK_SOFTIRQ },
	{ "irqentry_exit*", SNAPSHOT_MARK_CHORE },
	{ "exit_to_user_mode_loop", SNAPSHOT_MARK_CHORE },
	{ "task_work_run", SNAPSHOT_MARK_CHORE },
	{ "do_exit", SNAPSHOT_MARK_CHORE },
	{ "local_bh_enable_ip", SNAPSHOT_MARK_SENDER },
};

u32 snapshot_landmark__mark(const char *name)
{
	/* Before Linux 6.9. Without the underscores it is another function. */
	if (!strcmp(name, "__do_softirq"))
		return SNAPSHOT_MARK_SOFTIRQ;

	name += strspn(name, "_");
	for (unsigned int i = 0; i < ARRAY_SIZE(landmarks); i++) {
		const char *want = landmarks[i].name, *at = name;

		while (*want && *want == *at) {
			want++;
			at++;
		}
		if (*want == '*' || (!*want && (!*at || strchr(". \t", *at))))
			return landmarks[i].mark;
	}
	return 0;
}

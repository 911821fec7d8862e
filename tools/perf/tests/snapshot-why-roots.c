// SPDX-License-Identifier: GPL-2.0
/* Chains that go beyond a wake-up, and those that must stop before one. See snapshot-why.h. */
#include <linux/time64.h>

#include "snapshot/events/thinning.h"
#include "snapshot-why.h"

/* The kinds of blocker, of limit and of counted time, and TCP's states. */
#define MUTEX		"1\n"
#define JOIN		"2\n"
#define PIPE		"3\n"
#define MEMORY		"1 "
#define IO		"2 "
#define STOLEN		"1 "
#define HARDIRQ		"2 "
#define BUSY		"3 "
#define ESTABLISHED	"1\n"
#define SYN_SENT	"2\n"

#define CONTAINER	"0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

#define B_RUNS		"0 switch 1 - R b\n0 ticks 1 b 500\n"
#define C_RUNS		"0 switch 2 - R c\n0 ticks 2 c 500\n"

#define LOCK_TAKEN	"filelock:posix_lock_inode 7 0 9 1 0\n"
#define LOCK_REFUSED	"filelock:posix_lock_inode 7 0 9 1 -11\n"
#define LOCK_RELEASED	"filelock:posix_lock_inode 7 0 9 2 0\n"

static const struct test_why_case cases[] = {
	{
		"a sender on this machine, in a unit of its own", ANY,
		B_RUNS "0 is 1 b alone /system.slice/db.service/main\n"
		"100 wait a S 400 b sk_wait_data" BY_LOOPBACK,
		"running: b (2) ran for 400ms, and held up a (1); b is in db.service",
	}, {
		"a sender in a container", ANY,
		B_RUNS "0 is 1 b alone /k/cri-containerd-" CONTAINER ".scope/init.scope\n"
		"100 wait a S 400 b sk_wait_data" BY_LOOPBACK,
		"running: b (2) ran for 400ms, and held up a (1); b is in container 0123456789ab",
	}, {
		"a proxy that serves others meanwhile", ANY,
		C_RUNS "0 switch 3 - R d\n0 is 2 c alone serves\n0 is 3 d alone\n"
		"96x26+15 wait b S 14 d ep_poll" BY_LOOPBACK
		"486 wait b S 12 c ep_poll" BY_LOOPBACK
		"100 wait a S 400 b sk_wait_data" BY_LOOPBACK,
		"running: c (3) ran for 370.1ms, and held up a (1)",
	}, {
		"the same, where the switches have a first moment of the last wait", TEST_SWITCHES,
		C_RUNS "0 switch 3 - R d\n0 is 2 c alone serves\n0 is 3 d alone\n"
		"107x26+15 wait b S 14 d ep_poll" BY_LOOPBACK "497 wait b S 1 c ep_poll / !soft\n"
		"498 wait b S 1 c ep_poll" BY_LOOPBACK
		"107 wait a S 393 b sk_wait_data" BY_LOOPBACK,
		"running: c (3) ran for 365.1ms, and held up a (1)",
	}, {
		"an event loop that its own waiter has woken last", FILTER,
		"96x19+20 wait b S 19 - ep_poll" BY_TIMER "476 wait b S 23 a ep_poll / kill\n"
		"100 wait a S 400 b pipe_read / pipe_write\n",
		"unknown: b (2) waited for 399ms, and held up a (1); the wake-ups lead in a circle, so the file does not say who waited for whom",
	}, {
		"a far peer", ANY,
		"100 wait a S 400 - sk_wait_data" BY_PACKET "500 socket 0 - 40000 5432\n",
		"network: a (1) waited for the network for 400ms, on its connection with 10.0.0.1:5432",
	}, {
		"a datagram, and then a packet for another thread", ANY,
		"0 switch 1 - R b\n90 switch 1 b S - sk_wait_data\n"
		"100 wait a S 400 - do_sys_poll / udp_rcv net_rx_action handle_softirqs\n"
		"500.1 wake 0 - b tcp_v4_rcv net_rx_action handle_softirqs\n"
		"500.2 socket 0 - 40000 5432\n",
		"network: a (1) waited for the network for 400ms",
	}, {
		"a time-out, and then another server is asked", FILTER,
		"0 is 1 b alone serves\n100 wait a S 380 - do_sys_poll" BY_TIMER
		"1 wait b S 479 a ep_poll" BY_LOOPBACK "481 wait a S 19 b do_sys_poll" BY_LOOPBACK,
		"timer: a (1) slept for 380ms",
	}, {
		"the same in a server that is waited for", FILTER,
		"0 is 1 b alone serves\n0 is 2 c alone serves\n"
		"100 wait b S 380 - do_sys_poll" BY_TIMER "1 wait c S 479 b ep_poll" BY_LOOPBACK
		"481 wait b S 18 c do_sys_poll" BY_LOOPBACK
		"100 wait a S 400 b sk_wait_data" BY_LOOPBACK,
		"timer: b (2) slept for 378.1ms, and held up a (1)",
	}, {
		"writers that queue for a full pipe", ANY,
		"0 is 1 b alone\n0 is 2 c alone\n0 is 3 d alone\n0 switch 3 - R d\n"
		"0 ticks 3 d 500\n90 wait c S 408 d pipe_write / pipe_read\n"
		"95 wait b S 404 c pipe_write / pipe_write\n"
		"100 wait a S 400 b pipe_write / pipe_write\n",
		"running: d (4) ran for 398ms, and held up a (1)",
	}, {
		"a retransmission", ANY,
		"100 wait a S 400 - sk_wait_data" BY_PACKET "500 socket 0 - 40000 5432\n"
		"480 hit 1 - tcp:tcp_retransmit_skb 40000 5432 " ESTABLISHED,
		"network/tcp-retransmit: a (1) waited for a TCP retransmission for 400ms, on its connection with 10.0.0.1:5432",
	}, {
		"a retransmission on another connection", ANY,
		"100 wait a S 400 - sk_wait_data" BY_PACKET "500 socket 0 - 40000 5432\n"
		"480 hit 1 - tcp:tcp_retransmit_skb 40001 5432 " ESTABLISHED,
		"network: a (1) waited for the network for 400ms, on its connection with 10.0.0.1:5432",
	}, {
		"a full accept queue", ANY,
		"0 is 1 b alone\n0 listens 1 b 80\n"
		"100 wait a S 400 - inet_stream_connect / tcp_v4_rcv process_backlog handle_softirqs\n"
		"500 hit 0 - tcp:tcp_retransmit_skb 40000 80 " SYN_SENT "500 socket 0 - 40000 80\n",
		"network/accept-queue: a (1) waited to connect to 10.0.0.1:80 for 400ms while the accept queue of b (2) was full, so that TCP had to retransmit the SYN",
	}, {
		"a SYN that is lost on its way to a far port of that number", ANY,
		"0 is 1 b alone\n0 listens 1 b 80\n"
		"100 wait a S 400 - inet_stream_connect" BY_PACKET
		"499 hit 0 - tcp:tcp_retransmit_skb 40000 80 " SYN_SENT "500 socket 0 - 40000 80\n",
		"network/tcp-retransmit: a (1) waited to connect to 10.0.0.1:80 for 400ms, so that TCP had to retransmit the SYN",
	}, {
		"delayed ACKs", ANY,
		"100x2+200 wait a S 200 - sk_wait_data / tcp_v4_rcv process_backlog handle_softirqs\n"
		"300 hit 0 - timer:timer_expire_entry\n500 hit 0 - timer:timer_expire_entry\n",
		"network/delayed-ack: a (1) waited for TCP's delayed ACK for 400ms, as its peer wrote in pieces without TCP_NODELAY",
	}, {
		"one time-out, and then the same wait", ANY,
		B_RUNS "100 wait a S 300 - do_sys_poll" BY_TIMER
		"400 wait a S 100 b do_sys_poll / pipe_write\n",
		"running: b (2) ran for 400ms, and held up a (1)",
	}, {
		"short sleeps, while one other thread is at work", ANY,
		"90 switch 1 - R b\n90 ticks 1 b 500\n"
		"100x20+20 wait a S 20 - do_nanosleep" BY_TIMER,
		"running (inferred): b (2) ran for 400ms, and held up a (1)",
	}, {
		"short sleeps, while two are", ANY,
		B_RUNS C_RUNS "100x20+20 wait a S 20 - do_nanosleep" BY_TIMER,
		"timer: a (1) slept for 400ms",
	}, {
		"a spin", ANY,
		B_RUNS "0 switch 0 - R a\n100 ticks 0 a 500 +pthread_spin_lock\n",
		"running (inferred): b (2) ran for 400ms, and held up a (1)",
	}, {
		"a file lock that is polled, and a bystander that closes the file", ANY,
		B_RUNS "0 is 1 b alone\n0 is 2 c alone\n"
		"50 hit 1 b " LOCK_TAKEN "60 hit 2 c " LOCK_RELEASED
		"100 hit 0 a " LOCK_REFUSED "100 wait a S 400 - do_nanosleep" BY_TIMER,
		"running: b (2) ran for 400ms, and held up a (1) through a file lock, which b (2) held",
	}, {
		"a file lock that was taken before the file begins", ANY,
		B_RUNS "0 is 1 b alone\n100 hit 0 a " LOCK_REFUSED "450 hit 1 b " LOCK_RELEASED
		"100 wait a S 400 - do_nanosleep" BY_TIMER "500 hit 0 a " LOCK_TAKEN,
		"running: b (2) ran for 400ms, and held up a (1) through a file lock, which b (2) held",
	}, {
		"a file lock of an unknown holder", ANY,
		"100 wait a S 999 - fcntl_setlk\n",
		"kernel/file-lock: a (1) waited for a file lock for 400ms",
	}, {
		"a deadlock, after much else", ANY,
		"100 wait a S 999 - @0x10 futex_wait\n0 ticks 1 b 450\n"
		"450 wait b S 999 - @0x20 futex_wait\n"
		"500 blocked 0 a b " MUTEX "500 blocked 1 b a " MUTEX,
		"deadlock: b (2) was in a deadlock for 50ms, with the cycle a (1) -> b (2) -> a (1), and held up a (1)",
	}, {
		"a thread that joins one which wants its mutex", ANY,
		"100 wait a S 999 - @0x10 futex_wait\n100 wait b S 999 - @0x20 futex_wait\n"
		"500 blocked 0 a b " JOIN "500 blocked 1 b a " MUTEX,
		"deadlock: b (2) was in a deadlock for 400ms, with the cycle a (1) -> b (2) -> a (1), and held up a (1)",
	}, {
		"a parent that waits for a child whose pipe it does not read", ANY,
		"0 switch 0 - R a\n10 fork 0 a b\n10 is 1 b alone\n10 switch 1 - R b\n"
		"100 switch 0 a S - do_wait\n100 switch 1 b S - pipe_write\n"
		"500 blocked 1 b a " PIPE,
		"deadlock: b (2) was in a deadlock for 400ms, with the cycle a (1) -> b (2) -> a (1), and held up a (1)",
	}, {
		"a pipe whose reader is idle", ANY,
		"0 is 1 b alone\n100 wait a S 999 - pipe_write\n50 wait b S 999 - ep_poll\n"
		"500 blocked 0 a b " PIPE,
		"timer/idle: b (2) was idle for 400ms, and held up a (1) through a full pipe, which b (2) did not read",
	}, {
		"a grace period", ANY,
		"0 is 1 b alone kernel\n50 wait b S 449 - rcu_gp_kthread" BY_TIMER
		"100 wait a D 400 b synchronize_rcu expand_files / complete\n",
		"kernel/rcu: a (1) waited for an RCU grace period for 400ms, while its table of descriptors grew (expand_files)",
	}, {
		"a kernel thread that slept", ANY,
		"0 is 1 b alone kernel\n50 wait b S 449 - worker_thread" BY_TIMER
		"100 wait a D 400 b wait_for_completion lru_add_drain_all / complete\n",
		"kernel/kernel-wait: a (1) was blocked in the kernel's lru_add_drain_all for 400ms",
	}, {
		"a driver that sleeps", ANY,
		"100 wait a D 400 - schedule_timeout msleep reset_card" BY_TIMER,
		"kernel/kernel-wait: a (1) was blocked in the kernel's reset_card for 400ms",
	}, {
		"a fault that a timer ends", ANY,
		"100 wait a S 400 - schedule_timeout filemap_fault" BY_TIMER,
		"fault: a (1) took page faults or reclaimed memory for 400ms",
	}, {
		"a frozen file system", ANY,
		"0 is 1 b alone\n0 is 2 c alone\n"
		"20 wait b D 30 - synchronize_rcu freeze_super" BY_TIMER
		"100 wait a D 400 c percpu_rwsem_wait vfs_write / thaw_super_locked\n",
		"kernel/fs-freeze: a (1) waited for a frozen file system for 400ms, after a freeze by b (2)",
	}, {
		"one that is still frozen", ANY,
		"100 wait a D 999 - percpu_rwsem_wait __percpu_down_read mnt_want_write\n",
		"kernel/fs-freeze: a (1) waited for a frozen file system for 400ms",
	}, {
		"a kernel lock whose holder waits for a disk", ANY,
		"50 wait b D 449 - io_schedule / bio_endio\n"
		"100 wait a D 400 b rwsem_down_write_slowpath down_write ext4_file_write_iter / up_write\n",
		"disk: b (2) waited for a disk for 399ms, and held up a (1) through an inode's i_rwsem, which b (2) held",
	}, {
		"a cgroup that thrashes", ANY,
		"0 is 0 a /limited/below\n0 limit 0 a " MEMORY "0\n"
		"90 hit 0 a " SNAPSHOT_RECLAIM_EVENT "\n"
		"100 wait a D 400 - io_schedule handle_mm_fault / bio_endio\n",
		"fault/memory-limit: a (1) took page faults or reclaimed memory for 400ms, at the memory limit of /limited (max is now 1MiB)",
	}, {
		"a limit that is not reached", ANY,
		"0 is 0 a /limited\n0 limit 0 a " MEMORY "0\n"
		"100 wait a D 400 - io_schedule handle_mm_fault / bio_endio\n",
		"fault: a (1) took page faults or reclaimed memory for 400ms",
	}, {
		"a machine that is short of memory", ANY,
		"0 switch 0 - R a\n100 ticks 0 a 500 try_to_free_pages\n",
		"fault/reclaim: a (1) took page faults or reclaimed memory for 400ms, since the machine was short of memory",
	}, {
		"compaction", ANY,
		"0 switch 0 - R a\n100 ticks 0 a 500 try_to_compact_pages\n",
		"fault/compaction: a (1) took page faults or reclaimed memory for 400ms, to compact the machine's memory",
	}, {
		"dirty pages", ANY,
		"0 is 1 b alone\n0 is 2 c alone\n"
		"50 hit 1 b writeback:balance_dirty_pages 900 =8:16\n"
		"60 hit 2 c writeback:balance_dirty_pages 9000 =8:32\n"
		"99 hit 0 a writeback:balance_dirty_pages 30 =8:16\n"
		"100 wait a D 400 - io_schedule_timeout balance_dirty_pages" BY_TIMER,
		"disk/dirty-pages: a (1) was paused for too many dirty pages on device 8:16 for 400ms, of which b (2) wrote most",
	}, {
		"an I/O limit", ANY,
		"0 is 0 a /limited\n0 limit 0 a " IO "0x800010\n0 is 1 b alone kernel\n"
		"499 hit 1 b block:block_bio_queue 0x800010\n500 hit 0 - block:block_rq_complete 0x800010\n"
		"100 wait a D 400 - io_schedule / bio_endio\n",
		"disk/io-limit: a (1) waited for device 8:16 for 400ms, at the I/O limit of /limited (max)",
	}, {
		"a limit that has been lifted", ANY,
		"0 is 1 b alone kernel\n50 wait b S 448 - worker_thread / throtl_pending_timer_fn\n"
		"499 hit 1 b block:block_bio_queue 0x800010\n500 hit 0 - block:block_rq_complete 0x800010\n"
		"0 is 0 a /limited\n100 wait a D 400 - io_schedule / bio_endio\n",
		"disk/io-limit: a (1) waited for device 8:16 for 400ms, at the I/O limit of /limited",
	}, {
		"an operator who raises a memory limit", ANY,
		B_RUNS "0 is 0 a /limited\n"
		"100 wait a D 400 b mem_cgroup_oom_synchronize / memcg_oom_recover\n",
		"fault/memory-limit: a (1) took page faults or reclaimed memory for 400ms, at the memory limit of /limited",
	}, {
		"an operator who resumes a device", ANY,
		B_RUNS "100 wait a D 400 b blk_queue_enter / blk_mq_unfreeze_queue\n",
		"kernel/kernel-wait: a (1) was blocked in the kernel's blk_queue_enter for 400ms, until b (2) changed a setting",
	}, {
		"a cgroup that is still frozen", ANY,
		B_RUNS "0 is 0 a /ice\n50 wait a S 49 b ep_poll / freeze_task\n"
		"100 wait a D 999 - __refrigerator get_signal\n",
		"stopped: a (1) was frozen with cgroup /ice for 400ms by b (2)",
	}, {
		"programs on the way", ANY,
		C_RUNS "0 is 1 b alone\n0 is 2 c alone\n100 wait b S 399 c pipe_read / pipe_write\n"
		"100 wait a S 400 b pipe_read / pipe_write\n",
		"running: c (3) ran for 399ms, and held up a (1) by way of b (2)",
	}, {
		"a device that is slow by itself, under a limit", ANY,
		"0 is 0 a /limited\n0 limit 0 a " IO "0x800010\n"
		"99 hit 0 a block:block_bio_queue 0x800010\n500 counted 0x800010 - " BUSY "0 400\n"
		"100 wait a D 400 - io_schedule / bio_endio\n",
		"disk: a (1) waited for device 8:16 for 400ms",
	}, {
		"a device that another program keeps busy", ANY,
		"0 is 1 b alone\n50 hit 1 b block:block_bio_queue 0x800010 204800\n"
		"99 hit 0 a block:block_bio_queue 0x800010 8\n"
		"100 wait a D 400 - io_schedule / bio_endio\n",
		"disk: a (1) waited for device 8:16 for 400ms, while b (2) read or wrote 100MiB there",
	}, {
		"a request from long before", ANY,
		"5 hit 0 a block:block_bio_queue 0x800010\n100 wait a D 400 - io_schedule / bio_endio\n",
		"disk: a (1) waited for device 8:16 for 400ms",
	}, {
		"a softirq", ANY,
		"0 switch 0 - R a\n100 ticks 0 a 500 net_rx_action handle_softirqs common_interrupt\n",
		"kernel/interrupts: a (1) lost its CPU to the NET_RX softirq for 400ms",
	}, {
		"the same in ksoftirqd, in short slices", TEST_SWITCHES,
		"0 is 0 b alone kernel\n0 switch 0 - R a\n100 switch 0 a R b\n"
		"100 ticks 0 b 500 net_rx_action handle_softirqs\n480 switch 0 b R a\n"
		"481 switch 0 a R b\n500 switch 0 b R a\n",
		"kernel/interrupts: a (1) lost its CPU to the NET_RX softirq for 399ms",
	}, {
		"one that the thread has raised", ANY,
		"0 switch 0 - R a\n100 ticks 0 a 500 net_rx_action handle_softirqs local_bh_enable_ip\n",
		"running: a (1) ran for 400ms",
	}, {
		"hard interrupts", FILTER,
		"0 switch 0 - R a\n1 switch 0 a R a\n500 counted 0 - " HARDIRQ "0 400\n",
		"kernel/interrupts: a (1) lost its CPU to hard interrupts for 400ms",
	}, {
		"stolen time", FILTER,
		"0 switch 0 - R a\n1 switch 0 a R a\n500 counted 0 - " STOLEN "0 400\n",
		"kernel/steal: a (1) had its CPU stolen by the hypervisor for 400ms",
	}, {
		"time that was stolen from another CPU", FILTER,
		"0 switch 0 - R a\n1 switch 0 a R a\n500 counted 1 - " STOLEN "0 400\n",
		"unknown: a (1) was not seen for 400ms; the clock took no samples on the thread's CPU, and the kernel counted no stolen time",
	}, {
		"a pool that has more than a bystander", ANY,
		"0 switch 0 - R a\n0 is 0 e alone\n100 switch 0 a R b\n100 ticks 0 b 190\n"
		"190 switch 0 b R c\n190 ticks 0 c 280\n280 switch 0 c R d\n280 ticks 0 d 360\n"
		"360 switch 0 d R e\n360 ticks 0 e 500\n500 switch 0 e R a\n",
		"preempted: a (1) waited for a CPU for 400ms while b (2) and 2 more of a had it",
	}, {
		"a hog that has most of a holder's time", ANY,
		"0 is 1 c alone\n0 switch 1 - R b\n100 wait a S 400 b @0x10 futex_wait / futex_wake\n"
		"100 switch 1 b R c\n100 ticks 1 c 364\n364 switch 1 c S b\n364 ticks 1 b 500\n",
		"preempted: b (2) waited for a CPU for 264ms while c (3) had it, and held up a (1)",
	}, {
		"a sleep whose start is in a hole", TEST_SWITCHES,
		"0 switch 0 - R a\n10 switch 0 a R b\n50 lost 0 -\n50 ticks 0 b 500\n"
		"500 wake 0 - a hrtimer_wakeup hrtimer_interrupt\n500 switch 0 b R a\n",
		"timer: a (1) slept for 400ms",
	}, {
		"the same, of a thread that seemed to be running", TEST_SWITCHES,
		"0 switch 0 - R a\n50 lost 0 -\n50 switch 0 - R b\n50 ticks 0 b 500\n"
		"500 wake 0 - a hrtimer_wakeup hrtimer_interrupt\n500 switch 0 b R a\n",
		"timer: a (1) slept for 400ms",
	}, {
		"the same, of a thread that is not seen since its start", TEST_SWITCHES,
		"0 switch 0 - R b\n10 fork 0 b a\n10 is 0 a\n50 lost 0 -\n50 ticks 0 b 500\n"
		"500 wake 0 - a hrtimer_wakeup hrtimer_interrupt\n500 switch 0 b R a\n",
		"timer: a (1) slept for 400ms",
	},
};

int test__snapshot_roots(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	const struct test_why_question question = {
		1, 100 * NSEC_PER_MSEC, 500 * NSEC_PER_MSEC, .end = 500 * NSEC_PER_MSEC,
	};

	return test_why__check(cases, ARRAY_SIZE(cases), question);
}

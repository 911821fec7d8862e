/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The causes, in the order in which they may claim some time. The order matters: a page fault
 * waits for a disk, and a thread that is throttled also looks preempted.
 *
 * Each line names a file of this folder, with dashes for underscores. Its Build reads this list
 * too.
 */
WHY_CAUSE(goroutine),
WHY_CAUSE(stopped),
WHY_CAUSE(rcu),
WHY_CAUSE(fs_freeze),
WHY_CAUSE(kernel_lock),
WHY_CAUSE(memory_limit),
WHY_CAUSE(reclaim),
WHY_CAUSE(dirty_pages),
WHY_CAUSE(fault),
WHY_CAUSE(io_limit),
WHY_CAUSE(disk),
WHY_CAUSE(mutex),
WHY_CAUSE(file_lock),
WHY_CAUSE(pipe),
WHY_CAUSE(child),
WHY_CAUSE(tcp_retransmit),
WHY_CAUSE(delayed_ack),
WHY_CAUSE(network),
WHY_CAUSE(kernel_wait),
WHY_CAUSE(idle),
WHY_CAUSE(timer),
WHY_CAUSE(busy_thread),
WHY_CAUSE(deadlock),
WHY_CAUSE(steal),
WHY_CAUSE(throttled),
WHY_CAUSE(interrupts),
WHY_CAUSE(preempted),
WHY_CAUSE(running),

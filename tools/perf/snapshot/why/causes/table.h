/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The causes, in the order in which they may claim some time. The order matters: a page fault
 * waits for a disk, and a thread that is throttled also looks preempted.
 *
 * Each line names a file of this folder. Its Build reads this list too.
 */
WHY_CAUSE(stopped),
WHY_CAUSE(fault),
WHY_CAUSE(disk),
WHY_CAUSE(network),
WHY_CAUSE(timer),
WHY_CAUSE(throttled),
WHY_CAUSE(preempted),
WHY_CAUSE(running),

/* SPDX-License-Identifier: GPL-2.0 */
/* What kernel/events/wait_account.h takes from the kernel, for wait-rules.c to compile it. */
#include <asm/barrier.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include <linux/perf_wait_types.h>

#define raw_smp_processor_id()	0

struct task_struct {
	int pid;
	struct perf_wait_account perf_wait;
};

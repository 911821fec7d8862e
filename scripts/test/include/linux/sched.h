/* SPDX-License-Identifier: GPL-2.0 */
/* What kernel/events/wait_account.h takes from the kernel, for wait-rules.c to compile it. */
#include <stdint.h>
#include <asm/barrier.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include <linux/perf_wait_types.h>

#define raw_smp_processor_id()	0

#define U32_MAX			UINT32_MAX
#define TASK_UNINTERRUPTIBLE	0x0002
#define __TASK_STOPPED		0x0004
#define __TASK_TRACED		0x0008
#define TASK_NOLOAD		0x0400
#define TASK_FROZEN		0x8000

struct task_struct {
	int pid;
	struct perf_wait_account perf_wait;
};

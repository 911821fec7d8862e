/* SPDX-License-Identifier: GPL-2.0 */
/*
 * PERF_EVENT_IOC_TRIM_STACK: reserve no room for the part of a user stack that cannot be copied.
 */
#ifndef _KERNEL_EVENTS_STACK_TRIM_H
#define _KERNEL_EVENTS_STACK_TRIM_H

#include <linux/perf_event.h>
#include <linux/uaccess.h>

#include "internal.h"

/*
 * Returns how many of the @size bytes at the user's stack pointer are worth reserving. The copy
 * ends at the first page that is not present, so one byte of each page tells. A page that goes
 * away before the copy shortens its dyn_size, as it does for any event.
 */
static u16 perf_trim_ustack(struct perf_event *event, u16 size, struct pt_regs *regs)
{
	unsigned long sp, offset;
	char byte;

	if (!size || !READ_ONCE((event->parent ?: event)->trim_stack))
		return size;

	sp = perf_user_stack_pointer(regs);
	for (offset = 0; offset < size; offset += PAGE_SIZE - offset_in_page(sp + offset)) {
		/* A size of 0 would mean that no dyn_size follows. */
		if (arch_perf_out_copy_user(&byte, (void __user *)(sp + offset), 1))
			return round_up(offset ?: 1, sizeof(u64));
	}
	return size;
}

#endif /* _KERNEL_EVENTS_STACK_TRIM_H */

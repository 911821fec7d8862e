/* SPDX-License-Identifier: GPL-2.0 */
/* What kernel/events/wait_budget.h takes from the kernel, for wait-rules.c to compile it. */
#define div_u64(dividend, divisor)	((u64)(dividend) / (u32)(divisor))

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The running kernel's functions, by address. Reading kallsyms takes a tenth of a second, so it is
 * kept. The main thread may use these before the writer starts, and then only the writer.
 */
#ifndef __PERF_SNAPSHOT_HISTORY_KERNEL_FUNCTIONS_H
#define __PERF_SNAPSHOT_HISTORY_KERNEL_FUNCTIONS_H

#include <stdbool.h>
#include <linux/types.h>

struct snapshot_kernel_function {
	u64 start;
	u32 size;		/* up to the next symbol */
	u32 name_at:31;		/* the offset of its name in the table of names */
	u32 is_marker:1;	/* it is only where the linker has begun or ended a section */
};

/* Read kallsyms, unless the modules are the same as last time. Hidden addresses give nothing. */
void snapshot_kernel_functions__update(void);

/* Take those of another kernel instead, from a copy of its kallsyms. */
void snapshot_kernel_functions__read(const char *path);

size_t snapshot_kernel_functions__nr(void);
const struct snapshot_kernel_function *snapshot_kernel_functions__next(const void *previous);

#define snapshot_kernel_functions__for_each(function) \
	for (function = NULL; (function = snapshot_kernel_functions__next(function));)

/* Returns NULL if @address is in none. */
const struct snapshot_kernel_function *snapshot_kernel_functions__find(u64 address);

const char *snapshot_kernel_function__name(const struct snapshot_kernel_function *function);

#endif /* __PERF_SNAPSHOT_HISTORY_KERNEL_FUNCTIONS_H */

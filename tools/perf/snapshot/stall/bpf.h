/* SPDX-License-Identifier: GPL-2.0 */
/* What the loaders of the BPF programs share. There is no state. */
#ifndef __PERF_SNAPSHOT_STALL_BPF_H
#define __PERF_SNAPSHOT_STALL_BPF_H

#include <bpf/libbpf.h>
#include <linux/types.h>

/* For libbpf_set_print(). A program that does not load is no error, so this speaks only with -v. */
int snapshot_bpf__print(enum libbpf_print_level level, const char *format, va_list args);

/*
 * Where the running kernel has @member in the struct @type. @size, unless NULL, gets its size.
 * Returns 0 if the kernel has no BTF. A relocation would make the whole program need that.
 */
u32 snapshot_bpf__offset(const char *type, const char *member, u32 *size);

#endif /* __PERF_SNAPSHOT_STALL_BPF_H */

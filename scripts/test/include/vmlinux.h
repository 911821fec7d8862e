/* SPDX-License-Identifier: GPL-2.0 */
/* What the wait filter takes from the kernel, for wait-filter.c to compile it. */
#include <stdbool.h>
#include <linux/bpf.h>
#include <linux/compiler.h>
#include <linux/types.h>

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_BASE_ESCAPE_H
#define __PERF_SNAPSHOT_BASE_ESCAPE_H

#include <stdio.h>
#include <linux/types.h>

/* For names and paths, which can hold any bytes. */
size_t snapshot_escape__printable(const u8 *s, size_t left);
void snapshot_escape__print(FILE *fp, const char *text);
void snapshot_escape__print_path(const char *path);

#endif /* __PERF_SNAPSHOT_BASE_ESCAPE_H */

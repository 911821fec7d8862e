/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_BASE_UNITS_H
#define __PERF_SNAPSHOT_BASE_UNITS_H

#include <linux/types.h>

/* Each names @option in its error, and returns 0 or -EINVAL. Zero is refused. */
int snapshot_parse_time(const char *option, const char *text, u64 *ns);
int snapshot_parse_size(const char *option, const char *text, u64 *bytes);

/* Returned by value, so that one printf() can take several: "%s", x(...).s */
struct snapshot_text {
	char s[24];
};

struct snapshot_text snapshot_time_text(u64 ns);
struct snapshot_text snapshot_size_text(u64 bytes);

#endif /* __PERF_SNAPSHOT_BASE_UNITS_H */

/* SPDX-License-Identifier: GPL-2.0 */
/* Times and sizes, as people type and read them, in any locale. There is no state. */
#ifndef __PERF_SNAPSHOT_BASE_UNITS_H
#define __PERF_SNAPSHOT_BASE_UNITS_H

#include <stdbool.h>
#include <linux/types.h>

/* Parse a time. Zero is refused. An error is reported, and names @option. */
int snapshot_parse_time(const char *option, const char *text, u64 *ns);

/* Likewise, but it only returns whether the text is one. */
bool snapshot_time__parse(const char *text, u64 *ns);

/* Parse a size. Zero is refused. An error is reported, and names @option. */
int snapshot_parse_size(const char *option, const char *text, u64 *bytes);

/* Sets one of the two, and leaves the other. A bare "m" is a size's. */
int snapshot_parse_time_or_size(const char *option, const char *text, u64 *ns, u64 *bytes);

/* Also takes a percentage of @whole. */
int snapshot_parse_size_or_share(const char *option, const char *text, u64 whole, u64 *bytes);

/* A short text, returned by value so that one printf() can take several. */
struct snapshot_text {
	char s[24];
};

/* Whether a number lacks a unit. */
bool snapshot_size__is_bare(const char *text);

/* A size or a count of pages as the parser of -m takes it; or "" if @text is best left as it is. */
struct snapshot_text snapshot_size__for_mmap(const char *text);

struct snapshot_text snapshot_time_text(u64 ns);
struct snapshot_text snapshot_size_text(u64 bytes);

#endif /* __PERF_SNAPSHOT_BASE_UNITS_H */

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Times and sizes, as people type and read them, in any locale. There is no state.
 */
#ifndef __PERF_SNAPSHOT_BASE_UNITS_H
#define __PERF_SNAPSHOT_BASE_UNITS_H

#include <stdbool.h>
#include <linux/types.h>

/**
 * snapshot_parse_time() - read a time, which must not be zero
 * @option: to name in an error
 * @text: as typed
 * @ns: gets it
 *
 * Return: 0, or -EINVAL once that has been reported.
 */
int snapshot_parse_time(const char *option, const char *text, u64 *ns);

/**
 * snapshot_parse_size() - read a size, which must not be zero
 * @option: to name in an error
 * @text: as typed
 * @bytes: gets it
 *
 * Return: 0, or -EINVAL once that has been reported.
 */
int snapshot_parse_size(const char *option, const char *text, u64 *bytes);

/**
 * struct snapshot_text - A short text, returned by value so that one printf() can take
 *	several
 * @s: the text
 */
struct snapshot_text {
	char s[24];
};

/**
 * snapshot_size__is_bare() - ask whether a number lacks a unit
 * @text: as typed
 *
 * Return: True if so.
 */
bool snapshot_size__is_bare(const char *text);

/**
 * snapshot_size__for_mmap() - put a size, or a count of pages, as the parser of -m takes it
 * @text: as typed
 *
 * Return: The text, or an empty one if @text is best left as it is.
 */
struct snapshot_text snapshot_size__for_mmap(const char *text);

/**
 * snapshot_time_text() - put a time in its best unit
 * @ns: the time
 *
 * Return: The text.
 */
struct snapshot_text snapshot_time_text(u64 ns);

/**
 * snapshot_size_text() - put a size in its best unit
 * @bytes: the size
 *
 * Return: The text.
 */
struct snapshot_text snapshot_size_text(u64 bytes);

#endif /* __PERF_SNAPSHOT_BASE_UNITS_H */

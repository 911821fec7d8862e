/* SPDX-License-Identifier: GPL-2.0 */
/* Arrays that are kept in strbufs. Most have items that begin with a time, and are in its order. */
#ifndef __PERF_SNAPSHOT_BASE_ARRAY_H
#define __PERF_SNAPSHOT_BASE_ARRAY_H

#include <stdlib.h>
#include <linux/types.h>

#include "util/strbuf.h"

#define snapshot_array__nr(array, type)		((array)->len / sizeof(type))
#define snapshot_array__end(array)		((void *)((array)->buf + (array)->len))
#define snapshot_array__for_each(array, item) \
	for (item = (void *)(array)->buf; (void *)item < snapshot_array__end(array); item++)

/* From the first that is after @time. */
#define snapshot_array__for_each_after(array, item, time)				\
	for (item = snapshot_array__after(array, sizeof(*item), time);			\
	     (void *)item < snapshot_array__end(array); item++)

/* The first item that is later than @time, or the array's end. */
static inline void *snapshot_array__after(const struct strbuf *array, size_t size, u64 time)
{
	size_t low = 0, high = array->len / size;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (*(const u64 *)(array->buf + middle * size) > time)
			high = middle;
		else
			low = middle + 1;
	}
	return array->buf + low * size;
}

static inline int snapshot_array__by_time(const void *a, const void *b)
{
	return *(const u64 *)a < *(const u64 *)b ? -1 : *(const u64 *)a > *(const u64 *)b;
}

static inline void snapshot_array__sort(const struct strbuf *array, size_t size)
{
	if (array->len)
		qsort(array->buf, array->len / size, size, snapshot_array__by_time);
}

#endif /* __PERF_SNAPSHOT_BASE_ARRAY_H */

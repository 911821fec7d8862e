/* SPDX-License-Identifier: GPL-2.0 */
/* A hashmap from a pid, or another number, to a pointer. The owner of a map does the locking. */
#ifndef __PERF_SNAPSHOT_BASE_ID_MAP_H
#define __PERF_SNAPSHOT_BASE_ID_MAP_H

#include <stdlib.h>
#include <linux/kernel.h>

#include "util/hashmap.h"

/* A key for some bytes. This is FNV-1a with the 64-bit prime, and the caller's seed. */
static inline size_t snapshot_hash(const void *data, size_t size, size_t hash)
{
	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const unsigned char *)data)[i]) * 1099511628211ULL;
	return hash;
}

static inline size_t snapshot_id_map__hash(long key, void *ctx __maybe_unused)
{
	return key;
}

static inline bool snapshot_id_map__equal(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

static inline void snapshot_id_map__init(struct hashmap *table)
{
	hashmap__init(table, snapshot_id_map__hash, snapshot_id_map__equal, NULL);
}

static inline void *snapshot_id_map__find(const struct hashmap *table, long key)
{
	void *value;

	return hashmap__find(table, key, &value) ? value : NULL;
}

/* A missing key is added, with a value of @size zeroes. Returns NULL if memory ran out. */
static inline void *snapshot_id_map__findnew(struct hashmap *table, long key, size_t size)
{
	void *value = snapshot_id_map__find(table, key);

	if (value)
		return value;

	value = calloc(1, size);
	if (value && hashmap__add(table, key, value)) {
		free(value);
		return NULL;
	}
	return value;
}

/* Empty the map, and free() its values. It can be used again. */
static inline void snapshot_id_map__clear(struct hashmap *table)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry(table, entry, bucket)
		free(entry->pvalue);
	hashmap__clear(table);
}

#endif /* __PERF_SNAPSHOT_BASE_ID_MAP_H */

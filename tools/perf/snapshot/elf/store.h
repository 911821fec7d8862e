/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Compressed copies of files that perf-files has closed, in memory of a fixed size. The copy
 * that was used longest ago makes way for a new one. Any thread of that process may call these.
 */
#ifndef __PERF_SNAPSHOT_ELF_STORE_H
#define __PERF_SNAPSHOT_ELF_STORE_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

/* The most that one call may write. */
#define SNAPSHOT_STORE_CHUNK	(32 * 1024)

struct snapshot_stored;

/* The memory is resident from here on. Returns 0, or -ENOMEM. */
int snapshot_store__init(size_t size);

/* The most bytes, before compression, that are worth trying to store for one file. */
u64 snapshot_store__file_max(void);

/* Both return NULL, or a copy that stays until it is put. Only a named copy can be found. */
struct snapshot_stored *snapshot_store__new(void);
struct snapshot_stored *snapshot_store__get(u64 key);

/* Name a copy. An older copy with the same @key is dropped. */
void snapshot_stored__name(struct snapshot_stored *copy, u64 key);
void snapshot_stored__put(struct snapshot_stored *copy);

/* Have the copy of @key go before all others, since its file is open again. */
void snapshot_store__demote(u64 key);

/* Only its maker writes to a copy, before it is named. What is never written reads as zeroes. */
bool snapshot_stored__write(struct snapshot_stored *copy, const void *buf, size_t len, u64 offset);
bool snapshot_stored__read(struct snapshot_stored *copy, void *buf, size_t len, u64 offset);
u64 snapshot_stored__size(const struct snapshot_stored *copy);

#endif /* __PERF_SNAPSHOT_ELF_STORE_H */

// SPDX-License-Identifier: GPL-2.0
/* Chunks are chains of small blocks, so no order of arrivals can fragment the memory. */
#include <errno.h>
#include <pthread.h>
#include <linux/list.h>
#include <linux/zalloc.h>

#include "util/strbuf.h"
#include "snapshot/ring/compress.h"
#include "snapshot/elf/store.h"

#define BLOCK_SIZE	512

/* Symbol and unwind tables shrink to about a quarter. */
#define RATIO		4

/* A copy has at least this many blocks to its name, which bounds the number of copies. */
#define COPY_BLOCKS	16

struct chunk {
	u64 offset;
	u32 len, compressed;
	u32 first;
};

struct snapshot_stored {
	struct list_head node;
	u64 key, size;
	unsigned int users, nr_blocks;
	struct strbuf chunks;
};

static struct {
	pthread_mutex_t lock;		/* for all of this, and the copies' lists and users */
	struct list_head copies;	/* the first is the next to go */
	unsigned int nr_copies, nr_blocks, nr_free;
	u32 free, *next;
	char (*blocks)[BLOCK_SIZE];

	/* Names are read a few bytes at a time, so the last chunk is kept. */
	const struct chunk *cached;
	char plain[SNAPSHOT_STORE_CHUNK];
} store = { .lock = PTHREAD_MUTEX_INITIALIZER, .copies = LIST_HEAD_INIT(store.copies) };

#define for_each_chunk(copy, chunk)						\
	for (chunk = (const void *)(copy)->chunks.buf;				\
	     (const char *)chunk < (copy)->chunks.buf + (copy)->chunks.len; chunk++)

int snapshot_store__init(size_t size)
{
	const unsigned int nr = size / BLOCK_SIZE;

	store.blocks = snapshot_buffer__new(size);
	store.next = calloc(nr + 1, sizeof(*store.next));
	if (!store.blocks || !store.next)
		return -ENOMEM;

	for (unsigned int i = 0; i < nr; i++)
		store.next[i] = i + 1;
	store.nr_blocks = nr;
	store.nr_free = nr;
	return 0;
}

u64 snapshot_store__file_max(void)
{
	return (u64)store.nr_blocks / 2 * BLOCK_SIZE * RATIO;
}

static void delete_copy(struct snapshot_stored *copy)
{
	const struct chunk *chunk;

	for_each_chunk(copy, chunk) {
		u32 last = chunk->first;

		for (u32 done = BLOCK_SIZE; done < chunk->compressed; done += BLOCK_SIZE)
			last = store.next[last];
		store.next[last] = store.free;
		store.free = chunk->first;
	}
	store.nr_free += copy->nr_blocks;
	store.nr_copies--;
	store.cached = NULL;
	list_del(&copy->node);
	strbuf_release(&copy->chunks);
	free(copy);
}

static bool evict_one(void)
{
	struct snapshot_stored *copy;

	list_for_each_entry(copy, &store.copies, node) {
		if (!copy->users) {
			delete_copy(copy);
			return true;
		}
	}
	return false;
}

static struct snapshot_stored *find(u64 key)
{
	struct snapshot_stored *copy;

	list_for_each_entry_reverse(copy, &store.copies, node) {
		if (key && copy->key == key)
			return copy;
	}
	return NULL;
}

struct snapshot_stored *snapshot_store__new(void)
{
	struct snapshot_stored *copy = zalloc(sizeof(*copy));

	if (!copy)
		return NULL;

	copy->users = 1;
	pthread_mutex_lock(&store.lock);
	if (++store.nr_copies > store.nr_blocks / COPY_BLOCKS)
		evict_one();
	list_add_tail(&copy->node, &store.copies);
	pthread_mutex_unlock(&store.lock);
	return copy;
}

struct snapshot_stored *snapshot_store__get(u64 key)
{
	struct snapshot_stored *copy;

	pthread_mutex_lock(&store.lock);
	copy = find(key);
	if (copy) {
		copy->users++;
		list_move_tail(&copy->node, &store.copies);
	}
	pthread_mutex_unlock(&store.lock);
	return copy;
}

void snapshot_stored__name(struct snapshot_stored *copy, u64 key)
{
	struct snapshot_stored *old;

	pthread_mutex_lock(&store.lock);
	old = find(key);
	/* A copy in use cannot be freed. Without a key, its last put frees it. */
	if (old && old->users)
		old->key = 0;
	else if (old)
		delete_copy(old);
	copy->key = key;
	pthread_mutex_unlock(&store.lock);
}

void snapshot_stored__put(struct snapshot_stored *copy)
{
	if (!copy)
		return;

	pthread_mutex_lock(&store.lock);
	if (!--copy->users && !copy->key)
		delete_copy(copy);
	pthread_mutex_unlock(&store.lock);
}

void snapshot_store__demote(u64 key)
{
	struct snapshot_stored *copy;

	pthread_mutex_lock(&store.lock);
	copy = find(key);
	if (copy)
		list_move(&copy->node, &store.copies);
	pthread_mutex_unlock(&store.lock);
}

/* No one file may take more than half, or it would push all the others out. */
static bool add_chunk(struct snapshot_stored *copy, struct chunk chunk, const char *data)
{
	const unsigned int needed = DIV_ROUND_UP(chunk.compressed, BLOCK_SIZE);

	if (copy->nr_blocks + needed > store.nr_blocks / 2)
		return false;
	while (store.nr_free < needed) {
		if (!evict_one())
			return false;
	}

	chunk.first = store.free;
	if (strbuf_add(&copy->chunks, &chunk, sizeof(chunk)))
		return false;

	for (u32 done = 0; done < chunk.compressed; done += BLOCK_SIZE) {
		memcpy(store.blocks[store.free], data + done,
		       min_t(u32, chunk.compressed - done, BLOCK_SIZE));
		store.free = store.next[store.free];
	}
	store.nr_free -= needed;
	copy->nr_blocks += needed;
	copy->size = max(copy->size, chunk.offset + chunk.len);
	return true;
}

bool snapshot_stored__write(struct snapshot_stored *copy, const void *buf, size_t len, u64 offset)
{
	struct chunk chunk = { .offset = offset, .len = len };
	char compressed[SNAPSHOT_STORE_CHUNK];
	bool added;

	if (!len)
		return true;

	/* Compression is slow, so it is done before the lock is taken. */
	chunk.compressed = snapshot_compress(compressed, buf, len);
	pthread_mutex_lock(&store.lock);
	added = add_chunk(copy, chunk, chunk.compressed < len ? compressed : buf);
	pthread_mutex_unlock(&store.lock);
	return added;
}

static bool load_chunk(const struct chunk *chunk)
{
	char compressed[SNAPSHOT_STORE_CHUNK];
	char *to = chunk->compressed < chunk->len ? compressed : store.plain;
	u32 block = chunk->first;

	if (store.cached == chunk)
		return true;

	for (u32 done = 0; done < chunk->compressed; done += BLOCK_SIZE) {
		memcpy(to + done, store.blocks[block], BLOCK_SIZE);
		block = store.next[block];
	}
	store.cached = chunk;
	if (to == compressed &&
	    !snapshot_decompress(store.plain, chunk->len, to, chunk->compressed))
		store.cached = NULL;
	return store.cached;
}

bool snapshot_stored__read(struct snapshot_stored *copy, void *buf, size_t len, u64 offset)
{
	const struct chunk *chunk;
	bool read = true;

	memset(buf, 0, len);
	pthread_mutex_lock(&store.lock);
	for_each_chunk(copy, chunk) {
		const u64 from = max(offset, chunk->offset);
		const u64 to = min(offset + len, chunk->offset + chunk->len);

		if (from >= to)
			continue;

		read &= load_chunk(chunk);
		memcpy(buf + (from - offset), store.plain + (from - chunk->offset), to - from);
	}
	pthread_mutex_unlock(&store.lock);
	return read;
}

u64 snapshot_stored__size(const struct snapshot_stored *copy)
{
	return copy->size;
}

// SPDX-License-Identifier: GPL-2.0
/* Cutting whole records out of a backward ring. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <linux/compiler.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "snapshot/ring/repair.h"
#include "snapshot/ring/window.h"

static void *map_buffer(size_t size, int flags)
{
	/* mmap() refuses a length of 0. */
	void *buf = mmap(NULL, size ?: 1, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

	if (buf == MAP_FAILED)
		return NULL;

	/* After a fork() every page would fault once more, to be unshared. */
	madvise(buf, size, MADV_DONTFORK);
	return buf;
}

/*
 * Memory that is resident from the start. A snapshot is taken when the machine
 * is in trouble, which is no time for page faults; and what is returned goes
 * back to the system, not to a malloc() arena.
 */
void *snapshot_buffer__new(size_t size)
{
	return map_buffer(size, size ? MAP_POPULATE : 0);
}

void snapshot_buffer__delete(void *buf, size_t size)
{
	if (buf)
		munmap(buf, size ?: 1);
}

struct snapshot_spare *snapshot_spare__new(size_t size)
{
	struct snapshot_spare *spare = malloc(sizeof(*spare));

	if (!spare)
		return NULL;

	spare->refs = 1;
	spare->size = size;
	spare->buf = map_buffer(size, 0);
	if (!spare->buf) {
		free(spare);
		return NULL;
	}

	/* Each snapshot passes over this three times, and now there is time for huge pages. */
	madvise(spare->buf, size, MADV_HUGEPAGE);
	memset(spare->buf, 0, size);
	return spare;
}

void snapshot_spare__put(struct snapshot_spare *spare)
{
	if (spare && !__atomic_sub_fetch(&spare->refs, 1, __ATOMIC_ACQ_REL)) {
		snapshot_buffer__delete(spare->buf, spare->size);
		free(spare);
	}
}

struct snapshot_window *snapshot_window__new(size_t size, struct snapshot_spare *spare)
{
	struct snapshot_window *window = zalloc(sizeof(*window));

	if (!window)
		return NULL;

	/*
	 * With one reference, only the ring has the spare. Acquiring the count orders the new
	 * window's writes after the last one's reads, which refcount_read() would not.
	 */
	if (spare && size <= spare->size && __atomic_load_n(&spare->refs, __ATOMIC_ACQUIRE) == 1) {
		__atomic_add_fetch(&spare->refs, 1, __ATOMIC_RELAXED);
		window->spare = spare;
	}
	window->buf = window->spare ? spare->buf : snapshot_buffer__new(size);
	if (!window->buf) {
		free(window);
		return NULL;
	}
	INIT_LIST_HEAD(&window->node);
	window->buf_size = size;
	/* A backward ring gives its newest record first, so the buffer fills from its end. */
	window->data = window->buf + size;
	return window;
}

struct snapshot_window *snapshot_window__join(const struct snapshot_window *first,
					      const struct snapshot_window *second)
{
	struct snapshot_window *both = memdup(first, sizeof(*first));
	const size_t len = first->len + second->len;
	char *buf = snapshot_buffer__new(len);

	if (!both || !buf) {
		snapshot_buffer__delete(buf, len);
		free(both);
		return NULL;
	}

	memcpy(mempcpy(buf, first->data, first->len), second->data, second->len);
	INIT_LIST_HEAD(&both->node);
	both->compressed = NULL;
	both->spare = NULL;
	both->buf = buf;
	both->buf_size = len;
	both->data = buf;
	both->len = len;
	both->end = second->end;
	both->shrunk += second->shrunk;
	return both;
}

void snapshot_window__drop_buffer(struct snapshot_window *window)
{
	if (window->spare)
		snapshot_spare__put(window->spare);
	else
		snapshot_buffer__delete(window->buf, window->buf_size);
	window->spare = NULL;
	window->buf = NULL;
	window->data = NULL;
}

void snapshot_window__delete(struct snapshot_window *window)
{
	snapshot_window__drop_buffer(window);
	if (window->compressed && refcount_dec_and_test(&window->compressed->refs))
		free(window->compressed);
	list_del(&window->node);
	free(window);
}

void snapshot_windows__delete(struct list_head *windows)
{
	struct snapshot_window *window, *next;

	list_for_each_entry_safe(window, next, windows, node)
		snapshot_window__delete(window);
}

static void copy_out(char *to, const char *ring, size_t ring_size, size_t offset, size_t size)
{
	const size_t before_edge = min(ring_size - offset, size);

	memcpy(to, ring + offset, before_edge);
	if (size > before_edge)
		memcpy(to + before_edge, ring, size - before_edge);
}

/* Returns the repaired header, of size 0 on failure. @scratch has room for @limit bytes. */
static struct perf_event_header repair(char *scratch, const char *ring, size_t ring_size,
				       size_t offset, size_t limit, struct evlist *evlist)
{
	const size_t len = min_t(size_t, limit, UINT16_MAX + 1) & ~(sizeof(u64) - 1);
	union perf_event *event = (void *)scratch;

	copy_out(scratch, ring, ring_size, offset, len);
	return snapshot_record__repair(event, len, evlist) ? event->header :
							   (struct perf_event_header){ };
}

void snapshot_window__fill(struct snapshot_window *window, const char *ring, size_t ring_size,
			   size_t offset, size_t limit, struct evlist *evlist)
{
	char *out = window->data;
	bool damaged = false;

	limit = min(limit, (size_t)(out - window->buf));
	while (limit >= sizeof(struct perf_event_header)) {
		/* The kernel may be overwriting this header, so it is loaded exactly once. */
		const u64 word = __atomic_load_n((const u64 *)(ring + offset), __ATOMIC_RELAXED);
		struct perf_event_header header;

		memcpy(&header, &word, sizeof(header));
		if (unlikely(!snapshot_header__is_sound(header))) {
			const bool lost = snapshot_header__is_lost(header);

			header = repair(out - round_down(limit, sizeof(u64)), ring, ring_size,
					offset, limit, evlist);

			/* The oldest record may merely be cut off, which is no loss. */
			damaged = !header.size && (!lost || limit > UINT16_MAX);
		}
		if (!header.size || header.size > limit)
			break;

		/* The next address depends on this load, so say what is coming. */
		__builtin_prefetch(ring + offset + 2048);
		__builtin_prefetch(ring + offset + 2048 + 64);
		__builtin_prefetch(out - 2048, 1);
		__builtin_prefetch(out - 2048 - 64, 1);
		out -= header.size;
		copy_out(out, ring, ring_size, offset, header.size);
		/* The header may have changed since; the copy needs the size used here. */
		memcpy(out, &header, sizeof(header));
		offset += header.size;
		offset -= offset >= ring_size ? ring_size : 0;
		limit -= header.size;
	}
	window->len += window->data - out;
	window->data = out;

	/* Where all that was written was to be taken, no record is cut off. */
	if (damaged || window->len + limit == window->end - window->after)
		window->unparsed = limit;
}

/* Writers nest: a task's, a soft interrupt's, a hard one's and an NMI's. */
u64 snapshot_window__in_flight(const struct snapshot_window *window)
{
	const unsigned int contexts = 4;
	union perf_event *event;
	u16 largest = 0;

	snapshot_window__for_each(window, event)
		largest = max(largest, event->header.size);
	return contexts * largest;
}

void snapshot_window__keep_newest(struct snapshot_window *window, u64 limit)
{
	window->unparsed = min(window->unparsed, limit > window->len ? limit - window->len : 0);
	while (window->len > limit) {
		size_t size = ((struct perf_event_header *)window->data)->size;

		window->data += size;
		window->len -= size;
	}
}

void snapshot_window__keep_oldest(struct snapshot_window *window, u64 limit)
{
	union perf_event *event;
	size_t len = 0;

	if (window->len <= limit)
		return;

	snapshot_window__for_each(window, event) {
		if (len + event->header.size > limit)
			break;
		len += event->header.size;
	}
	window->end -= window->len - len;
	window->len = len;
}

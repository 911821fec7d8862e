// SPDX-License-Identifier: GPL-2.0
/* Compressing windows. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/string.h>
#ifdef HAVE_ZSTD_SUPPORT
#include <zstd.h>
#endif

#include "snapshot/ring/compress.h"

#ifdef HAVE_ZSTD_SUPPORT
#define LEVEL	1

static size_t squeeze(void *to, size_t room, const void *from, size_t len)
{
	size_t size = ZSTD_compress(to, room, from, len, LEVEL);

	return ZSTD_isError(size) ? len : size;
}

static bool expand(void *to, size_t len, const void *from, size_t size)
{
	return ZSTD_decompress(to, len, from, size) == len;
}
#else
static size_t squeeze(void *to __maybe_unused, size_t room __maybe_unused,
		      const void *from __maybe_unused, size_t len)
{
	return len;
}

static bool expand(void *to __maybe_unused, size_t len __maybe_unused,
		   const void *from __maybe_unused, size_t size __maybe_unused)
{
	return false;
}
#endif

/* What does not get smaller is stored as it is, with size equal to len. */
int snapshot_window__pack(struct snapshot_window *window)
{
	struct snapshot_packed *packed = malloc(sizeof(*packed) + window->len);

	if (!packed)
		return -ENOMEM;

	refcount_set(&packed->refs, 1);
	packed->len = window->len;
	packed->size = squeeze(packed->data, window->len, window->data, window->len);
	if (packed->size == packed->len)
		memcpy(packed->data, window->data, window->len);

	window->packed = realloc(packed, sizeof(*packed) + packed->size) ?: packed;
	snapshot_window__drop_buffer(window);
	return 0;
}

size_t snapshot_window__packed_size(const struct snapshot_window *window)
{
	return sizeof(*window) + sizeof(*window->packed) + window->packed->size;
}

struct snapshot_window *snapshot_window__share(const struct snapshot_window *window)
{
	struct snapshot_window *copy = memdup(window, sizeof(*window));

	if (copy) {
		INIT_LIST_HEAD(&copy->node);
		refcount_inc(&copy->packed->refs);
	}
	return copy;
}

int snapshot_window__load(struct snapshot_window *window)
{
	const struct snapshot_packed *packed = window->packed;

	if (!packed)
		return 0;

	window->buf = snapshot_buffer__new(packed->len);
	if (!window->buf)
		return -ENOMEM;

	window->buf_size = packed->len;
	window->data = window->buf;
	window->len = packed->len;
	if (packed->size == packed->len)
		memcpy(window->data, packed->data, packed->len);
	else if (!expand(window->data, packed->len, packed->data, packed->size))
		return -EIO;
	return 0;
}

void snapshot_window__unload(struct snapshot_window *window)
{
	if (window->packed)
		snapshot_window__drop_buffer(window);
}

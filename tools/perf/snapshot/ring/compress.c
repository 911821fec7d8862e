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

size_t snapshot_compress(void *to, const void *from, size_t len)
{
	size_t size = ZSTD_compress(to, len, from, len, LEVEL);

	return ZSTD_isError(size) ? len : size;
}

bool snapshot_decompress(void *to, size_t len, const void *from, size_t size)
{
	return ZSTD_decompress(to, len, from, size) == len;
}
#else
size_t snapshot_compress(void *to __maybe_unused, const void *from __maybe_unused, size_t len)
{
	return len;
}

bool snapshot_decompress(void *to __maybe_unused, size_t len __maybe_unused,
			 const void *from __maybe_unused, size_t size __maybe_unused)
{
	return false;
}
#endif

int snapshot_window__store(struct snapshot_window *window, bool compress)
{
	struct snapshot_compressed *compressed = malloc(sizeof(*compressed) + window->len);

	if (!compressed)
		return -ENOMEM;

	refcount_set(&compressed->refs, 1);
	compressed->len = window->len;
	compressed->size = window->len;
	if (compress)
		compressed->size = snapshot_compress(compressed->data, window->data, window->len);
	if (compressed->size == compressed->len)
		memcpy(compressed->data, window->data, window->len);

	/* If shrinking fails, the larger block is still valid. */
	window->compressed = realloc(compressed, sizeof(*compressed) + compressed->size) ?:
			     compressed;
	snapshot_window__drop_buffer(window);
	return 0;
}

size_t snapshot_window__compressed_size(const struct snapshot_window *window)
{
	return sizeof(*window) + sizeof(*window->compressed) + window->compressed->size;
}

struct snapshot_window *snapshot_window__share(const struct snapshot_window *window)
{
	struct snapshot_window *copy = memdup(window, sizeof(*window));

	if (copy) {
		INIT_LIST_HEAD(&copy->node);
		refcount_inc(&copy->compressed->refs);
	}
	return copy;
}

int snapshot_window__load(struct snapshot_window *window)
{
	const struct snapshot_compressed *compressed = window->compressed;

	if (!compressed)
		return 0;

	window->buf = snapshot_buffer__new(compressed->len);
	if (!window->buf)
		return -ENOMEM;

	window->buf_size = compressed->len;
	window->data = window->buf;
	window->len = compressed->len;
	if (compressed->size == compressed->len)
		memcpy(window->data, compressed->data, compressed->len);
	else if (!snapshot_decompress(window->data, compressed->len, compressed->data,
				      compressed->size))
		return -EIO;
	return 0;
}

void snapshot_window__unload(struct snapshot_window *window)
{
	if (window->compressed)
		snapshot_window__drop_buffer(window);
}

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The bytes of a file, from a descriptor or from a copy in the store. A file that another user
 * can write is read only through these. It is never mapped: its owner could shorten it, which
 * would be a SIGBUS, and a fault on a hole in a memfd allocates memory.
 */
#ifndef __PERF_SNAPSHOT_ELF_IMAGE_H
#define __PERF_SNAPSHOT_ELF_IMAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

struct snapshot_stored;

struct snapshot_image {
	int fd;				/* the file, or -1 */
	struct snapshot_stored *stored;	/* the file's copy if @fd is -1; or NULL */
	u64 size;			/* nothing past this is read, even if the file has grown */
};

/* Each takes over what it is given, which may be -1 or NULL. */
struct snapshot_image snapshot_image__of_file(int fd);
struct snapshot_image snapshot_image__of_stored(struct snapshot_stored *stored);
void snapshot_image__close(struct snapshot_image *image);

static inline bool snapshot_image__exists(const struct snapshot_image *image)
{
	return image->fd >= 0 || image->stored;
}

static inline bool snapshot_image__has(const struct snapshot_image *image, u64 offset, u64 len)
{
	return offset <= image->size && len <= image->size - offset;
}

/* Returns whether all of it was there. */
bool snapshot_image__read(const struct snapshot_image *image, void *buf, size_t len, u64 offset);

/* Text that ends at @end or a NUL, or is cut to fit. Returns its length, or 0. */
size_t snapshot_image__read_text(const struct snapshot_image *image, char *buf, size_t size,
				 u64 offset, char end);

/* These return 0; -ESTALE if @from cannot be read; or why @to cannot be written. */
int snapshot_image__write(struct snapshot_image *to, const void *buf, size_t len, u64 offset);
int snapshot_image__copy(struct snapshot_image *to, u64 to_offset,
			 const struct snapshot_image *from, u64 offset, u64 len);

#endif /* __PERF_SNAPSHOT_ELF_IMAGE_H */

// SPDX-License-Identifier: GPL-2.0
/* Reading and writing a file or its stored copy alike. */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <sys/stat.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "snapshot/elf/image.h"
#include "snapshot/elf/store.h"

/* Most names are shorter than this, so one read is usually enough. */
#define TEXT_STEP	256

struct snapshot_image snapshot_image__of_file(int fd)
{
	struct stat st;

	return (struct snapshot_image){ fd, NULL, fstat(fd, &st) ? 0 : st.st_size };
}

struct snapshot_image snapshot_image__of_stored(struct snapshot_stored *stored)
{
	return (struct snapshot_image){ -1, stored, stored ? snapshot_stored__size(stored) : 0 };
}

void snapshot_image__close(struct snapshot_image *image)
{
	if (image->fd >= 0)
		close(image->fd);
	snapshot_stored__put(image->stored);
	*image = (struct snapshot_image){ .fd = -1 };
}

bool snapshot_image__read(const struct snapshot_image *image, void *buf, size_t len, u64 offset)
{
	if (!snapshot_image__has(image, offset, len))
		return false;
	if (image->stored)
		return snapshot_stored__read(image->stored, buf, len, offset);
	return preadn(image->fd, buf, len, offset) == (ssize_t)len;
}

size_t snapshot_image__read_text(const struct snapshot_image *image, char *buf, size_t size,
				 u64 offset, char end)
{
	const char ends[] = { end, '\0' };
	size_t len = 0;

	*buf = '\0';
	while (len < size - 1 && offset + len < image->size) {
		size_t step = min_t(size_t, size - 1 - len, TEXT_STEP), text;

		step = min_t(u64, step, image->size - offset - len);
		if (!snapshot_image__read(image, buf + len, step, offset + len))
			return 0;

		buf[len + step] = '\0';
		text = strcspn(buf + len, ends);
		len += text;
		buf[len] = '\0';
		if (text < step)
			break;
	}
	return len;
}

static int write_chunk(struct snapshot_image *to, const void *buf, size_t len, u64 offset)
{
	ssize_t written;

	if (to->stored)
		return snapshot_stored__write(to->stored, buf, len, offset) ? 0 : -EFBIG;

	written = pwrite(to->fd, buf, len, offset);
	if (written < 0)
		return -errno;
	return (size_t)written == len ? 0 : -ENOSPC;
}

int snapshot_image__write(struct snapshot_image *to, const void *buf, size_t len, u64 offset)
{
	int err = 0;

	for (size_t done = 0; !err && done < len; done += SNAPSHOT_STORE_CHUNK)
		err = write_chunk(to, buf + done, min_t(size_t, len - done, SNAPSHOT_STORE_CHUNK),
				  offset + done);
	to->size = max(to->size, offset + len);
	return err;
}

int snapshot_image__copy(struct snapshot_image *to, u64 to_offset,
			 const struct snapshot_image *from, u64 offset, u64 len)
{
	char buf[SNAPSHOT_STORE_CHUNK];
	int err = 0;

	for (u64 done = 0; !err && done < len; done += sizeof(buf)) {
		const size_t step = min_t(u64, len - done, sizeof(buf));

		if (!snapshot_image__read(from, buf, step, offset + done))
			return -ESTALE;

		/* A hole stays one. The end is written to give the copy its size. */
		if (done + step == len || memchr_inv(buf, 0, step))
			err = snapshot_image__write(to, buf, step, to_offset + done);
	}
	return err;
}

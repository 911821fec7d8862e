/* SPDX-License-Identifier: GPL-2.0 */
/* What a region has held, read from the kernel or from a file. None of it is trusted. */
#ifndef __PERF_SNAPSHOT_PERSIST_IMAGE_H
#define __PERF_SNAPSHOT_PERSIST_IMAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/perf_persist.h>

struct snapshot_region_image {
	char *data;
	size_t size;
	/* Its offsets are within @size. Its status is as of a live claim, if it was damaged. */
	struct perf_persist_header header;
};

/*
 * @fd is the region, a copy of it, a vmcore, or all of a machine's memory. Returns -ENODATA if it
 * has no image, -EBADMSG if the header is damaged, -EPROTO if it is too new, and -EMEDIUMTYPE for
 * a vmcore that is not ELF.
 */
int snapshot_region_image__read(struct snapshot_region_image *image, int fd);

void snapshot_region_image__exit(struct snapshot_region_image *image);

/* Returns NULL at the end. @sound says whether its ring is within the image. */
const struct perf_persist_slot *
snapshot_region_image__slot(const struct snapshot_region_image *image, u32 index, bool *sound);

#endif /* __PERF_SNAPSHOT_PERSIST_IMAGE_H */

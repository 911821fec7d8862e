/* SPDX-License-Identifier: GPL-2.0 */
/* Making an ordinary snapshot of an image. */
#ifndef __PERF_SNAPSHOT_PERSIST_RECOVERY_H
#define __PERF_SNAPSHOT_PERSIST_RECOVERY_H

#include "snapshot/binaries/registry.h"

struct snapshot_region_image;

/*
 * Write it to @fd, and have @registry, which is new, save its symbols. Returns -EINVAL if the notes
 * are too damaged, -EPROTO if they are too new, and -ENODATA if the recorder had yet to write any.
 */
int snapshot_region_image__recover(const struct snapshot_region_image *image,
				   struct snapshot_registry *registry, int fd);

#endif /* __PERF_SNAPSHOT_PERSIST_RECOVERY_H */

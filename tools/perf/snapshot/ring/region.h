/* SPDX-License-Identifier: GPL-2.0 */
/* The patched kernel's region of memory that outlasts it. Any thread may call. */
#ifndef __PERF_SNAPSHOT_RING_REGION_H
#define __PERF_SNAPSHOT_RING_REGION_H

#include <stddef.h>
#include <linux/types.h>

#define SNAPSHOT_REGION_PARAMETER	"reserve_mem=%s:2M:perf"

/* Returns its descriptor. -ENOTTY is from a kernel that has none, and -ENODEV without one. */
int snapshot_region__open(void);

/* Why that has failed, and what would help. */
const char *snapshot_region__problem(int err);

u64 snapshot_region__size(int region);

/* What the header and the slots for @nr_rings take. */
u64 snapshot_region__overhead(unsigned int nr_rings);

/* Lay it out, and find where the notes begin. Returns -EEXIST if it holds an image. */
int snapshot_region__claim(int region, unsigned int nr_rings, u64 notes_size, u64 *notes);

/* Have the ring that the event @fd maps next in the region. */
int snapshot_region__place(int region, int fd, size_t size, int group);

/* Its rings must have been closed. */
int snapshot_region__wipe(int region);

#endif /* __PERF_SNAPSHOT_RING_REGION_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_RING_WINDOW_H
#define __PERF_SNAPSHOT_RING_WINDOW_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/refcount.h>
#include <linux/types.h>
#include <perf/event.h>

/* Where a ring's records come from. */
struct snapshot_place {
	int lane;	/* 0, or the number of a --snapshot-ring */
	int cpu;	/* -1 for a ring that follows a thread */
	pid_t tid;	/* -1 for a ring that belongs to a CPU */
};

/* A buffer that a ring lends to one window at a time. Either may outlive the other. */
struct snapshot_spare {
	refcount_t refs;
	char *buf;
	size_t size;
};

struct snapshot_compressed {
	refcount_t refs;
	size_t len, size;	/* before and after */
	char data[];
};

struct snapshot_extent {
	u64 first, last;	/* times */
	u64 records;
	bool losses;		/* some are the kernel's reports of a loss */
};

/*
 * A run of whole records from one ring, oldest first. A position counts the
 * bytes that were ever written to the ring, so the run is [end - len, end).
 */
struct snapshot_window {
	struct list_head node;
	struct snapshot_place place;
	u64 ring_id;
	size_t ring_size;
	u64 born;	/* when the ring was made */
	u64 after;	/* the end of the previous window of the ring, or 0 */
	u64 end;
	char *data;
	size_t len;
	u64 overrun;	/* older bytes that writers destroyed during the copy */
	u64 unwanted;	/* bytes that the ring had, but that were over the limit */
	struct snapshot_extent extent;
	struct snapshot_compressed *compressed;	/* the records, while data is NULL */
	char *buf;
	size_t buf_size;
	struct snapshot_spare *spare;	/* that buf belongs to, or NULL */
};

#define snapshot_window__for_each(window, event)				\
	for (event = (void *)(window)->data;					\
	     (char *)event < (window)->data + (window)->len;			\
	     event = (void *)event + event->header.size)

/* A CPU's ring is for every thread. */
static inline struct snapshot_place snapshot_place(int lane, int cpu, pid_t tid)
{
	return (struct snapshot_place){ lane, cpu, cpu < 0 ? tid : -1 };
}

static inline bool snapshot_place__equal(const struct snapshot_place *a,
					 const struct snapshot_place *b)
{
	return a->lane == b->lane && a->cpu == b->cpu && a->tid == b->tid;
}

static inline void snapshot_extent__add(struct snapshot_extent *extent, u64 time)
{
	extent->first = extent->records++ ? min(extent->first, time) : time;
	extent->last = max(extent->last, time);
}

void *snapshot_buffer__new(size_t size);
void snapshot_buffer__delete(void *buf, size_t size);

struct snapshot_spare *snapshot_spare__new(size_t size);
void snapshot_spare__put(struct snapshot_spare *spare);

struct snapshot_window *snapshot_window__new(size_t size, struct snapshot_spare *spare);
void snapshot_window__drop_buffer(struct snapshot_window *window);
void snapshot_window__delete(struct snapshot_window *window);
void snapshot_windows__delete(struct list_head *windows);

void snapshot_window__fill(struct snapshot_window *window, const char *ring, size_t ring_size,
			   size_t offset, size_t limit);
void snapshot_window__keep_newest(struct snapshot_window *window, u64 limit);
void snapshot_window__keep_oldest(struct snapshot_window *window, u64 limit);

#endif /* __PERF_SNAPSHOT_RING_WINDOW_H */

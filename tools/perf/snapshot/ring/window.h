/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A window is a run of whole records that were copied out of one ring, oldest first. A
 * position counts the bytes that were ever written to a ring. A window belongs to one
 * thread at a time.
 */
#ifndef __PERF_SNAPSHOT_RING_WINDOW_H
#define __PERF_SNAPSHOT_RING_WINDOW_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/refcount.h>
#include <linux/types.h>
#include <perf/event.h>

struct evlist;

/**
 * struct snapshot_place - Where a ring's records come from
 * @group: which of the sets of rings for that CPU or thread
 * @cpu: -1 for a ring that follows a thread
 * @tid: -1 for a ring that belongs to a CPU
 */
struct snapshot_place {
	int group;
	int cpu;
	pid_t tid;
};

/**
 * struct snapshot_spare - A buffer that a ring lends to one window at a time
 * @refs: the ring's and the window's. Either may outlive the other.
 * @buf: the buffer
 * @size: its size
 */
struct snapshot_spare {
	refcount_t refs;
	char *buf;
	size_t size;
};

/**
 * struct snapshot_compressed - Records that several windows may share
 * @refs: one for each window
 * @len: their size
 * @size: that of @data. Equal to @len if they did not get smaller.
 * @data: the records
 */
struct snapshot_compressed {
	refcount_t refs;
	size_t len, size;
	char data[];
};

/**
 * struct snapshot_extent - What some records span
 * @first: the earliest time
 * @last: the latest
 * @records: how many
 * @disorder: the most by which one is older than another before it
 * @losses: some are the kernel's reports of a loss, or could not be parsed
 */
struct snapshot_extent {
	u64 first, last;
	u64 records;
	u64 disorder;
	bool losses;
};

/**
 * struct snapshot_window - The records from position @end - @len up to @end
 * @node: in its owner's list
 * @place: the ring's
 * @ring_id: likewise
 * @ring_size: likewise
 * @born: when the ring was made
 * @after: the end of the previous window of the ring, or 0
 * @end: the position after its last record
 * @data: the records
 * @len: their size
 * @overrun: older bytes that writers destroyed during the copy
 * @unparsed: older bytes that are behind a record which could not be repaired
 * @unwanted: bytes that the ring had, but that were over the limit
 * @aftermath: it follows what the snapshot had before, so a limit has kept its oldest bytes
 * @extent: once it has been surveyed
 * @compressed: the records, while data is NULL
 * @buf: what @data points into
 * @buf_size: its size
 * @spare: that buf belongs to, or NULL
 */
struct snapshot_window {
	struct list_head node;
	struct snapshot_place place;
	u64 ring_id;
	size_t ring_size;
	u64 born;
	u64 after;
	u64 end;
	char *data;
	size_t len;
	u64 overrun;
	u64 unparsed;
	u64 unwanted;
	bool aftermath;
	struct snapshot_extent extent;
	struct snapshot_compressed *compressed;
	char *buf;
	size_t buf_size;
	struct snapshot_spare *spare;
};

#define snapshot_window__for_each(window, event)				\
	for (event = (void *)(window)->data;					\
	     (char *)event < (window)->data + (window)->len;			\
	     event = (void *)event + event->header.size)

/* @tid counts only if @cpu is -1. */
static inline struct snapshot_place snapshot_place(int group, int cpu, pid_t tid)
{
	return (struct snapshot_place){ group, cpu, cpu < 0 ? tid : -1 };
}

static inline bool snapshot_place__equal(const struct snapshot_place *a,
					 const struct snapshot_place *b)
{
	return a->group == b->group && a->cpu == b->cpu && a->tid == b->tid;
}

static inline void snapshot_extent__add(struct snapshot_extent *extent, u64 time)
{
	extent->first = extent->records++ ? min(extent->first, time) : time;
	extent->last = max(extent->last, time);
}

/* Allocate memory that is resident from the start. */
void *snapshot_buffer__new(size_t size);

void snapshot_buffer__delete(void *buf, size_t size);

/* It begins with one reference. */
struct snapshot_spare *snapshot_spare__new(size_t size);

void snapshot_spare__put(struct snapshot_spare *spare);

/*
 * Make an empty window, which borrows @spare if that is free. Callers that offer the same @spare
 * must take turns.
 */
struct snapshot_window *snapshot_window__new(size_t size, struct snapshot_spare *spare);

/* Free a window's records, or give their buffer back. */
void snapshot_window__drop_buffer(struct snapshot_window *window);

/* This also takes it off its list. */
void snapshot_window__delete(struct snapshot_window *window);

void snapshot_windows__delete(struct list_head *windows);

/*
 * Copy at most @limit bytes of a backward ring's newest records, from @offset, reversed and in
 * front of those that the window has. With @evlist, damaged records are repaired. The ring may be
 * live, and its oldest records rubbish by the time they are read. Each size is read once and
 * stored as read, so the copy can be walked in any case; snapshot_window__keep_newest() then drops
 * what is not to be trusted.
 */
void snapshot_window__fill(struct snapshot_window *window, const char *ring, size_t ring_size,
			   size_t offset, size_t limit, struct evlist *evlist);

void snapshot_window__keep_newest(struct snapshot_window *window, u64 limit);
void snapshot_window__keep_oldest(struct snapshot_window *window, u64 limit);

#endif /* __PERF_SNAPSHOT_RING_WINDOW_H */

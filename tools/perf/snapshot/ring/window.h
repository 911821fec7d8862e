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

/* Where a ring's records come from. */
struct snapshot_place {
	int group;	/* which of the sets of rings for that CPU or thread */
	int cpu;	/* -1 for a ring that follows a thread */
	pid_t tid;	/* -1 for a ring that belongs to a CPU */
};

/* A buffer that a ring lends to one window at a time. */
struct snapshot_spare {
	unsigned int refs;	/* the ring's and the window's. Either may outlive the other. */
	char *buf;
	size_t size;
};

/* Records that several windows may share. */
struct snapshot_compressed {
	refcount_t refs;	/* one for each window */
	size_t len;		/* the size of the records */
	size_t size;		/* the size of @data. Equal to @len if compression did not help. */
	char data[];
};

/* What some records span. */
struct snapshot_extent {
	u64 first;	/* the earliest time */
	u64 last;	/* the latest time */
	u64 records;
	u64 disorder;	/* the most by which a record is older than one before it */
	bool losses;	/* some are the kernel's reports of a loss, or could not be parsed */
};

/* The records from position snapshot_window__begin() up to @end. */
struct snapshot_window {
	struct list_head node;		/* in its owner's list */
	struct snapshot_place place;	/* whose records the ring gets */
	u64 ring_id;
	size_t ring_size;
	u64 born;			/* when the ring was made */
	u64 after;			/* the end of the previous window of the ring, or 0 */
	u64 end;			/* the position after its last record */
	char *data;
	size_t len;			/* the size of the records */
	u64 overrun;			/* older bytes that writers destroyed during the copy */
	u64 unparsed;	/* older bytes that are behind a record which could not be repaired */
	u64 unwanted;			/* bytes that the ring had, but that were over the limit */
	u64 shrunk;			/* by how much unwinding has made the records smaller */
	u64 since;	/* it has all of the ring's records that are later than this; or 0 */
	u64 serial;			/* counts the windows that a capture has kept */
	bool open;			/* it is kept as it is, to be joined with the next */
	bool unwound;			/* a sample without a copy of its stack has its chain */
	/* It follows what the snapshot had before, so a limit has kept its oldest bytes. */
	bool aftermath;
	struct snapshot_extent extent;	/* once it has been surveyed */
	struct snapshot_compressed *compressed;	/* the records, while data is NULL */
	char *buf;			/* what @data points into */
	size_t buf_size;
	struct snapshot_spare *spare;	/* the owner of @buf, or NULL */
};

#define snapshot_window__for_each(window, event)				\
	for (event = (void *)(window)->data;					\
	     (char *)event < (window)->data + (window)->len;			\
	     event = (void *)event + event->header.size)

static inline u64 snapshot_window__begin(const struct snapshot_window *window)
{
	return window->end - window->len - window->shrunk;
}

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

/* A new window with the records of both, which are loaded. @second begins where @first ends. */
struct snapshot_window *snapshot_window__join(const struct snapshot_window *first,
					      const struct snapshot_window *second);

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

/* How much of its ring writers may have spoilt who have not ended, going by its records. */
u64 snapshot_window__in_flight(const struct snapshot_window *window);

void snapshot_window__keep_newest(struct snapshot_window *window, u64 limit);
void snapshot_window__keep_oldest(struct snapshot_window *window, u64 limit);

#endif /* __PERF_SNAPSHOT_RING_WINDOW_H */

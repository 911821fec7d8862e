/* SPDX-License-Identifier: GPL-2.0 */
/* The task and the time of a record. There is no state. */
#ifndef __PERF_SNAPSHOT_EVENTS_STAMP_H
#define __PERF_SNAPSHOT_EVENTS_STAMP_H

#include <stdlib.h>
#include <string.h>
#include <linux/compiler.h>
#include <linux/types.h>
#include <perf/event.h>

struct evlist;

/* What a record's sample_id trailer says, whatever its layout was. */
struct snapshot_stamp {
	u32 pid;
	u32 tid;
	u64 time;	/* 0: true since before anything in the file */
	u32 cpu;
	u32 reserved;	/* padding */
	u64 id;		/* of the event that wrote it; 0 if that is not in the file */
};

/* Takes a sideband record without its trailer. A non-zero return stops the walk. */
typedef int (*snapshot_entry_fn)(void *arg, const union perf_event *event,
				 const struct snapshot_stamp *stamp);

/* A sideband record as the task history keeps it. */
struct snapshot_entry {
	struct snapshot_stamp stamp;	/* in place of its trailer */
	union perf_event event;		/* the record. Only header.size bytes exist. */
};

static inline size_t snapshot_entry__size(const union perf_event *event)
{
	return sizeof(struct snapshot_stamp) + event->header.size;
}

static inline void snapshot_entry__set(void *entry, const union perf_event *event,
				       const struct snapshot_stamp *stamp)
{
	memcpy(entry, stamp, sizeof(*stamp));
	memcpy(entry + sizeof(*stamp), event, event->header.size);
}

/* The fields that all of our samples have in one place. */
struct snapshot_sample_start {
	u64 ip;
	u32 pid;
	u32 tid;
	u64 time;
};

#define SNAPSHOT_PLAIN_SAMPLE_TYPE	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | \
					 PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)

/* A SNAPSHOT_PLAIN_SAMPLE_TYPE sample with raw data, as the recorder synthesizes it. */
struct snapshot_raw_sample {
	struct perf_event_header header;
	u64 id;
	struct snapshot_sample_start start;	/* its task and its time */
	u32 cpu;
	u32 reserved;				/* padding */
	u32 raw_size;				/* of what follows */
	u8 raw[];
};

/* Where struct snapshot_sample_start is in the samples. */
size_t snapshot_sample_start__offset(struct evlist *evlist);

/* Find the task and the time of any record that an event wrote. On an error they are zeroes. */
int snapshot_record__stamp(struct evlist *evlist, union perf_event *event,
			   struct snapshot_stamp *stamp);

/* A record's task and time, without parsing. @offset is from snapshot_sample_start__offset(). */
static inline struct snapshot_sample_start
snapshot_record__quick_stamp(struct evlist *evlist, size_t offset, union perf_event *event)
{
	struct snapshot_stamp stamp;

	if (likely(event->header.type == PERF_RECORD_SAMPLE))
		return *(const struct snapshot_sample_start *)((void *)event + offset);

	snapshot_record__stamp(evlist, event, &stamp);
	return (struct snapshot_sample_start){ 0, stamp.pid, stamp.tid, stamp.time };
}

static inline bool snapshot_record__is_loss(const union perf_event *event)
{
	return event->header.type == PERF_RECORD_LOST ||
	       event->header.type == PERF_RECORD_LOST_SAMPLES ||
	       event->header.type == PERF_RECORD_THROTTLE;
}

#endif /* __PERF_SNAPSHOT_EVENTS_STAMP_H */

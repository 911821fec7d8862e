/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_EVENTS_STAMP_H
#define __PERF_SNAPSHOT_EVENTS_STAMP_H

#include <stdlib.h>
#include <string.h>
#include <linux/compiler.h>
#include <linux/types.h>
#include <perf/event.h>

struct evlist;

/* What a sideband record's sample_id trailer says, whatever its layout was. */
struct snapshot_stamp {
	u32 pid, tid;
	u64 time;	/* 0: true since before anything in the file */
	u32 cpu, reserved;
	u64 id;		/* of the event that wrote it; 0 if that is not in the file */
};

/* Takes a sideband record without its trailer. A non-zero return stops the walk. */
typedef int (*snapshot_entry_fn)(void *arg, const union perf_event *event,
				 const struct snapshot_stamp *stamp);

/* A sideband record as the task history keeps it. Only header.size bytes exist. */
struct snapshot_entry {
	struct snapshot_stamp stamp;
	union perf_event event;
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

/* Every event has IP, TID and TIME, and all or none have IDENTIFIER. */
struct snapshot_sample_start {
	u64 ip;
	u32 pid, tid;
	u64 time;
};

size_t snapshot_sample_start__offset(struct evlist *evlist);
int snapshot_record__stamp(struct evlist *evlist, union perf_event *event,
			   struct snapshot_stamp *stamp);

/* The task and the time of any record; those of a sample without parsing it. */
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

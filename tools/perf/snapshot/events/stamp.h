/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The task and the time of a record. There is no state.
 */
#ifndef __PERF_SNAPSHOT_EVENTS_STAMP_H
#define __PERF_SNAPSHOT_EVENTS_STAMP_H

#include <stdlib.h>
#include <string.h>
#include <linux/compiler.h>
#include <linux/types.h>
#include <perf/event.h>

struct evlist;

/**
 * struct snapshot_stamp - What a record's sample_id trailer says, whatever its layout
 *	was
 * @pid: the process
 * @tid: the thread
 * @time: 0: true since before anything in the file
 * @cpu: the CPU
 * @reserved: padding
 * @id: of the event that wrote it; 0 if that is not in the file
 */
struct snapshot_stamp {
	u32 pid, tid;
	u64 time;
	u32 cpu, reserved;
	u64 id;
};

/* Takes a sideband record without its trailer. A non-zero return stops the walk. */
typedef int (*snapshot_entry_fn)(void *arg, const union perf_event *event,
				 const struct snapshot_stamp *stamp);

/**
 * struct snapshot_entry - A sideband record as the task history keeps it
 * @stamp: in place of its trailer
 * @event: the record. Only header.size bytes exist.
 */
struct snapshot_entry {
	struct snapshot_stamp stamp;
	union perf_event event;
};

/**
 * snapshot_entry__size() - measure the entry for a record
 * @event: the record
 *
 * Return: Its size in bytes.
 */
static inline size_t snapshot_entry__size(const union perf_event *event)
{
	return sizeof(struct snapshot_stamp) + event->header.size;
}

/**
 * snapshot_entry__set() - make an entry
 * @entry: has room for it
 * @event: the record
 * @stamp: its task and its time
 */
static inline void snapshot_entry__set(void *entry, const union perf_event *event,
				       const struct snapshot_stamp *stamp)
{
	memcpy(entry, stamp, sizeof(*stamp));
	memcpy(entry + sizeof(*stamp), event, event->header.size);
}

/**
 * struct snapshot_sample_start - The fields that all of our samples have in one place
 * @ip: the address
 * @pid: the process
 * @tid: the thread
 * @time: the time
 */
struct snapshot_sample_start {
	u64 ip;
	u32 pid, tid;
	u64 time;
};

#define SNAPSHOT_PLAIN_SAMPLE_TYPE	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | \
					 PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)

/**
 * struct snapshot_raw_sample - A sample of that type with raw data, as the recorder makes some
 * @header: the record's
 * @id: the event's
 * @start: its task and its time
 * @cpu: its CPU
 * @reserved: padding
 * @raw_size: of what follows
 * @raw: the data
 */
struct snapshot_raw_sample {
	struct perf_event_header header;
	u64 id;
	struct snapshot_sample_start start;
	u32 cpu, reserved;
	u32 raw_size;
	u8 raw[];
};

/**
 * snapshot_sample_start__offset() - find struct snapshot_sample_start in the samples
 * @evlist: the recorded events
 *
 * Return: Its offset.
 */
size_t snapshot_sample_start__offset(struct evlist *evlist);

/**
 * snapshot_record__stamp() - parse any record that an event wrote
 * @evlist: the recorded events
 * @event: the record
 * @stamp: gets the result, or zeroes
 *
 * Return: 0, or a negative errno.
 */
int snapshot_record__stamp(struct evlist *evlist, union perf_event *event,
			   struct snapshot_stamp *stamp);

/**
 * snapshot_record__quick_stamp() - the same, without parsing a sample
 * @evlist: the recorded events
 * @offset: from snapshot_sample_start__offset()
 * @event: the record
 *
 * Return: Its task and its time.
 */
static inline struct snapshot_sample_start
snapshot_record__quick_stamp(struct evlist *evlist, size_t offset, union perf_event *event)
{
	struct snapshot_stamp stamp;

	if (likely(event->header.type == PERF_RECORD_SAMPLE))
		return *(const struct snapshot_sample_start *)((void *)event + offset);

	snapshot_record__stamp(evlist, event, &stamp);
	return (struct snapshot_sample_start){ 0, stamp.pid, stamp.tid, stamp.time };
}

/**
 * snapshot_record__is_loss() - ask whether a record is the kernel's report of a loss
 * @event: the record
 *
 * Return: True if so.
 */
static inline bool snapshot_record__is_loss(const union perf_event *event)
{
	return event->header.type == PERF_RECORD_LOST ||
	       event->header.type == PERF_RECORD_LOST_SAMPLES ||
	       event->header.type == PERF_RECORD_THROTTLE;
}

#endif /* __PERF_SNAPSHOT_EVENTS_STAMP_H */

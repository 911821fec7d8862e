/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_TRIGGER_TRIGGER_H
#define __PERF_SNAPSHOT_TRIGGER_TRIGGER_H

#include <linux/list.h>
#include <linux/types.h>

struct evlist;
struct perf_sample;
struct snapshot_timing;
struct snapshot_trigger;

#define SNAPSHOT_TRIGGERS_MAX	64

struct snapshot_trigger_ops {
	int (*parse)(struct snapshot_trigger *trigger, const char *time);
	int (*add_events)(struct snapshot_trigger *trigger, struct evlist *evlist);
	long (*key)(const struct perf_sample *sample);
	bool fatal;
};

/* One --snapshot-on. Its events are those whose snapshot_purpose() points here. */
struct snapshot_trigger {
	struct list_head node;
	const struct snapshot_trigger_ops *ops;
	unsigned int index;
	u64 threshold;
	bool heartbeat;
	char *text;
	const char *begin, *end;	/* in parts; end is NULL for the return from begin */
	char *parts;
	struct snapshot_timing *timing;	/* of FILE:FUNCTION>TIME, once it is probed */
};

static inline bool snapshot_trigger__timed(const struct snapshot_trigger *trigger)
{
	return trigger->threshold;
}

struct snapshot_trigger *snapshot_trigger__parse(const char *text);
void snapshot_trigger__delete(struct snapshot_trigger *trigger);

int snapshot_trigger__add(struct list_head *triggers, struct evlist *evlist, const char *text);
void snapshot_triggers__delete(struct list_head *triggers);

#endif /* __PERF_SNAPSHOT_TRIGGER_TRIGGER_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_TRIGGER_TRIGGER_H
#define __PERF_SNAPSHOT_TRIGGER_TRIGGER_H

#include <linux/list.h>
#include <linux/types.h>

struct evlist;
struct snapshot_timing;

#define SNAPSHOT_TRIGGERS_MAX	64

enum snapshot_trigger_kind {
	SNAPSHOT_TRIGGER_EVENT,
	SNAPSHOT_TRIGGER_CRASH,
	SNAPSHOT_TRIGGER_SLOW,		/* BEGIN..END>TIME, or FILE:FUNCTION>TIME */
	SNAPSHOT_TRIGGER_HEARTBEAT,	/* BEGIN and END are the same */
};

/* One --snapshot-on. Its events are those whose snapshot_purpose() points here. */
struct snapshot_trigger {
	struct list_head node;
	enum snapshot_trigger_kind kind;
	unsigned int index;
	u64 threshold;
	char *text;
	const char *begin, *end;	/* in parts; end is NULL for the return from begin */
	char *parts;
	struct snapshot_timing *timing;	/* of FILE:FUNCTION>TIME, once it is probed */
	bool has_events;		/* false for a crash trigger without the privilege */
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

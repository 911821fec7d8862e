/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The triggers of --snapshot-on. The main thread makes them while the options are
 * parsed, and nothing changes them after that, but for their removal.
 */
#ifndef __PERF_SNAPSHOT_TRIGGER_TRIGGER_H
#define __PERF_SNAPSHOT_TRIGGER_TRIGGER_H

#include <linux/list.h>
#include <linux/types.h>

#include "snapshot/file/incident.h"
#include "snapshot/probe/point.h"

struct evlist;
struct snapshot_probes;
struct snapshot_trigger;

#define SNAPSHOT_TRIGGERS_MAX	64

/**
 * struct snapshot_trigger_ops - A kind of trigger
 * @parse: checks the points and the text after '>', which is NULL if there is none, and
 *	sets the incident. It returns 0, -ENOENT for a text of another kind, or an error
 *	that it has reported.
 * @add_events: adds its events, with the one that --filter is for last. It reports its
 *	errors.
 * @take_filter: may be NULL. Once the options are parsed, it passes the filter of that
 *	last event on to the others that need it. It returns 0, -ENOMEM, or an error that
 *	it has reported.
 * @fatal: a hit is the end of its process
 */
struct snapshot_trigger_ops {
	int (*parse)(struct snapshot_trigger *trigger, const char *time);
	int (*add_events)(struct snapshot_trigger *trigger, struct evlist *evlist);
	int (*take_filter)(struct snapshot_trigger *trigger, struct evlist *evlist);
	bool fatal;
};

/* What a BEGIN and its END have in common. */
enum snapshot_pairing {
	SNAPSHOT_PAIR_THREAD,		/* the thread that hits them; they may nest */
	SNAPSHOT_PAIR_FRAME,		/* the stack frame of a call */
	SNAPSHOT_PAIR_KEY,		/* the values of some fields */
	SNAPSHOT_PAIR_PROCESS_KEY,	/* the values of some fields, and the process */
	SNAPSHOT_PAIR_WAITER,		/* the thread that a field names */
};

/* One --snapshot-on. Its events are those whose info points here. */
struct snapshot_trigger {
	struct list_head node;			/* in the settings' list */
	const struct snapshot_trigger_ops *ops;	/* its kind */
	enum snapshot_incident_kind incident;	/* what it means when it fires */
	unsigned int index;			/* its position in that list */
	u64 threshold;				/* 0 unless it is a duration */
	enum snapshot_pairing pairing;		/* of a duration */
	bool heartbeat;				/* BEGIN and END are the same */
	bool filtered;				/* its BEGIN has a --filter */
	bool removed;				/* for good. Accessed atomically. */
	char *text;				/* as it was typed */
	const char *begin;			/* the first point's text, in @parts */
	const char *end;			/* the second's, or NULL */
	char *parts;				/* a copy of @text, cut up */
	struct snapshot_point points[2];	/* @begin and @end, parsed */
	/* Of each point that is in a file. These do change; see probes.h. */
	struct snapshot_probes *probes[2];
};

/* Whether it is a duration. */
static inline bool snapshot_trigger__timed(const struct snapshot_trigger *trigger)
{
	return trigger->threshold;
}

static inline bool snapshot_trigger__removed(const struct snapshot_trigger *trigger)
{
	return __atomic_load_n(&trigger->removed, __ATOMIC_RELAXED);
}

/* Check the syntax, and nothing more. Returns NULL after an error has been reported. */
struct snapshot_trigger *snapshot_trigger__parse(const char *text);

/* @trigger must be in no list, and may be NULL. */
void snapshot_trigger__delete(struct snapshot_trigger *trigger);

/* Parse a trigger, and make its events and probes. This reports its own errors. */
int snapshot_trigger__add(struct list_head *triggers, struct evlist *evlist, const char *text);

/* Give each --filter to all the events that need it. This reports its own errors. */
int snapshot_triggers__take_filters(struct list_head *triggers, struct evlist *evlist);

/* Free all, and remove their probes. Their events must be closed. */
void snapshot_triggers__delete(struct list_head *triggers);

bool snapshot_trigger__has_key(const struct snapshot_trigger *trigger);

/* Whether it times a function of Go's. */
bool snapshot_trigger__in_go(const struct snapshot_trigger *trigger);

#endif /* __PERF_SNAPSHOT_TRIGGER_TRIGGER_H */

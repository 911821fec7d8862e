/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kinds of trigger, and what they share. Each kind is a kind-*.c, and is listed in
 * trigger.c. For the main thread, while the options are parsed.
 */
#ifndef __PERF_SNAPSHOT_TRIGGER_KIND_H
#define __PERF_SNAPSHOT_TRIGGER_KIND_H

#include "snapshot/events/evsel-info.h"
#include "snapshot/trigger/trigger.h"

extern const struct snapshot_trigger_ops snapshot_trigger_crash;
extern const struct snapshot_trigger_ops snapshot_trigger_duration;
extern const struct snapshot_trigger_ops snapshot_trigger_event;
extern const struct snapshot_trigger_ops snapshot_trigger_exit;
extern const struct snapshot_trigger_ops snapshot_trigger_kernel;
extern const struct snapshot_trigger_ops snapshot_trigger_oom;
extern const struct snapshot_trigger_ops snapshot_trigger_wait;

/* An event that a trigger needs. */
struct snapshot_trigger_event {
	const char *name;	/* as -e takes it */
	/* The cause and the fix, if there is no such event; NULL to say nothing. */
	const char *otherwise;
	const char *filter;	/* or NULL */
	const char *const *fields;	/* that the trigger reads */
	unsigned int nr_fields;
	bool ends;		/* this flag and those below go to struct snapshot_evsel_info */
	bool anywhere;
	bool probe;
	bool sites;
	bool traps;
	bool raw;		/* implied by @fields */
};

/* Report what is wrong with a trigger, and return -EINVAL. */
int snapshot_trigger__refuse(const struct snapshot_trigger *trigger, const char *problem);

/* The parse op of a kind that is one word. */
int snapshot_trigger__parse_word(struct snapshot_trigger *trigger, const char *time,
				 const char *word, enum snapshot_incident_kind incident);

/* This reports its own errors. */
int snapshot_trigger__parse_time(struct snapshot_trigger *trigger, const char *time);

/*
 * Refuse a trigger that reads pids from fields, if those are not the ones that this process sees.
 * This reports its own errors.
 */
int snapshot_trigger__need_host_pids(const struct snapshot_trigger *trigger);

int snapshot_trigger__add_events(struct snapshot_trigger *trigger, struct evlist *evlist,
				 const struct snapshot_trigger_event *event);

/* Add the events of a point, and make its probes. This reports its own errors. */
int snapshot_trigger__add_point(struct snapshot_trigger *trigger, struct evlist *evlist, bool ends);

/* The take_filter op of a kind whose first point may be a probe. */
int snapshot_trigger__filter_probe(struct snapshot_trigger *trigger, struct evlist *evlist);

/* The event that --filter was for, or NULL if the trigger has none. */
struct evsel *snapshot_trigger__last_event(const struct snapshot_trigger *trigger,
					   struct evlist *evlist);

#endif /* __PERF_SNAPSHOT_TRIGGER_KIND_H */

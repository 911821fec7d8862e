/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The attrs of the events that --snapshot-stalls adds; stall/sources/ chooses the events. For
 * the main thread, during start-up.
 */
#ifndef __PERF_SNAPSHOT_EVENTS_STALL_PROFILE_H
#define __PERF_SNAPSHOT_EVENTS_STALL_PROFILE_H

#include <stdbool.h>
#include <linux/types.h>

struct evsel;
struct perf_event_attr;
struct perf_sample;
struct snapshot_events;
struct snapshot_options;

/* How an event that the recorder has added is sampled, or 0. An image has these numbers. */
enum snapshot_role {
	SNAPSHOT_ROLE_TRACEPOINT = 1,	/* each hit, with its fields and no stack */
	SNAPSHOT_ROLE_CLOCK,
	SNAPSHOT_ROLE_TICKS,		/* like CLOCK, with next to none of the stack */
	SNAPSHOT_ROLE_WAITS,
	SNAPSHOT_ROLE_LONG_WAITS,
	SNAPSHOT_ROLE_WAIT_STACKS,	/* twins of some WAITS and LONG_WAITS, with more stack */
	SNAPSHOT_ROLE_TROUBLES,		/* like TRACEPOINT, with a whole stack */
};

static inline bool snapshot_role__has_waits(enum snapshot_role role)
{
	return role >= SNAPSHOT_ROLE_WAITS && role <= SNAPSHOT_ROLE_WAIT_STACKS;
}

/* Undo what the user's options have done to an event that has a role. Returns 0 or -ENOMEM. */
int snapshot_stall_profile__configure(struct evsel *evsel, const struct snapshot_options *options);

/* Add the synthetic events that packed switches become, once the events are open. */
int snapshot_stall_profile__opened(struct snapshot_events *events);

/* Change @attr, a copy of any event's, so that a file is the same whichever filter was used. */
void snapshot_stall_profile__in_file(const struct evsel *evsel, struct perf_event_attr *attr);

/* Where a wait's sample has the register of a system call's first argument; or NULL. */
u64 *snapshot_stall_profile__argument(const struct evsel *evsel, const struct perf_sample *sample);

#endif /* __PERF_SNAPSHOT_EVENTS_STALL_PROFILE_H */

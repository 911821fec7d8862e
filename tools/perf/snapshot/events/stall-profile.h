/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events of --snapshot-stalls, and their rings. For the main thread, during start-up.
 */
#ifndef __PERF_SNAPSHOT_EVENTS_STALL_PROFILE_H
#define __PERF_SNAPSHOT_EVENTS_STALL_PROFILE_H

#include <stdbool.h>

struct evlist;
struct evsel;
struct perf_sample;
struct perf_event_attr;
struct snapshot_events;
struct snapshot_options;

/* What an event of the profile is for. 0 is none of them. */
enum snapshot_role {
	SNAPSHOT_ROLE_SWITCHES = 1,
	SNAPSHOT_ROLE_CLOCK,
	SNAPSHOT_ROLE_TICKS,		/* the same, with next to none of the stack */
	SNAPSHOT_ROLE_WAITS,
	SNAPSHOT_ROLE_LONG_WAITS,
	SNAPSHOT_ROLE_WAIT_STACKS,	/* twins of some of those two, with more of the stack */
	SNAPSHOT_ROLE_REQUESTS,
	SNAPSHOT_ROLE_SIGNALS,
};

/**
 * snapshot_role__has_waits() - ask whether an event's samples are the gate's
 * @role: the event's
 *
 * Return: True if so.
 */
static inline bool snapshot_role__has_waits(enum snapshot_role role)
{
	return role >= SNAPSHOT_ROLE_WAITS && role <= SNAPSHOT_ROLE_WAIT_STACKS;
}

enum snapshot_stack_kind {
	SNAPSHOT_STACK_NONE,
	SNAPSHOT_STACK_CHAIN,
	SNAPSHOT_STACK_WHOLE,	/* and enough of the user's stack to get out of the C library */
};

/**
 * snapshot_stall_profile__add() - add what this kernel has and this user may record
 * @options: get the events and their ring groups
 * @bpf: add the events that the BPF program writes to
 * @pmu: or those of the sched_wait PMU
 *
 * What is left out is said.
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_stall_profile__add(struct snapshot_options *options, bool bpf, bool pmu);

/**
 * snapshot_stall_profile__may_see_all() - ask whether whole CPUs may be recorded
 *
 * Return: True if so.
 */
bool snapshot_stall_profile__may_see_all(void);

/**
 * snapshot_stall_profile__parse() - add an event, silently
 * @evlist: gets it
 * @name: as -e takes it
 *
 * Return: Whether there is such an event.
 */
bool snapshot_stall_profile__parse(struct evlist *evlist, const char *name);

/**
 * snapshot_stall_profile__set_type() - have each hit sampled, with its raw data
 * @evsel: the event
 * @stack: and with that
 *
 * Return: 0, or -ENOMEM.
 */
int snapshot_stall_profile__set_type(struct evsel *evsel, enum snapshot_stack_kind stack);

/**
 * snapshot_stall_profile__configure() - undo what the user's options did to an event of the
 *	profile
 * @evsel: one that has a role
 * @options: the settings
 *
 * Return: 0, or -ENOMEM.
 */
int snapshot_stall_profile__configure(struct evsel *evsel, const struct snapshot_options *options);

/**
 * snapshot_stall_profile__opened() - add the synthetic events that the profile's events need
 * @events: the recorder's, which have been opened
 *
 * Return: 0, or a negative errno.
 */
int snapshot_stall_profile__opened(struct snapshot_events *events);

/**
 * snapshot_stall_profile__in_file() - make an event's attr what it is on any kernel
 * @evsel: any event
 * @attr: a copy of its attr
 */
void snapshot_stall_profile__in_file(const struct evsel *evsel, struct perf_event_attr *attr);

/* Where a wait's sample has the register of a system call's first argument; or NULL. */
u64 *snapshot_stall_profile__argument(const struct evsel *evsel, const struct perf_sample *sample);

#endif /* __PERF_SNAPSHOT_EVENTS_STALL_PROFILE_H */

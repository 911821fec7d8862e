/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the recorder notes on an evsel. The main thread writes it during start-up.
 */
#ifndef __PERF_SNAPSHOT_EVENTS_EVSEL_INFO_H
#define __PERF_SNAPSHOT_EVENTS_EVSEL_INFO_H

#include <stdbool.h>

#include "snapshot/events/field.h"
#include "snapshot/events/stall-profile.h"

struct evlist;
struct evsel;
struct snapshot_trigger;

/* What an event is for, if it is not just to be recorded in group 0. */
struct snapshot_evsel_info {
	unsigned int group;	/* that of its --snapshot-ring */
	enum snapshot_role role;	/* in --snapshot-stalls, or 0 */
	struct snapshot_trigger *trigger;	/* that it belongs to, or NULL */
	bool ends;		/* it is the END of a duration trigger */
	bool timed;		/* it is either part of one */
	bool all_cpus;		/* it must be seen also outside those of -C */
	/*
	 * It may be hit on behalf of a recorded task by any other, so it is opened on all of every
	 * CPU, whatever the target.
	 */
	bool anywhere;
	bool probe;		/* it is made of uprobes of ours */
	bool sites;		/* its samples are those of probe/site.h */
	bool fatal;		/* a hit is the end of its process */
	bool raw;		/* its trigger needs the tracepoint's fields */
	struct snapshot_fields fields;	/* those that it reads. What they mean is up to its kind. */
	bool unwound;		/* it is one of stack-copy.h */
	u64 regs_in_file;	/* which of its user registers stay then */
	/* One of those is a system call's first argument, if it is in one. */
	bool has_argument;
	bool synthetic;		/* it is one of synthetic-evsel.h */
	u64 id_in_file;		/* of a BEGIN: that of its synthetic event, or 0 */
	bool retired;		/* its probes are gone. The hotplug lock guards this. */
	bool excludes_us;	/* its filter leaves out what the recorder does */
	bool ignores_us;	/* or rather the kernel does, having been told on each descriptor */
	bool packed;		/* its samples are those of packed-switches.h */
	/* It brings perf's own records of context switches, which need no privileges. */
	bool plain_switches;
};

/* Never NULL. It is all zeroes for a plain event. */
const struct snapshot_evsel_info *snapshot_evsel_info(const struct evsel *evsel);

/* Whether it is an event that the user records. */
bool snapshot_evsel__is_recorded(struct evsel *evsel);

/* The ring group that says whose a CPU's trace is, or -1. */
int snapshot_evlist__switches_group(struct evlist *evlist);

/* The same as snapshot_evsel_info(), to be changed. It is NULL if memory ran out. */
struct snapshot_evsel_info *snapshot_evsel_info__findnew(struct evsel *evsel);

/* Add an event as -e does, but silently. Returns whether there is such an event. */
bool snapshot_evlist__try_add(struct evlist *evlist, const char *name);

#endif /* __PERF_SNAPSHOT_EVENTS_EVSEL_INFO_H */

/* SPDX-License-Identifier: GPL-2.0 */
/* What the recorder notes on an evsel. The main thread writes it during start-up. */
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
	unsigned int group;	/* its ring group */
	enum snapshot_role role;	/* in --snapshot-stalls, or 0 */
	unsigned int period;	/* one in so many of such an event's hits is sampled, or 0 */
	struct snapshot_trigger *trigger;	/* the trigger that it belongs to, or NULL */
	bool ends;		/* it is the END of a duration trigger */
	bool timed;		/* it is the BEGIN or the END of a duration trigger */
	bool all_cpus;		/* it must be seen also outside those of -C */
	/* Any task may hit it on behalf of a recorded one, so it is opened system-wide. */
	bool anywhere;
	bool probe;		/* it is made of uprobes of ours */
	bool sites;		/* its samples are those of probe/site.h */
	bool traps;		/* or those of trigger/traps.h */
	bool fatal;		/* a hit is the end of its process */
	bool raw;		/* its trigger needs the tracepoint's fields */
	struct snapshot_fields fields;	/* what its trigger reads; the meaning is up to that */
	bool unwound;		/* its samples have a stack copy; see stack-copy.h */
	u64 regs_in_file;	/* the user registers that stay in the file, if @unwound */
	/* One of its user registers is the first argument of the system call in progress. */
	bool has_argument;
	bool has_cgroup;	/* its samples are to say which cgroup their task is in */
	bool synthetic;		/* it is never opened; see synthetic-evsel.h */
	u64 id_in_file;		/* for a BEGIN, the id of its synthetic event; or 0 */
	bool retired;		/* it has been closed. The hotplug lock guards this. */
	bool excludes_us;	/* the recorder's own hits are left out */
	bool ignores_us;	/* the kernel leaves them out, so no filter is needed */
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

/* Like snapshot_evsel_info(), but writable. Returns NULL if memory ran out. */
struct snapshot_evsel_info *snapshot_evsel_info__findnew(struct evsel *evsel);

/* The event that @fd is a descriptor of, also if that was opened late; or NULL. */
struct evsel *snapshot_evlist__by_fd(struct evlist *evlist, int fd);

/* Add an event as -e does, but silently. Returns whether there is such an event. */
bool snapshot_evlist__try_add(struct evlist *evlist, const char *name);

#endif /* __PERF_SNAPSHOT_EVENTS_EVSEL_INFO_H */

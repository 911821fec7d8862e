/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Feeding the task history from the sideband, which is the kernel's records of forks,
 * names, mappings and exits, and from /proc. The main thread drains it and the writer
 * replays it. Each function takes the lock itself, unless it says otherwise.
 */
#ifndef __PERF_SNAPSHOT_HISTORY_SIDEBAND_H
#define __PERF_SNAPSHOT_HISTORY_SIDEBAND_H

#include "util/machine.h"
#include "util/mutex.h"
#include "util/tool.h"
#include "snapshot/ring/forward-reader.h"
#include "snapshot/history/bpf-info.h"
#include "snapshot/history/history.h"
#include "snapshot/history/kernel-modules.h"
#include "snapshot/history/replay.h"
#include "snapshot/history/scan.h"

/* The tracking event's trailer is the start of a stamp: all but the id. */
#define SNAPSHOT_TRAILER_SIZE	offsetof(struct snapshot_stamp, id)

struct record_opts;
struct snapshot_events;
struct snapshot_template;
struct snapshot_registry;
struct snapshot_unit_log;

/* The task history, and its sources. */
struct snapshot_sideband {
	/* Guards what changes below, and reading the rings. Take it with no other lock held. */
	struct mutex lock;
	struct snapshot_history history;
	struct snapshot_bpf_info bpf;
	struct snapshot_kernel_modules modules;
	u64 module_look_ns;			/* how often those are looked at */
	u64 next_module_look;			/* UINT64_MAX if the kernel is not sampled */
	struct snapshot_rings rings;		/* the tracking event's */
	struct snapshot_unit_log *unit_log;	/* has a trace unit's records */
	struct snapshot_forward_reader reader;	/* of @rings */
	const struct snapshot_events *events;
	struct record_opts *opts;
	struct snapshot_registry *registry;	/* sees each record first */
	struct snapshot_template *template;	/* NULL until it is started */
	struct snapshot_scan scan;		/* reads /proc */
	bool is_old;	/* it is of a recorder that is gone, so the machine is not asked */
};

int snapshot_sideband__init(struct snapshot_sideband *sideband, const struct snapshot_clock *clock,
			    const struct snapshot_events *events, struct record_opts *opts,
			    struct snapshot_unit_log *unit_log, struct snapshot_registry *registry);

/*
 * Read the tasks that exist. The tracking event must be writing to the rings, and nothing sampled
 * yet.
 */
int snapshot_sideband__start(struct snapshot_sideband *sideband, struct snapshot_template *template,
			     size_t log_size);

/* In place of those two, for a recording that is being recovered. The caller adds its rings. */
int snapshot_sideband__init_old(struct snapshot_sideband *sideband,
				const struct snapshot_clock *clock,
				const struct snapshot_events *events,
				struct snapshot_registry *registry,
				struct snapshot_template *template, size_t log_size);

/* How much of a record of the tracking event comes before its trailer. */
size_t snapshot_tracked__body_size(const union perf_event *event);

/* Free it. Its scan must have been stopped. Harmless on one that is all zeroes. */
void snapshot_sideband__exit(struct snapshot_sideband *sideband);

/*
 * Move what is in the rings to the history. No sample older than @fold_before will be asked about
 * again.
 */
void snapshot_sideband__drain(struct snapshot_sideband *sideband, u64 fold_before);

/* Take over the ring of a CPU that has come online. */
void snapshot_sideband__add_ring(struct snapshot_sideband *sideband, struct snapshot_ring *ring);

/* Read /proc again, as some CPU has run tasks without the tracking event since that time. */
void snapshot_sideband__resync(struct snapshot_sideband *sideband, u64 lost_since);

/* The scan calls the next three with the lock held. This one drains the rings to the history. */
void snapshot_sideband__catch_up(struct snapshot_sideband *sideband)
	EXCLUSIVE_LOCKS_REQUIRED(sideband->lock);

/* Add the records that the scan has read, dated @time. */
void snapshot_sideband__add_scanned(struct snapshot_sideband *sideband, u64 time);

/* Add the cgroups and the BPF programs. */
void snapshot_sideband__scan_kernel(struct snapshot_sideband *sideband);

/* Give the records that a snapshot needs. For the writer only. */
int snapshot_sideband__replay(struct snapshot_sideband *sideband, struct snapshot_replay *replay);

#endif /* __PERF_SNAPSHOT_HISTORY_SIDEBAND_H */

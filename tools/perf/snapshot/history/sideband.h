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

struct record_opts;
struct snapshot_events;
struct snapshot_template;
struct snapshot_registry;
struct snapshot_unit_log;

/**
 * struct snapshot_sideband - The task history, and its sources
 * @lock: guards all below that changes, and the reading of the rings. The caller must hold
 *	no other.
 * @history: the task history
 * @bpf: BPF programs' info
 * @modules: the kernel's
 * @next_module_look: UINT64_MAX if the kernel is not sampled
 * @rings: the tracking event's
 * @unit_log: has a trace unit's records
 * @reader: of @rings
 * @events: the recorder's
 * @opts: perf record's
 * @registry: sees each record first
 * @template: NULL until it is started
 * @scan: reads /proc
 */
struct snapshot_sideband {
	struct mutex lock;	/* for what follows */
	struct snapshot_history history;
	struct snapshot_bpf_info bpf;
	struct snapshot_kernel_modules modules;
	u64 next_module_look;
	struct snapshot_rings rings;
	struct snapshot_unit_log *unit_log;
	struct snapshot_forward_reader reader;
	const struct snapshot_events *events;
	struct record_opts *opts;
	struct snapshot_registry *registry;
	struct snapshot_template *template;
	struct snapshot_scan scan;
};

/**
 * snapshot_sideband__init() - set it up, with no rings yet
 * @sideband: the sideband
 * @clock: the events' clock
 * @events: the recorder's events
 * @opts: perf record's options
 * @unit_log: has a trace unit's records, if there is one
 * @registry: the registry
 *
 * Return: 0, or a negative errno.
 */
int snapshot_sideband__init(struct snapshot_sideband *sideband, const struct snapshot_clock *clock,
			    const struct snapshot_events *events, struct record_opts *opts,
			    struct snapshot_unit_log *unit_log, struct snapshot_registry *registry);

/**
 * snapshot_sideband__start() - read the tasks that exist
 * @sideband: the sideband
 * @template: the run's template
 * @log_size: of the history's log
 *
 * The tracking event must be writing to the rings, and nothing sampled yet.
 *
 * Return: 0, or a negative errno.
 */
int snapshot_sideband__start(struct snapshot_sideband *sideband, struct snapshot_template *template,
			     size_t log_size);

/**
 * snapshot_sideband__exit() - free it
 * @sideband: the sideband
 *
 * Its scan must have been stopped. Harmless on one that is all zeroes.
 */
void snapshot_sideband__exit(struct snapshot_sideband *sideband);

/**
 * snapshot_sideband__drain() - move what is in the rings to the history
 * @sideband: the sideband
 * @fold_before: no sample older than this will be asked about again
 */
void snapshot_sideband__drain(struct snapshot_sideband *sideband, u64 fold_before);

/**
 * snapshot_sideband__add_ring() - add the ring of a CPU that has come online
 * @sideband: the sideband
 * @ring: becomes the sideband's
 */
void snapshot_sideband__add_ring(struct snapshot_sideband *sideband, struct snapshot_ring *ring);

/**
 * snapshot_sideband__resync() - read /proc again
 * @sideband: the sideband
 * @lost_since: from when some CPU ran tasks without the tracking event
 */
void snapshot_sideband__resync(struct snapshot_sideband *sideband, u64 lost_since);

/**
 * snapshot_sideband__catch_up() - move what is in the rings to the history, for the scan
 * @sideband: the sideband, whose lock is held
 */
void snapshot_sideband__catch_up(struct snapshot_sideband *sideband)
	EXCLUSIVE_LOCKS_REQUIRED(sideband->lock);

/**
 * snapshot_sideband__add_scanned() - add the records that the scan has read
 * @sideband: the sideband, whose lock is held
 * @time: to date them
 */
void snapshot_sideband__add_scanned(struct snapshot_sideband *sideband, u64 time);

/**
 * snapshot_sideband__scan_kernel() - add the cgroups and BPF programs, for the scan
 * @sideband: the sideband, whose lock is held
 */
void snapshot_sideband__scan_kernel(struct snapshot_sideband *sideband);

/**
 * snapshot_sideband__replay() - give the records that a snapshot needs
 * @sideband: the sideband
 * @replay: which, and to whom
 *
 * For the writer only.
 *
 * Return: 0, -ENOMEM, or what the callback returned.
 */
int snapshot_sideband__replay(struct snapshot_sideband *sideband, struct snapshot_replay *replay);

#endif /* __PERF_SNAPSHOT_HISTORY_SIDEBAND_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_HISTORY_SIDEBAND_H
#define __PERF_SNAPSHOT_HISTORY_SIDEBAND_H

#include "util/machine.h"
#include "util/mutex.h"
#include "util/tool.h"
#include "snapshot/ring/forward-reader.h"
#include "snapshot/history/bpf-info.h"
#include "snapshot/history/history.h"
#include "snapshot/history/kernel-modules.h"

struct record_opts;
struct snapshot_events;
struct snapshot_template;
struct snapshot_registry;

/* Feeds the task history from the sideband rings and from /proc. Any thread may call. */
struct snapshot_sideband {
	struct mutex lock;	/* for the history, and for reading the rings */
	struct snapshot_history history;
	struct snapshot_bpf_info bpf;
	struct snapshot_kernel_modules modules;
	u64 next_module_look;	/* UINT64_MAX if the kernel is not sampled */
	struct snapshot_rings rings;
	struct snapshot_rings *aux_rings;
	struct snapshot_forward_reader reader, aux_reader;
	const struct snapshot_events *events;
	struct record_opts *opts;
	struct snapshot_registry *registry;
	struct snapshot_template *template;

	/* For records that are made up from /proc: */
	struct perf_tool tool;
	struct machine machine;
	u64 scan_time;
	u32 mapped_pid;		/* the last process of which a mapping was found */
};

int snapshot_sideband__init(struct snapshot_sideband *sideband, const struct snapshot_clock *clock,
			    const struct snapshot_events *events, struct record_opts *opts,
			    struct snapshot_rings *aux_rings, struct snapshot_registry *registry);
int snapshot_sideband__start(struct snapshot_sideband *sideband, struct snapshot_template *template,
			     size_t log_size);
void snapshot_sideband__exit(struct snapshot_sideband *sideband);

void snapshot_sideband__drain(struct snapshot_sideband *sideband, u64 fold_before);
void snapshot_sideband__add_ring(struct snapshot_sideband *sideband, struct snapshot_ring *ring);
void snapshot_sideband__resync(struct snapshot_sideband *sideband, u64 lost_since);

struct snapshot_replay {
	struct hashmap *sampled;
	u64 until;
	snapshot_entry_fn fn;
	void *arg;

	/* Out: */
	struct snapshot_known known;
	u64 dropped_maps;
};

int snapshot_sideband__replay(struct snapshot_sideband *sideband, struct snapshot_replay *replay);

#endif /* __PERF_SNAPSHOT_HISTORY_SIDEBAND_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_BASE_SETTINGS_H
#define __PERF_SNAPSHOT_BASE_SETTINGS_H

#include <stdbool.h>
#include <linux/list.h>
#include <linux/time64.h>
#include <linux/types.h>

struct evlist;

#define SNAPSHOT_LANES_MAX	8

/* What the command line says about flight-recorder mode. */
struct snapshot_options {
	struct evlist **evlistp;	/* perf record's, as it is being parsed */
	const char *first_given;	/* of the --snapshot-* options */
	bool enabled;

	u64 keep_files, keep_bytes;
	u64 after, interval, window;
	u64 memory, spill;
	const char *exec;
	u64 exec_timeout;
	struct list_head triggers;
	struct evlist *trigger_events;	/* set aside until the other events are complete */
	u64 lane_sizes[SNAPSHOT_LANES_MAX];	/* 0 is the default lane's, and unused */
	unsigned int nr_lanes;

	/* From upstream's options: */
	bool on_exit;
	u64 share;			/* the size given to -S, or 0 */
	char aux_opts[24];
	unsigned int ring_pages;	/* as given to -m, or UINT_MAX */
	bool default_rate;
	bool build_ids, save_symbols;
	int realtime_prio;
	const char *path;
};

#endif /* __PERF_SNAPSHOT_BASE_SETTINGS_H */

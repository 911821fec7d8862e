/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the command line says about flight-recorder mode. record/options.c fills it in
 * before any thread starts, and nothing changes it after that.
 */
#ifndef __PERF_SNAPSHOT_BASE_SETTINGS_H
#define __PERF_SNAPSHOT_BASE_SETTINGS_H

#include <stdbool.h>
#include <linux/list.h>
#include <linux/time64.h>
#include <linux/types.h>

struct evlist;
struct snapshot_stalls;

#define SNAPSHOT_RING_OPTIONS_MAX	7

/* With the default, one for stacks, one for a trace's switches, and those of --snapshot-stalls. */
#define SNAPSHOT_RING_GROUPS_MAX		(SNAPSHOT_RING_OPTIONS_MAX + 11)

/**
 * struct snapshot_options - The settings. Times are in nanoseconds, sizes in bytes, and
 *	0 is "not given"
 * @evlistp: perf record's, as it is being parsed
 * @first_given: of the --snapshot-* options
 * @enabled: this is flight-recorder mode
 * @keep_files: --snapshot-keep, as a count
 * @keep_bytes: or as a size
 * @keep_given: either
 * @quota: --snapshot-quota
 * @after: --snapshot-after
 * @after_given: or --no-snapshot-after
 * @stalls: --snapshot-stalls
 * @plain_switches: that cannot watch the scheduler, and has only perf's own records of switches
 * @interval: --snapshot-interval
 * @window: --snapshot-window
 * @memory: --snapshot-memory
 * @set_aside: of that, for what has no ring
 * @spill: --snapshot-spill
 * @exec: --snapshot-exec
 * @exec_timeout: --snapshot-exec-timeout
 * @triggers: a struct snapshot_trigger for each --snapshot-on
 * @trigger_events: and those of --snapshot-stalls, set aside until the other events are complete
 * @profile: what --snapshot-stalls has set up, or NULL
 * @ring_sizes: each --snapshot-ring. A ring group is a set of rings, and group 0 is the
 *	default.
 * @nr_groups: 1, and one for each of those
 * @own_groups: has a bit for each whose size is ours to choose, but for the default
 * @stack_groups: and for each that is large for the copies of stacks
 * @unwind: --call-graph auto
 * @stack_size: and its size
 * @cache_size: --snapshot-cache
 * @on_exit: -Se
 * @share: the size given to -S, or 0
 * @aux_opts: -S, as a trace unit's parser wants it
 * @ring_pages: as given to -m, or UINT_MAX
 * @default_rate: neither -F nor -c was given
 * @build_ids: -B was not
 * @save_symbols: nor was -N
 * @realtime_prio: -r
 * @path: -o
 */
struct snapshot_options {
	struct evlist **evlistp;
	const char *first_given;
	bool enabled;

	u64 keep_files, keep_bytes;
	bool keep_given;
	u64 quota;
	u64 after, interval, window;
	bool after_given, stalls, plain_switches;
	u64 memory, set_aside, spill;
	const char *exec;
	u64 exec_timeout;
	struct list_head triggers;
	struct evlist *trigger_events;
	struct snapshot_stalls *profile;
	u64 ring_sizes[SNAPSHOT_RING_GROUPS_MAX];
	unsigned int nr_groups, own_groups, stack_groups;
	bool unwind;
	unsigned int stack_size;
	u64 cache_size;

	bool on_exit;
	u64 share;
	char aux_opts[24];
	unsigned int ring_pages;
	bool default_rate;
	bool build_ids, save_symbols;
	int realtime_prio;
	const char *path;
};

#endif /* __PERF_SNAPSHOT_BASE_SETTINGS_H */

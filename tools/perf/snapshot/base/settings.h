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

#define SNAPSHOT_RING_OPTIONS_MAX	7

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
 * @interval: --snapshot-interval
 * @window: --snapshot-window
 * @memory: --snapshot-memory
 * @spill: --snapshot-spill
 * @exec: --snapshot-exec
 * @exec_timeout: --snapshot-exec-timeout
 * @triggers: a struct snapshot_trigger for each --snapshot-on
 * @trigger_events: the triggers' events, kept apart until the others are configured
 * @ring_sizes: each --snapshot-ring
 * @nr_ring_sizes: how many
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
	bool after_given, stalls;
	u64 memory, spill;
	const char *exec;
	u64 exec_timeout;
	struct list_head triggers;
	struct evlist *trigger_events;
	u64 ring_sizes[SNAPSHOT_RING_OPTIONS_MAX];
	unsigned int nr_ring_sizes;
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

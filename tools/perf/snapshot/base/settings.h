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

/* The recorder that a watcher works for: see record/watcher.h. */
struct snapshot_owner {
	int pid;	/* or 0 if this is no watcher */
	int holder;	/* the pids of its helpers, or 0 */
	int unwinder;
	int stalls;	/* it has --snapshot-stalls */
};

enum snapshot_persist {
	SNAPSHOT_PERSIST_NO,
	SNAPSHOT_PERSIST_AUTO,	/* if the machine has a region */
	SNAPSHOT_PERSIST_YES,
};

/* The settings. Times are in nanoseconds, sizes in bytes, and 0 is "not given". */
struct snapshot_options {
	struct evlist **evlistp;	/* perf record's event list, as it is being parsed */
	const char *first_given;	/* the first --snapshot-* option that was given */
	bool enabled;			/* this is flight-recorder mode */
	struct snapshot_owner owner;

	u64 keep_files;			/* --snapshot-keep, as a count */
	u64 keep_bytes;			/* --snapshot-keep, as a size */
	bool keep_given;		/* --snapshot-keep was given in either form */
	u64 quota;			/* --snapshot-quota */
	u64 after;			/* --snapshot-after */
	u64 interval;			/* --snapshot-interval */
	u64 window;			/* --snapshot-window, or else @spill_time */
	bool after_given;		/* --snapshot-after or --no-snapshot-after was given */
	bool stalls;			/* --snapshot-stalls */
	u64 memory;			/* --snapshot-memory */
	bool spill;			/* --snapshot-spill was given in either form */
	u64 spill_size;			/* --snapshot-spill, as a size */
	u64 spill_time;			/* --snapshot-spill, as a time */
	u64 history_size;		/* --snapshot-history, as a size */
	u64 history_time;		/* --snapshot-history, as a time */
	enum snapshot_persist persist;	/* --snapshot-persist */
	const char *exec;		/* --snapshot-exec */
	u64 exec_timeout;		/* --snapshot-exec-timeout */
	struct list_head triggers;	/* a struct snapshot_trigger for each --snapshot-on */
	/* The triggers' events, kept apart until the others are configured. */
	struct evlist *trigger_events;
	u64 ring_sizes[SNAPSHOT_RING_OPTIONS_MAX];	/* each --snapshot-ring */
	unsigned int nr_ring_sizes;
	bool unwind;			/* --call-graph auto */
	unsigned int stack_size;	/* the size given to --call-graph auto */
	u64 cache_size;			/* --snapshot-cache */

	bool on_exit;			/* -Se */
	u64 share;			/* the size given to -S, or 0 */
	char aux_opts[24];		/* -S, as a trace unit's parser wants it */
	unsigned int ring_pages;	/* as given to -m, or UINT_MAX */
	bool default_rate;		/* neither -F nor -c was given */
	bool build_ids;			/* -B was not given */
	bool save_symbols;		/* -N was not given */
	bool one_user;			/* -u */
	int realtime_prio;		/* -r */
	const char *path;		/* -o */
};

/* Whether the rings are to grow until they hold the window. */
static inline bool snapshot_options__grows_rings(const struct snapshot_options *options)
{
	return options->window && !options->spill;
}

static inline bool snapshot_options__has_history(const struct snapshot_options *options)
{
	return options->history_size || options->history_time;
}

/* What the saved symbols leave of --snapshot-quota, or 0 if there is none. */
static inline u64 snapshot_options__quota_for_files(const struct snapshot_options *options)
{
	return options->quota -
	       (options->quota && options->build_ids && options->save_symbols ?
			options->cache_size : 0);
}

#endif /* __PERF_SNAPSHOT_BASE_SETTINGS_H */

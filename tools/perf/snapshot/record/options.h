/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The command line of flight-recorder mode: when it applies, and what it refuses. For
 * builtin-record.c, before any thread starts.
 */
#ifndef __PERF_SNAPSHOT_RECORD_OPTIONS_H
#define __PERF_SNAPSHOT_RECORD_OPTIONS_H

#include "snapshot/base/settings.h"
#include "snapshot/binaries/cache.h"

struct auxtrace_record;
struct option;
struct record_opts;

#define SNAPSHOT_OPTIONS_INIT(name, evlist) {		\
	.evlistp = &(evlist),				\
	.keep_files = 10,				\
	.after = 100 * NSEC_PER_MSEC,			\
	.interval = NSEC_PER_SEC,			\
	.exec_timeout = 300ULL * NSEC_PER_SEC,		\
	.triggers = LIST_HEAD_INIT((name).triggers),	\
	.cache_size = SNAPSHOT_CACHE_DEFAULT,		\
}

/* The callback of every --snapshot-* option. This reports its own errors. */
int snapshot_options__parse(const struct option *opt, const char *text, int unset);

/* Parse one part of -m, which may be written like any other size. This reports its own errors. */
int snapshot_options__parse_pages(unsigned int *pages, const char *text);

/*
 * Call this before perf parses --call-graph. It replaces "auto" in @text with "fp", which that
 * mode builds on. This reports its own errors.
 */
int snapshot_options__parse_call_graph(struct snapshot_options *options, const char **text);

#define OPT_SNAPSHOT(name, options, arg, help) \
	OPT_CALLBACK(0, "snapshot-" name, options, arg, help, snapshot_options__parse)

/*
 * Decide whether this is flight-recorder mode, and if so adjust @opts. @conflict is an option
 * outside @opts that the mode would have to refuse, or NULL. The options do not change after this.
 * This reports its own errors.
 */
int snapshot_options__choose(struct snapshot_options *options, struct record_opts *opts,
			     struct auxtrace_record **itr, const char *conflict);

/* Free the triggers and remove their probes. The recorded events must be closed first. */
void snapshot_options__exit(struct snapshot_options *options);

#endif /* __PERF_SNAPSHOT_RECORD_OPTIONS_H */

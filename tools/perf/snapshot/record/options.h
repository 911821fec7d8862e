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

/**
 * snapshot_options__parse() - the callback of every --snapshot-* option
 * @opt: the option
 * @text: its argument
 * @unset: it was negated
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_options__parse(const struct option *opt, const char *text, int unset);

/**
 * snapshot_options__parse_pages() - read a part of -m, also as the other sizes are written
 * @pages: gets it
 * @text: as typed
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_options__parse_pages(unsigned int *pages, const char *text);

/**
 * snapshot_options__parse_call_graph() - see the argument of --call-graph first
 * @options: the settings
 * @text: the argument, or NULL. If it is "auto", it becomes the mode which it builds on.
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_options__parse_call_graph(struct snapshot_options *options, const char **text);

#define OPT_SNAPSHOT(name, options, arg, help) \
	OPT_CALLBACK(0, "snapshot-" name, options, arg, help, snapshot_options__parse)

/**
 * snapshot_options__choose - decide whether this is flight-recorder mode
 * @options: gets the answer, in its enabled field
 * @opts: perf record's options, adjusted if it is
 * @itr: gets the trace unit's recorder, if there is an AUX event
 * @conflict: an option outside @opts that the mode would have to refuse, or NULL
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_options__choose(struct snapshot_options *options, struct record_opts *opts,
			     struct auxtrace_record **itr, const char *conflict);

/**
 * snapshot_options__exit() - free the triggers, and remove their probes
 * @options: the settings
 *
 * After the events that were recorded have been closed.
 */
void snapshot_options__exit(struct snapshot_options *options);

#endif /* __PERF_SNAPSHOT_RECORD_OPTIONS_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_RECORD_OPTIONS_H
#define __PERF_SNAPSHOT_RECORD_OPTIONS_H

#include "snapshot/base/settings.h"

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
	.nr_lanes = 1,					\
}

int snapshot_options__parse(const struct option *opt, const char *text, int unset);

#define OPT_SNAPSHOT(name, options, arg, help) \
	OPT_CALLBACK(0, "snapshot-" name, options, arg, help, snapshot_options__parse)

int snapshot_options__choose(struct snapshot_options *options, struct record_opts *opts,
			     struct auxtrace_record **itr, const char *conflict);
void snapshot_options__exit(struct snapshot_options *options);

#endif /* __PERF_SNAPSHOT_RECORD_OPTIONS_H */

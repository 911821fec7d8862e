/* SPDX-License-Identifier: GPL-2.0 */
/* The entry to flight-recorder mode, for builtin-record.c. */
#ifndef __PERF_SNAPSHOT_RECORD_RECORD_H
#define __PERF_SNAPSHOT_RECORD_RECORD_H

#include "snapshot/base/signals.h"
#include "snapshot/record/options.h"

/*
 * Record until the workload ends, or until told to stop, and return the exit status. @signo gets
 * the signal that killed the workload, or 0.
 */
int snapshot_record(const struct snapshot_options *options, struct record_opts *opts,
		    struct evlist *evlist, struct auxtrace_record *itr, const char **argv,
		    int *signo);

#endif /* __PERF_SNAPSHOT_RECORD_RECORD_H */

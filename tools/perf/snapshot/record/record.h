/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The entry to flight-recorder mode, for builtin-record.c.
 */
#ifndef __PERF_SNAPSHOT_RECORD_RECORD_H
#define __PERF_SNAPSHOT_RECORD_RECORD_H

#include "snapshot/base/signals.h"
#include "snapshot/record/options.h"

/**
 * snapshot_record() - record until the workload ends, or until told to stop
 * @options: the settings
 * @opts: perf record's options
 * @evlist: the recorded events
 * @itr: the trace unit, or NULL
 * @argv: the workload, which may be empty
 * @signo: gets the signal that killed the workload, or 0
 *
 * Return: The exit status.
 */
int snapshot_record(const struct snapshot_options *options, struct record_opts *opts,
		    struct evlist *evlist, struct auxtrace_record *itr, const char **argv,
		    int *signo);

#endif /* __PERF_SNAPSHOT_RECORD_RECORD_H */

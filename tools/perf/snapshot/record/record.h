/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_RECORD_RECORD_H
#define __PERF_SNAPSHOT_RECORD_RECORD_H

#include "snapshot/base/signals.h"
#include "snapshot/record/options.h"

/* "perf record" in flight-recorder mode. @argv is the workload, and may be empty. */
int snapshot_record(struct snapshot_options *options, struct record_opts *opts,
		    struct evlist *evlist, struct auxtrace_record *itr, const char **argv,
		    int *signo);

#endif /* __PERF_SNAPSHOT_RECORD_RECORD_H */

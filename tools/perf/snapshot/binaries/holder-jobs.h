/* SPDX-License-Identifier: GPL-2.0 */
/* The requests for which perf-files reads a file. For its threads, any number at once. */
#ifndef __PERF_SNAPSHOT_BINARIES_HOLDER_JOBS_H
#define __PERF_SNAPSHOT_BINARIES_HOLDER_JOBS_H

#include "snapshot/binaries/held.h"

/* Send the unwind tables or the names that @request asks for to @sock. */
void snapshot_holder__answer(const struct snapshot_holder_request *request, int sock);

/* @addresses is for a JIT, or -1. Returns 0, or a negative errno. */
int snapshot_holder__save(const struct snapshot_holder_request *request, int addresses);

/* Save a binary that is already on loan, and put the loan. Returns 0, or a negative errno. */
int snapshot_holder__save_loan(const struct snapshot_holder_request *request,
			       struct snapshot_loan *loan);

#endif /* __PERF_SNAPSHOT_BINARIES_HOLDER_JOBS_H */

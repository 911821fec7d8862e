/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_OUTPUT_PRIMER_H
#define __PERF_SNAPSHOT_OUTPUT_PRIMER_H

#include "util/mutex.h"
#include "snapshot/base/atomic-file.h"
#include "snapshot/base/thread.h"

/* The thread that gets the next file ready while a snapshot is being captured. */
struct snapshot_primer {
	struct snapshot_thread thread;
	const char *path;
	size_t wanted;		/* bytes; 0 once the draft has been asked for */

	struct mutex lock;	/* for what follows */
	struct snapshot_atomic_file draft;
	size_t done;
};

int snapshot_primer__start(struct snapshot_primer *primer, const char *path);
void snapshot_primer__stop(struct snapshot_primer *primer);

void snapshot_primer__prime(struct snapshot_primer *primer, u64 bytes);
int snapshot_primer__take(struct snapshot_primer *primer, struct snapshot_atomic_file *draft);

#endif /* __PERF_SNAPSHOT_OUTPUT_PRIMER_H */

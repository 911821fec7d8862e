/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_CAPTURE_AUX_PAUSE_H
#define __PERF_SNAPSHOT_CAPTURE_AUX_PAUSE_H

#include <stdbool.h>

struct evlist;
struct target;

/* Triggers that pause the trace unit themselves, on a kernel without snapshot sets. */
struct snapshot_aux_pause {
	struct snapshot_aux_pause_event {
		int fd;
		bool resumes;
	} *events;
	unsigned int nr;	/* 0 if it is not in use */
};

void snapshot_aux_pause__open(struct snapshot_aux_pause *pause, struct evlist *evlist,
			      struct target *target);
void snapshot_aux_pause__close(struct snapshot_aux_pause *pause);
void snapshot_aux_pause__resume(struct snapshot_aux_pause *pause);

#endif /* __PERF_SNAPSHOT_CAPTURE_AUX_PAUSE_H */

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Triggers that pause the trace unit themselves, where the back end does not stop it.
 * After start-up, callers hold the capture's lock.
 */
#ifndef __PERF_SNAPSHOT_CAPTURE_AUX_PAUSE_H
#define __PERF_SNAPSHOT_CAPTURE_AUX_PAUSE_H

#include <stdbool.h>

struct evlist;
struct target;

/**
 * struct snapshot_aux_pause - The events that pause and resume the unit
 * @events: copies of the triggers', and those that resume
 * @nr: 0 if it is not in use
 */
struct snapshot_aux_pause {
	struct snapshot_aux_pause_event {
		int fd;
		bool resumes;
	} *events;
	unsigned int nr;
};

/* Call this once the filters are final. It silently opens nothing where pausing cannot work. */
void snapshot_aux_pause__open(struct snapshot_aux_pause *pause, struct evlist *evlist,
			      struct target *target);

void snapshot_aux_pause__close(struct snapshot_aux_pause *pause);

/* Undo a pause. The unit must be disabled, as a group's members start only with their leader. */
void snapshot_aux_pause__resume(struct snapshot_aux_pause *pause);

#endif /* __PERF_SNAPSHOT_CAPTURE_AUX_PAUSE_H */

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Triggers that pause the trace unit themselves, where the back end does not stop it.
 * After start-up, callers hold the capture's lock.
 */
#ifndef __PERF_SNAPSHOT_CAPTURE_AUX_PAUSE_H
#define __PERF_SNAPSHOT_CAPTURE_AUX_PAUSE_H

#include <stdbool.h>
#include <linux/types.h>

struct evlist;
struct target;

/**
 * struct snapshot_aux_pause - The events that pause and resume the unit
 * @events: copies of the triggers', and those that resume
 * @nr: 0 if it is not in use
 * @twinned: the triggers that have a copy, a bit for each index
 * @muted: those whose copies the next resume is to disable
 * @enabled: those that may have paused the unit since the last resume
 */
struct snapshot_aux_pause {
	struct snapshot_aux_pause_event {
		int fd;
		u64 trigger;	/* its bit, or 0 for an event that resumes */
	} *events;
	unsigned int nr;
	u64 twinned;
	u64 muted;
	u64 enabled;
};

/* Call this once the filters are final. It silently opens nothing where pausing cannot work. */
void snapshot_aux_pause__open(struct snapshot_aux_pause *pause, struct evlist *evlist,
			      struct target *target);

void snapshot_aux_pause__close(struct snapshot_aux_pause *pause);

/* Close the copies of those @triggers. A pause that they have begun can still be ended. */
void snapshot_aux_pause__drop(struct snapshot_aux_pause *pause, u64 triggers);

/* Whether a resume is due, now that the @sampled triggers have been hit. */
bool snapshot_aux_pause__due(const struct snapshot_aux_pause *pause, u64 sampled);

/*
 * Undo a pause, and apply @muted. The unit must be disabled, as a group's members start only
 * with their leader.
 */
void snapshot_aux_pause__resume(struct snapshot_aux_pause *pause);

#endif /* __PERF_SNAPSHOT_CAPTURE_AUX_PAUSE_H */

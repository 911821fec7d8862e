/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_RECORD_TRIGGER_THREAD_H
#define __PERF_SNAPSHOT_RECORD_TRIGGER_THREAD_H

#include "snapshot/trigger/detect.h"
#include "snapshot/trigger/trigger.h"
#include "snapshot/capture/capture.h"

struct snapshot_writer;

/* What the trigger thread knows of one trigger. Each has its own, so that none hides another. */
struct snapshot_holdoff {
	const struct snapshot_trigger *trigger;
	struct snapshot *current;	/* waiting for its aftermath */
	u64 interval;			/* as it has been backed off */
	u64 last_fired, last_hit;
	bool suppressing;		/* a hit has been counted since it last fired */
	pid_t last_pid;			/* that set it off */
	bool retired;			/* its events are closed, so no call seems to end */
};

/* The thread that waits for triggers, and captures when one fires. */
struct snapshot_trigger_thread {
	struct snapshot_thread thread;
	struct mutex lock;	/* for all below; held while the thread is awake */
	struct snapshot_detector detector;
	struct snapshot_capture *capture;
	struct snapshot_writer *writer;
	const struct snapshot_options *options;

	struct snapshot_holdoff holdoffs[SNAPSHOT_TRIGGERS_MAX];
	unsigned int nr_holdoffs;
	u64 nr_fired;
	u64 suppressed;			/* since the last that fired */
	bool counting;			/* a storm is on */
	bool warned;
};

int snapshot_trigger_thread__init(struct snapshot_trigger_thread *triggers,
				  struct snapshot_capture *capture,
				  const struct snapshot_events *events,
				  const struct snapshot_options *options);
int snapshot_trigger_thread__start(struct snapshot_trigger_thread *triggers,
				   struct snapshot_writer *writer);
void snapshot_trigger_thread__stop(struct snapshot_trigger_thread *triggers);
void snapshot_trigger_thread__exit(struct snapshot_trigger_thread *triggers);

void snapshot_trigger_thread__add_ring(struct snapshot_trigger_thread *triggers,
				       struct snapshot_rings *rings, struct snapshot_ring *ring);
void snapshot_trigger_thread__retire(struct snapshot_trigger_thread *triggers,
				     const struct snapshot_trigger *trigger);
void snapshot_trigger_thread__forget_calls(struct snapshot_trigger_thread *triggers, u64 since);
bool snapshot_trigger_thread__behind(struct snapshot_trigger_thread *triggers);
bool snapshot_trigger_thread__covers(struct snapshot_trigger_thread *triggers, pid_t pid, u64 time);

#endif /* __PERF_SNAPSHOT_RECORD_TRIGGER_THREAD_H */

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The perf-trigger thread, which waits for triggers and captures when one fires. It is
 * real-time if it may be. The main thread calls these, but for what says otherwise, and
 * each takes the lock itself.
 */
#ifndef __PERF_SNAPSHOT_RECORD_TRIGGER_THREAD_H
#define __PERF_SNAPSHOT_RECORD_TRIGGER_THREAD_H

#include "snapshot/stack/unwinder.h"
#include "snapshot/trigger/detect.h"
#include "snapshot/trigger/trigger.h"
#include "snapshot/capture/capture.h"

struct snapshot_trigger_status;
struct snapshot_writer;

/* What is known of one trigger. Each has its own, so that none hides another. */
struct snapshot_holdoff {
	const struct snapshot_trigger *trigger;
	struct snapshot *current;	/* waiting for its aftermath */
	u64 interval;		/* as it has been backed off */
	u64 last_fired;		/* when it last gave a snapshot, or 0 */
	u64 last_hit;		/* when it last went off */
	bool suppressing;	/* a hit has been counted since it last fired */
	pid_t last_pid;		/* the process that last made it fire */
	bool muted;		/* some of its events are closed, so a call may not seem to end */
	u64 hits;		/* how often it has gone off */
	u64 fired;		/* how often it has given a snapshot */
};

struct snapshot_trigger_thread {
	struct snapshot_thread thread;
	/*
	 * Guards all below. The thread holds it while it is awake, and takes the capture's under
	 * it.
	 */
	struct mutex lock;
	struct snapshot_detector detector;	/* finds the hits */
	struct snapshot_capture *capture;	/* takes the snapshots */
	struct snapshot_writer *writer;
	const struct snapshot_unwinder *unwinder;	/* finds their victims' stacks */
	const struct snapshot_options *options;
	/* The bytes that waiting snapshots may hold, for the caller to set at first. */
	u64 backlog_max;

	struct snapshot_holdoff holdoffs[SNAPSHOT_TRIGGERS_MAX];	/* by the trigger's index */
	unsigned int nr_holdoffs;
	u64 nr_fired;				/* snapshots so far */
	u64 suppressed;	/* hits that were suppressed since the last snapshot */
	bool counting;				/* a storm is on */
	u64 reopened_at;	/* the @since of the last snapshot_trigger_thread__forget_calls() */
	u64 next_look;				/* at the latest */
	/* For how many of the main thread's looks it has had work. For that thread only. */
	unsigned int ticks_due;
	bool pulled;				/* it is bound to the main thread's CPU */
	bool warned;				/* the user has been told that events were lost */
};

int snapshot_trigger_thread__init(struct snapshot_trigger_thread *triggers,
				  struct snapshot_capture *capture,
				  const struct snapshot_events *events,
				  const struct snapshot_options *options);
int snapshot_trigger_thread__start(struct snapshot_trigger_thread *triggers,
				   struct snapshot_writer *writer,
				   const struct snapshot_unwinder *unwinder);

/*
 * End the thread. A trigger that has fired by now is handed to the writer, with what aftermath
 * there is.
 */
void snapshot_trigger_thread__stop(struct snapshot_trigger_thread *triggers);

void snapshot_trigger_thread__exit(struct snapshot_trigger_thread *triggers);

/* Take over the ring of a CPU that has come online. */
void snapshot_trigger_thread__add_ring(struct snapshot_trigger_thread *triggers,
				       struct snapshot_rings *rings, struct snapshot_ring *ring);

/*
 * Ignore a trigger for a while; for the perf-probes thread. Call it before any of the trigger's
 * events are closed.
 */
void snapshot_trigger_thread__mute(struct snapshot_trigger_thread *triggers,
				   const struct snapshot_trigger *trigger, bool muted);

/* Fill in an entry of @table for each trigger. */
void snapshot_trigger_thread__status(struct snapshot_trigger_thread *triggers,
				     struct snapshot_trigger_status *table);

/* Say that events of duration triggers have gone unseen since that time. */
void snapshot_trigger_thread__forget_calls(struct snapshot_trigger_thread *triggers, u64 since);

/* Whether a trigger's sample that is older than the rings may be unread. */
bool snapshot_trigger_thread__behind(struct snapshot_trigger_thread *triggers);

/* Whether a triggered snapshot is already about the end of a process at about @time. */
bool snapshot_trigger_thread__covers(struct snapshot_trigger_thread *triggers, pid_t pid, u64 time);

#endif /* __PERF_SNAPSHOT_RECORD_TRIGGER_THREAD_H */

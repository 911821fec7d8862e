/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The recorder as a whole. record.c puts its parts together, and loop.c is the main
 * thread's work. These functions are for that thread only.
 */
#ifndef __PERF_SNAPSHOT_RECORD_RECORDER_H
#define __PERF_SNAPSHOT_RECORD_RECORDER_H

#include "snapshot/file/template.h"
#include "snapshot/binaries/registry.h"
#include "snapshot/control/server.h"
#include "snapshot/history/sideband.h"
#include "snapshot/capture/resize.h"
#include "snapshot/capture/spill-stacks.h"
#include "snapshot/stall/stalls.h"
#include "snapshot/output/exec.h"
#include "snapshot/output/writer.h"
#include "snapshot/persist/journal.h"
#include "snapshot/record/added-triggers.h"
#include "snapshot/record/chunks.h"
#include "snapshot/record/deploy.h"
#include "snapshot/record/hotplug.h"
#include "snapshot/record/target.h"
#include "snapshot/record/trigger-thread.h"

/* Every part. Each says in its own header what guards it. */
struct snapshot_recorder {
	const struct snapshot_options *options;
	struct record_opts *opts;
	struct evlist *evlist;			/* the recorded events */
	int signal_fd;				/* where signals are read */
	int wake_fd;	/* the writer or the resizer has finished something */
	u64 started;				/* when recording started */
	bool abandoned;				/* it is ending with some thread still at work */
	bool victim_copies;	/* the victim's samples may have a copy of the stack */

	struct snapshot_plan plan;		/* the memory that is asked for */
	struct snapshot_stalls *stalls;		/* what --snapshot-stalls records, or NULL */
	struct snapshot_clock clock;
	struct snapshot_target target;		/* the tasks whose end matters */
	struct snapshot_events events;		/* every event that is opened */
	struct snapshot_ring_sizes ring_sizes;
	struct snapshot_capture capture;
	struct snapshot_registry registry;	/* the binaries */
	struct snapshot_sideband sideband;	/* the task history */
	struct snapshot_template template;
	struct snapshot_retention retention;	/* names and prunes the files */
	struct snapshot_exec exec;		/* runs --snapshot-exec */
	struct snapshot_writer writer;
	struct snapshot_chunks chunks;		/* --snapshot-history */
	struct snapshot_journal journal;	/* --snapshot-persist */
	struct snapshot_trigger_thread triggers;	/* waits for --snapshot-on */
	struct snapshot_added_triggers added;	/* those that came later */
	struct snapshot_resizer resizer;	/* resizes and spills rings */
	struct snapshot_spill_stacks spill_stacks;	/* unwinds what is spilled */
	struct snapshot_hotplug hotplug;	/* follows CPUs */
	struct snapshot_deploys deploys;	/* follows the files that have probes */
	struct snapshot_unwinder unwinder;	/* finds the stacks of the triggers' victims */
	struct snapshot_server server;
};

/* All the memory that the recorder has, or has set aside. */
u64 snapshot_recorder__memory(struct snapshot_recorder *recorder);

/* Give the work on a snapshot what the rest leaves of the budget. */
void snapshot_recorder__share_memory(struct snapshot_recorder *recorder);

/*
 * Serve requests until it is time to end, and return the exit status. @signo may get a signal to
 * die of.
 */
int snapshot_recorder__loop(struct snapshot_recorder *recorder, int *signo);

#endif /* __PERF_SNAPSHOT_RECORD_RECORDER_H */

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
#include "snapshot/stall/stalls.h"
#include "snapshot/output/exec.h"
#include "snapshot/output/writer.h"
#include "snapshot/record/deploy.h"
#include "snapshot/record/hotplug.h"
#include "snapshot/record/target.h"
#include "snapshot/record/trigger-thread.h"

/**
 * struct snapshot_recorder - Every part. Each says in its own header what guards it
 * @options: ours
 * @opts: perf record's
 * @evlist: the recorded events
 * @signal_fd: where signals are read
 * @wake_fd: the writer or the resizer has finished something
 * @started: when recording did
 * @abandoned: it is ending with some thread still at work
 * @plan: of its memory
 * @stalls: what --snapshot-stalls records, or NULL
 * @clock: the events'
 * @target: the tasks whose end matters
 * @events: all that are opened
 * @ring_sizes: their rings
 * @capture: copies those
 * @registry: the binaries
 * @sideband: the task history
 * @template: of the files
 * @retention: names and prunes them
 * @exec: is run on each
 * @writer: writes them
 * @triggers: waits for --snapshot-on
 * @resizer: resizes and spills rings
 * @hotplug: follows CPUs
 * @deploys: follows the files that have probes
 * @unwinder: finds the stacks of the triggers' victims
 * @server: the socket
 */
struct snapshot_recorder {
	const struct snapshot_options *options;
	struct record_opts *opts;
	struct evlist *evlist;
	int signal_fd;
	int wake_fd;
	u64 started;
	bool abandoned;

	struct snapshot_plan plan;
	struct snapshot_stalls *stalls;
	struct snapshot_clock clock;
	struct snapshot_target target;
	struct snapshot_events events;
	struct snapshot_ring_sizes ring_sizes;
	struct snapshot_capture capture;
	struct snapshot_registry registry;
	struct snapshot_sideband sideband;
	struct snapshot_template template;
	struct snapshot_retention retention;
	struct snapshot_exec exec;
	struct snapshot_writer writer;
	struct snapshot_trigger_thread triggers;
	struct snapshot_resizer resizer;
	struct snapshot_hotplug hotplug;
	struct snapshot_deploys deploys;
	struct snapshot_unwinder unwinder;
	struct snapshot_server server;
};

/* All that it has, or has set aside. */
u64 snapshot_recorder__memory(struct snapshot_recorder *recorder);

/* Give the work on a snapshot what the rest leaves of the budget. */
void snapshot_recorder__share_memory(struct snapshot_recorder *recorder);

/*
 * Serve requests until it is time to end, and return the exit status. @signo may get a signal to
 * die of.
 */
int snapshot_recorder__loop(struct snapshot_recorder *recorder, int *signo);

#endif /* __PERF_SNAPSHOT_RECORD_RECORDER_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_RECORD_RECORDER_H
#define __PERF_SNAPSHOT_RECORD_RECORDER_H

#include "snapshot/file/template.h"
#include "snapshot/binaries/registry.h"
#include "snapshot/control/server.h"
#include "snapshot/history/sideband.h"
#include "snapshot/capture/resize.h"
#include "snapshot/output/exec.h"
#include "snapshot/output/writer.h"
#include "snapshot/record/hotplug.h"
#include "snapshot/record/target.h"
#include "snapshot/record/trigger-thread.h"

/*
 *   signal, --control, socket, exit --> requests --+
 *   trigger rings --> watcher ---------------------+--> capture --> writer --> store
 *   sideband rings --> task history -------------------------------^
 *
 * record.c puts these parts together, and loop.c is the main thread's work.
 */
struct snapshot_recorder {
	struct snapshot_options *options;
	struct record_opts *opts;
	struct evlist *evlist;
	int signal_fd;
	int wake_fd;	/* the writer or the resizer has finished something */
	u64 started;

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
	struct snapshot_server server;
};

u64 snapshot_recorder__memory(struct snapshot_recorder *recorder);
void snapshot_recorder__yield_files(struct snapshot_recorder *recorder);

/* Returns the exit status, and in *@signo a signal to die of instead, or 0. */
int snapshot_recorder__loop(struct snapshot_recorder *recorder, int *signo);

#endif /* __PERF_SNAPSHOT_RECORD_RECORDER_H */

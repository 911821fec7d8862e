/* SPDX-License-Identifier: GPL-2.0 */
/*
 * --snapshot-stalls as a whole: recording what perf snapshot why needs. The main thread calls
 * these, but for those that say otherwise. Each takes NULL, and then does nothing.
 */
#ifndef __PERF_SNAPSHOT_STALL_STALLS_H
#define __PERF_SNAPSHOT_STALL_STALLS_H

#include <stdbool.h>
#include <linux/time64.h>
#include <linux/types.h>

struct evlist;
struct evsel;
struct snapshot;
struct snapshot_capture;
struct snapshot_events;
struct snapshot_options;
struct snapshot_stalls;
struct snapshot_unwinder;

/* A triggered snapshot waits this long for the stall to end. */
#define SNAPSHOT_STALL_WAIT_NS	(5ULL * NSEC_PER_SEC)

/**
 * snapshot_stalls__choose() - find out what this kernel and this user allow, and add the events
 * @options: get them, and the result as their profile
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_stalls__choose(struct snapshot_options *options);

/**
 * snapshot_stalls__start() - begin, once the events are open and before the template is made
 * @stalls: the profile
 * @events: the recorder's
 * @capture: the capture
 * @unwinder: finds the stacks of threads that are stuck
 *
 * Return: 0, or a negative errno.
 */
int snapshot_stalls__start(struct snapshot_stalls *stalls, struct snapshot_events *events,
			   struct snapshot_capture *capture,
			   const struct snapshot_unwinder *unwinder);

/**
 * snapshot_stalls__connect() - tell of a descriptor on a CPU that has come online
 * @stalls: the profile
 * @evsel: any event
 * @cpu: that CPU
 * @fd: the descriptor
 *
 * Return: 0, or a negative errno.
 */
int snapshot_stalls__connect(struct snapshot_stalls *stalls, const struct evsel *evsel, int cpu,
			     int fd);

/**
 * snapshot_stalls__tick() - keep the cost within bounds, which is due a few times a second
 * @stalls: the profile
 */
void snapshot_stalls__tick(struct snapshot_stalls *stalls);

/**
 * snapshot_stalls__pause() - tell of --control and -D
 * @stalls: the profile
 * @paused: the events are disabled
 */
void snapshot_stalls__pause(struct snapshot_stalls *stalls, bool paused);

/**
 * snapshot_stalls__ready_text() - say what is recorded, for the ready line
 * @stalls: the profile
 *
 * Return: Text that begins with a comma, or none.
 */
const char *snapshot_stalls__ready_text(const struct snapshot_stalls *stalls);

/**
 * snapshot_stalls__fired() - note a trigger's victim; for the trigger thread
 * @stalls: the profile
 * @tid: the victim
 */
void snapshot_stalls__fired(struct snapshot_stalls *stalls, u32 tid);

/**
 * snapshot_stalls__look() - note how each thread stands; for whichever thread captures
 * @stalls: the profile
 * @snapshot: gets that
 *
 * This comes just before the last copy of the rings, so that a wait which ends between the
 * two is in both.
 *
 * Return: 0, or a negative errno.
 */
int snapshot_stalls__look(struct snapshot_stalls *stalls, struct snapshot *snapshot);

/**
 * snapshot_stalls__describe() - add the other tables; for the writer
 * @stalls: the profile
 * @snapshot: one that has been looked at
 *
 * Return: 0, or -ENOMEM.
 */
int snapshot_stalls__describe(struct snapshot_stalls *stalls, struct snapshot *snapshot);

/**
 * snapshot_stalls__stop() - end its threads, once the trigger thread and the writer have ended
 * @stalls: the profile
 */
void snapshot_stalls__stop(struct snapshot_stalls *stalls);

/**
 * snapshot_stalls__delete() - free it
 * @stalls: the profile
 */
void snapshot_stalls__delete(struct snapshot_stalls *stalls);

#endif /* __PERF_SNAPSHOT_STALL_STALLS_H */

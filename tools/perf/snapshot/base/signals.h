/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The recorder has no signal handlers. Its signals stay blocked, and the main thread
 * reads them from a descriptor. Children get the original mask back.
 */
#ifndef __PERF_SNAPSHOT_BASE_SIGNALS_H
#define __PERF_SNAPSHOT_BASE_SIGNALS_H

/**
 * snapshot_signals__hold() - block SIGUSR2
 *
 * The first thing to do: a SIGUSR2 that comes before the mode is known must wait.
 */
void snapshot_signals__hold(void);

/**
 * snapshot_signals__release() - restore the mask that the process began with
 */
void snapshot_signals__release(void);

/**
 * snapshot_signals__open() - block all of the recorder's signals
 *
 * Call it before any thread is started.
 *
 * Return: A signalfd for them, or a negative errno.
 */
int snapshot_signals__open(void);

/**
 * snapshot_signals__die() - end the process by a signal
 * @signo: the one that killed the workload
 *
 * End as the workload did, but without a core file to mistake for its own.
 */
void snapshot_signals__die(int signo);

#endif /* __PERF_SNAPSHOT_BASE_SIGNALS_H */

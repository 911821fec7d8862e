/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The recorder has no signal handlers. Its signals stay blocked, and the main thread
 * reads them from a descriptor. Children get the original mask back.
 */
#ifndef __PERF_SNAPSHOT_BASE_SIGNALS_H
#define __PERF_SNAPSHOT_BASE_SIGNALS_H

/* Block SIGUSR2. Call this first: a SIGUSR2 that comes before the mode is known must wait. */
void snapshot_signals__hold(void);

/* Restore the mask that the process began with. */
void snapshot_signals__release(void);

/*
 * Block all of the recorder's signals, and return a signalfd for them. Call it before any thread
 * is started.
 */
int snapshot_signals__open(void);

/* Die of @signo as the workload did, but leave no core file to be mistaken for the workload's. */
void snapshot_signals__die(int signo);

#endif /* __PERF_SNAPSHOT_BASE_SIGNALS_H */

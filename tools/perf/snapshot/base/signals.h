/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_BASE_SIGNALS_H
#define __PERF_SNAPSHOT_BASE_SIGNALS_H

/*
 * The recorder has no signal handlers: its signals stay blocked, and the main
 * loop reads them from a descriptor. Children get the original mask back.
 */

void snapshot_signals__hold(void);
void snapshot_signals__release(void);
int snapshot_signals__open(void);
void snapshot_signals__die(int signo);

#endif /* __PERF_SNAPSHOT_BASE_SIGNALS_H */

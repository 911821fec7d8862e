/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The perf-log thread, which writes the recorder's messages. Nobody may be reading standard
 * error, and no other thread is to wait for that. There is one in a process.
 */
#ifndef __PERF_SNAPSHOT_BASE_LOG_H
#define __PERF_SNAPSHOT_BASE_LOG_H

/*
 * Send all of perf's messages through the thread. A message is waited for briefly, so that it comes
 * before what follows from it. Those that there is no room for are dropped, and counted in a later
 * one.
 */
int snapshot_log__start(void);

/* Flush for up to a second. No other thread may be printing. Harmless if it was not started. */
void snapshot_log__stop(void);

#endif /* __PERF_SNAPSHOT_BASE_LOG_H */

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Processes that work for the recorder, and can outlive it. For the main thread, before it
 * starts another.
 */
#ifndef __PERF_SNAPSHOT_BASE_HELPER_H
#define __PERF_SNAPSHOT_BASE_HELPER_H

#include <sys/types.h>

/* A helper's end of its socket. */
#define SNAPSHOT_HELPER_FD	3

/**
 * snapshot_helper__fork() - start one
 * @name: as ps shows it
 * @sock: gets the caller's end of a SOCK_SEQPACKET socket to it
 *
 * It takes no signal but SIGKILL, is not real-time, and keeps no file or directory of the
 * caller's. It should end once the socket is closed.
 *
 * Return: 0 in the helper. In the caller, its pid or a negative errno.
 */
pid_t snapshot_helper__fork(const char *name, int *sock);

#endif /* __PERF_SNAPSHOT_BASE_HELPER_H */

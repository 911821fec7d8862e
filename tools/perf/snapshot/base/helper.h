/* SPDX-License-Identifier: GPL-2.0 */
/* Processes that can outlive the recorder. For the main thread, before it starts another. */
#ifndef __PERF_SNAPSHOT_BASE_HELPER_H
#define __PERF_SNAPSHOT_BASE_HELPER_H

#include <sys/types.h>

/* A helper's end of its socket. */
#define SNAPSHOT_HELPER_FD	3

/*
 * Returns 0 in the helper, and its pid or a negative errno in the caller, where @sock gets a
 * SOCK_SEQPACKET socket to it. The helper takes no signal but SIGKILL, is not real-time, and keeps
 * no file or directory of the caller's. It should end once the socket is closed.
 */
pid_t snapshot_helper__fork(const char *name, int *sock);

#endif /* __PERF_SNAPSHOT_BASE_HELPER_H */

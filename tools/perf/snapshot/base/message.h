/* SPDX-License-Identifier: GPL-2.0 */
/* A message that may carry a descriptor, on a Unix socket. There is no state. */
#ifndef __PERF_SNAPSHOT_BASE_MESSAGE_H
#define __PERF_SNAPSHOT_BASE_MESSAGE_H

#include <sys/types.h>

/* This does not wait. @fd, unless it is -1, goes along and stays the caller's. */
int snapshot_message__send(int sock, const void *data, size_t size, int fd);

/* Returns the size, 0 if the peer has hung up, or a negative errno. @fd may get -1. */
ssize_t snapshot_message__receive(int sock, void *data, size_t size, int *fd);

#endif /* __PERF_SNAPSHOT_BASE_MESSAGE_H */

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A message that may carry a descriptor, on a Unix socket. There is no state.
 */
#ifndef __PERF_SNAPSHOT_BASE_MESSAGE_H
#define __PERF_SNAPSHOT_BASE_MESSAGE_H

#include <sys/types.h>

/**
 * snapshot_message__send() - send one, without waiting
 * @sock: the socket
 * @data: the message
 * @size: its size
 * @fd: to go with it, or -1. It stays the caller's.
 *
 * Return: 0, or a negative errno.
 */
int snapshot_message__send(int sock, const void *data, size_t size, int fd);

/**
 * snapshot_message__receive() - receive one
 * @sock: the socket
 * @data: gets the message
 * @size: the room in @data
 * @fd: gets its descriptor, or -1
 *
 * Return: Its size, 0 if the peer has hung up, or a negative errno.
 */
ssize_t snapshot_message__receive(int sock, void *data, size_t size, int *fd);

#endif /* __PERF_SNAPSHOT_BASE_MESSAGE_H */

/* SPDX-License-Identifier: GPL-2.0 */
/* The hooks of sources/sockets.c, in a perf that has BPF skeletons. For the main thread. */
#ifndef __PERF_SNAPSHOT_STALL_SOCKETS_BPF_H
#define __PERF_SNAPSHOT_STALL_SOCKETS_BPF_H

#include "snapshot/stall/source.h"

unsigned int snapshot_sockets__prepare(const struct snapshot_source_context *context);
int snapshot_sockets__connect(const struct evsel *evsel, int cpu, int fd);
void snapshot_sockets__stop(void);

#endif /* __PERF_SNAPSHOT_STALL_SOCKETS_BPF_H */

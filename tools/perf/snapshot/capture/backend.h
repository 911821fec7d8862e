/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_CAPTURE_BACKEND_H
#define __PERF_SNAPSHOT_CAPTURE_BACKEND_H

#include "snapshot/capture/copy.h"

struct snapshot_backend;

struct snapshot_backend_ops {
	const char *name;
	unsigned int copies;
	bool stops_aux;

	int (*add_ring)(struct snapshot_backend *backend, const struct snapshot_ring *ring);
	void (*remove_ring)(struct snapshot_backend *backend, const struct snapshot_ring *ring);
	int (*add_trigger)(struct snapshot_backend *backend, int fd);
	int (*add_aux)(struct snapshot_backend *backend, int fd);
	int (*copy)(struct snapshot_backend *backend, struct snapshot_copy *copy);
	bool (*frozen)(struct snapshot_backend *backend);
	void (*rearm)(struct snapshot_backend *backend, u64 holdoff_ns);
};

struct snapshot_backend {
	const struct snapshot_backend_ops *ops;
	struct snapshot_wait_writers *writers;
	int poll_fd;
};

void snapshot_backend__init_user(struct snapshot_backend *backend,
				 struct snapshot_wait_writers *writers);
int snapshot_backend__use_kernel(struct snapshot_backend *backend,
				 const struct snapshot_clock *clock);

#endif /* __PERF_SNAPSHOT_CAPTURE_BACKEND_H */

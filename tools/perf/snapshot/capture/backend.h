/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The two ways to capture: from user space, on any kernel, or through a kernel snapshot
 * set, which a trigger freezes without our help. Callers of copy, frozen and rearm hold
 * the capture's lock.
 */
#ifndef __PERF_SNAPSHOT_CAPTURE_BACKEND_H
#define __PERF_SNAPSHOT_CAPTURE_BACKEND_H

#include "snapshot/capture/copy.h"

struct snapshot_backend;

/**
 * struct snapshot_backend_ops - One way. Those that return an int give 0 or a negative
 *	errno
 * @name: for the ready line
 * @copies: of each ring that are in memory, with the ring itself
 * @add_ring: a backward ring is to be captured
 * @remove_ring: a ring is no longer to be captured
 * @add_trigger: the samples of this descriptor of a trigger's event are to freeze the rings
 * @mute: they, or a deadline, are not to for a while. It returns whether that could be done.
 * @add_aux: a freeze is to stop this trace unit too. It gives -EOPNOTSUPP if it cannot.
 * @copy: fills a struct snapshot_copy. What a trigger has frozen goes only to a caller
 *	that saw the trigger.
 * @frozen: whether a trigger has frozen the rings. It can wait for that to be complete.
 * @rearm: drops what is frozen, and ignores triggers for a while
 */
struct snapshot_backend_ops {
	const char *name;
	unsigned int copies;

	int (*add_ring)(struct snapshot_backend *backend, const struct snapshot_ring *ring);
	void (*remove_ring)(struct snapshot_backend *backend, const struct snapshot_ring *ring);
	int (*add_trigger)(struct snapshot_backend *backend, const struct evsel *evsel, int fd);
	bool (*mute)(struct snapshot_backend *backend, int fd, u64 holdoff_ns);
	int (*add_aux)(struct snapshot_backend *backend, int fd);
	int (*copy)(struct snapshot_backend *backend, struct snapshot_copy *copy);
	bool (*frozen)(struct snapshot_backend *backend, bool wait);
	void (*rearm)(struct snapshot_backend *backend, u64 holdoff_ns);
};

struct snapshot_backend {
	const struct snapshot_backend_ops *ops;
	struct snapshot_wait_writers *writers;	/* for copying live rings */
	/*
	 * The snapshot set, readable once it is frozen. -1 if there is none. Its owner closes it.
	 */
	int poll_fd;
};

void snapshot_backend__init_user(struct snapshot_backend *backend,
				 struct snapshot_wait_writers *writers);

/* Switch to a snapshot set, before any ring is added. -ENOTTY is from a kernel without them. */
int snapshot_backend__use_kernel(struct snapshot_backend *backend,
				 const struct snapshot_clock *clock);

#endif /* __PERF_SNAPSHOT_CAPTURE_BACKEND_H */

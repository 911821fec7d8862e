/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Moving a ring's events to another. For the resizer only, with the capture's moving lock.
 */
#ifndef __PERF_SNAPSHOT_CAPTURE_REDIRECT_H
#define __PERF_SNAPSHOT_CAPTURE_REDIRECT_H

#include "snapshot/base/thread.h"
#include "snapshot/ring/ring.h"

/**
 * snapshot_ring__take_events() - redirect all events of one ring to another
 * @ring: the new one, which has none yet
 * @old: the one that has them
 * @thread: the caller. Once it is to end, the rest are left where they are.
 *
 * Return: 0, -EINTR if some were left, or -ENOMEM.
 */
int snapshot_ring__take_events(struct snapshot_ring *ring, const struct snapshot_ring *old,
			       const struct snapshot_thread *thread);

#endif /* __PERF_SNAPSHOT_CAPTURE_REDIRECT_H */

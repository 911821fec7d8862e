/* SPDX-License-Identifier: GPL-2.0 */
/* Moving a ring's events to another. For the resizer only, with the capture's moving lock. */
#ifndef __PERF_SNAPSHOT_CAPTURE_REDIRECT_H
#define __PERF_SNAPSHOT_CAPTURE_REDIRECT_H

#include "snapshot/base/thread.h"
#include "snapshot/ring/ring.h"

/*
 * Redirect all events of @old to @ring. If @thread is told to end, the rest stay where they are,
 * and this returns -EINTR.
 */
int snapshot_ring__take_events(struct snapshot_ring *ring, const struct snapshot_ring *old,
			       const struct snapshot_thread *thread);

#endif /* __PERF_SNAPSHOT_CAPTURE_REDIRECT_H */

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Moving records from a ring to ordinary memory, compressed. For the resizer only,
 * which holds no lock when it calls.
 */
#ifndef __PERF_SNAPSHOT_CAPTURE_SPILL_H
#define __PERF_SNAPSHOT_CAPTURE_SPILL_H

#include "snapshot/capture/capture.h"

/*
 * Move what is new in a ring to the capture's kept windows. Returns -EBUSY while the rings are
 * frozen.
 */
int snapshot_spill__ring(struct snapshot_capture *capture, struct snapshot_ring *ring);

/* Spill the ring if enough has been written since it was last spilled. */
void snapshot_spill__if_due(struct snapshot_capture *capture, struct snapshot_ring *ring);

#endif /* __PERF_SNAPSHOT_CAPTURE_SPILL_H */

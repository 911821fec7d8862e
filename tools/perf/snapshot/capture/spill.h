/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Moving records from the rings to the capture's kept windows: unwound, and compressed. For the
 * resizer only, which holds no lock when it calls.
 */
#ifndef __PERF_SNAPSHOT_CAPTURE_SPILL_H
#define __PERF_SNAPSHOT_CAPTURE_SPILL_H

#include "snapshot/capture/capture.h"
#include "snapshot/capture/spill-stacks.h"

/* Spill the rings that have gained enough. @stacks is NULL if nothing is to be unwound. */
void snapshot_spill__due(struct snapshot_capture *capture, struct snapshot_spill_stacks *stacks);

/* And @ring in any case. Returns -EBUSY while the rings are frozen. */
int snapshot_spill__ring(struct snapshot_capture *capture, struct snapshot_spill_stacks *stacks,
			 struct snapshot_ring *ring);

#endif /* __PERF_SNAPSHOT_CAPTURE_SPILL_H */

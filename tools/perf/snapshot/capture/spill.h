/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_CAPTURE_SPILL_H
#define __PERF_SNAPSHOT_CAPTURE_SPILL_H

#include "snapshot/capture/capture.h"

int snapshot_spill__ring(struct snapshot_capture *capture, struct snapshot_ring *ring);
void snapshot_spill__if_due(struct snapshot_capture *capture, struct snapshot_ring *ring);

#endif /* __PERF_SNAPSHOT_CAPTURE_SPILL_H */

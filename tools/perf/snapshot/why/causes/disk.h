/* SPDX-License-Identifier: GPL-2.0 */
/* For the causes that can end at a block device. */
#ifndef __PERF_SNAPSHOT_WHY_CAUSES_DISK_H
#define __PERF_SNAPSHOT_WHY_CAUSES_DISK_H

#include "snapshot/why/cause.h"

/* Whether the thread of @sample waits for a block device. */
bool why_disk__is_awaited(const struct model_sample *sample);

/* Find the device that the longest wait was for, and make it a detail. Returns its words, or "". */
struct why_text why_disk__name_device(struct why_description *description);

#endif /* __PERF_SNAPSHOT_WHY_CAUSES_DISK_H */

/* SPDX-License-Identifier: GPL-2.0 */
/* Where a probe would upset branch target identification. */
#ifndef __PERF_SNAPSHOT_ARCH_ARM64_BTI_H
#define __PERF_SNAPSHOT_ARCH_ARM64_BTI_H

#include "snapshot/arch/flow.h"

bool snapshot_arm64__is_safe_entry(const struct snapshot_executable *exe, u64 addr);

#endif /* __PERF_SNAPSHOT_ARCH_ARM64_BTI_H */

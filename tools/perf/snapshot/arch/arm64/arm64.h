/* SPDX-License-Identifier: GPL-2.0 */
/* What the table takes from this folder. */
#ifndef __PERF_SNAPSHOT_ARCH_ARM64_ARM64_H
#define __PERF_SNAPSHOT_ARCH_ARM64_ARM64_H

#include "snapshot/arch/arch.h"

extern const struct snapshot_arch snapshot_arch_arm64;

#endif /* __PERF_SNAPSHOT_ARCH_ARM64_ARM64_H */

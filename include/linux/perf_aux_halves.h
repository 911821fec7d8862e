/* SPDX-License-Identifier: GPL-2.0 */
/*
 * AUX areas of two halves: what a driver with PERF_PMU_CAP_AUX_SWAP has to call.
 *
 * Its setup_aux() is called once for each half, and any perf_aux_output_begin() may
 * return the other one.
 */
#ifndef _LINUX_PERF_AUX_HALVES_H
#define _LINUX_PERF_AUX_HALVES_H

#include <linux/types.h>

struct perf_output_handle;

#ifdef CONFIG_PERF_SNAPSHOT
bool perf_aux_half_is_new(const struct perf_output_handle *handle);
#else
static inline bool perf_aux_half_is_new(const struct perf_output_handle *handle) { return false; }
#endif

#endif /* _LINUX_PERF_AUX_HALVES_H */

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The chain of a stall as rows of a timeline. The readers have one thread.
 */
#ifndef __PERF_SNAPSHOT_WHY_DRAW_H
#define __PERF_SNAPSHOT_WHY_DRAW_H

#include "snapshot/analyze/timeline.h"

/**
 * snapshot_timeline__draw_why() - add a row for the verdict, and one for each link
 * @tl: has drawn its records
 *
 * Only a file that was recorded with --snapshot-stalls gets them.
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_timeline__draw_why(struct snapshot_timeline *tl);

#endif /* __PERF_SNAPSHOT_WHY_DRAW_H */

/* SPDX-License-Identifier: GPL-2.0 */
/* The three ways in which a report is printed. */
#ifndef __PERF_SNAPSHOT_CMD_WHY_PRINT_H
#define __PERF_SNAPSHOT_CMD_WHY_PRINT_H

#include "snapshot/analyze/timeline.h"
#include "snapshot/why/report.h"

/* @path is for the commands that show the evidence. */
void why_report__print_text(const struct why_report *report, const char *path);
void why_report__print_json(const struct why_report *report);

/* If the file was recorded with --snapshot-stalls, add rows for its verdict and its chain. */
int snapshot_timeline__draw_why(struct snapshot_timeline *tl);

#endif /* __PERF_SNAPSHOT_CMD_WHY_PRINT_H */

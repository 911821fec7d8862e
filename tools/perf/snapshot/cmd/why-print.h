/* SPDX-License-Identifier: GPL-2.0 */
/* The ways in which a report is printed. */
#ifndef __PERF_SNAPSHOT_CMD_WHY_PRINT_H
#define __PERF_SNAPSHOT_CMD_WHY_PRINT_H

#include "snapshot/analyze/timeline.h"
#include "snapshot/why/report.h"

struct snapshot_inquiry;

/* @inquiry is for the commands that show the evidence. */
void why_report__print_text(const struct why_report *report,
			    const struct snapshot_inquiry *inquiry);
void why_report__print_env(const struct why_report *report);
void why_report__print_json(const struct why_report *report);

/* Add rows for the verdict and the chain of @report, which may be NULL. */
void why_report__draw(const struct why_report *report, struct snapshot_timeline *tl);

/* The parts of those that only a verdict on the kernel has. */
struct snapshot_json;
void why_report__print_kernel(const struct why_report *report);
void why_kernel__json(const struct why_kernel *kernel, struct snapshot_json *json);

#endif /* __PERF_SNAPSHOT_CMD_WHY_PRINT_H */

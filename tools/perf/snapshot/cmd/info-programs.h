/* SPDX-License-Identifier: GPL-2.0 */
/* The part of perf snapshot info that says how good each program's stacks are. */
#ifndef __PERF_SNAPSHOT_CMD_INFO_PROGRAMS_H
#define __PERF_SNAPSHOT_CMD_INFO_PROGRAMS_H

#include "snapshot/base/json.h"
#include "snapshot/analyze/summary.h"

void snapshot_summary__print_programs(const struct snapshot_summary *summary);
void snapshot_summary__json_programs(const struct snapshot_summary *summary,
				     struct snapshot_json *json);

#endif /* __PERF_SNAPSHOT_CMD_INFO_PROGRAMS_H */

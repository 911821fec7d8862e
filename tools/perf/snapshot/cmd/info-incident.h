/* SPDX-License-Identifier: GPL-2.0 */
/* The part of perf snapshot info that says what a trigger saw. There is no state. */
#ifndef __PERF_SNAPSHOT_CMD_INFO_INCIDENT_H
#define __PERF_SNAPSHOT_CMD_INFO_INCIDENT_H

#include "snapshot/base/json.h"
#include "snapshot/analyze/summary.h"

void snapshot_summary__print_incident(const struct snapshot_summary *summary);
void snapshot_summary__print_stack(const struct snapshot_summary *summary);
void snapshot_summary__json_incident(const struct snapshot_summary *summary,
				     struct snapshot_json *json);

#endif /* __PERF_SNAPSHOT_CMD_INFO_INCIDENT_H */

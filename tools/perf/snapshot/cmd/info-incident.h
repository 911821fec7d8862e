/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The part of perf snapshot info that says what a trigger saw. There is no state.
 */
#ifndef __PERF_SNAPSHOT_CMD_INFO_INCIDENT_H
#define __PERF_SNAPSHOT_CMD_INFO_INCIDENT_H

#include "snapshot/base/json.h"
#include "snapshot/analyze/summary.h"

/**
 * snapshot_summary__print_incident() - print the lines that follow the cause
 * @summary: of any file
 */
void snapshot_summary__print_incident(const struct snapshot_summary *summary);

/**
 * snapshot_summary__print_stack() - print the victim's stack
 * @summary: of any file
 */
void snapshot_summary__print_stack(const struct snapshot_summary *summary);

/**
 * snapshot_summary__json_incident() - add both to an object, if there is an incident
 * @summary: of any file
 * @json: has the object open
 */
void snapshot_summary__json_incident(const struct snapshot_summary *summary,
				     struct snapshot_json *json);

#endif /* __PERF_SNAPSHOT_CMD_INFO_INCIDENT_H */

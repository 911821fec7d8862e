/* SPDX-License-Identifier: GPL-2.0 */
/* Stalls in groups, and the ways in which those are printed. */
#ifndef __PERF_SNAPSHOT_CMD_SUMMARY_H
#define __PERF_SNAPSHOT_CMD_SUMMARY_H

#include <stdio.h>

#include "snapshot/cmd/stall-lists.h"

#define STALL_GROUP_NAMES	8

/* The first few, and whether there are more. */
struct stall_names {
	const char *list[STALL_GROUP_NAMES];
	unsigned int nr;
	bool more;
};

/* The stalls that have one cause, one culprit and one function. Those are the worst one's. */
struct stall_group {
	u64 lost, count;
	u64 last;	/* when the last of them ended */
	const struct snapshot_stall *worst;
	struct stall_names victims, hosts;
};

struct stall_summary {
	struct snapshot_stall_list list;
	struct strbuf groups;	/* struct stall_group, the worst first */
	u64 lost;
	struct stall_names hosts;
};

/* The command that explains @stall, for a shell. The caller frees it. */
char *snapshot_stall__command(const struct snapshot_stall *stall);

void stall_summary__print_json(const struct stall_summary *summary, FILE *fp);
void stall_summary__print_prometheus(const struct stall_summary *summary, FILE *fp);

#endif /* __PERF_SNAPSHOT_CMD_SUMMARY_H */

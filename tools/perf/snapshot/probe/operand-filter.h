/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Filtering by a USDT argument that tracefs cannot read, such as an element of an array. The terms
 * that name one are compiled to a BPF program, which runs before the tracepoint's own filter.
 */
#ifndef __PERF_SNAPSHOT_PROBE_OPERAND_FILTER_H
#define __PERF_SNAPSHOT_PROBE_OPERAND_FILTER_H

#include "util/strbuf.h"
#include "snapshot/arch/operand.h"
#include "snapshot/probe/point.h"

/* One place at which a USDT probe is. */
struct snapshot_usdt_site {
	u64 addr;
	unsigned int readable;			/* has bit N if argN's operand is known */
	int sizes[SNAPSHOT_ARGUMENTS_MAX];	/* in bytes; negative if it is signed */
	struct snapshot_operand operands[SNAPSHOT_ARGUMENTS_MAX];
};

/*
 * Move from *@filter to *@rest the terms that name an argument whose bit is not in @fetched. Either
 * may become NULL. Returns 0 or -ENOMEM.
 */
int snapshot_operand_filter__split(char **filter, unsigned int fetched, char **rest);

/* Returns a program's descriptor, for an array of @sites. This reports its own errors. */
int snapshot_operand_filter__load(const char *filter, const struct strbuf *sites);

#endif /* __PERF_SNAPSHOT_PROBE_OPERAND_FILTER_H */

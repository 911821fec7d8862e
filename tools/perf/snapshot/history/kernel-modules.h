/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_HISTORY_KERNEL_MODULES_H
#define __PERF_SNAPSHOT_HISTORY_KERNEL_MODULES_H

#include <stdbool.h>

#include "util/strbuf.h"
#include "snapshot/events/stamp.h"

struct snapshot_kernel_module {
	char name[64];
	u64 start, size;
	bool loaded;
	bool seen;	/* in the listing that is being read */
};

/* The kernel's modules. It sends no record when they change, so they are looked at. */
struct snapshot_kernel_modules {
	struct snapshot_kernel_module *list;	/* with those unloaded whose place is still free */
	unsigned int nr;
	struct strbuf records;		/* the mappings of those that are loaded */
	bool build_ids;
};

enum snapshot_modules_change {
	SNAPSHOT_MODULES_SAME,
	SNAPSHOT_MODULES_CHANGED,
	SNAPSHOT_MODULES_REUSED,	/* one lies where another did */
};

void snapshot_kernel_modules__init(struct snapshot_kernel_modules *modules);
void snapshot_kernel_modules__exit(struct snapshot_kernel_modules *modules);
enum snapshot_modules_change
snapshot_kernel_modules__compare(struct snapshot_kernel_modules *modules,
				 const char *proc_modules);
enum snapshot_modules_change snapshot_kernel_modules__look(struct snapshot_kernel_modules *modules);
int snapshot_kernel_modules__replay(const struct snapshot_kernel_modules *modules,
				    snapshot_entry_fn fn,
				    void *arg);

#endif /* __PERF_SNAPSHOT_HISTORY_KERNEL_MODULES_H */

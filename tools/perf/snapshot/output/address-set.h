/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The distinct addresses that need names, each with the time of its first sample. For the
 * writer only.
 */
#ifndef __PERF_SNAPSHOT_OUTPUT_ADDRESS_SET_H
#define __PERF_SNAPSHOT_OUTPUT_ADDRESS_SET_H

#include "util/hashmap.h"
#include "util/strbuf.h"
#include "snapshot/base/clock.h"
#include "snapshot/elf/symbols.h"

/* The memory of one address, here and in perf-files, with a name of the usual length. */
#define SNAPSHOT_ADDRESS_BYTES	256

struct snapshot_address_set {
	struct strbuf list;	/* a struct snapshot_address for each */
	struct hashmap index;	/* from an address to its index in @list */
	bool incomplete;	/* some addresses were left out for lack of memory */
};

void snapshot_address_set__init(struct snapshot_address_set *set);
void snapshot_address_set__exit(struct snapshot_address_set *set);

/* @room is counted down, and may be that of other sets too. */
void snapshot_address_set__add(struct snapshot_address_set *set, u64 address, u64 time, u64 *room);

/* Sort it, after which nothing may be added. Returns how many there are. */
size_t snapshot_address_set__sort(struct snapshot_address_set *set);

/* A memfd of the sorted list, for perf-files; or -1. Its times are then by rdclock(). */
int snapshot_address_set__file(struct snapshot_address_set *set,
			       const struct snapshot_clock *clock);

#endif /* __PERF_SNAPSHOT_OUTPUT_ADDRESS_SET_H */

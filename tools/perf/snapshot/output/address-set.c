// SPDX-License-Identifier: GPL-2.0
/* Samples come ring by ring, so an address's first time is the least that is seen. */
#include <unistd.h>
#include <sys/mman.h>
#include <internal/lib.h>

#include "util/time-utils.h"
#include "snapshot/base/id-map.h"
#include "snapshot/output/address-set.h"

void snapshot_address_set__init(struct snapshot_address_set *set)
{
	*set = (struct snapshot_address_set){ .list = STRBUF_INIT };
	snapshot_id_map__init(&set->index);
}

void snapshot_address_set__exit(struct snapshot_address_set *set)
{
	hashmap__clear(&set->index);
	strbuf_release(&set->list);
}

void snapshot_address_set__add(struct snapshot_address_set *set, u64 address, u64 time, u64 *room)
{
	const struct snapshot_address new = { address, time };
	struct snapshot_address *list = (void *)set->list.buf;
	long place;

	if (hashmap__find(&set->index, (long)address, &place)) {
		list[place].time = min(list[place].time, time);
		return;
	}

	place = set->list.len / sizeof(new);
	if (*room < SNAPSHOT_ADDRESS_BYTES || strbuf_add(&set->list, &new, sizeof(new)) ||
	    hashmap__add(&set->index, (long)address, place))
		set->incomplete = true;
	else
		*room -= SNAPSHOT_ADDRESS_BYTES;
}

static int in_order(const void *a, const void *b)
{
	const struct snapshot_address *x = a, *y = b;

	return (x->address > y->address) - (x->address < y->address);
}

size_t snapshot_address_set__sort(struct snapshot_address_set *set)
{
	const size_t nr = set->list.len / sizeof(struct snapshot_address);

	hashmap__clear(&set->index);
	if (nr)
		qsort(set->list.buf, nr, sizeof(struct snapshot_address), in_order);
	return nr;
}

int snapshot_address_set__file(struct snapshot_address_set *set, const struct snapshot_clock *clock)
{
	/* perf-files takes its times by rdclock(), and the samples may have another clock. */
	const u64 offset = rdclock() - snapshot_clock__now(clock);
	const size_t nr = snapshot_address_set__sort(set);
	struct snapshot_address *list = (void *)set->list.buf;
	int fd = memfd_create("perf-addresses", MFD_CLOEXEC);

	for (size_t i = 0; i < nr; i++)
		list[i].time += offset;
	if (fd < 0 || writen(fd, list, set->list.len) >= 0)
		return fd;

	close(fd);
	return -1;
}

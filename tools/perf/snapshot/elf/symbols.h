/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding the names of a few addresses in a symbol table or a JIT's map. The table is read a
 * piece at a time, so the memory goes by the number of addresses, and not by the file.
 */
#ifndef __PERF_SNAPSHOT_ELF_SYMBOLS_H
#define __PERF_SNAPSHOT_ELF_SYMBOLS_H

#include "snapshot/elf/headers.h"

/* A longer name is cut. */
#define SNAPSHOT_SYMBOL_MAX	4096

/* An address that is to be named. */
struct snapshot_address {
	u64 address;	/* an offset in a binary, or an address in a JIT's code */
	u64 time;	/* of its first sample, by rdclock() */
};

/**
 * struct snapshot_lookup - A search
 * @addresses: in order; or NULL for every symbol
 * @nr: how many
 * @found: is called once for each symbol. A return other than 0 ends the search with that.
 *	With no @addresses, a size of 0 is of a symbol that reaches to the next.
 * @arg: for @found
 * @max_lines: with no @addresses, how many of a JIT's map may be kept; or 0 for 8 MiB of them
 * @nr_named: gets how many of @addresses have a symbol
 */
struct snapshot_lookup {
	struct snapshot_address *addresses;
	size_t nr;
	int (*found)(void *arg, u64 start, u64 size, u8 info, const char *name);
	void *arg;
	size_t max_lines, nr_named;
};

/* Have @lookup take its addresses from a file of them, unless @fd is -1. The caller frees them. */
int snapshot_lookup__read_addresses(struct snapshot_lookup *lookup, int fd);

/* The index of the first of @lookup's addresses that is not below @address. */
static inline size_t snapshot_lookup__first(const struct snapshot_lookup *lookup, u64 address)
{
	size_t low = 0, high = lookup->nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (lookup->addresses[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/*
 * Search a binary and its debug file, which need not exist. Symbols start at offsets in @elf, as
 * perf has them.
 */
int snapshot_elf__lookup(const struct snapshot_elf *elf, const struct snapshot_image *debug,
			 struct snapshot_lookup *lookup);

#endif /* __PERF_SNAPSHOT_ELF_SYMBOLS_H */

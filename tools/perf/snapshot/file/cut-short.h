/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How a file says that a user stack does not reach its thread's outermost frame. The chain
 * gets one more entry, in a mapping of its own in the first page, so that any reader shows it.
 * The address tells why. These numbers are in files.
 */
#ifndef __PERF_SNAPSHOT_FILE_CUT_SHORT_H
#define __PERF_SNAPSHOT_FILE_CUT_SHORT_H

#include <linux/types.h>

#define SNAPSHOT_CUT_NAME	"[cut short]"
#define SNAPSHOT_CUT_START	0x100
#define SNAPSHOT_CUT_SIZE	0x100

/* Readers look a caller up one byte before its address. */
#define SNAPSHOT_CUT_STEP	0x10

/* Add to the end. */
enum snapshot_cut {
	SNAPSHOT_CUT_NONE,
	SNAPSHOT_CUT_BYTES,	/* the stack is deeper than the part that was copied */
	SNAPSHOT_CUT_FRAMES,	/* it has more frames than a chain may */
	SNAPSHOT_CUT_JIT,	/* generated code without a frame pointer */
	SNAPSHOT_CUT_NO_TABLES,	/* a file's code with no frame pointer or unwind tables */
	SNAPSHOT_CUT_UNREAD,	/* a file that was gone, or did not answer */
	SNAPSHOT_CUT_UNKNOWN,	/* its memory, registers or mappings were not to be had */
	SNAPSHOT_CUT_PROBE,	/* the kernel was stepping over a uprobe */
	SNAPSHOT_CUT_SIGNAL,	/* a signal's handler has a stack of its own */
	SNAPSHOT_CUT_RULE,	/* the unwind tables need what a sample does not have */
	SNAPSHOT_CUT_NO_CODE,	/* they lead to an address at which there is no code */
	SNAPSHOT_NR_CUTS,
};

/* The last entry of a chain that is cut short for that reason. */
static inline u64 snapshot_cut__address(enum snapshot_cut cut)
{
	return SNAPSHOT_CUT_START + cut * SNAPSHOT_CUT_STEP;
}

/* The reason that a chain's entry encodes, or SNAPSHOT_CUT_NONE for an ordinary entry. */
static inline enum snapshot_cut snapshot_cut__at(u64 address)
{
	u64 cut = (address - SNAPSHOT_CUT_START) / SNAPSHOT_CUT_STEP;

	if (address - SNAPSHOT_CUT_START >= SNAPSHOT_CUT_SIZE)
		return SNAPSHOT_CUT_NONE;
	return cut < SNAPSHOT_NR_CUTS ? cut : SNAPSHOT_CUT_UNKNOWN;
}

#endif /* __PERF_SNAPSHOT_FILE_CUT_SHORT_H */

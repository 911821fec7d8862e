/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Walking a user stack, each frame in the way that suits its code: by unwind tables where
 * there are some, and else by its frame pointer. There is no state.
 */
#ifndef __PERF_SNAPSHOT_STACK_WALK_H
#define __PERF_SNAPSHOT_STACK_WALK_H

#include "snapshot/file/cut-short.h"
#include "snapshot/stack/cfi.h"
#include "snapshot/stack/late-calls.h"

/* What is mapped at an address. */
struct snapshot_code {
	const char *name;		/* the name of the mapping */
	bool generated;			/* it is no file's */
	/* The unwind tables of the mapped file; NULL if there is none, or it could not be read. */
	struct snapshot_cfi *cfi;
	u64 offset;			/* of the address in that file */
};

/**
 * struct snapshot_walk - One walk. All before @nr is the caller's to set
 * @arch: of the program
 * @find: fills in a snapshot_code of zeroes. Returns false where there is no code.
 * @arg: for @find
 * @regs: of the innermost frame, with at least its address
 * @probes: at which the thread may be held up
 * @stack: the bytes that there are
 * @more: the stack goes on after those
 * @linked: the kernel's own walk by frame pointers, which is not limited to the bytes
 * @nr_linked: how many entries that has, with the innermost
 * @ips: gets the frames, the innermost first. A caller's is the last byte of its call, as in
 *	perf's own unwinders: after a call that never returns comes some other function.
 * @max: the room there, which is at least 2
 * @nr: gets how many entries there are. If the stack is cut short, the last says so.
 * @last: gets the registers of the last frame that the bytes have led to
 */
struct snapshot_walk {
	const struct snapshot_arch_frames *arch;
	bool (*find)(void *arg, u64 address, struct snapshot_code *code);
	void *arg;
	struct snapshot_registers regs;
	struct snapshot_call_places probes;
	struct snapshot_stack_bytes stack;
	bool more;
	const __u64 *linked;
	unsigned int nr_linked;
	u64 *ips;
	unsigned int max;

	unsigned int nr;
	struct snapshot_registers last;
};

/*
 * Returns why the stack is cut short, if it is. Past the first, no entry is made that is not the
 * address of some code.
 */
enum snapshot_cut snapshot_walk__run(struct snapshot_walk *walk);

#endif /* __PERF_SNAPSHOT_STACK_WALK_H */

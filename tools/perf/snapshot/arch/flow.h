/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Following the control flow of a function, to find its exits.
 */
#ifndef __PERF_SNAPSHOT_ARCH_FLOW_H
#define __PERF_SNAPSHOT_ARCH_FLOW_H

#include <stdlib.h>

#include "util/strbuf.h"
#include "snapshot/elf/executable.h"
#include "snapshot/arch/arch.h"
#include "snapshot/arch/instruction.h"

#define SNAPSHOT_PARTS_MAX	64

/* What an instruction means for a call of the function that it is in. */
enum snapshot_edge_kind {
	SNAPSHOT_EDGE_RETURN,
	SNAPSHOT_EDGE_TAIL_CALL,
	SNAPSHOT_EDGE_REPEAT,	/* a jump back to the entry */
	SNAPSHOT_EDGE_SWITCH,	/* an indirect jump that stays inside */
	SNAPSHOT_EDGE_CALL,
};

/* An instruction that matters to a call. */
struct snapshot_edge {
	enum snapshot_edge_kind kind;	/* how */
	struct snapshot_insn insn;
};

/**
 * struct snapshot_flow - All the code that runs in a function's frame, and the ways out
 *	of it
 * @exe: its file
 * @entry: the first instruction that can be probed
 * @entry_depth: how much stack the function has taken by then
 * @go: it is Go's
 * @parts: the function comes first
 * @nr_parts: how many
 * @edges: an array of struct snapshot_edge
 * @todo: addresses to decode from. From here to @doubtful, for the walk only.
 * @operands: the instructions that name an address
 * @hidden_entries: some code is reached by no direct branch
 * @sweeping: which is what is being decoded
 * @has_labels: a table of addresses in it, so any register may hold one
 * @doubtful: an indirect jump that was taken for a tail call, or 0
 * @why: the walk failed
 */
struct snapshot_flow {
	const struct snapshot_executable *exe;
	struct snapshot_insn entry;
	unsigned int entry_depth;
	bool go;
	struct snapshot_part {
		struct snapshot_function function;
		u8 *marks;		/* one for each byte */
		u64 swept;		/* how far it has been searched for unreached code */
	} parts[SNAPSHOT_PARTS_MAX];
	unsigned int nr_parts;
	struct strbuf edges;

	struct strbuf todo, operands;
	bool hidden_entries;
	bool sweeping;
	bool has_labels;
	u64 doubtful;

	char why[160];
};

#define snapshot_flow__for_each_edge(flow, edge)			\
	for (edge = (const void *)(flow)->edges.buf;			\
	     (const char *)edge < (flow)->edges.buf + (flow)->edges.len; edge++)

static inline void snapshot_flow__exit(struct snapshot_flow *flow)
{
	while (flow->nr_parts)
		free(flow->parts[--flow->nr_parts].marks);
	strbuf_release(&flow->edges);
	strbuf_release(&flow->todo);
	strbuf_release(&flow->operands);
}

/* No call instruction is longer. */
#define SNAPSHOT_CALL_BYTES	7

struct snapshot_image;

/**
 * struct snapshot_arch_code - How an architecture's instructions are read
 * @enter: finds where the function at @addr can first be probed. It returns 0, -ENOMEM, or
 *	-EINVAL with the reason in @flow, which needs snapshot_flow__exit() in any case.
 * @walk: does the same, and finds the edges too
 * @move_entry: after a walk, moves the entry to where a probe costs less, if that is the same
 * @only_follows: whether the instruction after @insn is reached in no other way
 * @decode: returns 0, or -EINVAL if there is no instruction that a program would have
 * @is_taken: whether a jump with that condition is taken, given the CPU's flags
 * @next_call_to: searches the code for a direct call, and returns its address or 0. A match may
 *	be in the middle of another instruction.
 * @is_called: false if the unwind tables show that @addr is jumped to, with a frame in place
 * @frame_size: how far the prologue at @offset leaves the stack pointer below the frame
 *	pointer; or -1
 * @ends_in_call: whether those bytes, which come just before an address, can be a call
 * @fetch: in tracefs's terms, what a probe of a timed function records. The argument is as at a
 *	call of Go's runtime.gogo().
 */
struct snapshot_arch_code {
	int (*enter)(struct snapshot_flow *flow, const struct snapshot_executable *exe, u64 addr);
	int (*walk)(struct snapshot_flow *flow, const struct snapshot_executable *exe, u64 addr);
	void (*move_entry)(struct snapshot_flow *flow);
	bool (*only_follows)(const struct snapshot_flow *flow, const struct snapshot_insn *insn);
	int (*decode)(struct snapshot_insn *insn, const struct snapshot_executable *exe, u64 addr);
	bool (*is_taken)(unsigned int condition, u32 flags);
	u64 (*next_call_to)(const struct snapshot_executable *exe, u64 target, u64 from);
	bool (*is_called)(const struct snapshot_executable *exe, u64 addr);
	s64 (*frame_size)(const struct snapshot_image *file, u64 offset);
	bool (*ends_in_call)(const u8 bytes[SNAPSHOT_CALL_BYTES]);
	struct {
		const char *flags, *pc, *sp, *goroutine, *gogo_argument;
	} fetch;
};

static inline const struct snapshot_arch *snapshot_arch__of(const struct snapshot_executable *exe)
{
	return snapshot_arch__find(exe->ehdr.e_machine);
}

#endif /* __PERF_SNAPSHOT_ARCH_FLOW_H */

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

/*
 * Find where the function at @addr can first be probed. Returns 0, -ENOMEM, or -EINVAL with the
 * reason in @flow, which needs snapshot_flow__exit() in any case. The file's code must be readable.
 */
int snapshot_flow__enter(struct snapshot_flow *flow, const struct snapshot_executable *exe,
			 u64 addr);

/* The same, and find the edges too. */
int snapshot_flow__walk(struct snapshot_flow *flow, const struct snapshot_executable *exe,
			u64 addr);

bool snapshot_flow__has_edge(const struct snapshot_flow *flow, enum snapshot_edge_kind kind);

/* Whether the instruction after @insn is reached in no other way. */
bool snapshot_flow__only_follows(const struct snapshot_flow *flow,
				 const struct snapshot_insn *insn);

/*
 * Find the instruction to probe for an edge. For a return that cannot be probed it is the one
 * before, at which the function still has @depth bytes of stack. Returns -EINVAL if there is none.
 */
int snapshot_flow__exit_site(const struct snapshot_flow *flow, const struct snapshot_edge *edge,
			     struct snapshot_insn *site, unsigned int *depth);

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

/* How to get from an instruction to its caller, as unwind tables would say it. */
struct snapshot_inferred {
	int cfa_reg;			/* the caller's stack pointer is this register */
	s64 cfa_offset;			/* and this */
	u64 saved;			/* a bit for each register that is saved relative to that */
	s32 offsets[SNAPSHOT_REGS_MAX];
};

/**
 * struct snapshot_arch_code - How an architecture's instructions are read
 * @insn_size: of every instruction, or 0 if they differ
 * @call_pushes: a call leaves its return address on the stack, and not in a register
 * @decode: returns 0, or -EINVAL if there is no instruction that a program would have
 * @is_taken: whether a jump with that condition is taken, given the CPU's flags
 * @is_empty: whether the stack is as at a function's entry
 * @is_stub: whether the code at @addr is the linker's way to another function
 * @next_branch_to: searches the code for a direct call or jump, and returns its address or 0. A
 *	match may be in the middle of another instruction.
 * @is_safe_entry: whether probes at @addr and at the exits can do no harm together; or NULL
 * @move_entry: after a walk, moves the entry to where a probe costs less, if that is the same.
 *	This and the next three may be NULL.
 * @frame_size: how far the prologue at @offset leaves the stack pointer below the frame
 *	pointer; or -1
 * @ends_in_call: whether those bytes, which come just before an address, can be a call
 * @infer: works out a rule from the @size bytes of @code, for the instruction @at that offset.
 *	With @returns, that follows a call. It returns false unless the code leaves no doubt.
 * @fetch: in tracefs's terms, what a probe of a timed function records. The link register is NULL
 *	with @call_pushes. The argument is as at a call of Go's runtime.gogo().
 */
struct snapshot_arch_code {
	unsigned int insn_size;
	bool call_pushes;
	int (*decode)(struct snapshot_insn *insn, const struct snapshot_executable *exe, u64 addr);
	bool (*is_taken)(unsigned int condition, u32 flags);
	bool (*is_empty)(const struct snapshot_executable *exe, struct snapshot_frame frame);
	bool (*is_stub)(const struct snapshot_executable *exe, u64 addr);
	u64 (*next_branch_to)(const struct snapshot_executable *exe, enum snapshot_insn_kind kind,
			      u64 target, u64 from);
	bool (*is_safe_entry)(const struct snapshot_executable *exe, u64 addr);
	void (*move_entry)(struct snapshot_flow *flow);
	s64 (*frame_size)(const struct snapshot_image *file, u64 offset);
	bool (*ends_in_call)(const u8 bytes[SNAPSHOT_CALL_BYTES]);
	bool (*infer)(const u8 *code, size_t size, size_t at, bool returns,
		      struct snapshot_inferred *rule);
	struct {
		const char *flags, *pc, *sp, *link, *goroutine, *gogo_argument;
	} fetch;
};

static inline const struct snapshot_arch *snapshot_arch__of(const struct snapshot_executable *exe)
{
	return snapshot_arch__find(exe->ehdr.e_machine);
}

#endif /* __PERF_SNAPSHOT_ARCH_FLOW_H */

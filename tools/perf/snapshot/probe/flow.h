/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Following the control flow of a function, to find its exits. For the main thread,
 * during start-up.
 */
#ifndef __PERF_SNAPSHOT_PROBE_FLOW_H
#define __PERF_SNAPSHOT_PROBE_FLOW_H

#include "util/strbuf.h"
#include "snapshot/probe/executable.h"
#include "snapshot/probe/instruction.h"

#define SNAPSHOT_PARTS_MAX	64

/* What an instruction means for a call of the function that it is in. */
enum snapshot_edge_kind {
	SNAPSHOT_EDGE_RETURN,
	SNAPSHOT_EDGE_TAIL_CALL,
	SNAPSHOT_EDGE_REPEAT,	/* a jump back to the entry */
	SNAPSHOT_EDGE_SWITCH,	/* an indirect jump that stays inside */
	SNAPSHOT_EDGE_CALL,
};

/**
 * struct snapshot_edge - An instruction that matters to a call
 * @kind: how
 * @insn: which
 */
struct snapshot_edge {
	enum snapshot_edge_kind kind;
	struct snapshot_insn insn;
};

/**
 * struct snapshot_flow - All the code that runs in a function's frame, and the ways out
 *	of it
 * @exe: its file
 * @entry: the first instruction that can be probed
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

/**
 * snapshot_flow__enter - find only where to probe the entry of a function
 * @flow: gets it as its entry; needs snapshot_flow__exit() whatever happens
 * @exe: an x86 file
 * @addr: where the function starts
 *
 * Return: 0, -ENOMEM, or -EINVAL with the reason in @flow.
 */
int snapshot_flow__enter(struct snapshot_flow *flow, const struct snapshot_executable *exe,
			 u64 addr);

/**
 * snapshot_flow__walk() - find the entry, as snapshot_flow__enter() does, and the edges
 * @flow: gets them, and needs snapshot_flow__exit() whatever happens
 * @exe: an x86 file
 * @addr: where the function starts
 *
 * Return: 0, -ENOMEM, or -EINVAL with the reason in @flow.
 */
int snapshot_flow__walk(struct snapshot_flow *flow, const struct snapshot_executable *exe,
			u64 addr);

/**
 * snapshot_flow__exit() - free what a walk found
 * @flow: the result, or all zeroes
 */
void snapshot_flow__exit(struct snapshot_flow *flow);

/**
 * snapshot_flow__only_follows() - ask whether the next instruction is reached in no
 *	other way
 * @flow: a finished walk
 * @insn: one of its instructions
 *
 * Return: True if so.
 */
bool snapshot_flow__only_follows(const struct snapshot_flow *flow,
				 const struct snapshot_insn *insn);

/**
 * snapshot_next_branch_to() - search the code for a branch
 * @exe: the file
 * @opcode: SNAPSHOT_OPCODE_CALL or SNAPSHOT_OPCODE_JUMP
 * @target: where it leads
 * @from: where to start
 *
 * A match may be in the middle of some other instruction.
 *
 * Return: Its address, or 0.
 */
u64 snapshot_next_branch_to(const struct snapshot_executable *exe, u8 opcode, u64 target,
			    u64 from);

#define SNAPSHOT_OPCODE_CALL	0xe8
#define SNAPSHOT_OPCODE_JUMP	0xe9

#endif /* __PERF_SNAPSHOT_PROBE_FLOW_H */

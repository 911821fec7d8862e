/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_TRIGGER_FLOW_H
#define __PERF_SNAPSHOT_TRIGGER_FLOW_H

#include "util/strbuf.h"
#include "snapshot/trigger/executable.h"
#include "snapshot/trigger/instruction.h"

#define SNAPSHOT_PARTS_MAX	64

/* What an instruction means for a call of the function that it is in. */
enum snapshot_edge_kind {
	SNAPSHOT_EDGE_RETURN,
	SNAPSHOT_EDGE_TAIL_CALL,
	SNAPSHOT_EDGE_REPEAT,	/* a jump back to the entry */
	SNAPSHOT_EDGE_SWITCH,	/* an indirect jump that stays inside */
	SNAPSHOT_EDGE_CALL,
};

struct snapshot_edge {
	enum snapshot_edge_kind kind;
	struct snapshot_insn insn;
};

/* All the code that runs in a function's frame, and the ways out of it. */
struct snapshot_flow {
	const struct snapshot_executable *exe;
	struct snapshot_insn entry;	/* the first instruction that can be probed */
	bool go;
	struct snapshot_part {
		struct snapshot_function function;
		u8 *marks;		/* one for each byte */
		u64 swept;		/* how far it has been searched for unreached code */
	} parts[SNAPSHOT_PARTS_MAX];	/* the function comes first */
	unsigned int nr_parts;
	struct strbuf edges;

	/* During the walk: */
	struct strbuf todo, operands;
	bool hidden_entries;	/* some code is reached by no direct branch */
	bool sweeping;		/* which is what is being decoded */
	bool has_labels;	/* a table of addresses in it, so any register may hold one */
	u64 doubtful;		/* an indirect jump that was taken for a tail call, or 0 */

	char why[160];		/* the walk failed */
};

#define snapshot_flow__for_each_edge(flow, edge)			\
	for (edge = (const void *)(flow)->edges.buf;			\
	     (const char *)edge < (flow)->edges.buf + (flow)->edges.len; edge++)

int snapshot_flow__enter(struct snapshot_flow *flow, const struct snapshot_executable *exe,
			 u64 addr);
int snapshot_flow__walk(struct snapshot_flow *flow, const struct snapshot_executable *exe,
			u64 addr);
void snapshot_flow__exit(struct snapshot_flow *flow);
bool snapshot_flow__only_follows(const struct snapshot_flow *flow,
				 const struct snapshot_insn *insn);

u64 snapshot_next_branch_to(const struct snapshot_executable *exe, u8 opcode, u64 target,
			    u64 from);

#define SNAPSHOT_OPCODE_CALL	0xe8
#define SNAPSHOT_OPCODE_JUMP	0xe9

#endif /* __PERF_SNAPSHOT_TRIGGER_FLOW_H */

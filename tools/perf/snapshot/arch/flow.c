// SPDX-License-Identifier: GPL-2.0
/*
 * Following the control flow of a function, to find its exits.
 *
 * A probe anywhere but on the first byte of an instruction changes the program.
 * So code is decoded only where a branch leads, from the entry on. What is left
 * over is decoded too if the function has a switch or exception handlers, but
 * then it must all be code: it must decode, agree with every branch about where
 * instructions begin, and not be what any instruction reads. Otherwise the walk
 * fails, and says why.
 *
 * A jump out of the function is followed if it leads to more of the same call:
 * a cold part, or a function that nothing else uses. Any other is a tail call.
 * Probes in its target would slow down all who call that.
 */
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/unaligned.h>

#include "snapshot/arch/flow.h"

#define MARK_FIRST	0x1	/* byte of an instruction */
#define MARK_LATER	0x2
#define MARK_TARGET	0x4	/* it can be reached other than from the instruction before */
#define MARK_SWEPT	0x8	/* no branch from the entry leads to it */
#define MARK_LOCKED	0x10	/* it follows a lock prefix, which a branch may skip */
#define MARK_DATA	0x20	/* an instruction loads it as a constant */

#define SKIPS_MAX	32
#define TABLE_MAX	65536
#define PART_MAX	(64 << 20)

/* What the instructions so far in a straight line say about the next. */
struct line {
	u32 sums;	/* the registers that hold a sum */
	u32 elements;	/* and those that hold a pointer from an array */
	u64 label;	/* an address that has been put in a register, or 0 */
	u32 labelled;	/* that register */
	u32 cases;	/* those that hold the sum of that and another */
	bool offsets;	/* an array of 32-bit numbers has been read */
	bool via_got;	/* and it was far from its base register */
	bool popped;	/* the last one took the frame down */
	bool may_end;	/* it need not come back */
};

static __printf(2, 3) int fail(struct snapshot_flow *flow, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(flow->why, sizeof(flow->why), format, args);
	va_end(args);
	return -EINVAL;
}

#define fail_at(flow, format, addr) fail(flow, format, (unsigned long long)(addr))

static const struct snapshot_arch_code *code_of(const struct snapshot_flow *flow)
{
	return snapshot_arch__of(flow->exe)->code;
}

static int decode(struct snapshot_flow *flow, struct snapshot_insn *insn, u64 addr)
{
	if (code_of(flow)->decode(insn, flow->exe, addr))
		return fail_at(flow, "no instruction that perf knows is at %#llx", addr);
	return 0;
}

/* The mark of the byte at @addr, or NULL if it is in no part. *@end is its part's. */
static u8 *mark_of(const struct snapshot_flow *flow, u64 addr, u64 *end)
{
	for (const struct snapshot_part *part = flow->parts; part < flow->parts + flow->nr_parts;
	     part++) {
		if (addr < part->function.start || addr >= part->function.end)
			continue;

		if (end)
			*end = part->function.end;
		return &part->marks[addr - part->function.start];
	}
	return NULL;
}

static int add_part(struct snapshot_flow *flow, const struct snapshot_function *function)
{
	struct snapshot_part *part = &flow->parts[flow->nr_parts];
	u64 size = function->end - function->start, code = 0;

	snapshot_executable__bytes(flow->exe, function->start, PF_X, &code);
	if (size > code || size > PART_MAX)
		return fail_at(flow, "what begins at %#llx is not all code", function->start);
	if (flow->nr_parts == SNAPSHOT_PARTS_MAX)
		return fail(flow, "it is in over %d pieces", SNAPSHOT_PARTS_MAX);

	*part = (struct snapshot_part){ *function, calloc(size, 1), function->start };
	if (!part->marks)
		return -ENOMEM;

	flow->nr_parts++;
	flow->hidden_entries |= function->has_handlers;
	return 0;
}

/* @addr is in a part. */
static int add_target(struct snapshot_flow *flow, u64 addr)
{
	*mark_of(flow, addr, NULL) |= MARK_TARGET;
	return strbuf_add(&flow->todo, &addr, sizeof(addr));
}

static int add_edge(struct snapshot_flow *flow, enum snapshot_edge_kind kind,
		    const struct snapshot_insn *insn)
{
	const struct snapshot_edge edge = { kind, *insn };

	return strbuf_add(&flow->edges, &edge, sizeof(edge));
}

static bool has_empty_frame(const struct snapshot_executable *exe, u64 addr)
{
	return snapshot_arch__of(exe)->code->is_empty(exe, snapshot_executable__frame(exe, addr));
}

/* Whether nothing calls @target, and nothing but this function jumps to it. */
static bool is_private(const struct snapshot_flow *flow, u64 target)
{
	u64 addr = 0;

	if (code_of(flow)->next_branch_to(flow->exe, SNAPSHOT_INSN_CALL, target, 0))
		return false;

	do {
		addr = code_of(flow)->next_branch_to(flow->exe, SNAPSHOT_INSN_JUMP, target,
						     addr + 1);
	} while (addr && mark_of(flow, addr, NULL));
	return !addr;
}

/* Some compilers' unwind tables leave out the epilogue. */
static bool has_frame(const struct snapshot_flow *flow, const struct snapshot_insn *insn,
		      const struct line *line)
{
	struct snapshot_frame frame = snapshot_executable__frame(flow->exe, insn->addr);

	return frame.known && !code_of(flow)->is_empty(flow->exe, frame) && !line->popped;
}

static bool is_piece(const struct snapshot_flow *flow, const struct snapshot_function *function)
{
	for (unsigned int i = 0; i < flow->nr_parts; i++) {
		if (snapshot_function__is_piece_of(function, flow->parts[i].function.name))
			return true;
	}
	return false;
}

static int jump_out(struct snapshot_flow *flow, const struct snapshot_insn *insn,
		    const struct line *line)
{
	bool framed = has_frame(flow, insn, line);
	struct snapshot_function to;
	u64 end = 0;

	if (!framed && code_of(flow)->is_stub(flow->exe, insn->target))
		return add_edge(flow, SNAPSHOT_EDGE_TAIL_CALL, insn);

	if (!snapshot_executable__function_at(flow->exe, insn->target, &to)) {
		/* The label of code that cannot be reached may be at the very end. */
		if (mark_of(flow, insn->target - 1, &end) && insn->target == end)
			return 0;
		if (!framed && snapshot_executable__frame(flow->exe, insn->addr).known)
			return add_edge(flow, SNAPSHOT_EDGE_TAIL_CALL, insn);
		return fail_at(flow, "the jump at %#llx leads to no known function", insn->addr);
	}

	if (mark_of(flow, insn->target - 1, &end) && insn->target == end && framed &&
	    has_empty_frame(flow->exe, insn->target))
		return 0;

	/* Go's assembly need not keep the goroutine in its register. */
	if (framed || insn->target != to.start || is_piece(flow, &to) ||
	    (!flow->go && flow->nr_parts < SNAPSHOT_PARTS_MAX / 4 && is_private(flow, to.start)))
		return add_part(flow, &to) ?: add_target(flow, insn->target);

	return add_edge(flow, SNAPSHOT_EDGE_TAIL_CALL, insn);
}

static int direct_jump(struct snapshot_flow *flow, const struct snapshot_insn *insn,
		       const struct line *line)
{
	if (!mark_of(flow, insn->target, NULL))
		return jump_out(flow, insn, line);

	if (insn->target >= flow->parts[0].function.start && insn->target <= flow->entry.addr &&
	    add_edge(flow, SNAPSHOT_EDGE_REPEAT, insn))
		return -ENOMEM;
	return add_target(flow, insn->target);
}

static u32 reg_bit(const struct snapshot_insn *insn)
{
	return insn->reg == SNAPSHOT_NO_REG ? 0 : 1U << insn->reg;
}

/* Entry @i of the jump table at @table, or 0. Without PIC it holds addresses, else offsets. */
static u64 table_entry(const struct snapshot_executable *exe, u64 table, bool relative, u64 i)
{
	u64 width = relative ? 4 : snapshot_arch__of(exe)->word, size;
	const u8 *entry = snapshot_executable__bytes(exe, table + i * width, PF_R, &size);

	if (!entry || size < width)
		return 0;
	if (relative)
		return table + (s32)get_unaligned_le32(entry);
	return width == 4 ? get_unaligned_le32(entry) : get_unaligned_le64(entry);
}

/* Code that begins within a frame was split off. Else it must be @target, and used by no other. */
static bool is_nameless_piece(const struct snapshot_flow *flow,
			      const struct snapshot_function *function, u64 target)
{
	if (function->name)
		return false;

	return !has_empty_frame(flow->exe, function->start) ||
	       (target == function->start && is_private(flow, target));
}

/* A case that is cold is in another part, and nothing but the table may lead there. */
static int read_table(struct snapshot_flow *flow, u64 table, bool relative,
		      const struct snapshot_frame *frame, bool *is_table)
{
	for (u64 i = 0; i < TABLE_MAX; i++) {
		u64 target = table_entry(flow->exe, table, relative, i);
		struct snapshot_frame there = snapshot_executable__frame(flow->exe, target);
		struct snapshot_function to;
		int err;

		if (mark_of(flow, target, NULL)) {
			*is_table |= target != flow->parts[0].function.start;
			continue;
		}

		/* Nothing says where the table ends. */
		if (!there.known || there.reg != frame->reg || there.offset != frame->offset ||
		    !snapshot_executable__function_at(flow->exe, target, &to))
			break;
		if (!is_piece(flow, &to) && !is_nameless_piece(flow, &to, *is_table ? target : 0))
			break;

		err = add_part(flow, &to);
		if (err)
			return err;
	}
	return 0;
}

#define for_each_operand(flow, insn)					\
	for (insn = (const void *)(flow)->operands.buf;			\
	     (const char *)insn < (flow)->operands.buf + (flow)->operands.len; insn++)

/* Any address that the function takes may be that of a table. */
static int find_table(struct snapshot_flow *flow, bool relative,
		      const struct snapshot_frame *frame, bool *found)
{
	const struct snapshot_insn *insn;
	int err = 0;

	for_each_operand(flow, insn) {
		bool is_table = false;

		err = err ?: read_table(flow, insn->operand, relative, frame, &is_table);
		*found |= is_table;
	}
	return err;
}

/* The place that a switch counts its cases from is no data. */
static void forget_operand(struct snapshot_flow *flow, u64 addr)
{
	struct snapshot_insn *insn = (void *)flow->operands.buf;

	for (size_t i = 0; i < flow->operands.len / sizeof(*insn); i++) {
		if (insn[i].operand == addr && !insn[i].literal)
			insn[i].operand = 0;
	}
}

/* A tail call can compute its target just as a switch does, so that takes a table too. */
static int indirect_jump(struct snapshot_flow *flow, const struct snapshot_insn *insn,
			 const struct line *line)
{
	struct snapshot_frame frame = snapshot_executable__frame(flow->exe, insn->addr);
	bool is_switch = insn->untracked || has_frame(flow, insn, line);
	u32 reg = reg_bit(insn);
	int err = 0;

	if (insn->relative)
		return add_edge(flow, SNAPSHOT_EDGE_TAIL_CALL, insn);

	if (flow->go && (insn->reg == SNAPSHOT_NO_REG || (line->elements & reg))) {
		is_switch = true;
	} else if ((line->cases & reg) && mark_of(flow, line->label, NULL)) {
		forget_operand(flow, line->label);
		is_switch = true;
	} else if (insn->operand) {
		err = read_table(flow, insn->operand, /*relative=*/false, &frame, &is_switch);
	} else if ((line->sums & reg) && line->offsets) {
		/* 32-bit code reaches its tables through the GOT. */
		is_switch |= flow->exe->ehdr.e_machine == EM_386 && line->via_got;
		err = find_table(flow, /*relative=*/true, &frame, &is_switch);
	} else if ((line->elements & reg) || insn->scale) {
		bool found = false;

		err = find_table(flow, /*relative=*/false, &frame, &found);
		flow->has_labels |= found && !is_switch;
		is_switch |= found;
	}

	flow->hidden_entries |= is_switch;
	if (!is_switch)
		flow->doubtful = insn->addr;
	return err ?: add_edge(flow, is_switch ? SNAPSHOT_EDGE_SWITCH : SNAPSHOT_EDGE_TAIL_CALL,
			       insn);
}

static int add_call(struct snapshot_flow *flow, const struct snapshot_insn *insn)
{
	const struct snapshot_function *self = &flow->parts[0].function;

	/* To call the next instruction is to ask for its address. */
	if (insn->target > self->start && insn->target < self->end && insn->target != insn->next)
		return fail_at(flow, "the call at %#llx leads into its own middle", insn->addr);

	return add_edge(flow, SNAPSHOT_EDGE_CALL, insn);
}

static int mark(struct snapshot_flow *flow, const struct snapshot_insn *insn, u8 *marks, u64 end)
{
	if (insn->next > end)
		return fail_at(flow, "the instruction at %#llx runs past its end", insn->addr);

	for (u64 i = 0; i < insn->next - insn->addr; i++) {
		u8 new = !i ? MARK_FIRST : i == 1 && insn->locked ? MARK_LOCKED : MARK_LATER;

		marks[i] |= new | (flow->sweeping ? MARK_SWEPT : 0);
		if ((marks[i] & MARK_FIRST) && (marks[i] & MARK_LATER))
			return fail_at(flow, "its instructions overlap at %#llx", insn->addr + i);
	}
	return 0;
}

static void note(struct line *line, const struct snapshot_insn *insn)
{
	u32 reg = reg_bit(insn);

	if (insn->kind == SNAPSHOT_INSN_NOP)
		return;

	line->sums = (line->sums & ~reg) | (insn->adds ? reg : 0);
	line->elements = (line->elements & ~reg) | (insn->scale && !insn->adds ? reg : 0);
	line->cases &= ~reg;
	if (insn->addends & line->labelled)
		line->cases |= reg;
	line->labelled = insn->is_label ? reg : line->labelled & ~reg;
	line->label = insn->is_label ? insn->operand : line->label;
	line->offsets |= insn->scale == 4;
	line->via_got |= insn->displaced;
	if (insn->kind == SNAPSHOT_INSN_CALL)
		*line = (struct line){ };
	line->popped = insn->pops;
	line->may_end = insn->kind != SNAPSHOT_INSN_PLAIN;
}

/* Constants that lie among the code must never be taken for it. */
static int mark_literal(struct snapshot_flow *flow, const struct snapshot_insn *insn)
{
	for (u64 i = 0; i < insn->literal; i++) {
		u8 *marks = mark_of(flow, insn->operand + i, NULL);

		if (marks && (*marks & (MARK_FIRST | MARK_LATER)))
			return fail_at(flow, "it may have data among its code, at %#llx",
				       insn->operand);
		if (marks)
			*marks |= MARK_DATA;
	}
	return 0;
}

/* Decode from @addr until the code jumps for certain, or joins what is known. */
static int follow(struct snapshot_flow *flow, u64 addr)
{
	struct line line = { .may_end = true };
	struct snapshot_insn insn;
	u64 end = 0;
	u8 *marks = mark_of(flow, addr, &end);

	for (; addr < end; marks += insn.next - addr, addr = insn.next) {
		int err;

		if (*marks & MARK_FIRST)
			return 0;
		/* Data may follow a call that does not return. */
		if ((*marks & MARK_DATA) || snapshot_executable__is_data(flow->exe, addr))
			return line.may_end && !(*marks & MARK_TARGET) ? 0 :
			       fail_at(flow, "it runs on into data at %#llx", addr);

		err = decode(flow, &insn, addr) ?: mark(flow, &insn, marks, end) ?:
		      mark_literal(flow, &insn);
		if (!err && insn.operand)
			err = strbuf_add(&flow->operands, &insn, sizeof(insn));
		if (!err && insn.kind == SNAPSHOT_INSN_RETURN)
			return add_edge(flow, SNAPSHOT_EDGE_RETURN, &insn);
		if (!err && insn.kind == SNAPSHOT_INSN_CALL)
			err = add_call(flow, &insn);
		if (!err && insn.kind == SNAPSHOT_INSN_JUMP)
			err = (insn.indirect ? indirect_jump : direct_jump)(flow, &insn, &line);
		if (err || insn.kind == SNAPSHOT_INSN_TRAP ||
		    (insn.kind == SNAPSHOT_INSN_JUMP && insn.condition == SNAPSHOT_ALWAYS))
			return err;
		note(&line, &insn);
	}

	/* A frame that is still there shows that the compiler knew this to be unreachable. */
	if (line.may_end || has_frame(flow, &insn, &line))
		return 0;
	return fail_at(flow, "it runs on into other code at %#llx", end);
}

static bool is_padding(const struct snapshot_insn *insn)
{
	return insn->kind == SNAPSHOT_INSN_NOP || insn->kind == SNAPSHOT_INSN_TRAP;
}

/* They come last, after a jump to itself. Some are there although nothing loads them. */
static bool begins_go_constants(const struct snapshot_flow *flow, const struct snapshot_insn *insn)
{
	return flow->go && code_of(flow)->insn_size && insn->kind == SNAPSHOT_INSN_JUMP &&
	       insn->target == insn->addr;
}

/* The next bytes that no branch has led to and that are not padding, or 0. */
static u64 next_unreached(struct snapshot_flow *flow)
{
	for (unsigned int i = 0; i < flow->nr_parts; i++) {
		struct snapshot_part *part = &flow->parts[i];

		while (part->swept < part->function.end) {
			struct snapshot_insn insn;

			if (part->marks[part->swept - part->function.start] ||
			    snapshot_executable__is_data(flow->exe, part->swept)) {
				part->swept++;
				continue;
			}
			if (code_of(flow)->decode(&insn, flow->exe, part->swept))
				return part->swept;

			if (begins_go_constants(flow, &insn))
				part->swept = part->function.end;
			else if (is_padding(&insn))
				part->swept = insn.next;
			else
				return part->swept;
		}
	}
	return 0;
}

/* Once more, since a table's address may be taken in code that was decoded after its jump. */
static int read_tables(struct snapshot_flow *flow)
{
	struct snapshot_frame frame, last = { };
	const struct snapshot_edge *edge;
	bool found = false;
	int err = 0;

	snapshot_flow__for_each_edge(flow, edge) {
		if (err || edge->kind != SNAPSHOT_EDGE_SWITCH)
			continue;

		frame = snapshot_executable__frame(flow->exe, edge->insn.addr);
		if (!frame.known || (last.known && frame.offset == last.offset))
			continue;

		last = frame;
		err = find_table(flow, /*relative=*/true, &frame, &found) ?:
		      find_table(flow, /*relative=*/false, &frame, &found);
	}
	return err;
}

static int follow_all(struct snapshot_flow *flow)
{
	int err = 0;

	while (!err && flow->todo.len) {
		u64 addr;

		flow->todo.len -= sizeof(addr);
		memcpy(&addr, flow->todo.buf + flow->todo.len, sizeof(addr));
		err = follow(flow, addr);
	}
	return err;
}

/* What no branch leads to is code only if the function does not use it as data. */
static int check_operands(struct snapshot_flow *flow)
{
	const struct snapshot_insn *insn;

	for_each_operand(flow, insn) {
		const u8 *marks = mark_of(flow, insn->operand, NULL);

		if (marks && (*marks & MARK_SWEPT))
			return fail_at(flow, "it may have data among its code, at %#llx",
				       insn->operand);
	}
	return 0;
}

static int fail_doubtful(struct snapshot_flow *flow)
{
	return fail_at(flow, "the jump at %#llx may or may not leave it", flow->doubtful);
}

static int follow_unreached(struct snapshot_flow *flow)
{
	unsigned int nr_parts;
	int err = 0;
	u64 addr;

	if (!flow->hidden_entries && flow->doubtful && next_unreached(flow))
		return fail_doubtful(flow);
	if (!flow->hidden_entries)
		return 0;

	flow->sweeping = true;
	do {
		while (!err && (addr = next_unreached(flow)))
			err = add_target(flow, addr) ?: follow_all(flow);
		nr_parts = flow->nr_parts;
		err = err ?: read_tables(flow);
	} while (!err && nr_parts != flow->nr_parts);

	if (!err && flow->has_labels && flow->doubtful)
		return fail_doubtful(flow);
	return err ?: check_operands(flow);
}

/* A symbol may be anywhere, but a function that it lies in knows better. */
static int check_boundary(struct snapshot_flow *flow, u64 addr)
{
	struct snapshot_function outer;
	struct snapshot_insn insn;

	if (!snapshot_executable__function_at(flow->exe, addr - 1, &outer) || outer.end <= addr)
		return 0;

	for (insn.next = outer.start; insn.next < addr;) {
		if (decode(flow, &insn, insn.next))
			return -EINVAL;
	}
	return insn.next == addr ? 0 : fail_at(flow, "%#llx is inside an instruction", addr);
}

int snapshot_flow__enter(struct snapshot_flow *flow, const struct snapshot_executable *exe,
			 u64 addr)
{
	const struct snapshot_arch_code *code = snapshot_arch__of(exe)->code;
	int err;

	*flow = (struct snapshot_flow){
		.exe = exe, .edges = STRBUF_INIT, .todo = STRBUF_INIT, .operands = STRBUF_INIT,
		.why = "out of memory",
	};
	err = check_boundary(flow, addr) ?: decode(flow, &flow->entry, addr);
	for (int i = 0; !err && !flow->entry.can_probe; i++) {
		if (i == SKIPS_MAX || !flow->entry.can_skip)
			return fail_at(flow, "no probe is safe on the instruction at %#llx",
				       flow->entry.addr);
		err = decode(flow, &flow->entry, flow->entry.next);
	}
	if (!err && code->is_safe_entry && !code->is_safe_entry(exe, addr))
		return fail(flow, "it can return so soon that a probe could give a SIGILL");
	return err;
}

int snapshot_flow__walk(struct snapshot_flow *flow, const struct snapshot_executable *exe, u64 addr)
{
	struct snapshot_function function;
	int err = snapshot_flow__enter(flow, exe, addr);

	if (err)
		return err;
	if (!snapshot_executable__function_at(exe, addr, &function))
		return fail(flow, "neither its symbol nor an unwind table says where it ends");

	/* After a panic, Go resumes at a stub that nothing jumps to. */
	function.start = addr;
	flow->go = snapshot_executable__is_go(exe, &function);
	flow->hidden_entries = flow->go;
	return add_part(flow, &function) ?: add_target(flow, addr) ?: follow_all(flow) ?:
	       follow_unreached(flow);
}

bool snapshot_flow__has_edge(const struct snapshot_flow *flow, enum snapshot_edge_kind kind)
{
	const struct snapshot_edge *edge;

	snapshot_flow__for_each_edge(flow, edge) {
		if (edge->kind == kind)
			return true;
	}
	return false;
}

bool snapshot_flow__only_follows(const struct snapshot_flow *flow, const struct snapshot_insn *insn)
{
	const u8 *marks = mark_of(flow, insn->next, NULL);

	return marks && (*marks & (MARK_FIRST | MARK_TARGET)) == MARK_FIRST;
}

int snapshot_flow__exit_site(const struct snapshot_flow *flow, const struct snapshot_edge *edge,
			     struct snapshot_insn *site, unsigned int *depth)
{
	const struct snapshot_arch *arch = snapshot_arch__of(flow->exe);
	struct snapshot_frame frame;

	*site = edge->insn;
	*depth = 0;
	if (site->can_probe || edge->kind != SNAPSHOT_EDGE_RETURN || !arch->code->insn_size)
		return site->can_probe && site->condition != SNAPSHOT_IF_COUNTER ? 0 : -EINVAL;

	if (arch->code->decode(site, flow->exe, edge->insn.addr - arch->code->insn_size))
		return -EINVAL;

	frame = snapshot_executable__frame(flow->exe, site->addr);
	*depth = frame.offset;
	return site->kind == SNAPSHOT_INSN_PLAIN && site->can_probe &&
	       site->addr != flow->entry.addr && snapshot_flow__only_follows(flow, site) &&
	       frame.known && frame.reg == (u64)arch->frames->sp ? 0 : -EINVAL;
}

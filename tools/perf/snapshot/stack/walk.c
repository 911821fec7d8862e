// SPDX-License-Identifier: GPL-2.0
/* No frame is knowingly skipped: where the next is not known, the stack is cut short. */
#include <linux/kernel.h>
#include "snapshot/stack/walk.h"

/* An address that is further above the copy is taken for none of this stack's. */
#define STACK_MAX	(8 << 20)

#define WORD		sizeof(u64)

struct frame {
	struct snapshot_registers regs;
	u64 address;
	bool was_interrupted;	/* it is not at a return address */
	struct snapshot_code code;
	const struct snapshot_cfi_rule *rule;
};

/* A return address may lie just past its function. Returns false if there is no code. */
static bool locate(const struct snapshot_walk *walk, struct frame *frame, bool returns)
{
	static const struct snapshot_cfi_rule none;

	frame->code = (struct snapshot_code){ };
	frame->rule = &none;
	frame->was_interrupted = !returns;
	frame->address = frame->regs.values[walk->arch->pc] - returns;
	if (!walk->find(walk->arg, frame->address, &frame->code))
		return false;

	if (frame->code.cfi)
		frame->rule = snapshot_cfi__rule(frame->code.cfi, frame->code.offset, returns) ?:
			      &none;
	return true;
}

/* The last entry is for the outermost frame, or for the mark. */
static bool add(struct snapshot_walk *walk, const struct frame *frame)
{
	if (walk->nr + !frame->rule->outermost >= walk->max)
		return false;

	walk->ips[walk->nr++] = frame->address;
	return true;
}

static bool is_past_copy(const struct snapshot_walk *walk, u64 address)
{
	return walk->more &&
	       address + 2 * WORD - (walk->stack.start + walk->stack.size) < STACK_MAX;
}

/* Why a frame that has no rule might lead nowhere. */
static enum snapshot_cut lack_of(const struct frame *frame)
{
	if (frame->code.generated)
		return SNAPSHOT_CUT_JIT;
	return frame->code.cfi ? SNAPSHOT_CUT_NO_TABLES : SNAPSHOT_CUT_UNREAD;
}

/* Which entry of the kernel's walk was read through @fp; or 0 if it did not come by there. */
static unsigned int find_linked(const struct snapshot_walk *walk, u64 fp)
{
	u64 at = walk->regs.values[walk->arch->fp], top, caller = 0;
	unsigned int i = 1;

	/* At a uprobe on a function's entry, the kernel has put in the word on top. */
	snapshot_stack_bytes__read(&walk->stack, at + WORD, &caller);
	if (snapshot_stack_bytes__read(&walk->stack, walk->stack.start, &top) &&
	    walk->nr_linked > 2 && walk->linked[1] == top && top != caller)
		i++;

	for (; i < walk->nr_linked; i++) {
		if (at == fp)
			return i;
		if (!snapshot_stack_bytes__read(&walk->stack, at, &at))
			break;
	}
	return 0;
}

/* Go on past the copy, for as long as each frame has a frame pointer. */
static enum snapshot_cut follow_linked(struct snapshot_walk *walk, struct frame frame,
				       enum snapshot_cut cut)
{
	unsigned int first = 0, i;

	if (snapshot_registers__has(&frame.regs, walk->arch->fp))
		first = find_linked(walk, frame.regs.values[walk->arch->fp]);

	for (i = first; i && i < walk->nr_linked; i++) {
		frame.regs.values[walk->arch->pc] = walk->linked[i];
		if (!locate(walk, &frame, /*returns=*/true))
			return cut;
		if (!add(walk, &frame))
			return SNAPSHOT_CUT_FRAMES;
		if (frame.rule->outermost)
			return SNAPSHOT_CUT_NONE;
		if (frame.rule->described && !frame.rule->frame_pointer)
			return cut;
	}
	return i > first && frame.rule->go ? SNAPSHOT_CUT_NONE : cut;
}

static bool by_frame_pointer(const struct snapshot_walk *walk, const struct frame *frame,
			     struct frame *caller)
{
	return walk->arch->step_by_fp(&walk->stack, &frame->regs, &caller->regs) &&
	       locate(walk, caller, /*returns=*/true);
}

/* The frame's size is a guess, so it counts only if it leads into a function with tables. */
static bool by_size(const struct snapshot_walk *walk, const struct frame *frame,
		    unsigned int words, struct frame *caller)
{
	return walk->arch->step_by_size(&walk->stack, &frame->regs, words, &caller->regs) &&
	       locate(walk, caller, /*returns=*/true) && caller->rule->described;
}

/* Python's trampolines have one word of their own, which only some releases make a link. */
static bool is_trampoline(const struct snapshot_walk *walk, const struct frame *frame,
			  const char *callee)
{
	return frame->code.generated &&
	       frame->regs.values[walk->arch->fp] != frame->regs.values[walk->arch->sp] && callee &&
	       strstr(strrchr(callee, '/') ?: "", "python");
}

/* Nothing else in the vdso calls out of it. */
static bool is_signal_return(const struct snapshot_walk *walk, const struct frame *frame,
			     const char *callee)
{
	return walk->arch->step_over_signal && callee && strcmp(callee, "[vdso]") &&
	       !strcmp(frame->code.name, "[vdso]");
}

static bool step_without_rule(const struct snapshot_walk *walk, const struct frame *frame,
			      const char *callee, struct frame *caller)
{
	const struct snapshot_arch_frames *arch = walk->arch;

	if (is_trampoline(walk, frame, callee) && by_size(walk, frame, 1, caller))
		return true;
	if (is_signal_return(walk, frame, callee))
		return arch->step_over_signal(&walk->stack, &frame->regs, &caller->regs) &&
		       locate(walk, caller, /*returns=*/false);

	/* A link register that leads to other code than this is surer than a frame pointer. */
	if (arch->link != arch->pc && by_size(walk, frame, 0, caller))
		return true;
	if (by_frame_pointer(walk, frame, caller))
		return true;

	/* Such as the end of clone(), or a PLT without tables. */
	return !callee && frame->code.cfi && !frame->rule->go && by_size(walk, frame, 0, caller);
}

static enum snapshot_cut end_without_rule(struct snapshot_walk *walk, const struct frame *frame)
{
	const bool known = snapshot_registers__has(&frame->regs, walk->arch->fp);
	const u64 fp = frame->regs.values[walk->arch->fp];

	if (!known)
		return SNAPSHOT_CUT_UNKNOWN;
	if (!fp && frame->rule->go)
		return SNAPSHOT_CUT_NONE;
	return follow_linked(walk, *frame,
			     is_past_copy(walk, fp) ? SNAPSHOT_CUT_BYTES : lack_of(frame));
}

static enum snapshot_cut end_with_rule(struct snapshot_walk *walk, const struct frame *frame,
				       const struct snapshot_registers *caller)
{
	const int sp = walk->arch->sp;
	const bool has_sp = snapshot_registers__has(caller, sp);
	enum snapshot_cut cut = walk->stack.size ? SNAPSHOT_CUT_RULE : SNAPSHOT_CUT_UNKNOWN;

	if (walk->stack.size && frame->was_interrupted &&
	    frame->regs.values[sp] - walk->stack.start >= STACK_MAX)
		cut = SNAPSHOT_CUT_SIGNAL;
	else if (has_sp ? is_past_copy(walk, caller->values[sp]) : walk->more)
		cut = SNAPSHOT_CUT_BYTES;
	else if (frame->rule->inferred)
		cut = SNAPSHOT_CUT_NO_TABLES;
	return frame->rule->frame_pointer ? follow_linked(walk, *frame, cut) : cut;
}

static bool is_stepping(const struct frame *frame)
{
	return frame->code.name && !strcmp(frame->code.name, "[uprobes]");
}

/* Put the innermost frame back at a probe, if it is in that one's trap or step. */
static bool return_to_probe(const struct snapshot_walk *walk, struct frame *frame,
			    struct snapshot_probe_regs probe)
{
	u64 *regs = frame->regs.values;

	if (!probe.pc || regs[walk->arch->sp] != probe.sp ||
	    (!is_stepping(frame) && regs[walk->arch->pc] != probe.pc + 1))
		return false;

	regs[walk->arch->pc] = probe.pc;
	return locate(walk, frame, /*returns=*/false);
}

static enum snapshot_cut walk_frames(struct snapshot_walk *walk)
{
	struct frame frame = { .regs = walk->regs }, caller;
	const bool mapped = locate(walk, &frame, /*returns=*/false);
	const char *callee = NULL;

	if (!return_to_probe(walk, &frame, walk->probes.entry))
		return_to_probe(walk, &frame, walk->probes.exit);
	if (is_stepping(&frame))
		return add(walk, &frame) ? SNAPSHOT_CUT_PROBE : SNAPSHOT_CUT_FRAMES;

	for (; add(walk, &frame); callee = frame.code.name, frame = caller) {
		const struct snapshot_cfi_rule *rule = frame.rule;

		walk->last = frame.regs;
		if (rule->outermost)
			return SNAPSHOT_CUT_NONE;

		/* A call through a bad pointer has left only its return address. */
		if (!mapped && !callee) {
			frame.code.name = "";
			if (!by_size(walk, &frame, 0, &caller))
				return SNAPSHOT_CUT_UNKNOWN;
		} else if (!rule->described) {
			if (!step_without_rule(walk, &frame, callee, &caller))
				return end_without_rule(walk, &frame);
		} else if (!snapshot_cfi_rule__apply(rule, &walk->stack, &frame.regs,
						     &caller.regs)) {
			return end_with_rule(walk, &frame, &caller.regs);
		} else if (!caller.regs.values[walk->arch->pc] && !rule->inferred) {
			/* That is how a coroutine's stack ends. */
			return SNAPSHOT_CUT_NONE;
		} else if (!locate(walk, &caller, !rule->signal)) {
			return rule->inferred ? SNAPSHOT_CUT_NO_TABLES : SNAPSHOT_CUT_NO_CODE;
		}
	}
	return SNAPSHOT_CUT_FRAMES;
}

enum snapshot_cut snapshot_walk__run(struct snapshot_walk *walk)
{
	enum snapshot_cut cut;

	walk->nr = 0;
	cut = walk_frames(walk);
	if (cut)
		walk->ips[walk->nr++] = snapshot_cut__address(cut);
	return cut;
}

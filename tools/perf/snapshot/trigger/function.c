// SPDX-License-Identifier: GPL-2.0
/*
 * Probing a function's entry and, to time it, its exits.
 *
 * A return probe would be simpler, but it replaces the return address. Whatever
 * reads or moves the stack then breaks: exceptions, Go, fibers, and call graphs.
 * These probes only look.
 */
#include <limits.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/stringify.h>

#include "snapshot/trigger/flow.h"
#include "snapshot/trigger/function.h"
#include "snapshot/trigger/unwinders.h"

#define EXITS_MAX	1024

struct request {
	const char *text, *name;
	char path[PATH_MAX];
	struct snapshot_executable exe;
	const struct snapshot_function *symbol;
	struct snapshot_flow flow;
};

static int refuse_timing(const struct request *request, const char *why)
{
	pr_err("--snapshot-on: cannot time %s: %s. Time a function that calls it, or give BEGIN..END>TIME\n",
	       request->text, why);
	return -EINVAL;
}

static int find_function(struct request *request)
{
	const char *why, *path = request->path;
	int found;
	u64 size;

	if (snapshot_executable__open(&request->exe, path, &why)) {
		pr_err("--snapshot-on: cannot %s '%s': %s\n",
		       request->exe.fd < 0 ? "open" : "probe", path, why);
		return -ENOENT;
	}

	found = snapshot_executable__find(&request->exe, request->name, &request->symbol);
	if (!found)
		pr_err("--snapshot-on: %s has no function '%s'; 'perf probe -x %s -F' lists them\n",
		       path, request->name, path);
	else if (found > 1)
		pr_err("--snapshot-on: %s has %d functions called '%s'; give the name that 'nm' shows, or pick one with 'perf probe'\n",
		       path, found, request->name);
	else if (!snapshot_executable__bytes(&request->exe, request->symbol->start, PF_X, &size))
		pr_err("--snapshot-on: %s has '%s' outside its code; name another function\n",
		       path, request->name);
	else
		return 0;
	return -EINVAL;
}

static int probe_entry(struct request *request, const char *event)
{
	const struct snapshot_executable *exe = &request->exe;
	u64 addr = request->symbol->start;

	/* Elsewhere the kernel checks the alignment, which is what makes a boundary. */
	if (snapshot_executable__is_x86(exe)) {
		if (snapshot_flow__enter(&request->flow, exe, addr)) {
			pr_err("--snapshot-on: cannot probe %s: %s. Name a function that calls it\n",
			       request->text, request->flow.why);
			return -EINVAL;
		}
		addr = request->flow.entry.addr;
	}
	return snapshot_uprobe__add(event, exe->fd, snapshot_executable__offset(exe, addr), "");
}

static enum snapshot_site_kind site_for(const struct snapshot_edge *edge)
{
	switch (edge->kind) {
	case SNAPSHOT_EDGE_RETURN:
		return SNAPSHOT_SITE_RETURN;
	case SNAPSHOT_EDGE_TAIL_CALL:
		return SNAPSHOT_SITE_TAIL_CALL;
	case SNAPSHOT_EDGE_REPEAT:
		return SNAPSHOT_SITE_REPEAT;
	case SNAPSHOT_EDGE_SWITCH:
	case SNAPSHOT_EDGE_CALL:
	default:
		return SNAPSHOT_SITE_PLAIN;
	}
}

/* Returns why the function cannot be timed, or NULL. */
static const char *prove_exits(struct request *request)
{
	const struct snapshot_executable *exe = &request->exe;
	struct snapshot_frame frame = snapshot_executable__frame(exe, request->symbol->start);
	struct snapshot_flow *flow = &request->flow;
	const struct snapshot_edge *edge;
	unsigned int exits = 0;

	if (!snapshot_executable__is_x86(exe))
		return "perf can find the exits of x86 code only";
	if (frame.known && !frame.empty)
		return "it is not called, but jumped to from another function";
	if (snapshot_flow__walk(flow, exe, request->symbol->start))
		return flow->why;
	if (flow->go && !exe->go_registers)
		return "Go must be 1.17 or later, and for x86-64";
	if (flow->go && strstr(request->symbol->name, ".abi0"))
		return "Go's assembly does not say which goroutine it is in";

	snapshot_flow__for_each_edge(flow, edge) {
		if (site_for(edge) == SNAPSHOT_SITE_PLAIN)
			continue;

		if (!edge->insn.can_probe || edge->insn.condition == SNAPSHOT_IF_COUNTER) {
			scnprintf(flow->why, sizeof(flow->why),
				  "its exit at %#llx cannot be probed",
				  (unsigned long long)edge->insn.addr);
			return flow->why;
		}
		exits++;
	}
	return exits > EXITS_MAX ? "it has over " __stringify(EXITS_MAX) " exits" : NULL;
}

/*
 * The instruction after the call at @addr, if that is a call, and if a probe there
 * costs nothing more: it must be reached in no other way.
 */
static bool find_return_site(const struct snapshot_executable *exe, u64 addr,
			     struct snapshot_insn *after)
{
	struct snapshot_function caller;
	const struct snapshot_edge *edge;
	struct snapshot_flow flow;
	bool found = false;

	if (!snapshot_executable__function_at(exe, addr, &caller))
		return false;

	if (!snapshot_flow__walk(&flow, exe, caller.start)) {
		snapshot_flow__for_each_edge(&flow, edge) {
			found |= edge->insn.addr == addr &&
				 snapshot_flow__only_follows(&flow, &edge->insn) &&
				 !snapshot_insn__decode(after, exe, edge->insn.next) &&
				 after->can_probe;
		}
	}
	snapshot_flow__exit(&flow);
	return found;
}

/* A tail call returns to our caller. Where that is known, the rest of the call is timed too. */
static int probe_callers(struct request *request, struct snapshot_timing *timing,
			 struct snapshot_sites *sites)
{
	const struct snapshot_executable *exe = &request->exe;
	struct snapshot_insn after;
	u64 addr = 0;
	int err = 0;

	for (int i = 0; !err && i < SNAPSHOT_CALLERS_MAX; i++) {
		addr = snapshot_next_branch_to(exe, SNAPSHOT_OPCODE_CALL, request->symbol->start,
					       addr + 1);
		if (!addr)
			break;
		if (!find_return_site(exe, addr, &after))
			continue;

		timing->callers[timing->nr_callers++] = after.addr - request->flow.entry.addr;
		err = snapshot_sites__add(sites, exe, SNAPSHOT_SITE_RETURNED, &after);
	}
	return err;
}

static int probe_exits(struct request *request, struct snapshot_timing *timing, const char *entry,
		       char *exits)
{
	struct snapshot_sites first = { .timing = timing, .event = entry, .entry = true };
	struct snapshot_sites rest = { .timing = timing, .event = exits };
	enum snapshot_site_kind at_entry = SNAPSHOT_SITE_PLAIN;
	const struct snapshot_flow *flow = &request->flow;
	const char *why = prove_exits(request);
	const struct snapshot_edge *edge;
	bool tail_calls = false;
	int err = 0;

	if (why)
		return refuse_timing(request, why);

	timing->go = flow->go;
	timing->word = snapshot_executable__word(flow->exe);
	snapshot_uprobe__name(request->name, exits);
	snapshot_flow__for_each_edge(flow, edge) {
		/* Two probes on one instruction fire in no known order. */
		if (edge->insn.addr == flow->entry.addr)
			at_entry = site_for(edge);
		else if (!err && site_for(edge) != SNAPSHOT_SITE_PLAIN)
			err = snapshot_sites__add(&rest, flow->exe, site_for(edge), &edge->insn);
		tail_calls |= edge->kind == SNAPSHOT_EDGE_TAIL_CALL;
	}
	if (!err && tail_calls && !flow->go)
		err = probe_callers(request, timing, &rest);
	err = err ?: snapshot_unwinders__probe(&rest, flow->exe);
	if (!rest.nr)
		*exits = '\0';
	return err ?: snapshot_sites__add(&first, flow->exe, at_entry, &flow->entry);
}

int snapshot_function__probe(const char *text, struct snapshot_timing *timing,
			     char entry[SNAPSHOT_UPROBE_NAME], char exits[SNAPSHOT_UPROBE_NAME])
{
	struct request request = { .text = text, .name = strchr(text, ':') + 1 };
	int err;

	scnprintf(request.path, sizeof(request.path), "%.*s", (int)(request.name - 1 - text), text);
	err = find_function(&request);
	if (!err) {
		snapshot_uprobe__name(request.name, entry);
		err = timing ? probe_exits(&request, timing, entry, exits) :
			       probe_entry(&request, entry);
	}
	snapshot_flow__exit(&request.flow);
	snapshot_executable__close(&request.exe);
	return err;
}

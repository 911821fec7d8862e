// SPDX-License-Identifier: GPL-2.0
/*
 * Probing a function's entry and, to time it, its exits.
 *
 * A return probe would be simpler, but it replaces the return address. Whatever
 * reads or moves the stack then breaks: exceptions, Go, fibers, and call graphs.
 * These probes only look.
 */
#include <errno.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/stringify.h>

#include "util/debug.h"
#include "snapshot/arch/flow.h"
#include "snapshot/probe/function.h"
#include "snapshot/probe/names.h"
#include "snapshot/probe/unwinders.h"

#define EXITS_MAX	1024

struct request {
	const struct snapshot_point *point;
	struct snapshot_executable *exe;
	const struct snapshot_arch *arch;
	struct snapshot_function symbol;
	struct snapshot_flow flow;
	char arguments[256];
};

static int refuse_timing(const struct request *request, const char *why)
{
	pr_err("--snapshot-on: cannot time %s:%s: %s. Time a function that calls it, or give BEGIN..END>TIME\n",
	       request->point->path, request->point->name, why);
	return -EINVAL;
}

/* Where a function's first integers and pointers are at its entry; or NULL. */
static const char *const *argument_places(const struct request *request)
{
	const struct snapshot_arch *arch = request->arch;

	if (arch->go_arguments && request->exe->go_registers &&
	    snapshot_executable__is_go(request->exe, &request->symbol))
		return arch->go_arguments;
	return arch->arguments;
}

static int fetch_arguments(struct request *request)
{
	const char *const *places = argument_places(request);
	const unsigned int strings = request->point->strings;
	size_t len = 0;

	if (strings >> (places ? SNAPSHOT_ARCH_ARGUMENTS + 1 : 0)) {
		pr_err("--snapshot-on: string= can name arg1 to arg6 of a function, on x86 and arm64\n");
		return -EINVAL;
	}

	for (int i = 1; places && i <= SNAPSHOT_ARCH_ARGUMENTS; i++) {
		char *at = request->arguments + len;
		size_t room = sizeof(request->arguments) - len;

		if (strings & 1U << i)
			len += scnprintf(at, room, " arg%d=+0(%s):string", i, places[i - 1]);
		else
			len += scnprintf(at, room, " arg%d=%s:x%d", i, places[i - 1],
					 8 * request->arch->word);
	}
	return 0;
}

static int find_function(struct request *request)
{
	int err = snapshot_names__find(request->exe, request->point, &request->symbol);

	if (err || snapshot_executable__segment(request->exe, request->symbol.start, PF_X))
		return err;

	pr_err("--snapshot-on: %s has '%s' outside its code; name another function\n",
	       request->point->path, request->point->name);
	return -EINVAL;
}

static int probe_entry(struct request *request, const char *event)
{
	const struct snapshot_executable *exe = request->exe;
	struct snapshot_uprobe probe = {
		event, exe->fd, .fields = request->arguments, .alone = true,
	};
	u64 addr = request->symbol.start;

	/* Elsewhere the kernel checks the alignment, which is what makes a boundary. */
	if (request->arch->code) {
		if (snapshot_flow__enter(&request->flow, exe, addr)) {
			pr_err("--snapshot-on: cannot probe %s:%s: %s. Name a function that calls it\n",
			       request->point->path, request->point->name, request->flow.why);
			return -EINVAL;
		}
		addr = request->flow.entry.addr;
	}
	probe.offset = snapshot_executable__offset(exe, addr);
	return snapshot_uprobe__add(&probe);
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

const char *snapshot_function__prove(struct snapshot_flow *flow,
				     const struct snapshot_executable *exe,
				     const struct snapshot_function *function)
{
	const struct snapshot_frame frame = snapshot_executable__frame(exe, function->start);
	const struct snapshot_arch *arch = snapshot_arch__of(exe);
	const struct snapshot_edge *edge;
	unsigned int exits = 0, depth;
	struct snapshot_insn site;

	if (!arch->code)
		return "perf can find the exits of x86 and arm64 code only";
	if (frame.known && !arch->code->is_empty(exe, frame))
		return "it is not called, but jumped to from another function";
	if (snapshot_flow__walk(flow, exe, function->start))
		return flow->why;
	if (flow->go && !(exe->go_registers && arch->go_arguments))
		return "Go must be 1.17 or later on x86-64, or 1.18 on arm64";
	if (flow->go && strstr(function->name, ".abi0"))
		return "Go's assembly does not say which goroutine it is in";

	snapshot_flow__for_each_edge(flow, edge) {
		if (site_for(edge) == SNAPSHOT_SITE_PLAIN)
			continue;

		if (snapshot_flow__exit_site(flow, edge, &site, &depth)) {
			scnprintf(flow->why, sizeof(flow->why),
				  "its exit at %#llx cannot be probed",
				  (unsigned long long)edge->insn.addr);
			return flow->why;
		}
		exits++;
	}
	if (arch->code->move_entry)
		arch->code->move_entry(flow);
	return exits > EXITS_MAX ? "it has over " __stringify(EXITS_MAX) " exits" : NULL;
}

/*
 * The instruction after the call at @addr, if that is a call, and if a probe there
 * costs nothing more: it must be reached in no other way.
 */
static bool find_return_site(const struct snapshot_executable *exe, u64 addr,
			     struct snapshot_insn *after)
{
	const struct snapshot_arch_code *code = snapshot_arch__of(exe)->code;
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
				 !code->decode(after, exe, edge->insn.next) &&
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
	const struct snapshot_executable *exe = request->exe;
	struct snapshot_insn after;
	u64 addr = 0;
	int err = 0;

	for (int i = 0; !err && i < SNAPSHOT_CALLERS_MAX; i++) {
		addr = request->arch->code->next_branch_to(exe, SNAPSHOT_INSN_CALL,
							   request->symbol.start, addr + 1);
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
	struct snapshot_sites first = {
		.timing = timing, .event = entry, .entry = true, .arguments = request->arguments,
	};
	struct snapshot_sites rest = { .timing = timing, .event = exits };
	enum snapshot_site_kind at_entry = SNAPSHOT_SITE_PLAIN;
	const struct snapshot_flow *flow = &request->flow;
	const char *why = snapshot_function__prove(&request->flow, request->exe, &request->symbol);
	const struct snapshot_edge *edge;
	bool tail_calls = false;
	int err = 0;

	if (why)
		return refuse_timing(request, why);

	timing->entry_depth = flow->entry_depth;
	timing->go = flow->go;
	timing->arch = request->arch;
	snapshot_uprobe__name(request->point->name, exits);
	snapshot_flow__for_each_edge(flow, edge) {
		struct snapshot_insn site;

		/* Two probes on one instruction fire in no known order. */
		if (edge->insn.addr == flow->entry.addr)
			at_entry = site_for(edge);
		else if (!err && site_for(edge) != SNAPSHOT_SITE_PLAIN)
			err = snapshot_flow__exit_site(flow, edge, &site, &rest.depth) ?:
			      snapshot_sites__add(&rest, flow->exe, site_for(edge), &site);
		rest.depth = 0;
		tail_calls |= edge->kind == SNAPSHOT_EDGE_TAIL_CALL;
	}
	if (!err && tail_calls && !flow->go)
		err = probe_callers(request, timing, &rest);
	err = err ?: snapshot_unwinders__probe(&rest, flow->exe);
	if (!err && !rest.nr)
		*exits = '\0';
	return err ?: snapshot_sites__add(&first, flow->exe, at_entry, &flow->entry);
}

int snapshot_function__probe(const struct snapshot_probes *probes, struct snapshot_version *version,
			     struct snapshot_executable *exe)
{
	struct request request = {
		.point = probes->point, .exe = exe, .arch = snapshot_arch__of(exe),
	};
	int err = find_function(&request) ?: fetch_arguments(&request);

	if (!err && probes->to_end)
		err = probe_exits(&request, &version->timing, version->entry, version->exits);
	else if (!err)
		err = probe_entry(&request, version->entry);
	snapshot_flow__exit(&request.flow);
	return err;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * A call that is unwound runs none of its exits, and would seem to hang. But each
 * unwinder finishes with an indirect jump, or a return, on the stack that is left.
 * The calls between there and where it set out are over.
 */
#include <linux/kernel.h>

#include "util/debug.h"
#include "snapshot/arch/flow.h"
#include "snapshot/probe/libraries.h"
#include "snapshot/probe/site.h"
#include "snapshot/probe/unwinders.h"

#define THROWS		0x1	/* at its entry */
#define CATCHES		0x2	/* at its entry */
#define LANDS		0x4	/* at its exits */
#define DELEGATES	0x8	/* it lands in a function that it calls, which never returns */

static const struct unwinder {
	const char *name;
	unsigned int roles;
} unwinders[] = {
	/* libgcc's, for C++, Rust and pthread_exit() */
	{ "_Unwind_RaiseException",			THROWS | LANDS },
	{ "_Unwind_ForcedUnwind",			THROWS | LANDS },
	{ "_Unwind_Resume",				LANDS },
	{ "_Unwind_Resume_or_Rethrow",			LANDS },
	/* LLVM's, whose library hides the name */
	{ "__libunwind_Registers_x86_64_jumpto",	LANDS },
	{ "__libunwind_Registers_arm64_jumpto",		LANDS },
	{ "__cxa_begin_catch",				CATCHES },
	/* siglongjmp() is, or leads to, the first */
	{ "longjmp",					THROWS | LANDS | DELEGATES },
	{ "__longjmp_chk",				THROWS | DELEGATES },
};

static const char *const libraries[] = {
	"libc.so", "libc-2.", "ld-musl-", "libgcc_s", "libunwind.so", "libc++abi.so", NULL
};

static int probe_landings(struct snapshot_sites *sites, const struct snapshot_flow *flow)
{
	const struct snapshot_edge *edge;
	int err = 0;

	snapshot_flow__for_each_edge(flow, edge) {
		const struct snapshot_insn *insn = &edge->insn;
		bool leaves = edge->kind == SNAPSHOT_EDGE_RETURN ||
			      (edge->kind != SNAPSHOT_EDGE_CALL && insn->indirect);

		if (!err && leaves && insn->can_probe)
			err = snapshot_sites__add(sites, flow->exe, SNAPSHOT_SITE_LAND, insn);
	}
	return err;
}

static int probe_delegates(struct snapshot_sites *sites, const struct snapshot_flow *flow)
{
	const struct snapshot_edge *edge;
	struct snapshot_flow callee;
	int err = 0;

	snapshot_flow__for_each_edge(flow, edge) {
		if (err || edge->kind != SNAPSHOT_EDGE_CALL)
			continue;

		if (!snapshot_flow__walk(&callee, flow->exe, edge->insn.target) &&
		    !snapshot_flow__has_edge(&callee, SNAPSHOT_EDGE_RETURN))
			err = probe_landings(sites, &callee);
		snapshot_flow__exit(&callee);
	}
	return err;
}

static int probe_unwinder(struct snapshot_sites *sites, const struct snapshot_executable *exe,
			  const struct snapshot_function *symbol, unsigned int roles)
{
	struct snapshot_flow flow;
	int err = 0;

	if (snapshot_flow__walk(&flow, exe, symbol->start)) {
		pr_warning("--snapshot-on: a call that is left through %s may seem to hang: %s\n",
			   symbol->name, flow.why);
		roles = 0;
	}
	if (roles & THROWS)
		err = snapshot_sites__add(sites, exe, SNAPSHOT_SITE_THROW, &flow.entry);
	if (roles & CATCHES)
		err = snapshot_sites__add(sites, exe, SNAPSHOT_SITE_LAND, &flow.entry);
	if (!err && (roles & LANDS))
		err = probe_landings(sites, &flow);
	if (!err && (roles & DELEGATES))
		err = probe_delegates(sites, &flow);
	snapshot_flow__exit(&flow);
	return err;
}

static int probe_file(struct snapshot_sites *sites, const struct snapshot_executable *exe)
{
	int err = 0;

	for (unsigned int i = 0; !err && i < ARRAY_SIZE(unwinders); i++) {
		const struct snapshot_function *symbol;

		symbol = snapshot_executable__symbol(exe, unwinders[i].name);
		if (symbol)
			err = probe_unwinder(sites, exe, symbol, unwinders[i].roles);
	}
	return err;
}

static int probe_library(void *sites, const char *path)
{
	struct snapshot_executable library;
	const char *why;
	int err = 0;

	/* It may have been a process's, which has exited since. */
	if (snapshot_executable__open(&library, path, &why))
		pr_debug("snapshot: %s is not probed: %s\n", path, why);
	else if (snapshot_arch__of(&library)->code)
		err = probe_file(sites, &library);
	snapshot_executable__close(&library);
	return err;
}

/* After recover(), runtime.recovery() hands the goroutine to gogo(). */
static int probe_go(struct snapshot_sites *sites, const struct snapshot_executable *exe)
{
	const struct snapshot_function *gogo, *symbol;
	const struct snapshot_edge *edge;
	unsigned int before = sites->nr;
	struct snapshot_flow flow;
	int err = 0;

	gogo = snapshot_executable__symbol(exe, "runtime.gogo.abi0");
	symbol = snapshot_executable__symbol(exe, "runtime.recovery");
	if (!snapshot_flow__walk(&flow, exe, symbol ? symbol->start : 0)) {
		snapshot_flow__for_each_edge(&flow, edge) {
			if (!err && edge->insn.target == gogo->start && edge->insn.can_probe)
				err = snapshot_sites__add(sites, exe, SNAPSHOT_SITE_GO_RECOVER,
							  &edge->insn);
		}
	}
	snapshot_flow__exit(&flow);
	if (sites->nr == before)
		pr_warning("--snapshot-on: with this Go runtime, a call that panics may seem to hang\n");

	symbol = snapshot_executable__symbol(exe, "runtime.Goexit");
	if (!err && symbol && !snapshot_flow__enter(&flow, exe, symbol->start))
		err = snapshot_sites__add(sites, exe, SNAPSHOT_SITE_GO_EXIT, &flow.entry);
	snapshot_flow__exit(&flow);
	return err;
}

int snapshot_unwinders__probe(struct snapshot_sites *sites, const struct snapshot_executable *exe)
{
	if (sites->timing->go)
		return probe_go(sites, exe);

	return probe_file(sites, exe) ?:
	       snapshot_libraries__for_each(exe, libraries, probe_library, sites);
}

// SPDX-License-Identifier: GPL-2.0
/* perf snapshot trigger sites: where the probes of timed functions would go. It probes nothing. */
#include <errno.h>
#include <stdio.h>

#include "util/debug.h"
#include "snapshot/base/escape.h"
#include "snapshot/arch/arch.h"
#include "snapshot/cmd/trigger-sites.h"

#ifdef HAVE_SNAPSHOT_FUNCTIONS
#include "snapshot/probe/function.h"

static void print_sites(const struct snapshot_flow *flow)
{
	const struct snapshot_edge *edge;
	struct snapshot_insn site;
	unsigned int depth;

	printf("entry %#llx", (unsigned long long)flow->entry.addr);
	snapshot_flow__for_each_edge(flow, edge) {
		static const char *const names[] = {
			[SNAPSHOT_EDGE_RETURN] = "return", [SNAPSHOT_EDGE_TAIL_CALL] = "tail-call",
			[SNAPSHOT_EDGE_REPEAT] = "repeat", [SNAPSHOT_EDGE_CALL] = NULL,
		};

		if (names[edge->kind] && !snapshot_flow__exit_site(flow, edge, &site, &depth))
			printf(" %s %#llx", names[edge->kind], (unsigned long long)site.addr);
	}
}

static void print_function(const struct snapshot_executable *exe,
			   const struct snapshot_function *function)
{
	struct snapshot_flow flow = { };
	const char *why = snapshot_function__prove(&flow, exe, function);

	printf("%#llx\t", (unsigned long long)function->start);
	snapshot_escape__print(stdout, function->name);
	putchar('\t');
	if (why)
		printf("refused: %s", why);
	else
		print_sites(&flow);
	putchar('\n');
	snapshot_flow__exit(&flow);
}

int snapshot_trigger__list_sites(const char *path)
{
	struct snapshot_executable exe;
	const char *why;
	const int err = snapshot_executable__open(&exe, path, &why);

	if (err)
		pr_err("Cannot read '%s': %s\n", path, why);
	for (size_t i = 0; !err && i < exe.nr_symbols; i++) {
		if (!i || exe.symbols[i].start != exe.symbols[i - 1].start)
			print_function(&exe, &exe.symbols[i]);
	}
	snapshot_executable__close(&exe);
	return err;
}
#else
int snapshot_trigger__list_sites(const char *path)
{
	pr_err("Reading '%s' needs a perf that is built with libdw and libtraceevent\n", path);
	return -EOPNOTSUPP;
}
#endif

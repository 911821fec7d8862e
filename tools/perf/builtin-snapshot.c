// SPDX-License-Identifier: GPL-2.0
/* Talk to running flight recorders, and read what they caught. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <linux/kernel.h>
#include <subcmd/parse-options.h>

#include "builtin.h"
#include "snapshot/binaries/load.h"
#include "snapshot/cmd/commands.h"
#include "util/debug.h"

static const struct {
	const char *name;
	int (*run)(int argc, const char **argv);
} commands[] = {
	{ "list",	cmd_snapshot_list },
	{ "dump",	cmd_snapshot_dump },
	{ "peek",	cmd_snapshot_peek },
	{ "recover",	cmd_snapshot_recover },
	{ "resize",	cmd_snapshot_resize },
	{ "trigger",	cmd_snapshot_trigger },
	{ "info",	cmd_snapshot_info },
	{ "why",	cmd_snapshot_why },
	{ "summary",	cmd_snapshot_summary },
	{ "timeline",	cmd_snapshot_timeline },
	{ "pack",	cmd_snapshot_pack },
};

int cmd_snapshot(int argc, const char **argv)
{
	const struct option options[] = {
		OPT_INCR('v', "verbose", &verbose, "be more verbose"),
		OPT_END()
	};
	const char *names[ARRAY_SIZE(commands) + 1] = { };
	const char *usage[2] = { };

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		names[i] = commands[i].name;

	argc = parse_options_subcommand(argc, argv, options, names, usage,
					PARSE_OPT_STOP_AT_NON_OPTION);
	if (!argc)
		usage_with_options(usage, options);

	/* A recorder runs this as /proc/self/exe, which would make "exe" its name. */
	prctl(PR_SET_NAME, program_invocation_short_name);
	snapshot_symbols__use(SNAPSHOT_SYMBOLS_WARILY);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(argv[0], commands[i].name))
			return commands[i].run(argc, argv) ? 1 : 0;
	}
	usage_with_options_msg(usage, options, "unknown command '%s'", argv[0]);
}

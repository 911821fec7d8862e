// SPDX-License-Identifier: GPL-2.0
/* perf snapshot why: who waited, for how long, where, and for whom. */
#include <errno.h>
#include <string.h>
#include <subcmd/parse-options.h>

#include "util/debug.h"
#include "snapshot/binaries/load.h"
#include "snapshot/cmd/commands.h"
#include "snapshot/cmd/why-print.h"

int cmd_snapshot_why(int argc, const char **argv)
{
	static const char *const usage[] = { "perf snapshot why [<options>] [<file>]", NULL };
	struct why_query query = { .with_calls = true };
	bool json = false, file_only = false;
	struct why_report *report;
	const struct option options[] = {
		OPT_STRING('i', "input", &query.path, "file", "the file to read (perf.data)"),
		OPT_UINTEGER('t', "tid", &query.tid, "the thread that was held up"),
		OPT_STRING(0, "time", &query.time, "from,to", "when it was, as for perf report"),
		OPT_BOOLEAN('j', "json", &json, "print JSON"),
		OPT_BOOLEAN(0, "no-binaries", &file_only, "use only the names that the file has"),
		OPT_BOOLEAN('f', "force", &query.force, "read another user's file"),
		OPT_END()
	};

	argc = parse_options(argc, argv, options, usage, 0);
	if (argc > !query.path)
		usage_with_options(usage, options);

	query.path = argc ? argv[0] : query.path ?: "perf.data";
	if (!strcmp(query.path, "-")) {
		pr_err("perf snapshot why reads its input twice. Save it to a file, and name that.\n");
		return -EINVAL;
	}

	if (file_only)
		snapshot_symbols__use(SNAPSHOT_SYMBOLS_FILE_ONLY);
	report = why_report__new(&query);
	if (!report)
		return -EINVAL;

	if (json)
		why_report__print_json(report);
	else
		why_report__print_text(report, query.path);
	why_report__delete(report);
	return 0;
}

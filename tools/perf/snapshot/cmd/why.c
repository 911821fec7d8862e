// SPDX-License-Identifier: GPL-2.0
/* perf snapshot why: who waited, for how long, where, and for whom. */
#include <errno.h>
#include <string.h>

#include "util/debug.h"
#include "snapshot/binaries/load.h"
#include "snapshot/cmd/commands.h"
#include "snapshot/cmd/inquiry.h"
#include "snapshot/cmd/why-print.h"

int cmd_snapshot_why(int argc, const char **argv)
{
	static const char *const usage[] = {
		"perf snapshot why [<options>] [<file>|<directory>]", NULL
	};
	struct snapshot_inquiry inquiry = { .query.with_calls = true };
	bool json = false, env = false, file_only = false;
	struct why_report *report = NULL;
	struct option options[3 + SNAPSHOT_INQUIRY_OPTIONS] = {
		OPT_BOOLEAN('j', "json", &json, "print JSON"),
		OPT_BOOLEAN(0, "env", &env, "print the variables that --snapshot-exec gets"),
		OPT_BOOLEAN(0, "no-binaries", &file_only, "use only the names that the file has"),
	};

	snapshot_inquiry__options(&inquiry, options + 3);
	argc = parse_options(argc, argv, options, usage, 0);
	if (argc > !inquiry.path)
		usage_with_options(usage, options);

	inquiry.path = argc ? argv[0] : inquiry.path;
	if (file_only)
		snapshot_symbols__use(SNAPSHOT_SYMBOLS_FILE_ONLY);
	if (inquiry.path && !strcmp(inquiry.path, "-"))
		pr_err("perf snapshot why reads its input twice. Save it to a file, and name that.\n");
	else if (!snapshot_inquiry__open(&inquiry))
		report = snapshot_inquiry__answer(&inquiry);

	if (report && json)
		why_report__print_json(report);
	else if (report && env)
		why_report__print_env(report);
	else if (report)
		why_report__print_text(report, &inquiry);
	snapshot_inquiry__close(&inquiry);
	why_report__delete(report);
	return report ? 0 : -EINVAL;
}

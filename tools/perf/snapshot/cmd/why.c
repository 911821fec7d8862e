// SPDX-License-Identifier: GPL-2.0
/* perf snapshot why: who waited, for how long, where, and for whom. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <subcmd/parse-options.h>

#include "util/debug.h"
#include "snapshot/binaries/load.h"
#include "snapshot/cmd/commands.h"
#include "snapshot/cmd/why-print.h"

static int add_selector(const struct option *option, struct why_selector selector)
{
	if (!*selector.text) {
		pr_err("--%s: give a name.\n", option->long_name);
		return -EINVAL;
	}
	return strbuf_add(option->value, &selector, sizeof(selector));
}

/* It takes a list too, as pgrep and pidof print one. */
static int parse_pids(const struct option *option, const char *text, int unset __maybe_unused)
{
	static const char between[] = " ,\n";
	const char *at = text + strspn(text, between);
	int err = 0;

	do {
		char *end;
		const long pid = strtol(at, &end, 10);

		if (pid <= 0 || pid > INT_MAX || !strchr(between, *end)) {
			pr_err("--pid: '%s' is no process id. To name a program, use --comm.\n",
			       text);
			return -EINVAL;
		}
		err = add_selector(option, (struct why_selector){ WHY_BY_PID, text, pid });
		at = end + strspn(end, between);
	} while (!err && *at);
	return err;
}

static int parse_comm(const struct option *option, const char *text, int unset __maybe_unused)
{
	return add_selector(option, (struct why_selector){ WHY_BY_COMM, .text = text });
}

static int parse_cgroup(const struct option *option, const char *text, int unset __maybe_unused)
{
	return add_selector(option, (struct why_selector){ WHY_BY_CGROUP, .text = text });
}

#define OPT_SELECTOR(letter, name, query, argument, text, parser)			\
	{										\
		.type = OPTION_CALLBACK, .short_name = letter, .long_name = name,	\
		.value = &(query)->selectors, .argh = argument, .help = text,		\
		.flags = PARSE_OPT_NONEG, .callback = parser,				\
	}

int cmd_snapshot_why(int argc, const char **argv)
{
	static const char *const usage[] = { "perf snapshot why [<options>] [<file>]", NULL };
	struct why_query query = { .with_calls = true };
	bool json = false, file_only = false;
	struct why_report *report;
	const struct option options[] = {
		OPT_STRING('i', "input", &query.path, "file", "the file to read (perf.data)"),
		OPT_UINTEGER('t', "tid", &query.tid, "the thread that was held up"),
		OPT_SELECTOR('p', "pid", &query, "pid", "look only at this process", parse_pids),
		OPT_SELECTOR(0, "comm", &query, "name", "or at programs and threads of this name",
			     parse_comm),
		OPT_SELECTOR(0, "cgroup", &query, "path", "or at this cgroup, unit or container",
			     parse_cgroup),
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

	if (query.tid && query.selectors.len) {
		pr_err("--tid already names the thread. Give either that, or --pid, --comm and --cgroup.\n");
		strbuf_release(&query.selectors);
		return -EINVAL;
	}

	if (file_only)
		snapshot_symbols__use(SNAPSHOT_SYMBOLS_FILE_ONLY);
	report = why_report__new(&query);
	strbuf_release(&query.selectors);
	if (!report)
		return -EINVAL;

	if (json)
		why_report__print_json(report);
	else
		why_report__print_text(report, query.path);
	why_report__delete(report);
	return 0;
}

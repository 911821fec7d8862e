// SPDX-License-Identifier: GPL-2.0
/* The options that choose a file, a time and a thread. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/build_bug.h>

#include "util/debug.h"
#include "snapshot/cmd/inquiry.h"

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

void snapshot_inquiry__options(struct snapshot_inquiry *inquiry, struct option *options)
{
	struct why_query *query = &inquiry->query;
	const struct option all[] = {
		OPT_STRING('i', "input", &inquiry->path, "file",
			   "the file, pack or history to read (perf.data)"),
		OPT_STRING(0, "at", &inquiry->at, "when",
			   "the stall at or nearest to a time of day"),
		OPT_STRING(0, "time", &inquiry->time, "from,to",
			   "when it was, as for perf report or in times of day"),
		OPT_UINTEGER('t', "tid", &query->tid, "the thread that was held up"),
		OPT_SELECTOR('p', "pid", query, "pid", "look only at this process", parse_pids),
		OPT_SELECTOR(0, "comm", query, "name", "or at programs and threads of this name",
			     parse_comm),
		OPT_SELECTOR(0, "cgroup", query, "path", "or at this cgroup, unit or container",
			     parse_cgroup),
		OPT_BOOLEAN('f', "force", &query->force, "read another user's file"),
		OPT_END()
	};

	BUILD_BUG_ON(ARRAY_SIZE(all) != SNAPSHOT_INQUIRY_OPTIONS);
	memcpy(options, all, sizeof(all));
}

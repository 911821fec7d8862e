// SPDX-License-Identifier: GPL-2.0
/* perf snapshot trigger: change the triggers of a running recorder. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "util/debug.h"
#include "util/strbuf.h"
#include "snapshot/base/array.h"
#include "snapshot/base/escape.h"
#include "snapshot/control/client.h"
#include "snapshot/trigger/trigger.h"
#include "snapshot/probe/uprobe.h"
#include "snapshot/cmd/commands.h"
#include "snapshot/cmd/trigger-sites.h"

/* Whom to ask. */
struct recorder {
	const char *pid;
	u64 timeout;
};

static int set_filter(const struct option *opt, const char *text, int unset)
{
	if (!unset && !snapshot_trigger_spec__add_filter(opt->value, text))
		return 0;

	pr_err("--filter: give a filter of less than 2048 bytes\n");
	return -1;
}

/* The recorder is in another directory, so a relative path needs this one. */
static int check_syntax(struct snapshot_trigger_request *request)
{
	struct snapshot_trigger *trigger = snapshot_trigger__parse(request->spec.text);
	int err = trigger ? 0 : -EINVAL;

	for (unsigned int i = 0; !err && i < ARRAY_SIZE(trigger->points); i++) {
		const char *path = trigger->points[i].path;

		if (path && *path != '/' && !getcwd(request->dir, sizeof(request->dir))) {
			pr_err("Cannot tell which directory this is: %m; give an absolute path\n");
			err = -ENOENT;
		}
	}
	snapshot_trigger__delete(trigger);
	return err;
}

static int change(const struct recorder *recorder, enum snapshot_request_type type,
		  const struct snapshot_trigger_spec *spec, bool exact)
{
	struct snapshot_trigger_request request = { *spec, .exact = exact };
	struct snapshot_reply reply;
	int err = type == SNAPSHOT_REQUEST_ADD ? check_syntax(&request) : 0;

	err = err ?:
	      snapshot_client__change(recorder->pid, type, &request, recorder->timeout, &reply);
	if (err)
		return err;

	fputs(type == SNAPSHOT_REQUEST_ADD ? "Watching for " : "No longer watching for ", stdout);
	snapshot_escape__print(stdout, spec->text);
	putchar('\n');
	fflush(stdout);
	fputs(reply.text, stderr);
	return 0;
}

static bool is_among(const struct strbuf *specs, const struct snapshot_trigger_spec *wanted)
{
	const struct snapshot_trigger_spec *spec;

	snapshot_array__for_each(specs, spec) {
		if (snapshot_trigger_spec__equal(spec, wanted))
			return true;
	}
	return false;
}

/* @working lacks those that are off, so that they are tried again. */
static int list_present(const struct recorder *recorder, struct strbuf *present,
			struct strbuf *working)
{
	struct snapshot_trigger_status status;
	struct snapshot_reply reply;
	int fd = -1, err;

	err = snapshot_client__call(recorder->pid, SNAPSHOT_REQUEST_STATUS, 0, recorder->timeout,
				    &reply, &fd);
	for (off_t at = 0; !err && snapshot_trigger_status__read(&status, fd, &at);) {
		err = strbuf_add(present, &status.spec, sizeof(status.spec));
		if (!err && !*status.problem)
			err = strbuf_add(working, &status.spec, sizeof(status.spec));
	}
	if (fd >= 0)
		close(fd);
	return err;
}

static void warn_of_the_rest(const struct recorder *recorder, const struct strbuf *rest)
{
	struct strbuf specs = { }, running = { };
	pid_t pid;

	if (recorder->pid && !snapshot_parse_pid(recorder->pid, &pid) &&
	    !snapshot_trigger_specs__of(pid, &specs, &running) && rest->len &&
	    (running.len != rest->len || memcmp(running.buf, rest->buf, rest->len)))
		pr_warning("Other options than triggers have changed too; those take a restart.\n");
	strbuf_release(&specs);
	strbuf_release(&running);
}

/* New ones come first, so that nothing goes unwatched, and a mistake costs no trigger. */
static int apply(const struct recorder *recorder, const struct strbuf *wanted)
{
	struct strbuf present = { }, working = { };
	const struct snapshot_trigger_spec *spec;
	int err = list_present(recorder, &present, &working);

	snapshot_array__for_each(wanted, spec) {
		if (!err && !is_among(&working, spec))
			err = change(recorder, SNAPSHOT_REQUEST_ADD, spec, /*exact=*/true);
	}
	snapshot_array__for_each(&present, spec) {
		const struct strbuf earlier = {
			.len = (char *)spec - present.buf, .buf = present.buf,
		};

		if (!err && !is_among(wanted, spec) && !is_among(&earlier, spec))
			err = change(recorder, SNAPSHOT_REQUEST_REMOVE, spec, /*exact=*/true);
	}
	strbuf_release(&present);
	strbuf_release(&working);
	return err;
}

static int set(const struct recorder *recorder, const char **argv)
{
	struct strbuf words = { }, wanted = { }, rest = { };
	int err = 0;

	for (; !err && *argv; argv++)
		err = strbuf_add(&words, *argv, strlen(*argv) + 1);
	err = err ?: snapshot_trigger_specs__split(words.buf, words.len, &wanted, &rest);
	if (err)
		pr_err("Cannot take those triggers: %s\n", strerror(-err));
	err = err ?: apply(recorder, &wanted);
	if (!err)
		warn_of_the_rest(recorder, &rest);
	strbuf_release(&words);
	strbuf_release(&wanted);
	strbuf_release(&rest);
	return err;
}

static int clean(void)
{
	if (snapshot_uprobes__sweep())
		return 0;

	pr_err("The probes of a recorder that is gone cannot be removed; run this as root, and stop whatever records them\n");
	return -EBUSY;
}

int cmd_snapshot_trigger(int argc, const char **argv)
{
	static const char *const usage[] = {
		"perf snapshot trigger add [<options>] <trigger>",
		"perf snapshot trigger remove [<options>] <trigger>",
		"perf snapshot trigger set [<options>] -- <options of perf record>",
		"perf snapshot trigger clean",
		"perf snapshot trigger sites <file>",
		NULL
	};
	struct recorder recorder = { .timeout = 60ULL * NSEC_PER_SEC };
	struct snapshot_trigger_spec spec = { };
	const struct option options[] = {
		OPT_STRING('p', "pid", &recorder.pid, "pid", "the recorder, if several run"),
		OPT_CALLBACK(0, "filter", &spec, "filter", "the trigger's filter", set_filter),
		OPT_SNAPSHOT_TIMEOUT(&recorder.timeout),
		OPT_END()
	};

	argc = parse_options(argc, argv, options, usage, 0);
	if (argc && !strcmp(argv[0], "set") && !*spec.filter)
		return set(&recorder, argv + 1);
	if (argc == 1 && !strcmp(argv[0], "clean"))
		return clean();
	if (argc == 2 && !strcmp(argv[0], "sites"))
		return snapshot_trigger__list_sites(argv[1]);
	if (argc != 2 || (strcmp(argv[0], "add") && strcmp(argv[0], "remove")))
		usage_with_options(usage, options);

	if (strlcpy(spec.text, argv[1], sizeof(spec.text)) >= sizeof(spec.text)) {
		pr_err("Give a trigger of less than 2048 bytes\n");
		return -E2BIG;
	}
	return change(&recorder, *argv[0] == 'a' ? SNAPSHOT_REQUEST_ADD : SNAPSHOT_REQUEST_REMOVE,
		      &spec, /*exact=*/false);
}

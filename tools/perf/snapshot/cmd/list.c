// SPDX-License-Identifier: GPL-2.0
/* perf snapshot list: the recorders that are running. */
#include <pwd.h>
#include <string.h>
#include <unistd.h>
#include <linux/time64.h>

#include "util/debug.h"
#include "util/time-utils.h"
#include "snapshot/base/escape.h"
#include "snapshot/base/json.h"
#include "snapshot/base/units.h"
#include "snapshot/control/client.h"
#include "snapshot/cmd/commands.h"

static void json_triggers(struct snapshot_json *json, int fd)
{
	struct snapshot_trigger_status status;

	snapshot_json__open(json, "triggers", '[');
	for (off_t at = 0; snapshot_trigger_status__read(&status, fd, &at);) {
		snapshot_json__open(json, NULL, '{');
		snapshot_json__string(json, "trigger", status.spec.text);
		snapshot_json__string(json, "filter",
				      *status.spec.filter ? status.spec.filter : NULL);
		snapshot_json__u64(json, "hits", status.hits);
		snapshot_json__u64(json, "snapshots", status.fired);
		snapshot_json__u64(json, "threshold_ns", status.threshold_ns);
		snapshot_json__u64(json, "longest_ns", status.longest_ns);
		snapshot_json__u64(json, "refused_keys", status.refused);
		snapshot_json__string(json, "problem", *status.problem ? status.problem : NULL);
		snapshot_json__close(json, '}');
	}
	snapshot_json__close(json, ']');
}

static void print_triggers(int fd)
{
	struct snapshot_trigger_status status;

	for (off_t at = 0; snapshot_trigger_status__read(&status, fd, &at);) {
		fputs("        on ", stdout);
		snapshot_escape__print(stdout, status.spec.text);
		fputs(*status.spec.filter ? " if " : "", stdout);
		snapshot_escape__print(stdout, status.spec.filter);
		printf(": %llu hit%s", (unsigned long long)status.hits,
		       status.hits == 1 ? "" : "s");
		if (status.longest_ns)
			printf(", the longest %s", snapshot_time_text(status.longest_ns).s);
		printf(", %llu snapshot%s", (unsigned long long)status.fired,
		       status.fired == 1 ? "" : "s");
		if (status.refused)
			printf("; %llu not timed, with too many keys open",
			       (unsigned long long)status.refused);
		if (*status.problem) {
			fputs("; off: ", stdout);
			snapshot_escape__print(stdout, status.problem);
		}
		putchar('\n');
	}
}

static void print_json(struct snapshot_json *json, const struct snapshot_peer *peer,
		       struct snapshot_reply *reply, int triggers, const char *error)
{
	char *rest;

	snapshot_json__open(json, NULL, '{');
	snapshot_json__s64(json, "pid", peer->pid);
	snapshot_json__u64(json, "uid", peer->uid);
	if (error) {
		snapshot_json__string(json, "error", error);
		snapshot_json__close(json, '}');
		return;
	}

	snapshot_json__u64(json, "memory", reply->memory);
	snapshot_json__u64(json, "ring_size", reply->ring_size);
	snapshot_json__u64(json, "rings", reply->nr_rings);
	snapshot_json__u64(json, "held_ns", reply->held_ns);
	snapshot_json__u64(json, "snapshots", reply->nr_snapshots);
	snapshot_json__string(json, "output", reply->text);
	snapshot_json__open(json, "events", '[');
	for (char *name = strtok_r(reply->events, "\n", &rest); name;
	     name = strtok_r(NULL, "\n", &rest))
		snapshot_json__string(json, NULL, name);
	snapshot_json__close(json, ']');
	json_triggers(json, triggers);
	snapshot_json__close(json, '}');
}

static void print_row(const struct snapshot_peer *peer, struct snapshot_reply *reply,
		      const char *error)
{
	const struct passwd *user = getpwuid(peer->uid);

	if (user)
		printf("%7d %-8s ", peer->pid, user->pw_name);
	else
		printf("%7d %-8u ", peer->pid, peer->uid);

	if (!error) {
		printf("%8s %8s %9llu  ", snapshot_size_text(reply->memory).s,
		       snapshot_time_text(reply->held_ns).s,
		       (unsigned long long)reply->nr_snapshots);
		for (char *c = reply->events; (c = strchr(c, '\n'));)
			*c = ',';
		snapshot_escape__print(stdout, reply->events);
		fputs(" > ", stdout);
	}
	snapshot_escape__print(stdout, error ?: reply->text);
	putchar('\n');
}

int cmd_snapshot_list(int argc, const char **argv)
{
	static const char *const usage[] = { "perf snapshot list [<options>]", NULL };
	struct snapshot_json json = { .fp = stdout };
	u64 timeout = 3ULL * NSEC_PER_SEC, deadline;
	bool as_json = false;
	const struct option options[] = {
		OPT_BOOLEAN('j', "json", &as_json, "print JSON"),
		OPT_SNAPSHOT_TIMEOUT(&timeout),
		OPT_END()
	};
	struct snapshot_peers peers;
	int err;

	if (parse_options(argc, argv, options, usage, 0))
		usage_with_options(usage, options);

	err = snapshot_peers__find(&peers);
	if (err)
		return err;

	/* All are asked first, so that those which hang share one wait. */
	for (unsigned int i = 0; i < peers.nr; i++)
		snapshot_peer__ask(&peers.list[i], SNAPSHOT_REQUEST_STATUS, 0);
	deadline = rdclock() + timeout;

	if (as_json)
		snapshot_json__open(&json, NULL, '[');
	else if (peers.nr)
		puts("    PID USER       MEMORY     HELD SNAPSHOTS  EVENTS > OUTPUT");
	else
		pr_info("No recorder is running%s.\n", geteuid() ? " as this user" : "");

	for (unsigned int i = 0; i < peers.nr; i++) {
		struct snapshot_reply reply;
		const char *error;
		int triggers = -1;

		err = snapshot_peer__hear(&peers.list[i], deadline, &reply, &triggers);
		error = err ? snapshot_peer__strerror(err) : reply.err ? reply.text : NULL;
		if (as_json) {
			print_json(&json, &peers.list[i], &reply, triggers, error);
		} else {
			print_row(&peers.list[i], &reply, error);
			print_triggers(triggers);
		}
		if (triggers >= 0)
			close(triggers);
	}
	if (as_json)
		snapshot_json__close(&json, ']');
	snapshot_peers__exit(&peers);
	return 0;
}

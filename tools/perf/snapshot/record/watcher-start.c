// SPDX-License-Identifier: GPL-2.0
/* A watcher's command line, which gives it its owner's target. */
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "util/cgroup.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/record.h"
#include "snapshot/output/spawn.h"
#include "snapshot/record/recorder.h"
#include "snapshot/record/watcher.h"

/* Its recorded rings stay empty, but the copy of a stack is fitted to them. */
#define RING_SIZE	"1M"

/* Events are inherited only from now on, so the processes that exist are named one by one. */
static int add_family(struct strbuf *pids, pid_t pid)
{
	int err = strbuf_addf(pids, "%s%d", pids->len ? "," : "", pid);
	char pattern[48];
	glob_t files;

	scnprintf(pattern, sizeof(pattern), "/proc/%d/task/*/children", pid);
	if (glob(pattern, GLOB_NOSORT, NULL, &files))
		return err;

	for (size_t i = 0; i < files.gl_pathc; i++) {
		FILE *fp = fopen(files.gl_pathv[i], "re");

		while (!err && fp && fscanf(fp, "%d", &pid) == 1)
			err = add_family(pids, pid);
		if (fp)
			fclose(fp);
	}
	globfree(&files);
	return err;
}

static int list_tasks(struct strbuf *pids, const struct snapshot_recorder *rec, bool families)
{
	const struct snapshot_target *target = &rec->target;
	int err = 0;

	for (unsigned int i = 0; !err && i < (target->nr_watched ?: 1); i++) {
		const pid_t pid = target->nr_watched ? target->watched[i].pid : target->workload;

		err = families ? add_family(pids, pid) :
				 strbuf_addf(pids, "%s%d", i ? "," : "", pid);
	}
	return err;
}

/* Returns the end of @argv, or NULL. */
static const char **add_target(const char **argv, struct strbuf *pids,
			       const struct snapshot_recorder *rec)
{
	const struct cgroup *cgroup = evlist__first(rec->evlist)->cgrp;
	const struct target *target = &rec->opts->target;
	const bool threads = target->tid && !target->pid;

	if (cgroup) {
		*argv++ = "-G";
		*argv++ = cgroup->name;
	}
	if (target->cpu_list) {
		*argv++ = "-C";
		*argv++ = target->cpu_list;
	} else if (target->system_wide) {
		*argv++ = "-a";
	} else {
		if (list_tasks(pids, rec, !threads && !rec->opts->no_inherit))
			return NULL;
		*argv++ = threads ? "-t" : "-p";
		*argv++ = pids->buf;
	}
	if (rec->opts->no_inherit)
		*argv++ = "-i";
	return argv;
}

static int spawn(struct snapshot_added *trigger, const struct snapshot_recorder *rec,
		 struct snapshot_spawn *setup)
{
	const struct snapshot_options *options = rec->options;
	char interval[48], after[48], variables[128] = "";
	const char *argv[32] = {
		"perf", "record", "-S", "-B", "-N", "--no-bpf-event", "-m", RING_SIZE,
		"--call-graph", rec->victim_copies ? "auto" : "fp", interval, "-e", "dummy",
	}, **end = argv;
	struct strbuf pids = { };
	int err = -ENOMEM;

	scnprintf(interval, sizeof(interval), "--snapshot-interval=%lluns",
		  (unsigned long long)options->interval);
	scnprintf(after, sizeof(after), "--snapshot-after=%lluns",
		  (unsigned long long)options->after);
	scnprintf(variables, sizeof(variables) - 1, SNAPSHOT_WATCHER_VARIABLE "=%d %d %d %d",
		  getpid(), rec->registry.holder.pid, rec->unwinder.pid, options->stalls);
	setup->variables = variables;

	while (*end)
		end++;
	end = add_target(end, &pids, rec);
	if (end) {
		if (options->after_given)
			*end++ = options->after ? after : "--no-snapshot-after";
		*end++ = "--snapshot-on";
		*end++ = trigger->spec.text;
		*end++ = *trigger->spec.filter ? "--filter" : NULL;
		*end++ = trigger->spec.filter;
		err = snapshot_spawn("/proc/self/exe", argv, setup, &trigger->pid);
	}
	strbuf_release(&pids);
	return err;
}

int snapshot_added__start(struct snapshot_added *trigger, struct snapshot_recorder *rec,
			  const char *dir)
{
	struct snapshot_spawn setup = { .dir = *dir ? dir : NULL };
	int fds[2], err;

	trigger->messages = memfd_create("perf-watcher", MFD_CLOEXEC);
	if (trigger->messages < 0 ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, fds))
		return -errno;

	trigger->sock = fds[0];
	setup.fds[STDIN_FILENO] = fds[1];
	setup.fds[STDOUT_FILENO] = STDERR_FILENO;
	setup.fds[STDERR_FILENO] = trigger->messages;
	err = spawn(trigger, rec, &setup);
	close(fds[1]);
	return err;
}

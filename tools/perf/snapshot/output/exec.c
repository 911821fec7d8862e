// SPDX-License-Identifier: GPL-2.0
/* Running perf snapshot why, and then the user's command, on each finished snapshot. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <linux/string.h>

#include "util/debug.h"
#include "util/path.h"
#include "util/time-utils.h"
#include "snapshot/base/memory.h"
#include "snapshot/base/settings.h"
#include "snapshot/base/units.h"
#include "snapshot/binaries/registry.h"
#include "snapshot/output/exec.h"
#include "snapshot/output/spawn.h"

#define STEP_NS		(20 * NSEC_PER_MSEC)
#define KILL_AFTER_NS	(2ULL * NSEC_PER_SEC)

#define WHY_TIMEOUT_NS	(60ULL * NSEC_PER_SEC)
#define VERDICT_MAX	(16 * 1024)

struct job {
	struct list_head node;
	bool why;	/* is yet to be run */
	char *verdict;	/* what it has printed, as snapshot_spawn() takes variables; or NULL */
	char path[];
};

/* A command that is not itself a program is shell text, and gets the path as "$1". */
static int spawn_command(const char *command, const struct job *job, pid_t *pid)
{
	const char *path = job->path;
	bool is_program = strchr(command, '/') && is_regular_file(command);
	char *script = NULL, *arg = NULL;
	int err = -ENOMEM;

	/* A path must not pass for an option. */
	if (asprintf(&script, "%s \"$1\"", command) > 0 &&
	    asprintf(&arg, "%s%s", *path == '-' ? "./" : "", path) > 0) {
		const char *const direct[] = { command, arg, NULL };
		const char *const shell[] = { "/bin/sh", "-c", script, "sh", arg, NULL };
		const char *const *argv = is_program ? direct : shell;

		err = snapshot_spawn(argv[0], argv, &(struct snapshot_spawn){
			{ -1, STDOUT_FILENO, STDERR_FILENO }, .variables = job->verdict,
		}, pid);
	}
	free(arg);
	free(script);
	return err;
}

static int spawn_why(struct snapshot_exec *exec, const char *path, pid_t *pid)
{
	const char *const argv[] = {
		"perf", "snapshot", "why", "--no-binaries", "--env", "--", path, NULL,
	};
	const u64 most = min(snapshot_scratch(SNAPSHOT_SCRATCH_WHY) + exec->idle_bytes,
			     snapshot_memory().available / 2);
	int err;

	exec->output = memfd_create("perf-why", MFD_CLOEXEC);
	if (exec->output < 0)
		return -errno;

	err = snapshot_spawn("/proc/self/exe", argv,
			     &(struct snapshot_spawn){ .fds = { -1, exec->output, -1 } }, pid);
	if (err)
		close(exec->output);
	else
		snapshot_memory__limit(*pid, most);
	return err;
}

/* It prints a variable on each line, and the first has the verdict. */
static void take_verdict(struct snapshot_exec *exec, struct job *job)
{
	char text[VERDICT_MAX] = "", *end = text;
	const ssize_t len = pread(exec->output, text, sizeof(text) - 2, 0);

	while ((end = strchr(end, '\n')))
		*end++ = '\0';
	job->verdict = strchr(text, '=') ? memdup(text, len + 2) : NULL;
	if (!job->verdict)
		pr_warning("[ perf record: no verdict within the memory and the time that there are here; run 'perf snapshot why' on %s ]\n",
			   job->path);
	else if (!quiet)
		fprintf(debug_file(), "[ perf record: why %s: %s ]\n", job->path,
			strchr(text, '=') + 1);
	close(exec->output);
}

static void set_pid(struct snapshot_exec *exec, pid_t pid)
{
	__atomic_store_n(&exec->pid, pid, __ATOMIC_SEQ_CST);
}

static void drop(struct snapshot_exec *exec, struct job *job)
{
	__atomic_sub_fetch(&exec->nr_due, 1, __ATOMIC_RELAXED);
	list_del(&job->node);
	free(job->verdict);
	free(job);
}

/* It is left unreaped, so that its pid still names its process group. */
static bool has_ended(pid_t pid)
{
	siginfo_t info = { };

	return waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) || info.si_pid;
}

static bool abandoned(const struct snapshot_exec *exec)
{
	return __atomic_load_n(&exec->abandoned, __ATOMIC_SEQ_CST);
}

static void say_pruned(const char *path)
{
	pr_warning("--snapshot-exec: %s was pruned before its turn; raise --snapshot-keep\n", path);
}

/* Returns whether the program is done with the file. */
static bool start(struct snapshot_exec *exec, struct job *job)
{
	pid_t pid;
	int err;

	/* --snapshot-quota may have removed the file while it was queued. */
	if (access(job->path, F_OK)) {
		if (!job->why)
			say_pruned(job->path);
		return true;
	}

	/* The command may be "perf archive", which needs the build-id cache complete. */
	if (!job->why && snapshot_registry__saving(exec->registry) == SNAPSHOT_SAVING)
		return false;

	err = job->why ? spawn_why(exec, job->path, &pid) :
			 spawn_command(exec->options->exec, job, &pid);
	set_pid(exec, err ? 0 : pid);
	/* snapshot_exec__abandon() may have looked for the pid just before it was set. */
	if (!err && abandoned(exec))
		kill(-pid, SIGTERM);
	if (err && job->why)
		pr_warning("[ perf record: no verdict here: %s; run 'perf snapshot why' on %s ]\n",
			   strerror(-err), job->path);
	else if (err)
		pr_warning("--snapshot-exec: cannot run '%s': %s\n", exec->options->exec,
			   strerror(-err));
	exec->deadline = rdclock() + (job->why ? WHY_TIMEOUT_NS : exec->options->exec_timeout);
	exec->timed_out = false;
	exec->displaced = false;
	return err;
}

/* Returns whether the program is done with the file. */
static bool check_on(struct snapshot_exec *exec, struct job *job)
{
	bool ended = has_ended(exec->pid);
	const char *path = job->path;
	int status = 0;

	if (!ended && rdclock() < exec->deadline)
		return false;

	if (!ended && !exec->timed_out) {
		if (!job->why)
			pr_warning("--snapshot-exec: ended after %s on %s; see --snapshot-exec-timeout\n",
				   snapshot_time_text(exec->options->exec_timeout).s, path);
		kill(-exec->pid, SIGTERM);
		exec->deadline = rdclock() + KILL_AFTER_NS;
		exec->timed_out = true;
		return false;
	}

	/* Not even SIGKILL ends a command that hangs in the kernel, so never wait for it. */
	if (exec->timed_out)
		kill(-exec->pid, SIGKILL);
	if (!ended)
		return false;

	waitpid(exec->pid, &status, 0);
	/* The job stays at the head of the queue, so it runs again from the start. */
	if (exec->displaced && WIFSIGNALED(status)) {
		close(exec->output);
		set_pid(exec, 0);
		return false;
	}

	if (job->why)
		take_verdict(exec, job);
	else if (status && !exec->timed_out)
		pr_warning("--snapshot-exec: failed on %s with %s %d\n", path,
			   WIFEXITED(status) ? "status" : "signal",
			   WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
	return true;
}

u64 snapshot_exec__step(struct snapshot_exec *exec, bool *released)
{
	struct job *job = list_first_entry_or_null(&exec->queue, struct job, node);

	/* The command for the next file would outlive the recorder, with nobody to time it out. */
	if (abandoned(exec))
		job = NULL;

	*released = job && (exec->pid ? check_on : start)(exec, job);
	if (!*released)
		return job ? STEP_NS : SNAPSHOT_FOREVER;

	set_pid(exec, 0);
	if (job->why && exec->options->exec)
		job->why = false;
	else
		drop(exec, job);
	return 0;
}

void snapshot_exec__init(struct snapshot_exec *exec, const struct snapshot_options *options,
			 struct snapshot_registry *registry, u64 idle_bytes)
{
	*exec = (struct snapshot_exec){
		.options = options, .registry = registry, .idle_bytes = idle_bytes,
	};
	INIT_LIST_HEAD(&exec->queue);
}

void snapshot_exec__add(struct snapshot_exec *exec, const char *path, bool why)
{
	size_t size = strlen(path) + 1;
	struct job *job = exec->options->exec || why ? malloc(sizeof(*job) + size) : NULL;

	if (!job)
		return;

	job->why = why;
	job->verdict = NULL;
	memcpy(job->path, path, size);
	list_add_tail(&job->node, &exec->queue);
	__atomic_add_fetch(&exec->nr_due, 1, __ATOMIC_RELAXED);
}

void snapshot_exec__make_way(struct snapshot_exec *exec)
{
	if (!exec->pid || !list_first_entry(&exec->queue, struct job, node)->why)
		return;

	exec->displaced = true;
	kill(exec->pid, SIGKILL);
}

const char *snapshot_exec__current(const struct snapshot_exec *exec)
{
	const struct job *job = list_first_entry_or_null(&exec->queue, struct job, node);

	return job ? job->path : NULL;
}

unsigned int snapshot_exec__due(const struct snapshot_exec *exec)
{
	return __atomic_load_n(&exec->nr_due, __ATOMIC_RELAXED);
}

void snapshot_exec__abandon(struct snapshot_exec *exec)
{
	pid_t pid;

	__atomic_store_n(&exec->abandoned, true, __ATOMIC_SEQ_CST);
	pid = __atomic_load_n(&exec->pid, __ATOMIC_SEQ_CST);
	if (pid)
		kill(-pid, SIGTERM);
}

bool snapshot_exec__busy(void *arg, const char *path)
{
	struct snapshot_exec *exec = arg;
	struct job *job;

	list_for_each_entry(job, &exec->queue, node) {
		if (strcmp(job->path, path))
			continue;
		if (exec->queue.next == &job->node)
			return true;

		if (exec->options->exec)
			say_pruned(path);
		drop(exec, job);
		break;
	}
	return false;
}

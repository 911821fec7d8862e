// SPDX-License-Identifier: GPL-2.0
/* Running perf snapshot why, and then the user's command, on each finished snapshot. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "util/debug.h"
#include "util/path.h"
#include "util/time-utils.h"
#include "snapshot/base/memory.h"
#include "snapshot/base/settings.h"
#include "snapshot/base/units.h"
#include "snapshot/binaries/registry.h"
#include "snapshot/output/exec.h"

#define STEP_NS		(20 * NSEC_PER_MSEC)
#define KILL_AFTER_NS	(2ULL * NSEC_PER_SEC)

#define WHY_TIMEOUT_NS	(60ULL * NSEC_PER_SEC)

struct job {
	struct list_head node;
	bool why;	/* is yet to be run */
	char path[];
};

/* Unless @output is -1, it gets the standard output, and the errors go nowhere. */
static int spawn(const char *program, const char *const *argv, int output, pid_t *pid)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attr;
	sigset_t none;
	int err;

	sigemptyset(&none);
	posix_spawnattr_init(&attr);
	posix_spawnattr_setsigmask(&attr, &none);
	/* The child must not inherit blocked signals or a real-time policy. */
	posix_spawnattr_setflags(&attr, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP |
					POSIX_SPAWN_SETSCHEDULER);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	if (output >= 0) {
		posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
		posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	}

	err = posix_spawn(pid, program, &actions, &attr, (char **)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attr);
	return -err;
}

/* A command that is not itself a program is shell text, and gets the path as "$1". */
static int spawn_command(const char *command, const char *path, pid_t *pid)
{
	bool is_program = strchr(command, '/') && is_regular_file(command);
	char *script = NULL, *arg = NULL;
	int err = -ENOMEM;

	/* A path must not pass for an option. */
	if (asprintf(&script, "%s \"$1\"", command) > 0 &&
	    asprintf(&arg, "%s%s", *path == '-' ? "./" : "", path) > 0) {
		const char *const direct[] = { command, arg, NULL };
		const char *const shell[] = { "/bin/sh", "-c", script, "sh", arg, NULL };
		const char *const *argv = is_program ? direct : shell;

		err = spawn(argv[0], argv, -1, pid);
	}
	free(arg);
	free(script);
	return err;
}

static int spawn_why(struct snapshot_exec *exec, const char *path, pid_t *pid)
{
	const char *const argv[] = { "perf", "snapshot", "why", "--no-binaries", "--", path, NULL };
	const u64 most = min(snapshot_scratch(SNAPSHOT_SCRATCH_WHY) + exec->idle_bytes,
			     snapshot_memory().available / 2);
	int err;

	exec->output = memfd_create("perf-why", MFD_CLOEXEC);
	if (exec->output < 0)
		return -errno;

	err = spawn("/proc/self/exe", argv, exec->output, pid);
	if (err)
		close(exec->output);
	else
		snapshot_memory__limit(*pid, most);
	return err;
}

/* Its first line is the verdict. */
static void report_verdict(struct snapshot_exec *exec, const char *path)
{
	char line[1024] = "";

	if (pread(exec->output, line, sizeof(line) - 1, 0) <= 0)
		pr_warning("[ perf record: no verdict within the memory and the time that there are here; run 'perf snapshot why' on %s ]\n",
			   path);
	else if (!quiet)
		fprintf(debug_file(), "[ perf record: why %s: %.*s ]\n", path,
			(int)strcspn(line, "\n"), line);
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
static bool start(struct snapshot_exec *exec, const struct job *job)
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
			 spawn_command(exec->options->exec, job->path, &pid);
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
static bool check_on(struct snapshot_exec *exec, const struct job *job)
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
		report_verdict(exec, path);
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

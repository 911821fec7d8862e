// SPDX-License-Identifier: GPL-2.0
/* Running the user's command on each finished snapshot. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/wait.h>

#include "util/debug.h"
#include "util/path.h"
#include "util/time-utils.h"
#include "snapshot/base/settings.h"
#include "snapshot/base/units.h"
#include "snapshot/binaries/registry.h"
#include "snapshot/output/exec.h"

#define STEP_NS		(20 * NSEC_PER_MSEC)
#define KILL_AFTER_NS	(2ULL * NSEC_PER_SEC)

struct job {
	struct list_head node;
	char path[];
};

/* A command that is not itself a program is shell text, and gets the path as "$1". */
static int spawn(const char *command, const char *path, pid_t *pid)
{
	bool is_program = strchr(command, '/') && is_regular_file(command);
	posix_spawn_file_actions_t actions;
	char *script = NULL, *arg = NULL;
	posix_spawnattr_t attr;
	sigset_t none;
	int err = ENOMEM;

	sigemptyset(&none);
	posix_spawnattr_init(&attr);
	posix_spawnattr_setsigmask(&attr, &none);
	posix_spawnattr_setflags(&attr, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP |
					POSIX_SPAWN_SETSCHEDULER);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

	/* A path must not pass for an option. */
	if (asprintf(&script, "%s \"$1\"", command) > 0 &&
	    asprintf(&arg, "%s%s", *path == '-' ? "./" : "", path) > 0) {
		const char *const direct[] = { command, arg, NULL };
		const char *const shell[] = { "/bin/sh", "-c", script, "sh", arg, NULL };
		const char *const *argv = is_program ? direct : shell;

		err = posix_spawn(pid, argv[0], &actions, &attr, (char **)argv, environ);
	}
	free(arg);
	free(script);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attr);
	return -err;
}

/* It is left unreaped, so that its pid still names its process group. */
static bool ends_within(pid_t pid, u64 timeout)
{
	u64 start = rdclock();
	siginfo_t info;

	for (;;) {
		info.si_pid = 0;
		if (waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) || info.si_pid)
			return true;
		if (rdclock() - start >= timeout)
			return false;
		snapshot_poll(NULL, 0, STEP_NS);
	}
}

static void run_command(const struct snapshot_options *options, const char *path)
{
	int status = 0, err;
	pid_t pid;

	err = spawn(options->exec, path, &pid);
	if (err) {
		pr_warning("--snapshot-exec: cannot run '%s': %s\n", options->exec, strerror(-err));
		return;
	}

	if (!ends_within(pid, options->exec_timeout)) {
		pr_warning("--snapshot-exec: ended after %s on %s; see --snapshot-exec-timeout\n",
			   snapshot_time_text(options->exec_timeout).s, path);
		kill(-pid, SIGTERM);
		ends_within(pid, KILL_AFTER_NS);
		kill(-pid, SIGKILL);
		waitpid(pid, NULL, 0);
	} else if (waitpid(pid, &status, 0) == pid && status) {
		pr_warning("--snapshot-exec: failed on %s with %s %d\n", path,
			   WIFEXITED(status) ? "status" : "signal",
			   WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
	}
}

static struct job *claim(struct snapshot_exec *exec)
{
	struct job *job;

	mutex_lock(&exec->lock);
	job = list_first_entry_or_null(&exec->queue, struct job, node);
	exec->working = job;
	mutex_unlock(&exec->lock);
	return job;
}

static void release(struct snapshot_exec *exec, struct job *job)
{
	mutex_lock(&exec->lock);
	list_del(&job->node);
	exec->working = false;
	exec->released = true;
	mutex_unlock(&exec->lock);
	snapshot_wake(exec->released_fd);
	free(job);
}

static void *hook_thread(void *arg)
{
	struct snapshot_exec *exec = arg;

	for (;;) {
		bool last = snapshot_thread__stopping(&exec->thread);
		struct job *job = claim(exec);

		if (!job) {
			if (last)
				return NULL;
			snapshot_sleep(exec->thread.wake_fd, SNAPSHOT_FOREVER);
			continue;
		}

		/* The command may well be "perf archive". */
		while (snapshot_registry__saving(exec->registry))
			snapshot_poll(NULL, 0, STEP_NS);
		run_command(exec->options, job->path);
		release(exec, job);
	}
}

void snapshot_exec__init(struct snapshot_exec *exec, const struct snapshot_options *options,
			 struct snapshot_registry *registry)
{
	*exec = (struct snapshot_exec){ .options = options, .registry = registry };
	mutex_init(&exec->lock);
	INIT_LIST_HEAD(&exec->queue);
}

int snapshot_exec__start(struct snapshot_exec *exec, int released_fd)
{
	exec->released_fd = released_fd;
	if (!exec->options->exec)
		return 0;

	return snapshot_thread__start(&exec->thread, "perf-hook", false, hook_thread, exec);
}

/* Waits for the command to have been run on every file. */
void snapshot_exec__stop(struct snapshot_exec *exec)
{
	snapshot_thread__stop(&exec->thread);
}

void snapshot_exec__add(struct snapshot_exec *exec, const char *path)
{
	size_t size = strlen(path) + 1;
	struct job *job = exec->options->exec ? malloc(sizeof(*job) + size) : NULL;

	if (!job)
		return;

	memcpy(job->path, path, size);
	mutex_lock(&exec->lock);
	list_add_tail(&job->node, &exec->queue);
	mutex_unlock(&exec->lock);
	snapshot_wake(exec->thread.wake_fd);
}

/* Whether the command is working on @path. If it is not, it now never will. */
bool snapshot_exec__busy(void *arg, const char *path)
{
	struct snapshot_exec *exec = arg;
	bool busy = false;
	struct job *job;

	mutex_lock(&exec->lock);
	list_for_each_entry(job, &exec->queue, node) {
		if (strcmp(job->path, path))
			continue;

		busy = exec->working && exec->queue.next == &job->node;
		if (!busy) {
			pr_warning("--snapshot-exec: %s was pruned before its turn; raise --snapshot-keep\n",
				   path);
			list_del(&job->node);
			free(job);
		}
		break;
	}
	mutex_unlock(&exec->lock);
	return busy;
}

/* Whether it has let go of a file since this was last asked. */
bool snapshot_exec__released(struct snapshot_exec *exec)
{
	bool released;

	mutex_lock(&exec->lock);
	released = exec->released;
	exec->released = false;
	mutex_unlock(&exec->lock);
	return released;
}

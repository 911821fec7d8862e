// SPDX-License-Identifier: GPL-2.0
/* A child must have nothing of the recorder's signal mask or scheduling. */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "util/strbuf.h"
#include "snapshot/output/spawn.h"

static bool is_set(const char *more, const char *variable)
{
	const size_t len = strcspn(variable, "=") + 1;

	for (; more && *more; more += strlen(more) + 1) {
		if (!strncmp(more, variable, len))
			return true;
	}
	return false;
}

/* Makes an array of pointers, which ends with NULL. */
static int list_variables(struct strbuf *list, const char *more)
{
	char **each;
	int err = 0;

	for (const char *at = more; !err && at && *at; at += strlen(at) + 1)
		err = strbuf_add(list, &at, sizeof(at));
	for (each = environ; !err && *each; each++) {
		if (!is_set(more, *each))
			err = strbuf_add(list, each, sizeof(*each));
	}
	return err ?: strbuf_add(list, each, sizeof(*each));
}

int snapshot_spawn(const char *program, const char *const *argv, const struct snapshot_spawn *setup,
		   pid_t *pid)
{
	posix_spawn_file_actions_t actions;
	struct strbuf variables = { };
	posix_spawnattr_t attr;
	sigset_t none;
	int err;

	sigemptyset(&none);
	posix_spawnattr_init(&attr);
	posix_spawnattr_setsigmask(&attr, &none);
	posix_spawnattr_setflags(&attr, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP |
					POSIX_SPAWN_SETSCHEDULER);
	posix_spawn_file_actions_init(&actions);
	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		if (setup->fds[fd] < 0)
			posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
		else if (setup->fds[fd] != fd)
			posix_spawn_file_actions_adddup2(&actions, setup->fds[fd], fd);
	}
	if (setup->dir)
		posix_spawn_file_actions_addchdir_np(&actions, setup->dir);

	err = list_variables(&variables, setup->variables) ?:
	      -posix_spawn(pid, program, &actions, &attr, (char **)argv, (char **)variables.buf);
	strbuf_release(&variables);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attr);
	return err;
}

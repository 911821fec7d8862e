// SPDX-License-Identifier: GPL-2.0
/* The init of a guest that has no other programs: run each of /tests, and power off. */
#include <glob.h>
#include <stdio.h>
#include <unistd.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/wait.h>

static void mount_at(const char *type, const char *dir)
{
	mkdir(dir, 0755);
	if (mount(type, dir, type, 0, NULL))
		perror(dir);
}

int main(void)
{
	glob_t tests = { };

	mount_at("devtmpfs", "/dev");
	mount_at("proc", "/proc");
	mount_at("sysfs", "/sys");
	mount_at("tmpfs", "/tmp");
	mount_at("tracefs", "/sys/kernel/tracing");
	mount_at("debugfs", "/sys/kernel/debug");

	glob("/tests/*", 0, NULL, &tests);
	for (size_t i = 0; i < tests.gl_pathc; i++) {
		int status = -1;
		pid_t pid;

		dprintf(STDOUT_FILENO, "begin %s\n", tests.gl_pathv[i]);
		pid = fork();
		if (!pid)
			_exit(!!execl(tests.gl_pathv[i], tests.gl_pathv[i], NULL));
		waitpid(pid, &status, 0);
		dprintf(STDOUT_FILENO, "end with status %d\n", status);
	}
	dprintf(STDOUT_FILENO, "all have ended\n");
	sleep(1);
	return reboot(RB_AUTOBOOT);
}

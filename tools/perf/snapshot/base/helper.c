// SPDX-License-Identifier: GPL-2.0
/* Forking a helper process. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include "snapshot/base/helper.h"
#include "snapshot/base/thread.h"

static void keep_only(int sock)
{
	struct dirent *entry;
	int null;
	DIR *fds;

	dup2(sock, SNAPSHOT_HELPER_FD);
	null = open("/dev/null", O_RDWR);
	for (int fd = 0; fd < SNAPSHOT_HELPER_FD; fd++)
		dup2(null, fd);

	fds = opendir("/proc/self/fd");
	while (fds && (entry = readdir(fds))) {
		if (atoi(entry->d_name) > SNAPSHOT_HELPER_FD && atoi(entry->d_name) != dirfd(fds))
			close(atoi(entry->d_name));
	}
	if (fds)
		closedir(fds);
}

pid_t snapshot_helper__fork(const char *name, int *sock)
{
	const struct sched_param normal = { };
	sigset_t all;
	int fds[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds))
		return -errno;

	pid = fork();
	if (pid < 0) {
		pid = -errno;
		close(fds[0]);
	}
	if (pid) {
		close(fds[1]);
		*sock = pid < 0 ? -1 : fds[0];
		return pid;
	}

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, name);
	if (snapshot_is_realtime())
		sched_setscheduler(0, SCHED_OTHER, &normal);
	close(fds[0]);
	keep_only(fds[1]);
	if (chdir("/"))
		_exit(1);
	return 0;
}

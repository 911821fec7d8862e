// SPDX-License-Identifier: GPL-2.0
/* Reaching files in another process's root. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "snapshot/base/fd-path.h"
#include "snapshot/binaries/task-root.h"

#define LINKS_MAX	40	/* the kernel's MAXSYMLINKS */

int snapshot_task_root__open(pid_t pid)
{
	char path[32] = "/";

	if (pid)
		scnprintf(path, sizeof(path), "/proc/%d/root", pid);
	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/*
 * An O_PATH descriptor of @path below @dir. No symbolic link and no ".." is
 * followed, so it cannot lead out. The kernel reports real files by paths without.
 * openat2() would be shorter, but the service's RestrictSUIDSGID= makes it fail.
 */
int snapshot_task_root__below(int dir, const char *path)
{
	int fd = dir < 0 ? -1 : fcntl(dir, F_DUPFD_CLOEXEC, 0);

	while (fd >= 0 && *(path += strspn(path, "/"))) {
		size_t len = strcspn(path, "/");
		char name[NAME_MAX + 1];
		int next = -1;

		scnprintf(name, sizeof(name), "%.*s", (int)len, path);
		if (len <= NAME_MAX && strcmp(name, ".."))
			next = openat(fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
		close(fd);
		fd = next;
		path += len;
	}
	return fd;
}

int snapshot_task_root__resolve(int root, const char *path)
{
	char done[PATH_MAX] = ".", left[PATH_MAX], target[PATH_MAX], *rest = left, *name;
	int links = 0;

	/* @done never has a link or a ".." in it. */
	strlcpy(left, path, sizeof(left));
	while ((name = strsep(&rest, "/"))) {
		size_t end = strlen(done);
		ssize_t len;

		if (!strcmp(name, "..") && end > 1)
			*strrchr(done, '/') = '\0';
		if (!*name || !strcmp(name, ".") || !strcmp(name, ".."))
			continue;

		scnprintf(done + end, sizeof(done) - end, "/%s", name);
		len = readlinkat(root, done, target, sizeof(target) - 1);
		if (len <= 0)
			continue;
		if (++links > LINKS_MAX) {
			errno = ELOOP;
			return -1;
		}

		scnprintf(target + len, sizeof(target) - len, "/%s", rest ?: "");
		done[*target == '/' ? 1 : end] = '\0';
		strlcpy(left, target, sizeof(left));
		rest = left;
	}
	return snapshot_task_root__below(root, done);
}

/* Opening a device can have side effects, so the type is checked on the O_PATH descriptor. */
int snapshot_task_root__read(int path_fd)
{
	struct stat st;
	int fd = -1;

	if (path_fd < 0)
		return -1;

	if (!fstat(path_fd, &st) && S_ISREG(st.st_mode))
		fd = open(snapshot_fd_path(path_fd).s, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	close(path_fd);
	return fd;
}

int snapshot_task_root__read_path(pid_t pid, const char *path)
{
	int root = snapshot_task_root__open(pid);
	int fd = snapshot_task_root__read(snapshot_task_root__below(root, path));

	if (root >= 0)
		close(root);
	return fd;
}

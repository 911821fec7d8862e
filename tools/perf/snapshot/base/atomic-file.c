// SPDX-License-Identifier: GPL-2.0
/* Making files appear whole or not at all. Functions return 0 or a negative errno. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "snapshot/base/atomic-file.h"
#include "snapshot/base/fd-path.h"

#define TEMP_PREFIX	".perf-snapshot-draft."

static int dir_length(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 - path : 0;
}

static char *beside(const char *path, const char *name)
{
	char *result;

	return asprintf(&result, "%.*s%s", dir_length(path), path, name) < 0 ? NULL : result;
}

void snapshot_path__absolute(char *buf, size_t size, const char *path)
{
	char cwd[PATH_MAX] = "";

	if (*path != '/' && !getcwd(cwd, sizeof(cwd)))
		*cwd = '\0';
	scnprintf(buf, size, "%s%s%s", cwd, *cwd && cwd[1] ? "/" : "", path);
}

/* A free name beside @path. It holds our pid, for snapshot_path__sweep(). */
static char *temp_name(const char *path)
{
	static unsigned int serial;
	char name[64];

	scnprintf(name, sizeof(name), TEMP_PREFIX "%d.%u", getpid(),
		  __atomic_fetch_add(&serial, 1, __ATOMIC_RELAXED));
	return beside(path, name);
}

void snapshot_path__sweep(const char *path)
{
	char *name = beside(path, ".");
	DIR *dir = name ? opendir(name) : NULL;
	struct dirent *entry;

	while (dir && (entry = readdir(dir))) {
		pid_t pid;

		if (strncmp(entry->d_name, TEMP_PREFIX, strlen(TEMP_PREFIX)))
			continue;

		pid = atoi(entry->d_name + strlen(TEMP_PREFIX));
		if (pid == getpid() || (pid > 0 && kill(pid, 0) && errno == ESRCH))
			unlinkat(dirfd(dir), entry->d_name, 0);
	}
	if (dir)
		closedir(dir);
	free(name);
}

int snapshot_atomic_file__open(struct snapshot_atomic_file *draft, const char *path)
{
	char *dir = beside(path, ".");
	int err;

	*draft = (struct snapshot_atomic_file){ .fd = -1 };
	if (!dir)
		return -ENOMEM;

	draft->fd = open(dir, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	/* A kernel that predates O_TMPFILE sees only its O_DIRECTORY bit, and gives EISDIR. */
	if (draft->fd < 0 && (errno == EOPNOTSUPP || errno == EISDIR)) {
		draft->temp = temp_name(path);
		if (draft->temp)
			draft->fd = open(draft->temp, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
	}
	err = draft->fd < 0 ? -errno : 0;
	if (err)
		zfree(&draft->temp);
	free(dir);
	return err;
}

/* linkat() cannot replace a file, so the link is made under another name and then renamed. */
int snapshot_path__link(const char *existing, const char *path)
{
	char *temp = temp_name(path);
	int err = 0;

	if (!temp || linkat(AT_FDCWD, existing, AT_FDCWD, temp, AT_SYMLINK_FOLLOW)) {
		err = -errno;
	} else if (rename(temp, path)) {
		err = -errno;
		unlink(temp);
	}
	free(temp);
	return err;
}

int snapshot_atomic_file__name(struct snapshot_atomic_file *draft, const char *path, bool replace)
{
	struct stat st;

	if (!draft->temp) {
		/* AT_EMPTY_PATH may need CAP_DAC_READ_SEARCH, and a link through /proc does not. */
		const struct snapshot_fd_path self = snapshot_fd_path(draft->fd);

		if (replace)
			return snapshot_path__link(self.s, path);
		return linkat(AT_FDCWD, self.s, AT_FDCWD, path, AT_SYMLINK_FOLLOW) ? -errno : 0;
	}

	/* A network file system reports a failed write when a descriptor is closed. */
	if (close(dup(draft->fd)))
		return -errno;
	if (!replace && !lstat(path, &st))
		return -EEXIST;
	if (rename(draft->temp, path))
		return -errno;

	zfree(&draft->temp);
	return 0;
}

void snapshot_atomic_file__close(struct snapshot_atomic_file *draft)
{
	if (draft->fd >= 0)
		close(draft->fd);
	if (draft->temp)
		unlink(draft->temp);
	zfree(&draft->temp);
	draft->fd = -1;
}

int snapshot_path__copy(int from, const char *path)
{
	struct snapshot_atomic_file draft;
	int err = snapshot_atomic_file__open(&draft, path);
	off_t offset = 0;

	while (!err) {
		ssize_t len = sendfile(draft.fd, from, &offset, INT_MAX);

		if (!len)
			break;
		if (len < 0)
			err = -errno;
	}
	err = err ?: snapshot_atomic_file__name(&draft, path, true);
	snapshot_atomic_file__close(&draft);
	return err;
}

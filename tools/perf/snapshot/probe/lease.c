// SPDX-License-Identifier: GPL-2.0
/*
 * A uprobe belongs to an inode and an offset. If the file is overwritten in place,
 * as by cp, the kernel puts the probe into whatever is there now, and that program
 * goes wrong. A lease makes the writer's open() wait until the probes are gone.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/magic.h>

#include "util/debug.h"
#include "snapshot/base/escape.h"
#include "snapshot/base/fd-path.h"
#include "snapshot/probe/lease.h"

#define NO_LEASE	"PERF_SNAPSHOT_NO_LEASE"

struct lease {
	struct list_head node;
	int fd;
	struct stat st;
	char event[];
};

static LIST_HEAD(leases);

/* These refuse a lease that their server has not granted, as if the file were being written. */
static bool is_remote(int file)
{
	struct statfs fs;

	return !fstatfs(file, &fs) &&
	       (fs.f_type == NFS_SUPER_MAGIC || (unsigned int)fs.f_type == CIFS_SUPER_MAGIC ||
		(unsigned int)fs.f_type == SMB2_SUPER_MAGIC);
}

static bool is_immutable(int file)
{
	struct statfs fs;

	return !fstatfs(file, &fs) &&
	       (fs.f_type == SQUASHFS_MAGIC || (unsigned int)fs.f_type == EROFS_SUPER_MAGIC_V1 ||
		fs.f_type == ISOFS_SUPER_MAGIC || fs.f_type == CRAMFS_MAGIC);
}

/* Without a lease, the file must be one that nobody overwrites. */
static int do_without(int file, int err)
{
	const char *vouched = getenv(NO_LEASE);
	char path[PATH_MAX] = "";

	if (is_immutable(file) || (vouched && !strcmp(vouched, "1")))
		return 0;

	if (readlink(snapshot_fd_path(file).s, path, sizeof(path) - 1) < 0)
		strcpy(path, "the file");
	pr_err("--snapshot-on: cannot take a lease on %s (%s), so its probes would break a program that is copied over it. That takes a local file system, CAP_LEASE and fs.leases-enable=1. If the file is only ever replaced by a rename, set %s=1\n",
	       snapshot_escaped(path).s, strerror(err), NO_LEASE);
	return -ENOLCK;
}

int snapshot_leases__take(int file, const char *event)
{
	struct lease *lease;
	struct stat st;
	int err;

	fstat(file, &st);
	list_for_each_entry(lease, &leases, node) {
		if (lease->st.st_dev == st.st_dev && lease->st.st_ino == st.st_ino &&
		    !strcmp(lease->event, event))
			return 0;
	}

	/* A lease break sends SIGIO, which kills. It is polled for, so use the ignored SIGURG. */
	err = fcntl(file, F_SETSIG, SIGURG) || fcntl(file, F_SETLEASE, F_RDLCK) ? errno : 0;
	if (err == EAGAIN && !is_remote(file))
		return -ETXTBSY;
	if (err)
		return do_without(file, err);

	lease = calloc(1, sizeof(*lease) + strlen(event) + 1);
	if (lease)
		lease->fd = fcntl(file, F_DUPFD_CLOEXEC, 0);
	if (!lease || lease->fd < 0) {
		pr_err("--snapshot-on: cannot hold the file to probe open: %m\n");
		free(lease);
		return -ENOMEM;
	}
	lease->st = st;
	memcpy(lease->event, event, strlen(event));
	list_add(&lease->node, &leases);
	return 0;
}

bool snapshot_leases__wanted(const char *event)
{
	struct lease *lease;

	list_for_each_entry(lease, &leases, node) {
		if (!strcmp(lease->event, event) && fcntl(lease->fd, F_GETLEASE) != F_RDLCK)
			return true;
	}
	return false;
}

bool snapshot_leases__replaced(const char *event, const struct stat *but)
{
	struct lease *lease;
	struct stat st;

	list_for_each_entry(lease, &leases, node) {
		if (!strcmp(lease->event, event) && lease->st.st_nlink && !fstat(lease->fd, &st) &&
		    !st.st_nlink && (st.st_dev != but->st_dev || st.st_ino != but->st_ino))
			return true;
	}
	return false;
}

void snapshot_leases__release(const char *event)
{
	struct lease *lease, *next;

	list_for_each_entry_safe(lease, next, &leases, node) {
		if (event && strcmp(lease->event, event))
			continue;

		/* A workload that has yet to exec has the descriptor too. */
		fcntl(lease->fd, F_SETLEASE, F_UNLCK);
		close(lease->fd);
		list_del(&lease->node);
		free(lease);
	}
}

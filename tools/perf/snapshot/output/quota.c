// SPDX-License-Identifier: GPL-2.0
/* A snapshot has a time at the end of its name. It may have a second name without. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "util/strbuf.h"
#include "snapshot/file/info.h"
#include "snapshot/output/quota.h"

#define STAMP_DIGITS	16
#define OLD		".old"

struct file {
	struct stat st;
	int worth;
	char name[NAME_MAX + 1];
	int base;	/* the length of its name without the ending */
};

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Whether @file also has the name with that @ending, which is left in @name. */
static bool has_name(int dir, const struct file *file, const char *ending, char *name)
{
	struct stat st;

	scnprintf(name, NAME_MAX + 1, "%.*s%s", file->base, file->name, ending);
	return !fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) && is_same_file(&st, &file->st);
}

/* Our own perf.data.old counts by itself once it has no other name. */
static bool is_snapshot(int dir, struct file *file, const char *own)
{
	const char *ending = strrchr(file->name, '.') ?: file->name;
	const bool is_old = !strcmp(ending, OLD) && !strncmp(file->name, own, strlen(own)) &&
			    file->name + strlen(own) == ending;
	bool found;
	int fd;

	file->base = ending - file->name;
	if (!is_old && (!file->base || strlen(ending + 1) != STAMP_DIGITS ||
			strspn(ending + 1, "0123456789") != STAMP_DIGITS))
		return false;

	if (fstatat(dir, file->name, &file->st, AT_SYMLINK_NOFOLLOW) ||
	    !S_ISREG(file->st.st_mode) || (is_old && file->st.st_nlink != 1))
		return false;

	/* Logs and the files of --switch-output have such names too. */
	fd = openat(dir, file->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return false;

	found = snapshot_info__is_in(fd);
	close(fd);
	return found;
}

static int by_worth_then_age(const void *a, const void *b)
{
	const struct file *x = a, *y = b;

	if (x->worth != y->worth)
		return x->worth - y->worth;
	if (x->st.st_mtime != y->st.st_mtime)
		return x->st.st_mtime < y->st.st_mtime ? -1 : 1;
	return strcmp(x->name + x->base, y->name + y->base);
}

/* st_blocks is in units of 512 bytes on any file system. */
static u64 bytes_of(const struct file *file)
{
	return max_t(u64, file->st.st_size, file->st.st_blocks * 512);
}

static bool remove_file(int dir, const struct file *file)
{
	char name[NAME_MAX + 1];

	/* A file that also has the name without a time is some recorder's newest. */
	if (file->worth < 0 || has_name(dir, file, "", name))
		return false;
	/* The space is freed only once every name of the file is gone. */
	if (has_name(dir, file, OLD, name))
		unlinkat(dir, name, 0);

	/* Another recorder may have been quicker. */
	return !unlinkat(dir, file->name, 0) || errno == ENOENT;
}

/* Returns the open directory, or NULL. */
static DIR *list_snapshots(const char *path, struct strbuf *list, u64 *total)
{
	const char *own = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
	struct dirent *entry;
	char name[PATH_MAX];
	struct file file;
	DIR *dir;

	scnprintf(name, sizeof(name), "%.*s.", (int)(own - path), path);
	dir = opendir(name);
	while (dir && (entry = readdir(dir))) {
		scnprintf(file.name, sizeof(file.name), "%s", entry->d_name);
		if (is_snapshot(dirfd(dir), &file, own) && !strbuf_add(list, &file, sizeof(file)))
			*total += bytes_of(&file);
	}
	return dir;
}

u64 snapshot_quota__used(const char *path)
{
	struct strbuf list = STRBUF_INIT;
	u64 total = 0;
	DIR *dir = list_snapshots(path, &list, &total);

	if (dir)
		closedir(dir);
	strbuf_release(&list);
	return total;
}

bool snapshot_quota__enforce(const char *path, u64 bytes, snapshot_worth_fn worth, void *arg)
{
	struct strbuf list = STRBUF_INIT;
	struct file *files;
	u64 total = 0;
	DIR *dir = list_snapshots(path, &list, &total);
	size_t nr;

	if (!dir)
		return true;

	files = (void *)list.buf;
	nr = total > bytes ? list.len / sizeof(*files) : 0;
	for (size_t i = 0; i < nr; i++)
		files[i].worth = worth(arg, &files[i].st);
	if (nr)
		qsort(files, nr, sizeof(*files), by_worth_then_age);
	for (size_t i = 0; i < nr && total > bytes; i++) {
		if (remove_file(dirfd(dir), &files[i]))
			total -= bytes_of(&files[i]);
	}

	strbuf_release(&list);
	closedir(dir);
	return total <= bytes;
}

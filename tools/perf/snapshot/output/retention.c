// SPDX-License-Identifier: GPL-2.0
/* The names of snapshots, and how many are kept. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/debug.h"
#include "util/util.h"
#include "snapshot/base/disk.h"
#include "snapshot/base/settings.h"
#include "snapshot/base/units.h"
#include "snapshot/output/quota.h"
#include "snapshot/output/retention.h"

/* As --switch-output names files: local time, to a hundredth of a second. */
#define STAMP_NS	(10 * NSEC_PER_MSEC)
#define STAMP_LENGTH	sizeof("YYYYMMDDHHMMSScc")

/* A trigger, or all requests together. */
struct source {
	unsigned int nr_files;	/* that are to stay */
	bool is_trigger;
};

struct stored {
	struct list_head node;
	struct source *source;
	bool first;		/* of its source */
	bool doomed;		/* it goes as soon as it is not busy */
	struct stat st;
	char path[];
};

int snapshot_retention__init(struct snapshot_retention *retention,
			     const struct snapshot_options *options)
{
	const char *path = options->path;
	const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
	struct snapshot_atomic_file draft;
	struct stat st;
	int err;

	*retention = (struct snapshot_retention){
		.path = path, .keep_files = options->keep_files, .keep_bytes = options->keep_bytes,
		.quota = snapshot_options__quota_for_files(options),
	};
	INIT_LIST_HEAD(&retention->files);
	snapshot_id_map__init(&retention->sources);
	if (snapshot_options__has_history(options))
		retention->quota -= retention->quota / SNAPSHOT_QUOTA_HISTORY_SHARE;

	if (!*name || (!stat(path, &st) && !S_ISREG(st.st_mode))) {
		pr_err("-o: '%s' is not a regular file; -S needs a file name to add times to\n",
		       path);
		return -EINVAL;
	}

	err = strlen(name) + STAMP_LENGTH > NAME_MAX ? -ENAMETOOLONG :
	      snapshot_atomic_file__open(&draft, path);
	if (err) {
		pr_err("Cannot write snapshots beside '%s': %s; choose another place with -o\n",
		       path, strerror(-err));
		return err;
	}
	snapshot_atomic_file__close(&draft);
	tzset();
	return 0;
}

void snapshot_retention__exit(struct snapshot_retention *retention)
{
	struct stored *file, *next;

	if (!retention->path)
		return;

	list_for_each_entry_safe(file, next, &retention->files, node)
		free(file);
	snapshot_id_map__clear(&retention->sources);
}

int snapshot_retention__begin(struct snapshot_retention *retention)
{
	char old[PATH_MAX];
	struct stat st;

	snapshot_path__sweep(retention->path);
	if (stat(retention->path, &st) || !st.st_size)
		return 0;

	/* rename() does nothing if both are names of one file. */
	scnprintf(old, sizeof(old), "%s.old", retention->path);
	if ((unlink(old) && errno == EISDIR && rm_rf_perf_data(old)) ||
	    rename(retention->path, old)) {
		pr_err("Cannot move '%s' to '%s': %m\n", retention->path, old);
		return -EIO;
	}
	return 0;
}

void snapshot_stamped_name(char *path, size_t size, const char *base, u64 hundredths)
{
	const time_t seconds = hundredths / 100;
	char date[STAMP_LENGTH];
	struct tm tm;

	strftime(date, sizeof(date), "%Y%m%d%H%M%S", localtime_r(&seconds, &tm));
	scnprintf(path, size, "%s.%s%02u", base, date, (unsigned int)(hundredths % 100));
}

static int name_draft(struct snapshot_retention *retention, struct snapshot_atomic_file *draft,
		      u64 wall_time, char *path, size_t size)
{
	/* Names must stay unique and in order, even if the wall clock is set back. */
	u64 stamp = max(wall_time / STAMP_NS, retention->last_stamp + 1);
	int err;

	do {
		snapshot_stamped_name(path, size, retention->path, stamp);
		retention->last_stamp = stamp++;
		err = snapshot_atomic_file__name(draft, path, false);
	} while (err == -EEXIST);
	return err;
}

int snapshot_retention__publish(struct snapshot_retention *retention,
				struct snapshot_atomic_file *draft,
				u64 wall_time, const void *source, char **path)
{
	size_t size = strlen(retention->path) + STAMP_LENGTH + 1;
	bool first = !snapshot_id_map__find(&retention->sources, (long)source);
	struct source *from = snapshot_id_map__findnew(&retention->sources, (long)source,
						       sizeof(*from));
	struct stored *file = calloc(1, sizeof(*file) + size);
	int err;

	*path = malloc(size);
	if (!from || !file || !*path)
		err = -ENOMEM;
	else
		err = name_draft(retention, draft, wall_time, file->path, size);
	if (err) {
		free(file);
		return err;
	}

	memcpy(*path, file->path, size);
	fstat(draft->fd, &file->st);
	file->source = from;
	file->first = first;
	from->is_trigger = source;
	from->nr_files++;
	list_add_tail(&file->node, &retention->files);

	/* Not every file system has hard links, hence the copy. */
	err = snapshot_path__link(file->path, retention->path);
	if (err)
		err = snapshot_path__copy(draft->fd, retention->path);
	if (err)
		pr_warning("Cannot make '%s' the newest snapshot: %s\n", retention->path,
			   strerror(-err));
	return 0;
}

static void forget(struct stored *file)
{
	list_del(&file->node);
	free(file);
}

/* The user may have moved it away, or put something else in its place. */
static bool still_ours(const struct stored *file)
{
	struct stat st;

	return !lstat(file->path, &st) && st.st_dev == file->st.st_dev &&
	       st.st_ino == file->st.st_ino && st.st_size == file->st.st_size;
}

static bool over_limit(const struct snapshot_retention *retention, u64 files, u64 bytes)
{
	return (retention->keep_files && files > retention->keep_files) ||
	       (retention->keep_bytes && bytes > retention->keep_bytes);
}

/* The order in which files go, each kind from its oldest. */
enum worth {
	WORTH_LITTLE,
	WORTH_FIRST,		/* in a storm, it shows how the storm began */
	WORTH_LAST_REQUEST,
	WORTH_KEEPING,		/* the newest, and all that is left of a trigger */
};

static enum worth worth(const struct snapshot_retention *retention, const struct stored *file)
{
	if (list_is_last(&file->node, &retention->files))
		return WORTH_KEEPING;
	if (file->source->nr_files == 1)
		return file->source->is_trigger ? WORTH_KEEPING : WORTH_LAST_REQUEST;
	return file->first ? WORTH_FIRST : WORTH_LITTLE;
}

static void doom(struct stored *file)
{
	file->source->nr_files -= !file->doomed;
	file->doomed = true;
}

/* The first always stays. The newest goes last, and only for a newer one. */
static int cost_of_removing(const struct snapshot_retention *retention, const struct stored *file)
{
	if (!still_ours(file) || file->node.prev == &retention->files ||
	    (!file->doomed && file->source->is_trigger && file->source->nr_files == 1))
		return -1;
	return file->doomed ? 0 : 1 + worth(retention, file);
}

static bool remove_for_room(struct snapshot_retention *retention, struct stored *file)
{
	if (unlink(file->path))
		return false;

	if (!retention->warned)
		pr_warning("The disk is nearly full, so %s was removed to make room, and others may follow; free some space, or lower --snapshot-keep\n",
			   file->path);
	retention->warned = true;
	if (list_is_last(&file->node, &retention->files) &&
	    snapshot_path__link(list_prev_entry(file, node)->path, retention->path))
		unlink(retention->path);

	doom(file);
	forget(file);
	return true;
}

bool snapshot_retention__make_room(struct snapshot_retention *retention, u64 bytes,
				   bool (*busy)(void *arg, const char *path), void *arg)
{
	struct stored *file;
	int newest = open(retention->path, O_PATH | O_CLOEXEC);
	s64 room = snapshot_disk__room(newest, SNAPSHOT_DISK_SNAPSHOTS);

	if (newest >= 0)
		close(newest);
	list_for_each_entry(file, &retention->files, node)
		room += cost_of_removing(retention, file) < 0 ? 0 : file->st.st_blocks * 512;

	/* A write that would fail all the same is to cost no file. */
	if (room < (s64)bytes)
		return false;

	for (int cost = 0; cost <= 1 + WORTH_KEEPING; cost++) {
		list_for_each_entry(file, &retention->files, node) {
			if (cost_of_removing(retention, file) == cost && !busy(arg, file->path))
				return remove_for_room(retention, file);
		}
	}
	return false;
}

struct pruning {
	struct snapshot_retention *retention;
	const char *busy;
};

/* Another run's files go first, along with those of ours that are worth little. */
static int worth_of(void *arg, const struct stat *st)
{
	const struct pruning *pruning = arg;
	const struct stored *file;

	list_for_each_entry(file, &pruning->retention->files, node) {
		if (file->st.st_ino != st->st_ino)
			continue;
		if (pruning->busy && !strcmp(file->path, pruning->busy))
			return -1;
		return worth(pruning->retention, file);
	}
	return WORTH_LITTLE;
}

void snapshot_retention__keep_quota(struct snapshot_retention *retention, const char *busy)
{
	struct pruning pruning = { retention, busy };

	if (!retention->quota ||
	    snapshot_quota__enforce(retention->path, retention->quota, worth_of, &pruning) ||
	    busy || retention->warned_of_quota)
		return;

	retention->warned_of_quota = true;
	pr_warning("--snapshot-quota: the newest snapshots alone take more than the %s that it leaves them; raise it\n",
		   snapshot_size_text(retention->quota).s);
}

void snapshot_retention__prune(struct snapshot_retention *retention,
			       bool (*busy)(void *arg, const char *path), void *arg)
{
	struct stored *file, *next;
	u64 files = 0, bytes = 0;

	list_for_each_entry_safe(file, next, &retention->files, node) {
		if (!still_ours(file)) {
			doom(file);
			forget(file);
		} else if (!file->doomed) {
			files++;
			bytes += file->st.st_size;
		}
	}

	for (enum worth most = WORTH_LITTLE; most < WORTH_KEEPING; most++) {
		list_for_each_entry(file, &retention->files, node) {
			if (file->doomed || !over_limit(retention, files, bytes) ||
			    worth(retention, file) > most)
				continue;

			doom(file);
			files--;
			bytes -= file->st.st_size;
		}
	}

	list_for_each_entry_safe(file, next, &retention->files, node) {
		if (file->doomed && !busy(arg, file->path) && !unlink(file->path))
			forget(file);
	}
}

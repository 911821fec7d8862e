// SPDX-License-Identifier: GPL-2.0
/* The marks are in the cache itself, so that the quota holds across runs and recorders. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/stat.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/build-id.h"
#include "util/strbuf.h"
#include "util/util.h"
#include "snapshot/base/clock.h"
#include "snapshot/base/disk.h"
#include "snapshot/base/id-map.h"
#include "snapshot/binaries/cache-marks.h"

/* Each snapshot adds an entry for each JIT, and every addition has to count all entries. */
#define ENTRIES_MAX	4096

struct census {
	struct snapshot_cache_mark mark;
	u64 nr, bytes;
	struct strbuf spare;	/* the entries that may go */
	u64 spare_bytes;
	struct hashmap parents;	/* the directories above entries that are counted, by inode */
};

struct entry {
	char hex[SBUILD_ID_SIZE];
	u64 needed, bytes;
};

static int open_mark(const char *hex, int flags)
{
	char path[PATH_MAX];

	if (!build_id_cache__linkname(hex, path, sizeof(path) - sizeof("/" SNAPSHOT_CACHE_MARK)))
		return -1;

	return open(strcat(path, "/" SNAPSHOT_CACHE_MARK), flags | O_CLOEXEC, 0600);
}

/* One that cannot be read is nobody's. Returns when it was written, or 0 if there is none. */
static u64 read_mark(const char *hex, struct snapshot_cache_mark *mark)
{
	int fd = open_mark(hex, O_RDONLY);
	struct stat st = { };

	if (fd < 0)
		return 0;

	if (fstat(fd, &st) || read(fd, mark, sizeof(*mark)) != sizeof(*mark))
		*mark = (struct snapshot_cache_mark){ };
	close(fd);
	return snapshot_timespec_ns(st.st_mtim) + 1;
}

void snapshot_cache_mark__set(struct snapshot_cache_mark mark, const char *hex, bool made)
{
	int fd = open_mark(hex, made ? O_WRONLY | O_CREAT : O_WRONLY);

	if (fd < 0)
		return;

	writen(fd, &mark, sizeof(mark));
	close(fd);
}

/* The directories of its path go too, as they become empty. */
static void remove_entry(const char *hex)
{
	char link[PATH_MAX], path[PATH_MAX];

	if (!build_id_cache__linkname(hex, link, sizeof(link)) || !realpath(link, path) ||
	    build_id_cache__remove_s(hex))
		return;

	do {
		*strrchr(path, '/') = '\0';
	} while (!rmdir(path));
}

static u64 bytes_of(const char *hex)
{
	char path[PATH_MAX];
	DIR *dir = build_id_cache__linkname(hex, path, sizeof(path)) ? opendir(path) : NULL;
	struct dirent *file;
	struct stat st;
	u64 bytes = 0;

	if (!dir)
		return 0;

	while ((file = readdir(dir))) {
		/* An alias is a hard link, whose blocks must not count twice. */
		if (strcmp(file->d_name, "..") && !fstatat(dirfd(dir), file->d_name, &st, 0))
			bytes += st.st_blocks * 512 / (S_ISREG(st.st_mode) ? st.st_nlink ?: 1 : 1);
	}
	closedir(dir);

	/* A long link takes a block of its own. */
	return bytes + (lstat(path, &st) ? 0 : st.st_blocks * 512);
}

/* Returns false if it is counted already. Entries may share it, so it is none's to free. */
static bool count_directory(struct census *census, const char *path)
{
	struct stat st;

	if (stat(path, &st) || hashmap__add(&census->parents, (long)st.st_ino, 0L))
		return false;

	census->bytes += st.st_blocks * 512;
	return true;
}

/* The way up ends at the cache's own directory, which is counted first. */
static void count_parents(struct census *census, const char *hex)
{
	char path[PATH_MAX];

	if (!build_id_cache__linkname(hex, path, sizeof(path)))
		return;

	for (size_t len = strlen(path); len + sizeof("/..") <= sizeof(path); len += strlen("/..")) {
		strcpy(path + len, "/..");
		if (!count_directory(census, path))
			break;
	}
}

static int by_age(const void *a, const void *b)
{
	const struct entry *x = a, *y = b;

	return (x->needed > y->needed) - (x->needed < y->needed);
}

/* Of the ids that begin with @byte. build_id_cache__list_all() misses the short ones of lld. */
static void count(struct census *census, u8 byte)
{
	const u64 nr_before = census->nr;
	struct snapshot_cache_mark old;
	char path[PATH_MAX];
	struct dirent *link;
	struct entry entry;
	DIR *dir;

	scnprintf(path, sizeof(path), "%s/.build-id/%02x", buildid_dir, byte);
	dir = opendir(path);
	if (!dir)
		return;

	while ((link = readdir(dir))) {
		scnprintf(entry.hex, sizeof(entry.hex), "%02x%s", byte, link->d_name);
		entry.needed = read_mark(entry.hex, &old);
		if (!entry.needed)
			continue;

		count_parents(census, entry.hex);
		entry.bytes = bytes_of(entry.hex);
		census->nr++;
		census->bytes += entry.bytes;
		if ((old.run != census->mark.run || old.pass < census->mark.pass) &&
		    !strbuf_add(&census->spare, &entry, sizeof(entry)))
			census->spare_bytes += entry.bytes;
	}
	closedir(dir);
	if (census->nr > nr_before)
		count_directory(census, path);
}

static void evict(struct census *census, s64 bytes)
{
	struct entry *entries = (void *)census->spare.buf;
	const size_t nr = census->spare.len / sizeof(*entries);

	if (nr)
		qsort(entries, nr, sizeof(*entries), by_age);
	for (size_t i = 0; i < nr && (bytes > 0 || census->nr - i >= ENTRIES_MAX); i++) {
		remove_entry(entries[i].hex);
		bytes -= entries[i].bytes;
	}
}

/* Nothing is remembered, since another recorder may have added to the cache. */
int snapshot_cache_mark__make_room(int cache, struct snapshot_cache_mark mark, u64 quota,
				   u64 bytes, u64 unwritten)
{
	struct census census = { .mark = mark, .spare = STRBUF_INIT };
	s64 over_quota, over_disk;
	char links[PATH_MAX];
	int err = 0;

	scnprintf(links, sizeof(links), "%s/.build-id", buildid_dir);
	snapshot_id_map__init(&census.parents);
	count_directory(&census, buildid_dir);
	count_directory(&census, links);
	for (int byte = 0; byte <= UINT8_MAX; byte++)
		count(&census, byte);
	hashmap__clear(&census.parents);
	over_quota = census.bytes + bytes - quota;
	over_disk = unwritten - snapshot_disk__room(cache, SNAPSHOT_DISK_CACHE);

	/* Nothing goes for a file that would not fit all the same. */
	if (over_quota > (s64)census.spare_bytes)
		err = -EDQUOT;
	else if (over_disk > (s64)census.spare_bytes)
		err = -ENOSPC;
	else
		evict(&census, max(over_quota, over_disk));
	strbuf_release(&census.spare);
	return err;
}

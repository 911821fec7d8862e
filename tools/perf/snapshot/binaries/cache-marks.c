// SPDX-License-Identifier: GPL-2.0
/* The marks are in the cache itself, so that the quota holds across runs and recorders. */
#include <dirent.h>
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
#include "snapshot/binaries/cache-marks.h"

struct entry {
	char hex[SBUILD_ID_SIZE];
	u64 needed, bytes;
};

/* What the entries took when they were last counted, and what has been added since. */
static u64 total_bytes;
static bool counted;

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
	return st.st_mtim.tv_sec * (u64)NSEC_PER_SEC + st.st_mtim.tv_nsec + 1;
}

void snapshot_cache_mark__set(struct snapshot_cache_mark mark, const char *hex, bool made)
{
	struct snapshot_cache_mark old = mark;
	int fd = made || read_mark(hex, &old) ? open_mark(hex, O_WRONLY | O_CREAT) : -1;

	if (fd < 0)
		return;

	mark.shared |= old.shared || old.run != mark.run;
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

void snapshot_cache_mark__release(struct snapshot_cache_mark mark, const char *hex)
{
	struct snapshot_cache_mark old;

	if (!read_mark(hex, &old) || old.shared || old.run != mark.run)
		return;

	if (mark.shared)
		snapshot_cache_mark__set(mark, hex, /*made=*/false);
	else if (old.pass <= mark.pass)
		remove_entry(hex);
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
		if (!fstatat(dirfd(dir), file->d_name, &st, 0) && S_ISREG(st.st_mode))
			bytes += st.st_size;
	}
	closedir(dir);
	return bytes;
}

static int by_age(const void *a, const void *b)
{
	const struct entry *x = a, *y = b;

	return (x->needed > y->needed) - (x->needed < y->needed);
}

/*
 * Count the entries whose ids begin with @byte, and list in @entries those that may go.
 * Returns the bytes of those. build_id_cache__list_all() would miss the short ids that lld gives.
 */
static u64 count(struct snapshot_cache_mark mark, u8 byte, struct strbuf *entries)
{
	struct snapshot_cache_mark old;
	char path[PATH_MAX];
	struct dirent *link;
	struct entry entry;
	u64 spare = 0;
	DIR *dir;

	scnprintf(path, sizeof(path), "%s/.build-id/%02x", buildid_dir, byte);
	dir = opendir(path);
	if (!dir)
		return 0;

	while ((link = readdir(dir))) {
		scnprintf(entry.hex, sizeof(entry.hex), "%02x%s", byte, link->d_name);
		entry.needed = read_mark(entry.hex, &old);
		if (!entry.needed)
			continue;

		entry.bytes = bytes_of(entry.hex);
		total_bytes += entry.bytes;
		if ((old.run != mark.run || old.pass < mark.pass) &&
		    !strbuf_add(entries, &entry, sizeof(entry)))
			spare += entry.bytes;
	}
	closedir(dir);
	return spare;
}

static void evict(struct snapshot_cache_mark mark, u64 most)
{
	struct strbuf entries = STRBUF_INIT;
	u64 spare = 0;

	total_bytes = 0;
	for (int byte = 0; byte <= UINT8_MAX; byte++)
		spare += count(mark, byte, &entries);
	counted = true;

	/* Nothing goes for a file that would not fit all the same. */
	if (spare && total_bytes - spare <= most) {
		qsort(entries.buf, entries.len / sizeof(struct entry), sizeof(struct entry),
		      by_age);
		for (const struct entry *entry = (void *)entries.buf; total_bytes > most; entry++) {
			remove_entry(entry->hex);
			total_bytes -= entry->bytes;
		}
	}
	strbuf_release(&entries);
}

bool snapshot_cache_mark__make_room(struct snapshot_cache_mark mark, u64 bytes, u64 quota)
{
	if (bytes > quota)
		return false;

	if (!counted || total_bytes + bytes > quota)
		evict(mark, quota - bytes);
	if (total_bytes + bytes > quota)
		return false;

	total_bytes += bytes;
	return true;
}

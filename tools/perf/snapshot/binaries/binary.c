// SPDX-License-Identifier: GPL-2.0
/* Finding a mapped file, and telling it from another that has its name or its inode by now. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <internal/lib.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#include "util/find-map.c"
#include "snapshot/base/clock.h"
#include "snapshot/base/fd-path.h"
#include "snapshot/binaries/binary.h"
#include "snapshot/elf/headers.h"
#include "snapshot/binaries/task-root.h"

#define DELETED		" (deleted)"
#define DEBUG_DIR	"/usr/lib/debug"
#define MADE_UP_MAGIC	"perf"

/* The build id of a file that has none. */
struct made_up_id {
	u64 changed;	/* a hash of @written and the ctime, which no one can set */
	/* A hash of its inode, size and mtime, which stay when it is renamed or removed. */
	u64 written;
	char magic[4];	/* MADE_UP_MAGIC */
} __packed;

size_t snapshot_path_length(const char *filename)
{
	size_t len = strlen(filename), suffix = strlen(DELETED);

	return len > suffix && !strcmp(filename + len - suffix, DELETED) ? len - suffix : len;
}

static u64 mix(u64 hash, u64 value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 32;
}

u64 snapshot_build_id__key(const struct build_id *id)
{
	u64 words[DIV_ROUND_UP(BUILD_ID_SIZE, sizeof(u64))] = { }, key = 0;

	memcpy(words, id->data, id->size);
	for (unsigned int i = 0; i < ARRAY_SIZE(words); i++)
		key = mix(key, words[i]);
	return key | BIT_ULL(63);
}

u64 snapshot_mapping__key(const struct build_id *id, u64 inode, u64 generation)
{
	if (id->size)
		return snapshot_build_id__key(id);
	if (snapshot_generation__is_key(generation))
		return generation;
	return mix(mix(0, inode), generation) | BIT_ULL(63);
}

bool snapshot_build_id__is_made_up(const struct build_id *id)
{
	return id->size == sizeof(struct made_up_id) &&
	       !memcmp(id->data + offsetof(struct made_up_id, magic), MADE_UP_MAGIC,
		       strlen(MADE_UP_MAGIC));
}

void snapshot_binary__init(struct snapshot_binary *binary, int fd)
{
	const struct stat *st = &binary->mapped.st;
	struct made_up_id id;

	*binary = (struct snapshot_binary){ .image.fd = fd };
	if (fstat(fd, &binary->mapped.st))
		return;

	binary->image.size = st->st_size;
	if (!snapshot_image__build_id(&binary->image, &binary->id) || binary->id.size)
		return;

	id.written = mix(mix(mix(0, st->st_ino), st->st_size), snapshot_timespec_ns(st->st_mtim));
	id.changed = mix(id.written, snapshot_timespec_ns(st->st_ctim));
	memcpy(id.magic, MADE_UP_MAGIC, sizeof(id.magic));
	build_id__init(&binary->id, (const u8 *)&id, sizeof(id));
}

bool snapshot_binary__has_changed(const struct snapshot_binary *binary)
{
	const struct stat *then = &binary->mapped.st;
	struct snapshot_image image = binary->image;
	struct stat now;

	if (image.fd < 0 || !binary->id.size)
		return false;
	if (fstat(image.fd, &now))
		return true;
	if (now.st_size == then->st_size &&
	    snapshot_timespec_ns(now.st_mtim) == snapshot_timespec_ns(then->st_mtim))
		return false;

	image.size = now.st_size;
	return snapshot_build_id__is_made_up(&binary->id) ||
	       !snapshot_image__has_build_id(&image, &binary->id);
}

/* A file that is still mapped keeps its inode, so it may have been renamed or removed. */
static bool is_sought(struct snapshot_binary *binary, const struct perf_record_mmap2 *mmap2,
		      const struct snapshot_sought *sought, bool still_mapped)
{
	const struct stat *st = &binary->mapped.st;
	struct build_id id = sought->id;
	size_t from = 0;

	if (!id.size && (mmap2->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
		build_id__init(&id, mmap2->build_id, mmap2->build_id_size);
	if (!id.size)
		return st->st_ino == mmap2->ino &&
		       (snapshot_timespec_ns(st->st_ctim) <= sought->mapped_at ||
			(still_mapped && snapshot_timespec_ns(st->st_mtim) <= sought->mapped_at));

	if (still_mapped && snapshot_build_id__is_made_up(&id))
		from = offsetof(struct made_up_id, written);
	if (!binary->id.size || binary->id.size > id.size ||
	    memcmp(binary->id.data + from, id.data + from, id.size - from))
		return false;

	binary->id = id;
	return true;
}

static void mapping_path(const struct snapshot_mapped *mapped, char *path, size_t size)
{
	scnprintf(path, size, "/proc/%d/map_files/%llx-%llx", mapped->task,
		  (unsigned long long)mapped->start, (unsigned long long)mapped->end);
}

enum way { WAY_MAPPING, WAY_ITS_ROOT, WAY_EXE, WAY_OUR_ROOT };

/* Root can open a mapping itself, and anyone the executable, even once they are unlinked. */
static int open_by(enum way way, const struct snapshot_mapped *mapped, const char *name)
{
	char path[80];

	if (way == WAY_ITS_ROOT || way == WAY_OUR_ROOT)
		return snapshot_task_root__read_path(way == WAY_ITS_ROOT ? mapped->task : 0, name);

	if (way == WAY_MAPPING)
		mapping_path(mapped, path, sizeof(path));
	else
		scnprintf(path, sizeof(path), "/proc/%d/exe", mapped->task);
	return snapshot_task_root__read(open(path, O_PATH | O_CLOEXEC));
}

static bool open_in_task(struct snapshot_binary *binary, const struct perf_record_mmap2 *mmap2,
			 const struct snapshot_sought *sought, unsigned int through, pid_t task)
{
	struct snapshot_mapped mapped = {
		.task = task, .start = mmap2->start, .end = mmap2->start + mmap2->len,
	};

	for (enum way way = WAY_MAPPING; way <= WAY_OUR_ROOT; way++) {
		const bool by_name = way == WAY_ITS_ROOT || way == WAY_OUR_ROOT;

		if (!(through & (by_name ? SNAPSHOT_THROUGH_NAME : SNAPSHOT_THROUGH_MAPPING)))
			continue;

		snapshot_binary__init(binary, open_by(way, &mapped, mmap2->filename));
		mapped.st = binary->mapped.st;
		binary->mapped = mapped;
		if (binary->image.fd >= 0 && is_sought(binary, mmap2, sought, !by_name))
			return true;

		snapshot_image__close(&binary->image);
	}
	binary->id.size = 0;
	return false;
}

/* A process whose first thread has ended shows its mappings only through another. */
bool snapshot_binary__open(struct snapshot_binary *binary, const struct perf_record_mmap2 *mmap2,
			   const struct snapshot_sought *sought, unsigned int through)
{
	return open_in_task(binary, mmap2, sought, through, mmap2->pid) ||
	       (mmap2->tid != mmap2->pid &&
		open_in_task(binary, mmap2, sought, through, mmap2->tid));
}

/* The file's own file system is not asked. Returns 0, -ESTALE, or why the link is of no use. */
static int leads_to(const char *link, const struct stat *st)
{
	struct statx found;

	if (statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_INO, &found))
		return -errno;

	return found.stx_ino == st->st_ino &&
	       makedev(found.stx_dev_major, found.stx_dev_minor) == st->st_dev ? 0 : -ESTALE;
}

bool snapshot_mapped__is_current(const struct snapshot_mapped *mapped, int fd)
{
	char path[80], theirs[PATH_MAX] = "", ours[PATH_MAX] = "";
	int err;

	scnprintf(path, sizeof(path), "/proc/%d/exe", mapped->task);
	if (!leads_to(path, &mapped->st))
		return true;

	mapping_path(mapped, path, sizeof(path));
	err = leads_to(path, &mapped->st);
	if (err != -EPERM)
		return !err;

	/* Without privileges the link can only be read, and a name is proof only while it lasts. */
	if (readlink(path, theirs, sizeof(theirs) - 1) < 0)
		return false;

	return readlink(snapshot_fd_path(fd).s, ours, sizeof(ours) - 1) > 0 &&
	       !strcmp(ours, theirs) && !ours[snapshot_path_length(ours)];
}

/* The way there may have a user's links, so it must be a file that its owner could read. */
static struct snapshot_image try_debug_file(const struct snapshot_binary *binary, int root,
					    const char *path)
{
	const int fd = snapshot_task_root__read(snapshot_task_root__resolve(root, path));
	struct snapshot_image debug = snapshot_image__of_file(fd);
	const struct stat *own = &binary->mapped.st;
	struct stat st;

	if (fstat(fd, &st) || (st.st_ino == own->st_ino && st.st_dev == own->st_dev) ||
	    (st.st_uid != own->st_uid && !(st.st_mode & 0004)) ||
	    !snapshot_image__has_build_id(&debug, &binary->id))
		snapshot_image__close(&debug);
	return debug;
}

static void read_debug_link(const struct snapshot_image *image, char *link, size_t size)
{
	const Elf64_Shdr *section;
	struct snapshot_elf elf;

	snapshot_elf__open(&elf, image);
	section = snapshot_elf__section(&elf, ".gnu_debuglink");
	if (!section || !snapshot_image__read_text(image, link, size, section->sh_offset, 0))
		*link = '\0';
	snapshot_elf__close(&elf);
}

struct snapshot_image snapshot_binary__debug_file(const struct snapshot_binary *binary, pid_t pid,
						  const char *name)
{
	static const char *const places[][2] = { { "", "" }, { "", "/.debug" }, { DEBUG_DIR, "" } };
	char path[PATH_MAX], link[NAME_MAX + 1], hex[SBUILD_ID_SIZE];
	struct snapshot_image debug = { .fd = -1 };
	const char *end = strrchr(name, '/');
	int root;

	if (!binary->id.size || snapshot_build_id__is_made_up(&binary->id) || !end)
		return debug;

	root = snapshot_task_root__open(pid);
	if (root < 0)
		root = snapshot_task_root__open(0);

	read_debug_link(&binary->image, link, sizeof(link));
	for (unsigned int i = 0; *link && debug.fd < 0 && i < ARRAY_SIZE(places); i++) {
		scnprintf(path, sizeof(path), "%s%.*s%s/%s", places[i][0], (int)(end - name), name,
			  places[i][1], link);
		debug = try_debug_file(binary, root, path);
	}

	build_id__snprintf(&binary->id, hex, sizeof(hex));
	scnprintf(path, sizeof(path), DEBUG_DIR "/.build-id/%.2s/%s.debug", hex, hex + 2);
	if (debug.fd < 0)
		debug = try_debug_file(binary, root, path);
	close(root);
	return debug;
}

void snapshot_binary__open_vdso(struct snapshot_binary *binary)
{
	void *start, *end;
	int fd = find_map(&start, &end, "[vdso]") ? -1 : memfd_create("vdso", MFD_CLOEXEC);

	if (fd >= 0)
		writen(fd, start, end - start);
	snapshot_binary__init(binary, fd);
}

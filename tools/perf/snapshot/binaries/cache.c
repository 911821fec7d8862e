// SPDX-License-Identifier: GPL-2.0
/*
 * The layout is that of perf's own cache. build_id_cache__add() is not used: it takes a path and
 * not an open file, does not sync, and brings in debug files that no quota has room for.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/file.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/string.h>

#include "util/strlist.h"
#include "util/util.h"
#include "snapshot/binaries/cache.h"
#include "snapshot/elf/extract.h"
#include "snapshot/binaries/jit-elf.h"
#include "snapshot/binaries/jit-map.h"

#define ADDRESSES	"addresses"
#define NAMES_ONLY	"names-only"

/* Room for a smaller file is made only once it is written. */
#define SMALL_FILE	SZ_1M

/* Beside another's DWARF, the names of many programs must still fit. */
#define DWARF_SHARE	8

/* Large code leaves this share of the quota to the names of the programs that come after. */
#define NAMES_SHARE	4

#define KALLSYMS_GUESS	(16 << 20)

struct path {
	char s[PATH_MAX];
};

static struct path path_in(const char *dir, const char *file)
{
	struct path path;

	scnprintf(path.s, sizeof(path.s), "%s/%s", dir, file);
	return path;
}

static struct path link_of(const struct build_id *id)
{
	char hex[SBUILD_ID_SIZE];
	struct path link = { };

	build_id__snprintf(id, hex, sizeof(hex));
	build_id_cache__linkname(hex, link.s, sizeof(link.s));
	return link;
}

/* A process chooses the name, which must not lead out of the cache or into .build-id. */
static struct path dir_of(const struct build_id *id, const char *name)
{
	char hex[SBUILD_ID_SIZE];
	struct path dir;

	if (strstr(name, "/../") || strstarts(name, "/.") || strlen(name) > PATH_MAX / 2 ||
	    !strcmp(strrchr(name, '/') ?: "", "/.."))
		name = "/unnamed";

	build_id__snprintf(id, hex, sizeof(hex));
	scnprintf(dir.s, sizeof(dir.s), "%s%s%s/%s", buildid_dir, *name == '/' ? "" : "/", name,
		  hex);
	return dir;
}

static const char *alias_of(const char *name)
{
	static const char *const taken[] = {
		"", ".", "..", "debug", SNAPSHOT_CACHE_MARK, NAMES_ONLY,
	};
	const char *last = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;

	for (unsigned int i = 0; i < ARRAY_SIZE(taken); i++) {
		if (!strcmp(last, taken[i]))
			return "elf";
	}
	return last;
}

void snapshot_cache__alias(const struct build_id *id, const char *name, char *path, size_t size)
{
	/* perf 6.1 takes any path with this prefix for a JIT's map. */
	scnprintf(path, size, "%s%s/%s", strstarts(buildid_dir, "/tmp/perf-") ? "/." : "",
		  dir_of(id, name).s, alias_of(name));
}

/* The cache may have been another than ours, but it is called .debug unless it was named. */
bool snapshot_cache__unalias(const struct build_id *id, const char *path, char *name, size_t size)
{
	const char *start = strstr(path, buildid_dir), *end;
	char hex[SBUILD_ID_SIZE];

	if (start)
		start += strlen(buildid_dir);
	else if (strstr(path, "/.debug/"))
		start = strstr(path, "/.debug/") + strlen("/.debug");

	build_id__snprintf(id, hex, sizeof(hex));
	end = start ? strstr(start, hex) : NULL;
	if (!end || end == start)
		return false;

	scnprintf(name, size, "%.*s", (int)(end - start - 1), start);
	return true;
}

static const char *file_of(enum snapshot_save_kind kind)
{
	if (kind == SNAPSHOT_SAVE_KALLSYMS)
		return "kallsyms";
	return kind == SNAPSHOT_SAVE_VDSO ? "vdso" : "elf";
}

static int open_file(const struct build_id *id, const char *file)
{
	return open(path_in(link_of(id).s, file).s, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

/* Section headers come last, so a file that has lost its end has none. */
static bool is_sound(const struct snapshot_image *image, const struct build_id *id)
{
	struct snapshot_elf elf;
	bool whole = !snapshot_elf__open(&elf, image) && (elf.ehdr.e_shstrndx || !elf.ehdr.e_shoff);

	snapshot_elf__close(&elf);
	return whole && snapshot_image__has_build_id(image, id);
}

struct snapshot_image snapshot_cache__open(const struct build_id *id, const char *file)
{
	struct snapshot_image image = snapshot_image__of_file(open_file(id, file));

	if (!is_sound(&image, id))
		snapshot_image__close(&image);
	return image;
}

enum snapshot_cached snapshot_cache__find(const struct snapshot_save *save)
{
	struct snapshot_image image = snapshot_image__of_file(open_file(&save->id,
									file_of(save->kind)));
	const bool is_elf = save->kind != SNAPSHOT_SAVE_KALLSYMS &&
			    save->kind != SNAPSHOT_SAVE_MODULE;
	const bool sound = is_elf ? is_sound(&image, &save->id) : image.size;
	char hex[SBUILD_ID_SIZE];

	snapshot_image__close(&image);
	if (!sound)
		return SNAPSHOT_CACHED_NOTHING;

	build_id__snprintf(&save->id, hex, sizeof(hex));
	snapshot_cache_mark__set(save->mark, hex, /*made=*/false);
	return access(path_in(link_of(&save->id).s, NAMES_ONLY).s, F_OK) ? SNAPSHOT_CACHED_ALL :
									   SNAPSHOT_CACHED_NAMES;
}

static int make_dirs(struct path dir)
{
	return mkdir_p(dir.s, 0700) && errno != EEXIST ? -errno : 0;
}

/* Returns the cache's directory, whose closing unlocks it; or a negative errno. */
static int lock_cache(void)
{
	int err = make_dirs(path_in(buildid_dir, ".build-id"));
	int cache = err ? -1 : open(buildid_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (cache < 0)
		return err ?: -errno;

	flock(cache, LOCK_EX);
	return cache;
}

void snapshot_cache__trim(const struct snapshot_save *save)
{
	int cache = lock_cache();

	if (cache < 0)
		return;

	snapshot_cache_mark__make_room(cache, save->mark, save->quota, 0, 0);
	close(cache);
}

static int open_draft(struct snapshot_atomic_file *draft, const struct snapshot_save *save,
		      u64 bytes)
{
	int cache = lock_cache(), err = 0;

	if (cache < 0)
		return cache;

	if (bytes > SMALL_FILE)
		err = snapshot_cache_mark__make_room(cache, save->mark, save->quota, bytes, bytes);
	close(cache);
	return err ?: snapshot_atomic_file__open(draft, path_in(buildid_dir, "draft").s);
}

/* An entry that is there keeps its directory, and stays the user's own if it is that. */
static int make_entry(const struct snapshot_save *save, const char *name)
{
	const struct path dir = dir_of(&save->id, name);
	struct path link = link_of(&save->id), parent = link;
	char hex[SBUILD_ID_SIZE];
	int err;

	if (!access(link.s, F_OK))
		return 0;

	*strrchr(parent.s, '/') = '\0';
	/* access() follows the link, so a dangling one may still be in the way. */
	unlink(link.s);
	err = make_dirs(dir) ?: make_dirs(parent);
	if (!err && symlink(path_in("../..", dir.s + strlen(buildid_dir) + 1).s, link.s))
		err = -errno;

	build_id__snprintf(&save->id, hex, sizeof(hex));
	snapshot_cache_mark__set(save->mark, hex, /*made=*/true);
	return err;
}

static void add_alias(const struct snapshot_save *save, const char *name, const char *entry)
{
	if (strcmp(alias_of(name), "elf") &&
	    (save->kind >= SNAPSHOT_SAVE_JIT || snapshot_build_id__is_made_up(&save->id)))
		snapshot_path__link(path_in(entry, "elf").s, path_in(entry, alias_of(name)).s);
}

/* A new entry may take a block for each directory of its path, two for its link, and its mark. */
static u64 entry_bytes(const struct snapshot_save *save, const char *name)
{
	const struct path dir = dir_of(&save->id, name);
	u64 blocks = 3;

	for (const char *at = dir.s + strlen(buildid_dir); *at; at++)
		blocks += *at == '/';
	return access(link_of(&save->id).s, F_OK) ? blocks * SZ_4K : 0;
}

/* Give @draft its name in the entry, unless there has been an error. It is closed. */
static int publish(struct snapshot_atomic_file *draft, const struct snapshot_save *save,
		   const char *name, const char *file, int err)
{
	const struct path entry = link_of(&save->id);
	int cache = -1;
	struct stat st;

	if (!err && (fdatasync(draft->fd) || fstat(draft->fd, &st)))
		err = -errno;
	if (!err) {
		cache = lock_cache();
		err = min(cache, 0);
	}

	err = err ?: snapshot_cache_mark__make_room(cache, save->mark, save->quota,
						    st.st_blocks * 512 + entry_bytes(save, name),
						    0) ?:
	      make_entry(save, name) ?:
	      snapshot_atomic_file__name(draft, path_in(entry.s, file).s, /*replace=*/true);
	if (!err && !strcmp(file, "elf"))
		add_alias(save, name, entry.s);
	if (cache >= 0)
		close(cache);
	snapshot_atomic_file__close(draft);
	return err;
}

/* Where there is no room for all, the code and the names are saved, or only the names. */
static int write_parts(struct snapshot_atomic_file *draft, const struct snapshot_save *save,
		       const struct snapshot_image *image)
{
	const struct build_id *id = snapshot_build_id__is_made_up(&save->id) ? &save->id : NULL;
	unsigned int parts = save->parts ?: SNAPSHOT_ELF_ALL;
	struct snapshot_image out;
	struct snapshot_elf elf;
	int err;

	if (snapshot_elf__open(&elf, image))
		return -ESTALE;

	if (snapshot_elf__bytes(&elf, SNAPSHOT_ELF_DWARF) > save->quota / DWARF_SHARE)
		parts &= ~SNAPSHOT_ELF_DWARF;
	do {
		const u64 bytes = snapshot_elf__bytes(&elf, parts);
		struct snapshot_save within = *save;

		if (parts & ~SNAPSHOT_ELF_NAMES && !image->stored)
			within.quota -= save->quota / NAMES_SHARE;
		err = bytes > within.quota ? -EDQUOT : open_draft(draft, &within, bytes);
		if (err)
			parts = bytes ? snapshot_elf__parts_for(&elf, bytes - 1) : 0;
	} while (parts && (err == -EDQUOT || err == -ENOSPC));

	out = snapshot_image__of_file(draft->fd);
	err = err ?: snapshot_elf__extract(&elf, parts, image->stored ? NULL : id, &out);
	snapshot_elf__close(&elf);

	/* It has been written over in place since it was mapped. */
	return err ?: is_sound(&out, &save->id) ? 0 : -ESTALE;
}

int snapshot_cache__write_binary(struct snapshot_cache_draft *draft,
				 const struct snapshot_save *save,
				 const struct snapshot_binary *binary,
				 const struct snapshot_image *debug)
{
	int err;

	*draft = (struct snapshot_cache_draft){
		.elf.fd = -1, .debug.fd = -1, .names_only = binary->image.stored || save->parts,
	};
	err = write_parts(&draft->elf, save, &binary->image);
	if (!err && snapshot_binary__has_changed(binary))
		err = -ESTALE;
	if (!err && snapshot_image__exists(debug))
		err = write_parts(&draft->debug, save, debug);

	/* The binary is worth having even without its debug file. */
	if (draft->elf.fd >= 0 && draft->debug.fd < 0 && (err == -EDQUOT || err == -ENOSPC) &&
	    snapshot_image__exists(debug))
		err = 0;
	return err;
}

int snapshot_cache__add_binary(struct snapshot_cache_draft *draft, const struct snapshot_save *save,
			       const char *name, int err)
{
	const struct path marker = path_in(link_of(&save->id).s, NAMES_ONLY);

	err = publish(&draft->elf, save, name, "elf", err);
	if (!err && draft->names_only)
		close(open(marker.s, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
	else if (!err)
		unlink(marker.s);
	return draft->debug.fd < 0 ? err : publish(&draft->debug, save, name, "debug", err);
}

int snapshot_cache__add_file(const struct snapshot_save *save, const char *name, int fd)
{
	struct snapshot_atomic_file draft = { .fd = -1 };
	struct snapshot_image out;
	char buf[16 * 1024];
	int err = open_draft(&draft, save, snapshot_image__of_file(fd).size ?: KALLSYMS_GUESS);
	ssize_t len;

	out = snapshot_image__of_file(draft.fd);
	while (!err && (len = pread(fd, buf, sizeof(buf), out.size)))
		err = len < 0 ? -errno : snapshot_image__write(&out, buf, len, out.size);
	return publish(&draft, save, name, file_of(save->kind), err);
}

static int write_jit(const struct snapshot_save *save, const char *name,
		     const struct snapshot_image *map, const struct snapshot_jit_growth *growth,
		     int addresses)
{
	struct snapshot_atomic_file draft = { .fd = -1 };
	struct snapshot_lookup lookup = { };
	int err = snapshot_lookup__read_addresses(&lookup, addresses) ?:
		  open_draft(&draft, save, addresses < 0 ? map->size : 0);
	struct snapshot_image out = snapshot_image__of_file(draft.fd);

	err = err ?: snapshot_jit_elf__write(map, growth, lookup, &save->id, &out);
	free(lookup.addresses);
	return publish(&draft, save, name, "elf", err);
}

static int renew_jit(struct snapshot_save again, const char *name, const struct snapshot_image *map)
{
	const struct build_id jit = again.id;
	struct path parent = dir_of(&jit, name);
	struct strlist *entries;
	struct str_node *entry;
	int err = 0;

	*strrchr(parent.s, '/') = '\0';
	entries = lsdir(parent.s, lsdir_no_dot_filter);
	for (entry = entries ? strlist__first(entries) : NULL; entry;
	     entry = strlist__next(entry)) {
		const struct path dir = path_in(parent.s, entry->s);
		struct snapshot_image elf = snapshot_image__of_file(open(path_in(dir.s, "elf").s,
									 O_RDONLY | O_CLOEXEC));
		struct snapshot_jit_id id;
		int addresses;

		snapshot_image__build_id(&elf, &again.id);
		snapshot_image__close(&elf);
		memcpy(&id, again.id.data, sizeof(id));
		if (!again.id.size || memcmp(&id, jit.data, sizeof(id.jit)) ||
		    !snapshot_jit_map__is_later(map->fd, &id))
			continue;

		addresses = open(path_in(dir.s, ADDRESSES).s, O_RDONLY | O_CLOEXEC);
		err = write_jit(&again, name, map, NULL, addresses) ?: err;
		if (addresses >= 0)
			close(addresses);
	}
	strlist__delete(entries);
	return err;
}

int snapshot_cache__add_jit(const struct snapshot_save *save, const char *name,
			    const struct snapshot_image *map,
			    const struct snapshot_jit_growth *growth, int addresses)
{
	struct snapshot_image start = *map;
	int err;

	start.size = min(start.size, save->size);
	if (save->kind == SNAPSHOT_SAVE_JIT_AGAIN)
		return renew_jit(*save, name, &start);

	err = write_jit(save, name, &start, growth, addresses);
	if (!err && addresses >= 0)
		snapshot_path__copy(addresses, path_in(link_of(&save->id).s, ADDRESSES).s);
	return err;
}

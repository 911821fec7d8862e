// SPDX-License-Identifier: GPL-2.0
/* Putting files that are held open into the build-id cache. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "util/strlist.h"
#include "util/symbol.h"
#include "util/util.h"
#include "snapshot/base/atomic-file.h"
#include "snapshot/binaries/binary.h"
#include "snapshot/binaries/cache.h"
#include "snapshot/binaries/jit-elf.h"
#include "snapshot/binaries/jit-map.h"

#define ADDRESSES	"addresses"

/* perf's own code for the cache expects to be alone in it. */
static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;

struct path {
	char s[PATH_MAX];
};

static struct path path_in(const char *dir, const char *file)
{
	struct path path;

	scnprintf(path.s, sizeof(path.s), "%s/%s", dir, file);
	return path;
}

static int make_room(const struct snapshot_save *save, u64 bytes)
{
	bool fits;

	pthread_mutex_lock(&cache_lock);
	fits = snapshot_cache_mark__make_room(save->mark, bytes, save->quota);
	pthread_mutex_unlock(&cache_lock);
	return fits ? 0 : -EDQUOT;
}

/* It has a second name, the one in the snapshot, for the readers that have another cache. */
static int write_jit(const struct snapshot_save *save, int fd, int addresses, const char *dir,
		     const char *name)
{
	const struct path path = path_in(dir, "elf");
	struct snapshot_atomic_file draft;
	int err = snapshot_atomic_file__open(&draft, path.s);
	FILE *out = err ? NULL : fdopen(fcntl(draft.fd, F_DUPFD_CLOEXEC, 0), "w");

	if (out) {
		err = snapshot_jit_elf__write(fd, save->size, addresses, &save->id, out) ?:
		      make_room(save, ftell(out));
		fclose(out);
	}
	err = err ?: out ? snapshot_atomic_file__name(&draft, path.s, true) : -errno;
	snapshot_atomic_file__close(&draft);
	if (!err)
		snapshot_path__link(path.s, path_in(dir, strrchr(name, '/') + 1).s);
	return err;
}

static int save_jit_again(const struct snapshot_save *save, const char *name, int fd)
{
	char *parent = build_id_cache__cachedir(NULL, name, NULL, false, false);
	struct strlist *entries = parent ? lsdir(parent, lsdir_no_dot_filter) : NULL;
	struct snapshot_save again = *save;
	struct str_node *entry;
	int err = 0;

	for (entry = entries ? strlist__first(entries) : NULL; entry;
	     entry = strlist__next(entry)) {
		const struct path dir = path_in(parent, entry->s);
		struct snapshot_jit_id id;
		int addresses;

		if (filename__read_build_id(path_in(dir.s, "elf").s, &again.id) <= 0 ||
		    memcmp(again.id.data, save->id.data, sizeof(id.jit)))
			continue;

		memcpy(&id, again.id.data, sizeof(id));
		addresses = open(path_in(dir.s, ADDRESSES).s, O_RDONLY | O_CLOEXEC);
		if (snapshot_jit_map__is_later(fd, &id))
			err = write_jit(&again, fd, addresses, dir.s, name) ?: err;
		if (addresses >= 0)
			close(addresses);
	}
	strlist__delete(entries);
	free(parent);
	return err;
}

/* A copy, and of no mode but 0600: a link would change with the file, and keep set-uid. */
static int write_copy(const struct snapshot_save *save, int fd, u64 size, const char *path)
{
	struct build_id found = { };
	int err = make_room(save, size) ?: snapshot_path__copy_start(fd, size, path);

	/* It has been written over in place since it was mapped. A module may be compressed. */
	if (!err && save->kind != SNAPSHOT_SAVE_MODULE &&
	    (filename__read_build_id(path, &found) <= 0 ||
	     memcmp(found.data, save->id.data, save->id.size))) {
		unlink(path);
		err = -ESTALE;
	}
	return err;
}

static int write_file(const struct snapshot_save *save, const char *hex, const char *name, int fd,
		      int addresses)
{
	const bool vdso = save->kind == SNAPSHOT_SAVE_VDSO;
	char *dir = build_id_cache__cachedir(hex, name, NULL, false, vdso);
	int err;

	if (!dir)
		return -ENOMEM;

	pthread_mutex_lock(&cache_lock);
	err = mkdir_p(dir, 0700) ? -errno : 0;
	pthread_mutex_unlock(&cache_lock);
	if (save->kind == SNAPSHOT_SAVE_JIT)
		err = err ?: write_jit(save, fd, addresses, dir, name);
	else
		err = err ?: write_copy(save, fd, save->size,
					path_in(dir, vdso ? "vdso" : "elf").s);

	if (err)
		rmdir(dir);
	else if (addresses >= 0)
		snapshot_path__copy(addresses, path_in(dir, ADDRESSES).s);
	free(dir);
	return err;
}

static int add_entry(const struct snapshot_save *save, const char *hex, const char *name, int fd,
		     int addresses)
{
	const bool kallsyms = save->kind == SNAPSHOT_SAVE_KALLSYMS;
	int err;

	/* It becomes a path in the cache, and the name of a memfd can be anything. */
	if (strstr(name, "/.."))
		name = "/unnamed";
	err = kallsyms ? 0 : write_file(save, hex, name, fd, addresses);
	if (err)
		return err;

	/* With the file in its place, this has only the link left to make. */
	pthread_mutex_lock(&cache_lock);
	if (build_id_cache__add(hex, name, NULL, NULL, kallsyms, save->kind == SNAPSHOT_SAVE_VDSO,
				NULL, NULL))
		err = errno ? -errno : -EIO;
	else
		snapshot_cache_mark__set(save->mark, hex, /*made=*/true);
	pthread_mutex_unlock(&cache_lock);
	return err;
}

static int add_debug_file(const struct snapshot_save *save, const char *hex, int fd)
{
	char dir[PATH_MAX];
	struct stat st;

	if (fd < 0 || fstat(fd, &st) || !build_id_cache__linkname(hex, dir, sizeof(dir)) ||
	    !access(path_in(dir, "debug").s, F_OK))
		return 0;

	return write_copy(save, fd, st.st_size, path_in(dir, "debug").s);
}

int snapshot_cache__save(const struct snapshot_save *save, const char *name,
			 const struct snapshot_binary *binary, int addresses)
{
	const bool release = save->kind == SNAPSHOT_SAVE_RELEASE;
	char hex[SBUILD_ID_SIZE];
	bool cached;

	if (save->kind == SNAPSHOT_SAVE_JIT_AGAIN)
		return save_jit_again(save, name, binary->fd);

	build_id__snprintf(&save->id, hex, sizeof(hex));
	pthread_mutex_lock(&cache_lock);
	cached = build_id_cache__cached(hex);
	if (release)
		snapshot_cache_mark__release(save->mark, hex);
	else if (cached)
		snapshot_cache_mark__set(save->mark, hex, /*made=*/false);
	pthread_mutex_unlock(&cache_lock);

	if (release || (binary->fd < 0 && save->kind != SNAPSHOT_SAVE_KALLSYMS))
		return 0;
	return (cached ? 0 : add_entry(save, hex, name, binary->fd, addresses)) ?:
	       add_debug_file(save, hex, binary->debug_fd);
}

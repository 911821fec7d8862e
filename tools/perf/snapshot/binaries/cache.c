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

#include "util/symbol.h"
#include "util/util.h"
#include "snapshot/base/atomic-file.h"
#include "snapshot/binaries/cache.h"
#include "snapshot/binaries/jit-elf.h"

static u64 saved_bytes;

/* perf's own code for the cache expects to be alone in it. */
static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;

static int write_jit(const struct snapshot_save *save, int fd, const char *path)
{
	struct snapshot_atomic_file draft;
	int err = snapshot_atomic_file__open(&draft, path);
	FILE *out = err ? NULL : fdopen(fcntl(draft.fd, F_DUPFD_CLOEXEC, 0), "w");

	if (out) {
		err = snapshot_jit_elf__write(fd, save->size, &save->id, out);
		fclose(out);
	}
	err = err ?: out ? snapshot_atomic_file__name(&draft, path, true) : -errno;
	snapshot_atomic_file__close(&draft);
	return err;
}

/* A copy, and of no mode but 0600: a link would change with the file, and keep set-uid. */
static int write_copy(const struct snapshot_save *save, int fd, const char *path)
{
	struct build_id found = { };
	int err = snapshot_path__copy_start(fd, save->size, path);

	/* It has been written over in place since it was mapped. */
	if (!err && (filename__read_build_id(path, &found) <= 0 ||
		     memcmp(found.data, save->id.data, save->id.size))) {
		unlink(path);
		err = -ESTALE;
	}
	return err;
}

static int write_file(const struct snapshot_save *save, const char *hex, const char *name, int fd)
{
	const bool vdso = save->kind == SNAPSHOT_SAVE_VDSO;
	char path[PATH_MAX], *dir = build_id_cache__cachedir(hex, name, NULL, false, vdso);
	int err;

	if (!dir)
		return -ENOMEM;

	scnprintf(path, sizeof(path), "%s/%s", dir, vdso ? "vdso" : "elf");
	pthread_mutex_lock(&cache_lock);
	err = mkdir_p(dir, 0700) ? -errno : 0;
	pthread_mutex_unlock(&cache_lock);
	free(dir);
	return err ?: (save->kind == SNAPSHOT_SAVE_JIT ? write_jit : write_copy)(save, fd, path);
}

int snapshot_cache__save(const struct snapshot_save *save, const char *name, int fd)
{
	const bool kallsyms = save->kind == SNAPSHOT_SAVE_KALLSYMS;
	char hex[SBUILD_ID_SIZE];
	int err;

	build_id__snprintf(&save->id, hex, sizeof(hex));
	if (build_id_cache__cached(hex))
		return 0;
	if (__atomic_load_n(&saved_bytes, __ATOMIC_RELAXED) + save->size > SNAPSHOT_SAVE_MAX)
		return -EDQUOT;

	/* It becomes a path in the cache, and the name of a memfd can be anything. */
	if (strstr(name, "/.."))
		name = "/unnamed";
	err = kallsyms ? 0 : write_file(save, hex, name, fd);
	if (err)
		return err;

	/* With the file in its place, this has only the link left to make. */
	pthread_mutex_lock(&cache_lock);
	if (build_id_cache__add(hex, name, NULL, NULL, kallsyms, save->kind == SNAPSHOT_SAVE_VDSO,
				NULL, NULL))
		err = errno ? -errno : -EIO;
	pthread_mutex_unlock(&cache_lock);
	__atomic_add_fetch(&saved_bytes, save->size, __ATOMIC_RELAXED);
	return err;
}

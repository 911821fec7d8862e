// SPDX-License-Identifier: GPL-2.0
/* Putting files that are held open into the build-id cache. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "util/debug.h"
#include "util/symbol.h"
#include "util/util.h"
#include "snapshot/base/atomic-file.h"
#include "snapshot/binaries/cache.h"
#include "snapshot/binaries/jit-elf.h"

#define QUEUE_MAX	4096
#define NICE		10

struct job {
	struct list_head node;
	enum snapshot_save_kind kind;
	struct build_id id;
	char hex[SBUILD_ID_SIZE];
	int fd;
	u64 size;
	char name[];
};

static int write_jit(const struct job *job, const char *path)
{
	struct snapshot_atomic_file draft;
	int err = snapshot_atomic_file__open(&draft, path);
	FILE *out = err ? NULL : fdopen(fcntl(draft.fd, F_DUPFD_CLOEXEC, 0), "w");

	if (out) {
		err = snapshot_jit_elf__write(job->fd, job->size, &job->id, out);
		fclose(out);
	}
	err = err ?: out ? snapshot_atomic_file__name(&draft, path, true) : -errno;
	snapshot_atomic_file__close(&draft);
	return err;
}

/* A copy, and of no mode but 0600: a link would change with the file, and keep set-uid. */
static int write_copy(const struct job *job, const char *path)
{
	struct build_id found = { };
	int err = snapshot_path__copy_start(job->fd, job->size, path);

	/* It has been written over in place since it was mapped. */
	if (!err && (filename__read_build_id(path, &found) <= 0 ||
		     memcmp(found.data, job->id.data, job->id.size))) {
		unlink(path);
		err = -ESTALE;
	}
	return err;
}

/* With the file in its place, build_id_cache__add() has only the link left to make. */
static int save(const struct job *job)
{
	const bool vdso = job->kind == SNAPSHOT_SAVE_VDSO;
	char path[PATH_MAX], *dir;
	int err = 0;

	if (job->kind != SNAPSHOT_SAVE_KALLSYMS) {
		dir = build_id_cache__cachedir(job->hex, job->name, NULL, false, vdso);
		if (!dir)
			return -ENOMEM;

		scnprintf(path, sizeof(path), "%s/%s", dir, vdso ? "vdso" : "elf");
		if (mkdir_p(dir, 0700))
			err = -errno;
		else if (job->kind == SNAPSHOT_SAVE_JIT)
			err = write_jit(job, path);
		else
			err = write_copy(job, path);
		free(dir);
	}
	if (!err && build_id_cache__add(job->hex, job->name, NULL, NULL,
					job->kind == SNAPSHOT_SAVE_KALLSYMS, vdso, NULL, NULL))
		err = errno ? -errno : -EIO;
	return err;
}

static void try_save(struct snapshot_job_queue *queue, struct list_head *node)
{
	struct snapshot_cache *cache = container_of(queue, struct snapshot_cache, queue);
	const struct job *job = list_entry(node, struct job, node);
	int err;

	setpriority(PRIO_PROCESS, syscall(__NR_gettid), NICE);
	if (build_id_cache__cached(job->hex))
		return;

	err = cache->saved_bytes + job->size > SNAPSHOT_SAVE_MAX ? -EDQUOT : save(job);
	if (!err)
		cache->saved_bytes += job->size;
	else if (!cache->warned)
		pr_warning("Cannot save the symbols of %s in %s: %s; 'perf snapshot info' lists all that lack\n",
			   job->name, buildid_dir, strerror(-err));
	cache->warned |= err;
}

static void drop(struct job *job)
{
	list_del(&job->node);
	if (job->fd >= 0)
		close(job->fd);
	free(job);
}

static u64 drop_saved(struct snapshot_job_queue *queue)
{
	struct list_head *node = snapshot_job_queue__collect(queue);

	if (node)
		drop(list_entry(node, struct job, node));
	return SNAPSHOT_FOREVER;
}

static const struct snapshot_job_ops cache_ops = { "perf-cache", try_save, drop_saved };

int snapshot_cache__start(struct snapshot_cache *cache)
{
	char dir[PATH_MAX];

	/* mkdir_p() takes no relative path, and without a $HOME the default is one. */
	snapshot_path__absolute(dir, sizeof(dir), buildid_dir);
	set_buildid_dir(dir);

	*cache = (struct snapshot_cache){ };
	INIT_LIST_HEAD(&cache->gathered);
	return snapshot_job_queue__start(&cache->queue, &cache_ops);
}

void snapshot_cache__stop(struct snapshot_cache *cache)
{
	snapshot_job_queue__stop(&cache->queue, &cache->gathered);
}

static bool has_id(const struct list_head *node, const void *arg)
{
	const struct build_id *id = arg;

	return !memcmp(list_entry(node, struct job, node)->id.data, id->data, id->size);
}

static bool is_listed(struct snapshot_cache *cache, const struct build_id *id)
{
	const struct list_head *node;

	list_for_each(node, &cache->gathered) {
		if (has_id(node, id))
			return true;
	}
	return snapshot_job_queue__count(&cache->queue, has_id, id);
}

void snapshot_cache__gather(struct snapshot_cache *cache, enum snapshot_save_kind kind,
			    const struct build_id *id, const char *name, int fd, u64 size)
{
	struct job *job = NULL;
	size_t len;

	/* It becomes a path in the cache, and the name of a memfd can be anything. */
	if (strstr(name, "/.."))
		name = "/unnamed";
	len = strlen(name) + 1;

	if (cache->nr_gathered + snapshot_job_queue__count(&cache->queue, NULL, NULL) < QUEUE_MAX &&
	    !is_listed(cache, id))
		job = malloc(sizeof(*job) + len);
	if (!job)
		return;

	*job = (struct job){ .kind = kind, .id = *id, .size = size };
	job->fd = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0);
	build_id__snprintf(id, job->hex, sizeof(job->hex));
	memcpy(job->name, name, len);

	/* The file already points at a JIT's symbols, and they are nowhere else. */
	if (kind == SNAPSHOT_SAVE_JIT)
		list_add(&job->node, &cache->gathered);
	else
		list_add_tail(&job->node, &cache->gathered);
	cache->nr_gathered++;
}

void snapshot_cache__go(struct snapshot_cache *cache, bool wanted)
{
	struct job *job, *next;

	list_for_each_entry_safe(job, next, &cache->gathered, node) {
		if (wanted)
			snapshot_job_queue__add(&cache->queue, &job->node);
		else
			drop(job);
	}
	cache->nr_gathered = 0;
}

bool snapshot_cache__busy(struct snapshot_cache *cache)
{
	return cache->queue.ops && !snapshot_job_queue__idle(&cache->queue);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Symbols that outlive their process.
 *
 * Each executable mapping gets a build id, so that no reader takes another file
 * for it, and its file is held open for as long as the task history names it.
 * After a snapshot, the files of the processes in it go to the build-id cache.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "util/map.h"
#include "util/symbol.h"
#include "util/time-utils.h"
#include "util/vdso.h"
#include "snapshot/binaries/registry.h"

/* A sweep walks the whole history, so it is rare, and never over 0.02% of the time. */
#define SWEEP_NS	(10ULL * NSEC_PER_SEC)
#define SWEEP_DUTY	5000

/* Files whose ids are known, be they held or not. */
#define KNOWN_MAX	16384

#define JIT_LOOK_NS	NSEC_PER_SEC
#define JIT_MAP_MAX	(256 << 20)

static bool has_id(const struct perf_record_mmap2 *mmap2)
{
	return mmap2->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID;
}

static bool is_code(const struct perf_record_mmap2 *mmap2)
{
	return !(mmap2->header.misc & PERF_RECORD_MISC_MMAP_DATA);
}

static bool is_jit(const struct perf_record_mmap2 *mmap2)
{
	return is_code(mmap2) && !has_id(mmap2) && is_anon_memory(mmap2->filename);
}

static u64 device(const struct perf_record_mmap2 *mmap2)
{
	return (u64)mmap2->maj << 32 | mmap2->min;
}

static long id_key(const u8 *id)
{
	long key;

	memcpy(&key, id, sizeof(key));
	return key;
}

static void set_id(struct perf_record_mmap2 *mmap2, const struct build_id *id)
{
	memset(&mmap2->build_id_size, 0, sizeof(u32) + sizeof(mmap2->build_id));
	mmap2->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	mmap2->build_id_size = id->size;
	memcpy(mmap2->build_id, id->data, id->size);
}

static void set_name(struct perf_record_mmap2 *mmap2, size_t len)
{
	size_t padded = round_up(len + 1, sizeof(u64));

	memset(mmap2->filename + len, 0, padded - len);
	mmap2->header.size = offsetof(struct perf_record_mmap2, filename) + padded;
}

static struct snapshot_binary *find(const struct snapshot_registry *registry,
				    const struct perf_record_mmap2 *mmap2)
{
	struct snapshot_binary *binary;

	/* An anonymous mapping has no inode, which leaves room for our serial number. */
	if (is_jit(mmap2))
		return snapshot_id_map__find(&registry->by_serial, mmap2->ino_generation);

	if (has_id(mmap2)) {
		binary = snapshot_id_map__find(&registry->by_id, id_key(mmap2->build_id));
		return binary && !memcmp(binary->id.data, mmap2->build_id, binary->id.size) ?
		       binary : NULL;
	}
	binary = snapshot_id_map__find(&registry->by_inode, mmap2->ino);
	return binary && binary->inode == mmap2->ino && binary->device == device(mmap2) ? binary :
	       NULL;
}

static void unindex(struct hashmap *index, long key, const struct snapshot_binary *binary)
{
	if (snapshot_id_map__find(index, key) == binary)
		hashmap__delete(index, key, NULL, NULL);
}

static void release(struct snapshot_registry *registry, struct snapshot_binary *binary)
{
	unindex(&registry->by_id, id_key(binary->id.data), binary);
	unindex(&registry->by_inode, binary->inode, binary);
	unindex(&registry->by_serial, binary->serial, binary);
	unindex(&registry->by_pid, binary->pid, binary);
	if (!binary->serial && binary->fd >= 0)
		registry->held_bytes -= binary->st.st_size;
	registry->nr_held -= binary->fd >= 0 || binary->serial;
	registry->nr_known--;
	snapshot_binary__close(binary);
	list_del(&binary->node);
	free(binary);
}

static struct snapshot_binary *new_binary(struct snapshot_registry *registry)
{
	struct snapshot_binary *binary = registry->nr_known < KNOWN_MAX ? zalloc(sizeof(*binary)) :
					 NULL;

	if (binary) {
		binary->fd = -1;
		binary->tmp_fd = -1;
		list_add(&binary->node, &registry->binaries);
		registry->nr_known++;
	}
	return binary;
}

/* Past the caps a file is not held, but its build id is still known. */
static struct snapshot_binary *hold_file(struct snapshot_registry *registry,
					 const struct perf_record_mmap2 *mmap2)
{
	struct snapshot_binary *binary = new_binary(registry);

	if (!binary)
		return NULL;
	if (snapshot_binary__open_file(binary, mmap2)) {
		release(registry, binary);
		return NULL;
	}

	if (registry->save && registry->nr_held < registry->max_held &&
	    registry->held_bytes + binary->st.st_size <= SNAPSHOT_HELD_BYTES) {
		registry->nr_held++;
		registry->held_bytes += binary->st.st_size;
	} else {
		snapshot_binary__close(binary);
	}

	if (binary->id.size && !snapshot_id_map__find(&registry->by_id, id_key(binary->id.data)))
		hashmap__add(&registry->by_id, id_key(binary->id.data), binary);
	if (!has_id(mmap2)) {
		binary->inode = mmap2->ino;
		binary->device = device(mmap2);
		hashmap__set(&registry->by_inode, binary->inode, binary, NULL, NULL);
	}
	return binary;
}

/* Whether the inode still has the contents that were identified. */
static bool is_current(const struct snapshot_binary *binary, const struct perf_record_mmap2 *mmap2)
{
	struct stat st;

	if (binary->fd >= 0 ? fstat(binary->fd, &st) : stat(mmap2->filename, &st))
		return false;

	return st.st_ino == binary->st.st_ino && st.st_size == binary->st.st_size &&
	       !memcmp(&st.st_mtim, &binary->st.st_mtim, sizeof(st.st_mtim));
}

static void note_file(struct snapshot_registry *registry, struct perf_record_mmap2 *mmap2)
{
	struct snapshot_binary *binary = find(registry, mmap2);

	if (has_id(mmap2)) {
		if (!binary && registry->save)
			hold_file(registry, mmap2);
		return;
	}

	if (!binary || !is_current(binary, mmap2))
		binary = hold_file(registry, mmap2);
	if (binary && binary->id.size)
		set_id(mmap2, &binary->id);
}

static void note_jit(struct snapshot_registry *registry, struct perf_record_mmap2 *mmap2)
{
	struct snapshot_binary *binary = snapshot_id_map__find(&registry->by_pid, mmap2->pid);

	if (!binary && registry->nr_held < registry->max_held) {
		binary = new_binary(registry);
		if (!binary)
			return;

		registry->nr_held++;
		binary->serial = ++registry->serial;
		snapshot_binary__find_jit(binary, mmap2->pid);
		snapshot_binary__open_jit(binary);
		hashmap__add(&registry->by_pid, binary->pid, binary);
		hashmap__add(&registry->by_serial, binary->serial, binary);
	}
	mmap2->ino_generation = binary ? binary->serial : 0;
}

void snapshot_registry__note(struct snapshot_registry *registry, union perf_event *event)
{
	struct perf_record_mmap2 *mmap2 = &event->mmap2;

	/* The pid is about to be another program's. */
	if (event->header.type == PERF_RECORD_FORK && event->fork.pid == event->fork.tid)
		hashmap__delete(&registry->by_pid, event->fork.pid, NULL, NULL);

	if (event->header.type != PERF_RECORD_MMAP2 || !registry->build_ids || !is_code(mmap2))
		return;

	if (is_jit(mmap2)) {
		if (registry->save)
			note_jit(registry, mmap2);
	} else if (is_vdso_map(mmap2->filename)) {
		if (registry->vdso.id.size && (sizeof(long) == 4 || mmap2->start > UINT32_MAX))
			set_id(mmap2, &registry->vdso.id);
	} else if (mmap2->filename[0] == '/') {
		note_file(registry, mmap2);
	}
}

static int mark(void *arg, const union perf_event *event,
		const struct snapshot_stamp *stamp __maybe_unused)
{
	struct snapshot_binary *binary = NULL;

	if (event->header.type == PERF_RECORD_MMAP2)
		binary = find(arg, &event->mmap2);
	if (binary)
		binary->in_use = true;
	return 0;
}

void snapshot_registry__sweep(struct snapshot_registry *registry, snapshot_walk_fn walk,
			      void *history)
{
	struct snapshot_binary *binary, *next;
	struct hashmap_entry *entry;
	u64 now = rdclock();
	size_t bucket;

	if (now >= registry->next_jit_look) {
		hashmap__for_each_entry((&registry->by_pid), entry, bucket) {
			binary = entry->pvalue;
			if (binary->fd < 0)
				snapshot_binary__open_jit(binary);
		}
		registry->next_jit_look = now + JIT_LOOK_NS;
	}
	if (now < registry->next_sweep)
		return;

	walk(history, mark, registry);
	list_for_each_entry_safe(binary, next, &registry->binaries, node) {
		if (binary->in_use)
			binary->in_use = false;
		else
			release(registry, binary);
	}
	registry->next_sweep = now + max_t(u64, SWEEP_NS, (rdclock() - now) * SWEEP_DUTY);
}

/* The id stands for this much of this map in this run. */
static bool want_jit(struct snapshot_registry *registry, struct snapshot_binary *binary,
		     struct perf_record_mmap2 *mmap2)
{
	bool first = binary->wanted_in != registry->snapshot;

	if (first) {
		u32 words[BUILD_ID_SIZE / sizeof(u32)] = { };

		binary->wanted_in = registry->snapshot;
		binary->id.size = 0;
		if (!snapshot_binary__open_jit(binary) || !binary->st.st_size ||
		    binary->st.st_size > JIT_MAP_MAX)
			return false;

		memcpy(words, &registry->nonce, sizeof(registry->nonce));
		words[2] = binary->serial;
		words[3] = binary->st.st_size;
		words[4] = binary->st.st_mtim.tv_sec ^ binary->st.st_mtim.tv_nsec;
		build_id__init(&binary->id, (const u8 *)words, sizeof(words));
	}
	if (!binary->id.size)
		return false;

	/* Not under /tmp, where readers would take it for a map to parse. */
	set_name(mmap2, scnprintf(mmap2->filename, PATH_MAX, "/jit/perf-%d.map", binary->pid));
	set_id(mmap2, &binary->id);
	mmap2->pgoff = mmap2->start;
	mmap2->flags &= ~MAP_HUGETLB;
	if (first)
		snapshot_cache__gather(&registry->cache, SNAPSHOT_SAVE_JIT, &binary->id,
				       mmap2->filename, binary->fd, binary->st.st_size);
	return true;
}

static bool want_file(struct snapshot_registry *registry, struct snapshot_binary *binary,
		      struct perf_record_mmap2 *mmap2)
{
	size_t len = snapshot_path_length(mmap2->filename);
	struct stat st;

	/* With no id to check, readers would take whatever has its name now. */
	if (!binary->id.size) {
		if (binary->fd < 0 || fstat(binary->fd, &st) || st.st_nlink || len > PATH_MAX - 16)
			return false;

		set_name(mmap2, len + scnprintf(mmap2->filename + len, 16, " (deleted)"));
		return true;
	}

	/* A data mapping of it gets the id here, so that an unwinder sees one file. */
	set_id(mmap2, &binary->id);
	set_name(mmap2, len);
	if (binary->wanted_in != registry->snapshot && binary->fd >= 0)
		snapshot_cache__gather(&registry->cache, SNAPSHOT_SAVE_BINARY, &binary->id,
				       mmap2->filename, binary->fd, binary->st.st_size);
	binary->wanted_in = registry->snapshot;
	return true;
}

bool snapshot_registry__want(struct snapshot_registry *registry,
			     const struct perf_record_mmap2 *mmap2,
			     struct perf_record_mmap2 *rewritten)
{
	struct snapshot_binary *binary = find(registry, mmap2);

	if (!binary || mmap2->header.size > sizeof(*rewritten))
		return false;

	memcpy(rewritten, mmap2, mmap2->header.size);
	return binary->serial ? want_jit(registry, binary, rewritten) :
				want_file(registry, binary, rewritten);
}

void snapshot_registry__save(struct snapshot_registry *registry, bool written)
{
	struct snapshot_cache *cache = &registry->cache;
	const struct snapshot_binary *vdso = &registry->vdso;

	registry->snapshot++;
	if (!registry->save)
		return;

	if (vdso->id.size)
		snapshot_cache__gather(cache, SNAPSHOT_SAVE_VDSO, &vdso->id, DSO__NAME_VDSO,
				       vdso->fd, vdso->st.st_size);
	if (registry->kernel.size)
		snapshot_cache__gather(cache, SNAPSHOT_SAVE_KALLSYMS, &registry->kernel,
				       "[kernel.kallsyms]", -1, 0);
	snapshot_cache__go(cache, written);
}

bool snapshot_registry__saving(struct snapshot_registry *registry)
{
	return snapshot_cache__busy(&registry->cache);
}

int snapshot_registry__init(struct snapshot_registry *registry, bool build_ids, bool save,
			    bool kernel, unsigned int spare_fds)
{
	/* A JIT takes two descriptors, and the cache thread a duplicate. */
	*registry = (struct snapshot_registry){
		.build_ids = build_ids,
		.save = build_ids && save,
		.max_held = min_t(unsigned int, SNAPSHOT_HELD_MAX, spare_fds / 3),
		.vdso = { .fd = -1, .tmp_fd = -1 },
		.snapshot = 1,
		.next_sweep = rdclock() + SWEEP_NS,
	};
	INIT_LIST_HEAD(&registry->binaries);
	snapshot_id_map__init(&registry->by_id);
	snapshot_id_map__init(&registry->by_inode);
	snapshot_id_map__init(&registry->by_serial);
	snapshot_id_map__init(&registry->by_pid);
	if (!registry->save)
		return 0;

	if (getrandom(&registry->nonce, sizeof(registry->nonce), GRND_NONBLOCK) < 0)
		registry->nonce = rdclock() ^ (u64)getpid() << 40;
	snapshot_binary__open_vdso(&registry->vdso);
	if (kernel && sysfs__read_build_id("/sys/kernel/notes", &registry->kernel) < 0)
		registry->kernel.size = 0;
	return snapshot_cache__start(&registry->cache);
}

void snapshot_registry__exit(struct snapshot_registry *registry)
{
	struct snapshot_binary *binary, *next;

	if (!registry->snapshot)
		return;

	snapshot_cache__stop(&registry->cache);
	list_for_each_entry_safe(binary, next, &registry->binaries, node)
		release(registry, binary);
	snapshot_binary__close(&registry->vdso);
	hashmap__clear(&registry->by_id);
	hashmap__clear(&registry->by_inode);
	hashmap__clear(&registry->by_serial);
	hashmap__clear(&registry->by_pid);
}

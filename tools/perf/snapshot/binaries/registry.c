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

static struct snapshot_held *find(const struct snapshot_symbols *symbols,
				  const struct perf_record_mmap2 *mmap2)
{
	struct snapshot_held *held;

	/* An anonymous mapping has no inode, which leaves room for our serial number. */
	if (is_jit(mmap2))
		return snapshot_table__find(&symbols->by_serial, mmap2->ino_generation);

	if (has_id(mmap2)) {
		held = snapshot_table__find(&symbols->by_id, id_key(mmap2->build_id));
		return held && !memcmp(held->id.data, mmap2->build_id, held->id.size) ? held : NULL;
	}
	held = snapshot_table__find(&symbols->by_inode, mmap2->ino);
	return held && held->inode == mmap2->ino && held->device == device(mmap2) ? held : NULL;
}

static void unindex(struct hashmap *index, long key, const struct snapshot_held *held)
{
	if (snapshot_table__find(index, key) == held)
		hashmap__delete(index, key, NULL, NULL);
}

static void release(struct snapshot_symbols *symbols, struct snapshot_held *held)
{
	unindex(&symbols->by_id, id_key(held->id.data), held);
	unindex(&symbols->by_inode, held->inode, held);
	unindex(&symbols->by_serial, held->serial, held);
	unindex(&symbols->by_pid, held->pid, held);
	if (!held->serial && held->fd >= 0)
		symbols->held_bytes -= held->st.st_size;
	symbols->nr_held -= held->fd >= 0 || held->serial;
	symbols->nr_known--;
	snapshot_held__close(held);
	list_del(&held->node);
	free(held);
}

static struct snapshot_held *new_held(struct snapshot_symbols *symbols)
{
	struct snapshot_held *held = symbols->nr_known < KNOWN_MAX ? zalloc(sizeof(*held)) : NULL;

	if (held) {
		held->fd = -1;
		held->tmp_fd = -1;
		list_add(&held->node, &symbols->held);
		symbols->nr_known++;
	}
	return held;
}

/* Past the caps a file is not held, but its build id is still known. */
static struct snapshot_held *hold_file(struct snapshot_symbols *symbols,
				       const struct perf_record_mmap2 *mmap2)
{
	struct snapshot_held *held = new_held(symbols);

	if (!held)
		return NULL;
	if (snapshot_held__open_file(held, mmap2)) {
		release(symbols, held);
		return NULL;
	}

	if (symbols->save && symbols->nr_held < symbols->max_held &&
	    symbols->held_bytes + held->st.st_size <= SNAPSHOT_HELD_BYTES) {
		symbols->nr_held++;
		symbols->held_bytes += held->st.st_size;
	} else {
		snapshot_held__close(held);
	}

	if (held->id.size && !snapshot_table__find(&symbols->by_id, id_key(held->id.data)))
		hashmap__add(&symbols->by_id, id_key(held->id.data), held);
	if (!has_id(mmap2)) {
		held->inode = mmap2->ino;
		held->device = device(mmap2);
		hashmap__set(&symbols->by_inode, held->inode, held, NULL, NULL);
	}
	return held;
}

/* Whether the inode still has the contents that were identified. */
static bool is_current(const struct snapshot_held *held, const struct perf_record_mmap2 *mmap2)
{
	struct stat st;

	if (held->fd >= 0 ? fstat(held->fd, &st) : stat(mmap2->filename, &st))
		return false;

	return st.st_ino == held->st.st_ino && st.st_size == held->st.st_size &&
	       !memcmp(&st.st_mtim, &held->st.st_mtim, sizeof(st.st_mtim));
}

static void note_file(struct snapshot_symbols *symbols, struct perf_record_mmap2 *mmap2)
{
	struct snapshot_held *held = find(symbols, mmap2);

	if (has_id(mmap2)) {
		if (!held && symbols->save)
			hold_file(symbols, mmap2);
		return;
	}

	if (!held || !is_current(held, mmap2))
		held = hold_file(symbols, mmap2);
	if (held && held->id.size)
		set_id(mmap2, &held->id);
}

static void note_jit(struct snapshot_symbols *symbols, struct perf_record_mmap2 *mmap2)
{
	struct snapshot_held *held = snapshot_table__find(&symbols->by_pid, mmap2->pid);

	if (!held && symbols->nr_held < symbols->max_held) {
		held = new_held(symbols);
		if (!held)
			return;

		symbols->nr_held++;
		held->serial = ++symbols->serial;
		snapshot_held__find_jit(held, mmap2->pid);
		snapshot_held__open_jit(held);
		hashmap__add(&symbols->by_pid, held->pid, held);
		hashmap__add(&symbols->by_serial, held->serial, held);
	}
	mmap2->ino_generation = held ? held->serial : 0;
}

/* See each sideband record before the history does. A mapping may be changed, not resized. */
void snapshot_symbols__note(struct snapshot_symbols *symbols, union perf_event *event)
{
	struct perf_record_mmap2 *mmap2 = &event->mmap2;

	/* The pid is about to be another program's. */
	if (event->header.type == PERF_RECORD_FORK && event->fork.pid == event->fork.tid)
		hashmap__delete(&symbols->by_pid, event->fork.pid, NULL, NULL);

	if (event->header.type != PERF_RECORD_MMAP2 || !symbols->build_ids || !is_code(mmap2))
		return;

	if (is_jit(mmap2)) {
		if (symbols->save)
			note_jit(symbols, mmap2);
	} else if (is_vdso_map(mmap2->filename)) {
		if (symbols->vdso.id.size && (sizeof(long) == 4 || mmap2->start > UINT32_MAX))
			set_id(mmap2, &symbols->vdso.id);
	} else if (mmap2->filename[0] == '/') {
		note_file(symbols, mmap2);
	}
}

static int mark(void *arg, const union perf_event *event,
		const struct snapshot_stamp *stamp __maybe_unused)
{
	struct snapshot_held *held = NULL;

	if (event->header.type == PERF_RECORD_MMAP2)
		held = find(arg, &event->mmap2);
	if (held)
		held->in_use = true;
	return 0;
}

/* Now and then: open the maps that JITs have made since, and let go of what is not named. */
void snapshot_symbols__sweep(struct snapshot_symbols *symbols, snapshot_walk_fn walk, void *history)
{
	struct snapshot_held *held, *next;
	struct hashmap_entry *entry;
	u64 now = rdclock();
	size_t bucket;

	if (now >= symbols->next_jit_look) {
		hashmap__for_each_entry((&symbols->by_pid), entry, bucket) {
			held = entry->pvalue;
			if (held->fd < 0)
				snapshot_held__open_jit(held);
		}
		symbols->next_jit_look = now + JIT_LOOK_NS;
	}
	if (now < symbols->next_sweep)
		return;

	walk(history, mark, symbols);
	list_for_each_entry_safe(held, next, &symbols->held, node) {
		if (held->in_use)
			held->in_use = false;
		else
			release(symbols, held);
	}
	symbols->next_sweep = now + max_t(u64, SWEEP_NS, (rdclock() - now) * SWEEP_DUTY);
}

/* The id stands for this much of this map in this run. */
static bool want_jit(struct snapshot_symbols *symbols, struct snapshot_held *held,
		     struct perf_record_mmap2 *mmap2)
{
	bool first = held->wanted_in != symbols->snapshot;

	if (first) {
		u32 words[BUILD_ID_SIZE / sizeof(u32)] = { };

		held->wanted_in = symbols->snapshot;
		held->id.size = 0;
		if (!snapshot_held__open_jit(held) || !held->st.st_size ||
		    held->st.st_size > JIT_MAP_MAX)
			return false;

		memcpy(words, &symbols->nonce, sizeof(symbols->nonce));
		words[2] = held->serial;
		words[3] = held->st.st_size;
		words[4] = held->st.st_mtim.tv_sec ^ held->st.st_mtim.tv_nsec;
		build_id__init(&held->id, (const u8 *)words, sizeof(words));
	}
	if (!held->id.size)
		return false;

	/* Not under /tmp, where readers would take it for a map to parse. */
	set_name(mmap2, scnprintf(mmap2->filename, PATH_MAX, "/jit/perf-%d.map", held->pid));
	set_id(mmap2, &held->id);
	mmap2->pgoff = mmap2->start;
	mmap2->flags &= ~MAP_HUGETLB;
	if (first)
		snapshot_saver__gather(&symbols->saver, SNAPSHOT_SAVE_JIT, &held->id,
				       mmap2->filename, held->fd, held->st.st_size);
	return true;
}

static bool want_file(struct snapshot_symbols *symbols, struct snapshot_held *held,
		      struct perf_record_mmap2 *mmap2)
{
	size_t len = snapshot_path_length(mmap2->filename);
	struct stat st;

	/* With no id to check, readers would take whatever has its name now. */
	if (!held->id.size) {
		if (held->fd < 0 || fstat(held->fd, &st) || st.st_nlink || len > PATH_MAX - 16)
			return false;

		set_name(mmap2, len + scnprintf(mmap2->filename + len, 16, " (deleted)"));
		return true;
	}

	/* A data mapping of it gets the id here, so that an unwinder sees one file. */
	set_id(mmap2, &held->id);
	set_name(mmap2, len);
	if (held->wanted_in != symbols->snapshot && held->fd >= 0)
		snapshot_saver__gather(&symbols->saver, SNAPSHOT_SAVE_BINARY, &held->id,
				       mmap2->filename, held->fd, held->st.st_size);
	held->wanted_in = symbols->snapshot;
	return true;
}

/* @mmap2 is going into a snapshot. Returns whether @rewritten is to go in its stead. */
bool snapshot_symbols__want(struct snapshot_symbols *symbols, const struct perf_record_mmap2 *mmap2,
			    struct perf_record_mmap2 *rewritten)
{
	struct snapshot_held *held = find(symbols, mmap2);

	if (!held || mmap2->header.size > sizeof(*rewritten))
		return false;

	memcpy(rewritten, mmap2, mmap2->header.size);
	return held->serial ? want_jit(symbols, held, rewritten) :
			      want_file(symbols, held, rewritten);
}

/* The snapshot is complete, or has failed. For the thread that called snapshot_symbols__want(). */
void snapshot_symbols__save(struct snapshot_symbols *symbols, bool written)
{
	struct snapshot_saver *saver = &symbols->saver;
	const struct snapshot_held *vdso = &symbols->vdso;

	symbols->snapshot++;
	if (!symbols->save)
		return;

	if (vdso->id.size)
		snapshot_saver__gather(saver, SNAPSHOT_SAVE_VDSO, &vdso->id, DSO__NAME_VDSO,
				       vdso->fd, vdso->st.st_size);
	if (symbols->kernel.size)
		snapshot_saver__gather(saver, SNAPSHOT_SAVE_KALLSYMS, &symbols->kernel,
				       "[kernel.kallsyms]", -1, 0);
	snapshot_saver__go(saver, written);
}

bool snapshot_symbols__saving(struct snapshot_symbols *symbols)
{
	return snapshot_saver__busy(&symbols->saver);
}

/* @kernel: its symbols can be read, and are needed. */
int snapshot_symbols__init(struct snapshot_symbols *symbols, bool build_ids, bool save,
			   bool kernel, unsigned int spare_fds)
{
	/* A JIT takes two descriptors, and the saver a duplicate. */
	*symbols = (struct snapshot_symbols){
		.build_ids = build_ids,
		.save = build_ids && save,
		.max_held = min_t(unsigned int, SNAPSHOT_HELD_MAX, spare_fds / 3),
		.vdso = { .fd = -1, .tmp_fd = -1 },
		.snapshot = 1,
		.next_sweep = rdclock() + SWEEP_NS,
	};
	INIT_LIST_HEAD(&symbols->held);
	snapshot_table__init(&symbols->by_id);
	snapshot_table__init(&symbols->by_inode);
	snapshot_table__init(&symbols->by_serial);
	snapshot_table__init(&symbols->by_pid);
	if (!symbols->save)
		return 0;

	if (getrandom(&symbols->nonce, sizeof(symbols->nonce), GRND_NONBLOCK) < 0)
		symbols->nonce = rdclock() ^ (u64)getpid() << 40;
	snapshot_held__open_vdso(&symbols->vdso);
	if (kernel && sysfs__read_build_id("/sys/kernel/notes", &symbols->kernel) < 0)
		symbols->kernel.size = 0;
	return snapshot_saver__start(&symbols->saver);
}

/* Waits for the saver. */
void snapshot_symbols__exit(struct snapshot_symbols *symbols)
{
	struct snapshot_held *held, *next;

	if (!symbols->snapshot)
		return;

	snapshot_saver__stop(&symbols->saver);
	list_for_each_entry_safe(held, next, &symbols->held, node)
		release(symbols, held);
	snapshot_held__close(&symbols->vdso);
	hashmap__clear(&symbols->by_id);
	hashmap__clear(&symbols->by_inode);
	hashmap__clear(&symbols->by_serial);
	hashmap__clear(&symbols->by_pid);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Symbols that outlive their process.
 *
 * Each executable mapping gets a build id, so that no reader takes another file
 * for it. The holder keeps its file, or that file's names, for the snapshots to come.
 * After a snapshot, the files of the processes in it go to the build-id cache.
 *
 * The holder answers late, or never. So a record without a build id only gets a tag, in
 * place of its inode's generation, and the id is put in when a snapshot is written.
 */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/sysmacros.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include "util/debug.h"
#include "util/map.h"
#include "util/symbol.h"
#include "util/time-utils.h"
#include "util/util.h"
#include "util/vdso.h"
#include "snapshot/base/escape.h"
#include "snapshot/binaries/jit-map.h"
#include "snapshot/binaries/registry-entry.h"

#define SWEEP_NS	(10ULL * NSEC_PER_SEC)
#define RESTART_NS	(10ULL * NSEC_PER_SEC)

/* A file that has only an inode to go by may have been rewritten. It is read this often. */
#define REOPEN_NS	(250 * NSEC_PER_MSEC)

/* Files whose ids are known, be they held or not. */
#define KNOWN_MAX	16384

/* Most code in anonymous memory never gets a map, so the looks for one grow rare. */
#define JIT_LOOK_NS	NSEC_PER_SEC
#define JIT_BACKOFF	16

static u64 device(const struct perf_record_mmap2 *mmap2)
{
	return makedev(mmap2->maj, mmap2->min);
}

static long id_key(const u8 *id)
{
	long key;

	memcpy(&key, id, sizeof(key));
	return key;
}

static struct binary *find_by_id(const struct snapshot_registry *registry, const u8 *id)
{
	struct binary *binary = snapshot_id_map__find(&registry->by_id, id_key(id));

	return binary && !memcmp(binary->key.data, id, binary->key.size) ? binary : NULL;
}

/* A JIT's tag is its serial number. A file's is the time at which it was noted. */
struct binary *snapshot_registry__find(const struct snapshot_registry *registry,
				       const struct perf_record_mmap2 *mmap2)
{
	struct binary *binary;

	if (is_jit(mmap2))
		return snapshot_id_map__find(&registry->by_serial, mmap2->ino_generation);
	if (has_id(mmap2))
		return find_by_id(registry, mmap2->build_id);

	binary = snapshot_id_map__find(&registry->by_inode, mmap2->ino);
	for (struct binary *oldest = NULL; ; binary = binary->older) {
		if (!binary)
			return oldest;
		if (binary->inode != mmap2->ino || binary->device != device(mmap2))
			continue;
		if (binary->born <= mmap2->ino_generation)
			return binary;

		/* A file's data is mapped a moment before its code. */
		oldest = is_code(mmap2) ? NULL : binary;
	}
}

/* A memfd's tag is a file's. A JIT that is younger than that has only the same pid. */
struct binary *snapshot_registry__find_jit(const struct snapshot_registry *registry,
					   const struct perf_record_mmap2 *mmap2)
{
	struct binary *jit = is_memfd(mmap2) ?
			     snapshot_id_map__find(&registry->by_pid, mmap2->pid) : NULL;

	return jit && jit->born <= mmap2->ino_generation ? jit : NULL;
}

struct snapshot_holder_request *snapshot_binary__request(const struct binary *binary,
							 enum snapshot_holder_op op,
							 struct snapshot_holder_request *request)
{
	memset(request, 0, offsetof(typeof(*request), mmap2));
	request->op = op;
	request->mapped_at = UINT64_MAX;
	if (!binary)
		return request;

	request->serial = binary->serial;
	request->queue = binary->queue;
	request->mapped_at = binary->mapped_at;
	request->save.kind = binary->jit ? SNAPSHOT_SAVE_JIT : SNAPSHOT_SAVE_BINARY;
	request->save.id = *id_of(binary);
	return request;
}

void snapshot_registry__ask(struct snapshot_registry *registry, struct binary *binary,
			    enum snapshot_holder_op op, const struct perf_record_mmap2 *mmap2)
{
	struct snapshot_holder_request request;

	snapshot_binary__request(binary, op, &request);
	if (snapshot_holder_client__make(&request, mmap2, &registry->holder.unsent) &&
	    op != SNAPSHOT_HOLDER_CLOSE && !binary->replies++)
		binary->asked = rdclock();
	snapshot_holder_client__flush(&registry->holder);
}

static void unindex(struct hashmap *index, long key, const struct binary *binary)
{
	if (snapshot_id_map__find(index, key) == binary)
		hashmap__delete(index, key, NULL, NULL);
}

static void release(struct snapshot_registry *registry, struct binary *binary)
{
	struct binary *newer = snapshot_id_map__find(&registry->by_inode, binary->inode);

	if (newer == binary && binary->older)
		hashmap__set(&registry->by_inode, binary->inode, binary->older, NULL, NULL);
	for (; newer; newer = newer->older) {
		if (newer->older == binary)
			newer->older = binary->older;
	}
	unindex(&registry->by_inode, binary->inode, binary);
	unindex(&registry->by_id, id_key(binary->key.data), binary);
	unindex(&registry->by_serial, binary->serial, binary);
	unindex(&registry->by_pid, binary->pid, binary);

	if (binary->held || binary->jit)
		snapshot_registry__ask(registry, binary, SNAPSHOT_HOLDER_CLOSE, NULL);
	registry->nr_known--;
	list_del(&binary->node);
	free(binary);
}

static bool is_alive(pid_t pid)
{
	/* EPERM also means that the process exists. */
	return !kill(pid, 0) || errno != ESRCH;
}

static bool is_busy(const struct binary *binary)
{
	return binary->replies || binary->saves || binary->wanted_in;
}

/* What was mapped longest ago, by a process that has ended. */
static struct binary *least_needed(struct snapshot_registry *registry)
{
	struct binary *binary, *next, *found = NULL;
	LIST_HEAD(alive);

	list_for_each_entry_safe(binary, next, &registry->binaries, node) {
		if (!is_busy(binary) && !binary->held && !is_alive(binary->pid)) {
			found = binary;
			break;
		}
		list_move_tail(&binary->node, &alive);
	}
	list_splice_tail(&alive, &registry->binaries);
	return found;
}

/* Until its file system is known, its directory stands for that. */
u64 snapshot_mapping__queue(const struct perf_record_mmap2 *mmap2)
{
	const char *end = strrchr(mmap2->filename, '/');
	u64 hash = 0;

	for (const char *c = mmap2->filename; has_id(mmap2) && c < end; c++)
		hash = hash * 31 + *c;
	return has_id(mmap2) ? hash : device(mmap2);
}

static struct binary *new_binary(struct snapshot_registry *registry,
				 const struct perf_record_mmap2 *mmap2)
{
	struct binary *binary = registry->nr_known < KNOWN_MAX ? NULL : least_needed(registry);

	if (binary)
		release(registry, binary);
	binary = registry->nr_known < KNOWN_MAX ? zalloc(sizeof(*binary)) : NULL;
	if (!binary)
		return NULL;

	binary->serial = ++registry->serial;
	binary->queue = snapshot_mapping__queue(mmap2);
	binary->pid = mmap2->pid;
	binary->born = rdclock();
	hashmap__add(&registry->by_serial, binary->serial, binary);
	list_add_tail(&binary->node, &registry->binaries);
	registry->nr_known++;
	return binary;
}

static void index_by_id(struct snapshot_registry *registry, struct binary *binary, const u8 *id,
			size_t size)
{
	if (size && !binary->key.size && !hashmap__add(&registry->by_id, id_key(id), binary))
		build_id__init(&binary->key, id, size);
}

static void open_file(struct snapshot_registry *registry, struct binary *binary,
		      const struct perf_record_mmap2 *mmap2)
{
	binary->pid = mmap2->pid;
	snapshot_registry__ask(registry, binary,
			       registry->save ? SNAPSHOT_HOLDER_OPEN : SNAPSHOT_HOLDER_IDENTIFY,
			       mmap2);
}

struct binary *snapshot_registry__note_by_id(struct snapshot_registry *registry,
					     const struct perf_record_mmap2 *mmap2)
{
	struct binary *binary = snapshot_registry__find(registry, mmap2);

	if (binary) {
		list_move_tail(&binary->node, &registry->binaries);
		if (!binary->held && !binary->replies && rdclock() > binary->asked + REOPEN_NS)
			open_file(registry, binary, mmap2);
		return binary;
	}

	binary = new_binary(registry, mmap2);
	if (binary) {
		index_by_id(registry, binary, mmap2->build_id, mmap2->build_id_size);
		open_file(registry, binary, mmap2);
	}
	return binary;
}

static void note_by_inode(struct snapshot_registry *registry, struct perf_record_mmap2 *mmap2,
			  u64 wall_time)
{
	struct binary *binary = snapshot_registry__find(registry, mmap2);

	if (binary)
		list_move_tail(&binary->node, &registry->binaries);
	if (binary && (binary->replies || mmap2->ino_generation < binary->asked + REOPEN_NS))
		return;

	binary = new_binary(registry, mmap2);
	if (!binary)
		return;

	binary->born = mmap2->ino_generation;
	binary->mapped_at = wall_time;
	binary->inode = mmap2->ino;
	binary->device = device(mmap2);
	hashmap__set(&registry->by_inode, binary->inode, binary, NULL, &binary->older);
	open_file(registry, binary, mmap2);
}

/* Returns its serial number, or 0. */
static u64 note_jit(struct snapshot_registry *registry, const struct perf_record_mmap2 *mmap2)
{
	struct binary *binary = snapshot_id_map__find(&registry->by_pid, mmap2->pid);

	if (!binary && registry->save) {
		binary = new_binary(registry, mmap2);
		if (binary) {
			binary->jit = true;
			hashmap__add(&registry->by_pid, binary->pid, binary);
			snapshot_registry__ask(registry, binary, SNAPSHOT_HOLDER_OPEN_JIT, mmap2);
		}
	}
	return binary ? binary->serial : 0;
}

static void note_mapping(struct snapshot_registry *registry, struct perf_record_mmap2 *mmap2,
			 const struct snapshot_clock *clock, u64 time)
{
	const struct build_id *vdso = &registry->holder.vdso;

	/* /proc has the names that a process has given to its anonymous memory. */
	if (is_code(mmap2) && strstarts(mmap2->filename, "[anon"))
		strcpy(mmap2->filename, ANON);
	if (is_memfd(mmap2))
		note_jit(registry, mmap2);

	if (is_jit(mmap2)) {
		mmap2->ino_generation = note_jit(registry, mmap2);
	} else if (is_vdso_map(mmap2->filename)) {
		/* A 32-bit task, whose addresses are below 4 GiB, has another vdso than ours. */
		if (registry->save && vdso->size &&
		    (sizeof(long) == 4 || mmap2->start > UINT32_MAX))
			set_id(mmap2, vdso);
	} else if (has_id(mmap2)) {
		if (registry->save && is_code(mmap2))
			snapshot_registry__note_by_id(registry, mmap2);
	} else if (mmap2->filename[0] == '/') {
		mmap2->ino_generation = rdclock();
		if (is_code(mmap2))
			note_by_inode(registry, mmap2, snapshot_clock__to_wall(clock, time));
	}
}

void snapshot_registry__note(struct snapshot_registry *registry, union perf_event *event,
			     const struct snapshot_clock *clock, u64 time)
{
	if (!registry->build_ids)
		return;

	mutex_lock(&registry->lock);
	/* The pid is about to be another program's. */
	if (event->header.type == PERF_RECORD_FORK && event->fork.pid == event->fork.tid)
		hashmap__delete(&registry->by_pid, event->fork.pid, NULL, NULL);
	if (event->header.type == PERF_RECORD_MMAP2)
		note_mapping(registry, &event->mmap2, clock, time);
	mutex_unlock(&registry->lock);
}

bool snapshot_registry__identify(struct snapshot_registry *registry,
				 struct perf_record_mmap2 *mmap2)
{
	const struct binary *binary;
	bool known;

	if (has_id(mmap2) || mmap2->filename[0] != '/' || is_jit(mmap2))
		return true;

	mutex_lock(&registry->lock);
	binary = snapshot_registry__find(registry, mmap2);
	known = !binary || !binary->replies;
	if (binary && id_of(binary)->size)
		set_id(mmap2, id_of(binary));
	mutex_unlock(&registry->lock);
	return known;
}

/* Whether @binary has turned out to be what its inode was before. */
static bool is_unchanged(const struct binary *binary)
{
	const struct binary *older = binary->older;

	if (!older || older->inode != binary->inode || older->device != binary->device)
		return false;
	/* One that is held is in use, so no other can have got its inode. */
	if (!binary->state.found)
		return older->held || !older->state.found;

	return older->state.found && older->held >= binary->held &&
	       !memcmp(older->state.id.data, binary->state.id.data, BUILD_ID_SIZE);
}

static void take_reply(struct snapshot_registry *registry, struct binary *binary,
		       const struct snapshot_holder_reply *reply)
{
	const bool first = reply->op == SNAPSHOT_HOLDER_OPEN ||
			   reply->op == SNAPSHOT_HOLDER_IDENTIFY;
	const bool opened = first || reply->op == SNAPSHOT_HOLDER_OPEN_AGAIN;
	const bool at_rest = reply->state.mtime == binary->state.mtime;

	binary->replies--;
	if (reply->op == SNAPSHOT_HOLDER_TABLES || reply->op == SNAPSHOT_HOLDER_NAMES)
		return;

	if (reply->state.found || binary->jit)
		binary->state = reply->state;
	else if (!opened)
		binary->state.deleted = true;
	if (opened)
		binary->held = reply->state.held;
	if (!binary->replies && !binary->saves && reply->state.found)
		binary->queue = reply->state.device;

	if (binary->saved_at && at_rest && binary->state.mtime != binary->saved_mtime)
		snapshot_registry__save_again(registry, binary);

	if (reply->state.ended && !reply->state.found && !binary->replies) {
		release(registry, binary);
	} else if (first && !binary->saves && is_unchanged(binary)) {
		binary->older->asked = binary->asked;
		binary->older->pid = binary->pid;
		release(registry, binary);
	} else {
		index_by_id(registry, binary, binary->state.id.data, binary->state.id.size);
	}
}

static const char *why_unsaved(int err)
{
	if (err == -EDQUOT)
		return "over its quota, which --snapshot-cache or --snapshot-quota sets";
	return err == -ENOSPC ? "the disk is nearly full" : strerror(-err);
}

/* A file that was gone before it could be opened is no fault of the cache's. */
static void take_saved(struct snapshot_registry *registry, struct binary *binary,
		       const struct snapshot_holder_reply *reply)
{
	registry->nr_saving--;
	registry->saving_moved = rdclock();
	if (binary) {
		binary->saves--;
		binary->cached = !reply->err;
		binary->uncached = reply->err;
	}
	if (!reply->err || reply->err == -ENOENT || registry->warned)
		return;

	registry->warned = true;
	pr_warning("Cannot save the symbols of %s in %s: %s; 'perf snapshot info' lists all that lack\n",
		   snapshot_escaped(reply->name).s, buildid_dir, why_unsaved(reply->err));
}

void snapshot_registry__take_replies(struct snapshot_registry *registry)
{
	struct snapshot_holder_reply reply;

	while (snapshot_holder_client__receive(&registry->holder, &reply)) {
		struct binary *binary = snapshot_id_map__find(&registry->by_serial, reply.serial);

		if (reply.op == SNAPSHOT_HOLDER_SAVING)
			registry->saving_moved = rdclock();
		else if (reply.op == SNAPSHOT_HOLDER_SAVE)
			take_saved(registry, binary, &reply);
		else if (binary && reply.op == SNAPSHOT_HOLDER_LET_GO)
			binary->held = false;
		else if (binary)
			take_reply(registry, binary, &reply);
	}
	snapshot_holder_client__flush(&registry->holder);
}

void snapshot_registry__poll(struct snapshot_registry *registry)
{
	mutex_lock(&registry->lock);
	snapshot_registry__take_replies(registry);
	mutex_unlock(&registry->lock);
}

static int mark(void *arg, const union perf_event *event,
		const struct snapshot_stamp *stamp __maybe_unused)
{
	const struct perf_record_mmap2 *mmap2 = &event->mmap2;
	struct snapshot_registry *registry = arg;
	struct binary *binary;

	if (event->header.type != PERF_RECORD_MMAP2)
		return 0;

	binary = snapshot_registry__find(registry, mmap2);
	if (binary)
		binary->in_use = true;

	/* It was closed with one process, and the store may drop it while another runs. */
	if (binary && registry->save && id_of(binary)->size && !binary->held && !binary->replies &&
	    is_code(mmap2) && is_alive(mmap2->pid))
		snapshot_registry__ask(registry, binary, SNAPSHOT_HOLDER_OPEN_AGAIN, mmap2);

	binary = snapshot_registry__find_jit(registry, mmap2);
	if (binary)
		binary->in_use = true;
	return 0;
}

static void look_for_maps(struct snapshot_registry *registry, u64 now)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry((&registry->by_pid), entry, bucket) {
		struct binary *jit = entry->pvalue;
		const u64 pause = min((now - jit->born) / JIT_BACKOFF, (u64)SWEEP_NS);

		/* A map may yet be written for the last snapshot. */
		if (now > jit->saved_at + SNAPSHOT_JIT_LATE_SECONDS * (u64)NSEC_PER_SEC)
			jit->saved_at = 0;
		if (!jit->replies && (jit->saved_at || now - jit->asked > pause) &&
		    !(jit->state.ended && jit->state.mtime == jit->saved_mtime))
			snapshot_registry__ask(registry, jit, SNAPSHOT_HOLDER_LOOK, NULL);
	}
}

/* No reply is due any more. The sweep that follows has the files that are in use opened again. */
static void restart_holder(struct snapshot_registry *registry, u64 now)
{
	struct perf_record_mmap2 mmap2 = { .header.size = offsetof(typeof(mmap2), filename) };
	struct binary *binary;

	registry->next_restart = now + RESTART_NS;
	if (!snapshot_holder_client__restart(&registry->holder))
		return;

	registry->nr_saving = 0;
	registry->next_sweep = now;
	list_for_each_entry(binary, &registry->binaries, node) {
		binary->held = false;
		binary->replies = 0;
		binary->saves = 0;
		mmap2.pid = binary->pid;
		if (!binary->state.ended &&
		    snapshot_id_map__find(&registry->by_pid, binary->pid) == binary)
			snapshot_registry__ask(registry, binary, SNAPSHOT_HOLDER_OPEN_JIT, &mmap2);
	}
}

void snapshot_registry__sweep(struct snapshot_registry *registry, snapshot_walk_fn walk,
			      void *history)
{
	struct binary *binary, *next;
	u64 now;

	if (!registry->build_ids)
		return;

	mutex_lock(&registry->lock);
	now = rdclock();
	if (registry->holder.lost && now >= registry->next_restart)
		restart_holder(registry, now);
	snapshot_holder_client__flush(&registry->holder);
	if (now >= registry->next_jit_look) {
		look_for_maps(registry, now);
		registry->next_jit_look = now + JIT_LOOK_NS;
	}
	if (now >= registry->next_sweep) {
		walk(history, mark, registry);
		list_for_each_entry_safe(binary, next, &registry->binaries, node) {
			if (binary->in_use || is_busy(binary))
				binary->in_use = false;
			else
				release(registry, binary);
		}
		registry->next_sweep = now + SWEEP_NS;
	}
	mutex_unlock(&registry->lock);
}

int snapshot_registry__init(struct snapshot_registry *registry, bool build_ids,
			    const struct snapshot_holder_limits *limits)
{
	*registry = (struct snapshot_registry){
		.build_ids = build_ids,
		.save = build_ids && limits->quota,
		.quota = limits->quota,
		.holder.sock = -1,
		.pass = 1,
		.next_sweep = rdclock() + SWEEP_NS,
	};
	snapshot_mutex__init(&registry->lock);
	INIT_LIST_HEAD(&registry->binaries);
	INIT_LIST_HEAD(&registry->to_save);
	snapshot_id_map__init(&registry->by_serial);
	snapshot_id_map__init(&registry->by_id);
	snapshot_id_map__init(&registry->by_inode);
	snapshot_id_map__init(&registry->by_pid);
	if (getrandom(&registry->nonce, sizeof(registry->nonce), GRND_NONBLOCK) < 0)
		registry->nonce = rdclock() ^ (u64)getpid() << 40;
	return snapshot_holder_client__init(&registry->holder, limits);
}

void snapshot_registry__add_kernel(struct snapshot_registry *registry)
{
	if (sysfs__read_build_id("/sys/kernel/notes", &registry->kernel) < 0)
		registry->kernel.size = 0;
}

void snapshot_registry__exit(struct snapshot_registry *registry)
{
	struct binary *binary, *next;

	if (!registry->pass)
		return;

	/* The holder is told to close none, as it may be yet to save them. */
	list_for_each_entry_safe(binary, next, &registry->binaries, node)
		free(binary);
	snapshot_holder_client__drop(&registry->to_save);
	snapshot_holder_client__exit(&registry->holder);
	hashmap__clear(&registry->by_serial);
	hashmap__clear(&registry->by_id);
	hashmap__clear(&registry->by_inode);
	hashmap__clear(&registry->by_pid);
	mutex_destroy(&registry->lock);
}

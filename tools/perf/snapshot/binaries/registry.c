// SPDX-License-Identifier: GPL-2.0
/*
 * Symbols that outlive their process.
 *
 * Each executable mapping gets a build id, so that no reader takes another file
 * for it, and its file is held open for as long as the task history names it.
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
#include <sys/resource.h>
#include <sys/sysmacros.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include "util/debug.h"
#include "util/map.h"
#include "util/symbol.h"
#include "util/time-utils.h"
#include "util/util.h"
#include "util/vdso.h"
#include "snapshot/binaries/binary.h"
#include "snapshot/binaries/registry.h"

#define SWEEP_NS	(10ULL * NSEC_PER_SEC)

/* A file that has only an inode to go by may have been rewritten. It is read this often. */
#define REOPEN_NS	(250 * NSEC_PER_MSEC)

/* How long a snapshot waits for an answer, and how long a save may stand still. */
#define ANSWER_NS	NSEC_PER_SEC
#define HANGS_NS	(3ULL * NSEC_PER_SEC)

/* Files whose ids are known, be they held or not. */
#define KNOWN_MAX	16384
#define SAVING_MAX	4096

/* Most code in anonymous memory never gets a map, so the looks for one grow rare. */
#define JIT_LOOK_NS	NSEC_PER_SEC
#define JIT_BACKOFF	16
#define JIT_MAP_MAX	(256 << 20)

struct binary {
	struct list_head node;
	u64 serial, queue;
	pid_t pid;		/* of a process that has mapped it */
	bool jit;
	bool held;		/* or is about to be */
	bool in_use;		/* the current sweep has found it in the task history */
	bool awaited;		/* by the snapshot that is being written */
	unsigned int replies;	/* that are due, those to saving aside */
	unsigned int saves;	/* likewise, of those */
	u64 born, asked;	/* when it was first and last asked about */
	u64 wanted_in;		/* the last pass that named it */
	struct snapshot_file_state state;

	struct build_id key;	/* in by_id, if it is there */
	u64 inode, device;	/* as records give them, if it is in by_inode */
	struct binary *older;	/* what that inode was before this was born */
};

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
	return makedev(mmap2->maj, mmap2->min);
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

static struct binary *find_by_id(const struct snapshot_registry *registry, const u8 *id)
{
	struct binary *binary = snapshot_id_map__find(&registry->by_id, id_key(id));

	return binary && !memcmp(binary->key.data, id, binary->key.size) ? binary : NULL;
}

/* A JIT's tag is its serial number. A file's is the time at which it was noted. */
static struct binary *find(const struct snapshot_registry *registry,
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

static void ask(struct snapshot_registry *registry, struct binary *binary,
		enum snapshot_holder_op op, const struct perf_record_mmap2 *mmap2)
{
	struct snapshot_holder_request request;

	memset(&request, 0, offsetof(typeof(request), mmap2));
	request.op = op;
	request.serial = binary->serial;
	request.queue = binary->queue;
	if (snapshot_holder_client__make(&request, mmap2, &registry->holder.unsent) &&
	    op != SNAPSHOT_HOLDER_CLOSE && !binary->replies++)
		binary->asked = rdclock();
	snapshot_holder_client__flush(&registry->holder);
}

static void set_held(struct snapshot_registry *registry, struct binary *binary, bool held)
{
	int change = held - binary->held;

	registry->nr_held += change;
	registry->held_bytes += binary->jit ? 0 : change * binary->state.size;
	binary->held = held;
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
		ask(registry, binary, SNAPSHOT_HOLDER_CLOSE, NULL);
	set_held(registry, binary, false);
	registry->nr_known--;
	list_del(&binary->node);
	free(binary);
}

static bool is_busy(const struct binary *binary)
{
	return binary->replies || binary->saves || binary->wanted_in;
}

/*
 * What was mapped longest ago, by a process that has ended. Failing that, a file that still
 * has its name, since it can be opened again.
 */
static struct binary *least_needed(struct snapshot_registry *registry, bool held)
{
	struct binary *binary, *next, *named = NULL;
	LIST_HEAD(alive);

	list_for_each_entry_safe(binary, next, &registry->binaries, node) {
		if (is_busy(binary) || (held && !binary->held))
			continue;
		if (kill(binary->pid, 0) && errno == ESRCH) {
			list_splice_tail(&alive, &registry->binaries);
			return binary;
		}
		if (!named && held && !binary->jit && !binary->state.deleted)
			named = binary;
		list_move_tail(&binary->node, &alive);
	}
	list_splice_tail(&alive, &registry->binaries);
	return named;
}

static void make_room(struct snapshot_registry *registry)
{
	struct binary *binary;

	while ((registry->nr_held > registry->max_held ||
		registry->held_bytes > SNAPSHOT_HELD_BYTES) &&
	       (binary = least_needed(registry, /*held=*/true))) {
		if (binary->jit) {
			release(registry, binary);
		} else {
			ask(registry, binary, SNAPSHOT_HOLDER_CLOSE, NULL);
			set_held(registry, binary, false);
		}
	}
}

/* Until its file system is known, its directory stands for that. */
static u64 queue_for(const struct perf_record_mmap2 *mmap2)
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
	struct binary *binary = registry->nr_known < KNOWN_MAX ? NULL :
				least_needed(registry, /*held=*/false);

	if (binary)
		release(registry, binary);
	binary = registry->nr_known < KNOWN_MAX ? zalloc(sizeof(*binary)) : NULL;
	if (!binary)
		return NULL;

	binary->serial = ++registry->serial;
	binary->queue = queue_for(mmap2);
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
	ask(registry, binary, registry->save ? SNAPSHOT_HOLDER_OPEN : SNAPSHOT_HOLDER_IDENTIFY,
	    mmap2);
	set_held(registry, binary, registry->save);
}

static struct binary *note_by_id(struct snapshot_registry *registry,
				 const struct perf_record_mmap2 *mmap2)
{
	struct binary *binary = find(registry, mmap2);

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

static void note_by_inode(struct snapshot_registry *registry, struct perf_record_mmap2 *mmap2)
{
	struct binary *binary = find(registry, mmap2);

	if (binary)
		list_move_tail(&binary->node, &registry->binaries);
	if (binary && (binary->replies || mmap2->ino_generation < binary->asked + REOPEN_NS))
		return;

	binary = new_binary(registry, mmap2);
	if (!binary)
		return;

	binary->born = mmap2->ino_generation;
	binary->inode = mmap2->ino;
	binary->device = device(mmap2);
	hashmap__set(&registry->by_inode, binary->inode, binary, NULL, &binary->older);
	open_file(registry, binary, mmap2);
}

static void note_jit(struct snapshot_registry *registry, struct perf_record_mmap2 *mmap2)
{
	struct binary *binary = snapshot_id_map__find(&registry->by_pid, mmap2->pid);

	if (!binary && registry->save) {
		binary = new_binary(registry, mmap2);
		if (binary) {
			binary->jit = true;
			hashmap__add(&registry->by_pid, binary->pid, binary);
			ask(registry, binary, SNAPSHOT_HOLDER_OPEN_JIT, mmap2);
		}
	}
	mmap2->ino_generation = binary ? binary->serial : 0;
}

static void note_mapping(struct snapshot_registry *registry, struct perf_record_mmap2 *mmap2)
{
	const struct build_id *vdso = &registry->holder.vdso;

	if (is_jit(mmap2)) {
		note_jit(registry, mmap2);
	} else if (is_vdso_map(mmap2->filename)) {
		if (registry->save && vdso->size &&
		    (sizeof(long) == 4 || mmap2->start > UINT32_MAX))
			set_id(mmap2, vdso);
	} else if (has_id(mmap2)) {
		if (registry->save && is_code(mmap2))
			note_by_id(registry, mmap2);
	} else if (mmap2->filename[0] == '/') {
		mmap2->ino_generation = rdclock();
		if (is_code(mmap2))
			note_by_inode(registry, mmap2);
	}
}

void snapshot_registry__note(struct snapshot_registry *registry, union perf_event *event)
{
	if (!registry->build_ids)
		return;

	mutex_lock(&registry->lock);
	/* The pid is about to be another program's. */
	if (event->header.type == PERF_RECORD_FORK && event->fork.pid == event->fork.tid)
		hashmap__delete(&registry->by_pid, event->fork.pid, NULL, NULL);
	if (event->header.type == PERF_RECORD_MMAP2)
		note_mapping(registry, &event->mmap2);
	mutex_unlock(&registry->lock);
}

/* Whether @binary has turned out to be what its inode was before. */
static bool is_unchanged(const struct binary *binary)
{
	const struct binary *older = binary->older;

	if (!older || older->inode != binary->inode || older->device != binary->device)
		return false;
	if (!binary->state.found)
		return older->held || !older->state.found;

	return older->state.found && older->held == binary->held &&
	       older->state.size == binary->state.size && older->state.mtime == binary->state.mtime;
}

static void take_reply(struct snapshot_registry *registry, struct binary *binary,
		       const struct snapshot_holder_reply *reply)
{
	set_held(registry, binary, false);
	if (reply->state.found || binary->jit)
		binary->state = reply->state;
	set_held(registry, binary, reply->state.held);

	binary->replies--;
	if (!binary->replies && !binary->saves && reply->state.found)
		binary->queue = reply->state.device;

	if (reply->state.gone && !binary->replies) {
		release(registry, binary);
	} else if (reply->op != SNAPSHOT_HOLDER_LOOK && !binary->saves && is_unchanged(binary)) {
		binary->older->asked = binary->asked;
		binary->older->pid = binary->pid;
		release(registry, binary);
	} else {
		index_by_id(registry, binary, binary->state.id.data, binary->state.id.size);
		make_room(registry);
	}
}

static void take_replies(struct snapshot_registry *registry)
	EXCLUSIVE_LOCKS_REQUIRED(registry->lock)
{
	struct snapshot_holder_reply reply;

	while (snapshot_holder_client__receive(&registry->holder, &reply)) {
		struct binary *binary = snapshot_id_map__find(&registry->by_serial, reply.serial);

		if (reply.op != SNAPSHOT_HOLDER_SAVE) {
			if (binary)
				take_reply(registry, binary, &reply);
			continue;
		}

		registry->nr_saving--;
		if (binary)
			binary->saves--;
		if (reply.err && !registry->warned)
			pr_warning("Cannot save the symbols of %s in %s: %s; 'perf snapshot info' lists all that lack\n",
				   reply.name, buildid_dir, strerror(-reply.err));
		registry->warned |= reply.err;
	}
	snapshot_holder_client__flush(&registry->holder);
}

void snapshot_registry__poll(struct snapshot_registry *registry)
{
	if (!registry->build_ids)
		return;

	mutex_lock(&registry->lock);
	take_replies(registry);
	mutex_unlock(&registry->lock);
}

static int mark(void *arg, const union perf_event *event,
		const struct snapshot_stamp *stamp __maybe_unused)
{
	struct binary *binary = NULL;

	if (event->header.type == PERF_RECORD_MMAP2)
		binary = find(arg, &event->mmap2);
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

		if (!jit->state.found && !jit->replies &&
		    now - jit->asked > min((now - jit->born) / JIT_BACKOFF, (u64)SWEEP_NS))
			ask(registry, jit, SNAPSHOT_HOLDER_LOOK, NULL);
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

static void plan_save(struct snapshot_registry *registry, const struct binary *binary,
		      const struct snapshot_save *save, const struct perf_record_mmap2 *mmap2)
{
	struct snapshot_holder_request request = { .op = SNAPSHOT_HOLDER_SAVE, .save = *save };

	request.serial = binary ? binary->serial : 0;
	request.queue = binary ? binary->queue : 0;
	if (registry->nr_saving + registry->nr_to_save < SAVING_MAX)
		registry->nr_to_save += snapshot_holder_client__make(&request, mmap2,
								     &registry->to_save);
}

/* The id stands for this much of this map in this run. */
static void want_jit(struct snapshot_registry *registry, const struct binary *jit, bool first,
		     struct perf_record_mmap2 *mmap2)
{
	struct snapshot_save save = { .kind = SNAPSHOT_SAVE_JIT, .size = jit->state.size };
	const u32 words[] = {
		registry->nonce, registry->nonce >> 32, jit->serial, save.size,
		jit->state.mtime ^ jit->state.mtime >> 32,
	};

	if (!jit->state.found || !save.size || save.size > JIT_MAP_MAX)
		return;

	/* Not under /tmp, where readers would take it for a map to parse. */
	build_id__init(&save.id, (const u8 *)words, sizeof(words));
	set_name(mmap2, scnprintf(mmap2->filename, PATH_MAX, "/jit/perf-%d.map", jit->pid));
	set_id(mmap2, &save.id);
	mmap2->pgoff = mmap2->start;
	mmap2->flags &= ~MAP_HUGETLB;
	if (first)
		plan_save(registry, jit, &save, mmap2);
}

static void want_file(struct snapshot_registry *registry, const struct binary *binary, bool first,
		      struct perf_record_mmap2 *mmap2)
{
	struct snapshot_save save = { .id = binary->key.size ? binary->key : binary->state.id };
	size_t len = snapshot_path_length(mmap2->filename);

	/* With no id to check, readers would take whatever has its name now. */
	if (!save.id.size) {
		if (binary->state.deleted && len <= PATH_MAX - 16)
			set_name(mmap2, len + scnprintf(mmap2->filename + len, 16, " (deleted)"));
		return;
	}

	/* A data mapping of it gets the id here, so that an unwinder sees one file. */
	set_id(mmap2, &save.id);
	set_name(mmap2, len);
	if (first && registry->save && !binary->saves)
		plan_save(registry, binary, &save, mmap2);
}

bool snapshot_registry__want(struct snapshot_registry *registry,
			     const struct perf_record_mmap2 *mmap2,
			     struct perf_record_mmap2 *rewritten)
{
	struct binary *binary;
	bool first;

	if (!registry->build_ids || mmap2->header.size > sizeof(*rewritten) ||
	    mmap2->filename[0] != '/' ||
	    (mmap2->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL)
		return false;

	memcpy(rewritten, mmap2, mmap2->header.size);
	if (!has_id(mmap2))
		rewritten->ino_generation = 0;

	mutex_lock(&registry->lock);
	binary = find(registry, mmap2);
	if (!binary && has_id(mmap2) && is_code(mmap2) && registry->save)
		binary = note_by_id(registry, mmap2);
	if (binary) {
		first = binary->wanted_in != registry->pass;
		binary->wanted_in = registry->pass;

		/* A map grows, and a file may have lost its name. */
		if (first && !registry->settled && !binary->key.size && !binary->state.id.size) {
			if (!binary->replies && (binary->jit || binary->held))
				ask(registry, binary, SNAPSHOT_HOLDER_LOOK, NULL);
			binary->awaited = binary->replies;
			registry->awaiting |= binary->awaited;
		}
		(binary->jit ? want_jit : want_file)(registry, binary, first, rewritten);
	}
	mutex_unlock(&registry->lock);
	return true;
}

static bool must_wait(struct snapshot_registry *registry)
	EXCLUSIVE_LOCKS_REQUIRED(registry->lock)
{
	struct binary *binary;
	bool wait = false;

	take_replies(registry);
	list_for_each_entry(binary, &registry->binaries, node) {
		binary->awaited &= binary->replies && rdclock() < binary->asked + ANSWER_NS &&
				   !registry->holder.lost;
		wait |= binary->awaited;
	}
	return wait;
}

static void end_pass(struct snapshot_registry *registry)
{
	snapshot_holder_client__drop(&registry->to_save);
	registry->nr_to_save = 0;
	registry->pass++;
}

bool snapshot_registry__settle(struct snapshot_registry *registry)
{
	struct pollfd replies = { registry->holder.sock, POLLIN, 0 };

	if (!registry->awaiting)
		return false;

	/* The main thread may take the replies first. */
	mutex_lock(&registry->lock);
	while (must_wait(registry)) {
		mutex_unlock(&registry->lock);
		snapshot_poll(&replies, 1, NSEC_PER_MSEC);
		mutex_lock(&registry->lock);
	}
	end_pass(registry);
	registry->awaiting = false;
	registry->settled = true;
	mutex_unlock(&registry->lock);
	return true;
}

static void plan_unmapped(struct snapshot_registry *registry, enum snapshot_save_kind kind,
			  const struct build_id *id, const char *name)
{
	const struct snapshot_save save = { .kind = kind, .id = *id };
	struct perf_record_mmap2 mmap2 = { };

	set_name(&mmap2, scnprintf(mmap2.filename, PATH_MAX, "%s", name));
	if (id->size)
		plan_save(registry, NULL, &save, &mmap2);
}

static void count_save(void *arg, const struct snapshot_holder_request *request)
{
	struct snapshot_registry *registry = arg;
	struct binary *binary = snapshot_id_map__find(&registry->by_serial, request->serial);

	registry->nr_saving++;
	if (binary)
		binary->saves++;
}

void snapshot_registry__save(struct snapshot_registry *registry, bool written)
{
	struct binary *binary;

	if (!registry->build_ids)
		return;

	mutex_lock(&registry->lock);
	if (written && registry->save) {
		plan_unmapped(registry, SNAPSHOT_SAVE_VDSO, &registry->holder.vdso, DSO__NAME_VDSO);
		plan_unmapped(registry, SNAPSHOT_SAVE_KALLSYMS, &registry->kernel,
			      "[kernel.kallsyms]");
		snapshot_holder_client__send(&registry->holder, &registry->to_save, count_save,
					     registry);
	}
	list_for_each_entry(binary, &registry->binaries, node)
		binary->wanted_in = 0;
	end_pass(registry);
	registry->awaiting = false;
	registry->settled = false;
	mutex_unlock(&registry->lock);
}

enum snapshot_saving snapshot_registry__saving(struct snapshot_registry *registry)
{
	enum snapshot_saving saving = SNAPSHOT_SAVED;
	bool busy;

	if (!registry->save)
		return saving;

	mutex_lock(&registry->lock);
	busy = registry->nr_saving && !registry->holder.lost;
	if (snapshot_progress__stalled(&registry->holder.progress, busy) >= HANGS_NS)
		saving = SNAPSHOT_SAVING_HANGS;
	else if (busy)
		saving = SNAPSHOT_SAVING;
	mutex_unlock(&registry->lock);
	return saving;
}

int snapshot_registry__init(struct snapshot_registry *registry, bool build_ids, bool save)
{
	struct rlimit fds;

	/* A JIT takes two descriptors, and saving a duplicate. */
	getrlimit(RLIMIT_NOFILE, &fds);
	*registry = (struct snapshot_registry){
		.build_ids = build_ids,
		.save = build_ids && save,
		.holder.sock = -1,
		.max_held = min_t(u64, SNAPSHOT_HELD_MAX, fds.rlim_max / 3),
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
	return build_ids ? snapshot_holder_client__init(&registry->holder) : 0;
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

	list_for_each_entry_safe(binary, next, &registry->binaries, node)
		release(registry, binary);
	end_pass(registry);
	snapshot_holder_client__exit(&registry->holder);
	hashmap__clear(&registry->by_serial);
	hashmap__clear(&registry->by_id);
	hashmap__clear(&registry->by_inode);
	hashmap__clear(&registry->by_pid);
	mutex_destroy(&registry->lock);
}

// SPDX-License-Identifier: GPL-2.0
/* There is no record of a munmap(), so only asking tells that a file is no longer used. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>
#include <sys/resource.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "util/namespaces.h"
#include "util/strbuf.h"
#include "util/time-utils.h"
#include "snapshot/base/clock.h"
#include "snapshot/base/id-map.h"
#include "snapshot/base/task.h"
#include "snapshot/binaries/held.h"
#include "snapshot/binaries/jit-map.h"
#include "snapshot/elf/store.h"
#include "snapshot/binaries/stored-files.h"
#include "snapshot/binaries/task-root.h"

#define HELD_MAX	1024

/* A process with generated code. */
struct jit {
	pid_t pid;	/* the process, or 0 if this is a binary */
	pid_t own_pid;	/* its pid in its own namespace */
	uid_t uid;
	/* A process that has the same /tmp and outlives it; 0 for us, or -1 for none. */
	pid_t viewer;
	/* If @viewer is -1, its /tmp, since a map may be written at the very end; or else -1. */
	int tmp;
};

struct held {
	u64 queue;
	struct snapshot_binary binary;
	struct snapshot_image debug;
	struct snapshot_file_state state;
	char *name;
	struct jit jit;
	struct snapshot_jit_growth *growth;
	bool unused;	/* no process uses it, and it is about to be closed */
};

static struct {
	pthread_mutex_t lock;	/* for all of this, and for each struct held */
	struct hashmap by_serial;
	unsigned int nr_open, max_open, parts;
	struct snapshot_binary vdso;
} all = { .lock = PTHREAD_MUTEX_INITIALIZER };

static const struct held nothing = { .binary.image.fd = -1, .debug.fd = -1, .jit.tmp = -1 };

int snapshot_held__init(size_t store_size, unsigned int parts, struct build_id *vdso)
{
	struct rlimit fds;

	/* A debug file takes a second descriptor, and there are the loans. */
	getrlimit(RLIMIT_NOFILE, &fds);
	all.max_open = min_t(u64, HELD_MAX, fds.rlim_cur / 3);
	all.parts = parts;
	snapshot_id_map__init(&all.by_serial);
	snapshot_binary__open_vdso(&all.vdso);
	*vdso = all.vdso.id;
	return snapshot_store__init(store_size);
}

/* Returns the entry, or NULL. The lock is held in either case. */
static struct held *lock_and_find(u64 serial)
{
	pthread_mutex_lock(&all.lock);
	return snapshot_id_map__find(&all.by_serial, serial);
}

static void unlock(void)
{
	pthread_mutex_unlock(&all.lock);
}

static bool is_open(const struct held *held)
{
	return held->binary.image.fd >= 0 || held->jit.tmp >= 0;
}

static void close_files(struct held *held)
{
	snapshot_image__close(&held->binary.image);
	snapshot_image__close(&held->debug);
	if (held->jit.tmp >= 0)
		close(held->jit.tmp);
	held->jit.tmp = -1;
}

/* Closing can hang, so descriptors are traded under the lock and closed after it. */
static void swap_files(struct held *held, struct held *other)
{
	const struct held old = *held;

	all.nr_open += is_open(other) - is_open(held);
	held->binary = other->binary;
	held->debug = other->debug;
	held->jit.tmp = other->jit.tmp;
	other->binary = old.binary;
	other->debug = old.debug;
	other->jit.tmp = old.jit.tmp;
}

static struct snapshot_image duplicate(const struct snapshot_image *image)
{
	return (struct snapshot_image){ fcntl(image->fd, F_DUPFD_CLOEXEC, 0), NULL, image->size };
}

/* The caller closes the copy's descriptors. Returns false if @serial is unknown. */
static bool get_copy(u64 serial, struct held *copy)
{
	const struct held *held = lock_and_find(serial);

	*copy = held ? *held : nothing;
	copy->binary.image = duplicate(&copy->binary.image);
	copy->debug = duplicate(&copy->debug);
	copy->jit.tmp = fcntl(copy->jit.tmp, F_DUPFD_CLOEXEC, 0);
	unlock();
	return held;
}

/* Takes the descriptors and the name of @new, unless that serial number is open already. */
static void add(u64 serial, struct held *new)
{
	struct held *held = lock_and_find(serial);

	if (!held) {
		held = snapshot_id_map__findnew(&all.by_serial, serial, sizeof(*held));
		if (held) {
			*held = *new;
			held->binary.image.fd = -1;
			held->debug.fd = -1;
			held->jit.tmp = -1;
			swap_files(held, new);
			new->name = NULL;
		}
	}
	unlock();
	close_files(new);
	free(new->name);
}

void snapshot_held__forget(u64 serial)
{
	struct held *held = lock_and_find(serial);

	if (held) {
		all.nr_open -= is_open(held);
		hashmap__delete(&all.by_serial, serial, NULL, NULL);
	}
	unlock();
	if (!held)
		return;

	close_files(held);
	free(held->growth);
	free(held->name);
	free(held);
}

bool snapshot_held__is_empty(void)
{
	bool empty;

	pthread_mutex_lock(&all.lock);
	empty = !all.nr_open;
	unlock();
	return empty && snapshot_loans__none();
}

static bool is_full(void)
{
	bool full;

	pthread_mutex_lock(&all.lock);
	full = all.nr_open >= all.max_open;
	unlock();
	return full;
}

static struct snapshot_file_state describe(const struct snapshot_binary *binary)
{
	const struct stat *st = &binary->mapped.st;

	return (struct snapshot_file_state){
		.found = true, .deleted = !st->st_nlink, .id = binary->id, .device = st->st_dev,
		.size = st->st_size,
		.mtime = snapshot_timespec_ns(st->st_mtim),
	};
}

static bool open_binary(struct snapshot_binary *binary,
			const struct snapshot_holder_request *request, unsigned int through)
{
	const struct snapshot_sought sought = { request->save.id, request->mapped_at };

	return snapshot_binary__open(binary, &request->mmap2, &sought, through);
}

/* An upgrade replaces both, and a container takes both with it. */
static void hold_debug_file(struct held *held)
{
	const struct snapshot_mapped *mapped = &held->binary.mapped;
	struct stat st;

	held->debug = snapshot_binary__debug_file(&held->binary, mapped->task, held->name);

	/* The program does not keep that other file system busy. */
	if (!fstat(held->debug.fd, &st) && st.st_dev != mapped->st.st_dev)
		snapshot_image__close(&held->debug);
}

void snapshot_held__open(const struct snapshot_holder_request *request,
			 struct snapshot_file_state *state)
{
	struct held new = nothing;

	if (!open_binary(&new.binary, request, request->op == SNAPSHOT_HOLDER_OPEN_AGAIN ?
			 SNAPSHOT_THROUGH_MAPPING : SNAPSHOT_THROUGH_EITHER))
		return;

	*state = describe(&new.binary);
	if (state->id.size && request->op != SNAPSHOT_HOLDER_IDENTIFY)
		new.name = strndup(request->mmap2.filename,
				   snapshot_path_length(request->mmap2.filename));

	state->held = new.name && !is_full();
	if (state->held) {
		new.queue = state->device;
		new.state = *state;
		hold_debug_file(&new);
		snapshot_store__demote(snapshot_build_id__key(&state->id));
		add(request->serial, &new);
		return;
	}

	if (new.name)
		snapshot_stored__add_binary(&new.binary, &new.debug, new.name, all.parts);
	close_files(&new);
	free(new.name);
}

static bool is_tmp_of(pid_t viewer, const struct stat *tmp)
{
	char path[32] = "/tmp";
	struct stat st;

	if (viewer)
		scnprintf(path, sizeof(path), "/proc/%d/root/tmp", viewer);
	return !stat(path, &st) && st.st_dev == tmp->st_dev && st.st_ino == tmp->st_ino;
}

/* Under the service we have a /tmp of our own, and init has the host's. */
static struct jit find_jit(pid_t pid)
{
	struct nsinfo *nsi = nsinfo__new(pid);
	int root = snapshot_task_root__open(pid);
	struct jit jit = { pid, pid, geteuid(), -1, snapshot_task_root__below(root, "tmp") };
	struct stat st;
	char path[32];

	scnprintf(path, sizeof(path), "/proc/%d", pid);
	if (!stat(path, &st))
		jit.uid = st.st_uid;
	if (nsi && root >= 0)
		jit.own_pid = nsinfo__nstgid(nsi);

	if (fstat(jit.tmp, &st) || is_tmp_of(0, &st))
		jit.viewer = 0;
	else if (is_tmp_of(1, &st))
		jit.viewer = 1;
	else if (is_full())
		jit.viewer = pid;

	if (jit.viewer >= 0 && jit.tmp >= 0) {
		close(jit.tmp);
		jit.tmp = -1;
	}
	if (root >= 0)
		close(root);
	nsinfo__put(nsi);
	return jit;
}

static void note_size(struct held *held, u64 size)
{
	held->growth = held->growth ?: zalloc(sizeof(*held->growth));
	if (held->growth)
		snapshot_jit_growth__add(held->growth, size, rdclock());
}

/* A map that is open stays so until another takes its name. One that is stored stays as it is. */
static void look_at_jit(u64 serial, struct held *copy)
{
	const struct jit *jit = &copy->jit;
	const bool ended = copy->state.ended || snapshot_task__has_ended(jit->pid);
	const ino_t inode = copy->binary.mapped.st.st_ino;
	struct snapshot_image *map = &copy->binary.image;
	struct held *held;
	int fd = -1;

	/* Once it has ended, a new map of that name is another process's. */
	if (!(ended && copy->state.found))
		fd = jit->viewer < 0 ?
		     snapshot_jit_map__open(jit->tmp, jit->own_pid, jit->uid) :
		     snapshot_jit_map__open_as(jit->viewer, jit->own_pid, jit->uid);
	if (fd >= 0) {
		snapshot_image__close(map);
		map->fd = fd;
	}
	if (!fstat(map->fd, &copy->binary.mapped.st)) {
		map->size = copy->binary.mapped.st.st_size;
		copy->state = describe(&copy->binary);
		copy->state.hash = snapshot_jit_map__hash(map, map->size);
	}
	copy->state.ended = ended;

	held = lock_and_find(serial);
	if (held && !held->unused) {
		if (inode != copy->binary.mapped.st.st_ino)
			zfree(&held->growth);
		if (map->fd >= 0)
			note_size(held, map->size);
		held->state = copy->state;
		if (fd >= 0)
			swap_files(held, copy);
	}
	unlock();
}

void snapshot_held__look(const struct snapshot_holder_request *request,
			 struct snapshot_file_state *state)
{
	struct snapshot_binary named;
	struct held copy;

	if (get_copy(request->serial, &copy) && copy.jit.pid) {
		look_at_jit(request->serial, &copy);
		*state = copy.state;
	} else if (open_binary(&named, request, SNAPSHOT_THROUGH_NAME)) {
		*state = describe(&named);
		snapshot_image__close(&named.image);
	}
	close_files(&copy);
}

void snapshot_held__open_jit(const struct snapshot_holder_request *request,
			     struct snapshot_file_state *state)
{
	struct held new = nothing;

	new.queue = request->queue;
	new.jit = find_jit(request->mmap2.pid);
	add(request->serial, &new);
	snapshot_held__look(request, state);
}

/* Returns -1 if that cannot be told. The file system is not asked. */
static s64 size_if_named(int fd)
{
	struct statx st;

	if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_NLINK | STATX_SIZE, &st))
		return -1;
	return st.stx_nlink ? (s64)st.stx_size : -1;
}

/*
 * The descriptors are only borrowed, as closing a duplicate can hang. If one is closed
 * meanwhile, the worst is that a file is stored too early.
 */
static void check_held(u64 serial, void (*unused)(u64 serial, u64 queue))
{
	struct held *held = lock_and_find(serial), seen = held ? *held : nothing;
	pid_t *place = NULL;
	bool is_used;
	s64 size;

	unlock();
	if (is_open(&seen) && !seen.unused)
		place = snapshot_check__begin(seen.jit.pid ?: seen.binary.mapped.task);
	if (!place)
		return;

	size = seen.jit.pid ? size_if_named(seen.binary.image.fd) : -1;
	if (seen.jit.pid)
		is_used = !snapshot_task__has_ended(seen.jit.pid) &&
			  (seen.binary.image.fd < 0 || size >= 0);
	else
		is_used = snapshot_mapped__is_current(&seen.binary.mapped, seen.binary.image.fd) &&
			  (seen.debug.fd < 0 || size_if_named(seen.debug.fd) >= 0);

	snapshot_check__end(place);
	held = lock_and_find(serial);
	if (held && size >= 0)
		note_size(held, size);
	if (held)
		held->unused |= !is_used;
	unlock();
	if (held && !is_used)
		unused(serial, seen.queue);
}

void snapshot_held__check(void (*unused)(u64 serial, u64 queue))
{
	struct strbuf serials = STRBUF_INIT;
	struct hashmap_entry *entry;
	size_t bucket;

	pthread_mutex_lock(&all.lock);
	hashmap__for_each_entry((&all.by_serial), entry, bucket) {
		if (is_open(entry->pvalue))
			strbuf_add(&serials, &entry->key, sizeof(long));
	}
	unlock();

	for (size_t i = 0; i < serials.len / sizeof(long); i++)
		check_held(((long *)serials.buf)[i], unused);
	strbuf_release(&serials);
	snapshot_loans__check();
}

static void let_go_of_jit(u64 serial)
{
	struct held *held, copy, closed = nothing;

	/* The JIT may have written its map just before it exited. */
	held = lock_and_find(serial);
	if (held)
		held->unused = false;
	unlock();
	get_copy(serial, &copy);
	look_at_jit(serial, &copy);
	close_files(&copy);

	get_copy(serial, &copy);
	if (copy.binary.image.fd >= 0) {
		copy.binary.image.size = copy.state.size;
		snapshot_stored__add_map(serial, &copy.binary.image);
	}

	/* One that lives on keeps its /tmp, as does whoever has put another map there meanwhile. */
	held = lock_and_find(serial);
	if (held && held->binary.mapped.st.st_ino == copy.binary.mapped.st.st_ino) {
		closed.binary.mapped = held->binary.mapped;
		if (!copy.state.ended)
			closed.jit.tmp = fcntl(held->jit.tmp, F_DUPFD_CLOEXEC, 0);
		swap_files(held, &closed);
	}
	unlock();
	close_files(&closed);
	close_files(&copy);
}

bool snapshot_held__let_go(struct snapshot_holder_request *request, struct snapshot_loan *loan,
			   bool late)
{
	struct held *held = lock_and_find(request->serial), copy = nothing;
	const bool is_binary = held && !held->jit.pid;
	char *name = request->mmap2.filename;

	if (is_binary)
		scnprintf(name, sizeof(request->mmap2.filename), "%s", held->name);
	unlock();
	if (!is_binary) {
		if (held)
			let_go_of_jit(request->serial);
		return false;
	}

	/* It stays in the table until it is in the store, so that a snapshot finds it in one. */
	if (!late && get_copy(request->serial, &copy) &&
	    snapshot_stored__add_binary(&copy.binary, &copy.debug, name, all.parts) == -EFBIG) {
		*loan = (struct snapshot_loan){ .binary = copy.binary, .debug = copy.debug };
		request->save.id = copy.binary.id;
		snapshot_loan__watch(loan);
		snapshot_held__forget(request->serial);
		return true;
	}
	snapshot_held__forget(request->serial);
	close_files(&copy);
	return false;
}

static void take_map(struct snapshot_loan *loan, u64 serial)
{
	const struct held *held = lock_and_find(serial);

	if (held && held->growth)
		loan->growth = *held->growth;
	unlock();

	if (loan->binary.image.fd >= 0)
		loan->binary.image = snapshot_image__of_file(loan->binary.image.fd);
	else
		loan->binary.image = snapshot_stored__map(serial);
}

static void take_stored(struct snapshot_binary *binary, const struct build_id *id)
{
	if (snapshot_image__exists(&binary->image) || !id->size)
		return;

	binary->image = snapshot_stored__binary(id);
	binary->id = *id;
}

/* One that was let go of may still be reached by its name, or through another process. */
static void take_binary(struct snapshot_binary *binary,
			const struct snapshot_holder_request *request, enum snapshot_loan_need need)
{
	const struct build_id *id = &request->save.id;

	if (need == SNAPSHOT_NEED_STORED || snapshot_binary__has_changed(binary))
		snapshot_image__close(&binary->image);
	if (need != SNAPSHOT_NEED_CODE)
		take_stored(binary, id);
	if (need != SNAPSHOT_NEED_STORED && !snapshot_image__exists(&binary->image))
		open_binary(binary, request, SNAPSHOT_THROUGH_EITHER);
	take_stored(binary, id);
	if (need < SNAPSHOT_NEED_CODE && !snapshot_image__exists(&binary->image) && id->size)
		binary->image = snapshot_cache__open(id, "elf");
}

static void take_debug_file(struct snapshot_loan *loan,
			    const struct snapshot_holder_request *request,
			    enum snapshot_loan_need need)
{
	const struct build_id *id = &loan->binary.id;

	if (need != SNAPSHOT_NEED_STORED && !snapshot_image__exists(&loan->debug))
		loan->debug = snapshot_binary__debug_file(&loan->binary, request->mmap2.pid,
							  request->mmap2.filename);
	if (!snapshot_image__exists(&loan->debug))
		loan->debug = snapshot_stored__debug_file(id);
	if (need == SNAPSHOT_NEED_SYMBOLS && !snapshot_image__exists(&loan->debug))
		loan->debug = snapshot_cache__open(id, "debug");
}

bool snapshot_loan__take(struct snapshot_loan *loan, const struct snapshot_holder_request *request,
			 enum snapshot_loan_need need)
{
	struct held copy;

	get_copy(request->serial, &copy);
	*loan = (struct snapshot_loan){ .binary = copy.binary, .debug = copy.debug };
	INIT_LIST_HEAD(&loan->node);
	if (copy.jit.tmp >= 0)
		close(copy.jit.tmp);
	if (need == SNAPSHOT_NEED_STORED)
		snapshot_image__close(&loan->debug);

	if (request->save.kind == SNAPSHOT_SAVE_VDSO) {
		loan->binary.image = duplicate(&all.vdso.image);
	} else if (copy.jit.pid) {
		if (need == SNAPSHOT_NEED_STORED)
			snapshot_image__close(&loan->binary.image);
		take_map(loan, request->serial);
		loan->jit = copy.jit.pid;
		snapshot_loan__watch(loan);
	} else if (request->save.kind == SNAPSHOT_SAVE_BINARY) {
		take_binary(&loan->binary, request, need);
		if (snapshot_image__exists(&loan->binary.image))
			take_debug_file(loan, request, need);
		snapshot_loan__watch(loan);
	}
	return snapshot_image__exists(&loan->binary.image);
}

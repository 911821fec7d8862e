// SPDX-License-Identifier: GPL-2.0
/* What a snapshot needs of the binaries: their build ids, and their copies in the cache. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <time.h>
#include <unistd.h>
#include <sys/mman.h>
#include <linux/time64.h>
#include "util/symbol.h"
#include "util/time-utils.h"
#include "util/util.h"
#include "util/vdso.h"
#include "snapshot/binaries/jit-map.h"
#include "snapshot/binaries/registry-entry.h"

/* How long a save may stand still. */
#define HANGS_NS	(3ULL * NSEC_PER_SEC)

#define SAVING_MAX	4096

static void set_name(struct perf_record_mmap2 *mmap2, size_t len)
{
	size_t padded = round_up(len + 1, sizeof(u64));

	memset(mmap2->filename + len, 0, padded - len);
	mmap2->header.size = offsetof(struct perf_record_mmap2, filename) + padded;
}

/* The request names @mmap2 or, if that is NULL, only @name. Returns false without memory. */
static bool make_save(struct snapshot_registry *registry, const struct binary *binary,
		      const struct snapshot_save *save, const struct perf_record_mmap2 *mmap2,
		      const char *name, struct list_head *list)
{
	struct snapshot_holder_request request = { };
	struct perf_record_mmap2 *named = &request.mmap2;

	snapshot_binary__request(binary, SNAPSHOT_HOLDER_SAVE, &request)->save = *save;
	request.save.quota = registry->quota;
	request.save.mark = (struct snapshot_cache_mark){ registry->nonce, registry->pass };
	if (!mmap2)
		set_name(named, scnprintf(named->filename, PATH_MAX, "%s", name));
	return snapshot_holder_client__make(&request, mmap2 ?: named, list);
}

static void plan_save(struct snapshot_registry *registry, const struct binary *binary,
		      const struct snapshot_save *save, const struct perf_record_mmap2 *mmap2,
		      const char *name)
{
	if (registry->nr_saving + registry->nr_to_save < SAVING_MAX)
		registry->nr_to_save += make_save(registry, binary, save, mmap2, name,
						  &registry->to_save);
}

static void plan_unmapped(struct snapshot_registry *registry, enum snapshot_save_kind kind,
			  const struct build_id *id, const char *name)
{
	const struct snapshot_save save = { .kind = kind, .id = *id };

	if (id->size)
		plan_save(registry, NULL, &save, NULL, name);
}

struct sending {
	struct snapshot_registry *registry;
	int addresses;
};

static int count_save(void *arg, const struct snapshot_holder_request *request)
{
	const struct sending *sending = arg;
	struct snapshot_registry *registry = sending->registry;
	struct binary *binary = snapshot_id_map__find(&registry->by_serial, request->serial);

	if (!registry->nr_saving++)
		registry->saving_moved = rdclock();
	if (binary)
		binary->saves++;
	if (request->save.kind != SNAPSHOT_SAVE_JIT)
		return -1;

	if (binary) {
		binary->saved_at = rdclock();
		binary->saved_mtime = binary->state.mtime;
	}
	return fcntl(sending->addresses, F_DUPFD_CLOEXEC, 0);
}

static void send_saves(struct snapshot_registry *registry, struct list_head *list, int addresses)
{
	struct sending sending = { registry, addresses };

	snapshot_holder_client__send(&registry->holder, list, count_save, &sending);
}

/* Returns false if there is nothing to save. */
static bool describe_jit(const struct snapshot_registry *registry, const struct binary *jit,
			 struct snapshot_save *save, char *name, size_t size)
{
	const struct snapshot_jit_id id = {
		.jit = registry->nonce + jit->serial, .pass = registry->pass,
		.size = jit->state.size, .hash = jit->state.hash,
		.time = jit->state.ended ? 0 : registry->pass_time,
	};

	save->size = jit->state.size;
	build_id__init(&save->id, (const u8 *)&id, sizeof(id));
	scnprintf(name, size, SNAPSHOT_JIT_DIR SNAPSHOT_JIT_NAME, jit->pid);
	return jit->state.found && save->size && save->size <= SNAPSHOT_JIT_MAP_MAX;
}

void snapshot_registry__save_again(struct snapshot_registry *registry, struct binary *jit)
{
	struct snapshot_save save = { .kind = SNAPSHOT_SAVE_JIT_AGAIN };
	LIST_HEAD(list);
	char name[32];

	jit->saved_mtime = jit->state.mtime;
	if (describe_jit(registry, jit, &save, name, sizeof(name)) &&
	    make_save(registry, jit, &save, NULL, name, &list))
		send_saves(registry, &list, -1);
}

/* The mapping is named for the saved symbols themselves, which any reader then finds. */
static void point_to_cache(struct perf_record_mmap2 *mmap2, const struct build_id *id,
			   const char *name)
{
	char alias[PATH_MAX - sizeof(u64)];

	snapshot_cache__alias(id, name, alias, sizeof(alias));
	set_name(mmap2, scnprintf(mmap2->filename, PATH_MAX, "%s", alias));
	set_id(mmap2, id);
}

/* The mapping is not executable, so that samply passes it by and reads the map in /tmp. */
static void want_jit(struct snapshot_registry *registry, const struct binary *jit, bool first,
		     struct perf_record_mmap2 *mmap2)
{
	struct snapshot_save save = { .kind = SNAPSHOT_SAVE_JIT };
	char name[32];

	if (!describe_jit(registry, jit, &save, name, sizeof(name)))
		return;

	point_to_cache(mmap2, &save.id, name);
	mmap2->pgoff = mmap2->start;
	mmap2->prot &= ~PROT_EXEC;
	mmap2->flags &= ~MAP_HUGETLB;
	if (first)
		plan_save(registry, jit, &save, NULL, name);
}

/*
 * With no id to check, other readers take whatever has its name by then. Ours go by the key,
 * which the inode's generation has room for.
 */
static void leave_without_id(const struct binary *binary, struct perf_record_mmap2 *mmap2)
{
	const size_t len = snapshot_path_length(mmap2->filename);
	const bool gone = binary->state.found ? binary->state.deleted : !binary->replies;

	if (gone && len <= PATH_MAX - 16)
		set_name(mmap2, len + scnprintf(mmap2->filename + len, 16, " (deleted)"));
	if (id_of(binary)->size)
		mmap2->ino_generation = snapshot_build_id__key(id_of(binary));
}

static bool may_lack_id(const struct snapshot_registry *registry, const struct binary *binary)
{
	return snapshot_build_id__is_made_up(id_of(binary)) &&
	       (!registry->save || binary->uncached);
}

/* No reader finds the id that was made up for a file in that file, but only in its copy. */
static void want_file(struct snapshot_registry *registry, struct binary *binary, bool first,
		      struct perf_record_mmap2 *mmap2)
{
	const struct snapshot_save save = { .id = *id_of(binary) };
	const bool made_up = snapshot_build_id__is_made_up(&save.id);
	LIST_HEAD(list);

	if (save.id.size)
		set_name(mmap2, snapshot_path_length(mmap2->filename));
	if (first && save.id.size && registry->save && !binary->saves) {
		if (!made_up || binary->cached || registry->settled) {
			plan_save(registry, binary, &save, mmap2, NULL);
		} else if (make_save(registry, binary, &save, mmap2, NULL, &list)) {
			send_saves(registry, &list, -1);
			binary->asked = rdclock();
			binary->awaited = true;
		}
	}

	/* A data mapping of it gets the id here, so that an unwinder sees one file. */
	if (!save.id.size || may_lack_id(registry, binary))
		leave_without_id(binary, mmap2);
	else if (made_up)
		point_to_cache(mmap2, &save.id, mmap2->filename);
	else
		set_id(mmap2, &save.id);
}

static void want(struct snapshot_registry *registry, struct binary *binary,
		 struct perf_record_mmap2 *mmap2)
{
	const bool first = binary && binary->wanted_in != registry->pass;

	if (!binary)
		return;

	/* A map grows, and a file may have lost its name. */
	binary->wanted_in = registry->pass;
	if (first && !registry->settled &&
	    (!id_of(binary)->size || may_lack_id(registry, binary))) {
		if (!binary->replies && (binary->jit || id_of(binary)->size))
			snapshot_registry__ask(registry, binary, SNAPSHOT_HOLDER_LOOK, mmap2);
		binary->awaited = binary->replies;
	}

	if (binary->jit)
		want_jit(registry, binary, first, mmap2);
	else
		want_file(registry, binary, first, mmap2);
	registry->awaiting |= binary->awaited;
}

static void want_module(struct snapshot_registry *registry, const struct perf_record_mmap2 *mmap2)
{
	struct build_id id = { };

	if (registry->save && has_id(mmap2))
		build_id__init(&id, mmap2->build_id, mmap2->build_id_size);
	plan_unmapped(registry, SNAPSHOT_SAVE_MODULE, &id, mmap2->filename);
}

static void want_mapping(struct snapshot_registry *registry, const struct perf_record_mmap2 *mmap2,
			 struct perf_record_mmap2 *rewritten)
{
	struct binary *binary = snapshot_registry__find(registry, mmap2);

	if (!has_id(mmap2))
		rewritten->ino_generation = 0;
	if (!binary && has_id(mmap2) && is_code(mmap2) && registry->save)
		binary = snapshot_registry__note_by_id(registry, mmap2);
	want(registry, binary, rewritten);

	/* Readers look for a map only for memory that is called anonymous. */
	if (is_memfd(rewritten)) {
		set_name(rewritten, scnprintf(rewritten->filename, PATH_MAX, ANON));
		want(registry, snapshot_registry__find_jit(registry, mmap2), rewritten);
	}
}

bool snapshot_registry__want(struct snapshot_registry *registry,
			     const struct perf_record_mmap2 *mmap2,
			     struct perf_record_mmap2 *rewritten)
{
	if (!registry->build_ids || mmap2->header.size > sizeof(*rewritten) ||
	    mmap2->filename[0] != '/')
		return false;

	memcpy(rewritten, mmap2, mmap2->header.size);
	mutex_lock(&registry->lock);
	registry->pass_time = registry->pass_time ?: (u64)time(NULL);
	if ((mmap2->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL)
		want_module(registry, mmap2);
	else
		want_mapping(registry, mmap2, rewritten);
	mutex_unlock(&registry->lock);
	return true;
}

static bool must_wait(struct snapshot_registry *registry)
	EXCLUSIVE_LOCKS_REQUIRED(registry->lock)
{
	struct binary *binary;
	bool wait = false;

	snapshot_registry__take_replies(registry);
	list_for_each_entry(binary, &registry->binaries, node) {
		binary->awaited &= (binary->replies || (binary->saves && !binary->jit)) &&
				   rdclock() < binary->asked + ANSWER_NS && !registry->holder.lost;
		wait |= binary->awaited;
	}
	return wait;
}

static void end_pass(struct snapshot_registry *registry)
{
	snapshot_holder_client__drop(&registry->to_save);
	registry->nr_to_save = 0;
	registry->pass++;
	registry->pass_time = 0;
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

void snapshot_registry__save(struct snapshot_registry *registry, bool written, int addresses)
{
	const struct snapshot_save trim = { .kind = SNAPSHOT_SAVE_NOTHING };
	struct binary *binary;

	mutex_lock(&registry->lock);
	if (written && registry->save) {
		plan_unmapped(registry, SNAPSHOT_SAVE_VDSO, &registry->holder.vdso, DSO__NAME_VDSO);
		plan_unmapped(registry, SNAPSHOT_SAVE_KALLSYMS, &registry->kernel,
			      "[kernel.kallsyms]");
		plan_save(registry, NULL, &trim, NULL, "");
		send_saves(registry, &registry->to_save, addresses);
	}
	list_for_each_entry(binary, &registry->binaries, node)
		binary->wanted_in = 0;
	end_pass(registry);
	registry->awaiting = false;
	registry->settled = false;
	registry->names_ns = 0;
	registry->hung_until = 0;
	mutex_unlock(&registry->lock);
}

enum snapshot_saving snapshot_registry__saving(struct snapshot_registry *registry)
{
	enum snapshot_saving saving = SNAPSHOT_SAVED;
	bool busy;

	if (!registry->save)
		return saving;

	mutex_lock(&registry->lock);
	snapshot_registry__take_replies(registry);
	busy = registry->nr_saving && !registry->holder.lost;
	if (busy && rdclock() > registry->saving_moved + HANGS_NS)
		saving = SNAPSHOT_SAVING_HANGS;
	else if (busy)
		saving = SNAPSHOT_SAVING;
	mutex_unlock(&registry->lock);
	return saving;
}

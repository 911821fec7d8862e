/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the registry's files share: registry.c follows the binaries as they are mapped, and
 * the others serve a snapshot. Callers hold the registry's lock.
 */
#ifndef __PERF_SNAPSHOT_BINARIES_REGISTRY_ENTRY_H
#define __PERF_SNAPSHOT_BINARIES_REGISTRY_ENTRY_H

#include <string.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "util/map.h"
#include "snapshot/binaries/registry.h"

#define ANON	"//anon"

/* How long a snapshot waits for one answer. */
#define ANSWER_NS	NSEC_PER_SEC

/* A mapped file, or a JIT's map. */
struct binary {
	struct list_head node;	/* in the registry's list */
	u64 serial;		/* stands for it in messages */
	u64 queue;		/* stands for its file system in messages */
	pid_t pid;		/* of a process that has mapped it */
	bool jit;		/* it is a map */
	bool held;		/* the holder has the file open */
	bool cached;		/* its last saving has worked */
	bool uncached;		/* its last saving has failed */
	bool in_use;		/* the current sweep has found it in the task history */
	bool awaited;		/* the snapshot that is being written waits for it */
	unsigned int replies;	/* how many replies are due, not counting saves */
	unsigned int saves;	/* how many replies to saves are due */
	u64 born;		/* when it was first asked about */
	u64 asked;		/* when it was last asked about */
	u64 mapped_at;		/* see struct snapshot_sought */
	u64 wanted_in;		/* the last pass that named it */
	struct snapshot_file_state state;	/* as last seen */
	u64 saved_at;	/* when a map was last saved, while a new one would count for that; or 0 */
	u64 saved_mtime;	/* the map's mtime when it was last saved */

	struct build_id key;	/* in by_id, if it is there */
	u64 inode;		/* as records give it, if it is in by_inode */
	u64 device;		/* the device of @inode */
	struct binary *older;	/* what that inode was before this was born */
};

static inline bool has_id(const struct perf_record_mmap2 *mmap2)
{
	return mmap2->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID;
}

static inline bool is_code(const struct perf_record_mmap2 *mmap2)
{
	return !(mmap2->header.misc & PERF_RECORD_MISC_MMAP_DATA);
}

static inline bool is_jit(const struct perf_record_mmap2 *mmap2)
{
	return is_code(mmap2) && !has_id(mmap2) && is_anon_memory(mmap2->filename);
}

/* A memfd counts as a JIT's code too, unless it turns out to hold an ELF file. */
static inline bool is_memfd(const struct perf_record_mmap2 *mmap2)
{
	return is_code(mmap2) && !has_id(mmap2) && strstarts(mmap2->filename, "/memfd:");
}

static inline void set_id(struct perf_record_mmap2 *mmap2, const struct build_id *id)
{
	memset(&mmap2->build_id_size, 0, sizeof(u32) + sizeof(mmap2->build_id));
	mmap2->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	mmap2->build_id_size = id->size;
	memcpy(mmap2->build_id, id->data, id->size);
}

/* The result has size 0 if the build id is not known, or not yet. */
static inline const struct build_id *id_of(const struct binary *binary)
{
	return binary->key.size ? &binary->key : &binary->state.id;
}

/* All of a request but its record. @binary may be NULL. */
struct snapshot_holder_request *snapshot_binary__request(const struct binary *binary,
							 enum snapshot_holder_op op,
							 struct snapshot_holder_request *request);
u64 snapshot_mapping__queue(const struct perf_record_mmap2 *mmap2);
struct binary *snapshot_registry__find(const struct snapshot_registry *registry,
				       const struct perf_record_mmap2 *mmap2);
struct binary *snapshot_registry__find_jit(const struct snapshot_registry *registry,
					   const struct perf_record_mmap2 *mmap2);
struct binary *snapshot_registry__note_by_id(struct snapshot_registry *registry,
					     const struct perf_record_mmap2 *mmap2);
void snapshot_registry__ask(struct snapshot_registry *registry, struct binary *binary,
			    enum snapshot_holder_op op, const struct perf_record_mmap2 *mmap2);
void snapshot_registry__take_replies(struct snapshot_registry *registry);

void snapshot_registry__save_again(struct snapshot_registry *registry, struct binary *jit);

#endif /* __PERF_SNAPSHOT_BINARIES_REGISTRY_ENTRY_H */

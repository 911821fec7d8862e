// SPDX-License-Identifier: GPL-2.0
/*
 * Only tables that have lain unused for a while make way for others. Where those in use do not all
 * fit, some stacks are cut short, which is better than fetching megabytes for each sample.
 */
#include <unistd.h>
#include <sys/stat.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "util/map.h"
#include "util/time-utils.h"
#include "util/vdso.h"
#include "snapshot/binaries/registry.h"
#include "snapshot/stack/tables.h"

/* For this long, tables count as in use, and a failure to get them is remembered. */
#define PERIOD_NS	(10ULL * NSEC_PER_SEC)

/* What a file takes beside its tables. */
#define FILE_BYTES	512

/* A build id, or else a device, an inode and a tag. */
#define IDENTITY_SIZE	(offsetof(struct perf_record_mmap2, prot) - \
			 offsetof(struct perf_record_mmap2, maj))

struct file {
	struct list_head node;
	long key;
	struct snapshot_cfi *cfi;	/* or NULL */
	u64 bytes;			/* without its rules */
	u64 used, expires;
};

void snapshot_tables__init(struct snapshot_tables *tables, struct snapshot_registry *registry,
			   u64 size)
{
	*tables = (struct snapshot_tables){ .registry = registry, .size = size, .room = size };
	mutex_init(&tables->lock);
	snapshot_id_map__init(&tables->files);
	INIT_LIST_HEAD(&tables->by_use);
}

static void drop(struct snapshot_tables *tables, struct file *file)
{
	tables->room += file->bytes + snapshot_cfi__rule_bytes(file->cfi);
	snapshot_cfi__close(file->cfi);
	hashmap__delete(&tables->files, file->key, NULL, NULL);
	list_del(&file->node);
	free(file);
}

void snapshot_tables__exit(struct snapshot_tables *tables)
{
	struct file *file, *next;

	if (!tables->registry)
		return;

	list_for_each_entry_safe(file, next, &tables->by_use, node)
		drop(tables, file);
	hashmap__clear(&tables->files);
	mutex_destroy(&tables->lock);
}

/* A program that never rests gains a rule with each new address, so it must start again. */
static void drop_overgrown(struct snapshot_tables *tables)
{
	struct file *file, *next;

	list_for_each_entry_safe(file, next, &tables->by_use, node) {
		if (snapshot_cfi__rule_bytes(file->cfi) > file->bytes / 4 + tables->size / 256)
			drop(tables, file);
	}
}

void snapshot_tables__begin(struct snapshot_tables *tables)
{
	struct file *oldest;

	mutex_lock(&tables->lock);
	tables->now = rdclock();
	while (tables->room < tables->size / 2 &&
	       (oldest = list_first_entry_or_null(&tables->by_use, struct file, node)) &&
	       oldest->used + PERIOD_NS < tables->now)
		drop(tables, oldest);

	if (tables->now < tables->next_period)
		return;

	tables->next_period = tables->now + PERIOD_NS;
	tables->waited = 0;
	if (tables->room < tables->size / 8)
		drop_overgrown(tables);
}

void snapshot_tables__end(struct snapshot_tables *tables)
{
	mutex_unlock(&tables->lock);
}

static void fetch(struct snapshot_tables *tables, struct file *file,
		  const struct perf_record_mmap2 *mmap2, u32 pid)
{
	struct perf_record_mmap2 own = { };
	struct stat st = { };
	int fd;

	/* The process that made the mapping may have left it to a child, and gone. */
	memcpy(&own, mmap2, min_t(size_t, mmap2->header.size, sizeof(own)));
	own.pid = pid;
	fd = snapshot_registry__unwind_tables(tables->registry, &own, tables->room,
					      &tables->waited);
	if (fd >= 0) {
		fstat(fd, &st);
		file->cfi = snapshot_cfi__open(fd, &tables->room, /*confined=*/false);
		close(fd);
	}
	file->bytes = min_t(u64, tables->room, FILE_BYTES + (file->cfi ? st.st_blocks * 512 : 0));
	tables->room -= file->bytes;
}

static struct snapshot_cfi *find_cfi(struct snapshot_tables *tables,
				     const struct perf_record_mmap2 *mmap2, u32 pid)
{
	const bool has_id = mmap2->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID;
	const u64 serial = has_id ? 0 : snapshot_registry__serial(tables->registry, mmap2);
	const long key = serial ?: snapshot_hash(&mmap2->maj, IDENTITY_SIZE,
						 has_id ? 1 : str_hash(mmap2->filename));
	struct file *file = snapshot_id_map__find(&tables->files, key);

	if (file && file->expires < tables->now) {
		drop(tables, file);
		file = NULL;
	}
	if (!file) {
		file = snapshot_id_map__findnew(&tables->files, key, sizeof(*file));
		if (!file)
			return NULL;

		file->key = key;
		INIT_LIST_HEAD(&file->node);
		fetch(tables, file, mmap2, pid);
		/* A file that only its inode tells from others may be rewritten. */
		file->expires = file->cfi && (has_id || serial) ? UINT64_MAX :
								  tables->now + PERIOD_NS;
	}
	file->used = tables->now;
	list_move_tail(&file->node, &tables->by_use);
	return file->cfi;
}

void snapshot_tables__find(struct snapshot_tables *tables, const struct perf_record_mmap2 *mmap2,
			   u32 pid, struct snapshot_code *code)
{
	const char *name = mmap2->filename;
	const bool has_file = is_vdso_map(name) || (name[0] == '/' && !is_anon_memory(name));

	code->name = name;
	code->cfi = has_file ? find_cfi(tables, mmap2, pid) : NULL;
	code->generated = !code->cfi && (!has_file || strstarts(name, "/memfd:"));
}

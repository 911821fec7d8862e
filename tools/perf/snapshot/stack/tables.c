// SPDX-License-Identifier: GPL-2.0
/*
 * Only tables that have lain unused for a while make way for others. Where those in use do not all
 * fit, some stacks are cut short, which is better than fetching megabytes for each sample.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>
#include <sys/stat.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "util/map.h"
#include "util/time-utils.h"
#include "util/vdso.h"
#include "snapshot/base/thread.h"
#include "snapshot/stack/tables.h"

/* For this long, tables count as in use, and a failure to get them is remembered. */
#define PERIOD_NS	(10ULL * NSEC_PER_SEC)

/* What a file takes beside its tables. */
#define FILE_BYTES	512

/* A build id, or else a device, an inode and a tag. */
#define IDENTITY_SIZE	(offsetof(struct perf_record_mmap2, prot) - \
			 offsetof(struct perf_record_mmap2, maj))

struct snapshot_tables_file {
	struct list_head node;
	long key;
	struct snapshot_cfi *cfi;	/* or NULL */
	u64 bytes;			/* without its rules */
	u64 used, expires;
	bool by_inode;			/* only that tells it from others */
};

void snapshot_tables__init(struct snapshot_tables *tables, struct snapshot_registry *registry,
			   u64 size)
{
	*tables = (struct snapshot_tables){ .registry = registry, .size = size, .room = size };
	mutex_init(&tables->lock);
	snapshot_id_map__init(&tables->files);
	INIT_LIST_HEAD(&tables->by_use);
}

static void drop(struct snapshot_tables *tables, struct snapshot_tables_file *file)
{
	tables->room += file->bytes + snapshot_cfi__rule_bytes(file->cfi);
	snapshot_cfi__close(file->cfi);
	hashmap__delete(&tables->files, file->key, NULL, NULL);
	list_del(&file->node);
	free(file);
}

void snapshot_tables__exit(struct snapshot_tables *tables)
{
	struct snapshot_tables_file *file, *next;

	if (!tables->registry)
		return;

	if (tables->awaited)
		close(tables->fetch.sock);
	list_for_each_entry_safe(file, next, &tables->by_use, node)
		drop(tables, file);
	hashmap__clear(&tables->files);
	mutex_destroy(&tables->lock);
}

/* A program that never rests gains a rule with each new address, so it must start again. */
static void drop_overgrown(struct snapshot_tables *tables)
{
	struct snapshot_tables_file *file, *next;

	list_for_each_entry_safe(file, next, &tables->by_use, node) {
		if (snapshot_cfi__rule_bytes(file->cfi) > file->bytes / 4 + tables->size / 256)
			drop(tables, file);
	}
}

/* @fd has its tables, or is negative. */
static void fill(struct snapshot_tables *tables, struct snapshot_tables_file *file, int fd)
{
	struct stat st = { };

	if (fd >= 0) {
		fstat(fd, &st);
		file->cfi = snapshot_cfi__open(fd, &tables->room, /*confined=*/false);
		close(fd);
	}
	file->bytes = min_t(u64, tables->room, FILE_BYTES + (file->cfi ? st.st_blocks * 512 : 0));
	tables->room -= file->bytes;
	/* A file that is known by its inode may be rewritten. */
	file->expires = file->cfi && !file->by_inode ? UINT64_MAX : tables->now + PERIOD_NS;
}

static void collect(struct snapshot_tables *tables)
{
	const int fd = snapshot_registry__collect(tables->registry, &tables->fetch, 0);

	if (fd == -EAGAIN)
		return;

	fill(tables, tables->awaited, fd);
	tables->awaited = NULL;
}

void snapshot_tables__begin(struct snapshot_tables *tables)
{
	struct snapshot_tables_file *oldest;

	mutex_lock(&tables->lock);
	tables->now = rdclock();
	if (tables->awaited)
		collect(tables);
	while (tables->room < tables->size / 2 &&
	       (oldest = list_first_entry_or_null(&tables->by_use, typeof(*oldest), node)) &&
	       oldest->used + PERIOD_NS < tables->now)
		drop(tables, oldest);

	if (tables->now < tables->next_period)
		return;

	tables->next_period = tables->now + PERIOD_NS;
	if (tables->room < tables->size / 8)
		drop_overgrown(tables);
}

void snapshot_tables__end(struct snapshot_tables *tables)
{
	mutex_unlock(&tables->lock);
}

void snapshot_tables__wait(struct snapshot_tables *tables, u64 *patience)
{
	struct pollfd answer = { .events = POLLIN };
	const u64 start = rdclock();

	/* The other thread may collect the answer meanwhile, and close the socket. */
	mutex_lock(&tables->lock);
	answer.fd = tables->awaited ? fcntl(tables->fetch.sock, F_DUPFD_CLOEXEC, 0) : -1;
	mutex_unlock(&tables->lock);
	if (answer.fd >= 0) {
		snapshot_poll(&answer, 1, SNAPSHOT_FETCH_STEP_NS);
		close(answer.fd);
	}
	*patience -= min_t(u64, *patience, rdclock() - start);
}

static void ask(struct snapshot_tables *tables, struct snapshot_tables_file *file,
		const struct perf_record_mmap2 *mmap2, u32 pid)
{
	struct perf_record_mmap2 own = { };

	/* The process that made the mapping may have left it to a child, and gone. */
	memcpy(&own, mmap2, min_t(size_t, mmap2->header.size, sizeof(own)));
	own.pid = pid;
	file->expires = UINT64_MAX;
	if (snapshot_registry__ask_tables(tables->registry, &tables->fetch, &own, tables->room))
		tables->awaited = file;
	else
		fill(tables, file, -ENOENT);
}

/* Returns false if the tables are yet to come. */
static bool find_cfi(struct snapshot_tables *tables, const struct perf_record_mmap2 *mmap2, u32 pid,
		     struct snapshot_cfi **cfi)
{
	const bool has_id = mmap2->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID;
	const u64 serial = has_id ? 0 : snapshot_registry__serial(tables->registry, mmap2);
	const long key = serial ?: snapshot_hash(&mmap2->maj, IDENTITY_SIZE,
						 has_id ? 1 : str_hash(mmap2->filename));
	struct snapshot_tables_file *file = snapshot_id_map__find(&tables->files, key);

	if (file && file->expires < tables->now) {
		drop(tables, file);
		file = NULL;
	}
	if (!file && tables->awaited)
		return false;

	if (!file) {
		file = snapshot_id_map__findnew(&tables->files, key, sizeof(*file));
		if (!file)
			return true;

		file->key = key;
		file->by_inode = !has_id && !serial;
		INIT_LIST_HEAD(&file->node);
		ask(tables, file, mmap2, pid);
	}
	file->used = tables->now;
	list_move_tail(&file->node, &tables->by_use);
	*cfi = file->cfi;
	return file != tables->awaited;
}

bool snapshot_tables__find(struct snapshot_tables *tables, const struct perf_record_mmap2 *mmap2,
			   u32 pid, struct snapshot_code *code)
{
	const char *name = mmap2->filename;
	const bool has_file = is_vdso_map(name) || (name[0] == '/' && !is_anon_memory(name));
	bool found;

	code->name = name;
	code->cfi = NULL;
	found = !has_file || find_cfi(tables, mmap2, pid, &code->cfi);
	code->generated = !code->cfi && (!has_file || strstarts(name, "/memfd:"));
	return found;
}

// SPDX-License-Identifier: GPL-2.0
/* Most rows are in one chunk after another, and the result has each once. */
#include <errno.h>
#include <string.h>

#include "snapshot/base/array.h"
#include "snapshot/file/names.h"
#include "snapshot/analyze/join.h"

struct name {
	u64 key;
	struct snapshot_name row;
};

/* Tables whose rows stand by themselves. */
static const u16 row_sizes[SNAPSHOT_NR_TABLES] = {
	[SNAPSHOT_TABLE_DEVICES]	= sizeof(struct snapshot_device),
	[SNAPSHOT_TABLE_UNWOUND]	= sizeof(struct snapshot_unwound),
	[SNAPSHOT_TABLE_COUNTED]	= sizeof(struct snapshot_counted),
	[SNAPSHOT_TABLE_BLOCKERS]	= sizeof(struct snapshot_blocker),
	[SNAPSHOT_TABLE_LISTENERS]	= sizeof(struct snapshot_listener),
	[SNAPSHOT_TABLE_FILE_LOCKS]	= sizeof(struct snapshot_file_lock),
	[SNAPSHOT_TABLE_CGROUPS]	= sizeof(struct snapshot_cgroup),
	[SNAPSHOT_TABLE_LIMITS]		= sizeof(struct snapshot_limit),
};

static bool is_new(struct snapshot_joined_tables *tables, enum snapshot_table table,
		   const void *row, size_t size)
{
	return hashmap__add(&tables->rows, snapshot_hash(row, size, table + 1), 0) != -EEXIST;
}

static int add_row(struct snapshot_joined_tables *tables, struct snapshot_info *to,
		   enum snapshot_table table, const void *row, size_t size)
{
	return is_new(tables, table, row, size) ? strbuf_add(&to->tables[table], row, size) : 0;
}

static int add_plain(struct snapshot_joined_tables *tables, struct snapshot_info *to,
		     const struct snapshot_info *chunk)
{
	const struct strbuf *texts = &chunk->tables[SNAPSHOT_TABLE_TEXTS];
	int err = 0;

	for (unsigned int i = 0; i < SNAPSHOT_NR_TABLES; i++) {
		const size_t size = row_sizes[i];

		for (size_t at = 0; !err && size && at + size <= chunk->tables[i].len; at += size)
			err = add_row(tables, to, i, chunk->tables[i].buf + at, size);
	}

	/* A strbuf has a NUL after its last byte. */
	for (size_t at = 0; !err && at < texts->len; at += strlen(texts->buf + at) + 1)
		err = add_row(tables, to, SNAPSHOT_TABLE_TEXTS, texts->buf + at,
			      strlen(texts->buf + at) + 1);
	return err;
}

static int add_tasks(struct snapshot_joined_tables *tables, struct snapshot_info *to,
		     const struct snapshot_info *chunk, bool recent)
{
	const struct snapshot_task *task;
	int err = 0;

	snapshot_table__for_each(chunk, SNAPSHOT_TABLE_TASKS, task) {
		const u32 who[] = { task->pid, task->tid, task->cgroups };

		if (is_new(tables, SNAPSHOT_TABLE_TASKS, who, sizeof(who)) || recent)
			err = err ?: add_row(tables, to, SNAPSHOT_TABLE_TASKS, task, sizeof(*task));
	}
	return err;
}

/* The threads refer to their throttlings by number, and come in the same order. */
static int add_throttlings(struct snapshot_joined_tables *tables, struct snapshot_info *to,
			   const struct snapshot_info *chunk)
{
	const struct strbuf *members = &chunk->tables[SNAPSHOT_TABLE_THROTTLED];
	const struct snapshot_throttled *member = (const void *)members->buf;
	const struct snapshot_throttled *end = member + snapshot_array__nr(members, *member);
	struct strbuf *rows = &to->tables[SNAPSHOT_TABLE_THROTTLINGS];
	const struct snapshot_throttling *row;
	u32 number = 0;
	int err = 0;

	snapshot_table__for_each(chunk, SNAPSHOT_TABLE_THROTTLINGS, row) {
		const size_t before = rows->len;

		err = err ?: add_row(tables, to, SNAPSHOT_TABLE_THROTTLINGS, row, sizeof(*row));
		for (; member < end && member->row <= number; member++) {
			const struct snapshot_throttled moved = {
				member->tid, before / sizeof(*row),
			};

			if (!err && rows->len > before)
				err = strbuf_add(&to->tables[SNAPSHOT_TABLE_THROTTLED], &moved,
						 sizeof(moved));
		}
		number++;
	}
	return err;
}

static int add_names(struct snapshot_joined_tables *tables, struct snapshot_info *to,
		     const struct snapshot_info *chunk, const struct snapshot_named_file *file)
{
	const struct strbuf *rows = &chunk->tables[SNAPSHOT_TABLE_NAMES];
	const struct strbuf *text = &chunk->tables[SNAPSHOT_TABLE_NAME_TEXT];
	struct strbuf *all_text = &to->tables[SNAPSHOT_TABLE_NAME_TEXT];
	const u64 nr = snapshot_array__nr(rows, struct snapshot_name);
	int err = 0;

	for (u64 i = file->first; !err && i < nr && i - file->first < file->nr; i++) {
		const struct snapshot_name *row = (const struct snapshot_name *)rows->buf + i;
		const struct name name = { file->key, { row->start, row->size, all_text->len } };

		if (row->text < text->len &&
		    is_new(tables, SNAPSHOT_TABLE_NAMES, &name, offsetof(struct name, row.text)))
			err = strbuf_add(all_text, text->buf + row->text,
					 strlen(text->buf + row->text) + 1) ?:
			      strbuf_add(&tables->names, &name, sizeof(name));
	}
	return err;
}

static int replace(struct snapshot_info *to, const struct snapshot_info *chunk,
		   enum snapshot_table table)
{
	to->tables[table].len = 0;
	if (!chunk->tables[table].len)
		return 0;
	return strbuf_add(&to->tables[table], chunk->tables[table].buf, chunk->tables[table].len);
}

int snapshot_joined_tables__add(struct snapshot_joined_tables *tables, struct snapshot_info *to,
				const struct snapshot_info *chunk, bool recent)
{
	const struct snapshot_profile *first = snapshot_info__profile(to);
	const u64 quotas_since = first ? first->quotas_since : UINT64_MAX;
	const struct snapshot_named_file *file;
	struct snapshot_profile *profile;
	int err;

	if (!tables->rows.hash_fn)
		snapshot_id_map__init(&tables->rows);
	err = replace(to, chunk, SNAPSHOT_TABLE_PROFILE) ?:
	      replace(to, chunk, SNAPSHOT_TABLE_THREADS) ?: add_plain(tables, to, chunk) ?:
	      add_tasks(tables, to, chunk, recent) ?: add_throttlings(tables, to, chunk);
	snapshot_table__for_each(chunk, SNAPSHOT_TABLE_NAMED_FILES, file)
		err = err ?: add_names(tables, to, chunk, file);

	/* What the recorder had forgotten by the last chunk is in those before. */
	profile = (void *)snapshot_info__profile(to);
	if (profile)
		profile->quotas_since = min(profile->quotas_since, quotas_since);
	return err;
}

static int by_file_and_address(const void *a, const void *b)
{
	const struct name *x = a, *y = b;

	if (x->key != y->key)
		return x->key < y->key ? -1 : 1;
	return (x->row.start > y->row.start) - (x->row.start < y->row.start);
}

int snapshot_joined_tables__finish(struct snapshot_joined_tables *tables, struct snapshot_info *to)
{
	const struct name *names = (const void *)tables->names.buf;
	const size_t nr = snapshot_array__nr(&tables->names, *names);
	struct snapshot_named_file file = { };
	int err = 0;

	if (nr)
		qsort(tables->names.buf, nr, sizeof(*names), by_file_and_address);
	for (size_t i = 0; !err && i < nr; i++) {
		if (!file.nr++)
			file = (struct snapshot_named_file){ names[i].key, i, .nr = 1 };
		err = strbuf_add(&to->tables[SNAPSHOT_TABLE_NAMES], &names[i].row,
				 sizeof(names->row));
		if (err || (i + 1 < nr && names[i + 1].key == file.key))
			continue;

		err = strbuf_add(&to->tables[SNAPSHOT_TABLE_NAMED_FILES], &file, sizeof(file));
		file.nr = 0;
	}
	snapshot_array__sort(&to->tables[SNAPSHOT_TABLE_COUNTED], sizeof(struct snapshot_counted));
	strbuf_release(&tables->names);
	hashmap__clear(&tables->rows);
	return err;
}

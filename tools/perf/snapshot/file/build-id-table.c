// SPDX-License-Identifier: GPL-2.0
/* Readers look build ids up by name, so a name that has stood for two files is left out. */
#include <errno.h>
#include <linux/string.h>

#include "util/build-id.h"
#include "util/hashmap.h"
#include "util/machine.h"
#include "util/session.h"
#include "snapshot/ring/window.h"
#include "snapshot/file/build-id-table.h"

#define KERNEL_NAME	"[kernel.kallsyms]"

int snapshot_build_id_table__add(struct strbuf *table, const char *name, const struct build_id *id,
				 u16 cpumode)
{
	static const char zeroes[sizeof(u64)];
	const size_t len = strlen(name), padded = round_up(len + 1, sizeof(u64));
	struct perf_record_header_build_id entry = {
		.header.misc = cpumode | PERF_RECORD_MISC_BUILD_ID_SIZE,
		.header.size = sizeof(entry) + padded,
		.pid = HOST_KERNEL_ID,
	};

	memcpy(entry.data, id->data, id->size);
	entry.size = id->size;
	return strbuf_add(table, &entry, sizeof(entry)) ?: strbuf_add(table, name, len) ?:
	       strbuf_add(table, zeroes, padded - len);
}

static size_t hash_name(long key, void *ctx __maybe_unused)
{
	return str_hash((const char *)key);
}

static bool is_same_name(long a, long b, void *ctx __maybe_unused)
{
	return !strcmp((const char *)a, (const char *)b);
}

static struct build_id id_of(const struct perf_record_mmap2 *mmap2)
{
	struct build_id id = { };

	if (mmap2 && (mmap2->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
		build_id__init(&id, mmap2->build_id, mmap2->build_id_size);
	return id;
}

/* @names leads from each name to its first mapping, or to NULL if another has differed. */
static int collect(struct hashmap *names, const struct strbuf *from)
{
	const struct snapshot_window records = { .data = from->buf, .len = from->len };
	union perf_event *event;
	int err = 0;

	snapshot_window__for_each(&records, event) {
		struct perf_record_mmap2 *mmap2 = &event->mmap2, *first = mmap2;
		struct build_id old, new;

		if (event->header.type != PERF_RECORD_MMAP2 ||
		    (event->header.misc & PERF_RECORD_MISC_MMAP_DATA))
			continue;

		hashmap__find(names, mmap2->filename, &first);
		old = id_of(first);
		new = id_of(mmap2);
		if (memcmp(old.data, new.data, sizeof(old.data)))
			first = NULL;
		err = err ?: hashmap__set(names, mmap2->filename, first, NULL, NULL);
	}
	return err;
}

int snapshot_template__list_build_ids(struct snapshot_template *template,
				      const struct strbuf *history)
{
	struct strbuf *table = &template->features[HEADER_BUILD_ID];
	struct hashmap_entry *entry;
	struct hashmap names;
	size_t bucket;
	int err;

	table->len = 0;
	hashmap__init(&names, hash_name, is_same_name, NULL);
	err = collect(&names, &template->prologue) ?: collect(&names, history);
	hashmap__for_each_entry((&names), entry, bucket) {
		const struct perf_record_mmap2 *mmap2 = entry->pvalue;
		const struct build_id id = id_of(mmap2);
		const char *name = entry->pkey;

		if (err || !id.size)
			continue;

		if (strstarts(name, KERNEL_NAME))
			name = KERNEL_NAME;
		err = snapshot_build_id_table__add(table, name, &id, mmap2->header.misc &
						   PERF_RECORD_MISC_CPUMODE_MASK);
	}
	hashmap__clear(&names);

	if (table->len)
		perf_header__set_feat(&template->session->header, HEADER_BUILD_ID);
	else
		perf_header__clear_feat(&template->session->header, HEADER_BUILD_ID);
	return err;
}

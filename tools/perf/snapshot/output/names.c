// SPDX-License-Identifier: GPL-2.0
/* Only the symbols that are hit go into the file: a few hundred, of a program's million. */
#include <errno.h>
#include <unistd.h>
#include <sys/mman.h>
#include <linux/bitmap.h>

#include "util/map.h"
#include "util/vdso.h"
#include "snapshot/base/id-map.h"
#include "snapshot/file/info.h"
#include "snapshot/file/names.h"
#include "snapshot/binaries/registry.h"
#include "snapshot/history/kernel-functions.h"
#include "snapshot/output/names.h"

/* The limit on the text of all names, since a reader refuses a description of over 64 MiB. */
#define TEXT_MAX	(16 << 20)

/* Of the room that each address is given, this much is for its name. */
#define NAME_BYTES	(SNAPSHOT_ADDRESS_BYTES / 4)

struct file {
	u64 key;
	const struct snapshot_code_range *range;
	struct snapshot_address_set addresses;
};

void snapshot_names__init(struct snapshot_names *names, const struct snapshot_code_map *code,
			  u64 room)
{
	*names = (struct snapshot_names){ .code = code, .room = room };
	snapshot_id_map__init(&names->files);
}

void snapshot_names__exit(struct snapshot_names *names)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry((&names->files), entry, bucket)
		snapshot_address_set__exit(&((struct file *)entry->pvalue)->addresses);
	snapshot_id_map__clear(&names->files);
	bitmap_free(names->kernel);
}

u64 snapshot_names__key(const struct perf_record_mmap2 *mmap2)
{
	struct build_id id = { };

	/* The vdso's names come from perf's own, which is not that of a 32-bit process. */
	if (is_vdso_map(mmap2->filename))
		return mmap2->start > UINT32_MAX ? SNAPSHOT_NAMES_VDSO : 0;
	if (mmap2->filename[0] != '/' || is_anon_memory(mmap2->filename))
		return 0;

	if (mmap2->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		build_id__init(&id, mmap2->build_id, mmap2->build_id_size);
	return snapshot_mapping__key(&id, mmap2->ino, mmap2->ino_generation);
}

static struct snapshot_address_set *set_of(struct snapshot_names *names,
					   const struct snapshot_code_range *range)
{
	struct file *file = snapshot_id_map__findnew(&names->files, range->key, sizeof(*file));

	if (file && !file->range) {
		*file = (struct file){ .key = range->key, .range = range };
		snapshot_address_set__init(&file->addresses);
	}
	return file ? &file->addresses : NULL;
}

static void see_kernel(struct snapshot_names *names, u64 address)
{
	u64 *recent = &names->recent[address % ARRAY_SIZE(names->recent)];
	const struct snapshot_kernel_function *function;

	/* Stacks repeat the same addresses, and each lookup is a binary search. */
	if (*recent == address)
		return;

	*recent = address;
	function = snapshot_kernel_functions__find(address);
	if (function && !names->kernel)
		names->kernel = bitmap_zalloc(snapshot_kernel_functions__nr());
	if (function && names->kernel)
		__set_bit(function - snapshot_kernel_functions__next(NULL), names->kernel);
	else
		names->nr_unnamed++;
}

void snapshot_names__see(struct snapshot_names *names, u32 pid, u64 time, const u64 *ips, u64 nr)
{
	const struct snapshot_code_range *range = NULL;
	struct snapshot_address_set *set = NULL;
	u64 context = 0, start = 0;

	for (u64 i = 0; i < nr; i++) {
		u64 address = ips[i];

		if (address >= PERF_CONTEXT_MAX) {
			context = address;
			start = i + 1;
			set = NULL;
			range = NULL;
			continue;
		}

		if (context == PERF_CONTEXT_KERNEL) {
			see_kernel(names, address);
			/* A return address may lie just past its function; the leaf's does not. */
			see_kernel(names, address - (i > start));
		}

		/* Most frames are in the same file as the last. */
		if (context == PERF_CONTEXT_USER &&
		    !snapshot_code_range__still_holds(range, pid, address)) {
			range = snapshot_code_map__find(names->code, pid, time, address);
			set = range && range->key ? set_of(names, range) : NULL;
		}
		if (!set)
			continue;

		address += range->to_offset;
		snapshot_address_set__add(set, address, time, &names->room);
		if (i > start)
			snapshot_address_set__add(set, address - 1, time, &names->room);
	}
}

static int add_name(struct snapshot_info *info, struct snapshot_named_file *file, u64 start,
		    u64 size, const char *name)
{
	struct strbuf *text = &info->tables[SNAPSHOT_TABLE_NAME_TEXT];
	const struct snapshot_name row = { start, min_t(u64, size, UINT32_MAX), text->len };

	file->nr++;
	return strbuf_add(text, name, strlen(name) + 1) ?:
	       strbuf_add(&info->tables[SNAPSHOT_TABLE_NAMES], &row, sizeof(row));
}

static struct snapshot_named_file begin_file(const struct snapshot_info *info, u64 key,
					     u64 nr_unnamed)
{
	return (struct snapshot_named_file){
		key, info->tables[SNAPSHOT_TABLE_NAMES].len / sizeof(struct snapshot_name),
		.nr_unnamed = nr_unnamed,
	};
}

static int end_file(struct snapshot_info *info, const struct snapshot_named_file *file)
{
	return strbuf_add(&info->tables[SNAPSHOT_TABLE_NAMED_FILES], file, sizeof(*file));
}

static int name_kernel(struct snapshot_names *names, struct snapshot_info *info)
{
	struct snapshot_named_file file = begin_file(info, SNAPSHOT_NAMES_KERNEL,
						     names->nr_unnamed);
	const struct snapshot_kernel_function *function;
	size_t index = 0;
	int err = 0;

	snapshot_kernel_functions__for_each(function) {
		if (!err && names->kernel && test_bit(index++, names->kernel))
			err = add_name(info, &file, function->start, function->size,
				       snapshot_kernel_function__name(function));
	}
	return err ?: file.nr ? end_file(info, &file) : 0;
}

static int add_answer(struct snapshot_info *info, struct snapshot_named_file *file, int fd)
{
	const size_t size = snapshot_image__of_file(fd).size;
	const char *answer = size ? mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0) : "";
	struct snapshot_named named;
	int err = answer == MAP_FAILED ? -ENOMEM : 0;

	for (size_t at = 0; !err && at < size; at += strlen(answer + at) + 1) {
		/* Each entry follows a string, so it may be unaligned. */
		memcpy(&named, answer + at, sizeof(named));
		at += sizeof(named);
		err = add_name(info, file, named.start, named.size, answer + at);
	}
	if (size && answer != MAP_FAILED)
		munmap((void *)answer, size);
	return err ?: end_file(info, file);
}

static int name_file(struct snapshot_names *names, struct file *file,
		     struct snapshot_registry *registry, const struct snapshot_clock *clock,
		     struct snapshot_info *info)
{
	struct snapshot_named_file row = begin_file(info, file->key, file->addresses.incomplete);
	const u64 nr = file->addresses.list.len / sizeof(struct snapshot_address);
	const size_t before = info->tables[SNAPSHOT_TABLE_NAME_TEXT].len;
	const int addresses = snapshot_address_set__file(&file->addresses, clock);
	int answer = -1, err = 0;
	u64 nr_named, room;

	/* The text is in memory three times: in the answer, in the table, and as it is written. */
	room = before < TEXT_MAX ? TEXT_MAX - before : 0;
	room = min(room, nr * NAME_BYTES + names->room / 3);
	if (addresses >= 0) {
		answer = snapshot_registry__names(registry,
						  snapshot_code_map__record(names->code,
									    file->range),
						  addresses, room, &nr_named);
		close(addresses);
	}
	if (answer >= 0) {
		row.nr_unnamed += nr - min(nr, nr_named);
		err = add_answer(info, &row, answer);
		close(answer);
	}

	room = info->tables[SNAPSHOT_TABLE_NAME_TEXT].len - before;
	/* NAME_BYTES was charged with each address, so only the excess is charged now. */
	room -= min(room, nr * NAME_BYTES);
	names->room -= min(names->room, 3 * room);
	return err;
}

/* Reading a JIT's large map may use up the time allowed for names, so the JITs come last. */
int snapshot_names__finish(struct snapshot_names *names, struct snapshot_registry *registry,
			   const struct snapshot_clock *clock, struct snapshot_info *info)
{
	int err = name_kernel(names, info);
	struct hashmap_entry *entry;
	size_t bucket;

	for (int generated = 0; generated <= 1; generated++) {
		hashmap__for_each_entry((&names->files), entry, bucket) {
			struct file *file = entry->pvalue;

			if (!err && file->range->generated == generated)
				err = name_file(names, file, registry, clock, info);
		}
	}
	return err;
}

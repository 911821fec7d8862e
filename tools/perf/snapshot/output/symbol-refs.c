// SPDX-License-Identifier: GPL-2.0
/* What cannot be counted, for want of memory, is left to the cache's quota. */
#include "snapshot/ring/window.h"
#include "snapshot/binaries/registry.h"
#include "snapshot/output/symbol-refs.h"

struct count {
	long key;
	struct build_id id;
	unsigned int files;
	bool counted;		/* for the file at hand */
	bool shared;
};

static long key_of(const u8 *id)
{
	u64 key;

	memcpy(&key, id, sizeof(key));
	return key ^ key >> 32;
}

void snapshot_symbol_refs__get(struct snapshot_symbol_refs *refs, const struct strbuf *history,
			       struct strbuf *held)
{
	const struct snapshot_window records = { .data = history->buf, .len = history->len };
	union perf_event *event;
	struct count *count;

	snapshot_window__for_each(&records, event) {
		if (event->header.type != PERF_RECORD_MMAP2 ||
		    !(event->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
			continue;

		count = snapshot_id_map__findnew(&refs->counts, key_of(event->mmap2.build_id),
						 sizeof(*count));
		if (!count || count->counted)
			continue;

		count->key = key_of(event->mmap2.build_id);
		build_id__init(&count->id, event->mmap2.build_id, event->mmap2.build_id_size);
		count->files++;
		count->counted = !strbuf_add(held, &count, sizeof(count));
	}
	for (size_t i = 0; i < held->len / sizeof(count); i++)
		((struct count **)held->buf)[i]->counted = false;
}

void snapshot_symbol_refs__put(struct snapshot_symbol_refs *refs, struct strbuf *held, bool shared)
{
	for (size_t i = 0; i < held->len / sizeof(struct count *); i++) {
		struct count *count = ((struct count **)held->buf)[i];

		count->shared |= shared;
		if (--count->files)
			continue;

		snapshot_registry__release(refs->registry, &count->id, count->shared);
		hashmap__delete(&refs->counts, count->key, NULL, NULL);
		free(count);
	}
	strbuf_release(held);
}

// SPDX-License-Identifier: GPL-2.0
/* What the causes and the search have worked out, kept until the report is done. */
#include <errno.h>

#include "snapshot/why/why.h"

struct model *why__model(struct why *why)
{
	return why->model;
}

struct strbuf *why__notes(struct why *why, const void *owner, long key, bool *is_new)
{
	struct hashmap *notes = snapshot_id_map__findnew(&why->notes, (long)owner, sizeof(*notes));
	struct strbuf *array;

	if (notes && !notes->hash_fn)
		snapshot_id_map__init(notes);
	array = notes ? snapshot_id_map__find(notes, key) : NULL;
	if (is_new)
		*is_new = !array;
	if (notes && !array)
		array = snapshot_id_map__findnew(notes, key, sizeof(*array));
	if (array)
		return array;

	why->model->err = -ENOMEM;
	why->spare.len = 0;
	return &why->spare;
}

void why__free_notes(struct why *why)
{
	struct hashmap_entry *owner, *entry;
	size_t i, j;

	hashmap__for_each_entry((&why->notes), owner, i) {
		struct hashmap *notes = owner->pvalue;

		hashmap__for_each_entry(notes, entry, j)
			strbuf_release(entry->pvalue);
		snapshot_id_map__clear(notes);
	}
	snapshot_id_map__clear(&why->notes);
	strbuf_release(&why->spare);
}

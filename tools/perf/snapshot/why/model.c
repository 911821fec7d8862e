// SPDX-License-Identifier: GPL-2.0
/* Looking things up in the model. */
#include <errno.h>

#include "snapshot/why/model.h"

void *snapshot_array__after(const struct strbuf *array, size_t size, u64 time)
{
	size_t low = 0, high = array->len / size;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (*(const u64 *)(array->buf + middle * size) > time)
			high = middle;
		else
			low = middle + 1;
	}
	return array->buf + low * size;
}

static int by_time(const void *a, const void *b)
{
	return *(const u64 *)a < *(const u64 *)b ? -1 : *(const u64 *)a > *(const u64 *)b;
}

void snapshot_array__sort(const struct strbuf *array, size_t size)
{
	if (array->len)
		qsort(array->buf, array->len / size, size, by_time);
}

void snapshot_model__add(struct snapshot_model *model, struct strbuf *array, const void *item,
			 size_t size)
{
	if (strbuf_add(array, item, size))
		model->err = -ENOMEM;
}

struct snapshot_life *snapshot_model__life_at(const struct snapshot_model *model, u32 tid, u64 time)
{
	struct snapshot_life *life;

	list_for_each_entry_reverse(life, &model->lives, node) {
		if (life->tid == tid && life->born <= time)
			return life;
	}
	return snapshot_id_map__find(&model->by_tid, tid);
}

const struct snapshot_hole *snapshot_model__last_hole(const struct snapshot_model *model, u64 from,
						      u64 to)
{
	const struct snapshot_hole *hole, *last = NULL;

	snapshot_array__for_each_after(&model->holes, hole, from) {
		if (hole->from >= to)
			break;
		last = hole;
	}
	return last;
}

const struct snapshot_landmark *snapshot_model__landmark(const struct snapshot_model *model, u64 ip)
{
	const struct snapshot_landmark *landmark;

	snapshot_table__for_each(&model->input.info, SNAPSHOT_TABLE_LANDMARKS, landmark) {
		if (ip - landmark->start < landmark->size &&
		    memchr(landmark->name, '\0', sizeof(landmark->name)))
			return landmark;
	}
	return NULL;
}

int snapshot_model__open(struct snapshot_model *model, const char *path, bool force)
{
	const struct snapshot_sighting blank = { .cpu = -1 };
	int err;

	*model = (struct snapshot_model){ };
	INIT_LIST_HEAD(&model->lives);
	snapshot_id_map__init(&model->by_tid);
	snapshot_id_map__init(&model->wakers);
	snapshot_id_map__init(&model->locks);
	snapshot_id_map__init(&model->cpus);
	snapshot_model__add(model, &model->sightings, &blank, sizeof(blank));

	snapshot_input__init(&model->input);
	model->input.data.force = force;
	err = snapshot_input__open(&model->input, path);
	model->profile = snapshot_info__profile(&model->input.info);
	model->other_pids = model->profile && model->profile->other_pids;
	return err;
}

void snapshot_model__exit(struct snapshot_model *model)
{
	struct snapshot_life *life, *next;
	struct hashmap_entry *entry;
	size_t bucket;

	list_for_each_entry_safe(life, next, &model->lives, node) {
		strbuf_release(&life->switched);
		strbuf_release(&life->accounts);
		strbuf_release(&life->ticks);
		strbuf_release(&life->deep_ticks);
		strbuf_release(&life->stills);
		strbuf_release(&life->stretches);
		strbuf_release(&life->throttles);
		free(life);
	}
	hashmap__for_each_entry((&model->cpus), entry, bucket) {
		struct snapshot_cpu *cpu = entry->pvalue;

		strbuf_release(&cpu->turns);
		strbuf_release(&cpu->ticks);
	}
	snapshot_id_map__clear(&model->cpus);
	hashmap__for_each_entry((&model->locks), entry, bucket)
		strbuf_release(entry->pvalue);
	snapshot_id_map__clear(&model->locks);
	hashmap__clear(&model->by_tid);
	hashmap__clear(&model->wakers);
	strbuf_release(&model->sightings);
	strbuf_release(&model->requests);
	strbuf_release(&model->stops);
	strbuf_release(&model->holes);
	snapshot_input__exit(&model->input);
}

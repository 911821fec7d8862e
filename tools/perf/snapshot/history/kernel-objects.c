// SPDX-License-Identifier: GPL-2.0
/* Sideband state that belongs to no task. */
#include <errno.h>

#include "snapshot/history/kernel-objects.h"

/* Nothing reports the end of a cgroup or of a text poke, so the oldest go. */
#define OBJECTS_MAX	32768

struct key {
	u32 type;
	u64 value;
};

struct object {
	struct key key;
	struct list_head node;
	u64 entry[];
};

static size_t hash_key(long key, void *ctx __maybe_unused)
{
	return ((const struct key *)key)->value;
}

static bool equal_keys(long a, long b, void *ctx __maybe_unused)
{
	const struct key *x = (const void *)a, *y = (const void *)b;

	return x->type == y->type && x->value == y->value;
}

void snapshot_kernel_objects__init(struct snapshot_kernel_objects *objects)
{
	hashmap__init(&objects->by_key, hash_key, equal_keys, NULL);
	INIT_LIST_HEAD(&objects->by_age);
}

void snapshot_kernel_objects__clear(struct snapshot_kernel_objects *objects)
{
	snapshot_id_map__clear(&objects->by_key);
	INIT_LIST_HEAD(&objects->by_age);
}

static void drop(struct snapshot_kernel_objects *objects, struct object *object)
{
	hashmap__delete(&objects->by_key, &object->key, NULL, NULL);
	list_del(&object->node);
	free(object);
}

void snapshot_kernel_objects__forget_code(struct snapshot_kernel_objects *objects)
{
	struct object *object, *next;

	list_for_each_entry_safe(object, next, &objects->by_age, node) {
		if (object->key.type == PERF_RECORD_KSYMBOL ||
		    object->key.type == PERF_RECORD_BPF_EVENT)
			drop(objects, object);
	}
}

int snapshot_kernel_objects__fold(struct snapshot_kernel_objects *objects,
				  const union perf_event *event, const struct snapshot_stamp *stamp)
{
	struct key key = { .type = event->header.type };
	struct object *object;
	bool ends = false;

	switch (key.type) {
	case PERF_RECORD_KSYMBOL:
		key.value = event->ksymbol.addr;
		ends = event->ksymbol.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
		break;
	case PERF_RECORD_BPF_EVENT:
		key.value = event->bpf.id;
		ends = event->bpf.type == PERF_BPF_EVENT_PROG_UNLOAD;
		break;
	case PERF_RECORD_CGROUP:
		key.value = event->cgroup.id;
		break;
	case PERF_RECORD_TEXT_POKE:
		key.value = event->text_poke.addr;
		break;
	case PERF_RECORD_ITRACE_START:
	case PERF_RECORD_AUX_OUTPUT_HW_ID:
		key.value = stamp->id;
		break;
	default:
		return 0;
	}

	if (hashmap__find(&objects->by_key, &key, &object))
		drop(objects, object);
	if (ends)
		return 0;
	if (hashmap__size(&objects->by_key) >= OBJECTS_MAX)
		drop(objects, list_first_entry(&objects->by_age, struct object, node));

	object = malloc(sizeof(*object) + snapshot_entry__size(event));
	if (!object)
		return -ENOMEM;

	object->key = key;
	snapshot_entry__set(object->entry, event, stamp);
	if (hashmap__add(&objects->by_key, &object->key, object)) {
		free(object);
		return -ENOMEM;
	}
	list_add_tail(&object->node, &objects->by_age);
	return 0;
}

int snapshot_kernel_objects__replay(const struct snapshot_kernel_objects *objects,
				    snapshot_entry_fn fn, void *arg)
{
	const struct object *object;

	list_for_each_entry(object, &objects->by_age, node) {
		const struct snapshot_entry *entry = (const void *)object->entry;
		int err = fn(arg, &entry->event, &entry->stamp);

		if (err)
			return err;
	}
	return 0;
}

// SPDX-License-Identifier: GPL-2.0
/* A thread has its parent's name until it takes another. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <perf/event.h>

#include "util/strbuf.h"
#include "snapshot/base/id-map.h"
#include "snapshot/base/task.h"
#include "snapshot/output/task-names.h"

/* As ftrace has it. */
static const char unknown[SNAPSHOT_NAME_SIZE] = "<...>";

/* A thread has a strbuf of these, by time. The text is empty where it is unresolved. */
struct name {
	u64 since;
	char text[SNAPSHOT_NAME_SIZE];
};

/* How many of @list had been taken by @time. */
static size_t taken_by(const struct strbuf *list, u64 time)
{
	const struct name *names = (const void *)list->buf;
	size_t low = 0, high = list->len / sizeof(*names);

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (names[middle].since <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Before the first that is known, it is that one. */
static struct name *name_at(const struct strbuf *list, u64 time)
{
	if (!list || !list->len)
		return NULL;

	return (struct name *)list->buf + (taken_by(list, time) ?: 1) - 1;
}

static int add(struct hashmap *names, u32 tid, u64 time, const char *text)
{
	struct strbuf *list = snapshot_id_map__findnew(names, tid, sizeof(*list));
	struct name name = { .since = time }, *at;
	size_t before;

	memcpy(name.text, text, strnlen(text, sizeof(name.text) - 1));
	if (!list)
		return -ENOMEM;

	before = taken_by(list, time);
	if (strbuf_add(list, &name, sizeof(name)))
		return -ENOMEM;

	at = (struct name *)list->buf + before;
	memmove(at + 1, at, list->len - (before + 1) * sizeof(name));
	*at = name;
	return 0;
}

int snapshot_task_names__see(struct hashmap *names, const union perf_event *event, u64 time)
{
	const struct name *parent;

	if (event->header.type == PERF_RECORD_COMM)
		return add(names, event->comm.tid, time, event->comm.comm);
	if (event->header.type != PERF_RECORD_FORK)
		return 0;

	parent = name_at(snapshot_id_map__find(names, event->fork.ptid), time);
	return add(names, event->fork.tid, time, parent ? parent->text : "");
}

const char *snapshot_task_names__at(const struct hashmap *names, u32 tid, u64 time)
{
	const struct name *name = name_at(snapshot_id_map__find(names, tid), time);

	return name && *name->text ? name->text : NULL;
}

const char *snapshot_task_names__find(struct hashmap *names, u32 tid, u64 time)
{
	const struct strbuf *list = snapshot_id_map__find(names, tid);
	struct name *name = name_at(list, time);
	char *now;
	int err;

	if (name && *name->text)
		return name->text;

	/* The tid may be another's by now. */
	if (name && (char *)(name + 1) < list->buf + list->len)
		return unknown;

	now = snapshot_task__comm(tid);
	err = add(names, tid, name ? name->since : 0, now && *now ? now : unknown);
	free(now);
	return err ? unknown : name_at(snapshot_id_map__find(names, tid), UINT64_MAX)->text;
}

void snapshot_task_names__clear(struct hashmap *names)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry(names, entry, bucket)
		strbuf_release(entry->pvalue);
	snapshot_id_map__clear(names);
}

// SPDX-License-Identifier: GPL-2.0
/* Allocating and freeing a struct snapshot. */
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>
#include <linux/zalloc.h>

#include "snapshot/capture/snapshot.h"

struct snapshot *snapshot__new(enum snapshot_cause cause, const char *detail, u64 time)
{
	struct snapshot *snapshot = zalloc(sizeof(*snapshot));

	if (!snapshot)
		return NULL;

	INIT_LIST_HEAD(&snapshot->node);
	INIT_LIST_HEAD(&snapshot->windows);
	INIT_LIST_HEAD(&snapshot->aux);
	strbuf_init(&snapshot->extra_records, 0);
	snapshot->until = UINT64_MAX;
	snapshot->fd = -1;
	snapshot->victim.fd = -1;
	for (unsigned int i = 0; i < SNAPSHOT_STUCK_MAX; i++)
		snapshot->stuck[i].fd = -1;
	for (unsigned int i = 0; i < ARRAY_SIZE(snapshot->inspections); i++)
		snapshot->inspections[i].fd = -1;
	snapshot->info.head = (struct snapshot_head){
		.cause = cause, .time = time, .pid = -1, .tid = -1,
	};
	snapshot->info.detail = detail ? strdup(detail) : NULL;
	return snapshot;
}

void snapshot__drop_data(struct snapshot *snapshot)
{
	snapshot_windows__delete(&snapshot->windows);
	snapshot_windows__delete(&snapshot->aux);
}

void snapshot__delete(struct snapshot *snapshot)
{
	snapshot__drop_data(snapshot);
	snapshot_info__exit(&snapshot->info);
	strbuf_release(&snapshot->extra_records);
	strbuf_release(&snapshot->victim.taken);
	list_del(&snapshot->node);
	if (snapshot->fd >= 0)
		close(snapshot->fd);
	if (snapshot->victim.fd >= 0)
		close(snapshot->victim.fd);
	for (unsigned int i = 0; i < SNAPSHOT_STUCK_MAX; i++) {
		if (snapshot->stuck[i].fd >= 0)
			close(snapshot->stuck[i].fd);
	}
	for (unsigned int i = 0; i < ARRAY_SIZE(snapshot->inspections); i++) {
		if (snapshot->inspections[i].fd >= 0)
			close(snapshot->inspections[i].fd);
	}
	free(snapshot->path);
	free(snapshot);
}

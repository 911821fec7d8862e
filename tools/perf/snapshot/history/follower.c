// SPDX-License-Identifier: GPL-2.0
/* Entries are copied out of the log, so that its lock is not held while stacks are walked. */
#include "snapshot/history/follower.h"
#include "snapshot/history/mappings.h"
#include "snapshot/history/sideband.h"

void snapshot_follower__init(struct snapshot_follower *follower)
{
	*follower = (struct snapshot_follower){ };
	snapshot_tasks__init(&follower->tasks);
}

void snapshot_follower__exit(struct snapshot_follower *follower)
{
	snapshot_tasks__clear(&follower->tasks);
	strbuf_release(&follower->entries);
}

static int fold(void *tasks, const union perf_event *event, const struct snapshot_stamp *stamp)
{
	return snapshot_tasks__fold(tasks, event, stamp->time);
}

static int start_anew(struct snapshot_follower *follower, const struct snapshot_history *history)
{
	snapshot_follower__exit(follower);
	snapshot_follower__init(follower);
	follower->position = history->tail;
	return snapshot_tasks__replay(&history->tasks, NULL, fold, &follower->tasks);
}

/* A burst may have made the buffer as large as the log, so it is not kept. */
static int drop_applied(struct snapshot_follower *follower)
{
	struct strbuf old = follower->entries;
	int err = 0;

	follower->entries = (struct strbuf){ };
	if (follower->applied < old.len)
		err = strbuf_add(&follower->entries, old.buf + follower->applied,
				 old.len - follower->applied);
	follower->applied = 0;
	strbuf_release(&old);
	return err;
}

int snapshot_follower__read(struct snapshot_follower *follower, struct snapshot_sideband *sideband)
{
	const struct snapshot_history *history = &sideband->history;
	const struct snapshot_entry *entry;
	int err = drop_applied(follower);

	mutex_lock(&sideband->lock);
	snapshot_sideband__catch_up(sideband);
	if (!follower->in_step || follower->position < history->tail)
		err = start_anew(follower, history);
	while (!err && (entry = snapshot_history__next(history, &follower->position)))
		err = strbuf_add(&follower->entries, entry, snapshot_entry__size(&entry->event));
	mutex_unlock(&sideband->lock);

	follower->in_step = !err;
	return err;
}

u64 snapshot_follower__advance(struct snapshot_follower *follower, u64 time)
{
	while (follower->applied < follower->entries.len) {
		const struct snapshot_entry *entry = (void *)follower->entries.buf +
						     follower->applied;

		if (entry->stamp.time > time)
			return entry->stamp.time;

		if (snapshot_history__apply(&follower->tasks, &entry->event, entry->stamp.time))
			follower->in_step = false;
		follower->applied += snapshot_entry__size(&entry->event);
	}
	return UINT64_MAX;
}

const struct perf_record_mmap2 *snapshot_follower__find(const struct snapshot_follower *follower,
							u32 pid, u64 address)
{
	const struct snapshot_process *process = snapshot_id_map__find(&follower->tasks.processes,
								       pid);
	const struct perf_record_mmap2 *mmap2 =
		process ? snapshot_mappings__find(process->mappings, address) : NULL;

	return mmap2 && !(mmap2->header.misc & PERF_RECORD_MISC_MMAP_DATA) ? mmap2 : NULL;
}

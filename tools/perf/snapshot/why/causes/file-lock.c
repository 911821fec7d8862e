// SPDX-License-Identifier: GPL-2.0
/* The thread waited for a file lock, or was refused one and slept before it tried again. */
#include <errno.h>
#include <fcntl.h>

#include "snapshot/model/inspection.h"
#include "snapshot/why/locks.h"
#include "snapshot/why/peers.h"

/* From a refusal to the sleep that follows it. */
#define REFUSAL_NS	(2 * NSEC_PER_MSEC)

/* So many of the calls before a refusal are searched for the one that took the lock. */
#define CALLS_MAX	8192

/* The kernel's word for a request that is to wait. */
#define DEFERRED	1

enum { INODE, START, END, TYPE, RESULT };

#define FIELDS	{ "i_ino", "fl_start", "fl_end", "type|fl_type", "ret" }

static const struct model_tracepoint tracepoints[] = {
	{ "filelock:posix_lock_inode", .fields = FIELDS },
	{ "filelock:flock_lock_inode", .fields = FIELDS },
	{ }
};

/* The thread's last call for a lock before @wait, if that was refused. */
static const struct model_hit *find_refusal(const struct strbuf *hits,
					    const struct model_thread *thread,
					    const struct model_interval *wait)
{
	const u64 last = wait->waiting < 1 ? wait->to : wait->from;
	const struct model_hit *hit = snapshot_array__after(hits, sizeof(*hit), last);

	/* A program may let go of other locks before it sleeps. */
	while ((const char *)hit > hits->buf && (--hit)->time + REFUSAL_NS >= wait->from) {
		const int result = hit->values[RESULT];

		if (hit->thread == thread && (result == -EAGAIN || result == DEFERRED))
			return hit;
	}
	return NULL;
}

static bool overlaps(const struct model_hit *refusal, u64 inode, u64 start, u64 end)
{
	return inode == refusal->values[INODE] && start <= refusal->values[END] &&
	       end >= refusal->values[START];
}

static bool is_rival(const struct model_hit *refusal, const struct model_hit *hit)
{
	return hit->thread && hit->thread != refusal->thread && !(int)hit->values[RESULT] &&
	       overlaps(refusal, hit->values[INODE], hit->values[START], hit->values[END]);
}

/* Where calls are missing, the lock may have changed hands. */
static bool is_whole(const struct model *model, u64 from, u64 to)
{
	return !model__has_loss(model, SNAPSHOT_LOSS_FILE_LOCKS, from, to);
}

/* The last who took it and has not let go since. Every close() of the file counts as letting go. */
static struct model_thread *find_taker(const struct model *model, const struct strbuf *hits,
				       const struct model_hit *refusal)
{
	const struct model_hit *first = (const void *)hits->buf, *hit = refusal;
	struct model_thread *taker = NULL;
	struct hashmap released;

	snapshot_id_map__init(&released);
	while (!taker && hit > first && refusal - hit < CALLS_MAX) {
		if (!is_rival(refusal, --hit))
			continue;

		if (hit->values[TYPE] == F_UNLCK)
			hashmap__add(&released, hit->thread->pid, 0);
		else if (!hashmap__find(&released, hit->thread->pid, (long *)NULL))
			taker = hit->thread;
	}
	hashmap__clear(&released);
	return is_whole(model, hit->time, refusal->time) ? taker : NULL;
}

/* It was taken before the file begins, but may have been seen held, or being released. */
static struct model_thread *find_old_holder(const struct model *model, const struct strbuf *hits,
					    const struct model_hit *refusal)
{
	const struct model_hit *end = snapshot_array__end(hits), *hit;
	const struct snapshot_file_lock *lock;
	struct model_thread *releaser = NULL;

	for (hit = refusal + 1; hit < end && hit - refusal < CALLS_MAX; hit++) {
		if (is_rival(refusal, hit) && hit->values[TYPE] == F_UNLCK)
			releaser = hit->thread;
		if (hit->thread != refusal->thread || hit->values[TYPE] == F_UNLCK ||
		    !overlaps(refusal, hit->values[INODE], hit->values[START], hit->values[END]))
			continue;
		if (!(int)hit->values[RESULT])
			return is_whole(model, refusal->time, hit->time) ? releaser : NULL;
		releaser = NULL;
	}

	snapshot_table__for_each(model->info, SNAPSHOT_TABLE_FILE_LOCKS, lock) {
		if (lock->time >= refusal->time && lock->pid != refusal->thread->pid &&
		    is_whole(model, refusal->time, lock->time) &&
		    overlaps(refusal, lock->inode, lock->start, lock->end))
			return snapshot_id_map__find(&model->by_tid, lock->pid);
	}
	return NULL;
}

static bool claim_wait(const struct why_wait *wait, struct why_finding *finding)
{
	const struct snapshot_blocker *blocker = model__blocker(wait->thread, wait->interval);
	const struct model_hit *refusal = NULL;
	const struct strbuf *hits = NULL;

	if (wait->own_matches && wait->woken_by) {
		finding->other = wait->woken_by;
		return true;
	}

	for (unsigned int i = 0; tracepoints[i].name && !refusal; i++) {
		hits = model__hits(wait->model, &tracepoints[i]);
		refusal = find_refusal(hits, wait->thread, wait->interval);
	}

	/* A thread that gives up and goes back to its event loop is not waiting for the lock. */
	if (!wait->own_matches &&
	    (!refusal || wait->woken_by || why_peers__ended(wait->model, wait->interval)))
		return false;

	if (wait->own_matches && blocker && blocker->kind == SNAPSHOT_BLOCKER_FILE_LOCK)
		finding->other = snapshot_id_map__find(&wait->model->by_tid, blocker->holder);
	if (!finding->other && refusal)
		finding->other = find_taker(wait->model, hits, refusal) ?:
				 find_old_holder(wait->model, hits, refusal);
	return true;
}

static void describe(struct why_description *description)
{
	why_text__add(&description->action, "waited for a file lock");
}

static void describe_edge(struct why_description *description)
{
	const struct why_text holder = why__name(description->other);

	why_text__add(&description->action, "waited for a file lock, which %s held", holder.s);
	description->through = (struct why_text){ };
	why_text__add(&description->through, " through a file lock, which %s held", holder.s);
}

const struct why_cause why_cause_file_lock = {
	.name		= "file-lock",
	.kind		= "kernel",
	.flags		= WHY_HELD | WHY_NEVER_IDLE,
	.own		= why_file_lock_functions,
	.tracepoints	= tracepoints,
	.claim_wait	= claim_wait,
	.describe	= describe,
	.describe_edge	= describe_edge,
};

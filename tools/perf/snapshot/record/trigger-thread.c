// SPDX-License-Identifier: GPL-2.0
/*
 * From a trigger to a snapshot.
 *
 * The lead-up is captured at once, and what follows when --snapshot-after has
 * passed, so the aftermath cannot overwrite the lead-up. With a snapshot set the
 * kernel has frozen the lead-up already, however late this thread is.
 */
#include <poll.h>

#include "util/debug.h"
#include "snapshot/capture/ring-sizes.h"
#include "snapshot/output/writer.h"
#include "snapshot/record/trigger-thread.h"

#define BACKOFF_MAX	256

/* Copies of the rings that triggers may always hold. */
#define COPIES_MIN	2

/* While hits are only being counted, they are not worth a wake-up each. */
#define COUNTING_NS	(10 * NSEC_PER_MSEC)

#define for_each_holdoff(watcher, holdoff)					\
	for (holdoff = (watcher)->holdoffs;					\
	     holdoff < (watcher)->holdoffs + (watcher)->nr_holdoffs; holdoff++)

static bool in_holdoff(const struct snapshot_holdoff *holdoff, u64 time)
{
	return holdoff->last_fired && time < holdoff->last_fired + holdoff->interval;
}

/*
 * A snapshot holds a copy of the rings until it is written, and the disk may hang.
 * So a trigger gets to add to a backlog only if it has no part in that.
 */
static bool has_room(struct snapshot_watcher *watcher, const struct snapshot_trigger *trigger)
{
	struct snapshot_holdoff *holdoff;
	unsigned int own, copies = snapshot_writer__backlog(watcher->writer, trigger, &own);

	for_each_holdoff(watcher, holdoff) {
		copies += !!holdoff->current;
	}
	if (copies < COPIES_MIN)
		return true;

	return !own && (watcher->holdoffs[trigger->index].fatal ||
			copies * snapshot_capture__bytes(watcher->capture) < snapshot_memory_max());
}

/* The interval doubles for as long as hits keep coming, and resets once they pause. */
static bool admit(struct snapshot_watcher *watcher, const struct snapshot_hit *hit)
{
	struct snapshot_holdoff *holdoff = &watcher->holdoffs[hit->trigger->index];
	const u64 interval = watcher->options->interval;
	bool calm = hit->time >= holdoff->last_hit + interval || !holdoff->last_fired;

	holdoff->last_hit = max(holdoff->last_hit, hit->time);
	if (holdoff->current || (!calm && in_holdoff(holdoff, hit->time)) ||
	    !has_room(watcher, hit->trigger))
		return false;

	if (calm)
		holdoff->interval = interval;
	else if (holdoff->interval / interval < BACKOFF_MAX && holdoff->interval < 1ULL << 60)
		holdoff->interval *= 2;
	return true;
}

static u64 count_suppressed(struct snapshot_watcher *watcher)
{
	watcher->suppressed += watcher->hits.uncounted;
	watcher->hits.uncounted = 0;
	return watcher->suppressed;
}

static void fire(void *arg, const struct snapshot_hit *hit)
{
	struct snapshot_watcher *watcher = arg;
	struct snapshot_holdoff *holdoff = &watcher->holdoffs[hit->trigger->index];
	struct snapshot *snapshot = NULL;

	if (holdoff->retired)
		return;

	if (admit(watcher, hit))
		snapshot = snapshot__new(SNAPSHOT_CAUSE_TRIGGER, hit->trigger->text, hit->time);
	holdoff->suppressing = !snapshot;
	if (!snapshot) {
		watcher->suppressed++;
		return;
	}

	snapshot->source = hit->trigger;
	snapshot->until = hit->time + watcher->options->after;
	snapshot->info.head.pid = (pid_t)hit->pid;
	snapshot->info.head.tid = (pid_t)hit->tid;
	snapshot->info.head.suppressed = count_suppressed(watcher);
	/* The kernel has one hold-off for all triggers. */
	if (watcher->nr_holdoffs == 1)
		snapshot->deaf_until = hit->time + watcher->options->interval;
	snapshot->err = snapshot_capture__take(watcher->capture, snapshot, SNAPSHOT_TAKE_LEAD_UP);
	/* The set may have been frozen earlier, by a hit that was only counted. */
	if (!snapshot->err && snapshot->copied < hit->time)
		snapshot->err = snapshot_capture__take(watcher->capture, snapshot,
						       SNAPSHOT_TAKE_AFTERMATH);
	if (hit->sample && !snapshot->err)
		snapshot->err = strbuf_add(&snapshot->trigger, hit->sample,
					   hit->sample->header.size);

	holdoff->current = snapshot;
	holdoff->last_fired = hit->time;
	holdoff->last_pid = hit->pid;
	watcher->suppressed = 0;
	watcher->nr_fired++;
}

static void finish(struct snapshot_watcher *watcher, struct snapshot_holdoff *holdoff)
{
	struct snapshot *snapshot = holdoff->current;

	if (!snapshot->err && snapshot->info.head.end < snapshot->until)
		snapshot->err = snapshot_capture__take(watcher->capture, snapshot,
						       SNAPSHOT_TAKE_AFTERMATH);
	holdoff->current = NULL;
	snapshot_writer__submit(watcher->writer, snapshot);
}

static void admit_blindness(struct snapshot_watcher *watcher, u64 now)
{
	const struct snapshot_loss loss = {
		SNAPSHOT_LOSS_BLIND, -1, watcher->hits.timed_drain.lost_since, now, 0,
	};

	snapshot_capture__note(watcher->capture, &loss);
	if (!watcher->warned)
		pr_warning("--snapshot-on: events of a duration trigger were lost, so a slow call may have been missed; narrow it with --filter, or run as root\n");
	watcher->warned = true;
}

/* Returns when to look again, at the latest. */
static u64 look(struct snapshot_watcher *watcher, bool last)
{
	/* Asked first, so that the sample which froze it is among those read. */
	bool frozen = snapshot_capture__frozen(watcher->capture);
	u64 now = snapshot_clock__now(watcher->capture->clock);
	u64 fired = watcher->nr_fired, deaf_until = 0, next;
	struct snapshot_holdoff *holdoff;

	snapshot_hits__read(&watcher->hits, now);
	frozen |= watcher->hits.sampled && watcher->capture->aux.pause.nr;
	if (watcher->hits.timed_drain.lost)
		admit_blindness(watcher, now);

	/* In a storm the kernel need not copy for each hit. A helper's hit delays nothing. */
	watcher->counting = false;
	for_each_holdoff(watcher, holdoff) {
		if (!holdoff->suppressing)
			continue;

		deaf_until = max(deaf_until, holdoff->last_hit + watcher->options->interval);
		watcher->counting |= now < holdoff->last_hit + COUNTING_NS &&
				     in_holdoff(holdoff, now + COUNTING_NS);
	}
	if (frozen && watcher->nr_fired == fired)
		snapshot_capture__thaw(watcher->capture, deaf_until);

	next = snapshot_hits__next_look(&watcher->hits, now);
	for_each_holdoff(watcher, holdoff) {
		if (holdoff->current && (last || now >= holdoff->current->until))
			finish(watcher, holdoff);
		if (holdoff->current)
			next = min(next, holdoff->current->until);
	}
	return watcher->counting ? min_t(u64, next, now + COUNTING_NS) : next;
}

static void *watcher_thread(void *arg)
{
	struct snapshot_watcher *watcher = arg;
	struct pollfd fds[] = {
		{ watcher->thread.wake_fd, POLLIN, 0 },
		{ watcher->hits.timed_rings.poll_fd, POLLIN, 0 },
		{ watcher->capture->set, POLLIN, 0 },
		{ watcher->hits.rings.poll_fd, POLLIN, 0 },
	};

	for (;;) {
		bool last = snapshot_thread__stopping(&watcher->thread);
		u64 next, now;

		mutex_lock(&watcher->lock);
		next = look(watcher, last);
		mutex_unlock(&watcher->lock);
		if (last)
			return NULL;

		now = snapshot_clock__now(watcher->capture->clock);
		snapshot_poll(fds, ARRAY_SIZE(fds) - watcher->counting,
			      next == UINT64_MAX ? SNAPSHOT_FOREVER : next - min(next, now));
	}
}

int snapshot_watcher__init(struct snapshot_watcher *watcher, struct snapshot_capture *capture,
			   const struct snapshot_events *events,
			   const struct snapshot_options *options)
{
	const struct snapshot_trigger *trigger;
	int err;

	*watcher = (struct snapshot_watcher){ .capture = capture, .options = options };
	list_for_each_entry(trigger, &options->triggers, node) {
		watcher->holdoffs[trigger->index].fatal = trigger->kind == SNAPSHOT_TRIGGER_CRASH;
		watcher->nr_holdoffs++;
	}
	mutex_init(&watcher->lock);
	err = snapshot_hits__init(&watcher->hits, capture->clock, events, &options->triggers);
	watcher->hits.fn = fire;
	watcher->hits.arg = watcher;
	return err;
}

int snapshot_watcher__start(struct snapshot_watcher *watcher, struct snapshot_writer *writer)
{
	watcher->writer = writer;
	if (list_empty(&watcher->options->triggers))
		return 0;

	return snapshot_thread__start(&watcher->thread, "perf-watcher", true, watcher_thread,
				      watcher);
}

/* A trigger that has fired by now is handed to the writer, with what aftermath there is. */
void snapshot_watcher__stop(struct snapshot_watcher *watcher)
{
	snapshot_thread__stop(&watcher->thread);
	count_suppressed(watcher);
}

void snapshot_watcher__exit(struct snapshot_watcher *watcher)
{
	if (!watcher->capture)
		return;

	snapshot_hits__exit(&watcher->hits);
	mutex_destroy(&watcher->lock);
}

/* Before @trigger's events are closed. */
void snapshot_watcher__retire(struct snapshot_watcher *watcher,
			      const struct snapshot_trigger *trigger)
{
	mutex_lock(&watcher->lock);
	watcher->holdoffs[trigger->index].retired = true;
	mutex_unlock(&watcher->lock);
}

/* Events of duration triggers have gone unseen since @since. */
void snapshot_watcher__forget_calls(struct snapshot_watcher *watcher, u64 since)
{
	mutex_lock(&watcher->lock);
	watcher->hits.blind_since = since;
	mutex_unlock(&watcher->lock);
}

/* Whether there may be a trigger's sample, older than the rings, that is yet to be read. */
bool snapshot_watcher__behind(struct snapshot_watcher *watcher)
{
	bool behind;

	if (!mutex_trylock(&watcher->lock))
		return true;

	behind = !watcher->counting && !snapshot_rings__empty(&watcher->hits.rings);
	mutex_unlock(&watcher->lock);
	return behind;
}

/* Whether the end of @pid, at about @time, is what a trigger's last snapshot is about. */
bool snapshot_watcher__covers(struct snapshot_watcher *watcher, pid_t pid, u64 time)
{
	struct snapshot_holdoff *holdoff;
	bool covers = false;

	mutex_lock(&watcher->lock);
	for_each_holdoff(watcher, holdoff) {
		u64 reach = watcher->options->after;

		/* A core dump can take any time. */
		if (holdoff->last_pid == pid)
			reach = holdoff->fatal ? time : max_t(u64, reach, NSEC_PER_SEC);
		covers |= holdoff->last_fired && time < holdoff->last_fired + reach;
	}
	mutex_unlock(&watcher->lock);
	return covers;
}

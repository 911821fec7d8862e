// SPDX-License-Identifier: GPL-2.0
/*
 * From a trigger to a snapshot.
 *
 * The lead-up is captured at once, and what follows when --snapshot-after has
 * passed, so the aftermath cannot overwrite the lead-up. With a snapshot set the
 * kernel has frozen the lead-up already, however late this thread is.
 */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <linux/bits.h>

#include "util/debug.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/control/protocol.h"
#include "snapshot/capture/ring-sizes.h"
#include "snapshot/stall/stalls.h"
#include "snapshot/output/writer.h"
#include "snapshot/record/describe.h"
#include "snapshot/record/trigger-thread.h"
#include "snapshot/record/watcher.h"

#define BACKOFF_MAX	256

/* Copies of the rings that triggers may always hold. */
#define COPIES_MIN	2

/* While hits are only being counted, they are not worth a wake-up each. */
#define COUNTING_NS	(10 * NSEC_PER_MSEC)

/* An END wakes nobody, so a snapshot that waits for one polls this often. */
#define END_LOOK_NS	(20 * NSEC_PER_MSEC)

/* The stacks of a report in the kernel's log follow its first line at the console's pace. */
#define REPORT_NS	((u64)NSEC_PER_SEC)

#define for_each_holdoff(triggers, holdoff)					\
	for (holdoff = (triggers)->holdoffs;					\
	     holdoff < (triggers)->holdoffs + (triggers)->nr_holdoffs; holdoff++)

static bool in_holdoff(const struct snapshot_holdoff *holdoff, u64 time)
{
	return holdoff->last_fired && time < holdoff->last_fired + holdoff->interval;
}

/*
 * A snapshot holds a copy of the rings until it is written, and the disk may hang.
 * So a trigger gets to add to a backlog only if it has no part in that.
 */
static bool has_room(struct snapshot_trigger_thread *triggers,
		     const struct snapshot_trigger *trigger)
{
	struct snapshot_holdoff *holdoff;
	unsigned int copies = snapshot_writer__backlog(triggers->writer, NULL);

	for_each_holdoff(triggers, holdoff) {
		copies += !!holdoff->current;
	}
	if (copies < COPIES_MIN)
		return true;

	if (snapshot_writer__backlog(triggers->writer, trigger))
		return false;

	return trigger->ops->fatal ||
	       copies * snapshot_capture__bytes(triggers->capture) < triggers->backlog_max;
}

/* The interval doubles for as long as hits keep coming, and resets once they pause. */
static bool admit(struct snapshot_trigger_thread *triggers, const struct snapshot_hit *hit)
{
	struct snapshot_holdoff *holdoff = &triggers->holdoffs[hit->trigger->index];
	const u64 interval = triggers->options->interval;
	bool calm = hit->time >= holdoff->last_hit + interval || !holdoff->last_fired;

	holdoff->last_hit = max(holdoff->last_hit, hit->time);
	if (holdoff->current || (!calm && in_holdoff(holdoff, hit->time)) ||
	    !has_room(triggers, hit->trigger))
		return false;

	if (calm)
		holdoff->interval = interval;
	else if (holdoff->interval / interval < BACKOFF_MAX && holdoff->interval < 1ULL << 60)
		holdoff->interval *= 2;
	return true;
}

/*
 * A hit that is only counted must not pause the trace unit: the trace would have a hole until
 * this thread ran. Returns whether a thaw is due, and lowers @next to when that may change.
 */
static bool mute_aux_pause(struct snapshot_trigger_thread *triggers, u64 now, u64 *next)
{
	const struct snapshot_holdoff *holdoff;
	u64 muted = 0;

	if (!triggers->capture->aux.itr)
		return false;

	for_each_holdoff(triggers, holdoff) {
		const u64 until = min(holdoff->last_hit + triggers->options->interval,
				      holdoff->last_fired + holdoff->interval);

		if (now < until) {
			muted |= BIT_ULL(holdoff->trigger->index);
			*next = min(*next, until);
		}
	}
	return snapshot_capture__mute_aux_pause(triggers->capture, muted,
						triggers->detector.sampled);
}

static u64 count_suppressed(struct snapshot_trigger_thread *triggers)
{
	triggers->suppressed += triggers->detector.uncounted;
	triggers->detector.uncounted = 0;
	return triggers->suppressed;
}

/* The wake-up that ends a stall names its cause. */
static bool awaits_end(const struct snapshot_trigger_thread *triggers,
		       const struct snapshot_trigger *trigger)
{
	const struct snapshot_options *options = triggers->options;

	return (options->stalls || options->owner.stalls) && !options->after_given &&
	       snapshot_trigger__timed(trigger);
}

static void take_lead_up(struct snapshot_trigger_thread *triggers, struct snapshot *snapshot,
			 const struct snapshot_hit *hit)
{
	u64 next = 0;

	mute_aux_pause(triggers, hit->time, &next);

	/* The hold-off of a re-arm is for all triggers. */
	if (triggers->nr_holdoffs == 1)
		snapshot->deaf_until = hit->time + triggers->options->interval;
	snapshot->err = snapshot_capture__take(triggers->capture, snapshot, SNAPSHOT_TAKE_LEAD_UP);
	/* The set may have been frozen earlier, by a hit that was only counted. */
	if (!snapshot->err && snapshot->copied < hit->time)
		snapshot->err = snapshot_capture__take(triggers->capture, snapshot,
						       SNAPSHOT_TAKE_AFTERMATH);
	snapshot->err = snapshot->err ?: snapshot__describe_hit(snapshot, hit, &triggers->detector);
	snapshot_stalls__fired(triggers->writer->stalls, snapshot);
}

static void tell_owner(struct snapshot_trigger_thread *triggers, struct snapshot *snapshot,
		       const struct snapshot_hit *hit)
{
	const struct snapshot_events *events = triggers->detector.events;

	snapshot__describe_hit(snapshot, hit, &triggers->detector);
	snapshot_watcher__report(SNAPSHOT_REPORT_FIRED, snapshot);
	snapshot_watcher__keep_stack(snapshot, hit, events->lists[SNAPSHOT_RECORDED],
				     events->victim_id);
	snapshot_capture__thaw(triggers->capture, 0);
}

static void fire(void *arg, const struct snapshot_hit *hit)
{
	struct snapshot_trigger_thread *triggers = arg;
	struct snapshot_holdoff *holdoff = &triggers->holdoffs[hit->trigger->index];
	struct snapshot *snapshot = NULL;

	/* This has the kernel told too, which would freeze the rings for each hit. */
	if (holdoff->muted || snapshot_trigger__removed(hit->trigger)) {
		holdoff->suppressing = true;
		holdoff->last_hit = max(holdoff->last_hit, hit->time);
		return;
	}

	holdoff->hits++;
	if (admit(triggers, hit))
		snapshot = snapshot__new(SNAPSHOT_CAUSE_TRIGGER, hit->trigger->text, hit->time);
	holdoff->suppressing = !snapshot;
	if (!snapshot) {
		triggers->suppressed++;
		return;
	}

	snapshot__ask_for_stack(snapshot, hit, &triggers->detector, triggers->unwinder);
	snapshot->source = hit->trigger;
	snapshot->until = hit->time + triggers->options->after;
	if (hit->line && !triggers->options->after_given)
		snapshot->until = hit->time + REPORT_NS;
	if (awaits_end(triggers, hit->trigger))
		snapshot->until = hit->time + SNAPSHOT_STALL_WAIT_NS;
	snapshot->info.head.pid = (pid_t)hit->pid;
	snapshot->info.head.tid = (pid_t)hit->tid;
	snapshot->info.head.suppressed = count_suppressed(triggers);
	holdoff->last_fired = hit->time;
	if (triggers->options->owner.pid)
		tell_owner(triggers, snapshot, hit);
	else
		take_lead_up(triggers, snapshot, hit);

	holdoff->current = snapshot;
	holdoff->last_pid = hit->pid;
	holdoff->fired++;
	triggers->suppressed = 0;
	triggers->nr_fired++;
}

/* Returns when to look again. */
static u64 look_for_end(struct snapshot_trigger_thread *triggers, struct snapshot *snapshot,
			u64 now)
{
	const struct snapshot_incident *incident = &snapshot->info.incident;
	const struct snapshot_head *head = &snapshot->info.head;
	u64 ended;

	snapshot__describe_end(snapshot, &triggers->detector, now);
	ended = incident->ended;
	/* A task that has died will never hit its END. */
	if (!ended && kill(incident->migrates ? head->pid : head->tid, 0) && errno == ESRCH)
		ended = now;
	if (!ended)
		return now + END_LOOK_NS;

	snapshot->until = min(snapshot->until, ended + triggers->options->after);
	return snapshot->until;
}

static void finish(struct snapshot_trigger_thread *triggers, struct snapshot_holdoff *holdoff)
{
	struct snapshot *snapshot = holdoff->current;

	snapshot__describe_end(snapshot, &triggers->detector,
			       snapshot_clock__now(triggers->capture->clock));
	if (!snapshot->err)
		snapshot->err = snapshot_stalls__at_capture(triggers->writer->stalls, snapshot);

	/* What has happened up to that look is in the rings only. */
	if (awaits_end(triggers, holdoff->trigger))
		snapshot->until = UINT64_MAX;
	holdoff->current = NULL;
	if (triggers->options->owner.pid) {
		snapshot_watcher__report(SNAPSHOT_REPORT_FINISHED, snapshot);
		return snapshot__delete(snapshot);
	}
	if (!snapshot->err && snapshot->info.head.end < snapshot->until)
		snapshot->err = snapshot_capture__take(triggers->capture, snapshot,
						       SNAPSHOT_TAKE_AFTERMATH);
	snapshot_writer__submit(triggers->writer, snapshot);
}

static void admit_blindness(struct snapshot_trigger_thread *triggers, u64 now)
{
	const struct snapshot_loss loss = {
		SNAPSHOT_LOSS_BLIND, -1, triggers->detector.blind, now, 0,
	};

	snapshot_capture__note(triggers->capture, &loss);

	/* No ring overflowed: the events were reopened, which is reported elsewhere. */
	if (triggers->detector.blind == triggers->reopened_at)
		return;

	if (!triggers->warned)
		pr_warning("--snapshot-on: events of a duration trigger were lost, so a slow call may have been missed; narrow it with --filter, run as root, or detach any BPF program from its END\n");
	triggers->warned = true;
}

static void note_refused_keys(struct snapshot_trigger_thread *triggers)
{
	for (unsigned int i = 0; i < triggers->detector.nr_timers; i++) {
		struct snapshot_timer *timer = &triggers->detector.timers[i];
		const struct snapshot_loss loss = {
			SNAPSHOT_LOSS_KEYS, -1, timer->refused_from, timer->refused_to, 0,
		};

		if (!loss.from)
			continue;

		/* For as long as it goes on, it is one loss. */
		snapshot_capture__note(triggers->capture, &loss);
		if (snapshot_clock__now(triggers->capture->clock) > loss.to + NSEC_PER_SEC)
			timer->refused_from = 0;
	}
}

/* Keep one trigger from freezing the rings for a while. Returns whether the kernel can. */
static bool mute_in_kernel(struct snapshot_trigger_thread *triggers,
			   const struct snapshot_trigger *trigger, u64 ns)
{
	const struct snapshot_timer *timer = snapshot_detector__timer(&triggers->detector, trigger);
	struct snapshot_capture *capture = triggers->capture;
	struct snapshot_backend *backend = &capture->backend;
	const struct snapshot_ring *ring;
	bool muted = true;

	if (timer)
		return timer->kernel.fd < 0 || backend->ops->mute(backend, timer->kernel.fd, ns);

	/* A resize holds this across grace periods. Then the next freeze is the time to try. */
	if (!mutex_trylock(&capture->moving))
		return true;

	snapshot_rings__for_each(&triggers->detector.rings, ring) {
		for (const int *fd = ring->events; fd < ring->events + ring->nr_events; fd++) {
			const struct evsel *evsel = snapshot_evlist__by_fd(capture->evlist, *fd);

			if (evsel && snapshot_evsel_info(evsel)->trigger == trigger)
				muted &= backend->ops->mute(backend, *fd, ns);
		}
	}
	mutex_unlock(&capture->moving);
	return muted;
}

/* In a storm the kernel need not copy for each hit. A helper's hit delays nothing. */
static void undo_freeze(struct snapshot_trigger_thread *triggers, u64 now)
{
	struct snapshot_holdoff *holdoff;
	u64 deaf_until = 0;

	for_each_holdoff(triggers, holdoff) {
		const u64 until = holdoff->last_hit + triggers->options->interval;

		if (holdoff->suppressing && until > now &&
		    !mute_in_kernel(triggers, holdoff->trigger, until - now))
			deaf_until = max(deaf_until, until);
	}
	snapshot_capture__thaw(triggers->capture, deaf_until);
}

/* Returns when to look again, at the latest. */
static u64 look(struct snapshot_trigger_thread *triggers, bool last)
	EXCLUSIVE_LOCKS_REQUIRED(triggers->lock)
{
	/* Asked first, so that the sample which froze it is among those read. */
	bool frozen = snapshot_capture__frozen(triggers->capture);
	u64 now = snapshot_clock__now(triggers->capture->clock);
	u64 fired = triggers->nr_fired, next, unmute = UINT64_MAX;
	struct snapshot_holdoff *holdoff;

	snapshot_detector__read(&triggers->detector, now);
	if (mute_aux_pause(triggers, now, &unmute)) {
		frozen = true;
		/* A snapshot stands in for the thaw, but its hold-off may be over already. */
		if (triggers->nr_fired != fired)
			unmute = now;
	}
	if (triggers->detector.blind)
		admit_blindness(triggers, now);
	note_refused_keys(triggers);

	triggers->counting = false;
	for_each_holdoff(triggers, holdoff) {
		triggers->counting |= holdoff->suppressing &&
				      now < holdoff->last_hit + COUNTING_NS &&
				      in_holdoff(holdoff, now + COUNTING_NS);
	}
	/* A freeze that led to no snapshot must be undone, or no later hit could freeze. */
	if (frozen && triggers->nr_fired == fired)
		undo_freeze(triggers, now);

	next = snapshot_detector__next_look(&triggers->detector, now);
	next = min(next, unmute);
	for_each_holdoff(triggers, holdoff) {
		u64 due = UINT64_MAX;

		if (holdoff->current && awaits_end(triggers, holdoff->trigger))
			due = look_for_end(triggers, holdoff->current, now);
		if (holdoff->current && (last || now >= holdoff->current->until))
			finish(triggers, holdoff);
		if (!holdoff->current)
			continue;

		due = min(due, holdoff->current->until);
		next = min(next, due);
	}
	return triggers->counting ? min_t(u64, next, now + COUNTING_NS) : next;
}

static void *watch(void *arg)
{
	struct snapshot_trigger_thread *triggers = arg;
	struct pollfd fds[4 + SNAPSHOT_TRIGGERS_MAX] = {
		{ triggers->thread.wake_fd, POLLIN, 0 },
		{ triggers->detector.timed_rings.poll_fd, POLLIN, 0 },
		{ triggers->capture->backend.poll_fd, POLLIN, 0 },
		{ triggers->detector.rings.poll_fd, POLLIN, 0 },
	};
	unsigned int nr = 4;

	/* The descriptors from the fourth on only bring hits, so they are not polled in a storm. */
	for (unsigned int i = 0; i < triggers->detector.nr_timers; i++)
		fds[nr++] = (struct pollfd){
			snapshot_timer__fd(&triggers->detector.timers[i]), POLLIN, 0,
		};

	for (;;) {
		/* This is read before the look, so that the last look sees every earlier hit. */
		bool last = snapshot_thread__stopping(&triggers->thread);
		unsigned int nr_polled;
		u64 next, now;

		mutex_lock(&triggers->lock);
		next = look(triggers, last);
		triggers->next_look = next;
		nr_polled = triggers->counting ? 3 : nr;
		mutex_unlock(&triggers->lock);
		if (last)
			return NULL;

		now = snapshot_clock__now(triggers->capture->clock);
		snapshot_poll(fds, nr_polled,
			      next == UINT64_MAX ? SNAPSHOT_FOREVER : next - min(next, now));
		if (fds[0].revents)
			snapshot_sleep(triggers->thread.wake_fd, 0);
	}
}

int snapshot_trigger_thread__init(struct snapshot_trigger_thread *triggers,
				  struct snapshot_capture *capture,
				  const struct snapshot_events *events,
				  const struct snapshot_options *options)
{
	const struct snapshot_trigger *trigger;
	int err;

	*triggers = (struct snapshot_trigger_thread){ .capture = capture, .options = options };
	list_for_each_entry(trigger, &options->triggers, node)
		triggers->holdoffs[triggers->nr_holdoffs++].trigger = trigger;
	snapshot_mutex__init(&triggers->lock);
	err = snapshot_detector__init(&triggers->detector, capture->clock, events,
				      &options->triggers);
	triggers->detector.owner = &options->owner;
	triggers->detector.fn = fire;
	triggers->detector.arg = triggers;
	return err;
}

int snapshot_trigger_thread__start(struct snapshot_trigger_thread *triggers,
				   struct snapshot_writer *writer,
				   const struct snapshot_unwinder *unwinder)
{
	struct snapshot_detector *detector = &triggers->detector;

	triggers->writer = writer;
	triggers->unwinder = unwinder;
	detector->unwinder = unwinder->pid;
	if (list_empty(&triggers->options->triggers))
		return 0;

	return snapshot_detector__start(detector) ?:
	       snapshot_thread__start(&triggers->thread, "perf-trigger", true, watch, triggers);
}

void snapshot_trigger_thread__stop(struct snapshot_trigger_thread *triggers)
{
	snapshot_thread__stop(&triggers->thread);
	count_suppressed(triggers);
}

void snapshot_trigger_thread__exit(struct snapshot_trigger_thread *triggers)
{
	if (!triggers->capture)
		return;

	snapshot_detector__exit(&triggers->detector);
	mutex_destroy(&triggers->lock);
}

void snapshot_trigger_thread__add_ring(struct snapshot_trigger_thread *triggers,
				       struct snapshot_rings *rings, struct snapshot_ring *ring)
{
	mutex_lock(&triggers->lock);
	snapshot_rings__add(rings, ring);
	mutex_unlock(&triggers->lock);
}

void snapshot_trigger_thread__mute(struct snapshot_trigger_thread *triggers,
				   const struct snapshot_trigger *trigger, bool muted)
{
	struct snapshot_timer *timer = snapshot_detector__timer(&triggers->detector, trigger);

	mutex_lock(&triggers->lock);
	triggers->holdoffs[trigger->index].muted = muted;
	if (timer) {
		snapshot_timer__clear(timer, 0, snapshot_clock__now(triggers->capture->clock));
	} else if (muted) {
		/* The pause events duplicate the trigger's, and this thread can stop the unit. */
		snapshot_capture__end_aux_pause(triggers->capture, BIT_ULL(trigger->index));
	}
	mutex_unlock(&triggers->lock);
}

void snapshot_trigger_thread__status(struct snapshot_trigger_thread *triggers,
				     struct snapshot_trigger_status *table)
{
	struct snapshot_holdoff *holdoff;

	/* With a long threshold, the thread may not have read its rings for a long time. */
	mutex_lock(&triggers->lock);
	if (triggers->thread.running) {
		look(triggers, /*last=*/false);
		snapshot_wake(triggers->thread.wake_fd);
	}
	for_each_holdoff(triggers, holdoff) {
		const struct snapshot_timer *timer = snapshot_detector__timer(&triggers->detector,
									      holdoff->trigger);

		table->hits = timer ? timer->hits : holdoff->hits;
		table->fired = holdoff->fired;
		table->longest_ns = timer ? snapshot_timer__longest(timer) : 0;
		table->refused = timer ? timer->refused : 0;
		table++;
	}
	mutex_unlock(&triggers->lock);
}

void snapshot_trigger_thread__forget_calls(struct snapshot_trigger_thread *triggers, u64 since)
{
	mutex_lock(&triggers->lock);
	triggers->detector.blind_since = since;
	triggers->reopened_at = since;
	mutex_unlock(&triggers->lock);
	if (triggers->thread.running)
		snapshot_wake(triggers->thread.wake_fd);
}

bool snapshot_trigger_thread__behind(struct snapshot_trigger_thread *triggers)
{
	const u64 now = snapshot_clock__now(triggers->capture->clock);
	bool behind = true, due = true;

	/* The main thread must not wait for a capture, so a held lock counts as behind. */
	if (mutex_trylock(&triggers->lock)) {
		behind = !triggers->counting && !snapshot_rings__empty(&triggers->detector.rings);
		due = behind || triggers->next_look < now;
		mutex_unlock(&triggers->lock);
	}
	if (!triggers->thread.running)
		return behind;

	/* Task records do not wake it. */
	if (behind)
		snapshot_wake(triggers->thread.wake_fd);

	/*
	 * A real-time thread that is woken on a stuck CPU stays there. The scheduler takes that
	 * CPU for the best, so the thread is kept from it until it has caught up.
	 */
	triggers->ticks_due = due ? triggers->ticks_due + 1 : 0;
	if (triggers->ticks_due > 1)
		snapshot_thread__pull(&triggers->thread);
	else if (triggers->pulled)
		snapshot_thread__release(&triggers->thread);
	triggers->pulled = triggers->ticks_due > 1;
	return behind;
}

bool snapshot_trigger_thread__covers(struct snapshot_trigger_thread *triggers, pid_t pid, u64 time)
{
	struct snapshot_holdoff *holdoff;
	bool covers = false;

	mutex_lock(&triggers->lock);
	for_each_holdoff(triggers, holdoff) {
		u64 reach = triggers->options->after;

		/* A core dump can take any time. */
		if (holdoff->last_pid == pid)
			reach = holdoff->trigger->ops->fatal ? time :
							       max_t(u64, reach, NSEC_PER_SEC);
		covers |= holdoff->last_fired && time < holdoff->last_fired + reach;
	}
	mutex_unlock(&triggers->lock);
	return covers;
}

// SPDX-License-Identifier: GPL-2.0
/* Taking a snapshot's data, with whichever back end the kernel allows. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/debug.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/ring/compress.h"
#include "snapshot/capture/capture.h"

/* A record is stamped a little before it is stored. */
#define STAMP_SLACK_NS	(100 * NSEC_PER_MSEC)

/* A snapshot's window ends at its trigger, which may have been seen this much later. */
#define TRIGGER_LATE_NS	(2ULL * NSEC_PER_SEC)

static int choose_backend(struct snapshot_capture *capture)
{
	const char *choice = getenv("PERF_SNAPSHOT_CAPTURE") ?: "";
	int err;

	if (!strcmp(choice, "user"))
		return 0;

	err = snapshot_backend__use_kernel(&capture->backend, capture->clock);
	if (!*choice || (!strcmp(choice, "kernel") && !err))
		return 0;

	pr_err("PERF_SNAPSHOT_CAPTURE=%s: give 'user', or 'kernel' on one with CONFIG_PERF_SNAPSHOT\n",
	       choice);
	return -EINVAL;
}

int snapshot_capture__init(struct snapshot_capture *capture, const struct snapshot_clock *clock,
			   struct evlist *evlist, const struct snapshot_options *options,
			   const struct snapshot_plan *plan)
{
	int err;

	*capture = (struct snapshot_capture){
		.clock = clock,
		.evlist = evlist,
		.plan = plan,
		.nr_groups = plan->nr_groups,
		.share = options->share,
		.window = options->window,
	};
	mutex_init(&capture->moving);
	snapshot_mutex__init(&capture->lock);
	INIT_LIST_HEAD(&capture->kept.windows);
	snapshot_backend__init_user(&capture->backend, &capture->writers);

	err = snapshot_wait_writers__init(&capture->writers, clock);
	for (unsigned int i = 0; !err && i < capture->nr_groups; i++)
		err = snapshot_rings__init(&capture->groups[i], clock, /*backward=*/true);
	return err ?: choose_backend(capture);
}

void snapshot_capture__exit(struct snapshot_capture *capture)
{
	if (!capture->clock)
		return;

	if (capture->backend.poll_fd >= 0)
		close(capture->backend.poll_fd);
	snapshot_windows__delete(&capture->kept.windows);
	snapshot_aux__exit(&capture->aux);
	for (unsigned int i = 0; i < capture->nr_groups; i++)
		snapshot_rings__exit(&capture->groups[i]);
	snapshot_wait_writers__exit(&capture->writers);
	mutex_destroy(&capture->lock);
	mutex_destroy(&capture->moving);
}

int snapshot_capture__add_ring(struct snapshot_capture *capture, struct snapshot_ring *ring)
{
	int err;

	ring->spare = snapshot_spare__new(ring->size);
	if (!ring->spare)
		return -ENOMEM;

	err = capture->backend.ops->add_ring(&capture->backend, ring);
	if (err)
		return err;

	mutex_lock(&capture->lock);
	snapshot_rings__add(&capture->groups[ring->place.group], ring);
	mutex_unlock(&capture->lock);
	return 0;
}

int snapshot_capture__attach(struct snapshot_capture *capture, struct snapshot_rings *rings,
			     const struct snapshot_place *place, int fd)
{
	struct snapshot_ring *ring;
	int err;

	/* A resize must not move the ring's events while one is added to them. */
	mutex_lock(&capture->moving);
	mutex_lock(&capture->lock);
	ring = snapshot_rings__find(rings, place);
	mutex_unlock(&capture->lock);
	err = ring ? snapshot_ring__attach(ring, fd) : -ENXIO;
	mutex_unlock(&capture->moving);
	return err;
}

unsigned int snapshot_capture__count_rings(struct snapshot_capture *capture, u64 *largest)
{
	const struct snapshot_ring *ring;
	unsigned int nr = 0;

	mutex_lock(&capture->lock);
	snapshot_rings__for_each(&capture->groups[0], ring) {
		if (!ring->replaced) {
			*largest = max_t(u64, *largest, ring->size);
			nr++;
		}
	}
	mutex_unlock(&capture->lock);
	return nr;
}

void snapshot_capture__end_aux_pause(struct snapshot_capture *capture, u64 triggers)
{
	mutex_lock(&capture->lock);
	snapshot_aux_pause__drop(&capture->aux.pause, triggers);
	mutex_unlock(&capture->lock);
}

bool snapshot_capture__mute_aux_pause(struct snapshot_capture *capture, u64 muted, u64 sampled)
{
	bool due;

	mutex_lock(&capture->lock);
	capture->aux.pause.muted = muted;
	due = snapshot_aux_pause__due(&capture->aux.pause, sampled);
	mutex_unlock(&capture->lock);
	return due;
}

bool snapshot_capture__busy(struct snapshot_capture *capture)
{
	return capture->in_flight ||
	       capture->backend.ops->frozen(&capture->backend, /*wait=*/false);
}

/* A CPU's last context switches say whose its trace is, however old they may be. */
static bool has_last_switches(struct snapshot_capture *capture, const struct snapshot_window *kept)
{
	const struct snapshot_window *later = kept;
	u64 newer = 0;

	if (!capture->aux.itr || !kept->len ||
	    kept->place.group != snapshot_evlist__switches_group(capture->aux.evlist))
		return false;

	list_for_each_entry_continue(later, &capture->kept.windows, node) {
		if (snapshot_place__equal(&later->place, &kept->place))
			newer += later->len;
	}
	return newer < capture->aux.area_size;
}

static bool is_stale(struct snapshot_capture *capture, const struct snapshot_window *kept, u64 now)
{
	const struct snapshot_place *place = &kept->place;
	struct snapshot_ring *ring;

	if (capture->window && kept->extent.last + capture->window + STAMP_SLACK_NS < now &&
	    !has_last_switches(capture, kept))
		return true;
	if (capture->spill)
		return capture->kept.bytes > capture->spill ||
		       capture->kept.raw > capture->spill_raw;

	/* It was carried over by a resize, and no longer adjoins what the new ring holds. */
	ring = snapshot_rings__find(&capture->groups[place->group], place);
	return snapshot_ring__written(ring) > ring->size;
}

void snapshot_capture__expire(struct snapshot_capture *capture)
{
	u64 now = snapshot_clock__now(capture->clock);
	struct snapshot_window *kept, *next;

	list_for_each_entry_safe(kept, next, &capture->kept.windows, node) {
		if (!is_stale(capture, kept, now))
			continue;

		if (!capture->plan->brief[kept->place.group].loss)
			capture->kept_since = max(capture->kept_since, kept->extent.last);
		snapshot_kept__drop(&capture->kept, kept);
	}
}

static void rearm(struct snapshot_capture *capture)
	EXCLUSIVE_LOCKS_REQUIRED(capture->lock)
{
	u64 now = snapshot_clock__now(capture->clock);

	capture->backend.ops->rearm(&capture->backend,
				    capture->deaf_until - min(now, capture->deaf_until));
}

static int add_aux_gap(struct snapshot *snapshot, u64 from, u64 to)
{
	const struct snapshot_loss gap = { SNAPSHOT_LOSS_AUX, -1, from, to, to - from };

	return snapshot_info__add_loss(&snapshot->info, &gap);
}

/* Stop the trace unit, copy everything, and restart it. Only then is anything written. */
static int copy_all(struct snapshot_capture *capture, struct snapshot *snapshot,
		    struct snapshot_copy *copy, bool with_aux)
	EXCLUSIVE_LOCKS_REQUIRED(capture->lock)
{
	u64 stopped = snapshot_clock__now(capture->clock);
	int err = with_aux ? snapshot_aux__stop(&capture->aux) : 0;

	err = err ?: capture->backend.ops->copy(&capture->backend, copy);
	if (!err && with_aux)
		err = snapshot_aux__copy(&capture->aux, snapshot, copy->time);

	if (copy->must_rearm)
		rearm(capture);
	if (!with_aux)
		return err;

	if (copy->triggered && capture->aux.pause.nr) {
		snapshot_aux_pause__resume(&capture->aux.pause);
		copy->aux_time = snapshot->info.head.time;
	}
	err = snapshot_aux__restart(&capture->aux) ?: err;
	return err ?: add_aux_gap(snapshot, min(copy->aux_time ?: stopped, stopped),
				  snapshot_clock__now(capture->clock));
}

/* The freeze moves the unit on to its spare halves, and it does not wait for us. */
static int swap_all(struct snapshot_capture *capture, struct snapshot *snapshot,
		    struct snapshot_copy *copy, bool aftermath)
	EXCLUSIVE_LOCKS_REQUIRED(capture->lock)
{
	u64 limit = capture->share ?: UINT64_MAX, gap = 0;
	int err;

	/* A quarter of the size given to -S is kept for the aftermath. */
	if (capture->share && copy->triggered && snapshot->until > snapshot->info.head.time)
		limit -= limit / 4;

	copy->swaps = true;
	err = capture->backend.ops->copy(&capture->backend, copy);
	err = snapshot_aux__absorb(&capture->aux, &gap) ?: err;
	if (copy->must_rearm)
		rearm(capture);

	return err ?:
	       snapshot_aux__copy_absorbed(&capture->aux, snapshot, copy->time, limit, aftermath) ?:
	       add_aux_gap(snapshot, copy->aux_time - gap, copy->aux_time);
}

/* Of a bounded share, the aftermath gets what the lead-up left, and keeps its beginning. */
static void bound_aftermath(struct snapshot *snapshot, struct list_head *news, u64 share)
{
	struct snapshot_window *window, *earlier;

	list_for_each_entry(window, news, node) {
		size_t len = window->len;
		u64 room = share;

		list_for_each_entry(earlier, &snapshot->windows, node) {
			if (snapshot_place__equal(&earlier->place, &window->place))
				room -= min_t(u64, room, earlier->len);
		}
		snapshot_window__keep_oldest(window, room);
		window->unwanted = len - window->len;
	}
}

static int add_notes(struct snapshot_capture *capture, struct snapshot *snapshot)
{
	int err = 0;

	for (unsigned int i = 0; !err && i < capture->nr_notes; i++) {
		struct snapshot_loss note = capture->notes[i];

		note.to = note.to ?: max(note.from, snapshot->info.head.end);
		note.amount = note.to - note.from;
		if (note.to >= snapshot->from && note.from <= snapshot->info.head.end)
			err = snapshot_info__add_loss(&snapshot->info, &note);
	}
	return err;
}

int snapshot_capture__take(struct snapshot_capture *capture, struct snapshot *snapshot,
			   enum snapshot_take what)
{
	u64 share = capture->share / capture->nr_groups;
	struct snapshot_head *head = &snapshot->info.head;
	bool first = what != SNAPSHOT_TAKE_AFTERMATH;
	struct snapshot_window *window;
	LIST_HEAD(news);
	struct snapshot_copy copy = {
		.evlist = capture->evlist,
		.groups = capture->groups,
		.nr_groups = capture->nr_groups,
		.limit = share && first ? share : UINT64_MAX,
		.triggered = what == SNAPSHOT_TAKE_LEAD_UP,
		.windows = &news,
	};
	int err = 0;

	/* A quarter of the size given to -S is kept for the aftermath. */
	if (share && copy.triggered && snapshot->until > head->time)
		copy.limit -= share / 4;

	mutex_lock(&capture->lock);
	if (first) {
		if (!snapshot_capture__busy(capture))
			snapshot_capture__expire(capture);
		capture->in_flight++;
		capture->deaf_until = max(capture->deaf_until, snapshot->deaf_until);
		head->wall_time = snapshot_clock__to_wall(capture->clock, head->time);
		if (capture->window)
			snapshot->from = max(snapshot->from,
					     head->time - min(head->time, capture->window));
		snapshot->plan = capture->plan;
		pr_debug("snapshot: the spill has %llu bytes for %llu of records\n",
			 (unsigned long long)capture->kept.bytes,
			 (unsigned long long)capture->kept.raw);
	}
	/* With a spill, the rings may be too small for all of an aftermath. */
	if (first || capture->spill)
		err = snapshot_kept__share(&capture->kept, &snapshot->windows,
					   &snapshot->kept_serial);
	snapshot_copy__skip(&copy, &snapshot->windows);
	if (!err && capture->aux.split)
		err = swap_all(capture, snapshot, &copy, !first);
	else if (!err)
		err = copy_all(capture, snapshot, &copy, first && capture->aux.itr);

	list_for_each_entry(window, &news, node) {
		window->born = max(window->born, capture->started);
		window->aftermath = !first;
	}
	snapshot->copied = copy.time;
	head->end = max(copy.time, head->time);
	head->end = min(head->end, snapshot->until);
	if (share && !first)
		bound_aftermath(snapshot, &news, share);
	list_splice(&news, snapshot->windows.prev);
	mutex_unlock(&capture->lock);
	return err;
}

u64 snapshot_capture__written(struct snapshot_capture *capture, struct snapshot_ring *ring)
{
	u64 position;

	mutex_lock(&capture->lock);
	position = snapshot_ring__written(ring);
	mutex_unlock(&capture->lock);
	return position;
}

u64 snapshot_capture__bytes(struct snapshot_capture *capture)
{
	u64 bytes = 0, share = capture->share / capture->nr_groups ?: UINT64_MAX;
	struct snapshot_ring *ring;

	mutex_lock(&capture->lock);
	for (unsigned int i = 0; i < capture->nr_groups; i++) {
		snapshot_rings__for_each(&capture->groups[i], ring) {
			u64 held = min_t(u64, snapshot_ring__written(ring), ring->size);

			bytes += min(held, share);
		}
	}
	mutex_unlock(&capture->lock);
	return bytes;
}

int snapshot_capture__landed(struct snapshot_capture *capture, struct snapshot *snapshot)
{
	int err;

	mutex_lock(&capture->lock);
	capture->in_flight--;
	err = add_notes(capture, snapshot);
	mutex_unlock(&capture->lock);
	return err;
}

bool snapshot_capture__frozen(struct snapshot_capture *capture)
{
	bool frozen;

	mutex_lock(&capture->lock);
	frozen = capture->backend.ops->frozen(&capture->backend, /*wait=*/false);
	mutex_unlock(&capture->lock);
	return frozen;
}

void snapshot_capture__thaw(struct snapshot_capture *capture, u64 deaf_until)
{
	u64 gap = 0;

	mutex_lock(&capture->lock);
	capture->deaf_until = deaf_until;
	if (!capture->aux.split) {
		rearm(capture);
	} else if (capture->backend.ops->frozen(&capture->backend, /*wait=*/true)) {
		snapshot_aux__absorb(&capture->aux, &gap);
		rearm(capture);
	}
	if (capture->aux.pause.nr && !snapshot_aux__stop(&capture->aux)) {
		snapshot_aux_pause__resume(&capture->aux.pause);
		snapshot_aux__restart(&capture->aux);
	}
	mutex_unlock(&capture->lock);
}

u64 snapshot_capture__oldest(struct snapshot_capture *capture, u64 *held)
{
	u64 now = snapshot_clock__now(capture->clock), oldest = now;
	const u64 reach = capture->window + TRIGGER_LATE_NS;
	const struct snapshot_window *kept;
	struct snapshot_ring *ring;

	*held = UINT64_MAX;
	mutex_lock(&capture->lock);
	for (unsigned int i = 0; i < capture->nr_groups; i++) {
		const bool counts = !capture->spill && !(capture->plan->twin_groups >> i & 1);

		snapshot_rings__for_each(&capture->groups[i], ring) {
			u64 ignored = 0;
			u64 time = snapshot_ring__mark(ring, now, counts ? held : &ignored);

			oldest = min(oldest, time);
		}
	}
	if (!snapshot_capture__busy(capture))
		snapshot_capture__expire(capture);
	list_for_each_entry(kept, &capture->kept.windows, node)
		oldest = min(oldest, kept->extent.first);
	if (capture->spill && capture->kept_since)
		*held = now - min(now, capture->kept_since);

	/* A quiet ring may go back for days, but no snapshot does. */
	if (capture->window)
		oldest = max(oldest, now - min(now, reach));

	/* Only a decoder knows how far back an AUX area goes. */
	if (capture->aux.itr || snapshot_capture__busy(capture))
		oldest = 0;
	mutex_unlock(&capture->lock);
	return oldest - min_t(u64, oldest, STAMP_SLACK_NS);
}

void snapshot_capture__note(struct snapshot_capture *capture, const struct snapshot_loss *loss)
{
	struct snapshot_loss *notes = capture->notes;

	mutex_lock(&capture->lock);
	for (unsigned int i = 0; i < capture->nr_notes; i++) {
		if (notes[i].kind == loss->kind && notes[i].cpu == loss->cpu &&
		    (!notes[i].to || notes[i].to >= loss->from)) {
			notes[i].to = loss->to;
			goto out;
		}
	}
	if (capture->nr_notes == SNAPSHOT_NOTES_MAX) {
		unsigned int over = 0;

		/* One that is still going on matters more than one that is over. */
		while (over < SNAPSHOT_NOTES_MAX - 1 && !notes[over].to)
			over++;
		memmove(notes + over, notes + over + 1,
			(--capture->nr_notes - over) * sizeof(*notes));
	}
	notes[capture->nr_notes++] = *loss;
out:
	mutex_unlock(&capture->lock);
}

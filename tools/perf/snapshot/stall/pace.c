// SPDX-License-Identifier: GPL-2.0
/*
 * A stream goes off on all CPUs at once. Threads move between them, so with one missing,
 * none of their states could be trusted.
 */
#include "util/evlist.h"
#include "util/evsel.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/stall/pace.h"

#define TRY_AGAIN_NS	(10ULL * NSEC_PER_SEC)

/* Since the last call, on the busiest CPU. */
static u64 most_written(struct snapshot_capture *capture, unsigned int group)
{
	struct snapshot_ring *ring;
	u64 most = 0;

	mutex_lock(&capture->lock);
	snapshot_rings__for_each(&capture->groups[group], ring) {
		u64 position = snapshot_ring__written(ring);

		most = max(most, position - ring->paced);
		ring->paced = position;
	}
	mutex_unlock(&capture->lock);
	return most;
}

static struct evsel *first_with(struct evlist *recorded, enum snapshot_role role)
{
	struct evsel *evsel;

	evlist__for_each_entry(recorded, evsel) {
		if (snapshot_evsel_info(evsel)->role == role)
			return evsel;
	}
	return NULL;
}

static void set_enabled(struct evlist *recorded, enum snapshot_role role, bool enabled)
{
	struct evsel *evsel;

	evlist__for_each_entry(recorded, evsel) {
		if (snapshot_evsel_info(evsel)->role == role)
			(enabled ? evsel__enable : evsel__disable)(evsel);
	}
}

void snapshot_pace__check(struct snapshot_pace *pace, struct snapshot_capture *capture,
			  struct evlist *recorded)
{
	const u64 now = snapshot_clock__now(capture->clock), elapsed = now - pace->looked;
	struct snapshot_loss hole = { pace->loss, -1, .from = pace->off_since };
	const struct evsel *stream = first_with(recorded, pace->role);
	const struct evsel *clock = first_with(recorded, SNAPSHOT_ROLE_CLOCK);
	double rate;

	if (!stream || !clock)
		return;

	pace->looked = now;
	rate = 1e9 * most_written(capture, snapshot_evsel_info(stream)->group) / (elapsed + 1);

	/* The user may disable and enable all events too, and the clock shows which they are. */
	if (pace->off_since && !clock->disabled && now - pace->off_since >= TRY_AGAIN_NS)
		set_enabled(recorded, pace->role, true);
	if (stream->disabled)
		return;

	if (pace->off_since) {
		hole.to = snapshot_clock__now(capture->clock);
		pace->off_since = 0;
	} else if (rate > pace->budget) {
		hole.from = now;
		pace->off_since = now;
		set_enabled(recorded, pace->role, false);
	}
	if (hole.from)
		snapshot_capture__note(capture, &hole);
}

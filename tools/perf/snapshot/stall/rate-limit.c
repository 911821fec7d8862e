// SPDX-License-Identifier: GPL-2.0
/*
 * A source goes off on all CPUs at once. Threads move between them, so with one missing,
 * none of their states could be trusted.
 */
#include "util/evlist.h"
#include "util/evsel.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/stall/rate-limit.h"

#define TRY_AGAIN_NS	(10ULL * NSEC_PER_SEC)

/* Since the last call, on the busiest CPU. */
static u64 most_written(struct snapshot_capture *capture, unsigned int group)
{
	struct snapshot_ring *ring;
	u64 most = 0;

	mutex_lock(&capture->lock);
	snapshot_rings__for_each(&capture->groups[group], ring) {
		u64 position = snapshot_ring__written(ring);

		most = max(most, position - ring->rate_checked);
		ring->rate_checked = position;
	}
	mutex_unlock(&capture->lock);
	return most;
}

/* The user may disable and enable all events too, and the clock shows which they are. */
static bool is_paused(struct evlist *recorded)
{
	struct evsel *evsel;

	evlist__for_each_entry(recorded, evsel) {
		if (snapshot_evsel_info(evsel)->role == SNAPSHOT_ROLE_CLOCK)
			return evsel->disabled;
	}
	return false;
}

static bool is_limited(const struct snapshot_rate_limit *limit, const struct evsel *evsel)
{
	const struct snapshot_evsel_info *info = snapshot_evsel_info(evsel);

	return info->role && info->group == limit->group;
}

static bool is_enabled(const struct snapshot_rate_limit *limit, struct evlist *recorded)
{
	struct evsel *evsel;

	evlist__for_each_entry(recorded, evsel) {
		if (is_limited(limit, evsel))
			return !evsel->disabled;
	}
	return false;
}

static void set_enabled(const struct snapshot_rate_limit *limit, struct evlist *recorded,
			bool enabled)
{
	struct evsel *evsel;

	evlist__for_each_entry(recorded, evsel) {
		if (is_limited(limit, evsel))
			(enabled ? evsel__enable : evsel__disable)(evsel);
	}
}

void snapshot_rate_limit__check(struct snapshot_rate_limit *limit, struct snapshot_capture *capture,
				struct evlist *recorded, struct snapshot_group_closer closer)
{
	const u64 now = snapshot_clock__now(capture->clock), elapsed = now - limit->checked_at;
	struct snapshot_loss hole = { limit->source->loss, -1, .from = limit->off_since };
	const double rate = 1e9 * most_written(capture, limit->group) / (elapsed + 1);

	limit->checked_at = now;
	if (limit->off_since &&
	    (is_enabled(limit, recorded) ||
	     (!is_paused(recorded) && now - limit->off_since >= TRY_AGAIN_NS))) {
		if (limit->closes)
			closer.fn(closer.arg, limit->group, /*close=*/false);
		set_enabled(limit, recorded, true);
	}
	if (!is_enabled(limit, recorded))
		return;

	if (limit->off_since) {
		hole.to = snapshot_clock__now(capture->clock);
		limit->off_since = 0;
	} else if (rate > limit->source->bytes_per_second) {
		hole.from = now;
		limit->off_since = now;
		set_enabled(limit, recorded, false);
		if (limit->closes)
			closer.fn(closer.arg, limit->group, /*close=*/true);
	}
	if (hole.from)
		snapshot_capture__note(capture, &hole);
}

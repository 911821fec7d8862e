// SPDX-License-Identifier: GPL-2.0
/* What the recorder notes on an evsel. */
#include <stdlib.h>
#include <linux/zalloc.h>

#include "util/evlist.h"
#include "util/evsel.h"
#include "snapshot/events/purpose.h"

const struct snapshot_purpose *snapshot_purpose(const struct evsel *evsel)
{
	static const struct snapshot_purpose plain;

	return evsel->priv ?: &plain;
}

bool snapshot_purpose__is_recorded(struct evsel *evsel)
{
	return !evsel__is_dummy_event(evsel) && !snapshot_purpose(evsel)->trigger &&
	       !snapshot_purpose(evsel)->stand_in &&
	       snapshot_purpose(evsel)->role != SNAPSHOT_ROLE_WAIT_STACKS;
}

struct snapshot_purpose *snapshot_purpose__findnew(struct evsel *evsel)
{
	static bool registered;

	if (!registered)
		evsel__set_priv_destructor(free);
	registered = true;

	if (!evsel->priv)
		evsel->priv = zalloc(sizeof(struct snapshot_purpose));
	return evsel->priv;
}

int snapshot_purpose__lane_of_switches(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->core.attr.context_switch && evsel__is_dummy_event(evsel))
			return snapshot_purpose(evsel)->lane;
	}
	return -1;
}

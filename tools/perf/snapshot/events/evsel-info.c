// SPDX-License-Identifier: GPL-2.0
/* What the recorder notes on an evsel. */
#include <stdlib.h>
#include <linux/zalloc.h>
#include <sys/ioctl.h>

#include "util/evlist.h"
#include "util/evsel.h"
#include "util/parse-events.h"
#include "snapshot/events/evsel-info.h"

const struct snapshot_evsel_info *snapshot_evsel_info(const struct evsel *evsel)
{
	/* Sharing one zeroed info saves every caller a test for NULL. */
	static const struct snapshot_evsel_info plain;

	return evsel->priv ?: &plain;
}

bool snapshot_evsel__is_recorded(struct evsel *evsel)
{
	return !evsel__is_dummy_event(evsel) && !snapshot_evsel_info(evsel)->trigger &&
	       !snapshot_evsel_info(evsel)->synthetic &&
	       snapshot_evsel_info(evsel)->role != SNAPSHOT_ROLE_WAIT_STACKS;
}

struct snapshot_evsel_info *snapshot_evsel_info__findnew(struct evsel *evsel)
{
	static bool registered;

	if (!registered)
		evsel__set_priv_destructor(free);
	registered = true;

	if (!evsel->priv)
		evsel->priv = zalloc(sizeof(struct snapshot_evsel_info));
	return evsel->priv;
}

int snapshot_evlist__switches_group(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->core.attr.context_switch && evsel__is_dummy_event(evsel))
			return snapshot_evsel_info(evsel)->group;
	}
	return -1;
}

struct evsel *snapshot_evlist__by_fd(struct evlist *evlist, int fd)
{
	u64 id;

	return ioctl(fd, PERF_EVENT_IOC_ID, &id) ? NULL : evlist__id2evsel_strict(evlist, id);
}

bool snapshot_evlist__try_add(struct evlist *evlist, const char *name)
{
	struct parse_events_error error;
	int err;

	parse_events_error__init(&error);
	err = parse_events(evlist, name, &error);
	parse_events_error__exit(&error);
	return !err;
}

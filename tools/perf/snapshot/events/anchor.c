// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel keeps a uprobe in a process only while some event of it was made for
 * a task of that process. But at a switch between related tasks it swaps their
 * inherited events, and a task that exits then takes another's with it. The probe
 * silently leaves a process that is still being recorded.
 *
 * From Linux 6.12 on, an inherited event that samples its count prevents the swap.
 * Before that, an event on a whole CPU keeps the probe in every process, at the
 * price of a trap in those that are not recorded.
 */
#include <errno.h>
#include <sched.h>
#include <unistd.h>

#include "perf-sys.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/target.h"
#include "snapshot/events/anchor.h"
#include "snapshot/events/configure.h"
#include "snapshot/events/evsel-info.h"

struct anchor {
	const struct evsel *evsel;
	int fd;
};

static struct perf_event_attr *tracking(const struct snapshot_events *events)
{
	return &evlist__first(events->lists[SNAPSHOT_TRACKING])->core.attr;
}

static bool needs_anchor(const struct snapshot_events *events, const struct evsel *evsel)
{
	return snapshot_evsel_info(evsel)->probe && evsel->core.attr.inherit &&
	       !target__has_cpu(events->target);
}

void snapshot_anchors__configure(struct snapshot_events *events)
{
	struct perf_event_attr attr = *tracking(events);
	bool needed = false;
	struct evsel *evsel;
	int list, fd;

	snapshot_events__for_each(events, list, evsel)
		needed |= needs_anchor(events, evsel);
	if (!needed || !attr.inherit)
		return;

	attr.sample_type |= PERF_SAMPLE_READ;
	/* Kernels before 6.12 refuse PERF_SAMPLE_READ on an inherited event, so try it first. */
	fd = sys_perf_event_open(&attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return;

	close(fd);
	tracking(events)->sample_type = attr.sample_type;
}

int snapshot_anchors__open(struct snapshot_events *events)
{
	struct evsel *evsel;
	int list;

	if (tracking(events)->sample_type & PERF_SAMPLE_READ)
		return 0;

	snapshot_events__for_each(events, list, evsel) {
		struct perf_event_attr attr = {
			.type = PERF_TYPE_TRACEPOINT,
			.size = sizeof(attr),
			.config = evsel->core.attr.config,
			.disabled = 1,
		};
		struct anchor anchor = { .evsel = evsel };

		if (evsel->core.attr.type != attr.type || !needs_anchor(events, evsel))
			continue;

		anchor.fd = sys_perf_event_open(&attr, -1, sched_getcpu(), -1,
						PERF_FLAG_FD_CLOEXEC);
		if (anchor.fd < 0 || strbuf_add(&events->anchors, &anchor, sizeof(anchor))) {
			pr_err("--snapshot-on: cannot keep the probe %s in place: %m; run as root\n",
			       evsel__name(evsel));
			return -EACCES;
		}
	}
	return 0;
}

void snapshot_anchors__close(struct snapshot_events *events, const struct evsel *evsel)
{
	struct anchor *anchors = (void *)events->anchors.buf;

	for (size_t i = 0; i < events->anchors.len / sizeof(*anchors); i++) {
		if (anchors[i].fd >= 0 && (!evsel || anchors[i].evsel == evsel)) {
			close(anchors[i].fd);
			anchors[i].fd = -1;
		}
	}
	if (!evsel)
		strbuf_release(&events->anchors);
}

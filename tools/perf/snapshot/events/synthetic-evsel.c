// SPDX-License-Identifier: GPL-2.0
/* Events that are only in a file's header. */
#include <linux/bits.h>
#include <errno.h>
#include <string.h>

#include "util/evlist.h"
#include "util/evsel.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/events/stack-copy.h"
#include "snapshot/events/synthetic-evsel.h"

/* The kernel counts its ids up from 1, so these never collide with them. */
#define FIRST_ID	BIT_ULL(62)

/* Returns the new event's id, or 0. */
static u64 add(struct evlist *evlist, struct perf_event_attr attr, const char *name)
{
	struct evsel *evsel = evsel__new(&attr);
	u64 id = FIRST_ID + evlist__nr_entries(evlist);

	if (!evsel)
		return 0;

	evlist__add(evlist, evsel);
	evsel->name = strdup(name);
	if (!evsel->name || !snapshot_evsel_info__findnew(evsel) ||
	    perf_evsel__alloc_id(&evsel->core, 1, 1))
		return 0;

	snapshot_evsel_info__findnew(evsel)->synthetic = true;
	perf_evlist__id_add(evlist__core(evlist), &evsel->core, 0, 0, id);
	return id;
}

u64 snapshot_synthetic_evsel__add_tracepoint(struct evlist *recorded, struct evsel *tracepoint)
{
	const struct perf_event_attr *first = &evlist__first(recorded)->core.attr;
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.size = sizeof(attr),
		.config = tracepoint->core.attr.config,
		.sample_period = 1,
		.sample_type = SNAPSHOT_PLAIN_SAMPLE_TYPE | PERF_SAMPLE_RAW,
		.read_format = first->read_format,
		.sample_id_all = first->sample_id_all,
		.use_clockid = first->use_clockid,
		.clockid = first->clockid,
		.write_backward = 1,
	};

	return add(recorded, attr, evsel__name(tracepoint));
}

int snapshot_synthetic_evsels__add(struct snapshot_events *events, const char *victim, bool copied)
{
	struct evlist *recorded = events->lists[SNAPSHOT_RECORDED];
	const struct perf_event_attr *first = &evlist__first(recorded)->core.attr;
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.sample_period = 1,
		.read_format = first->read_format,
		.sample_id_all = first->sample_id_all,
		.use_clockid = first->use_clockid,
		.clockid = first->clockid,
		.exclude_kernel = evlist__exclude_kernel(recorded),
	};
	struct evsel *evsel;

	evlist__for_each_entry(events->lists[SNAPSHOT_TIMED], evsel) {
		struct snapshot_evsel_info *info = snapshot_evsel_info__findnew(evsel);

		/* Readers would take one of the scheduler's samples for a recording of them all. */
		attr.exclude_kernel &= evsel->core.attr.exclude_kernel;
		if (info->ends || info->anywhere)
			continue;

		attr.type = evsel->core.attr.type;
		attr.config = evsel->core.attr.config;
		attr.sample_type = evsel->core.attr.sample_type;
		info->id_in_file = add(recorded, attr, evsel__name(evsel));
		if (!info->id_in_file)
			return -ENOMEM;
	}
	if (!victim)
		return 0;

	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.sample_type = SNAPSHOT_PLAIN_SAMPLE_TYPE | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;
	events->victim_id = add(recorded, attr, victim);
	if (!events->victim_id)
		return -ENOMEM;

	return copied ? snapshot_stack_copy__set(evlist__last(recorded), SNAPSHOT_VICTIM_COPY) : 0;
}

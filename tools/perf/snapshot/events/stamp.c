// SPDX-License-Identifier: GPL-2.0
/* The task and the time of a record. */
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "snapshot/events/stamp.h"

size_t snapshot_sample_start__offset(struct evlist *evlist)
{
	bool identifier = evlist__first(evlist)->core.attr.sample_type & PERF_SAMPLE_IDENTIFIER;

	return sizeof(struct perf_event_header) + identifier * sizeof(u64);
}

int snapshot_record__stamp(struct evlist *evlist, union perf_event *event,
			   struct snapshot_stamp *stamp)
{
	struct perf_sample sample;
	int err;

	perf_sample__init(&sample, /*all=*/false);
	err = evlist__parse_sample(evlist, event, &sample);
	*stamp = (struct snapshot_stamp){ };
	if (!err)
		*stamp = (struct snapshot_stamp){
			sample.pid, sample.tid, sample.time, sample.cpu, .id = sample.id,
		};
	perf_sample__exit(&sample);
	return err;
}

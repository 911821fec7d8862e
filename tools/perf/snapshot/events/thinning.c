// SPDX-License-Identifier: GPL-2.0
/*
 * Saying which tracepoints are thinned. -F and -c apply to them too, and a file
 * with some of the context switches looks just like one with all. The attrs tell,
 * so this works for any file.
 */
#include <linux/kernel.h>

#include "util/evlist.h"
#include "util/evsel.h"
#include "snapshot/events/thinning.h"

bool snapshot_thinning__applies(const struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->core.attr;

	if (attr->type != PERF_TYPE_TRACEPOINT ||
	    (attr->sample_period == SNAPSHOT_RECLAIM_PERIOD && evsel->name &&
	     !strcmp(evsel->name, SNAPSHOT_RECLAIM_EVENT)))
		return false;

	/* The kernel ignores a fixed period if the samples have a field for it. */
	return attr->freq || (attr->sample_period > 1 && !(attr->sample_type & PERF_SAMPLE_PERIOD));
}

int snapshot_thinning__scnprintf(struct evsel *evsel, char *buf, size_t size)
{
	const struct perf_event_attr *attr = &evsel->core.attr;

	return scnprintf(buf, size, attr->freq ? "%s is thinned to %llu Hz" :
						 "%s is thinned to 1 hit in %llu",
			 evsel__name(evsel), (unsigned long long)attr->sample_period);
}

int snapshot_thinning__summary(struct evlist *evlist, char *buf, size_t size)
{
	struct evsel *evsel;
	int nr = 0, len = 0;

	evlist__for_each_entry(evlist, evsel) {
		if (snapshot_thinning__applies(evsel) && !nr++)
			len = snapshot_thinning__scnprintf(evsel, buf, size);
	}
	if (nr > 1)
		len += scnprintf(buf + len, size - len, ", and %d more", nr - 1);
	return len;
}

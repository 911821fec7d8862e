// SPDX-License-Identifier: GPL-2.0
/*
 * The next header is never searched for in what may be a sample. A program chooses the bytes of
 * its stack, and could have them taken for records.
 */
#include <linux/kernel.h>

#include "util/evlist.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "snapshot/ring/repair.h"

#define WORD		sizeof(u64)
#define RECORD_MAX	(UINT16_MAX & ~(WORD - 1))

/* The sizes of the other records in a ring of samples: a switch, a loss, a throttling. */
#define OTHER_MIN	(3 * WORD)
#define OTHER_MAX	(10 * WORD)

/* A count of lost records, where a sample would have its address, is below this. */
#define ADDRESS_MIN	4096

static bool parses(struct evsel *evsel, union perf_event *event, size_t size, u64 *ip)
{
	struct perf_sample sample;
	bool parsed;

	event->header = (struct perf_event_header){ PERF_RECORD_SAMPLE, 0, size };
	perf_sample__init(&sample, /*all=*/false);
	parsed = !evsel__parse_sample(evsel, event, &sample);
	*ip = sample.ip;
	perf_sample__exit(&sample);
	return parsed;
}

static struct perf_event_header header_at(const union perf_event *event, size_t offset)
{
	return *(const struct perf_event_header *)((const void *)event + offset);
}

/* The next record may have lost its header too. */
static bool may_end_at(const union perf_event *event, size_t size, size_t len)
{
	return size == len || snapshot_header__is_lost(header_at(event, size)) ||
	       snapshot_header__is_sound(header_at(event, size));
}

/* A sample's size is the least at which it parses. */
static bool repair_sample(union perf_event *event, size_t len, struct evlist *evlist)
{
	size_t low = 1, high = min(len, RECORD_MAX) / WORD;
	struct evsel *evsel;
	u64 ip;

	event->header = (struct perf_event_header){ PERF_RECORD_SAMPLE, 0, high * WORD };
	evsel = evlist ? evlist__event2evsel(evlist, event) : NULL;
	if (!evsel || !parses(evsel, event, high * WORD, &ip) || ip < ADDRESS_MIN)
		return false;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (parses(evsel, event, middle * WORD, &ip))
			high = middle;
		else
			low = middle + 1;
	}
	/* The last try may have failed, which leaves the wrong size in the header. */
	parses(evsel, event, high * WORD, &ip);
	event->header.misc = (long)ip < 0 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	return may_end_at(event, high * WORD, len);
}

bool snapshot_record__repair(union perf_event *event, size_t len, struct evlist *evlist)
{
	if (repair_sample(event, len, evlist))
		return true;

	for (size_t size = OTHER_MIN; size <= OTHER_MAX && size < len; size += WORD) {
		const struct perf_event_header next = header_at(event, size);

		event->header = (struct perf_event_header){ SNAPSHOT_RECORD_UNPARSED, 0, size };
		if (snapshot_header__is_sound(next) && size + next.size <= len &&
		    may_end_at(event, size + next.size, len))
			return true;
	}
	return false;
}

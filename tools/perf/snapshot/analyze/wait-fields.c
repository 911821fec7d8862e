// SPDX-License-Identifier: GPL-2.0
/* The raw data of a wait is described in file/wait.h, and in no file. */
#include <string.h>

#include "util/evsel.h"
#include "util/sample.h"
#include "snapshot/file/wait.h"
#include "snapshot/analyze/wait-fields.h"

bool snapshot_wait__read(struct snapshot_wait *wait, struct evsel *evsel,
			 const struct perf_sample *sample)
{
	if (!evsel__is_bpf_output(evsel) || sample->raw_size < sizeof(*wait) || evsel->needs_swap ||
	    (!evsel__name_is(evsel, SNAPSHOT_WAIT_EVENT) &&
	     !evsel__name_is(evsel, SNAPSHOT_LONG_WAIT_EVENT)))
		return false;

	memcpy(wait, sample->raw_data, sizeof(*wait));
	return wait->kind >= SNAPSHOT_WAIT_WAKER && wait->kind <= SNAPSHOT_WAIT_RUNNING;
}

static char state_letter(u32 state)
{
	return !state ? 'R' : state & SNAPSHOT_TASK_STOPPED ? 'T' :
	       state & SNAPSHOT_TASK_NOLOAD ? 'I' : state & SNAPSHOT_TASK_BLOCKED ? 'D' : 'S';
}

bool snapshot_wait__fprintf(struct evsel *evsel, const struct perf_sample *sample, FILE *fp)
{
	static const char *const reasons[] = {
		"", "repeated", "longer", "odd", "streak", "queued", "awake", "sum",
	};
	struct snapshot_wait_sample raw = { };
	const struct snapshot_wait *wait = &raw.wait;

	if (!snapshot_wait__read(&raw.wait, evsel, sample))
		return false;

	if (sample->raw_size >= sizeof(raw))
		memcpy(&raw, sample->raw_data, sizeof(raw));
	fprintf(fp, " %s tid=%u state=%c slept_ns=%llu queued_ns=%llu",
		wait->kind == SNAPSHOT_WAIT_WAKER ? "wakes" :
		wait->kind == SNAPSHOT_WAIT_RESUMED ? "resumes" : "exits",
		wait->tid, state_letter(wait->state),
		(unsigned long long)(wait->slept - wait->woken), (unsigned long long)wait->woken);
	fprintf(fp, " since_ns=%llu summed_ns=%llu", (unsigned long long)wait->since,
		(unsigned long long)wait->waited);
	if (raw.sums.reason && raw.sums.reason < ARRAY_SIZE(reasons))
		fprintf(fp, " summed=%u reason=%s threshold_ns=%llu", raw.sums.nr_waits,
			reasons[raw.sums.reason], (unsigned long long)raw.sums.threshold);
	return true;
}

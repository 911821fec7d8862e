/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding the samples that belong to a snapshot's incident, as a file is read. The readers
 * have one thread.
 */
#ifndef __PERF_SNAPSHOT_ANALYZE_EVIDENCE_H
#define __PERF_SNAPSHOT_ANALYZE_EVIDENCE_H

#include "snapshot/analyze/input.h"

#define SNAPSHOT_VICTIM_FRAMES	127

/**
 * struct snapshot_evidence - What those samples say. It begins as zeroes
 * @arguments: the fields of the BEGIN's sample, or of the trigger's; or NULL
 * @frames: the victim's stack, the innermost first
 * @nr_frames: how many
 */
struct snapshot_evidence {
	char *arguments;
	struct snapshot_frame_name {
		char *function, *file;
		u64 ip;
	} frames[SNAPSHOT_VICTIM_FRAMES];
	unsigned int nr_frames;
};

/* Have stacks resolved. Call this after @input is opened, and before it is processed. */
void snapshot_evidence__prepare(struct snapshot_input *input);

void snapshot_evidence__sample(struct snapshot_evidence *evidence, const struct snapshot_info *info,
			       struct evsel *evsel, struct perf_sample *sample,
			       struct machine *machine);
void snapshot_evidence__exit(struct snapshot_evidence *evidence);

#endif /* __PERF_SNAPSHOT_ANALYZE_EVIDENCE_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_FILE_INFO_H
#define __PERF_SNAPSHOT_FILE_INFO_H

#include <stdbool.h>
#include <stdio.h>

#include "snapshot/ring/window.h"

struct evlist;
struct perf_file_section;
struct perf_header;
struct perf_session;
struct strbuf;

#define SNAPSHOT_MAGIC	"PERFSNP2"

/*
 * Where a file's description is. This follows the perf_file_header directly.
 * Other readers reach everything through that header's offsets, and pass it by.
 */
struct snapshot_locator {
	char magic[8];
	u64 offset, size;
};

/* These numbers are in files. Add to the end. */
enum snapshot_cause {
	SNAPSHOT_CAUSE_SIGNAL = 1,
	SNAPSHOT_CAUSE_CONTROL,
	SNAPSHOT_CAUSE_DUMP,
	SNAPSHOT_CAUSE_TRIGGER,
	SNAPSHOT_CAUSE_EXIT,
	SNAPSHOT_CAUSE_PEEK,
	SNAPSHOT_CAUSE_END,
};

enum snapshot_loss_kind {
	SNAPSHOT_LOSS_OVERRUN = 1,
	SNAPSHOT_LOSS_KERNEL,
	SNAPSHOT_LOSS_THROTTLE,
	SNAPSHOT_LOSS_HISTORY,
	SNAPSHOT_LOSS_SIDEBAND,
	SNAPSHOT_LOSS_MAPPINGS,
	SNAPSHOT_LOSS_GAP,
	SNAPSHOT_LOSS_SHARE,
	SNAPSHOT_LOSS_WINDOW,
	SNAPSHOT_LOSS_LATE,
	SNAPSHOT_LOSS_AUX,
	SNAPSHOT_LOSS_OFFLINE,
	SNAPSHOT_LOSS_BLIND,
	SNAPSHOT_LOSS_END,
};

/* All times are in the events' clock, unless they say otherwise. */
struct snapshot_loss {
	u64 kind;
	s64 cpu;	/* -1: not any one CPU */
	u64 from, to;	/* 0 if not known */
	u64 amount;	/* in the kind's unit */
};

/* What the file holds from one place. */
struct snapshot_span {
	s64 lane, cpu, tid;
	u64 ring_size;
	u64 since;	/* from here on the file has what was recorded there */
	u64 first, last, records, bytes;
};

struct snapshot_head {
	u64 cause;
	u64 time, wall_time;	/* of the cause; the second since the epoch */
	u64 end;		/* of what the file covers */
	s64 pid, tid;		/* that set off the trigger, or -1 */
	u64 suppressed;		/* triggers since the previous triggered snapshot */
};

struct snapshot_info {
	struct snapshot_head head;
	char *detail;		/* the trigger as it was typed, or why the run ended */
	struct snapshot_span *spans;
	struct snapshot_loss *losses;
	unsigned int nr_spans, nr_losses;
};

struct snapshot_loss_type {
	const char *name;
	const char *unit;	/* of the amount; NULL if the loss is a stretch of time */
	const char *what;
	bool asked_for;		/* a cut that the command line implies */
};

const struct snapshot_loss_type *snapshot_loss__type(const struct snapshot_loss *loss);
int snapshot_loss__scnprintf(const struct snapshot_loss *loss, char *buf, size_t size);
const char *snapshot_cause__name(u64 cause);

void snapshot_info__exit(struct snapshot_info *info);
int snapshot_info__add_loss(struct snapshot_info *info, const struct snapshot_loss *loss);
struct snapshot_span *snapshot_info__findnew_span(struct snapshot_info *info,
						  const struct snapshot_place *place);
u64 snapshot_info__held(const struct snapshot_info *info);
void snapshot_info__sample_times(const struct snapshot_info *info, u64 *first, u64 *last);
void snapshot_info__fprintf_losses(const struct snapshot_info *info, struct evlist *evlist,
				   FILE *fp);

int snapshot_info__encode(const struct snapshot_info *info, struct strbuf *out);
int snapshot_info__decode(struct snapshot_info *info, const void *data, size_t size, bool swap);
int snapshot_info__locate(struct perf_header *header, int fd, struct perf_file_section *section);
int snapshot_info__read(struct snapshot_info *info, struct perf_session *session);

#endif /* __PERF_SNAPSHOT_FILE_INFO_H */

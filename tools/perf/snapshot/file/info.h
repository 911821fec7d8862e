/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A snapshot's description: its cause, what it covers and what it lacks. The numbers
 * here are in files. Times are in the events' clock unless they say otherwise. A
 * description belongs to one thread at a time.
 */
#ifndef __PERF_SNAPSHOT_FILE_INFO_H
#define __PERF_SNAPSHOT_FILE_INFO_H

#include <stdbool.h>
#include <stdio.h>

#include "util/strbuf.h"
#include "snapshot/ring/window.h"
#include "snapshot/file/incident.h"
#include "snapshot/file/stall-tables.h"

struct evlist;
struct perf_file_section;
struct perf_header;
struct perf_session;

#define SNAPSHOT_MAGIC	"PERFSNP2"

/*
 * Where a file's description is. It follows the perf_file_header directly, and other readers pass
 * it by.
 */
struct snapshot_locator {
	char magic[8];	/* SNAPSHOT_MAGIC */
	u64 offset;	/* in the file */
	u64 size;
};

/* These numbers are in files. Add to the end. */
enum snapshot_cause {
	SNAPSHOT_CAUSE_SIGNAL = 1,
	SNAPSHOT_CAUSE_CONTROL,
	SNAPSHOT_CAUSE_DUMP,
	SNAPSHOT_CAUSE_TRIGGER,
	SNAPSHOT_CAUSE_EXIT,
	SNAPSHOT_CAUSE_PEEK,
	SNAPSHOT_CAUSE_HISTORY,		/* a chunk, or several that were joined */
	SNAPSHOT_CAUSE_RECOVERED,
	SNAPSHOT_CAUSE_END,
};

enum snapshot_loss_kind {
	SNAPSHOT_LOSS_OVERRUN = 1,
	SNAPSHOT_LOSS_KERNEL,
	SNAPSHOT_LOSS_THROTTLE,
	SNAPSHOT_LOSS_HISTORY,		/* this and the next are no longer written */
	SNAPSHOT_LOSS_SIDEBAND,
	SNAPSHOT_LOSS_MAPPINGS,
	SNAPSHOT_LOSS_GAP,
	SNAPSHOT_LOSS_SHARE,
	SNAPSHOT_LOSS_WINDOW,
	SNAPSHOT_LOSS_LATE,
	SNAPSHOT_LOSS_AUX,
	SNAPSHOT_LOSS_OFFLINE,
	SNAPSHOT_LOSS_BLIND,
	SNAPSHOT_LOSS_FOLDED,
	SNAPSHOT_LOSS_NO_STATE,
	SNAPSHOT_LOSS_MODULE,
	SNAPSHOT_LOSS_PAUSE,
	SNAPSHOT_LOSS_KEYS,
	SNAPSHOT_LOSS_SWITCHES,
	SNAPSHOT_LOSS_REQUESTS,
	SNAPSHOT_LOSS_WAITS,
	SNAPSHOT_LOSS_OWNERLESS,
	SNAPSHOT_LOSS_TRACE_GAP,
	SNAPSHOT_LOSS_TRACE_LATE,
	SNAPSHOT_LOSS_DAMAGE,
	SNAPSHOT_LOSS_CGROUP,
	SNAPSHOT_LOSS_RESTARTS,
	SNAPSHOT_LOSS_FILE_LOCKS,
	SNAPSHOT_LOSS_SOCKETS,
	SNAPSHOT_LOSS_REPEATED,
	SNAPSHOT_LOSS_UNUSUAL,
	SNAPSHOT_LOSS_CHUNK,
	SNAPSHOT_LOSS_UNSEALED,
	SNAPSHOT_LOSS_END,
};

/* Something that a snapshot lacks. */
struct snapshot_loss {
	u64 kind;	/* an enum snapshot_loss_kind */
	s64 cpu;	/* -1: not any one CPU */
	u64 from;	/* its start, or 0 if that is not known */
	u64 to;		/* its end, or 0 if that is not known */
	u64 amount;	/* in the kind's unit */
};

/* What the file holds from one ring. */
struct snapshot_span {
	s64 group;	/* this and the next two are as in struct snapshot_place */
	s64 cpu;
	s64 tid;
	u64 ring_size;
	u64 since;	/* from here on the file has what was recorded there */
	u64 first;	/* the earliest record's time */
	u64 last;	/* the latest record's time */
	u64 records;
	u64 bytes;	/* the size of the records */
	u64 brief;	/* the spill takes little or nothing of this ring */
};

/* Why and when a snapshot was taken. */
struct snapshot_head {
	u64 cause;	/* an enum snapshot_cause, or 0 for an ordinary recording */
	u64 time;	/* of the cause */
	u64 wall_time;	/* @time, counted from the epoch */
	u64 end;	/* of what the file covers */
	s64 pid;	/* with @tid, who set off the trigger; or -1 */
	s64 tid;
	u64 suppressed;	/* triggers since the previous triggered snapshot */
};

/* The whole description. */
struct snapshot_info {
	struct snapshot_head head;
	char *detail;	/* the trigger as it was typed, or why the run ended */
	struct snapshot_incident incident;	/* what the trigger saw */
	/* The incident's strings, by enum snapshot_incident_text. Any may be NULL. */
	char *texts[SNAPSHOT_NR_TEXTS];
	/* By enum snapshot_table; most are empty without --snapshot-stalls. */
	struct strbuf tables[SNAPSHOT_NR_TABLES];
	struct snapshot_span *spans;		/* one for each ring */
	struct snapshot_loss *losses;		/* each loss and cut */
	unsigned int nr_spans;
	unsigned int nr_losses;
};

/* How to speak of a kind of loss. */
struct snapshot_loss_type {
	const char *name;	/* as info shows it */
	const char *unit;	/* of the amount; NULL if the loss is a period of time */
	const char *what;	/* the rest of a sentence about it */
	bool asked_for;		/* a cut that the command line implies */
};

/* Never NULL, even for an unknown kind. */
const struct snapshot_loss_type *snapshot_loss__type(const struct snapshot_loss *loss);

int snapshot_loss__scnprintf(const struct snapshot_loss *loss, char *buf, size_t size);
const char *snapshot_cause__name(u64 cause);
void snapshot_info__exit(struct snapshot_info *info);

/* Add a loss, unless its amount is 0. Counts add up by kind and CPU; periods stay apart. */
int snapshot_info__add_loss(struct snapshot_info *info, const struct snapshot_loss *loss);

/* Once it has its spans: losses from before the oldest record are not this file's. */
void snapshot_info__drop_old_losses(struct snapshot_info *info);

/* The result is valid until the next call. */
struct snapshot_span *snapshot_info__findnew_span(struct snapshot_info *info,
						  const struct snapshot_place *place);

/* NULL unless the file was recorded with --snapshot-stalls. */
const struct snapshot_profile *snapshot_info__profile(const struct snapshot_info *info);

/* How far back from its end the file has the records of every ring but the brief ones. */
u64 snapshot_info__held(const struct snapshot_info *info);

/* For how long the events were disabled, between @from and the file's end. */
u64 snapshot_info__paused(const struct snapshot_info *info, u64 from);

/*
 * Find the first and the last record's time. Both are 0 if there are no records. A trigger's own
 * sample is in no span.
 */
void snapshot_info__sample_times(const struct snapshot_info *info, u64 *first, u64 *last);

/* Sum up the losses that the user would not expect, for the end of a line. */
void snapshot_info__fprintf_losses(const struct snapshot_info *info, struct evlist *evlist,
				   FILE *fp);

/* Append a description in the form that files have. Only a chunk's tables are compressed. */
int snapshot_info__encode(const struct snapshot_info *info, struct strbuf *out, bool compress);

/* Returns 0, -EINVAL if the description is damaged, -EPROTO if it is too new, or -ENOMEM. */
int snapshot_info__decode(struct snapshot_info *info, const void *data, size_t size, bool swap);

/*
 * Find a file's description, in any format, without checking its place. Returns -ENOENT if the
 * file is not a snapshot, and -EINVAL if it ends too soon.
 */
int snapshot_info__locate(struct perf_header *header, int fd, struct perf_file_section *section);

/* Whether the file @fd is a snapshot, by its first bytes. */
bool snapshot_info__is_in(int fd);

/* Only the head of that file's description. Returns false if it has none. */
bool snapshot_info__read_head(int fd, struct snapshot_head *head);

/* Locate and decode a session's description. Returns -ENOENT if it is not a snapshot. */
int snapshot_info__read(struct snapshot_info *info, struct perf_session *session);

#endif /* __PERF_SNAPSHOT_FILE_INFO_H */

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A watcher is a second perf record that runs one trigger for its owner, a recorder to which that
 * was added later. It records nothing and writes nothing. It reports to the owner on its standard
 * input, a socket, and ends when that is shut. Both run the same program.
 */
#ifndef __PERF_SNAPSHOT_RECORD_WATCHER_H
#define __PERF_SNAPSHOT_RECORD_WATCHER_H

#include "snapshot/control/protocol.h"
#include "snapshot/capture/snapshot.h"

struct snapshot_hit;
struct snapshot_recorder;

/* Makes perf record a watcher. It has the fields of struct snapshot_owner, as numbers. */
#define SNAPSHOT_WATCHER_VARIABLE	"PERF_SNAPSHOT_OWNER"

enum snapshot_report_type {
	SNAPSHOT_REPORT_STATUS,		/* the first says that it is ready */
	SNAPSHOT_REPORT_FIRED,		/* the lead-up is to be taken */
	SNAPSHOT_REPORT_FINISHED,	/* and now the aftermath. It may carry @victim.fd. */
};

#define SNAPSHOT_REPORT_TEXT	512

/* Its times are those of CLOCK_MONOTONIC. */
struct snapshot_report {
	enum snapshot_report_type type;
	struct snapshot_trigger_status status;
	struct snapshot_head head;
	struct snapshot_incident incident;
	struct snapshot_victim victim;	/* its buffer is @sample, and its descriptor goes along */
	u64 until;
	char texts[SNAPSHOT_NR_TEXTS][SNAPSHOT_REPORT_TEXT];
	/* The victim's, as far as the message goes. */
	u64 sample[USHRT_MAX / sizeof(u64) + 1];
};

/* Fill in @owner if this process is to be a watcher. */
void snapshot_watcher__find_owner(struct snapshot_owner *owner);

/* The trigger's own sample cannot go into the owner's file, so make its stack the victim's. */
int snapshot_watcher__keep_stack(struct snapshot *snapshot, const struct snapshot_hit *hit,
				 struct evlist *recorded, u64 id);

/* For the trigger thread. */
void snapshot_watcher__report(enum snapshot_report_type type, const struct snapshot *snapshot);

/* Takes the place of snapshot_recorder__loop(). */
int snapshot_watcher__loop(struct snapshot_recorder *rec);

#endif /* __PERF_SNAPSHOT_RECORD_WATCHER_H */

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a trigger saw, as part of a snapshot's description, and the same in words. The
 * numbers here are in files.
 */
#ifndef __PERF_SNAPSHOT_FILE_INCIDENT_H
#define __PERF_SNAPSHOT_FILE_INCIDENT_H

#include <stdio.h>
#include <linux/types.h>

struct snapshot_info;

/* The event of the sample that has the victim's stack, unless a trigger's own has it. */
#define SNAPSHOT_VICTIM_EVENT	"victim-stack"

/* Add to the end. */
enum snapshot_incident_kind {
	SNAPSHOT_INCIDENT_EVENT = 1,
	SNAPSHOT_INCIDENT_CALL,
	SNAPSHOT_INCIDENT_INTERVAL,
	SNAPSHOT_INCIDENT_HEARTBEAT,
	SNAPSHOT_INCIDENT_RUNNABLE,
	SNAPSHOT_INCIDENT_BLOCKED,
	SNAPSHOT_INCIDENT_THROTTLED,
	SNAPSHOT_INCIDENT_OOM,
	SNAPSHOT_INCIDENT_CRASH,
	SNAPSHOT_INCIDENT_EXIT,
	SNAPSHOT_INCIDENT_KERNEL,	/* BEGIN is the line of its log */
	SNAPSHOT_INCIDENT_PANIC,	/* BEGIN is the text */
	SNAPSHOT_INCIDENT_RESTART,	/* by the kernel, with the recorder still running */
	SNAPSHOT_INCIDENT_RESET,	/* the recording ends without a word from the kernel */
	SNAPSHOT_INCIDENT_END,
};

/* What happened to the thread in a snapshot's head. */
struct snapshot_incident {
	u64 kind;	/* an enum snapshot_incident_kind, or 0 if that is not known */
	u64 threshold;	/* the trigger's, or 0 */
	u64 began;	/* when a duration began */
	u64 lasted;	/* how long it had lasted when the trigger fired */
	u64 ended;	/* when it ended, or 0 if not before the snapshot's end */
	u64 status;	/* the signal of a crash, or the status of an exit */
	u64 migrates;	/* it is a goroutine's or has a key, and so need not keep its thread busy */
	u64 ended_by;	/* the thread in which it ended, or 0 */
};

/* Add to the end. */
enum snapshot_incident_text {
	SNAPSHOT_TEXT_COMM,
	SNAPSHOT_TEXT_BEGIN,		/* the event or function, or the cgroup with the quota */
	SNAPSHOT_TEXT_END,
	SNAPSHOT_TEXT_KEY,
	SNAPSHOT_TEXT_BEGIN_EVENT,	/* the name that the BEGIN's sample has in the file */
	SNAPSHOT_TEXT_CGROUP,		/* the thread's, for the freezer; no longer written */
	SNAPSHOT_NR_TEXTS,
};

static inline bool snapshot_incident__ends_machine(u64 kind)
{
	return kind >= SNAPSHOT_INCIDENT_PANIC && kind <= SNAPSHOT_INCIDENT_RESET;
}

const char *snapshot_incident__name(u64 kind);

/* What happened, to be escaped and freed; or NULL if there is no incident. */
char *snapshot_incident__sentence(const struct snapshot_info *info);

#endif /* __PERF_SNAPSHOT_FILE_INCIDENT_H */

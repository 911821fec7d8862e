/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A site is one probe of a timed function, and its samples say what has happened there.
 * The main thread adds them, and the trigger thread reads their samples.
 */
#ifndef __PERF_SNAPSHOT_TRIGGER_SITE_H
#define __PERF_SNAPSHOT_TRIGGER_SITE_H

#include <stdbool.h>
#include <linux/types.h>

struct snapshot_calls;
struct snapshot_executable;
struct snapshot_insn;
struct snapshot_stack_point;

#define SNAPSHOT_CALLERS_MAX	64

/* A site is one probe of a timed function. Its samples say what has happened there. */
enum snapshot_site_kind {
	SNAPSHOT_SITE_PLAIN,
	SNAPSHOT_SITE_RETURN,
	SNAPSHOT_SITE_TAIL_CALL,
	SNAPSHOT_SITE_REPEAT,
	SNAPSHOT_SITE_RETURNED,		/* the instruction after a call of it */
	SNAPSHOT_SITE_THROW,
	SNAPSHOT_SITE_LAND,
	SNAPSHOT_SITE_GO_RECOVER,	/* the runtime is about to resume a goroutine */
	SNAPSHOT_SITE_GO_EXIT,
};

/**
 * struct snapshot_timing - What it takes to understand those samples. Fixed after
 *	start-up
 * @go: the function is Go's
 * @word: the size of a return address
 * @nr_callers: how many
 * @callers: RETURNED sites, relative to the entry's
 */
struct snapshot_timing {
	bool go;
	unsigned int word;
	unsigned int nr_callers;
	u64 callers[SNAPSHOT_CALLERS_MAX];
};

/**
 * struct snapshot_sites - The sites that make up one tracepoint
 * @timing: the function's
 * @event: the tracepoint's name
 * @entry: they are entries, beside what their kind says
 * @nr: how many have been added
 */
struct snapshot_sites {
	const struct snapshot_timing *timing;
	const char *event;
	bool entry;
	unsigned int nr;
};

/* The first field of a sample. */
#define SNAPSHOT_SITE_FIELD	"site"

enum snapshot_site_result {
	SNAPSHOT_SITE_DONE,
	SNAPSHOT_SITE_CUT_SHORT,	/* a call goes on in another function, untimed */
	SNAPSHOT_SITE_TOO_MANY,		/* calls are open to time this one */
};

/**
 * snapshot_sites__add() - add a probe
 * @sites: its tracepoint
 * @exe: the file
 * @kind: what it stands for
 * @insn: where. It must be one that can be probed.
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_sites__add(struct snapshot_sites *sites, const struct snapshot_executable *exe,
			enum snapshot_site_kind kind, const struct snapshot_insn *insn);

/**
 * snapshot_site__apply() - act on a sample
 * @timing: the function's
 * @fields: the sample's, from SNAPSHOT_SITE_FIELD on
 * @at: has the sample's task and time, and gets the rest
 * @calls: the function's calls
 *
 * Return: What the user may need to be told.
 */
enum snapshot_site_result snapshot_site__apply(const struct snapshot_timing *timing,
					       const void *fields, struct snapshot_stack_point *at,
					       struct snapshot_calls *calls);

#endif /* __PERF_SNAPSHOT_TRIGGER_SITE_H */

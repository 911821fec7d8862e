/* SPDX-License-Identifier: GPL-2.0 */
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

/* What it takes to understand those samples. */
struct snapshot_timing {
	bool go;
	unsigned int word;
	unsigned int nr_callers;
	u64 callers[SNAPSHOT_CALLERS_MAX];	/* RETURNED sites, relative to the entry's */
};

/* The sites that make up one tracepoint. */
struct snapshot_sites {
	const struct snapshot_timing *timing;
	const char *event;
	bool entry;		/* they are entries, beside what their kind says */
	unsigned int nr;
};

/* The first field of a sample. */
#define SNAPSHOT_SITE_FIELD	"site"

enum snapshot_site_result {
	SNAPSHOT_SITE_DONE,
	SNAPSHOT_SITE_CUT_SHORT,	/* a call goes on in another function, untimed */
	SNAPSHOT_SITE_TOO_MANY,		/* calls are open to time this one */
};

int snapshot_sites__add(struct snapshot_sites *sites, const struct snapshot_executable *exe,
			enum snapshot_site_kind kind, const struct snapshot_insn *insn);
enum snapshot_site_result snapshot_site__apply(const struct snapshot_timing *timing,
					       const void *fields, struct snapshot_stack_point *at,
					       struct snapshot_calls *calls);

#endif /* __PERF_SNAPSHOT_TRIGGER_SITE_H */

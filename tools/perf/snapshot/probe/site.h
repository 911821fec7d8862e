/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A site is one probe of a timed function, and its samples say what has happened there.
 * The thread that has the probes adds them, and the trigger thread reads their samples.
 */
#ifndef __PERF_SNAPSHOT_PROBE_SITE_H
#define __PERF_SNAPSHOT_PROBE_SITE_H

#include <stdbool.h>
#include <linux/types.h>

struct snapshot_arch;
struct snapshot_executable;
struct snapshot_insn;

#define SNAPSHOT_CALLERS_MAX	64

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

/* What it takes to decode a function's samples. It is fixed once the probes are made. */
struct snapshot_timing {
	/* The samples have this number, which tells it from others of its point. */
	unsigned int version;
	bool go;				/* the function is Go's */
	const struct snapshot_arch *arch;	/* of its file */
	unsigned int entry_depth;		/* the stack taken before the entry's probe */
	unsigned int nr_callers;
	u64 callers[SNAPSHOT_CALLERS_MAX];	/* RETURNED sites, relative to the entry's */
};

/* The sites that make up one tracepoint. */
struct snapshot_sites {
	const struct snapshot_timing *timing;
	const char *event;			/* the tracepoint's name */
	bool entry;				/* they are entries, beside what their kind says */
	const char *arguments;			/* more fields to fetch, or NULL */
	unsigned int depth;			/* the stack still in use at the next exit */
	unsigned int nr;			/* how many have been added */
};

/* The first field of a sample. */
#define SNAPSHOT_SITE_FIELD	"site"

/* The bits of that field that hold the kind, and the goroutine's offset from the field. */
#define SNAPSHOT_SITE_KIND_MASK		0xff
#define SNAPSHOT_SITE_GOROUTINE_OFFSET	16

/* What a sample says. */
struct snapshot_site_hit {
	enum snapshot_site_kind kind;	/* of its site */
	bool entry;		/* the site is also the function's entry */
	bool taken;		/* the jump at the site was taken */
	/* At an entry: the call's return will be seen even after a tail call. */
	bool caller_probed;
	u64 goroutine;		/* or 0 */
	/* The stack pointer as it was at the entry; in Go, its distance from the top. */
	u64 frame;
	u64 sp;			/* as it is at the site */
};

/* @insn must be one that can be probed. This reports its own errors. */
int snapshot_sites__add(struct snapshot_sites *sites, const struct snapshot_executable *exe,
			enum snapshot_site_kind kind, const struct snapshot_insn *insn);

/* Which timing a sample goes with. @fields are the sample's, from SNAPSHOT_SITE_FIELD on. */
unsigned int snapshot_site__version(const void *fields);

struct snapshot_site_hit snapshot_site__read(const struct snapshot_timing *timing,
					     const void *fields);

#endif /* __PERF_SNAPSHOT_PROBE_SITE_H */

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
 * struct snapshot_timing - What it takes to understand those samples. Fixed once
 *	its probes are made
 * @version: the samples have this number, which tells it from others of its point
 * @go: the function is Go's
 * @arch: of its file
 * @nr_callers: how many
 * @callers: RETURNED sites, relative to the entry's
 */
struct snapshot_timing {
	unsigned int version;
	bool go;
	const struct snapshot_arch *arch;
	unsigned int nr_callers;
	u64 callers[SNAPSHOT_CALLERS_MAX];
};

/**
 * struct snapshot_sites - The sites that make up one tracepoint
 * @timing: the function's
 * @event: the tracepoint's name
 * @entry: they are entries, beside what their kind says
 * @arguments: more fields to fetch, or NULL
 * @nr: how many have been added
 */
struct snapshot_sites {
	const struct snapshot_timing *timing;
	const char *event;
	bool entry;
	const char *arguments;
	unsigned int nr;
};

/* The first field of a sample. */
#define SNAPSHOT_SITE_FIELD	"site"

/* The bits of that which are its kind, and how far after it a goroutine is. */
#define SNAPSHOT_SITE_KIND_MASK		0xff
#define SNAPSHOT_SITE_GOROUTINE_OFFSET	16

/**
 * struct snapshot_site_hit - What a sample says
 * @kind: of its site
 * @entry: that is the function's entry as well
 * @taken: a jump there was
 * @caller_probed: at an entry: the call's return will be seen even after a tail call
 * @goroutine: or 0
 * @frame: the stack pointer as it was at the entry; in Go, its distance from the top
 */
struct snapshot_site_hit {
	enum snapshot_site_kind kind;
	bool entry, taken, caller_probed;
	u64 goroutine, frame;
};

/* @insn must be one that can be probed. This reports its own errors. */
int snapshot_sites__add(struct snapshot_sites *sites, const struct snapshot_executable *exe,
			enum snapshot_site_kind kind, const struct snapshot_insn *insn);

/* Which timing a sample goes with. @fields are the sample's, from SNAPSHOT_SITE_FIELD on. */
unsigned int snapshot_site__version(const void *fields);

struct snapshot_site_hit snapshot_site__read(const struct snapshot_timing *timing,
					     const void *fields);

#endif /* __PERF_SNAPSHOT_PROBE_SITE_H */

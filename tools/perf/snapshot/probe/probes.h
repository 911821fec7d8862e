/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The uprobes of a point. A probe belongs to an inode, so each file that the point's path
 * has led to is a version, with tracepoints of its own. All versions have the same fields.
 *
 * The main thread makes the first while the options are parsed, and frees all at the end.
 * In between they are the perf-probes thread's. The trigger thread reads the timing of a
 * version only while its events are open.
 */
#ifndef __PERF_SNAPSHOT_PROBE_PROBES_H
#define __PERF_SNAPSHOT_PROBE_PROBES_H

#include <sys/stat.h>

#include "snapshot/arch/arch.h"
#include "snapshot/probe/operand-filter.h"
#include "snapshot/probe/point.h"
#include "snapshot/probe/site.h"
#include "snapshot/probe/uprobe.h"

#define SNAPSHOT_VERSIONS_MAX	8

/* The probes in one file. */
struct snapshot_version {
	int fd;					/* the file, or -1 if this is unused */
	struct stat st;				/* what it was like when they were made */
	char entry[SNAPSHOT_UPROBE_NAME];	/* the tracepoint of the point itself */
	/* The tracepoint of the other ways in which its duration can end, or "". */
	char exits[SNAPSHOT_UPROBE_NAME];
	struct snapshot_timing timing;		/* what it takes to decode their samples */
	struct strbuf sites;			/* of a USDT probe: struct snapshot_usdt_site */
};

/* The probes of one point, in all versions of its file. */
struct snapshot_probes {
	const struct snapshot_point *point;
	bool to_end;				/* the ways out of its stack frame are probed too */
	int proc;	/* /proc/PID, if its path begins so, or -1. A pid may be used again. */
	const char *rest;			/* the rest of the path, after /proc/PID/ */
	/* The size of each USDT argument as it first was; negative if it is signed, 0 if none. */
	int sizes[SNAPSHOT_ARGUMENTS_MAX];
	bool has_fields;			/* the first file has set those, and the next */
	unsigned int fetched;			/* has bit N if argN is a field of the samples */
	char *bpf_filter;			/* what the fields cannot decide, or NULL */
	struct snapshot_version versions[SNAPSHOT_VERSIONS_MAX];	/* in no order */
};

/*
 * Probe the file that @point, which must last, names now. Returns NULL after an error has been
 * reported.
 */
struct snapshot_probes *snapshot_probes__new(const struct snapshot_point *point, bool to_end);

/* This leaves the tracepoints to snapshot_uprobes__remove(). */
void snapshot_probes__delete(struct snapshot_probes *probes);

/* An O_PATH descriptor of the file that the point's path leads to now, or -1 with errno set. */
int snapshot_probes__locate(const struct snapshot_probes *probes);

/*
 * Probe one more @file, which stays the caller's, in an unused @version. Returns -ETXTBSY,
 * silently, while it is being written, and -ENOENT if it has no such function or probe. This
 * reports its own errors.
 */
int snapshot_probes__add(struct snapshot_probes *probes, struct snapshot_version *version,
			 int file);

/*
 * Take from the point's *@filter, which may become NULL, what its tracepoint cannot do. This
 * reports its own errors, but for -ENOMEM.
 */
int snapshot_probes__take_filter(struct snapshot_probes *probes, char **filter);

/* Whether a probed file is about to be overwritten, or has been. */
bool snapshot_version__must_go(const struct snapshot_version *version);

/* Remove the probes of a version whose events are closed, and let its writer go on. */
void snapshot_version__remove(struct snapshot_version *version);

#endif /* __PERF_SNAPSHOT_PROBE_PROBES_H */

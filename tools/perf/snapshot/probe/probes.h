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
#include "snapshot/probe/point.h"
#include "snapshot/probe/site.h"
#include "snapshot/probe/uprobe.h"


#define SNAPSHOT_VERSIONS_MAX	8

/**
 * struct snapshot_version - The probes in one file
 * @fd: the file, or -1 if this is unused
 * @st: what it was like when they were made
 * @entry: the tracepoint of the point itself
 * @exits: that of the other ways in which its duration can end, or ""
 * @timing: to understand those
 */
struct snapshot_version {
	int fd;
	struct stat st;
	char entry[SNAPSHOT_UPROBE_NAME], exits[SNAPSHOT_UPROBE_NAME];
	struct snapshot_timing timing;
};

/**
 * struct snapshot_probes - All of a point's
 * @point: the point
 * @to_end: the ways out of its stack frame are probed too
 * @proc: /proc/PID, if its path begins so, or -1. A pid may be used again.
 * @rest: of the path, after that
 * @nr_arguments: of a USDT probe, as it first was; -1 before that
 * @sizes: of each, in bytes, and negative if it is signed
 * @versions: in no order
 */
struct snapshot_probes {
	const struct snapshot_point *point;
	bool to_end;
	int proc;
	const char *rest;
	int nr_arguments;
	int sizes[SNAPSHOT_ARGUMENTS_MAX];
	struct snapshot_version versions[SNAPSHOT_VERSIONS_MAX];
};

/**
 * snapshot_probes__new() - probe the file that a point names now, as version 0
 * @point: must last
 * @to_end: as in struct snapshot_probes
 *
 * Return: The probes, or NULL once what is wrong has been reported.
 */
struct snapshot_probes *snapshot_probes__new(const struct snapshot_point *point, bool to_end);

/**
 * snapshot_probes__delete() - free them; snapshot_uprobes__remove() does the rest
 * @probes: the probes
 */
void snapshot_probes__delete(struct snapshot_probes *probes);

/**
 * snapshot_probes__locate() - find the file that the point's path leads to now
 * @probes: the probes
 *
 * Return: An O_PATH descriptor, or -1 with errno set.
 */
int snapshot_probes__locate(const struct snapshot_probes *probes);

/**
 * snapshot_probes__add() - probe one more file
 * @probes: the probes
 * @version: an unused one
 * @file: from snapshot_probes__locate(). It stays the caller's.
 *
 * Return: 0; -ETXTBSY, silently, while the file is being written; or an error that has
 * been reported, which is -ENOENT if the file has no such function or probe.
 */
int snapshot_probes__add(struct snapshot_probes *probes, struct snapshot_version *version,
			 int file);

/**
 * snapshot_version__must_go() - ask whether a probed file is about to be overwritten, or
 *	has been
 * @version: one in use
 *
 * Return: True if so.
 */
bool snapshot_version__must_go(const struct snapshot_version *version);

/**
 * snapshot_version__remove() - remove a version's probes, and let its writer go on
 * @version: one whose events are closed
 */
void snapshot_version__remove(struct snapshot_version *version);

#endif /* __PERF_SNAPSHOT_PROBE_PROBES_H */

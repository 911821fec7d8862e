/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which state of a JIT's perf-PID.map a snapshot has. Some runtimes add to theirs as they go,
 * and others write it anew when asked to, which is often just after the incident. The names of
 * such a later map take the place of those that were saved. There is no state.
 */
#ifndef __PERF_SNAPSHOT_BINARIES_JIT_MAP_H
#define __PERF_SNAPSHOT_BINARIES_JIT_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>
#include <linux/types.h>

struct dso;
struct snapshot_image;

#define SNAPSHOT_JIT_MAP_MAX		(256 << 20)

/* For how long after a snapshot a new map counts for it. */
#define SNAPSHOT_JIT_LATE_SECONDS	600

/* In the build-id cache. Not under /tmp, where readers would take it for a map to parse. */
#define SNAPSHOT_JIT_DIR		"/jit/"
#define SNAPSHOT_JIT_NAME		"perf-%d.map"

/* The build id that a map's symbols are saved under. */
struct snapshot_jit_id {
	u32 jit;	/* stands for the process, in one run of the recorder */
	u32 pass;	/* stands for the snapshot */
	u32 size;	/* the size that the map had */
	u32 hash;	/* of the first @size bytes of the map */
	/* Of the snapshot, in seconds since the epoch; or 0 if the process had ended. */
	u32 time;
};

#define SNAPSHOT_ANY_USER	((uid_t)-1)

/* Open the map of @pid, as the JIT knows it, in @tmp. Returns -1 for a file in disguise. */
int snapshot_jit_map__open(int tmp, pid_t pid, uid_t uid);

/* Open the map of @pid in the /tmp of @viewer, or in ours for 0. Returns -1 on failure. */
int snapshot_jit_map__open_as(pid_t viewer, pid_t pid, uid_t uid);

/* Sums up the first @size bytes, by their two ends. */
u32 snapshot_jit_map__hash(const struct snapshot_image *map, u32 size);

/* Whether a map was written anew just after the snapshot with @id. */
bool snapshot_jit_map__is_later(int fd, const struct snapshot_jit_id *id);

/* The JIT's pid if a mapping's @name is that of such saved symbols, or else 0. */
int snapshot_jit_map__pid(const char *name);

/*
 * Open the map in /tmp if a reader should prefer it, or return -1. It should if the map is later
 * than the saved symbols, or if those are gone and the map has only grown.
 */
int snapshot_jit_map__replacement(const struct dso *dso);

#endif /* __PERF_SNAPSHOT_BINARIES_JIT_MAP_H */

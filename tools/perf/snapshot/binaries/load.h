/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where readers get their symbols. A snapshot's own names fill in for files that are gone, and a
 * file without a build id is used only if it is still the one that was mapped.
 *
 * perf snapshot goes further, since root runs it on other users' programs: it opens their files
 * as the recorder does, and only if the snapshot lacks a name.
 */
#ifndef __PERF_SNAPSHOT_BINARIES_LOAD_H
#define __PERF_SNAPSHOT_BINARIES_LOAD_H

#include <stdbool.h>

struct dso;
struct map;
struct perf_session;
struct snapshot_binary;
struct snapshot_image;

/* For every session that reads a file. */
void snapshot_symbols__attach(struct perf_session *session);
void snapshot_symbols__detach(struct perf_session *session);

/* In place of dso__load(), which it calls for whatever has nothing to do with snapshots. */
int snapshot_symbols__load(struct dso *dso, struct map *map);

enum snapshot_symbol_sources {
	SNAPSHOT_SYMBOLS_AS_PERF,
	SNAPSHOT_SYMBOLS_WARILY,
	SNAPSHOT_SYMBOLS_FILE_ONLY,	/* no program's file is opened at all */
};

/* Before any session is opened. */
void snapshot_symbols__use(enum snapshot_symbol_sources sources);

/* Whether the snapshot has the names that @dso had. */
bool snapshot_dso__is_named(struct dso *dso);

/* The file that a user's @dso was, and its debug file. Both are to be closed if it is found. */
bool snapshot_dso__open(struct dso *dso, struct snapshot_binary *binary,
			struct snapshot_image *debug);

/* Only a decoder knows where a trace has been, and a reader where a stack's copy leads. */
bool snapshot_session__needs_code(struct perf_session *session);

#endif /* __PERF_SNAPSHOT_BINARIES_LOAD_H */

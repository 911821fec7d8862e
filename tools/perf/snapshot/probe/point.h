/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A point is one place that a trigger watches: an event, FILE:FUNCTION or
 * FILE:%PROVIDER:NAME, with terms. This is its syntax, and nothing changes a point once
 * the options are parsed.
 */
#ifndef __PERF_SNAPSHOT_PROBE_POINT_H
#define __PERF_SNAPSHOT_PROBE_POINT_H

#include "snapshot/events/field.h"

/* The most that a USDT probe has. */
#define SNAPSHOT_ARGUMENTS_MAX	12

enum snapshot_point_kind {
	SNAPSHOT_POINT_EVENT,
	SNAPSHOT_POINT_FUNCTION,
	SNAPSHOT_POINT_USDT,
};

/* A point, cut up. */
struct snapshot_point {
	enum snapshot_point_kind kind;
	const char *path;			/* the file, or NULL for an event */
	const char *name;	/* the event as -e takes it, the function, or PROVIDER:NAME */
	const char *keys[SNAPSHOT_FIELDS_MAX];	/* the fields of its key= term */
	unsigned int nr_keys;
	unsigned int strings;			/* has bit N if its string= term names argN */
	char *copy;				/* holds those texts */
};

/* Returns NULL, or what is wrong and the fix. @point needs snapshot_point__exit() either way. */
const char *snapshot_point__parse(struct snapshot_point *point, const char *text);

void snapshot_point__exit(struct snapshot_point *point);

/* Whether they have the same place and key. */
bool snapshot_point__equal(const struct snapshot_point *a, const struct snapshot_point *b);

/*
 * Find the ".." between BEGIN and END. Paths have dots too, and so have the names of Rust and Go.
 */
char *snapshot_points__find_dots(char *text);

/* Find the '>' before the time. The names of C++ and Rust have that character too. */
char *snapshot_points__find_time(char *text);

#endif /* __PERF_SNAPSHOT_PROBE_POINT_H */

/* SPDX-License-Identifier: GPL-2.0 */
/* Writing JSON, with one value on each line. For one thread at a time. */
#ifndef __PERF_SNAPSHOT_BASE_JSON_H
#define __PERF_SNAPSHOT_BASE_JSON_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/types.h>

/* Write a JSON string. A byte that is not UTF-8 is spelled \xNN. */
void snapshot_json__quote(FILE *fp, const char *text, size_t len);

/* A document that is being written. */
struct snapshot_json {
	FILE *fp;
	int depth;	/* how many arrays and objects are open */
	bool filled;	/* the innermost array or object has a member */
};

/* @key is NULL outside an object, here and below. @bracket is '[' or '{'. */
void snapshot_json__open(struct snapshot_json *json, const char *key, char bracket);

void snapshot_json__close(struct snapshot_json *json, char bracket);

/* @text may have any bytes, or be NULL for null. */
void snapshot_json__string(struct snapshot_json *json, const char *key, const char *text);

void snapshot_json__u64(struct snapshot_json *json, const char *key, u64 value);
void snapshot_json__s64(struct snapshot_json *json, const char *key, s64 value);

/* A part of a whole, with three decimals. */
void snapshot_json__share(struct snapshot_json *json, const char *key, double value);

void snapshot_json__bool(struct snapshot_json *json, const char *key, bool value);

#endif /* __PERF_SNAPSHOT_BASE_JSON_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_BASE_JSON_H
#define __PERF_SNAPSHOT_BASE_JSON_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/types.h>

void snapshot_json__quote(FILE *fp, const char *text, size_t len);

/* An indented JSON document, with one value on each line. */
struct snapshot_json {
	FILE *fp;
	int depth;
	bool filled;	/* the innermost array or object has a member */
};

/* @key is NULL in an array, and at the top. */
void snapshot_json__open(struct snapshot_json *json, const char *key, char bracket);
void snapshot_json__close(struct snapshot_json *json, char bracket);
void snapshot_json__string(struct snapshot_json *json, const char *key, const char *text);
void snapshot_json__u64(struct snapshot_json *json, const char *key, u64 value);
void snapshot_json__s64(struct snapshot_json *json, const char *key, s64 value);
void snapshot_json__bool(struct snapshot_json *json, const char *key, bool value);

#endif /* __PERF_SNAPSHOT_BASE_JSON_H */

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writing JSON, with one value on each line. For one thread at a time.
 */
#ifndef __PERF_SNAPSHOT_BASE_JSON_H
#define __PERF_SNAPSHOT_BASE_JSON_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/types.h>

/**
 * snapshot_json__quote() - write a JSON string
 * @fp: where to write
 * @text: any bytes
 * @len: how many
 *
 * A byte that is not UTF-8 is spelled \xNN.
 */
void snapshot_json__quote(FILE *fp, const char *text, size_t len);

/**
 * struct snapshot_json - A document that is being written
 * @fp: where to
 * @depth: how many arrays and objects are open
 * @filled: the innermost array or object has a member
 */
struct snapshot_json {
	FILE *fp;
	int depth;
	bool filled;
};

/**
 * snapshot_json__open() - begin an array or an object
 * @json: the document
 * @key: its name in an object, or NULL
 * @bracket: '[' or '{'
 */
void snapshot_json__open(struct snapshot_json *json, const char *key, char bracket);

/**
 * snapshot_json__close() - end the innermost array or object
 * @json: the document
 * @bracket: ']' or '}'
 */
void snapshot_json__close(struct snapshot_json *json, char bracket);

/**
 * snapshot_json__string() - write a string
 * @json: the document
 * @key: its name in an object, or NULL
 * @text: any bytes, or NULL for null
 */
void snapshot_json__string(struct snapshot_json *json, const char *key, const char *text);

/**
 * snapshot_json__u64() - write an unsigned number
 * @json: the document
 * @key: its name in an object, or NULL
 * @value: the number
 */
void snapshot_json__u64(struct snapshot_json *json, const char *key, u64 value);

/**
 * snapshot_json__s64() - write a signed number
 * @json: the document
 * @key: its name in an object, or NULL
 * @value: the number
 */
void snapshot_json__s64(struct snapshot_json *json, const char *key, s64 value);

/**
 * snapshot_json__share() - write a part of a whole, with three decimals
 * @json: the document
 * @key: its name in an object, or NULL
 * @value: from 0 to 1
 */
void snapshot_json__share(struct snapshot_json *json, const char *key, double value);

/**
 * snapshot_json__bool() - write true or false
 * @json: the document
 * @key: its name in an object, or NULL
 * @value: which
 */
void snapshot_json__bool(struct snapshot_json *json, const char *key, bool value);

#endif /* __PERF_SNAPSHOT_BASE_JSON_H */

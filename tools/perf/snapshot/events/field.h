/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading chosen fields of a tracepoint's samples, with no lookup for each. The main
 * thread finds them during start-up, and then any may read.
 */
#ifndef __PERF_SNAPSHOT_EVENTS_FIELD_H
#define __PERF_SNAPSHOT_EVENTS_FIELD_H

#include <stdbool.h>
#include <linux/types.h>

struct evsel;
struct perf_sample;
struct tep_format_field;

#define SNAPSHOT_FIELDS_MAX	4

/* Where a field is. */
struct snapshot_field {
	const char *name;	/* belongs to the tracepoint's format */
	unsigned int offset;	/* in the raw data */
	unsigned int size;
	bool is_signed;
	bool is_bytes;		/* it is an array or a string, and no number */
	bool is_text;		/* a string */
	bool dynamic;		/* the field holds only the offset and size of the value */
	bool relative;		/* a dynamic offset counts from the end of the field */
	bool swap;		/* it is of a machine with the other byte order */
};

/* Some fields of one tracepoint. */
struct snapshot_fields {
	unsigned int nr;
	struct snapshot_field list[SNAPSHOT_FIELDS_MAX];
};

struct snapshot_field snapshot_field__of(const struct tep_format_field *format);

/* Where the value is in the sample's raw data. Unlike evsel__intval(), these check its bounds. */
const u8 *snapshot_field__bytes(const struct snapshot_field *field,
				const struct perf_sample *sample, size_t *size);

/* Read @size bytes at @at as a number. Returns 0 unless that is 1, 2, 4 or 8. */
u64 snapshot_field__decode(const struct snapshot_field *field, const void *at, size_t size);

/* Choose one more field, for which there must be room. Returns whether @evsel has it. */
bool snapshot_fields__add(struct snapshot_fields *fields, struct evsel *evsel, const char *name);

/* Add up to @max @names, or until one is NULL. Returns whether @evsel has them all. */
bool snapshot_fields__add_all(struct snapshot_fields *fields, struct evsel *evsel,
			      const char *const *names, unsigned int max);

/* List the fields that there are, for a message. */
void snapshot_fields__available(struct evsel *evsel, char *buf, size_t size);

/* Returns 0 if the sample lacks the field. */
u64 snapshot_field__number(const struct snapshot_field *field, const struct perf_sample *sample);

/* The result is the same for equal values, whatever the fields' names and sizes. */
u64 snapshot_fields__hash(const struct snapshot_fields *fields, const struct perf_sample *sample,
			  u64 seed);

/* Show the fields as NAME=VALUE. */
void snapshot_fields__scnprintf(const struct snapshot_fields *fields,
				const struct perf_sample *sample, char *buf, size_t size);

/* The size of a tracepoint's raw data, allowing @dynamic bytes for fields of varying size. */
size_t snapshot_payload__size(struct evsel *evsel, size_t dynamic);

/* Make raw data that was cut short at @size point to nothing beyond it. */
void snapshot_payload__repair(struct evsel *evsel, u8 *raw, size_t size);

#endif /* __PERF_SNAPSHOT_EVENTS_FIELD_H */

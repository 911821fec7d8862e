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

/**
 * struct snapshot_field - Where a field is
 * @name: belongs to the tracepoint's format
 * @offset: in the raw data
 * @size: in bytes
 * @is_signed: as a number
 * @is_bytes: it is an array or a string, and no number
 * @is_text: a string
 * @dynamic: it only says where the value is
 * @relative: counting from its own end
 * @swap: it is of a machine with the other byte order
 */
struct snapshot_field {
	const char *name;
	unsigned int offset, size;
	bool is_signed, is_bytes, is_text;
	bool dynamic, relative, swap;
};

/**
 * struct snapshot_fields - Some fields of one tracepoint
 * @nr: how many
 * @list: each
 */
struct snapshot_fields {
	unsigned int nr;
	struct snapshot_field list[SNAPSHOT_FIELDS_MAX];
};

struct snapshot_field snapshot_field__of(const struct tep_format_field *format);

/* Where the value is in the sample's raw data. Unlike evsel__intval(), these check its bounds. */
const u8 *snapshot_field__bytes(const struct snapshot_field *field,
				const struct perf_sample *sample, size_t *size);

/* Read @size bytes of those as a number. Returns 0 unless that is 1, 2, 4 or 8. */
u64 snapshot_field__decode(const struct snapshot_field *field, const void *at, size_t size);

/**
 * snapshot_fields__add() - choose one more field
 * @fields: must have room
 * @evsel: any event
 * @name: the field's
 *
 * Return: Whether @evsel has it.
 */
bool snapshot_fields__add(struct snapshot_fields *fields, struct evsel *evsel, const char *name);

/* The same for up to @max @names, or until one is NULL. Returns whether @evsel has them all. */
bool snapshot_fields__add_all(struct snapshot_fields *fields, struct evsel *evsel,
			      const char *const *names, unsigned int max);

/**
 * snapshot_fields__available() - list the fields that there are, for a message
 * @evsel: any event
 * @buf: gets the names
 * @size: the room in @buf
 */
void snapshot_fields__available(struct evsel *evsel, char *buf, size_t size);

/**
 * snapshot_field__number() - read a number
 * @field: which
 * @sample: with its raw data
 *
 * Return: It, or 0 if the sample has none.
 */
u64 snapshot_field__number(const struct snapshot_field *field, const struct perf_sample *sample);

/**
 * snapshot_fields__hash() - sum up the fields' values
 * @fields: which
 * @sample: with its raw data
 * @seed: goes into the result
 *
 * Return: The same for equal values, whatever the fields' names and sizes.
 */
u64 snapshot_fields__hash(const struct snapshot_fields *fields, const struct perf_sample *sample,
			  u64 seed);

/**
 * snapshot_fields__scnprintf() - show the fields as NAME=VALUE
 * @fields: which
 * @sample: with its raw data
 * @buf: gets the text
 * @size: the room in @buf
 */
void snapshot_fields__scnprintf(const struct snapshot_fields *fields,
				const struct perf_sample *sample, char *buf, size_t size);

/**
 * snapshot_payload__size() - measure a tracepoint's raw data
 * @evsel: the event
 * @dynamic: what to allow for its fields of varying size, if it has any
 *
 * Return: The size, padded as in a sample.
 */
size_t snapshot_payload__size(struct evsel *evsel, size_t dynamic);

/**
 * snapshot_payload__repair() - make raw data that was cut short point to nothing beyond it
 * @evsel: the event
 * @raw: the data
 * @size: what there is of it
 */
void snapshot_payload__repair(struct evsel *evsel, u8 *raw, size_t size);

#endif /* __PERF_SNAPSHOT_EVENTS_FIELD_H */

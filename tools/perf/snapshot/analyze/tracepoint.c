// SPDX-License-Identifier: GPL-2.0
/* A tracepoint's fields as JSON. */
#include <string.h>
#include <linux/bits.h>
#include <traceevent/event-parse.h>

#include "util/evsel.h"
#include "util/sample.h"
#include "util/trace-event.h"
#include "snapshot/base/json.h"
#include "snapshot/events/field.h"
#include "snapshot/analyze/trace-json.h"
#include "snapshot/analyze/tracepoint.h"

/* Viewers keep numbers as doubles. */
#define EXACT_MAX	BIT_ULL(53)

static bool is_word(u64 size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static void put_word(FILE *fp, const struct tep_format_field *format, const void *data, int size)
{
	const struct snapshot_field field = snapshot_field__of(format);
	u64 value = snapshot_field__decode(&field, data, size);
	const u64 negated = -value;
	const bool negative = field.is_signed && (s64)value < 0;

	value &= ~0ULL >> (64 - 8 * size);
	if (negative && negated < EXACT_MAX) {
		putc_unlocked('-', fp);
		snapshot_trace_json__number(fp, negated);
	} else if (value < EXACT_MAX && !(format->flags & TEP_FIELD_IS_POINTER)) {
		snapshot_trace_json__number(fp, value);
	} else {
		fprintf(fp, "\"%#llx\"", (unsigned long long)value);
	}
}

static void put_array(FILE *fp, const struct tep_format_field *field, const void *data, u64 size)
{
	unsigned int step = is_word(field->elementsize) ? field->elementsize : 1;

	putc_unlocked('[', fp);
	for (u64 at = 0; at + step <= size; at += step) {
		if (at)
			putc_unlocked(',', fp);
		put_word(fp, field, data + at, step);
	}
	putc_unlocked(']', fp);
}

void snapshot_tracepoint__json(FILE *fp, struct evsel *evsel, const struct perf_sample *sample)
{
	const struct tep_format_field *field;

	if (!evsel->tp_format)
		return;

	for (field = evsel->tp_format->format.fields; field; field = field->next) {
		const struct snapshot_field where = snapshot_field__of(field);
		size_t size;
		const void *data = snapshot_field__bytes(&where, sample, &size);

		if (!data)
			continue;

		snapshot_trace_json__string(fp, field->name);
		putc_unlocked(':', fp);
		if (field->flags & TEP_FIELD_IS_STRING)
			snapshot_json__quote(fp, data, size);
		else if ((field->flags & TEP_FIELD_IS_ARRAY) || !is_word(size))
			put_array(fp, field, data, size);
		else
			put_word(fp, field, data, size);
		putc_unlocked(',', fp);
	}
}

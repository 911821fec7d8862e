// SPDX-License-Identifier: GPL-2.0
/* A tracepoint's fields. Unlike evsel__intval(), this checks that the sample holds them. */
#include <string.h>
#include <linux/bits.h>
#include <traceevent/event-parse.h>

#include "util/evsel.h"
#include "util/sample.h"
#include "util/trace-event.h"
#include "snapshot/base/json.h"
#include "snapshot/analyze/trace-json.h"
#include "snapshot/analyze/tracepoint.h"

/* Viewers keep numbers as doubles. */
#define EXACT_MAX	BIT_ULL(53)

static bool is_word(u64 size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static const void *locate(const struct tep_format_field *field, const struct perf_sample *sample,
			  u64 *size)
{
	u64 offset = (u32)field->offset;

	*size = (u32)field->size;
	if (!sample->raw_data || offset + *size > sample->raw_size)
		return NULL;

	if ((field->flags & TEP_FIELD_IS_DYNAMIC) && *size == sizeof(u32)) {
		u32 place = tep_read_number(field->event->tep, sample->raw_data + offset, *size);

		offset = tep_field_is_relative(field->flags) ? offset + *size : 0;
		offset += place & 0xffff;
		*size = place >> 16;
	}
	return offset + *size <= sample->raw_size ? sample->raw_data + offset : NULL;
}

bool snapshot_tracepoint__get(struct evsel *evsel, const struct perf_sample *sample,
			      const char *name, u64 *value)
{
	struct tep_format_field *field = evsel->tp_format ? evsel__field(evsel, name) : NULL;
	const void *data;
	u64 size;

	data = field ? locate(field, sample, &size) : NULL;
	if (data)
		*value = tep_read_number(field->event->tep, data, size);
	return data;
}

static void put_word(FILE *fp, const struct tep_format_field *field, const void *data, int size)
{
	u64 value = tep_read_number(field->event->tep, data, size);
	u64 negated = (~value + 1) & (~0ULL >> (64 - 8 * size));

	if ((field->flags & TEP_FIELD_IS_SIGNED) && value >> (8 * size - 1) &&
	    negated < EXACT_MAX) {
		putc_unlocked('-', fp);
		snapshot_trace_json__number(fp, negated);
	} else if (value < EXACT_MAX && !(field->flags & TEP_FIELD_IS_POINTER)) {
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
		u64 size;
		const void *data = locate(field, sample, &size);

		if (!data)
			continue;

		snapshot_trace_json__string(fp, field->name);
		putc_unlocked(':', fp);
		if (field->flags & TEP_FIELD_IS_STRING)
			snapshot_json__quote(fp, data, strnlen(data, size));
		else if ((field->flags & TEP_FIELD_IS_ARRAY) || !is_word(size))
			put_array(fp, field, data, size);
		else
			put_word(fp, field, data, size);
		putc_unlocked(',', fp);
	}
}

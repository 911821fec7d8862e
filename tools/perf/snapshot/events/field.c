// SPDX-License-Identifier: GPL-2.0
/* Reading chosen fields of a tracepoint's samples. */
#include <byteswap.h>
#include <inttypes.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/unaligned.h>
#ifdef HAVE_LIBTRACEEVENT
#include <traceevent/event-parse.h>
#endif

#include "util/evsel.h"
#include "util/sample.h"
#include "util/trace-event.h"
#include "snapshot/events/field.h"

/* Numbers from here on are likely to be addresses. */
#define DECIMAL_MAX	0x100000000LL

#define COMMON_FIELDS_SIZE	8

#ifdef HAVE_LIBTRACEEVENT
static struct tep_event *format_of(struct evsel *evsel)
{
	return evsel->core.attr.type == PERF_TYPE_TRACEPOINT ? evsel__tp_format(evsel) : NULL;
}

struct snapshot_field snapshot_field__of(const struct tep_format_field *format)
{
	return (struct snapshot_field){
		.name = format->name,
		.offset = format->offset,
		.size = format->size,
		.is_signed = format->flags & TEP_FIELD_IS_SIGNED,
		.is_bytes = format->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC),
		.is_text = format->flags & TEP_FIELD_IS_STRING,
		.dynamic = format->flags & TEP_FIELD_IS_DYNAMIC,
		.relative = strstr(format->type, "__rel_loc"),
		.swap = tep_is_file_bigendian(format->event->tep) !=
			tep_is_local_bigendian(format->event->tep),
	};
}

bool snapshot_fields__add(struct snapshot_fields *fields, struct evsel *evsel, const char *name)
{
	struct tep_event *format = format_of(evsel);
	const struct tep_format_field *field = format ? tep_find_any_field(format, name) : NULL;

	if (field)
		fields->list[fields->nr++] = snapshot_field__of(field);
	return field;
}

void snapshot_fields__available(struct evsel *evsel, char *buf, size_t size)
{
	const struct tep_event *format = format_of(evsel);
	size_t len = 0;

	scnprintf(buf, size, "none");
	for (struct tep_format_field *field = format ? format->format.fields : NULL; field;
	     field = field->next)
		len += scnprintf(buf + len, size - len, "%s%s", len ? " " : "", field->name);
}

size_t snapshot_payload__size(struct evsel *evsel, size_t dynamic)
{
	const struct tep_event *format = format_of(evsel);
	size_t size = COMMON_FIELDS_SIZE, more = 0;

	for (struct tep_format_field *field = format ? format->format.fields : NULL; field;
	     field = field->next) {
		size = max(size, (size_t)field->offset + field->size);
		more = field->flags & TEP_FIELD_IS_DYNAMIC ? dynamic : more;
	}
	/* The kernel pads raw data so that it ends 8-byte aligned after its u32 size. */
	return round_up(size + more + sizeof(u32), sizeof(u64)) - sizeof(u32);
}

void snapshot_payload__repair(struct evsel *evsel, u8 *raw, size_t size)
{
	const struct tep_event *format = format_of(evsel);

	for (struct tep_format_field *field = format ? format->format.fields : NULL; field;
	     field = field->next) {
		const size_t end = field->offset + sizeof(u32);
		size_t base = strstr(field->type, "__rel_loc") ? end : 0, at;
		u32 place;

		if (!(field->flags & TEP_FIELD_IS_DYNAMIC) || end >= size)
			continue;

		memcpy(&place, raw + field->offset, sizeof(place));
		if (base + (place & 0xffff) + (place >> 16) <= size)
			continue;

		at = min_t(size_t, base + (place & 0xffff), size - 1);
		place = (size - at) << 16 | (at - base);
		memcpy(raw + field->offset, &place, sizeof(place));
		raw[size - 1] = '\0';
	}
}
#else
size_t snapshot_payload__size(struct evsel *evsel __maybe_unused, size_t dynamic __maybe_unused)
{
	return 0;
}

void snapshot_payload__repair(struct evsel *evsel __maybe_unused, u8 *raw __maybe_unused,
			      size_t size __maybe_unused)
{
}

bool snapshot_fields__add(struct snapshot_fields *fields __maybe_unused,
			  struct evsel *evsel __maybe_unused, const char *name __maybe_unused)
{
	return false;
}

void snapshot_fields__available(struct evsel *evsel __maybe_unused, char *buf, size_t size)
{
	scnprintf(buf, size, "none, without libtraceevent");
}
#endif

bool snapshot_fields__add_all(struct snapshot_fields *fields, struct evsel *evsel,
			      const char *const *names, unsigned int max)
{
	for (unsigned int i = 0; i < max && names[i]; i++) {
		if (!snapshot_fields__add(fields, evsel, names[i]))
			return false;
	}
	return true;
}

u64 snapshot_field__decode(const struct snapshot_field *field, const void *at, size_t size)
{
	const unsigned int unused = 64 - 8 * size;
	u64 value;

	if (size == sizeof(u8))
		value = *(const u8 *)at;
	else if (size == sizeof(u16))
		value = get_unaligned((const u16 *)at);
	else if (size == sizeof(u32))
		value = get_unaligned((const u32 *)at);
	else if (size == sizeof(u64))
		value = get_unaligned((const u64 *)at);
	else
		return 0;

	value = field->swap ? bswap_64(value) : value << unused;
	return field->is_signed ? (u64)((s64)value >> unused) : value >> unused;
}

const u8 *snapshot_field__bytes(const struct snapshot_field *field,
				const struct perf_sample *sample, size_t *size)
{
	const u8 *raw = sample->raw_data;
	u64 offset = field->offset, len = field->size;

	if (raw && field->dynamic && offset + sizeof(u32) <= sample->raw_size) {
		const u32 place = snapshot_field__decode(field, raw + offset, sizeof(u32));

		/* A dynamic field has the offset in its low 16 bits, and the size above. */
		offset = (place & 0xffff) + (field->relative ? offset + sizeof(u32) : 0);
		len = place >> 16;
	}

	*size = 0;
	if (!raw || offset + len > sample->raw_size)
		return NULL;

	*size = field->is_text ? strnlen((const char *)raw + offset, len) : len;
	return raw + offset;
}

u64 snapshot_field__number(const struct snapshot_field *field, const struct perf_sample *sample)
{
	size_t size;
	const void *at = snapshot_field__bytes(field, sample, &size);

	return snapshot_field__decode(field, at, size);
}

/* For one @hash, no two values give the same result. */
static u64 mix(u64 hash, u64 value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 32;
}

u64 snapshot_fields__hash(const struct snapshot_fields *fields, const struct perf_sample *sample,
			  u64 seed)
{
	u64 hash = mix(0, seed);

	for (const struct snapshot_field *field = fields->list; field < fields->list + fields->nr;
	     field++) {
		size_t size;
		const u8 *bytes = snapshot_field__bytes(field, sample, &size);

		for (size_t i = 0; field->is_bytes && i < size; i++)
			hash = mix(hash, bytes[i]);
		hash = mix(hash, field->is_bytes ? size : snapshot_field__number(field, sample));
	}
	return hash;
}

static size_t print_value(const struct snapshot_field *field, const struct perf_sample *sample,
			  char *buf, size_t room)
{
	s64 number = snapshot_field__number(field, sample);
	size_t size, len = 0;
	const u8 *bytes = snapshot_field__bytes(field, sample, &size);

	if (field->is_text)
		return scnprintf(buf, room, "\"%.*s\"", (int)size,
				 bytes ? (const char *)bytes : "");
	if (!field->is_bytes && number > -DECIMAL_MAX && number < DECIMAL_MAX)
		return scnprintf(buf, room, "%" PRId64, number);
	if (!field->is_bytes)
		return scnprintf(buf, room, "%#" PRIx64, number);

	for (size_t i = 0; i < size; i++)
		len += scnprintf(buf + len, room - len, "%02x", bytes[i]);
	return len;
}

void snapshot_fields__scnprintf(const struct snapshot_fields *fields,
				const struct perf_sample *sample, char *buf, size_t size)
{
	size_t len = 0;

	*buf = '\0';
	for (unsigned int i = 0; i < fields->nr; i++) {
		len += scnprintf(buf + len, size - len, "%s%s=", i ? " " : "",
				 fields->list[i].name);
		len += print_value(&fields->list[i], sample, buf + len, size - len);
	}
}

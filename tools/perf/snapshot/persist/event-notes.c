// SPDX-License-Identifier: GPL-2.0
/* An event is noted as the kernel had it, since its samples in the rings are still in that form. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <internal/evlist.h>
#include <internal/evsel.h>
#include <linux/kernel.h>

#include "util/evlist.h"
#include "util/evsel.h"
#include "snapshot/base/array.h"
#include "snapshot/events/configure.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/events/plan.h"
#include "snapshot/file/template.h"
#include "snapshot/persist/event-notes.h"
#include "snapshot/persist/notes.h"

#define EVENTS_MAX	4096
#define ATTR_ROOM	256

/* What each sample begins with. Only an event that is alone may lack the identifier. */
#define SAMPLE_START	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

/* The members are as in struct snapshot_evsel_info. */
struct event_note {
	u8 attr[ATTR_ROOM];
	u64 group, role, regs_in_file;
	u8 unwound, has_argument, synthetic, packed, reserved[4];
	u64 ids[];
};

struct id_row {
	u64 event, id;
};

struct switches_note {
	u64 group;
	struct {
		u64 id, type, raw_size;
		struct place {
			u32 offset, size;
		} fields[3][4];
	} of[2];
};

static_assert(sizeof(struct perf_event_attr) <= ATTR_ROOM, "an image has room for an attr");
static_assert(SNAPSHOT_FIELDS_MAX == 4, "images have this many");

#define fields_of(format, i)	((i) == 0 ? &(format)->common : \
				 (i) == 1 ? &(format)->other : &(format)->rest)

/* The rings of triggers are not in the region, so their events have no samples there. */
static int note_event(const struct evsel *evsel, struct strbuf *out)
{
	const struct snapshot_evsel_info *info = snapshot_evsel_info(evsel);
	struct event_note note = {
		.group = info->group, .role = info->role, .regs_in_file = info->regs_in_file,
		.unwound = info->unwound, .has_argument = info->has_argument,
		.synthetic = info->synthetic || info->trigger, .packed = info->packed,
	};
	struct strbuf body = STRBUF_INIT;
	int err;

	memcpy(note.attr, &evsel->core.attr, sizeof(evsel->core.attr));
	err = strbuf_add(&body, &note, sizeof(note)) ?:
	      strbuf_add(&body, evsel->core.id, evsel->core.ids * sizeof(u64)) ?:
	      snapshot_note__append(out, SNAPSHOT_NOTE_EVENT, 0, body.buf, body.len, true);
	strbuf_release(&body);
	return err;
}

static int note_switches(const struct snapshot_switch_formats *formats, struct strbuf *out)
{
	struct switches_note note = { .group = formats->group };

	for (unsigned int i = 0; i < ARRAY_SIZE(note.of); i++) {
		const struct snapshot_switch_format *format = &formats->of[i];

		note.of[i].id = format->id;
		note.of[i].type = format->type;
		note.of[i].raw_size = format->raw_size;
		for (unsigned int j = 0; j < ARRAY_SIZE(note.of[i].fields); j++) {
			const struct snapshot_fields *fields = fields_of(format, j);

			for (unsigned int k = 0; k < fields->nr; k++)
				note.of[i].fields[j][k] = (struct place){
					fields->list[k].offset, fields->list[k].size,
				};
		}
	}
	return snapshot_note__append(out, SNAPSHOT_NOTE_SWITCHES, 0, &note, sizeof(note), true);
}

int snapshot_events__note(const struct snapshot_events *events, struct strbuf *out)
{
	struct evsel *evsel;
	int err = 0;

	evlist__for_each_entry(events->lists[SNAPSHOT_RECORDED], evsel)
		err = err ?: note_event(evsel, out);
	return err ?: events->switches.group ? note_switches(&events->switches, out) : 0;
}

int snapshot_late_ids__note(const struct snapshot_template *template, struct strbuf *body)
{
	struct strbuf ids = STRBUF_INIT;
	struct id_row row = { };
	struct evsel *evsel;
	const u64 *id;
	int err = 0;

	evlist__for_each_entry(template->evlist, evsel) {
		ids.len = 0;
		err = err ?: snapshot_template__late_ids(template, evsel, &ids);
		snapshot_array__for_each(&ids, id) {
			row.id = *id;
			err = err ?: strbuf_add(body, &row, sizeof(row));
		}
		row.event++;
	}
	strbuf_release(&ids);
	return err;
}

/* The writer takes for granted what the recorder has configured. */
static bool is_sound(struct evlist *evlist, const struct event_note *note,
		     const struct perf_event_attr *attr)
{
	const u64 type = attr->sample_type;
	u64 needed = SAMPLE_START;

	if (!evlist__empty(evlist))
		needed |= PERF_SAMPLE_IDENTIFIER;
	if (note->unwound)
		needed |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	if (note->has_argument)
		needed |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER;
	if (snapshot_role__has_waits(note->role))
		needed |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW;

	return (type & needed) == needed && attr->sample_id_all &&
	       note->group < SNAPSHOT_RING_GROUPS_MAX &&
	       evlist__nr_entries(evlist) < EVENTS_MAX;
}

int snapshot_event__recover(struct evlist *evlist, const struct strbuf *body)
{
	const struct event_note *note = (const void *)body->buf;
	const size_t nr = (body->len - sizeof(*note)) / sizeof(u64);
	struct snapshot_evsel_info *info;
	struct perf_event_attr attr;
	struct evsel *evsel;

	if (body->len < sizeof(*note))
		return -EINVAL;

	memcpy(&attr, note->attr, sizeof(attr));
	if (!is_sound(evlist, note, &attr))
		return -EINVAL;

	evsel = evsel__new(&attr);
	if (!evsel)
		return -ENOMEM;

	/* evsel__new() changes the attr of a bpf-output event. */
	evsel->core.attr = attr;
	evsel->sample_size = __evsel__sample_size(attr.sample_type);
	evsel__calc_id_pos(evsel);
	evlist__add(evlist, evsel);
	info = snapshot_evsel_info__findnew(evsel);
	if (!info || perf_evsel__alloc_id(&evsel->core, 1, nr))
		return -ENOMEM;

	*info = (struct snapshot_evsel_info){
		.group = note->group, .role = note->role, .regs_in_file = note->regs_in_file,
		.unwound = note->unwound, .has_argument = note->has_argument,
		.synthetic = note->synthetic, .packed = note->packed,
	};
	for (size_t i = 0; i < nr; i++)
		perf_evlist__id_add(evlist__core(evlist), &evsel->core, 0, i, note->ids[i]);
	return 0;
}

static bool recover_fields(struct snapshot_fields *fields, const struct place *places, u64 room)
{
	for (fields->nr = 0; fields->nr < SNAPSHOT_FIELDS_MAX; fields->nr++, places++) {
		if ((u64)places->offset + places->size > room)
			return false;
		fields->list[fields->nr] = (struct snapshot_field){
			.offset = places->offset, .size = places->size,
		};
	}
	return true;
}

int snapshot_switch_formats__recover(struct snapshot_switch_formats *formats,
				     const struct strbuf *body)
{
	const size_t header = offsetof(struct snapshot_raw_sample, raw);
	const size_t most = SNAPSHOT_UNPACKED_RATIO * sizeof(struct snapshot_packed_switch);
	const struct switches_note *note = (const void *)body->buf;

	if (body->len < sizeof(*note) || note->group >= SNAPSHOT_RING_GROUPS_MAX)
		return -EINVAL;

	formats->group = note->group;
	for (unsigned int i = 0; i < ARRAY_SIZE(note->of); i++) {
		struct snapshot_switch_format *format = &formats->of[i];
		const u64 raw_size = note->of[i].raw_size;

		if (raw_size > most - header || (header + raw_size) % sizeof(u64))
			return -EINVAL;

		*format = (struct snapshot_switch_format){
			.id = note->of[i].id, .type = note->of[i].type, .raw_size = raw_size,
		};
		for (unsigned int j = 0; j < ARRAY_SIZE(note->of[i].fields); j++) {
			if (!recover_fields(fields_of(format, j), note->of[i].fields[j], raw_size))
				return -EINVAL;
		}
	}
	return 0;
}

int snapshot_late_ids__recover(struct snapshot_template *template, const struct strbuf *body)
{
	const struct id_row *row;
	struct evsel *evsel;
	int err = 0;

	snapshot_array__for_each(body, row) {
		evlist__for_each_entry(template->evlist, evsel) {
			if (!err && (u64)evsel->core.idx == row->event &&
			    !evlist__id2sid(template->evlist, row->id))
				err = snapshot_template__add_id(template, evsel, row->id);
		}
	}
	return err;
}

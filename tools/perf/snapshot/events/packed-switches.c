// SPDX-License-Identifier: GPL-2.0
/* From the sched_wait PMU's samples to those of sched_switch and sched_waking. */
#include <errno.h>
#include <linux/bitfield.h>
#include <linux/perf_event.h>
#include <linux/perf_sched_wait.h>
#include <linux/unaligned.h>

#include "util/evlist.h"
#include "util/evsel.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/events/synthetic-evsel.h"

#define COMM_SIZE	16

static const struct {
	const char *name, *other[SNAPSHOT_FIELDS_MAX], *rest[SNAPSHOT_FIELDS_MAX];
} tracepoints[] = {
	{ "sched:sched_switch", { "next_comm", "next_pid", "next_prio" },
	  { "prev_comm", "prev_pid", "prev_prio", "prev_state" } },
	{ "sched:sched_waking", { "comm", "pid", "prio" }, { "target_cpu" } },
};

static bool find_fields(struct snapshot_fields *fields, struct evsel *evsel,
			const char *const *names)
{
	for (unsigned int i = 0; i < SNAPSHOT_FIELDS_MAX && names[i]; i++) {
		if (!snapshot_fields__add(fields, evsel, names[i]) || fields->list[i].dynamic)
			return false;
	}
	return true;
}

static int find_format(struct snapshot_switch_format *format, unsigned int which,
		       struct evlist *parsed, struct evlist *recorded)
{
	static const char *const common[] = { "common_type", "common_flags", "common_pid", NULL };
	struct evsel *evsel;

	if (!snapshot_evlist__try_add(parsed, tracepoints[which].name))
		return -ENOENT;

	evsel = evlist__last(parsed);
	format->type = evsel->core.attr.config;
	format->raw_size = snapshot_payload__size(evsel, 0);
	if (!find_fields(&format->common, evsel, common) ||
	    !find_fields(&format->other, evsel, tracepoints[which].other) ||
	    !find_fields(&format->rest, evsel, tracepoints[which].rest) ||
	    offsetof(struct snapshot_raw_sample, raw) + format->raw_size >
	    SNAPSHOT_UNPACKED_RATIO * sizeof(struct snapshot_packed_switch))
		return -EPROTO;

	format->id = recorded ? snapshot_synthetic_evsel__add_tracepoint(recorded, evsel) : 1;
	return format->id ? 0 : -ENOMEM;
}

int snapshot_switch_formats__find(struct snapshot_switch_formats *formats, struct evlist *recorded)
{
	struct evlist *parsed = evlist__new();
	int err = parsed ? 0 : -ENOMEM;

	for (unsigned int i = 0; !err && i < ARRAY_SIZE(tracepoints); i++)
		err = find_format(&formats->of[i], i, parsed, recorded);
	evlist__put(parsed);
	return err;
}

u32 snapshot_packed_switch__other(const struct snapshot_packed_switch *packed)
{
	return FIELD_GET(PERF_SWITCH_TID, packed->fields);
}

static void put_number(u8 *raw, const struct snapshot_field *field, u64 value)
{
	void *at = raw + field->offset;

	if (field->size == sizeof(u8))
		*(u8 *)at = value;
	else if (field->size == sizeof(u16))
		put_unaligned((u16)value, (u16 *)at);
	else if (field->size == sizeof(u32))
		put_unaligned((u32)value, (u32 *)at);
	else if (field->size == sizeof(u64))
		put_unaligned(value, (u64 *)at);
}

static void put_task(u8 *raw, const struct snapshot_field *fields, const char *comm, u32 tid,
		     u64 prio)
{
	memcpy(raw + fields[0].offset, comm, min_t(size_t, fields[0].size, COMM_SIZE));
	put_number(raw, &fields[1], tid);
	/* The packed priority is one higher, so that a deadline task's -1 fits. */
	put_number(raw, &fields[2], prio - 1);
}

size_t snapshot_packed_switch__unpack(const struct snapshot_packed_switch *packed,
				      const struct snapshot_switch_formats *formats, int cpu,
				      const char *own, const char *other,
				      struct snapshot_raw_sample *out)
{
	/* A tracepoint's flags for a task, a soft interrupt, a hard one and an NMI. */
	static const u8 flags[] = { 0, 0x10, 0x08, 0x48 };
	const u64 fields = packed->fields;
	const bool waking = fields & PERF_SWITCH_WAKING;
	const struct snapshot_switch_format *format = &formats->of[waking];

	out->header = packed->header;
	out->header.size = offsetof(typeof(*out), raw) + format->raw_size;
	out->id = format->id;
	out->start = packed->start;
	out->cpu = cpu;
	out->reserved = 0;
	out->raw_size = format->raw_size;
	memset(out->raw, 0, format->raw_size);

	put_number(out->raw, &format->common.list[0], format->type);
	put_number(out->raw, &format->common.list[1],
		   flags[FIELD_GET(PERF_SWITCH_CONTEXT, fields)]);
	put_number(out->raw, &format->common.list[2], packed->start.tid);
	put_task(out->raw, format->other.list, other, snapshot_packed_switch__other(packed),
		 FIELD_GET(PERF_SWITCH_PRIO, fields));
	if (waking) {
		put_number(out->raw, format->rest.list, FIELD_GET(PERF_SWITCH_CPU, fields));
	} else {
		put_task(out->raw, format->rest.list, own, packed->start.tid,
			 FIELD_GET(PERF_SWITCH_PREV_PRIO, fields));
		put_number(out->raw, &format->rest.list[3],
			   FIELD_GET(PERF_SWITCH_PREV_STATE, fields));
	}
	return out->header.size;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * The program that owns the rings knows which event fills which, and so needs no
 * ids in its records. A reader of a file does, at one place in all of them. They
 * are added where that is not so already.
 */
#include <errno.h>
#include <string.h>
#include <internal/evlist.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "util/trace-event.h"
#include "snapshot/base/id-map.h"
#include "snapshot/ring/repair.h"
#include "snapshot/events/stack-copy.h"
#include "snapshot/peek/records.h"

/* A dummy event that only owns a ring. */
static bool is_silent(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY &&
	       !(attr->mmap || attr->mmap2 || attr->mmap_data || attr->comm || attr->task ||
		 attr->context_switch || attr->namespaces || attr->ksymbol || attr->bpf_event ||
		 attr->cgroup || attr->text_poke);
}

/* Without what changes as an event runs, or differs between its CPUs. */
static struct perf_event_attr plain_attr(const struct snapshot_peek_event *source)
{
	struct perf_event_attr attr = source->attr;

	attr.disabled = 0;
	attr.enable_on_exec = 0;
	attr.sample_id_all = 1;
	if (!(attr.sample_type & PERF_SAMPLE_READ))
		attr.read_format = 0;
	return attr;
}

static struct evsel *findnew_evsel(struct snapshot_peek_records *peek_records,
				   struct perf_event_attr *attr)
{
	struct evsel *evsel;

	evlist__for_each_entry(peek_records->evlist, evsel) {
		if (!memcmp(&evsel->core.attr, attr, sizeof(*attr)))
			return evsel;
	}

	evsel = evsel__new(attr);
	if (!evsel)
		return NULL;

	/* evsel__new() changes the attr of a bpf-output event. */
	evsel->core.attr = *attr;
	evlist__add(peek_records->evlist, evsel);
#ifdef HAVE_LIBTRACEEVENT
	if (attr->type == PERF_TYPE_TRACEPOINT)
		evsel->name = tracepoint_id_to_name(attr->config);
#endif
	return perf_evsel__alloc_id(&evsel->core, 1, peek_records->peeked->nr_events) ? NULL :
	       evsel;
}

static int add_source(struct snapshot_peek_records *peek_records,
		      struct snapshot_peek_event *source)
{
	struct perf_event_attr attr = plain_attr(source);
	struct perf_sample_id *sid;
	struct evsel *evsel;

	/* A process can have several descriptors of one event. */
	if (is_silent(&attr) || snapshot_id_map__find(&peek_records->sources, source->id))
		return 0;

	evsel = findnew_evsel(peek_records, &attr);
	if (!evsel || hashmap__add(&peek_records->sources, source->id, source))
		return -ENOMEM;

	perf_evlist__id_add(evlist__core(peek_records->evlist), &evsel->core, 0, evsel->core.ids,
			    source->id);
	sid = evlist__id2sid(peek_records->evlist, source->id);
	sid->cpu.cpu = source->cpu;
	sid->tid = source->tid;
	return 0;
}

static int reconcile(struct snapshot_peek_records *peek_records)
{
	struct evlist *evlist = peek_records->evlist;
	struct evsel *evsel;
	u64 read_format = 0;

	evlist__set_id_pos(evlist);
	peek_records->add_ids = !evlist__valid_sample_type(evlist);
	evlist__for_each_entry(evlist, evsel) {
		read_format = read_format ?: evsel->core.attr.read_format;
		if (peek_records->add_ids)
			evsel__set_sample_bit(evsel, IDENTIFIER);
	}
	evlist__set_id_pos(evlist);

	evlist__for_each_entry(evlist, evsel) {
		if (!(evsel->core.attr.sample_type & PERF_SAMPLE_READ))
			evsel->core.attr.read_format = read_format;
		if (evsel->core.attr.read_format != read_format ||
		    (read_format && !(read_format & PERF_FORMAT_ID))) {
			pr_err("Process %d samples counts in a read_format that a perf.data cannot hold.\n",
			       peek_records->peeked->pid);
			return -EINVAL;
		}
	}
	return 0;
}

int snapshot_peek_records__init(struct snapshot_peek_records *peek_records,
				struct snapshot_peek_rings *peeked)
{
	int err = 0;

	*peek_records = (struct snapshot_peek_records){
		.peeked = peeked, .evlist = evlist__new(), .records = STRBUF_INIT,
	};
	snapshot_id_map__init(&peek_records->sources);
	snapshot_id_map__init(&peek_records->tids);
	if (!peek_records->evlist)
		return -ENOMEM;

	for (unsigned int i = 0; !err && i < peeked->nr_events; i++)
		err = add_source(peek_records, &peeked->events[i]);
	if (!err && evlist__empty(peek_records->evlist)) {
		pr_err("No event writes to the rings of %d.\n", peeked->pid);
		return -EINVAL;
	}
	return err ?: reconcile(peek_records);
}

void snapshot_peek_records__exit(struct snapshot_peek_records *peek_records)
{
	hashmap__clear(&peek_records->sources);
	hashmap__clear(&peek_records->tids);
	strbuf_release(&peek_records->records);
	evlist__put(peek_records->evlist);
}

/* How the records of one ring tell whose they are. */
struct ring_key {
	const struct snapshot_peek_event *first;
	bool mixed;		/* else all are like the first's */
	int id_pos, is_pos;	/* as in an evsel */
	bool trailers;
};

static void find_id_pos(const struct perf_event_attr *attr, int *id_pos, int *is_pos)
{
	struct evsel evsel = { .core.attr = *attr };

	evsel__calc_id_pos(&evsel);
	*id_pos = evsel.id_pos;
	*is_pos = evsel.is_pos;
}

/* Returns why the ring cannot go into the file, or NULL. */
static const char *find_key(struct snapshot_peek_records *peek_records, u64 ring_id,
			    struct ring_key *key)
{
	const struct snapshot_clock *clock = &peek_records->peeked->clock;
	bool agree = true;

	*key = (struct ring_key){ .trailers = true };
	for (unsigned int i = 0; i < peek_records->peeked->nr_events; i++) {
		const struct snapshot_peek_event *source = &peek_records->peeked->events[i];
		const struct perf_event_attr *attr = &source->attr;
		int id_pos, is_pos;

		if (source->ring_id != ring_id || is_silent(attr))
			continue;
		if (attr->use_clockid != clock->use_clockid ||
		    (attr->use_clockid && attr->clockid != clock->id))
			return "its clock is not that of the others";

		find_id_pos(attr, &id_pos, &is_pos);
		if (!key->first)
			*key = (struct ring_key){ source, false, id_pos, is_pos, true };
		key->mixed |= evlist__id2evsel(peek_records->evlist, source->id) !=
			      evlist__id2evsel(peek_records->evlist, key->first->id);
		key->trailers &= attr->sample_id_all;
		agree &= id_pos >= 0 && id_pos == key->id_pos && is_pos == key->is_pos;
	}
	if (!key->first)
		return "no event of this process writes to it";
	return key->mixed && !agree ? "its events have no ids to tell them apart" : NULL;
}

static const struct snapshot_peek_event *source_of(const struct snapshot_peek_records *peek_records,
						   const struct ring_key *key,
						   const union perf_event *event)
{
	int nr = (event->header.size - sizeof(event->header)) / sizeof(u64);
	bool is_sample = event->header.type == PERF_RECORD_SAMPLE;
	int pos = is_sample ? key->id_pos : nr - key->is_pos;

	if (!is_sample && !key->trailers)
		return NULL;
	if (key->id_pos < 0 || (!key->mixed && !peek_records->add_ids))
		return key->first;
	if (pos < 0 || pos >= nr)
		return NULL;
	return snapshot_id_map__find(&peek_records->sources, event->sample.array[pos]);
}

/* Put the record after the others, but leave it to the caller to keep it. */
static union perf_event *stage(struct snapshot_peek_records *peek_records,
			       const union perf_event *event,
			       const struct snapshot_peek_event *source)
{
	size_t size = event->header.size;
	/* PERF_SAMPLE_IDENTIFIER comes first in a sample, and last in any other record. */
	size_t at = event->header.type == PERF_RECORD_SAMPLE ? sizeof(event->header) : size;
	void *copy = peek_records->records.buf + peek_records->records.len;

	if (!peek_records->add_ids || (source->attr.sample_type & PERF_SAMPLE_IDENTIFIER))
		return memcpy(copy, event, size);
	/* The size in a record's header has 16 bits. */
	if (size + sizeof(u64) > UINT16_MAX)
		return NULL;

	memcpy(copy, event, at);
	memcpy(copy + at, &source->id, sizeof(u64));
	memcpy(copy + at + sizeof(u64), (const void *)event + at, size - at);
	((struct perf_event_header *)copy)->size += sizeof(u64);
	return copy;
}

static int note_loss(struct snapshot_info *info, const union perf_event *event, int cpu, u64 time)
{
	struct snapshot_loss loss = { SNAPSHOT_LOSS_KERNEL, cpu, time, time, 0 };

	if (event->header.type == PERF_RECORD_LOST) {
		loss.amount = event->lost.lost;
	} else if (event->header.type == PERF_RECORD_LOST_SAMPLES) {
		loss.amount = event->lost_samples.lost;
	} else if (event->header.type == PERF_RECORD_THROTTLE) {
		loss.kind = SNAPSHOT_LOSS_THROTTLE;
		loss.amount = 1;
	}
	return snapshot_info__add_loss(info, &loss);
}

static int note_task(struct snapshot_peek_records *peek_records, pid_t tid)
{
	return tid > 0 && hashmap__add(&peek_records->tids, tid, 0) == -ENOMEM ? -ENOMEM : 0;
}

/* Returns 1 if @event is left out. */
static int add_record(struct snapshot_peek_records *peek_records, const struct ring_key *key,
		      const union perf_event *event, struct snapshot_span *span, u64 *time)
{
	const struct snapshot_peek_event *source = source_of(peek_records, key, event);
	struct perf_sample sample;
	union perf_event *copy;
	int err;

	if (strbuf_grow(&peek_records->records, event->header.size + sizeof(u64)))
		return -ENOMEM;

	copy = source ? stage(peek_records, event, source) : NULL;
	if (!copy)
		return 1;

	perf_sample__init(&sample, /*all=*/false);
	err = evlist__parse_sample(peek_records->evlist, copy, &sample);
	if (!err && copy->header.type == PERF_RECORD_SAMPLE)
		snapshot_stack_copy__blank(&source->attr, &sample);
	perf_sample__exit(&sample);
	if (err)
		return 1;

	*time = sample.time == (u64)-1 ? 0 : sample.time;
	span->first = span->first ?: *time;
	span->last = max(span->last, *time);
	span->records++;
	span->bytes += copy->header.size;
	return note_task(peek_records, sample.pid) ?: note_task(peek_records, sample.tid) ?:
	       strbuf_setlen(&peek_records->records, peek_records->records.len + copy->header.size);
}

int snapshot_peek_records__add(struct snapshot_peek_records *peek_records,
			       const struct snapshot_window *window, struct snapshot_info *info)
{
	const struct snapshot_loss overrun = {
		.kind = SNAPSHOT_LOSS_OVERRUN, .cpu = window->place.cpu, .amount = window->overrun,
	};
	struct snapshot_loss damage = {
		.kind = SNAPSHOT_LOSS_DAMAGE, .cpu = window->place.cpu, .amount = window->unparsed,
	};
	struct snapshot_span *span;
	union perf_event *event;
	unsigned int unread = 0;
	struct ring_key key;
	const char *why = find_key(peek_records, window->ring_id, &key);

	if (why) {
		pr_warning("Leaving out a ring on CPU %d: %s.\n", window->place.cpu, why);
		return 0;
	}

	span = snapshot_info__findnew_span(info, &window->place);
	if (!span)
		return -ENOMEM;

	snapshot_window__for_each(window, event) {
		u64 time = 0;
		int ret;

		if (event->header.type == SNAPSHOT_RECORD_UNPARSED) {
			damage.amount += event->header.size;
			continue;
		}

		ret = add_record(peek_records, &key, event, span, &time);
		if (ret < 0 || note_loss(info, event, window->place.cpu, time))
			return -ENOMEM;
		unread += ret && event->header.type == PERF_RECORD_SAMPLE;
	}
	if (unread)
		pr_warning("Leaving out %u samples on CPU %d: too large, or of events that %d does not have open.\n",
			   unread, window->place.cpu, peek_records->peeked->pid);

	span->ring_size = window->ring_size;
	span->since = span->first;
	info->head.end = max(info->head.end, span->last);
	return snapshot_info__add_loss(info, &overrun) ?: snapshot_info__add_loss(info, &damage);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * CoreSight's decoder finds trace only through AUX records, one for each piece. Intel's units
 * give each the size of the whole area, so that only their last is kept.
 */
#include <linux/kernel.h>

#include "util/evlist.h"
#include "util/evsel.h"
#include "snapshot/base/id-map.h"
#include "snapshot/base/thread.h"
#include "snapshot/events/stamp.h"
#include "snapshot/history/unit-log.h"

/* Of the records of one area; some 16,000 pieces. */
#define AREA_BYTES_MAX	(1024 * 1024)

#define TROUBLE		(PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL | PERF_AUX_FLAG_COLLISION)

struct area {
	struct strbuf records;
	size_t oldest;	/* those before this are dropped */
	u64 traced;	/* bytes of trace that the remaining records describe */
};

static void add_piece(struct area *area, const struct perf_record_aux *aux, u64 area_size)
{
	struct strbuf *records = &area->records;

	if (strbuf_add(records, aux, aux->header.size))
		return;

	area->traced += aux->aux_size;
	while (area->oldest + aux->header.size < records->len) {
		const struct perf_record_aux *oldest = (const void *)records->buf + area->oldest;

		if (area->traced - oldest->aux_size < area_size &&
		    records->len - area->oldest <= AREA_BYTES_MAX)
			break;

		area->traced -= oldest->aux_size;
		area->oldest += oldest->header.size;
	}
	/* Compacting only when half is dead keeps the cost for each record constant. */
	if (area->oldest > records->len / 2) {
		records->len -= area->oldest;
		memmove(records->buf, records->buf + area->oldest, records->len);
		area->oldest = 0;
	}
}

/* A report of trouble that is about no particular piece must outlast the next record. */
static bool is_piece(const struct snapshot_unit_log *log, const union perf_event *event)
{
	return event->header.type == PERF_RECORD_AUX &&
	       (!(event->aux.flags & TROUBLE) ||
		(event->aux.aux_size && event->aux.aux_size < log->area_size));
}

static void add_record(void *arg, union perf_event *event, u64 time __maybe_unused)
{
	struct snapshot_unit_log *log = arg;
	const struct snapshot_ring *any = list_first_entry(&log->rings->list, typeof(*any), node);
	struct snapshot_stamp stamp;
	struct area *area;

	if (event->header.type == PERF_RECORD_SAMPLE)
		return;

	if (!is_piece(log, event)) {
		strbuf_add(&log->others, event, event->header.size);
	} else if (!snapshot_record__stamp(log->evlist, event, &stamp)) {
		area = snapshot_id_map__findnew(&log->areas,
						any->place.cpu < 0 ? stamp.tid : stamp.cpu,
						sizeof(*area));
		if (area)
			add_piece(area, &event->aux, log->area_size);
	}
}

static u64 no_time(void *arg __maybe_unused, union perf_event *event __maybe_unused)
{
	return 0;
}

void snapshot_unit_log__init(struct snapshot_unit_log *log, struct snapshot_rings *rings,
			     struct evlist *evlist, u64 area_size)
{
	*log = (struct snapshot_unit_log){
		.rings = rings, .evlist = evlist, .area_size = area_size,
		.reader = { .time = no_time, .record = add_record, .arg = log },
	};
	snapshot_mutex__init(&log->lock);
	snapshot_id_map__init(&log->areas);
}

void snapshot_unit_log__exit(struct snapshot_unit_log *log)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry((&log->areas), entry, bucket)
		strbuf_release(&((struct area *)entry->pvalue)->records);
	snapshot_id_map__clear(&log->areas);
	strbuf_release(&log->others);
	mutex_destroy(&log->lock);
}

struct strbuf snapshot_unit_log__others(struct snapshot_unit_log *log)
{
	struct strbuf others;

	mutex_lock(&log->lock);
	snapshot_rings__read_forward(log->rings, &log->reader);
	others = log->others;
	strbuf_init(&log->others, 0);
	mutex_unlock(&log->lock);
	return others;
}

int snapshot_unit_log__copy(struct snapshot_unit_log *log, struct strbuf *out)
{
	struct hashmap_entry *entry;
	size_t bucket;
	int err;

	mutex_lock(&log->lock);
	err = snapshot_rings__read_forward(log->rings, &log->reader);
	hashmap__for_each_entry((&log->areas), entry, bucket) {
		const struct area *area = entry->pvalue;

		err = err ?: strbuf_add(out, area->records.buf + area->oldest,
					area->records.len - area->oldest);
	}
	mutex_unlock(&log->lock);
	return err;
}

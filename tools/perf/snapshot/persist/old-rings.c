// SPDX-License-Identifier: GPL-2.0
/*
 * All from data_head on is whole, but writers that the end has interrupted have spoilt the oldest
 * bytes. And a reset that drops the caches leaves old lines in new records.
 */
#include <errno.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/evlist.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "snapshot/ring/repair.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/events/packed-switches.h"
#include "snapshot/events/plan.h"
#include "snapshot/capture/snapshot.h"
#include "snapshot/persist/image.h"
#include "snapshot/persist/old-rings.h"

/* Interrupts and a hypervisor can put records out of order, but not by this much. */
#define DISORDER_NS	(10ULL * NSEC_PER_SEC)

static bool belongs(const union perf_event *event, const struct evsel *evsel, int group)
{
	const struct snapshot_evsel_info *info = snapshot_evsel_info(evsel);

	switch (event->header.type) {
	case PERF_RECORD_SAMPLE:
		return (int)info->group == group && !info->synthetic &&
		       (!info->packed ||
			event->header.size == sizeof(struct snapshot_packed_switch));
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return event->header.size >= sizeof(event->header) + evsel__id_hdr_size(evsel);
	default:
		return false;
	}
}

/* Returns 0 for a record that is not one of this ring's. */
static u64 time_of(union perf_event *event, struct evlist *evlist,
		   const struct snapshot_place *place)
{
	struct evsel *evsel = evlist__event2evsel(evlist, event);
	struct perf_sample sample;
	u64 time = 0;

	if (!evsel || !belongs(event, evsel, place->group))
		return 0;

	perf_sample__init(&sample, /*all=*/false);
	if (!evsel__parse_sample(evsel, event, &sample) &&
	    (!(evsel->core.attr.sample_type & PERF_SAMPLE_CPU) || (int)sample.cpu == place->cpu))
		time = sample.time;
	perf_sample__exit(&sample);
	return time;
}

/* A time that is far ahead of the next record's is damaged. Returns the last that is not. */
static u64 sift(struct snapshot_window *window, struct evlist *evlist, u64 started, u64 ended)
{
	union perf_event *event, *previous = NULL;
	u64 last = 0;

	snapshot_window__for_each(window, event) {
		const u64 time = time_of(event, evlist, &window->place);

		if (!time || time < started || time > ended) {
			event->header.type = SNAPSHOT_RECORD_UNPARSED;
			continue;
		}
		if (previous && last > time + DISORDER_NS)
			previous->header.type = SNAPSHOT_RECORD_UNPARSED;
		previous = event;
		last = time;
	}
	return last;
}

static struct snapshot_window *copy_ring(const struct snapshot_region_image *image,
					 const struct perf_persist_slot *slot,
					 struct evlist *evlist)
{
	const struct perf_event_mmap_page *page = (const void *)image->data + slot->offset;
	const u64 head = round_down(page->data_head, sizeof(u64)), size = slot->data_size;
	struct snapshot_window *window = snapshot_window__new(min(-head, size), NULL);
	u64 spoilt = head - slot->head;

	if (!window)
		return NULL;

	window->place = snapshot_place(slot->tag, slot->cpu, -1);
	window->ring_id = slot->id;
	window->ring_size = size;
	window->end = -head;
	snapshot_window__fill(window, (const char *)page + image->header.page_size, size,
			      head % size, size, evlist);

	if (image->header.status.state != PERF_PERSIST_SEALED || spoilt > size)
		spoilt = min(snapshot_window__in_flight(window), size / 2);
	snapshot_window__keep_newest(window, size - spoilt);
	return window;
}

int snapshot__add_old_rings(struct snapshot *snapshot, const struct snapshot_region_image *image,
			    struct evlist *evlist, u64 started, u64 ended)
{
	struct snapshot_loss damage = { SNAPSHOT_LOSS_DAMAGE, .cpu = -1 };
	struct snapshot_head *head = &snapshot->info.head;
	const struct perf_persist_slot *slot;
	u64 left = image->size;
	bool sound;

	for (u32 i = 0; (slot = snapshot_region_image__slot(image, i, &sound)); i++) {
		struct snapshot_window *window;

		/* Rings that overlap could have the same bytes copied without end. */
		if (!sound || slot->tag >= SNAPSHOT_RING_GROUPS_MAX || slot->data_size > left) {
			damage.amount += sizeof(*slot);
			continue;
		}
		if (!(slot->flags & PERF_PERSIST_SLOT_BACKWARD))
			continue;

		left -= slot->data_size;
		window = copy_ring(image, slot, evlist);
		if (!window)
			return -ENOMEM;

		window->born = started;
		list_add_tail(&window->node, &snapshot->windows);
		head->end = max(head->end, sift(window, evlist, started, ended));
	}
	return snapshot_info__add_loss(&snapshot->info, &damage);
}

// SPDX-License-Identifier: GPL-2.0
/* Copying AUX areas, through struct auxtrace_record alone. */
#include <stdlib.h>
#include <internal/lib.h>
#include <internal/xyarray.h>
#include <linux/zalloc.h>
#include <perf/cpumap.h>
#include <perf/threadmap.h>

#include "util/evlist.h"
#include "util/evsel.h"
#include "util/mmap.h"
#include "util/record.h"
#include "util/tool.h"
#include "snapshot/capture/aux-area.h"
#include "snapshot/capture/backend.h"

int snapshot_aux__init(struct snapshot_aux *aux, struct auxtrace_record *itr,
		       struct evlist *evlist, const struct record_opts *opts,
		       const struct snapshot_clock *clock)
{
	*aux = (struct snapshot_aux){
		.itr = opts->full_auxtrace ? itr : NULL,
		.evlist = evlist,
		.area_size = (size_t)opts->auxtrace_mmap_pages * page_size,
		.snapshot_size = opts->auxtrace_snapshot_size,
	};
	INIT_LIST_HEAD(&aux->areas);
	return snapshot_rings__init(&aux->rings, clock, /*backward=*/false);
}

struct area {
	struct list_head node;
	struct mmap map;
	struct snapshot_place place;
	u64 filled;	/* how much of it holds trace */
	u64 head;	/* as the unit's own code gave it */
};

/* One copy of one area. The unit's code sees neither of the first two. */
struct reading {
	struct perf_tool tool;
	struct auxtrace_record itr;
	struct snapshot_aux *aux;
	struct area *area;
	struct list_head *windows;
};

void snapshot_aux__exit(struct snapshot_aux *aux)
{
	struct area *area, *next;

	if (!aux->evlist)
		return;

	snapshot_aux_pause__close(&aux->pause);
	list_for_each_entry_safe(area, next, &aux->areas, node) {
		auxtrace_mmap__munmap(&area->map.auxtrace_mmap);
		free(area);
	}
	snapshot_rings__exit(&aux->rings);
}

static int map_area(struct snapshot_aux *aux, struct evsel *evsel, struct snapshot_ring *ring,
		    int fd, int idx)
{
	struct area *area = zalloc(sizeof(*area));
	struct auxtrace_mmap_params params;

	if (!area)
		return -ENOMEM;

	area->place = ring->place;
	list_add_tail(&area->node, &aux->areas);
	auxtrace_mmap_params__init(&params, page_size + ring->size, aux->area_size / page_size,
				   /*auxtrace_overwrite=*/true);
	auxtrace_mmap_params__set_idx(&params, aux->evlist, evsel, idx);
	return auxtrace_mmap__mmap(&area->map.auxtrace_mmap, &params, ring->page, fd) ? -errno : 0;
}

static int map_event(struct snapshot_aux *aux, struct evsel *evsel,
		     struct snapshot_backend *backend)
{
	int nr_threads = perf_thread_map__nr(evsel->core.threads);
	struct perf_cpu cpu;
	unsigned int idx;
	int err = 0;

	perf_cpu_map__for_each_cpu(cpu, idx, evsel->core.cpus) {
		for (int thread = 0; !err && thread < nr_threads; thread++) {
			struct perf_sample_id *sid = xyarray__entry(evsel->core.sample_id, idx,
								    thread);
			const struct snapshot_place place = snapshot_place(0, cpu.cpu, sid->tid);
			struct snapshot_ring *ring = snapshot_rings__find(&aux->rings, &place);
			int *fd = xyarray__entry(evsel->core.fd, idx, thread);

			/* Linux 7.3 warns if an area is mapped by an event that is redirected. */
			if (ring->events[0] == *fd)
				err = snapshot_rings__hand_over(&aux->rings, ring) ?:
				      map_area(aux, evsel, ring, *fd, sid->idx);
			err = err ?: backend->ops->add_aux(backend, *fd);
		}
	}
	return err;
}

int snapshot_aux__map(struct snapshot_aux *aux, struct snapshot_backend *backend)
{
	struct evsel *evsel;
	int err = 0;

	evlist__for_each_entry(aux->evlist, evsel) {
		if (!err && evsel->needs_auxtrace_mmap)
			err = map_event(aux, evsel, backend);
	}
	return err;
}

int snapshot_aux__stop(struct snapshot_aux *aux)
{
	struct evsel *evsel;

	/* A unit that --control or -D has turned off stays off. */
	aux->was_enabled = false;
	evlist__for_each_entry(aux->evlist, evsel) {
		if (evsel->needs_auxtrace_mmap && !evsel__leader(evsel)->disabled)
			aux->was_enabled = true;
	}
	return aux->was_enabled && auxtrace_record__snapshot_start(aux->itr) ? -EIO : 0;
}

int snapshot_aux__restart(struct snapshot_aux *aux)
{
	return aux->was_enabled && auxtrace_record__snapshot_finish(aux->itr, false) ? -EIO : 0;
}

/*
 * A unit finds what is new since the last snapshot, which suits one file that is
 * appended to. Each of our files stands alone, so it gets all that is there.
 */
static int find_everything(struct auxtrace_record *itr, int idx, struct auxtrace_mmap *mm,
			   unsigned char *data, u64 *head, u64 *old)
{
	struct reading *reading = container_of(itr, struct reading, itr);
	struct area *area = reading->area;
	int err = auxtrace_record__find_snapshot(reading->aux->itr, idx, mm, data, head, old);

	if (err)
		return err;

	area->head = *head;
	area->filled += min_t(u64, *head - *old, mm->len);
	area->filled = min_t(u64, area->filled, mm->len);
	if (*head < area->filled)
		*head += mm->len;
	*old = *head - area->filled;
	return 0;
}

static u64 real_reference(struct auxtrace_record *itr)
{
	return auxtrace_record__reference(container_of(itr, struct reading, itr)->aux->itr);
}

static int keep(const struct perf_tool *tool, struct mmap *map __maybe_unused,
		union perf_event *event, void *data1, size_t len1, void *data2, size_t len2)
{
	const struct reading *reading = container_of(tool, struct reading, tool);
	size_t size = event->header.size + event->auxtrace.size;
	struct snapshot_window *window = snapshot_window__new(size, NULL);

	if (!window)
		return -ENOMEM;

	/* The buffer is new, so the padding is zero. */
	window->place = reading->area->place;
	window->data = window->buf;
	window->len = size;
	memcpy(window->data, event, event->header.size);
	memcpy(window->data + event->header.size, data1, len1);
	if (len2)
		memcpy(window->data + event->header.size + len1, data2, len2);
	list_add_tail(&window->node, reading->windows);
	return 0;
}

int snapshot_aux__copy(struct snapshot_aux *aux, struct list_head *windows)
{
	struct perf_env *env = evsel__env(evlist__first(aux->evlist));
	struct reading reading = {
		.itr = {
			.find_snapshot = find_everything,
			.reference = real_reference,
			.alignment = aux->itr->alignment,
		},
		.aux = aux,
		.windows = windows,
	};

	list_for_each_entry(reading.area, &aux->areas, node) {
		if (auxtrace_mmap__read_snapshot(&reading.area->map, &reading.itr, env,
						 &reading.tool, keep, aux->snapshot_size) < 0)
			return -EIO;
		reading.area->map.auxtrace_mmap.prev = reading.area->head;
	}
	return 0;
}

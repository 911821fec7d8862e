// SPDX-License-Identifier: GPL-2.0
/* Copying AUX areas, through struct auxtrace_record alone. */
#include <stdlib.h>
#include <sys/ioctl.h>
#include <internal/lib.h>
#include <internal/xyarray.h>
#include <linux/perf_snapshot.h>
#include <linux/zalloc.h>
#include <perf/cpumap.h>
#include <perf/threadmap.h>

#include "util/evlist.h"
#include "util/evsel.h"
#include "util/mmap.h"
#include "util/pmu.h"
#include "util/record.h"
#include "util/tool.h"
#include "snapshot/capture/aux-area.h"
#include "snapshot/capture/aux-halves.h"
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
	snapshot_unit_log__init(&aux->log, &aux->rings, evlist, aux->area_size);
	return snapshot_rings__init(&aux->rings, clock, /*backward=*/false);
}

struct area {
	struct list_head node;
	struct mmap map;
	struct snapshot_place place;
	u64 filled;	/* how much of it holds trace */
	u64 head;	/* as the unit's own code gave it */
	bool is_pt;
	struct snapshot_halves halves;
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
		snapshot_buffer__delete(area->halves.kept, aux->area_size);
		free(area);
	}
	snapshot_unit_log__exit(&aux->log);
	snapshot_rings__exit(&aux->rings);
}

static int map_area(struct snapshot_aux *aux, struct evsel *evsel, struct snapshot_ring *ring,
		    int fd, int idx)
{
	struct area *area = zalloc(sizeof(*area));
	struct auxtrace_mmap_params params;
	int err = 0;

	if (!area)
		return -ENOMEM;

	/* The first area decides for all. */
	if (aux->may_split && (aux->split || list_empty(&aux->areas))) {
		err = ioctl(fd, PERF_EVENT_IOC_AUX_SPLIT, 0) ? -errno : 0;
		aux->split |= !err;
	}

	area->place = ring->place;
	area->is_pt = evsel->pmu && !strcmp(evsel->pmu->name, "intel_pt");
	list_add_tail(&area->node, &aux->areas);
	if (err && aux->split)
		return err;

	auxtrace_mmap_params__init(&params, page_size + ring->size,
				   aux->area_size / page_size << aux->split,
				   /*auxtrace_overwrite=*/true);
	auxtrace_mmap_params__set_idx(&params, aux->evlist, evsel, idx);
	if (auxtrace_mmap__mmap(&area->map.auxtrace_mmap, &params, ring->page, fd))
		return -errno;
	if (!aux->split)
		return 0;

	area->halves = (struct snapshot_halves){
		fd, area->map.auxtrace_mmap.base, aux->area_size,
		.kept = snapshot_buffer__new(aux->area_size),
	};
	return area->halves.kept ? 0 : -ENOMEM;
}

/* A unit that no freeze can hold is stopped from here, as on any kernel. */
static int add_to_set(struct snapshot_aux *aux, struct snapshot_backend *backend, int fd)
{
	int err = backend->ops->add_aux(backend, fd);

	aux->in_set |= !err;
	return err == -EOPNOTSUPP && !aux->split ? 0 : err;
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
			err = err ?: add_to_set(aux, backend, *fd);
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
	window->data = window->buf;
	window->len = size;
	memcpy(window->data, event, event->header.size);
	memcpy(window->data + event->header.size, data1, len1);
	if (len2)
		memcpy(window->data + event->header.size + len1, data2, len2);
	list_add_tail(&window->node, reading->windows);
	return 0;
}

/* Tell the writer what it needs to cut the windows after @last, which are of @area. */
static void label(struct snapshot *snapshot, struct list_head *last, const struct area *area,
		  u64 time)
{
	struct snapshot_window *window = list_entry(last, struct snapshot_window, node);

	list_for_each_entry_continue(window, &snapshot->aux, node) {
		window->place = area->place;
		window->extent.last = time;
	}
	if (area->is_pt && perf_read_tsc_conversion(area->map.auxtrace_mmap.userpg, &snapshot->tsc))
		snapshot->tsc.cap_user_time_zero = false;
}

int snapshot_aux__copy(struct snapshot_aux *aux, struct snapshot *snapshot, u64 time)
{
	struct perf_env *env = evsel__env(evlist__first(aux->evlist));
	struct reading reading = {
		.itr = {
			.find_snapshot = find_everything,
			.reference = real_reference,
			.alignment = aux->itr->alignment,
		},
		.aux = aux,
		.windows = &snapshot->aux,
	};

	list_for_each_entry(reading.area, &aux->areas, node) {
		struct list_head *last = snapshot->aux.prev;

		if (auxtrace_mmap__read_snapshot(&reading.area->map, &reading.itr, env,
						 &reading.tool, keep, aux->snapshot_size) < 0)
			return -EIO;
		reading.area->map.auxtrace_mmap.prev = reading.area->head;
		label(snapshot, last, reading.area, time);
	}
	return snapshot_unit_log__copy(&aux->log, &snapshot->extra_records);
}

int snapshot_aux__absorb(struct snapshot_aux *aux, u64 *gap)
{
	struct area *area;
	int err = 0;

	list_for_each_entry(area, &aux->areas, node)
		err = snapshot_halves__absorb(&area->halves, gap) ?: err;
	return err;
}

int snapshot_aux__copy_absorbed(struct snapshot_aux *aux, struct snapshot *snapshot, u64 time,
				u64 limit, bool aftermath)
{
	struct area *area;
	int err = 0;

	list_for_each_entry(area, &aux->areas, node) {
		const struct auxtrace_mmap *map = &area->map.auxtrace_mmap;
		const struct perf_record_auxtrace record = {
			.header = { PERF_RECORD_AUXTRACE, 0, sizeof(record) },
			.reference = auxtrace_record__reference(aux->itr),
			.idx = map->idx, .tid = map->tid, .cpu = map->cpu,
		};
		struct list_head *last = snapshot->aux.prev;
		const struct snapshot_window *earlier;
		u64 after = 0, room = limit;

		list_for_each_entry(earlier, &snapshot->aux, node) {
			if (snapshot_place__equal(&earlier->place, &area->place)) {
				after = earlier->end;
				room -= min_t(u64, room, earlier->len - sizeof(record));
			}
		}
		err = err ?: snapshot_halves__window(&area->halves, record, after, room, aftermath,
						     &snapshot->aux);
		label(snapshot, last, area, time);
	}
	return err;
}

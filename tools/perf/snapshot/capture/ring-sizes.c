// SPDX-License-Identifier: GPL-2.0
/* Fitting the rings into the memory that may be locked. */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/log2.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "snapshot/base/units.h"
#include "snapshot/events/anchor.h"
#include "snapshot/events/attach.h"
#include "snapshot/events/open.h"
#include "snapshot/events/purpose.h"
#include "snapshot/trigger/trigger.h"
#include "snapshot/capture/ring-sizes.h"

#define KiB(n)		((size_t)(n) << 10)
#define MiB(n)		((size_t)(n) << 20)

#define RING_DEFAULT	MiB(4)
#define RING_LOW	KiB(16)		/* a default shrinks no further */
#define SIDE_DEFAULT	MiB(1)
#define SIDE_LOW	KiB(16)

#define MORE_MEMORY	"raise 'ulimit -l' or kernel.perf_event_mlock_kb, or end other profilers"

struct sizes {
	size_t lanes[SNAPSHOT_LANES_MAX];
	size_t side;	/* of a sideband ring; the other forward rings go by it */
};

static u64 physical_memory(void)
{
	return (u64)sysconf(_SC_PHYS_PAGES) * page_size;
}

/* Each ring has up to two copies, so this is over a third of the machine's memory. */
u64 snapshot_memory_max(void)
{
	return physical_memory() / 8;
}

size_t snapshot_ring_size(u64 bytes)
{
	if (bytes > SNAPSHOT_RING_MAX)
		return 2 * SNAPSHOT_RING_MAX;

	return roundup_pow_of_two(max_t(size_t, bytes, page_size));
}

struct snapshot_rings *snapshot_ring_sizes__rings(const struct snapshot_ring_sizes *ring_sizes,
						  enum snapshot_list list,
						  const struct evsel *evsel)
{
	if (list == SNAPSHOT_TRACKING)
		return ring_sizes->tracking;
	if (list == SNAPSHOT_TIMED)
		return ring_sizes->timed;
	if (snapshot_purpose(evsel)->trigger)
		return ring_sizes->triggers;
	if (evsel->needs_auxtrace_mmap)
		return &ring_sizes->capture->aux.rings;
	return &ring_sizes->capture->lanes[snapshot_purpose(evsel)->lane];
}

/* A trigger has rings of its own, so that the storm of another cannot crowd it out. */
int snapshot_ring_sizes__lane(const struct snapshot_ring_sizes *ring_sizes,
			      const struct evsel *evsel)
{
	const struct snapshot_trigger *trigger = snapshot_purpose(evsel)->trigger;

	if (!trigger)
		return snapshot_purpose(evsel)->lane;

	return snapshot_trigger__timed(trigger) || ring_sizes->triggers_share ? 0 : trigger->index;
}

static void unmap_all(struct snapshot_ring_sizes *ring_sizes)
{
	struct snapshot_capture *capture = ring_sizes->capture;
	struct snapshot_ring *ring;

	for (unsigned int i = 0; i < capture->nr_lanes; i++) {
		snapshot_rings__for_each(&capture->lanes[i], ring) {
			capture->backend.ops->remove_ring(&capture->backend, ring);
		}
		snapshot_rings__clear(&capture->lanes[i]);
	}
	snapshot_rings__clear(&capture->aux.rings);
	snapshot_rings__clear(ring_sizes->tracking);
	snapshot_rings__clear(ring_sizes->triggers);
	snapshot_rings__clear(ring_sizes->timed);
}

/* AUX areas can only be mapped later. Rings of their size are charged the same. */
static int try_aux_areas(struct snapshot_ring_sizes *ring_sizes)
{
	struct snapshot_aux *aux = &ring_sizes->capture->aux;
	struct snapshot_rings stand_ins;
	struct evsel *evsel;
	int err = snapshot_rings__init(&stand_ins, aux->rings.clock, /*backward=*/false);

	stand_ins.size = aux->area_size;
	evlist__for_each_entry(aux->evlist, evsel) {
		if (!err && evsel->needs_auxtrace_mmap)
			err = snapshot_rings__cover(&stand_ins, 0, evsel);
	}
	snapshot_rings__exit(&stand_ins);
	return err;
}

static int adopt_rings(struct snapshot_capture *capture, struct snapshot_rings *lane)
{
	for (unsigned int nr = lane->nr; nr; nr--) {
		struct snapshot_ring *ring = list_first_entry(&lane->list, typeof(*ring), node);
		int err;

		snapshot_rings__remove(lane, ring);
		err = snapshot_capture__add_ring(capture, ring);
		if (err) {
			snapshot_ring__delete(ring);
			return err;
		}
	}
	return 0;
}

/* Only the kernel knows what other processes have left of the user's allowance. */
static int try_sizes(struct snapshot_ring_sizes *ring_sizes, const struct sizes *sizes)
{
	struct snapshot_capture *capture = ring_sizes->capture;
	struct evsel *evsel;
	int list, err = 0;

	unmap_all(ring_sizes);
	for (unsigned int i = 0; i < capture->nr_lanes; i++)
		capture->lanes[i].size = sizes->lanes[i];
	ring_sizes->tracking->size = snapshot_ring_size(sizes->side);
	ring_sizes->timed->size = snapshot_ring_size(sizes->side * 4);
	ring_sizes->triggers->size = snapshot_ring_size(max(sizes->side / 4, KiB(128)));
	ring_sizes->triggers_share = sizes->side < SIDE_DEFAULT;
	capture->aux.rings.size = snapshot_ring_size(max(sizes->side / 8, SIDE_LOW));

	snapshot_events__for_each(ring_sizes->events, list, evsel) {
		struct snapshot_rings *rings = snapshot_ring_sizes__rings(ring_sizes, list, evsel);
		int lane = snapshot_ring_sizes__lane(ring_sizes, evsel);

		err = err ?: snapshot_rings__cover(rings, lane, evsel);
	}
	for (unsigned int i = 0; !err && i < capture->nr_lanes; i++)
		err = adopt_rings(capture, &capture->lanes[i]);
	return err ?: try_aux_areas(ring_sizes);
}

static u64 total(const struct sizes *sizes, const unsigned int *counts)
{
	u64 bytes = 0;

	for (unsigned int i = 0; i < SNAPSHOT_LANES_MAX; i++)
		bytes += (u64)sizes->lanes[i] * counts[i];
	return bytes;
}

/* Halve the largest of the lanes in the mask @which. */
static bool halve(struct sizes *sizes, unsigned int which)
{
	size_t *largest = NULL;

	for (unsigned int i = 0; i < SNAPSHOT_LANES_MAX; i++) {
		if ((which >> i & 1) && (!largest || sizes->lanes[i] > *largest))
			largest = &sizes->lanes[i];
	}
	if (!largest || *largest <= max_t(size_t, RING_LOW, page_size))
		return false;

	*largest /= 2;
	return true;
}

static bool is_within(const struct sizes *sizes, const unsigned int *counts, u64 limit)
{
	for (unsigned int i = 0; i < SNAPSHOT_LANES_MAX; i++) {
		if (sizes->lanes[i] > SNAPSHOT_RING_MAX)
			return false;
	}
	return total(sizes, counts) <= limit;
}

/* Shrink the lanes in @which until all are within @limit. */
static int shrink_to_limit(struct sizes *sizes, unsigned int which, const unsigned int *counts,
			   u64 limit)
{
	while (!is_within(sizes, counts, limit)) {
		if (!halve(sizes, which))
			return -E2BIG;
	}
	return 0;
}

/* Shrink the sideband and the lanes in @which until all can be locked. */
static int shrink_to_fit(struct snapshot_ring_sizes *ring_sizes, struct sizes *sizes,
			 unsigned int which)
{
	for (;;) {
		int err = try_sizes(ring_sizes, sizes);

		if (err != -EPERM && err != -ENOMEM)
			return err;

		if ((sizes->side > SIDE_LOW && sizes->side > sizes->lanes[0] / 4) ||
		    !halve(sizes, which)) {
			if (sizes->side <= SIDE_LOW)
				return -EPERM;
			sizes->side /= 2;
		}
	}
}

/* Sizes that were asked for do not fit. Find ones that would. */
static int explain(struct snapshot_ring_sizes *ring_sizes, const struct sizes *asked,
		   const unsigned int *counts, u64 limit, int err, const char *remedy)
{
	struct sizes sizes = *asked;
	int lane = 0;

	/* Mapping gigabytes only to see that root may would make a refusal slow. */
	if (shrink_to_limit(&sizes, ~0U, counts, limit) ||
	    (err == -EPERM && shrink_to_fit(ring_sizes, &sizes, ~0U))) {
		pr_err("Not even the smallest rings%s fit; %s\n",
		       ring_sizes->capture->aux.itr ? ", beside these AUX areas," : "", remedy);
		return -EPERM;
	}

	for (int i = 1; i < SNAPSHOT_LANES_MAX; i++) {
		if (sizes.lanes[i] < asked->lanes[i])
			lane = i;
	}
	pr_err("%u rings of that size do not fit, but %s %lluK would; for more, %s\n", counts[lane],
	       lane ? "--snapshot-ring" : "-m",
	       (unsigned long long)sizes.lanes[lane] >> 10, remedy);
	return -EPERM;
}

static int count_rings(struct snapshot_ring_sizes *ring_sizes, unsigned int *counts)
{
	struct evsel *evsel;
	int err = 0;

	/* With no data pages a ring costs next to nothing. */
	evlist__for_each_entry(ring_sizes->events->lists[SNAPSHOT_RECORDED], evsel) {
		struct snapshot_rings *rings = snapshot_ring_sizes__rings(ring_sizes,
									  SNAPSHOT_RECORDED, evsel);

		if (!err && rings->backward)
			err = snapshot_rings__cover(rings, snapshot_purpose(evsel)->lane, evsel);
	}
	for (unsigned int i = 0; i < ring_sizes->capture->nr_lanes; i++)
		counts[i] = ring_sizes->capture->lanes[i].nr;
	return err;
}

static int open_failed(int err)
{
	char msg[BUFSIZ];

	if (err == -EACCES)
		scnprintf(msg, sizeof(msg), "it takes access to the target, and a %s of 2 or less",
			  "kernel.perf_event_paranoid");
	else if (err == -EPERM)
		scnprintf(msg, sizeof(msg), MORE_MEMORY);
	else
		scnprintf(msg, sizeof(msg), "check the CPUs and threads that were named");
	pr_err("Cannot make the rings: %s; %s\n", strerror(-err), msg);
	return err;
}

int snapshot_ring_sizes__fit(struct snapshot_ring_sizes *ring_sizes,
			     const struct snapshot_options *options)
{
	const bool given = options->ring_pages != UINT_MAX;
	struct sizes sizes, asked = { .lanes[0] = RING_DEFAULT, .side = SIDE_DEFAULT };
	unsigned int counts[SNAPSHOT_LANES_MAX] = { };
	u64 limit = min(options->memory ?: UINT64_MAX, snapshot_memory_max());
	int err = count_rings(ring_sizes, counts);

	if (err)
		return open_failed(err);

	if (given)
		asked.lanes[0] = snapshot_ring_size((u64)options->ring_pages * page_size);
	else if (options->share)
		asked.lanes[0] = snapshot_ring_size(max_t(u64, options->share, KiB(128)));
	for (unsigned int i = 1; i < options->nr_lanes; i++)
		asked.lanes[i] = snapshot_ring_size(options->lane_sizes[i]);

	/* Unless told otherwise, what we choose ourselves takes a small part of the machine. */
	ring_sizes->limit = limit;
	if (!options->memory) {
		sizes = asked;
		sizes.lanes[0] = given || options->share ? asked.lanes[0] : 0;
		ring_sizes->limit = min_t(u64, physical_memory() / 32, MiB(1024));
		ring_sizes->limit = min(limit, ring_sizes->limit + total(&sizes, counts));
	}

	sizes = asked;
	err = shrink_to_limit(&sizes, !given, counts, ring_sizes->limit) ?:
	      shrink_to_fit(ring_sizes, &sizes, !given);
	if (err == -E2BIG)
		return explain(ring_sizes, &asked, counts, limit, err, limit == options->memory ?
			       "raise --snapshot-memory" :
			       "get more RAM: rings may take an eighth of it, and 1GiB each");
	if (err == -EPERM)
		return explain(ring_sizes, &asked, counts, limit, err, MORE_MEMORY);
	if (err)
		return open_failed(err);

	if (sizes.lanes[0] < asked.lanes[0] && !options->memory)
		pr_warning("Rings shrunk from %s to %s to fit; for more, %s\n",
			   snapshot_size_text(asked.lanes[0]).s,
			   snapshot_size_text(sizes.lanes[0]).s,
			   total(&asked, counts) > ring_sizes->limit && geteuid() == 0 ?
			   "raise --snapshot-memory" : MORE_MEMORY);
	return 0;
}

static int open_list(struct snapshot_ring_sizes *ring_sizes, enum snapshot_list list)
{
	int err = snapshot_events__open(ring_sizes->events, list);
	struct evsel *evsel;

	evlist__for_each_entry(ring_sizes->events->lists[list], evsel) {
		if (err)
			break;

		err = snapshot_rings__attach(snapshot_ring_sizes__rings(ring_sizes, list, evsel),
					     snapshot_ring_sizes__lane(ring_sizes, evsel), evsel);
		if (err)
			pr_err("Cannot connect %s to its rings: %s\n", evsel__name(evsel),
			       strerror(-err));
	}
	return err;
}

/*
 * Tracking is at work before any other event exists, so no child can inherit one
 * of those without its FORK being written.
 */
static int open_lists(struct snapshot_ring_sizes *ring_sizes)
{
	int err = 0;

	for (int list = 0; !err && list < SNAPSHOT_NR_LISTS; list++)
		err = open_list(ring_sizes, list);
	return err;
}

static void close_lists(struct snapshot_ring_sizes *ring_sizes)
{
	struct snapshot_ring *ring;
	struct evsel *evsel;
	int list;

	snapshot_events__for_each(ring_sizes->events, list, evsel) {
		snapshot_rings__for_each(snapshot_ring_sizes__rings(ring_sizes, list, evsel),
					 ring) {
			ring->nr_events = 0;
		}
		evsel__close(evsel);
	}
	for (list = 0; list < SNAPSHOT_NR_LISTS; list++)
		perf_evlist__reset_id_hash(&ring_sizes->events->lists[list]->core);
}

int snapshot_ring_sizes__open(struct snapshot_ring_sizes *ring_sizes)
{
	struct snapshot_capture *capture = ring_sizes->capture;
	struct snapshot_attach attach;
	struct snapshot_ring *ring;
	int err;

	snapshot_attach__init(&attach, ring_sizes->events);
	for (;;) {
		snapshot_attach__list(&attach);
		err = open_lists(ring_sizes);
		if ((err && err != -ESRCH) || !snapshot_attach__again(&attach))
			break;
		close_lists(ring_sizes);
	}
	snapshot_attach__exit(&attach);
	if (err == -ESRCH)
		pr_err("The target exited before perf could attach to it, or each of its threads did; check what -p or -t names, or use -a or -G\n");
	err = err ?: snapshot_anchors__open(ring_sizes->events);
	if (err)
		return err;

	snapshot_rings__for_each(ring_sizes->triggers, ring) {
		for (unsigned int i = 0; !err && i < ring->nr_events; i++)
			err = capture->backend.ops->add_trigger(&capture->backend, ring->events[i]);
	}
	err = err ?: snapshot_aux__map(&capture->aux, &capture->backend);
	if (err)
		pr_err("Cannot set up the triggers or AUX areas: %s\n", strerror(-err));
	return err;
}

u64 snapshot_ring_sizes__ring_bytes(const struct snapshot_ring_sizes *ring_sizes)
{
	u64 bytes = 0;

	for (unsigned int i = 0; i < ring_sizes->capture->nr_lanes; i++)
		bytes += snapshot_rings__bytes(&ring_sizes->capture->lanes[i]);
	return bytes;
}

u64 snapshot_ring_sizes__all_bytes(const struct snapshot_ring_sizes *ring_sizes)
{
	struct snapshot_capture *capture = ring_sizes->capture;
	u64 bytes;

	mutex_lock(&capture->lock);
	bytes = snapshot_ring_sizes__ring_bytes(ring_sizes) * capture->backend.ops->copies +
		capture->kept_bytes + snapshot_rings__bytes(ring_sizes->tracking) +
		snapshot_rings__bytes(ring_sizes->triggers) +
		snapshot_rings__bytes(ring_sizes->timed) +
		capture->aux.rings.nr * (u64)(capture->aux.rings.size + capture->aux.area_size);
	mutex_unlock(&capture->lock);
	return bytes;
}

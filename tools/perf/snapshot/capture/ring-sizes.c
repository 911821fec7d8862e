// SPDX-License-Identifier: GPL-2.0
/* Fitting the rings into the memory that may be locked. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <internal/lib.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "snapshot/base/units.h"
#include "snapshot/events/anchor.h"
#include "snapshot/events/attach.h"
#include "snapshot/events/open.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/trigger/trigger.h"
#include "snapshot/capture/ring-sizes.h"

#define MORE_MEMORY	"raise 'ulimit -l' or kernel.perf_event_mlock_kb, or end other profilers"

/* For the template, the threads and the tasks' state, which come after the rings. */
#define OWN_TO_COME	(2 << 20)

struct snapshot_rings *snapshot_ring_sizes__rings(const struct snapshot_ring_sizes *ring_sizes,
						  enum snapshot_list list,
						  const struct evsel *evsel)
{
	if (list == SNAPSHOT_TRACKING)
		return ring_sizes->tracking;
	if (list == SNAPSHOT_TIMED)
		return ring_sizes->timed;
	if (snapshot_evsel_info(evsel)->trigger)
		return ring_sizes->triggers;
	if (evsel->needs_auxtrace_mmap)
		return &ring_sizes->capture->aux.rings;
	return &ring_sizes->capture->groups[snapshot_evsel_info(evsel)->group];
}

/* A trigger has rings of its own, so that the storm of another cannot crowd it out. */
int snapshot_ring_sizes__group(const struct snapshot_ring_sizes *ring_sizes,
			       const struct evsel *evsel)
{
	const struct snapshot_trigger *trigger = snapshot_evsel_info(evsel)->trigger;

	if (!trigger)
		return snapshot_evsel_info(evsel)->group;

	return snapshot_trigger__timed(trigger) || ring_sizes->triggers_share ? 0 : trigger->index;
}

static void unmap_all(struct snapshot_ring_sizes *ring_sizes)
{
	struct snapshot_capture *capture = ring_sizes->capture;
	struct snapshot_ring *ring;

	for (unsigned int i = 0; i < capture->nr_groups; i++) {
		snapshot_rings__for_each(&capture->groups[i], ring) {
			capture->backend.ops->remove_ring(&capture->backend, ring);
		}
		snapshot_rings__clear(&capture->groups[i]);
	}
	snapshot_rings__clear(&capture->aux.rings);
	snapshot_rings__clear(ring_sizes->tracking);
	snapshot_rings__clear(ring_sizes->triggers);
	snapshot_rings__clear(ring_sizes->timed);
}

/* AUX areas can only be mapped later. Rings of their size are charged the same. */
static int try_aux_areas(struct snapshot_ring_sizes *ring_sizes, bool split)
{
	struct snapshot_aux *aux = &ring_sizes->capture->aux;
	struct snapshot_rings trial;
	struct evsel *evsel;
	int err = snapshot_rings__init(&trial, aux->rings.clock, /*backward=*/false);

	trial.size = aux->area_size << split;
	evlist__for_each_entry(aux->evlist, evsel) {
		if (!err && evsel->needs_auxtrace_mmap)
			err = snapshot_rings__cover(&trial, 0, evsel);
	}
	snapshot_rings__exit(&trial);
	return err;
}

/* Each ring goes through the capture, which gives it a spare buffer and tells the back end. */
static int adopt_rings(struct snapshot_capture *capture, struct snapshot_rings *group)
{
	for (unsigned int nr = group->nr; nr; nr--) {
		struct snapshot_ring *ring = list_first_entry(&group->list, typeof(*ring), node);
		int err;

		snapshot_rings__remove(group, ring);
		err = snapshot_capture__add_ring(capture, ring);
		if (err) {
			snapshot_ring__delete(ring);
			return err;
		}
	}
	return 0;
}

static int cover_all(struct snapshot_ring_sizes *ring_sizes)
{
	struct evsel *evsel;
	int list, err = 0;

	snapshot_events__for_each(ring_sizes->events, list, evsel) {
		struct snapshot_rings *rings = snapshot_ring_sizes__rings(ring_sizes, list, evsel);
		int group = snapshot_ring_sizes__group(ring_sizes, evsel);

		err = err ?: snapshot_rings__cover(rings, group, evsel);
	}
	return err;
}

/* Only the kernel knows what other processes have left of the user's allowance. */
static int try_sizes(struct snapshot_ring_sizes *ring_sizes, const struct snapshot_sizes *sizes)
{
	const struct snapshot_forward_sizes forward = snapshot_sizes__forward(sizes);
	struct snapshot_capture *capture = ring_sizes->capture;
	int err;

	unmap_all(ring_sizes);
	for (unsigned int i = 0; i < capture->nr_groups; i++)
		capture->groups[i].size = sizes->groups[i];
	ring_sizes->tracking->size = forward.tracking;
	ring_sizes->timed->size = forward.timed;
	ring_sizes->triggers->size = forward.triggers;
	ring_sizes->triggers_share = forward.triggers_share;
	capture->aux.rings.size = forward.aux;

	err = cover_all(ring_sizes);
	for (unsigned int i = 0; !err && i < capture->nr_groups; i++)
		err = adopt_rings(capture, &capture->groups[i]);
	return err ?: try_aux_areas(ring_sizes, /*split=*/false);
}

/* Shrink the sideband and the ring groups in @which until all can be locked. */
static int shrink_to_lock(struct snapshot_ring_sizes *ring_sizes, struct snapshot_sizes *sizes,
			  unsigned int which)
{
	for (;;) {
		int err = try_sizes(ring_sizes, sizes);

		if (err != -EPERM && err != -ENOMEM)
			return err;

		if (!(sizes->side > sizes->groups[0] / 4 && snapshot_sizes__halve_side(sizes)) &&
		    !snapshot_sizes__halve_group(sizes, which) &&
		    !snapshot_sizes__halve_side(sizes))
			return -EPERM;
	}
}

/* Sizes that were asked for do not fit. Find ones that would. */
static int explain(struct snapshot_ring_sizes *ring_sizes, const struct snapshot_sizes *asked,
		   int err, const char *remedy)
{
	struct snapshot_sizes sizes = *asked;
	int group = 0;

	/* Mapping gigabytes only to see that root may would make a refusal slow. */
	if (snapshot_budget__cap_rings(&ring_sizes->budget, &sizes, ~0U) ||
	    (err == -EPERM && shrink_to_lock(ring_sizes, &sizes, ~0U))) {
		pr_err("Not even the smallest rings%s fit; %s\n",
		       ring_sizes->capture->aux.itr ? ", beside these AUX areas," :
		       ring_sizes->budget.spill ? ", beside this spill," : "", remedy);
		return -EPERM;
	}

	for (int i = 1; i < SNAPSHOT_RING_GROUPS_MAX; i++) {
		if (sizes.groups[i] < asked->groups[i])
			group = i;
	}
	pr_err("%u rings of that size do not fit, but %s %lluK would; for more, %s\n",
	       ring_sizes->budget.counts[group], group ? "--snapshot-ring" : "-m",
	       (unsigned long long)sizes.groups[group] >> 10, remedy);
	return -EPERM;
}

/* With no data pages a ring costs next to nothing. */
static int count_rings(struct snapshot_ring_sizes *ring_sizes,
		       const struct snapshot_options *options)
{
	struct snapshot_capture *capture = ring_sizes->capture;
	struct snapshot_budget *budget = &ring_sizes->budget;
	const struct snapshot_ring *ring;
	int first_group = 0, err = cover_all(ring_sizes);

	*budget = (struct snapshot_budget){
		/* A trigger's aftermath is copied while its lead-up is held. */
		.copies = capture->backend.ops->copies + !list_empty(&options->triggers),
		.nr_tracking = ring_sizes->tracking->nr,
		.nr_timed = ring_sizes->timed->nr,
		.nr_triggers = ring_sizes->triggers->nr,
		.nr_aux = capture->aux.rings.nr,
		.aux_copies = SNAPSHOT_AUX_COPIES,
		.aux_size = capture->aux.area_size,
		.plan = ring_sizes->plan,
		.own = snapshot_memory__own() + OWN_TO_COME,
		.unwinds = options->stalls || ring_sizes->plan->stack_groups ||
			   !list_empty(&options->triggers),
	};
	for (unsigned int i = 0; i < capture->nr_groups; i++)
		budget->counts[i] = capture->groups[i].nr;
	snapshot_rings__for_each(ring_sizes->triggers, ring) {
		first_group = budget->nr_shared ? first_group : ring->place.group;
		budget->nr_shared += ring->place.group == first_group;
	}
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

static const char *remedy_for_size(const struct snapshot_budget *budget,
				   const struct snapshot_options *options,
				   const struct snapshot_memory *memory)
{
	if (budget->rings_max == options->memory)
		return "raise --snapshot-memory";
	if (budget->rings_max < memory->ram / 8)
		return "raise the memory limit of perf's cgroup";
	return "get more RAM: rings may take an eighth of it, and 1GiB each";
}

/* Halves get what the rings have left, and shrink none of them. */
static bool has_room_for_halves(struct snapshot_ring_sizes *ring_sizes)
{
	struct snapshot_budget budget = ring_sizes->budget;

	budget.aux_copies = SNAPSHOT_SPLIT_COPIES;
	return budget.nr_aux && ring_sizes->capture->backend.poll_fd >= 0 &&
	       strcmp(getenv("PERF_SNAPSHOT_AUX") ?: "", "stop") &&
	       snapshot_budget__total(&budget, &ring_sizes->sizes) <= budget.limit &&
	       !try_aux_areas(ring_sizes, /*split=*/true);
}

int snapshot_ring_sizes__fit(struct snapshot_ring_sizes *ring_sizes,
			     const struct snapshot_options *options)
{
	const struct snapshot_memory memory = snapshot_memory();
	struct snapshot_budget *budget = &ring_sizes->budget;
	struct snapshot_sizes asked, *sizes = &ring_sizes->sizes;
	int err = count_rings(ring_sizes, options);
	size_t affordable;

	if (err)
		return open_failed(err);

	asked = snapshot_sizes__asked(options, budget);
	*sizes = asked;
	if (snapshot_budget__fit(budget, sizes, options, memory))
		return explain(ring_sizes, &asked, -E2BIG,
			       remedy_for_size(budget, options, &memory));

	affordable = sizes->groups[0];
	err = shrink_to_lock(ring_sizes, sizes,
			     ring_sizes->plan->own_groups | (options->ring_pages == UINT_MAX));
	if (err == -EPERM)
		return explain(ring_sizes, &asked, err, MORE_MEMORY);
	if (err)
		return open_failed(err);

	/* A snapshot must fit in the quota, beside the saved symbols. */
	ring_sizes->capture->spill = budget->spill;
	ring_sizes->capture->spill_raw = min(budget->spill * SNAPSHOT_SPILL_RATIO,
					     (options->quota ?: UINT64_MAX) / 3 * 2);
	ring_sizes->capture->aux.may_split = has_room_for_halves(ring_sizes);
	if (sizes->groups[0] < asked.groups[0] && !options->memory)
		pr_warning("Rings shrunk from %s to %s to fit; for more, %s\n",
			   snapshot_size_text(asked.groups[0]).s,
			   snapshot_size_text(sizes->groups[0]).s,
			   sizes->groups[0] < affordable ? MORE_MEMORY : "raise --snapshot-memory");
	return 0;
}

int snapshot_ring_sizes__move(struct snapshot_ring_sizes *ring_sizes,
			      const struct snapshot_sizes *sizes, int region, unsigned int which)
{
	int err;

	ring_sizes->sizes = *sizes;
	ring_sizes->tracking->region = region;
	for (unsigned int i = 0; i < ring_sizes->capture->nr_groups; i++)
		ring_sizes->capture->groups[i].region = which & BIT(i) ? region : 0;

	err = try_sizes(ring_sizes, sizes);
	return err ? open_failed(err) : 0;
}

static int open_list(struct snapshot_ring_sizes *ring_sizes, enum snapshot_list list)
{
	int err = snapshot_events__open(ring_sizes->events, list);
	struct evsel *evsel;

	evlist__for_each_entry(ring_sizes->events->lists[list], evsel) {
		if (err)
			break;

		err = snapshot_rings__attach(snapshot_ring_sizes__rings(ring_sizes, list, evsel),
					     snapshot_ring_sizes__group(ring_sizes, evsel), evsel);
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
		perf_evlist__reset_id_hash(evlist__core(ring_sizes->events->lists[list]));
}

int snapshot_ring_sizes__open(struct snapshot_ring_sizes *ring_sizes)
{
	struct snapshot_capture *capture = ring_sizes->capture;
	struct evlist *recorded = capture->evlist;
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
		for (unsigned int i = 0; !err && i < ring->nr_events; i++) {
			const struct evsel *evsel;

			evsel = snapshot_evlist__by_fd(recorded, ring->events[i]);
			err = capture->backend.ops->add_trigger(&capture->backend, evsel,
								ring->events[i]);
		}
	}
	err = err ?: snapshot_aux__map(&capture->aux, &capture->backend);
	if (capture->aux.split)
		ring_sizes->budget.aux_copies = SNAPSHOT_SPLIT_COPIES;
	if (err)
		pr_err("Cannot set up the triggers or AUX areas: %s\n", strerror(-err));
	return err;
}

/* The spare copies and the log are resident, and so part of what the process has. */
u64 snapshot_ring_sizes__all_bytes(const struct snapshot_ring_sizes *ring_sizes)
{
	struct snapshot_capture *capture = ring_sizes->capture;
	struct snapshot_budget budget = ring_sizes->budget;
	struct snapshot_sizes rest = { .side = ring_sizes->sizes.side,
				       .log = ring_sizes->sizes.log };
	u64 rings = 0, own = snapshot_memory__own(), counted;

	mutex_lock(&capture->lock);
	for (unsigned int i = 0; i < capture->nr_groups; i++)
		rings += snapshot_rings__bytes(&capture->groups[i]);
	counted = rings + rest.log + (capture->spill ? capture->kept.bytes : 0);
	mutex_unlock(&capture->lock);

	counted += capture->aux.split ? budget.aux_size * budget.nr_aux : 0;
	budget.own = own - min(own, counted);
	return rings * budget.copies + snapshot_budget__total(&budget, &rest);
}

static u64 beside_rings(const struct snapshot_ring_sizes *ring_sizes)
{
	const struct snapshot_sizes rest = {
		.side = ring_sizes->sizes.side, .log = ring_sizes->sizes.log,
	};

	return snapshot_budget__total(&ring_sizes->budget, &rest) +
	       (ring_sizes->budget.unwinds ? ring_sizes->budget.scratch : 0);
}

u64 snapshot_ring_sizes__grow_max(const struct snapshot_ring_sizes *ring_sizes)
{
	const struct snapshot_budget *budget = &ring_sizes->budget;
	u64 room = budget->limit - min(budget->limit, beside_rings(ring_sizes));

	room = min(room / budget->copies, budget->rings_max);
	return max(room, snapshot_budget__rings(budget, &ring_sizes->sizes));
}

/* A larger budget gives the log up to a quarter. */
u64 snapshot_ring_sizes__budget_for(const struct snapshot_ring_sizes *ring_sizes, u64 ring_bytes)
{
	return (ring_bytes * ring_sizes->budget.copies + beside_rings(ring_sizes) -
		2 * ring_sizes->sizes.log) / 3 * 4;
}

u64 snapshot_ring_sizes__file_max(const struct snapshot_ring_sizes *ring_sizes, bool triggers)
{
	const struct snapshot_capture *capture = ring_sizes->capture;
	const struct snapshot_budget *budget = &ring_sizes->budget;
	const unsigned int group = ring_sizes->events->switches.group;
	u64 rings = snapshot_budget__rings(budget, &ring_sizes->sizes);

	if (capture->window && !capture->spill)
		rings = snapshot_ring_sizes__grow_max(ring_sizes);
	if (group)
		rings += (u64)ring_sizes->sizes.groups[group] * budget->counts[group] *
			 (SNAPSHOT_UNPACKED_RATIO - 1);
	rings += triggers ? rings : 0;
	if (capture->share)
		rings = min(rings, capture->share * budget->counts[0] * (group ? 2 : 1));
	return rings + capture->spill_raw +
	       budget->aux_size * budget->nr_aux * (triggers && capture->aux.split ? 2 : 1) +
	       ring_sizes->sizes.log;
}

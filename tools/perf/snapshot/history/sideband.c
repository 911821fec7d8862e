// SPDX-License-Identifier: GPL-2.0
/* Where the task history comes from. */
#include <errno.h>
#include <linux/time64.h>
#include <perf/threadmap.h>

#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/namespaces.h"
#include "util/record.h"
#include "util/session.h"
#include "util/symbol_conf.h"
#include "util/synthetic-events.h"
#include "snapshot/events/configure.h"
#include "snapshot/file/template.h"
#include "snapshot/binaries/registry.h"
#include "snapshot/history/sideband.h"

/* The tracking event's trailer is the start of a stamp: all but the id. */
#define TRAILER_SIZE	offsetof(struct snapshot_stamp, id)

#define DEFAULT_PROC_MAP_PARSE_TIMEOUT	500
#define MAPS_TIMEOUT_MS			60000

#define MODULE_LOOK_NS	(5ULL * NSEC_PER_SEC)

static struct evsel *tracking(const struct snapshot_sideband *sideband)
{
	return evlist__first(sideband->events->lists[SNAPSHOT_TRACKING]);
}

static bool samples_kernel(const struct snapshot_sideband *sideband)
{
	return !evlist__exclude_kernel(sideband->events->lists[SNAPSHOT_RECORDED]);
}

static void add(struct snapshot_sideband *sideband, const union perf_event *event, size_t size,
		const struct snapshot_stamp *stamp)
{
	u64 buf[UINT16_MAX / sizeof(u64) + 1];
	union perf_event *copy = (void *)buf;

	buf[size / sizeof(u64)] = 0;
	memcpy(copy, event, size);
	copy->header.size = round_up(size, sizeof(u64));
	snapshot_registry__note(sideband->registry, copy);
	snapshot_history__add(&sideband->history, copy, stamp);
}

/*
 * Where a record's trailer begins. For these three, the kernel adds to the size the
 * trailer of each event that it has already written the record to.
 */
static size_t body_size(const union perf_event *event)
{
	const struct perf_record_text_poke_event *poke = &event->text_poke;
	const char *end;

	if (event->header.type == PERF_RECORD_KSYMBOL)
		end = strchr(event->ksymbol.name, '\0') + 1;
	else if (event->header.type == PERF_RECORD_BPF_EVENT)
		end = (const char *)(&event->bpf + 1);
	else if (event->header.type == PERF_RECORD_TEXT_POKE)
		end = (const char *)poke->bytes + poke->old_len + poke->new_len;
	else
		return event->header.size - TRAILER_SIZE;

	return round_up(end - (const char *)event, sizeof(u64));
}

static u64 tracked_time(void *arg __maybe_unused, union perf_event *event)
{
	return ((const struct snapshot_stamp *)((void *)event + body_size(event)))->time;
}

static void add_tracked(void *arg, union perf_event *event, u64 time __maybe_unused)
{
	struct snapshot_sideband *sideband = arg;
	size_t size = body_size(event);
	struct snapshot_stamp stamp = { };

	/* The drain has seen the ring full already. */
	if (event->header.type == PERF_RECORD_LOST)
		return;

	if (event->header.type == PERF_RECORD_BPF_EVENT && samples_kernel(sideband))
		snapshot_bpf_info__update(&sideband->bpf, &event->bpf);
	memcpy(&stamp, (void *)event + size, TRAILER_SIZE);
	add(sideband, event, size, &stamp);
}

static u64 no_time(void *arg __maybe_unused, union perf_event *event __maybe_unused)
{
	return 0;
}

/* ITRACE_START and the like, which a trace unit writes to the ring of its area. */
static void add_from_unit(void *arg, union perf_event *event, u64 time __maybe_unused)
{
	struct snapshot_sideband *sideband = arg;
	struct evlist *evlist = sideband->events->lists[SNAPSHOT_RECORDED];
	struct evsel *evsel = evlist__event2evsel(evlist, event);
	struct snapshot_stamp stamp;

	if (evsel && event->header.type != PERF_RECORD_SAMPLE &&
	    !snapshot_record__stamp(evlist, event, &stamp))
		add(sideband, event, event->header.size - evsel__id_hdr_size(evsel), &stamp);
}

static int add_scanned(const struct perf_tool *tool, union perf_event *event,
		       struct perf_sample *sample, struct machine *machine);

static void scan_mappings(struct snapshot_sideband *sideband, pid_t pid, pid_t tid)
{
	union perf_event event;

	if (sideband->mapped_pid != (u32)pid)
		perf_event__synthesize_mmap_events(&sideband->tool, &event, tid, pid, add_scanned,
						   &sideband->machine,
						   tracking(sideband)->core.attr.mmap_data);
}

/* The tool is not always ours: for BPF programs it is the session's. */
static int add_scanned(const struct perf_tool *tool __maybe_unused, union perf_event *event,
		       struct perf_sample *sample __maybe_unused, struct machine *machine)
{
	struct snapshot_sideband *sideband = container_of(machine, typeof(*sideband), machine);
	struct snapshot_stamp stamp = { .time = sideband->scan_time };

	add(sideband, event, event->header.size, &stamp);
	if (event->header.type == PERF_RECORD_MMAP2)
		sideband->mapped_pid = event->mmap2.pid;

	/* A main thread that has exited shows no mappings, but any other thread does. */
	if (event->header.type == PERF_RECORD_COMM && event->comm.tid != event->comm.pid)
		scan_mappings(sideband, event->comm.pid, event->comm.tid);
	return 0;
}

/* Unlike perf_event__synthesize_thread_map(), this goes on past a thread that is gone. */
static void scan_targets(struct snapshot_sideband *sideband)
{
	struct perf_thread_map *threads = tracking(sideband)->core.threads;
	struct machine *machine = &sideband->machine;
	union perf_event event;

	for (int i = 0; i < perf_thread_map__nr(threads); i++) {
		pid_t tid = perf_thread_map__pid(threads, i);
		pid_t pid = perf_event__synthesize_comm(&sideband->tool, &event, tid, add_scanned,
							machine);

		if (pid < 0)
			continue;

		perf_event__synthesize_namespaces(&sideband->tool, &event, tid, pid, add_scanned,
						  machine);
		scan_mappings(sideband, pid, tid);
	}
}

/* Later on there is no telling which tasks descend from the targets, so all are read. */
static void scan(struct snapshot_sideband *sideband, u64 time)
{
	const struct perf_event_attr *attr = &tracking(sideband)->core.attr;

	sideband->scan_time = time;
	sideband->mapped_pid = 0;
	if (attr->inherit && !time)
		scan_targets(sideband);
	else
		perf_event__synthesize_threads(&sideband->tool, add_scanned, &sideband->machine,
					       /*needs_mmap=*/true, attr->mmap_data, 1);

	perf_event__synthesize_cgroups(&sideband->tool, add_scanned, &sideband->machine);
	snapshot_bpf_info__clear(&sideband->bpf);
	if (samples_kernel(sideband))
		perf_event__synthesize_bpf_events(sideband->template->session, add_scanned,
						  &sideband->machine, sideband->opts);
}

static void drain_rings(struct snapshot_sideband *sideband)
	EXCLUSIVE_LOCKS_REQUIRED(sideband->lock)
{
	if (snapshot_rings__read_forward(&sideband->rings, &sideband->reader))
		sideband->history.damaged = true;
	snapshot_rings__read_forward(sideband->aux_rings, &sideband->aux_reader);
}

/*
 * The scan is dated to before it began, so the changes that it raced with are
 * applied on top of it. Until it has ended that can be wrong, so the hole lasts.
 */
static void resync(struct snapshot_sideband *sideband, u64 lost_since)
	EXCLUSIVE_LOCKS_REQUIRED(sideband->lock)
{
	struct snapshot_history *history = &sideband->history;
	u64 start = snapshot_clock__now(sideband->rings.clock);

	pr_debug("snapshot: task records were lost; reading /proc again\n");
	drain_rings(sideband);
	history->damaged = false;
	snapshot_history__restart(history, start);
	scan(sideband, start);
	snapshot_history__add_hole(history, lost_since, snapshot_clock__now(sideband->rings.clock));
}

static void catch_up(struct snapshot_sideband *sideband)
	EXCLUSIVE_LOCKS_REQUIRED(sideband->lock)
{
	drain_rings(sideband);
	if (sideband->history.damaged)
		resync(sideband, 0);
	else if (sideband->reader.lost)
		resync(sideband, sideband->reader.lost_since);
}

static void look_at_modules(struct snapshot_sideband *sideband, bool at_once)
{
	struct snapshot_known *known = &sideband->history.known;
	u64 now = snapshot_clock__now(sideband->rings.clock);

	if (sideband->next_module_look == UINT64_MAX ||
	    (!at_once && now < sideband->next_module_look))
		return;

	sideband->next_module_look = now + MODULE_LOOK_NS;
	if (snapshot_kernel_modules__look(&sideband->modules) == SNAPSHOT_MODULES_REUSED)
		known->since = max(known->since, now);
}

static void walk_history(void *history, snapshot_entry_fn fn, void *arg)
{
	snapshot_history__replay(history, NULL, UINT64_MAX, fn, arg);
}

void snapshot_sideband__drain(struct snapshot_sideband *sideband, u64 fold_before)
{
	mutex_lock(&sideband->lock);
	catch_up(sideband);
	look_at_modules(sideband, false);
	snapshot_history__fold(&sideband->history, fold_before);
	snapshot_registry__sweep(sideband->registry, walk_history, &sideband->history);
	mutex_unlock(&sideband->lock);
}

void snapshot_sideband__add_ring(struct snapshot_sideband *sideband, struct snapshot_ring *ring)
{
	mutex_lock(&sideband->lock);
	snapshot_rings__add(&sideband->rings, ring);
	mutex_unlock(&sideband->lock);
}

void snapshot_sideband__resync(struct snapshot_sideband *sideband, u64 lost_since)
{
	mutex_lock(&sideband->lock);
	catch_up(sideband);
	resync(sideband, lost_since);
	mutex_unlock(&sideband->lock);
}

static int refresh_bpf_features(struct snapshot_sideband *sideband)
{
	int err;

	if (!sideband->bpf.changed)
		return 0;

	err = snapshot_template__refresh(sideband->template, HEADER_BPF_PROG_INFO) ?:
	      snapshot_template__refresh(sideband->template, HEADER_BPF_BTF);
	sideband->bpf.changed = err;
	return err;
}

int snapshot_sideband__replay(struct snapshot_sideband *sideband, struct snapshot_replay *replay)
{
	int err;

	mutex_lock(&sideband->lock);
	catch_up(sideband);
	look_at_modules(sideband, true);
	err = refresh_bpf_features(sideband) ?:
	      snapshot_kernel_modules__replay(&sideband->modules, replay->fn, replay->arg) ?:
	      snapshot_history__replay(&sideband->history, replay->sampled, replay->until,
				       replay->fn, replay->arg);
	replay->known = sideband->history.known;
	replay->dropped_maps = sideband->history.tasks.dropped_maps;
	mutex_unlock(&sideband->lock);
	return err;
}

int snapshot_sideband__init(struct snapshot_sideband *sideband, const struct snapshot_clock *clock,
			    const struct snapshot_events *events, struct record_opts *opts,
			    struct snapshot_rings *aux_rings, struct snapshot_registry *registry)
{
	*sideband = (struct snapshot_sideband){
		.aux_rings = aux_rings,
		.reader = { .time = tracked_time, .record = add_tracked, .arg = sideband },
		.aux_reader = { .time = no_time, .record = add_from_unit, .arg = sideband },
		.events = events,
		.opts = opts,
		.registry = registry,
	};
	mutex_init(&sideband->lock);
	snapshot_kernel_modules__init(&sideband->modules);
	perf_tool__init(&sideband->tool, /*ordered_events=*/false);
	sideband->tool.namespace_events = opts->record_namespaces;
	sideband->tool.cgroup_events = opts->record_cgroup;

	/* A machine of its own, whose records have no trailer. */
	return machine__init(&sideband->machine, "", HOST_KERNEL_ID) ?:
	       snapshot_rings__init(&sideband->rings, clock, /*backward=*/false);
}

int snapshot_sideband__start(struct snapshot_sideband *sideband, struct snapshot_template *template,
			     size_t log_size)
{
	int err;

	if (!nsinfo__is_in_root_namespace()) {
		pr_err("/proc is of another pid namespace; mount this one's (unshare --mount-proc)\n");
		return -EPERM;
	}

	/* The limit also runs while we open the mapped files, and a cut map is for ever. */
	if (proc_map_timeout == DEFAULT_PROC_MAP_PARSE_TIMEOUT)
		proc_map_timeout = MAPS_TIMEOUT_MS;

	sideband->template = template;
	sideband->bpf.env = &template->session->header.env;
	sideband->reader.previous = snapshot_clock__now(sideband->rings.clock);
	err = snapshot_history__init(&sideband->history, log_size);
	if (err)
		return err;

	scan(sideband, 0);
	sideband->modules.build_ids = sideband->registry->build_ids;
	if (!samples_kernel(sideband) || symbol_conf.kptr_restrict)
		sideband->next_module_look = UINT64_MAX;
	look_at_modules(sideband, true);
	return 0;
}

void snapshot_sideband__exit(struct snapshot_sideband *sideband)
{
	if (!sideband->events)
		return;

	if (sideband->template)
		snapshot_history__exit(&sideband->history);
	snapshot_kernel_modules__exit(&sideband->modules);
	snapshot_rings__exit(&sideband->rings);
	machine__exit(&sideband->machine);
	mutex_destroy(&sideband->lock);
}

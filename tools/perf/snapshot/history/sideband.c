// SPDX-License-Identifier: GPL-2.0
/* Where the task history comes from. */
#include <errno.h>
#include <sys/mman.h>
#include <linux/time64.h>

#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/map.h"
#include "util/namespaces.h"
#include "util/record.h"
#include "util/session.h"
#include "util/symbol_conf.h"
#include "util/synthetic-events.h"
#include "snapshot/events/configure.h"
#include "snapshot/file/template.h"
#include "snapshot/binaries/registry.h"
#include "snapshot/history/sideband.h"
#include "snapshot/history/unit-log.h"

#define DEFAULT_PROC_MAP_PARSE_TIMEOUT	500
#define MAPS_TIMEOUT_MS			60000

#define MODULE_LOOK_NS	(5ULL * NSEC_PER_SEC)
#define START_DRAIN_NS	(10 * NSEC_PER_MSEC)
#define START_HANGS_NS	(2ULL * NSEC_PER_SEC)

static bool samples_kernel(const struct snapshot_sideband *sideband)
{
	return !evlist__exclude_kernel(sideband->events->lists[SNAPSHOT_RECORDED]);
}

/* An unwinder reads the tables and the data of programs, which are mapped privately. */
static bool is_needless(const struct snapshot_sideband *sideband, const union perf_event *event)
{
	const struct perf_record_mmap2 *mmap2 = &event->mmap2;

	return sideband->events->data_only_to_unwind && event->header.type == PERF_RECORD_MMAP2 &&
	       (event->header.misc & PERF_RECORD_MISC_MMAP_DATA) &&
	       (mmap2->filename[0] != '/' || is_anon_memory(mmap2->filename) ||
		(mmap2->flags & MAP_SHARED));
}

static void add(struct snapshot_sideband *sideband, const union perf_event *event, size_t size,
		const struct snapshot_stamp *stamp)
{
	u64 buf[UINT16_MAX / sizeof(u64) + 1];
	union perf_event *copy = (void *)buf;

	if (is_needless(sideband, event))
		return;

	/* The size is rounded up below, and the padding must not be stale stack. */
	buf[size / sizeof(u64)] = 0;
	memcpy(copy, event, size);
	copy->header.size = round_up(size, sizeof(u64));
	snapshot_registry__note(sideband->registry, copy, sideband->rings.clock, stamp->time);
	snapshot_history__add(&sideband->history, copy, stamp);
	if (!sideband->is_old)
		snapshot_scan__see(&sideband->scan, copy, stamp);
}

/*
 * Where a record's trailer begins. For these three, the kernel adds to the size the
 * trailer of each event that it has already written the record to.
 */
size_t snapshot_tracked__body_size(const union perf_event *event)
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
		return event->header.size - SNAPSHOT_TRAILER_SIZE;

	return round_up(end - (const char *)event, sizeof(u64));
}

static u64 tracked_time(void *arg __maybe_unused, union perf_event *event)
{
	const struct snapshot_stamp *stamp = (void *)event + snapshot_tracked__body_size(event);

	return stamp->time;
}

static void add_tracked(void *arg, union perf_event *event, u64 time __maybe_unused)
{
	struct snapshot_sideband *sideband = arg;
	size_t size = snapshot_tracked__body_size(event);
	struct snapshot_stamp stamp = { };

	/* The drain has seen the ring full already. */
	if (event->header.type == PERF_RECORD_LOST)
		return;

	if (event->header.type == PERF_RECORD_BPF_EVENT && samples_kernel(sideband) &&
	    !sideband->is_old)
		snapshot_bpf_info__update(&sideband->bpf, &event->bpf);
	memcpy(&stamp, (void *)event + size, SNAPSHOT_TRAILER_SIZE);
	add(sideband, event, size, &stamp);
}

/* ITRACE_START and the like, which a trace unit writes to the ring of its area. */
static void add_from_unit(struct snapshot_sideband *sideband)
{
	struct evlist *evlist = sideband->events->lists[SNAPSHOT_RECORDED];
	struct strbuf records = snapshot_unit_log__others(sideband->unit_log);
	const struct snapshot_window window = { .data = records.buf, .len = records.len };
	struct snapshot_stamp stamp;
	union perf_event *event;

	snapshot_window__for_each(&window, event) {
		struct evsel *evsel = evlist__event2evsel(evlist, event);

		if (evsel && !snapshot_record__stamp(evlist, event, &stamp))
			add(sideband, event, event->header.size - evsel__id_hdr_size(evsel),
			    &stamp);
	}
	strbuf_release(&records);
}

void snapshot_sideband__add_scanned(struct snapshot_sideband *sideband, u64 time)
{
	const struct strbuf *records = &sideband->scan.proc.records;
	const struct snapshot_stamp stamp = { .time = time };
	union perf_event *event;

	for (size_t at = 0; at < records->len; at += event->header.size) {
		event = (void *)records->buf + at;
		if (is_needless(sideband, event))
			continue;

		snapshot_registry__note(sideband->registry, event, sideband->rings.clock, time);
		snapshot_history__add(&sideband->history, event, &stamp);
	}
}

void snapshot_sideband__scan_kernel(struct snapshot_sideband *sideband)
{
	struct snapshot_proc *proc = &sideband->scan.proc;
	u64 now = snapshot_clock__now(sideband->rings.clock);

	proc->records.len = 0;
	perf_event__synthesize_cgroups(&proc->tool, snapshot_proc__keep, &proc->machine);
	snapshot_bpf_info__clear(&sideband->bpf);
	if (samples_kernel(sideband))
		perf_event__synthesize_bpf_events(sideband->template->session, snapshot_proc__keep,
						  &proc->machine, sideband->opts);
	snapshot_sideband__add_scanned(sideband, now);
}

static void lose(struct snapshot_sideband *sideband, u64 since)
{
	struct snapshot_notice lost = { .time = since };
	u64 now = snapshot_clock__now(sideband->rings.clock);

	sideband->history.damaged = false;
	snapshot_history__notice(&sideband->history, SNAPSHOT_ENTRY_LOST, &lost, now);
	if (!sideband->is_old)
		snapshot_scan__again(&sideband->scan, now);
}

void snapshot_sideband__catch_up(struct snapshot_sideband *sideband)
{
	struct snapshot_forward_reader *reader = &sideband->reader;
	int err = snapshot_rings__read_forward(&sideband->rings, reader);

	if (!sideband->is_old)
		add_from_unit(sideband);
	if (!err && !sideband->history.damaged && !reader->lost)
		return;

	pr_debug("snapshot: task records were lost; reading /proc again\n");
	lose(sideband, sideband->history.damaged ? 0 : err ? reader->previous : reader->lost_since);
}

static void look_at_modules(struct snapshot_sideband *sideband, bool at_once)
{
	u64 now = snapshot_clock__now(sideband->rings.clock);

	if (sideband->next_module_look == UINT64_MAX ||
	    (!at_once && now < sideband->next_module_look))
		return;

	sideband->next_module_look = now + sideband->module_look_ns;
	snapshot_kernel_modules__look(&sideband->modules, now);
}

static void walk_history(void *history, snapshot_entry_fn fn, void *arg)
{
	snapshot_history__walk(history, fn, arg);
}

void snapshot_sideband__drain(struct snapshot_sideband *sideband, u64 fold_before)
{
	mutex_lock(&sideband->lock);
	snapshot_sideband__catch_up(sideband);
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
	snapshot_sideband__catch_up(sideband);
	lose(sideband, lost_since);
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
	snapshot_sideband__catch_up(sideband);
	look_at_modules(sideband, true);
	err = refresh_bpf_features(sideband) ?:
	      snapshot_kernel_modules__replay(&sideband->modules, replay->fn, replay->arg) ?:
	      snapshot_kernel_modules__reused(&sideband->modules, &replay->reused) ?:
	      snapshot_history__replay(&sideband->history, replay);
	mutex_unlock(&sideband->lock);
	return err;
}

static int init(struct snapshot_sideband *sideband, const struct snapshot_clock *clock,
		const struct snapshot_events *events, struct snapshot_registry *registry)
{
	*sideband = (struct snapshot_sideband){
		.module_look_ns = MODULE_LOOK_NS,
		.reader = { .time = tracked_time, .record = add_tracked, .arg = sideband },
		.events = events,
		.registry = registry,
	};
	snapshot_mutex__init(&sideband->lock);
	snapshot_kernel_modules__init(&sideband->modules);
	return snapshot_rings__init(&sideband->rings, clock, /*backward=*/false);
}

int snapshot_sideband__init(struct snapshot_sideband *sideband, const struct snapshot_clock *clock,
			    const struct snapshot_events *events, struct record_opts *opts,
			    struct snapshot_unit_log *unit_log, struct snapshot_registry *registry)
{
	const int err = init(sideband, clock, events, registry);

	sideband->unit_log = unit_log;
	sideband->opts = opts;
	return snapshot_scan__init(sideband) ?: err;
}

int snapshot_sideband__init_old(struct snapshot_sideband *sideband,
				const struct snapshot_clock *clock,
				const struct snapshot_events *events,
				struct snapshot_registry *registry,
				struct snapshot_template *template, size_t log_size)
{
	const int err = init(sideband, clock, events, registry);

	sideband->is_old = true;
	sideband->next_module_look = UINT64_MAX;
	sideband->template = template;
	return snapshot_history__init(&sideband->history, log_size) ?: err;
}

/* At first nothing is known, just as after a loss. A process that hangs is left for later. */
static void read_first_tasks(struct snapshot_sideband *sideband)
{
	struct snapshot_progress progress = { };

	mutex_lock(&sideband->lock);
	snapshot_sideband__catch_up(sideband);
	lose(sideband, 0);
	mutex_unlock(&sideband->lock);

	pthread_getcpuclockid(sideband->scan.thread.handle, &progress.clock);
	while (!snapshot_sleep(sideband->scan.done_fd, START_DRAIN_NS) &&
	       snapshot_progress__stalled(&progress, /*busy=*/true) < START_HANGS_NS) {
		snapshot_sideband__drain(sideband, 0);
		snapshot_registry__poll(sideband->registry);
	}
	snapshot_sideband__drain(sideband, snapshot_clock__now(sideband->rings.clock));
}

int snapshot_sideband__start(struct snapshot_sideband *sideband, struct snapshot_template *template,
			     size_t log_size)
{
	int err;

	if (!nsinfo__is_in_root_namespace()) {
		pr_err("/proc is of another pid namespace; mount this one's (unshare --mount-proc)\n");
		return -EPERM;
	}

	/* Mappings that perf's short default timeout cuts off would stay missing. */
	if (proc_map_timeout == DEFAULT_PROC_MAP_PARSE_TIMEOUT)
		proc_map_timeout = MAPS_TIMEOUT_MS;

	sideband->template = template;
	sideband->bpf.env = &template->session->header.env;
	sideband->reader.previous = snapshot_clock__now(sideband->rings.clock);
	err = snapshot_history__init(&sideband->history, log_size);
	if (err)
		return err;

	sideband->modules.build_ids = sideband->registry->build_ids;
	if (!samples_kernel(sideband) || symbol_conf.kptr_restrict)
		sideband->next_module_look = UINT64_MAX;
	look_at_modules(sideband, true);
	read_first_tasks(sideband);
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
	if (!sideband->is_old)
		snapshot_scan__exit(&sideband->scan);
	mutex_destroy(&sideband->lock);
}

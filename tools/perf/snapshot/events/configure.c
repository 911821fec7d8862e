// SPDX-License-Identifier: GPL-2.0
/* Configuring the recorder's events. */
#include <errno.h>
#include <stdlib.h>
#include <api/fs/fs.h>
#include <internal/lib.h>
#include <perf/cpumap.h>
#include <perf/threadmap.h>
#include <linux/string.h>

#include "util/callchain.h"
#include "util/cgroup.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/evsel_config.h"
#include "util/intlist.h"
#include "util/namespaces.h"
#include "util/perf_api_probe.h"
#include "util/pmus.h"
#include "util/record.h"
#include "util/stat.h"
#include "util/strbuf.h"
#include "util/thread_map.h"
#include "util/util.h"
#include "snapshot/events/plan.h"
#include "snapshot/events/anchor.h"
#include "snapshot/events/configure.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/events/stack-copy.h"
#include "snapshot/events/stamp.h"

/* How long a default ring is to hold a busy CPU's largest samples. */
#define CALLCHAIN_SECONDS	5
#define STACK_SECONDS		1
#define RATE_MIN		49

#define SWITCHES_MIN		(128 * 1024)

#define FATAL_STACK_SIZE	(16 * 1024)

#ifndef UNWINDER_NEEDS_DATA_MAPPINGS
#define UNWINDER_NEEDS_DATA_MAPPINGS	false
#endif

static char *read_cpu_file(const char *name)
{
	char *text;
	size_t len;

	if (sysfs__read_str(name, &text, &len))
		return NULL;

	text[strcspn(text, "\n")] = '\0';
	return text;
}

/*
 * A task's event can be opened on a CPU that is offline, and works once that is
 * not. Siblings that are off along with SMT would double the cost, for nothing.
 */
static struct perf_cpu_map *present_cpus(void)
{
	char *smt = read_cpu_file("devices/system/cpu/smt/control");
	char *present = read_cpu_file("devices/system/cpu/present");
	struct perf_cpu_map *cpus = NULL;

	if (present && !(smt && strstr(smt, "off")))
		cpus = perf_cpu_map__new(present);
	free(present);
	free(smt);
	return cpus ?: perf_cpu_map__new_online_cpus();
}

/* libperf keeps an event to its PMU's CPUs, and takes a software PMU's to be those online. */
static void set_maps(struct evlist *evlist, struct perf_cpu_map *cpus,
		     struct perf_thread_map *threads)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->core.is_pmu_core || evsel->core.requires_cpu || evsel->core.system_wide)
			continue;

		perf_cpu_map__put(evsel->core.pmu_cpus);
		evsel->core.pmu_cpus = perf_cpu_map__get(cpus);
		perf_cpu_map__put(evsel->core.cpus);
		evsel->core.cpus = NULL;
	}
	perf_evlist__set_maps(evlist__core(evlist), cpus, threads);
}

/* Each list needs its own: opening an event takes the threads that are gone out of it. */
static struct perf_thread_map *copy_threads(struct perf_thread_map *threads)
{
	int nr = perf_thread_map__nr(threads);
	struct perf_thread_map *copy = perf_thread_map__new_array(nr, NULL);

	for (int i = 0; copy && i < nr; i++)
		perf_thread_map__set_pid(copy, i, perf_thread_map__pid(threads, i));
	return copy;
}

/* Every thread of the processes that @threads are in: any of them can map a library. */
static struct perf_thread_map *whole_processes(struct perf_thread_map *threads)
{
	struct intlist *seen = intlist__new(NULL);
	struct strbuf pids = STRBUF_INIT;
	struct perf_thread_map *result;

	for (int i = 0; i < perf_thread_map__nr(threads); i++) {
		struct nsinfo *nsi = nsinfo__new(perf_thread_map__pid(threads, i));

		if (nsi && seen && !intlist__add(seen, nsinfo__tgid(nsi)))
			strbuf_addf(&pids, "%s%d", pids.len ? "," : "", nsinfo__tgid(nsi));
		nsinfo__put(nsi);
	}
	result = pids.len ? thread_map__new_str(pids.buf, NULL, false) : NULL;
	strbuf_release(&pids);
	intlist__delete(seen);
	return result ?: copy_threads(threads);
}

/* Sideband that upstream's code asked of the recorded events moves to @to. */
static void take_sideband(struct perf_event_attr *to, struct perf_event_attr *from)
{
	to->mmap |= from->mmap;
	to->mmap2 |= from->mmap2;
	to->mmap_data |= from->mmap_data;
	to->comm |= from->comm;
	to->comm_exec |= from->comm_exec;
	to->task |= from->task;
	to->namespaces |= from->namespaces;
	to->cgroup |= from->cgroup;
	to->ksymbol |= from->ksymbol;
	to->bpf_event |= from->bpf_event;
	to->text_poke |= from->text_poke;

	from->mmap = 0;
	from->mmap2 = 0;
	from->mmap_data = 0;
	from->build_id = 0;
	from->comm = 0;
	from->comm_exec = 0;
	from->task = 0;
	from->namespaces = 0;
	from->cgroup = 0;
	from->ksymbol = 0;
	from->bpf_event = 0;
	from->text_poke = 0;
}

/* --call-graph dwarf may have asked every event for data addresses. */
static bool has_data_addresses(struct evsel *evsel)
{
	return (evsel->core.attr.sample_type & PERF_SAMPLE_ADDR) && !evsel__is_clock(evsel) &&
	       !snapshot_evsel_info(evsel)->packed &&
	       !evsel__is_dummy_event(evsel) && evsel->core.attr.type != PERF_TYPE_TRACEPOINT;
}

/* Data mappings are costly and libdw does without, so only a user's own call graphs get them. */
static bool needs_data_mappings(const struct evsel *evsel)
{
	const struct snapshot_evsel_info *info = snapshot_evsel_info(evsel);

	return (evsel->core.attr.sample_type & PERF_SAMPLE_STACK_USER) && !info->unwound &&
	       (UNWINDER_NEEDS_DATA_MAPPINGS || !info->trigger);
}

/*
 * The tracking event is in no file and is never disabled. Whatever the target,
 * it sees every CPU, and every thread and child of the tasks that are recorded.
 */
static int add_tracking(struct snapshot_events *events, const struct snapshot_clock *clock,
			bool build_ids)
{
	struct evlist *recorded = events->lists[SNAPSHOT_RECORDED];
	bool unwinds = false, addresses = false, everyone = target__has_cpu(events->target);
	struct perf_thread_map *threads;
	struct perf_event_attr attr;
	struct perf_cpu_map *cpus;
	struct evsel *evsel;

	snapshot_clock__dummy(clock, &attr);
	evlist__for_each_entry(recorded, evsel) {
		take_sideband(&attr, &evsel->core.attr);
		unwinds |= needs_data_mappings(evsel);
		everyone |= snapshot_evsel_info(evsel)->role &&
			    snapshot_evsel_info(evsel)->anywhere;
		addresses |= has_data_addresses(evsel);
	}
	attr.mmap_data |= unwinds;
	events->data_only_to_unwind = unwinds && !addresses;
	attr.build_id = build_ids && perf_can_record_build_id();
	attr.sample_id_all = 1;
	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
	attr.inherit = !everyone && !attr.text_poke;

	evsel = evsel__new(&attr);
	if (!evsel)
		return -ENOMEM;

	evsel->ignore_missing_thread = true;
	evlist__add(events->lists[SNAPSHOT_TRACKING], evsel);
	if (!attr.inherit)
		threads = perf_thread_map__new_dummy();
	else if (events->target->tid && !events->target->pid)
		threads = whole_processes(evlist__core(recorded)->threads);
	else
		threads = copy_threads(evlist__core(recorded)->threads);
	cpus = attr.inherit ? present_cpus() : perf_cpu_map__new_online_cpus();

	if (threads && cpus)
		set_maps(events->lists[SNAPSHOT_TRACKING], cpus, threads);
	perf_cpu_map__put(cpus);
	perf_thread_map__put(threads);
	return evsel->core.threads ? 0 : -ENOMEM;
}

static bool has_own_rate(struct evsel *evsel)
{
	return evsel__get_config_term(evsel, PERIOD) || evsel__get_config_term(evsel, FREQ);
}

/*
 * A trigger's sample has the victim's stack. Few programs have frame pointers, so the end
 * of a process is worth a copy of its stack. Other triggers may come in storms.
 */
static void add_stack(struct evsel *evsel, struct record_opts *opts)
{
	struct callchain_param param = callchain_param;

	if (evsel__has_callchain(evsel) || evsel__is_function_event(evsel))
		return;

	param.enabled = true;
	param.record_mode = CALLCHAIN_FP;

	/* Where we cannot unwind a crash's stack ourselves, a reader may be able to. */
	if (snapshot_evsel_info(evsel)->fatal && !snapshot_unwind_regs() &&
	    snapshot_arch__host()->stack_pointer_reg) {
		param.record_mode = CALLCHAIN_DWARF;
		param.dump_size = FATAL_STACK_SIZE;
	}
	evsel__config_callchain(evsel, opts, &param);
}

/* -F and -c are for what is recorded. A trigger fires on each hit, or as its terms say. */
static void configure_trigger(struct evsel *evsel, struct record_opts *opts)
{
	const struct snapshot_evsel_info *info = snapshot_evsel_info(evsel);
	struct perf_event_attr *attr = &evsel->core.attr;

	if (!has_own_rate(evsel)) {
		attr->freq = 0;
		attr->sample_period = 1;
	}
	/* A trigger's samples are read as they come, so its rings run forward. */
	attr->write_backward = 0;

	if (info->timed) {
		attr->sample_type = SNAPSHOT_PLAIN_SAMPLE_TYPE;
		if (info->raw && attr->type == PERF_TYPE_TRACEPOINT)
			attr->sample_type |= PERF_SAMPLE_RAW;
		if (info->traps) {
			attr->sample_type |= PERF_SAMPLE_REGS_USER;
			attr->sample_regs_user = snapshot_arch__host()->pc_reg;
		}
		evsel->sample_size = __evsel__sample_size(attr->sample_type);
		evsel__calc_id_pos(evsel);
		attr->disabled = evsel__is_group_leader(evsel);
		attr->enable_on_exec = target__none(&opts->target);
	} else {
		add_stack(evsel, opts);
		attr->watermark = 0;
		attr->wakeup_events = 1;
	}

	if (info->anywhere) {
		attr->inherit = 0;
		attr->disabled = 1;
		attr->enable_on_exec = 0;
	}
}

/*
 * The trigger thread needs task records in its own rings. One event gives them: the first
 * that is of the whole machine, or else the first that is on all CPUs and has no probes.
 * Probes may be retired, so failing that, each gives them.
 */
static void track_in(struct evlist *evlist, bool execs)
{
	struct evsel *evsel, *chosen = NULL;

	evlist__for_each_entry(evlist, evsel) {
		const struct snapshot_evsel_info *info = snapshot_evsel_info(evsel);

		if (info->trigger && !info->probe && (info->all_cpus || !info->timed) &&
		    (!chosen || info->anywhere > snapshot_evsel_info(chosen)->anywhere))
			chosen = evsel;
	}

	evlist__for_each_entry(evlist, evsel) {
		if (chosen ? evsel != chosen : !snapshot_evsel_info(evsel)->trigger)
			continue;

		evsel->core.attr.task = 1;
		evsel->core.attr.comm = execs;
		evsel->core.attr.comm_exec = execs;
	}
}

static bool needs_members(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (snapshot_evsel_info(evsel)->anywhere || snapshot_evsel_info(evsel)->probe)
			return true;
	}
	return false;
}

static void track_for_triggers(struct snapshot_events *events,
			       const struct snapshot_options *options)
{
	struct evlist *timed = events->lists[SNAPSHOT_TIMED];

	/* To tell the tasks that are watched from the children of --snapshot-exec, or from all. */
	if (target__has_cpu(events->target) ? options->exec || options->stalls :
					      needs_members(events->lists[SNAPSHOT_RECORDED]))
		track_in(events->lists[SNAPSHOT_RECORDED], /*execs=*/false);

	/* A thread that exits or execs owes no END. */
	track_in(timed, /*execs=*/true);
	if (!evlist__empty(timed))
		evlist__set_id_pos(timed);
}

/* Triggers follow the target, and the cgroup of the first event that is recorded. */
static int add_triggers(struct snapshot_events *events, struct record_opts *opts,
			const struct snapshot_options *options)
{
	struct evlist *recorded = events->lists[SNAPSHOT_RECORDED];
	struct evlist *timed = events->lists[SNAPSHOT_TIMED];
	struct perf_thread_map *threads = copy_threads(evlist__core(recorded)->threads);
	struct evsel *evsel, *next;

	if (!threads)
		return -ENOMEM;

	evlist__core(timed)->has_user_cpus = evlist__core(recorded)->has_user_cpus;
	perf_evlist__set_maps(evlist__core(timed), evlist__core(recorded)->user_requested_cpus,
			      threads);
	perf_thread_map__put(threads);

	evlist__for_each_entry_safe(options->trigger_events, next, evsel) {
		const struct snapshot_evsel_info *info = snapshot_evsel_info(evsel);

		if (info->anywhere) {
			cgroup__put(evsel->cgrp);
			evsel->cgrp = NULL;
		} else if (!evsel->cgrp) {
			evsel->cgrp = cgroup__get(evlist__first(recorded)->cgrp);
		}

		/* The triggers' samples are of other types than those that are recorded. */
		opts->sample_identifier = true;
		evsel->core.system_wide = info->anywhere ||
					  (opts->target.cpu_list && info->all_cpus);
		evlist__remove(options->trigger_events, evsel);
		evlist__add(info->timed ? timed : recorded, evsel);
		evsel->tracking = false;
	}

	opts->sample_identifier |= options->stalls;
	evlist__config(recorded, opts, &callchain_param);
	events->inherits = evlist__first(recorded)->core.attr.inherit;
	evlist__for_each_entry(timed, evsel) {
		evsel->no_aux_samples = true;
		evsel__config(evsel, opts, NULL);
	}
	return 0;
}

/* A CPU's trace is of no use without its switches, so no sample may push those out. */
static void set_switches_apart(struct evlist *evlist, struct record_opts *opts,
			       struct snapshot_plan *plan)
{
	const u64 aux_size = (u64)opts->auxtrace_mmap_pages * page_size;
	struct snapshot_evsel_info *info = NULL;
	bool shared = false;
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (!info && evsel__is_dummy_event(evsel) && evsel->core.attr.context_switch)
			info = snapshot_evsel_info__findnew(evsel);
		shared |= snapshot_evsel__is_recorded(evsel) &&
			  !snapshot_evsel_info(evsel)->group && !evsel->needs_auxtrace_mmap;
	}
	if (!info || info->group || !shared)
		return;

	info->group = snapshot_plan__add_group(plan, max(aux_size / 4, (u64)SWITCHES_MIN));
}

static void use_present_cpus(struct evlist *evlist, struct target *target)
{
	struct perf_cpu_map *cpus;

	if (target__has_cpu(target) || target->per_thread)
		return;

	cpus = present_cpus();
	if (cpus && !perf_cpu_map__equal(cpus, evlist__core(evlist)->user_requested_cpus))
		set_maps(evlist, cpus, evlist__core(evlist)->threads);
	perf_cpu_map__put(cpus);
}

int snapshot_events__configure(struct snapshot_events *events, struct evlist *evlist,
			       struct record_opts *opts, const struct snapshot_options *options,
			       struct snapshot_plan *plan, const struct snapshot_clock *clock)
{
	struct evsel *evsel;
	int list, err;

	*events = (struct snapshot_events){
		.lists = { evlist__new(), evlist, evlist__new() },
		.target = &opts->target,
		.anchors = STRBUF_INIT,
	};
	if (!events->lists[SNAPSHOT_TRACKING] || !events->lists[SNAPSHOT_TIMED])
		return -ENOMEM;

	/* Switch records come from the first event, which must then see all CPUs. */
	if (opts->record_switch_events && perf_pmus__num_core_pmus() > 1 &&
	    !evlist__findnew_tracking_event(evlist, false))
		return -ENOMEM;

	if (!opts->full_auxtrace)
		use_present_cpus(evlist, &opts->target);
	opts->sample_cpu |= !opts->target.per_thread;
	evlist__uniquify_evsel_names(evlist, &stat_config);
	err = add_triggers(events, opts, options);
	if (err)
		return err;

	snapshot_events__for_each(events, list, evsel) {
		if (evsel->core.attr.defer_callchain) {
			pr_err("-S cannot defer call graphs: the user part is a later record, which a snapshot may lack.\n"
			       "Give --call-graph fp.\n");
			return -EINVAL;
		}

		/* The kernel's part is only the way in or out, and is dearer than all the rest. */
		if (strstarts(evsel__name(evsel), "raw_syscalls:") &&
		    evsel__has_callchain(evsel) && !evsel->core.attr.exclude_callchain_user)
			evsel->core.attr.exclude_callchain_kernel = 1;

		/* An AUX area needs a control page that can be written. */
		evsel->core.attr.write_backward = !evsel->needs_auxtrace_mmap;
		if (snapshot_evsel_info(evsel)->trigger)
			configure_trigger(evsel, opts);
		if (snapshot_evsel_info(evsel)->role)
			err = err ?: snapshot_stall_profile__configure(evsel, options);
	}
	if (opts->full_auxtrace)
		set_switches_apart(evlist, opts, plan);
	err = err ?: snapshot_stack_copies__configure(evlist, options, plan) ?:
	      add_tracking(events, clock, options->build_ids);
	if (err)
		return err;

	track_for_triggers(events, options);
	snapshot_anchors__configure(events);
	return 0;
}

void snapshot_events__set_threads(struct snapshot_events *events, struct perf_thread_map *threads)
{
	for (int list = 0; list < SNAPSHOT_NR_LISTS; list++) {
		struct perf_evlist *evlist = evlist__core(events->lists[list]);
		struct perf_thread_map *copy;

		/* The tracking event may be one of whole CPUs. */
		if (perf_thread_map__pid(evlist->threads, 0) < 0)
			continue;

		copy = copy_threads(threads);
		if (copy)
			perf_evlist__set_maps(evlist, evlist->user_requested_cpus, copy);
		perf_thread_map__put(copy);
	}
}

/* What a second of @evsel's samples, at one a second, must be given in a ring. */
static u64 bytes_per_hertz(const struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->core.attr;
	u64 size = sizeof(struct perf_event_header) + evsel->sample_size;

	/* Beside the frames there are their count and up to three context markers. */
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		size += ((attr->sample_max_stack ?: sysctl__max_stack()) + 4) * sizeof(u64);
	if (!(attr->sample_type & PERF_SAMPLE_STACK_USER))
		return size * CALLCHAIN_SECONDS;

	size += (__builtin_popcountll(attr->sample_regs_user) + 3) * sizeof(u64);
	return (size + attr->sample_stack_user) * STACK_SECONDS;
}

static bool has_default_rate(struct evsel *evsel, unsigned int group)
{
	return evsel->core.attr.freq && !has_own_rate(evsel) &&
	       snapshot_evsel_info(evsel)->group == group;
}

void snapshot_events__set_rate(struct snapshot_events *events, unsigned int group, size_t ring_size)
{
	struct evlist *evlist = events->lists[SNAPSHOT_RECORDED];
	struct evsel *evsel;
	u64 bytes = 0;

	evlist__for_each_entry(evlist, evsel)
		bytes += has_default_rate(evsel, group) ? bytes_per_hertz(evsel) : 0;

	evlist__for_each_entry(evlist, evsel) {
		struct perf_event_attr *attr = &evsel->core.attr;

		if (has_default_rate(evsel, group) && attr->sample_freq > ring_size / bytes)
			attr->sample_freq = max_t(u64, ring_size / bytes, RATE_MIN);
	}
}

void snapshot_events__exit(struct snapshot_events *events)
{
	if (events->lists[SNAPSHOT_RECORDED])
		evlist__close(events->lists[SNAPSHOT_RECORDED]);
	snapshot_anchors__close(events, NULL);
	evlist__put(events->lists[SNAPSHOT_TRACKING]);
	evlist__put(events->lists[SNAPSHOT_TIMED]);
}

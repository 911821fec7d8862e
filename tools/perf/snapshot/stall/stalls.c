// SPDX-License-Identifier: GPL-2.0
/* Choosing the wait filter and the events, and calling the sources. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <internal/xyarray.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "perf-sys.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "snapshot/base/cgroup.h"
#include "snapshot/base/confined.h"
#include "snapshot/base/task.h"
#include "snapshot/arch/arch.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/events/open.h"
#include "snapshot/history/kernel-functions.h"
#include "snapshot/capture/budget.h"
#include "snapshot/stall/rate-limit.h"
#include "snapshot/stall/stalls.h"

/* About what a sample of the clock has beside its copy of the stack. */
#define CLOCK_SAMPLE_BYTES	256

static const struct snapshot_source *const all_sources[] = {
	&snapshot_source_switches,
	&snapshot_source_waits,
	&snapshot_source_block,
	&snapshot_source_clock,
	&snapshot_source_signals,
	&snapshot_source_quotas,
	&snapshot_source_sockets,
	&snapshot_source_retransmits,
	&snapshot_source_file_locks,
	&snapshot_source_reclaim,
	&snapshot_source_counters,
	&snapshot_source_tasks,
};

/* Those that are in use. One that is left out has no events and no hooks. */
static const struct snapshot_source *sources[ARRAY_SIZE(all_sources)], left_out;

#define for_each_source(i)	for (unsigned int i = 0; i < ARRAY_SIZE(sources); i++)

struct snapshot_stalls {
	struct snapshot_source_context context;
	enum snapshot_wait_filter_kind kind;
	bool all_cpus;
	struct snapshot_rate_limit limits[ARRAY_SIZE(sources)];
};

unsigned int snapshot_wait_filter__max_tasks(void)
{
	const unsigned int threads = snapshot_task__counts().all;

	return max(4 * threads, 32768U);
}

static bool may_sample_all_cpus(u64 sample_type)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE, .size = sizeof(attr), .config = PERF_COUNT_SW_DUMMY,
		.sample_type = sample_type,
	};
	int fd = sys_perf_event_open(&attr, -1, sched_getcpu(), -1, PERF_FLAG_FD_CLOEXEC);

	return fd >= 0 && !close(fd);
}

/* The ids are those of the hierarchy that has perf's own controller. */
static bool may_sample_cgroups(void)
{
	struct snapshot_hierarchy hierarchy;

	return snapshot_hierarchy__find(&hierarchy, "perf_event") && !hierarchy.v1 &&
	       may_sample_all_cpus(PERF_SAMPLE_CGROUP);
}

/* The compiler may have given it a suffix. Returns NULL if there is none, or they are hidden. */
static const struct snapshot_kernel_function *find_function(const char *wanted)
{
	const struct snapshot_kernel_function *function;

	snapshot_kernel_functions__for_each(function) {
		const char *name = snapshot_kernel_function__name(function);

		if (strstarts(name, wanted) && strchr(".", name[strlen(wanted)]) &&
		    !strstr(name, ".cold"))
			break;
	}
	return function;
}

static const char *find_finish_switch(void)
{
	const struct snapshot_kernel_function *function = find_function("finish_task_switch");

	return function ? snapshot_kernel_function__name(function) : "finish_task_switch";
}

static void choose_filter(struct snapshot_stalls *stalls, const char *choice)
{
	struct snapshot_source_context *context = &stalls->context;
	const bool twins = !(context->abilities & SNAPSHOT_SPILLS);

	if (!(context->abilities & SNAPSHOT_CAN_TRACE))
		return;

	if (!*choice || !strcmp(choice, "kernel"))
		context->filter = snapshot_wait_filter__new_pmu();
	if (!context->filter && (!*choice || !strcmp(choice, "bpf")))
		context->filter = snapshot_wait_filter__new_bpf(find_finish_switch(), twins);

	if (context->filter)
		stalls->kind = context->filter->kind;
	else if (context->host_pids && (!*choice || !strcmp(choice, "user")))
		stalls->kind = SNAPSHOT_FILTER_SWITCHES;
}

static void find_abilities(struct snapshot_stalls *stalls, const char *choice)
{
	struct snapshot_source_context *context = &stalls->context;
	struct snapshot_switch_formats formats = { };

	stalls->all_cpus = may_sample_all_cpus(0);
	context->host_pids = snapshot_sees_host_pids();
	if (snapshot_unwind_regs())
		context->abilities |= SNAPSHOT_CAN_UNWIND;
	if (stalls->all_cpus && !snapshot_is_locked_down())
		context->abilities |= SNAPSHOT_CAN_TRACE | (context->host_pids * SNAPSHOT_CAN_NAME);

	choose_filter(stalls, choice);
	if (stalls->kind == SNAPSHOT_FILTER_BPF)
		context->abilities |= SNAPSHOT_HAS_BPF;
	if (stalls->kind == SNAPSHOT_FILTER_PMU)
		context->abilities |= SNAPSHOT_HAS_PMU;
	if (stalls->kind == SNAPSHOT_FILTER_PMU && !snapshot_switch_formats__find(&formats, NULL))
		context->abilities |= SNAPSHOT_CAN_PACK;
	if (may_sample_cgroups())
		context->abilities |= SNAPSHOT_HAS_CGROUPS;
	for_each_source(i) {
		if (sources[i]->prepare)
			context->abilities |= sources[i]->prepare(context);
	}
}

static void warn_of_what_is_missing(const struct snapshot_stalls *stalls)
{
	const struct snapshot_source_context *context = &stalls->context;
	const bool only_pids = !context->host_pids && (context->abilities & SNAPSHOT_CAN_TRACE);

	if (!stalls->kind)
		pr_warning("--snapshot-stalls: the scheduler cannot be watched, so 'perf snapshot why' will know when a thread waited, but not where or for whom; %s\n",
			   only_pids ? "allow BPF, or " SNAPSHOT_HOST_PIDS_REMEDY :
				       snapshot_tracing_remedy());
	else if (!context->filter)
		pr_warning("--snapshot-stalls: without BPF, waits have no stacks, and none is recorded while a CPU switches over 12,000 times a second; allow BPF (-v shows why it fails)\n");
	else if (!snapshot_kernel_functions__next(NULL))
		pr_warning("--snapshot-stalls: the kernel's addresses are hidden, so 'perf snapshot why' will know little of what a wait was for; it takes CAP_SYSLOG, and a kernel.kptr_restrict under 2\n");

	if (stalls->kind && only_pids)
		pr_warning("--snapshot-stalls: threads outside this pid namespace have no names, and only long waits are recorded; %s\n",
			   SNAPSHOT_HOST_PIDS_REMEDY);
}

/* Returns what is noted on the new event, or NULL if it could not be added. */
static struct snapshot_evsel_info *add_event(struct evlist *evlist, bool all_cpus,
					     const struct snapshot_source_event *event)
{
	const struct snapshot_kernel_function *function = NULL;
	const char *filter = event->filter;
	struct snapshot_evsel_info *info;
	char by_function[48];
	struct evsel *evsel;

	/* That the kernel's addresses are hidden has been said. */
	if (event->function) {
		function = find_function(event->function);
		if (!function)
			return NULL;

		scnprintf(by_function, sizeof(by_function), "function == %#llx",
			  (unsigned long long)function->start);
		filter = by_function;
	}

	if (!snapshot_evlist__try_add(evlist, event->name)) {
		pr_warning("--snapshot-stalls: %s is not available here, so 'perf snapshot why' will not know %s; %s\n",
			   event->name, event->gives, snapshot_tracing_remedy());
		return NULL;
	}

	evsel = evlist__last(evlist);
	info = snapshot_evsel_info__findnew(evsel);
	if (!info || (filter && evsel__set_filter(evsel, filter))) {
		pr_warning("--snapshot-stalls: no memory for %s\n", event->name);
		evlist__remove(evlist, evsel);
		evsel__put(evsel);
		return NULL;
	}

	/* A stall's cause may be anywhere, so these events do not follow the target. */
	*info = (struct snapshot_evsel_info){
		.role = event->role, .all_cpus = all_cpus, .anywhere = all_cpus,
		.has_cgroup = event->needs & SNAPSHOT_HAS_CGROUPS,
		.period = event->period, .packed = event->needs & SNAPSHOT_CAN_PACK,
	};
	evsel->core.system_wide = all_cpus;
	return info;
}

int snapshot_stalls__add_default_event(struct evlist *evlist)
{
	if (!evlist__empty(evlist))
		return 0;
	if (!add_event(evlist, may_sample_all_cpus(0), snapshot_source_clock.events))
		return -EINVAL;
	return 0;
}

/* What snapshot_stalls__add_default_event() has added for @role, or NULL. */
static struct snapshot_evsel_info *find_default(struct evlist *evlist, enum snapshot_role role)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (snapshot_evsel_info(evsel)->role == role)
			return snapshot_evsel_info__findnew(evsel);
	}
	return NULL;
}

/* Returns the ring group of its last event, or 0. */
static unsigned int add_source(const struct snapshot_stalls *stalls,
			       const struct snapshot_source *source,
			       const struct snapshot_options *options, struct snapshot_plan *plan)
{
	const unsigned int abilities = stalls->context.abilities;
	const bool has_ticks = (abilities & SNAPSHOT_CAN_UNWIND) && !(abilities & SNAPSHOT_SPILLS);
	const enum snapshot_role longest_clock = has_ticks ? SNAPSHOT_ROLE_TICKS :
							     SNAPSHOT_ROLE_CLOCK;
	const struct snapshot_source_event *event;
	unsigned int group = 0;
	u64 ring_size = 0;

	for (event = source->events; event && event->name; event++) {
		struct snapshot_evsel_info *info;

		/* If this one cannot be added, the next that would share its rings gets them. */
		ring_size = event->ring_size ?: ring_size;
		if ((event->needs & ~abilities) || (event->unless & abilities))
			continue;

		info = find_default(*options->evlistp, event->role);
		if (info) {
			plan->ring_sizes[0] = ring_size;
		} else {
			info = add_event(options->trigger_events, stalls->all_cpus, event);
			if (!info)
				continue;
			if (ring_size)
				group = snapshot_plan__add_group(plan, ring_size);
			info->group = group;
			plan->twin_groups |= (event->role == SNAPSHOT_ROLE_WAIT_STACKS) << group;
		}
		ring_size = 0;

		/* With no tracepoints, these at least say when a thread was off its CPU. */
		info->plain_switches = !stalls->kind && event->role == longest_clock;
	}
	return group;
}

/* The spill leaves out the floods. Without a filter, the switches are all that tells of waits. */
static void limit_spill(const struct snapshot_stalls *stalls,
			const struct snapshot_rate_limit *limit, struct snapshot_plan *plan)
{
	const struct snapshot_source *source = limit->source;

	if (limit->group && source->loss && (source->spilled_per_second || stalls->context.filter))
		plan->brief[limit->group] = (struct snapshot_brief_group){
			source->loss, source->spilled_per_second,
		};
}

static int leave_out(const char *names)
{
	static const char between[] = ", ";

	for (size_t len; *(names += strspn(names, between)); names += len) {
		bool known = false;

		len = strcspn(names, between);
		for_each_source(i) {
			const char *name = all_sources[i]->name;

			if (!name || strlen(name) != len || strncmp(name, names, len))
				continue;

			sources[i] = &left_out;
			known = true;
		}
		if (!known) {
			pr_err("PERF_SNAPSHOT_WITHOUT: there is no '%.*s'; give some of sockets, retransmits, file-locks, reclaim, counters and tasks\n",
			       (int)len, names);
			return -EINVAL;
		}
	}
	return 0;
}

int snapshot_stalls__new(struct snapshot_stalls **result, const struct snapshot_options *options,
			 struct snapshot_plan *plan)
{
	const char *choice = getenv("PERF_SNAPSHOT_WAITS") ?: "";
	struct snapshot_stalls *stalls;

	if (!options->stalls)
		return 0;

	memcpy(sources, all_sources, sizeof(sources));
	if (leave_out(getenv("PERF_SNAPSHOT_WITHOUT") ?: ""))
		return -EINVAL;

	stalls = zalloc(sizeof(*stalls));
	if (!stalls) {
		pr_err("No memory for --snapshot-stalls\n");
		return -ENOMEM;
	}

	*result = stalls;
	stalls->context.abilities = options->spill ? SNAPSHOT_SPILLS : 0;
	snapshot_kernel_functions__update();
	find_abilities(stalls, choice);
	if (*choice && !stalls->kind) {
		pr_err("PERF_SNAPSHOT_WAITS=%s: give 'user' or 'bpf', or 'kernel' on one with CONFIG_PERF_SCHED_WAIT, as root; -v shows why BPF fails\n",
		       choice);
		return -EINVAL;
	}

	warn_of_what_is_missing(stalls);
	if (stalls->context.filter)
		plan->set_aside += stalls->context.filter->bytes;
	for_each_source(i) {
		stalls->limits[i].source = sources[i];
		stalls->limits[i].group = add_source(stalls, sources[i], options, plan);
		if (options->spill)
			limit_spill(stalls, &stalls->limits[i], plan);
	}
	return 0;
}

void snapshot_stalls__delete(struct snapshot_stalls *stalls)
{
	if (!stalls)
		return;

	if (stalls->context.filter)
		stalls->context.filter->close(stalls->context.filter);
	for_each_source(i) {
		if (sources[i]->stop)
			sources[i]->stop();
	}
	free(stalls);
}

int snapshot_stalls__connect(struct snapshot_stalls *stalls, const struct evsel *evsel, int cpu,
			     int fd)
{
	const enum snapshot_role role = snapshot_evsel_info(evsel)->role;

	if (!stalls)
		return 0;

	for_each_source(i) {
		if (role == SNAPSHOT_ROLE_TRACEPOINT && sources[i]->connect &&
		    snapshot_evsel_info(evsel)->group == stalls->limits[i].group)
			return sources[i]->connect(evsel, cpu, fd);
	}
	if (!snapshot_role__has_waits(role) || !stalls->context.filter->connect)
		return 0;

	return stalls->context.filter->connect(stalls->context.filter, role, cpu, fd);
}

int snapshot_stalls__start(struct snapshot_stalls *stalls, struct snapshot_events *events,
			   struct snapshot_capture *capture,
			   const struct snapshot_unwinder *unwinder)
{
	struct evlist *recorded = events->lists[SNAPSHOT_RECORDED];
	struct perf_cpu cpu;
	struct evsel *evsel;
	unsigned int idx;
	int err = 0;

	if (!stalls)
		return 0;

	stalls->context.events = events;
	stalls->context.capture = capture;
	stalls->context.unwinder = unwinder;
	evlist__for_each_entry(recorded, evsel) {
		if (!snapshot_evsel_info(evsel)->role)
			continue;

		perf_cpu_map__for_each_cpu(cpu, idx, evsel->core.cpus) {
			const int *fd = xyarray__entry(evsel->core.fd, idx, 0);

			err = err ?: snapshot_stalls__connect(stalls, evsel, cpu.cpu, *fd);
		}
	}
	for_each_source(i) {
		if (!err && sources[i]->start)
			err = sources[i]->start(&stalls->context);
	}
	return err ?: snapshot_stall_profile__opened(events);
}

void snapshot_stalls__tick(struct snapshot_stalls *stalls, struct snapshot_group_closer closer)
{
	struct evlist *recorded;

	if (!stalls)
		return;

	recorded = stalls->context.events->lists[SNAPSHOT_RECORDED];
	for_each_source(i) {
		stalls->limits[i].closes = sources[i]->beside_filter && stalls->context.filter &&
					   stalls->context.filter->kind == SNAPSHOT_FILTER_BPF;
		if (sources[i]->bytes_per_second && stalls->limits[i].group)
			snapshot_rate_limit__check(&stalls->limits[i], stalls->context.capture,
						   recorded, closer);
		if (sources[i]->tick)
			sources[i]->tick();
	}
}

const char *snapshot_stalls__ready_text(const struct snapshot_stalls *stalls)
{
	static const char *const texts[] = {
		[SNAPSHOT_FILTER_NONE] = ", stalls without their wakers",
		[SNAPSHOT_FILTER_BPF] = ", stalls by BPF",
		[SNAPSHOT_FILTER_PMU] = ", stalls by the kernel",
		[SNAPSHOT_FILTER_SWITCHES] = ", stalls without BPF, from context switches alone",
	};

	return stalls ? texts[stalls->kind] : "";
}

u64 snapshot_stalls__expected_ns(const struct snapshot_stalls *stalls)
{
	const struct snapshot_capture *capture = stalls->context.capture;
	const struct evsel *clock = NULL;
	struct evsel *evsel;
	double seconds;

	evlist__for_each_entry(capture->evlist, evsel) {
		if (snapshot_evsel_info(evsel)->role == SNAPSHOT_ROLE_CLOCK)
			clock = evsel;
	}
	if (!clock || (capture->window && !capture->spill))
		return capture->window;

	if (capture->spill)
		seconds = min((double)capture->spill / SNAPSHOT_SPILL_RATE,
			      (double)capture->spill_raw / SNAPSHOT_SPILL_RAW_RATE) /
			  perf_cpu_map__nr(clock->core.cpus);
	else
		seconds = (double)capture->groups[snapshot_evsel_info(clock)->group].size /
			  (clock->core.attr.sample_stack_user + CLOCK_SAMPLE_BYTES) /
			  clock->core.attr.sample_freq;
	return min(seconds * NSEC_PER_SEC, (double)(capture->window ?: INT64_MAX));
}

void snapshot_stalls__fired(struct snapshot_stalls *stalls, struct snapshot *snapshot)
{
	for_each_source(i) {
		if (stalls && sources[i]->fired)
			sources[i]->fired(&stalls->context, snapshot);
	}
}

struct snapshot_profile snapshot_stalls__profile(const struct snapshot_stalls *stalls)
{
	return (struct snapshot_profile){
		.filter = stalls ? stalls->kind : 0, .pid = getpid(),
		.other_pids = stalls && !stalls->context.host_pids,
	};
}

int snapshot_stalls__at_capture(struct snapshot_stalls *stalls, struct snapshot *snapshot)
{
	const struct snapshot_profile profile = snapshot_stalls__profile(stalls);
	int err;

	if (!stalls)
		return 0;

	err = strbuf_add(&snapshot->info.tables[SNAPSHOT_TABLE_PROFILE], &profile, sizeof(profile));
	for_each_source(i) {
		if (!err && sources[i]->at_capture)
			err = sources[i]->at_capture(&stalls->context, snapshot);
	}
	return err;
}

int snapshot_stalls__describe(struct snapshot_stalls *stalls, struct snapshot *snapshot)
{
	int err = 0;

	for_each_source(i) {
		if (!err && stalls && sources[i]->describe)
			err = sources[i]->describe(snapshot);
	}
	return err;
}

// SPDX-License-Identifier: GPL-2.0
/* Each group of events has its own rings, so that no flood of one pushes out another. */
#include <errno.h>
#include <sched.h>
#include <unistd.h>
#include <linux/bits.h>
#include <linux/perf_event.h>
#include <linux/perf_sched_wait.h>

#include "perf-sys.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/parse-events.h"
#include "util/sample.h"
#include "snapshot/base/confined.h"
#include "snapshot/base/settings.h"
#include "snapshot/events/configure.h"
#include "snapshot/events/open.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/events/stack-copy.h"

/* Every wait has this much: enough to get out of the C library, and on to frame pointers. */
#define WAIT_STACK_SIZE	768
#define TICK_STACK_SIZE	64

#define STACKS_RING	(8 << 20)

/* SIGCONT, and the four that stop a process. */
#define STOP_SIGNALS	"sig >= 18 && sig <= 22"

/* The sched_wait PMU's accounts, with the times of file/wait.h and stall/gate-rules.h. */
#define ACCOUNTS(terms)	"sched_wait/event=2,threshold=10000000," terms "/"

enum need {
	ANYONE, ALL_CPUS, HOST_PIDS, UNPACKED, PACKED, BPF, PMU, UNWINDER, BPF_UNWOUND, PMU_UNWOUND,
};

static const struct {
	const char *name;
	enum snapshot_role role;
	enum need need;
	u64 ring_size;		/* 0 to share that of the event before */
	const char *gives;
} profile[] = {
	{ "sched:sched_switch", SNAPSHOT_ROLE_SWITCHES, UNPACKED, 2 << 20, "each switch" },
	{ "sched:sched_waking", SNAPSHOT_ROLE_SWITCHES, UNPACKED, 0, "each waker" },
	{ "sched_wait/event=3,name=switches/", SNAPSHOT_ROLE_SWITCHES, PACKED, 2 << 20,
	  "each switch" },
	{ "bpf-output/name=wait/", SNAPSHOT_ROLE_WAITS, BPF, 4 << 20, "waits" },
	{ "bpf-output/name=long-wait/", SNAPSHOT_ROLE_LONG_WAITS, BPF, 4 << 20, "long waits" },
	{ "bpf-output/name=wait-stack/", SNAPSHOT_ROLE_WAIT_STACKS, BPF_UNWOUND, STACKS_RING,
	  "whole stacks" },
	{ ACCOUNTS("max_us=80000,name=wait"), SNAPSHOT_ROLE_WAITS, PMU, 4 << 20, "waits" },
	{ ACCOUNTS("min_us=80000,name=long-wait"), SNAPSHOT_ROLE_LONG_WAITS, PMU, 4 << 20,
	  "long waits" },
	{ ACCOUNTS("min_us=500,name=wait-stack"), SNAPSHOT_ROLE_WAIT_STACKS, PMU_UNWOUND,
	  STACKS_RING, "whole stacks" },
	{ "block:block_bio_queue", SNAPSHOT_ROLE_REQUESTS, ALL_CPUS, 512 << 10, "each device" },
	{ "block:block_rq_complete", SNAPSHOT_ROLE_REQUESTS, ALL_CPUS, 0, "each device" },
	{ "cpu-clock/freq=99/", SNAPSHOT_ROLE_CLOCK, ANYONE,
	  STACKS_RING, "what ran" },
	{ "cpu-clock/freq=99,name=tick/", SNAPSHOT_ROLE_TICKS, UNWINDER, 1 << 20, "what had run" },
	{ "signal:signal_generate", SNAPSHOT_ROLE_SIGNALS, HOST_PIDS, 32 << 10, "who stops whom" },
};

bool snapshot_stall_profile__may_see_all(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE, .size = sizeof(attr), .config = PERF_COUNT_SW_DUMMY,
	};
	int fd = sys_perf_event_open(&attr, -1, sched_getcpu(), -1, PERF_FLAG_FD_CLOEXEC);

	return fd >= 0 && !close(fd);
}

bool snapshot_stall_profile__parse(struct evlist *evlist, const char *name)
{
	struct parse_events_error error;
	int err;

	parse_events_error__init(&error);
	err = parse_events(evlist, name, &error);
	parse_events_error__exit(&error);
	return !err;
}

int snapshot_stall_profile__add(struct snapshot_options *options, bool bpf, bool pmu)
{
	struct snapshot_switch_formats formats = { };
	const bool all = snapshot_stall_profile__may_see_all();
	const bool traces = all && !snapshot_is_locked_down();
	const bool host = traces && snapshot_sees_host_pids();
	const bool packed = pmu && traces && !snapshot_switch_formats__find(&formats, NULL);
	const bool met[] = {
		[ANYONE] = true, [ALL_CPUS] = traces, [HOST_PIDS] = host,
		[UNPACKED] = host && !packed, [PACKED] = packed, [BPF] = bpf, [PMU] = pmu,
		[UNWINDER] = snapshot_unwind_regs(), [BPF_UNWOUND] = bpf && snapshot_unwind_regs(),
		[PMU_UNWOUND] = pmu && snapshot_unwind_regs(),
	};
	unsigned int group = 0;
	u64 ring_size = 0;

	for (unsigned int i = 0; i < ARRAY_SIZE(profile); i++) {
		/* The clock takes the place of the default event. */
		const bool first = profile[i].role == SNAPSHOT_ROLE_CLOCK &&
				   evlist__empty(*options->evlistp);
		struct evlist *evlist = first ? *options->evlistp : options->trigger_events;
		struct snapshot_evsel_info *info;
		struct evsel *evsel;

		ring_size = profile[i].ring_size ?: ring_size;
		if (!met[profile[i].need])
			continue;
		if (!snapshot_stall_profile__parse(evlist, profile[i].name)) {
			pr_warning("--snapshot-stalls: %s is not to be had here, so 'perf snapshot why' will not know %s; %s\n",
				   profile[i].name, profile[i].gives, snapshot_tracing_remedy());
			continue;
		}

		evsel = evlist__last(evlist);
		info = snapshot_evsel_info__findnew(evsel);
		if (!info || (profile[i].role == SNAPSHOT_ROLE_SIGNALS &&
			      evsel__set_filter(evsel, STOP_SIGNALS))) {
			pr_err("No memory for the events of --snapshot-stalls\n");
			return -ENOMEM;
		}

		if (ring_size) {
			group = first ? 0 : options->nr_groups++;
			options->own_groups |= first ? 0 : BIT(group);
			options->ring_sizes[group] = ring_size;
		}
		ring_size = 0;
		*info = (struct snapshot_evsel_info){
			.group = group, .role = profile[i].role, .all_cpus = all, .anywhere = all,
			.packed = profile[i].need == PACKED,
		};
		evsel->core.system_wide = all;
	}
	return 0;
}

int snapshot_stall_profile__set_type(struct evsel *evsel, enum snapshot_stack_kind stack)
{
	struct perf_event_attr *attr = &evsel->core.attr;
	const struct snapshot_arch *arch = snapshot_arch__host();
	const u64 regs = stack ? arch->syscall_argument_reg | arch->stack_pointer_reg : 0;

	attr->freq = 0;
	attr->sample_period = 1;
	attr->sample_type = snapshot_evsel_info(evsel)->packed ? PERF_SWITCH_SAMPLE_TYPE :
			    SNAPSHOT_PLAIN_SAMPLE_TYPE | PERF_SAMPLE_RAW;
	attr->sample_type |= stack ? PERF_SAMPLE_CALLCHAIN : 0;
	attr->sample_type |= regs ? PERF_SAMPLE_REGS_USER : 0;
	attr->sample_regs_user = regs;
	if (regs && !snapshot_evsel_info__findnew(evsel))
		return -ENOMEM;
	if (regs)
		snapshot_evsel_info__findnew(evsel)->has_argument = true;
	attr->sample_stack_user = 0;
	attr->sample_regs_intr = 0;
	attr->branch_sample_type = 0;
	attr->exclude_callchain_user = 0;
	attr->exclude_callchain_kernel = 0;
	attr->exclude_user = 0;
	attr->exclude_kernel = 0;
	evsel->sample_size = __evsel__sample_size(attr->sample_type);
	evsel__calc_id_pos(evsel);
	return stack == SNAPSHOT_STACK_WHOLE ? snapshot_stack_copy__set(evsel, WAIT_STACK_SIZE) : 0;
}

u64 *snapshot_stall_profile__argument(const struct evsel *evsel, const struct perf_sample *sample)
{
	const u64 lowest = snapshot_arch__host()->syscall_argument_reg;
	const struct regs_dump *regs = sample->user_regs;

	if (!snapshot_evsel_info(evsel)->has_argument || !regs || !regs->abi)
		return NULL;
	return regs->regs + hweight64(evsel->core.attr.sample_regs_user & (lowest - 1));
}

/* Whole stacks fill a ring in seconds, so the ticks are there to reach further back. */
static int configure_clock(struct evsel *evsel, const struct snapshot_options *options)
{
	const struct snapshot_evsel_info *info = snapshot_evsel_info(evsel);
	const bool ticks = info->role == SNAPSHOT_ROLE_TICKS;
	struct perf_event_attr *attr = &evsel->core.attr;

	evsel__set_sample_bit(evsel, CALLCHAIN);
	evsel__reset_sample_bit(evsel, BRANCH_STACK);

	/* These need no privileges, and say when a thread was off its CPU. */
	if (ticks || !snapshot_unwind_regs())
		attr->context_switch |= options->plain_switches;
	if (!ticks)
		return 0;

	evsel__reset_sample_bit(evsel, REGS_USER);
	attr->exclude_callchain_user = 0;
	return snapshot_stack_copy__set(evsel, TICK_STACK_SIZE);
}

int snapshot_stall_profile__configure(struct evsel *evsel, const struct snapshot_options *options)
{
	const struct snapshot_evsel_info *info = snapshot_evsel_info(evsel);
	struct perf_event_attr *attr = &evsel->core.attr;
	int err;

	if (info->anywhere) {
		attr->inherit = 0;
		attr->disabled = 1;
		attr->enable_on_exec = 0;
	}

	if (info->role == SNAPSHOT_ROLE_CLOCK || info->role == SNAPSHOT_ROLE_TICKS)
		return configure_clock(evsel, options);

	err = snapshot_stall_profile__set_type(evsel, snapshot_role__has_waits(info->role) ?
					       SNAPSHOT_STACK_WHOLE : SNAPSHOT_STACK_NONE);
	if (info->role == SNAPSHOT_ROLE_WAIT_STACKS)
		attr->sample_stack_user = options->stack_size ?: SNAPSHOT_STACK_COPY_DEFAULT;
	return err;
}

int snapshot_stall_profile__opened(struct snapshot_events *events)
{
	struct evlist *recorded = events->lists[SNAPSHOT_RECORDED];
	struct evsel *evsel;

	evlist__for_each_entry(recorded, evsel) {
		if (snapshot_evsel_info(evsel)->packed)
			events->switches.group = snapshot_evsel_info(evsel)->group;
	}
	return events->switches.group ? snapshot_switch_formats__find(&events->switches, recorded) :
				       0;
}

/* Readers choose their fields by an event's type, and refuse one that lacks a CPU. */
void snapshot_stall_profile__in_file(const struct evsel *evsel, struct perf_event_attr *attr)
{
	const struct snapshot_evsel_info *info = snapshot_evsel_info(evsel);

	if (!info->packed && !snapshot_role__has_waits(info->role))
		return;

	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = info->packed ? PERF_COUNT_SW_DUMMY : PERF_COUNT_SW_BPF_OUTPUT;
	attr->config1 = 0;
	attr->config2 = 0;
	if (info->packed)
		attr->sample_type = SNAPSHOT_PLAIN_SAMPLE_TYPE;
}

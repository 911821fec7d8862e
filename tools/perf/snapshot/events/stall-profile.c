// SPDX-License-Identifier: GPL-2.0
/* The attrs of the events of --snapshot-stalls. */
#include <errno.h>
#include <linux/bits.h>
#include <linux/perf_event.h>
#include <linux/perf_sched_wait.h>

#include "util/evlist.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "snapshot/base/settings.h"
#include "snapshot/events/configure.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/events/stack-copy.h"

/* Every wait has this much: enough to get out of the C library, and on to frame pointers. */
#define WAIT_STACK_SIZE	768
#define TICK_STACK_SIZE	64
#define TROUBLE_STACK_SIZE	(16 * 1024)

/* Have each hit sampled with its raw data, whatever the options say about other events. */
static int sample_each_hit(struct evsel *evsel, bool stack)
{
	struct perf_event_attr *attr = &evsel->core.attr;
	const struct snapshot_arch *arch = snapshot_arch__host();
	const u64 regs = stack ? arch->syscall_argument_reg | arch->stack_pointer_reg : 0;

	attr->freq = 0;
	attr->sample_period = snapshot_evsel_info(evsel)->period ?: 1;
	attr->sample_type = snapshot_evsel_info(evsel)->packed ? PERF_SWITCH_SAMPLE_TYPE :
			    SNAPSHOT_PLAIN_SAMPLE_TYPE | PERF_SAMPLE_RAW;
	attr->sample_type |= stack ? PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_PERIOD : 0;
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
	return stack ? snapshot_stack_copy__set(evsel, WAIT_STACK_SIZE) : 0;
}

u64 *snapshot_stall_profile__argument(const struct evsel *evsel, const struct perf_sample *sample)
{
	const u64 lowest = snapshot_arch__host()->syscall_argument_reg;
	const struct regs_dump *regs = sample->user_regs;

	if (!snapshot_evsel_info(evsel)->has_argument || !regs || !regs->abi)
		return NULL;
	/* A sample has only the requested registers, in the order of their bits. */
	return regs->regs + hweight64(evsel->core.attr.sample_regs_user & (lowest - 1));
}

/* Whole stacks fill a ring in seconds, so the ticks are there to reach further back. */
static int configure_clock(struct evsel *evsel)
{
	const struct snapshot_evsel_info *info = snapshot_evsel_info(evsel);
	const bool ticks = info->role == SNAPSHOT_ROLE_TICKS;
	struct perf_event_attr *attr = &evsel->core.attr;

	evsel__set_sample_bit(evsel, CALLCHAIN);
	evsel__reset_sample_bit(evsel, BRANCH_STACK);

	attr->context_switch |= info->plain_switches;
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
		err = configure_clock(evsel);
	else
		err = sample_each_hit(evsel, info->role != SNAPSHOT_ROLE_TRACEPOINT);
	if (info->has_cgroup)
		evsel__set_sample_bit(evsel, CGROUP);
	if (info->role == SNAPSHOT_ROLE_TROUBLES && info->unwound)
		attr->sample_stack_user = TROUBLE_STACK_SIZE;
	if (info->role == SNAPSHOT_ROLE_WAIT_STACKS ||
	    (info->role == SNAPSHOT_ROLE_WAITS && info->unwound && options->spill))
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

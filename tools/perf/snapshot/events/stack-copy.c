// SPDX-License-Identifier: GPL-2.0
/* The kernel's own walk by frame pointers stays on, since it can go on where the copy ends. */
#include <errno.h>
#include <sys/ioctl.h>
#include <linux/perf_snapshot.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/evsel_config.h"
#include "util/sample.h"
#include "snapshot/events/plan.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/events/stack-copy.h"

#define RING_SIZE	(8 << 20)

/* Triggers' rings are small. */
#define TRIGGER_COPY	(16 * 1024)

/* A copy shrinks until its ring holds so many samples, but not below COPY_MIN. */
#define RING_SAMPLES	128
#define SPILLED_SAMPLES	32
#define COPY_MIN	2048

int snapshot_stack_copy__set(struct evsel *evsel, unsigned int size)
{
	struct snapshot_evsel_info *info = snapshot_evsel_info__findnew(evsel);
	struct perf_event_attr *attr = &evsel->core.attr;

	if (!info)
		return -ENOMEM;

	evsel__set_sample_bit(evsel, CALLCHAIN);
	if (!snapshot_unwind_regs() || attr->exclude_callchain_user)
		return 0;

	/* A precise sample's registers are older than the copy, so no walk could trust them. */
	if (attr->precise_ip && !evsel->precise_max && attr->type != PERF_TYPE_SOFTWARE &&
	    attr->type != PERF_TYPE_TRACEPOINT) {
		pr_warning("%s is precise, so its stacks go by frame pointers only; leave out the 'p' for whole ones\n",
			   evsel__name(evsel));
		return 0;
	}

	attr->precise_ip = 0;
	evsel->precise_max = false;
	info->unwound = true;
	info->regs_in_file = attr->sample_type & PERF_SAMPLE_REGS_USER ?
				attr->sample_regs_user : 0;
	evsel__set_sample_bit(evsel, REGS_USER);
	evsel__set_sample_bit(evsel, STACK_USER);
	attr->sample_regs_user = info->regs_in_file | snapshot_unwind_regs();
	attr->sample_stack_user = size;
	return 0;
}

/* The size of the copy that @evsel is still to get, or 0. */
static unsigned int size_for(struct evsel *evsel, const struct snapshot_options *options)
{
	const struct snapshot_evsel_info *info = snapshot_evsel_info(evsel);
	const unsigned int size = options->stack_size ?: SNAPSHOT_STACK_COPY_DEFAULT;

	if (!evsel__has_callchain(evsel) || evsel__is_dummy_event(evsel) ||
	    (evsel->core.attr.sample_type & PERF_SAMPLE_STACK_USER) ||
	    evsel__get_config_term(evsel, CALLGRAPH))
		return 0;

	if (info->trigger)
		return info->fatal || options->unwind || options->stalls ? TRIGGER_COPY : 0;
	return options->unwind || info->role == SNAPSHOT_ROLE_CLOCK ? size : 0;
}

static bool is_in_default_rings(struct evsel *evsel)
{
	return snapshot_evsel__is_recorded(evsel) && !snapshot_evsel_info(evsel)->group &&
	       !evsel->needs_auxtrace_mmap;
}

int snapshot_stack_copies__configure(struct evlist *evlist, const struct snapshot_options *options,
				     struct snapshot_plan *plan)
{
	unsigned int group = 0;
	bool with = false, without = false;
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		unsigned int size = size_for(evsel, options);

		if (size && snapshot_stack_copy__set(evsel, size))
			return -ENOMEM;

		with |= is_in_default_rings(evsel) && snapshot_evsel_info(evsel)->unwound;
		without |= is_in_default_rings(evsel) && !snapshot_evsel_info(evsel)->unwound;
	}
	if (!with)
		return 0;

	/* One copy would push out hundreds of other samples. */
	if (without)
		group = snapshot_plan__add_group(plan, RING_SIZE);
	else
		plan->ring_sizes[0] = plan->ring_sizes[0] ?: RING_SIZE;
	plan->stack_groups |= BIT(group);
	evlist__for_each_entry(evlist, evsel) {
		if (is_in_default_rings(evsel) && snapshot_evsel_info(evsel)->unwound)
			snapshot_evsel_info__findnew(evsel)->group = group;
	}
	return 0;
}

void snapshot_stack_copies__fit(struct evlist *evlist, const struct snapshot_options *options,
				const size_t *ring_sizes)
{
	const unsigned int samples = options->spill ? SPILLED_SAMPLES : RING_SAMPLES;
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		const struct snapshot_evsel_info *info = snapshot_evsel_info(evsel);
		const size_t most = max_t(size_t, ring_sizes[info->group] / samples, COPY_MIN);

		if (info->unwound && !info->trigger && !options->stack_size &&
		    evsel->core.attr.sample_stack_user > most)
			evsel->core.attr.sample_stack_user = most;
	}
}

void snapshot_stack_copy__trim(const struct evsel *evsel, int fd)
{
	if (snapshot_evsel_info(evsel)->unwound)
		ioctl(fd, PERF_EVENT_IOC_TRIM_STACK, 0);
}

void snapshot_stack_copy__hide(const struct evsel *evsel, struct perf_event_attr *attr)
{
	const struct snapshot_evsel_info *info = snapshot_evsel_info(evsel);

	if (!info->unwound)
		return;

	attr->sample_type &= ~(u64)PERF_SAMPLE_STACK_USER;
	if (!info->regs_in_file)
		attr->sample_type &= ~(u64)PERF_SAMPLE_REGS_USER;
	attr->sample_regs_user = info->regs_in_file;
	attr->sample_stack_user = 0;
}

/* Whoever asks for DWARF stacks gets more registers, and none of the kernel's own walk. */
void snapshot_stack_copy__blank(const struct perf_event_attr *attr, struct perf_sample *sample)
{
	const struct regs_dump *regs = sample->user_regs;
	char *copy = sample->user_stack.data;

	if (!(attr->sample_type & PERF_SAMPLE_STACK_USER) || attr->exclude_callchain_user ||
	    (attr->sample_regs_user & snapshot_unwind_regs()) != snapshot_unwind_regs() ||
	    !snapshot_unwind_regs() || !regs || !regs->abi)
		return;

	memset(regs->regs, 0, hweight64(attr->sample_regs_user) * sizeof(u64));

	/* Its size comes before it, and how much of that was filled after it. */
	if (sample->user_stack.size)
		memset(copy, 0, ((const u64 *)copy)[-1] + sizeof(u64));
}

// SPDX-License-Identifier: GPL-2.0
/* The thread's cgroup was at its memory limit, so it reclaimed, or faulted its pages in again. */
#include <linux/string.h>

#include "snapshot/base/units.h"
#include "snapshot/events/thinning.h"
#include "snapshot/model/cgroups.h"
#include "snapshot/model/inspection.h"
#include "snapshot/why/causes/fault.h"

/* A page that is faulted in was pushed out a while before. */
#define LATELY_NS	(2ULL * NSEC_PER_SEC)

static const struct model_tracepoint tracepoints[] = {
	{ .name = SNAPSHOT_RECLAIM_EVENT },
	{ }
};

static const char *const reclaims[] = {
	"try_to_free_mem_cgroup_pages", "mem_cgroup_handle_over_high", "mem_cgroup_oom*", NULL
};

/* The first touch of new memory is none of these. */
static const char *const refaults[] = { "filemap_fault", "do_swap_page", "io_schedule*", NULL };

/* Any thread of the cgroup may have done it. */
static bool has_reclaimed(const struct why_description *description)
{
	const struct model *model = description->model;
	const struct model_interval *first = (const void *)description->pieces->buf;
	const struct model_interval *end = snapshot_array__end(description->pieces);
	const struct snapshot_limit *limit = model__limit_of(model, description->thread,
							     SNAPSHOT_LIMIT_MEMORY, 0);
	const struct model_thread *asked = NULL;
	const struct model_hit *hit;

	snapshot_array__for_each_after(model__hits(model, tracepoints), hit,
				       first->from - min_t(u64, first->from, LATELY_NS)) {
		if (hit->time > end[-1].to)
			break;
		if (!hit->thread || hit->thread == asked)
			continue;

		asked = hit->thread;
		if (asked->pid == description->thread->pid ||
		    (limit && limit == model__limit_of(model, asked, SNAPSHOT_LIMIT_MEMORY, 0)))
			return true;
	}
	return false;
}

static bool refines(struct why_description *description)
{
	return why_fault__is_mostly_in(description, reclaims) ||
	       (why_fault__is_mostly_in(description, refaults) && has_reclaimed(description));
}

static void describe(struct why_description *description)
{
	const struct model *model = description->model;
	const struct snapshot_limit *limit = model__limit_of(model, description->thread,
							     SNAPSHOT_LIMIT_MEMORY, 0);
	struct why_detail *cgroup = why_description__detail(description, "cgroup");
	struct why_detail *setting = why_description__detail(description, "limit");

	why_fault__add_action(description);
	strlcpy(cgroup->text, limit ? model__text(model, limit->path) :
		model__cgroup_of(model, description->thread, "memory").s, sizeof(cgroup->text));
	why_text__add(&description->afterword, ", at the memory limit of %s",
		      *cgroup->text ? cgroup->text : "its cgroup");
	if (!limit)
		return;

	scnprintf(setting->text, sizeof(setting->text), "%s %llu",
		  model__text(model, limit->setting), (unsigned long long)limit->bytes);
	why_text__add(&description->afterword, " (%s is now %s)",
		      model__text(model, limit->setting), snapshot_size_text(limit->bytes).s);
}

const struct why_cause why_cause_memory_limit = {
	.name		= "memory-limit",
	.kind		= "fault",
	.tracepoints	= tracepoints,
	.details	= (const char *const []){ "cgroup", "limit", NULL },
	.refines	= refines,
	.describe	= describe,
};

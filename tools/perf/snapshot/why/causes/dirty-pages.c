// SPDX-License-Identifier: GPL-2.0
/* The kernel paused the thread's writes, since more pages were dirty than the device could take. */
#include <stdio.h>

#include "snapshot/why/causes/disk.h"

/* The pages that are in the way were written in this time before. */
#define LATELY_NS	(10ULL * NSEC_PER_SEC)

static const struct model_tracepoint tracepoints[] = {
	{ "writeback:balance_dirty_pages", { "dirtied" }, .bytes = "bdi" },
	{ }
};

static const char *const pauses[] = { "balance_dirty_pages*", NULL };

/* The name of what the thread was last paused for, which for a block device is its numbers. */
static const char *find_backing(const struct why_description *description)
{
	const struct strbuf *hits = model__hits(description->model, tracepoints);
	const struct model_hit *hit = snapshot_array__after(hits, sizeof(*hit),
							    description->longest->to);

	while ((const char *)hit > hits->buf) {
		if ((--hit)->thread == description->thread)
			return model_hit__bytes(description->model, hit);
	}
	return "";
}

/* The kernel counts the pages of each writer that it considers pausing. */
static struct model_thread *find_writer(const struct why_description *description,
					const char *backing)
{
	const u64 from = description->longest->from, to = description->longest->to;
	struct why_disk_users pages = { };
	const struct model_hit *hit;

	snapshot_id_map__init(&pages.sums);
	snapshot_array__for_each_after(model__hits(description->model, tracepoints), hit,
				       from - min_t(u64, from, LATELY_NS)) {
		if (hit->time > to + NSEC_PER_SEC)
			break;
		if (hit->thread && !strcmp(model_hit__bytes(description->model, hit), backing))
			why_disk_users__add(&pages, hit->thread, hit->values[0]);
	}
	snapshot_id_map__clear(&pages.sums);
	return pages.top;
}

static void describe(struct why_description *description)
{
	const char *backing = find_backing(description);
	struct model_thread *writer = find_writer(description, backing);
	unsigned int major = 0, minor;
	struct why_text device;

	if (sscanf(backing, "%u:%u", &major, &minor) == 2 && major)
		device = why_disk__name(description, major << SNAPSHOT_MINOR_BITS | minor);
	else
		device = why_disk__name_device(description);
	why_text__add(&description->action, "was paused for too many dirty pages%s%s",
		      *device.s ? " on " : "", device.s);
	if (writer && writer->pid == description->thread->pid) {
		why_text__add(&description->afterword, ", most of them its own");
		return;
	}

	description->culprit.thread = writer;
	description->culprit.action = "had dirtied the most";
	why_text__add(&description->culprit.clause, ", of which %s wrote most",
		      why__name(writer).s);
}

const struct why_cause why_cause_dirty_pages = {
	.name		= "dirty-pages",
	.kind		= "disk",
	.flags		= WHY_OWN_WORK | WHY_NEVER_IDLE,
	.own		= pauses,
	.tracepoints	= tracepoints,
	.details	= (const char *const []){ "device", NULL },
	.describe	= describe,
};

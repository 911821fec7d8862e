// SPDX-License-Identifier: GPL-2.0
/* The thread's requests were held back by its cgroup's limit on a device, and not by the device. */
#include <ctype.h>
#include <linux/string.h>

#include "snapshot/model/cgroups.h"
#include "snapshot/model/inspection.h"
#include "snapshot/why/causes/disk.h"

static const char *const timers[] = { "throtl_pending_timer_fn", NULL };

/* A limit is on a whole disk, whose name begins those of its partitions. */
static u32 disk_of(const struct model *model, u32 dev)
{
	const struct snapshot_device *device, *disk = NULL;

	snapshot_table__for_each(model->info, SNAPSHOT_TABLE_DEVICES, device) {
		const size_t len = disk ? strnlen(disk->name, sizeof(disk->name)) : 0;

		/*
		 * The disks of one driver may be "loop1" and "loop10", and a partition "loop1p1".
		 */
		if (!len || len == sizeof(disk->name) || strncmp(device->name, disk->name, len) ||
		    !isdigit(disk->name[len - 1]) == !isdigit(device->name[len]))
			disk = device;
		if (device->dev == dev)
			return disk->dev;
	}
	return dev;
}

/* The first version's cgroup of a task that has ended is not known, so any limit may be its. */
static const struct snapshot_limit *find_limit(const struct why_description *description, u32 dev)
{
	const struct model *model = description->model;
	const struct snapshot_limit *limit, *only = NULL;

	dev = disk_of(model, dev);
	limit = model__limit_of(model, description->thread, SNAPSHOT_LIMIT_IO, dev);
	if (limit || description->thread->cgroups)
		return limit;

	snapshot_table__for_each(model->info, SNAPSHOT_TABLE_LIMITS, limit) {
		if (limit->kind != SNAPSHOT_LIMIT_IO || limit->dev != dev ||
		    strstarts(model__text(model, limit->setting), "io."))
			continue;
		if (only && only->path != limit->path)
			return NULL;
		only = limit;
	}
	return only;
}

/* The timer that lets requests go wakes a kernel thread, which makes them again. */
static bool was_let_go(const struct model *model, u32 dev, const struct model_interval *wait)
{
	const struct model_thread *worker = why_disk__late_requester(model, dev, wait);
	const struct model_interval *each;

	if (!worker)
		return false;

	snapshot_array__for_each_after(&worker->intervals, each, wait->from) {
		if (each->from > wait->to)
			break;
		if (model_sample__is_in(model__sample(model, each->waker), timers))
			return true;
	}
	return false;
}

/* The limit may have been lifted by the time of the snapshot. */
static bool refines(struct why_description *description)
{
	const struct model *model = description->model;
	const struct model_interval *wait = description->longest;
	const u32 dev = why_disk__find_device(description);
	const bool was_idle = why_disk__busy(model, dev, wait) < (wait->to - wait->from) / 2;

	if (dev && find_limit(description, dev))
		return was_idle || why_disk__late_requester(model, dev, wait);
	return dev && was_idle && was_let_go(model, dev, wait);
}

static void describe(struct why_description *description)
{
	const struct model *model = description->model;
	const u32 dev = why_disk__find_device(description);
	const struct snapshot_limit *limit = find_limit(description, dev);
	struct why_detail *cgroup = why_description__detail(description, "cgroup");
	struct why_detail *setting = why_description__detail(description, "limit");

	strlcpy(cgroup->text, limit ? model__text(model, limit->path) :
		model__cgroup_of(model, description->thread, "blkio").s, sizeof(cgroup->text));
	why_text__add(&description->action, "waited for %s", why_disk__name(description, dev).s);
	why_text__add(&description->afterword, ", at the I/O limit of %s",
		      strlen(cgroup->text) > 1 || limit ? cgroup->text : "a cgroup");
	if (limit) {
		strlcpy(setting->text, model__text(model, limit->setting), sizeof(setting->text));
		why_text__add(&description->afterword, " (%s)", setting->text);
	}
	why_disk__name_rival(description, dev);
}

const struct why_cause why_cause_io_limit = {
	.name		= "io-limit",
	.kind		= "disk",
	.details	= (const char *const []){ "cgroup", "device", "limit", NULL },
	.refines	= refines,
	.describe	= describe,
};

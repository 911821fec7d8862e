// SPDX-License-Identifier: GPL-2.0
/* The thread's requests were held back by its cgroup's limit on a device, and not by the device. */
#include <ctype.h>
#include <linux/string.h>

#include "snapshot/model/cgroups.h"
#include "snapshot/model/inspection.h"
#include "snapshot/why/causes/disk.h"

/* A limit is on a whole disk, whose name begins those of its partitions. */
static u32 disk_of(const struct model *model, u32 dev)
{
	const struct snapshot_device *device, *disk = NULL;

	snapshot_table__for_each(model->info, SNAPSHOT_TABLE_DEVICES, device) {
		const size_t len = disk ? strnlen(disk->name, sizeof(disk->name)) : 0;

		/* The disks of one driver may be "loop1" and "loop10", and a partition "loop1p1". */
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

/* A request that is held back is made again later, by a kernel thread. */
static bool refines(struct why_description *description)
{
	const struct model_interval *wait = description->longest;
	const u32 dev = why_disk__find_device(description);

	return dev && find_limit(description, dev) &&
	       (why_disk__was_queued_late(description->model, wait) ||
		why_disk__busy(description->model, dev, wait) < (wait->to - wait->from) / 2);
}

static void describe(struct why_description *description)
{
	const u32 dev = why_disk__find_device(description);
	const struct snapshot_limit *limit = find_limit(description, dev);
	struct why_detail *cgroup = why_description__detail(description, "cgroup");
	struct why_detail *setting = why_description__detail(description, "limit");

	strlcpy(cgroup->text, model__text(description->model, limit->path), sizeof(cgroup->text));
	strlcpy(setting->text, model__text(description->model, limit->setting),
		sizeof(setting->text));
	why_text__add(&description->action, "waited for %s", why_disk__name(description, dev).s);
	why_text__add(&description->afterword, ", at the I/O limit of %s (%s)", cgroup->text,
		      setting->text);
}

const struct why_cause why_cause_io_limit = {
	.name		= "io-limit",
	.kind		= "disk",
	.details	= (const char *const []){ "cgroup", "device", "limit", NULL },
	.refines	= refines,
	.describe	= describe,
};

// SPDX-License-Identifier: GPL-2.0
/*
 * How every task stands at a snapshot's end, and how the victim's process stood at its trigger. See
 * stall/inspect/.
 */
#include <errno.h>
#include <unistd.h>
#include <sys/stat.h>
#include <internal/lib.h>

#include "util/time-utils.h"
#include "snapshot/stack/unwinder.h"
#include "snapshot/stall/inspect/inspect.h"
#include "snapshot/stall/source.h"

static const struct snapshot_source_event events[] = {
	{
		/* This has the cgroup of a task that an inspection will no longer find. */
		.name = "sched:sched_process_exit", .role = SNAPSHOT_ROLE_TRACEPOINT,
		.needs = SNAPSHOT_CAN_TRACE | SNAPSHOT_HAS_CGROUPS, .ring_size = 512 << 10,
		.gives = "the units of tasks that have ended",
	}, {
		/* A sample has only its cgroup's id, and an inspection only those that are left. */
		.name = "cgroup:cgroup_rmdir",
		.filter = "root == 0",
		.role = SNAPSHOT_ROLE_TRACEPOINT,
		.needs = SNAPSHOT_CAN_TRACE | SNAPSHOT_HAS_CGROUPS,
		.gives = "the units that have ended",
	},
	{ }
};

/* Routine inspections are this far apart for each thread, which is 1000 times what one takes. */
#define REST_NS	(60 * NSEC_PER_MSEC)

/* The chunks between two of those have the last one again. */
static struct {
	struct strbuf items;	/* for the writer only */
	unsigned long due;	/* the next, in seconds by rdclock(). Accessed atomically. */
} routine;

static void ask(const struct snapshot_source_context *context,
		struct snapshot_inspection_request *request, pid_t pid)
{
	request->asked = rdclock();
	request->fd = snapshot_unwinder__inspect(context->unwinder, pid,
						 snapshot_clock__now(context->capture->clock));
}

static void ask_about_victim(const struct snapshot_source_context *context,
			     struct snapshot *snapshot)
{
	if (snapshot->info.head.pid > 0)
		ask(context, &snapshot->inspections[0], snapshot->info.head.pid);
}

static int ask_about_all(const struct snapshot_source_context *context, struct snapshot *snapshot)
{
	if (!snapshot->routine ||
	    rdclock() / NSEC_PER_SEC >= __atomic_load_n(&routine.due, __ATOMIC_RELAXED))
		ask(context, &snapshot->inspections[1], 0);
	return 0;
}

/* An inspection that hangs has written a part, which may end within an item. */
static int add_items(struct snapshot_info *info, const char *data, size_t size)
{
	struct inspection_item item;
	int err = 0;

	for (size_t at = 0; !err && at + sizeof(item) <= size; at += item.size) {
		memcpy(&item, data + at, sizeof(item));
		at += sizeof(item);
		if (item.table >= SNAPSHOT_NR_TABLES || item.size > size - at)
			break;

		err = strbuf_add(&info->tables[item.table], data + at, item.size);
	}
	return err;
}

/* @items is left as it is if nothing was asked, or nothing has come. */
static int receive(struct strbuf *items, const struct snapshot_inspection_request *request)
{
	const int fd = snapshot_inspection__receive(request->fd, request->asked);
	struct stat st;
	int err = 0;

	if (fd < 0)
		return 0;

	if (!fstat(fd, &st) && st.st_size) {
		items->len = 0;
		err = strbuf_grow(items, st.st_size);
		if (!err && preadn(fd, items->buf, st.st_size, 0) == st.st_size)
			items->len = st.st_size;
	}
	close(fd);
	return err;
}

static int collect_routine(struct snapshot *snapshot)
{
	const struct snapshot_inspection_request *request = &snapshot->inspections[1];
	const struct strbuf *tasks = &snapshot->info.tables[SNAPSHOT_TABLE_TASKS];
	const int err = receive(&routine.items, request) ?:
			add_items(&snapshot->info, routine.items.buf, routine.items.len);
	const u64 rest = tasks->len / sizeof(struct snapshot_task) * (u64)REST_NS;

	if (request->asked)
		__atomic_store_n(&routine.due, (request->asked + rest) / NSEC_PER_SEC,
				 __ATOMIC_RELAXED);
	return err;
}

static int collect(struct snapshot *snapshot)
{
	int err = 0;

	if (snapshot->routine)
		return collect_routine(snapshot);

	for (unsigned int i = 0; !err && i < ARRAY_SIZE(snapshot->inspections); i++) {
		struct strbuf items = { };

		err = receive(&items, &snapshot->inspections[i]) ?:
		      add_items(&snapshot->info, items.buf, items.len);
		strbuf_release(&items);
	}
	return err;
}

static void stop(void)
{
	strbuf_release(&routine.items);
}

const struct snapshot_source snapshot_source_tasks = {
	.name		= "tasks",
	.events		= events,
	.fired		= ask_about_victim,
	.at_capture	= ask_about_all,
	.describe	= collect,
	.stop		= stop,
};

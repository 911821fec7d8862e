// SPDX-License-Identifier: GPL-2.0
/* An event is bound to a cgroup and not to its name, and says nothing when that is removed. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <api/fs/fs.h>

#include "util/cgroup.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "snapshot/record/cgroup-follow.h"
#include "snapshot/record/hotplug.h"

/* A crash loop is not to fill the log, so after this many only each doubling is told. */
#define MOVES_TOLD	16

/* A service that crashes at its start is gone before the next tick. */
static void watch_parent(struct snapshot_cgroups *cgroups, size_t index, const char *path)
{
	char parent[PATH_MAX];
	size_t len = strlen(path);
	int watch, *old;

	while (len > 1 && path[len - 1] == '/')
		len--;
	scnprintf(parent, sizeof(parent), "%.*s", (int)len, path);
	*strrchr(parent, '/') = '\0';

	watch = inotify_add_watch(cgroups->fd, parent, IN_CREATE);
	if (index == cgroups->watches.len / sizeof(watch))
		strbuf_add(&cgroups->watches, &watch, sizeof(watch));
	if (index >= cgroups->watches.len / sizeof(watch))
		return;

	/* The parent has been made anew too. */
	old = (int *)cgroups->watches.buf + index;
	if (*old != watch)
		inotify_rm_watch(cgroups->fd, *old);
	*old = watch;
}

/* Returns whether the cgroup's descriptor is now that of a new one. */
static bool renew(const struct cgroup *cgroup, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat old, new;
	bool renewed;

	if (fd < 0)
		return false;

	/* The descriptor keeps its number, since the evsels refer to it. */
	renewed = !fstat(fd, &new) && !fstat(cgroup->fd, &old) && new.st_ino != old.st_ino &&
		  dup3(fd, cgroup->fd, O_CLOEXEC) >= 0;
	close(fd);
	return renewed;
}

static void move(struct snapshot_cgroups *cgroups, struct snapshot_hotplug *hotplug,
		 const struct cgroup *cgroup)
{
	struct snapshot_capture *capture = hotplug->ring_sizes->capture;
	struct snapshot_loss hole = { SNAPSHOT_LOSS_CGROUP, -1, .from = cgroups->looked };
	const int err = snapshot_hotplug__reopen_cgroup(hotplug, cgroup);
	const u64 nr = ++cgroups->nr_moves;

	/* It may be gone again already. Otherwise the hole lasts until the next one is recorded. */
	if (!err || err == -ENOENT)
		hole.to = snapshot_clock__now(capture->clock);
	snapshot_capture__note(capture, &hole);

	if (nr > MOVES_TOLD && (nr & (nr - 1)))
		return;
	if (!hole.to)
		pr_warning("-G %s: the cgroup was made anew, and cannot be recorded: %s\n",
			   cgroup->name, strerror(-err));
	else if (!quiet)
		fprintf(debug_file(),
			"[ perf record: now records the new cgroup %s (restart %llu) ]\n",
			cgroup->name, (unsigned long long)nr);
}

void snapshot_cgroups__follow(struct snapshot_cgroups *cgroups, struct snapshot_hotplug *hotplug)
{
	const u64 now = snapshot_clock__now(hotplug->ring_sizes->capture->clock);
	char mount[PATH_MAX], path[PATH_MAX];
	const struct cgroup *last = NULL;
	struct evsel *evsel;
	size_t index = 0;
	int list;

	/* The events only serve to wake the loop, as every path is checked below. */
	while (cgroups->fd >= 0 && read(cgroups->fd, path, sizeof(path)) > 0)
		;

	snapshot_events__for_each(hotplug->ring_sizes->events, list, evsel) {
		if (!evsel->cgrp || evsel->cgrp == last ||
		    cgroupfs_find_mountpoint(mount, sizeof(mount), "perf_event"))
			continue;

		last = evsel->cgrp;
		scnprintf(path, sizeof(path), "%s/%s", mount, last->name);
		watch_parent(cgroups, index++, path);
		if (renew(last, path))
			move(cgroups, hotplug, last);
	}
	cgroups->looked = now;
}

void snapshot_cgroups__init(struct snapshot_cgroups *cgroups, struct snapshot_hotplug *hotplug)
{
	*cgroups = (struct snapshot_cgroups){
		.fd = nr_cgroups ? inotify_init1(IN_NONBLOCK | IN_CLOEXEC) : -1,
		.watches = STRBUF_INIT, .looked = hotplug->ring_sizes->capture->started,
	};
	snapshot_cgroups__follow(cgroups, hotplug);
}

void snapshot_cgroups__exit(struct snapshot_cgroups *cgroups)
{
	if (cgroups->fd >= 0)
		close(cgroups->fd);
	strbuf_release(&cgroups->watches);
}

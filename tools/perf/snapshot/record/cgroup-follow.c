// SPDX-License-Identifier: GPL-2.0
/* An event is bound to a cgroup and not to its name, and says nothing when that is removed. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <sys/stat.h>
#include <api/fs/fs.h>

#include "util/cgroup.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "snapshot/events/open.h"
#include "snapshot/record/cgroup-follow.h"
#include "snapshot/record/hotplug.h"

/* Each move adds an id for each event and CPU, to the memory and to every later file. */
#define MOVES_MAX	100

/* Returns whether the cgroup's descriptor is now that of a new one. */
static bool renew(const struct cgroup *cgroup)
{
	char mount[PATH_MAX], path[PATH_MAX];
	struct stat old, new;
	bool renewed;
	int fd;

	if (cgroupfs_find_mountpoint(mount, sizeof(mount), "perf_event"))
		return false;

	scnprintf(path, sizeof(path), "%s/%s", mount, cgroup->name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;

	renewed = !fstat(fd, &new) && !fstat(cgroup->fd, &old) && new.st_ino != old.st_ino &&
		  dup3(fd, cgroup->fd, O_CLOEXEC) >= 0;
	close(fd);
	return renewed;
}

static void move(struct snapshot_hotplug *hotplug, const struct cgroup *cgroup, unsigned int nr)
{
	int err;

	if (nr > MOVES_MAX) {
		pr_warning("-G %s: a cgroup has been made anew %d times, and is no longer recorded; restart perf, or name the cgroup above it\n",
			   cgroup->name, MOVES_MAX);
		return;
	}

	err = snapshot_hotplug__reopen_cgroup(hotplug, cgroup);
	if (err)
		pr_warning("-G %s: the cgroup was made anew, and cannot be recorded: %s\n",
			   cgroup->name, strerror(-err));
	else if (!quiet)
		fprintf(debug_file(), "[ perf record: now records the new cgroup %s ]\n",
			cgroup->name);
}

void snapshot_cgroups__follow(struct snapshot_hotplug *hotplug, unsigned int *nr_moves)
{
	const struct cgroup *last = NULL;
	struct evsel *evsel;
	int list;

	snapshot_events__for_each(hotplug->ring_sizes->events, list, evsel) {
		if (!evsel->cgrp || evsel->cgrp == last || *nr_moves > MOVES_MAX)
			continue;

		last = evsel->cgrp;
		if (renew(last))
			move(hotplug, last, ++*nr_moves);
	}
}

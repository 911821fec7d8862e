/* SPDX-License-Identifier: GPL-2.0 */
/*
 * -G follows a path, since systemd gives a service a new cgroup at each restart. For the main
 * thread only.
 */
#ifndef __PERF_SNAPSHOT_RECORD_CGROUP_FOLLOW_H
#define __PERF_SNAPSHOT_RECORD_CGROUP_FOLLOW_H

#include "util/strbuf.h"

struct snapshot_hotplug;

/* The cgroups that are recorded. */
struct snapshot_cgroups {
	int fd;	/* is readable when a directory has been made beside one of them; or -1 */
	struct strbuf watches;	/* for each cgroup, the inotify watch of its parent, as an int */
	u64 looked;		/* when each was last seen to be the current one */
	u64 nr_moves;		/* how often one has been made anew */
};

void snapshot_cgroups__init(struct snapshot_cgroups *cgroups, struct snapshot_hotplug *hotplug);
void snapshot_cgroups__exit(struct snapshot_cgroups *cgroups);

/* Record each that has been made anew. Due when @fd is readable, and a few times a second. */
void snapshot_cgroups__follow(struct snapshot_cgroups *cgroups, struct snapshot_hotplug *hotplug);

#endif /* __PERF_SNAPSHOT_RECORD_CGROUP_FOLLOW_H */

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Following -G to the new cgroup that a service gets at each restart. For the main thread only.
 */
#ifndef __PERF_SNAPSHOT_RECORD_CGROUP_FOLLOW_H
#define __PERF_SNAPSHOT_RECORD_CGROUP_FOLLOW_H

struct snapshot_hotplug;

/**
 * snapshot_cgroups__follow() - move the events of each cgroup whose name is now another's
 * @hotplug: opens them anew
 * @nr_moves: how often that was called for; 0 at first
 */
void snapshot_cgroups__follow(struct snapshot_hotplug *hotplug, unsigned int *nr_moves);

#endif /* __PERF_SNAPSHOT_RECORD_CGROUP_FOLLOW_H */

/* SPDX-License-Identifier: GPL-2.0 */
/* Which cgroup a thread was in, and what that is to an operator. */
#ifndef __PERF_SNAPSHOT_MODEL_CGROUPS_H
#define __PERF_SNAPSHOT_MODEL_CGROUPS_H

#include "snapshot/model/model.h"

/* A cgroup's path, or its unit. It is empty if that is not known. */
struct model_path {
	char s[256];
};

/* Ask a new model for what the others here read. */
void model__keep_cgroups(struct model *model);

/* The path in the hierarchy that has @controller. With NULL, in the one that tells most. */
struct model_path model__cgroup_of(const struct model *model, const struct model_thread *thread,
				   const char *controller);

/* Whether @thread is in or below @wanted: a path in any hierarchy, a unit, or a container's id. */
bool model__is_in_cgroup(const struct model *model, const struct model_thread *thread,
			 const char *wanted);

/* The container or the systemd unit that @path is in; or else the path itself, unless it is "/". */
struct model_path model_path__unit(const char *path);

/* The tightest limit of that kind on @thread, or NULL. One on I/O must be for @dev. */
const struct snapshot_limit *model__limit_of(const struct model *model,
					     const struct model_thread *thread,
					     enum snapshot_limit_kind kind, u32 dev);

#endif /* __PERF_SNAPSHOT_MODEL_CGROUPS_H */

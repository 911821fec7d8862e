// SPDX-License-Identifier: GPL-2.0
/*
 * The sample of a task's exit has its cgroup of the second version, so that is known even once it
 * has ended. Those of the first version are known only from an inspection.
 */
#include <fnmatch.h>
#include <linux/string.h>

#include "snapshot/model/cgroups.h"
#include "snapshot/model/inspection.h"

#define HEX		"0123456789abcdef"
#define ID_DIGITS	64
#define ID_SHOWN	12

#define MOUNT		"/sys/fs/cgroup"

static const struct model_tracepoint removal = { "cgroup:cgroup_rmdir", { "id" }, .bytes = "path" };

/* In the order in which they are likely to name a unit. "" is the second version. */
static const char *const hierarchies[] = {
	"", "name=systemd", "memory", "cpu", "blkio", "freezer"
};

void model__keep_cgroups(struct model *model)
{
	model__keep_hits(model, &removal);
}

static const char *path_of_id(const struct model *model, u32 id)
{
	const struct snapshot_cgroup *cgroup;
	const struct model_hit *hit;

	snapshot_table__for_each(model->info, SNAPSHOT_TABLE_CGROUPS, cgroup) {
		if (cgroup->id == id)
			return model__text(model, cgroup->path);
	}
	snapshot_array__for_each(model__hits(model, &removal), hit) {
		if ((u32)hit->values[0] == id)
			return model_hit__bytes(model, hit);
	}
	return "";
}

static bool lists(const char *controllers, const char *end, const char *wanted)
{
	for (const char *at = controllers; at <= end; at += strcspn(at, ",:") + 1) {
		if (strstarts(at, wanted) && strchr(",:", at[strlen(wanted)]))
			return true;
	}
	return false;
}

/* A line of /proc/PID/cgroup is "ID:CONTROLLERS:PATH". */
static struct model_path path_in(const struct model *model, const struct model_thread *thread,
				 const char *hierarchy)
{
	struct model_path path = { };

	if (!*hierarchy && thread->cgroup_id)
		strlcpy(path.s, path_of_id(model, thread->cgroup_id), sizeof(path.s));

	for (const char *line = thread->cgroups ?: ""; *line && !*path.s; line += !!*line) {
		const char *end = strchrnul(line, '\n'), *first = memchr(line, ':', end - line);
		const char *second = first ? memchr(first + 1, ':', end - first - 1) : NULL;

		if (second && lists(first + 1, second, hierarchy))
			scnprintf(path.s, sizeof(path.s), "%.*s", (int)(end - second - 1),
				  second + 1);
		line = end;
	}
	return path;
}

struct model_path model__cgroup_of(const struct model *model, const struct model_thread *thread,
				   const char *controller)
{
	struct model_path path, best = { };

	if (controller) {
		path = path_in(model, thread, controller);
		return *path.s ? path : path_in(model, thread, "");
	}

	for (unsigned int i = 0; i < ARRAY_SIZE(hierarchies) && strlen(best.s) <= 1; i++) {
		path = path_in(model, thread, hierarchies[i]);
		best = *path.s ? path : best;
	}
	return best;
}

static bool is_within(const char *path, const char *outer)
{
	size_t len = strlen(outer);

	while (len && outer[len - 1] == '/')
		len--;
	return *path && !strncmp(path, outer, len) && strchr("/", path[len]);
}

/* As "nginx", "nginx.service" or "system.slice/nginx.service", anywhere in the path. */
static bool has_part(const char *path, const char *wanted)
{
	const size_t len = strlen(wanted);

	for (const char *at = path; (at = strchr(at, '/'));) {
		if (is_within(++at, wanted) ||
		    (!strncmp(at, wanted, len) && is_within(at + len, ".service")))
			return true;
	}
	return len >= ID_SHOWN && !wanted[strspn(wanted, HEX)] && strstr(path, wanted);
}

bool model__is_in_cgroup(const struct model *model, const struct model_thread *thread,
			 const char *wanted)
{
	const bool mounted = is_within(wanted, MOUNT);
	const char *below;

	/* In the first version, a directory for the controller comes after the mount point. */
	wanted += mounted ? strlen(MOUNT) : 0;
	below = mounted && *wanted ? strchr(wanted + 1, '/') : NULL;

	for (unsigned int i = 0; i < ARRAY_SIZE(hierarchies); i++) {
		const struct model_path path = path_in(model, thread, hierarchies[i]);

		if (is_within(path.s, wanted) || (below && below[1] && is_within(path.s, below)) ||
		    (*wanted != '/' && has_part(path.s, wanted)))
			return true;
	}
	return false;
}

/* Every runtime has the id in some name of the path. LXC and systemd's machines have names. */
static bool name_container(struct model_path *unit, const char *name)
{
	for (const char *at = name; *at; at++) {
		if (strspn(at, HEX) == ID_DIGITS)
			return scnprintf(unit->s, sizeof(unit->s), "container %.*s", ID_SHOWN, at);
	}
	if (strstarts(name, "lxc.payload."))
		return scnprintf(unit->s, sizeof(unit->s), "container %s",
				 strchr(name + 4, '.') + 1);
	return false;
}

struct model_path model_path__unit(const char *path)
{
	struct model_path unit = { }, names;
	char *rest = names.s, *name;

	strlcpy(names.s, path, sizeof(names.s));
	if (strlen(path) > 1)
		unit = names;

	/* A container may have units of its own, which mean nothing on the host. */
	while ((name = strsep(&rest, "/")) && !name_container(&unit, name)) {
		if (!fnmatch("*.service", name, 0) || !fnmatch("*.scope", name, 0))
			strlcpy(unit.s, name, sizeof(unit.s));
	}
	return unit;
}

const struct snapshot_limit *model__limit_of(const struct model *model,
					     const struct model_thread *thread,
					     enum snapshot_limit_kind kind, u32 dev)
{
	const struct model_path path =
		model__cgroup_of(model, thread, kind == SNAPSHOT_LIMIT_IO ? "blkio" : "memory");
	const struct snapshot_limit *limit, *tightest = NULL;

	snapshot_table__for_each(model->info, SNAPSHOT_TABLE_LIMITS, limit) {
		if (limit->kind == kind && limit->dev == dev &&
		    is_within(path.s, model__text(model, limit->path)) &&
		    (!tightest || limit->bytes <= tightest->bytes))
			tightest = limit;
	}
	return tightest;
}

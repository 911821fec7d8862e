// SPDX-License-Identifier: GPL-2.0
/* Following the loading and unloading of kernel modules. */
#include <errno.h>
#include <stdio.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "util/env.h"
#include "util/machine.h"
#include "util/symbol.h"
#include "util/synthetic-events.h"
#include "snapshot/base/tool.h"
#include "snapshot/history/kernel-modules.h"

struct listing {
	struct snapshot_kernel_modules *modules;
	struct perf_tool tool;
};

void snapshot_kernel_modules__init(struct snapshot_kernel_modules *modules)
{
	*modules = (struct snapshot_kernel_modules){ .records = STRBUF_INIT };
}

void snapshot_kernel_modules__exit(struct snapshot_kernel_modules *modules)
{
	zfree(&modules->list);
	strbuf_release(&modules->records);
}

static int see_module(void *arg, const char *name, u64 start, u64 size)
{
	struct listing *listing = arg;
	struct snapshot_kernel_modules *modules = listing->modules;
	struct snapshot_kernel_module *module;

	for (unsigned int i = modules->nr; i--;) {
		module = &modules->list[i];
		if (module->start == start && !strcmp(module->name, name)) {
			module->seen = true;
			return 0;
		}
	}

	module = reallocarray(modules->list, modules->nr + 1, sizeof(*module));
	if (!module)
		return -ENOMEM;

	modules->list = module;
	module += modules->nr++;
	*module = (struct snapshot_kernel_module){ .start = start, .size = size, .seen = true };
	scnprintf(module->name, sizeof(module->name), "%s", name);
	return 0;
}

/* Whether modules that have just come lie where @old did. They are marked. */
static bool is_taken(struct snapshot_kernel_modules *modules,
		     const struct snapshot_kernel_module *old, u64 now)
{
	bool taken = false;

	for (unsigned int i = 0; i < modules->nr; i++) {
		struct snapshot_kernel_module *new = &modules->list[i];

		if (new->seen && !new->loaded && new->start < old->start + old->size &&
		    old->start < new->start + new->size) {
			new->reused = now;
			taken = true;
		}
	}
	return taken;
}

enum snapshot_modules_change
snapshot_kernel_modules__compare(struct snapshot_kernel_modules *modules,
				 const char *proc_modules, u64 now)
{
	struct listing listing = { .modules = modules };
	enum snapshot_modules_change change = SNAPSHOT_MODULES_SAME;

	for (unsigned int i = 0; i < modules->nr; i++)
		modules->list[i].seen = false;
	if (modules__parse(proc_modules, &listing, see_module))
		return SNAPSHOT_MODULES_SAME;

	for (unsigned int i = modules->nr; i--;) {
		if (!modules->list[i].seen && is_taken(modules, &modules->list[i], now)) {
			modules->list[i] = modules->list[--modules->nr];
			change = SNAPSHOT_MODULES_REUSED;
		}
	}
	for (unsigned int i = 0; i < modules->nr; i++) {
		if (modules->list[i].seen != modules->list[i].loaded && !change)
			change = SNAPSHOT_MODULES_CHANGED;
		modules->list[i].loaded = modules->list[i].seen;
	}
	return change;
}

static int keep_record(const struct perf_tool *tool, union perf_event *event,
		       struct perf_sample *sample __maybe_unused,
		       struct machine *machine __maybe_unused)
{
	struct listing *listing = container_of(tool, struct listing, tool);

	return strbuf_add(&listing->modules->records, event, event->header.size);
}

void snapshot_kernel_modules__look(struct snapshot_kernel_modules *modules, u64 now)
{
	struct listing listing = { .modules = modules };
	struct machine *machine;
	struct perf_env env = { };

	if (!snapshot_kernel_modules__compare(modules, "/proc/modules", now))
		return;

	modules->records.len = 0;
	modules->nr_changes++;
	perf_env__init(&env);
	machine = machine__new_host(&env);
	if (machine) {
		snapshot_synthesize_build_ids(modules->build_ids);
		perf_event__synthesize_modules(&listing.tool, keep_record, machine);
		snapshot_synthesize_build_ids(false);
		machine__delete(machine);
	}
	perf_env__exit(&env);
}

int snapshot_kernel_modules__reused(const struct snapshot_kernel_modules *modules,
				    struct strbuf *ranges)
{
	int err = 0;

	ranges->len = 0;
	for (unsigned int i = 0; !err && i < modules->nr; i++) {
		const struct snapshot_kernel_module *module = &modules->list[i];
		const struct snapshot_reused_range range = {
			module->start, module->size, module->reused,
		};

		if (module->loaded && module->reused)
			err = strbuf_add(ranges, &range, sizeof(range));
	}
	return err;
}

int snapshot_kernel_modules__replay(const struct snapshot_kernel_modules *modules,
				    snapshot_entry_fn fn, void *arg)
{
	const struct snapshot_stamp stamp = { };
	const union perf_event *event;
	int err = 0;

	for (size_t at = 0; !err && at < modules->records.len; at += event->header.size) {
		event = (void *)modules->records.buf + at;
		err = fn(arg, event, &stamp);
	}
	return err;
}

// SPDX-License-Identifier: GPL-2.0
/* Whose stalls are wanted, by --pid, --comm and --cgroup. A thread is if any of them names it. */
#include <errno.h>
#include <string.h>

#include "util/debug.h"
#include "snapshot/model/cgroups.h"
#include "snapshot/why/why.h"

/* The kernel cuts a name to 15 bytes, and people also give a program by its path. */
static bool has_name(const struct model_thread *thread, const char *name)
{
	const size_t len = sizeof(thread->comm) - 1;

	return !strncmp(thread->comm, name, len) ||
	       (*name == '/' && !strncmp(thread->comm, strrchr(name, '/') + 1, len));
}

static bool matches(const struct model *model, const struct model_thread *thread,
		    const struct why_selector *selector)
{
	switch (selector->kind) {
	case WHY_BY_PID:
		return thread->pid == selector->pid;
	case WHY_BY_COMM:
		return has_name(thread, selector->text) ||
		       has_name(thread->process, selector->text);
	case WHY_BY_CGROUP:
	default:
		return model__is_in_cgroup(model, thread, selector->text);
	}
}

int why__select(struct model *model, const struct strbuf *selectors, const char *path)
{
	static const char *const nouns[] = {
		[WHY_BY_PID] = "process", [WHY_BY_COMM] = "a program or thread called",
		[WHY_BY_CGROUP] = "a thread in the cgroup or unit",
	};
	const struct why_selector *selector = (const void *)selectors->buf;
	struct model_thread *thread;
	bool any = !selectors->len;

	list_for_each_entry(thread, &model->threads, node) {
		thread->left_out = selectors->len;
		snapshot_array__for_each(selectors, selector)
			thread->left_out &= !matches(model, thread, selector);
		any |= !thread->left_out;
	}
	if (any)
		return 0;

	/* An alert must not take a misspelt name for a healthy service. */
	snapshot_array__for_each(selectors, selector)
		pr_err("Nothing in %s is about %s '%s'.\n", path, nouns[selector->kind],
		       selector->text);
	pr_err("Check the spelling, or leave that out to look at every program.\n");
	return -ESRCH;
}

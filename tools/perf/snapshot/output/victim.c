// SPDX-License-Identifier: GPL-2.0
/* The sample that has the victim's stack, and the victim's name. */
#include <string.h>

#include "snapshot/events/synthetic-evsel.h"
#include "snapshot/stack/unwinder.h"
#include "snapshot/output/task-names.h"
#include "snapshot/output/victim.h"

static int add_chain(struct strbuf *out, u64 context, const struct snapshot_chain *chain)
{
	if (!chain->nr)
		return 0;

	return strbuf_add(out, &context, sizeof(context)) ?:
	       strbuf_add(out, chain->ips, chain->nr * sizeof(*chain->ips));
}

static int add_stack(struct snapshot *snapshot, const struct snapshot_victim *victim)
{
	struct snapshot_victim_sample sample = {
		.header.type = PERF_RECORD_SAMPLE,
		.id = victim->id,
		.start = { 0, victim->pid, victim->tid, victim->time },
		.period = 1,
	};
	struct snapshot_stack stack;

	/* A stack from after the incident's end would mislead, so the kernel's is used then. */
	if (!snapshot_stack__receive(&stack, victim->fd, victim->asked) ||
	    (victim->moved_on && stack.time >= victim->moved_on))
		return victim->taken.len ? strbuf_add(&snapshot->extra_records, victim->taken.buf,
						      victim->taken.len) :
					   0;

	sample.cpu = stack.cpu;
	sample.nr = stack.kernel.nr + !!stack.kernel.nr + stack.user.nr + !!stack.user.nr;
	sample.start.ip = stack.kernel.nr ? stack.kernel.ips[0] : stack.user.ips[0];
	sample.header.misc = stack.kernel.nr ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	sample.header.size = sizeof(sample) + sample.nr * sizeof(u64);
	return strbuf_add(&snapshot->extra_records, &sample, sizeof(sample)) ?:
	       add_chain(&snapshot->extra_records, PERF_CONTEXT_KERNEL, &stack.kernel) ?:
	       add_chain(&snapshot->extra_records, PERF_CONTEXT_USER, &stack.user);
}

int snapshot__add_victim(struct snapshot *snapshot)
{
	int err = add_stack(snapshot, &snapshot->victim);

	for (unsigned int i = 0; !err && i < SNAPSHOT_STUCK_MAX; i++)
		err = add_stack(snapshot, &snapshot->stuck[i]);
	return err;
}

void snapshot__name_victim(struct snapshot *snapshot, const struct hashmap *names)
{
	const char *name = snapshot_task_names__at(names, snapshot->info.head.tid, UINT64_MAX);
	char **comm = &snapshot->info.texts[SNAPSHOT_TEXT_COMM];

	if (snapshot->source && !*comm && name)
		*comm = strdup(name);
}

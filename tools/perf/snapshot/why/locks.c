// SPDX-License-Identifier: GPL-2.0
/* Which lock a wait is for, and when that changed hands. */
#include "snapshot/why/locks.h"
#include "snapshot/why/why.h"

const char *const why_futex_functions[] = { SNAPSHOT_FUTEX_FUNCTIONS, NULL };

/* The kernel's own, and those on files. */
const char *const why_kernel_lock_functions[] = {
	"mutex_lock*", "rwsem_down_*", "rt_mutex_slowlock*", "percpu_rwsem_wait",
	"locks_lock_inode_wait", "flock_lock_inode_wait", "fcntl_setlk", "do_lock_file_wait", NULL
};

u64 why_locks__id(const struct model_sample *sample)
{
	if (why_locks__is_futex(sample))
		return sample->argument;
	return why_locks__is_awaited(sample) ? sample->kernel->hash : 0;
}

/* Only a futex has an address, which means something only in its process. */
static struct strbuf *handovers_of(struct why *why, const struct model_sample *waiter)
{
	bool is_new;

	if (!waiter->argument || !waiter->thread || !why_locks__is_futex(waiter))
		return NULL;
	return why__notes(why, handovers_of, waiter->argument * 4194319 + waiter->thread->pid,
			  &is_new);
}

const struct strbuf *why_locks__handovers(struct why *why, const struct model_sample *waiter)
{
	const struct strbuf *handovers = handovers_of(why, waiter);

	return handovers && handovers->len ? handovers : NULL;
}

static void add_handovers(struct why *why, struct model_thread *thread, struct strbuf *futexes)
{
	struct model *model = why->model;
	const struct model_interval *wait;

	snapshot_array__for_each(&thread->intervals, wait) {
		const struct model_sample *waker = model__sample(model, wait->waker);
		const struct why_handover handover = { wait->to, thread, waker->thread };
		struct strbuf *all;

		if (wait->waiting < 1 || !waker->thread || model_sample__in_irq(waker))
			continue;

		all = handovers_of(why, model__sample(model, wait->own));
		if (all && !all->len)
			model__add(model, futexes, &all, sizeof(all));
		if (all)
			model__add(model, all, &handover, sizeof(handover));
	}
}

void why_locks__find_handovers(struct why *why)
{
	struct strbuf futexes = { }, **each;
	struct model_thread *thread;

	list_for_each_entry(thread, &why->model->threads, node)
		add_handovers(why, thread, &futexes);
	snapshot_array__for_each(&futexes, each)
		snapshot_array__sort(*each, sizeof(struct why_handover));
	strbuf_release(&futexes);
}

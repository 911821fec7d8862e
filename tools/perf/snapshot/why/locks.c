// SPDX-License-Identifier: GPL-2.0
/* Which lock a wait is for, and when that changed hands. */
#include "snapshot/why/locks.h"
#include "snapshot/why/why.h"

/* A spin has this many ticks at least, and ends at this many others in a row. */
#define SPIN_TICKS_MIN	4
#define SPIN_BREAK	3

const char *const why_futex_functions[] = { SNAPSHOT_FUTEX_FUNCTIONS, NULL };

const char *const why_kernel_lock_functions[] = {
	"mutex_lock*", "rwsem_down_*", "rt_mutex_slowlock*", "percpu_rwsem_wait",
	"vma_start_write", "down_read", "down_read_killable", "down_write", "down_write_killable",
	NULL
};

const char *const why_file_lock_functions[] = {
	"locks_lock_inode_wait", "flock_lock_inode_wait", "fcntl_setlk", "do_lock_file_wait",
	"*sys_flock", NULL
};

/* Those of the C library, of Rust, of the JVM and of Python's interpreter. */
const char *const why_mutex_functions[] = {
	"*lll_lock_wait", "*pthread_mutex_lock", "*pthread_mutex_timedlock",
	"*pthread_mutex_clocklock", "*pthread_rwlock_", "*::lock_contended", "*::read_contended",
	"*::write_contended", "*RawMutex::lock_slow", "ObjectMonitor::enter*",
	"ObjectMonitor::EnterI*", "SafepointSynchronize::block*", "take_gil", NULL
};

static const char *const kernel_spins[] = {
	"*sys_sched_yield", "do_sched_yield", "rwsem_spin_on_owner", "mutex_spin_on_owner",
	"osq_lock", NULL
};

static const char *const user_spins[] = {
	"pthread_spin_lock", "sched_yield", "GI___sched_yield", NULL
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
	if (!waiter->argument || !waiter->thread || !why_locks__is_futex(waiter))
		return NULL;
	return why__notes(why, handovers_of, waiter->argument * 4194319 + waiter->thread->pid,
			  NULL);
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

static bool spins_at(const struct model *model, const struct model_tick *tick)
{
	const struct model_sample *sample = model__sample(model, tick->sample);

	return model_sample__is_in(sample, kernel_spins) || model_sample__calls(sample, user_spins);
}

/* A loop has other instructions too, so a spin is a run of ticks with no long break in it. */
static void list_spins(struct model *model, const struct model_thread *thread, struct strbuf *spins)
{
	const struct model_tick *tick, *end = snapshot_array__end(&thread->ticks);
	struct why_span spin = { };
	unsigned int nr = 0, missed = 0;

	snapshot_array__for_each(&thread->ticks, tick) {
		if (spins_at(model, tick)) {
			spin.from = nr++ ? spin.from : tick->time - min(tick->time, model->tick_ns);
			spin.to = tick->time + model->tick_ns;
			missed = 0;
		} else {
			missed++;
		}
		if (missed < SPIN_BREAK && tick + 1 < end)
			continue;

		if (nr >= SPIN_TICKS_MIN)
			model__add(model, spins, &spin, sizeof(spin));
		nr = 0;
	}
}

bool why_locks__find_spin(struct why *why, const struct model_thread *thread,
			  const struct model_interval *interval, struct why_span *spin)
{
	const u64 middle = interval->from + (interval->to - interval->from) / 2;
	const struct why_span *found;
	struct strbuf *spins;
	bool is_new;

	spins = why__notes(why, list_spins, (long)thread, &is_new);
	if (is_new)
		list_spins(why->model, thread, spins);

	found = snapshot_array__after(spins, sizeof(*found), middle);
	if ((const void *)found == snapshot_array__end(spins) || found->from > middle)
		return false;

	*spin = *found;
	return true;
}

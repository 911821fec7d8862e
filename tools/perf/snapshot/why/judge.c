// SPDX-License-Identifier: GPL-2.0
/*
 * The order of the questions matters. A page fault waits for a disk, and a disk's completion
 * may come from a kernel thread, so a waker is followed only when nothing else is to be seen.
 */
#include <linux/time64.h>

#include "snapshot/why/judge.h"

/* From a completion's tracepoint to the waking that it leads to. */
#define COMPLETION_NS	(200 * NSEC_PER_USEC)
#define REQUEST_NS	(20 * NSEC_PER_MSEC)
#define REQUESTS_MAX	4096

/* A thread that is blocked takes a signal only afterwards. */
#define SIGNAL_NS	(10ULL * NSEC_PER_SEC)

/* An idle CPU takes less than this to wake up. */
#define IDLE_MIN_NS	(5 * NSEC_PER_MSEC)

/* The shares are of a wait for a CPU that was busy, and for one that was idle. */
struct throttle {
	const struct snapshot_throttling *row;
	const struct snapshot_throttled *members;
	double shares[2];
};

/* The last request up to @to that @life has made; or with NULL, that was completed on @cpu. */
static u32 last_request(const struct snapshot_model *model, const struct snapshot_life *life,
			int cpu, u64 to, u64 reach)
{
	const struct snapshot_deed *first = (void *)model->requests.buf, *deed;

	deed = snapshot_array__after(&model->requests, sizeof(*deed), to);
	for (int n = 0; deed-- > first && deed->time + reach >= to && n < REQUESTS_MAX; n++) {
		if (deed->life == life && (life || deed->cpu == cpu))
			return deed->value;
	}
	return 0;
}

static u32 completed(const struct snapshot_model *model, const struct snapshot_sighting *waker)
{
	return last_request(model, NULL, waker->cpu, waker->time, COMPLETION_NS);
}

u32 snapshot_judge__device(const struct snapshot_model *model, const struct snapshot_life *life,
			   const struct snapshot_stretch *wait)
{
	const struct snapshot_sighting *waker = snapshot_model__sighting(model, wait->waker);
	const bool by_irq = waker->marks & SNAPSHOT_MARK_IRQ;
	u32 dev = 0;

	if (by_irq || (waker->marks & SNAPSHOT_MARK_IO_DONE))
		dev = completed(model, waker);
	dev = dev ?: last_request(model, life, -1, wait->to, wait->to - wait->from + REQUEST_NS);
	if (!dev && waker->life && !by_irq)
		dev = last_request(model, waker->life, -1, wait->to, wait->to - wait->from);
	return dev;
}

struct snapshot_life *snapshot_judge__stopper(const struct snapshot_model *model,
					      const struct snapshot_life *life,
					      const struct snapshot_stretch *wait)
{
	const struct snapshot_sighting *waker = snapshot_model__sighting(model, wait->waker);
	const bool frozen = waker->marks & (SNAPSHOT_MARK_FREEZER | SNAPSHOT_MARK_THAW);
	const struct snapshot_deed *first = (void *)model->stops.buf, *deed;

	deed = snapshot_array__after(&model->stops, sizeof(*deed), wait->from);
	while (!frozen && deed-- > first && deed->time + SIGNAL_NS > wait->from) {
		const struct snapshot_life *target = snapshot_id_map__find(&model->by_tid,
									   deed->value);

		if (deed->value == life->pid || (target && target->pid == life->pid))
			return deed->life;
	}
	return frozen || (waker->marks & SNAPSHOT_MARK_TRACER) ? waker->life : NULL;
}

static struct snapshot_finding found(enum snapshot_verdict verdict, enum snapshot_gap gap)
{
	return (struct snapshot_finding){ verdict, gap, NULL };
}

/* An interrupt of which the file has no stack. */
static struct snapshot_finding guess(const struct snapshot_model *model,
				     const struct snapshot_stretch *wait,
				     const struct snapshot_sighting *waker)
{
	if (wait->state != SNAPSHOT_SLEEPING || wait->implied)
		return found(completed(model, waker) ? SNAPSHOT_DISK : SNAPSHOT_UNKNOWN,
			     SNAPSHOT_GAP_STACKS);

	if (waker->marks & SNAPSHOT_MARK_HARDIRQ)
		return found(SNAPSHOT_TIMER, SNAPSHOT_GAP_STACKS);
	return found(completed(model, waker) ? SNAPSHOT_DISK : SNAPSHOT_NETWORK,
		     SNAPSHOT_GAP_STACKS);
}

struct snapshot_finding snapshot_judge__wait(const struct snapshot_model *model,
					     const struct snapshot_stretch *wait)
{
	const struct snapshot_sighting *waker = snapshot_model__sighting(model, wait->waker);
	const u32 own = snapshot_model__sighting(model, wait->own)->marks, by = waker->marks;
	const u32 lock = own & (SNAPSHOT_MARK_FUTEX | SNAPSHOT_MARK_LOCK);
	struct snapshot_life *thread = by & SNAPSHOT_MARK_IRQ ? NULL : waker->life;

	if (wait->state == SNAPSHOT_STOPPED || (by & SNAPSHOT_MARK_THAW) ||
	    ((own & SNAPSHOT_MARK_SIGNAL) && wait->state == SNAPSHOT_SLEEPING && !lock))
		return found(SNAPSHOT_HALTED, 0);

	if (((own & SNAPSHOT_MARK_FAULT) && !lock) || (by & SNAPSHOT_MARK_PAGE_DONE))
		return found(SNAPSHOT_FAULT, 0);

	/* A program that ends such a wait held the page's lock, or serves the file system. */
	if ((by & SNAPSHOT_MARK_IO_DONE) ||
	    ((own & SNAPSHOT_MARK_DISK) && !(thread && thread->user)))
		return found(SNAPSHOT_DISK, 0);

	if ((by & SNAPSHOT_MARK_PACKET) || (own & SNAPSHOT_MARK_SOCKET))
		return found(SNAPSHOT_NETWORK, 0);
	if ((by & SNAPSHOT_MARK_TIMER) || (own & SNAPSHOT_MARK_SLEEP))
		return found(SNAPSHOT_TIMER, 0);

	if (!wait->waker)
		return found(SNAPSHOT_UNKNOWN, wait->open ? SNAPSHOT_GAP_OPEN : SNAPSHOT_GAP_WAKER);

	/* A freezer wakes every thread, whatever it was waiting for. */
	if (by & SNAPSHOT_MARK_FREEZER)
		return found(SNAPSHOT_UNKNOWN, SNAPSHOT_GAP_WAKER);
	if (thread)
		return (struct snapshot_finding){ SNAPSHOT_FOLLOWED, 0, thread };
	if (model->other_pids && !(by & SNAPSHOT_MARK_IRQ))
		return found(SNAPSHOT_UNKNOWN, SNAPSHOT_GAP_OUTSIDE);
	if ((by & SNAPSHOT_MARK_STACK) || !(by & SNAPSHOT_MARK_IRQ))
		return found(SNAPSHOT_UNKNOWN, SNAPSHOT_GAP_INTERRUPT);
	return guess(model, wait, waker);
}

void snapshot_judge__tenants(const struct snapshot_model *model, int cpu, u64 from, u64 to,
			     snapshot_tenant_fn fn, void *arg)
{
	const struct snapshot_cpu *where = snapshot_id_map__find(&model->cpus, cpu);
	const struct snapshot_turn *turn, *end;
	const struct snapshot_tick *tick;

	if (!where)
		return;

	if (!model->all_switches || snapshot_model__last_hole(model, from, to)) {
		snapshot_array__for_each_after(&where->ticks, tick, from) {
			if (tick->time > to)
				break;
			fn(arg, snapshot_model__sighting(model, tick->sighting)->life,
			   model->tick_ns);
		}
		return;
	}

	end = snapshot_array__end(&where->turns);
	turn = snapshot_array__after(&where->turns, sizeof(*turn), from);
	for (turn -= (char *)turn > where->turns.buf; turn < end && turn->time < to; turn++)
		fn(arg, turn->life,
		   (turn + 1 < end ? min(turn[1].time, to) : to) - max(turn->time, from));
}

static void add_if_busy(void *arg, struct snapshot_life *life, u64 ns)
{
	*(u64 *)arg += life ? ns : 0;
}

/* Some idle CPUs do not take the clock's interrupt, so it is the busy time that is counted. */
static bool was_idle(const struct snapshot_model *model, int cpu,
		     const struct snapshot_stretch *stretch)
{
	const u64 ns = stretch->to - stretch->from;
	const bool exact = model->all_switches &&
			   !snapshot_model__last_hole(model, stretch->from, stretch->to);
	u64 busy = 0;

	if (model->other_pids || ns < (exact ? IDLE_MIN_NS : 4 * model->tick_ns) ||
	    (!exact && (!model->profile || !model->profile->gate)))
		return false;

	snapshot_judge__tenants(model, cpu, stretch->from, stretch->to, add_if_busy, &busy);
	return busy < ns / 4;
}

static bool had_idle_cpu(const struct snapshot_model *model, const struct snapshot_stretch *stretch)
{
	return stretch->runnable >= 1 && stretch->cpu >= 0 &&
	       was_idle(model, stretch->cpu, stretch) &&
	       (stretch->last_cpu < 0 || was_idle(model, stretch->last_cpu, stretch));
}

/* One that had ended when its cgroup was read was most likely where its parent is. */
static bool is_listed(const struct snapshot_life *life, u32 tid)
{
	for (; life; life = life->exited ? life->parent : NULL) {
		if (tid == life->tid || tid == life->pid)
			return true;
	}
	return false;
}

static bool cgroup_ran(const struct snapshot_model *model, const struct throttle *throttle,
		       u64 from, u64 to)
{
	const struct snapshot_throttled *member = throttle->members, *end;

	end = snapshot_array__end(&model->input.info.tables[SNAPSHOT_TABLE_THROTTLED]);
	for (; member + 1 <= end && member->row == throttle->members->row; member++) {
		const struct snapshot_life *life = snapshot_id_map__find(&model->by_tid,
									 member->tid);
		const struct snapshot_tick *tick;

		if (!life)
			continue;

		snapshot_array__for_each_after(&life->ticks, tick, from) {
			if (tick->time < to)
				return true;
			break;
		}
	}
	return false;
}

/*
 * How much of a wait for a busy CPU can be the quota's. That lets go after a period, and holds
 * the thread again only if others of the cgroup have used it up.
 */
static double most_share(const struct snapshot_model *model, const struct throttle *throttle,
			 const struct snapshot_stretch *stretch)
{
	const u64 period = throttle->row->period, ns = stretch->to - stretch->from;

	if (!period || ns <= period || stretch->runnable < 1 || !model->tick_ns ||
	    cgroup_ran(model, throttle, stretch->from, stretch->to))
		return 1;
	return (double)period / ns;
}

/* Only a quota explains a wait for an idle CPU, so those have the first claim on its time. */
static void share_out(struct throttle *throttle, const struct snapshot_model *model,
		      const struct snapshot_life *life)
{
	const struct snapshot_throttling *row = throttle->row;
	double held = min(row->ns, row->most_ns ?: row->ns), runnable[2] = { }, ns;
	const struct snapshot_stretch *stretch;

	snapshot_array__for_each_after(&life->stretches, stretch, row->from) {
		if (stretch->from >= row->to)
			break;

		ns = stretch->runnable * (stretch->to - stretch->from);
		if (had_idle_cpu(model, stretch))
			runnable[true] += ns;
		else
			runnable[false] += ns * most_share(model, throttle, stretch);
	}

	for (int idle = 1; idle >= 0; idle--) {
		throttle->shares[idle] = held < runnable[idle] ? held / runnable[idle] : held > 0;
		held -= min(held, runnable[idle]);
	}
}

static void find_throttles(struct snapshot_model *model, struct snapshot_life *life)
{
	const struct strbuf *rows = &model->input.info.tables[SNAPSHOT_TABLE_THROTTLINGS];
	const struct snapshot_throttled *member, *first = NULL;
	struct throttle throttle = { };

	life->has_throttles = true;
	snapshot_table__for_each(&model->input.info, SNAPSHOT_TABLE_THROTTLED, member) {
		const struct snapshot_throttling *row = (const void *)rows->buf;

		if (!first || first->row != member->row)
			first = member;
		if (member->row >= snapshot_array__nr(rows, *row) ||
		    row + member->row == throttle.row || !is_listed(life, member->tid))
			continue;

		throttle.row = row + member->row;
		throttle.members = first;
		share_out(&throttle, model, life);
		snapshot_model__add(model, &life->throttles, &throttle, sizeof(throttle));
	}
}

double snapshot_judge__throttled(struct snapshot_model *model, struct snapshot_life *life,
				 const struct snapshot_stretch *stretch,
				 const struct snapshot_throttling **throttling)
{
	const struct throttle *throttle;
	double share = 0;
	bool idle;

	if (!life->has_throttles)
		find_throttles(model, life);

	idle = life->throttles.len && had_idle_cpu(model, stretch);
	snapshot_array__for_each(&life->throttles, throttle) {
		double own;

		if (throttle->row->from >= stretch->to || throttle->row->to <= stretch->from)
			continue;

		own = throttle->shares[idle] * (idle ? 1 : most_share(model, throttle, stretch));
		if (own > share) {
			share = own;
			*throttling = throttle->row;
		}
	}
	return share;
}

struct snapshot_finding snapshot_judge__runnable(const struct snapshot_model *model,
						 const struct snapshot_stretch *stretch)
{
	const bool quotas = model->profile && model->profile->quotas_read >= stretch->to;

	if (!had_idle_cpu(model, stretch))
		return found(SNAPSHOT_PREEMPTED, quotas ? 0 : SNAPSHOT_GAP_QUOTAS);

	return quotas ? found(SNAPSHOT_UNKNOWN, SNAPSHOT_GAP_STOLEN) :
			found(SNAPSHOT_THROTTLED, SNAPSHOT_GAP_QUOTAS);
}

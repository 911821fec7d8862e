// SPDX-License-Identifier: GPL-2.0
/*
 * The thread's cgroup had used up its CPU quota. The file says only for how long a cgroup was
 * throttled between two readings, so that time is shared out among the thread's waits for a CPU.
 */
#include "snapshot/model/cgroups.h"
#include "snapshot/model/cpus.h"
#include "snapshot/why/cause.h"

/* The shares are of a wait for a CPU that was busy, and for one that was idle. */
struct throttle {
	const struct snapshot_throttling *row;
	const struct snapshot_throttled *members;
	double shares[2];
};

/* One that had ended when its cgroup was read was most likely where its parent is. */
static bool is_listed(const struct model_thread *thread, u32 tid)
{
	for (; thread; thread = thread->exited ? thread->parent : NULL) {
		if (tid == thread->tid || tid == thread->pid)
			return true;
	}
	return false;
}

static bool cgroup_ran(const struct model *model, const struct throttle *throttle,
		       u64 from, u64 to)
{
	const struct snapshot_throttled *member = throttle->members, *end;

	end = snapshot_array__end(&model->info->tables[SNAPSHOT_TABLE_THROTTLED]);
	for (; member + 1 <= end && member->row == throttle->members->row; member++) {
		const struct model_thread *thread = snapshot_id_map__find(&model->by_tid,
									  member->tid);
		const struct model_tick *tick;

		if (!thread)
			continue;

		snapshot_array__for_each_after(&thread->ticks, tick, from) {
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
static double most_share(const struct model *model, const struct throttle *throttle,
			 const struct model_interval *interval)
{
	const u64 period = throttle->row->period, ns = interval->to - interval->from;

	if (!period || ns <= period || interval->runnable < 1 || !model->tick_ns ||
	    cgroup_ran(model, throttle, interval->from, interval->to))
		return 1;
	return (double)period / ns;
}

/* Only a quota explains a wait for an idle CPU, so those have the first claim on its time. */
static void share_out(struct throttle *throttle, const struct model *model,
		      const struct model_thread *thread)
{
	const struct snapshot_throttling *row = throttle->row;
	double held = min(row->ns, row->most_ns ?: row->ns), runnable[2] = { }, ns;
	const struct model_interval *interval;

	snapshot_array__for_each_after(&thread->intervals, interval, row->from) {
		if (interval->from >= row->to)
			break;

		ns = interval->runnable * (interval->to - interval->from);
		if (model__had_idle_cpu(model, interval))
			runnable[true] += ns;
		else
			runnable[false] += ns * most_share(model, throttle, interval);
	}

	for (int idle = 1; idle >= 0; idle--) {
		throttle->shares[idle] = held < runnable[idle] ? held / runnable[idle] : held > 0;
		held -= min(held, runnable[idle]);
	}
}

static void find_throttles(struct model *model, const struct model_thread *thread,
			   struct strbuf *throttles)
{
	const struct strbuf *rows = &model->info->tables[SNAPSHOT_TABLE_THROTTLINGS];
	const struct snapshot_throttled *member, *first = NULL;
	struct throttle throttle = { };

	snapshot_table__for_each(model->info, SNAPSHOT_TABLE_THROTTLED, member) {
		const struct snapshot_throttling *row = (const void *)rows->buf;

		if (!first || first->row != member->row)
			first = member;
		if (member->row >= snapshot_array__nr(rows, *row) ||
		    row + member->row == throttle.row || !is_listed(thread, member->tid))
			continue;

		throttle.row = row + member->row;
		throttle.members = first;
		share_out(&throttle, model, thread);
		model__add(model, throttles, &throttle, sizeof(throttle));
	}
}

/* The largest share of @interval's runnable time that any one quota accounts for. */
static double throttled_share(struct why *why, struct model *model,
			      const struct model_thread *thread,
			      const struct model_interval *interval,
			      const struct snapshot_throttling **row)
{
	const struct throttle *throttle;
	struct strbuf *throttles;
	double share = 0;
	bool idle, is_new;

	throttles = why__notes(why, throttled_share, (long)thread, &is_new);
	if (is_new)
		find_throttles(model, thread, throttles);

	idle = throttles->len && model__had_idle_cpu(model, interval);
	snapshot_array__for_each(throttles, throttle) {
		double own;

		if (throttle->row->from >= interval->to || throttle->row->to <= interval->from)
			continue;

		own = throttle->shares[idle] * (idle ? 1 : most_share(model, throttle, interval));
		if (own > share) {
			share = own;
			*row = throttle->row;
		}
	}
	return share;
}

static void claim_runnable(struct why_runnable *runnable)
{
	const struct model_interval *interval = runnable->interval;
	const struct snapshot_throttling *row;
	struct model *model = runnable->model;
	const double share = throttled_share(runnable->why, model, runnable->thread, interval,
					     &row);

	why_runnable__take(runnable, share, NULL);

	/* Where the quotas were not read, one of them is the likeliest reason for an idle CPU. */
	if (!model__knows_quotas(model, interval->to) && model__had_idle_cpu(model, interval))
		why_runnable__take(runnable, 1, &why_missing_quotas);
}

/* A throttling is counted a period after the time that led to it. */
static size_t count_ticks(const struct model_thread *thread, const struct snapshot_throttling *row)
{
	const struct model_tick *first, *end;

	if (!thread)
		return 0;

	first = snapshot_array__after(&thread->ticks, sizeof(*first),
				      row->from - min(row->from, row->period));
	end = snapshot_array__after(&thread->ticks, sizeof(*end), row->to);
	return end - first;
}

/* The thread of the @cgroup that ran most. One that had ended by the reading is not listed. */
static struct model_thread *find_user(const struct model *model,
				      const struct snapshot_throttling *row, const char *cgroup)
{
	const struct snapshot_throttling *first = (const void *)
		model->info->tables[SNAPSHOT_TABLE_THROTTLINGS].buf;
	const struct snapshot_throttled *member;
	struct model_thread *thread, *user = NULL;

	snapshot_table__for_each(model->info, SNAPSHOT_TABLE_THROTTLED, member) {
		thread = snapshot_id_map__find(&model->by_tid, member->tid);
		if (first + member->row == row && count_ticks(thread, row) > count_ticks(user, row))
			user = thread;
	}
	list_for_each_entry(thread, &model->threads, node) {
		if (thread->exited && strlen(cgroup) > 1 &&
		    count_ticks(thread, row) > count_ticks(user, row) &&
		    model__is_in_cgroup(model, thread, cgroup))
			user = thread;
	}
	return user;
}

/* Of the throttlings that the verdict rests on, the longest names the cgroup. */
static void describe(struct why_description *description)
{
	struct why_detail *cgroup = why_description__detail(description, "cgroup");
	const struct model_thread *thread = description->thread;
	const struct snapshot_throttling *row, *longest = NULL;
	const struct model_interval *piece, *whole;

	snapshot_array__for_each(description->pieces, piece) {
		whole = snapshot_array__after(&thread->intervals, sizeof(*whole), piece->from);
		if (!description->inferred &&
		    throttled_share(description->why, description->model, thread, whole, &row) &&
		    (!longest || row->ns > longest->ns))
			longest = row;
	}

	if (longest)
		scnprintf(cgroup->text, sizeof(cgroup->text), "%.*s", (int)sizeof(longest->cgroup),
			  longest->cgroup);
	why_text__add(&description->action, "was held back by the CPU quota of %s",
		      *cgroup->text ? cgroup->text : "a cgroup");

	thread = longest ? find_user(description->model, longest, cgroup->text) : NULL;
	if (thread && thread != description->thread)
		why_text__add(&description->afterword, ", of which %s used most",
			      why__name(thread).s);
}

const struct why_cause why_cause_throttled = {
	.name		= "throttled",
	.details	= (const char *const []){ "cgroup", NULL },
	.claim_runnable	= claim_runnable,
	.describe	= describe,
};

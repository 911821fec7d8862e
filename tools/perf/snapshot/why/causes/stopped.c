// SPDX-License-Identifier: GPL-2.0
/* The thread was stopped by a signal or a tracer, or was frozen. */
#include <linux/string.h>
#include <linux/time64.h>

#include "snapshot/model/cgroups.h"
#include "snapshot/why/locks.h"

/* A thread that is blocked takes a signal only afterwards. */
#define SIGNAL_NS	(10ULL * NSEC_PER_SEC)

#define FREEZING_NS	(50 * NSEC_PER_MSEC)

/* SIGSTOP, SIGTSTP, SIGTTIN and SIGTTOU, as x86 and arm64 number them. */
#define FIRST_STOP_SIGNAL	19
#define LAST_STOP_SIGNAL	22

static const struct model_tracepoint tracepoints[] = {
	{ "signal:signal_generate", .fields = { "pid", "sig" } },
	{ }
};

static const char *const traps[] = { "get_signal", "do_freezer_trap", "refrigerator", NULL };
static const char *const frozen_in[] = { "do_freezer_trap", "refrigerator", NULL };
static const char *const thawers[] = { "thaw_task", NULL };
static const char *const freezers[] = {
	"cgroup_freeze*", "cgroup_do_freeze", "freeze_task", NULL
};

static const char *const tracers[] = { "ptrace_request", "ptrace_resume", "ptrace_unlink", NULL };

static bool claim_wait(const struct why_wait *wait, struct why_finding *finding)
{
	const enum snapshot_task_state state = wait->interval->state;

	/* The second version's freezer leaves a thread asleep in the code that handles signals. */
	if (state == SNAPSHOT_STATE_STOPPED || wait->waker_matches ||
	    model_sample__is_in(wait->own, frozen_in) ||
	    (wait->own_matches && state == SNAPSHOT_STATE_SLEEPING &&
	     !why_locks__is_awaited(wait->own)))
		return true;

	/*
	 * A freezer wakes every thread, whatever it was waiting for. So it is not to be
	 * followed.
	 */
	*finding = (struct why_finding){ .missing = &why_missing_waker };
	return model_sample__is_in(wait->waker, freezers);
}

static struct model_thread *find_signaller(const struct model *model,
					   const struct model_thread *thread, u64 stopped_at)
{
	const struct strbuf *hits = model__hits(model, tracepoints);
	const struct model_hit *first = (void *)hits->buf, *hit;

	hit = snapshot_array__after(hits, sizeof(*hit), stopped_at);
	while (hit > first && (--hit)->time + SIGNAL_NS > stopped_at) {
		const u32 tid = hit->values[0], signal = hit->values[1];
		const struct model_thread *target = snapshot_id_map__find(&model->by_tid, tid);

		if (signal >= FIRST_STOP_SIGNAL && signal <= LAST_STOP_SIGNAL &&
		    (tid == thread->pid || (target && target->pid == thread->pid)))
			return hit->thread;
	}
	return NULL;
}

/* A freezer wakes each thread to have it stop, so it has ended the wait before. */
static struct model_thread *find_freezer(const struct model *model,
					 const struct model_thread *thread,
					 const struct model_interval *wait)
{
	const struct model_interval *each = model_thread__at(thread, wait->from);

	while (each && (const char *)each-- > thread->intervals.buf &&
	       each->to + FREEZING_NS > wait->from) {
		if (model_sample__is_in(model__sample(model, each->waker), freezers))
			return model__sample(model, each->waker)->thread;
	}
	return NULL;
}

static void describe(struct why_description *description)
{
	const struct model *model = description->model;
	const struct snapshot_info *info = model->info;
	const struct model_interval *wait = description->longest;
	const struct model_sample *waker = model__sample(model, wait->waker);
	struct model_thread *culprit = find_freezer(model, description->thread, wait);
	const bool frozen = culprit || model_sample__is_in(waker, freezers) ||
			    model_sample__is_in(waker, thawers) ||
			    model_sample__is_in(model__sample(model, wait->own), frozen_in) ||
			    wait->state == SNAPSHOT_STATE_SLEEPING;
	struct why_detail *cgroup = why_description__detail(description, "cgroup");
	struct model_path path = model__cgroup_of(model, description->thread, "freezer");

	/* A host may have the first version's freezer beside the second version. */
	if (strlen(path.s) <= 1)
		path = model__cgroup_of(model, description->thread, "");

	/* A file without an inspection has the cgroup of a trigger's victim only. */
	if (description->thread->pid == info->head.pid && info->texts[SNAPSHOT_TEXT_CGROUP])
		strlcpy(path.s, info->texts[SNAPSHOT_TEXT_CGROUP], sizeof(path.s));
	if (frozen && strlen(path.s) > 1)
		strlcpy(cgroup->text, path.s, sizeof(cgroup->text));
	why_text__add(&description->action,
		      *cgroup->text ? "was frozen with cgroup %s" : "was stopped%s", cgroup->text);

	/* Whoever thaws a thread, or lets a tracee go on, is taken to have stopped it too. */
	if (!frozen)
		culprit = find_signaller(description->model, description->thread, wait->from);
	if (!culprit && (frozen || model_sample__is_in(waker, tracers)))
		culprit = waker->thread;

	description->culprit.thread = culprit;
	description->culprit.action = "kept it from running";
	why_text__add(&description->culprit.clause, " by %s", why__name(culprit).s);
}

const struct why_cause why_cause_stopped = {
	.name		= "stopped",
	.flags		= WHY_NEVER_IDLE | WHY_DONE_TO_IT,
	.own		= traps,
	.waker		= thawers,
	.tracepoints	= tracepoints,
	.details	= (const char *const []){ "cgroup", NULL },
	.claim_wait	= claim_wait,
	.describe	= describe,
};

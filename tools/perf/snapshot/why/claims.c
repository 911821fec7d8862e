// SPDX-License-Identifier: GPL-2.0
/* Offering one wait, or one sample, to the causes. */
#include <linux/build_bug.h>

#include "snapshot/base/function-list.h"
#include "snapshot/model/cgroups.h"
#include "snapshot/why/locks.h"
#include "snapshot/why/peers.h"
#include "snapshot/why/why.h"

/* The table is read twice: to declare the causes, and to list them. */
#define WHY_CAUSE(name)	why_cause_##name
extern const struct why_cause
#include "snapshot/why/causes/table.h"
	WHY_CAUSE(last);
#undef WHY_CAUSE

const struct why_cause *const why_causes[] = {
#define WHY_CAUSE(name)	(&why_cause_##name)
#include "snapshot/why/causes/table.h"
	NULL
};

static_assert(ARRAY_SIZE(why_causes) <= WHY_ITEMS_MAX, "a report has a share for each");

void why__prepare(struct model *model)
{
	const struct model_tracepoint *tracepoint;
	const struct why_cause *cause;

	why_causes__for_each(cause) {
		for (tracepoint = cause->tracepoints; tracepoint && tracepoint->name; tracepoint++)
			model__keep_hits(model, tracepoint);
	}
	model__keep_hits(model, &why_peers_tracepoint);
	for (unsigned int i = 0; i < WHY_NR_LOGS; i++)
		model__keep_hits(model, &why_log_tracepoints[i]);
	model__keep_cgroups(model);
}

/* For a wait that no cause claims and no thread has ended. */
static const struct why_missing *what_is_missing(const struct why_wait *wait)
{
	if (!wait->interval->waker)
		return wait->interval->open ? &why_missing_end : &why_missing_waker;
	if (wait->model->other_pids && !model_sample__in_irq(wait->waker))
		return &why_missing_outside;
	return wait->by_bare_irq ? &why_missing_stacks : &why_missing_interrupt;
}

/* A waker is followed last of all, since a disk's completion may come from a kernel thread. */
struct why_finding why__judge_wait(struct why *why, const struct model_thread *thread,
				   const struct model_interval *interval)
{
	const struct model *model = why->model;
	const struct model_sample *waker = model__sample(model, interval->waker);
	struct why_wait wait = {
		why, model, thread, interval, model__sample(model, interval->own), waker,
		.woken_by = model_sample__in_irq(waker) ? NULL : waker->thread,
		.by_bare_irq = model_sample__in_irq(waker) && !model_sample__is_named(waker),
		.is_sleep = interval->state == SNAPSHOT_STATE_SLEEPING && !interval->implied,
	};
	struct why_finding inferred = { };
	const struct why_cause *cause;

	why_causes__for_each(cause) {
		struct why_finding finding = { .cause = cause };

		wait.own_matches = model_sample__is_in(wait.own, cause->own);
		wait.waker_matches = model_sample__is_in(waker, cause->waker);
		if (cause->claim_wait ? !cause->claim_wait(&wait, &finding) :
					!wait.own_matches && !wait.waker_matches)
			continue;

		if (finding.other) {
			finding.via = cause;
			finding.cause = NULL;
		}
		if (!finding.missing)
			return finding;
		if (!inferred.missing)
			inferred = finding;
	}

	if (inferred.missing)
		return inferred;
	if (wait.woken_by)
		return (struct why_finding){ .other = wait.woken_by };
	return (struct why_finding){ .missing = what_is_missing(&wait) };
}

struct why_finding why__judge_polling(const struct why_polling *polling)
{
	struct why_finding finding = { };

	why_causes__for_each(finding.via) {
		if (finding.via->claim_polling)
			finding.via->claim_polling(polling, &finding);
		if (finding.other)
			break;
	}
	return finding;
}

const struct why_cause *why__cause_of_tick(const struct model_sample *tick)
{
	const struct why_cause *cause;

	why_causes__for_each(cause) {
		if (!why_cause__has(cause, WHY_ON_CPU))
			continue;
		if (cause->claim_tick ? cause->claim_tick(tick) :
					!cause->own || model_sample__is_in(tick, cause->own))
			break;
	}
	return cause;
}

const struct why_cause *why__plain_running(void)
{
	static const struct model_sample blank;

	return why__cause_of_tick(&blank);
}

const struct why_cause *why__cause_with(unsigned int flag)
{
	const struct why_cause *cause;

	why_causes__for_each(cause) {
		if (cause->flags & flag)
			break;
	}
	return cause;
}

unsigned int why__kind_index(const struct why_cause *cause)
{
	unsigned int i = 0;

	if (!strcmp(why_cause__kind(cause), why_cause__kind(NULL)))
		return 0;

	while (strcmp(why_cause__kind(why_causes[i]), why_cause__kind(cause)))
		i++;
	return i + 1;
}

bool why__knows_function(const char *function, unsigned int flags)
{
	const struct why_cause *cause;

	why_causes__for_each(cause) {
		if ((cause->flags & flags) == flags &&
		    (snapshot_function_list__has(cause->own, function) ||
		     snapshot_function_list__has(cause->waker, function)))
			return true;
	}
	return !flags && snapshot_function_list__has(why_futex_functions, function);
}

bool why__samples_agree(const struct model_sample *a, const struct model_sample *b)
{
	const struct why_cause *cause;

	why_causes__for_each(cause) {
		if (model_sample__is_in(a, cause->own) != model_sample__is_in(b, cause->own))
			return false;
	}
	return model_sample__is_named(a) == model_sample__is_named(b) &&
	       model_sample__in_irq(a) == model_sample__in_irq(b) &&
	       why_locks__is_futex(a) == why_locks__is_futex(b) &&
	       why_locks__is_awaited(a) == why_locks__is_awaited(b);
}

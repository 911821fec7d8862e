// SPDX-License-Identifier: GPL-2.0
/*
 * The trigger's goroutine was parked. Its threads had other goroutines to run meanwhile, so what
 * those did is no evidence. Go does not record who holds a channel or a mutex.
 */
#include <string.h>

#include "snapshot/base/function-list.h"
#include "snapshot/why/cause.h"

static const char *const parks[] = { "runtime.gopark", NULL };
static const char *const outermost[] = { "runtime.goexit", NULL };

static const struct why_missing missing_holder = {
	"Go does not record which goroutine this one was waiting for",
	WHY_NO_REMEDY,
};

/* The first that matches counts, and the last matches any. */
static const struct reason {
	const char *const *functions;
	const char *what, *cause, *kind;
} reasons[] = {
	{ SNAPSHOT_FUNCTIONS("time.Sleep"), "in a sleep", "timer", "timer" },
	{ SNAPSHOT_FUNCTIONS("runtime.netpollblock"), "on the network", "network", "network" },
	{ SNAPSHOT_FUNCTIONS("runtime.chanrecv*"), "to receive from a channel",
	  .cause = "go-channel" },
	{ SNAPSHOT_FUNCTIONS("runtime.chansend*"), "to send on a channel", .cause = "go-channel" },
	{ SNAPSHOT_FUNCTIONS("runtime.selectgo"), "on the channels of a select",
	  .cause = "go-channel" },
	{ SNAPSHOT_FUNCTIONS("*Mutex)."), "on a mutex", .cause = "go-mutex" },
	{ SNAPSHOT_FUNCTIONS("*(*WaitGroup)."), "on a WaitGroup", .cause = "go-parked" },
	{ SNAPSHOT_FUNCTIONS("*(*Cond)."), "on a condition", .cause = "go-parked" },
	{ SNAPSHOT_FUNCTIONS("runtime.gc*"), "for the garbage collector", .cause = "go-gc" },
	{ NULL, "by the runtime", .cause = "go-parked" },
};

static const struct reason *reason_of(const struct model_sample *sample)
{
	const struct reason *reason = reasons;

	while (reason->functions && !model_sample__calls(sample, reason->functions))
		reason++;
	return reason;
}

/* The trigger's text ends with the function that it times. */
static bool is_in_call(const struct model_sample *tick, const char *trigger)
{
	const size_t len = strlen(trigger);

	for (unsigned int i = 0; tick->user && i < tick->user->nr; i++) {
		const size_t own = strlen(tick->user->functions[i]);

		if (own && own <= len && !strcmp(trigger + len - own, tick->user->functions[i]))
			return true;
	}
	return false;
}

/* For how long any thread ran the timed function, and the last one ran other goroutines. */
static void count_ticks(const struct model *model, const struct model_interval *stall, u64 *own,
			u64 *others)
{
	const struct snapshot_info *info = model->info;
	const struct model_thread *thread;
	const struct model_tick *tick;

	list_for_each_entry(thread, &model->threads, node) {
		snapshot_array__for_each_after(&thread->ticks, tick, stall->from) {
			const struct model_sample *sample = model__sample(model, tick->sample);

			if (thread->pid != info->head.pid || tick->time > stall->to)
				break;
			if (is_in_call(sample, info->texts[SNAPSHOT_TEXT_BEGIN] ?: ""))
				*own += model->tick_ns;
			else if (thread->tid == (info->incident.ended_by ?: (u64)info->head.tid))
				*others += model_sample__calls(sample, outermost) * model->tick_ns;
		}
	}
}

static bool claim_stall(const struct model *model, struct model_interval *wait,
			struct why_finding *finding)
{
	const struct snapshot_info *info = model->info;
	const struct model_thread *first = model__thread_at(model, info->head.tid, info->head.time);
	const u64 half = (wait->to - wait->from) / 2;
	const struct model_tick *read;
	u64 own = 0, others = 0;

	if (!first || !info->incident.migrates || wait->from != info->incident.began)
		return false;

	count_ticks(model, wait, &own, &others);
	snapshot_array__for_each(&first->task_stacks, read) {
		const struct model_sample *sample = model__sample(model, read->sample);

		if (own > half || !model_sample__calls(sample, parks))
			continue;

		wait->own = read->sample;
		finding->missing = reason_of(sample)->kind ? NULL : &missing_holder;
		return true;
	}

	/* It had gone on by the time that the recorder looked. */
	if (others < half || own > others / 8)
		return false;

	*finding = (struct why_finding){ .missing = &why_missing_migration };
	return true;
}

static void describe(struct why_description *description)
{
	const struct reason *reason = reason_of(description->own);

	why_text__add(&description->action, "had a goroutine parked %s", reason->what);
	description->cause = reason->cause;
	description->kind = reason->kind ?: description->kind;
	description->report->inferred = false;
}

const struct why_cause why_cause_goroutine = {
	.name		= "goroutine",
	.kind		= "unknown",
	.claim_stall	= claim_stall,
	.describe	= describe,
};

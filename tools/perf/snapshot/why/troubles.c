// SPDX-License-Identifier: GPL-2.0
/* Finding the kernel's own troubles in its log, and which of them has ended the machine. */
#include <string.h>
#include <linux/time64.h>

#include "snapshot/file/kernel-log.h"
#include "snapshot/why/why.h"

/* One report may have several of the lines that begin one. A slow console spreads them. */
#define REPORT_NS	(3ULL * NSEC_PER_SEC)

/* A panic waits for the stacks of all CPUs to be printed. */
#define PANIC_NS	(60ULL * NSEC_PER_SEC)

/* A lockup is reported again after about this long, if the machine lasts. */
#define RESET_NS	(30ULL * NSEC_PER_SEC)

/* The time of an alert is that of the report, give or take this. */
#define NEAR_NS		(2ULL * NSEC_PER_SEC)

const struct model_tracepoint why_log_tracepoints[WHY_NR_LOGS] = {
	[WHY_LOG_TROUBLES] = { SNAPSHOT_TROUBLE_EVENT, .bytes = SNAPSHOT_LOG_FIELD, true },
	[WHY_LOG_TRIGGER]  = { SNAPSHOT_LOG_TRACEPOINT, .bytes = SNAPSHOT_LOG_FIELD, true },
	[WHY_LOG_FRAMES]   = { SNAPSHOT_FRAME_EVENT, .bytes = SNAPSHOT_LOG_FIELD },
};

/* A panic that says this has been called for such a trouble. Any other is a trouble itself. */
static const struct {
	const char *text;
	enum snapshot_trouble trouble;
} panics[] = {
	{ "softlockup",		SNAPSHOT_TROUBLE_SOFT_LOCKUP },
	{ "Hard LOCKUP",	SNAPSHOT_TROUBLE_HARD_LOCKUP },
	{ "hung_task",		SNAPSHOT_TROUBLE_HUNG_TASK },
	{ "RCU Stall",		SNAPSHOT_TROUBLE_RCU_STALL },
	{ "Fatal exception",	SNAPSHOT_TROUBLE_OOPS },
	{ "Attempted to kill",	SNAPSHOT_TROUBLE_OOPS },
	{ "Oopsed too often",	SNAPSHOT_TROUBLE_OOPS },
	{ "panic_on_warn",	SNAPSHOT_TROUBLE_WARNING },
	{ "warned too often",	SNAPSHOT_TROUBLE_WARNING },
};

const struct strbuf *why__trouble_lines(const struct model *model)
{
	const struct strbuf *hits = model__hits(model, &why_log_tracepoints[WHY_LOG_TROUBLES]);

	return hits->len ? hits : model__hits(model, &why_log_tracepoints[WHY_LOG_TRIGGER]);
}

static enum snapshot_trouble kind_of(const struct model *model, const struct model_hit *hit)
{
	return snapshot_trouble__of(model_hit__bytes(model, hit));
}

static bool continues(const struct model *model, const struct why_trouble *trouble,
		      const struct model_hit *hit)
{
	return trouble && hit->time - trouble->hit->time < REPORT_NS &&
	       hit->cpu == trouble->hit->cpu && kind_of(model, hit) == kind_of(model, trouble->hit);
}

/* The last of @troubles that is of that kind and has begun after @since, or NULL. */
static struct why_trouble *find_last(const struct model *model, const struct strbuf *troubles,
				     enum snapshot_trouble kind, u64 since)
{
	struct why_trouble *trouble, *last = NULL;

	snapshot_array__for_each(troubles, trouble) {
		if (trouble->hit && trouble->hit->time > since &&
		    kind_of(model, trouble->hit) == kind)
			last = trouble;
	}
	return last;
}

static u64 before(u64 time, u64 ns)
{
	return time - min(time, ns);
}

static struct why_trouble *find_origin(const struct model *model, const struct strbuf *troubles,
				       const char *panic, u64 time)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(panics); i++) {
		if (strstr(panic, panics[i].text))
			return find_last(model, troubles, panics[i].trouble,
					 before(time, PANIC_NS));
	}
	return NULL;
}

/* A warning or a hung task leaves the machine running, so neither explains a reset. */
static struct why_trouble *find_before_reset(const struct model *model,
					     const struct strbuf *troubles)
{
	static const enum snapshot_trouble kinds[] = {
		SNAPSHOT_TROUBLE_OOPS, SNAPSHOT_TROUBLE_HARD_LOCKUP, SNAPSHOT_TROUBLE_SOFT_LOCKUP,
		SNAPSHOT_TROUBLE_RCU_STALL,
	};
	struct why_trouble *trouble = NULL;

	for (unsigned int i = 0; !trouble && i < ARRAY_SIZE(kinds); i++)
		trouble = find_last(model, troubles, kinds[i], before(model->end, RESET_NS));
	return trouble;
}

/* Under kdump nothing is sealed, and only the log tells of the panic. */
static void add_end(struct model *model, struct strbuf *troubles, const struct model_hit *panic)
{
	const struct snapshot_info *info = model->info;
	const struct why_trouble end = { panic, panic, .fatal = true };
	const char *text = panic ? model_hit__bytes(model, panic) :
				   info->texts[SNAPSHOT_TEXT_BEGIN];
	struct why_trouble *origin = NULL;

	if (text)
		origin = find_origin(model, troubles, text, panic ? panic->time : model->end);
	else if (info->incident.kind == SNAPSHOT_INCIDENT_RESET)
		origin = find_before_reset(model, troubles);

	if (origin)
		*origin = (struct why_trouble){ origin->hit, panic, .fatal = true };
	else
		model__add(model, troubles, &end, sizeof(end));
}

void why__list_troubles(struct model *model, struct strbuf *troubles)
{
	const struct model_hit *hit, *panic = NULL;

	snapshot_array__for_each(why__trouble_lines(model), hit) {
		const struct why_trouble *end = snapshot_array__end(troubles), new = { .hit = hit };
		const enum snapshot_trouble kind = kind_of(model, hit);

		if (kind == SNAPSHOT_TROUBLE_PANIC)
			panic = panic ?: hit;
		else if (!panic && kind && kind != SNAPSHOT_TROUBLE_BACKTRACE &&
			 !continues(model, troubles->len ? end - 1 : NULL, hit))
			model__add(model, troubles, &new, sizeof(new));
	}

	if (snapshot_incident__ends_machine(model->info->incident.kind))
		add_end(model, troubles, panic);
}

static bool is_near(struct why_span near, u64 time)
{
	return time + NEAR_NS >= near.from && time <= near.to + NEAR_NS;
}

bool why__choose_trouble(struct model *model, struct why_span near, struct why_trouble *trouble)
{
	const struct snapshot_info *info = model->info;
	struct strbuf troubles = { };
	const struct why_trouble *each;
	bool found = false;

	if (!near.to && info->incident.kind == SNAPSHOT_INCIDENT_KERNEL)
		near = (struct why_span){ info->head.time, info->head.time };

	why__list_troubles(model, &troubles);
	snapshot_array__for_each(&troubles, each) {
		const bool at_end = each->fatal && (!near.to || is_near(near, model->end));

		if (!at_end && (found || !near.to || !each->hit || !is_near(near, each->hit->time)))
			continue;

		*trouble = *each;
		found = true;
	}
	strbuf_release(&troubles);
	return found;
}

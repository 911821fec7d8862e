// SPDX-License-Identifier: GPL-2.0
/* The syntax of --snapshot-on, and what its kinds share. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/parse-events.h"
#include "snapshot/base/confined.h"
#include "snapshot/base/units.h"
#include "snapshot/events/open.h"
#include "snapshot/probe/probes.h"
#include "snapshot/trigger/kind.h"

/* The trigger thread looks at least this often, and would do little else below it. */
#define THRESHOLD_MIN	NSEC_PER_MSEC

void snapshot_trigger__delete(struct snapshot_trigger *trigger)
{
	if (!trigger)
		return;

	for (unsigned int i = 0; i < ARRAY_SIZE(trigger->points); i++) {
		if (trigger->probes[i])
			snapshot_probes__delete(trigger->probes[i]);
		snapshot_point__exit(&trigger->points[i]);
	}
	free(trigger->text);
	free(trigger->parts);
	free(trigger);
}

void snapshot_triggers__delete(struct list_head *triggers)
{
	struct snapshot_trigger *trigger, *next;

	list_for_each_entry_safe(trigger, next, triggers, node) {
		list_del(&trigger->node);
		snapshot_trigger__delete(trigger);
	}
	snapshot_uprobes__remove();
}

int snapshot_trigger__refuse(const struct snapshot_trigger *trigger, const char *problem)
{
	pr_err("--snapshot-on '%s': %s\n", trigger->text, problem);
	return -EINVAL;
}

/* The kinds are tried in this order. The last accepts any text. */
static const struct snapshot_trigger_ops *const kinds[] = {
	&snapshot_trigger_crash,
	&snapshot_trigger_exit,
	&snapshot_trigger_kernel,
	&snapshot_trigger_oom,
	&snapshot_trigger_wait,
	&snapshot_trigger_duration,
	&snapshot_trigger_event,
};

static int split(struct snapshot_trigger *trigger)
{
	char *time = snapshot_points__find_time(trigger->parts), *dots;
	const char *problem;
	int err = -ENOENT;

	if (time)
		*time++ = '\0';
	dots = snapshot_points__find_dots(trigger->parts);
	if (dots) {
		*dots = '\0';
		trigger->end = strim(dots + 2);
	}
	trigger->begin = strim(trigger->parts);
	if (!*trigger->begin || (dots && !*trigger->end))
		return snapshot_trigger__refuse(trigger,
						"an event is missing; give EVENT, BEGIN..END>TIME or crash");

	problem = snapshot_point__parse(&trigger->points[0], trigger->begin);
	if (!problem && dots)
		problem = snapshot_point__parse(&trigger->points[1], trigger->end);
	if (!problem && !dots && trigger->points[0].nr_keys)
		problem = "a key pairs two points; give BEGIN/key=FIELD/..END>TIME";
	if (problem)
		return snapshot_trigger__refuse(trigger, problem);

	for (unsigned int i = 0; err == -ENOENT && i < ARRAY_SIZE(kinds); i++) {
		trigger->ops = kinds[i];
		err = trigger->ops->parse(trigger, time);
	}
	return err;
}

struct snapshot_trigger *snapshot_trigger__parse(const char *text)
{
	struct snapshot_trigger *trigger = zalloc(sizeof(*trigger));

	if (!trigger)
		return NULL;

	trigger->text = strdup(text);
	trigger->parts = strdup(text);
	if (trigger->text && trigger->parts && !split(trigger))
		return trigger;

	snapshot_trigger__delete(trigger);
	return NULL;
}

int snapshot_trigger__parse_word(struct snapshot_trigger *trigger, const char *time,
				 const char *word, enum snapshot_incident_kind incident)
{
	if (trigger->end || strcasecmp(trigger->begin, word))
		return -ENOENT;

	trigger->incident = incident;
	return time ? snapshot_trigger__refuse(trigger, "this takes no time; leave out the '>'") :
		      0;
}

int snapshot_trigger__parse_time(struct snapshot_trigger *trigger, const char *time)
{
	if (!time)
		return snapshot_trigger__refuse(trigger,
						"the time is missing; add '>50ms', in quotes for the shell");
	if (snapshot_parse_time("--snapshot-on", time, &trigger->threshold))
		return -EINVAL;
	if (trigger->threshold < THRESHOLD_MIN)
		return snapshot_trigger__refuse(trigger, "the time must be at least 1ms");
	return 0;
}

int snapshot_trigger__need_host_pids(const struct snapshot_trigger *trigger)
{
	if (snapshot_sees_host_pids())
		return 0;

	return snapshot_trigger__refuse(trigger,
					"this needs the host's pids; " SNAPSHOT_HOST_PIDS_REMEDY);
}

static int find_fields(struct evsel *evsel, const char *const *names, unsigned int nr)
{
	struct snapshot_evsel_info *info = snapshot_evsel_info__findnew(evsel);
	char available[400], problem[600];

	for (unsigned int i = 0; i < nr; i++) {
		info->raw = true;
		if (snapshot_fields__add(&info->fields, evsel, names[i]))
			continue;

		snapshot_fields__available(evsel, available, sizeof(available));
		scnprintf(problem, sizeof(problem), "%s has no field '%s'; its fields are: %s",
			  info->probe ? info->trigger->points[info->ends].name :
					   evsel__name(evsel), names[i], available);
		return snapshot_trigger__refuse(info->trigger, problem);
	}
	return 0;
}

static int parse_event_name(struct snapshot_trigger *trigger, struct evlist *evlist,
			    const char *name, const char *otherwise)
{
	struct parse_events_error error;
	int err;

	parse_events_error__init(&error);
	err = parse_events(evlist, name, &error);

	/* Under lockdown, perf's own hint about the kernel's options would mislead. */
	if (err && otherwise && snapshot_is_locked_down()) {
		snapshot_trigger__refuse(trigger, snapshot_tracing_remedy());
	} else if (err && otherwise) {
		parse_events_error__print(&error, name);
		snapshot_trigger__refuse(trigger, otherwise);
	}
	parse_events_error__exit(&error);
	return err ? -EINVAL : 0;
}

int snapshot_trigger__add_events(struct snapshot_trigger *trigger, struct evlist *evlist,
				 const struct snapshot_trigger_event *event)
{
	int first = evlist__nr_entries(evlist);
	int err = parse_event_name(trigger, evlist, event->name, event->otherwise);
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (err || evsel->core.idx < first)
			continue;
		if (!snapshot_evsel_info__findnew(evsel))
			return -ENOMEM;

		*snapshot_evsel_info__findnew(evsel) = (struct snapshot_evsel_info){
			.trigger = trigger,
			.ends = event->ends,
			.timed = snapshot_trigger__timed(trigger),
			/* A thread can end on any CPU what it began on one of those given to -C. */
			.all_cpus = event->ends || event->anywhere || trigger->heartbeat,
			.anywhere = event->anywhere,
			.probe = event->probe,
			.sites = event->sites,
			.traps = event->traps,
			.fatal = trigger->ops->fatal,
			.raw = event->raw,
		};
		err = find_fields(evsel, event->fields, event->nr_fields);
		if (!err && event->filter && evsel__append_tp_filter(evsel, event->filter))
			err = -ENOMEM;
	}
	return err;
}

static int add_probes(struct snapshot_trigger *trigger, struct evlist *evlist,
		      struct snapshot_trigger_event *event)
{
	static const char *const site[] = { SNAPSHOT_SITE_FIELD };
	static const char *const stack_pointer[] = { "sp" };
	const struct snapshot_point *point = &trigger->points[event->ends];
	struct snapshot_trigger_event exits = {
		.otherwise = event->otherwise, .ends = true, .probe = true, .sites = true,
		.fields = site, .nr_fields = 1,
	};
	const struct snapshot_version *first;
	bool to_end = trigger->pairing == SNAPSHOT_PAIR_FRAME;
	int err = 0;

	/* A function may have returned long before the END, so its frame says nothing. */
	to_end |= point->kind == SNAPSHOT_POINT_USDT && !event->ends && !trigger->heartbeat &&
		  trigger->pairing == SNAPSHOT_PAIR_THREAD && trigger->end;
	trigger->probes[event->ends] = snapshot_probes__new(point, to_end);
	if (!trigger->probes[event->ends])
		return -EINVAL;

	first = &trigger->probes[event->ends]->versions[0];
	exits.name = first->exits;
	if (*first->exits)
		err = snapshot_trigger__add_events(trigger, evlist, &exits);

	event->name = first->entry;
	event->probe = true;
	event->sites = trigger->pairing == SNAPSHOT_PAIR_FRAME;
	event->raw |= point->strings;
	if (event->sites || (point->kind == SNAPSHOT_POINT_USDT && *first->exits)) {
		event->fields = event->sites ? site : stack_pointer;
		event->nr_fields = 1;
	}
	return err ?: snapshot_trigger__add_events(trigger, evlist, event);
}

int snapshot_trigger__add_point(struct snapshot_trigger *trigger, struct evlist *evlist, bool ends)
{
	const struct snapshot_point *point = &trigger->points[ends];
	struct snapshot_trigger_event event = {
		.name = point->name,
		.otherwise = "no such event; 'perf list' shows them, or give /FILE:FUNCTION",
		.fields = point->keys,
		.nr_fields = point->nr_keys,
		.ends = ends,
		.anywhere = ends && trigger->pairing == SNAPSHOT_PAIR_KEY,
		.raw = !ends && snapshot_trigger__timed(trigger),
	};

	return point->path ? add_probes(trigger, evlist, &event) :
			     snapshot_trigger__add_events(trigger, evlist, &event);
}

int snapshot_trigger__add(struct list_head *triggers, struct evlist *evlist, const char *text)
{
	struct snapshot_trigger *trigger = snapshot_trigger__parse(text);

	if (!trigger)
		return -EINVAL;

	if (!list_empty(triggers))
		trigger->index = list_last_entry(triggers, typeof(*trigger), node)->index + 1;
	list_add_tail(&trigger->node, triggers);
	if (trigger->index >= SNAPSHOT_TRIGGERS_MAX)
		return snapshot_trigger__refuse(trigger, "there can be at most 64 triggers");

	return trigger->ops->add_events(trigger, evlist);
}

struct evsel *snapshot_trigger__last_event(const struct snapshot_trigger *trigger,
					   struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry_reverse(evlist, evsel) {
		if (snapshot_evsel_info(evsel)->trigger == trigger)
			return evsel;
	}
	return NULL;
}

int snapshot_trigger__filter_probe(struct snapshot_trigger *trigger, struct evlist *evlist)
{
	struct evsel *evsel = snapshot_trigger__last_event(trigger, evlist);

	if (!trigger->probes[0] || !evsel->filter)
		return 0;
	return snapshot_probes__take_filter(trigger->probes[0], &evsel->filter);
}

int snapshot_triggers__take_filters(struct list_head *triggers, struct evlist *evlist)
{
	struct snapshot_trigger *trigger;

	list_for_each_entry(trigger, triggers, node) {
		const struct snapshot_trigger_ops *ops = trigger->ops;
		int err = ops->take_filter ? ops->take_filter(trigger, evlist) : 0;

		if (err == -ENOMEM)
			return snapshot_trigger__refuse(trigger, "no memory for its filter");
		if (err)
			return err;
	}
	return 0;
}

bool snapshot_trigger__has_key(const struct snapshot_trigger *trigger)
{
	return trigger->pairing == SNAPSHOT_PAIR_KEY ||
	       trigger->pairing == SNAPSHOT_PAIR_PROCESS_KEY;
}

bool snapshot_trigger__in_go(const struct snapshot_trigger *trigger)
{
	return trigger->probes[0] && trigger->probes[0]->versions[0].timing.go;
}

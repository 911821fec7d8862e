// SPDX-License-Identifier: GPL-2.0
/* The syntax of --snapshot-on, and what its kinds share. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/parse-events.h"
#include "snapshot/events/purpose.h"
#include "snapshot/trigger/function.h"
#include "snapshot/trigger/kind.h"

void snapshot_trigger__delete(struct snapshot_trigger *trigger)
{
	if (!trigger)
		return;

	free(trigger->text);
	free(trigger->parts);
	free(trigger->timing);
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

/* The ".." between two events, as opposed to one that is a directory in a path. */
static char *find_dots(char *text)
{
	for (char *dots = strstr(text, ".."); dots; dots = strstr(dots + 1, "..")) {
		if (dots[2] != '/' || (dots != text && dots[-1] != '/'))
			return dots;
	}
	return NULL;
}

int snapshot_trigger__refuse(const struct snapshot_trigger *trigger, const char *problem)
{
	pr_err("--snapshot-on '%s': %s\n", trigger->text, problem);
	return -EINVAL;
}

/* The first to know a text has it. */
static const struct snapshot_trigger_ops *const kinds[] = {
	&snapshot_trigger_crash,
	&snapshot_trigger_duration,
	&snapshot_trigger_event,
};

static int split(struct snapshot_trigger *trigger)
{
	char *time = strrchr(trigger->parts, '>'), *dots;
	int err = -ENOENT;

	if (time)
		*time++ = '\0';
	dots = find_dots(trigger->parts);
	if (dots) {
		*dots = '\0';
		trigger->end = strim(dots + 2);
	}
	trigger->begin = strim(trigger->parts);
	if (!*trigger->begin || (dots && !*trigger->end))
		return snapshot_trigger__refuse(trigger,
						"an event is missing; give EVENT, BEGIN..END>TIME or crash");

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

int snapshot_trigger__add_events(struct snapshot_trigger *trigger, struct evlist *evlist,
				 const char *name, bool ends, bool report)
{
	int first = evlist__nr_entries(evlist), err;
	struct parse_events_error error;
	struct evsel *evsel;

	parse_events_error__init(&error);
	err = parse_events(evlist, name, &error);
	if (err && report) {
		parse_events_error__print(&error, name);
		snapshot_trigger__refuse(trigger,
					 "no such event; 'perf list' shows them, or give /FILE:FUNCTION");
	}
	parse_events_error__exit(&error);
	if (err)
		return -EINVAL;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->core.idx < first)
			continue;
		if (!snapshot_purpose__findnew(evsel))
			return -ENOMEM;
		*snapshot_purpose__findnew(evsel) = (struct snapshot_purpose){
			.trigger = trigger,
			.ends = ends,
			.timed = snapshot_trigger__timed(trigger),
			/* A thread can end on any CPU what it began on one of those given to -C. */
			.all_cpus = ends || trigger->heartbeat,
			.probe = snapshot_uprobe__names_function(trigger->begin) ||
				 (trigger->end && snapshot_uprobe__names_function(trigger->end)),
			.raw = trigger->timing,
		};
	}
	return 0;
}

int snapshot_trigger__add_part(struct snapshot_trigger *trigger, struct evlist *evlist,
			       const char *part, bool ends)
{
	char name[SNAPSHOT_UPROBE_NAME];

	if (!snapshot_uprobe__names_function(part))
		return snapshot_trigger__add_events(trigger, evlist, part, ends, true);

	return snapshot_function__probe(part, NULL, name, NULL) ?:
	       snapshot_trigger__add_events(trigger, evlist, name, ends, true);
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

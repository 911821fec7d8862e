// SPDX-License-Identifier: GPL-2.0
/* The syntax of --snapshot-on, and the events that each form stands for. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/parse-events.h"
#include "util/util.h"
#include "snapshot/base/units.h"
#include "snapshot/events/purpose.h"
#include "snapshot/trigger/function.h"
#include "snapshot/trigger/trigger.h"

#define OPTION		"--snapshot-on"

/* The trigger thread looks at least this often, and would do little else below it. */
#define THRESHOLD_MIN	NSEC_PER_MSEC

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

static int refuse(const struct snapshot_trigger *trigger, const char *problem)
{
	pr_err(OPTION " '%s': %s\n", trigger->text, problem);
	return -EINVAL;
}

static int split(struct snapshot_trigger *trigger)
{
	char *time = strrchr(trigger->parts, '>'), *dots;

	if (time)
		*time++ = '\0';
	dots = find_dots(trigger->parts);
	if (dots) {
		*dots = '\0';
		trigger->end = strim(dots + 2);
	}
	trigger->begin = strim(trigger->parts);

	if (!*trigger->begin || (dots && !*trigger->end))
		return refuse(trigger, "an event is missing; give EVENT, BEGIN..END>TIME or crash");
	if (dots && !time)
		return refuse(trigger, "the time is missing; add '>50ms', in quotes for the shell");
	if (!time) {
		if (!strcasecmp(trigger->begin, "crash"))
			trigger->kind = SNAPSHOT_TRIGGER_CRASH;
		return 0;
	}

	if (!dots && !snapshot_uprobe__names_function(trigger->begin))
		return refuse(trigger,
			      "only FILE:FUNCTION has an end of its own; give BEGIN..END>TIME");
	if (snapshot_parse_time(OPTION, time, &trigger->threshold))
		return -EINVAL;
	if (trigger->threshold < THRESHOLD_MIN)
		return refuse(trigger, "the time must be at least 1ms");

	trigger->kind = dots && !strcmp(trigger->begin, trigger->end) ? SNAPSHOT_TRIGGER_HEARTBEAT :
									SNAPSHOT_TRIGGER_SLOW;
	return 0;
}

/* Syntax only. Returns NULL once it has said what is wrong. */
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

static int add_events(struct snapshot_trigger *trigger, struct evlist *evlist, const char *name,
		      bool ends, bool report)
{
	int first = evlist->core.nr_entries, err;
	struct parse_events_error error;
	struct evsel *evsel;

	parse_events_error__init(&error);
	err = parse_events(evlist, name, &error);
	if (err && report) {
		parse_events_error__print(&error, name);
		refuse(trigger, "no such event; 'perf list' shows them, or give /FILE:FUNCTION");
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
			.all_cpus = ends || trigger->kind == SNAPSHOT_TRIGGER_HEARTBEAT,
			.probe = snapshot_uprobe__names_function(trigger->begin) ||
				 (trigger->end && snapshot_uprobe__names_function(trigger->end)),
			.raw = trigger->timing,
		};
	}
	trigger->has_events = true;
	return 0;
}

static int add_part(struct snapshot_trigger *trigger, struct evlist *evlist, const char *part,
		    bool ends)
{
	char name[SNAPSHOT_UPROBE_NAME];

	if (!snapshot_uprobe__names_function(part))
		return add_events(trigger, evlist, part, ends, true);

	return snapshot_function__probe(part, NULL, name, NULL) ?:
	       add_events(trigger, evlist, name, ends, true);
}

static int add_timed_function(struct snapshot_trigger *trigger, struct evlist *evlist)
{
	char entry[SNAPSHOT_UPROBE_NAME], exits[SNAPSHOT_UPROBE_NAME] = "";
	int err;

	trigger->timing = zalloc(sizeof(*trigger->timing));
	if (!trigger->timing)
		return -ENOMEM;

	err = snapshot_function__probe(trigger->begin, trigger->timing, entry, exits);
	if (!err && *exits)
		err = add_events(trigger, evlist, exits, true, true);
	return err ?: add_events(trigger, evlist, entry, false, true);
}

/*
 * A fault or an abort is fatal if it is delivered with no handler. That happens
 * in the dying thread, before its core is dumped, so it follows the target.
 */
static int add_crash(struct snapshot_trigger *trigger, struct evlist *evlist)
{
	char filter[160];

	if (!perf_event_paranoid_check(-1) ||
	    add_events(trigger, evlist, "signal:signal_deliver", false, false)) {
		pr_warning(OPTION " crash: without access to the signal:signal_deliver tracepoint (run as root), only the end of the workload or of a -p target is seen, not a crash of their children\n");
		return 0;
	}

	scnprintf(filter, sizeof(filter),
		  "sa_handler == 0 && (sig == %d || sig == %d || sig == %d || sig == %d || sig == %d || sig == %d || sig == %d)",
		  SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS);
	return evsel__append_tp_filter(evlist__last(evlist), filter) ? -ENOMEM : 0;
}

/* Its events join @evlist, BEGIN last, so that a --filter after it applies to that. */
int snapshot_trigger__add(struct list_head *triggers, struct evlist *evlist, const char *text)
{
	struct snapshot_trigger *trigger = snapshot_trigger__parse(text);
	int err = 0;

	if (!trigger)
		return -EINVAL;

	if (!list_empty(triggers))
		trigger->index = list_last_entry(triggers, typeof(*trigger), node)->index + 1;
	list_add_tail(&trigger->node, triggers);
	if (trigger->index >= SNAPSHOT_TRIGGERS_MAX)
		return refuse(trigger, "there can be at most 64 triggers");

	if (trigger->kind == SNAPSHOT_TRIGGER_CRASH)
		return add_crash(trigger, evlist);
	if (trigger->kind == SNAPSHOT_TRIGGER_SLOW && !trigger->end)
		return add_timed_function(trigger, evlist);
	if (trigger->kind == SNAPSHOT_TRIGGER_SLOW)
		err = add_part(trigger, evlist, trigger->end, true);
	return err ?: add_part(trigger, evlist, trigger->begin, false);
}

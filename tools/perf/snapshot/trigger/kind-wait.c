// SPDX-License-Identifier: GPL-2.0
/*
 * --snapshot-on runnable>TIME, blocked>TIME and throttled>TIME
 *
 * A wait is begun or ended by other tasks than the waiter, so all of these events are
 * of the whole machine. The ENDs have no filter: a thread can be renamed while it waits.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <linux/ctype.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/strbuf.h"
#include "snapshot/base/confined.h"
#include "snapshot/base/cgroup.h"
#include "snapshot/trigger/kind.h"

#define SWITCH		"sched:sched_switch"
#define WAKEUP		"sched:sched_wakeup"

/* prev_state is 0 on a yield, TASK_REPORT_MAX on preemption, and 2 for TASK_UNINTERRUPTIBLE. */
#define STILL_RUNNABLE	"prev_pid != 0 && (prev_state == 0 || prev_state == 256)"
#define BLOCKS		"prev_state & 2"

static int parse(struct snapshot_trigger *trigger, const char *time)
{
	for (int kind = SNAPSHOT_INCIDENT_RUNNABLE; kind <= SNAPSHOT_INCIDENT_THROTTLED; kind++) {
		if (trigger->end || strcasecmp(trigger->begin, snapshot_incident__name(kind)))
			continue;

		trigger->incident = kind;
		trigger->pairing = SNAPSHOT_PAIR_WAITER;
		return snapshot_trigger__parse_time(trigger, time);
	}
	return -ENOENT;
}

/* The fields are the waiter's tid and, at a wake-up, the CPU that it is to run on. */
static int add(struct snapshot_trigger *trigger, struct evlist *evlist, const char *name, bool ends)
{
	static const char *const woken[] = { "pid", "target_cpu" };
	const char *const switched[] = { ends ? "next_pid" : "prev_pid" };
	const struct snapshot_trigger_event event = {
		.name = name,
		.otherwise = "this needs sched tracepoints; run as root, with tracefs mounted",
		.fields = strcmp(name, SWITCH) ? woken : switched,
		.nr_fields = strcmp(name, SWITCH) ? ARRAY_SIZE(woken) : ARRAY_SIZE(switched),
		.ends = ends,
		.anywhere = true,
	};

	return snapshot_trigger__add_events(trigger, evlist, &event);
}

static int need_quotas(const struct snapshot_trigger *trigger)
{
	struct snapshot_hierarchy cpu;

	if (!snapshot_hierarchy__find(&cpu, "cpu"))
		return snapshot_trigger__refuse(trigger,
						"no cgroup file system is mounted; mount the one with the cpu controller");
	if (!snapshot_sees_host_cgroups(cpu.mount))
		pr_warning("--snapshot-on '%s': " SNAPSHOT_HOST_CGROUPS_REMEDY "\n", trigger->text);
	return 0;
}

static int add_events(struct snapshot_trigger *trigger, struct evlist *evlist)
{
	if (snapshot_trigger__need_host_pids(trigger) ||
	    (trigger->incident == SNAPSHOT_INCIDENT_THROTTLED && need_quotas(trigger)))
		return -EINVAL;

	if (trigger->incident == SNAPSHOT_INCIDENT_BLOCKED)
		return add(trigger, evlist, WAKEUP, /*ends=*/true) ?:
		       add(trigger, evlist, SWITCH, /*ends=*/false);

	return add(trigger, evlist, SWITCH, /*ends=*/true) ?:
	       add(trigger, evlist, SWITCH, /*ends=*/false) ?:
	       add(trigger, evlist, "sched:sched_wakeup_new", /*ends=*/false) ?:
	       add(trigger, evlist, WAKEUP, /*ends=*/false);
}

/* The waiter's comm, pid and prio have "prev_" before them in sched_switch, and only there. */
static int translate(struct strbuf *out, const char *filter, bool for_switch)
{
	static const char *const names[] = { "comm", "pid", "prio" };
	int err = 0;

	while (!err && *filter) {
		const char *end = filter + 1;

		if (*filter == '"' || *filter == '\'') {
			end = strchrnul(end, *filter);
			end += !!*end;
		}
		while ((isalnum(*filter) || *filter == '_') && (isalnum(*end) || *end == '_'))
			end++;

		for (unsigned int i = 0; i < ARRAY_SIZE(names); i++) {
			const char *name = filter + (strncmp(filter, "prev_", 5) ? 0 : 5);

			if (name + strlen(names[i]) != end || strncmp(name, names[i], end - name))
				continue;

			filter = name;
			err = for_switch ? strbuf_addstr(out, "prev_") : 0;
		}
		err = err ?: strbuf_add(out, filter, end - filter);
		filter = end;
	}
	return err;
}

static int take_filter(struct snapshot_trigger *trigger, struct evlist *evlist)
{
	const char *state = trigger->incident == SNAPSHOT_INCIDENT_BLOCKED ? BLOCKS :
									     STILL_RUNNABLE;
	struct evsel *evsel = snapshot_trigger__last_event(trigger, evlist);
	struct strbuf translated = STRBUF_INIT;
	char *filter = evsel->filter;
	int err = 0;

	evsel->filter = NULL;
	for (; !err && !snapshot_evsel_info(evsel)->ends; evsel = evsel__prev(evsel)) {
		bool is_switch = evsel__name_is(evsel, SWITCH);

		translated.len = 0;
		if (filter)
			err = translate(&translated, filter, is_switch) ?:
			      evsel__append_tp_filter(evsel, translated.buf);
		if (!err && is_switch)
			err = evsel__append_tp_filter(evsel, state);
	}
	strbuf_release(&translated);
	free(filter);
	return err ? -ENOMEM : 0;
}

const struct snapshot_trigger_ops snapshot_trigger_wait = {
	.parse		= parse,
	.add_events	= add_events,
	.take_filter	= take_filter,
};

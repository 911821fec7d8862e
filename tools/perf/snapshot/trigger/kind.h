/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kinds of trigger, and what they share. Each kind is a kind-*.c, and is listed in
 * trigger.c. For the main thread, while the options are parsed.
 */
#ifndef __PERF_SNAPSHOT_TRIGGER_KIND_H
#define __PERF_SNAPSHOT_TRIGGER_KIND_H

#include "snapshot/trigger/trigger.h"

extern const struct snapshot_trigger_ops snapshot_trigger_crash;
extern const struct snapshot_trigger_ops snapshot_trigger_duration;
extern const struct snapshot_trigger_ops snapshot_trigger_event;

/**
 * snapshot_trigger__refuse() - report what is wrong with a trigger
 * @trigger: the trigger
 * @problem: the cause and the fix
 *
 * Return: -EINVAL.
 */
int snapshot_trigger__refuse(const struct snapshot_trigger *trigger, const char *problem);

/**
 * snapshot_trigger__add_events() - add the events that a name stands for
 * @trigger: the trigger
 * @evlist: gets them
 * @name: as -e takes it
 * @ends: they are the END of a duration
 * @report: whether to report a bad name
 *
 * Return: 0, or a negative errno.
 */
int snapshot_trigger__add_events(struct snapshot_trigger *trigger, struct evlist *evlist,
				 const char *name, bool ends, bool report);

/**
 * snapshot_trigger__add_part() - the same, also for FILE:FUNCTION
 * @trigger: the trigger
 * @evlist: gets them
 * @part: an event or a function
 * @ends: it is the END of a duration
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_trigger__add_part(struct snapshot_trigger *trigger, struct evlist *evlist,
			       const char *part, bool ends);

#endif /* __PERF_SNAPSHOT_TRIGGER_KIND_H */

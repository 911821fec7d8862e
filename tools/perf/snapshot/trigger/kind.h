/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_TRIGGER_KIND_H
#define __PERF_SNAPSHOT_TRIGGER_KIND_H

#include "snapshot/trigger/trigger.h"

extern const struct snapshot_trigger_ops snapshot_trigger_crash;
extern const struct snapshot_trigger_ops snapshot_trigger_duration;
extern const struct snapshot_trigger_ops snapshot_trigger_event;

int snapshot_trigger__refuse(const struct snapshot_trigger *trigger, const char *problem);
int snapshot_trigger__add_events(struct snapshot_trigger *trigger, struct evlist *evlist,
				 const char *name, bool ends, bool report);
int snapshot_trigger__add_part(struct snapshot_trigger *trigger, struct evlist *evlist,
			       const char *part, bool ends);

#endif /* __PERF_SNAPSHOT_TRIGGER_KIND_H */

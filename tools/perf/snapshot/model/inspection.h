/* SPDX-License-Identifier: GPL-2.0 */
/* What the recorder's inspections say of a model's threads; see file/inspection.h. */
#ifndef __PERF_SNAPSHOT_MODEL_INSPECTION_H
#define __PERF_SNAPSHOT_MODEL_INSPECTION_H

#include "snapshot/model/model.h"

/* Add the tables to the threads. This comes just before model__make_intervals(). */
void model__take_inspections(struct model *model);

/* The text with that id, or "". */
const char *model__text(const struct model *model, u32 id);

/* What @thread was found to be waiting for during @wait, or NULL. */
const struct snapshot_blocker *model__blocker(const struct model_thread *thread,
					      const struct model_interval *wait);

/*
 * Whether some process has @port for its clients. @listening, unless NULL, gets one that listens.
 */
bool model__is_service_port(const struct model *model, u16 port,
			    const struct snapshot_listener **listening);

#endif /* __PERF_SNAPSHOT_MODEL_INSPECTION_H */

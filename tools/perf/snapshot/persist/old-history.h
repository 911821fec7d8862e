/* SPDX-License-Identifier: GPL-2.0 */
/* Building the task history of a recorder that is gone, from its notes and its sideband rings. */
#ifndef __PERF_SNAPSHOT_PERSIST_OLD_HISTORY_H
#define __PERF_SNAPSHOT_PERSIST_OLD_HISTORY_H

#include "util/strbuf.h"

struct snapshot_region_image;
struct snapshot_sideband;

struct snapshot_old_history {
	struct snapshot_sideband *sideband;
	bool same_boot;		/* its pids are still those of the machine */
	struct strbuf tails;	/* of the last SNAPSHOT_NOTE_LOG */
};

/* Each takes the body of a note, which it may change. -EINVAL refuses it. */
int snapshot_old_history__add_state(struct snapshot_old_history *old, struct strbuf *body);
int snapshot_old_history__add_processes(struct snapshot_old_history *old, struct strbuf *body);
int snapshot_old_history__add_log(struct snapshot_old_history *old, struct strbuf *body);

/* Then give the sideband what the image's rings have beyond the notes. */
int snapshot_old_history__add_rings(struct snapshot_old_history *old,
				    const struct snapshot_region_image *image);

/* Whether @records is a row of whole records, each of which has all that its type does. */
bool snapshot_old_records__are_sound(const struct strbuf *records);

#endif /* __PERF_SNAPSHOT_PERSIST_OLD_HISTORY_H */

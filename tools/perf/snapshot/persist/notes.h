/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a recorder keeps beside its rings in the region. The numbers and layouts here are in
 * images, which a later release may have to read. There is no state.
 *
 * The notes begin with those that never change. The rest is two halves. Each begins with a
 * checkpoint, and goes on with what has happened since. A full half makes way for the other.
 */
#ifndef __PERF_SNAPSHOT_PERSIST_NOTES_H
#define __PERF_SNAPSHOT_PERSIST_NOTES_H

#include <linux/perf_event.h>

#include "util/strbuf.h"
#include "snapshot/file/info.h"

#define SNAPSHOT_NOTES_VERSION	1

/* Add to the end. Readers skip the types that they do not know. */
enum snapshot_note_type {
	SNAPSHOT_NOTE_RUN = 1,		/* struct snapshot_run_note */
	SNAPSHOT_NOTE_EVENT,		/* see event-notes.c, as for the next */
	SNAPSHOT_NOTE_SWITCHES,
	SNAPSHOT_NOTE_PROLOGUE,		/* the first records of a file */
	SNAPSHOT_NOTE_FEATURE,		/* a u64 that says which, and its bytes */
	SNAPSHOT_NOTE_SYMBOLS,		/* lines of kallsyms. A half has the modules'. */
	SNAPSHOT_NOTE_HALVES,		/* empty. The halves share what comes after it. */

	SNAPSHOT_NOTE_STATUS,		/* struct snapshot_status_note */
	SNAPSHOT_NOTE_IDS,		/* of events that were opened late: see event-notes.c */
	SNAPSHOT_NOTE_MODULES,		/* their mappings */
	SNAPSHOT_NOTE_STATE,		/* the entries that build the folded task history */
	SNAPSHOT_NOTE_PROCESSES,	/* struct snapshot_processes_note. It follows the state. */
	SNAPSHOT_NOTE_LOG,		/* struct snapshot_log_note. The first ends a checkpoint. */
};

/* The body follows, padded to 8 bytes. */
struct snapshot_note {
	u32 check;		/* of the rest of this, and of the body */
	u32 type;
	u64 generation;		/* of its half's checkpoint, or 0 before the halves */
	u64 size;		/* of the body as it is stored */
	u64 len;		/* and as it was. If the two differ, it is compressed. */
};

struct snapshot_run_note {
	u64 version;
	u64 started;
	s64 clockid;
	u64 has_profile;	/* it was recorded with --snapshot-stalls */
	u64 pid, filter, other_pids;	/* as in struct snapshot_profile */
	u64 build_ids, cache_size;	/* as the options were; 0 if no symbols are saved */
	char boot_id[40];
	u64 kernel_id_size;
	u8 kernel_id[24];
};

struct snapshot_status_note {
	u64 to_wall;		/* what makes a record's time the time of day */
	struct snapshot_loss missed[];
};

/* What the state's entries do not say. The members are as in the task history. */
struct snapshot_processes_note {
	u64 horizon, lost_until, incomplete;
	struct snapshot_process_row {
		u64 pid, since, unresolved_from;
	} rows[];
};

/* The new entries of the history's log follow the rows. */
struct snapshot_log_note {
	u64 previous;		/* the time of the last record that was read */
	u64 nr;
	struct snapshot_tail_row {
		u64 ring_id, tail;	/* so far the entries have that sideband ring */
	} rows[];
};

/* The checks of the kernel's part of an image. @size is a multiple of 4. */
u32 snapshot_jhash2(const void *words, size_t size);

int snapshot_note__append(struct strbuf *out, enum snapshot_note_type type, u64 generation,
			  const void *body, size_t len, bool compress);

/* Notes that may be damaged. */
struct snapshot_notes {
	const char *at, *end;
	u64 generation;		/* any other ends them */
};

/* Returns the next one's type, with its body in @body; or 0 if there is no sound one. */
u32 snapshot_notes__next(struct snapshot_notes *notes, struct strbuf *body);

/* Read this boot's id and this kernel's build id. */
void snapshot_run_note__identify(struct snapshot_run_note *run);

#endif /* __PERF_SNAPSHOT_PERSIST_NOTES_H */

/* SPDX-License-Identifier: GPL-2.0 */
/* The recorded events as notes, and back. What is read has been bounded; -EINVAL refuses it. */
#ifndef __PERF_SNAPSHOT_PERSIST_EVENT_NOTES_H
#define __PERF_SNAPSHOT_PERSIST_EVENT_NOTES_H

#include "util/strbuf.h"

struct evlist;
struct snapshot_events;
struct snapshot_switch_formats;
struct snapshot_template;

/* Append a note for each event, and one for the formats of packed switches. */
int snapshot_events__note(const struct snapshot_events *events, struct strbuf *out);

/* Make the body of SNAPSHOT_NOTE_IDS. */
int snapshot_late_ids__note(const struct snapshot_template *template, struct strbuf *body);

/* Each of these takes the body of a note. */
int snapshot_event__recover(struct evlist *evlist, const struct strbuf *body);
int snapshot_switch_formats__recover(struct snapshot_switch_formats *formats,
				     const struct strbuf *body);
int snapshot_late_ids__recover(struct snapshot_template *template, const struct strbuf *body);

#endif /* __PERF_SNAPSHOT_PERSIST_EVENT_NOTES_H */

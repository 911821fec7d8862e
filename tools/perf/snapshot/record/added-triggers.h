/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Changing the triggers of a running recorder. Its events are fixed once other threads use them,
 * so a trigger that is added runs in a watcher: see watcher.h. For the main thread only.
 */
#ifndef __PERF_SNAPSHOT_RECORD_ADDED_TRIGGERS_H
#define __PERF_SNAPSHOT_RECORD_ADDED_TRIGGERS_H

#include "util/strbuf.h"
#include "snapshot/control/server.h"

struct snapshot;
struct snapshot_recorder;
struct snapshot_report;

/* One that was added. */
struct snapshot_added {
	struct list_head node;
	struct snapshot_trigger_spec spec;
	struct snapshot_trigger_status status;	/* its size is 0 until the watcher is ready */
	pid_t pid;			/* of the watcher, or 0 once that has been reaped */
	int sock;			/* to it, or -1 once it has hung up */
	int messages;			/* what it prints until it is ready, or -1 */
	bool removed;			/* it has been told to end */
	struct list_head clients;	/* that wait for it to be ready, or else gone */
	struct snapshot *current;	/* waiting for its aftermath */
	u64 fired, suppressed;
};

struct snapshot_added_triggers {
	struct snapshot_recorder *rec;
	struct list_head list;
	int poll_fd;			/* readable when a watcher has something to say */
	struct strbuf first;		/* the specs of the triggers on the command line */
	struct snapshot_report *report;	/* room for one */
	u64 last_fired;			/* when any last fired, or 0 */
};

int snapshot_added_triggers__init(struct snapshot_added_triggers *added,
				  struct snapshot_recorder *rec);

/* A watcher that is left ends by itself. Can be called on one that is all zeroes. */
void snapshot_added_triggers__exit(struct snapshot_added_triggers *added);

/* Take over a client that wants a trigger added or removed. */
void snapshot_added_triggers__ask(struct snapshot_added_triggers *added,
				  struct snapshot_client *client);

/* Act on what the watchers have said, and on their ends. */
void snapshot_added_triggers__step(struct snapshot_added_triggers *added);

/* Append a struct snapshot_trigger_status for each trigger, the command line's too. */
int snapshot_added_triggers__list_all(struct snapshot_added_triggers *added, struct strbuf *table);

/* Tell all watchers to end. A trigger that has fired by now still gets its snapshot. */
void snapshot_added_triggers__end(struct snapshot_added_triggers *added);

/* watcher-start.c: set @trigger's pid and descriptors. @dir is for relative paths, or empty. */
int snapshot_added__start(struct snapshot_added *trigger, struct snapshot_recorder *rec,
			  const char *dir);

/* watcher-snapshot.c: act on a report of @size bytes that @trigger has fired. This takes @fd. */
void snapshot_added__capture(struct snapshot_added *trigger, struct snapshot_recorder *rec,
			     struct snapshot_report *report, size_t size, int fd);

/* Hand any snapshot that waits to the writer, with what aftermath there is. */
void snapshot_added__submit(struct snapshot_added *trigger, struct snapshot_recorder *rec);

#endif /* __PERF_SNAPSHOT_RECORD_ADDED_TRIGGERS_H */

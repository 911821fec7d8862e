/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the recorder notes on an evsel. The main thread writes it during start-up.
 */
#ifndef __PERF_SNAPSHOT_EVENTS_PURPOSE_H
#define __PERF_SNAPSHOT_EVENTS_PURPOSE_H

#include <stdbool.h>

struct evsel;
struct snapshot_trigger;

/**
 * struct snapshot_purpose - What an event is for, if it is not just to be recorded in
 *	lane 0
 * @lane: that of its --snapshot-ring
 * @trigger: that it belongs to, or NULL
 * @ends: it is the END of a duration trigger
 * @timed: it is either part of one
 * @all_cpus: it must be seen also outside those of -C
 * @probe: its trigger has uprobes of ours
 * @raw: its trigger needs the tracepoint's fields
 * @excludes_us: its filter leaves out what the recorder does
 */
struct snapshot_purpose {
	unsigned int lane;
	struct snapshot_trigger *trigger;
	bool ends;
	bool timed;
	bool all_cpus;
	bool probe;
	bool raw;
	bool excludes_us;
};

/**
 * snapshot_purpose() - read an event's purpose
 * @evsel: the event
 *
 * Return: Never NULL. All zeroes for a plain event.
 */
const struct snapshot_purpose *snapshot_purpose(const struct evsel *evsel);

/**
 * snapshot_purpose__findnew() - get an event's purpose, to change it
 * @evsel: the event
 *
 * Return: It, or NULL if memory ran out.
 */
struct snapshot_purpose *snapshot_purpose__findnew(struct evsel *evsel);

#endif /* __PERF_SNAPSHOT_EVENTS_PURPOSE_H */

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A tracepoint is thinned if a frequency or a period leaves some of its hits out. There
 * is no state.
 */
#ifndef __PERF_SNAPSHOT_EVENTS_THINNING_H
#define __PERF_SNAPSHOT_EVENTS_THINNING_H

#include <stdbool.h>
#include <stddef.h>

struct evlist;
struct evsel;

#define SNAPSHOT_THINNING_TEXT	256

/**
 * snapshot_thinning__applies() - ask whether an event is a thinned tracepoint
 * @evsel: the event
 *
 * Return: True if so.
 */
bool snapshot_thinning__applies(const struct evsel *evsel);

/**
 * snapshot_thinning__scnprintf() - say how one is thinned
 * @evsel: the event
 * @buf: gets the text
 * @size: the room in @buf
 *
 * Return: The length of the text.
 */
int snapshot_thinning__scnprintf(struct evsel *evsel, char *buf, size_t size);

/**
 * snapshot_thinning__summary() - say in a few words which are
 * @evlist: the recorded events
 * @buf: gets the text
 * @size: the room in @buf
 *
 * Return: The length of the text, or 0 if none is.
 */
int snapshot_thinning__summary(struct evlist *evlist, char *buf, size_t size);

#endif /* __PERF_SNAPSHOT_EVENTS_THINNING_H */

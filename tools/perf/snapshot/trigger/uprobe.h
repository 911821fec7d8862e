/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Uprobes that last as long as this process. For the main thread only, and the first
 * must be added before another starts: that forks.
 */
#ifndef __PERF_SNAPSHOT_TRIGGER_UPROBE_H
#define __PERF_SNAPSHOT_TRIGGER_UPROBE_H

#include <stdbool.h>
#include <linux/types.h>

struct evsel;
struct target;

#define SNAPSHOT_UPROBE_NAME	128

/**
 * snapshot_uprobe__names_function() - ask whether a text is FILE:FUNCTION
 * @text: part of a trigger
 *
 * Return: True if so.
 */
bool snapshot_uprobe__names_function(const char *text);

/**
 * snapshot_uprobe__name() - choose a new tracepoint's name
 * @hint: what it is to be like
 * @event: gets it
 */
void snapshot_uprobe__name(const char *hint, char event[SNAPSHOT_UPROBE_NAME]);

/**
 * snapshot_uprobe__add() - add a probe to a tracepoint
 * @event: its name
 * @file: open for reading
 * @offset: in that file
 * @fields: to record, alike for all of its probes
 *
 * The caller answers for the offset: at a wrong one, the probe changes the program.
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_uprobe__add(const char *event, int file, u64 offset, const char *fields);

/**
 * snapshot_uprobe__trade() - make a probe one that its descriptors own, if it can be
 * @tracepoint: any event that is in no list, and has not been configured
 * @target: what it is to be opened for
 *
 * Return: @tracepoint, or an event to use in its stead. It has then been freed.
 */
struct evsel *snapshot_uprobe__trade(struct evsel *tracepoint, const struct target *target);

/**
 * snapshot_uprobes__remove() - remove all, once no event uses them
 */
void snapshot_uprobes__remove(void);

#endif /* __PERF_SNAPSHOT_TRIGGER_UPROBE_H */

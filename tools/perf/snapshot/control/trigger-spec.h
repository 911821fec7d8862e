/* SPDX-License-Identifier: GPL-2.0 */
/* A trigger with its filter, as people give them. There is no state. */
#ifndef __PERF_SNAPSHOT_CONTROL_TRIGGER_SPEC_H
#define __PERF_SNAPSHOT_CONTROL_TRIGGER_SPEC_H

#include <stdbool.h>
#include <sys/types.h>

struct strbuf;

struct snapshot_trigger_spec {
	char text[2048];
	char filter[2048];	/* or empty */
};

/* A second filter narrows the first, as in perf record. Returns -E2BIG if it is too long. */
int snapshot_trigger_spec__add_filter(struct snapshot_trigger_spec *spec, const char *filter);

/* Blanks around the trigger's '>' and '..' make no difference. */
bool snapshot_trigger_spec__has_text(const struct snapshot_trigger_spec *spec, const char *text);

bool snapshot_trigger_spec__equal(const struct snapshot_trigger_spec *a,
				  const struct snapshot_trigger_spec *b);

/*
 * Sort the arguments of perf record, each of which ends with a NUL. @specs gets a struct for each
 * --snapshot-on, and @rest the arguments that are about no trigger.
 */
int snapshot_trigger_specs__split(const char *words, size_t size, struct strbuf *specs,
				  struct strbuf *rest);

/* The same for a running perf record. */
int snapshot_trigger_specs__of(pid_t pid, struct strbuf *specs, struct strbuf *rest);

#endif /* __PERF_SNAPSHOT_CONTROL_TRIGGER_SPEC_H */

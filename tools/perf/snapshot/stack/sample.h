/* SPDX-License-Identifier: GPL-2.0 */
/* Replacing a sample's copy of the user stack with a call chain, in place. There is no state. */
#ifndef __PERF_SNAPSHOT_STACK_SAMPLE_H
#define __PERF_SNAPSHOT_STACK_SAMPLE_H

#include "snapshot/stack/tables.h"

struct evsel;
struct perf_sample;
union perf_event;

#define SNAPSHOT_FRAMES_MAX	1024

enum snapshot_sample_form {
	/* Its event's attr still parses it, but the copy is empty and most registers are 0. */
	SNAPSHOT_FORM_SPILL,
	SNAPSHOT_FORM_FILE,	/* see snapshot_stack_copy__hide() */
};

/* A sample that is being rewritten. The caller sets the fields before @nr_kernel. */
struct snapshot_stack_sample {
	const struct evsel *evsel;
	union perf_event *event;
	const struct perf_sample *sample;	/* parsed from @event */
	enum snapshot_sample_form form;

	u64 nr_kernel;		/* the entries of its own chain that come before the user's */
	unsigned int max;	/* how many frames of the user's there is room for */
	unsigned int nr;	/* how many it is to have */
	u64 *frames;		/* those, after PERF_CONTEXT_USER */
};

/* Returns the code that the sample's process had at @address, or NULL. */
typedef const struct perf_record_mmap2 *(*snapshot_find_code_fn)(void *arg,
								 const struct perf_sample *sample,
								 u64 address);

/* @buf has SNAPSHOT_FRAMES_MAX + 1 entries. @max_stack is the kernel's limit for call chains. */
void snapshot_stack_sample__prepare(struct snapshot_stack_sample *stack, u64 *buf,
				    unsigned int max_stack);

/*
 * Its frames come from walk(), keep_frames() or set_frames(). This one walks its copy, and spends
 * @patience, in nanoseconds, on waiting for tables. Returns false if some had not come by then.
 */
bool snapshot_stack_sample__walk(struct snapshot_stack_sample *stack,
				 struct snapshot_tables *tables, u64 *patience,
				 snapshot_find_code_fn find, void *arg);

bool snapshot_stack_sample__has_copy(const struct snapshot_stack_sample *stack);

/* For one that is in the spill's form. */
void snapshot_stack_sample__keep_frames(struct snapshot_stack_sample *stack);

void snapshot_stack_sample__set_frames(struct snapshot_stack_sample *stack, const u64 *frames,
				       u64 nr);

/* @out is not after the event. Returns the new size, which is no larger. */
size_t snapshot_stack_sample__write(const struct snapshot_stack_sample *stack, char *out);

#endif /* __PERF_SNAPSHOT_STACK_SAMPLE_H */

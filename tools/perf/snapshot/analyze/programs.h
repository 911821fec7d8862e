/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How good each program's stacks are: whether they are whole, and whether the frames of its
 * runtime have names. The readers have one thread.
 */
#ifndef __PERF_SNAPSHOT_ANALYZE_PROGRAMS_H
#define __PERF_SNAPSHOT_ANALYZE_PROGRAMS_H

#include "util/strbuf.h"
#include "snapshot/file/cut-short.h"

struct dso;

/* One that generates code, or interprets it. */
struct snapshot_runtime {
	const char *file;	/* how the name of its program or library begins */
	const char *for_names;	/* what gives its frames names */
	const char *for_frames;	/* and frame pointers; or NULL */
	bool interprets;	/* it has no frames of its own at all without @for_names */
};

/* What one sample's user stack has shown. It begins as zeroes. */
struct snapshot_stack_notes {
	u32 stack_size;		/* how much was copied for it, if it was to be whole; else 0 */
	enum snapshot_cut cut;	/* why it is not */
	struct dso *last;	/* the file of its last frame, or NULL */
	const struct snapshot_runtime *runtime;	/* of any frame, or NULL */
	bool generated;		/* some frame is of generated code */
	bool unnamed;		/* some such frame has no name */
};

/* The sum of those, for the processes of one name. */
struct snapshot_program {
	char comm[16];
	const struct snapshot_runtime *runtime;	/* or NULL */
	u64 samples;				/* how many were noted */
	/* Of those that were to be whole, by why they are not. The first is of those that are. */
	u64 cuts[SNAPSHOT_NR_CUTS];
	char stopped_in[SNAPSHOT_NR_CUTS][64];	/* for each of those, the file of one such; or "" */
	u32 stack_size;				/* the most that was copied */
	u64 generated;				/* how many have such code */
	u64 unnamed;				/* and how many without a name */
};

/* Something that a program's stacks lack. */
struct snapshot_advice {
	const char *name;	/* for a script to know it by */
	u64 samples;		/* how many lack it */
	char text[224];		/* the rest of a sentence about those, with what would help */
};

/* The runtime that the file belongs to, or NULL. */
const struct snapshot_runtime *snapshot_runtime__of(const struct dso *dso);

/* Count a sample in @programs, an array of struct snapshot_program. */
int snapshot_programs__add(struct strbuf *programs, const char *comm,
			   const struct snapshot_stack_notes *notes);

/* Keep those of which there is something to say, the busiest first. */
void snapshot_programs__finish(struct strbuf *programs);

/* How many of its samples were meant to have whole stacks. */
u64 snapshot_program__unwound(const struct snapshot_program *program);

/* Say what its stacks lack. @advice has room for SNAPSHOT_NR_CUTS; returns how many it got. */
unsigned int snapshot_program__advise(const struct snapshot_program *program,
				      struct snapshot_advice *advice);

#endif /* __PERF_SNAPSHOT_ANALYZE_PROGRAMS_H */

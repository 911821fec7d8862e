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
struct thread;

/* A runtime that generates code, or interprets it. */
struct snapshot_runtime {
	const char *file;	/* how the name of its program or library begins */
	const char *for_names;	/* advice on how to get names for its frames */
	const char *for_frames;	/* advice on how to get frame pointers, or NULL */
	bool interprets;	/* it has no frames of its own at all without @for_names */
};

/* What one sample's user stack has shown. It begins as zeroes. */
struct snapshot_stack_notes {
	u32 stack_size;		/* how much was copied for it, if it was to be whole; else 0 */
	enum snapshot_cut cut;	/* why the stack is cut short, if it is */
	struct dso *last;	/* the file of its last frame, or NULL */
	const struct snapshot_runtime *runtime;	/* of any frame, or NULL */
	bool generated;		/* some frame is of generated code */
	bool unnamed;		/* some such frame has no name */
};

/* The sum of the stack notes of all processes with one name. */
struct snapshot_program {
	char comm[16];
	const struct snapshot_runtime *runtime;	/* or NULL */
	u64 samples;				/* how many were noted */
	/* The samples that were to have whole stacks, by the reason for the cut. */
	u64 cuts[SNAPSHOT_NR_CUTS];
	/* For each reason, one file that a stack stopped in; or "". */
	char stopped_in[SNAPSHOT_NR_CUTS][64];
	u32 stack_size;				/* the most that was copied */
	u64 generated;				/* samples that have generated code */
	u64 unnamed;				/* samples with unnamed generated code */
};

/* Something that a program's stacks lack. */
struct snapshot_advice {
	const char *name;	/* for a script to know it by */
	u64 samples;		/* how many lack it */
	char text[224];		/* the rest of a sentence about those, with what would help */
};

/* The runtime that the file belongs to, or NULL. */
const struct snapshot_runtime *snapshot_runtime__of(const struct dso *dso);

/* That of the files which a thread has mapped, or NULL. */
const struct snapshot_runtime *snapshot_runtime__of_thread(struct thread *thread);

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

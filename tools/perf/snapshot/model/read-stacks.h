/* SPDX-License-Identifier: GPL-2.0 */
/* From a sample's call chain to the stacks that the model keeps. For read.c. */
#ifndef __PERF_SNAPSHOT_MODEL_READ_STACKS_H
#define __PERF_SNAPSHOT_MODEL_READ_STACKS_H

#include "snapshot/model/model.h"

struct machine;
struct perf_sample;

struct model_stack_reader {
	struct model *model;
	struct machine *machine;
	struct hashmap functions;	/* the kernel's names, by address */
	struct hashmap places;		/* the best known for each of the samples' stacks */
};

void model_stack_reader__init(struct model_stack_reader *reader, struct model *model,
			      struct machine *machine);

/* Give each sample its final place, and free the reader. */
void model_stack_reader__finish(struct model_stack_reader *reader);

/* Fill in @result from @sample, which has a call chain. */
void model_stack_reader__read(struct model_stack_reader *reader, struct model_sample *result,
			      const struct perf_sample *sample);

/* Name up to @depth of the program's frames. That loads its symbols, so it is for few samples. */
struct model_stack *model_stack_reader__name_user(struct model_stack_reader *reader,
						  const struct perf_sample *sample,
						  unsigned int depth);

#endif /* __PERF_SNAPSHOT_MODEL_READ_STACKS_H */

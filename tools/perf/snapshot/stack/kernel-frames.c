// SPDX-License-Identifier: GPL-2.0
/* The kernel gives the stack of a sleeping thread only by names, and a sample has addresses. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <symbol/kallsyms.h>

#include "snapshot/stack/task-stack.h"

struct frame {
	const char *name;
	unsigned long long offset, size;
	u64 start;
	bool sure;	/* its size is right, so it is no other function of that name */
	bool in_module;
};

/* Reading kallsyms holds a snapshot up for 60 ms, and threads sleep in few functions. */
static struct {
	char name[64];
	u64 start, size;
} known[256];
static unsigned int nr_known;
static pthread_mutex_t known_lock = PTHREAD_MUTEX_INITIALIZER;	/* guards both of the above */

struct search {
	struct frame frames[SNAPSHOT_CHAIN_MAX];
	unsigned int nr, nr_sure;
	u64 previous;	/* the last symbol's address */
};

static int consider(void *arg, const char *name, char type, u64 start)
{
	struct search *search = arg;

	for (struct frame *frame = search->frames; frame < search->frames + search->nr; frame++) {
		if (frame->sure)
			continue;

		/* kallsyms has no sizes, so the next symbol's address confirms a match. */
		if (frame->start && frame->start == search->previous &&
		    frame->start + frame->size == start) {
			frame->sure = true;
			search->nr_sure++;
		} else if (*name == *frame->name && kallsyms__is_function(type) &&
			   !strncmp(name, frame->name, strlen(frame->name)) &&
			   (unsigned char)name[strlen(frame->name)] <= ' ') {
			frame->start = start;
		}
	}
	search->previous = start;
	return search->nr_sure == search->nr;
}

/* Fill in a frame that is known, or learn one that was found. A module's may move. */
static void consult_known(struct search *search, struct frame *frame)
{
	unsigned int i = 0;

	if (frame->in_module || strlen(frame->name) >= sizeof(known->name))
		return;

	pthread_mutex_lock(&known_lock);
	while (i < nr_known && (known[i].size != frame->size || strcmp(known[i].name, frame->name)))
		i++;
	if (i < nr_known && !frame->sure) {
		frame->start = known[i].start;
		frame->sure = true;
		search->nr_sure++;
	} else if (i == nr_known && i < ARRAY_SIZE(known) && frame->start) {
		strlcpy(known[i].name, frame->name, sizeof(known->name));
		known[i].start = frame->start;
		known[nr_known++].size = frame->size;
	}
	pthread_mutex_unlock(&known_lock);
}

/* A line is "[<0>] NAME+OFFSET/SIZE [MODULE]". */
void snapshot_task_stack__kernel_frames(struct snapshot_task_stack *task)
{
	char *rest = task->kernel_text, *line;
	struct search search = { };

	while ((line = strsep(&rest, "\n")) && search.nr < SNAPSHOT_CHAIN_MAX) {
		struct frame *frame = &search.frames[search.nr];

		strsep(&line, " ");
		frame->name = strsep(&line, "+");
		frame->in_module = line && strchr(line, '[');
		search.nr += line && sscanf(line, "%llx/%llx", &frame->offset, &frame->size) == 2;
	}
	for (unsigned int i = 0; i < search.nr; i++)
		consult_known(&search, &search.frames[i]);
	if (search.nr_sure < search.nr)
		kallsyms__parse("/proc/kallsyms", &search, consider);

	for (unsigned int i = 0; i < search.nr && search.frames[i].start; i++) {
		consult_known(&search, &search.frames[i]);
		task->kernel.ips[task->kernel.nr++] = search.frames[i].start +
							search.frames[i].offset;
	}
}

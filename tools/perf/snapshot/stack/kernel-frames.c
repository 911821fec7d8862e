// SPDX-License-Identifier: GPL-2.0
/* The kernel gives the stack of a sleeping thread only by names, and a sample has addresses. */
#include <stdio.h>
#include <string.h>
#include <linux/kernel.h>
#include <symbol/kallsyms.h>

#include "snapshot/stack/still.h"

struct frame {
	const char *name;
	unsigned long long offset, size;
	u64 start;
	bool sure;	/* its size is right, so it is no other function of that name */
};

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

/* A line is "[<0>] NAME+OFFSET/SIZE [MODULE]". */
void snapshot_still__kernel_frames(struct snapshot_still *still)
{
	char *rest = still->kernel_text, *line;
	struct search search = { };

	while ((line = strsep(&rest, "\n")) && search.nr < SNAPSHOT_CHAIN_MAX) {
		struct frame *frame = &search.frames[search.nr];

		strsep(&line, " ");
		frame->name = strsep(&line, "+");
		search.nr += line && sscanf(line, "%llx/%llx", &frame->offset, &frame->size) == 2;
	}
	if (search.nr)
		kallsyms__parse("/proc/kallsyms", &search, consider);

	for (unsigned int i = 0; i < search.nr && search.frames[i].start; i++)
		still->kernel.ips[still->kernel.nr++] = search.frames[i].start +
							search.frames[i].offset;
}

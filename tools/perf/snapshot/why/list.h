/* SPDX-License-Identifier: GPL-2.0 */
/* All stalls of a file, each in a few words. A history keeps such rows beside its chunks. */
#ifndef __PERF_SNAPSHOT_WHY_LIST_H
#define __PERF_SNAPSHOT_WHY_LIST_H

#include <stdbool.h>
#include <linux/types.h>

struct strbuf;

/* Change this with the struct. A list that has another is made again. */
#define WHY_LISTED_MAGIC	"PERFSTL1"

#define WHY_LISTED_VICTIMS	4

/* Threads that one cause has held up together are one stall. The texts may have any bytes. */
struct why_listed {
	u64 from, to;		/* since 1970, or in the file's clock if that is not known */
	u64 lost;		/* how much of that the first victim has lost */
	u32 pid, tid;		/* of the first victim */
	u32 culprit_tid;	/* or 0 */
	u32 has_date;
	char host[64];
	char kind[16], cause[24];
	char culprit[64];	/* its program, or a device, a cgroup or a peer */
	char unit[64];		/* the culprit's */
	char function[128];
	char victims[WHY_LISTED_VICTIMS][16];	/* their programs */
	char victim_cgroup[128];	/* the end of its path, of the first */
	char text[400];		/* the verdict */
};

/* A report of the kernel's, or a crash, is at an instant. A stall of that kind is not. */
static inline bool why_listed__is_trouble(const struct why_listed *row)
{
	return row->to == row->from + 1;
}

/*
 * Append those of a file's stalls that end after @after. @looked gets the time that the file has.
 * Errors have been reported.
 */
int why__list(struct strbuf *rows, const char *path, bool force, u64 after, u64 looked[2]);

#endif /* __PERF_SNAPSHOT_WHY_LIST_H */

// SPDX-License-Identifier: GPL-2.0
/* Each thread of a circle waits for something that the next one holds. */
#include <linux/string.h>

#include "snapshot/why/cause.h"

static void describe(struct why_description *description)
{
	const struct model_interval *end = snapshot_array__end(description->pieces);
	const struct why_finding edge =
		why__judge_wait(description->why, description->thread, end - 1);
	struct why_detail *detail = why_description__detail(description, "cycle");
	struct why_text cycle = { };

	for (unsigned int i = 0; i < description->nr_path; i++) {
		if (*cycle.s || description->path[i] == edge.other)
			why_text__add(&cycle, "%s -> ", why__name(description->path[i]).s);
	}
	why_text__add(&cycle, "%s", why__name(edge.other).s);
	strlcpy(detail->text, cycle.s, sizeof(detail->text));

	why_text__add(&description->action, "was in a deadlock");
	description->through = (struct why_text){ };
	why_text__add(&description->afterword, ", with the cycle %s", cycle.s);
}

const struct why_cause why_cause_deadlock = {
	.name		= "deadlock",
	.flags		= WHY_CYCLE,
	.details	= (const char *const []){ "cycle", NULL },
	.describe	= describe,
};

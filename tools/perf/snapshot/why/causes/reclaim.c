// SPDX-License-Identifier: GPL-2.0
/* The machine had no free memory, or none in one piece, and the thread had to make some. */
#include "snapshot/why/causes/fault.h"

static const char *const reclaims[] = {
	"try_to_free_pages", "reclaim_throttle", "node_reclaim", "do_swap_page", NULL
};

static const char *const compactions[] = { "try_to_compact_pages", NULL };

static bool refines(struct why_description *description)
{
	return why_fault__is_mostly_in(description, reclaims) ||
	       why_fault__is_mostly_in(description, compactions);
}

static void describe(struct why_description *description)
{
	const bool compacts = !why_fault__is_mostly_in(description, reclaims);

	why_fault__add_action(description);
	why_text__add(&description->afterword, compacts ? ", to compact the machine's memory" :
							  ", since the machine was short of memory");
	if (compacts)
		description->cause = "compaction";
}

const struct why_cause why_cause_reclaim = {
	.name		= "reclaim",
	.kind		= "fault",
	.refines	= refines,
	.describe	= describe,
};

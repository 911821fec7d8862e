// SPDX-License-Identifier: GPL-2.0
/* What the probes of a timed function record, and what that means for its calls. */
#include <linux/bits.h>
#include <linux/kernel.h>

#include "snapshot/trigger/calls.h"
#include "snapshot/trigger/executable.h"
#include "snapshot/trigger/instruction.h"
#include "snapshot/trigger/site.h"
#include "snapshot/trigger/uprobe.h"

#define SITE_KIND(site)		((site) & 0xff)
#define SITE_CONDITION(site)	((site) >> 8 & 0xff)
#define SITE_ENTRY		BIT(16)

/*
 * The probes of one tracepoint must have the same fields. In Go, @link is the
 * goroutine and @base the top of its stack. Elsewhere an entry has its return
 * address and its own address there.
 */
struct fields {
	u32 site, flags;
	u64 sp, link, base;
};

/*
 * Go keeps the goroutine in r14, and that begins with the bounds of its stack. The
 * argument of gogo() is on the stack, and points to an sp, a pc and a goroutine.
 */
static const char *fetch(const struct snapshot_sites *sites, enum snapshot_site_kind kind)
{
	if (kind == SNAPSHOT_SITE_GO_RECOVER)
		return "sp=+0(+0(%sp)):x64 link=+16(+0(%sp)):x64 base=+8(+16(+0(%sp))):x64";
	if (kind == SNAPSHOT_SITE_GO_EXIT)
		return "sp=+8(%r14):x64 link=%r14:x64 base=+8(%r14):x64";
	if (sites->timing->go)
		return "sp=%sp:x64 link=%r14:x64 base=+8(%r14):x64";
	if (sites->entry)
		return "sp=%sp:x64 link=+0(%sp):x64 base=%ip:x64";
	return "sp=%sp:x64 link=\\0:x64 base=\\0:x64";
}

int snapshot_sites__add(struct snapshot_sites *sites, const struct snapshot_executable *exe,
			enum snapshot_site_kind kind, const struct snapshot_insn *insn)
{
	unsigned int site = kind | insn->condition << 8 | (sites->entry ? SITE_ENTRY : 0);
	char fields[160];

	scnprintf(fields, sizeof(fields), SNAPSHOT_SITE_FIELD "=\\%u:x32 flags=%%flags:x32 %s",
		  site, fetch(sites, kind));
	sites->nr++;
	return snapshot_uprobe__add(sites->event, exe->fd,
				    snapshot_executable__offset(exe, insn->addr), fields);
}

static bool caller_is_probed(const struct snapshot_timing *timing, const struct fields *fields)
{
	u64 caller = (timing->word == 4 ? (u32)fields->link : fields->link) - fields->base;

	for (unsigned int i = 0; i < timing->nr_callers; i++) {
		if (timing->callers[i] == caller)
			return true;
	}
	return false;
}

enum snapshot_site_result snapshot_site__apply(const struct snapshot_timing *timing,
					       const void *data, struct snapshot_stack_point *at,
					       struct snapshot_calls *calls)
{
	struct fields fields;
	bool taken;

	memcpy(&fields, data, sizeof(fields));
	taken = snapshot_insn__taken(SITE_CONDITION(fields.site), fields.flags);
	at->goroutine = timing->go ? fields.link : 0;
	/* Less one, so that the very top is still the largest. */
	at->frame = timing->go ? fields.sp - fields.base - 1 : fields.sp;

	if ((fields.site & SITE_ENTRY) &&
	    snapshot_calls__enter(calls, at, caller_is_probed(timing, &fields)))
		return SNAPSHOT_SITE_TOO_MANY;

	switch (SITE_KIND(fields.site)) {
	case SNAPSHOT_SITE_RETURNED:
		at->frame -= timing->word;
		fallthrough;
	case SNAPSHOT_SITE_RETURN:
		snapshot_calls__leave(calls, at);
		break;
	case SNAPSHOT_SITE_TAIL_CALL:
		if (taken && snapshot_calls__tail_call(calls, at))
			return SNAPSHOT_SITE_CUT_SHORT;
		break;
	case SNAPSHOT_SITE_REPEAT:
		if (taken)
			snapshot_calls__repeat(calls, at);
		break;
	case SNAPSHOT_SITE_THROW:
		snapshot_calls__throw(calls, at);
		break;
	case SNAPSHOT_SITE_GO_RECOVER:
	case SNAPSHOT_SITE_GO_EXIT:
	case SNAPSHOT_SITE_LAND:
		snapshot_calls__land(calls, at);
		break;
	default:
		break;
	}
	return SNAPSHOT_SITE_DONE;
}

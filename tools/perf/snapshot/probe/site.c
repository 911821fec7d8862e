// SPDX-License-Identifier: GPL-2.0
/* What the probes of a timed function record. */
#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/kernel.h>
#include <linux/unaligned.h>

#include "snapshot/probe/executable.h"
#include "snapshot/probe/instruction.h"
#include "snapshot/probe/site.h"
#include "snapshot/probe/uprobe.h"

#define SITE_KIND(site)		((site) & SNAPSHOT_SITE_KIND_MASK)
#define SITE_CONDITION(site)	((site) >> 8 & 0xff)
#define SITE_ENTRY		BIT(16)
#define SITE_VERSION_SHIFT	24

/*
 * The probes of one tracepoint must have the same fields. In Go, @link is the
 * goroutine and @base the top of its stack. Elsewhere an entry has its return
 * address and its own address there.
 */
struct fields {
	u32 site, flags;
	u64 sp, link, base;
};

static_assert(offsetof(struct fields, link) == SNAPSHOT_SITE_GOROUTINE_OFFSET,
	      "the kernel's key");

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
	char fields[512];
	const struct snapshot_uprobe probe = {
		.event = sites->event,
		.file = exe->fd,
		.offset = snapshot_executable__offset(exe, insn->addr),
		.fields = fields,
	};

	scnprintf(fields, sizeof(fields), SNAPSHOT_SITE_FIELD "=\\%u:x32 flags=%%flags:x32 %s%s",
		  site | sites->timing->version << SITE_VERSION_SHIFT, fetch(sites, kind),
		  sites->arguments ?: "");
	sites->nr++;
	return snapshot_uprobe__add(&probe);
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

unsigned int snapshot_site__version(const void *data)
{
	return get_unaligned((const u32 *)data) >> SITE_VERSION_SHIFT;
}

struct snapshot_site_hit snapshot_site__read(const struct snapshot_timing *timing, const void *data)
{
	struct snapshot_site_hit hit;
	struct fields fields;

	memcpy(&fields, data, sizeof(fields));
	hit = (struct snapshot_site_hit){
		.kind = SITE_KIND(fields.site),
		.entry = fields.site & SITE_ENTRY,
		.taken = snapshot_insn__taken(SITE_CONDITION(fields.site), fields.flags),
		.goroutine = timing->go ? fields.link : 0,
		/* Less one, so that the very top is still the largest. */
		.frame = timing->go ? fields.sp - fields.base - 1 : fields.sp,
	};
	hit.caller_probed = hit.entry && caller_is_probed(timing, &fields);
	if (hit.kind == SNAPSHOT_SITE_RETURNED)
		hit.frame -= timing->word;
	return hit;
}

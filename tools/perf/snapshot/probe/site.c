// SPDX-License-Identifier: GPL-2.0
/* What the probes of a timed function record. */
#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/kernel.h>
#include <linux/unaligned.h>

#include "snapshot/arch/flow.h"
#include "snapshot/probe/site.h"
#include "snapshot/probe/uprobe.h"

#define SITE_KIND(site)		((site) & SNAPSHOT_SITE_KIND_MASK)
#define SITE_CONDITION(site)	((site) >> 8 & 0xff)
#define SITE_ENTRY		BIT(16)
#define SITE_VERSION_SHIFT	24

/*
 * The probes of one tracepoint must have the same fields. In Go, @link is the
 * goroutine and @base the top of its stack. Elsewhere an entry has its return
 * address and its own address there, and an exit has its depth in @link.
 */
struct fields {
	u32 site, flags;
	u64 sp, link, base;
};

static_assert(offsetof(struct fields, link) == SNAPSHOT_SITE_GOROUTINE_OFFSET,
	      "the kernel's key");

/*
 * A goroutine begins with the bounds of its stack. The argument of gogo() points to an sp, a pc
 * and a goroutine.
 */
static void describe_fetch(char *buf, size_t size, const struct snapshot_sites *sites,
			   const struct snapshot_arch_code *code, enum snapshot_site_kind kind)
{
	const char *g = code->fetch.goroutine, *gobuf = code->fetch.gogo_argument;
	const char *sp = code->fetch.sp;

	if (kind == SNAPSHOT_SITE_GO_RECOVER)
		scnprintf(buf, size, "sp=+0(%s):x64 link=+16(%s):x64 base=+8(+16(%s)):x64", gobuf,
			  gobuf, gobuf);
	else if (kind == SNAPSHOT_SITE_GO_EXIT)
		scnprintf(buf, size, "sp=+8(%s):x64 link=%s:x64 base=+8(%s):x64", g, g, g);
	else if (sites->timing->go)
		scnprintf(buf, size, "sp=%s:x64 link=%s:x64 base=+8(%s):x64", sp, g, g);
	else if (sites->entry && !code->call_pushes)
		scnprintf(buf, size, "sp=%s:x64 link=%s:x64 base=%s:x64", sp, code->fetch.link,
			  code->fetch.pc);
	else if (sites->entry)
		scnprintf(buf, size, "sp=%s:x64 link=+%u(%s):x64 base=%s:x64", sp,
			  sites->timing->entry_depth, sp, code->fetch.pc);
	else
		scnprintf(buf, size, "sp=%s:x64 link=\\%u:x64 base=\\0:x64", sp, sites->depth);
}

int snapshot_sites__add(struct snapshot_sites *sites, const struct snapshot_executable *exe,
			enum snapshot_site_kind kind, const struct snapshot_insn *insn)
{
	unsigned int site = kind | insn->condition << 8 | (sites->entry ? SITE_ENTRY : 0);
	const struct snapshot_arch_code *code = snapshot_arch__of(exe)->code;
	char fields[512], fetch[128];
	const struct snapshot_uprobe probe = {
		.event = sites->event,
		.file = exe->fd,
		.offset = snapshot_executable__offset(exe, insn->addr),
		.fields = fields,
	};

	describe_fetch(fetch, sizeof(fetch), sites, code, kind);
	scnprintf(fields, sizeof(fields), SNAPSHOT_SITE_FIELD "=\\%u:x32 flags=%s:x32 %s%s",
		  site | sites->timing->version << SITE_VERSION_SHIFT, code->fetch.flags, fetch,
		  sites->arguments ?: "");
	sites->nr++;
	return snapshot_uprobe__add(&probe);
}

static bool caller_is_probed(const struct snapshot_timing *timing, const struct fields *fields)
{
	u64 caller = (timing->arch->word == 4 ? (u32)fields->link : fields->link) - fields->base;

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
		.taken = timing->arch->code->is_taken(SITE_CONDITION(fields.site), fields.flags),
		.goroutine = timing->go ? fields.link : 0,
		/* Less one, so that the very top is still the largest. */
		.frame = timing->go ? fields.sp - fields.base - 1 : fields.sp,
		.sp = fields.sp,
	};
	if (hit.entry)
		hit.frame += timing->entry_depth;
	else if (!timing->go)
		hit.frame += fields.link;
	hit.caller_probed = hit.entry && caller_is_probed(timing, &fields);
	/* The return has popped its address, which was on the stack at the entry. */
	if (hit.kind == SNAPSHOT_SITE_RETURNED && timing->arch->code->call_pushes)
		hit.frame -= timing->arch->word;
	return hit;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Probing the sites of a USDT probe.
 *
 * get_sdt_note_list() turns a note's addresses into offsets through the sections that
 * GNU ld puts beside them. That is wrong for other layouts, and a wrong offset changes the
 * program. So the notes are read here, and go through the segments.
 */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/unaligned.h>

#include "util/debug.h"
#include "util/strbuf.h"
#include "util/symbol.h"
#include "snapshot/base/array.h"
#include "snapshot/arch/flow.h"
#include "snapshot/probe/nearest.h"
#include "snapshot/probe/unwinders.h"
#include "snapshot/probe/usdt.h"

/* A walk over the notes. */
struct note {
	const struct snapshot_executable *exe;
	Elf_Data *data;
	size_t next;
	u64 base;		/* where .stapsdt.base is now, or 0 */

	u64 addr, semaphore;
	const char *provider, *name, *arguments;
};

static struct note first_note(const struct snapshot_executable *exe)
{
	struct note note = { .exe = exe };
	GElf_Shdr shdr;

	if (snapshot_executable__section(exe, SDT_BASE_SCN, &shdr))
		note.base = shdr.sh_addr;
	note.data = snapshot_executable__section(exe, SDT_NOTE_SCN, &shdr);
	return note;
}

static u64 address_at(const char *body, size_t word, int index)
{
	return word == sizeof(u32) ? get_unaligned((const u32 *)body + index) :
				     get_unaligned((const u64 *)body + index);
}

/* A note has three addresses and three strings. The linker may have dropped its code. */
static bool next_note(struct note *note)
{
	const size_t word = gelf_fsize(note->exe->elf, ELF_T_ADDR, 1, EV_CURRENT);
	size_t name_at, body_at, next;
	GElf_Nhdr nhdr;

	while ((next = gelf_getnote(note->data, note->next, &nhdr, &name_at, &body_at))) {
		const char *body = note->data->d_buf + body_at, *end = body + nhdr.n_descsz;
		u64 moved;

		note->next = next;
		if (nhdr.n_type != SDT_NOTE_TYPE || nhdr.n_descsz <= NR_ADDR * word || end[-1])
			continue;

		/*
		 * Prelinking moves the code but not the notes, and .stapsdt.base shows by how
		 * much.
		 */
		moved = note->base ? note->base - address_at(body, word, SDT_NOTE_IDX_BASE) : 0;
		note->addr = address_at(body, word, SDT_NOTE_IDX_LOC) + moved;
		note->semaphore = address_at(body, word, SDT_NOTE_IDX_REFCTR);
		note->semaphore += note->semaphore ? moved : 0;
		note->provider = body + NR_ADDR * word;
		note->name = strchr(note->provider, '\0') + 1;
		note->arguments = note->name < end ? strchr(note->name, '\0') + 1 : end;
		if (note->arguments < end && note->addr > note->exe->ehdr.e_ehsize &&
		    snapshot_executable__segment(note->exe, note->addr, PF_X))
			return true;
	}
	return false;
}

/* Manuals write "query-start" for "query__start". Returns what is left of @typed, or NULL. */
static const char *skip_name(const char *typed, const char *name)
{
	for (; *name; name++, typed++) {
		if (*typed == '-' && strstarts(name, "__"))
			name++;
		else if (*typed != *name)
			return NULL;
	}
	return typed;
}

static bool is_named(const struct note *note, const char *typed)
{
	typed = skip_name(typed, note->provider);
	typed = typed && *typed == ':' ? skip_name(typed + 1, note->name) : NULL;
	return typed && !*typed;
}

static int report_unknown(const struct snapshot_point *point, const struct snapshot_executable *exe)
{
	struct snapshot_nearest nearest = { .typed = point->name };
	struct note note = first_note(exe);
	bool any = false;
	char name[256];

	while (next_note(&note)) {
		scnprintf(name, sizeof(name), "%s:%s", note.provider, note.name);
		snapshot_nearest__offer(&nearest, name);
		any = true;
	}
	if (any)
		pr_err("--snapshot-on: %s has no USDT probe '%s'; give FILE:%%PROVIDER:NAME, as 'readelf -n %s' lists them\n",
		       point->path, point->name, point->path);
	else
		pr_err("--snapshot-on: %s has no USDT probes; they may be in one of its libraries, or it was built without them\n",
		       point->path);
	snapshot_nearest__report(&nearest);
	return -ENOENT;
}

/* Where the next "SIZE@" begins, after a space; or the end. An operand may have both characters. */
static const char *next_argument(const char *text)
{
	while (*(text = strchrnul(text, ' '))) {
		const size_t len = strspn(++text, "-0123456789f");

		if (len && text[len] == '@')
			break;
	}
	return text;
}

static bool resolve_symbol(struct snapshot_operand *operand, const struct note *note)
{
	u64 addr = 0;

	if (operand->symbol &&
	    !snapshot_executable__variable(note->exe, operand->symbol, operand->symbol_len, &addr))
		return false;

	operand->offset += addr - (operand->relative ? note->addr : 0);
	operand->offset &= operand->symbol_mask ?: ~0ULL;
	operand->symbol = NULL;
	return true;
}

/* @text is "SIZE@OPERAND". A number in floating point cannot be a field. */
static bool read_argument(const struct note *note, const char *text, size_t len, int *size,
			  struct snapshot_operand *operand)
{
	const struct snapshot_executable *exe = note->exe;
	char copy[512], *at;

	scnprintf(copy, sizeof(copy), "%.*s", (int)len, text);
	*size = strtol(strim(copy), &at, 10);
	if (__builtin_popcount(abs(*size)) == 1 && abs(*size) <= 8 && *at == '@')
		return snapshot_arch__of(exe)->parse_operand(operand, at + 1,
							     exe->ehdr.e_machine) &&
		       resolve_symbol(operand, note);

	*size = 8;
	return false;
}

static struct snapshot_usdt_site read_site(const struct note *note)
{
	struct snapshot_usdt_site site = { .addr = note->addr };
	const char *text = note->arguments, *next;

	for (int i = 0; *text && i < SNAPSHOT_ARGUMENTS_MAX; i++, text = next) {
		next = next_argument(text);
		if (read_argument(note, text, next - text, &site.sizes[i], &site.operands[i]))
			site.readable |= 2U << i;
	}
	return site;
}

/*
 * The arguments that tracefs can read. It cannot add two registers, nor take one's second byte, and
 * a field has one of the @sizes at all sites.
 */
static unsigned int fetchable(const struct snapshot_usdt_site *site, const int *sizes)
{
	unsigned int arguments = site->readable;

	for (int i = 0; i < SNAPSHOT_ARGUMENTS_MAX; i++) {
		if (*site->operands[i].index.name || site->operands[i].base.shift ||
		    site->sizes[i] != sizes[i])
			arguments &= ~(2U << i);
	}
	return arguments;
}

/* The arguments that a key or string= names. */
static unsigned int needed_by(const struct snapshot_point *point)
{
	unsigned int needed = point->strings;

	for (unsigned int i = 0; i < point->nr_keys; i++) {
		if (strstarts(point->keys[i], "arg"))
			needed |= 1U << min(strtoul(point->keys[i] + 3, NULL, 10), 31UL);
	}
	return needed;
}

/* All probes of a point must have the same fields, so the first file's sites decide on them. */
static int choose_fields(struct snapshot_probes *probes, const struct strbuf *sites, bool first)
{
	const struct snapshot_usdt_site *site = (const void *)sites->buf;
	unsigned int common = ~0U, lacking;

	if (first)
		memcpy(probes->sizes, site->sizes, sizeof(probes->sizes));
	snapshot_array__for_each(sites, site)
		common &= fetchable(site, probes->sizes);
	if (first)
		probes->fetched = common;

	lacking = (needed_by(probes->point) | probes->fetched) & ~common;
	if (!lacking)
		return 0;

	pr_err("--snapshot-on: arg%d of %s cannot be recorded; 'readelf -n %s' shows where it is. %s\n",
	       __builtin_ctz(lacking), probes->point->name, probes->point->path,
	       first ? "Use another argument, or a function near it" :
		       "Add the trigger anew to do without it");
	return -EINVAL;
}

static void describe_fetch(char *fetch, size_t size, const struct snapshot_operand *operand)
{
	const long long offset = operand->offset;

	if (*operand->base.name && operand->in_memory)
		scnprintf(fetch, size, "%+lld(%s)", offset, operand->base.name);
	else if (*operand->base.name)
		scnprintf(fetch, size, "%s", operand->base.name);
	else
		scnprintf(fetch, size, operand->in_memory ? "@%lld" : "\\%lld", offset);
}

static int fetch_arguments(const struct snapshot_probes *probes,
			   const struct snapshot_usdt_site *site, struct strbuf *fields)
{
	int err = strbuf_addstr(fields, "");

	for (int i = 0; !err && i < SNAPSHOT_ARGUMENTS_MAX; i++) {
		const int size = probes->sizes[i];
		char fetch[48];

		describe_fetch(fetch, sizeof(fetch), &site->operands[i]);
		if (probes->point->strings & 2U << i)
			err = strbuf_addf(fields, " arg%d=+0(%s):string", i + 1, fetch);
		else if (probes->fetched & 2U << i)
			err = strbuf_addf(fields, " arg%d=%s:%c%d", i + 1, fetch,
					  size < 0 ? 's' : size == 8 ? 'x' : 'u', 8 * abs(size));
	}
	return err;
}

static int refuse_site(const struct snapshot_point *point, const char *why)
{
	pr_err("--snapshot-on: cannot probe %s in %s: %s. Name a function near it\n", point->name,
	       point->path, why);
	return -EINVAL;
}

/*
 * The kernel raises a semaphore in the first writable mapping of its page. Where lld has
 * put two segments in that page, a starting process maps the wrong one first. That one is
 * read-only by the time the process runs.
 */
static bool is_mapped_twice(const struct snapshot_executable *exe, const GElf_Phdr *data,
			    u64 offset)
{
	for (const GElf_Phdr *phdr = exe->phdrs; phdr < data; phdr++) {
		if (phdr->p_type == PT_LOAD && phdr->p_flags & PF_W && phdr->p_filesz &&
		    round_up(phdr->p_offset + phdr->p_filesz, page_size) > offset)
			return true;
	}
	return false;
}

static bool is_nop(const struct snapshot_executable *exe, u64 addr)
{
	const char *nop = snapshot_arch__of(exe)->usdt_nop;
	u64 size;
	const u8 *code = snapshot_executable__bytes(exe, addr, PF_X, &size);

	return !nop || (size >= strlen(nop) && !memcmp(code, nop, strlen(nop)));
}

static int probe_site(struct snapshot_probes *probes, const struct note *note, const char *event,
		      const struct snapshot_usdt_site *site, bool first)
{
	const struct snapshot_executable *exe = note->exe;
	const GElf_Phdr *data = snapshot_executable__segment(exe, note->semaphore, PF_W);
	struct snapshot_uprobe probe = {
		event, exe->fd, .offset = snapshot_executable__offset(exe, note->addr),
	};
	struct strbuf fields = STRBUF_INIT;
	int err;

	if (!is_nop(exe, note->addr))
		return refuse_site(probes->point, "its note does not lead to a no-op");
	if (note->semaphore && !data)
		return refuse_site(probes->point, "its semaphore is not among the file's data");

	if (note->semaphore)
		probe.semaphore = data->p_offset + (note->semaphore - data->p_vaddr);
	if (first && note->semaphore && is_mapped_twice(exe, data, probe.semaphore))
		pr_warning("--snapshot-on: %s is seen only in processes that already run %s: the kernel misses its semaphore in one that starts. Link it with -z separate-loadable-segments, or start perf after it\n",
			   probes->point->name, probes->point->path);

	err = fetch_arguments(probes, site, &fields);
	if (!err && probes->to_end)
		err = strbuf_addstr(&fields, " sp=$stack:x64");
	probe.fields = fields.buf;
	err = err ?: snapshot_uprobe__add(&probe);
	strbuf_release(&fields);
	return err;
}

int snapshot_usdt__probe(struct snapshot_probes *probes, struct snapshot_version *version,
			 struct snapshot_executable *exe)
{
	struct snapshot_sites landings = { .timing = &version->timing, .event = version->exits };
	struct note note = first_note(exe);
	size_t nr = 0;
	int err = 0;

	while (!err && next_note(&note)) {
		struct snapshot_usdt_site site;

		if (!is_named(&note, probes->point->name))
			continue;

		site = read_site(&note);
		err = strbuf_add(&version->sites, &site, sizeof(site));
	}
	if (!version->sites.len)
		return report_unknown(probes->point, exe);

	err = err ?: choose_fields(probes, &version->sites, /*first=*/!probes->has_fields);
	probes->has_fields = true;
	for (note = first_note(exe); !err && next_note(&note);) {
		if (!is_named(&note, probes->point->name))
			continue;

		err = probe_site(probes, &note, version->entry,
				 (struct snapshot_usdt_site *)version->sites.buf + nr, !nr);
		nr++;
	}
	if (err || !probes->to_end || !snapshot_arch__of(exe)->code)
		return err;

	version->timing.arch = snapshot_arch__of(exe);
	snapshot_uprobe__name(probes->point->name, version->exits);
	err = snapshot_unwinders__probe(&landings, exe);
	if (!err && !landings.nr)
		*version->exits = '\0';
	return err;
}

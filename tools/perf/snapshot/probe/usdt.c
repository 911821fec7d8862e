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
#include "snapshot/base/escape.h"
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

/* Each is "SIZE@OPERAND", with a space between them; but an operand may have spaces too. */
static int split_arguments(char *text, int *sizes, char **operands)
{
	int nr = 0;

	while (text && strchr(text, '@') && nr < SNAPSHOT_ARGUMENTS_MAX) {
		char *operand = strchr(text, '@') + 1, *next = strchr(operand, '@');
		bool is_float = operand - text > 1 && operand[-2] == 'f';

		sizes[nr] = atoi(text);
		if (__builtin_popcount(abs(sizes[nr])) != 1 || abs(sizes[nr]) > 8)
			sizes[nr] = 8;
		operands[nr++] = is_float ? NULL : operand;
		text = next ? memrchr(operand, ' ', next - operand) : NULL;
		if (text)
			*text++ = '\0';
	}
	return nr;
}

/* An operand in tracefs's terms, to be freed; or NULL if it has none for it. */
static char *translate(const struct snapshot_executable *exe, char *operand)
{
	return operand ? snapshot_arch__of(exe)->usdt_operand(exe->ehdr.e_machine, operand) : NULL;
}

static bool is_needed(const struct snapshot_point *point, int nr)
{
	bool needed = point->strings & 1U << nr;

	for (unsigned int i = 0; i < point->nr_keys; i++)
		needed |= strstarts(point->keys[i], "arg") && atoi(point->keys[i] + 3) == nr;
	return needed;
}

static int fetch_arguments(struct snapshot_probes *probes, const struct note *note,
			   struct strbuf *fields)
{
	char *text = strdup(note->arguments), *operands[SNAPSHOT_ARGUMENTS_MAX] = { };
	int sizes[SNAPSHOT_ARGUMENTS_MAX] = { }, nr = split_arguments(text, sizes, operands);
	const struct snapshot_point *point = probes->point;
	int err = strbuf_addstr(fields, "");

	/* The first site fixes the fields, since all probes of a point must have the same. */
	if (probes->nr_arguments < 0) {
		probes->nr_arguments = nr;
		memcpy(probes->sizes, sizes, sizeof(sizes));
	}

	for (int i = 0; !err && i < SNAPSHOT_ARGUMENTS_MAX; i++) {
		char *fetch = i < probes->nr_arguments ? translate(note->exe, operands[i]) : NULL;
		int size = probes->sizes[i];

		if (!fetch && is_needed(point, i + 1)) {
			pr_err("--snapshot-on: arg%d of %s cannot be read; its arguments are '%s'\n",
			       i + 1, point->name, snapshot_escaped(note->arguments).s);
			err = -EINVAL;
		} else if (point->strings & 2U << i) {
			err = strbuf_addf(fields, " arg%d=+0(%s):string", i + 1, fetch);
		} else if (i < probes->nr_arguments) {
			err = strbuf_addf(fields, " arg%d=%s:%c%d", i + 1, fetch ?: "\\0",
					  size < 0 ? 's' : size == 8 ? 'x' : 'u', 8 * abs(size));
		}
		free(fetch);
	}
	free(text);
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
		      bool first)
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

	err = fetch_arguments(probes, note, &fields);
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
	bool found = false;
	int err = 0;

	while (!err && next_note(&note)) {
		if (!is_named(&note, probes->point->name))
			continue;

		err = probe_site(probes, &note, version->entry, /*first=*/!found);
		found = true;
	}
	if (!found)
		return report_unknown(probes->point, exe);
	if (err || !probes->to_end || !snapshot_arch__of(exe)->code)
		return err;

	version->timing.arch = snapshot_arch__of(exe);
	snapshot_uprobe__name(probes->point->name, version->exits);
	err = snapshot_unwinders__probe(&landings, exe);
	if (!err && !landings.nr)
		*version->exits = '\0';
	return err;
}

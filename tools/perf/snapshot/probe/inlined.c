// SPDX-License-Identifier: GPL-2.0
/* Asking DWARF where a function was inlined. */
#include <dwarf.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/strbuf.h"
#include "util/time-utils.h"
#include "snapshot/probe/inlined.h"
#include "snapshot/probe/spelling.h"

#define CALLERS_MAX	3
#define DEPTH_MAX	256
#define SEARCH_NS	NSEC_PER_SEC

struct search {
	const struct snapshot_executable *exe;
	const char *name;
	const struct snapshot_function *function;
	Dwarf_Addr bias;
	int line;		/* where it is declared, or 0; static names are not unique */
	u64 callers[CALLERS_MAX];
	unsigned int nr_callers;
	struct strbuf list;
};

static const char *name_of(Dwarf_Die *die)
{
	Dwarf_Attribute attr;

	return dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attr)) ?:
	       dwarf_diename(die) ?: "";
}

static bool is_it(const struct search *search, Dwarf_Die *die)
{
	const char *name = name_of(die), *plain = dwarf_diename(die) ?: name;
	int line = 0;

	if (search->line && !dwarf_decl_line(die, &line) && line != search->line)
		return false;

	/* The first test is to spare most of the demangling. */
	if (!strstr(search->name, plain) && !strchr(plain, '<'))
		return false;

	/* C++ gives no linkage name to a function that is static. */
	return snapshot_spelling__match(search->name, name) ||
	       (search->line && snapshot_spelling__match(name, search->name));
}

static void note_caller(struct search *search, Dwarf_Die *die)
{
	const struct snapshot_function *own = search->function;
	struct snapshot_function caller;
	Dwarf_Addr base, start, end;
	char *name;

	if (dwarf_ranges(die, 0, &base, &start, &end) <= 0 ||
	    !snapshot_executable__function_at(search->exe, start + search->bias, &caller) ||
	    !caller.name ||
	    (own && (caller.start == own->start ||
		     snapshot_function__is_piece_of(&caller, own->name))))
		return;

	for (unsigned int i = 0; i < search->nr_callers; i++) {
		if (search->callers[i] == caller.start)
			return;
	}
	name = snapshot_spelling__demangle(caller.name);
	strbuf_addf(&search->list, "%s%s", search->nr_callers ? ", " : "", name ?: caller.name);
	search->callers[search->nr_callers++] = caller.start;
	free(name);
}

static void walk(struct search *search, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	if (depth == DEPTH_MAX || dwarf_child(parent, &die))
		return;

	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine && is_it(search, &die))
			note_caller(search, &die);
		else if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_subprogram ||
			 tag == DW_TAG_lexical_block || tag == DW_TAG_namespace ||
			 tag == DW_TAG_structure_type)
			walk(search, &die, depth + 1);
	} while (search->nr_callers < CALLERS_MAX && !dwarf_siblingof(&die, &die));
}

static int find_line(Dwarf_Die *die, void *arg)
{
	struct search *search = arg;

	if (dwarf_haspc(die, search->function->start - search->bias) <= 0)
		return DWARF_CB_OK;

	dwarf_decl_line(die, &search->line);
	return DWARF_CB_ABORT;
}

char *snapshot_inlined__callers(struct snapshot_executable *exe, const char *name,
				const struct snapshot_function *function)
{
	struct search search = { exe, name, function, .list = STRBUF_INIT };
	Dwarf *dwarf = snapshot_executable__dwarf(exe, &search.bias);
	u64 deadline = rdclock() + SEARCH_NS;
	Dwarf_Off at = 0, next;
	Dwarf_Die unit;
	size_t header;

	if (dwarf && function && dwarf_addrdie(dwarf, function->start - search.bias, &unit)) {
		dwarf_getfuncs(&unit, find_line, &search, 0);
		walk(&search, &unit, 0);
	}
	for (; dwarf && search.nr_callers < CALLERS_MAX && rdclock() < deadline &&
	     !dwarf_nextcu(dwarf, at, &next, &header, NULL, NULL, NULL); at = next) {
		if (dwarf_offdie(dwarf, at + header, &unit))
			walk(&search, &unit, 0);
	}
	if (search.nr_callers == CALLERS_MAX)
		strbuf_addstr(&search.list, " and maybe others");
	return strbuf_detach(&search.list, NULL);
}

// SPDX-License-Identifier: GPL-2.0
/* Finding the one function that a user names. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <linux/string.h>

#include "util/debug.h"
#include "util/strbuf.h"
#include "snapshot/base/escape.h"
#include "snapshot/probe/inlined.h"
#include "snapshot/probe/names.h"
#include "snapshot/probe/nearest.h"
#include "snapshot/probe/spelling.h"
#include "snapshot/elf/versym.h"

#define CANDIDATES_SHOWN	20

struct candidate {
	const struct snapshot_function *symbol;
	struct snapshot_versym version;
};

struct search {
	struct snapshot_executable *exe;
	const struct snapshot_point *point;
	char *name;			/* without its version */
	const char *version;		/* or NULL */
	enum snapshot_match best;
	struct strbuf found;		/* a struct candidate for each address with that match */
};

#define first_candidate(search)	((struct candidate *)(search)->found.buf)
#define nr_candidates(search)	((search)->found.len / sizeof(struct candidate))

static int consider(struct search *search, const struct snapshot_function *symbol)
{
	enum snapshot_match match = snapshot_spelling__match(search->name, symbol->name);
	struct candidate candidate = { .symbol = symbol };

	if (!match || match < search->best)
		return 0;

	candidate.version = snapshot_versym__of(search->exe, symbol, search->version);
	if (search->version && strcmp(search->version, candidate.version.name ?: ""))
		return 0;

	if (match > search->best)
		search->found.len = 0;
	search->best = match;

	/* A constructor has several names at one address, and the symbols are sorted. */
	if (search->found.len) {
		struct candidate *last = first_candidate(search) + nr_candidates(search) - 1;

		if (last->symbol->start == symbol->start) {
			last->version.old &= candidate.version.old;
			return 0;
		}
	}
	return strbuf_add(&search->found, &candidate, sizeof(candidate));
}

/* A name without a version means the one that programs are linked with today. */
static void drop_old_versions(struct search *search)
{
	struct candidate *candidates = first_candidate(search);
	size_t kept = 0;

	for (size_t i = 0; i < nr_candidates(search); i++) {
		if (!candidates[i].version.old)
			candidates[kept++] = candidates[i];
	}
	if (kept)
		search->found.len = kept * sizeof(*candidates);
}

/* Demangling all takes a while, so it is tried only if no symbol is spelled just so. */
static int collect(struct search *search)
{
	const struct snapshot_executable *exe = search->exe;
	int err = 0;

	for (int all = 0; all < 2 && !search->found.len; all++) {
		for (size_t i = 0; !err && i < exe->nr_symbols; i++) {
			if (all || strstarts(exe->symbols[i].name, search->name))
				err = consider(search, &exe->symbols[i]);
		}
	}
	drop_old_versions(search);
	return err;
}

static int report_unknown(const struct search *search)
{
	const struct snapshot_point *point = search->point;
	struct snapshot_nearest nearest = { .typed = search->name };
	bool mangled = strstarts(search->name, "_Z") || strstarts(search->name, "_R");
	char *callers = snapshot_inlined__callers(search->exe, search->name, NULL);

	if (callers) {
		pr_err("--snapshot-on: %s has no function '%s', as every call of it was inlined: in %s. Name one of those\n",
		       point->path, point->name, snapshot_escaped(callers).s);
		free(callers);
		return -ENOENT;
	}

	pr_err("--snapshot-on: %s has no function '%s'; 'perf probe -x %s -F' lists them, and a stripped file needs its debug package\n",
	       point->path, point->name, point->path);
	for (size_t i = 0; i < search->exe->nr_symbols; i++) {
		const char *linked = search->exe->symbols[i].name;
		char *name = mangled ? strdup(linked) : snapshot_spelling__demangle(linked);

		if (name && !strchr(search->name, '('))
			snapshot_spelling__strip(name);
		if (name && !strstr(linked, ".cold"))
			snapshot_nearest__offer(&nearest, name);
		free(name);
	}
	snapshot_nearest__report(&nearest);
	return -ENOENT;
}

static int report_ambiguous(const struct search *search)
{
	const struct snapshot_point *point = search->point;
	size_t nr = nr_candidates(search);

	pr_err("--snapshot-on: %s has %zu functions called '%s'; give the whole name of one, or its address:\n",
	       point->path, nr, point->name);
	for (size_t i = 0; i < nr && i < CANDIDATES_SHOWN; i++) {
		const struct candidate *candidate = first_candidate(search) + i;
		const char *linked = candidate->symbol->name, *version = candidate->version.name;
		char *name = snapshot_spelling__demangle(linked);
		bool mangled = name && !strstarts(linked, name);

		pr_err("  %#" PRIx64 "  %s%s%s%s%s\n", candidate->symbol->start,
		       snapshot_escaped(name ?: linked).s, version ? "@" : "",
		       snapshot_escaped(version ?: "").s, mangled ? "  " : "",
		       snapshot_escaped(mangled ? linked : "").s);
		free(name);
	}
	if (nr > CANDIDATES_SHOWN)
		pr_err("  and %zu more, which 'nm -C' lists\n", nr - CANDIDATES_SHOWN);
	return -EINVAL;
}

static void warn_of_copies(const struct search *search, const struct snapshot_function *function)
{
	const struct snapshot_executable *exe = search->exe;
	size_t len = strcspn(function->name, "@");
	char *callers;

	if (search->best == SNAPSHOT_MATCH_COPY)
		pr_warning("--snapshot-on: %s has '%s' only as %s, a copy that the compiler has changed; that is probed, and its arguments may differ\n",
			   search->point->path, search->point->name,
			   snapshot_escaped(function->name).s);

	/* A ".part" is called by the function, and by the callers that the rest is inlined in. */
	for (size_t i = 0; i < exe->nr_symbols; i++) {
		const char *name = exe->symbols[i].name;

		if (!strncmp(name, function->name, len) &&
		    exe->symbols[i].start != function->start &&
		    snapshot_spelling__copy_suffix(name) == name + len)
			pr_warning("--snapshot-on: some calls of '%s' go straight to %s, a copy that the compiler made, and cannot be seen; give that a trigger too\n",
				   search->point->name, snapshot_escaped(name).s);
	}

	callers = snapshot_inlined__callers(search->exe, function->name, function);
	if (callers)
		pr_warning("--snapshot-on: some calls of '%s' were inlined, and cannot be seen: in %s. To catch those, name the caller\n",
			   search->point->name, snapshot_escaped(callers).s);
	free(callers);
}

static int find_by_name(struct search *search, struct snapshot_function *function)
{
	char *at = strchr(search->name, '@');

	if (at) {
		*at = '\0';
		search->version = at + 1 + (at[1] == '@');
	}
	if (snapshot_versym__is_indirect(search->exe, search->name, search->version)) {
		pr_err("--snapshot-on: '%s' in %s only chooses one of several functions for the CPU; name the one that 'perf report' shows\n",
		       search->point->name, search->point->path);
		return -EINVAL;
	}

	if (collect(search))
		return -ENOMEM;
	if (nr_candidates(search) != 1)
		return search->found.len ? report_ambiguous(search) : report_unknown(search);

	*function = *first_candidate(search)->symbol;
	warn_of_copies(search, function);
	return 0;
}

int snapshot_names__find(struct snapshot_executable *exe, const struct snapshot_point *point,
			 struct snapshot_function *function)
{
	struct search search = { exe, point, .found = STRBUF_INIT };
	char *end;
	u64 addr = strtoull(point->name, &end, 16);
	int err;

	if (strstarts(point->name, "0x") && !*end) {
		if (snapshot_executable__function_at(exe, addr, function) &&
		    function->start == addr)
			return 0;

		pr_err("--snapshot-on: no function of %s begins at %s; give an address that 'nm' shows\n",
		       point->path, point->name);
		return -ENOENT;
	}

	search.name = strdup(point->name);
	err = search.name ? find_by_name(&search, function) : -ENOMEM;
	strbuf_release(&search.found);
	free(search.name);
	return err;
}

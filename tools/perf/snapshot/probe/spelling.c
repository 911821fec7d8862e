// SPDX-License-Identifier: GPL-2.0
/* The ways in which tools print the name of a function. */
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "util/demangle-cxx.h"
#include "util/dso.h"
#include "util/symbol.h"
#include "snapshot/probe/spelling.h"

static bool is_cold(const char *linked)
{
	const char *cold = strstr(linked, ".cold");

	return cold && (!cold[5] || cold[5] == '.');
}

const char *snapshot_spelling__copy_suffix(const char *linked)
{
	static const char *const marks[] = {
		".isra.", ".constprop.", ".part.", ".lto_priv.", ".llvm.", ".specialized.",
	};
	const char *first = NULL;

	for (unsigned int i = 0; !is_cold(linked) && i < ARRAY_SIZE(marks); i++) {
		const char *at = strstr(linked, marks[i]);

		if (at && (!first || at < first))
			first = at;
	}
	return first;
}

/* As perf report has it, which is without the parameters in some builds; or NULL. */
static char *demangle_as_perf(const char *linked)
{
	struct dso *dso = dso__new(linked);
	char *name = dso ? dso__demangle_sym(dso, 0, linked) : NULL;

	dso__put(dso);
	return name;
}

/* Rust's older names are those of C++, but for a last part that is a hash. */
static bool is_rust(const char *linked)
{
	const char *hash = strstr(linked, "17h");

	while (hash && (strspn(hash + 3, "0123456789abcdef") != 16 || hash[19] != 'E'))
		hash = strstr(hash + 1, "17h");
	return hash || strstarts(linked, "_R");
}

char *snapshot_spelling__demangle(const char *linked)
{
	char *plain = strndup(linked, strcspn(linked, "@")), *name = NULL;

	if (plain && is_rust(plain))
		name = demangle_as_perf(plain);
	else if (plain && strstarts(plain, "_Z"))
		name = cxx_demangle_sym(plain, /*params=*/true, /*modifiers=*/true);
	if (name)
		free(plain);
	return name ?: plain;
}

static void strip_tags(char *name)
{
	for (char *tag; (tag = strstr(name, "[abi:")) && strchr(tag, ']');)
		memmove(tag, strchr(tag, ']') + 1, strlen(strchr(tag, ']')));
}

void snapshot_spelling__strip(char *name)
{
	char *at;
	int depth = 0;

	strip_tags(name);
	at = strrchr(name, ')');
	/* In Go's and Rust's names, something other than "const" or "&" may follow. */
	if (!at || strpbrk(at, ".:>[}"))
		return;

	for (; at > name; at--) {
		depth += (*at == ')') - (*at == '(');
		if (!depth) {
			*at = '\0';
			return;
		}
	}
}

static bool equal_but_for_spaces(const char *a, const char *b)
{
	for (a = skip_spaces(a), b = skip_spaces(b); *a && *a == *b;) {
		a = skip_spaces(a + 1);
		b = skip_spaces(b + 1);
	}
	return *a == *b;
}

/* The name of a template has its return type before it, which may be left out. */
static bool is_spelled(const char *typed, const char *name)
{
	int depth = 0;

	if (equal_but_for_spaces(typed, name))
		return true;

	for (const char *at = name; strchr(typed, '<') && *at; at++) {
		depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
		if (strstarts(at, "operator"))
			break;
		if (!depth && *at == ' ' && equal_but_for_spaces(typed, at))
			return true;
	}
	return false;
}

static enum snapshot_match match_demangled(const char *typed, const char *linked, bool whole)
{
	char *name = snapshot_spelling__demangle(linked);
	enum snapshot_match match = SNAPSHOT_MATCH_NONE;

	/* Rust's demangler drops the suffix of a part or of a copy. */
	if (!name || (!whole && is_rust(linked))) {
		free(name);
		return match;
	}

	if (is_spelled(typed, name)) {
		match = SNAPSHOT_MATCH_DEMANGLED;
	} else if (whole) {
		char *bare = strdup(typed);

		strip_tags(name);
		if (bare)
			strip_tags(bare);
		if (bare && is_spelled(bare, name))
			match = SNAPSHOT_MATCH_DEMANGLED;
		snapshot_spelling__strip(name);
		if (bare && !match && is_spelled(bare, name))
			match = SNAPSHOT_MATCH_BARE;
		free(bare);
	}
	free(name);
	return match;
}

enum snapshot_match snapshot_spelling__match(const char *typed, const char *linked)
{
	const char *suffix = snapshot_spelling__copy_suffix(linked);
	size_t len = strcspn(linked, "@");
	enum snapshot_match match = SNAPSHOT_MATCH_NONE;
	char *original;

	if (len == strlen(typed) && !strncmp(typed, linked, len))
		return SNAPSHOT_MATCH_LINKED;

	if (strstarts(linked, "_Z") || strstarts(linked, "_R"))
		match = match_demangled(typed, linked, !suffix && !is_cold(linked));
	if (match || !suffix)
		return match;

	original = strndup(linked, suffix - linked);
	if (original && snapshot_spelling__match(typed, original))
		match = SNAPSHOT_MATCH_COPY;
	free(original);
	return match;
}

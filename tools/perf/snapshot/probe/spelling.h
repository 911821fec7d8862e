/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a name that a user gives is that of a symbol. There is no state. */
#ifndef __PERF_SNAPSHOT_PROBE_SPELLING_H
#define __PERF_SNAPSHOT_PROBE_SPELLING_H

/* From the worst to the best. */
enum snapshot_match {
	SNAPSHOT_MATCH_NONE,
	SNAPSHOT_MATCH_COPY,		/* the symbol is a copy that the compiler made of it */
	SNAPSHOT_MATCH_BARE,		/* demangled, and without the parameters */
	SNAPSHOT_MATCH_DEMANGLED,
	SNAPSHOT_MATCH_LINKED,
};

/* Compare a name as nm, nm -C or perf report print it with a symbol's. Versions are ignored. */
enum snapshot_match snapshot_spelling__match(const char *typed, const char *linked);

/* Spell a symbol as nm -C does. The caller frees the text. */
char *snapshot_spelling__demangle(const char *linked);

/* Take the parameters and the ABI tags off a demangled name, in place. */
void snapshot_spelling__strip(char *name);

/*
 * Find what marks a symbol as a copy of a function. The compiler makes copies for some of the
 * callers. A ".cold" part is none.
 */
const char *snapshot_spelling__copy_suffix(const char *linked);

#endif /* __PERF_SNAPSHOT_PROBE_SPELLING_H */

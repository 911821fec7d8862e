/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Whether a name that a user gives is that of a symbol. There is no state.
 */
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

/**
 * snapshot_spelling__match() - compare a name with a symbol's
 * @typed: as nm, nm -C or perf report print it, without a version
 * @linked: the symbol's. Its version is ignored.
 *
 * Return: How well they agree.
 */
enum snapshot_match snapshot_spelling__match(const char *typed, const char *linked);

/**
 * snapshot_spelling__demangle() - spell a symbol as nm -C does
 * @linked: its name
 *
 * Return: A text to be freed, or NULL if memory ran out.
 */
char *snapshot_spelling__demangle(const char *linked);

/**
 * snapshot_spelling__strip() - take the parameters and the ABI tags off a name
 * @name: a demangled one, which is changed
 */
void snapshot_spelling__strip(char *name);

/**
 * snapshot_spelling__copy_suffix() - find what marks a symbol as a copy of a function
 * @linked: its name
 *
 * The compiler makes copies for some of the callers. A ".cold" part is none.
 *
 * Return: Where that begins, or NULL.
 */
const char *snapshot_spelling__copy_suffix(const char *linked);

#endif /* __PERF_SNAPSHOT_PROBE_SPELLING_H */

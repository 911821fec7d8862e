/* SPDX-License-Identifier: GPL-2.0 */
/* Lists of kernel functions. Kernels and compilers inline differently, so most have several. */
#ifndef __PERF_SNAPSHOT_BASE_FUNCTION_LIST_H
#define __PERF_SNAPSHOT_BASE_FUNCTION_LIST_H

#include <stdbool.h>
#include <string.h>

/* A list, for the initializer of a static table. */
#define SNAPSHOT_FUNCTIONS(...)	((const char *const []){ __VA_ARGS__, NULL })

/*
 * Whether @name, as in kallsyms, is in @list, which ends with NULL or may be NULL. An entry may end
 * in a star, and one that begins with a star may be anywhere in the name. Leading underscores
 * count only if the entry has some, and a suffix such as ".isra.0" or "@GLIBC" never does.
 */
static inline bool snapshot_function_list__has(const char *const *list, const char *name)
{
	for (; list && *list; list++) {
		const char *want = *list, *at = *want == '_' ? name : name + strspn(name, "_");

		if (*want == '*') {
			if (strstr(name, want + 1))
				return true;
			continue;
		}

		while (*want && *want == *at) {
			want++;
			at++;
		}
		if (*want == '*' || (!*want && (!*at || strchr(".@ \t", *at))))
			return true;
	}
	return false;
}

#endif /* __PERF_SNAPSHOT_BASE_FUNCTION_LIST_H */

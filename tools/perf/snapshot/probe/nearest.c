// SPDX-License-Identifier: GPL-2.0
/* Finding the names that someone may have meant. */
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "util/levenshtein.h"
#include "snapshot/base/escape.h"
#include "snapshot/probe/nearest.h"

/* What one wrong letter counts for. A part that was left out, such as a class, counts less. */
#define EDIT		16
#define EDITS_MAX	8

void snapshot_nearest__offer(struct snapshot_nearest *nearest, const char *name)
{
	int len = strlen(nearest->typed), extra = (int)strlen(name) - len;
	int limit = min(len / 3 + 1, EDITS_MAX), distance, at;

	if (strcasestr(name, nearest->typed))
		distance = min(extra, 2 * EDIT);
	else if (abs(extra) <= limit)
		distance = levenshtein(nearest->typed, name, EDIT, EDIT, EDIT, EDIT);
	else
		return;

	for (at = 0; at < SNAPSHOT_NEAREST_MAX && nearest->names[at]; at++) {
		if (!strcmp(nearest->names[at], name))
			return;
		if (distance < nearest->distances[at])
			break;
	}
	if (at == SNAPSHOT_NEAREST_MAX || distance > max(limit, 2) * EDIT)
		return;

	free(nearest->names[SNAPSHOT_NEAREST_MAX - 1]);
	for (int i = SNAPSHOT_NEAREST_MAX - 1; i > at; i--) {
		nearest->names[i] = nearest->names[i - 1];
		nearest->distances[i] = nearest->distances[i - 1];
	}
	nearest->names[at] = strdup(name);
	nearest->distances[at] = distance;
}

void snapshot_nearest__report(struct snapshot_nearest *nearest)
{
	if (nearest->names[0])
		pr_err("The nearest:\n");
	for (int i = 0; i < SNAPSHOT_NEAREST_MAX; i++) {
		if (nearest->names[i])
			pr_err("  %s\n", snapshot_escaped(nearest->names[i]).s);
		free(nearest->names[i]);
	}
}

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From the FILE:FUNCTION of a trigger to tracepoints. For the main thread, during
 * start-up.
 */
#ifndef __PERF_SNAPSHOT_TRIGGER_FUNCTION_H
#define __PERF_SNAPSHOT_TRIGGER_FUNCTION_H

#include <errno.h>
#include <linux/compiler.h>

#include "util/debug.h"
#include "snapshot/trigger/site.h"
#include "snapshot/trigger/uprobe.h"

/* From the FILE:FUNCTION of a trigger to tracepoints. */

#if defined(HAVE_LIBDW_SUPPORT) && defined(HAVE_LIBTRACEEVENT)
#define HAVE_SNAPSHOT_FUNCTIONS

/**
 * snapshot_function__probe - make the tracepoints for a function
 * @text: FILE:FUNCTION
 * @timing: NULL to probe only the entry; else zeroed, and filled in
 * @entry: gets the name of the entry's tracepoint
 * @exits: with @timing, gets the name of the other one, or "" if there is none
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_function__probe(const char *text, struct snapshot_timing *timing,
			     char entry[SNAPSHOT_UPROBE_NAME], char exits[SNAPSHOT_UPROBE_NAME]);
#else
static inline int snapshot_function__probe(const char *text,
					   struct snapshot_timing *timing __maybe_unused,
					   char *entry __maybe_unused, char *exits __maybe_unused)
{
	pr_err("--snapshot-on %s needs a perf that is built with libdw and libtraceevent, and without NO_AUXTRACE\n",
	       text);
	return -EOPNOTSUPP;
}
#endif

#endif /* __PERF_SNAPSHOT_TRIGGER_FUNCTION_H */

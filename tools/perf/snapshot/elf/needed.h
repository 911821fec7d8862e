/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The libraries that the loader would give a file. ldd cannot be asked, since it runs the code of
 * any audit library that the file names, and we are root.
 */
#ifndef __PERF_SNAPSHOT_ELF_NEEDED_H
#define __PERF_SNAPSHOT_ELF_NEEDED_H

/* Give @fn the path of each, and of those that they need. Returns its first result but 0. */
int snapshot_needed__for_each(const char *path, int (*fn)(void *arg, const char *path), void *arg);

#endif /* __PERF_SNAPSHOT_ELF_NEEDED_H */

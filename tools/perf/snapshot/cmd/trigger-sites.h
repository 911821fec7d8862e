/* SPDX-License-Identifier: GPL-2.0 */
/* perf snapshot trigger sites */
#ifndef __PERF_SNAPSHOT_CMD_TRIGGER_SITES_H
#define __PERF_SNAPSHOT_CMD_TRIGGER_SITES_H

/* Print a line for each function of a file. This reports its own errors. */
int snapshot_trigger__list_sites(const char *path);

#endif /* __PERF_SNAPSHOT_CMD_TRIGGER_SITES_H */

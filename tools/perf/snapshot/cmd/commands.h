/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The commands of perf snapshot, for builtin-snapshot.c. Each takes its own arguments,
 * and returns 0 or an error that it has explained to the user.
 */
#ifndef __PERF_SNAPSHOT_CMD_COMMANDS_H
#define __PERF_SNAPSHOT_CMD_COMMANDS_H

int cmd_snapshot_list(int argc, const char **argv);
int cmd_snapshot_dump(int argc, const char **argv);
int cmd_snapshot_resize(int argc, const char **argv);
int cmd_snapshot_trigger(int argc, const char **argv);
int cmd_snapshot_info(int argc, const char **argv);
int cmd_snapshot_why(int argc, const char **argv);
int cmd_snapshot_summary(int argc, const char **argv);
int cmd_snapshot_timeline(int argc, const char **argv);
int cmd_snapshot_pack(int argc, const char **argv);
int cmd_snapshot_peek(int argc, const char **argv);
int cmd_snapshot_recover(int argc, const char **argv);

#endif /* __PERF_SNAPSHOT_CMD_COMMANDS_H */

// SPDX-License-Identifier: GPL-2.0
/* The kernel's filters and fnmatch() take the same patterns. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include "util/strbuf.h"

#include "snapshot/file/kernel-log.h"

#define HUNG_PREFIX	"INFO: task "
#define COMM_SIZE	16

/* The first that matches counts. Each is the first line of its report, on x86 or on arm64. */
static const struct {
	enum snapshot_trouble trouble;
	const char *pattern;
} lines[] = {
	{ SNAPSHOT_TROUBLE_SOFT_LOCKUP,	"watchdog: BUG: soft lockup*" },
	{ SNAPSHOT_TROUBLE_HARD_LOCKUP,	"*Watchdog detected hard LOCKUP on cpu*" },
	{ SNAPSHOT_TROUBLE_HUNG_TASK,	HUNG_PREFIX "* blocked *for more than *" },
	{ SNAPSHOT_TROUBLE_RCU_STALL,	"rcu: INFO: *detected*stall*" },
	{ SNAPSHOT_TROUBLE_OOPS,	"BUG: kernel NULL pointer*" },
	{ SNAPSHOT_TROUBLE_OOPS,	"BUG: unable to handle*" },
	{ SNAPSHOT_TROUBLE_OOPS,	"BUG: *stack guard page was hit*" },
	{ SNAPSHOT_TROUBLE_OOPS,	"kernel BUG at *" },
	{ SNAPSHOT_TROUBLE_OOPS,	"Oops: *" },
	{ SNAPSHOT_TROUBLE_OOPS,	"general protection fault*" },
	{ SNAPSHOT_TROUBLE_OOPS,	"invalid opcode: *" },
	{ SNAPSHOT_TROUBLE_OOPS,	"divide error: *" },
	{ SNAPSHOT_TROUBLE_OOPS,	"stack segment: *" },
	{ SNAPSHOT_TROUBLE_OOPS,	"Unable to handle kernel *" },
	{ SNAPSHOT_TROUBLE_OOPS,	"Internal error: *" },
	{ SNAPSHOT_TROUBLE_WARNING,	"WARNING: *" },
	{ SNAPSHOT_TROUBLE_WARNING,	"BUG: *" },
	{ SNAPSHOT_TROUBLE_WARNING,	"UBSAN: *" },
	{ SNAPSHOT_TROUBLE_PANIC,	"Kernel panic - not syncing*" },
	{ SNAPSHOT_TROUBLE_BACKTRACE,	"NMI backtrace for cpu *" },
};

enum snapshot_trouble snapshot_trouble__of(const char *line)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(lines); i++) {
		if (!fnmatch(lines[i].pattern, line, 0))
			return lines[i].trouble;
	}
	return SNAPSHOT_TROUBLE_NONE;
}

char *snapshot_trouble__filter(enum snapshot_trouble last)
{
	struct strbuf filter = STRBUF_INIT;

	for (unsigned int i = 0; i < ARRAY_SIZE(lines); i++) {
		if (lines[i].trouble <= last &&
		    strbuf_addf(&filter, "%s" SNAPSHOT_LOG_FIELD " ~ \"%s\"",
				filter.len ? " || " : "", lines[i].pattern)) {
			strbuf_release(&filter);
			return NULL;
		}
	}
	return strbuf_detach(&filter, NULL);
}

/* "INFO: task NAME:TID blocked". The name is its owner's to choose, so the last colon counts. */
u32 snapshot_trouble__hung_task(const char *line, char *comm)
{
	const char *name = line + strlen(HUNG_PREFIX), *colon = strrchr(line, ':');

	if (snapshot_trouble__of(line) != SNAPSHOT_TROUBLE_HUNG_TASK || colon < name)
		return 0;

	if (comm)
		scnprintf(comm, COMM_SIZE, "%.*s", (int)(colon - name), name);
	return atoi(colon + 1);
}

// SPDX-License-Identifier: GPL-2.0
/* perf snapshot resize: change the size of a running recorder's rings. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <linux/time64.h>

#include "util/debug.h"
#include "snapshot/base/units.h"
#include "snapshot/control/client.h"
#include "snapshot/cmd/commands.h"

int cmd_snapshot_resize(int argc, const char **argv)
{
	static const char *const usage[] = {
		"perf snapshot resize [<options>] [<pid>] <size>", NULL
	};
	u64 timeout = 60ULL * NSEC_PER_SEC, size;
	const struct option options[] = {
		OPT_SNAPSHOT_TIMEOUT(&timeout),
		OPT_END()
	};
	struct snapshot_reply reply;
	const char *text;
	int err;

	argc = parse_options(argc, argv, options, usage, 0);
	if (argc < 1 || argc > 2)
		usage_with_options(usage, options);

	/* A bare number could be a pid, or pages as for -m. As bytes it would cost history. */
	text = argv[argc - 1];
	if (*text && !text[strspn(text, "0123456789")]) {
		pr_err("resize: '%s' has no unit; give a size such as 512K or 64M\n", text);
		return -EINVAL;
	}

	err = snapshot_parse_size("resize", text, &size) ?:
	      snapshot_client__call(argc == 2 ? argv[0] : NULL, SNAPSHOT_REQUEST_RESIZE, size,
				    timeout, &reply, NULL);
	if (!err)
		printf("%u ring%s of %s; %s of memory in all\n", (unsigned int)reply.nr_rings,
		       reply.nr_rings == 1 ? "" : "s", snapshot_size_text(reply.ring_size).s,
		       snapshot_size_text(reply.memory).s);
	return err;
}

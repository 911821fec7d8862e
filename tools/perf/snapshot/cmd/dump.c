// SPDX-License-Identifier: GPL-2.0
/* perf snapshot dump: have a recorder take a snapshot. */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <sys/stat.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/debug.h"
#include "snapshot/base/escape.h"
#include "snapshot/control/client.h"
#include "snapshot/cmd/commands.h"
#include "snapshot/cmd/output-file.h"

/* From the descriptor, since the recorder's path may be out of reach, or pruned by now. */
static int copy(int fd, struct snapshot_output_file *output)
{
	char buf[64 * 1024];
	struct stat st;
	int err = 0;

	if (fstat(fd, &st) || !S_ISREG(st.st_mode)) {
		pr_err("The recorder's answer came without the snapshot's file.\n");
		return -EPROTO;
	}

	for (off_t done = 0; !err && done < st.st_size; done += sizeof(buf)) {
		ssize_t len = min_t(u64, st.st_size - done, sizeof(buf));

		if (preadn(fd, buf, len, done) != len) {
			pr_err("Cannot read the whole of the recorder's snapshot.\n");
			return -EIO;
		}
		if (writen(fileno(output->fp), buf, len) < 0)
			err = -errno;
	}
	return snapshot_output_file__commit(output, err);
}

int cmd_snapshot_dump(int argc, const char **argv)
{
	static const char *const usage[] = { "perf snapshot dump [<options>] [<pid>]", NULL };
	u64 timeout = 60ULL * NSEC_PER_SEC;
	const char *path = NULL;
	const struct option options[] = {
		OPT_STRING('o', "output", &path, "file", "also copy the snapshot here"),
		OPT_SNAPSHOT_TIMEOUT(&timeout),
		OPT_END()
	};
	struct snapshot_output_file output;
	struct snapshot_reply reply;
	int err, fd = -1;

	argc = parse_options(argc, argv, options, usage, 0);
	if (argc > 1)
		usage_with_options(usage, options);

	/* First, so that a mistyped path does not push an older snapshot out. */
	err = path ? snapshot_output_file__open(&output, path) : 0;
	if (err)
		return err;

	err = snapshot_client__call(argc ? argv[0] : NULL, SNAPSHOT_REQUEST_DUMP, 0, timeout,
				    &reply, &fd);
	if (!err && path && copy(fd, &output)) {
		fputs("The recorder's own copy is ", stderr);
		snapshot_escape__print(stderr, reply.text);
		fputc('\n', stderr);
		err = -EIO;
	}
	if (!err && (!path || strcmp(path, "-")))
		snapshot_escape__print_path(path ?: reply.text);

	if (fd >= 0)
		close(fd);
	if (path)
		snapshot_output_file__close(&output);
	return err;
}

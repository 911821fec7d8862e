// SPDX-License-Identifier: GPL-2.0
/*
 * A file appears whole or not at all. That takes a rename, which would destroy
 * a device, a pipe or a link, so those are written to directly, as is "-".
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>
#include <sys/stat.h>

#include "util/debug.h"
#include "snapshot/cmd/output-file.h"

static int complain(const struct snapshot_output_file *output, int err)
{
	pr_err("Cannot write %s: %s. Choose another file with -o.\n", output->path, strerror(-err));
	return err;
}

int snapshot_output_file__open(struct snapshot_output_file *output, const char *path)
{
	struct stat st;
	int fd, err;

	*output = (struct snapshot_output_file){ .path = path, .draft.fd = -1 };
	/* A write past RLIMIT_FSIZE is to fail with an error, and not to kill perf. */
	signal(SIGXFSZ, SIG_IGN);
	if (!strcmp(path, "-")) {
		fd = dup(STDOUT_FILENO);
	} else if (!*path || (!lstat(path, &st) && !S_ISREG(st.st_mode))) {
		fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
	} else {
		err = snapshot_atomic_file__open(&output->draft, path);
		if (err)
			return complain(output, err);
		fd = dup(output->draft.fd);
	}

	output->fp = fd < 0 ? NULL : fdopen(fd, "w");
	if (output->fp)
		return 0;

	err = -errno;
	if (fd >= 0)
		close(fd);
	snapshot_atomic_file__close(&output->draft);
	return complain(output, err);
}

int snapshot_output_file__open_beside(struct snapshot_output_file *output, const char *path,
				      int input)
{
	struct stat in, out;

	if (fstat(input, &in) || stat(path, &out) || in.st_dev != out.st_dev ||
	    in.st_ino != out.st_ino)
		return snapshot_output_file__open(output, path);

	pr_err("%s is the file that is being read. Choose another with -o.\n", path);
	return -EINVAL;
}

int snapshot_output_file__commit(struct snapshot_output_file *output, int err)
{
	if (!err && (fflush(output->fp) || ferror(output->fp)))
		err = errno ? -errno : -EIO;
	if (!err && output->draft.fd >= 0)
		err = snapshot_atomic_file__name(&output->draft, output->path, true);
	return err ? complain(output, err) : 0;
}

void snapshot_output_file__close(struct snapshot_output_file *output)
{
	fclose(output->fp);
	snapshot_atomic_file__close(&output->draft);
}

// SPDX-License-Identifier: GPL-2.0
/* tar writes the one member to memory, so no name in a pack can lead to a file. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <linux/kernel.h>
#include <subcmd/run-command.h>

#include "util/debug.h"
#include "snapshot/cmd/unpack.h"

bool snapshot_is_pack(const char *path)
{
	const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char magic[2] = "";

	if (fd < 0)
		return false;

	if (pread(fd, magic, sizeof(magic), 0) < 0)
		magic[0] = 0;
	close(fd);
	return !memcmp(magic, "\x1f\x8b", sizeof(magic));
}

int snapshot_unpack(const char *path)
{
	static const char *const argv[] = {
		"tar", "-xzOf", "-", "--occurrence", SNAPSHOT_PACK_TOP "/perf.data", NULL,
	};
	const int fd = memfd_create("perf-pack", MFD_CLOEXEC);
	struct child_process tar = {
		.argv = (const char **)argv, .in = open(path, O_RDONLY),
		.out = dup(fd), .no_stderr = true,
	};

	if (tar.in > 0 && tar.out > 0 && !run_command(&tar))
		return fd;

	pr_err("%s is not a pack of 'perf snapshot pack', or is damaged.\n", path);
	close(fd);
	return -EINVAL;
}

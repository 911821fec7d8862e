// SPDX-License-Identifier: GPL-2.0
/* The build id says enough of a map to know it again, so a reader needs nothing beside it. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/stat.h>
#include <linux/build_bug.h>
#include <linux/kernel.h>

#include "util/build-id.h"
#include "util/dso.h"
#include "snapshot/base/task.h"
#include "snapshot/binaries/jit-map.h"
#include "snapshot/binaries/task-root.h"

#define END_SIZE	4096

u32 snapshot_jit_map__hash(int fd, u32 size)
{
	const u32 len = min_t(u32, size, END_SIZE);
	u8 ends[2 * END_SIZE];
	u32 hash = 0;

	if (pread(fd, ends, len, 0) != (ssize_t)len ||
	    pread(fd, ends + len, len, size - len) != (ssize_t)len)
		return 0;

	for (u32 i = 0; i < 2 * len; i++)
		hash = hash * 16777619 + ends[i];
	return hash | 1;
}

bool snapshot_jit_map__is_later(int fd, const struct snapshot_jit_id *id)
{
	struct stat st;

	/* A file's time is that of the last tick. */
	return !fstat(fd, &st) && st.st_size &&
	       (u32)(st.st_mtime + 1) - id->time <= SNAPSHOT_JIT_LATE_SECONDS &&
	       snapshot_jit_map__hash(fd, id->size) != id->hash;
}

int snapshot_jit_map__pid(const char *name)
{
	const char *last = strrchr(name, '/');
	int pid = 0;

	if (strstr(name, SNAPSHOT_JIT_DIR "perf-"))
		sscanf(last + 1, SNAPSHOT_JIT_NAME, &pid);
	return pid;
}

static bool was_born_after(pid_t pid, u32 when)
{
	u64 born = snapshot_task__stat(pid, SNAPSHOT_STAT_STARTTIME) / sysconf(_SC_CLK_TCK);
	struct timespec up;

	clock_gettime(CLOCK_BOOTTIME, &up);
	return born && (u32)(time(NULL) - up.tv_sec + born) > when + 1;
}

bool snapshot_jit_map__replaces(const struct dso *dso, char *path, size_t size)
{
	const int pid = snapshot_jit_map__pid(dso__long_name(dso));
	char hex[SBUILD_ID_SIZE];
	struct snapshot_jit_id id;
	bool replaces;
	int fd;

	BUILD_BUG_ON(sizeof(id) != BUILD_ID_SIZE);
	if (!pid || dso__bid(dso)->size != sizeof(id))
		return false;

	memcpy(&id, dso__bid(dso)->data, sizeof(id));
	build_id__snprintf(dso__bid(dso), hex, sizeof(hex));
	scnprintf(path, size, "/tmp/" SNAPSHOT_JIT_NAME, pid);
	fd = snapshot_task_root__read(open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC));
	if (fd < 0)
		return false;

	if (snapshot_jit_map__is_later(fd, &id))
		replaces = !was_born_after(pid, id.time);
	else
		replaces = !build_id_cache__cached(hex) && access(dso__long_name(dso), R_OK) &&
			   snapshot_jit_map__hash(fd, id.size) == id.hash;
	close(fd);
	return replaces;
}

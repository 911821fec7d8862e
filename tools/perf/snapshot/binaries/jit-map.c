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
#include "snapshot/elf/image.h"
#include "snapshot/binaries/jit-map.h"
#include "snapshot/binaries/task-root.h"

#define END_SIZE	4096

int snapshot_jit_map__open(int tmp, pid_t pid, uid_t uid)
{
	struct statx st;
	char name[32];
	int fd;

	scnprintf(name, sizeof(name), SNAPSHOT_JIT_NAME, pid);
	fd = snapshot_task_root__read(snapshot_task_root__below(tmp, name));

	/* Anyone can put a file of that name in /tmp, and a link or a mount can lead to root's. */
	if (fd < 0 || (!statx(fd, "", AT_EMPTY_PATH, STATX_UID | STATX_NLINK, &st) &&
		       st.stx_nlink == 1 && !(st.stx_attributes & STATX_ATTR_MOUNT_ROOT) &&
		       (uid == SNAPSHOT_ANY_USER || !st.stx_uid || st.stx_uid == uid)))
		return fd;

	close(fd);
	return -1;
}

int snapshot_jit_map__open_as(pid_t viewer, pid_t pid, uid_t uid)
{
	int root = snapshot_task_root__open(viewer);
	int tmp = root < 0 ? -1 : snapshot_task_root__resolve(root, "tmp");
	int fd = snapshot_jit_map__open(tmp, pid, uid);

	if (tmp >= 0)
		close(tmp);
	if (root >= 0)
		close(root);
	return fd;
}

u32 snapshot_jit_map__hash(const struct snapshot_image *map, u32 size)
{
	const u32 len = min_t(u32, size, END_SIZE);
	u8 ends[2 * END_SIZE];
	u32 hash = 0;

	if (!snapshot_image__read(map, ends, len, 0) ||
	    !snapshot_image__read(map, ends + len, len, size - len))
		return 0;

	for (u32 i = 0; i < 2 * len; i++)
		hash = hash * 16777619 + ends[i];
	/* 0 is kept for a map that cannot be read. */
	return hash | 1;
}

bool snapshot_jit_map__is_later(int fd, const struct snapshot_jit_id *id)
{
	const struct snapshot_image map = snapshot_image__of_file(fd);
	struct stat st;

	/* A file's time is that of the last tick. */
	return !fstat(fd, &st) && st.st_size &&
	       (u32)(st.st_mtime + 1) - id->time <= SNAPSHOT_JIT_LATE_SECONDS &&
	       snapshot_jit_map__hash(&map, id->size) != id->hash;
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

int snapshot_jit_map__replacement(const struct dso *dso)
{
	const int pid = snapshot_jit_map__pid(dso__long_name(dso));
	struct snapshot_image map;
	char hex[SBUILD_ID_SIZE];
	struct snapshot_jit_id id;
	bool replaces;

	BUILD_BUG_ON(sizeof(id) != BUILD_ID_SIZE);
	if (!pid || dso__bid(dso)->size != sizeof(id))
		return -1;

	memcpy(&id, dso__bid(dso)->data, sizeof(id));
	build_id__snprintf(dso__bid(dso), hex, sizeof(hex));
	map = snapshot_image__of_file(snapshot_jit_map__open_as(0, pid, SNAPSHOT_ANY_USER));
	if (snapshot_jit_map__is_later(map.fd, &id))
		replaces = !was_born_after(pid, id.time);
	else
		replaces = !build_id_cache__cached(hex) && access(dso__long_name(dso), R_OK) &&
			   snapshot_jit_map__hash(&map, id.size) == id.hash;
	if (!replaces)
		snapshot_image__close(&map);
	return map.fd;
}

// SPDX-License-Identifier: GPL-2.0
/* Getting hold of what resolves a mapping, while it can still be reached. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <internal/lib.h>
#include <linux/kernel.h>

#include "util/namespaces.h"
#include "util/symbol.h"
#include "util/find-map.c"
#include "snapshot/binaries/binary.h"
#include "snapshot/binaries/task-root.h"

#define DELETED		" (deleted)"
#define DEBUG_DIR	"/usr/lib/debug"

size_t snapshot_path_length(const char *filename)
{
	size_t len = strlen(filename), suffix = strlen(DELETED);

	return len > suffix && !strcmp(filename + len - suffix, DELETED) ? len - suffix : len;
}

static void identify(struct snapshot_binary *binary, int fd)
{
	char path[32];

	binary->fd = fd;
	fstat(fd, &binary->st);
	scnprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (filename__read_build_id(path, &binary->id) <= 0)
		binary->id.size = 0;
}

/* Take @path_fd if it is the file that was mapped, and not one that has its name by now. */
static bool take(struct snapshot_binary *binary, const struct perf_record_mmap2 *mmap2, int path_fd)
{
	int fd = snapshot_task_root__read(path_fd);

	if (fd < 0)
		return false;

	identify(binary, fd);
	if (mmap2->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID ?
	    binary->id.size == mmap2->build_id_size &&
	    !memcmp(binary->id.data, mmap2->build_id, binary->id.size) :
	    binary->st.st_ino == mmap2->ino)
		return true;

	close(fd);
	binary->fd = -1;
	return false;
}

static bool take_from_root(struct snapshot_binary *binary, const struct perf_record_mmap2 *mmap2,
			   pid_t pid)
{
	int root = snapshot_task_root__open(pid);
	bool found = take(binary, mmap2, snapshot_task_root__below(root, mmap2->filename));

	if (root >= 0)
		close(root);
	return found;
}

/* Root can open a mapping itself, and anyone the executable, even once they are unlinked. */
static bool take_through(struct snapshot_binary *binary, const struct perf_record_mmap2 *mmap2,
			 u32 task)
{
	char mapping[80], exe[32];

	scnprintf(mapping, sizeof(mapping), "/proc/%u/map_files/%llx-%llx", task,
		  (unsigned long long)mmap2->start, (unsigned long long)mmap2->start + mmap2->len);
	scnprintf(exe, sizeof(exe), "/proc/%u/exe", task);

	return take(binary, mmap2, open(mapping, O_PATH | O_CLOEXEC)) ||
	       take_from_root(binary, mmap2, task) ||
	       take(binary, mmap2, open(exe, O_PATH | O_CLOEXEC));
}

int snapshot_binary__open_file(struct snapshot_binary *binary,
			       const struct perf_record_mmap2 *mmap2)
{
	return take_through(binary, mmap2, mmap2->pid) ||
	       (mmap2->tid != mmap2->pid && take_through(binary, mmap2, mmap2->tid)) ||
	       take_from_root(binary, mmap2, 0) ? 0 : -ENOENT;
}

static bool has_id(const char *path, const struct build_id *id)
{
	struct build_id found = { };

	return filename__read_build_id(path, &found) > 0 && found.size == id->size &&
	       !memcmp(found.data, id->data, id->size);
}

static bool take_debug_file(struct snapshot_binary *binary, int root, const char *path)
{
	int fd = snapshot_task_root__read(snapshot_task_root__resolve(root, path));
	char self[32];
	struct stat st;

	if (fd < 0)
		return false;

	scnprintf(self, sizeof(self), "/proc/self/fd/%d", fd);
	if (!fstat(fd, &st) && st.st_ino != binary->st.st_ino && has_id(self, &binary->id))
		binary->debug_fd = fd;
	else
		close(fd);
	return binary->debug_fd >= 0;
}

void snapshot_binary__open_debug_file(struct snapshot_binary *binary,
				      const struct perf_record_mmap2 *mmap2)
{
	static const char *const places[][2] = { { "", "" }, { "", "/.debug" }, { DEBUG_DIR, "" } };
	const char *name = mmap2->filename, *end = strrchr(name, '/');
	char path[PATH_MAX], link[PATH_MAX] = "", hex[SBUILD_ID_SIZE];
	int root;

	if (binary->fd < 0 || binary->debug_fd >= 0 || !binary->id.size || !end)
		return;

	root = snapshot_task_root__open(mmap2->pid);
	if (root < 0)
		root = snapshot_task_root__open(0);

	scnprintf(path, sizeof(path), "/proc/self/fd/%d", binary->fd);
	if (filename__read_debuglink(path, link, sizeof(link) - 1))
		*link = '\0';
	for (unsigned int i = 0; *link && i < ARRAY_SIZE(places); i++) {
		scnprintf(path, sizeof(path), "%s%.*s%s/%s", places[i][0], (int)(end - name), name,
			  places[i][1], link);
		if (take_debug_file(binary, root, path))
			break;
	}

	build_id__snprintf(&binary->id, hex, sizeof(hex));
	scnprintf(path, sizeof(path), DEBUG_DIR "/.build-id/%.2s/%s.debug", hex, hex + 2);
	if (binary->debug_fd < 0)
		take_debug_file(binary, root, path);
	close(root);
}

/* Only its name tells whether it is compressed. */
void snapshot_binary__open_module(struct snapshot_binary *binary, const char *path,
				  const struct build_id *id)
{
	if (has_id(path, id))
		binary->fd = snapshot_task_root__read(open(path, O_PATH | O_CLOEXEC));
	fstat(binary->fd, &binary->st);
}

int snapshot_binary__open_vdso(struct snapshot_binary *binary)
{
	void *start, *end;
	int fd;

	if (find_map(&start, &end, "[vdso]"))
		return -ENOENT;

	fd = memfd_create("vdso", MFD_CLOEXEC);
	if (fd < 0)
		return -errno;

	writen(fd, start, end - start);
	identify(binary, fd);
	return 0;
}

void snapshot_binary__find_jit(struct snapshot_binary *binary, pid_t pid)
{
	struct nsinfo *nsi = nsinfo__new(pid);
	int root = snapshot_task_root__open(pid);
	struct stat st, ours;
	char path[32];

	scnprintf(path, sizeof(path), "/proc/%d", pid);
	binary->pid = pid;
	binary->own_pid = nsi && root >= 0 ? nsinfo__nstgid(nsi) : pid;
	binary->uid = stat(path, &st) ? geteuid() : st.st_uid;
	binary->tmp_fd = snapshot_task_root__below(root, "tmp");
	if (!fstat(binary->tmp_fd, &st) && !stat("/tmp", &ours) && st.st_dev == ours.st_dev &&
	    st.st_ino == ours.st_ino)
		snapshot_binary__close(binary);
	if (root >= 0)
		close(root);
	nsinfo__put(nsi);
}

bool snapshot_binary__open_jit(struct snapshot_binary *binary)
{
	char path[32];
	struct stat st;
	int fd;

	scnprintf(path, sizeof(path), "%sperf-%d.map", binary->tmp_fd < 0 ? "/tmp/" : "",
		  binary->own_pid);
	fd = openat(binary->tmp_fd, path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	fd = snapshot_task_root__read(fd);

	/* Anyone can put a file of that name in /tmp. */
	if (fd >= 0 && !fstat(fd, &st) && (!st.st_uid || st.st_uid == binary->uid)) {
		if (binary->fd >= 0)
			close(binary->fd);
		binary->fd = fd;
	} else if (fd >= 0) {
		close(fd);
	}
	return binary->fd >= 0;
}

void snapshot_binary__close(struct snapshot_binary *binary)
{
	if (binary->fd >= 0)
		close(binary->fd);
	if (binary->tmp_fd >= 0)
		close(binary->tmp_fd);
	if (binary->debug_fd >= 0)
		close(binary->debug_fd);
	binary->fd = -1;
	binary->tmp_fd = -1;
	binary->debug_fd = -1;
}

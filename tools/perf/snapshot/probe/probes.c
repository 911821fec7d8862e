// SPDX-License-Identifier: GPL-2.0
/* The uprobes of a point, in each file that its path has led to. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "util/debug.h"
#include "snapshot/base/fd-path.h"
#include "snapshot/binaries/task-root.h"
#include "snapshot/probe/lease.h"
#include "snapshot/probe/probes.h"

#ifdef HAVE_SNAPSHOT_FUNCTIONS
#include "snapshot/probe/function.h"
#include "snapshot/probe/usdt.h"

static int probe(struct snapshot_probes *probes, struct snapshot_version *version, int file)
{
	const struct snapshot_point *point = probes->point;
	struct snapshot_executable exe;
	const char *why;
	int err;

	err = snapshot_executable__open(&exe, snapshot_fd_path(file).s, &why);
	if (err)
		pr_err("--snapshot-on: cannot %s '%s': %s\n", exe.fd < 0 ? "open" : "probe",
		       point->path, why);
	else if (point->kind == SNAPSHOT_POINT_USDT)
		err = snapshot_usdt__probe(probes, version, &exe);
	else
		err = snapshot_function__probe(probes, version, &exe);
	snapshot_executable__close(&exe);
	return err;
}
#else
static int probe(struct snapshot_probes *probes, struct snapshot_version *version __maybe_unused,
		 int file __maybe_unused)
{
	pr_err("--snapshot-on %s needs a perf that is built with libdw and libtraceevent, and without NO_AUXTRACE\n",
	       probes->point->path);
	return -EOPNOTSUPP;
}
#endif

int snapshot_probes__locate(const struct snapshot_probes *probes)
{
	int root, file, err;

	if (probes->proc < 0)
		return open(probes->point->path, O_PATH | O_CLOEXEC);
	/* Links below root/ must resolve in the task's root, and not in ours. */
	if (!strstarts(probes->rest, "root/"))
		return openat(probes->proc, probes->rest, O_PATH | O_CLOEXEC);

	root = openat(probes->proc, "root", O_PATH | O_CLOEXEC);
	if (root < 0)
		return -1;

	file = snapshot_task_root__resolve(root, probes->rest + strlen("root"));
	err = errno;
	close(root);
	errno = err;
	return file;
}

static int attach_filter(const struct snapshot_probes *probes,
			 const struct snapshot_version *version)
{
	int program, err;

	if (!probes->bpf_filter)
		return 0;

	program = snapshot_operand_filter__load(probes->bpf_filter, &version->sites);
	if (program < 0)
		return program;

	err = snapshot_uprobe__attach(version->entry, program);
	if (err)
		pr_err("--filter: cannot attach the BPF program that reads an array: %s\n",
		       strerror(-err));
	close(program);
	return err;
}

int snapshot_probes__take_filter(struct snapshot_probes *probes, char **filter)
{
	if (probes->point->kind != SNAPSHOT_POINT_USDT)
		return 0;

	return snapshot_operand_filter__split(filter, probes->fetched, &probes->bpf_filter) ?:
	       attach_filter(probes, &probes->versions[0]);
}

int snapshot_probes__add(struct snapshot_probes *probes, struct snapshot_version *version, int file)
{
	int err = 0;

	*version = (struct snapshot_version){ .timing.version = version - probes->versions };
	snapshot_uprobe__name(probes->point->name, version->entry);

	/* With the lease, it cannot change between being read and being probed. */
	version->fd = snapshot_task_root__read(fcntl(file, F_DUPFD_CLOEXEC, 0));
	if (version->fd >= 0)
		err = snapshot_leases__take(version->fd, version->entry);
	fstat(file, &version->st);
	err = err ?: probe(probes, version, file) ?: attach_filter(probes, version);
	if (!err && version->fd < 0)
		err = -EMFILE;
	if (err)
		snapshot_version__remove(version);
	return err;
}

bool snapshot_version__must_go(const struct snapshot_version *version)
{
	struct stat st;

	if (snapshot_leases__wanted(version->entry) || snapshot_leases__wanted(version->exits))
		return true;

	/* Not every file system has leases. */
	return !fstat(version->fd, &st) &&
	       (st.st_size != version->st.st_size ||
		memcmp(&st.st_mtim, &version->st.st_mtim, sizeof(st.st_mtim)));
}

void snapshot_version__remove(struct snapshot_version *version)
{
	snapshot_uprobe__remove(version->entry);
	if (*version->exits)
		snapshot_uprobe__remove(version->exits);
	if (version->fd >= 0)
		close(version->fd);
	version->fd = -1;
	strbuf_release(&version->sites);
}

static int open_proc(struct snapshot_probes *probes)
{
	const char *path = probes->point->path;
	size_t digits = strstarts(path, "/proc/") ? strspn(path + 6, "0123456789") : 0;
	char dir[32];

	if (!digits || path[6 + digits] != '/')
		return -1;

	probes->rest = path + 6 + digits + 1;
	scnprintf(dir, sizeof(dir), "%.*s", (int)(6 + digits), path);
	return open(dir, O_PATH | O_CLOEXEC);
}

struct snapshot_probes *snapshot_probes__new(const struct snapshot_point *point, bool to_end)
{
	struct snapshot_probes *probes = zalloc(sizeof(*probes));
	int file, err;

	if (!probes)
		return NULL;

	*probes = (struct snapshot_probes){ point, .to_end = to_end };
	for (int i = 0; i < SNAPSHOT_VERSIONS_MAX; i++)
		probes->versions[i].fd = -1;
	probes->proc = open_proc(probes);

	file = snapshot_probes__locate(probes);
	if (file < 0)
		pr_err("--snapshot-on: cannot open '%s': %m\n", point->path);
	err = file < 0 ? -ENOENT : snapshot_probes__add(probes, &probes->versions[0], file);
	if (err == -ETXTBSY)
		pr_err("--snapshot-on: the file to probe is open for writing; try again once it is complete\n");
	if (file >= 0)
		close(file);
	if (!err)
		return probes;

	snapshot_probes__delete(probes);
	return NULL;
}

void snapshot_probes__delete(struct snapshot_probes *probes)
{
	for (int i = 0; i < SNAPSHOT_VERSIONS_MAX; i++) {
		if (probes->versions[i].fd >= 0)
			close(probes->versions[i].fd);
		strbuf_release(&probes->versions[i].sites);
	}
	free(probes->bpf_filter);
	if (probes->proc >= 0)
		close(probes->proc);
	free(probes);
}

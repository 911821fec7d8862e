// SPDX-License-Identifier: GPL-2.0
/* perf snapshot recover: a snapshot of what the reserved memory, or a vmcore, holds. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/time64.h>
#include <subcmd/parse-options.h>
#include <sys/wait.h>
#include <sys/stat.h>

#include "util/debug.h"
#include "util/symbol.h"
#include "snapshot/base/atomic-file.h"
#include "snapshot/base/capabilities.h"
#include "snapshot/base/escape.h"
#include "snapshot/base/memory.h"
#include "snapshot/base/thread.h"
#include "snapshot/ring/region.h"
#include "snapshot/file/info.h"
#include "snapshot/binaries/cache.h"
#include "snapshot/output/retention.h"
#include "snapshot/persist/image.h"
#include "snapshot/persist/recovery.h"
#include "snapshot/cmd/commands.h"
#include "snapshot/cmd/crashes.h"

/* The service waits for --if-any, and systemd gives up on a start after 90 s. */
#define TIMEOUT_SECONDS	40

#define REGION_NAME	"the reserved memory"

/* The child's exit status, unless that is an errno. */
#define MACHINE_DIED	0
#define RECORDER_DIED	255

struct request {
	const char *input;	/* or NULL for the region */
	const char *output;	/* or NULL for a name with the time */
	bool discard, if_any;
	int fd;			/* of the input */
	char path[PATH_MAX];	/* of the finished file */
};

static void wait_for_symbols(struct snapshot_registry *registry)
{
	struct pollfd replies = { registry->holder.sock, POLLIN, 0 };

	while (snapshot_registry__saving(registry) == SNAPSHOT_SAVING)
		snapshot_poll(&replies, 1, 100 * NSEC_PER_MSEC);
}

/* Only perf-files keeps its capabilities. It opens regular files, and checks their build ids. */
static void __noreturn convert_in_child(const struct request *request, int to)
{
	const struct snapshot_holder_limits limits = { .quota = SNAPSHOT_CACHE_DEFAULT };
	struct snapshot_region_image image;
	struct snapshot_registry registry;
	int err = symbol__init(NULL) ?:
		  snapshot_registry__init(&registry, /*build_ids=*/true, &limits) ?:
		  snapshot_capabilities__drop();

	alarm(request->if_any ? TIMEOUT_SECONDS : 0);
	snapshot_scratch__set(snapshot_memory().available / 2);
	err = err ?: snapshot_region_image__read(&image, request->fd);
	close(request->fd);
	err = err ?: snapshot_region_image__recover(&image, &registry, to);
	if (err)
		_exit(-err);

	alarm(0);
	wait_for_symbols(&registry);
	_exit(image.header.status.state == PERF_PERSIST_CLOSED ? RECORDER_DIED : MACHINE_DIED);
}

/* Returns one of those two, or a negative errno. */
static int convert(const struct request *request, int to)
{
	const pid_t pid = fork();
	int status;

	if (!pid)
		convert_in_child(request, to);
	if (pid < 0 || waitpid(pid, &status, 0) < 0)
		return -errno;
	if (WIFSIGNALED(status))
		return WTERMSIG(status) == SIGALRM ? -ETIMEDOUT :
		       WTERMSIG(status) == SIGKILL ? -ENOMEM : -EFAULT;
	return WEXITSTATUS(status) == RECORDER_DIED ? RECORDER_DIED : -WEXITSTATUS(status);
}

static int sync_directory(const char *path)
{
	const char *slash = strrchr(path, '/');
	char name[PATH_MAX];
	int dir, err;

	scnprintf(name, sizeof(name), "%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
	dir = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	err = dir < 0 || (fsync(dir) && errno != EINVAL) ? -errno : 0;
	if (dir >= 0)
		close(dir);
	return err;
}

/* A recovery that was cut off before its wipe is done again, and gets the same name. */
static int publish(struct request *request, struct snapshot_atomic_file *draft, bool is_crash)
{
	struct snapshot_head head = { };

	snapshot_info__read_head(draft->fd, &head);
	if (request->output)
		scnprintf(request->path, sizeof(request->path), "%s", request->output);
	else
		snapshot_stamped_name(request->path, sizeof(request->path),
				      is_crash ? SNAPSHOT_CRASH_NAME : "perf.data",
				      head.wall_time / (10 * NSEC_PER_MSEC));

	if (fsync(draft->fd))
		return -errno;
	return snapshot_atomic_file__name(draft, request->path, /*replace=*/true) ?:
	       sync_directory(request->path);
}

static void explain(const struct request *request, int err)
{
	const struct snapshot_escaped name = snapshot_escaped(request->input ?: REGION_NAME);
	const char *left = request->input ? "" :
			   " It is left as it is; 'perf snapshot recover --discard' frees it.";

	if (err == -ENODATA)
		pr_err("There is no recording in %s. One is left only by a recorder with --snapshot-persist that has not ended in order%s.\n",
		       name.s, request->input ? "" : ", and a cold boot loses it");
	else if (err == -EMEDIUMTYPE)
		pr_err("%s is a compressed vmcore. Recover from /proc/vmcore, or from one that 'makedumpfile -E' has made.\n",
		       name.s);
	else if (err == -EPROTO)
		pr_err("The recording in %s is of a later perf; recover it with that.%s\n", name.s,
		       left);
	else if (err == -ETIMEDOUT)
		pr_err("The recording in %s has timed out; recover it without --if-any.%s\n",
		       name.s, left);
	else if (err == -EFAULT)
		pr_err("The reader of the recording in %s has crashed.%s\n", name.s, left);
	else if (err == -EBADMSG || err == -EINVAL)
		pr_err("The recording in %s is too damaged to be read.%s\n", name.s, left);
	else
		pr_err("Cannot recover the recording in %s to %s: %s.%s\n", name.s,
		       snapshot_escaped(request->output ?: "this directory").s, strerror(-err),
		       left);
}

static int save(struct request *request)
{
	struct snapshot_atomic_file draft = { .fd = -1 };
	int err = snapshot_atomic_file__open(&draft, request->output ?: SNAPSHOT_CRASH_NAME) ?:
		  convert(request, draft.fd);

	if (err >= 0)
		err = publish(request, &draft, err == MACHINE_DIED);
	snapshot_atomic_file__close(&draft);
	return err;
}

static int wipe(const struct request *request)
{
	const int err = request->input ? 0 : snapshot_region__wipe(request->fd);

	if (err)
		pr_err("Cannot free the reserved memory: %s. End whatever still has the old recorder's rings, such as its workload.\n",
		       strerror(-err));
	return err;
}

static int recover(struct request *request)
{
	int err = request->discard ? 0 : save(request);
	char byte;

	/* A recorder that has died before its first notes leaves a header, and no more. */
	if (err == -ENODATA && !request->input && pread(request->fd, &byte, 1, 0) > 0)
		wipe(request);
	if (err == -ENODATA && request->if_any)
		return 0;
	if (err)
		explain(request, err);
	return err ?: wipe(request);
}

static int open_input(struct request *request)
{
	if (request->input) {
		request->fd = open(request->input, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
		if (request->fd < 0)
			pr_err("Cannot open %s: %m.\n", snapshot_escaped(request->input).s);
		return request->fd < 0 ? -ENOENT : 0;
	}

	request->fd = snapshot_region__open();
	if (request->if_any && (request->fd == -ENOTTY || request->fd == -ENODEV))
		return 0;
	if (request->fd < 0) {
		pr_err("Cannot recover: %s.\n", snapshot_region__problem(request->fd));
		return request->fd;
	}
	return 0;
}

static bool is_replaceable(const struct request *request)
{
	struct stat in, out;

	return !request->output ||
	       (strcmp(request->output, "-") &&
		(lstat(request->output, &out) ||
		 (S_ISREG(out.st_mode) && (!request->input || stat(request->input, &in) ||
					   in.st_ino != out.st_ino || in.st_dev != out.st_dev))));
}

int cmd_snapshot_recover(int argc, const char **argv)
{
	static const char *const usage[] = { "perf snapshot recover [<options>] [<vmcore>]", NULL };
	struct request request = { };
	const struct option options[] = {
		OPT_STRING('o', "output", &request.output, "file",
			   "the file to write (" SNAPSHOT_CRASH_NAME ".<time>)"),
		OPT_BOOLEAN(0, "if-any", &request.if_any, "it is no error if there is nothing"),
		OPT_BOOLEAN(0, "discard", &request.discard, "wipe the reserved memory unread"),
		OPT_END()
	};
	int err;

	argc = parse_options(argc, argv, options, usage, 0);
	request.input = argc ? argv[0] : NULL;
	if (argc > 1)
		usage_with_options(usage, options);
	if (request.discard && (request.input || request.output))
		usage_with_options_msg(usage, options, "--discard takes no files");
	if (!is_replaceable(&request)) {
		pr_err("recover writes only regular files, and not its input. Choose another with -o.\n");
		return -EINVAL;
	}

	err = open_input(&request);
	if (err || request.fd < 0)
		return err;

	err = recover(&request);
	close(request.fd);
	if (*request.path && !access(request.path, F_OK)) {
		snapshot_escape__print_path(request.path);
		snapshot_crash__print_verdict(request.path);
	}
	return err;
}

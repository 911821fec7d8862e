// SPDX-License-Identifier: GPL-2.0
/* perf snapshot dump: have a recorder take a snapshot, or make one of a part of its history. */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/debug.h"
#include "util/path.h"
#include "snapshot/base/array.h"
#include "snapshot/base/escape.h"
#include "snapshot/base/when.h"
#include "snapshot/control/client.h"
#include "snapshot/cmd/commands.h"
#include "snapshot/cmd/history.h"
#include "snapshot/cmd/output-file.h"

/* --at gives so much on each side. */
#define AROUND_NS	(15ULL * NSEC_PER_SEC)

#define DEFAULT_OUTPUT	"history.data"

/* The part of a history that is asked for. */
struct choice {
	const char *at, *since, *until;
	bool force;
};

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

/* A device or a pipe cannot seek, so it gets a copy. */
static int write_part(const struct snapshot_join *join, const char *path)
{
	struct snapshot_output_file output;
	int fd, err = snapshot_output_file__open(&output, path);

	if (err)
		return err;

	fd = output.draft.fd >= 0 ? dup(output.draft.fd) : memfd_create("perf-dump", MFD_CLOEXEC);
	err = fd < 0 ? -errno : snapshot_join__write(join, fd);
	if (!err && output.draft.fd < 0)
		err = copy(fd, &output);
	else if (err != -EINVAL)
		err = snapshot_output_file__commit(&output, err);
	if (!err && strcmp(path, "-"))
		snapshot_escape__print_path(path);
	if (fd >= 0)
		close(fd);
	snapshot_output_file__close(&output);
	return err;
}

/* A perf.data has one clock and one set of events, so each earlier run has a file of its own. */
static int write_runs(const struct snapshot_chunk_dir *history, u64 from, u64 to, const char *path)
{
	const struct snapshot_chunk *chunk = snapshot_array__end(&history->chunks);
	char name[PATH_MAX];
	unsigned int nr = 0;
	int err = 0;

	while (!err && (const char *)chunk-- > history->chunks.buf) {
		struct snapshot_join join;

		if (chunk->from >= to || chunk->to <= from)
			continue;
		if (nr && !is_regular_file(path)) {
			pr_err("That is only from %s on, since the recorder was started anew. For the rest, name a file with -o.\n",
			       snapshot_local_text(chunk[1].from).s);
			return -EINVAL;
		}

		scnprintf(name, sizeof(name), nr ? "%s.%u" : "%s", path, nr);
		join = snapshot_chunk_dir__around(history, chunk, from, to);
		err = write_part(&join, name);
		chunk = join.chunks;
		nr++;
	}
	if (nr > 1)
		pr_warning("The recorder was started anew or the clock jumped in that time, so it is in %u files, the newest first.\n",
			   nr);
	return err;
}

static int write_choice(struct snapshot_chunk_dir *history, const struct choice *choice,
			const char *path)
{
	const u64 latest = snapshot_chunk_dir__latest(history);
	const u64 around = choice->at ? AROUND_NS : 0;
	const struct snapshot_chunk *chunk;
	struct snapshot_join join;
	struct snapshot_when when;

	if (choice->at ? snapshot_parse_when("--at", choice->at, latest, &when) :
			 snapshot_parse_range("--since", choice->since, "--until", choice->until,
					      latest, &when))
		return -EINVAL;

	history->force = choice->force;
	snapshot_chunk_dir__update(history, when.to + around);
	if (!snapshot_chunk_dir__has(history, when.from, when.to))
		return -ERANGE;
	if (!choice->at || when.to - when.from > 4 * AROUND_NS)
		return write_runs(history, when.from, when.to, path);

	chunk = snapshot_chunk_dir__find(history, when.from, when.to);
	join = snapshot_chunk_dir__around(history, chunk, when.from - around, when.to + around);
	return write_part(&join, path);
}

/* @source is a recorder's pid, a directory, or NULL. */
static int dump_history(const char *source, const struct choice *choice, const char *path)
{
	const bool is_pid = source && !source[strspn(source, "0123456789")];
	struct snapshot_chunk_dir history;
	pid_t pid = 0;
	int err;

	if (is_pid && snapshot_parse_pid(source, &pid))
		return -EINVAL;

	err = snapshot_chunk_dir__open(&history, is_pid ? NULL : source, pid);
	if (err == -ENOENT && pid)
		pr_err("No recorder with pid %d keeps a history; see 'perf snapshot list'.\n", pid);
	else if (err == -ENOENT)
		snapshot_chunk_dir__missing();
	err = err ?: write_choice(&history, choice, path);
	snapshot_chunk_dir__close(&history);
	return err;
}

int cmd_snapshot_dump(int argc, const char **argv)
{
	static const char *const usage[] = {
		"perf snapshot dump [<options>] [<pid>]",
		"perf snapshot dump --at <when> [<options>] [<pid>|<directory>]",
		"perf snapshot dump --since <when> [<options>] [<pid>|<directory>]",
		NULL
	};
	struct choice choice = { };
	u64 timeout = 60ULL * NSEC_PER_SEC;
	const char *path = NULL;
	const struct option options[] = {
		OPT_STRING('o', "output", &path, "file", "also copy the snapshot here"),
		OPT_STRING(0, "at", &choice.at, "when", "the history around this time of day"),
		OPT_STRING(0, "since", &choice.since, "when", "or from this one on"),
		OPT_STRING(0, "until", &choice.until, "when", "and up to this one"),
		OPT_BOOLEAN('f', "force", &choice.force, "read another user's history"),
		OPT_SNAPSHOT_TIMEOUT(&timeout),
		OPT_END()
	};
	struct snapshot_output_file output;
	struct snapshot_reply reply;
	int err, fd = -1;

	argc = parse_options(argc, argv, options, usage, 0);
	if (argc > 1)
		usage_with_options(usage, options);

	if (choice.at && (choice.since || choice.until))
		usage_with_options_msg(usage, options, "give either --at, or --since and --until");
	if (choice.at || choice.since || choice.until)
		return dump_history(argc ? argv[0] : NULL, &choice, path ?: DEFAULT_OUTPUT);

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

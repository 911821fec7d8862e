// SPDX-License-Identifier: GPL-2.0
/*
 * Each file is read by a child, so that its memory comes back and a damaged one costs only itself.
 * A chunk is read with the one before it, in which a stall may have begun, and only once.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <internal/lib.h>
#include <linux/time64.h>

#include "util/debug.h"
#include "util/path.h"
#include "snapshot/base/array.h"
#include "snapshot/base/atomic-file.h"
#include "snapshot/base/escape.h"
#include "snapshot/base/when.h"
#include "snapshot/binaries/load.h"
#include "snapshot/cmd/crashes.h"
#include "snapshot/cmd/stall-lists.h"
#include "snapshot/cmd/unpack.h"

#define PREPARED_MAX	4
#define DEPTH_MAX	4

/* So much of the chunk before is read. A longer wait has its whole length in its own sample. */
#define LEAD_NS		(10ULL * NSEC_PER_SEC)

/* The rows follow. */
struct list_header {
	char magic[8];
	u64 looked[2];
};

/* One chunk, or else one file. */
struct job {
	const struct snapshot_chunk_dir *history;
	const struct snapshot_chunk *chunk;
	const char *path;
	bool force;
};

static int open_job(const struct job *job)
{
	const struct snapshot_chunk *chunk = job->chunk;
	struct snapshot_join join;
	int fd;

	if (!chunk)
		return snapshot_is_pack(job->path) ? snapshot_unpack(job->path) : 0;

	join = snapshot_chunk_dir__around(job->history, chunk, chunk->from - LEAD_NS, UINT64_MAX);
	join.nr = chunk + 1 - join.chunks;
	fd = memfd_create("perf-history", MFD_CLOEXEC);
	return snapshot_join__write(&join, fd) ?: fd;
}

static void __noreturn list_in_child(const struct job *job, int out)
{
	struct list_header head;
	struct strbuf rows = { };
	const int fd = open_job(job);

	snapshot_symbols__use(job->chunk || fd ? SNAPSHOT_SYMBOLS_FILE_ONLY :
						 SNAPSHOT_SYMBOLS_WARILY);
	memcpy(head.magic, WHY_LISTED_MAGIC, sizeof(head.magic));
	if (fd < 0 || why__list(&rows, fd ? snapshot_fd_path(fd).s : job->path, job->force,
				job->chunk ? job->chunk->from : 0, head.looked))
		_exit(1);

	/* It is the chunk before that has been read, if this one is damaged. */
	if (job->chunk && head.looked[1] + NSEC_PER_MSEC < job->chunk->to)
		_exit(1);

	if (job->chunk)
		head.looked[0] = job->chunk->from;
	_exit(writen(out, &head, sizeof(head)) < 0 || writen(out, rows.buf, rows.len) < 0);
}

/* Returns a file that has the list, or -1. */
static int make_list(const struct job *job)
{
	const int fd = memfd_create("perf-stalls", MFD_CLOEXEC);
	const pid_t pid = fd < 0 ? -1 : fork();
	int status = -1;

	if (!pid)
		list_in_child(job, fd);
	if (pid > 0)
		waitpid(pid, &status, 0);
	if (!status)
		return fd;

	if (!WIFEXITED(status))
		pr_warning("Cannot read the stalls of %s.\n",
			   job->path ?: snapshot_chunk__name(job->chunk, SNAPSHOT_CHUNK_SUFFIX).s);
	if (fd >= 0)
		close(fd);
	return -1;
}

static bool read_head(int fd, struct list_header *head)
{
	struct stat st;

	return !fstat(fd, &st) && S_ISREG(st.st_mode) &&
	       pread(fd, head, sizeof(*head), 0) == sizeof(*head) &&
	       !memcmp(head->magic, WHY_LISTED_MAGIC, sizeof(head->magic)) &&
	       !((st.st_size - sizeof(*head)) % sizeof(struct why_listed));
}

/* As make_list(), but from beside the chunk. Only the history's owner puts one there. */
static int list_of_chunk(const struct snapshot_chunk_dir *history,
			 const struct snapshot_chunk *chunk)
{
	const struct job job = { history, chunk, .force = history->force };
	struct list_header head;
	char path[PATH_MAX];
	struct stat st;
	int fd;

	path__join(path, sizeof(path), history->dir,
		   snapshot_chunk__name(chunk, SNAPSHOT_STALLS_SUFFIX).s);
	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd >= 0 && read_head(fd, &head))
		return fd;
	if (fd >= 0)
		close(fd);

	fd = make_list(&job);
	if (fd >= 0 && chunk->fd < 0 && !stat(history->dir, &st) && st.st_uid == geteuid())
		snapshot_path__copy(fd, path);
	return fd;
}

#define end_text(text)	((text)[sizeof(text) - 1] = '\0')

static void end_texts(struct why_listed *row)
{
	end_text(row->host);
	end_text(row->kind);
	end_text(row->cause);
	end_text(row->culprit);
	end_text(row->unit);
	end_text(row->victim_cgroup);
	end_text(row->function);
	end_text(row->text);
	for (unsigned int i = 0; i < WHY_LISTED_VICTIMS; i++)
		end_text(row->victims[i]);
}

/* This closes @fd, which may be -1. Time up to @counted has been counted as looked at. */
static void add_list(struct snapshot_stall_list *list, int fd, const char *source, u64 counted)
{
	struct snapshot_stall stall = { .source = source };
	struct list_header head;
	bool ok = fd >= 0 && source && read_head(fd, &head);
	const u64 from = ok ? max(head.looked[0], list->since) : 0;
	const u64 to = ok ? min(head.looked[1], list->until) : 0;

	for (off_t at = sizeof(head);
	     ok && pread(fd, &stall.row, sizeof(stall.row), at) == sizeof(stall.row);
	     at += sizeof(stall.row)) {
		end_texts(&stall.row);
		if (stall.row.to > list->since && stall.row.from < list->until)
			ok = !strbuf_add(&list->stalls, &stall, sizeof(stall));
	}
	if (fd >= 0)
		close(fd);

	list->nr_read += ok;
	list->nr_failed += !ok;
	if (from >= to)
		return;

	counted = max(counted, from);
	list->looked += to - min(to, counted);
	list->from = min(list->from ?: from, from);
	list->to = max(list->to, to);
}

static const char *keep_source(struct snapshot_stall_list *list, const char *path)
{
	char *copy = strdup(path);

	if (copy && !strbuf_add(&list->sources, &copy, sizeof(copy)))
		return copy;

	free(copy);
	return NULL;
}

void snapshot_stall_list__add_history(struct snapshot_stall_list *list,
				      const struct snapshot_chunk_dir *history)
{
	const char *source = keep_source(list, history->named ? history->dir : "");
	const struct snapshot_chunk *chunk, *before = NULL;

	snapshot_array__for_each(&history->chunks, chunk) {
		if (chunk->to > list->since && chunk->from < list->until)
			add_list(list, list_of_chunk(history, chunk), source,
				 before && before->run == chunk->run ? before->to : 0);
		before = chunk;
	}
}

static void add_file(struct snapshot_stall_list *list, const char *path)
{
	const struct job job = { .path = path, .force = list->force };

	add_list(list, make_list(&job), keep_source(list, path), 0);
}

/* The history has most of their time already. */
void snapshot_stall_list__add_crashes(struct snapshot_stall_list *list,
				      const struct snapshot_chunk_dir *history)
{
	const struct snapshot_crash *crash;
	struct strbuf crashes = { };

	snapshot_crashes__list(&crashes, history);
	snapshot_array__for_each(&crashes, crash) {
		const struct job job = { .path = crash->path, .force = list->force };

		if (crash->time > list->since && crash->time <= list->until)
			add_list(list, make_list(&job), keep_source(list, crash->path), UINT64_MAX);
	}
	strbuf_release(&crashes);
}

/* Only a file that was named is worth an error. A recorder's newest has two names. */
static bool is_wanted(const char *path, struct hashmap *seen)
{
	const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat st;
	bool wanted;

	if (fd < 0)
		return false;

	wanted = !fstat(fd, &st) && S_ISREG(st.st_mode) &&
		 (snapshot_info__is_in(fd) || snapshot_is_pack(path)) &&
		 !hashmap__add(seen, st.st_ino, 0);
	close(fd);
	return wanted;
}

static bool add_if_history(struct snapshot_stall_list *list, const char *path)
{
	struct snapshot_chunk_dir history;

	if (!snapshot_chunk_dir__is(path))
		return false;

	if (snapshot_chunk_dir__open(&history, path, 0)) {
		list->nr_failed++;
	} else {
		history.force = list->force;
		snapshot_chunk_dir__update(&history, list->until);
		snapshot_stall_list__add_history(list, &history);
	}
	snapshot_chunk_dir__close(&history);
	return true;
}

static void add_dir(struct snapshot_stall_list *list, const char *dir, unsigned int depth)
{
	struct dirent **entries;
	struct hashmap seen;
	char path[PATH_MAX];
	int nr;

	if (add_if_history(list, dir))
		return;

	nr = scandir(dir, &entries, NULL, alphasort);
	if (nr < 0) {
		pr_warning("Cannot read %s: %m.\n", snapshot_escaped(dir).s);
		list->nr_failed++;
		return;
	}

	/* From the last, so that a snapshot goes by the name that has its time, and stays. */
	snapshot_id_map__init(&seen);
	while (nr--) {
		path__join(path, sizeof(path), dir, entries[nr]->d_name);
		if (*entries[nr]->d_name != '.' && is_wanted(path, &seen))
			add_file(list, path);
		else if (*entries[nr]->d_name != '.' && depth && is_directory(dir, entries[nr]))
			add_dir(list, path, depth - 1);
		free(entries[nr]);
	}
	hashmap__clear(&seen);
	free(entries);
}

void snapshot_stall_list__add_path(struct snapshot_stall_list *list, const char *path)
{
	struct stat st;

	if (!stat(path, &st) && S_ISDIR(st.st_mode))
		add_dir(list, path, DEPTH_MAX);
	else
		add_file(list, path);
}

static long key_of(const struct why_listed *row, u32 tid, bool as_culprit)
{
	return (str_hash(row->host) * 1000003 + tid) * 2 + as_culprit;
}

/* The last that is kept of that thread's, if it is still going on when @row begins. */
static struct snapshot_stall *find_same(const struct hashmap *last, const struct why_listed *row)
{
	for (int as_culprit = 0; as_culprit <= !!row->culprit_tid; as_culprit++) {
		const u32 tid = as_culprit ? row->culprit_tid : row->tid;
		struct snapshot_stall *same = snapshot_id_map__find(last,
								    key_of(row, tid, as_culprit));

		if (same && same->row.to > row->from &&
		    (as_culprit ? same->row.culprit_tid : same->row.tid) == tid &&
		    (!as_culprit || !strcmp(same->row.cause, row->cause)))
			return same;
	}
	return NULL;
}

/* Of two accounts of one stall, the one that has seen more of it stays. */
void snapshot_stall_list__finish(struct snapshot_stall_list *list)
{
	struct snapshot_stall *stall, *end = (void *)list->stalls.buf;
	struct hashmap last;

	snapshot_id_map__init(&last);
	snapshot_array__sort(&list->stalls, sizeof(*stall));
	snapshot_array__for_each(&list->stalls, stall) {
		struct snapshot_stall *kept = find_same(&last, &stall->row);

		if (kept && kept->row.lost >= stall->row.lost)
			continue;

		kept = kept ?: end++;
		memmove(kept, stall, sizeof(*kept));
		hashmap__set(&last, key_of(&kept->row, kept->row.tid, false), kept, NULL, NULL);
		hashmap__set(&last, key_of(&kept->row, kept->row.culprit_tid, true), kept, NULL,
			     NULL);
	}
	list->stalls.len = (char *)end - list->stalls.buf;
	hashmap__clear(&last);
}

void snapshot_stall_list__exit(struct snapshot_stall_list *list)
{
	char **source;

	snapshot_array__for_each(&list->sources, source)
		free(*source);
	strbuf_release(&list->sources);
	strbuf_release(&list->stalls);
}

int snapshot_stall_lists__prepare(const char *dir)
{
	struct snapshot_chunk_dir history = { };
	const struct snapshot_chunk *chunk;
	int err;

	scnprintf(history.dir, sizeof(history.dir), "%s", dir);
	err = snapshot_chunks__list(&history.chunks, dir);
	snapshot_array__for_each(&history.chunks, chunk) {
		const struct snapshot_chunk *end = snapshot_array__end(&history.chunks);
		const int fd = end - chunk > PREPARED_MAX ? -1 : list_of_chunk(&history, chunk);

		if (fd >= 0)
			close(fd);
	}
	snapshot_chunk_dir__close(&history);
	if (err)
		pr_err("Cannot read %s: %s.\n", dir, strerror(-err));
	return err;
}

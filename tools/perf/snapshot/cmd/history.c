// SPDX-License-Identifier: GPL-2.0
/* A running recorder says where its history is, and adds what is not on the disk yet. */
#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <sys/stat.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "util/debug.h"
#include "util/path.h"
#include "util/time-utils.h"
#include "snapshot/base/array.h"
#include "snapshot/base/escape.h"
#include "snapshot/base/when.h"
#include "snapshot/control/client.h"
#include "snapshot/cmd/history.h"

#define SERVICE_DIR	"/var/lib/perf-snapshot"
#define USUAL_NAME	"perf.data" SNAPSHOT_HISTORY_SUFFIX

#define STATUS_NS	(2ULL * NSEC_PER_SEC)
#define CHUNK_NS	(10ULL * NSEC_PER_SEC)

static bool has_chunks(const char *dir)
{
	struct strbuf chunks = { };
	const bool found = !snapshot_chunks__list(&chunks, dir) && chunks.len;

	strbuf_release(&chunks);
	return found;
}

static bool is_named_as_one(const char *path)
{
	const char *suffix = strstr(path, SNAPSHOT_HISTORY_SUFFIX);

	return suffix && !suffix[strlen(SNAPSHOT_HISTORY_SUFFIX) +
				 strspn(suffix + strlen(SNAPSHOT_HISTORY_SUFFIX), "/")];
}

bool snapshot_chunk_dir__is(const char *path)
{
	return is_named_as_one(path) || has_chunks(path);
}

/* It is @path itself, or the usual or the only one in that. */
static bool find_in(char *dir, const char *path)
{
	DIR *entries = opendir(path);
	const struct dirent *entry;
	unsigned int nr;

	strlcpy(dir, path, PATH_MAX);
	if (!entries)
		return false;

	nr = snapshot_chunk_dir__is(path);
	for (bool sure = nr; !sure && (entry = readdir(entries));) {
		if (!is_named_as_one(entry->d_name))
			continue;

		path__join(dir, PATH_MAX, path, entry->d_name);
		sure = !strcmp(entry->d_name, USUAL_NAME);
		nr = sure ? 1 : nr + 1;
	}
	closedir(entries);
	return nr == 1;
}

static bool is_same(const char *a, const char *b)
{
	struct stat x, y;

	return !stat(a, &x) && !stat(b, &y) && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

/*
 * Returns how many recorders have a history. If @history has its directory, only that one's counts;
 * and among several, only the service does.
 */
static unsigned int find_recorder(struct snapshot_chunk_dir *history, pid_t pid)
{
	const u64 deadline = rdclock() + STATUS_NS;
	struct snapshot_peers peers;
	struct snapshot_reply reply;
	char dir[PATH_MAX];
	unsigned int nr = 0;

	if (snapshot_peers__find(&peers))
		return 0;

	for (unsigned int i = 0; i < peers.nr; i++)
		snapshot_peer__ask(&peers.list[i], SNAPSHOT_REQUEST_HISTORY, 0);
	for (struct snapshot_peer *peer = peers.list; peer < peers.list + peers.nr; peer++) {
		if ((pid && peer->pid != pid) ||
		    snapshot_peer__hear(peer, deadline, &reply, NULL) || reply.err)
			continue;

		strlcpy(dir, reply.text, sizeof(dir));
		if (history->named && !pid && !is_same(dir, history->dir))
			continue;

		history->recorder = peer->pid;
		if (!history->named || pid)
			strcpy(history->dir, dir);
		nr++;
		if (strstarts(dir, SERVICE_DIR "/")) {
			nr = 1;
			break;
		}
	}
	snapshot_peers__exit(&peers);
	return nr;
}

static int list(struct snapshot_chunk_dir *history)
{
	history->chunks.len = 0;
	return snapshot_chunks__list(&history->chunks, history->dir);
}

int snapshot_chunk_dir__open(struct snapshot_chunk_dir *history, const char *path, pid_t pid)
{
	unsigned int nr;
	int err;

	*history = (struct snapshot_chunk_dir){ .named = path || pid };
	if (path && !find_in(history->dir, path)) {
		pr_err("%s: %s. Name a directory that ends in %s, or a file.\n", path,
		       access(path, R_OK) ? strerror(errno) :
		       "it is a directory without a history, or with several",
		       SNAPSHOT_HISTORY_SUFFIX);
		return -EINVAL;
	}

	nr = find_recorder(history, pid);
	if (nr > 1 && !path) {
		pr_err("%u recorders keep a history; name the directory of one. 'perf snapshot list' has their outputs.\n",
		       nr);
		return -EINVAL;
	}
	if (!nr && !path && (pid || (!find_in(history->dir, SERVICE_DIR) &&
				     !find_in(history->dir, "."))))
		return -ENOENT;

	err = list(history);
	if (err && !history->recorder) {
		pr_err("Cannot read %s: %s.\n", history->dir, strerror(-err));
		return -EINVAL;
	}
	return 0;
}

int snapshot_chunk_dir__missing(void)
{
	if (!access(SERVICE_DIR, F_OK) && access(SERVICE_DIR, R_OK))
		pr_err("Only root may read the service's history in " SERVICE_DIR ".\n");
	else
		pr_err("There is no history here. Start the service with 'systemctl enable --now perf-snapshot', record with --snapshot-history, or name a file or a directory.\n");
	return -ENOENT;
}

static struct snapshot_chunk *last_chunk(const struct snapshot_chunk_dir *history)
{
	struct snapshot_chunk *end = snapshot_array__end(&history->chunks);

	return history->chunks.len ? end - 1 : NULL;
}

/* The directory is read again afterwards, so that no chunk falls between it and the answer. */
void snapshot_chunk_dir__update(struct snapshot_chunk_dir *history, u64 to)
{
	const struct snapshot_chunk *last = last_chunk(history);
	struct snapshot_chunk newest;
	struct snapshot_reply reply;
	char pid[16];
	int fd = -1;

	if (!history->recorder || (last && last->to >= to))
		return;

	scnprintf(pid, sizeof(pid), "%d", history->recorder);
	if (snapshot_client__call(pid, SNAPSHOT_REQUEST_CHUNK, 0, CHUNK_NS, &reply, &fd) ||
	    fd < 0 || !snapshot_chunk__parse(&newest, reply.text)) {
		pr_warning("So the history has only what is on the disk.\n");
	} else {
		list(history);
		last = last_chunk(history);
		newest.fd = fd;
		newest.serial = last ? last->serial + 1 : 1;
		if ((!last || last->run != newest.run || last->to < newest.to) &&
		    !strbuf_add(&history->chunks, &newest, sizeof(newest)))
			return;
	}
	if (fd >= 0)
		close(fd);
}

u64 snapshot_chunk_dir__latest(const struct snapshot_chunk_dir *history)
{
	const struct snapshot_chunk *last = last_chunk(history);

	return history->named && !history->recorder && last ? last->to : 0;
}

static bool touches(const struct snapshot_chunk *chunk, u64 from, u64 to)
{
	return chunk->from < to && chunk->to > from;
}

static void explain_absence(const struct snapshot_chunk_dir *history, u64 from)
{
	const struct snapshot_date asked = snapshot_local_text(from);
	const struct snapshot_escaped dir = snapshot_escaped(history->dir);
	const struct snapshot_chunk *chunk;
	u64 before = 0, after = UINT64_MAX;

	snapshot_array__for_each(&history->chunks, chunk) {
		if (chunk->to <= from)
			before = max(before, chunk->to);
		else
			after = min(after, chunk->from);
	}

	if (!history->chunks.len)
		pr_err("The history in %s is empty.\n", dir.s);
	else if (!before)
		pr_err("%s is no longer held, or was never: the history in %s begins at %s. To keep more, raise --snapshot-history and the quota.\n",
		       asked.s, dir.s, snapshot_local_text(after).s);
	else if (after == UINT64_MAX)
		pr_err("%s is not held: the history in %s ends at %s.\n", asked.s, dir.s,
		       snapshot_local_text(before).s);
	else
		pr_err("%s is not held: the history in %s has nothing from %s to %s. The recorder was not running or could not write, or the clock jumped.\n",
		       asked.s, dir.s, snapshot_local_text(before).s, snapshot_local_text(after).s);
}

bool snapshot_chunk_dir__has(const struct snapshot_chunk_dir *history, u64 from, u64 to)
{
	const struct snapshot_chunk *chunk;

	snapshot_array__for_each(&history->chunks, chunk) {
		if (touches(chunk, from, to))
			return true;
	}
	explain_absence(history, from ?: to);
	return false;
}

const struct snapshot_chunk *snapshot_chunk_dir__find(const struct snapshot_chunk_dir *history,
						      u64 from, u64 to)
{
	const struct snapshot_chunk *chunk, *found = NULL;
	bool twice = false;

	snapshot_array__for_each(&history->chunks, chunk) {
		if (!touches(chunk, from, to))
			continue;

		twice |= found && found->run != chunk->run &&
			 found->to > chunk->from + NSEC_PER_SEC;
		found = chunk;
	}
	if (twice)
		pr_warning("The clock was set back, so the history has that time twice. The later is taken.\n");
	if (!found)
		explain_absence(history, from ?: to);
	return found;
}

struct snapshot_join snapshot_chunk_dir__around(const struct snapshot_chunk_dir *history,
						const struct snapshot_chunk *chunk, u64 from,
						u64 to)
{
	const struct snapshot_chunk *first = chunk, *last = chunk;

	while ((const char *)first > history->chunks.buf && first[-1].run == chunk->run &&
	       touches(first - 1, from, to))
		first--;
	while (last < last_chunk(history) && last[1].run == chunk->run &&
	       touches(last + 1, from, to))
		last++;
	return (struct snapshot_join){
		history->dir, first, last + 1 - first, from, to, history->force,
	};
}

void snapshot_chunk_dir__close(struct snapshot_chunk_dir *history)
{
	const struct snapshot_chunk *last = last_chunk(history);

	if (last && last->fd >= 0)
		close(last->fd);
	strbuf_release(&history->chunks);
}

// SPDX-License-Identifier: GPL-2.0
/* From times of day to a file, and to that file's clock. */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <linux/time64.h>
#include <linux/string.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/path.h"
#include "util/session.h"
#include "snapshot/base/array.h"
#include "snapshot/base/clock.h"
#include "snapshot/control/client.h"
#include "snapshot/analyze/input.h"
#include "snapshot/cmd/crashes.h"
#include "snapshot/cmd/inquiry.h"
#include "snapshot/cmd/stall-lists.h"

/* So much of a history is read on each side of the time, and then so much if that has no stall. */
#define NEAR_NS		(12ULL * NSEC_PER_SEC)
#define FAR_NS		(60ULL * NSEC_PER_SEC)

/* A stall is followed this far beyond that. */
#define REACH_NS	(300ULL * NSEC_PER_SEC)

/* The stall of a longer time than this is chosen by the chunks' lists. */
#define LONG_NS		(120ULL * NSEC_PER_SEC)

#define DUMP_NS		(60ULL * NSEC_PER_SEC)

/* perf's own forms have only numbers, and percentages. */
static bool has_times_of_day(const char *time)
{
	return time && (time[strspn(time, "0123456789.,%/- ")] ||
			(!strchr(time, '%') && strchr(time, '-')));
}

/* A comma may also begin a fraction, so each is tried. */
static int parse_range(struct snapshot_when *range, const char *text, u64 latest)
{
	char first[128];

	for (const char *comma = text; (comma = strchr(comma, ',')); comma++) {
		const u64 now = snapshot_read_clock(CLOCK_REALTIME);
		struct snapshot_when from, to;

		scnprintf(first, sizeof(first), "%.*s", (int)(comma - text), text);
		if (snapshot_when__parse(&from, first, now, now) &&
		    snapshot_when__parse(&to, comma + 1, now, now))
			return snapshot_parse_range("--time", first, "--time", comma + 1, latest,
						    range);
	}
	return snapshot_parse_when("--time", text, latest, range);
}

static int parse_when(struct snapshot_inquiry *inquiry, u64 latest)
{
	if (!inquiry->has_when)
		return 0;
	return inquiry->at ? snapshot_parse_when("--at", inquiry->at, latest, &inquiry->when) :
			     parse_range(&inquiry->when, inquiry->time, latest);
}

static void use_fd(struct snapshot_inquiry *inquiry, int fd)
{
	if (inquiry->fd)
		close(inquiry->fd);
	inquiry->fd = fd;
	inquiry->fd_path = snapshot_fd_path(fd);
	inquiry->query.path = inquiry->fd_path.s;
}

/* Returns whether the file has some of that time, in its own clock. If not, that has been said. */
static bool holds(const struct snapshot_inquiry *inquiry, const struct snapshot_input *input,
		  u64 begin, u64 end)
{
	const u64 to_wall = snapshot_input__to_wall(input);
	const struct snapshot_when *when = &inquiry->when;
	const struct snapshot_info *info = &input->info;

	for (const struct snapshot_loss *loss = info->losses; loss < info->losses + info->nr_losses;
	     loss++) {
		if (loss->kind == SNAPSHOT_LOSS_CHUNK && loss->from + to_wall <= when->from &&
		    loss->to + to_wall >= when->to) {
			pr_err("%s is not held: that part of the history is missing or damaged.\n",
			       snapshot_local_text(when->named).s);
			return false;
		}
	}
	if (when->from < end + to_wall && when->to > begin + to_wall)
		return true;

	pr_err("%s is not held: %s has only %s to %s.\n", snapshot_local_text(when->named).s,
	       inquiry->query.name ?: inquiry->query.path, snapshot_local_text(begin + to_wall).s,
	       snapshot_local_text(end + to_wall).s);
	return false;
}

static int convert_times(struct snapshot_inquiry *inquiry, const struct snapshot_input *input)
{
	const u64 to_wall = snapshot_input__to_wall(input);
	u64 begin = evlist__first_sample_time(input->session->evlist), from, to;
	const u64 end = input->info.head.end ?: evlist__last_sample_time(input->session->evlist);

	if (!to_wall || !end) {
		pr_err("%s does not know the time of day. Give --time in its own seconds, as perf script prints them.\n",
		       inquiry->query.path);
		return -EINVAL;
	}

	begin = min(begin ?: end, end - snapshot_info__held(&input->info));
	if ((!inquiry->in_history && parse_when(inquiry, inquiry->path ? end + to_wall : 0)) ||
	    !holds(inquiry, input, begin, end))
		return -ERANGE;

	from = max(inquiry->when.from, to_wall + 1) - to_wall;
	to = inquiry->when.to - to_wall;
	if (!inquiry->time) {
		inquiry->query.near = (struct why_span){ to, from };
		return 0;
	}

	scnprintf(inquiry->range, sizeof(inquiry->range), "%s,%s", snapshot_stamp_text(from).s,
		  snapshot_stamp_text(to).s);
	inquiry->query.time = inquiry->range;
	return 0;
}

static int fit_to_file(struct snapshot_inquiry *inquiry)
{
	struct snapshot_input input;
	int err;

	snapshot_input__init(&input);
	input.data.force = inquiry->query.force;
	err = snapshot_input__open(&input, inquiry->query.path) ?: convert_times(inquiry, &input);
	snapshot_input__exit(&input);
	return err;
}

/* The list of threads is as of a chunk's end, so the last chunk is taken whole. */
static int read_chunks(struct snapshot_inquiry *inquiry, u64 from, u64 to)
{
	struct snapshot_join part = snapshot_chunk_dir__around(&inquiry->history, inquiry->chunk,
							       from, to);
	const int fd = memfd_create("perf-history", MFD_CLOEXEC);
	int err;

	part.to = UINT64_MAX;
	err = fd < 0 ? -errno : snapshot_join__write(&part, fd);
	if (err && err != -EINVAL)
		pr_err("Cannot join the history's chunks in memory: %s.\n", strerror(-err));
	if (fd >= 0)
		use_fd(inquiry, fd);

	inquiry->from = max(from, part.chunks->from);
	inquiry->to = part.chunks[part.nr - 1].to;
	return err ?: fit_to_file(inquiry);
}

static bool is_selected(const struct why_listed *row, const struct why_query *query)
{
	const struct why_selector *selector;

	snapshot_array__for_each(&query->selectors, selector) {
		for (unsigned int i = 0; i < WHY_LISTED_VICTIMS; i++) {
			if (selector->kind == WHY_BY_COMM &&
			    !strncmp(row->victims[i], selector->text, sizeof(row->victims[i]) - 1))
				return true;
		}
		if (selector->kind == WHY_BY_PID && selector->pid == row->pid)
			return true;
		if (selector->kind == WHY_BY_CGROUP && *row->victim_cgroup &&
		    strstr(row->victim_cgroup, selector->text))
			return true;
	}
	return query->tid ? query->tid == row->tid : !query->selectors.len;
}

/* Make the time that of the worst stall in it, or else its end. */
static void narrow_down(struct snapshot_inquiry *inquiry)
{
	struct snapshot_when *when = &inquiry->when;
	struct snapshot_stall_list list = { when->from, when->to, .force = inquiry->query.force };
	const struct why_listed *worst = NULL;
	const struct snapshot_stall *stall;

	snapshot_stall_list__add_history(&list, &inquiry->history);
	snapshot_array__for_each(&list.stalls, stall) {
		if (is_selected(&stall->row, &inquiry->query) &&
		    (!worst || stall->row.lost > worst->lost))
			worst = &stall->row;
	}
	if (!worst)
		inquiry->searched = (struct why_span){ list.to, list.from };
	if (list.to) {
		when->to = worst ? worst->to : list.to;
		when->from = when->to - NSEC_PER_MSEC;
		when->named = when->from;
		inquiry->time = NULL;
	}
	snapshot_stall_list__exit(&list);
}

/* Whoever names a thread or gives both ends of a time is after a stall. */
static bool use_crash(struct snapshot_inquiry *inquiry)
{
	struct snapshot_crash crash;

	if (!inquiry->at || inquiry->query.tid || inquiry->query.selectors.len ||
	    !snapshot_crash__find(&crash, &inquiry->history, inquiry->when.from, inquiry->when.to))
		return false;

	strlcpy(inquiry->name, crash.path, sizeof(inquiry->name));
	inquiry->query.path = inquiry->name;
	inquiry->in_history = false;
	return true;
}

static int open_history(struct snapshot_inquiry *inquiry)
{
	struct snapshot_chunk_dir *history = &inquiry->history;
	const struct snapshot_when *when = &inquiry->when;
	int err;

	if (inquiry->time && !inquiry->has_when) {
		pr_err("--time: a history has many clocks; give times of day, such as 03:12:44,03:12:47.\n");
		return -EINVAL;
	}

	history->force = inquiry->query.force;
	inquiry->in_history = true;
	inquiry->when.to = INT64_MAX;
	err = parse_when(inquiry, snapshot_chunk_dir__latest(history));
	if (err)
		return err;

	snapshot_chunk_dir__update(history, when->to + FAR_NS);
	if (use_crash(inquiry))
		return 0;
	if (when->to - when->from > (inquiry->time ? REACH_NS : LONG_NS))
		narrow_down(inquiry);
	inquiry->chunk = snapshot_chunk_dir__find(history, when->from, when->to);
	if (!inquiry->chunk)
		return -ERANGE;

	scnprintf(inquiry->name, sizeof(inquiry->name), "that part of the history in %s",
		  history->dir);
	inquiry->query.name = inquiry->name;
	return read_chunks(inquiry, when->from - min_t(u64, when->from, NEAR_NS),
			   when->to + NEAR_NS);
}

static bool has_one_recorder(void)
{
	struct snapshot_peers peers;
	unsigned int nr;

	if (snapshot_peers__find(&peers))
		return false;

	nr = peers.nr;
	snapshot_peers__exit(&peers);
	return nr == 1;
}

/* A recorder that keeps no history may still hold the time in memory. */
static int open_without_history(struct snapshot_inquiry *inquiry)
{
	struct snapshot_reply reply;
	int fd = -1, err = parse_when(inquiry, 0);

	if (err || !has_one_recorder())
		return err ?: access("perf.data", F_OK) ? snapshot_chunk_dir__missing() :
							  fit_to_file(inquiry);

	err = snapshot_client__call(NULL, SNAPSHOT_REQUEST_DUMP, 0, DUMP_NS, &reply, &fd);
	if (err)
		return err;

	use_fd(inquiry, fd);
	scnprintf(inquiry->name, sizeof(inquiry->name), "%s", reply.text);
	inquiry->query.name = inquiry->name;
	return fit_to_file(inquiry);
}

/* "perf record --threads" makes a directory too, with the header in "data". */
static bool is_history(const char *path)
{
	char data[PATH_MAX];
	struct stat st;

	path__join(data, sizeof(data), path, "data");
	return !stat(path, &st) && S_ISDIR(st.st_mode) && !is_regular_file(data);
}

bool snapshot_inquiry__needs_stall(const struct snapshot_inquiry *inquiry)
{
	return inquiry->at || inquiry->query.tid || inquiry->query.selectors.len ||
	       (inquiry->in_history && !inquiry->time);
}

int snapshot_inquiry__open(struct snapshot_inquiry *inquiry)
{
	struct why_query *query = &inquiry->query;
	const char *path = inquiry->path;
	int err;

	if (query->tid && query->selectors.len) {
		pr_err("--tid already names the thread. Give either that, or --pid, --comm and --cgroup.\n");
		return -EINVAL;
	}
	if (inquiry->at && inquiry->time) {
		pr_err("--at and --time each say when it was. Give one of them.\n");
		return -EINVAL;
	}

	query->path = path ?: "perf.data";
	query->time = inquiry->time;
	inquiry->has_when = inquiry->at || has_times_of_day(inquiry->time);
	if (path ? is_history(path) : inquiry->has_when) {
		err = snapshot_chunk_dir__open(&inquiry->history, path, 0);
		return err == -ENOENT ? open_without_history(inquiry) :
					err ?: open_history(inquiry);
	}

	if (path && snapshot_is_pack(path)) {
		err = snapshot_unpack(path);
		if (err < 0)
			return err;

		use_fd(inquiry, err);
		query->name = path;
	}
	return inquiry->has_when ? fit_to_file(inquiry) : 0;
}

/* Returns whether more of the history would tell more, and gives the time to read. */
static bool wants_more(const struct snapshot_inquiry *inquiry, const struct why_report *report,
		       u64 *from, u64 *to)
{
	const struct why_stall *stall = report->stalls;
	const struct snapshot_when *when = &inquiry->when;
	struct snapshot_join more;

	*from = inquiry->from;
	*to = inquiry->to - NSEC_PER_SEC;
	if (!stall->victim.tid && !inquiry->time && !inquiry->searched.to) {
		*from = when->from - FAR_NS;
		*to = when->to + FAR_NS;
	}
	if (stall->victim.tid && stall->from + report->to_wall < inquiry->from)
		*from = max(stall->from + report->to_wall - NEAR_NS, when->from - REACH_NS);
	if (stall->victim.tid && !inquiry->time &&
	    stall->to + report->to_wall + NSEC_PER_SEC > inquiry->to)
		*to = when->to + REACH_NS;

	more = snapshot_chunk_dir__around(&inquiry->history, inquiry->chunk, *from, *to);
	return max(*from, more.chunks->from) < inquiry->from ||
	       more.chunks[more.nr - 1].to > inquiry->to;
}

struct why_report *snapshot_inquiry__answer(struct snapshot_inquiry *inquiry)
{
	struct why_report *report = why_report__new(&inquiry->query);
	u64 from, to;

	/* Once for a stall that is further off, and once for all of it. */
	for (int i = 0; i < 2 && report && inquiry->in_history && !report->kernel.present; i++) {
		if (!wants_more(inquiry, report, &from, &to))
			break;

		why_report__delete(report);
		report = read_chunks(inquiry, from, to) ? NULL : why_report__new(&inquiry->query);
	}

	if (report && !report->stalls[0].to && inquiry->searched.to)
		report->looked = (struct why_span){
			inquiry->searched.to - report->to_wall,
			inquiry->searched.from - report->to_wall,
		};
	return report;
}

void snapshot_inquiry__close(struct snapshot_inquiry *inquiry)
{
	if (inquiry->fd)
		close(inquiry->fd);
	snapshot_chunk_dir__close(&inquiry->history);
	strbuf_release(&inquiry->query.selectors);
}

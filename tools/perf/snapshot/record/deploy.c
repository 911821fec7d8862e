// SPDX-License-Identifier: GPL-2.0
/*
 * Following a probed file through deploys.
 *
 * A new file at the path gets probes of its own, and the old one keeps its probes for as
 * long as some process runs it. An event that follows tasks cannot be given to the children
 * that they have by now, so the new events are of whole CPUs, and the trigger thread leaves
 * out the tasks that are not recorded.
 *
 * A file that is about to be overwritten in place loses its probes first; see lease.c.
 */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "util/cpumap.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/strbuf.h"
#include "util/target.h"
#include "util/time-utils.h"
#include "snapshot/events/anchor.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/probe/earlier.h"
#include "snapshot/probe/lease.h"
#include "snapshot/probe/probes.h"
#include "snapshot/probe/users.h"
#include "snapshot/record/deploy.h"
#include "snapshot/record/trigger-thread.h"

#define LOOK_NS		(100 * NSEC_PER_MSEC)
#define STOP_NS		(5ULL * NSEC_PER_SEC)

/* A package manager removes a file for a moment. */
#define MISSING_NS	(2ULL * NSEC_PER_SEC)

/* How often to see whether an old file still runs. */
#define IN_USE_NS	(5ULL * NSEC_PER_SEC)

struct version_events {
	bool original;		/* they are the evsels' own */
	struct strbuf fds;	/* their descriptors, unless @original */
	u64 replaced;		/* when its file left the path, or 0 */
	u64 next_check;
	pid_t user;		/* that was last seen to run it */
};

struct snapshot_followed {
	struct snapshot_deploys *deploys;
	const struct snapshot_trigger *trigger;
	struct snapshot_probes *probes;
	struct snapshot_followed *end;	/* of a BEGIN, if that has probes too */
	struct evsel *entry, *exits;
	struct version_events events[SNAPSHOT_VERSIONS_MAX];
	struct stat refused;		/* the last file that could not be probed */
	u64 missing_since, busy_since;
	bool changing, changed;		/* in this round */
	bool mutes;			/* ENDs are unseen, while BEGINs from elsewhere go on */
	const char *problem;		/* is read and written atomically */
};

static int next_version(const struct snapshot_followed *point, int nr)
{
	while (nr < SNAPSHOT_VERSIONS_MAX && point->probes->versions[nr].fd < 0)
		nr++;
	return nr;
}

#define for_each_version(point, nr)						\
	for (int nr = next_version(point, 0); nr < SNAPSHOT_VERSIONS_MAX;	\
	     nr = next_version(point, nr + 1))

/* Until both of the trigger's points have been seen to, a BEGIN might miss its END. */
static void mute(struct snapshot_followed *point)
{
	point->changing = true;
	snapshot_trigger_thread__mute(point->deploys->hotplug->triggers, point->trigger, true);
}

/* @point is the last of its trigger's. */
static void unmute(struct snapshot_followed *point)
{
	struct snapshot_followed *end = point->end ?: point;

	if (point->changing || end->changing)
		snapshot_trigger_thread__mute(point->deploys->hotplug->triggers, point->trigger,
					      end->mutes);
	if ((point->changed || end->changed) && !quiet)
		fprintf(debug_file(), "[ perf record: '%s' now watches the new %s ]\n",
			point->trigger->text, (point->changed ? point : end)->probes->point->path);
	point->changing = false;
	point->changed = false;
	end->changing = false;
	end->changed = false;
}

static int find_version(const struct snapshot_followed *point, const struct stat *st)
{
	for_each_version(point, i) {
		const struct stat *own = &point->probes->versions[i].st;

		if (own->st_dev == st->st_dev && own->st_ino == st->st_ino)
			return i;
	}
	return -1;
}

static void close_events(struct snapshot_hotplug *hotplug, struct version_events *events)
{
	while (events->fds.len) {
		events->fds.len -= sizeof(int);
		snapshot_hotplug__close(hotplug, *(int *)(events->fds.buf + events->fds.len));
	}
	strbuf_release(&events->fds);
}

static int open_tracepoint(struct snapshot_followed *point, struct evsel *evsel, const char *name,
			   struct strbuf *fds)
{
	struct perf_event_attr attr = evsel->core.attr;
	const int id = snapshot_uprobe__id(name);
	int err = 0;

	if (id < 0)
		return id;

	attr.type = PERF_TYPE_TRACEPOINT;
	attr.config = id;
	attr.uprobe_path = 0;
	attr.probe_offset = 0;
	attr.inherit = 0;
	attr.disabled = 1;
	attr.enable_on_exec = 0;
	attr.task |= evsel == point->entry;
	attr.comm |= attr.task && snapshot_evsel_info(evsel)->timed;
	attr.comm_exec = attr.comm;

	for (int cpu = 0; !err && cpu < cpu__max_present_cpu().cpu; cpu++) {
		int fd = snapshot_hotplug__open_like(point->deploys->hotplug, evsel, &attr, cpu);

		err = fd >= 0 ? strbuf_add(fds, &fd, sizeof(fd)) : fd == -ENODEV ? 0 : fd;
	}
	return err;
}

/* The exits are enabled before the entry, or a call could be seen to begin and never to end. */
static int open_events(struct snapshot_followed *point, int nr)
{
	const struct snapshot_version *version = &point->probes->versions[nr];
	struct strbuf *fds = &point->events[nr].fds;
	int err = strbuf_init(fds, 0);

	if (*version->exits && point->exits)
		err = open_tracepoint(point, point->exits, version->exits, fds);
	else if (*version->exits && point->trigger->pairing == SNAPSHOT_PAIR_FRAME)
		err = -EOPNOTSUPP;
	err = err ?: open_tracepoint(point, point->entry, version->entry, fds);

	for (size_t i = 0; !err && i < fds->len / sizeof(int); i++)
		ioctl(((int *)fds->buf)[i], PERF_EVENT_IOC_ENABLE, 0);
	return err;
}

static void retire(struct snapshot_followed *point, struct evsel *evsel)
{
	if (!evsel)
		return;

	snapshot_anchors__close(point->deploys->hotplug->ring_sizes->events, evsel);
	snapshot_hotplug__retire(point->deploys->hotplug, evsel);
}

/* If the file is @in_use, the calls that are open there will not be seen to end. */
static void drop_version(struct snapshot_followed *point, int nr, bool in_use)
{
	struct version_events *events = &point->events[nr];

	in_use |= !snapshot_trigger__timed(point->trigger) && events->original;
	if (in_use)
		mute(point);
	if (events->original) {
		retire(point, point->entry);
		retire(point, point->exits);
	}
	close_events(point->deploys->hotplug, events);
	snapshot_version__remove(&point->probes->versions[nr]);
	*events = (struct version_events){ };
}

static bool is_beside_end(const struct snapshot_followed *point)
{
	return point->end && !strcmp(point->probes->point->path, point->end->probes->point->path);
}

static bool is_end_apart(const struct snapshot_followed *point)
{
	const struct snapshot_point *begin = point->trigger->points, *own = point->probes->point;

	return own != begin && strcmp(own->path, begin->path ?: "");
}

static void set_problem(struct snapshot_followed *point, const char *problem)
{
	const struct snapshot_point *own = point->probes->point;
	bool mutes = problem && is_end_apart(point);

	if (problem && problem != point->problem)
		pr_warning("--snapshot-on '%s': %s: %s, so this trigger is off%s\n",
			   point->trigger->text, own->path, problem,
			   mutes ? "" : " but for processes that run an earlier file");
	__atomic_store_n(&point->problem, problem, __ATOMIC_RELAXED);
	if (mutes != point->mutes) {
		point->mutes = mutes;
		mute(point);
	}
}

static int make_room(struct snapshot_followed *point)
{
	int oldest = 0;

	for (int i = 0; i < SNAPSHOT_VERSIONS_MAX; i++) {
		if (point->probes->versions[i].fd < 0)
			return i;
		if (point->events[i].replaced < point->events[oldest].replaced)
			oldest = i;
	}
	if (snapshot_users__find(&point->probes->versions[oldest].st, 0))
		pr_warning("--snapshot-on '%s': %d earlier files are still running, and the oldest is no longer probed\n",
			   point->trigger->text, SNAPSHOT_VERSIONS_MAX);
	drop_version(point, oldest, /*in_use=*/true);
	return oldest;
}

static void probe_new_file(struct snapshot_followed *point, int file, const struct stat *st)
{
	int nr, err;

	/* Without its END, a BEGIN would fire for nothing. */
	if (is_beside_end(point) && find_version(point->end, st) < 0)
		return;
	/* A file that was refused is not tried again, and reported again, until it changes. */
	if (st->st_ino == point->refused.st_ino && st->st_dev == point->refused.st_dev &&
	    !memcmp(&st->st_ctim, &point->refused.st_ctim, sizeof(st->st_ctim)))
		return;

	nr = make_room(point);
	err = snapshot_probes__add(point->probes, &point->probes->versions[nr], file);
	if (!err) {
		err = open_events(point, nr);
		if (err) {
			pr_err("--snapshot-on: cannot open the events of a probe: %s\n",
			       strerror(-err));
			drop_version(point, nr, /*in_use=*/false);
			err = -EINVAL;
		}
	}
	point->busy_since = err == -ETXTBSY ? point->busy_since ?: rdclock() : 0;
	if (err == -ETXTBSY) {
		if (rdclock() > point->busy_since + MISSING_NS)
			set_problem(point, "the new file is open for writing");
		return;
	}

	if (err)
		point->refused = *st;
	else if (is_end_apart(point))
		mute(point);
	point->changed = !err && (point->probes->point == point->trigger->points ||
				  is_end_apart(point));

	if (err == -ENOENT)
		set_problem(point, point->probes->point->kind == SNAPSHOT_POINT_USDT ?
				   "the probe is gone from the new file" :
				   "the function is gone from the new file");
	else
		set_problem(point, err ? "the new file cannot be probed" : NULL);
}

static void drop_unused(struct snapshot_followed *point, int current, u64 now)
{
	for_each_version(point, i) {
		struct version_events *events = &point->events[i];

		if (i == current || !events->replaced) {
			events->replaced = i == current ? 0 : now;
			events->next_check = now + IN_USE_NS;
		} else if (now >= events->next_check) {
			events->next_check = now + IN_USE_NS;
			events->user = snapshot_users__find(&point->probes->versions[i].st,
							    events->user);
			if (!events->user)
				drop_version(point, i, /*in_use=*/false);
		}
	}
}

/* After an upgrade of the C library, a program that starts has other unwinders. */
static int find_current(struct snapshot_followed *point, const struct stat *st)
{
	int nr = find_version(point, st);

	if (nr < 0 || !snapshot_leases__replaced(point->probes->versions[nr].exits, st))
		return nr;

	drop_version(point, nr, /*in_use=*/true);
	return -1;
}

static void follow(struct snapshot_followed *point)
{
	int file, current = -1;
	u64 now = rdclock();
	const bool removed = snapshot_trigger__removed(point->trigger);
	struct stat st;

	for_each_version(point, i) {
		if (removed || snapshot_version__must_go(&point->probes->versions[i]))
			drop_version(point, i, /*in_use=*/true);
	}
	if (removed)
		return;

	file = snapshot_probes__locate(point->probes);
	if (file >= 0 && !fstat(file, &st)) {
		point->missing_since = 0;
		current = find_current(point, &st);
		drop_unused(point, current, now);
		if (current < 0) {
			probe_new_file(point, file, &st);
		} else {
			point->refused = (struct stat){ };
			set_problem(point, NULL);
		}
	} else {
		point->missing_since = point->missing_since ?: now;
		drop_unused(point, current, now);
		if (now > point->missing_since + MISSING_NS)
			set_problem(point, "the file is gone");
	}
	if (file >= 0)
		close(file);
}

/* The events of a whole CPU end when that goes offline. */
static void reopen(struct snapshot_followed *point)
{
	for_each_version(point, i) {
		if (point->events[i].original)
			continue;

		mute(point);
		close_events(point->deploys->hotplug, &point->events[i]);
		if (open_events(point, i))
			drop_version(point, i, /*in_use=*/false);
	}
}

static void *watch(void *arg)
{
	struct snapshot_deploys *deploys = arg;
	unsigned int reopened = 0;

	while (!snapshot_sleep(deploys->thread.wake_fd, LOOK_NS)) {
		unsigned int before = reopened;

		reopened = snapshot_hotplug__nr_reopened(deploys->hotplug);
		for (unsigned int i = 0; i < deploys->nr_points; i++) {
			struct snapshot_followed *point = &deploys->points[i];

			if (reopened != before)
				reopen(point);
			follow(point);
			if (i + 1 == deploys->nr_points || point[1].end != point)
				unmute(point);
		}
	}
	return NULL;
}

static void add_point(struct snapshot_deploys *deploys, const struct snapshot_trigger *trigger,
		      bool ends)
{
	struct snapshot_followed *point = &deploys->points[deploys->nr_points++];
	const struct snapshot_version *first = &trigger->probes[ends]->versions[0];
	struct evsel *evsel;
	int list;

	*point = (struct snapshot_followed){ deploys, trigger, .probes = trigger->probes[ends] };
	point->end = !ends && trigger->probes[1] ? point - 1 : NULL;
	point->events[0].original = true;
	snapshot_events__for_each(deploys->hotplug->ring_sizes->events, list, evsel) {
		if (snapshot_evsel_info(evsel)->trigger != trigger)
			continue;

		if (evsel__name_is(evsel, first->entry))
			point->entry = evsel;
		else if (evsel__name_is(evsel, first->exits))
			point->exits = evsel;
	}
}

static void probe_earlier_file(void *arg, int file, const struct stat *st)
{
	struct snapshot_followed *point = arg;
	int nr_versions = 0;

	for_each_version(point, i)
		nr_versions++;
	if (nr_versions < SNAPSHOT_VERSIONS_MAX && find_version(point, st) < 0)
		probe_new_file(point, file, st);
	point->changed = false;
}

/* A process may have begun before its file was replaced, and we after that. */
static void probe_earlier_files(struct snapshot_followed *point)
{
	struct target *target = point->deploys->hotplug->ring_sizes->events->target;
	const struct snapshot_version *first = &point->probes->versions[0];
	const char *pids = target->pid ?: target->tid;

	if (target__none(target) ||
	    snapshot_earlier_files__for_each(first->fd, pids, probe_earlier_file, point) || !pids)
		return;

	pr_warning("--snapshot-on '%s': no process of %s runs %s now, so this fires only once one does, or a new child; /proc/PID/exe names the file that a process runs\n",
		   point->trigger->text, pids, point->probes->point->path);
}

int snapshot_deploys__start(struct snapshot_deploys *deploys, struct snapshot_hotplug *hotplug,
			    const struct list_head *triggers)
{
	const struct snapshot_trigger *trigger;
	unsigned int nr = 0;

	list_for_each_entry(trigger, triggers, node)
		nr += !!trigger->probes[0] + !!trigger->probes[1];
	if (!nr)
		return 0;

	deploys->hotplug = hotplug;
	deploys->points = calloc(nr, sizeof(*deploys->points));
	if (!deploys->points)
		return -ENOMEM;

	list_for_each_entry(trigger, triggers, node) {
		/* An END comes first, so that a new file has its probe before the BEGIN's. */
		for (int ends = 1; ends >= 0; ends--) {
			if (trigger->probes[ends])
				add_point(deploys, trigger, ends);
		}
	}
	for (unsigned int i = 0; i < deploys->nr_points; i++)
		probe_earlier_files(&deploys->points[i]);
	return snapshot_thread__start(&deploys->thread, "perf-probes", false, watch, deploys);
}

bool snapshot_deploys__stop(struct snapshot_deploys *deploys)
{
	if (!snapshot_thread__stop_within(&deploys->thread, STOP_NS))
		return false;

	for (; deploys->nr_points; deploys->nr_points--) {
		for (int i = 0; i < SNAPSHOT_VERSIONS_MAX; i++)
			close_events(deploys->hotplug,
				     &deploys->points[deploys->nr_points - 1].events[i]);
	}
	zfree(&deploys->points);
	return true;
}

void snapshot_deploys__remove(struct snapshot_hotplug *hotplug, struct snapshot_trigger *trigger)
{
	struct evsel *evsel;
	int list;

	__atomic_store_n(&trigger->removed, true, __ATOMIC_RELAXED);
	snapshot_trigger_thread__mute(hotplug->triggers, trigger, true);
	snapshot_events__for_each(hotplug->ring_sizes->events, list, evsel) {
		const struct snapshot_evsel_info *info = snapshot_evsel_info(evsel);

		if (info->trigger == trigger && !info->probe && evsel->core.fd)
			snapshot_hotplug__retire(hotplug, evsel);
	}
}

const char *snapshot_deploys__problem(const struct snapshot_deploys *deploys,
				      const struct snapshot_trigger *trigger)
{
	const char *problem = NULL;

	for (unsigned int i = 0; !problem && i < deploys->nr_points; i++) {
		if (deploys->points[i].trigger == trigger)
			problem = __atomic_load_n(&deploys->points[i].problem, __ATOMIC_RELAXED);
	}
	return problem;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Reading /proc without holding anything up.
 *
 * A process is read with no lock held. Its records, and then once more those that the
 * kernel has sent of it meanwhile, are dated to the end of that. One that has not run
 * since it was last read is not read again.
 */
#include <errno.h>
#include <unistd.h>
#include <sys/eventfd.h>
#include <linux/time64.h>
#include <perf/threadmap.h>
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/namespaces.h"
#include "snapshot/events/configure.h"
#include "snapshot/history/sideband.h"

#define RACED_MAX	(1024 * 1024)
#define STOP_NS		NSEC_PER_SEC

struct process {
	struct list_head node;	/* empty unless it is pending */
	pid_t pid;
	u64 cpu_time;		/* just before it was read, or 0 */
	u64 known_at;
	bool listed;
	bool target;
	bool foreign;		/* it is too old to descend from a target */
};

static u64 now(const struct snapshot_sideband *sideband)
{
	return snapshot_clock__now(sideband->rings.clock);
}

static struct process *findnew(struct snapshot_scan *scan, pid_t pid)
{
	struct process *process = snapshot_id_map__findnew(&scan->processes, pid, sizeof(*process));

	if (process && !process->pid) {
		process->pid = pid;
		INIT_LIST_HEAD(&process->node);
	}
	return process;
}

static void make_pending(struct snapshot_scan *scan, struct process *process)
{
	if (list_empty(&process->node))
		list_add_tail(&process->node, &scan->pending);
}

void snapshot_scan__again(struct snapshot_scan *scan, u64 lost_until)
{
	scan->lost_until = lost_until;
	scan->spoiled = true;
	scan->wanted = true;
	snapshot_wake(scan->thread.wake_fd);
}

/* A child is as well known as its parent was. */
static void see_birth(struct snapshot_scan *scan, const struct perf_record_fork *fork, u64 time)
{
	struct process *parent = snapshot_id_map__find(&scan->processes, fork->ppid);
	struct process *child = findnew(scan, fork->pid);

	scan->spoiled |= fork->pid == scan->reading;
	if (!child)
		return;

	child->cpu_time = 0;
	child->foreign = false;
	child->known_at = parent && parent->known_at > scan->lost_until ? time : 0;
	if (!child->known_at)
		make_pending(scan, child);
}

void snapshot_scan__see(struct snapshot_scan *scan, const union perf_event *event,
			const struct snapshot_stamp *stamp)
{
	const u32 type = event->header.type;

	/* A task outside our pid namespace is called 0. */
	if (!scan->active || !event->comm.pid)
		return;

	if (type == PERF_RECORD_FORK && event->fork.pid == event->fork.tid) {
		see_birth(scan, &event->fork, stamp->time);
	} else if (scan->reading && event->comm.pid == scan->reading &&
		   (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT ||
		    type == PERF_RECORD_COMM || type == PERF_RECORD_MMAP2)) {
		scan->spoiled |= scan->raced.len > RACED_MAX ||
				 strbuf_add(&scan->raced, stamp, sizeof(*stamp)) ||
				 strbuf_add(&scan->raced, event, event->header.size);
	}
}

/* In a thread map, the threads of a process are side by side. */
static void list_targets(const struct snapshot_sideband *sideband, struct strbuf *pids)
{
	const struct evsel *tracking = evlist__first(sideband->events->lists[SNAPSHOT_TRACKING]);
	pid_t pid = 0;

	for (int i = 0; i < perf_thread_map__nr(tracking->core.threads); i++) {
		pid_t tid = perf_thread_map__pid(tracking->core.threads, i);
		struct nsinfo *nsi;
		char path[48];

		scnprintf(path, sizeof(path), "/proc/%d/task/%d", pid, tid);
		nsi = access(path, F_OK) ? nsinfo__new(tid) : NULL;
		if (nsi) {
			pid = nsinfo__tgid(nsi);
			strbuf_add(pids, &pid, sizeof(pid));
		}
		nsinfo__put(nsi);
	}
}

static void list_processes(struct snapshot_sideband *sideband, bool targets)
{
	struct snapshot_scan *scan = &sideband->scan;
	struct hashmap_entry *entry, *next;
	struct strbuf pids = STRBUF_INIT;
	struct process *process;
	size_t bucket;

	if (targets)
		list_targets(sideband, &pids);
	else
		snapshot_proc__list(&pids);

	mutex_lock(&sideband->lock);
	for (pid_t *pid = (void *)pids.buf; (char *)pid < pids.buf + pids.len; pid++) {
		process = findnew(scan, *pid);
		if (process) {
			process->listed = true;
			process->target |= targets;
			make_pending(scan, process);
		}
	}
	hashmap__for_each_entry_safe((&scan->processes), entry, next, bucket) {
		process = entry->pvalue;
		if (process->listed || !list_empty(&process->node)) {
			process->listed = false;
		} else {
			hashmap__delete(&scan->processes, process->pid, NULL, NULL);
			free(process);
		}
	}
	mutex_unlock(&sideband->lock);
	strbuf_release(&pids);
}

static void add_raced(struct snapshot_sideband *sideband, u64 time)
{
	const struct strbuf *raced = &sideband->scan.raced;
	struct snapshot_entry *entry;

	for (size_t at = 0; at < raced->len; at += snapshot_entry__size(&entry->event)) {
		entry = (void *)raced->buf + at;
		entry->stamp.time = max(entry->stamp.time, time);
		snapshot_history__add(&sideband->history, &entry->event, &entry->stamp);
	}
}

/* Called with the lock held, and drops it for a while. */
static void read_process(struct snapshot_sideband *sideband, struct process *process, u64 cpu_time)
	EXCLUSIVE_LOCKS_REQUIRED(sideband->lock)
{
	struct snapshot_scan *scan = &sideband->scan;
	u64 born_after = process->target ? 0 : scan->born_after, time;
	int err;

	snapshot_sideband__catch_up(sideband);
	scan->reading = process->pid;
	scan->raced.len = 0;
	scan->spoiled = false;

	mutex_unlock(&sideband->lock);
	err = snapshot_proc__read(&scan->proc, process->pid, born_after);
	mutex_lock(&sideband->lock);

	time = now(sideband);
	snapshot_sideband__catch_up(sideband);
	scan->reading = 0;
	process->foreign = err == -ETIME;
	process->cpu_time = err == -ESRCH || scan->spoiled ? 0 : cpu_time;
	if (!err && scan->spoiled && !scan->wanted)
		make_pending(scan, process);
	if (err || scan->spoiled)
		return;

	snapshot_sideband__add_scanned(sideband, time);
	add_raced(sideband, time);
	process->known_at = time;
}

static void add_idle(struct snapshot_sideband *sideband, struct snapshot_notice *idle)
{
	if (idle->nr)
		snapshot_history__notice(&sideband->history, SNAPSHOT_ENTRY_IDLE, idle,
					 now(sideband));
	idle->nr = 0;
	idle->time = now(sideband) - SNAPSHOT_TICK_MAX_NS;
}

static void look_at_pending(struct snapshot_sideband *sideband)
	EXCLUSIVE_LOCKS_REQUIRED(sideband->lock)
{
	struct snapshot_scan *scan = &sideband->scan;
	struct snapshot_notice idle = { };

	add_idle(sideband, &idle);
	while (!list_empty(&scan->pending) && !snapshot_thread__stopping(&scan->thread)) {
		struct process *process = list_first_entry(&scan->pending, struct process, node);
		u64 cpu_time;

		list_del_init(&process->node);
		if (process->known_at > scan->lost_until)
			continue;

		mutex_unlock(&sideband->lock);
		cpu_time = snapshot_proc__cpu_time(process->pid);
		mutex_lock(&sideband->lock);
		if (cpu_time && cpu_time != process->cpu_time) {
			/* Their children count as known from now, so the log must agree. */
			add_idle(sideband, &idle);
			read_process(sideband, process, cpu_time);
		} else if (cpu_time && !process->foreign) {
			process->known_at = idle.time;
			idle.pids[idle.nr++] = process->pid;
		}
		if (idle.nr == SNAPSHOT_IDLE_MAX)
			add_idle(sideband, &idle);
	}
	add_idle(sideband, &idle);
}

static void run_round(struct snapshot_sideband *sideband, bool first)
{
	struct snapshot_scan *scan = &sideband->scan;
	struct snapshot_notice swept = { };

	mutex_lock(&sideband->lock);
	scan->active = scan->wanted;
	scan->wanted = false;
	swept.time = scan->lost_until;
	if (scan->active)
		snapshot_sideband__scan_kernel(sideband);
	mutex_unlock(&sideband->lock);
	if (!scan->active)
		return;

	/* After a tick, whatever ran during the loss has been charged its CPU time. */
	if (!first)
		usleep((SNAPSHOT_TICK_MAX_NS + NSEC_PER_MSEC) / NSEC_PER_USEC);
	list_processes(sideband, first && scan->born_after);

	mutex_lock(&sideband->lock);
	look_at_pending(sideband);
	if (list_empty(&scan->pending))
		snapshot_history__notice(&sideband->history, SNAPSHOT_ENTRY_SWEPT, &swept,
					 now(sideband));
	scan->active = false;
	mutex_unlock(&sideband->lock);
	strbuf_release(&scan->proc.records);
	snapshot_wake(scan->done_fd);
}

static void *scanner(void *arg)
{
	struct snapshot_sideband *sideband = arg;
	struct snapshot_thread *thread = &sideband->scan.thread;

	for (bool first = true; ; first = false) {
		while (!snapshot_sleep(thread->wake_fd, SNAPSHOT_FOREVER))
			;
		if (snapshot_thread__stopping(thread))
			return NULL;
		run_round(sideband, first);
	}
}

int snapshot_scan__init(struct snapshot_sideband *sideband)
{
	const struct evsel *tracking = evlist__first(sideband->events->lists[SNAPSHOT_TRACKING]);
	struct snapshot_scan *scan = &sideband->scan;
	const long hz = sysconf(_SC_CLK_TCK);
	struct timespec uptime;
	int err;

	snapshot_id_map__init(&scan->processes);
	INIT_LIST_HEAD(&scan->pending);
	strbuf_init(&scan->raced, 0);
	/* The first round is also for the children that the targets have had by then. */
	scan->active = true;
	scan->done_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	err = snapshot_proc__init(&scan->proc) ?: scan->done_fd < 0 ? -errno : 0;

	scan->proc.mmap_data = tracking->core.attr.mmap_data;
	scan->proc.tool.namespace_events = tracking->core.attr.namespaces;
	scan->proc.tool.cgroup_events = tracking->core.attr.cgroup;
	clock_gettime(CLOCK_BOOTTIME, &uptime);
	if (tracking->core.attr.inherit)
		scan->born_after = max_t(u64, uptime.tv_sec * hz, 1);
	return err ?: snapshot_thread__start(&scan->thread, "perf-scan", false, scanner, sideband);
}

bool snapshot_scan__stop(struct snapshot_scan *scan)
{
	return snapshot_thread__stop_within(&scan->thread, STOP_NS);
}

void snapshot_scan__exit(struct snapshot_scan *scan)
{
	snapshot_proc__exit(&scan->proc);
	snapshot_id_map__clear(&scan->processes);
	strbuf_release(&scan->raced);
	if (scan->done_fd >= 0)
		close(scan->done_fd);
}

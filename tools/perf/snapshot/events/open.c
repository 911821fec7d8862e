// SPDX-License-Identifier: GPL-2.0
/* Opening the recorder's events, and keeping its own doings out of them. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <internal/xyarray.h>
#include <linux/perf_snapshot.h>
#include <linux/string.h>
#include <perf/cpumap.h>
#include <perf/threadmap.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/intlist.h"
#include "util/rlimit.h"
#include "util/strbuf.h"
#include "util/target.h"
#include "util/thread_map.h"
#include "snapshot/base/confined.h"
#include "snapshot/events/open.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/events/filter.h"
#include "snapshot/events/stack-copy.h"

/* For files, sockets, wake-ups and what is open already. */
#define OTHER_FDS		64

#define GROUP_TRIES		8

/* TRACE_FLAG_HARDIRQ, _SOFTIRQ and _NMI: the hit only interrupted the task. */
#define IN_INTERRUPT		0x58

static u64 count_fds(const struct snapshot_events *events)
{
	u64 fds = OTHER_FDS;
	struct evsel *evsel;
	int list;

	snapshot_events__for_each(events, list, evsel) {
		const struct snapshot_evsel_info *info = snapshot_evsel_info(evsel);
		u64 cpus = perf_cpu_map__nr(evsel->core.cpus);
		u64 threads = perf_thread_map__nr(evsel->core.threads);

		/* Each ring has an owner too. Plain events share those of the first. */
		fds += cpus * threads;

		/* The kernel's timer of waits or of probes is told of each recorded thread. */
		if (list == SNAPSHOT_TIMED && (info->anywhere ? info->ends : info->probe))
			fds += perf_thread_map__nr(evlist__core(evsel->evlist)->threads);
		if (!evsel->core.idx || evsel->priv || evsel->needs_auxtrace_mmap)
			fds += perf_cpu_map__has_any_cpu(evsel->core.cpus) ? threads : cpus;
	}
	return fds;
}

int snapshot_events__reserve_fds(const struct snapshot_events *events)
{
	enum rlimit_action action = NO_CHANGE;
	u64 needed = count_fds(events);
	struct rlimit limit;
	int fd;

	rlimit__increase_nofile(&action);
	getrlimit(RLIMIT_NOFILE, &limit);
	if (limit.rlim_cur < needed) {
		const struct rlimit wanted = { needed, needed };

		if (setrlimit(RLIMIT_NOFILE, &wanted)) {
			pr_err("This takes %llu file descriptors, and the limit is %llu; raise it with 'ulimit -n %llu', or record whole CPUs with -a\n",
			       (unsigned long long)needed, (unsigned long long)limit.rlim_cur,
			       (unsigned long long)needed);
			return -EMFILE;
		}
	}

	/* To grow its table later would take a grace period, which a stuck CPU never ends. */
	fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, (int)min_t(u64, 2 * needed, limit.rlim_cur - 1));
	if (fd >= 0)
		close(fd);
	return 0;
}

/* Newer kernels refuse a kernel callchain even to an event that excludes the kernel. */
static bool drop_kernel_callchain(struct perf_event_attr *attr, int err)
{
	if (err != EACCES || !attr->exclude_kernel || attr->exclude_callchain_kernel ||
	    !(attr->sample_type & PERF_SAMPLE_CALLCHAIN))
		return false;

	attr->exclude_callchain_kernel = 1;
	return true;
}

/* After EINVAL perf takes every feature for missing, and would blame the backward ring. */
static void report_refusal(struct evsel *evsel, struct target *target, int err)
{
	char msg[BUFSIZ];

	if (err == EINVAL) {
		pr_err("The kernel finds '%s' invalid: check its terms and its period, and that it can be sampled%s; -vv shows what was asked\n",
		       evsel__name(evsel), target__has_cpu(target) ? "" : " without -a");
		return;
	}

	evsel__open_strerror(evsel, target, err, msg, sizeof(msg));
	ui__error("%s\n", msg);
}

/* An event on a whole CPU has a dummy thread map instead of its list's. */
static bool follows_threads(const struct evsel *evsel)
{
	return evsel->core.threads == evlist__core(evsel->evlist)->threads;
}

/*
 * A group's member is invalid if its thread has exited since the leader was opened,
 * or has swapped events with a child. perf would take that for an old kernel.
 */
static bool open_member(struct evsel *evsel, struct perf_thread_map *thread)
{
	const struct perf_missing_features missing = perf_missing_features;
	const struct perf_event_attr attr = evsel->core.attr;

	if (!evsel__open(evsel, evsel->core.cpus, thread))
		return true;

	perf_missing_features = missing;
	evsel->core.attr = attr;
	return false;
}

/*
 * Open the events that are still closed, for @thread alone if it is given. A thread that is gone is
 * not reported. With @retry, nor is a group member's failure, which gives -EAGAIN.
 */
static int open_list(struct evlist *evlist, struct target *target, struct perf_thread_map *thread,
		     bool retry)
{
	struct evsel *evsel;
	char msg[BUFSIZ];

	evlist__for_each_entry(evlist, evsel) {
		struct perf_thread_map *threads = evsel->core.threads;

		if (evsel->core.fd)
			continue;
		if (thread && follows_threads(evsel))
			threads = thread;

		evsel->supported = true;
		if (retry && !evsel__is_group_leader(evsel)) {
			if (open_member(evsel, threads))
				continue;
			return -EAGAIN;
		}

		while (evsel__open(evsel, evsel->core.cpus, threads) < 0) {
			int err = errno;

			if (err == ESRCH)
				return -ESRCH;

			if (evsel__fallback(evsel, target, err, msg, sizeof(msg))) {
				pr_debug("%s\n", msg);
			} else if ((err == EINVAL || err == EBADF) && evsel->weak_group &&
				   !evsel__is_group_leader(evsel)) {
				evsel = evlist__reset_weak_group(evlist, evsel, true);
			} else if (!drop_kernel_callchain(&evsel->core.attr, err)) {
				report_refusal(evsel, target, err);
				return -err;
			}
		}
	}
	return 0;
}

/* Move the descriptors that @evsel has for a single thread to a column of @all. */
static void collect_fds(struct evsel *evsel, struct xyarray *all, int column)
{
	for (int cpu = 0; cpu < xyarray__max_x(all); cpu++) {
		int *fd = xyarray__entry(all, cpu, column);

		*fd = *(int *)xyarray__entry(evsel->core.fd, cpu, 0);
	}
	perf_evsel__free_fd(&evsel->core);
}

/*
 * Open all events for one thread, then for the next, and drop those that have
 * exited. evsel__open() drops them too, but leaves dead descriptors in its tables.
 */
static int open_by_thread(struct evlist *evlist, struct target *target)
{
	struct xyarray **all = calloc(evlist__nr_entries(evlist), sizeof(*all));
	struct perf_thread_map *thread = perf_thread_map__new_dummy();
	struct perf_thread_map *threads = evlist__core(evlist)->threads;
	int done = 0, tries = 0, err = all && thread ? 0 : -ENOMEM;
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (err || !follows_threads(evsel))
			continue;

		all[evsel->core.idx] = xyarray__new(perf_cpu_map__nr(evsel->core.cpus),
						    perf_thread_map__nr(threads), sizeof(int));
		err = all[evsel->core.idx] ? 0 : -ENOMEM;
	}
	if (err)
		pr_err("No memory for the events of %d threads\n", perf_thread_map__nr(threads));

	while (!err && done < perf_thread_map__nr(threads)) {
		perf_thread_map__set_pid(thread, 0, perf_thread_map__pid(threads, done));
		err = open_list(evlist, target, thread, ++tries < GROUP_TRIES);
		evlist__for_each_entry(evlist, evsel) {
			if (all[evsel->core.idx] && err)
				perf_evsel__close(&evsel->core);
			else if (all[evsel->core.idx])
				collect_fds(evsel, all[evsel->core.idx], done);
		}
		if (err == -EAGAIN && tries < GROUP_TRIES) {
			err = 0;
			continue;
		}
		tries = 0;
		done += !err;
		if (err == -ESRCH && perf_thread_map__nr(threads) > 1)
			err = thread_map__remove(threads, done);
	}

	evlist__for_each_entry(evlist, evsel) {
		if (all && all[evsel->core.idx]) {
			evsel->core.fd = all[evsel->core.idx];
			evsel->core.fd->max_y = done;
		}
	}
	perf_thread_map__put(thread);
	free(all);
	return err;
}

static int store_ids(struct evlist *evlist, struct evsel *evsel)
{
	struct perf_cpu_map *all_cpus = evlist__core(evlist)->all_cpus;
	struct perf_cpu cpu;
	unsigned int idx;

	if (evsel__store_ids(evsel, evlist))
		return -ENOMEM;

	/* An AUX decoder finds its queue through the index, as evlist__mmap() numbers it. */
	perf_cpu_map__for_each_cpu(cpu, idx, evsel->core.cpus) {
		for (int thread = 0; thread < perf_thread_map__nr(evsel->core.threads); thread++) {
			struct perf_sample_id *sid = xyarray__entry(evsel->core.sample_id, idx,
								    thread);

			sid->cpu = cpu;
			sid->tid = perf_thread_map__pid(evsel->core.threads, thread);
			sid->idx = cpu.cpu < 0 ? thread : perf_cpu_map__idx(all_cpus, cpu);
		}
	}
	return 0;
}

static void trim_stacks(struct evsel *evsel)
{
	struct xyarray *fds = evsel->core.fd;

	for (int cpu = 0; cpu < xyarray__max_x(fds); cpu++) {
		for (int thread = 0; thread < xyarray__max_y(fds); thread++)
			snapshot_stack_copy__trim(evsel, *(int *)xyarray__entry(fds, cpu, thread));
	}
}

int snapshot_events__open(struct snapshot_events *events, enum snapshot_list list)
{
	struct evlist *evlist = events->lists[list];
	struct evsel *evsel;
	int err;

	if (evlist__empty(evlist))
		return 0;

	if (target__has_task(events->target) && evlist__first(evlist)->ignore_missing_thread)
		err = open_by_thread(evlist, events->target);
	else
		err = open_list(evlist, events->target, NULL, /*retry=*/false);

	evlist__for_each_entry(evlist, evsel) {
		/* The tracking event is in no file, so nothing needs its ids. */
		if (err || list == SNAPSHOT_TRACKING)
			break;

		trim_stacks(evsel);
		err = store_ids(evlist, evsel);
		if (err)
			pr_err("Cannot read the ids of %s: %m\n", evsel__name(evsel));
	}
	return err;
}

static void add_tids(struct intlist *tids, pid_t pid)
{
	struct perf_thread_map *threads = pid ? thread_map__new_by_pid(pid) : NULL;

	for (int i = 0; threads && i < perf_thread_map__nr(threads); i++)
		intlist__add(tids, perf_thread_map__pid(threads, i));
	perf_thread_map__put(threads);
}

/*
 * A filter that is false in our own threads. Left empty if that cannot be said. Each term
 * that is reached costs a hit some instructions, but our tids are close together.
 */
static void not_us(struct strbuf *filter, pid_t helper)
{
	struct intlist *tids = intlist__new(NULL);
	unsigned long previous = 0;
	struct int_node *node;

	/* common_pid is of the first pid namespace, so it may not match the tids that we see. */
	if (!tids || !snapshot_sees_host_pids())
		goto out;

	add_tids(tids, getpid());
	add_tids(tids, helper);
	if (intlist__empty(tids))
		goto out;

	strbuf_addf(filter, "common_pid > %lu || common_pid < %lu || common_flags & %d",
		    intlist__entry(tids, intlist__nr_entries(tids) - 1)->i,
		    intlist__first(tids)->i, IN_INTERRUPT);
	intlist__for_each_entry(node, tids) {
		if (previous && node->i > previous + 1)
			strbuf_addf(filter, " || (common_pid > %lu && common_pid < %lu)", previous,
				    node->i);
		previous = node->i;
	}
out:
	intlist__delete(tids);
}

/*
 * On whole CPUs, writing a snapshot would push history out of the rings. The
 * scheduler's events are left whole, since each is also about another task.
 */
static bool should_exclude_us(struct evsel *evsel)
{
	bool traces = evsel->core.attr.type == PERF_TYPE_TRACEPOINT ||
		      (snapshot_evsel_info(evsel)->probe && evsel->core.attr.uprobe_path);

	return traces && evsel->core.fd && !evsel->cgrp && !snapshot_evsel_info(evsel)->anywhere &&
	       !evsel__is_function_event(evsel) && !strstarts(evsel__name(evsel), "sched:");
}

int snapshot_events__ignore_us(const struct snapshot_events *events, int fd)
{
	return ioctl(fd, PERF_EVENT_IOC_IGNORE_PROCESS, getpid()) ||
	       (events->helper && ioctl(fd, PERF_EVENT_IOC_IGNORE_PROCESS, events->helper) &&
		errno != ESRCH) ? -errno : 0;
}

/* Where the kernel can do that, a hit costs far less than with the filter. */
static bool ignore_us(const struct snapshot_events *events, struct evsel *evsel)
{
	for (int cpu = 0; cpu < xyarray__max_x(evsel->core.fd); cpu++) {
		const int *fd = xyarray__entry(evsel->core.fd, cpu, 0);

		if (snapshot_events__ignore_us(events, *fd))
			return false;
	}
	return true;
}

static int exclude_us(const struct snapshot_events *events, struct evsel *evsel,
		      const struct strbuf *filter)
{
	struct snapshot_evsel_info *info = snapshot_evsel_info__findnew(evsel);

	if (!info)
		return -ENOMEM;

	info->ignores_us = ignore_us(events, evsel);
	info->excludes_us = info->ignores_us || filter->len;
	return !info->ignores_us && filter->len && evsel__append_tp_filter(evsel, filter->buf) ?
	       -ENOMEM : 0;
}

static int reword_filters(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		char *typed = evsel->filter;

		if (!typed || evsel->core.attr.type != PERF_TYPE_TRACEPOINT)
			continue;

		evsel->filter = snapshot_filter__reword(typed);
		free(typed);
		if (!evsel->filter)
			return -EINVAL;
	}
	return 0;
}

int snapshot_events__filter(struct snapshot_events *events, pid_t helper)
{
	struct strbuf filter = STRBUF_INIT;
	struct evsel *evsel;
	int list, err = 0;

	events->helper = helper;
	if (target__has_cpu(events->target))
		not_us(&filter, helper);

	for (list = 0; !err && list < SNAPSHOT_NR_LISTS; list++) {
		evlist__for_each_entry(events->lists[list], evsel) {
			if (!err && target__has_cpu(events->target) && should_exclude_us(evsel))
				err = exclude_us(events, evsel, &filter);
		}
		if (err)
			pr_err("No memory for the events' filters\n");
		err = err ?: reword_filters(events->lists[list]);
		if (!err && evlist__apply_filters(events->lists[list], &evsel, events->target)) {
			pr_err("--filter: %s does not take \"%s\": %m; its fields are in its format file in tracefs\n",
			       evsel__name(evsel), evsel->filter ?: "BPF");
			err = -EINVAL;
		}
	}
	strbuf_release(&filter);
	return err;
}

// SPDX-License-Identifier: GPL-2.0
/* Opening events anew, for a CPU that comes online or a cgroup that takes another's place. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <internal/xyarray.h>
#include <linux/netlink.h>
#include <linux/string.h>
#include <perf/cpumap.h>

#include <api/fs/fs.h>

#include "perf-sys.h"
#include "util/cgroup.h"
#include "util/cpumap.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/target.h"
#include "snapshot/events/open.h"
#include "snapshot/events/stack-copy.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/file/template.h"
#include "snapshot/history/sideband.h"
#include "snapshot/stall/stalls.h"
#include "snapshot/record/hotplug.h"
#include "snapshot/record/trigger-thread.h"

#define CPU_DEVICE	"@/devices/system/cpu/cpu"

/* A CPU runs tasks for a little while before its uevent is sent, and after its events die. */
#define UEVENT_LAG_NS	(50 * NSEC_PER_MSEC)

static bool on_whole_cpus(const struct snapshot_events *events, enum snapshot_list list,
			  const struct evsel *evsel)
{
	if (list == SNAPSHOT_TRACKING)
		return !evsel->core.attr.inherit;

	/* An uncore PMU moves its events to another CPU by itself. */
	return (target__has_cpu(events->target) || evsel->core.system_wide) &&
	       !evsel->core.requires_cpu && !evsel->needs_auxtrace_mmap;
}

/* Where @evsel's descriptor for @cpu is kept, or NULL. */
static int *fd_of(struct snapshot_hotplug *hotplug, struct evsel *evsel, int cpu)
{
	int idx = perf_cpu_map__idx(evsel->core.cpus, (struct perf_cpu){ cpu });

	if (idx >= 0)
		return xyarray__entry(evsel->core.fd, idx, 0);

	for (unsigned int i = 0; i < hotplug->nr_extras; i++) {
		if (hotplug->extras[i].evsel == evsel && hotplug->extras[i].cpu == cpu)
			return &hotplug->extras[i].fd;
	}
	return NULL;
}

/* An old descriptor's number is taken over, so that all who know it need not be told. */
static int install(struct snapshot_hotplug *hotplug, struct evsel *evsel, int cpu, int fd)
{
	int *old = fd_of(hotplug, evsel, cpu), ret;
	struct snapshot_extra *extras;

	if (old) {
		snapshot_template__closing(hotplug->template, *old);
		ret = dup3(fd, *old, O_CLOEXEC) < 0 ? -errno : *old;
		close(fd);
		return ret;
	}

	extras = reallocarray(hotplug->extras, hotplug->nr_extras + 1, sizeof(*extras));
	if (!extras) {
		close(fd);
		return -ENOMEM;
	}
	extras[hotplug->nr_extras++] = (struct snapshot_extra){ evsel, cpu, fd, evsel->disabled };
	hotplug->extras = extras;
	return fd;
}

static int add_ring(struct snapshot_hotplug *hotplug, struct snapshot_rings *rings,
		    const struct snapshot_place *place)
{
	struct snapshot_ring *ring = snapshot_rings__make(rings, place, READ_ONCE(rings->size));
	int err = 0;

	if (!ring)
		return -errno;

	if (rings->backward)
		err = snapshot_capture__add_ring(hotplug->ring_sizes->capture, ring);
	else if (rings == hotplug->ring_sizes->tracking)
		snapshot_sideband__add_ring(hotplug->sideband, ring);
	else
		snapshot_trigger_thread__add_ring(hotplug->triggers, rings, ring);
	if (err)
		snapshot_ring__delete(ring);
	return err;
}

/* Returns -ENXIO if @place has no ring yet. */
static int connect_to_ring(struct snapshot_hotplug *hotplug, struct snapshot_rings *rings,
			   const struct snapshot_place *place, const struct evsel *evsel, int fd)
{
	struct snapshot_capture *capture = hotplug->ring_sizes->capture;
	int err = snapshot_capture__attach(capture, rings, place, fd);

	/* On whole CPUs, the hits of tasks that are not recorded would freeze the rings too. */
	if (!err && rings == hotplug->ring_sizes->triggers &&
	    (target__has_cpu(hotplug->ring_sizes->events->target) ||
	     snapshot_evsel_info(evsel)->anywhere))
		err = capture->backend.ops->add_trigger(&capture->backend, evsel, fd);
	return err;
}

/* Give a new descriptor of @evsel its filter, its id and its ring. */
static int connect_event(struct snapshot_hotplug *hotplug, enum snapshot_list list,
			 struct evsel *evsel, int cpu, int fd)
{
	struct snapshot_rings *rings = snapshot_ring_sizes__rings(hotplug->ring_sizes, list, evsel);
	int group = snapshot_ring_sizes__group(hotplug->ring_sizes, evsel), err;
	const struct snapshot_place place = snapshot_place(group, cpu, -1);
	u64 id;

	if (ioctl(fd, PERF_EVENT_IOC_ID, &id) ||
	    (evsel->filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, evsel->filter)))
		return -errno;

	snapshot_stack_copy__trim(evsel, fd);
	err = list == SNAPSHOT_TRACKING ? 0 :
	      snapshot_template__add_id(hotplug->template, evsel, id);
	err = err ?: connect_to_ring(hotplug, rings, &place, evsel, fd);
	if (err == -ENXIO)
		err = add_ring(hotplug, rings, &place) ?:
		      connect_to_ring(hotplug, rings, &place, evsel, fd);
	if (!err && snapshot_evsel_info(evsel)->ignores_us)
		err = snapshot_events__ignore_us(hotplug->ring_sizes->events, fd);
	return err ?: snapshot_detector__bind(&hotplug->triggers->detector, evsel, fd) ?:
	       snapshot_stalls__connect(hotplug->stalls, evsel, cpu, fd);
}

/* The kernel lowers its limit when samples take too long, and then refuses a rate above it. */
static int open_event(struct perf_event_attr attr, const struct evsel *evsel, int cpu, int leader)
{
	int most;

	if (attr.freq && !sysctl__read_int("kernel/perf_event_max_sample_rate", &most) && most > 0)
		attr.sample_freq = min_t(u64, attr.sample_freq, most);
	return sys_perf_event_open(&attr, evsel->cgrp ? evsel->cgrp->fd : -1, cpu, leader,
				   evsel->open_flags);
}

static int reopen(struct snapshot_hotplug *hotplug, enum snapshot_list list, struct evsel *evsel,
		  int cpu)
{
	bool leads = evsel__is_group_leader(evsel);
	int *leader = leads ? NULL : fd_of(hotplug, evsel__leader(evsel), cpu);
	struct perf_event_attr attr = evsel->core.attr;
	int fd;

	/* A leader starts disabled, so that it is enabled only once its group has rings. */
	attr.disabled = !leader;
	fd = open_event(attr, evsel, cpu, leader ? *leader : -1);
	fd = fd < 0 ? -errno : install(hotplug, evsel, cpu, fd);
	return fd < 0 ? fd : connect_event(hotplug, list, evsel, cpu, fd);
}

int snapshot_hotplug__open_like(struct snapshot_hotplug *hotplug, struct evsel *evsel,
				struct perf_event_attr *attr, int cpu)
{
	int fd, err;

	if (hotplug->ring_sizes->events->target->cpu_list && !evsel->core.system_wide &&
	    !perf_cpu_map__has(evsel->core.cpus, (struct perf_cpu){ cpu }))
		return -ENODEV;

	fd = open_event(*attr, evsel, cpu, -1);
	if (fd < 0)
		return -errno;

	mutex_lock(&hotplug->lock);
	err = connect_event(hotplug, snapshot_evsel_info(evsel)->timed ? SNAPSHOT_TIMED :
								      SNAPSHOT_RECORDED,
			    evsel, cpu, fd);
	mutex_unlock(&hotplug->lock);
	if (err)
		close(fd);
	return err ?: fd;
}

void snapshot_hotplug__close(struct snapshot_hotplug *hotplug, int fd)
{
	mutex_lock(&hotplug->lock);
	snapshot_template__closing(hotplug->template, fd);
	mutex_unlock(&hotplug->lock);
	close(fd);
}

unsigned int snapshot_hotplug__nr_reopened(struct snapshot_hotplug *hotplug)
{
	unsigned int nr;

	mutex_lock(&hotplug->lock);
	nr = hotplug->nr_reopened;
	mutex_unlock(&hotplug->lock);
	return nr;
}

static bool wanted_on(struct snapshot_hotplug *hotplug, enum snapshot_list list,
		      struct evsel *evsel, int cpu, const struct cgroup *cgroup)
{
	const struct snapshot_events *events = hotplug->ring_sizes->events;

	return evsel->core.fd && !snapshot_evsel_info(evsel)->retired &&
	       on_whole_cpus(events, list, evsel) && (!cgroup || evsel->cgrp == cgroup) &&
	       (list == SNAPSHOT_TRACKING || !events->target->cpu_list ||
		evsel->core.system_wide || fd_of(hotplug, evsel, cpu));
}

/* The events of @cpu; with a @cgroup, only those that are in it. */
static int reopen_all(struct snapshot_hotplug *hotplug, int cpu, const struct cgroup *cgroup)
{
	struct snapshot_events *events = hotplug->ring_sizes->events;
	struct evsel *evsel;
	int list, err = 0;

	snapshot_events__for_each(events, list, evsel) {
		if (!err && wanted_on(hotplug, list, evsel, cpu, cgroup))
			err = reopen(hotplug, list, evsel, cpu);
	}

	snapshot_events__for_each(events, list, evsel) {
		if (!err && wanted_on(hotplug, list, evsel, cpu, cgroup) &&
		    evsel__is_group_leader(evsel) && !evsel->disabled)
			ioctl(*fd_of(hotplug, evsel, cpu), PERF_EVENT_IOC_ENABLE, 0);
	}
	return err;
}

int snapshot_hotplug__reopen_cgroup(struct snapshot_hotplug *hotplug, const struct cgroup *cgroup)
{
	const u64 since = snapshot_clock__now(hotplug->ring_sizes->capture->clock);
	int err = 0;

	mutex_lock(&hotplug->lock);
	hotplug->nr_reopened++;
	for (int cpu = 0; !err && cpu < cpu__max_cpu().cpu; cpu++) {
		err = reopen_all(hotplug, cpu, cgroup);
		err = err == -ENODEV ? 0 : err;
	}
	snapshot_detector__renew_cgroup(&hotplug->triggers->detector);

	/* A call may have begun on a CPU that was seen to, and ended on one that was not yet. */
	snapshot_trigger_thread__forget_calls(hotplug->triggers, since);
	mutex_unlock(&hotplug->lock);
	return err;
}

static void came_online(struct snapshot_hotplug *hotplug, int cpu, u64 since)
{
	struct snapshot_capture *capture = hotplug->ring_sizes->capture;
	struct snapshot_events *events = hotplug->ring_sizes->events;
	struct snapshot_loss hole = { SNAPSHOT_LOSS_OFFLINE, cpu, .from = since };
	int err;

	mutex_lock(&hotplug->lock);
	hotplug->nr_reopened++;
	err = reopen_all(hotplug, cpu, NULL);

	/* Calls that ended there meanwhile would seem to be still going on. */
	snapshot_trigger_thread__forget_calls(hotplug->triggers, since);
	mutex_unlock(&hotplug->lock);

	/* The events of tasks are on every CPU all along. */
	if (!target__has_cpu(events->target) && !hotplug->stalls)
		return;

	if (err)
		pr_warning("CPU %d came online, but cannot be recorded: %s\n", cpu, strerror(-err));
	else
		hole.to = snapshot_clock__now(capture->clock);

	snapshot_capture__note(capture, &hole);
	snapshot_sideband__resync(hotplug->sideband, since);
	pr_debug("snapshot: CPU %d is online\n", cpu);
}

/* The two clocks differ by the time spent suspended, which one reading gives between bounds. */
static bool has_resumed(struct snapshot_hotplug *hotplug)
{
	const s64 before = snapshot_read_clock(CLOCK_MONOTONIC);
	const s64 boot = snapshot_read_clock(CLOCK_BOOTTIME);
	const s64 after = snapshot_read_clock(CLOCK_MONOTONIC);
	const bool resumed = boot - after > hotplug->suspended_max;

	if (resumed || boot - before < hotplug->suspended_max)
		hotplug->suspended_max = boot - before;
	return resumed;
}

/* A suspend takes CPUs down and up again, and sends no uevent for either. */
static void reopen_cpus(struct snapshot_hotplug *hotplug, u64 since)
{
	struct perf_cpu_map *online = perf_cpu_map__new_online_cpus();
	struct perf_cpu cpu;
	unsigned int idx;

	perf_cpu_map__for_each_cpu(cpu, idx, online)
		came_online(hotplug, cpu.cpu, since);
	perf_cpu_map__put(online);
}

void snapshot_hotplug__process(struct snapshot_hotplug *hotplug)
{
	struct snapshot_capture *capture = hotplug->ring_sizes->capture;
	u64 since = hotplug->looked - min_t(u64, hotplug->looked, UEVENT_LAG_NS);
	char message[256];
	ssize_t len;

	if (hotplug->fd < 0)
		return;

	hotplug->looked = snapshot_clock__now(capture->clock);
	if (has_resumed(hotplug))
		reopen_cpus(hotplug, since);
	while ((len = recv(hotplug->fd, message, sizeof(message) - 1, 0)) > 0) {
		struct snapshot_loss hole = { SNAPSHOT_LOSS_OFFLINE, .from = since };
		const char *device;

		message[len] = '\0';
		device = strstr(message, CPU_DEVICE);
		if (!device)
			continue;

		hole.cpu = atoi(device + strlen(CPU_DEVICE));
		if (strstarts(message, "offline@") &&
		    target__has_cpu(hotplug->ring_sizes->events->target))
			snapshot_capture__note(capture, &hole);
		else if (strstarts(message, "online@"))
			came_online(hotplug, hole.cpu, since);
	}
}

void snapshot_hotplug__follow(struct snapshot_hotplug *hotplug)
{
	for (unsigned int i = 0; i < hotplug->nr_extras; i++) {
		struct snapshot_extra *extra = &hotplug->extras[i];

		if (extra->disabled != extra->evsel->disabled &&
		    evsel__is_group_leader(extra->evsel))
			ioctl(extra->fd, extra->disabled ? PERF_EVENT_IOC_ENABLE :
							   PERF_EVENT_IOC_DISABLE, 0);
		extra->disabled = extra->evsel->disabled;
	}
}

/* Releasing a probe takes a grace period, so the lock is not held for it. */
void snapshot_hotplug__retire(struct snapshot_hotplug *hotplug, struct evsel *evsel)
{
	int null = open("/dev/null", O_RDONLY | O_CLOEXEC), fd;
	struct xyarray *fds = evsel->core.fd;

	mutex_lock(&hotplug->lock);
	snapshot_evsel_info__findnew(evsel)->retired = true;
	for (unsigned int i = 0; i < hotplug->nr_extras; i++) {
		fd = hotplug->extras[i].fd;
		if (hotplug->extras[i].evsel != evsel)
			continue;

		mutex_unlock(&hotplug->lock);
		dup3(null, fd, O_CLOEXEC);
		mutex_lock(&hotplug->lock);
	}
	mutex_unlock(&hotplug->lock);

	for (int cpu = 0; cpu < xyarray__max_x(fds); cpu++) {
		for (int thread = 0; thread < xyarray__max_y(fds); thread++)
			dup3(null, *(int *)xyarray__entry(fds, cpu, thread), O_CLOEXEC);
	}
	close(null);
}

static bool is_in_group(const struct evsel *evsel, unsigned int group)
{
	return snapshot_evsel_info(evsel)->role && snapshot_evsel_info(evsel)->group == group;
}

static void *close_all(void *arg)
{
	for (int *fd = arg; *fd >= 0; fd++)
		close(*fd);
	free(arg);
	return NULL;
}

/* The last user of a tracepoint waits for grace periods, so a thread of its own lets that go. */
static void close_group(struct snapshot_hotplug *hotplug, struct evlist *evlist, unsigned int group)
{
	int *last = calloc(evlist__nr_entries(evlist) + 1, sizeof(*last)), nr = 0;
	struct evsel *evsel;
	pthread_t thread;

	evlist__for_each_entry(evlist, evsel) {
		if (!last || !is_in_group(evsel, group))
			continue;

		last[nr] = fcntl(*(int *)xyarray__entry(evsel->core.fd, 0, 0), F_DUPFD_CLOEXEC, 0);
		nr += last[nr] >= 0;
		mutex_lock(&hotplug->lock);
		for (int cpu = 0; cpu < cpu__max_cpu().cpu; cpu++) {
			if (fd_of(hotplug, evsel, cpu))
				snapshot_template__closing(hotplug->template,
							   *fd_of(hotplug, evsel, cpu));
		}
		mutex_unlock(&hotplug->lock);
		snapshot_hotplug__retire(hotplug, evsel);
	}
	if (!last)
		return;

	last[nr] = -1;
	if (pthread_create(&thread, NULL, close_all, last))
		close_all(last);
	else
		pthread_detach(thread);
}

/* A CPU that is offline gets its event when it comes back. */
static void reopen_group(struct snapshot_hotplug *hotplug, struct evlist *evlist,
			 unsigned int group)
{
	struct evsel *evsel;

	mutex_lock(&hotplug->lock);
	evlist__for_each_entry(evlist, evsel) {
		if (!is_in_group(evsel, group) || !snapshot_evsel_info(evsel)->retired)
			continue;

		snapshot_evsel_info__findnew(evsel)->retired = false;
		for (int cpu = 0; cpu < cpu__max_cpu().cpu; cpu++) {
			if (!reopen(hotplug, SNAPSHOT_RECORDED, evsel, cpu))
				ioctl(*fd_of(hotplug, evsel, cpu), PERF_EVENT_IOC_ENABLE, 0);
		}
		evsel->disabled = false;
	}
	mutex_unlock(&hotplug->lock);
}

void snapshot_hotplug__close_group(void *arg, unsigned int group, bool close)
{
	struct snapshot_hotplug *hotplug = arg;

	(close ? close_group : reopen_group)(hotplug,
					     hotplug->ring_sizes->events->lists[SNAPSHOT_RECORDED],
					     group);
}

/* A deploy, too, brings events of whole CPUs. */
static bool may_use_whole_cpus(const struct snapshot_events *events)
{
	struct evsel *evsel;
	int list;

	snapshot_events__for_each(events, list, evsel) {
		if (snapshot_evsel_info(evsel)->anywhere || snapshot_evsel_info(evsel)->probe)
			return true;
	}
	return target__has_cpu(events->target);
}

void snapshot_hotplug__start(struct snapshot_hotplug *hotplug)
{
	const struct sockaddr_nl kernel = { .nl_family = AF_NETLINK, .nl_groups = 1 };

	hotplug->looked = snapshot_clock__now(hotplug->ring_sizes->capture->clock);
	hotplug->suspended_max = INT64_MAX;
	has_resumed(hotplug);
	hotplug->fd = -1;
	snapshot_mutex__init(&hotplug->lock);
	if (!may_use_whole_cpus(hotplug->ring_sizes->events))
		return;

	hotplug->fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK,
			     NETLINK_KOBJECT_UEVENT);
	if (hotplug->fd < 0 || bind(hotplug->fd, (const void *)&kernel, sizeof(kernel)))
		pr_warning("A CPU that comes online will not be recorded: no uevents: %m\n");
}

void snapshot_hotplug__exit(struct snapshot_hotplug *hotplug)
{
	if (!hotplug->ring_sizes)
		return;

	if (hotplug->fd >= 0)
		close(hotplug->fd);
	for (unsigned int i = 0; i < hotplug->nr_extras; i++)
		close(hotplug->extras[i].fd);
	free(hotplug->extras);
	mutex_destroy(&hotplug->lock);
}

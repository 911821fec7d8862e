// SPDX-License-Identifier: GPL-2.0
/*
 * Stopping a trace unit at a trigger with attr.aux_pause.
 *
 * Each trigger gets a twin, without a ring, in the unit's group. Only another
 * event in that group can end a pause, so there is also a timer that is set to
 * fire once. That takes PERF_EVENT_IOC_REFRESH, which inherited events lack: the
 * unit of a child that slept would stay paused for good. Those are left to the
 * watcher, like units that cannot pause, and like the other CPUs and threads.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <internal/xyarray.h>
#include <linux/bits.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include <perf/cpumap.h>
#include <perf/threadmap.h>

#include "perf-sys.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/target.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/trigger/trigger.h"
#include "snapshot/capture/aux-pause.h"

#define RESUME_AFTER_NS	(20 * NSEC_PER_USEC)

/* The word of bits after aux_sample_size. The tools' copy of the header has no name for it. */
struct aux_action {
	u32 start_paused:1, pause:1, resume:1, reserved:29;
};

struct site {
	pid_t tid;
	int cpu, leader;
};

static int add(struct snapshot_aux_pause *pause, struct perf_event_attr *attr,
	       const struct site *site, const char *filter, u64 trigger)
{
	const struct aux_action action = { .pause = !!trigger, .resume = !trigger };
	struct snapshot_aux_pause_event *events;
	int fd;

	events = reallocarray(pause->events, pause->nr + 1, sizeof(*events));
	if (!events)
		return -ENOMEM;
	pause->events = events;

	/* A twin has no ring, so it is to produce no records. */
	attr->sample_type = 0;
	attr->inherit = 0;
	attr->task = 0;
	attr->enable_on_exec = 0;
	attr->disabled = !trigger;
	memcpy((void *)attr + offsetof(struct perf_event_attr, aux_sample_size) + sizeof(u32),
	       &action, sizeof(action));
	fd = sys_perf_event_open(attr, site->tid, site->cpu, site->leader, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return -errno;

	events[pause->nr++] = (struct snapshot_aux_pause_event){ fd, trigger };
	pause->twinned |= trigger;
	pause->enabled |= trigger;
	return filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter) ? -errno : 0;
}

static int add_group(struct snapshot_aux_pause *pause, struct evlist *evlist,
		     const struct site *site)
{
	struct perf_event_attr attr, timer = {
		.size = sizeof(timer),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = RESUME_AFTER_NS,
	};
	struct evsel *evsel;
	int err = 0;

	evlist__for_each_entry(evlist, evsel) {
		const struct snapshot_trigger *trigger = snapshot_evsel_info(evsel)->trigger;

		if (err || !trigger)
			continue;

		/* A twin that counts up to a period would not fire along with its trigger. */
		attr = evsel->core.attr;
		timer.exclude_kernel = attr.exclude_kernel;
		if (attr.freq || attr.sample_period != 1 || evsel->cgrp)
			return -EOPNOTSUPP;
		err = add(pause, &attr, site, evsel->filter, BIT_ULL(trigger->index));
	}
	return err ?: add(pause, &timer, site, NULL, /*trigger=*/0);
}

static int add_groups(struct snapshot_aux_pause *pause, struct evlist *evlist, struct evsel *unit)
{
	struct perf_cpu cpu;
	unsigned int idx;
	int err = 0;

	perf_cpu_map__for_each_cpu(cpu, idx, unit->core.cpus) {
		for (int thread = 0; thread < perf_thread_map__nr(unit->core.threads); thread++) {
			const struct site site = {
				perf_thread_map__pid(unit->core.threads, thread), cpu.cpu,
				*(int *)xyarray__entry(unit->core.fd, idx, thread),
			};

			err = err ?: add_group(pause, evlist, &site);
		}
	}
	return err;
}

void snapshot_aux_pause__open(struct snapshot_aux_pause *pause, struct evlist *evlist,
			      struct target *target)
{
	bool triggers = false;
	struct evsel *unit;
	int err = 0;

	evlist__for_each_entry(evlist, unit)
		triggers |= !!snapshot_evsel_info(unit)->trigger;

	evlist__for_each_entry(evlist, unit) {
		if (!triggers || !unit->needs_auxtrace_mmap || err)
			continue;

		if (unit->core.attr.inherit && !target__has_cpu(target))
			err = -EOPNOTSUPP;
		else
			err = add_groups(pause, evlist, unit);
	}
	if (err) {
		pr_debug("snapshot: no aux_pause (%s); the trigger thread stops the unit\n",
			 strerror(-err));
		snapshot_aux_pause__close(pause);
	}
}

void snapshot_aux_pause__close(struct snapshot_aux_pause *pause)
{
	while (pause->nr)
		close(pause->events[--pause->nr].fd);
	zfree(&pause->events);
	*pause = (struct snapshot_aux_pause){};
}

void snapshot_aux_pause__drop(struct snapshot_aux_pause *pause, u64 triggers)
{
	for (unsigned int i = pause->nr; i--;) {
		if (pause->events[i].trigger & triggers) {
			close(pause->events[i].fd);
			pause->events[i] = pause->events[--pause->nr];
		}
	}
	pause->twinned &= ~triggers;
}

bool snapshot_aux_pause__due(const struct snapshot_aux_pause *pause, u64 sampled)
{
	return (sampled & pause->enabled) || (pause->twinned & ~pause->muted & ~pause->enabled);
}

void snapshot_aux_pause__resume(struct snapshot_aux_pause *pause)
{
	const u64 wanted = pause->twinned & ~pause->muted;

	for (unsigned int i = 0; i < pause->nr; i++) {
		const struct snapshot_aux_pause_event *event = &pause->events[i];

		if (!event->trigger)
			ioctl(event->fd, PERF_EVENT_IOC_REFRESH, 1);
		else if (event->trigger & wanted & ~pause->enabled)
			ioctl(event->fd, PERF_EVENT_IOC_ENABLE, 0);
		else if (event->trigger & ~wanted & pause->enabled)
			ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0);
	}
	pause->enabled = wanted;
}

// SPDX-License-Identifier: GPL-2.0
/* The recorder's main thread: what wakes it, and how it ends. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/record.h"
#include "util/time-utils.h"
#include "snapshot/base/units.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/trigger/trigger.h"
#include "snapshot/stall/rate-limit.h"
#include "snapshot/record/cgroup-follow.h"
#include "snapshot/record/requests.h"

/* Often enough to reach the files of a process that lives for a second. */
#define TICK_NS		(250 * NSEC_PER_MSEC)
#define SYNC_NS		(10ULL * NSEC_PER_SEC)
#define SHARE_NS	(2ULL * NSEC_PER_SEC)

#define SAME_STOP_NS	(100 * NSEC_PER_MSEC)
#define END_STEP_NS	(20 * NSEC_PER_MSEC)

/* Commands that are read at the end; a client could go on sending for ever. */
#define CONTROL_QUEUE_MAX	10000

enum source {
	SOURCE_SIGNAL,
	SOURCE_WAKE,
	SOURCE_SIDEBAND,
	SOURCE_AUX,
	SOURCE_TARGET,
	SOURCE_SOCKET,
	SOURCE_HOTPLUG,
	SOURCE_HOLDER,
	SOURCE_CGROUPS,
	SOURCE_WATCHERS,
	NR_SOURCES,
};

struct loop {
	struct snapshot_recorder *rec;
	struct snapshot_requests requests;
	int first_source;	/* in the evlist's pollfd array, after --control and -D */
	struct snapshot_cgroups cgroups;
	u64 next_tick, next_share, next_sync, enable_at;
	unsigned int stops;	/* times that we were told to */
	u64 ending;		/* since when */
	bool insisted;		/* on stopping, since then */
	u64 paused;		/* since when the events are disabled, or 0 */
	bool warned_short;
};

static int add_sources(struct loop *loop)
{
	struct snapshot_recorder *rec = loop->rec;
	struct evlist *evlist = rec->evlist;
	struct fdarray *pollfd = &evlist__core(evlist)->pollfd;
	const int fds[NR_SOURCES] = {
		[SOURCE_SIGNAL]	  = rec->signal_fd,
		[SOURCE_WAKE]	  = rec->wake_fd,
		[SOURCE_SIDEBAND] = rec->sideband.rings.poll_fd,
		[SOURCE_AUX]	  = rec->capture.aux.rings.poll_fd,
		[SOURCE_TARGET]	  = rec->target.poll_fd,
		[SOURCE_SOCKET]	  = rec->server.poll_fd,
		[SOURCE_HOTPLUG]  = rec->hotplug.fd,
		[SOURCE_HOLDER]	  = rec->registry.holder.sock,
		[SOURCE_CGROUPS]  = loop->cgroups.fd,
		[SOURCE_WATCHERS] = rec->added.poll_fd,
	};

	if (evlist__initialize_ctlfd(evlist, rec->opts->ctl_fd, rec->opts->ctl_fd_ack))
		return -ENOMEM;

	loop->first_source = pollfd->nr;
	for (int i = 0; i < NR_SOURCES; i++) {
		if (fdarray__add(pollfd, fds[i], POLLIN, fdarray_flag__default) < 0)
			return -ENOMEM;
	}
	return 0;
}

static bool ready(const struct loop *loop, enum source source)
{
	return evlist__core(loop->rec->evlist)->pollfd.entries[loop->first_source + source].revents;
}

/* Signals that come together count as one, since timeout(1) also signals its process group. */
static void note_stop(struct loop *loop)
{
	loop->stops++;
	loop->insisted |= loop->ending && rdclock() > loop->ending + SAME_STOP_NS;
}

static void read_signals(struct loop *loop)
{
	struct signalfd_siginfo info;

	while (read(loop->rec->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGUSR2)
			snapshot_requests__add(&loop->requests, SNAPSHOT_CAUSE_SIGNAL, NULL);
		else if (info.ssi_signo == SIGINT || info.ssi_signo == SIGTERM ||
			 info.ssi_signo == SIGHUP)
			note_stop(loop);
		else
			snapshot_target__signal(&loop->rec->target, &info);
	}
}

static struct pollfd *control_pollfd(struct evlist *evlist)
{
	return &evlist__core(evlist)->pollfd.entries[evlist__ctl_fd_pos(evlist)];
}

/* A pipe can hang up with commands still in it, and upstream's code would drop them. */
static void read_control(struct loop *loop)
{
	struct evlist *evlist = loop->rec->evlist;
	enum evlist_ctl_cmd cmd = EVLIST_CTL_CMD_UNSUPPORTED;
	struct pollfd *control;
	int unread;

	if (!evlist__ctlfd_initialized(evlist))
		return;

	control = control_pollfd(evlist);
	if ((control->revents & POLLIN) && !ioctl(control->fd, FIONREAD, &unread) && unread)
		control->revents = POLLIN;
	if (evlist__ctlfd_process(evlist, &cmd) <= 0)
		return;

	if (cmd == EVLIST_CTL_CMD_SNAPSHOT)
		snapshot_requests__add(&loop->requests, SNAPSHOT_CAUSE_CONTROL, NULL);
	loop->stops += cmd == EVLIST_CTL_CMD_STOP;
}

static void read_queued_control(struct loop *loop)
{
	struct evlist *evlist = loop->rec->evlist;

	for (int i = 0; i < CONTROL_QUEUE_MAX && evlist__ctlfd_initialized(evlist); i++) {
		if (snapshot_poll(control_pollfd(evlist), 1, 0) <= 0)
			return;
		read_control(loop);
	}
}

/* Enable and disable the events as -D asks. */
static void run_timers(struct loop *loop, u64 now)
{
	struct evlist *evlist = loop->rec->evlist;

	if (now >= loop->enable_at) {
		loop->enable_at = UINT64_MAX;
		if (loop->rec->opts->target.initial_delay > 0) {
			evlist__enable(evlist);
			pr_info(EVLIST_ENABLED_MSG);
		}
		event_enable_timer__start(evlist__event_enable_timer(evlist));
	}
	loop->stops += event_enable_timer__process(evlist__event_enable_timer(evlist)) > 0;
}

/* Record as a loss the time for which --control or -D keeps the events disabled. */
static void note_pause(struct loop *loop)
{
	struct snapshot_recorder *rec = loop->rec;
	struct snapshot_loss pause = { SNAPSHOT_LOSS_PAUSE, -1, .from = loop->paused };
	bool paused = true, any = false;
	struct evsel *evsel;

	evlist__for_each_entry(rec->evlist, evsel) {
		if (!snapshot_evsel__is_recorded(evsel))
			continue;

		any = true;
		paused &= evsel__leader(evsel)->disabled;
	}
	if (!any || paused == !!loop->paused)
		return;

	*(paused ? &pause.from : &pause.to) = snapshot_clock__now(&rec->clock);
	loop->paused = paused ? pause.from : 0;
	snapshot_capture__note(&rec->capture, &pause);
}

static void note_end(struct loop *loop, pid_t pid, const char *detail)
{
	struct snapshot_recorder *rec = loop->rec;
	const u64 now = snapshot_clock__now(&rec->clock);

	/* Its trigger may have fired a moment ago, and the trigger thread be yet to hear of it. */
	if (snapshot_target__ended(&rec->target))
		snapshot_trigger_thread__stop(&rec->triggers);
	snapshot_added_triggers__step(&rec->added);
	if (!snapshot_trigger_thread__covers(&rec->triggers, pid, now) &&
	    !(rec->added.last_fired && now < rec->added.last_fired + rec->options->after))
		snapshot_requests__add(&loop->requests, SNAPSHOT_CAUSE_EXIT, detail);
}

static void look_for_dead(struct loop *loop)
{
	char detail[48];
	pid_t pid;

	while ((pid = snapshot_target__next_dead(&loop->rec->target))) {
		scnprintf(detail, sizeof(detail), "of %d", pid);
		note_end(loop, pid, detail);
	}
}

static void warn_if_short(struct loop *loop, u64 held)
{
	const struct snapshot_options *options = loop->rec->options;
	const struct snapshot_trigger *trigger;

	/* The resizer says so itself if it cannot hold the window. */
	held = options->window ?: held;
	list_for_each_entry(trigger, &options->triggers, node) {
		if (loop->warned_short || held >= trigger->threshold)
			continue;

		loop->warned_short = true;
		pr_warning("The rings hold %s, so a snapshot on '%s' will lack the start of the call; give --snapshot-window %s\n",
			   snapshot_time_text(held).s, trigger->text,
			   snapshot_time_text(2 * trigger->threshold).s);
	}
}

static void tick(struct loop *loop, u64 now)
{
	struct snapshot_recorder *rec = loop->rec;
	bool behind = snapshot_trigger_thread__behind(&rec->triggers);
	u64 held, oldest = snapshot_capture__oldest(&rec->capture, &held);

	loop->next_tick = now + TICK_NS;
	snapshot_hotplug__process(&rec->hotplug);
	snapshot_cgroups__follow(&loop->cgroups, &rec->hotplug);
	/* An unread trigger may need older task history, so none is folded until it is read. */
	snapshot_sideband__drain(&rec->sideband, behind ? 0 : oldest);
	if (!rec->options->stalls)
		warn_if_short(loop, held);
	snapshot_unwinder__revive(&rec->unwinder);
	snapshot_stalls__tick(rec->stalls, (struct snapshot_group_closer){
		snapshot_hotplug__close_group, &rec->hotplug,
	});
	look_for_dead(loop);
	snapshot_requests__watch_writer(&loop->requests);

	/* That reads /proc, and what it finds changes slowly. */
	if (now >= loop->next_share && snapshot_writer__idle(&rec->writer)) {
		loop->next_share = now + SHARE_NS;
		snapshot_recorder__share_memory(rec);
	}

	if (!rec->clock.use_clockid && now >= loop->next_sync) {
		loop->next_sync = now + SYNC_NS;
		snapshot_clock__sync(&rec->clock);
	}
}

static void drain(struct loop *loop)
{
	struct snapshot_recorder *rec = loop->rec;

	snapshot_rings__woken(&rec->sideband.rings);
	snapshot_rings__woken(&rec->capture.aux.rings);
	snapshot_sideband__drain(&rec->sideband, 0);
}

static bool is_over(const struct loop *loop)
{
	return loop->stops || snapshot_target__ended(&loop->rec->target);
}

/* Requests come before the chores, so that their capture waits for nothing. */
static void step(struct loop *loop, u64 *next)
{
	struct snapshot_recorder *rec = loop->rec;
	struct fdarray *fds = &evlist__core(rec->evlist)->pollfd;
	u64 now = snapshot_clock__now(&rec->clock);

	*next = min(*next, loop->next_tick);
	*next = min(*next, loop->enable_at);
	snapshot_poll(fds->entries, fds->nr, *next > now ? min_t(u64, *next - now, TICK_NS) : 0);

	if (ready(loop, SOURCE_SIGNAL))
		read_signals(loop);
	snapshot_added_triggers__step(&rec->added);
	read_control(loop);
	note_pause(loop);
	if (ready(loop, SOURCE_SOCKET))
		snapshot_requests__read_socket(&loop->requests);
	if (ready(loop, SOURCE_WAKE) && snapshot_sleep(rec->wake_fd, 0))
		snapshot_requests__collect(&loop->requests);
	if (ready(loop, SOURCE_HOTPLUG))
		snapshot_hotplug__process(&rec->hotplug);
	if (ready(loop, SOURCE_CGROUPS))
		snapshot_cgroups__follow(&loop->cgroups, &rec->hotplug);
	if (ready(loop, SOURCE_TARGET))
		look_for_dead(loop);
	if (is_over(loop))
		return;

	*next = snapshot_requests__serve(&loop->requests, false);
	snapshot_chunks__step(&rec->chunks);
	now = snapshot_clock__now(&rec->clock);
	run_timers(loop, now);
	note_pause(loop);
	snapshot_hotplug__follow(&rec->hotplug);
	if (ready(loop, SOURCE_HOLDER))
		snapshot_registry__poll(&rec->registry);
	if (ready(loop, SOURCE_SIDEBAND) || ready(loop, SOURCE_AUX))
		drain(loop);
	if (loop->next_tick - now > TICK_NS || now >= loop->next_tick)
		tick(loop, now);
	snapshot_journal__step(&rec->journal);

	/* What the tick found is not to wait for the next. */
	if (loop->requests.pending.urgent && !loop->requests.snapshot)
		*next = now;
}

/* After @patience, say what is awaited, and give up if told to stop again. */
static void await(struct loop *loop, u64 patience, bool (*busy)(struct loop *), const char *what)
{
	struct snapshot_recorder *rec = loop->rec;
	struct pollfd fds[] = {
		{ rec->signal_fd, POLLIN, 0 },
		{ rec->wake_fd, POLLIN, 0 },
		{ rec->registry.holder.sock, POLLIN, 0 },
	};
	u64 speak_at = rdclock() + patience;
	enum snapshot_cause pending;
	bool said = false;

	while (!rec->abandoned && busy(loop)) {
		if (!said && rdclock() > speak_at) {
			pr_warning("[ perf record: waiting for %s; signal again to end now ]\n",
				   what);
			said = true;
		}
		rec->abandoned = said && loop->insisted;

		/* A SIGUSR2 is too late by now. */
		pending = loop->requests.pending.cause;
		snapshot_poll(fds, ARRAY_SIZE(fds), END_STEP_NS);
		snapshot_sleep(rec->wake_fd, 0);
		read_signals(loop);
		loop->requests.pending.cause = pending;
		if (fds[2].revents)
			snapshot_registry__poll(&rec->registry);
	}
}

static bool writing(struct loop *loop)
{
	snapshot_requests__collect(&loop->requests);
	snapshot_requests__serve(&loop->requests, true);
	snapshot_requests__watch_writer(&loop->requests);
	return !snapshot_writer__idle(&loop->rec->writer);
}

static bool watching(struct loop *loop)
{
	snapshot_added_triggers__step(&loop->rec->added);
	return !list_empty(&loop->rec->added.list);
}

static bool storing(struct loop *loop)
{
	snapshot_requests__collect(&loop->requests);
	snapshot_chunks__step(&loop->rec->chunks);
	return snapshot_chunks__busy(&loop->rec->chunks);
}

static bool saving(struct loop *loop)
{
	return snapshot_registry__saving(&loop->rec->registry) == SNAPSHOT_SAVING;
}

static bool running_exec(struct loop *loop)
{
	return snapshot_exec__due(&loop->rec->exec);
}

static void say_what_is_left(struct snapshot_recorder *rec)
{
	if (!snapshot_writer__idle(&rec->writer))
		pr_warning("[ perf record: ending without the last snapshot ]\n");
	if (rec->options->exec && snapshot_exec__due(&rec->exec))
		pr_warning("[ perf record: --snapshot-exec has not finished %u of the snapshots ]\n",
			   snapshot_exec__due(&rec->exec));
	if (snapshot_registry__saving(&rec->registry))
		pr_warning("[ perf record: perf-files goes on saving symbols, and may be waiting for a file system that hangs ]\n");
}

static void finish_requests(struct loop *loop)
{
	await(loop, NSEC_PER_SEC, writing, "a snapshot to be written");
}

static void note_failure(struct loop *loop)
{
	const struct snapshot_target *target = &loop->rec->target;
	char detail[48];

	if (WIFSIGNALED(target->status))
		scnprintf(detail, sizeof(detail), "of the workload, by signal %d",
			  WTERMSIG(target->status));
	else
		scnprintf(detail, sizeof(detail), "of the workload, with status %d",
			  WEXITSTATUS(target->status));
	note_end(loop, target->workload, detail);
}

/* Returns whether the last snapshot, if one was due, has been written. */
static bool take_last(struct loop *loop)
{
	struct snapshot_recorder *rec = loop->rec;
	struct snapshot_requests *requests = &loop->requests;

	/* Nothing more is to push history out while earlier snapshots are finished. */
	evlist__disable(rec->evlist);
	snapshot_hotplug__follow(&rec->hotplug);
	snapshot_trigger_thread__stop(&rec->triggers);
	snapshot_added_triggers__end(&rec->added);
	await(loop, 2 * NSEC_PER_SEC, watching, "the added triggers to be removed");

	if (!loop->stops && rec->target.status)
		note_failure(loop);
	if (rec->options->on_exit)
		snapshot_requests__add(requests, SNAPSHOT_CAUSE_EXIT, NULL);
	requests->last_failed = false;
	finish_requests(loop);

	snapshot_chunks__end(&rec->chunks);
	await(loop, NSEC_PER_SEC, storing, "the history to be written");

	/*
	 * A run that has written nothing takes a snapshot at its end, so that it leaves a file. For
	 * one without a workload, as a service is, a history will do.
	 */
	if (!requests->nr_written && !requests->last_failed && !rec->abandoned &&
	    (!rec->chunks.rec || rec->chunks.err || rec->target.workload)) {
		snapshot_requests__add(requests, SNAPSHOT_CAUSE_EXIT, NULL);
		finish_requests(loop);
	}
	if (rec->triggers.suppressed && !quiet)
		fprintf(debug_file(),
			"[ perf record: %llu triggers were suppressed since the last snapshot ]\n",
			(unsigned long long)rec->triggers.suppressed);
	return !requests->last_failed && !rec->abandoned;
}

/* As upstream does, end the workload and wait; but being told to stop again kills it. */
static void end_workload(struct loop *loop)
{
	struct snapshot_target *target = &loop->rec->target;
	struct pollfd signals = { loop->rec->signal_fd, POLLIN, 0 };
	unsigned int stops;

	read_signals(loop);
	stops = loop->stops;
	if (target->workload && !target->reaped)
		kill(target->workload, SIGTERM);
	while (target->workload && !target->reaped) {
		snapshot_poll(&signals, 1, SNAPSHOT_FOREVER);
		read_signals(loop);
		if (loop->stops > stops && !target->reaped)
			kill(target->workload, SIGKILL);
	}
}

int snapshot_recorder__loop(struct snapshot_recorder *rec, int *signo)
{
	struct snapshot_target *target = &rec->target;
	int delay = rec->opts->target.initial_delay;
	struct loop loop = { .rec = rec, .enable_at = rec->started };
	bool written = false, own_end;
	u64 next = 0;

	snapshot_requests__init(&loop.requests, rec);
	snapshot_cgroups__init(&loop.cgroups, &rec->hotplug);
	if (delay)
		pr_info(EVLIST_DISABLED_MSG);
	if (delay > 0)
		loop.enable_at += (u64)delay * NSEC_PER_MSEC;

	note_pause(&loop);
	if (add_sources(&loop)) {
		pr_err("No memory to wait for requests with; stopping\n");
		loop.stops++;
	}
	while (!is_over(&loop))
		step(&loop, &next);

	/* A request that has been sent by now is served. */
	snapshot_notify("STOPPING=1");
	loop.ending = rdclock();
	read_signals(&loop);
	own_end = target->reaped && !loop.stops;
	read_queued_control(&loop);
	snapshot_requests__read_socket(&loop.requests);
	snapshot_server__stop(&rec->server);

	if (target->exec_errno) {
		pr_err("Cannot run '%s': %s\n", target->command, strerror(target->exec_errno));
		finish_requests(&loop);
	} else {
		written = take_last(&loop);
	}
	snapshot_requests__exit(&loop.requests);
	snapshot_chunks__exit(&rec->chunks);
	snapshot_cgroups__exit(&loop.cgroups);
	end_workload(&loop);
	await(&loop, NSEC_PER_SEC, saving, "symbols to be saved");
	if (rec->options->exec)
		await(&loop, 2 * SAME_STOP_NS, running_exec, "--snapshot-exec");
	else
		await(&loop, NSEC_PER_SEC, running_exec, "perf snapshot why");
	say_what_is_left(rec);

	if (own_end && !target->exec_errno && WIFSIGNALED(target->status))
		*signo = WTERMSIG(target->status);
	return own_end && WEXITSTATUS(target->status) ? WEXITSTATUS(target->status) : !written;
}

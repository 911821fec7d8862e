// SPDX-License-Identifier: GPL-2.0
/* A watcher's main thread, and what it tells its owner. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "util/evlist.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "util/time-utils.h"
#include "snapshot/base/message.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/events/synthetic-evsel.h"
#include "snapshot/record/cgroup-follow.h"
#include "snapshot/record/recorder.h"
#include "snapshot/record/watcher.h"

#define TICK_NS		(250 * NSEC_PER_MSEC)

void snapshot_watcher__find_owner(struct snapshot_owner *owner)
{
	if (sscanf(getenv(SNAPSHOT_WATCHER_VARIABLE) ?: "", "%d %d %d %d", &owner->pid,
		   &owner->holder, &owner->unwinder, &owner->stalls) == 4)
		prctl(PR_SET_NAME, "perf-watcher");
	else
		*owner = (struct snapshot_owner){ };
}

/* The registers and the copy of the stack lie side by side, as they do in the victim's sample. */
static int add_copy(struct strbuf *out, union perf_event *event, const struct perf_sample *sample)
{
	const struct regs_dump *regs = sample->user_regs;
	const char *copy = (char *)event + sample->user_stack.offset, *first;

	if (!regs || !regs->abi || !sample->user_stack.size)
		return 0;

	first = (const char *)(regs->regs - 1);
	return strbuf_add(out, first, copy + *(const u64 *)copy + 2 * sizeof(u64) - first);
}

static int convert(struct strbuf *out, union perf_event *event, const struct perf_sample *sample,
		   u64 id)
{
	const struct snapshot_victim_sample start = {
		.header = { PERF_RECORD_SAMPLE, event->header.misc, 0 },
		.id = id,
		.start = { sample->ip, sample->pid, sample->tid, sample->time },
		.cpu = sample->cpu,
		.period = 1,
		.nr = sample->callchain->nr,
	};
	int err = strbuf_add(out, &start, sizeof(start)) ?:
		  strbuf_add(out, sample->callchain->ips, start.nr * sizeof(u64)) ?:
		  add_copy(out, event, sample);

	if (err || out->len > USHRT_MAX)
		strbuf_release(out);
	else
		((struct perf_event_header *)out->buf)->size = out->len;
	return err;
}

int snapshot_watcher__keep_stack(struct snapshot *snapshot, const struct snapshot_hit *hit,
				 struct evlist *recorded, u64 id)
{
	struct perf_sample sample;
	int err = 0;

	if (snapshot->victim.pid || !hit->sample || snapshot_trigger__timed(hit->trigger))
		return 0;

	perf_sample__init(&sample, /*all=*/false);
	if (!evlist__parse_sample(recorded, hit->sample, &sample) && sample.callchain)
		err = convert(&snapshot->victim.taken, hit->sample, &sample, id);
	perf_sample__exit(&sample);
	return err;
}

void snapshot_watcher__report(enum snapshot_report_type type, const struct snapshot *snapshot)
{
	const bool finished = type == SNAPSHOT_REPORT_FINISHED;
	const size_t size = finished ? snapshot->victim.taken.len : 0;
	struct snapshot_report *report = zalloc(sizeof(*report));

	if (!report)
		return;

	report->type = type;
	report->head = snapshot->info.head;
	report->incident = snapshot->info.incident;
	report->victim = snapshot->victim;
	report->until = snapshot->until;
	for (int i = 0; i < SNAPSHOT_NR_TEXTS; i++) {
		if (snapshot->info.texts[i] && i != SNAPSHOT_TEXT_BEGIN_EVENT)
			strlcpy(report->texts[i], snapshot->info.texts[i], SNAPSHOT_REPORT_TEXT);
	}
	if (size)
		memcpy(report->sample, snapshot->victim.taken.buf, size);
	snapshot_message__send(STDIN_FILENO, report, offsetof(typeof(*report), sample) + size,
			       finished ? snapshot->victim.fd : -1);
	free(report);
}

/* @report has the last that was sent. */
static void report_status(struct snapshot_recorder *rec, struct snapshot_report *report)
{
	const struct snapshot_trigger *trigger = rec->triggers.holdoffs[0].trigger;
	struct snapshot_trigger_status status = {
		sizeof(status), .threshold_ns = trigger->threshold,
	};

	snapshot_trigger_thread__status(&rec->triggers, &status);
	strlcpy(status.problem, snapshot_deploys__problem(&rec->deploys, trigger) ?: "",
		sizeof(status.problem));
	if (!memcmp(&status, &report->status, sizeof(status)))
		return;

	report->status = status;
	if (snapshot_message__send(STDIN_FILENO, report, offsetof(typeof(*report), sample), -1))
		report->status.size = 0;
}

/* Whoever signals every perf, or the service's whole cgroup, means the owner. */
static void ignore_signals(int fd)
{
	struct signalfd_siginfo info;

	while (read(fd, &info, sizeof(info)) > 0)
		;
}

static void follow(struct snapshot_recorder *rec, struct snapshot_cgroups *cgroups)
{
	ignore_signals(rec->signal_fd);
	snapshot_hotplug__process(&rec->hotplug);
	snapshot_cgroups__follow(cgroups, &rec->hotplug);
	snapshot_unwinder__revive(&rec->unwinder);
}

int snapshot_watcher__loop(struct snapshot_recorder *rec)
{
	struct snapshot_report *report = zalloc(sizeof(*report));
	struct pollfd fds[] = {
		{ STDIN_FILENO, POLLIN, 0 },
		{ rec->hotplug.fd, POLLIN, 0 },
		{ -1, POLLIN, 0 },
	};
	struct snapshot_cgroups cgroups;

	if (!report)
		return -1;

	/* Messages so far were for whoever added the trigger. The rest are for the owner's log. */
	dup2(STDOUT_FILENO, STDERR_FILENO);
	snapshot_cgroups__init(&cgroups, &rec->hotplug);
	fds[2].fd = cgroups.fd;
	while (!fds[0].revents) {
		follow(rec, &cgroups);
		report_status(rec, report);
		snapshot_poll(fds, ARRAY_SIZE(fds), TICK_NS);
	}
	snapshot_trigger_thread__stop(&rec->triggers);
	snapshot_cgroups__exit(&cgroups);
	free(report);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0
/* A snapshot's account of itself: its cause, what it covers and what it lacks. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "snapshot/base/units.h"
#include "snapshot/events/thinning.h"
#include "snapshot/file/info.h"

static const struct snapshot_loss_type loss_types[SNAPSHOT_LOSS_END] = {
	[0] = { "unknown", "units", "lost for a reason that this perf does not know", false },
	[SNAPSHOT_LOSS_OVERRUN] = {
		"overrun", "bytes", "of the oldest records were overwritten during the copy", true
	},
	[SNAPSHOT_LOSS_KERNEL] = { "kernel", "records", "were dropped by the kernel", false },
	[SNAPSHOT_LOSS_THROTTLE] = { "throttle", "times", "the kernel throttled sampling", false },
	[SNAPSHOT_LOSS_HISTORY] = {
		"history", "records", "were cut, being older than the task history", false
	},
	[SNAPSHOT_LOSS_SIDEBAND] = {
		"sideband", "records", "were cut where task records had been lost", false
	},
	[SNAPSHOT_LOSS_MAPPINGS] = {
		"mappings", "mappings", "were forgotten, of processes that had too many", false
	},
	[SNAPSHOT_LOSS_GAP] = {
		"gap", "bytes", "were overwritten between two copies of a ring", false
	},
	[SNAPSHOT_LOSS_SHARE] = { "size", "bytes", "were cut to fit the size given to -S", true },
	[SNAPSHOT_LOSS_WINDOW] = { "window", "records", "were cut by --snapshot-window", true },
	[SNAPSHOT_LOSS_LATE] = { "after", "records", "were cut by --snapshot-after", true },
	[SNAPSHOT_LOSS_AUX] = { "aux", NULL, "the trace unit was stopped", false },
	[SNAPSHOT_LOSS_OFFLINE] = {
		"offline", NULL, "a CPU was offline or not yet recorded", false
	},
	[SNAPSHOT_LOSS_BLIND] = {
		"blind", NULL, "duration triggers lost events and were off", false
	},
	[SNAPSHOT_LOSS_FOLDED] = {
		"history", "samples", "have no user symbols, being older than the task history",
		false
	},
	[SNAPSHOT_LOSS_NO_STATE] = {
		"sideband", "samples", "have no user symbols, as task records were lost", false
	},
	[SNAPSHOT_LOSS_MODULE] = {
		"module", "samples", "lack their addresses in a module that was replaced", false
	},
	[SNAPSHOT_LOSS_PAUSE] = { "paused", NULL, "the events were disabled", true },
	[SNAPSHOT_LOSS_KEYS] = {
		"keys", NULL, "a trigger had too many keys open to time new ones", false
	},
	[SNAPSHOT_LOSS_SWITCHES] = {
		"switches", NULL, "context switches were too many to record each", false
	},
	[SNAPSHOT_LOSS_REQUESTS] = {
		"requests", NULL, "block requests were too many to record each", false
	},
	[SNAPSHOT_LOSS_WAITS] = {
		"waits", NULL, "the recorder could not keep up with the waits", false
	},
	[SNAPSHOT_LOSS_OWNERLESS] = {
		"trace", "bytes", "of trace were cut, being older than the context switches", false
	},
	[SNAPSHOT_LOSS_TRACE_GAP] = {
		"trace", NULL, "the trace after the trigger was overwritten", false
	},
	[SNAPSHOT_LOSS_TRACE_LATE] = {
		"after", "bytes", "of trace were cut by --snapshot-after", true
	},
	[SNAPSHOT_LOSS_DAMAGE] = { "damage", "bytes", "of a ring could not be parsed", false },
	[SNAPSHOT_LOSS_CGROUP] = { "cgroup", NULL, "a new cgroup was not yet recorded", false },
	[SNAPSHOT_LOSS_RESTARTS] = {
		"cgroup", "records", "were cut, being of events that were closed long ago", false
	},
	[SNAPSHOT_LOSS_FILE_LOCKS] = {
		"file-locks", NULL, "file locks were too many to record each", false
	},
	[SNAPSHOT_LOSS_SOCKETS] = {
		"sockets", NULL, "packets woke too many threads to record each socket", false
	},
	[SNAPSHOT_LOSS_REPEATED] = {
		"repeated", "waits", "were only counted, being like their threads' last ones", true
	},
	[SNAPSHOT_LOSS_UNUSUAL] = {
		"unusual", "waits", "were unusual but only counted, as longer ones had the budget",
		false
	},
	[SNAPSHOT_LOSS_CHUNK] = { "chunk", NULL, "the history was missing or damaged", false },
	[SNAPSHOT_LOSS_UNSEALED] = {
		"unsealed", "rings", "were not sealed, so their newest records may be missing",
		false
	},
};

static const char *const cause_names[SNAPSHOT_CAUSE_END] = {
	[0]			 = "unknown",
	[SNAPSHOT_CAUSE_SIGNAL]	 = "signal",
	[SNAPSHOT_CAUSE_CONTROL] = "control",
	[SNAPSHOT_CAUSE_DUMP]	 = "dump",
	[SNAPSHOT_CAUSE_TRIGGER] = "trigger",
	[SNAPSHOT_CAUSE_EXIT]	 = "exit",
	[SNAPSHOT_CAUSE_PEEK]	 = "peek",
	[SNAPSHOT_CAUSE_HISTORY] = "history",
	[SNAPSHOT_CAUSE_RECOVERED] = "recovery",
};

const struct snapshot_loss_type *snapshot_loss__type(const struct snapshot_loss *loss)
{
	return &loss_types[loss->kind < SNAPSHOT_LOSS_END ? loss->kind : 0];
}

const char *snapshot_cause__name(u64 cause)
{
	return cause_names[cause < SNAPSHOT_CAUSE_END ? cause : 0];
}

int snapshot_loss__scnprintf(const struct snapshot_loss *loss, char *buf, size_t size)
{
	const struct snapshot_loss_type *type = snapshot_loss__type(loss);

	if (!type->unit)
		return scnprintf(buf, size, "%s for %s", type->what,
				 snapshot_time_text(loss->amount).s);
	if (!strcmp(type->unit, "bytes"))
		return scnprintf(buf, size, "%s %s", snapshot_size_text(loss->amount).s,
				 type->what);
	return scnprintf(buf, size, "%llu %s %s", (unsigned long long)loss->amount, type->unit,
			 type->what);
}

void snapshot_info__exit(struct snapshot_info *info)
{
	for (int i = 0; i < SNAPSHOT_NR_TEXTS; i++)
		free(info->texts[i]);
	for (int i = 0; i < SNAPSHOT_NR_TABLES; i++)
		strbuf_release(&info->tables[i]);
	free(info->detail);
	free(info->spans);
	free(info->losses);
	memset(info, 0, sizeof(*info));
}

int snapshot_info__add_loss(struct snapshot_info *info, const struct snapshot_loss *loss)
{
	struct snapshot_loss *losses = info->losses;

	if (!loss->amount)
		return 0;

	for (unsigned int i = info->nr_losses; snapshot_loss__type(loss)->unit && i--;) {
		if (losses[i].kind != loss->kind || losses[i].cpu != loss->cpu)
			continue;

		losses[i].from = min(losses[i].from, loss->from);
		losses[i].to = max(losses[i].to, loss->to);
		losses[i].amount += loss->amount;
		return 0;
	}

	losses = reallocarray(losses, info->nr_losses + 1, sizeof(*losses));
	if (!losses)
		return -ENOMEM;

	losses[info->nr_losses++] = *loss;
	info->losses = losses;
	return 0;
}

void snapshot_info__drop_old_losses(struct snapshot_info *info)
{
	u64 since = info->head.end;
	unsigned int kept = 0;

	for (unsigned int i = 0; i < info->nr_spans; i++)
		since = min(since, info->spans[i].since);
	for (unsigned int i = 0; i < info->nr_losses; i++) {
		/* What is cut from a chunk is in the one before. */
		if (info->head.cause == SNAPSHOT_CAUSE_HISTORY &&
		    info->losses[i].kind == SNAPSHOT_LOSS_WINDOW)
			continue;

		if (snapshot_loss__type(&info->losses[i])->unit || info->losses[i].to >= since)
			info->losses[kept++] = info->losses[i];
	}
	info->nr_losses = kept;
}

struct snapshot_span *snapshot_info__findnew_span(struct snapshot_info *info,
						  const struct snapshot_place *place)
{
	struct snapshot_span *span;

	for (unsigned int i = 0; i < info->nr_spans; i++) {
		span = &info->spans[i];
		if (span->group == place->group && span->cpu == place->cpu &&
		    span->tid == place->tid)
			return span;
	}

	span = reallocarray(info->spans, info->nr_spans + 1, sizeof(*span));
	if (!span)
		return NULL;

	info->spans = span;
	span += info->nr_spans++;
	*span = (struct snapshot_span){ .group = place->group,
					.cpu = place->cpu,
					.tid = place->tid };
	return span;
}

const struct snapshot_profile *snapshot_info__profile(const struct snapshot_info *info)
{
	const struct strbuf *table = &info->tables[SNAPSHOT_TABLE_PROFILE];

	return table->len < sizeof(struct snapshot_profile) ? NULL : (const void *)table->buf;
}

u64 snapshot_info__held(const struct snapshot_info *info)
{
	u64 since = 0;

	for (unsigned int i = 0; i < info->nr_spans; i++)
		since = max(since, info->spans[i].brief ? 0 : info->spans[i].since);
	return since && since < info->head.end ? info->head.end - since : 0;
}

u64 snapshot_info__paused(const struct snapshot_info *info, u64 from)
{
	u64 paused = 0;

	for (unsigned int i = 0; i < info->nr_losses; i++) {
		const struct snapshot_loss *loss = &info->losses[i];
		u64 start = max(loss->from, from), end = min(loss->to, info->head.end);

		if (loss->kind == SNAPSHOT_LOSS_PAUSE && start < end)
			paused += end - start;
	}
	return paused;
}

void snapshot_info__sample_times(const struct snapshot_info *info, u64 *first, u64 *last)
{
	*first = info->head.cause == SNAPSHOT_CAUSE_TRIGGER ? info->head.time : 0;
	*last = *first;
	for (unsigned int i = 0; i < info->nr_spans; i++) {
		const struct snapshot_span *span = &info->spans[i];

		if (!span->records)
			continue;
		*first = *first ? min(*first, span->first) : span->first;
		*last = max(*last, span->last);
	}
}

void snapshot_info__fprintf_losses(const struct snapshot_info *info, struct evlist *evlist,
				   FILE *fp)
{
	char text[SNAPSHOT_THINNING_TEXT];
	bool any = snapshot_thinning__summary(evlist, text, sizeof(text));

	if (any)
		fputs(text, fp);
	for (u64 kind = 1; kind < SNAPSHOT_LOSS_END; kind++) {
		struct snapshot_loss total = { .kind = kind };

		for (unsigned int i = 0; i < info->nr_losses; i++) {
			if (info->losses[i].kind == kind)
				total.amount += info->losses[i].amount;
		}
		if (!total.amount || loss_types[kind].asked_for)
			continue;

		snapshot_loss__scnprintf(&total, text, sizeof(text));
		fprintf(fp, "%s%s", any ? "; " : "", text);
		any = true;
	}
	if (!any)
		fputs("nothing lost", fp);
}

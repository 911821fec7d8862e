// SPDX-License-Identifier: GPL-2.0
/* A summary for programs. The keys of the JSON and the names of the metrics are an interface. */
#include <stddef.h>
#include <stdlib.h>
#include <linux/time64.h>

#include "snapshot/base/array.h"
#include "snapshot/base/escape.h"
#include "snapshot/base/json.h"
#include "snapshot/base/when.h"
#include "snapshot/cmd/summary.h"

/* So many groups have series of their own, and the rest share one. */
#define SERIES_MAX	20

static void json_text(struct snapshot_json *json, const char *key, const char *text)
{
	snapshot_json__string(json, key, *text ? text : NULL);
}

static void json_names(struct snapshot_json *json, const char *key, const struct stall_names *names)
{
	snapshot_json__open(json, key, '[');
	for (unsigned int i = 0; i < names->nr; i++)
		snapshot_json__string(json, NULL, names->list[i]);
	snapshot_json__close(json, ']');
}

static void json_group(struct snapshot_json *json, const struct stall_group *group)
{
	const struct why_listed *worst = &group->worst->row;
	char *command = snapshot_stall__command(group->worst);

	snapshot_json__open(json, NULL, '{');
	json_text(json, "kind", worst->kind);
	json_text(json, "cause", worst->cause);
	json_text(json, "culprit", worst->culprit);
	json_text(json, "unit", worst->unit);
	json_text(json, "function", worst->function);
	snapshot_json__u64(json, "count", group->count);
	snapshot_json__u64(json, "lost_ns", group->lost);
	json_names(json, "victims", &group->victims);
	json_names(json, "hosts", &group->hosts);

	snapshot_json__open(json, "worst", '{');
	snapshot_json__u64(json, "ns", worst->lost);
	json_text(json, "from_utc", worst->has_date ? snapshot_utc_text(worst->from).s : "");
	json_text(json, "to_utc", worst->has_date ? snapshot_utc_text(worst->to).s : "");
	json_text(json, "host", worst->host);
	json_text(json, "victim", worst->victims[0]);
	snapshot_json__u64(json, "pid", worst->pid);
	snapshot_json__u64(json, "tid", worst->tid);
	json_text(json, "text", worst->text);
	snapshot_json__string(json, "command", command);
	snapshot_json__close(json, '}');
	snapshot_json__close(json, '}');
	free(command);
}

void stall_summary__print_json(const struct stall_summary *summary, FILE *fp)
{
	const struct snapshot_stall_list *list = &summary->list;
	struct snapshot_json document = { .fp = fp }, *json = &document;
	const struct stall_group *group;

	snapshot_json__open(json, NULL, '{');
	snapshot_json__string(json, "from_utc", snapshot_utc_text(list->from).s);
	snapshot_json__string(json, "to_utc", snapshot_utc_text(list->to).s);
	snapshot_json__u64(json, "recorded_ns", list->looked);
	snapshot_json__u64(json, "unreadable", list->nr_failed);
	snapshot_json__u64(json, "count", snapshot_array__nr(&list->stalls, struct snapshot_stall));
	snapshot_json__u64(json, "lost_ns", summary->lost);
	snapshot_json__open(json, "groups", '[');
	snapshot_array__for_each(&summary->groups, group)
		json_group(json, group);
	snapshot_json__close(json, ']');
	snapshot_json__close(json, '}');
}

/* Escaping for a person leaves valid UTF-8 with no newline, and then two characters are special. */
static void print_label(FILE *fp, const char *before, const char *text)
{
	const struct snapshot_escaped plain = snapshot_escaped(text);

	fprintf(fp, "%s=\"", before);
	for (const char *at = plain.s; *at; at++)
		fprintf(fp, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
	putc('"', fp);
}

static void print_help(FILE *fp, const char *name, const char *help)
{
	fprintf(fp, "# HELP perf_snapshot_%s %s\n# TYPE perf_snapshot_%s gauge\n", name, help,
		name);
}

enum metric { COUNT, LOST, WORST, LAST, NR_METRICS };

static double value_of(const struct stall_group *group, enum metric metric)
{
	const u64 ns[] = {
		[LOST] = group->lost, [WORST] = group->worst->row.lost, [LAST] = group->last,
	};

	return metric == COUNT ? group->count : (double)ns[metric] / NSEC_PER_SEC;
}

static void print_metric(const struct stall_summary *summary, FILE *fp, enum metric metric)
{
	static const char *const names[][2] = {
		[COUNT]	= { "stalls", "Stalls in the time that was summarised." },
		[LOST]	= { "stall_lost_seconds", "The time that those stalls took." },
		[WORST]	= { "stall_worst_seconds", "The longest of those stalls." },
		[LAST]	= { "stall_last_timestamp_seconds", "When the last of them ended." },
	};
	const struct stall_group *first = (const void *)summary->groups.buf, *group;
	double rest = 0;

	print_help(fp, names[metric][0], names[metric][1]);
	snapshot_array__for_each(&summary->groups, group) {
		const double value = value_of(group, metric);

		if (group - first >= SERIES_MAX) {
			rest = metric <= LOST ? rest + value : max(rest, value);
			continue;
		}

		fprintf(fp, "perf_snapshot_%s", names[metric][0]);
		print_label(fp, "{cause", group->worst->row.cause);
		print_label(fp, ",culprit", group->worst->row.culprit);
		print_label(fp, ",function", group->worst->row.function);
		fprintf(fp, "} %.13g\n", value);
	}
	fprintf(fp, "perf_snapshot_%s{cause=\"other\",culprit=\"\",function=\"\"} %.13g\n",
		names[metric][0], rest);
}

void stall_summary__print_prometheus(const struct stall_summary *summary, FILE *fp)
{
	for (enum metric metric = 0; metric < NR_METRICS; metric++)
		print_metric(summary, fp, metric);

	print_help(fp, "recorded_seconds", "How much of the time that was summarised is known.");
	fprintf(fp, "perf_snapshot_recorded_seconds %.3f\n",
		(double)summary->list.looked / NSEC_PER_SEC);
	print_help(fp, "recorded_timestamp_seconds", "When what is known ends.");
	fprintf(fp, "perf_snapshot_recorded_timestamp_seconds %.3f\n",
		(double)summary->list.to / NSEC_PER_SEC);
}

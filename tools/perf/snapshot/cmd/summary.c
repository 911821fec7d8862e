// SPDX-License-Identifier: GPL-2.0
/* perf snapshot summary: what has stalled most, by cause, culprit and function. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <linux/time64.h>
#include <subcmd/parse-options.h>

#include "util/debug.h"
#include "snapshot/base/array.h"
#include "snapshot/base/escape.h"
#include "snapshot/base/units.h"
#include "snapshot/base/when.h"
#include "snapshot/analyze/input.h"
#include "snapshot/cmd/commands.h"
#include "snapshot/cmd/output-file.h"
#include "snapshot/cmd/summary.h"

/* Each takes three lines. */
#define GROUPS_SHOWN	10

/* What the chunks' edges and a restart leave out is not worth a word. */
#define HOLES_NS	(2ULL * NSEC_PER_SEC)

static void add_name(struct stall_names *names, const char *name)
{
	for (unsigned int i = 0; i < names->nr; i++) {
		if (!strcmp(names->list[i], name))
			return;
	}
	if (names->nr == STALL_GROUP_NAMES)
		names->more = true;
	else if (*name)
		names->list[names->nr++] = name;
}

static int add_stall(struct stall_summary *summary, struct hashmap *places,
		     const struct snapshot_stall *stall)
{
	const struct why_listed *row = &stall->row;
	const long key = (str_hash(row->cause) * 1000003 + str_hash(row->culprit)) * 1000003 +
			 str_hash(row->function);
	const struct stall_group empty = { .worst = stall };
	struct stall_group *group;
	long place = summary->groups.len;

	if (!hashmap__find(places, key, &place) &&
	    (strbuf_add(&summary->groups, &empty, sizeof(empty)) ||
	     hashmap__add(places, key, place)))
		return -ENOMEM;

	group = (void *)summary->groups.buf + place;
	group->lost += row->lost;
	group->count++;
	group->last = max(group->last, row->to);
	group->worst = row->lost > group->worst->row.lost ? stall : group->worst;
	for (unsigned int i = 0; i < WHY_LISTED_VICTIMS; i++)
		add_name(&group->victims, row->victims[i]);
	add_name(&group->hosts, row->host);
	add_name(&summary->hosts, row->host);
	summary->lost += row->lost;
	return 0;
}

/* No time can be put on a crash. */
static u64 weight(const struct stall_group *group)
{
	return why_listed__is_trouble(&group->worst->row) ? UINT64_MAX : group->lost;
}

static int worst_first(const void *a, const void *b)
{
	return (weight(a) < weight(b)) - (weight(a) > weight(b));
}

static int make_groups(struct stall_summary *summary)
{
	const struct snapshot_stall *stall;
	struct hashmap places;
	int err = 0;

	snapshot_id_map__init(&places);
	snapshot_stall_list__finish(&summary->list);
	snapshot_array__for_each(&summary->list.stalls, stall)
		err = err ?: add_stall(summary, &places, stall);
	hashmap__clear(&places);
	if (err)
		pr_err("Out of memory; choose a shorter time with --since.\n");
	else if (summary->groups.len)
		qsort(summary->groups.buf, snapshot_array__nr(&summary->groups, struct stall_group),
		      sizeof(struct stall_group), worst_first);
	return err;
}

char *snapshot_stall__command(const struct snapshot_stall *stall)
{
	const struct why_listed *row = &stall->row;
	char *text = NULL;
	size_t len;
	FILE *fp = open_memstream(&text, &len);

	if (!fp)
		return NULL;

	fputs("perf snapshot why ", fp);
	if (row->has_date && why_listed__is_trouble(row))
		fprintf(fp, "--at %s", snapshot_iso_text(row->from).s);
	else if (row->has_date)
		fprintf(fp, "--at %s --pid %u",
			snapshot_iso_text(row->from + (row->to - row->from) / 2).s, row->pid);
	else
		fprintf(fp, "--tid %u --time %s,%s", row->tid, snapshot_stamp_text(row->from).s,
			snapshot_stamp_text(row->to).s);
	if (*stall->source) {
		fputs(*stall->source == '-' ? " ./" : " ", fp);
		snapshot_escape__print_word(fp, stall->source);
	}
	fclose(fp);
	return text;
}

static void print_names(FILE *fp, const char *before, const struct stall_names *names)
{
	for (unsigned int i = 0; i < min(names->nr, 3U); i++)
		fprintf(fp, "%s%s", i ? ", " : before, snapshot_escaped(names->list[i]).s);
	if (names->nr > 3)
		fprintf(fp, " and %u%s more", names->nr - 3, names->more ? " or" : "");
}

static void print_group(FILE *fp, const struct stall_summary *summary,
			const struct stall_group *group)
{
	const struct why_listed *worst = &group->worst->row;
	char *command = snapshot_stall__command(group->worst);

	fprintf(fp, "%6llu %8s %8s  %s", (unsigned long long)group->count,
		snapshot_time_text(group->lost).s, snapshot_time_text(worst->lost).s,
		snapshot_escaped(worst->cause).s);
	if (*worst->culprit)
		fprintf(fp, ": %s", snapshot_escaped(worst->culprit).s);
	if (*worst->function)
		fprintf(fp, " in %s", snapshot_escaped(worst->function).s);
	if (*worst->unit)
		fprintf(fp, " [%s]", snapshot_escaped(worst->unit).s);

	fprintf(fp, "\n%26s", "");
	print_names(fp, "held up ", &group->victims);
	if (summary->hosts.nr > 1)
		print_names(fp, " on ", &group->hosts);
	if (worst->has_date)
		fprintf(fp, "; the worst at %s", snapshot_local_text(worst->from).s);
	fprintf(fp, "\n%26s%s\n", "", command ?: "");
	free(command);
}

static void print_text(const struct stall_summary *summary, FILE *fp, bool one_history)
{
	const struct snapshot_stall_list *list = &summary->list;
	const size_t nr = snapshot_array__nr(&list->stalls, struct snapshot_stall);
	const size_t nr_groups = snapshot_array__nr(&summary->groups, struct stall_group);
	const struct stall_group *groups = (const void *)summary->groups.buf;

	if (nr)
		fprintf(fp, "%zu stall%s took %s", nr, nr == 1 ? "" : "s",
			snapshot_time_text(summary->lost).s);
	else
		fputs("No stalls", fp);
	fprintf(fp, " in the %s that were recorded from %s to %s\n",
		snapshot_time_text(list->looked).s, snapshot_local_text(list->from).s,
		snapshot_local_text(list->to).s);
	if (one_history && list->looked + HOLES_NS < list->to - list->from)
		fprintf(fp, "The history lacks %s of that time.\n",
			snapshot_time_text(list->to - list->from - list->looked).s);
	if (list->nr_failed)
		fprintf(fp, "%u of %u files could not be read.\n", list->nr_failed,
			list->nr_failed + list->nr_read);

	if (nr)
		fprintf(fp, "\n%6s %8s %8s  %s\n", "COUNT", "LOST", "WORST", "CAUSE");
	for (size_t i = 0; i < min_t(size_t, nr_groups, GROUPS_SHOWN); i++)
		print_group(fp, summary, &groups[i]);
	if (nr_groups > GROUPS_SHOWN)
		fprintf(fp, "%26sand %zu more, which --json lists\n", "", nr_groups - GROUPS_SHOWN);
}

static int gather_own(struct snapshot_stall_list *list)
{
	struct snapshot_chunk_dir history;
	int err = snapshot_chunk_dir__open(&history, NULL, 0);

	if (err == -ENOENT)
		err = snapshot_chunk_dir__missing();
	if (!err) {
		history.force = list->force;
		snapshot_chunk_dir__update(&history, list->until);
		snapshot_stall_list__add_crashes(list, &history);
		if (list->to || snapshot_chunk_dir__has(&history, list->since, list->until))
			snapshot_stall_list__add_history(list, &history);
		else
			err = -ERANGE;
	}
	snapshot_chunk_dir__close(&history);
	return err;
}

/* An alert must not take a time of which nothing is known for one without stalls. */
static int gather(struct snapshot_stall_list *list, int argc, const char **argv)
{
	const int err = argc ? 0 : gather_own(list);

	for (int i = 0; i < argc; i++)
		snapshot_stall_list__add_path(list, argv[i]);
	if (err || list->to)
		return err;

	if (list->nr_read || !list->nr_failed)
		pr_err("Nothing there has any of that time. Name a history, snapshots or packs, or leave out --since and --until.\n");
	return -ENOENT;
}

int cmd_snapshot_summary(int argc, const char **argv)
{
	static const char *const usage[] = {
		"perf snapshot summary [<options>] [<file>|<directory>]...", NULL
	};
	const char *since = NULL, *until = NULL, *path = "-";
	bool json = false, prometheus = false, prepare = false;
	struct stall_summary summary = { };
	const struct option options[] = {
		OPT_STRING(0, "since", &since, "when", "leave out what was over by then"),
		OPT_STRING(0, "until", &until, "when", "and what began after that"),
		OPT_BOOLEAN('j', "json", &json, "print JSON"),
		OPT_BOOLEAN(0, "prometheus", &prometheus, "print metrics for node_exporter"),
		OPT_STRING('o', "output", &path, "file", "replace this file in one step"),
		OPT_BOOLEAN(0, "prepare", &prepare, "only list the stalls of the newest chunks"),
		OPT_BOOLEAN('f', "force", &summary.list.force, "read another user's files"),
		OPT_END()
	};
	struct snapshot_output_file output;
	struct snapshot_when range;
	int err;

	argc = parse_options(argc, argv, options, usage, 0);
	if (json && prometheus)
		usage_with_options_msg(usage, options, "give only one of --json and --prometheus");
	if (prepare && argc != 1)
		usage_with_options_msg(usage, options, "--prepare takes a history's directory");
	if (prepare)
		return snapshot_stall_lists__prepare(argv[0]);

	err = snapshot_parse_range("--since", since, "--until", until, 0, &range) ?:
	      snapshot_output_file__open(&output, path);
	if (err)
		return err;

	summary.list.since = range.from;
	summary.list.until = range.to;
	err = gather(&summary.list, argc, argv) ?: make_groups(&summary);
	if (!err && json)
		stall_summary__print_json(&summary, output.fp);
	else if (!err && prometheus)
		stall_summary__print_prometheus(&summary, output.fp);
	else if (!err)
		print_text(&summary, output.fp,
			   !argc || (argc == 1 && snapshot_chunk_dir__is(argv[0])));

	/* The collector is another user. */
	if (prometheus && output.draft.fd >= 0)
		fchmod(output.draft.fd, 0644);
	err = err ?: snapshot_output_file__commit(&output, 0);
	snapshot_output_file__close(&output);
	strbuf_release(&summary.groups);
	snapshot_stall_list__exit(&summary.list);
	return err;
}

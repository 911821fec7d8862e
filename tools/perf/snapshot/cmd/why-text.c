// SPDX-License-Identifier: GPL-2.0
/* A report on one screen. */
#include <stdio.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "snapshot/base/escape.h"
#include "snapshot/base/units.h"
#include "snapshot/cmd/inquiry.h"
#include "snapshot/cmd/why-print.h"

/* Of a longer chain, the middle is left out, so that all fits on a screen. */
#define LINKS_SHOWN	8
#define MISSING_SHOWN	3U
#define CALLS_SHOWN	12
#define INDENT_MAX	12U

/* A dump for the evidence has this much on each side of the stall. */
#define AROUND_NS	(2ULL * NSEC_PER_SEC)
#define DUMP_NAME	"stall.data"

static void print_text(const char *text)
{
	snapshot_escape__print(stdout, text);
}

static void print_range(const struct why_stall *stall)
{
	printf("--time %s,%s", snapshot_stamp_text(stall->from).s,
	       snapshot_stamp_text(stall->to).s);
}

static void print_unit(const struct why_thread *thread)
{
	if (!*thread->unit)
		return;

	fputs(" [", stdout);
	print_text(thread->unit);
	putchar(']');
}

static void print_time_of_day(const struct why_report *report)
{
	const struct why_stall *stall = report->stalls;
	const struct why_span *near = &report->near;

	if (!report->to_wall)
		return;

	if (!stall->victim.tid) {
		printf("Looked  from %s to %s\n",
		       snapshot_local_text(report->looked.from + report->to_wall).s,
		       snapshot_local_text(report->looked.to + report->to_wall).s);
		return;
	}

	printf("When    %s", snapshot_local_text(stall->from + report->to_wall).s);
	if (near->to && stall->from > near->to)
		printf(", which is %s after the time asked for",
		       snapshot_time_text(stall->from - near->to).s);
	if (near->to && stall->to < near->from)
		printf("; it ended %s before the time asked for",
		       snapshot_time_text(near->from - stall->to).s);
	if (stall->nr_repeats > 1)
		printf("; %u such stalls in that second took %s", stall->nr_repeats,
		       snapshot_time_text(stall->repeated).s);
	putchar('\n');
}

static void print_stall(const char *label, const struct why_stall *stall)
{
	printf("%-8s", label);
	print_text(why_thread__text(&stall->victim).s);
	printf(", %s, --tid %u ", snapshot_time_text(stall->to - stall->from).s, stall->victim.tid);
	print_range(stall);
	print_unit(&stall->victim);
	putchar('\n');
}

static void print_chain(const struct why_report *report)
{
	for (unsigned int i = 0; i < report->nr_links; i++) {
		const struct why_link *link = &report->chain[i];

		if (i == LINKS_SHOWN / 2 && report->nr_links > LINKS_SHOWN) {
			printf("%8sand %u more, which --json lists\n", "",
			       report->nr_links - LINKS_SHOWN);
			i = report->nr_links - LINKS_SHOWN / 2 - 1;
			continue;
		}

		printf("%-8s", i ? "" : "Chain");
		print_text(why_thread__text(&link->thread).s);
		printf(", %s: ", snapshot_time_text(link->ns).s);
		print_text(link->text.s);
		if (i)
			print_unit(&link->thread);
		if (*link->where.s) {
			printf("\n%10s", "");
			print_text(link->where.s);
		}
		putchar('\n');
	}
}

static int largest_first(const void *a, const void *b)
{
	const struct why_share *x = a, *y = b;

	return (x->share < y->share) - (x->share > y->share);
}

static void print_shares(const struct why_report *report)
{
	struct why_share shares[WHY_ITEMS_MAX];
	unsigned int i;

	memcpy(shares, report->shares, sizeof(shares));
	qsort(shares, report->nr_shares, sizeof(*shares), largest_first);
	for (i = 0; i < report->nr_shares && shares[i].share >= 0.005; i++)
		printf("%s%s %.0f%%", i ? ", " : "Shares  ", shares[i].kind,
		       100 * shares[i].share);
	if (i)
		putchar('\n');
}

static void print_missing(const struct why_report *report)
{
	for (unsigned int i = 0; i < min(report->nr_missing, MISSING_SHOWN); i++) {
		printf("%-8s%s\n", i ? "" : "Missing", report->missing[i].what);
		if (report->missing[i].options)
			printf("%10sto have it, record with %s\n", "", report->missing[i].options);
	}
}

static void print_advice_on_names(const struct why_report *report)
{
	for (unsigned int i = report->nr_links; i--;) {
		const struct why_link *link = &report->chain[i];

		if (!link->stack.for_names)
			continue;

		fputs("Names   the runtime of ", stdout);
		print_text(why_thread__text(&link->thread).s);
		printf(" has not named its frames\n%10sto have them, %s\n", "",
		       link->stack.for_names);
		break;
	}
}

static void print_calls(const struct why_last_calls *calls)
{
	const unsigned int first = calls->nr - min_t(unsigned int, calls->nr, CALLS_SHOWN);
	unsigned int least = UINT_MAX;

	for (unsigned int i = first; i < calls->nr; i++)
		least = min(least, calls->list[i].depth);
	if (calls->nr)
		printf("Calls   the last of thread %u, from the trace\n", calls->tid);

	for (const struct why_call *call = calls->list + first; call < calls->list + calls->nr;
	     call++) {
		printf("%8s%c%8s  %*s", "", call->from && !call->whole ? '>' : ' ',
		       call->from ? snapshot_time_text(call->to - call->from).s : "-",
		       2 * (int)min(call->depth - least, INDENT_MAX), "");
		print_text(call->name);
		putchar('\n');
	}
}

static void print_command(const char *path, const char *command)
{
	printf("  perf %s -i ", command);
	snapshot_escape__print_word(stdout, path);
	putchar(' ');
}

/* Returns the file that has the evidence. If there is none yet, the command for one is printed. */
static const char *print_source(const struct why_report *report,
				const struct snapshot_inquiry *inquiry)
{
	const struct why_stall *stall = report->stalls;

	if (inquiry->in_history) {
		printf("  perf snapshot dump --since %s --until %s -o " DUMP_NAME,
		       snapshot_iso_text(stall->from + report->to_wall - AROUND_NS).s,
		       snapshot_iso_text(stall->to + report->to_wall + AROUND_NS).s);
		if (inquiry->history.named) {
			putchar(' ');
			snapshot_escape__print_word(stdout, inquiry->history.dir);
		}
		putchar('\n');
		return DUMP_NAME;
	}
	if (!inquiry->fd || !inquiry->path)
		return inquiry->query.name ?: inquiry->query.path;

	fputs("  tar -xf ", stdout);
	snapshot_escape__print_word(stdout, inquiry->path);
	putchar('\n');
	return SNAPSHOT_PACK_TOP "/perf.data";
}

/* The samples that end a stall come just after it. */
static void print_evidence(const struct why_report *report, const struct snapshot_inquiry *inquiry)
{
	const struct why_link *last = &report->chain[report->nr_links - 1];
	struct why_stall wider = report->stalls[0];
	const char *path;

	wider.to += NSEC_PER_MSEC;
	puts("\nThe evidence:");
	path = print_source(report, inquiry);
	print_command(path, "script");
	for (unsigned int i = 0; i < report->nr_links; i++)
		printf("%s%u", i ? "," : "--tid ", report->chain[i].thread.tid);
	putchar(' ');
	print_range(&wider);
	putchar('\n');

	if (last->ran) {
		print_command(path, "report");
		printf("--tid %u ", last->thread.tid);
		print_range(report->stalls);
		putchar('\n');
	}
	print_command(path, "snapshot timeline");
	puts("-o trace.json");
}

static void print_trouble(const struct why_report *report, const struct snapshot_inquiry *inquiry)
{
	struct why_stall lead_up = report->stalls[0];
	const char *path;

	why_report__print_kernel(report);
	lead_up.from -= min_t(u64, lead_up.from, AROUND_NS);
	lead_up.to = report->looked.to;
	puts("\nThe evidence:");
	path = print_source(report, inquiry);
	print_command(path, "script");
	if (report->kernel.cpu >= 0)
		printf("--cpu %d ", report->kernel.cpu);
	print_range(&lead_up);
	putchar('\n');
}

void why_report__print_text(const struct why_report *report,
			    const struct snapshot_inquiry *inquiry)
{
	printf("%s%s: ", report->kind, report->inferred ? " (inferred)" : "");
	print_text(report->text.s);
	if (report->kernel.present) {
		puts("\n");
		return print_trouble(report, inquiry);
	}

	puts(report->stalls[0].victim.tid || report->to_wall || report->nr_missing ||
	     report->calls.nr ? "\n" : "");

	if (report->stalls[0].victim.tid)
		print_stall("Victim", report->stalls);
	print_time_of_day(report);
	if (strcmp(report->cause, report->kind))
		printf("Cause   %s\n", report->cause);
	print_chain(report);
	print_shares(report);
	print_calls(&report->calls);
	print_missing(report);
	print_advice_on_names(report);
	for (unsigned int i = 1; i < WHY_STALLS_MAX && report->stalls[i].victim.tid; i++)
		print_stall(i == 1 ? "Others" : "", &report->stalls[i]);
	if (report->nr_links)
		print_evidence(report, inquiry);
}

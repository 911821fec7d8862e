// SPDX-License-Identifier: GPL-2.0
/* A report as the variables of --snapshot-exec, one on each line. Their names are an interface. */
#include <stdio.h>
#include <linux/kernel.h>

#include "snapshot/base/escape.h"
#include "snapshot/cmd/why-print.h"

static void print(const char *name, const char *value)
{
	printf("PERF_SNAPSHOT_%s=", name);
	snapshot_escape__print(stdout, value);
	putchar('\n');
}

static void print_thread(const char *role, const struct why_thread *thread)
{
	char name[32], pid[16] = "";

	if (thread->tid)
		scnprintf(pid, sizeof(pid), "%u", thread->pid);
	print(role, thread->comm);
	scnprintf(name, sizeof(name), "%s_PID", role);
	print(name, pid);
	scnprintf(name, sizeof(name), "%s_UNIT", role);
	print(name, thread->unit);
}

void why_report__print_env(const struct why_report *report)
{
	const struct why_stall *stall = report->stalls;
	char text[sizeof(report->text) + 64];

	scnprintf(text, sizeof(text), "%s%s: %s", report->kind,
		  report->inferred ? " (inferred)" : "", report->text.s);
	print("VERDICT", text);
	print("KIND", report->kind);
	print("CAUSE", report->cause);
	print_thread("VICTIM", &stall->victim);
	print_thread("CULPRIT", &report->culprit);
	print("TIME", stall->to && report->to_wall ?
		      snapshot_utc_text(stall->from + report->to_wall).s : "");
	printf("PERF_SNAPSHOT_STALL_NS=%llu\n", (unsigned long long)(stall->to - stall->from));
}

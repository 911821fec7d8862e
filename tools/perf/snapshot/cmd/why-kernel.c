// SPDX-License-Identifier: GPL-2.0
/* The part of a report that is about the kernel's own trouble, as text and as JSON. */
#include <stdio.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "snapshot/base/array.h"
#include "snapshot/base/escape.h"
#include "snapshot/base/json.h"
#include "snapshot/base/units.h"
#include "snapshot/base/when.h"
#include "snapshot/cmd/why-print.h"

#define FRAMES_SHOWN	10U
#define CPUS_SHOWN	6U

static void print_line(const char *label, const char *text)
{
	if (!*text)
		return;

	printf("%-8s", label);
	snapshot_escape__print(stdout, text);
	putchar('\n');
}

/* The kernel's part is cut before the program's is. */
static void print_stack(const struct why_stack *stack)
{
	const unsigned int nr_user = min(stack->nr - stack->nr_kernel, FRAMES_SHOWN / 2);
	const unsigned int nr_kernel = min(stack->nr_kernel, FRAMES_SHOWN - nr_user);

	for (unsigned int i = 0; i < nr_kernel; i++)
		print_line(i ? "" : "Stack", stack->names[i]);
	if (nr_kernel < stack->nr_kernel)
		print_line("", "...");
	for (unsigned int i = 0; i < nr_user; i++)
		print_line(i || nr_kernel ? "" : "Stack", stack->names[stack->nr_kernel + i]);
}

static void print_cpu(const char *label, const struct why_cpu *cpu, u64 end)
{
	struct why_text text = { };

	why_text__add(&text, "%d: ", cpu->cpu);
	if (cpu->last)
		why_text__add(&text, cpu->thread.tid ? "silent for the last %s, in %s" :
						       "silent for the last %s, idle%s",
			      snapshot_time_text(end - min(end, cpu->last)).s,
			      cpu->thread.tid ? why_thread__text(&cpu->thread).s : "");
	else
		why_text__add(&text, "no record");
	if (cpu->switched)
		why_text__add(&text, "; last switch %s before the end",
			      snapshot_time_text(end - min(end, cpu->switched)).s);
	print_line(label, text.s);
}

static int first_silent_first(const void *a, const void *b)
{
	const struct why_cpu *x = a, *y = b;

	return !x->thread.tid - !y->thread.tid ?: (x->last > y->last) - (x->last < y->last);
}

static void print_cpus(const struct why_report *report)
{
	const unsigned int nr = snapshot_array__nr(&report->kernel.cpus, struct why_cpu);
	struct why_cpu *cpus = nr ? memdup(report->kernel.cpus.buf, nr * sizeof(*cpus)) : NULL;

	if (!cpus)
		return;

	qsort(cpus, nr, sizeof(*cpus), first_silent_first);
	for (unsigned int i = 0; i < min(nr, CPUS_SHOWN); i++)
		print_cpu(i ? "" : "CPUs", &cpus[i], report->looked.to);
	if (nr > CPUS_SHOWN)
		printf("%8sand %u more, which --json lists\n", "", nr - CPUS_SHOWN);
	free(cpus);
}

void why_report__print_kernel(const struct why_report *report)
{
	const struct why_kernel *kernel = &report->kernel;

	print_line("Kernel", kernel->message);
	if (report->to_wall)
		print_line("When", snapshot_local_text(report->stalls[0].from + report->to_wall).s);
	print_line("Cause", report->cause);
	print_line("Unit", report->culprit.unit);
	print_stack(&report->chain[0].stack);
	print_cpus(report);
	if (kernel->unsealed)
		print_line("Missing",
			   "the recording was not sealed, so a hardware reset may have cost its last records");
}

static void json_text(struct snapshot_json *json, const char *key, const char *text)
{
	snapshot_json__string(json, key, *text ? text : NULL);
}

static void json_number(struct snapshot_json *json, const char *key, bool known, u64 value)
{
	if (known)
		snapshot_json__u64(json, key, value);
	else
		snapshot_json__string(json, key, NULL);
}

void why_kernel__json(const struct why_kernel *kernel, struct snapshot_json *json)
{
	const struct why_cpu *cpu;

	snapshot_json__open(json, "kernel", '{');
	json_text(json, "message", kernel->message);
	json_text(json, "panic", kernel->panic);
	json_text(json, "function", kernel->function);
	json_number(json, "cpu", kernel->cpu >= 0, kernel->cpu);
	snapshot_json__bool(json, "fatal", kernel->fatal);
	snapshot_json__bool(json, "unsealed", kernel->unsealed);
	snapshot_json__open(json, "cpus", '[');
	snapshot_array__for_each(&kernel->cpus, cpu) {
		snapshot_json__open(json, NULL, '{');
		snapshot_json__s64(json, "cpu", cpu->cpu);
		json_number(json, "last", cpu->last, cpu->last);
		json_number(json, "switched", cpu->switched, cpu->switched);
		json_number(json, "tid", cpu->thread.tid, cpu->thread.tid);
		json_text(json, "comm", cpu->thread.comm);
		snapshot_json__close(json, '}');
	}
	snapshot_json__close(json, ']');
	snapshot_json__close(json, '}');
}

// SPDX-License-Identifier: GPL-2.0
/* The verdict on a trouble of the kernel's own: on which CPU, in which task and function. */
#include <stdlib.h>
#include <string.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "snapshot/base/function-list.h"
#include "snapshot/base/units.h"
#include "snapshot/arch/arch.h"
#include "snapshot/file/kernel-log.h"
#include "snapshot/why/stacks.h"
#include "snapshot/why/why.h"

/* The stacks of a report come within this time of its first line. */
#define REPORT_NS	(10ULL * NSEC_PER_SEC)

/* A busy CPU that has no record for this long has had its interrupts off. */
#define SILENT_NS	((u64)NSEC_PER_SEC)

#define PANIC_PREFIX	"not syncing: "
#define STACK_WIDTH	72

static const struct {
	const char *cause, *what;
} kinds[] = {
	[SNAPSHOT_TROUBLE_WARNING]	= { "warning",		"a warning" },
	[SNAPSHOT_TROUBLE_OOPS]		= { "oops",		"an oops" },
	[SNAPSHOT_TROUBLE_SOFT_LOCKUP]	= { "soft-lockup",	"a soft lockup" },
	[SNAPSHOT_TROUBLE_HARD_LOCKUP]	= { "hard-lockup",	"a hard lockup" },
	[SNAPSHOT_TROUBLE_HUNG_TASK]	= { "hung-task",	"a hung task" },
	[SNAPSHOT_TROUBLE_RCU_STALL]	= { "rcu-stall",	"an RCU stall" },
	[SNAPSHOT_TROUBLE_PANIC]	= { "panic",		NULL },
};

/* The frames up to the outermost of these are the reporting, and not what is reported. */
static const char *const reporters[] = {
	"printk", "panic", "vpanic", "warn", "warn_slowpath_fmt", "dump_stack*", "kasan_report*",
	"asan_*", "ubsan_*", "schedule", "schedule_timeout", "io_schedule",
	"schedule_preempt_disabled", "mutex_lock*", "rwsem_down_*", "down_read*", "down_write*",
	NULL
};

/* These report from a trap or an interrupt, and it is what that has come upon that is guilty. */
static const char *const trap_handlers[] = {
	"page_fault_oops", "die*", "report_bug", "handle_bug", "handle_stack_overflow",
	"do_kernel_fault", "watchdog_timer_fn", "watchdog_hardlockup_check",
	"watchdog_overflow_callback", "nmi_cpu_backtrace", "rcu_sched_clock_irq",
	"update_process_times", NULL
};

/* Who is guilty. */
struct suspect {
	int cpu;
	const struct model_thread *thread;
	u32 sample;			/* that has its stack, or 0 */
	const struct model_hit *line;	/* after which the kernel has printed that, or NULL */
};

static const char *text_of(const struct model *model, const struct model_hit *hit)
{
	return hit ? model_hit__bytes(model, hit) : "";
}

static struct suspect reporter(const struct model_hit *hit)
{
	return (struct suspect){ hit->cpu, hit->thread, hit->sample, hit };
}

static struct suspect last_seen_on(const struct model *model, int number, u64 time)
{
	const struct model_cpu *cpu = snapshot_id_map__find(&model->cpus, number);
	const struct model_tick *tick;

	tick = cpu ? snapshot_array__after(&cpu->ticks, sizeof(*tick), time) : NULL;
	if (!tick || (const char *)tick-- == cpu->ticks.buf)
		return (struct suspect){ .cpu = number };

	return (struct suspect){
		number, model__sample(model, tick->sample)->thread, .sample = tick->sample,
	};
}

/* Another CPU has noticed, and has then sent an NMI to @cpu, or with -1 to those that are stuck. */
static struct suspect find_stuck(const struct model *model, const struct model_hit *first, int cpu)
{
	const struct model_hit *hit;

	snapshot_array__for_each_after(why__trouble_lines(model), hit, first->time) {
		const char *line = text_of(model, hit);

		if (hit->time - first->time < REPORT_NS && (cpu < 0 || hit->cpu == cpu) &&
		    snapshot_trouble__of(line) == SNAPSHOT_TROUBLE_BACKTRACE &&
		    !strstr(line, "skipped"))
			return reporter(hit);
	}
	return last_seen_on(model, cpu, first->time);
}

static struct suspect find_hung(const struct model *model, const struct model_hit *hit)
{
	const u32 tid = snapshot_trouble__hung_task(text_of(model, hit), NULL);
	struct suspect suspect = {
		-1, model->other_pids ? NULL : model__thread_at(model, tid, hit->time), .line = hit,
	};
	const struct model_tick *read;

	if (!suspect.thread)
		return suspect;

	snapshot_array__for_each_after(&suspect.thread->task_stacks, read, hit->time - REPORT_NS)
		suspect.sample = suspect.sample ?: read->sample;
	return suspect;
}

static struct suspect find_suspect(const struct model *model, const struct model_hit *hit)
{
	const char *line = text_of(model, hit), *number = strrchr(line, ' ');
	const enum snapshot_trouble kind = snapshot_trouble__of(line);

	if (kind == SNAPSHOT_TROUBLE_HUNG_TASK)
		return find_hung(model, hit);
	if (kind == SNAPSHOT_TROUBLE_HARD_LOCKUP && atoi(number) != hit->cpu)
		return find_stuck(model, hit, atoi(number));
	if (kind == SNAPSHOT_TROUBLE_RCU_STALL && !strstr(line, "self-detected"))
		return find_stuck(model, hit, -1);
	return reporter(hit);
}

/* With no word from the kernel, it is the busy CPU that fell silent first, if one did. */
static struct suspect find_silent(const struct model *model, const struct strbuf *cpus)
{
	const struct why_cpu *cpu, *first = NULL;

	snapshot_array__for_each(cpus, cpu) {
		if (cpu->thread.tid && cpu->last + SILENT_NS < model->end &&
		    model__sees_all_cpus(model) && (!first || cpu->last < first->last) &&
		    !model__has_loss(model, SNAPSHOT_LOSS_OFFLINE, cpu->last, model->end))
			first = cpu;
	}
	return first ? last_seen_on(model, first->cpu, model->end) : (struct suspect){ .cpu = -1 };
}

static struct why_cpu describe_cpu(const struct model *model, int number)
{
	const struct model_cpu *cpu = snapshot_id_map__find(&model->cpus, number);
	const struct suspect seen = last_seen_on(model, number, model->end);
	const struct model_thread *thread = seen.thread;
	struct why_cpu result = { .cpu = number };

	if (cpu && cpu->switches.len) {
		const struct model_cpu_switch *last = snapshot_array__end(&cpu->switches);

		result.switched = last[-1].time;
		if (result.switched > model__sample(model, seen.sample)->time)
			thread = last[-1].thread;
	}
	if (model__has_loss(model, SNAPSHOT_LOSS_SWITCHES, result.switched, model->end))
		result.switched = 0;

	result.thread = why_thread__of(model, thread);
	return result;
}

static void list_cpus(struct model *model, struct strbuf *cpus)
{
	for (unsigned int i = 0; i < model->info->nr_spans; i++) {
		const struct snapshot_span *span = &model->info->spans[i];
		struct why_cpu *cpu;

		snapshot_array__for_each(cpus, cpu) {
			if (cpu->cpu == span->cpu)
				break;
		}
		if (cpu == snapshot_array__end(cpus)) {
			struct why_cpu new = describe_cpu(model, span->cpu);

			new.last = span->last;
			model__add(model, cpus, &new, sizeof(new));
		} else {
			cpu->last = max(cpu->last, span->last);
		}
	}
}

static void drop_frames(struct why_stack *stack, unsigned int nr)
{
	for (unsigned int i = 0; i < nr; i++)
		free(stack->names[i]);
	stack->nr -= nr;
	stack->nr_kernel -= min(nr, stack->nr_kernel);
	memmove(stack->names, stack->names + nr, stack->nr * sizeof(*stack->names));
}

/* Only the frames up to the first trap are looked at, since the guilty may have called anything. */
static void drop_reporting(struct why_stack *stack, const struct model *model)
{
	unsigned int nr = 0;
	bool in_trap = false;

	for (unsigned int i = 0; i < stack->nr_kernel; i++) {
		const char *name = stack->names[i];

		if (snapshot_function_list__has(model->arch->trap_entries, name)) {
			nr = in_trap ? i + 1 : nr;
			break;
		}
		in_trap |= snapshot_function_list__has(trap_handlers, name);
		if (snapshot_function_list__has(reporters, name))
			nr = i + 1;
	}
	drop_frames(stack, nr);
}

/* " name+0x1/0x2 [module]", or the like after a register's name. One with a "?" is a guess. */
static void add_printed_frame(struct why_stack *stack, const char *line)
{
	const char *end = strstr(line, "+0x"), *start = end;

	while (start && start > line && !strchr(" :", start[-1]))
		start--;
	if (start == end || strstarts(skip_spaces(line), "?") || snapshot_trouble__of(line) ||
	    stack->nr == WHY_FRAMES_MAX)
		return;

	stack->names[stack->nr] = strndup(start, end - start);
	stack->nr += !!stack->names[stack->nr];
	stack->nr_kernel = stack->nr;
}

/* The stack trace that the same context has printed, up to its next report. */
static void read_printed(struct why_stack *stack, const struct model *model,
			 const struct model_hit *first)
{
	const struct strbuf *frames = model__hits(model, &why_log_tracepoints[WHY_LOG_FRAMES]);
	const struct model_hit *hit;
	u64 end = first->time + REPORT_NS;

	snapshot_array__for_each_after(why__trouble_lines(model), hit, first->time) {
		if (hit->thread == first->thread &&
		    snapshot_trouble__of(text_of(model, hit)) != SNAPSHOT_TROUBLE_OOPS)
			end = min(end, hit->time);
	}

	snapshot_array__for_each_after(frames, hit, first->time) {
		if (hit->time < end && hit->thread == first->thread &&
		    (first->thread || hit->cpu == first->cpu))
			add_printed_frame(stack, text_of(model, hit));
	}
	drop_reporting(stack, model);
}

/* A module that was loaded a moment before has names only in the kernel's own trace. */
static int find_stack(struct why *why, const struct suspect *suspect, struct why_stack *stack)
{
	const struct why_named_stack wanted = {
		.number = model__sample(why->model, suspect->sample)->number,
	};
	struct why_stack printed = { };
	struct strbuf stacks = { };
	int err = 0;

	if (wanted.number && why->input) {
		model__add(why->model, &stacks, &wanted, sizeof(wanted));
		err = why->model->err ?: why_stacks__name(&stacks, why->model, why->input);
	}
	if (stacks.len)
		*stack = ((struct why_named_stack *)stacks.buf)->frames;
	strbuf_release(&stacks);
	drop_reporting(stack, why->model);

	if (suspect->line && (!stack->nr || (stack->nr_kernel && *stack->names[0] == '[')))
		read_printed(&printed, why->model, suspect->line);
	if (printed.nr) {
		drop_frames(stack, stack->nr);
		*stack = printed;
	}
	return err;
}

static bool is_in_interrupt(const struct why_stack *stack, const struct model *model)
{
	for (unsigned int i = 0; i < stack->nr_kernel; i++) {
		if (snapshot_function_list__has(model->arch->interrupt_entries, stack->names[i]))
			return true;
	}
	return false;
}

static void add_where(struct why_text *text, const struct why_report *report,
		      const struct model *model)
{
	const bool interrupted = is_in_interrupt(&report->chain[0].stack, model);
	const struct why_kernel *kernel = &report->kernel;

	if (kernel->cpu >= 0)
		why_text__add(text, " on CPU %d", kernel->cpu);
	if (*kernel->function)
		why_text__add(text, " in %s", kernel->function);
	if (report->culprit.tid)
		why_text__add(text, ", in %s%s", interrupted ? "an interrupt of " : "",
			      why_thread__text(&report->culprit).s);
}

static void add_sentence(struct why_report *report, const struct model *model,
			 enum snapshot_trouble kind)
{
	const bool restarted = model->info->incident.kind == SNAPSHOT_INCIDENT_RESTART;
	const struct why_kernel *kernel = &report->kernel;
	struct why_text *text = &report->text;

	report->cause = kinds[kind].cause;
	if (!kernel->fatal) {
		why_text__add(text, "the kernel reported %s", kinds[kind].what);
	} else if (*kernel->panic) {
		report->cause = report->cause ?: kinds[SNAPSHOT_TROUBLE_PANIC].cause;
		why_text__add(text, "the kernel panicked%s%s", kinds[kind].what ? " after " : "",
			      kinds[kind].what ?: "");
	} else if (kind) {
		why_text__add(text, "the machine was reset after %s", kinds[kind].what);
	} else if (restarted) {
		report->cause = "restart";
		why_text__add(text, "the kernel was told to restart or halt");
	} else {
		report->cause = "reset";
		report->inferred = kernel->cpu >= 0;
		why_text__add(text, "the machine stopped without a word from the kernel%s",
			      report->inferred ? ", after it had fallen silent" : "");
	}

	add_where(text, report, model);
	if (*kernel->panic)
		why_text__add(text, ": %s", kernel->panic);
}

static void add_link(struct why *why, const struct suspect *suspect, const struct model_hit *hit)
{
	struct why_report *report = why->report;
	const u64 time = hit ? hit->time : why->model->end;
	struct why_link *link = &report->chain[report->nr_links++];

	report->culprit = why_thread__of(why->model, suspect->thread);
	if (!suspect->thread && !why->model->other_pids)
		report->culprit.tid = snapshot_trouble__hung_task(text_of(why->model, hit),
								  report->culprit.comm);

	*link = (struct why_link){
		report->culprit,
		suspect->cpu < 0 ? "waiting" : snapshot_task_state__name(SNAPSHOT_STATE_RUNNING),
		.from = time, .to = time,
	};
	why_text__add(&link->text, "was in the kernel's trouble");
	report->stalls[0] = (struct why_stall){ report->culprit, time, .to = time };
}

int why__add_trouble(struct why *why, const struct why_trouble *trouble)
{
	const char *panic = strstr(text_of(why->model, trouble->panic), PANIC_PREFIX);
	const struct snapshot_info *info = why->model->info;
	const char *message = text_of(why->model, trouble->hit);
	struct why_report *report = why->report;
	struct why_kernel *kernel = &report->kernel;
	struct why_link *link = report->chain;
	struct suspect suspect = { .cpu = -1 };
	int err;

	*kernel = (struct why_kernel){
		.present = true, .fatal = trouble->fatal,
		.unsealed = trouble->fatal && info->incident.kind == SNAPSHOT_INCIDENT_RESET,
	};
	strlcpy(kernel->message, message, sizeof(kernel->message));
	if (panic)
		strlcpy(kernel->panic, panic + strlen(PANIC_PREFIX), sizeof(kernel->panic));
	else if (trouble->fatal && info->incident.kind == SNAPSHOT_INCIDENT_PANIC)
		strlcpy(kernel->panic, info->texts[SNAPSHOT_TEXT_BEGIN] ?: "?",
			sizeof(kernel->panic));
	if (trouble->fatal)
		list_cpus(why->model, &kernel->cpus);

	if (trouble->hit)
		suspect = find_suspect(why->model, trouble->hit);
	else if (kernel->unsealed)
		suspect = find_silent(why->model, &kernel->cpus);
	kernel->cpu = suspect.cpu;

	add_link(why, &suspect, trouble->hit);
	err = find_stack(why, &suspect, &link->stack);
	link->where = why_stack__text(&link->stack, why->model, /*kernel=*/true, STACK_WIDTH);
	if (link->stack.nr)
		strlcpy(kernel->function, link->stack.names[0], sizeof(kernel->function));

	report->kind = "kernel";
	report->share = 1;
	why_report__share(report, report->kind)->share = 1;
	add_sentence(report, why->model, snapshot_trouble__of(message));
	return err;
}

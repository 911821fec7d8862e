// SPDX-License-Identifier: GPL-2.0
/*
 * From a file's records to the model. No user symbol is loaded and no stack is unwound here;
 * why/stacks.c does that later, for the few samples that are shown.
 */
#include <errno.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "util/debug.h"
#include "util/env.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/machine.h"
#include "util/maps.h"
#include "util/perf_regs.h"
#include "util/session.h"
#include "util/symbol.h"
#include "util/thread.h"
#include "snapshot/arch/arch.h"
#include "snapshot/events/thinning.h"
#include "snapshot/analyze/input.h"
#include "snapshot/model/switches.h"

#define FRAMES_MAX	128

/* Those before WAIT are the scheduler's, in the order of enum snapshot_sched_kind. */
enum source { NONE, SWITCH, WAKING, WAKEUP, WAKEUP_NEW, WAIT, TASK_STACK, CLOCK, OTHER_CLOCK };

/* The event that one of the model's logs is filled from. */
struct logged {
	struct evsel *evsel;
	struct snapshot_fields fields;
};

struct reader {
	struct model *model;
	struct perf_session *session;
	struct machine *machine;
	struct evsel *events[OTHER_CLOCK + 1];
	struct snapshot_sched_format formats[WAIT];
	struct logged *logged;
	int nr_surveyed;
	struct hashmap functions;	/* their names, by address */
	struct model_switches switches;
	u64 number;
};

/* The tool is the input's, and has no room for this. */
static struct reader *reader;

/* Where sysfs or a table has the event, a core's cycles are of that PMU's own type. */
static bool is_cycles(struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->core.attr;

	if (attr->type == PERF_TYPE_HARDWARE)
		return (u32)attr->config == PERF_COUNT_HW_CPU_CYCLES;
	return strstr(evsel__name(evsel), "/cycles/") || strstr(evsel__name(evsel), "/cpu-cycles/");
}

static bool is_clock(struct evsel *evsel)
{
	return evsel__is_clock(evsel) || (evsel->core.attr.freq && is_cycles(evsel));
}

/* A hybrid CPU has an event for each kind of core, and together they are one clock. */
static bool is_twin(struct evsel *evsel, struct evsel *clock)
{
	const struct perf_event_attr *attr = &evsel->core.attr;

	return clock && attr->freq && is_cycles(evsel) && is_cycles(clock) &&
	       attr->sample_freq == clock->core.attr.sample_freq &&
	       (attr->type != clock->core.attr.type || attr->config != clock->core.attr.config);
}

/* The profile's own events come after any of the user's with their names, and are preferred. */
static bool is_better(const struct evsel *evsel, const struct evsel *so_far)
{
	return !so_far || (reader->model->profile && evsel->core.attr.write_backward);
}

static void survey_tracepoint(struct evsel *evsel)
{
	const struct snapshot_sched_format format = snapshot_sched_format__of(evsel);
	struct logged *logged = reader->logged;
	const struct model_log *log;

	if (format.kind && is_better(evsel, reader->events[format.kind])) {
		reader->events[format.kind] = evsel;
		reader->formats[format.kind] = format;
	}

	snapshot_array__for_each(&reader->model->logs, log) {
		struct logged found = { .evsel = evsel };

		if (evsel__name_is(evsel, log->tracepoint->name) &&
		    is_better(evsel, logged->evsel) &&
		    snapshot_fields__add_all(&found.fields, evsel, log->tracepoint->fields,
					     ARRAY_SIZE(log->tracepoint->fields)))
			*logged = found;
		logged++;
	}
}

static void survey_clock(struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->core.attr;

	if (!attr->sample_period || is_twin(evsel, reader->events[CLOCK]) ||
	    !is_better(evsel, reader->events[CLOCK]))
		return;

	if (reader->events[CLOCK] != evsel)
		reader->events[OTHER_CLOCK] = reader->events[CLOCK];
	reader->events[CLOCK] = evsel;
	reader->model->tick_ns = attr->freq ? NSEC_PER_SEC / attr->sample_freq :
					      attr->sample_period;
}

static void survey(void)
{
	struct evlist *evlist = reader->session->evlist;
	struct evsel *evsel;

	reader->nr_surveyed = evlist__nr_entries(evlist);
	evlist__for_each_entry(evlist, evsel) {
		if (evsel__name_is(evsel, SNAPSHOT_VICTIM_EVENT))
			reader->events[TASK_STACK] = evsel;
		else if (is_clock(evsel))
			survey_clock(evsel);
		else if (!snapshot_thinning__applies(evsel))
			survey_tracepoint(evsel);
	}
	if (reader->events[WAKING])
		reader->events[WAKEUP] = NULL;
	reader->model->has_wakings = reader->events[WAKING] || reader->events[WAKEUP];
}

static enum source source_of(struct evsel *evsel)
{
	if (evsel__is_bpf_output(evsel) && (evsel__name_is(evsel, SNAPSHOT_WAIT_EVENT) ||
					    evsel__name_is(evsel, SNAPSHOT_LONG_WAIT_EVENT)))
		return WAIT;

	for (enum source source = SWITCH; source <= OTHER_CLOCK; source++) {
		if (reader->events[source] == evsel)
			return source;
	}
	if (is_twin(evsel, reader->events[CLOCK]))
		return CLOCK;
	return is_twin(evsel, reader->events[OTHER_CLOCK]) ? OTHER_CLOCK : NONE;
}

static void learn_name(struct model_thread *thread)
{
	struct thread *known = machine__find_thread(reader->machine, -1, thread->tid);
	const struct snapshot_profile *profile = reader->model->profile;

	if (!known)
		return;

	if (thread__pid(known) > 0)
		thread->pid = thread__pid(known);
	if (thread__comm_set(known))
		strlcpy(thread->comm, thread__comm_str(known), sizeof(thread->comm));
	thread->user |= thread__maps(known) && !maps__empty(thread__maps(known));
	thread__put(known);

	known = profile ? machine__find_thread(reader->machine, -1, thread->pid) : NULL;
	if (known)
		thread->ours = thread->pid == profile->pid ||
			     (thread__ppid(known) == (pid_t)profile->pid &&
			      strstarts(thread->comm, "perf"));
	thread__put(known);
}

static struct model_thread *add_thread(u32 tid)
{
	struct model_thread *thread = model__add_thread(reader->model, tid);

	if (thread)
		learn_name(thread);
	return thread;
}

/* NULL for the idle task, and for one that has lost its tid. */
static struct model_thread *thread_of(u32 tid)
{
	if ((pid_t)tid <= 0)
		return NULL;

	return snapshot_id_map__find(&reader->model->by_tid, tid) ?: add_thread(tid);
}

/* Returns NULL if nothing is known of the kernel's symbols, and "" if only this one is missing. */
static const char *function_at(u64 ip)
{
	const struct symbol *symbol;
	const char *name;

	if (hashmap__find(&reader->functions, (long)ip, &name))
		return name;

	name = model__kernel_function(reader->model, ip);
	if (!name && model__names_kernel(reader->model)) {
		name = "";
	} else if (!name) {
		symbol = machine__find_kernel_symbol(reader->machine, ip, NULL);
		name = symbol ? symbol->name : NULL;
	}
	hashmap__add(&reader->functions, (long)ip, name);
	return name;
}

/* @reg has one bit, as in sample_regs_user, or none. */
static u64 register_of(const struct perf_sample *sample, u64 reg)
{
	struct regs_dump *regs = sample->user_regs;
	u64 value;

	if (!reg || !regs || regs->abi != PERF_SAMPLE_REGS_ABI_64 || !regs->regs)
		return 0;
	return perf_reg_value(&value, regs, __builtin_ctzll(reg)) ? 0 : value;
}

static struct model_kernel_stack *name_kernel_stack(u64 hash, const u64 *ips, u64 nr)
{
	const char *functions[FRAMES_MAX];
	unsigned int nr_named = 0;

	/* All but the first are return addresses, which may lie just past their functions. */
	for (u64 i = 0; i < nr && nr_named < FRAMES_MAX; i++) {
		functions[nr_named] = ips[i] < PERF_CONTEXT_MAX ? function_at(ips[i] - (i > 1)) :
								  NULL;
		nr_named += !!functions[nr_named];
	}
	return model__add_kernel_stack(reader->model, hash, functions, nr_named);
}

static void read_stack(struct model_sample *result, const struct perf_sample *sample)
{
	const struct snapshot_arch *arch = reader->model->arch;
	const struct ip_callchain *chain = sample->callchain;
	u64 i, hash = 0;

	for (i = 0; i < chain->nr && chain->ips[i] != PERF_CONTEXT_USER; i++) {
		if (chain->ips[i] < PERF_CONTEXT_MAX)
			hash = hash * 1099511628211ULL + chain->ips[i];
	}

	result->kernel = snapshot_id_map__find(&reader->model->kernel_stacks, hash) ?:
			 name_kernel_stack(hash, chain->ips, i);
	result->argument = register_of(sample, arch->syscall_argument_reg);
	result->stack = (hash * 31 + (i + 1 < chain->nr ? chain->ips[i + 1] : 0)) * 31 +
			register_of(sample, arch->stack_pointer_reg);
}

/* @result has what the caller knows beyond the sample itself. */
static u32 add_sample(const struct perf_sample *sample, struct model_sample result)
{
	result.time = sample->time;
	result.cpu = sample->cpu;
	if (sample->callchain) {
		result.number = reader->number;
		read_stack(&result, sample);
	}
	return model__add_sample(reader->model, result);
}

static u32 add_sample_of(const struct perf_sample *sample, struct model_thread *thread)
{
	return add_sample(sample, (struct model_sample){ .thread = thread });
}

static void read_switch(const struct perf_sample *sample)
{
	const struct snapshot_sched_sample sched =
		snapshot_sched_format__read(&reader->formats[SWITCH], sample);
	struct model_thread *prev;
	u32 own;

	if (sample->tid != (u32)-1 && sched.prev != sample->tid)
		reader->model->other_pids = true;
	if (reader->model->other_pids)
		return;

	prev = thread_of(sched.prev);
	own = prev && sample->callchain ? add_sample_of(sample, prev) : 0;
	model_switches__switch(&reader->switches, sample->time, sample->cpu, prev, sched.state, own,
			       thread_of(sched.next));
}

static void read_waking(enum source source, const struct perf_sample *sample,
			struct model_thread *thread)
{
	const struct snapshot_sched_sample sched =
		snapshot_sched_format__read(&reader->formats[source], sample);
	const struct model_sample waker = {
		.thread = thread, .in_hardirq = sched.in_hardirq,
		.in_softirq = sched.in_softirq && !sched.in_hardirq,
	};
	struct model_thread *woken = reader->model->other_pids ? NULL : thread_of(sched.next);

	/* sched_wakeup may come from an interrupt that the real waker has sent. */
	const bool known = source == WAKING ||
			   (source == WAKEUP && thread && !model_sample__in_irq(&waker));

	if (woken && reader->events[SWITCH])
		model_switches__wake(&reader->switches, sample->time, woken,
				     known ? add_sample(sample, waker) : 0);
}

/* A waking or a switch that was missed may have made one wait of several. */
static bool spans_a_loss(const struct model_account *account)
{
	const struct snapshot_info *info = reader->model->info;

	for (unsigned int i = 0; i < info->nr_losses; i++) {
		const struct snapshot_loss *loss = &info->losses[i];

		if (loss->kind == SNAPSHOT_LOSS_WAITS && account->time > loss->from &&
		    account->time <= loss->to)
			return true;
	}
	return false;
}

static void read_wait(const struct perf_sample *sample, struct model_thread *thread)
{
	struct model_account account = { sample->time, .cpu = sample->cpu };
	struct model *model = reader->model;

	if (sample->raw_size < sizeof(account.wait) || reader->session->header.needs_swap)
		return;

	memcpy(&account.wait, sample->raw_data, sizeof(account.wait));
	if (spans_a_loss(&account))
		return;

	if (account.wait.kind == SNAPSHOT_WAIT_WAKER) {
		const long waker = add_sample_of(sample, thread);

		/* Only its stack tells a waker from a thread that an interrupt has come upon. */
		if (model_sample__is_named(model__sample(model, waker)) &&
		    hashmap__set(&model->wakers, model_wait_key(&account.wait), waker, NULL,
				 NULL))
			model->err = -ENOMEM;
		return;
	}

	if (account.wait.kind == SNAPSHOT_WAIT_RESUMED)
		account.own = add_sample_of(sample, thread);
	else if (!thread)
		thread = snapshot_id_map__find(&model->by_tid, account.wait.tid);
	if (thread)
		model__add(model, &thread->accounts, &account, sizeof(account));
}

static void read_tick(enum source source, const struct perf_sample *sample,
		      struct model_thread *thread)
{
	/* Even with no call chain, its address is worth showing. */
	const struct model_sample shown = { .thread = thread, .number = reader->number };
	const struct model_tick tick = { sample->time, add_sample(sample, shown) };
	struct model_cpu *cpu = model_switches__cpu(&reader->switches, sample->cpu);

	if (thread)
		model__add(reader->model, source == TASK_STACK ? &thread->task_stacks :
			   source == CLOCK ? &thread->ticks : &thread->deep_ticks,
			   &tick, sizeof(tick));
	if (cpu && source == CLOCK && sample->tid != (u32)-1)
		model__add(reader->model, &cpu->ticks, &tick, sizeof(tick));
}

static void read_hit(const struct evsel *evsel, const struct perf_sample *sample,
		     struct model_thread *thread)
{
	const struct logged *logged = reader->logged;
	struct model_log *log;

	snapshot_array__for_each(&reader->model->logs, log) {
		struct model_hit hit = { sample->time, thread, .cpu = sample->cpu };

		for (unsigned int i = 0; logged->evsel == evsel && i < logged->fields.nr; i++)
			hit.values[i] = snapshot_field__number(&logged->fields.list[i], sample);
		if (logged++->evsel == evsel)
			model__add(reader->model, &log->hits, &hit, sizeof(hit));
	}
}

static bool note_time(u64 time)
{
	struct model *model = reader->model;

	if (!time || time == (u64)-1 || time < model->end)
		return false;

	if (reader->nr_surveyed != evlist__nr_entries(reader->session->evlist))
		survey();
	model->first = model->first ?: time;
	model->end = time;
	return true;
}

static int on_sample(const struct perf_tool *tool __maybe_unused,
		     union perf_event *event __maybe_unused, struct perf_sample *sample,
		     struct evsel *evsel, struct machine *machine __maybe_unused)
{
	struct model_thread *thread;
	enum source source;

	reader->number++;
	if (!note_time(sample->time))
		return 0;

	source = source_of(evsel);
	thread = thread_of(sample->tid);
	if (source == SWITCH)
		read_switch(sample);
	else if (source == WAKING || source == WAKEUP || source == WAKEUP_NEW)
		read_waking(source, sample, thread);
	else if (source == WAIT)
		read_wait(sample, thread);
	else if (source == TASK_STACK || source == CLOCK || source == OTHER_CLOCK)
		read_tick(source, sample, thread);
	else
		read_hit(evsel, sample, thread);
	return reader->model->err;
}

static int on_switch(const struct perf_tool *tool __maybe_unused, union perf_event *event,
		     struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	struct model_thread *thread = note_time(sample->time) ? thread_of(sample->tid) : NULL;

	if (thread && (!reader->events[SWITCH] || reader->model->other_pids))
		model_switches__record(&reader->switches, sample->time, sample->cpu, thread,
				       event->header.misc);
	return reader->model->err;
}

/* One that the recorder has made up has no time, or says so. */
static int on_fork(const struct perf_tool *tool, union perf_event *event,
		   struct perf_sample *sample, struct machine *machine)
{
	const struct perf_record_fork *fork = &event->fork;
	const bool real = fork->time && !(fork->header.misc & PERF_RECORD_MISC_FORK_EXEC);
	struct model_thread *parent = real ? thread_of(fork->ptid) : NULL, *thread;
	int err = perf_event__process_fork(tool, event, sample, machine);

	thread = real ? add_thread(fork->tid) : NULL;
	if (thread) {
		thread->born = fork->time;
		thread->parent = parent;
	}
	return err;
}

static int on_comm(const struct perf_tool *tool, union perf_event *event,
		   struct perf_sample *sample, struct machine *machine)
{
	struct model_thread *thread = snapshot_id_map__find(&reader->model->by_tid,
							    event->comm.tid);
	int err = perf_event__process_comm(tool, event, sample, machine);

	if (thread)
		learn_name(thread);
	return err;
}

static int on_exit_record(const struct perf_tool *tool, union perf_event *event,
			  struct perf_sample *sample, struct machine *machine)
{
	struct model_thread *thread = snapshot_id_map__find(&reader->model->by_tid,
							    event->fork.tid);

	if (thread) {
		learn_name(thread);
		thread->exited = true;
	}
	return perf_event__process_exit(tool, event, sample, machine);
}

/* A snapshot's description has these too. */
static int on_lost(const struct perf_tool *tool __maybe_unused,
		   union perf_event *event __maybe_unused, struct perf_sample *sample,
		   struct machine *machine __maybe_unused)
{
	model_switches__lost(&reader->switches, sample->time, sample->cpu);
	return 0;
}

static void finish(struct model *model)
{
	const struct snapshot_wait *wait;
	struct model_thread *thread;

	snapshot_table__for_each(model->info, SNAPSHOT_TABLE_THREADS, wait) {
		struct model_account account = {
			model->profile ? model->profile->time : 0, *wait, .cpu = wait->cpu,
		};

		thread = model->profile ? thread_of(wait->tid) : NULL;
		if (thread)
			model__add(model, &thread->accounts, &account, sizeof(account));
	}

	list_for_each_entry(thread, &model->threads, node) {
		if (!thread->exited && thread == snapshot_id_map__find(&model->by_tid, thread->tid))
			learn_name(thread);
	}
	model->end = max(model->end, model->info->head.end);
	model_switches__finish(&reader->switches);
	model__make_intervals(model);
}

int model__read(struct model *model, struct snapshot_input *input)
{
	struct perf_tool *tool = &input->tool.perf;
	struct reader state = {
		.model = model,
		.session = input->session,
		.machine = &input->session->machines.host,
		.logged = calloc(snapshot_array__nr(&model->logs, struct model_log) + 1,
				 sizeof(*state.logged)),
		.switches.model = model,
	};
	int err = 0;

	input->tool.sample = on_sample;
	tool->context_switch = on_switch;
	tool->fork = on_fork;
	tool->comm = on_comm;
	tool->exit = on_exit_record;
	tool->lost = on_lost;
	snapshot_id_map__init(&state.functions);
	if (!state.logged)
		model->err = -ENOMEM;

	reader = &state;
	if (!model->err)
		err = snapshot_input__process(input);
	if (!err && !model->err)
		finish(model);
	reader = NULL;
	hashmap__clear(&state.functions);
	free(state.logged);

	if (model->err)
		pr_err("Out of memory for the threads of %s.\n", input->data.path);
	return err ?: model->err;
}

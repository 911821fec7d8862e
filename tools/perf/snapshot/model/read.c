// SPDX-License-Identifier: GPL-2.0
/*
 * From a file's records to the model. No stack is unwound here, and few of a program's frames are
 * named. why/stacks.c does that later, for the samples that are shown.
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
#include "util/session.h"
#include "util/thread.h"
#include "snapshot/events/thinning.h"
#include "snapshot/analyze/input.h"
#include "snapshot/model/inspection.h"
#include "snapshot/model/read-stacks.h"
#include "snapshot/model/switches.h"

/* So many of a program's frames tell what kind of lock a futex is, or that a loop spins. */
#define FUTEX_FRAMES	8
#define TICK_FRAMES	1

/* Every task is in this cgroup as it dies. */
#define ROOT_CGROUP	1

/* Those before WAIT are the scheduler's, in the order of enum snapshot_sched_kind. */
enum source { NONE, SWITCH, WAKING, WAKEUP, WAKEUP_NEW, WAIT, TASK_STACK, CLOCK, OTHER_CLOCK };

/* The event that one of the model's logs is filled from. */
struct logged {
	struct evsel *evsel;
	struct snapshot_field values[MODEL_HIT_VALUES], bytes;
};

struct reader {
	struct model *model;
	struct perf_session *session;
	struct machine *machine;
	struct evsel *events[OTHER_CLOCK + 1];
	struct snapshot_sched_format formats[WAIT];
	struct logged *logged;
	int nr_surveyed;
	struct model_stack_reader stacks;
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

/* @names may be NULL or "", for no field. */
static bool find_field(struct snapshot_field *field, struct evsel *evsel, const char *names)
{
	struct snapshot_fields found = { };
	char name[32];

	for (const char *at = names ?: ""; *at && !found.nr; at += !!*at) {
		at += scnprintf(name, sizeof(name), "%.*s", (int)strcspn(at, "|"), at);
		snapshot_fields__add(&found, evsel, name);
	}
	*field = found.list[0];
	return found.nr || !names || !*names;
}

static bool find_fields(struct logged *logged, const struct model_tracepoint *tracepoint)
{
	for (unsigned int i = 0; i < MODEL_HIT_VALUES; i++) {
		if (!find_field(&logged->values[i], logged->evsel, tracepoint->fields[i]))
			return false;
	}
	return find_field(&logged->bytes, logged->evsel, tracepoint->bytes);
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
		    is_better(evsel, logged->evsel) && find_fields(&found, log->tracepoint))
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

	/* Another recorder is no victim either, and nor is whoever asks one for a snapshot. */
	known = profile ? machine__find_thread(reader->machine, -1, thread->pid) : NULL;
	if (known)
		thread->ours = thread->pid == profile->pid ||
			       (thread__comm_set(known) && model_is_perf(thread__comm_str(known)));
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

/* @result has what the caller knows beyond the sample itself. */
static u32 add_sample(const struct perf_sample *sample, struct model_sample result)
{
	result.time = sample->time;
	result.cpu = sample->cpu;
	if (sample->callchain) {
		result.number = reader->number;
		model_stack_reader__read(&reader->stacks, &result, sample);
	}

	/* Only a futex has its argument in a file. */
	if (result.argument && !result.user)
		result.user = model_stack_reader__name_user(&reader->stacks, sample, FUTEX_FRAMES);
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
	if (prev)
		prev->low_priority = sched.prev_is_niced;
	reader->model->has_switch_stacks = sample->callchain;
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

static void read_wait(const struct perf_sample *sample, struct model_thread *thread)
{
	struct model_account account = { sample->time, .cpu = sample->cpu };
	struct model *model = reader->model;

	if (sample->raw_size < sizeof(account.wait) || reader->session->header.needs_swap)
		return;

	memcpy(&account.wait, sample->raw_data, sizeof(account.wait));
	if (sample->raw_size >= sizeof(struct snapshot_wait_sample))
		memcpy(&account.sums, sample->raw_data + sizeof(account.wait),
		       sizeof(account.sums));

	/* A waking or a switch that was missed may have made one wait of several. */
	if (model__has_loss(model, SNAPSHOT_LOSS_WAITS, account.time, account.time))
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

/* A goroutine has no thread, so only its frames tell its samples from those of others. */
static struct model_stack *name_tick(enum source source, const struct perf_sample *sample)
{
	const struct snapshot_info *info = reader->model->info;
	unsigned int depth = TICK_FRAMES;

	if (!sample->callchain || !reader->model->profile)
		return NULL;

	if (source == TASK_STACK || (info->incident.migrates && sample->pid == info->head.pid))
		depth = UINT_MAX;
	return model_stack_reader__name_user(&reader->stacks, sample, depth);
}

static void read_tick(enum source source, const struct perf_sample *sample,
		      struct model_thread *thread)
{
	/* Even with no call chain, its address is worth showing. */
	const struct model_sample shown = {
		.thread = thread, .number = reader->number, .user = name_tick(source, sample),
	};
	const struct model_tick tick = { sample->time, add_sample(sample, shown) };
	struct model_cpu *cpu = model_switches__cpu(&reader->switches, sample->cpu);

	if (thread)
		model__add(reader->model, source == TASK_STACK ? &thread->task_stacks :
			   source == CLOCK ? &thread->ticks : &thread->deep_ticks,
			   &tick, sizeof(tick));
	if (cpu && source == CLOCK && sample->tid != (u32)-1)
		model__add(reader->model, &cpu->ticks, &tick, sizeof(tick));
}

static void add_hit(struct model_log *log, const struct logged *logged,
		    const struct perf_sample *sample, struct model_thread *thread)
{
	struct model_hit hit = { sample->time, thread, .cpu = sample->cpu };
	size_t size = log->tracepoint->bytes ? sample->raw_size : 0;
	const void *bytes = sample->raw_data;

	for (unsigned int i = 0; i < MODEL_HIT_VALUES && logged->values[i].size; i++)
		hit.values[i] = snapshot_field__number(&logged->values[i], sample);
	if (logged->bytes.size)
		bytes = snapshot_field__bytes(&logged->bytes, sample, &size);
	if (sample->callchain && log->tracepoint->stacks)
		hit.sample = add_sample_of(sample, thread);
	model__add_hit(reader->model, log, hit, bytes, bytes ? size : 0);
}

static void read_hit(const struct evsel *evsel, const struct perf_sample *sample,
		     struct model_thread *thread)
{
	const struct logged *logged = reader->logged;
	struct model_log *log;

	snapshot_array__for_each(&reader->model->logs, log) {
		if (logged->evsel == evsel)
			add_hit(log, logged, sample, thread);
		logged++;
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
	if (thread && (evsel->core.attr.sample_type & PERF_SAMPLE_CGROUP) &&
	    (u32)sample->cgroup > ROOT_CGROUP)
		thread->cgroup_id = sample->cgroup;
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

/* The clock's ring on a CPU is that whose first record is its first tick. */
static void find_oldest_ticks(struct model *model)
{
	for (unsigned int i = 0; i < model->info->nr_spans; i++) {
		const struct snapshot_span *span = &model->info->spans[i];
		struct model_cpu *cpu = snapshot_id_map__find(&model->cpus, span->cpu);

		/* Joined chunks have one span for each CPU. */
		if (cpu && cpu->ticks.len &&
		    (((struct model_tick *)cpu->ticks.buf)->time == span->first ||
		     !span->ring_size))
			cpu->ticks_since = span->since;
	}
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
	find_oldest_ticks(model);
	model__take_inspections(model);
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
	model_stack_reader__init(&state.stacks, model, state.machine);
	if (!state.logged)
		model->err = -ENOMEM;

	reader = &state;
	if (!model->err)
		err = snapshot_input__process(input);
	model_stack_reader__finish(&state.stacks);
	if (!err && !model->err)
		finish(model);
	reader = NULL;
	free(state.logged);

	if (model->err)
		pr_err("Out of memory for the threads of %s.\n", input->data.path);
	return err ?: model->err;
}

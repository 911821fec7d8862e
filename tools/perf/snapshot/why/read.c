// SPDX-License-Identifier: GPL-2.0
/*
 * From a file's records to the model. No user symbol is loaded and no stack is unwound here;
 * stacks.c does that later, for the few samples that are shown.
 */
#include <errno.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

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
#include "snapshot/events/field.h"
#include "snapshot/events/thinning.h"
#include "snapshot/why/switches.h"

/* Of a tracepoint's common_flags */
#define FLAG_HARDIRQ	0x48
#define FLAG_SOFTIRQ	0x10

/* A system call's first argument, and the stack pointer, as perf numbers them. */
#define X86_DI		5
#define X86_SP		7
#define ARM64_X0	0
#define ARM64_SP	31

#define SIGNAL_CONT	18

enum source {
	SWITCH, WAKING, WAKEUP, BIRTH, QUEUED, DONE, SIGNAL, WAIT, STILL, CLOCK, OTHER_CLOCK,
	NR_SOURCES
};

static const struct {
	const char *name, *fields[3];
} tracepoints[] = {
	[SWITCH] = { "sched:sched_switch", { "prev_pid", "prev_state", "next_pid" } },
	[WAKING] = { "sched:sched_waking", { "pid", "common_flags" } },
	[WAKEUP] = { "sched:sched_wakeup", { "pid", "common_flags" } },
	[BIRTH]	 = { "sched:sched_wakeup_new", { "pid", "common_flags" } },
	[QUEUED] = { "block:block_bio_queue", { "dev" } },
	[DONE]	 = { "block:block_rq_complete", { "dev" } },
	[SIGNAL] = { "signal:signal_generate", { "pid", "sig" } },
};

struct reader {
	struct snapshot_model *model;
	struct machine *machine;
	struct evsel *events[NR_SOURCES];
	struct snapshot_fields fields[NR_SOURCES];
	int nr_surveyed;
	int first_argument, stack_pointer;	/* or -1 */
	struct hashmap marks;			/* by address */
	struct snapshot_switches switches;
	u64 number;
};

/* The tool is the model's, and has no room for this. */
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

static void survey_tracepoint(struct evsel *evsel, enum source source)
{
	struct snapshot_fields fields = { };

	for (int i = 0; i < 3 && tracepoints[source].fields[i]; i++) {
		if (!snapshot_fields__add(&fields, evsel, tracepoints[source].fields[i]))
			return;
	}
	reader->events[source] = evsel;
	reader->fields[source] = fields;
}

/* The profile's own events come after any of the user's with their names. */
static void survey(void)
{
	struct snapshot_model *model = reader->model;
	struct evlist *evlist = model->input.session->evlist;
	struct evsel *evsel;

	reader->nr_surveyed = evlist__nr_entries(evlist);
	evlist__for_each_entry(evlist, evsel) {
		const struct perf_event_attr *attr = &evsel->core.attr;

		for (enum source source = 0; source < ARRAY_SIZE(tracepoints); source++) {
			if (evsel__name_is(evsel, tracepoints[source].name) &&
			    !snapshot_thinning__applies(evsel) &&
			    (!reader->events[source] || (model->profile && attr->write_backward)))
				survey_tracepoint(evsel, source);
		}
		if (evsel__name_is(evsel, SNAPSHOT_VICTIM_EVENT))
			reader->events[STILL] = evsel;
		if (is_clock(evsel) && attr->sample_period &&
		    !is_twin(evsel, reader->events[CLOCK]) &&
		    (!reader->events[CLOCK] || (model->profile && attr->write_backward))) {
			if (reader->events[CLOCK] != evsel)
				reader->events[OTHER_CLOCK] = reader->events[CLOCK];
			reader->events[CLOCK] = evsel;
			model->tick_ns = attr->freq ? NSEC_PER_SEC / attr->sample_freq :
						      attr->sample_period;
		}
	}
	if (reader->events[WAKING])
		reader->events[WAKEUP] = NULL;
	model->has_wakings = reader->events[WAKING] || reader->events[WAKEUP];
}

static enum source source_of(struct evsel *evsel)
{
	enum source source = 0;

	if (evsel__is_bpf_output(evsel) && (evsel__name_is(evsel, SNAPSHOT_WAIT_EVENT) ||
					    evsel__name_is(evsel, SNAPSHOT_LONG_WAIT_EVENT)))
		return WAIT;

	while (source < NR_SOURCES && reader->events[source] != evsel)
		source++;
	for (enum source clock = CLOCK; source == NR_SOURCES && clock <= OTHER_CLOCK; clock++) {
		if (is_twin(evsel, reader->events[clock]))
			source = clock;
	}
	return source;
}

static void learn_name(struct snapshot_life *life)
{
	struct thread *thread = machine__find_thread(reader->machine, -1, life->tid);
	const struct snapshot_profile *profile = reader->model->profile;

	if (!thread)
		return;

	if (thread__pid(thread) > 0)
		life->pid = thread__pid(thread);
	if (thread__comm_set(thread))
		strlcpy(life->comm, thread__comm_str(thread), sizeof(life->comm));
	life->user |= thread__maps(thread) && !maps__empty(thread__maps(thread));
	thread__put(thread);

	thread = profile ? machine__find_thread(reader->machine, -1, life->pid) : NULL;
	if (thread)
		life->ours = life->pid == profile->pid ||
			     (thread__ppid(thread) == (pid_t)profile->pid &&
			      strstarts(life->comm, "perf"));
	thread__put(thread);
}

static struct snapshot_life *add_life(u32 tid)
{
	struct snapshot_life *life = zalloc(sizeof(*life));

	if (!life || hashmap__set(&reader->model->by_tid, tid, life, NULL, NULL)) {
		reader->model->err = -ENOMEM;
		free(life);
		return NULL;
	}

	life->pid = tid;
	life->tid = tid;
	list_add_tail(&life->node, &reader->model->lives);
	learn_name(life);
	return life;
}

/* NULL for the idle task, and for one that has lost its tid. */
static struct snapshot_life *life_of(u32 tid)
{
	if ((pid_t)tid <= 0)
		return NULL;

	return snapshot_id_map__find(&reader->model->by_tid, tid) ?: add_life(tid);
}

static u32 mark_at(u64 ip)
{
	const struct snapshot_landmark *landmark;
	const struct symbol *symbol;
	long mark;

	if (hashmap__find(&reader->marks, ip, &mark))
		return mark;

	if (reader->model->input.info.tables[SNAPSHOT_TABLE_LANDMARKS].len) {
		landmark = snapshot_model__landmark(reader->model, ip);
		mark = SNAPSHOT_MARK_STACK |
		       snapshot_landmark__mark(landmark ? landmark->name : "");
	} else {
		symbol = machine__find_kernel_symbol(reader->machine, ip, NULL);
		mark = symbol ? SNAPSHOT_MARK_STACK | snapshot_landmark__mark(symbol->name) : 0;
	}
	hashmap__add(&reader->marks, ip, mark);
	return mark;
}

static u64 register_of(const struct perf_sample *sample, int id)
{
	struct regs_dump *regs = sample->user_regs;
	u64 value;

	if (id < 0 || !regs || regs->abi != PERF_SAMPLE_REGS_ABI_64 || !regs->regs)
		return 0;
	return perf_reg_value(&value, regs, id) ? 0 : value;
}

/* Under a soft interrupt, all that matters is whether the thread itself has started it. */
static void read_stack(struct snapshot_sighting *sighting, const struct perf_sample *sample)
{
	const u32 bounds = SNAPSHOT_MARK_HARDIRQ | SNAPSHOT_MARK_CHORE;
	const struct ip_callchain *chain = sample->callchain;
	u32 wanted = ~(u32)SNAPSHOT_MARK_SENDER, mark;
	u64 i, hash = 0;

	for (i = 0; i < chain->nr && chain->ips[i] != PERF_CONTEXT_USER; i++) {
		if (chain->ips[i] >= PERF_CONTEXT_MAX)
			continue;

		hash = hash * 1099511628211ULL + chain->ips[i];
		mark = wanted ? mark_at(chain->ips[i] - (i > 1)) : 0;
		sighting->marks |= mark & wanted;
		if (mark & bounds)
			wanted = 0;
		else if (mark & wanted & SNAPSHOT_MARK_SOFTIRQ)
			wanted = SNAPSHOT_MARK_SENDER;
	}

	if (sighting->marks & SNAPSHOT_MARK_FUTEX)
		sighting->lock = register_of(sample, reader->first_argument);
	else if (sighting->marks & SNAPSHOT_MARK_LOCK)
		sighting->lock = hash;
	sighting->stack = (hash * 31 + (i + 1 < chain->nr ? chain->ips[i + 1] : 0)) * 31 +
			  register_of(sample, reader->stack_pointer);
}

static u32 add_sighting(const struct perf_sample *sample, struct snapshot_life *life, u32 marks,
			bool shown)
{
	struct snapshot_model *model = reader->model;
	struct snapshot_sighting sighting = {
		sample->time, shown || sample->callchain ? reader->number : 0,
		.life = life, .cpu = sample->cpu,
	};

	if (sample->callchain)
		read_stack(&sighting, sample);
	if (!(sighting.marks & SNAPSHOT_MARK_IRQ))
		sighting.marks |= marks;
	snapshot_model__add(model, &model->sightings, &sighting, sizeof(sighting));
	return model->err ? 0 : snapshot_array__nr(&model->sightings, sighting) - 1;
}

static u64 field(enum source source, int index, const struct perf_sample *sample)
{
	return snapshot_field__number(&reader->fields[source].list[index], sample);
}

static void read_switch(const struct perf_sample *sample)
{
	const u32 prev = field(SWITCH, 0, sample);
	const u64 state = field(SWITCH, 1, sample);
	struct snapshot_life *life;
	u32 own;

	if (sample->tid != (u32)-1 && prev != sample->tid)
		reader->model->other_pids = true;
	if (reader->model->other_pids)
		return;

	life = life_of(prev);
	own = life && sample->callchain ? add_sighting(sample, life, 0, false) : 0;
	snapshot_switches__switch(&reader->switches, sample->time, sample->cpu, life, state,
				  own, life_of(field(SWITCH, 2, sample)));
}

/* sched_wakeup may come from an interrupt that the real waker has sent. */
static void read_waking(enum source source, const struct perf_sample *sample,
			struct snapshot_life *waker)
{
	struct snapshot_life *life = reader->model->other_pids ? NULL :
				     life_of(field(source, 0, sample));
	const u64 flags = field(source, 1, sample);
	const u32 marks = flags & FLAG_HARDIRQ ? SNAPSHOT_MARK_HARDIRQ :
			  flags & FLAG_SOFTIRQ ? SNAPSHOT_MARK_SOFTIRQ : 0;
	const bool known = source == WAKING || (source == WAKEUP && waker && !marks);

	if (life && reader->events[SWITCH])
		snapshot_switches__wake(&reader->switches, sample->time, life,
					known ? add_sighting(sample, waker, marks, false) : 0);
}

/* A waking or a switch that was missed may have made one wait of several. */
static bool is_spoilt(const struct snapshot_account *account)
{
	const struct snapshot_info *info = &reader->model->input.info;

	for (unsigned int i = 0; i < info->nr_losses; i++) {
		const struct snapshot_loss *loss = &info->losses[i];

		if (loss->kind == SNAPSHOT_LOSS_WAITS && account->time > loss->from &&
		    account->time <= loss->to)
			return true;
	}
	return false;
}

static void read_wait(const struct perf_sample *sample, struct snapshot_life *life)
{
	struct snapshot_account account = { sample->time, .cpu = sample->cpu };
	struct snapshot_model *model = reader->model;

	if (sample->raw_size < sizeof(account.wait) || model->input.session->header.needs_swap)
		return;

	memcpy(&account.wait, sample->raw_data, sizeof(account.wait));
	if (is_spoilt(&account))
		return;

	if (account.wait.kind == SNAPSHOT_WAIT_WAKER) {
		const long waker = add_sighting(sample, life, 0, false);

		/* Only its stack tells a waker from a thread that an interrupt has come upon. */
		if ((snapshot_model__sighting(model, waker)->marks & SNAPSHOT_MARK_STACK) &&
		    hashmap__set(&model->wakers, snapshot_wait__key(&account.wait), waker, NULL,
				 NULL))
			model->err = -ENOMEM;
		return;
	}

	if (account.wait.kind == SNAPSHOT_WAIT_RESUMED)
		account.own = add_sighting(sample, life, 0, false);
	else if (!life)
		life = snapshot_id_map__find(&model->by_tid, account.wait.tid);
	if (life)
		snapshot_model__add(model, &life->accounts, &account, sizeof(account));
}

static void read_tick(enum source source, const struct perf_sample *sample,
		      struct snapshot_life *life)
{
	const struct snapshot_tick tick = { sample->time, add_sighting(sample, life, 0, true) };
	struct snapshot_cpu *cpu = snapshot_switches__cpu(&reader->switches, sample->cpu);

	if (life)
		snapshot_model__add(reader->model, source == STILL ? &life->stills :
				    source == CLOCK ? &life->ticks : &life->deep_ticks,
				    &tick, sizeof(tick));
	if (cpu && source == CLOCK && sample->tid != (u32)-1)
		snapshot_model__add(reader->model, &cpu->ticks, &tick, sizeof(tick));
}

static void read_deed(enum source source, const struct perf_sample *sample,
		      struct snapshot_life *life)
{
	const struct snapshot_deed deed = {
		sample->time, source == DONE ? NULL : life, field(source, 0, sample), sample->cpu,
	};
	struct snapshot_model *model = reader->model;

	if (source != SIGNAL)
		snapshot_model__add(model, &model->requests, &deed, sizeof(deed));
	else if (field(SIGNAL, 1, sample) - SIGNAL_CONT - 1 < 4)
		snapshot_model__add(model, &model->stops, &deed, sizeof(deed));
}

static bool note_time(u64 time)
{
	struct snapshot_model *model = reader->model;

	if (!time || time == (u64)-1 || time < model->end)
		return false;

	if (reader->nr_surveyed != evlist__nr_entries(model->input.session->evlist))
		survey();
	model->first = model->first ?: time;
	model->end = time;
	return true;
}

static int on_sample(const struct perf_tool *tool __maybe_unused,
		     union perf_event *event __maybe_unused, struct perf_sample *sample,
		     struct evsel *evsel, struct machine *machine __maybe_unused)
{
	struct snapshot_life *life;
	enum source source;

	reader->number++;
	if (!note_time(sample->time))
		return 0;

	source = source_of(evsel);
	life = life_of(sample->tid);
	if (source == SWITCH)
		read_switch(sample);
	else if (source == WAKING || source == WAKEUP || source == BIRTH)
		read_waking(source, sample, life);
	else if (source == WAIT)
		read_wait(sample, life);
	else if (source == STILL || source == CLOCK || source == OTHER_CLOCK)
		read_tick(source, sample, life);
	else if (source != NR_SOURCES)
		read_deed(source, sample, life);
	return reader->model->err;
}

static int on_switch(const struct perf_tool *tool __maybe_unused, union perf_event *event,
		     struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	struct snapshot_life *life = note_time(sample->time) ? life_of(sample->tid) : NULL;

	if (life && (!reader->events[SWITCH] || reader->model->other_pids))
		snapshot_switches__record(&reader->switches, sample->time, sample->cpu, life,
					  event->header.misc);
	return reader->model->err;
}

/* One that the recorder has made up has no time, or says so. */
static int on_fork(const struct perf_tool *tool, union perf_event *event,
		   struct perf_sample *sample, struct machine *machine)
{
	const struct perf_record_fork *fork = &event->fork;
	const bool real = fork->time && !(fork->header.misc & PERF_RECORD_MISC_FORK_EXEC);
	struct snapshot_life *parent = real ? life_of(fork->ptid) : NULL, *life;
	int err = perf_event__process_fork(tool, event, sample, machine);

	life = real ? add_life(fork->tid) : NULL;
	if (life) {
		life->born = fork->time;
		life->parent = parent;
	}
	return err;
}

static int on_comm(const struct perf_tool *tool, union perf_event *event,
		   struct perf_sample *sample, struct machine *machine)
{
	struct snapshot_life *life = snapshot_id_map__find(&reader->model->by_tid, event->comm.tid);
	int err = perf_event__process_comm(tool, event, sample, machine);

	if (life)
		learn_name(life);
	return err;
}

static int on_exit_record(const struct perf_tool *tool, union perf_event *event,
			  struct perf_sample *sample, struct machine *machine)
{
	struct snapshot_life *life = snapshot_id_map__find(&reader->model->by_tid, event->fork.tid);

	if (life) {
		learn_name(life);
		life->exited = true;
	}
	return perf_event__process_exit(tool, event, sample, machine);
}

/* A snapshot's description has these too. */
static int on_lost(const struct perf_tool *tool __maybe_unused,
		   union perf_event *event __maybe_unused, struct perf_sample *sample,
		   struct machine *machine __maybe_unused)
{
	snapshot_switches__lost(&reader->switches, sample->time, sample->cpu);
	return 0;
}

static void finish(struct snapshot_model *model)
{
	const struct snapshot_wait *wait;
	struct snapshot_life *life;

	snapshot_table__for_each(&model->input.info, SNAPSHOT_TABLE_THREADS, wait) {
		struct snapshot_account account = {
			model->profile ? model->profile->time : 0, *wait, .cpu = wait->cpu,
		};

		life = model->profile ? life_of(wait->tid) : NULL;
		if (life)
			snapshot_model__add(model, &life->accounts, &account, sizeof(account));
	}

	list_for_each_entry(life, &model->lives, node) {
		if (!life->exited && life == snapshot_id_map__find(&model->by_tid, life->tid))
			learn_name(life);
	}
	model->end = max(model->end, model->input.info.head.end);
	snapshot_switches__finish(&reader->switches);
	snapshot_model__make_stretches(model);
}

int snapshot_model__read(struct snapshot_model *model)
{
	const char *arch = model->input.session->header.env.arch ?: "";
	const bool arm64 = !strcmp(arch, "aarch64") || !strcmp(arch, "arm64");
	const bool x86 = strstarts(arch, "x86");
	struct perf_tool *tool = &model->input.tool.perf;
	struct reader state = {
		.model = model,
		.machine = &model->input.session->machines.host,
		.first_argument = x86 ? X86_DI : arm64 ? ARM64_X0 : -1,
		.stack_pointer = x86 ? X86_SP : arm64 ? ARM64_SP : -1,
		.switches.model = model,
	};
	int err;

	model->input.tool.sample = on_sample;
	tool->context_switch = on_switch;
	tool->fork = on_fork;
	tool->comm = on_comm;
	tool->exit = on_exit_record;
	tool->lost = on_lost;
	snapshot_id_map__init(&state.marks);

	reader = &state;
	err = snapshot_input__process(&model->input);
	if (!err)
		finish(model);
	reader = NULL;
	hashmap__clear(&state.marks);

	if (model->err)
		pr_err("Out of memory for the threads of %s.\n", model->input.data.path);
	return err ?: model->err;
}

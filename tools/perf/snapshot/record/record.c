// SPDX-License-Identifier: GPL-2.0
/* Putting a flight recorder together, and taking it apart. */
#include <errno.h>
#include <malloc.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>
#include <linux/sizes.h>
#include <sys/eventfd.h>
#include <perf/evsel.h>

#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/record.h"
#include "util/symbol_conf.h"
#include "snapshot/base/log.h"
#include "snapshot/base/units.h"
#include "snapshot/events/open.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/events/stack-copy.h"
#include "snapshot/events/synthetic-evsel.h"
#include "snapshot/events/thinning.h"
#include "snapshot/history/kernel-functions.h"
#include "snapshot/probe/uprobe.h"
#include "snapshot/trigger/kernel-log.h"
#include "snapshot/stall/inspect/inspect.h"
#include "snapshot/record/persist.h"
#include "snapshot/record/record.h"
#include "snapshot/record/recorder.h"
#include "snapshot/record/watcher.h"

/* For the files that perf-files has closed: a sixteenth of the budget, within bounds. */
#define STORE_SHARE	16
#define STORE_MIN	(256 << 10)
#define STORE_MAX	(64 << 20)

/* Without --snapshot-memory, the store goes by a budget of this much. */
#define STORE_BUDGET	(128 << 20)

/* What the helper processes have of their own between snapshots. */
#define HELPER_BYTES	SZ_1M

/* Time stamps in a file mean something to people only with a clock that can be read. */
static int choose_clock(struct snapshot_recorder *rec)
{
	struct record_opts *opts = rec->opts;
	struct timespec resolution;

	/* A trace unit's time stamps convert only to perf's own clock. */
	if (!opts->use_clockid && !opts->full_auxtrace) {
		opts->use_clockid = true;
		opts->clockid = CLOCK_MONOTONIC;
	}
	if (opts->use_clockid) {
		if (opts->clockid < 0 || clock_getres(opts->clockid, &resolution)) {
			pr_err("-k: clock %d cannot be read; try monotonic\n", opts->clockid);
			return -EINVAL;
		}
		opts->clockid_res_ns = resolution.tv_sec * NSEC_PER_SEC + resolution.tv_nsec;
	}
	snapshot_clock__init(&rec->clock, opts->use_clockid, opts->clockid);
	return 0;
}

static int make_realtime(int priority)
{
	const struct sched_param param = { .sched_priority = priority };

	if (!priority || !sched_setscheduler(0, SCHED_FIFO, &param))
		return 0;

	pr_err("-r: cannot get real-time priority %d: %m\n", priority);
	return -EPERM;
}

/* For the steps that do not report their own failure. */
static int explained(int err, const char *step)
{
	if (err)
		pr_err("Cannot %s: %s\n", step, strerror(-err));
	return err;
}

/* A trigger's own sample has the stack, if the victim has hit it. */
static int start_unwinder(struct snapshot_recorder *rec)
{
	const struct snapshot_trigger *trigger;

	rec->unwinder.inspect = snapshot_inspect;
	list_for_each_entry(trigger, &rec->options->triggers, node) {
		if (snapshot_trigger__timed(trigger) ||
		    trigger->incident == SNAPSHOT_INCIDENT_OOM ||
		    trigger->incident == SNAPSHOT_INCIDENT_KERNEL)
			return snapshot_unwinder__start(&rec->unwinder);
	}
	return rec->options->stalls ? snapshot_unwinder__start(&rec->unwinder) : 0;
}

/* Unwind tables and code are several times the size of the names. */
static int start_holder(struct snapshot_recorder *rec, bool traces)
{
	const struct snapshot_options *options = rec->options;
	const u64 most = (traces || options->stalls || options->unwind ? 2ULL : 1) * STORE_BUDGET;
	const u64 budget = options->memory ?: min(snapshot_memory().limit / 8, most);
	struct snapshot_holder_limits limits = { .with_code = traces };

	if (options->build_ids && options->save_symbols) {
		limits.quota = options->cache_size;
		limits.store_size = max_t(u64, min_t(u64, budget / STORE_SHARE, STORE_MAX),
					  STORE_MIN);
	}
	rec->plan.set_aside += limits.store_size + HELPER_BYTES * (1 + !!rec->unwinder.pid);
	return snapshot_registry__init(&rec->registry, options->build_ids, &limits);
}

/* A watcher records nothing itself. */
static int add_kernel_log(struct snapshot_recorder *rec)
{
	return rec->options->owner.pid ? 0 :
	       snapshot_kernel_log__add(rec->options, rec->journal.region, &rec->plan);
}

/* The processes are forked first: there must be no thread yet, and no changed limit. */
static int prepare(struct snapshot_recorder *rec, const char **argv)
{
	const struct snapshot_options *options = rec->options;

	rec->signal_fd = snapshot_signals__open();
	rec->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (rec->signal_fd < 0 || rec->wake_fd < 0)
		return explained(-errno, "make a descriptor");

	snapshot_plan__init(&rec->plan, options);
	return snapshot_stalls__new(&rec->stalls, options, &rec->plan) ?:
	       (options->owner.pid ? 0 : snapshot_retention__init(&rec->retention, options)) ?:
	       explained(snapshot_target__init(&rec->target, rec->evlist, &rec->opts->target, argv),
			 "start the workload") ?:
	       explained(start_unwinder(rec), "start perf-stack") ?:
	       explained(start_holder(rec, rec->opts->full_auxtrace), "start perf-files") ?:
	       explained(snapshot_log__start(), "start a thread") ?: choose_clock(rec) ?:
	       snapshot_persist__open(rec) ?: explained(add_kernel_log(rec), "add an event") ?:
	       explained(snapshot_events__configure(&rec->events, rec->evlist, rec->opts, options,
						    &rec->plan, &rec->clock),
			 "configure the events");
}

static int open_events(struct snapshot_recorder *rec, struct auxtrace_record *itr)
{
	const char *victim_event = rec->unwinder.pid ? SNAPSHOT_VICTIM_EVENT : NULL;
	struct snapshot_capture *capture = &rec->capture;
	u64 deadlines;
	int err;

	err = snapshot_capture__init(capture, &rec->clock, rec->evlist, rec->options, &rec->plan) ?:
	      snapshot_aux__init(&capture->aux, itr, rec->evlist, rec->opts, &rec->clock) ?:
	      snapshot_sideband__init(&rec->sideband, &rec->clock, &rec->events, rec->opts,
				      &capture->aux.log, &rec->registry) ?:
	      snapshot_trigger_thread__init(&rec->triggers, capture, &rec->events, rec->options);
	if (err == -EACCES || err == -EPERM) {
		pr_err("No perf event may be opened; run as root, or lower kernel.perf_event_paranoid (%d) to 2\n",
		       perf_event_paranoid());
		return err;
	}
	if (err)
		return explained(err, "set up the recorder");

	deadlines = snapshot_detector__use_kernel(&rec->triggers.detector, capture->backend.poll_fd,
						  rec->options->memory);
	rec->plan.set_aside += deadlines;
	rec->victim_copies = deadlines || rec->options->unwind ||
			     (rec->options->stalls && snapshot_unwind_regs());
	if (rec->options->unwind)
		snapshot_kernel_functions__update();
	rec->ring_sizes = (struct snapshot_ring_sizes){
		.plan = &rec->plan,
		.events = &rec->events,
		.capture = capture,
		.tracking = &rec->sideband.rings,
		.triggers = &rec->triggers.detector.rings,
		.timed = &rec->triggers.detector.timed_rings,
	};
	err = snapshot_ring_sizes__fit(&rec->ring_sizes, rec->options) ?:
	      snapshot_persist__place(rec);
	if (err)
		return err;

	snapshot_stack_copies__fit(rec->evlist, rec->options, rec->ring_sizes.sizes.groups);
	for (unsigned int i = 0; rec->options->default_rate && i < capture->nr_groups; i++) {
		if (!i || rec->plan.stack_groups >> i & 1)
			snapshot_events__set_rate(&rec->events, i,
						  min_t(u64, capture->groups[i].size,
							(rec->options->share ?: UINT64_MAX)));
	}
	return snapshot_ring_sizes__open(&rec->ring_sizes) ?:
	       explained(snapshot_synthetic_evsels__add(&rec->events, victim_event,
							rec->victim_copies),
			 "describe the triggers' samples") ?:
	       explained(snapshot_stalls__start(rec->stalls, &rec->events, capture, &rec->unwinder),
			 "set up --snapshot-stalls");
}

/* With triggers, the budget has a copy of the rings for an aftermath, and always one of the log. */
static u64 idle_bytes(const struct snapshot_recorder *rec)
{
	const struct snapshot_ring_sizes *sizes = &rec->ring_sizes;

	return snapshot_budget__rings(&sizes->budget, &sizes->sizes) + sizes->sizes.log;
}

static int start_threads(struct snapshot_recorder *rec)
{
	const struct snapshot_options *options = rec->options;
	const u64 table_bytes = rec->ring_sizes.budget.tables;
	struct snapshot_spill_stacks *stacks = table_bytes ? &rec->spill_stacks : NULL;

	if (stacks)
		snapshot_spill_stacks__init(stacks, rec->evlist, &rec->sideband, table_bytes);
	rec->writer = (struct snapshot_writer){
		.capture = &rec->capture,
		.sideband = &rec->sideband,
		.template = &rec->template,
		.retention = &rec->retention,
		.exec = &rec->exec,
		.stalls = rec->stalls,
		.tables = stacks ? &stacks->tables : NULL,
		.done_fd = rec->wake_fd,
	};
	snapshot_exec__init(&rec->exec, options, &rec->registry, idle_bytes(rec));
	if (!evlist__exclude_kernel(rec->evlist) && !symbol_conf.kptr_restrict)
		snapshot_registry__add_kernel(&rec->registry);
	rec->triggers.detector.holder = rec->registry.holder.pid;
	rec->triggers.backlog_max = snapshot_ring_sizes__grow_max(&rec->ring_sizes);

	return snapshot_writer__start(&rec->writer) ?:
	       snapshot_resizer__start(&rec->resizer, &rec->ring_sizes, stacks, rec->wake_fd) ?:
	       snapshot_trigger_thread__start(&rec->triggers, &rec->writer, &rec->unwinder);
}

static int start_history(struct snapshot_recorder *rec, struct auxtrace_record *itr)
{
	const struct snapshot_ring *ring = list_first_entry(&rec->sideband.rings.list,
							    struct snapshot_ring, node);

	return snapshot_template__init(&rec->template, rec->evlist, rec->opts) ?:
	       snapshot_sideband__start(&rec->sideband, &rec->template,
					rec->ring_sizes.sizes.log) ?:
	       snapshot_template__collect(&rec->template, rec->capture.aux.itr ? itr : NULL,
					  ring->page, rec->options->build_ids);
}

/* Unwinding and naming a usual snapshot take some of what is set aside for the worst. */
u64 snapshot_recorder__memory(struct snapshot_recorder *rec)
{
	const struct snapshot_budget *budget = &rec->ring_sizes.budget;

	return snapshot_ring_sizes__all_bytes(&rec->ring_sizes) +
	       (budget->unwinds ? budget->scratch / 4 : 0);
}

void snapshot_recorder__share_memory(struct snapshot_recorder *rec)
{
	const struct snapshot_budget *budget = &rec->ring_sizes.budget;
	const u64 taken = snapshot_ring_sizes__all_bytes(&rec->ring_sizes);
	const u64 left = budget->limit - min(budget->limit, taken);

	/* The rings of --snapshot-window may grow into the rest at any moment. */
	snapshot_scratch__set(snapshot_options__grows_rings(rec->options) ? budget->scratch :
			      max(left, budget->scratch));
}

/* The state of the tasks has no bound but their number. It takes about as much in memory. */
static u64 file_max(struct snapshot_recorder *rec)
{
	return snapshot_ring_sizes__file_max(&rec->ring_sizes,
					     !list_empty(&rec->options->triggers)) +
	       rec->ring_sizes.budget.own + rec->plan.set_aside / 2;
}

static void announce(struct snapshot_recorder *rec)
{
	const struct snapshot_rings *group = &rec->capture.groups[0];
	const struct snapshot_aux *aux = &rec->capture.aux;
	u64 share = rec->options->share, memory = snapshot_recorder__memory(rec);
	char extra[96] = "", text[SNAPSHOT_THINNING_TEXT], thinned[2 * sizeof(text)] = "";
	char expected[72] = "";
	int len = 0;

	if (aux->itr)
		len = scnprintf(extra, sizeof(extra), ", %u AUX area%s of %s%s", aux->rings.nr,
				aux->rings.nr == 1 ? "" : "s", snapshot_size_text(aux->area_size).s,
				aux->split ? " with a spare" : "");
	if (share)
		scnprintf(extra + len, sizeof(extra) - len, ", up to %s of each per snapshot",
			  snapshot_size_text(aux->itr ? share : min_t(u64, share, group->size)).s);

	if (rec->stalls)
		scnprintf(expected, sizeof(expected), ", expected to hold %s",
			  snapshot_time_text(snapshot_stalls__expected_ns(rec->stalls)).s);

	if (rec->journal.generation)
		scnprintf(expected + strlen(expected), sizeof(expected) - strlen(expected),
			  ", in reserved memory");

	if (snapshot_thinning__summary(rec->evlist, text, sizeof(text)) ||
	    snapshot_thinning__summary(rec->events.lists[SNAPSHOT_TIMED], text, sizeof(text)))
		scnprintf(thinned, sizeof(thinned),
			  "; %s: for every hit, give the rate only to other events, as in cpu-clock/freq=99/",
			  text);

	if (rec->options->memory && memory > rec->options->memory)
		pr_warning("--snapshot-memory: this takes %s in all, not %s; the rings' copies and the task history count too\n",
			   snapshot_size_text(memory).s,
			   snapshot_size_text(rec->options->memory).s);

	snapshot_notify("READY=1");
	if (!quiet)
		fprintf(debug_file(),
			"[ perf record: ready: pid %d, %u ring%s of %s%s, %s in all, %s capture%s%s; 'kill -USR2 %d' takes a snapshot of up to %s%s ]\n",
			getpid(), group->nr, group->nr == 1 ? "" : "s",
			snapshot_size_text(group->size).s, extra,
			snapshot_size_text(memory).s, rec->capture.backend.ops->name,
			snapshot_stalls__ready_text(rec->stalls), expected, getpid(),
			snapshot_size_text(file_max(rec)).s, thinned);
}

static void enable(struct snapshot_recorder *rec)
{
	struct target *target = &rec->opts->target;
	struct evsel *evsel;
	int list;

	evlist__for_each_entry(rec->evlist, evsel)
		evsel->disabled = target->initial_delay && !evsel->immediate;
	rec->started = snapshot_clock__now(&rec->clock);
	rec->capture.started = rec->started;

	/* CPUs are enabled in turn, and what begins on one may end on another. */
	evlist__for_each_entry(rec->events.lists[SNAPSHOT_TIMED], evsel) {
		if (!target__none(target) && snapshot_evsel_info(evsel)->ends)
			evsel__enable(evsel);
	}

	/* A workload's events enable themselves when it execs. The ENDs come first. */
	snapshot_events__for_each(&rec->events, list, evsel) {
		if (target__none(target) && snapshot_evsel_info(evsel)->anywhere &&
		    (list == SNAPSHOT_TIMED || !target->initial_delay))
			evsel__enable(evsel);
	}
	if (target__none(target))
		return;

	evlist__enable(rec->events.lists[SNAPSHOT_TIMED]);
	if (!target->initial_delay)
		evlist__enable(rec->evlist);
}

static int set_up(struct snapshot_recorder *rec, struct auxtrace_record *itr, const char **argv)
{
	int err;

	err = prepare(rec, argv) ?: make_realtime(rec->options->realtime_prio) ?:
	      snapshot_events__reserve_fds(&rec->events) ?: open_events(rec, itr) ?:
	      explained(start_threads(rec), "start a thread") ?:
	      snapshot_events__filter(&rec->events, rec->registry.holder.pid);
	if (err)
		return err;

	if (!rec->capture.aux.in_set)
		snapshot_aux_pause__open(&rec->capture.aux.pause, rec->evlist, &rec->opts->target);

	rec->hotplug = (struct snapshot_hotplug){
		.ring_sizes = &rec->ring_sizes,
		.template = &rec->template,
		.sideband = &rec->sideband,
		.triggers = &rec->triggers,
		.stalls = rec->stalls,
	};
	snapshot_hotplug__start(&rec->hotplug);
	return explained(start_history(rec, itr), "collect what files will need") ?:
	       snapshot_persist__start(rec) ?:
	       explained(snapshot_deploys__start(&rec->deploys, &rec->hotplug,
						 &rec->options->triggers), "start a thread");
}

/* Nothing in the output directory changes until all else has worked. */
static int begin(struct snapshot_recorder *rec)
{
	int err = explained(snapshot_server__start(&rec->server) ?:
			    snapshot_added_triggers__init(&rec->added, rec), "make a descriptor") ?:
		  snapshot_retention__begin(&rec->retention);

	if (err)
		return err;

	snapshot_retention__keep_quota(&rec->retention, NULL);
	snapshot_memory__trim();
	snapshot_recorder__share_memory(rec);
	err = snapshot_chunks__start(&rec->chunks, rec,
				     snapshot_scratch(SNAPSHOT_SCRATCH_WHY) + idle_bytes(rec));
	if (err)
		return err;

	enable(rec);
	announce(rec);
	snapshot_target__start(&rec->target);
	return 0;
}

static int run(struct snapshot_recorder *rec, int *signo)
{
	if (!rec->options->owner.pid)
		return begin(rec) ? -1 : snapshot_recorder__loop(rec, signo);

	snapshot_memory__trim();
	snapshot_recorder__share_memory(rec);
	enable(rec);
	return snapshot_watcher__loop(rec);
}

/* Each part can be stopped without having been started, so this also undoes a failed set-up. */
static void tear_down(struct snapshot_recorder *rec)
{
	snapshot_added_triggers__exit(&rec->added);
	snapshot_server__stop(&rec->server);
	snapshot_trigger_thread__stop(&rec->triggers);
	snapshot_resizer__stop(&rec->resizer);
	snapshot_writer__stop(&rec->writer);
	snapshot_chunk_store__stop(&rec->chunks.store);
	snapshot_spill_stacks__exit(&rec->spill_stacks);
	snapshot_stalls__delete(rec->stalls);
	snapshot_registry__exit(&rec->registry);
	snapshot_unwinder__stop(&rec->unwinder);

	snapshot_hotplug__exit(&rec->hotplug);
	snapshot_trigger_thread__exit(&rec->triggers);
	snapshot_sideband__exit(&rec->sideband);
	snapshot_capture__exit(&rec->capture);
	snapshot_events__exit(&rec->events);
	snapshot_persist__exit(rec);
	snapshot_template__exit(&rec->template);
	snapshot_retention__exit(&rec->retention);
	snapshot_target__exit(&rec->target);
	snapshot_log__stop();
	if (rec->wake_fd >= 0)
		close(rec->wake_fd);
	if (rec->signal_fd >= 0)
		close(rec->signal_fd);
}

/*
 * Some thread hangs, or is not to be waited for. So nothing may be freed. Unless this one
 * @has_probes, they are left to the janitor.
 */
static void __noreturn leave(struct snapshot_recorder *rec, bool has_probes, int status, int signo)
{
	struct evsel *evsel;
	int list;

	snapshot_exec__abandon(&rec->exec);
	snapshot_chunk_store__abandon(&rec->chunks.store);
	snapshot_trigger_thread__stop(&rec->triggers);
	if (has_probes) {
		snapshot_events__for_each(&rec->events, list, evsel)
			perf_evsel__close(&evsel->core);
		snapshot_uprobes__remove();
	}
	if (signo)
		snapshot_signals__die(signo);
	_exit(status);
}

int snapshot_record(const struct snapshot_options *options, struct record_opts *opts,
		    struct evlist *evlist, struct auxtrace_record *itr, const char **argv,
		    int *signo)
{
	struct snapshot_recorder rec = { .options = options, .opts = opts, .evlist = evlist };
	bool has_probes;
	int status = -1;

#ifdef M_MMAP_THRESHOLD
	/* Once a large buffer has been freed, glibc would keep the next ones for good. */
	mallopt(M_MMAP_THRESHOLD, 128 * 1024);
#endif
	*signo = 0;
	if (!set_up(&rec, itr, argv))
		status = run(&rec, signo);
	has_probes = snapshot_deploys__stop(&rec.deploys);
	if (!has_probes || rec.abandoned || !snapshot_scan__stop(&rec.sideband.scan))
		leave(&rec, has_probes, status, *signo);
	tear_down(&rec);
	return status;
}

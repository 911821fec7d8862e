// SPDX-License-Identifier: GPL-2.0
/* Drawing a file's records as the rows of a trace viewer. */
#include <errno.h>
#include <string.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "util/addr_location.h"
#include "util/auxtrace.h"
#include "util/callchain.h"
#include "util/debug.h"
#include "util/dso.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/map.h"
#include "util/session.h"
#include "util/symbol.h"
#include "util/thread.h"
#include "util/time-utils.h"
#include "snapshot/base/id-map.h"
#include "snapshot/events/sched.h"
#include "snapshot/analyze/timeline.h"
#include "snapshot/analyze/tracepoint.h"
#include "snapshot/analyze/wait-fields.h"

/* What a sample stands for if its event's period is not a time. */
#define PERIOD_GUESS	NSEC_PER_MSEC

static struct snapshot_timeline *timeline_of(const struct perf_tool *tool)
{
	return container_of(tool, struct snapshot_timeline, input.tool.perf);
}

static bool is_profile(struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->core.attr;

	return attr->type != PERF_TYPE_TRACEPOINT && attr->type != PERF_TYPE_BREAKPOINT &&
	       !evsel__is_dummy_event(evsel) && (attr->freq || attr->sample_period > 1);
}

/* Not done just once, since a pipe announces its events as it goes. */
static void survey_events(struct snapshot_timeline *tl)
{
	struct evlist *evlist = tl->input.session->evlist;
	struct evsel *evsel;

	if (tl->nr_surveyed == evlist__nr_entries(evlist))
		return;

	tl->nr_surveyed = evlist__nr_entries(evlist);
	evlist__for_each_entry(evlist, evsel) {
		if (!tl->sched_switch && evsel__name_is(evsel, "sched:sched_switch"))
			tl->sched_switch = evsel;
		if (!tl->profile && is_profile(evsel))
			tl->profile = evsel;
		tl->switches |= tl->sched_switch || evsel->core.attr.context_switch;
	}
	callchain_param_setup(evlist__combined_sample_type(evlist),
			      perf_session__e_machine(tl->input.session, /*e_flags=*/NULL));
}

/* A hybrid machine has the event once for each kind of core, named in the upper half. */
static bool in_profile(const struct snapshot_timeline *tl, struct evsel *evsel)
{
	return tl->profile && is_profile(evsel) &&
	       evsel->core.attr.type == tl->profile->core.attr.type &&
	       (u32)evsel->core.attr.config == (u32)tl->profile->core.attr.config;
}

static u64 period_of(struct evsel *evsel, const struct perf_sample *sample)
{
	const struct perf_event_attr *attr = &evsel->core.attr;

	/* With a frequency, the sample's own period counts events and need not be a time. */
	if (attr->freq && attr->sample_freq)
		return NSEC_PER_SEC / attr->sample_freq;
	return evsel__is_clock(evsel) ? sample->period : PERIOD_GUESS;
}

static bool has_time(u64 time)
{
	return time && time != (u64)-1;
}

static bool wanted(struct snapshot_timeline *tl, u64 time)
{
	if (!has_time(time) || perf_time__ranges_skip_sample(tl->ranges, tl->nr_ranges, time))
		return false;

	survey_events(tl);
	tl->first = min(tl->first ?: time, time);
	tl->last = max(tl->last, time);
	tl->drawn++;
	return true;
}

static const char *name_of(struct map *map, const struct symbol *sym)
{
	return sym ? sym->name : map ? dso__short_name(map__dso(map)) : "[unknown]";
}

static const char *name_at(struct thread *thread, u8 cpumode, u64 address)
{
	struct addr_location al;
	const char *name;

	addr_location__init(&al);
	thread__find_symbol_fb(thread, cpumode, address, &al);
	name = name_of(al.map, al.sym);
	addr_location__exit(&al);
	return name;
}

static int add_frame(struct callchain_cursor_node *node, void *arg)
{
	struct snapshot_timeline *tl = arg;

	tl->frames[tl->nr_frames++] = name_of(node->ms.map, node->ms.sym);
	return tl->nr_frames == SNAPSHOT_TIMELINE_FRAMES;
}

static void find_frames(struct snapshot_timeline *tl, struct thread *thread, struct evsel *evsel,
			struct perf_sample *sample)
{
	tl->nr_frames = 0;
	if (sample->callchain)
		sample__for_each_callchain_node(thread, sample, SNAPSHOT_TIMELINE_FRAMES,
						/*symbols=*/true, add_frame, tl);
	if (!tl->nr_frames && (evsel->core.attr.sample_type & PERF_SAMPLE_IP))
		tl->frames[tl->nr_frames++] = name_at(thread, sample->cpumode, sample->ip);
}

static void draw_instant(struct snapshot_timeline *tl, const struct snapshot_track *track,
			 struct evsel *evsel, const struct perf_sample *sample)
{
	FILE *fp = track->fp;

	snapshot_track__event(track, 'i', evsel__name(evsel), sample->time);
	fputs_unlocked(",\"s\":\"t\",\"args\":{", fp);
	snapshot_tracepoint__json(fp, evsel, sample);
	fputs_unlocked("\"perf_stack\":[", fp);
	for (unsigned int i = 0; i < tl->nr_frames; i++) {
		if (i)
			putc_unlocked(',', fp);
		snapshot_trace_json__string(fp, tl->frames[i]);
	}
	fputs_unlocked("]}}", fp);
}

/* NULL for a thread that is not wanted, as for the idle task. */
static struct snapshot_thread_row *thread_row(struct snapshot_timeline *tl, struct thread *thread)
{
	if (thread && hashmap__size(&tl->threads) &&
	    !hashmap__find(&tl->threads, thread__tid(thread), (long *)NULL))
		return NULL;
	return snapshot_timeline_rows__thread(&tl->rows, thread);
}

/*
 * The switches of --snapshot-stalls are drawn as states, and have nothing more to show. Nor has the
 * sample of a waker, whose stack is mostly that of an interrupt.
 */
static bool is_worth_an_instant(const struct snapshot_timeline *tl, struct evsel *evsel,
				const struct perf_sample *sample)
{
	struct snapshot_wait wait;

	if (!snapshot_info__profile(&tl->input.info))
		return true;
	if (snapshot_wait__read(&wait, evsel, sample))
		return wait.kind != SNAPSHOT_WAIT_WAKER;
	return sample->callchain || !snapshot_sched_format__of(evsel).kind;
}

static struct snapshot_thread_row *row_of(struct snapshot_timeline *tl, struct machine *machine,
					  pid_t tid)
{
	struct thread *thread = tid > 0 ? machine__find_thread(machine, -1, tid) : NULL;
	struct snapshot_thread_row *row = thread_row(tl, thread);

	thread__put(thread);
	return row;
}

static void follow_scheduler(struct snapshot_timeline *tl, struct machine *machine,
			     struct evsel *evsel,
			     const struct perf_sample *sample, struct snapshot_thread_row *row,
			     struct snapshot_cpu_row *cpu)
{
	const struct snapshot_sched_format format = snapshot_sched_format__of(evsel);
	const struct snapshot_sched_sample sched = snapshot_sched_format__read(&format, sample);
	struct snapshot_thread_row *woken = NULL;

	if (format.kind == SNAPSHOT_SCHED_SWITCH && evsel == tl->sched_switch) {
		/* Tracepoint fields have the host's pids, so trust them only while they match. */
		if (sample->tid != (u32)-1)
			tl->other_pids = sched.prev != sample->tid;
		if (row)
			snapshot_timeline_rows__stop(&tl->rows, row,
						     snapshot_task_state__name(sched.state),
						     sample->time);
		if (!tl->other_pids)
			snapshot_timeline_rows__run(&tl->rows, row_of(tl, machine, sched.next), cpu,
						    sample->time);
	} else if (format.kind >= SNAPSHOT_SCHED_WAKING && !tl->other_pids) {
		woken = row_of(tl, machine, sched.next);
	}
	if (!woken)
		return;

	snapshot_timeline_rows__wake(&tl->rows, woken, sample->time);
	if (format.kind == SNAPSHOT_SCHED_WAKING && !sched.in_hardirq && !sched.in_softirq &&
	    row && row != woken)
		snapshot_track__arrow(&row->track, &woken->track, "wakes", ++tl->rows.nr_arrows,
				      max(sample->time, woken->track.time));
}

static void draw_sample(struct snapshot_timeline *tl, struct machine *machine,
			struct thread *thread, struct evsel *evsel, struct perf_sample *sample)
{
	struct snapshot_thread_row *row = thread_row(tl, thread);
	struct snapshot_cpu_row *cpu = snapshot_timeline_rows__cpu(&tl->rows, sample->cpu);

	/* A reaped task has no pid, so its sample goes to the CPU's current thread. */
	if (sample->tid == (u32)-1 && cpu)
		row = cpu->thread;
	if (tl->switches)
		snapshot_timeline_rows__run(&tl->rows, row, cpu, sample->time);

	if (!in_profile(tl, evsel)) {
		if ((row || !hashmap__size(&tl->threads)) &&
		    is_worth_an_instant(tl, evsel, sample)) {
			find_frames(tl, thread, evsel, sample);
			draw_instant(tl, row ? &row->track : cpu ? &cpu->track : &tl->rows.top,
				     evsel, sample);
		}
		if (tl->switches)
			follow_scheduler(tl, machine, evsel, sample, row, cpu);
	} else if (row) {
		find_frames(tl, thread, evsel, sample);
		snapshot_timeline_rows__stack(&tl->rows, row, tl->frames, tl->nr_frames,
					      sample->time, period_of(evsel, sample));
	}
}

static void draw_branch(struct snapshot_timeline *tl, struct thread *thread,
			struct perf_sample *sample)
{
	struct snapshot_thread_row *row = thread_row(tl, thread);
	bool timed = has_time(sample->time);

	if (!row || !sample->ip || !sample->addr || (timed && !wanted(tl, sample->time)) ||
	    !(sample->flags & (PERF_IP_FLAG_CALL | PERF_IP_FLAG_RETURN)))
		return;

	tl->drawn += !timed;
	row->timeless |= !timed;
	snapshot_timeline_rows__branch(&tl->rows, row, name_at(thread, sample->cpumode, sample->ip),
				       name_at(thread, sample->cpumode, sample->addr),
				       sample->flags & PERF_IP_FLAG_CALL,
				       timed ? sample->time : tl->first ?:
				       tl->input.info.head.time);
}

/* An error ends the pass, and is explained by the caller of that. */
static int status(struct snapshot_timeline *tl)
{
	if (tl->rows.err || ferror_unlocked(tl->rows.top.fp))
		session_done = 1;
	return 0;
}

static int on_sample(const struct perf_tool *tool, union perf_event *event __maybe_unused,
		     struct perf_sample *sample, struct evsel *evsel, struct machine *machine)
{
	struct thread *thread = machine__findnew_thread(machine, sample->pid, sample->tid);
	struct snapshot_timeline *tl = timeline_of(tool);

	/* Only a decoder sets flags. */
	if (!thread)
		tl->rows.err = -ENOMEM;
	else if (sample->flags & PERF_IP_FLAG_BRANCH)
		draw_branch(tl, thread, sample);
	else if (wanted(tl, sample->time))
		draw_sample(tl, machine, thread, evsel, sample);
	else
		tl->untimed += !has_time(sample->time);
	thread__put(thread);
	return status(tl);
}

static int on_switch(const struct perf_tool *tool, union perf_event *event,
		     struct perf_sample *sample, struct machine *machine)
{
	struct snapshot_timeline *tl = timeline_of(tool);
	struct snapshot_thread_row *row;
	u16 misc = event->header.misc;

	if (!wanted(tl, sample->time) || tl->sched_switch || sample->tid == (u32)-1)
		return 0;

	row = row_of(tl, machine, sample->tid);
	snapshot_timeline_rows__run(&tl->rows, row,
				    snapshot_timeline_rows__cpu(&tl->rows, sample->cpu),
				    sample->time);
	if (row && (misc & PERF_RECORD_MISC_SWITCH_OUT))
		snapshot_timeline_rows__stop(&tl->rows, row,
					     misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ?
					     "runnable" : "sleeping", sample->time);
	return status(tl);
}

static void mark(const struct snapshot_track *track, char scope, const char *name, u64 time)
{
	snapshot_track__event(track, 'i', name, time);
	fprintf(track->fp, ",\"s\":\"%c\"}", scope);
}

/* What was called before a hole in the trace cannot be matched with what returns after it. */
static int on_aux_error(struct perf_session *session, union perf_event *event)
{
	const struct perf_record_auxtrace_error *error = &event->auxtrace_error;
	struct snapshot_timeline *tl = timeline_of(session->tool);
	struct snapshot_thread_row *row = row_of(tl, &session->machines.host, error->tid);

	tl->aux_errors++;
	if (row && row->calls.depth) {
		snapshot_track__pop_to(&row->calls, 0, row->calls.time + 1);
		mark(&row->calls, 't', "trace error", row->calls.time);
	}
	return status(tl);
}

/* The cause is a line across all rows, and also slices, for viewers that show nothing else. */
static void draw_info(struct snapshot_timeline *tl)
{
	const struct snapshot_info *info = &tl->input.info;
	const struct snapshot_track *top = &tl->rows.top;
	u64 time = info->head.time, whole = info->head.end - snapshot_info__held(info);
	char text[512];
	int len;

	if (!info->head.cause)
		return;

	len = scnprintf(text, sizeof(text), "after ");
	scnprintf(text + len, sizeof(text) - len, "%s%s%s", snapshot_cause__name(info->head.cause),
		  info->detail ? " " : "", info->detail ?: "");
	if (!perf_time__ranges_skip_sample(tl->ranges, tl->nr_ranges, time))
		mark(top, 'g', text + len, time);
	snapshot_track__slice(top, "lead-up", 0, tl->first, min(time, tl->last));
	snapshot_track__slice(top, text, 0, max(time, tl->first), tl->last);

	if (whole > tl->first && whole < tl->last)
		mark(top, 'g', "held by every ring from here", whole);
	for (unsigned int i = 0; i < info->nr_losses; i++) {
		const struct snapshot_loss *loss = &info->losses[i];
		struct snapshot_cpu_row *cpu = snapshot_timeline_rows__cpu(&tl->rows, loss->cpu);

		snapshot_loss__scnprintf(loss, text, sizeof(text));
		mark(cpu ? &cpu->track : top, 't', text, min(max(loss->from, tl->first), tl->last));
	}
}

static int check_result(const struct snapshot_timeline *tl)
{
	const char *path = tl->input.data.path;

	if (tl->rows.err) {
		pr_err("Out of memory; choose a part of %s with --time.\n", path);
		return tl->rows.err;
	}
	if (!tl->drawn && tl->untimed) {
		pr_err("The samples in %s have no times; record with -T.\n", path);
		return -EINVAL;
	}
	if (!tl->drawn)
		pr_warning("Nothing to draw in %s%s.\n", path, tl->nr_ranges ? " in range" : "");
	if (tl->aux_errors)
		pr_warning("%u errors in the AUX trace; 'perf script --itrace=e' lists them.\n",
			   tl->aux_errors);
	return 0;
}

void snapshot_timeline__init(struct snapshot_timeline *tl)
{
	struct perf_tool *tool = &tl->input.tool.perf;

	snapshot_input__init(&tl->input);
	snapshot_id_map__init(&tl->threads);
	tl->input.tool.sample = on_sample;
	tl->input.tool.aux_error = on_aux_error;
	tool->context_switch = on_switch;
	tool->auxtrace_info = perf_event__process_auxtrace_info;
	tool->auxtrace = perf_event__process_auxtrace;
	tl->itrace = (struct itrace_synth_opts){
		.set = true, .branches = true, .calls = true, .returns = true, .errors = true,
	};
	symbol_conf.use_callchain = true;
	symbol_conf.inline_name = false;
	callchain_param.order = ORDER_CALLEE;
}

int snapshot_timeline__draw(struct snapshot_timeline *tl, FILE *fp,
			    int (*more)(struct snapshot_timeline *tl))
{
	int err;

	tl->input.session->itrace_synth_opts = &tl->itrace;
	snapshot_timeline_rows__init(&tl->rows, fp);
	err = snapshot_input__process(&tl->input);
	draw_info(tl);
	if (!err && !session_done())
		err = more(tl);
	snapshot_timeline_rows__exit(&tl->rows, tl->last);
	return err ?: check_result(tl);
}

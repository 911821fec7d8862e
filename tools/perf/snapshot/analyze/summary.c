// SPDX-License-Identifier: GPL-2.0
/*
 * Counting what a file holds. Only the victim's symbols and the JITs' are loaded. A file
 * that is not a snapshot has no account of itself, so its spans and losses are
 * made up here, from its records.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/zalloc.h>

#include "util/dso.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/map.h"
#include "util/maps.h"
#include "util/session.h"
#include "util/thread.h"
#include "snapshot/base/id-map.h"
#include "snapshot/binaries/jit-map.h"
#include "snapshot/binaries/load.h"
#include "snapshot/analyze/summary.h"

static struct snapshot_summary *summary_of(const struct perf_tool *tool)
{
	return container_of(tool, struct snapshot_summary, input.tool.perf);
}

static u64 time_of(const struct perf_sample *sample)
{
	return sample->time == (u64)-1 ? 0 : sample->time;
}

static bool is_generated(const struct dso *dso)
{
	return is_perf_pid_map_name(dso__long_name(dso)) ||
	       snapshot_jit_map__pid(dso__long_name(dso));
}

/* Some readers look a caller up one byte before its address. */
static int note_jit_symbols(struct snapshot_summary *summary, struct map *map, u64 ip)
{
	for (u64 address = ip - 1; address != ip + 1; address++) {
		const struct symbol *symbol = map__find_symbol(map, map__map_ip(map, address));

		if (symbol && hashmap__set(&summary->jit_symbols, symbol, 0, NULL, NULL))
			return -ENOMEM;
	}
	return 0;
}

static struct snapshot_sampled_dso *note_dso(struct snapshot_summary *summary, struct dso *dso)
{
	const long key = (long)RC_CHK_ACCESS(dso);
	struct snapshot_sampled_dso *hit = snapshot_id_map__findnew(&summary->hits, key,
								    sizeof(*hit));

	if (!hit)
		return NULL;

	if (!hit->dso) {
		hit->dso = dso__get(dso);
		hit->runtime = snapshot_runtime__of(dso);
		hit->generated = is_generated(dso);
	}
	/* A binary counts once for a sample, however many frames it has there. */
	hit->samples += hit->last_sample != summary->samples;
	hit->last_sample = summary->samples;
	return hit;
}

static int note_map(struct snapshot_summary *summary, struct map *map, u64 ip,
		    struct snapshot_stack_notes *notes)
{
	const struct snapshot_sampled_dso *hit = note_dso(summary, map__dso(map));

	if (!hit)
		return -ENOMEM;

	notes->last = hit->dso;
	notes->runtime = notes->runtime ?: hit->runtime;
	notes->generated |= hit->generated;
	notes->unnamed |= hit->generated && !map__find_symbol(map, map__map_ip(map, ip));
	return 0;
}

/* 0 unless the event's stacks were to be whole. */
static u32 stack_size_of(const struct snapshot_info *info, const struct evsel *evsel)
{
	const struct snapshot_unwound *row;

	snapshot_table__for_each(info, SNAPSHOT_TABLE_UNWOUND, row) {
		if (row->event == (u32)evsel->core.idx)
			return row->stack_size;
	}
	return 0;
}

/* Stacks that stop in generated code may never reach their runtime, so look for its mapping. */
static const struct snapshot_runtime *runtime_of(struct snapshot_summary *summary,
						 struct thread *leader)
{
	const struct snapshot_runtime *runtime = NULL;

	if (!hashmap__find(&summary->runtimes, thread__pid(leader), &runtime)) {
		runtime = snapshot_runtime__of_thread(leader);
		hashmap__add(&summary->runtimes, thread__pid(leader), runtime);
	}
	return runtime;
}

static int note_program(struct snapshot_summary *summary, struct machine *machine, pid_t pid,
			struct snapshot_stack_notes *notes)
{
	struct thread *leader;
	int err;

	/* Where some events have whole stacks, the counts are all of those. */
	if (summary->input.info.tables[SNAPSHOT_TABLE_UNWOUND].len ? !notes->stack_size :
	    !notes->runtime && !notes->generated)
		return 0;

	leader = machine__findnew_thread(machine, pid, pid);
	if (leader && notes->generated && !notes->runtime)
		notes->runtime = runtime_of(summary, leader);
	err = leader ? snapshot_programs__add(&summary->programs, thread__comm_str(leader) ?: "",
					      notes) : -ENOMEM;
	thread__put(leader);
	return err;
}

static int note_stack(struct snapshot_summary *summary, const struct evsel *evsel,
		      const struct perf_sample *sample, struct machine *machine)
{
	struct thread *thread = machine__findnew_thread(machine, sample->pid, sample->tid);
	u64 nr = sample->callchain ? sample->callchain->nr : 0;
	bool user = sample->cpumode == PERF_RECORD_MISC_USER, generated = false;
	struct snapshot_stack_notes notes = { };
	struct map *map = NULL;
	int err = thread ? 0 : -ENOMEM;

	for (u64 i = 0; !err && i <= nr; i++) {
		u64 ip = i ? sample->callchain->ips[i - 1] : sample->ip;

		if (ip >= PERF_CONTEXT_MAX) {
			user = ip == PERF_CONTEXT_USER;
			notes.stack_size = user ? stack_size_of(&summary->input.info, evsel) : 0;
		} else if (i && i == nr && snapshot_cut__at(ip)) {
			notes.cut = snapshot_cut__at(ip);
		} else if (!map || ip < map__start(map) || ip >= map__end(map)) {
			struct maps *maps = user ? thread__maps(thread) :
						   machine__kernel_maps(machine);

			map__put(map);
			map = maps ? maps__find(maps, ip) : NULL;
			err = map ? note_map(summary, map, ip, &notes) : 0;
			generated = map && is_generated(map__dso(map));
		}
		if (!err && generated && ip >= map__start(map) && ip < map__end(map))
			err = note_jit_symbols(summary, map, ip);
	}
	map__put(map);
	thread__put(thread);
	return err ?: note_program(summary, machine, sample->pid, &notes);
}

static int note_span(struct snapshot_info *info, const union perf_event *event,
		     const struct perf_sample *sample)
{
	const struct snapshot_place place = { .cpu = sample->cpu, .tid = -1 };
	struct snapshot_span *span = snapshot_info__findnew_span(info, &place);

	if (!span)
		return -ENOMEM;

	if (!span->records++) {
		span->first = time_of(sample);
		span->since = span->first;
	}
	span->last = max(span->last, time_of(sample));
	span->bytes += event->header.size;
	info->head.end = max(info->head.end, span->last);
	return 0;
}

/* In a pipe, events are announced as it goes. */
static int cover_events(struct snapshot_summary *summary)
{
	unsigned int nr = evlist__nr_entries(summary->input.session->evlist);
	struct snapshot_share *events;

	if (nr <= summary->nr_events)
		return 0;

	events = reallocarray(summary->events, nr, sizeof(*events));
	if (!events)
		return -ENOMEM;

	memset(events + summary->nr_events, 0, (nr - summary->nr_events) * sizeof(*events));
	summary->events = events;
	summary->nr_events = nr;
	return 0;
}

static int on_sample(const struct perf_tool *tool, union perf_event *event,
		     struct perf_sample *sample, struct evsel *evsel, struct machine *machine)
{
	struct snapshot_summary *summary = summary_of(tool);
	struct snapshot_info *info = &summary->input.info;
	int err = cover_events(summary);

	if (err)
		return err;

	summary->events[evsel->core.idx].samples++;
	summary->events[evsel->core.idx].bytes += event->header.size;
	summary->samples++;
	summary->first = min(summary->first ?: UINT64_MAX, time_of(sample));
	summary->last = max(summary->last, time_of(sample));

	snapshot_evidence__sample(&summary->evidence, info, evsel, sample, machine);
	err = info->head.cause ? 0 : note_span(info, event, sample);
	return err ?: note_stack(summary, evsel, sample, machine);
}

static int on_switch(const struct perf_tool *tool, union perf_event *event,
		     struct perf_sample *sample __maybe_unused,
		     struct machine *machine __maybe_unused)
{
	summary_of(tool)->switches.samples++;
	summary_of(tool)->switches.bytes += event->header.size;
	return 0;
}

static int on_loss(const struct perf_tool *tool, union perf_event *event,
		   struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	struct snapshot_summary *summary = summary_of(tool);
	struct snapshot_loss loss = {
		SNAPSHOT_LOSS_KERNEL, (s32)sample->cpu, time_of(sample), time_of(sample), 0
	};

	if (summary->input.info.head.cause)
		return 0;

	if (event->header.type == PERF_RECORD_THROTTLE) {
		loss.kind = SNAPSHOT_LOSS_THROTTLE;
		loss.amount = 1;
	} else if (event->header.type == PERF_RECORD_LOST) {
		loss.amount = event->lost.lost;
		summary->lost += loss.amount;
	} else if (loss.from) {
		loss.amount = event->lost_samples.lost;
	} else if (!(event->header.misc & PERF_RECORD_MISC_LOST_SAMPLES_BPF)) {
		/* The totals that "perf record" adds as it ends repeat the LOST records. */
		summary->lost_at_exit += event->lost_samples.lost;
	}
	return snapshot_info__add_loss(&summary->input.info, &loss);
}

static int by_bytes(const void *a, const void *b)
{
	const struct snapshot_share *x = a, *y = b;

	return x->bytes != y->bytes ? (x->bytes < y->bytes ? 1 : -1) : strcmp(x->name, y->name);
}

static void sort_events(struct snapshot_summary *summary)
{
	struct evsel *evsel;
	unsigned int nr = 0;

	evlist__for_each_entry(summary->input.session->evlist, evsel) {
		struct snapshot_share share = summary->events[evsel->core.idx];

		share.name = evsel__name(evsel);
		if (share.samples ||
		    (!evsel__is_dummy_event(evsel) &&
		     strcmp(share.name, SNAPSHOT_WAIT_STACK_EVENT)))
			summary->events[nr++] = share;
	}
	summary->nr_events = nr;
	if (nr)
		qsort(summary->events, nr, sizeof(*summary->events), by_bytes);
}

static int by_samples(const void *a, const void *b)
{
	const struct snapshot_sampled_dso *x = a, *y = b;

	if (x->samples != y->samples)
		return x->samples < y->samples ? 1 : -1;
	return strcmp(x->name, y->name);
}

static int find_unsaved(struct snapshot_summary *summary)
{
	struct hashmap_entry *entry;
	size_t bucket;

	summary->unsaved = calloc(hashmap__size(&summary->hits) + 1, sizeof(*summary->unsaved));
	if (!summary->unsaved)
		return -ENOMEM;

	hashmap__for_each_entry((&summary->hits), entry, bucket) {
		struct snapshot_sampled_dso *hit = entry->pvalue;
		const struct dso *dso = hit->dso;

		/* The file's own records name these. */
		if (dso__binary_type(dso) == DSO_BINARY_TYPE__BPF_PROG_INFO ||
		    dso__binary_type(dso) == DSO_BINARY_TYPE__BPF_IMAGE ||
		    dso__binary_type(dso) == DSO_BINARY_TYPE__OOL)
			continue;

		hit->name = dso__long_name(dso);
		hit->named = snapshot_dso__is_named(hit->dso);
		if (dso__has_build_id(dso))
			build_id__snprintf(dso__bid(dso), hit->build_id, sizeof(hit->build_id));
		if (*hit->build_id && hit->generated && !access(hit->name, R_OK))
			continue;
		if (!*hit->build_id || !build_id_cache__cached(hit->build_id))
			summary->unsaved[summary->nr_unsaved++] = *hit;
	}
	qsort(summary->unsaved, summary->nr_unsaved, sizeof(*summary->unsaved), by_samples);
	return 0;
}

void snapshot_summary__init(struct snapshot_summary *summary)
{
	struct perf_tool *tool = &summary->input.tool.perf;

	memset(summary, 0, sizeof(*summary));
	snapshot_id_map__init(&summary->hits);
	snapshot_id_map__init(&summary->runtimes);
	snapshot_id_map__init(&summary->jit_symbols);
	snapshot_input__init(&summary->input);
	summary->input.tool.sample = on_sample;
	tool->context_switch = on_switch;
	tool->lost = on_loss;
	tool->lost_samples = on_loss;
	tool->throttle = on_loss;
	/* A record that carries a group's counts is its leader's, and counts once. */
	tool->dont_split_sample_group = true;
}

int snapshot_summary__read(struct snapshot_summary *summary, const char *path)
{
	struct snapshot_loss rest = { .kind = SNAPSHOT_LOSS_KERNEL, .cpu = -1 };
	int err = snapshot_input__open(&summary->input, path);

	if (err)
		return err;

	snapshot_evidence__prepare(&summary->input);
	err = snapshot_input__process(&summary->input) ?: cover_events(summary);
	if (err)
		return err;

	sort_events(summary);
	snapshot_programs__finish(&summary->programs);
	rest.amount = summary->lost_at_exit - min(summary->lost_at_exit, summary->lost);
	return snapshot_info__add_loss(&summary->input.info, &rest) ?: find_unsaved(summary);
}

void snapshot_summary__exit(struct snapshot_summary *summary)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry((&summary->hits), entry, bucket)
		dso__put(((struct snapshot_sampled_dso *)entry->pvalue)->dso);
	snapshot_id_map__clear(&summary->hits);
	hashmap__clear(&summary->runtimes);
	hashmap__clear(&summary->jit_symbols);
	snapshot_evidence__exit(&summary->evidence);
	free(summary->events);
	strbuf_release(&summary->programs);
	free(summary->unsaved);
	snapshot_input__exit(&summary->input);
}

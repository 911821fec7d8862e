// SPDX-License-Identifier: GPL-2.0
/* The records of the task history are changed here for the sake of readers, and only here. */
#include <unistd.h>
#include <sys/mman.h>

#include "util/evlist.h"
#include "util/evsel.h"
#include "util/vdso.h"
#include "snapshot/base/memory.h"
#include "snapshot/ring/compress.h"
#include "snapshot/events/configure.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/file/build-id-table.h"
#include "snapshot/file/cut-short.h"
#include "snapshot/file/perf-data.h"
#include "snapshot/binaries/registry.h"
#include "snapshot/history/sideband.h"
#include "snapshot/output/records.h"
#include "snapshot/output/task-names.h"
#include "snapshot/output/trace-cut.h"
#include "snapshot/output/trim.h"
#include "snapshot/output/victim.h"

#define UNPACK_BYTES	(64 * 1024)

static bool is_packed(const struct snapshot_records *records, const struct snapshot_window *window)
{
	const int group = records->sideband->events->switches.group;

	return group && window->place.group == group;
}

static int put(struct snapshot_records *records, const void *event,
	       const struct snapshot_stamp *stamp)
{
	return snapshot_template__entry(records->template, records->history, event, stamp);
}

/* Each address space has one vdso, so the mapping for the marks goes along with that. */
static int put_marks(struct snapshot_records *records, const struct perf_record_mmap2 *vdso,
		     const struct snapshot_stamp *stamp)
{
	const struct perf_record_mmap2 marks = {
		.header = {
			PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER,
			offsetof(typeof(marks), filename) +
				round_up(sizeof(SNAPSHOT_CUT_NAME), sizeof(u64)),
		},
		.pid = vdso->pid, .tid = vdso->tid,
		.start = SNAPSHOT_CUT_START, .len = SNAPSHOT_CUT_SIZE,
		.prot = PROT_READ | PROT_EXEC, .flags = MAP_PRIVATE,
		.filename = SNAPSHOT_CUT_NAME,
	};

	return put(records, &marks, stamp);
}

/*
 * Perfetto takes a record without a time for as late as any before it. The earliest time there
 * is also comes before the mappings that perf inject adds for a JIT. A trace's decoder cannot
 * convert that.
 */
static int put_mapping(struct snapshot_records *records, const struct perf_record_mmap2 *mmap2,
		       struct snapshot_stamp stamp)
{
	const struct perf_record_mmap2 *original = mmap2;
	struct perf_record_mmap2 rewritten;

	if (snapshot_registry__want(records->sideband->registry, mmap2, &rewritten))
		mmap2 = &rewritten;
	if (records->unwind.active &&
	    snapshot_code_map__add_mapping(&records->unwind.code, original, mmap2,
					   snapshot_names__key(mmap2), stamp.time))
		return -ENOMEM;

	stamp.time = stamp.time ?: !records->template->aux;
	snapshot_jit_hits__watch(&records->jit_hits, mmap2);

	if (is_vdso_map(mmap2->filename) &&
	    (records->unwind.active || records->sideband->events->victim_id))
		return put(records, mmap2, &stamp) ?: put_marks(records, mmap2, &stamp);
	return put(records, mmap2, &stamp);
}

/*
 * Readers keep a process's mappings across an exec, and libunwind takes a library to begin at
 * the lowest that has its name. A FORK that copies none makes them forget.
 */
static int put_forgetting(struct snapshot_records *records, const struct snapshot_stamp *stamp,
			  u32 pid)
{
	const struct perf_record_fork fork = {
		.header = { PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC, sizeof(fork) },
		.pid = pid, .ppid = SNAPSHOT_NO_PARENT, .tid = pid, .ptid = SNAPSHOT_NO_PARENT,
		.time = stamp->time,
	};

	return put(records, &fork, stamp);
}

static int add_entry(void *arg, const union perf_event *event, const struct snapshot_stamp *stamp)
{
	struct snapshot_records *records = arg;
	int err = 0;

	if (records->unwind.active)
		err = snapshot_code_map__add(&records->unwind.code, event, stamp->time);
	if (records->sideband->events->switches.group ||
	    (records->snapshot->source && !records->snapshot->info.texts[SNAPSHOT_TEXT_COMM]))
		err = err ?: snapshot_task_names__see(&records->names, event, stamp->time);
	if (event->header.type == PERF_RECORD_MMAP2)
		return err ?: put_mapping(records, &event->mmap2, *stamp);

	if (records->has_copies && event->header.type == PERF_RECORD_COMM &&
	    (event->header.misc & PERF_RECORD_MISC_COMM_EXEC))
		err = err ?: put_forgetting(records, stamp, event->comm.pid);
	return err ?: put(records, event, stamp);
}

void snapshot_records__init(struct snapshot_records *records, struct snapshot *snapshot,
			    struct snapshot_sideband *sideband, struct snapshot_tables *tables,
			    struct strbuf *history, u64 started)
{
	struct snapshot_template *template = sideband->template;
	struct evsel *evsel;

	*records = (struct snapshot_records){
		.snapshot = snapshot, .sideband = sideband, .template = template,
		.history = history,
		.replay = {
			.everyone = template->aux, .started = started,
			.fn = add_entry, .arg = records, .reused = STRBUF_INIT,
		},
	};
	history->len = 0;
	snapshot_id_map__init(&records->names);
	snapshot_unresolved__init(&records->replay.unresolved);
	snapshot_unwind__init(&records->unwind, template->evlist, sideband->registry, tables);
	snapshot_jit_hits__init(&records->jit_hits, snapshot_scratch(SNAPSHOT_SCRATCH_NAMES) / 4);

	/* Only a decoder knows where a trace has been. */
	records->jit_hits.addresses.incomplete |= template->aux;
	evlist__for_each_entry(template->evlist, evsel) {
		records->has_copies |= !template->aux && !snapshot_evsel_info(evsel)->unwound &&
				       (evsel->core.attr.sample_type & PERF_SAMPLE_STACK_USER);
	}
}

u64 snapshot_records__most_bytes(const struct snapshot_records *records,
				 const struct snapshot_window *window)
{
	return is_packed(records, window) ? window->len * SNAPSHOT_UNPACKED_RATIO :
					    snapshot_unwind__most_bytes(&records->unwind, window);
}

/* Find who is in the snapshot, and what its records take. */
static int survey(struct snapshot_records *records, struct snapshot_window *loose)
{
	struct hashmap *sampled = &records->replay.unresolved.sampled;
	struct snapshot *snapshot = records->snapshot;
	struct evlist *evlist = records->template->evlist;
	/* A trace's context switches are kept whatever their age. */
	const u64 from = records->template->aux ? 0 : snapshot->from;
	struct snapshot_window *window;
	int err = snapshot_window__survey(loose, evlist, sampled, 0);

	list_for_each_entry(window, &snapshot->windows, node) {
		err = err ?: snapshot_window__load(window) ?:
		      snapshot_window__survey(window, evlist, sampled, from);
		snapshot_window__unload(window);
		if (window->extent.last <= snapshot->until)
			snapshot->info.head.end = max(snapshot->info.head.end, window->extent.last);
		records->bytes += snapshot_records__most_bytes(records, window);
	}
	err = err ?: snapshot__cut_trace(snapshot, evlist, records->replay.started);
	list_for_each_entry(window, &snapshot->aux, node) {
		/* The trace is not looked into. */
		records->bytes += window->len;
	}
	return err;
}

static int gather_history(struct snapshot_records *records)
{
	struct snapshot_loss dropped = { .kind = SNAPSHOT_LOSS_MAPPINGS, .cpu = -1 };
	struct snapshot *snapshot = records->snapshot;
	int err;

	records->replay.since = snapshot__is_chunk(snapshot) ? snapshot->from : 0;
	records->replay.until = snapshot->info.head.end;
	/* Build ids that arrive late change the mappings, so the replay may run twice. */
	do {
		records->history->len = 0;
		snapshot_code_map__clear(&records->unwind.code);
		snapshot_task_names__clear(&records->names);
		err = snapshot_sideband__replay(records->sideband, &records->replay);
	} while (!err && snapshot_registry__settle(records->sideband->registry));

	snapshot_code_map__index(&records->unwind.code);
	snapshot__name_victim(snapshot, &records->names);
	records->bytes += records->history->len;
	dropped.amount = records->replay.dropped_maps;
	return err ?: snapshot_info__add_loss(&snapshot->info, &dropped) ?:
	       snapshot_template__list_build_ids(records->template, records->history);
}

static int list_unwound(struct snapshot_records *records)
{
	struct strbuf *table = &records->snapshot->info.tables[SNAPSHOT_TABLE_UNWOUND];
	struct evsel *evsel;
	int err = 0;

	evlist__for_each_entry(records->template->evlist, evsel) {
		const struct snapshot_evsel_info *info = snapshot_evsel_info(evsel);
		const struct snapshot_unwound row = {
			evsel->core.idx, evsel->core.attr.sample_stack_user,
		};

		if (info->unwound && !info->synthetic &&
		    (!info->role || info->role == SNAPSHOT_ROLE_CLOCK))
			err = err ?: strbuf_add(table, &row, sizeof(row));
	}
	return err;
}

int snapshot_records__gather(struct snapshot_records *records)
{
	struct strbuf *trigger = &records->snapshot->extra_records;
	struct snapshot_window *window, loose = { .data = trigger->buf, .len = trigger->len };
	LIST_HEAD(deep);
	int err;

	snapshot_unwind__set_aside(&records->unwind, &records->snapshot->windows, &deep);
	err = survey(records, &loose) ?: gather_history(records) ?: list_unwound(records);
	/* The larger copies come first, since the other samples of a wait reuse their chains. */
	list_for_each_entry(window, &deep, node) {
		err = err ?: snapshot_window__load(window);
		if (!err)
			snapshot_unwind__window(&records->unwind, window);
		snapshot_window__unload(window);
	}
	snapshot_windows__delete(&deep);
	if (err)
		return err;

	snapshot_unwind__window(&records->unwind, &loose);
	snapshot_jit_hits__scan(&records->jit_hits, &loose, records->template->evlist);
	trigger->len = loose.len;
	return 0;
}

int snapshot_records__load(struct snapshot_records *records, struct snapshot_window *window)
{
	int err;

	records->snapshot->forgot_ids = snapshot_template__has_forgotten_ids(records->template);
	err = snapshot_window__load(window) ?:
	      snapshot__trim(records->snapshot, window, records->template->evlist,
			     &records->replay);
	if (err)
		return err;

	snapshot_unwind__window(&records->unwind, window);
	if (!is_packed(records, window))
		snapshot_jit_hits__scan(&records->jit_hits, window, records->template->evlist);
	return 0;
}

static void name_task(struct snapshot_records *records, u32 tid, u64 time, const char *idle,
		      char *name)
{
	memcpy(name, tid ? snapshot_task_names__find(&records->names, tid, time) : idle,
	       SNAPSHOT_NAME_SIZE);
}

/* Records other than samples were counted as losses, and would not parse in the file. */
static void put_unpacked(struct snapshot_records *records, struct snapshot_perf_data *file, int cpu,
			 const struct snapshot_window *part)
{
	char idle[SNAPSHOT_NAME_SIZE] = "", own[SNAPSHOT_NAME_SIZE], other[SNAPSHOT_NAME_SIZE];
	u64 buf[UNPACK_BYTES / sizeof(u64)];
	union perf_event *event;
	size_t len = 0;

	scnprintf(idle, sizeof(idle), "swapper/%d", cpu);
	snapshot_window__for_each(part, event) {
		const struct snapshot_packed_switch *packed = (const void *)event;

		if (event->header.type != PERF_RECORD_SAMPLE)
			continue;

		name_task(records, packed->start.tid, packed->start.time, idle, own);
		name_task(records, snapshot_packed_switch__other(packed), packed->start.time, idle,
			  other);
		len += snapshot_packed_switch__unpack(packed, &records->sideband->events->switches,
						      cpu, own, other, (void *)buf + len);
		/* Flush early, so that the next record is sure to fit once it is unpacked. */
		if (len + SNAPSHOT_UNPACKED_RATIO * sizeof(*packed) > sizeof(buf)) {
			snapshot_perf_data__add(file, buf, len);
			len = 0;
		}
	}
	snapshot_perf_data__add(file, buf, len);
}

void snapshot_records__put(struct snapshot_records *records, struct snapshot_perf_data *file,
			   const struct snapshot_window *window, char *data, size_t len)
{
	const struct snapshot_window part = { .data = data, .len = len };

	if (is_packed(records, window))
		put_unpacked(records, file, window->place.cpu, &part);
	else
		snapshot_perf_data__add(file, data, len);
}

int snapshot_records__add_counted(struct snapshot_records *records)
{
	const struct snapshot_unwind *unwind = &records->unwind;
	const struct snapshot_loss repeated = {
		SNAPSHOT_LOSS_REPEATED, -1, .amount = unwind->nr_repeated,
	};
	const struct snapshot_loss unusual = {
		SNAPSHOT_LOSS_UNUSUAL, -1, .amount = unwind->nr_unusual,
	};

	return snapshot_info__add_loss(&records->snapshot->info, &repeated) ?:
	       snapshot_info__add_loss(&records->snapshot->info, &unusual);
}

int snapshot_records__add_names(struct snapshot_records *records)
{
	struct snapshot_sideband *sideband = records->sideband;

	if (!records->unwind.active && !records->unwind.has_waits)
		return 0;
	return snapshot_names__finish(&records->unwind.names, sideband->registry,
				      sideband->rings.clock, &records->snapshot->info);
}

void snapshot_records__finish(struct snapshot_records *records, bool written)
{
	int addresses = snapshot_jit_hits__finish(&records->jit_hits,
						  records->sideband->rings.clock);

	snapshot_registry__save(records->sideband->registry, written, addresses);
	if (addresses >= 0)
		close(addresses);
	snapshot_unwind__exit(&records->unwind);
	snapshot_task_names__clear(&records->names);
	snapshot_unresolved__exit(&records->replay.unresolved);
	strbuf_release(&records->replay.reused);
}

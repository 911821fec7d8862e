// SPDX-License-Identifier: GPL-2.0
/* perf snapshot peek: a snapshot of a process's overwrite rings, without its help. */
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>
#include <sys/stat.h>
#include <linux/time64.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/machine.h"
#include "util/record.h"
#include "util/symbol.h"
#include "util/synthetic-events.h"
#include "util/time-utils.h"
#include "snapshot/base/escape.h"
#include "snapshot/base/id-map.h"
#include "snapshot/base/units.h"
#include "snapshot/file/build-id-table.h"
#include "snapshot/file/perf-data.h"
#include "snapshot/binaries/registry.h"
#include "snapshot/control/client.h"
#include "snapshot/capture/copy.h"
#include "snapshot/capture/wait-writers.h"
#include "snapshot/peek/records.h"
#include "snapshot/cmd/commands.h"
#include "snapshot/cmd/output-file.h"

struct peek {
	struct snapshot_peek_rings peeked;
	struct snapshot_peek_records peek_records;
	struct snapshot_info info;
	struct snapshot_template template;
	struct snapshot_registry symbols;
	struct perf_tool tool;
	struct strbuf found;	/* records made up from /proc */
	struct strbuf tasks;	/* the same, as they go into the file */
};

static int copy_rings(struct peek *peek)
{
	struct snapshot_peek_rings *peeked = &peek->peeked;
	struct snapshot_head *head = &peek->info.head;
	struct snapshot_wait_writers writers;
	struct snapshot_window *window;
	LIST_HEAD(windows);
	struct snapshot_copy copy = {
		.groups = &peeked->rings, .nr_groups = 1, .limit = UINT64_MAX, .windows = &windows,
	};
	int err = snapshot_wait_writers__init(&writers, &peeked->clock) ?:
		  snapshot_copy__live(&writers, &copy);

	snapshot_wait_writers__exit(&writers);
	snapshot_rings__clear(&peeked->rings);
	*head = (struct snapshot_head){
		.cause = SNAPSHOT_CAUSE_PEEK, .time = copy.time, .end = copy.time,
		.pid = -1, .tid = -1,
		.wall_time = snapshot_clock__to_wall(&peeked->clock, copy.time),
	};

	list_for_each_entry(window, &windows, node) {
		err = err ?: snapshot_peek_records__add(&peek->peek_records, window, &peek->info);
		snapshot_window__drop_buffer(window);
	}
	snapshot_windows__delete(&windows);
	if (err) {
		pr_err("Cannot copy the rings of %d: %s\n", peeked->pid, strerror(-err));
	} else if (!peek->info.nr_spans) {
		pr_err("None of the rings of %d can be decoded.\n", peeked->pid);
		err = -EINVAL;
	}
	return err;
}

static int add_task_record(const struct perf_tool *tool, union perf_event *event,
			   struct perf_sample *sample __maybe_unused,
			   struct machine *machine __maybe_unused)
{
	struct peek *peek = container_of(tool, struct peek, tool);
	const struct snapshot_clock *clock = &peek->peeked.clock;
	union perf_event copy = { };

	memcpy(&copy, event, event->header.size);
	copy.header.size = round_up(event->header.size, sizeof(u64));
	snapshot_registry__note(&peek->symbols, &copy, clock, snapshot_clock__now(clock));
	return strbuf_add(&peek->found, &copy, copy.header.size);
}

static int add_build_ids(struct peek *peek)
{
	const struct snapshot_stamp stamp = { };
	union perf_event *event, rewritten;
	int err = 0;

	do {
		peek->tasks.len = 0;
		for (size_t at = 0; !err && at < peek->found.len; at += event->header.size) {
			bool changed;

			event = (void *)peek->found.buf + at;
			changed = event->header.type == PERF_RECORD_MMAP2 &&
				  snapshot_registry__want(&peek->symbols, &event->mmap2,
							  &rewritten.mmap2);
			err = snapshot_template__entry(&peek->template, &peek->tasks,
						       changed ? &rewritten : event, &stamp);
		}
	} while (!err && snapshot_registry__settle(&peek->symbols));
	return err;
}

static void save_symbols(struct peek *peek)
{
	struct pollfd replies = { peek->symbols.holder.sock, POLLIN, 0 };

	if (!evlist__exclude_kernel(peek->template.evlist))
		snapshot_registry__add_kernel(&peek->symbols);
	snapshot_registry__save(&peek->symbols, /*written=*/true, /*addresses=*/-1);
	while (snapshot_registry__saving(&peek->symbols) == SNAPSHOT_SAVING) {
		snapshot_poll(&replies, 1, 100 * NSEC_PER_MSEC);
		snapshot_registry__poll(&peek->symbols);
	}
}

static bool shares_pids(pid_t pid)
{
	struct stat ours, theirs;
	char path[64];

	scnprintf(path, sizeof(path), "/proc/%d/ns/pid", pid);
	return stat("/proc/self/ns/pid", &ours) || stat(path, &theirs) ||
	       ours.st_ino == theirs.st_ino;
}

/* Dated to before the first record, so that task records in the rings apply on top. */
static int read_tasks(struct peek *peek)
{
	bool data = evlist__combined_sample_type(peek->peek_records.evlist) &
		    PERF_SAMPLE_STACK_USER;
	struct hashmap_entry *entry;
	struct machine machine;
	struct hashmap pids;
	size_t bucket;

	if (!shares_pids(peek->peeked.pid)) {
		pr_warning("Process %d is in another pid namespace, so /proc is not read; for names, peek from inside it (nsenter -pm).\n",
			   peek->peeked.pid);
		return 0;
	}

	/* A machine of its own, whose records have no trailer. */
	if (machine__init(&machine, "", HOST_KERNEL_ID))
		return -ENOMEM;

	perf_tool__init(&peek->tool, /*ordered_events=*/false);
	snapshot_id_map__init(&pids);
	hashmap__for_each_entry((&peek->peek_records.tids), entry, bucket) {
		union perf_event event;
		pid_t pid = perf_event__synthesize_comm(&peek->tool, &event, entry->key,
							add_task_record, &machine);

		if (pid > 0 && !hashmap__add(&pids, pid, 0))
			perf_event__synthesize_mmap_events(&peek->tool, &event, pid, pid,
							   add_task_record, &machine, data);
	}
	hashmap__clear(&pids);
	machine__exit(&machine);
	return 0;
}

static int write_file(struct peek *peek, struct snapshot_output_file *output)
{
	const struct snapshot_holder_limits limits = { .quota = SNAPSHOT_CACHE_DEFAULT };
	struct evlist *evlist = peek->peek_records.evlist;
	const struct record_opts opts = {
		.use_clockid = peek->peeked.clock.use_clockid,
		.clockid = peek->peeked.clock.id,
		.branch_stack = evlist__combined_branch_type(evlist),
	};
	struct snapshot_perf_data file;
	int err = symbol__init(NULL) ?: snapshot_template__init(&peek->template, evlist, &opts) ?:
		  snapshot_template__collect(&peek->template, NULL, NULL, /*build_ids=*/true) ?:
		  snapshot_registry__init(&peek->symbols, /*build_ids=*/true, &limits) ?:
		  read_tasks(peek) ?: add_build_ids(peek) ?:
		  snapshot_template__list_build_ids(&peek->template, &peek->tasks);

	if (err) {
		pr_err("Cannot describe the events and tasks of %d.\n", peek->peeked.pid);
		return err;
	}

	snapshot_perf_data__begin(&file, &peek->template, output->draft.fd, 0, NULL,
				  /*is_chunk=*/false);
	snapshot_perf_data__add(&file, peek->tasks.buf, peek->tasks.len);
	snapshot_perf_data__add(&file, peek->peek_records.records.buf,
				peek->peek_records.records.len);
	err = snapshot_output_file__commit(output, snapshot_perf_data__finish(&file, &peek->info));
	if (!err)
		save_symbols(peek);
	return err;
}

static void report(const struct peek *peek, const char *path)
{
	fprintf(stderr, "[ perf snapshot: %s from %u ring%s, ",
		snapshot_size_text(peek->peek_records.records.len).s, peek->info.nr_spans,
		peek->info.nr_spans == 1 ? "" : "s");
	snapshot_info__fprintf_losses(&peek->info, peek->template.evlist, stderr);
	fprintf(stderr, "%s ]\n", peek->peeked.aux ? "; AUX areas are not copied" : "");
	fputs("Task state comes from /proc as it is now: samples of tasks that have since\n"
	      "exited or run another program may have no names, or wrong ones.\n", stderr);
	snapshot_escape__print_path(path);
}

static int peek_at(pid_t pid, struct snapshot_output_file *output)
{
	struct peek peek = { .found = STRBUF_INIT, .tasks = STRBUF_INIT };
	int err = snapshot_peek_rings__open(&peek.peeked, pid);

	if (err)
		goto out_close;

	if (asprintf(&peek.info.detail, "at pid %d", pid) < 0)
		peek.info.detail = NULL;
	err = snapshot_peek_records__init(&peek.peek_records, &peek.peeked) ?: copy_rings(&peek) ?:
	      write_file(&peek, output);
	if (!err)
		report(&peek, output->path);

	snapshot_registry__exit(&peek.symbols);
	snapshot_template__exit(&peek.template);
	snapshot_peek_records__exit(&peek.peek_records);
	snapshot_info__exit(&peek.info);
	strbuf_release(&peek.found);
	strbuf_release(&peek.tasks);
out_close:
	snapshot_peek_rings__close(&peek.peeked);
	return err;
}

int cmd_snapshot_peek(int argc, const char **argv)
{
	static const char *const usage[] = { "perf snapshot peek [<options>] <pid>", NULL };
	/* Not perf.data, which the process may be writing. */
	char name[64] = "perf.peek.";
	const char *path = name;
	const struct option options[] = {
		OPT_STRING('o', "output", &path, "file", "the file to write (perf.peek.<time>)"),
		OPT_END()
	};
	struct snapshot_output_file output;
	struct stat st;
	pid_t pid;
	int err;

	if (parse_options(argc, argv, options, usage, 0) != 1)
		usage_with_options(usage, options);
	if (!strcmp(path, "-") || (!lstat(path, &st) && !S_ISREG(st.st_mode))) {
		pr_err("peek writes only regular files, and %s is not one. Choose another with -o.\n",
		       path);
		return -EINVAL;
	}

	fetch_current_timestamp(name + strlen(name), sizeof(name) - strlen(name));
	err = snapshot_parse_pid(argv[0], &pid) ?: snapshot_output_file__open(&output, path);
	if (err)
		return err;

	err = peek_at(pid, &output);
	snapshot_output_file__close(&output);
	return err;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * The task history, against a table of what each task was at each instant.
 *
 * Tasks fork, exec, map, rename and exit at random, and reuse their few pids.
 * Now and then records are lost, and the tasks are scanned. What the history replays is
 * given to a model of a reader. That must never disagree with the table, and must know
 * the mappings of each sample that is not said to be unresolved.
 */
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "snapshot/events/sampled-tasks.h"
#include "snapshot/history/history.h"
#include "snapshot/history/kernel-modules.h"
#include "snapshot/history/mappings.h"
#include "snapshot/history/replay.h"
#include "snapshot-random.h"
#include "tests.h"

#define TIDS	12
#define PAGES	16
#define STEPS	1500
#define CASES	200

/* A step has an event, a sample of the task that caused it, a loss's end and a scan. */
#define AT(step, part)	(4 * (u64)(step) + (part))

/* What a page has: which file, and where in it. 0 is nothing. */
#define CONTENT(file, page)	((file) * 256 + (page))

struct world {
	struct {
		bool alive;
		u32 pid;
		int name;
	} tasks[TIDS];
	int pages[TIDS][PAGES];	/* by pid */
	u32 sampled;		/* the tid, or 0 */
};

/* As perf has it: a tid names a thread, whose mappings are its leader's when it is made. */
struct reader {
	struct thread_model {
		u32 pid;
		int name;	/* 0 if it has none */
		int *pages;	/* NULL if there is no such thread */
	} threads[TIDS];
	int spaces[32 * STEPS][PAGES];
	unsigned int nr_spaces;
};

struct record {
	u64 time, order;
	u64 event[16];
};

/* What a scan would know. */
struct scanner {
	u64 losing_since, lost_until;
	bool active;
	bool pending[TIDS], ran[TIDS];
};

/* A fork clones or shares, and a mapping covers. */
static void apply(struct world *world, const union perf_event *event)
{
	const struct perf_record_mmap2 *mmap2 = &event->mmap2;
	const struct perf_record_fork *fork = &event->fork;

	switch (event->header.type) {
	case PERF_RECORD_FORK:
		world->tasks[fork->tid] = world->tasks[fork->ptid];
		world->tasks[fork->tid].alive = true;
		world->tasks[fork->tid].pid = fork->pid;
		if (fork->pid == fork->tid)
			memcpy(world->pages[fork->pid], world->pages[fork->ppid],
			       sizeof(*world->pages));
		break;
	case PERF_RECORD_COMM:
		world->tasks[event->comm.tid].alive = true;
		world->tasks[event->comm.tid].pid = event->comm.pid;
		world->tasks[event->comm.tid].name = atoi(event->comm.comm);
		if (event->header.misc & PERF_RECORD_MISC_COMM_EXEC)
			memset(world->pages[event->comm.pid], 0, sizeof(*world->pages));
		break;
	case PERF_RECORD_MMAP2:
		for (u64 i = 0; i < mmap2->len; i++)
			world->pages[mmap2->pid][mmap2->start + i] =
				CONTENT(atoi(mmap2->filename + 1), mmap2->pgoff + i);
		break;
	case PERF_RECORD_EXIT:
		world->tasks[fork->tid].alive = false;
		break;
	default:
		break;
	}
}

static int threads_of(const struct world *world, u32 pid)
{
	int nr = 0;

	for (int tid = 1; tid < TIDS; tid++)
		nr += world->tasks[tid].alive && world->tasks[tid].pid == pid;
	return nr;
}

/* Long names fill the log, and of odd lengths they end at every offset near its edge. */
static void make_mmap(union perf_event *event, u32 pid, u32 tid, u64 start, u64 len, int file,
		      unsigned int padding)
{
	memset(event, 0, offsetof(struct perf_record_mmap2, filename));
	event->header.type = PERF_RECORD_MMAP2;
	event->header.size = offsetof(struct perf_record_mmap2, filename) + 16 + padding * 8;
	event->mmap2.pid = pid;
	event->mmap2.tid = tid;
	event->mmap2.start = start;
	event->mmap2.len = len;
	event->mmap2.pgoff = file % 100;
	scnprintf(event->mmap2.filename, 16, "/%d", file);
}

static void make_comm(union perf_event *event, u32 pid, u32 tid, int name, bool exec)
{
	event->comm = (struct perf_record_comm){
		.header = { PERF_RECORD_COMM, 0, sizeof(event->comm) }, .pid = pid, .tid = tid,
	};
	event->header.misc = exec ? PERF_RECORD_MISC_COMM_EXEC : 0;
	scnprintf(event->comm.comm, sizeof(event->comm.comm), "%d", name);
}

/* Task 1 never exits, so there is always one to act. */
static void make_event(union perf_event *event, const struct world *world,
		       struct test_random *random, int step)
{
	u32 tid, pid, other = 2 + test_random__below(random, TIDS - 2);
	unsigned int kind = test_random__below(random, 10);
	u64 start = test_random__below(random, PAGES);

	do {
		tid = 1 + test_random__below(random, TIDS - 1);
	} while (!world->tasks[tid].alive);
	pid = world->tasks[tid].pid;

	event->fork = (struct perf_record_fork){
		.header = { PERF_RECORD_FORK, 0, sizeof(event->fork) },
		.pid = kind ? other : pid, .ppid = pid, .tid = other, .ptid = tid,
	};
	if (kind < 3 && !world->tasks[other].alive && !threads_of(world, other))
		return;

	event->header.type = PERF_RECORD_EXIT;
	event->fork.pid = pid;
	event->fork.tid = tid;
	if (kind == 3 && tid != 1)
		return;

	if (kind < 6)
		make_comm(event, pid, tid, step,
			  kind == 5 && tid == pid && threads_of(world, pid) == 1);
	else
		make_mmap(event, pid, tid, start, 1 + test_random__below(random, PAGES - start),
			  step, test_random__below(random, 400));
}

static struct thread_model *findnew_thread(struct reader *reader, u32 pid, u32 tid)
{
	struct thread_model *thread = &reader->threads[tid];

	if (!thread->pages) {
		*thread = (struct thread_model){ .pid = pid };
		thread->pages = pid != tid ? findnew_thread(reader, pid, pid)->pages :
				memset(reader->spaces[reader->nr_spaces++], 0, sizeof(int[PAGES]));
	}
	return thread;
}

static void read_fork(struct reader *reader, const struct perf_record_fork *fork)
{
	struct thread_model parent = { }, *child;

	if (fork->ptid && fork->ptid != SNAPSHOT_NO_PARENT) {
		if (reader->threads[fork->ptid].pid != fork->ppid)
			reader->threads[fork->ptid].pages = NULL;
		parent = *findnew_thread(reader, fork->ppid, fork->ptid);
	}
	reader->threads[fork->tid].pages = NULL;
	child = findnew_thread(reader, fork->pid, fork->tid);
	child->name = parent.name;
	if (fork->pid == fork->tid && !(fork->header.misc & PERF_RECORD_MISC_FORK_EXEC))
		memcpy(child->pages, parent.pages, sizeof(int[PAGES]));
}

static void read_record(struct reader *reader, const union perf_event *event)
{
	const struct perf_record_mmap2 *mmap2 = &event->mmap2;

	if (event->header.type == PERF_RECORD_FORK)
		read_fork(reader, &event->fork);
	if (event->header.type == PERF_RECORD_COMM)
		findnew_thread(reader, event->comm.pid, event->comm.tid)->name =
			atoi(event->comm.comm);
	for (u64 i = 0; event->header.type == PERF_RECORD_MMAP2 && i < mmap2->len; i++)
		findnew_thread(reader, mmap2->pid, mmap2->tid)->pages[mmap2->start + i] =
			CONTENT(atoi(mmap2->filename + 1), mmap2->pgoff + i);
}

static int check_sample(struct reader *reader, const struct world *truth, bool in_doubt)
{
	u32 tid = truth->sampled, pid = truth->tasks[tid].pid;
	const struct thread_model *thread = findnew_thread(reader, pid, tid);

	TEST_ASSERT_VAL("name", !thread->name || thread->name == truth->tasks[tid].name);
	for (int page = 0; page < PAGES; page++) {
		if (truth->pages[pid][page] && (thread->pages[page] || !in_doubt))
			TEST_ASSERT_EQUAL("page", thread->pages[page], truth->pages[pid][page]);
	}
	return TEST_OK;
}

static int keep_record(void *arg, const union perf_event *event, const struct snapshot_stamp *stamp)
{
	struct strbuf *records = arg;
	struct record record = { .time = stamp->time, .order = records->len };

	memcpy(record.event, event, min_t(size_t, event->header.size, sizeof(record.event)));
	return strbuf_add(records, &record, sizeof(record));
}

static int by_time(const void *a, const void *b)
{
	const struct record *x = a, *y = b;

	if (x->time != y->time)
		return x->time < y->time ? -1 : 1;
	return x->order < y->order ? -1 : 1;
}

static void see(struct hashmap *sampled, u32 id, u32 pid, u64 time)
{
	struct snapshot_sampled_task *task = snapshot_sampled_tasks__add(sampled, id);

	task->moved |= task->last_seen && task->pid != pid;
	task->is_process |= id == pid;
	task->pid = pid;
	task->first_seen = task->first_seen ?: time;
	task->last_seen = time;
}

/* Of the samples from @first to @last, @unresolved gets how many are unresolved. */
static int check_replay(const struct snapshot_history *history, const struct world *truth,
			int first, int last, unsigned int *unresolved)
{
	struct strbuf records = STRBUF_INIT;
	struct snapshot_replay replay = { .until = AT(last, 1),
					  .fn = keep_record,
					  .arg = &records };
	static struct reader reader;
	struct record *record;
	int err;

	snapshot_unresolved__init(&replay.unresolved);
	for (int step = first; step <= last; step++) {
		u32 tid = truth[step].sampled, pid = truth[step].tasks[tid].pid;

		if (tid) {
			see(&replay.unresolved.sampled, tid, pid, AT(step, 1));
			see(&replay.unresolved.sampled, pid, pid, AT(step, 1));
		}
	}
	err = snapshot_history__replay(history, &replay);
	record = (void *)records.buf;
	qsort(record, records.len / sizeof(*record), sizeof(*record), by_time);

	memset(reader.threads, 0, sizeof(reader.threads));
	reader.nr_spaces = 0;
	for (int step = first; !err && step <= last; step++) {
		u32 tid = truth[step].sampled, pid = truth[step].tasks[tid].pid;
		bool in_doubt = snapshot_unresolved__of_sample(&replay.unresolved, pid, tid,
							       AT(step, 1));

		for (; (char *)record < records.buf + records.len && record->time <= AT(step, 1);
		     record++)
			read_record(&reader, (void *)record->event);
		*unresolved += tid && in_doubt;
		err = tid ? check_sample(&reader, &truth[step], in_doubt) : 0;
		if (err)
			pr_debug("step %d of %d to %d, task %u/%u\n", step, first, last, pid, tid);
	}
	snapshot_unresolved__exit(&replay.unresolved);
	strbuf_release(&records);
	return err;
}

static void scan_process(struct snapshot_history *history, const struct world *world, u32 pid,
			 u64 time)
{
	const struct snapshot_stamp stamp = { .time = time };
	union perf_event event;

	/* The leader is first, and is there for as long as any thread is. */
	for (u32 i = 0; i < TIDS; i++) {
		u32 tid = i ?: pid, parent = i ? pid : 0;

		if (i && (i == pid || !world->tasks[i].alive || world->tasks[i].pid != pid))
			continue;

		event.fork = (struct perf_record_fork){
			.header = { PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC,
				    sizeof(event.fork) },
			.pid = pid,
			.ppid = parent,
			.tid = tid,
			.ptid = parent,
		};
		snapshot_history__add(history, &event, &stamp);
		make_comm(&event, pid, tid, world->tasks[tid].name, false);
		snapshot_history__add(history, &event, &stamp);
	}
	for (int page = 0; page < PAGES; page++) {
		make_mmap(&event, pid, pid, page, 1, world->pages[pid][page] / 256, 0);
		event.mmap2.pgoff = world->pages[pid][page] % 256;
		if (world->pages[pid][page])
			snapshot_history__add(history, &event, &stamp);
	}
}

static void scan_some(struct snapshot_history *history, const struct world *world,
		      struct scanner *scanner, u64 time)
{
	struct snapshot_notice notice = { .time = time - 1, .nr = 1 };
	u32 pid = 1;

	while (pid < TIDS && !(scanner->pending[pid] && threads_of(world, pid)))
		pid++;
	if (pid == TIDS) {
		notice = (struct snapshot_notice){ .time = scanner->lost_until };
		snapshot_history__notice(history, SNAPSHOT_ENTRY_SWEPT, &notice, time);
		scanner->active = false;
		return;
	}

	notice.pids[0] = pid;
	if (scanner->ran[pid])
		scan_process(history, world, pid, time);
	else
		snapshot_history__notice(history, SNAPSHOT_ENTRY_IDLE, &notice, time);
	scanner->pending[pid] = false;
	scanner->ran[pid] = false;
}

static void lose_and_scan(struct snapshot_history *history, const struct world *world,
			  struct scanner *scanner, struct test_random *random, int step)
{
	struct snapshot_notice lost = { .time = scanner->losing_since };

	if (scanner->losing_since && !test_random__below(random, 6)) {
		snapshot_history__notice(history, SNAPSHOT_ENTRY_LOST, &lost, AT(step, 2));
		memset(scanner->pending, true, sizeof(scanner->pending));
		scanner->losing_since = 0;
		scanner->lost_until = AT(step, 2);
		scanner->active = true;
	} else if (!scanner->losing_since && !test_random__below(random, 50)) {
		scanner->losing_since = AT(step, 2);
	} else if (scanner->active && !test_random__below(random, 3)) {
		scan_some(history, world, scanner, AT(step, 3));
	}
}

static void take_step(struct snapshot_history *history, struct world *world,
		      struct scanner *scanner, struct test_random *random, int step)
{
	const struct snapshot_stamp stamp = { .time = AT(step, 0) };
	union perf_event event;
	bool fork;
	u32 tid;

	make_event(&event, world, random, step);
	fork = event.header.type == PERF_RECORD_FORK;
	tid = fork || event.header.type == PERF_RECORD_EXIT ? event.fork.tid : event.comm.tid;
	scanner->ran[event.comm.pid] = true;
	if (fork) {
		scanner->ran[event.fork.ppid] = true;
		scanner->pending[event.fork.pid] |= scanner->pending[event.fork.ppid];
	}

	apply(world, &event);
	world->sampled = world->tasks[tid].alive ? tid : 0;
	if (!scanner->losing_since || test_random__below(random, 2))
		snapshot_history__add(history, &event, &stamp);
}

/* In even cases only a full log folds. Of each four cases, the first two lose nothing. */
static int one_history(struct snapshot_history *history, unsigned int seed)
{
	struct test_random random = test_random__seed(seed);
	const bool lossy = seed % 4 > 1;
	struct scanner scanner = { };
	static struct world truth[STEPS];

	memset(truth, 0, sizeof(*truth));
	truth->tasks[1].alive = true;
	truth->tasks[1].pid = 1;
	truth->tasks[1].name = STEPS;
	scan_process(history, truth, 1, 1);
	for (int step = 1; step < STEPS; step++) {
		unsigned int all = 0, recent = 0;
		u64 safe;

		truth[step] = truth[step - 1];
		take_step(history, &truth[step], &scanner, &random, step);
		if (lossy)
			lose_and_scan(history, &truth[step], &scanner, &random, step);
		if (scanner.losing_since || test_random__below(&random, 60))
			continue;

		if (seed % 2)
			snapshot_history__fold(history, test_random__below(&random, AT(step, 0)));
		safe = min_t(u64, history->horizon / 4 + 1, step);
		TEST_ASSERT_VAL("replay", !check_replay(history, truth, 1, step, &all) &&
				!check_replay(history, truth, safe, step, &recent));
		TEST_ASSERT_VAL("it knows too little", lossy || !recent);
		TEST_ASSERT_VAL("it never recovers", seed % 2 || step < 500 ||
				recent < (step - safe) * 0.95);
	}
	TEST_ASSERT_VAL("nothing was folded", history->horizon);
	return TEST_OK;
}

static int with_history(int (*fn)(struct snapshot_history *history, unsigned int seed),
			unsigned int cases)
{
	struct snapshot_history history;
	int result = TEST_OK;

	for (unsigned int seed = 0; !result && seed < cases; seed++) {
		pr_debug2("seed %u\n", seed);
		result = snapshot_history__init(&history, 0) ? TEST_FAIL : fn(&history, seed);
		snapshot_history__exit(&history);
	}
	return result;
}

static int test__model(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return with_history(one_history, CASES);
}

static int count_maps(void *arg, const union perf_event *event,
		      const struct snapshot_stamp *stamp __maybe_unused)
{
	int *counts = arg;

	if (event->header.type == PERF_RECORD_MMAP2)
		counts[!!(event->header.misc & PERF_RECORD_MISC_MMAP_DATA)]++;
	return 0;
}

static int stays_bounded(struct snapshot_history *history, unsigned int seed __maybe_unused)
{
	struct snapshot_stamp stamp = { };
	union perf_event event;
	int counts[2] = { }, ignored[2] = { };
	struct snapshot_replay replay = { .fn = count_maps, .arg = ignored };

	for (u32 i = 0; i < 3 * SNAPSHOT_MAPPINGS_MAX; i++) {
		stamp.time = i + 1;
		make_mmap(&event, 1, 1, 2 * i, 1, 1, 0);
		event.header.misc = i ? PERF_RECORD_MISC_MMAP_DATA : 0;
		snapshot_history__add(history, &event, &stamp);

		event.fork = (struct perf_record_fork){
			.header = { PERF_RECORD_FORK, 0, sizeof(event.fork) },
			.pid = i + 3, .ppid = 2, .tid = i + 3, .ptid = 2,
		};
		snapshot_history__add(history, &event, &stamp);
		event.header.type = PERF_RECORD_EXIT;
		snapshot_history__add(history, &event, &stamp);
	}
	snapshot_history__fold(history, UINT64_MAX);
	snapshot_history__walk(history, count_maps, counts);
	snapshot_unresolved__init(&replay.unresolved);
	snapshot_history__replay(history, &replay);
	TEST_ASSERT_VAL("it is in no sample", !replay.dropped_maps);
	snapshot_sampled_tasks__add(&replay.unresolved.sampled, 1)->last_seen = stamp.time;
	snapshot_history__replay(history, &replay);
	snapshot_unresolved__exit(&replay.unresolved);

	TEST_ASSERT_VAL("tasks", hashmap__size(&history->tasks.threads) < 1000);
	TEST_ASSERT_EQUAL("the oldest mapping, which is code", counts[0], 1);
	TEST_ASSERT_VAL("mappings", counts[1] < SNAPSHOT_MAPPINGS_MAX);
	TEST_ASSERT_EQUAL("dropped", (int)replay.dropped_maps,
			  3 * SNAPSHOT_MAPPINGS_MAX - 1 - counts[1]);
	return TEST_OK;
}

static int test__bounded(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return with_history(stays_bounded, 1);
}

/* The model cannot see this: perf's reader keeps the mappings of an exec within the file. */
static int forgets_at_exec(struct snapshot_history *history, unsigned int seed __maybe_unused)
{
	struct snapshot_stamp stamp = { .time = 1 };
	union perf_event event;
	int counts[2] = { };

	make_mmap(&event, 1, 1, 0, 1, 1, 0);
	snapshot_history__add(history, &event, &stamp);
	stamp.time++;
	make_comm(&event, 1, 1, 1, true);
	snapshot_history__add(history, &event, &stamp);
	stamp.time++;
	make_mmap(&event, 1, 1, 8, 1, 2, 0);
	snapshot_history__add(history, &event, &stamp);

	snapshot_history__fold(history, UINT64_MAX);
	snapshot_history__walk(history, count_maps, counts);
	TEST_ASSERT_EQUAL("mappings", counts[0], 1);
	return TEST_OK;
}

static int test__exec(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return with_history(forgets_at_exec, 1);
}

static int note_exit(void *arg, const union perf_event *event, const struct snapshot_stamp *stamp)
{
	if (event->header.type == PERF_RECORD_EXIT)
		((u64 *)arg)[event->fork.tid] = stamp->time;
	return 0;
}

/* Tasks 1 to 3 exit at 10. 2 and 3 are seen at 50, and 3 is born again at 30. */
static int orders_exits(struct snapshot_history *history, unsigned int seed __maybe_unused)
{
	struct snapshot_stamp stamp = { .time = 10 };
	union perf_event event;
	u64 order[4] = { };
	struct snapshot_replay replay = { .until = 50, .fn = note_exit, .arg = order };

	snapshot_unresolved__init(&replay.unresolved);
	for (u32 tid = 1; tid <= 3; tid++) {
		event.fork = (struct perf_record_fork){
			.header = { PERF_RECORD_EXIT, 0, sizeof(event.fork) },
			.pid = tid, .tid = tid,
		};
		snapshot_history__add(history, &event, &stamp);
		snapshot_sampled_tasks__add(&replay.unresolved.sampled, tid)->last_seen =
			tid == 1 ? 5 : 50;
	}
	event.header.type = PERF_RECORD_FORK;
	stamp.time = 30;
	snapshot_history__add(history, &event, &stamp);

	snapshot_history__replay(history, &replay);
	snapshot_unresolved__exit(&replay.unresolved);
	TEST_ASSERT_VAL("order", order[1] == 10 && order[2] == 51 && order[3] == 29);
	return TEST_OK;
}

static int test__exits(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return with_history(orders_exits, 1);
}

static int change_to(struct snapshot_kernel_modules *modules, int fd, const char *listing)
{
	char path[32];

	scnprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (ftruncate(fd, 0) || pwrite(fd, listing, strlen(listing), 0) < 0)
		return -1;
	return snapshot_kernel_modules__compare(modules, path, 7);
}

static int test__modules(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct {
		const char *listing;
		int change;
	} steps[] = {
		{ "a 4096 0 - Live 0x1000\n", SNAPSHOT_MODULES_CHANGED },
		{ "a 4096 1 - Live 0x1000\n", SNAPSHOT_MODULES_SAME },
		{ "b 4096 0 - Live 0x2000\n", SNAPSHOT_MODULES_CHANGED },
		{ "b 4096 0 - Live 0x2000\nc 4096 0 - Live 0x1000\n", SNAPSHOT_MODULES_REUSED },
		{ "b 4096 0 - Live 0x2000\nc 4096 0 - Live 0x1000\n", SNAPSHOT_MODULES_SAME },
	};
	int fd = memfd_create("modules", 0), result = TEST_OK;
	struct snapshot_kernel_modules modules;
	struct strbuf reused = STRBUF_INIT;

	snapshot_kernel_modules__init(&modules);
	for (unsigned int i = 0; i < ARRAY_SIZE(steps); i++) {
		if (change_to(&modules, fd, steps[i].listing) != steps[i].change)
			result = TEST_FAIL;
	}
	if (snapshot_kernel_modules__reused(&modules, &reused) ||
	    reused.len != sizeof(struct snapshot_reused_range) ||
	    memcmp(reused.buf, &(struct snapshot_reused_range){ 0x1000, 4096, 7 }, reused.len))
		result = TEST_FAIL;
	strbuf_release(&reused);
	snapshot_kernel_modules__exit(&modules);
	close(fd);
	return result;
}

static struct test_case tests__snapshot_history[] = {
	TEST_CASE("Replay against a model", model),
	TEST_CASE("Bounds on tasks and mappings", bounded),
	TEST_CASE("An exec drops the mappings", exec),
	TEST_CASE("EXIT after a task's last sample", exits),
	TEST_CASE("Modules that take each other's place", modules),
	{ }
};

struct test_suite suite__snapshot_history = {
	.desc = "Snapshot task history",
	.test_cases = tests__snapshot_history,
};

// SPDX-License-Identifier: GPL-2.0
/*
 * The task history, against a table of what each task was at each instant.
 *
 * Tasks fork, exec, map, rename and exit at random, and reuse their few pids.
 * What the history replays is given to a model of a reader, which must then
 * agree with the table at every instant that the history claims to know.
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
#include "snapshot-random.h"
#include "tests.h"

#define TIDS	12
#define PAGES	16
#define STEPS	1500
#define CASES	60

/* What a page has: which file, and where in it. 0 is nothing. */
#define CONTENT(file, page)	((file) * 256 + (page))

struct world {
	struct {
		bool alive;
		u32 pid;
		int name;
	} tasks[TIDS];
	int pages[TIDS][PAGES];	/* by pid */
};

struct reader {
	struct world world;
	const struct world *truth;
	const struct hashmap *sampled;
	u64 now, since;
	int err;
};

/* A fork clones or shares, and a mapping covers. Only the truth forgets at an exec. */
static void apply(struct world *world, const union perf_event *event, bool is_truth)
{
	const struct perf_record_mmap2 *mmap2 = &event->mmap2;
	const struct perf_record_fork *fork = &event->fork;

	switch (event->header.type) {
	case PERF_RECORD_FORK:
		world->tasks[fork->tid] = world->tasks[fork->ptid];
		world->tasks[fork->tid].alive = true;
		world->tasks[fork->tid].pid = fork->pid;
		if (fork->pid != fork->tid)
			break;
		if (fork->header.misc & PERF_RECORD_MISC_FORK_EXEC)
			memset(world->pages[fork->pid], 0, sizeof(*world->pages));
		else
			memcpy(world->pages[fork->pid], world->pages[fork->ppid],
			       sizeof(*world->pages));
		break;
	case PERF_RECORD_COMM:
		world->tasks[event->comm.tid].alive = true;
		world->tasks[event->comm.tid].pid = event->comm.pid;
		world->tasks[event->comm.tid].name = atoi(event->comm.comm);
		if (is_truth && (event->header.misc & PERF_RECORD_MISC_COMM_EXEC))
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

static int compare(const struct reader *reader, u64 time)
{
	const struct world *truth = &reader->truth[time], *seen = &reader->world;

	for (int tid = 1; time >= reader->since && tid < TIDS; tid++) {
		u32 pid = truth->tasks[tid].pid;

		if (!truth->tasks[tid].alive)
			continue;

		TEST_ASSERT_VAL("task", seen->tasks[tid].alive && seen->tasks[tid].pid == pid);
		TEST_ASSERT_EQUAL("name", seen->tasks[tid].name, truth->tasks[tid].name);
		for (int page = 0; snapshot_sampled_tasks__has(reader->sampled, pid) &&
		     page < PAGES; page++) {
			if (truth->pages[pid][page])
				TEST_ASSERT_EQUAL("page", seen->pages[pid][page],
						  truth->pages[pid][page]);
		}
	}
	return TEST_OK;
}

static int read_entry(void *arg, const union perf_event *event, const struct snapshot_stamp *stamp)
{
	struct reader *reader = arg;

	for (; !reader->err && reader->now < stamp->time; reader->now++)
		reader->err = compare(reader, reader->now);
	apply(&reader->world, event, false);

	/* The folded state has nothing stale, which would give a stray address a wrong name. */
	if (!stamp->time && event->header.type == PERF_RECORD_MMAP2) {
		u32 pid = event->mmap2.pid, page = event->mmap2.start;

		TEST_ASSERT_EQUAL("folded page", reader->world.pages[pid][page],
				  reader->truth[reader->since].pages[pid][page]);
	}
	return reader->err;
}

static int check_replay(const struct snapshot_history *history, const struct world *truth,
			u64 until, struct test_random *random)
{
	struct reader reader = { .truth = truth, .since = history->known.since };
	struct hashmap sampled;
	int err;

	snapshot_id_map__init(&sampled);
	for (int i = 0; i < 3; i++)
		snapshot_sampled_tasks__add(&sampled, test_random__below(random, TIDS));
	reader.sampled = test_random__below(random, 2) ? &sampled : NULL;

	err = snapshot_history__replay(history, reader.sampled ? &sampled : NULL, until, read_entry,
				       &reader) ?: compare(&reader, until);
	snapshot_id_map__clear(&sampled);
	return err;
}

/* In even cases only a full log folds. */
static int one_history(struct snapshot_history *history, unsigned int seed)
{
	struct test_random random = test_random__seed(seed);
	struct snapshot_stamp stamp = { };
	static struct world truth[STEPS];
	union perf_event event;

	memset(truth, 0, sizeof(*truth));
	make_comm(&event, 1, 1, 0, false);
	for (int step = 0; step < STEPS; step++) {
		if (step) {
			truth[step] = truth[step - 1];
			make_event(&event, &truth[step], &random, step);
		}
		stamp.time = step;
		apply(&truth[step], &event, true);
		snapshot_history__add(history, &event, &stamp);
		if (test_random__below(&random, 60))
			continue;

		if (seed % 2)
			snapshot_history__fold(history, test_random__below(&random, step + 1));
		TEST_ASSERT_VAL("it knows too little", seed % 2 || !history->known.since ||
				history->known.since + 60 < (u64)step);
		TEST_ASSERT_VAL("replay", !check_replay(history, truth, step, &random));
	}
	TEST_ASSERT_VAL("nothing was folded", history->known.since);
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
	int counts[2] = { };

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
	snapshot_history__replay(history, NULL, UINT64_MAX, count_maps, counts);

	TEST_ASSERT_VAL("tasks", hashmap__size(&history->tasks.threads) < 1000);
	TEST_ASSERT_EQUAL("the oldest mapping, which is code", counts[0], 1);
	TEST_ASSERT_VAL("mappings", counts[1] < SNAPSHOT_MAPPINGS_MAX);
	TEST_ASSERT_EQUAL("dropped", (int)history->tasks.dropped_maps,
			  3 * SNAPSHOT_MAPPINGS_MAX - 1 - counts[1]);
	return TEST_OK;
}

static int test__bounded(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return with_history(stays_bounded, 1);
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
	struct hashmap sampled;
	u64 order[4] = { };

	snapshot_id_map__init(&sampled);
	for (u32 tid = 1; tid <= 3; tid++) {
		event.fork = (struct perf_record_fork){
			.header = { PERF_RECORD_EXIT, 0, sizeof(event.fork) },
			.pid = tid, .tid = tid,
		};
		snapshot_history__add(history, &event, &stamp);
		snapshot_sampled_tasks__add(&sampled, tid)->last_seen = tid == 1 ? 5 : 50;
	}
	event.header.type = PERF_RECORD_FORK;
	stamp.time = 30;
	snapshot_history__add(history, &event, &stamp);

	snapshot_history__replay(history, &sampled, 50, note_exit, order);
	snapshot_id_map__clear(&sampled);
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
	return snapshot_kernel_modules__compare(modules, path);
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

	snapshot_kernel_modules__init(&modules);
	for (unsigned int i = 0; i < ARRAY_SIZE(steps); i++) {
		if (change_to(&modules, fd, steps[i].listing) != steps[i].change)
			result = TEST_FAIL;
	}
	snapshot_kernel_modules__exit(&modules);
	close(fd);
	return result;
}

static struct test_case tests__snapshot_history[] = {
	TEST_CASE("Replay against a model", model),
	TEST_CASE("Bounds on tasks and mappings", bounded),
	TEST_CASE("EXIT after a task's last sample", exits),
	TEST_CASE("Modules that take each other's place", modules),
	{ }
};

struct test_suite suite__snapshot_history = {
	.desc = "Snapshot task history",
	.test_cases = tests__snapshot_history,
};

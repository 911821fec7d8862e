// SPDX-License-Identifier: GPL-2.0
/* This does for a few steps what the recorder and model/read.c together do for a machine. */
#include <errno.h>
#include <stdio.h>
#include <linux/time64.h>

#include "snapshot/arch/arch.h"
#include "snapshot/model/inspection.h"
#include "snapshot/why/why.h"
#include "snapshot-model.h"

static struct snapshot_profile *profile_of(struct test_model *test)
{
	return (void *)test->info.tables[SNAPSHOT_TABLE_PROFILE].buf;
}

void test_model__init(struct test_model *test, unsigned int sources)
{
	const struct snapshot_profile profile = {
		.filter = sources & TEST_WAITS ? SNAPSHOT_FILTER_BPF : SNAPSHOT_FILTER_NONE,
		.quotas_read = UINT64_MAX,
	};

	memset(test, 0, sizeof(*test));
	strbuf_add(&test->info.tables[SNAPSHOT_TABLE_PROFILE], &profile, sizeof(profile));
	model__init(&test->model, &test->info, snapshot_arch__find_by_uname("x86_64"));
	why__prepare(&test->model);
	test->model.tick_ns = 10 * NSEC_PER_MSEC;
	test->model.has_wakings = sources & TEST_SWITCHES;
	test->switches.model = &test->model;
	test->sources = sources;
}

void test_model__exit(struct test_model *test)
{
	model__exit(&test->model);
	snapshot_info__exit(&test->info);
}

struct model_thread *test_model__thread(struct test_model *test, u32 tid)
{
	if (tid && !test->threads[tid]) {
		test->threads[tid] = model__add_thread(&test->model, tid);
		test->threads[tid]->pid = 1;
		test->threads[tid]->user = true;
	}
	return test->threads[tid];
}

static u64 hash_of(const char *const *functions, unsigned int nr, u64 hash)
{
	for (unsigned int i = 0; i < nr; i++)
		hash = hash * 31 + str_hash(functions[i]);
	return hash;
}

static u64 place_of(const struct test_step *step)
{
	return hash_of(step->user, step->nr_user, hash_of(step->functions, step->nr, 0));
}

static u32 add_sample(struct test_model *test, const struct test_step *step)
{
	struct model *model = &test->model;
	struct model_sample sample = {
		.time = step->time, .argument = step->argument, .cpu = step->cpu,
		.thread = test_model__thread(test, step->thread),
		.in_hardirq = step->in_hardirq, .in_softirq = step->in_softirq,
		.stack = place_of(step), .place = place_of(step),
		.site = model_site(place_of(step), 0),
	};
	const u64 kernel = hash_of(step->functions, step->nr, 0);
	const u64 user = hash_of(step->user, step->nr_user, 1);

	if (step->nr)
		sample.kernel = snapshot_id_map__find(&model->stacks, kernel) ?:
				model__add_kernel_stack(model, kernel, step->functions, step->nr);
	if (step->nr_user)
		sample.user = snapshot_id_map__find(&model->stacks, user) ?:
			      model__add_user_stack(model, user, step->user, step->nr_user);
	model->first = model->first ?: step->time;
	return model__add_sample(model, sample);
}

static u32 task_state_bits(enum snapshot_task_state state)
{
	if (state == SNAPSHOT_STATE_RUNNABLE)
		return 0;
	if (state == SNAPSHOT_STATE_STOPPED)
		return SNAPSHOT_TASK_STOPPED;
	return state == SNAPSHOT_STATE_BLOCKED ? SNAPSHOT_TASK_BLOCKED : SNAPSHOT_TASK_SLEEPS;
}

/* In a crowd, other threads keep the threshold for repeated waits at over half a second. */
static struct snapshot_wait_budget *budget_for(struct test_model *test, u64 time)
{
	if (test->sources & TEST_CROWD)
		test->budget.spent[SNAPSHOT_REASON_REPEATED] =
			time + NSEC_PER_SEC / SNAPSHOT_WAIT_BUDGET *
			       (SNAPSHOT_WAIT_BURST + 5 * SNAPSHOT_WAIT_STEP);
	else
		test->budget = (struct snapshot_wait_budget){ };
	return &test->budget;
}

static void switch_in_filter(struct test_model *test, const struct test_step *step)
{
	struct model_account account = { step->time, .cpu = step->cpu };
	struct model_thread *next = test_model__thread(test, step->other);
	struct snapshot_wait_sample raw;

	test->tasks[step->thread].wait.tid = step->thread;
	snapshot_wait_task__leaves(&test->tasks[step->thread], step->time,
				   task_state_bits(step->state), step->cpu, place_of(step));
	if (!next || !snapshot_wait_task__runs(&test->tasks[step->other], step->time,
					       budget_for(test, step->time), &raw))
		return;

	account.wait = raw.wait;
	account.sums = raw.sums;
	/* A thread resumes on the stack that it has slept on. */
	account.own = add_sample(test, &test->left[step->other]);
	model__add(&test->model, &next->accounts, &account, sizeof(account));
}

void test_model__switch(struct test_model *test, const struct test_step *step)
{
	const u32 own = add_sample(test, step);

	test->left[step->thread] = *step;
	test->waiting[step->thread] = step->state != SNAPSHOT_STATE_RUNNABLE;
	test->waiting[step->other] = false;
	if (test->sources & TEST_WAITS)
		switch_in_filter(test, step);
	if (test->sources & TEST_SWITCHES)
		model_switches__switch(&test->switches, step->time, step->cpu,
				       test_model__thread(test, step->thread), step->state,
				       step->nr ? own : 0, test_model__thread(test, step->other));
}

void test_model__wake(struct test_model *test, const struct test_step *step)
{
	struct model_thread *woken = test_model__thread(test, step->other);
	struct snapshot_wait_task *task = &test->tasks[step->other];
	const long waker = add_sample(test, step);

	if (woken && (test->sources & TEST_WAITS) &&
	    snapshot_wait_task__woken(task, step->time, budget_for(test, step->time)))
		hashmap__set(&test->model.wakers, model_wait_key(&task->wait), waker, NULL, NULL);
	if (woken && (test->sources & TEST_SWITCHES))
		model_switches__wake(&test->switches, step->time, woken, waker);
}

void test_model__tick(struct test_model *test, const struct test_step *step)
{
	const struct model_tick tick = { step->time, add_sample(test, step) };
	struct model_thread *thread = test_model__thread(test, step->thread);

	if (thread)
		model__add(&test->model, &thread->ticks, &tick, sizeof(tick));
	model__add(&test->model, &model_switches__cpu(&test->switches, step->cpu)->ticks, &tick,
		   sizeof(tick));
}

void test_model__fork(struct test_model *test, const struct test_step *step)
{
	struct model_thread *parent = test_model__thread(test, step->thread), *child;

	test->threads[step->other] = NULL;
	child = test_model__thread(test, step->other);
	if (!child)
		return;

	child->born = step->time;
	child->parent = parent;
	snapshot_wait_task__restart(&test->tasks[step->other], step->time, SNAPSHOT_WAIT_RUNNABLE);
	test->left[step->other] = (struct test_step){ step->time, .thread = step->other };
}

void test_model__hit(struct test_model *test, const struct test_step *step, const char *tracepoint,
		     const u64 *values, const void *bytes, size_t size)
{
	struct model_hit hit = { step->time, test_model__thread(test, step->thread),
				 .cpu = step->cpu };
	struct model_log *log;

	memcpy(hit.values, values, sizeof(hit.values));
	snapshot_array__for_each(&test->model.logs, log) {
		if (!strcmp(log->tracepoint->name, tracepoint))
			model__add_hit(&test->model, log, hit, bytes, size);
	}
}

u32 test_model__text(struct test_model *test, const char *text)
{
	strbuf_add(&test->info.tables[SNAPSHOT_TABLE_TEXTS], text, strlen(text) + 1);
	return *text ? snapshot_text__id(text) : 0;
}

void test_model__throttle(struct test_model *test, const struct test_step *step, u64 from, u64 ns)
{
	const struct snapshot_throttling row = {
		from, step->time, ns, .period = 100 * NSEC_PER_MSEC, "/limited",
	};
	struct strbuf *rows = &test->info.tables[SNAPSHOT_TABLE_THROTTLINGS];
	const struct snapshot_throttled member = { step->thread, snapshot_array__nr(rows, row) };

	strbuf_add(rows, &row, sizeof(row));
	strbuf_add(&test->info.tables[SNAPSHOT_TABLE_THROTTLED], &member, sizeof(member));
}

static void inspect(struct test_model *test, const struct model_thread *thread, u64 time)
{
	const struct test_step *left = &test->left[thread->tid];
	struct snapshot_task task = {
		time, left->argument, place_of(left), .pid = thread->pid, .tid = thread->tid,
		.parent = thread->parent ? thread->parent->pid : 0, .in_kernel = !thread->user,
		.cgroups = test_model__text(test, test->cgroups[thread->tid]), .state = 'R',
	};
	struct why_text names = { };

	for (unsigned int i = 0; i < left->nr; i++)
		why_text__add(&names, "%s%s", i ? " " : "", left->functions[i]);
	task.kernel_stack = test_model__text(test, names.s);
	if (test->waiting[thread->tid])
		task.state = left->state == SNAPSHOT_STATE_SLEEPING ? 'S' : 'D';
	strbuf_add(&test->info.tables[SNAPSHOT_TABLE_TASKS], &task, sizeof(task));
}

void test_model__finish(struct test_model *test, u64 time)
{
	for (u32 tid = 1; tid < TEST_THREADS_MAX; tid++) {
		if (test->threads[tid])
			inspect(test, test->threads[tid], time);
	}

	for (u32 tid = 1; (test->sources & TEST_WAITS) && tid < TEST_THREADS_MAX; tid++) {
		const struct snapshot_wait_task *task = &test->tasks[tid];
		struct model_account account = { time, .cpu = task->wait.cpu };
		struct snapshot_wait_sample raw;

		if (!task->wait.kind || !test->threads[tid])
			continue;

		snapshot_wait_task__report(task, time, task->wait.kind, &raw);
		account.wait = raw.wait;
		model__add(&test->model, &test->threads[tid]->accounts, &account, sizeof(account));
	}
	profile_of(test)->time = time;
	test->model.end = time;
	test->info.head.end = time;
	model_switches__finish(&test->switches);
	model__take_inspections(&test->model);
	model__make_intervals(&test->model);
}

/* An inspection may say anything too, since the threads do not stand still for it. */
static void add_blocker(struct test_model *test, const struct test_step *step, u8 byte)
{
	const struct snapshot_blocker blocker = {
		step->time,
		1 + byte % SNAPSHOT_BLOCKER_FILE_LOCK,
		step->thread,
		.holder = step->other,
	};
	struct model_thread *thread = test_model__thread(test, step->thread);

	strbuf_add(&test->info.tables[SNAPSHOT_TABLE_BLOCKERS], &blocker, sizeof(blocker));
	if (thread && (byte & 0x80)) {
		thread->pid = thread->tid;
		thread->serves = byte & 0x40;
		thread->user = byte & 0x30;
	}
}

/* Each step is four bytes. Lost records leave any order of steps, so none is ruled out. */
static void take_step(struct test_model *test, const u8 *bytes, u64 *time)
{
	static const char *const functions[] = {
		"futex_wait",
		"mutex_lock",
		"handle_mm_fault",
		"io_schedule",
		"sk_wait_data",
		"do_nanosleep",
		"get_signal",
		"bio_endio",
		"net_rx_action",
		"hrtimer_wakeup",
		"freeze_task",
		"ptrace_resume",
		"hrtimer_interrupt",
		"handle_softirqs",
		"local_bh_enable_ip",
		"vfs_read",
		"ep_poll",
		"pipe_write",
		"do_wait",
		"process_backlog",
		"synchronize_rcu",
		"thaw_super",
		"balance_dirty_pages",
		"fcntl_setlk",
		"unix_stream_sendmsg",
		"do_sched_yield",
		"try_to_free_pages",
		"n_tty_read",
		"do_sys_poll",
		"inet_csk_accept",
		"futex_wait",
		"local_bh_enable_ip",
	};
	static const char *const tracepoints[] = {
		"block:block_bio_queue", "block:block_rq_complete", "signal:signal_generate",
		"tcp:tcp_retransmit_skb", "timer:timer_expire_entry", "filelock:posix_lock_inode",
		"writeback:balance_dirty_pages", SNAPSHOT_SOCKET_EVENT,
	};
	struct test_step step = {
		.time = *time += bytes[0] / 8 * (bytes[0] / 8) * NSEC_PER_MSEC / 8,
		.cpu = bytes[1] & 1, .thread = bytes[1] / 2 % 8, .other = bytes[1] / 16 % 8,
		.state = bytes[2] % SNAPSHOT_STATE_RUNNING, .argument = bytes[2] >> 7,
		.in_hardirq = bytes[2] == 1, .in_softirq = bytes[2] == 2, .nr = bytes[2] / 8 % 3,
		.functions = {
			functions[bytes[3] % 16 + (bytes[1] >> 7) * 16], functions[bytes[3] / 8],
		},
	};
	const u64 values[MODEL_HIT_VALUES] = {
		step.other, bytes[3] % 32, bytes[3], 0, bytes[3] % 2 ? -EAGAIN : 0,
	};
	const unsigned int kind = bytes[0] % 8;

	if (kind < 3)
		test_model__switch(test, &step);
	else if (kind < 5)
		test_model__wake(test, &step);
	else if (kind == 5)
		test_model__tick(test, &step);
	else if (kind == 6)
		test_model__hit(test, &step, tracepoints[bytes[2] % ARRAY_SIZE(tracepoints)],
				values, bytes, 4);
	else if (bytes[3] % 4 == 0)
		test_model__fork(test, &step);
	else if (bytes[3] % 4 == 1)
		model_switches__lost(&test->switches, step.time, step.cpu);
	else if (bytes[3] % 4 == 2)
		add_blocker(test, &step, bytes[2]);
	else
		test_model__throttle(test, &step, step.time - bytes[2] * NSEC_PER_MSEC,
				     bytes[3] * NSEC_PER_MSEC);
}

static void must(bool holds, const char *rule)
{
	if (holds)
		return;

	fprintf(stderr, "%s: not so: %s\n", __FILE__, rule);
	abort();
}

static void check_intervals(const struct model *model)
{
	const struct model_interval *interval;
	const struct model_thread *thread;

	list_for_each_entry(thread, &model->threads, node) {
		u64 end = 0;

		snapshot_array__for_each(&thread->intervals, interval) {
			must(interval->from >= end && interval->to > interval->from,
			     "a thread's intervals are in order");
			must(interval->waiting + interval->runnable < 1.001,
			     "shares of an interval");
			end = interval->to;
		}
	}
}

static void check_report(const struct why_report *report)
{
	double sum = 0;

	for (unsigned int i = 0; i < report->nr_shares; i++) {
		must(report->shares[i].share > -0.001, "no share is negative");
		sum += report->shares[i].share;
	}
	must(*report->text.s, "there is a verdict");
	must(!report->nr_links || (sum > 0.99 && sum < 1.01), "the shares add up to the stall");
	must(!report->nr_links || report->chain[0].thread.tid == report->stalls[0].victim.tid,
	     "the chain begins with the victim");
	must(report->nr_missing ||
	     (strcmp(report->kind, report->shares[0].kind) && !report->inferred),
	     "a verdict that is unknown or inferred says what is missing");
}

bool test_model__fuzz(const u8 *data, size_t size)
{
	struct why_report *report = calloc(1, sizeof(*report));
	const u8 choices = size ? *data : 0;
	struct model_thread *victim;
	struct test_model test;
	u64 time = NSEC_PER_SEC;
	bool explained;

	must(report, "there is memory");
	test_model__init(&test, 1 + choices % 3);
	for (size_t at = 1; at + 4 <= size; at += 4)
		take_step(&test, data + at, &time);
	test_model__finish(&test, time + 1);
	check_intervals(&test.model);

	victim = test.threads[choices / 4 % 8];
	must(!why__explain(report, &test.model, NULL, (struct why_question){
		.victim = victim,
		.from = choices & 0x80 ? NSEC_PER_SEC : 0,
		.to = choices & 0x80 ? time + 1 : 0,
	}), "any model can be explained");
	check_report(report);
	explained = report->nr_links > 1;
	why_report__delete(report);
	test_model__exit(&test);
	return explained;
}

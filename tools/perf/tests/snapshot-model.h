/* SPDX-License-Identifier: GPL-2.0 */
/* Making a model for perf snapshot why without a file, one step of a machine at a time. */
#ifndef __PERF_SNAPSHOT_TEST_MODEL_H
#define __PERF_SNAPSHOT_TEST_MODEL_H

#include "snapshot/stall/wait-rules.h"
#include "snapshot/model/switches.h"

#define TEST_THREADS_MAX	32
#define TEST_FUNCTIONS_MAX	8

/* What the imagined recording has of the scheduler. */
#define TEST_SWITCHES		1
#define TEST_WAITS		2	/* those that wait-rules.h chooses */
#define TEST_CROWD		8	/* when thousands of other threads spend the budget */

/* Something that happens. Threads are numbers below TEST_THREADS_MAX, and 0 is the idle task. */
struct test_step {
	u64 time;			/* when. Steps come in order. */
	int cpu;			/* where */
	u32 thread;			/* that is on the CPU */
	u32 other;			/* that gets the CPU, is woken or is forked */
	enum snapshot_task_state state;	/* in which @thread leaves the CPU */
	u64 argument;			/* of its system call */
	bool in_hardirq;		/* by the tracepoint's flags */
	bool in_softirq;		/* likewise */
	unsigned int nr;		/* how many @functions there are */
	const char *functions[TEST_FUNCTIONS_MAX];	/* its kernel stack, the innermost first */
	unsigned int nr_user;
	const char *user[TEST_FUNCTIONS_MAX];		/* and the program's */
};

struct test_model {
	struct snapshot_info info;
	struct model model;
	struct model_switches switches;
	unsigned int sources;
	struct model_thread *threads[TEST_THREADS_MAX];
	struct snapshot_wait_task tasks[TEST_THREADS_MAX];
	struct snapshot_wait_budget budget;		/* of all CPUs */
	struct test_step left[TEST_THREADS_MAX];	/* where each last left its CPU */
	bool waiting[TEST_THREADS_MAX];			/* and whether it is still there */
	char cgroups[TEST_THREADS_MAX][128];		/* as in /proc */
};

void test_model__init(struct test_model *test, unsigned int sources);
void test_model__exit(struct test_model *test);

struct model_thread *test_model__thread(struct test_model *test, u32 tid);
void test_model__switch(struct test_model *test, const struct test_step *step);
void test_model__wake(struct test_model *test, const struct test_step *step);
void test_model__tick(struct test_model *test, const struct test_step *step);
void test_model__fork(struct test_model *test, const struct test_step *step);
void test_model__hit(struct test_model *test, const struct test_step *step, const char *tracepoint,
		     const u64 *values, const void *bytes, size_t size);

/* Put a text in the inspection's table, and return its id. */
u32 test_model__text(struct test_model *test, const char *text);

/* The step's thread was in a cgroup that was throttled for @ns, between @from and the step. */
void test_model__throttle(struct test_model *test, const struct test_step *step, u64 from, u64 ns);

/* End it with an inspection of every thread. */
void test_model__finish(struct test_model *test, u64 time);

/* A target for snapshot-fuzz.h. */
bool test_model__fuzz(const u8 *data, size_t size);

#endif /* __PERF_SNAPSHOT_TEST_MODEL_H */

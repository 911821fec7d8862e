// SPDX-License-Identifier: GPL-2.0
/*
 * The rules that choose which waits are sampled exist twice: for the sched_wait PMU, and for the
 * BPF program. Feed both the same switches and wakings, and compare every sample.
 */
#include <stdio.h>
#include <string.h>

#include "events/wait_account.h"
#include "snapshot/stall/wait-rules.h"
#include "tests/snapshot-random.h"

#define SEEDS	200
#define STEPS	5000

struct pair {
	struct task_struct kernel;
	struct snapshot_wait_task bpf;
	unsigned long nr_wakers, nr_resumed;
};

static bool report_alike(const struct pair *pair, u64 now, u32 kind,
			 const struct snapshot_wait *bpf)
{
	const struct perf_wait kernel = wait_report(&pair->kernel, now, kind);

	return sizeof(kernel) == sizeof(*bpf) && !memcmp(&kernel, bpf, sizeof(kernel));
}

static bool wake(struct pair *pair, u64 now)
{
	const bool due = wait_is_woken(&pair->kernel.perf_wait, now, SNAPSHOT_WAIT_NS);

	pair->nr_wakers += due;
	return snapshot_wait_task__woken(&pair->bpf, now) == due;
}

/* The kernel's half is as on_resume() in sched_wait.c has it. */
static bool resume(struct pair *pair, u64 now)
{
	struct perf_wait_account *account = &pair->kernel.perf_wait;
	struct snapshot_wait sample;
	const bool due = snapshot_wait_task__runs(&pair->bpf, now, &sample);
	bool alike = !due;

	if (!wait_ends(account, now)) {
		wait_restart(account, now, PERF_WAIT_RUNNING);
	} else if (!wait_is_due(account, now, SNAPSHOT_WAIT_NS)) {
		wait_add_up(account, now);
	} else {
		alike = due && report_alike(pair, now, PERF_WAIT_RESUMED, &sample);
		wait_restart(account, now, PERF_WAIT_RUNNING);
		pair->nr_resumed++;
	}
	return alike;
}

/* Mostly a thread leaves, is woken and resumes. One step in eight is out of turn. */
static bool run(struct pair *pair, unsigned int seed)
{
	struct test_random random = test_random__seed(seed);
	const u64 timeout = 1 << test_random__below(&random, 24);
	u64 now = NSEC_PER_SEC;
	struct snapshot_wait wait;

	memset(pair, 0, offsetof(struct pair, nr_wakers));
	for (unsigned int i = 0; i < STEPS; i++) {
		const unsigned int step = test_random__below(&random, 8) ? i % 3 :
					  test_random__below(&random, 3);
		const u32 state = test_random__below(&random, 5) % 3;
		bool alike = true;

		/* Waits of about one length are time-outs, which have a rule of their own. */
		if (step == 1 && test_random__below(&random, 8))
			now += timeout + test_random__below(&random, timeout / 12 + 1);
		else
			now += test_random__below(&random, 1 << test_random__below(&random, 26));

		if (step == 0) {
			wait_leaves(&pair->kernel.perf_wait, now, state);
			snapshot_wait_task__leaves(&pair->bpf, now, state, 0);
		} else {
			alike = step == 1 ? wake(pair, now) : resume(pair, now);
		}

		snapshot_wait_task__report(&pair->bpf, now, pair->bpf.wait.kind, &wait);
		if (!alike || !report_alike(pair, now, 0, &wait) ||
		    pair->bpf.nr_waits != pair->kernel.perf_wait.nr_waits ||
		    pair->bpf.longest != pair->kernel.perf_wait.longest) {
			printf("# they differ at step %u of seed %u\n", i, seed);
			return false;
		}
	}
	return true;
}

int main(void)
{
	struct pair pair = { };
	bool alike = true;

	for (unsigned int seed = 0; alike && seed < SEEDS; seed++)
		alike = run(&pair, seed);
	printf("# %lu samples of wakers, and %lu of waiters\n", pair.nr_wakers, pair.nr_resumed);
	alike = alike && pair.nr_wakers && pair.nr_resumed;
	printf("%s - the kernel and the BPF program choose the same waits\n",
	       alike ? "ok" : "not ok");
	return !alike;
}

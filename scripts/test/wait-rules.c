// SPDX-License-Identifier: GPL-2.0
/*
 * The rules that choose which waits are sampled exist twice: for the sched_wait PMU, and for the
 * BPF program. Feed both the same switches and wakings, and compare every sample.
 */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "events/wait_account.h"
#include "snapshot/stall/wait-rules.h"
#include "tests/snapshot-random.h"

#define SEEDS	200
#define STEPS	5000

#define POOL		2500
#define POOL_NS		(100ULL * NSEC_PER_SEC)
#define SETTLED_NS	(10ULL * NSEC_PER_SEC)

static const struct wait_limits limits = { SNAPSHOT_WAIT_NS, NSEC_PER_SEC / SNAPSHOT_WAIT_BUDGET };

/* One thread, as each of the two sees it. */
struct pair {
	struct task_struct kernel;
	struct snapshot_wait_task bpf;
};

/* The one CPU. */
static struct {
	struct wait_budget kernel;
	struct snapshot_wait_budget bpf;
	bool differ;
	unsigned long nr_wakers, nr_by_reason[SNAPSHOT_REASON_SUM + 1], nr_repeated;
	u64 threshold;	/* the highest */
} cpu;

static void compare(const struct pair *pair, u64 now, u32 kind,
		    const struct snapshot_wait_sample *bpf)
{
	const struct perf_wait wait = wait_report(&pair->kernel, now, kind);
	const struct perf_wait_sums sums = wait_sums(&pair->kernel.perf_wait);

	cpu.differ |= memcmp(&wait, &bpf->wait, sizeof(wait)) ||
		      memcmp(&sums, &bpf->sums, sizeof(sums));
}

static void leave(struct pair *pair, u64 now, u32 state, u32 place)
{
	wait_leaves(&pair->kernel.perf_wait, now, state, place);
	snapshot_wait_task__leaves(&pair->bpf, now, state, 0, place);
}

static bool wake(struct pair *pair, u64 now)
{
	const bool due = wait_is_woken(&pair->kernel.perf_wait, now, &cpu.kernel, limits);

	cpu.nr_wakers += due;
	cpu.differ |= snapshot_wait_task__woken(&pair->bpf, now, &cpu.bpf) != due;
	return due;
}

/* The kernel's half is as perf_wait_resume() in sched_wait.c has it. */
static void resume(struct pair *pair, u64 now)
{
	struct perf_wait_account *account = &pair->kernel.perf_wait;
	struct snapshot_wait_sample sample = { };
	const bool due = snapshot_wait_task__runs(&pair->bpf, now, &cpu.bpf, &sample);

	if (!wait_ends(account, now)) {
		wait_restart(account, now, PERF_WAIT_RUNNING);
		cpu.differ |= due;
	} else if (!wait_is_due(account, now, &cpu.kernel, limits)) {
		wait_add_up(account, now);
		cpu.differ |= due;
	} else {
		compare(pair, now, PERF_WAIT_RESUMED, &sample);
		wait_restart(account, now, PERF_WAIT_RUNNING);
		cpu.nr_by_reason[sample.sums.reason]++;
		cpu.nr_repeated += sample.sums.nr_repeated;
		cpu.threshold = max_t(u64, cpu.threshold, sample.sums.threshold);
	}
}

/*
 * Mostly a thread leaves, is woken and resumes. One step in eight is out of turn. Each thread has
 * a clock of its own, so together they may overspend any budget.
 */
static void run_at_random(unsigned int seed)
{
	struct test_random random = test_random__seed(seed);
	const u64 timeout = 1 << test_random__below(&random, 27);
	struct snapshot_wait_sample sample;
	struct pair pair = { };
	u64 now = NSEC_PER_SEC;

	for (unsigned int i = 0; i < STEPS && !cpu.differ; i++) {
		const unsigned int step = test_random__below(&random, 8) ? i % 3 :
					  test_random__below(&random, 3);
		const u32 state = test_random__below(&random, 5) % 3;

		/* Waits of about one length are time-outs, which have a rule of their own. */
		if (step == 1 && test_random__below(&random, 8))
			now += timeout + test_random__below(&random, timeout / 12 + 1);
		else
			now += test_random__below(&random, 1 << test_random__below(&random, 26));

		if (step == 0)
			leave(&pair, now, state, test_random__below(&random, 1 + seed % 5));
		else if (step == 1)
			wake(&pair, now);
		else
			resume(&pair, now);

		snapshot_wait_task__report(&pair.bpf, now, pair.bpf.wait.kind, &sample);
		compare(&pair, now, 0, &sample);
		cpu.differ |= pair.bpf.nr_waits != pair.kernel.perf_wait.nr_waits ||
			      pair.bpf.longest != pair.kernel.perf_wait.longest;
		if (cpu.differ)
			printf("# they differ at step %u of seed %u\n", i, seed);
	}
}

static bool choose_alike(void)
{
	for (unsigned int seed = 0; !cpu.differ && seed < SEEDS; seed++) {
		if (seed % 4 == 0) {
			cpu.kernel = (struct wait_budget){ };
			cpu.bpf = (struct snapshot_wait_budget){ };
		}
		run_at_random(seed);
	}
	for (unsigned int reason = 1; reason <= SNAPSHOT_REASON_SUM; reason++) {
		printf("# %lu samples for reason %u\n", cpu.nr_by_reason[reason], reason);
		cpu.differ |= !cpu.nr_by_reason[reason];
	}
	return !cpu.differ && cpu.threshold > SNAPSHOT_WAIT_NS;
}

struct sleeper {
	struct pair pair;
	u64 wakes_at;
	bool planted;
};

/* Once the pool has settled, a few waits are far longer, elsewhere, or not to be interrupted. */
static void fall_asleep(struct sleeper *sleeper, u64 now, struct test_random *random)
{
	const unsigned int odd = now > SETTLED_NS ? test_random__below(random, 50000) : UINT_MAX;

	sleeper->planted = odd < 3;
	sleeper->wakes_at = now + (10 + test_random__below(random, 90)) * NSEC_PER_MSEC;
	sleeper->wakes_at += odd == 0 ? 300 * NSEC_PER_MSEC : 0;
	leave(&sleeper->pair, now, odd == 1 ? SNAPSHOT_TASK_BLOCKED : SNAPSHOT_TASK_SLEEPS,
	      odd == 2 ? now : 1);
}

static bool keep_the_unusual(void)
{
	static struct sleeper pool[POOL];
	struct test_random random = test_random__seed(1);
	unsigned long nr_waits = 0, nr_planted = 0, nr_kept = 0;

	memset(&cpu, 0, sizeof(cpu));
	for (u64 now = NSEC_PER_SEC; now < POOL_NS; now += NSEC_PER_MSEC) {
		for (struct sleeper *each = pool; each < pool + POOL; each++) {
			if (each->wakes_at > now)
				continue;

			nr_waits++;
			nr_planted += each->planted;
			nr_kept += wake(&each->pair, now) && each->planted;
			resume(&each->pair, now);
			fall_asleep(each, now, &random);
		}
	}
	printf("# of %lu waits, %lu are sampled and %lu counted; %lu of %lu odd ones are kept\n",
	       nr_waits, cpu.nr_wakers, cpu.nr_repeated, nr_kept, nr_planted);
	return !cpu.differ && nr_planted && nr_kept == nr_planted &&
	       cpu.nr_wakers < POOL_NS / NSEC_PER_SEC * SNAPSHOT_WAIT_BUDGET * 2 &&
	       cpu.nr_repeated > nr_waits / 2;
}

static bool report(bool passed, const char *what)
{
	printf("%s - %s\n", passed ? "ok" : "not ok", what);
	return passed;
}

int main(void)
{
	const bool alike = report(choose_alike(),
				  "the kernel and the BPF program choose the same waits");

	return !report(keep_the_unusual(),
		       "thousands of idle threads stay in the budget, and hide no odd wait") ||
	       !alike;
}

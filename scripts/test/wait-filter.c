// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel skips a BPF program now and then, and no live test can make it. So call the wait
 * filter's programs for one CPU from here, and leave some calls out.
 */
#include <stdio.h>
#include <string.h>

#include "snapshot/stall/bpf_skel/snapshot_waits.bpf.c"
#include "tests/snapshot-random.h"

#define TASKS	8
#define STEPS	100000

/* A task's key is its tid. */
static struct snapshot_wait_task by_key[TASKS + 1];
static bool known[TASKS + 1];
static __u64 current = 1, clock_ns;
static unsigned long nr_own, nr_foreign;

static void *bpf_map_lookup_elem(void *map, const void *key)
{
	static struct cpu cpu;

	if (map == &cpus)
		return &cpu;
	return known[*(const __u64 *)key] ? &by_key[*(const __u64 *)key] : NULL;
}

static long bpf_map_update_elem(void *map, const void *key, const void *value, __u64 flags)
{
	known[*(const __u64 *)key] = true;
	memcpy(&by_key[*(const __u64 *)key], value, sizeof(*by_key));
	return 0;
}

static long bpf_map_delete_elem(void *map, const void *key)
{
	known[*(const __u64 *)key] = false;
	return 0;
}

static long bpf_perf_event_output(void *ctx, void *map, __u64 flags, void *data, __u64 size)
{
	const struct snapshot_wait *wait = data;

	/* A task that has yet to leave a CPU has no tid. */
	if (wait->kind == SNAPSHOT_WAIT_RESUMED && wait->tid) {
		nr_own += wait->tid == current;
		nr_foreign += wait->tid != current;
	}
	return 0;
}

static long bpf_probe_read_kernel(void *to, __u32 size, const void *from)
{
	memcpy(to, from, size);
	return 0;
}

static __u64 bpf_get_current_pid_tgid(void)
{
	return current << 32 | current;
}

static __u64 bpf_get_current_task(void)
{
	return current;
}

/* Nothing says where the registers are, so these two are not called. */
static void *bpf_get_current_task_btf(void)
{
	return NULL;
}

static long bpf_task_pt_regs(void *task)
{
	return 0;
}

static __u32 bpf_get_smp_processor_id(void)
{
	return 0;
}

static __u64 bpf_ktime_get_ns(void)
{
	return clock_ns;
}

int main(void)
{
	struct test_random random = test_random__seed(1);
	bool passed;

	for (unsigned int i = 0; i < STEPS; i++) {
		__u64 next = 1 + test_random__below(&random, TASKS);
		__u64 args[] = { false, current, next, SNAPSHOT_TASK_SLEEPS };

		clock_ns += test_random__below(&random, SNAPSHOT_WAIT_NS);
		if (next == current)
			continue;

		on_waking(&next);
		if (test_random__below(&random, 10))
			on_switch(args);
		current = next;
		if (test_random__below(&random, 10))
			on_resume(NULL);
	}

	passed = nr_own && !nr_foreign;
	printf("# %lu samples have their own task's wait, and %lu another's\n", nr_own, nr_foreign);
	printf("%s - a wait whose sample the kernel skips goes to no other task\n",
	       passed ? "ok" : "not ok");
	return !passed;
}

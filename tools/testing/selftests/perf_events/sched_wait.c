// SPDX-License-Identifier: GPL-2.0
/*
 * The sched_wait PMU. Any machine can make a wait longer, so these tests ask only that
 * waits are as long as they must be, or use thresholds that none reaches.
 */
#define _GNU_SOURCE

#include <linux/perf_sched_wait.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "lseek_ring.h"

#define MSEC	1000000ULL
#define NEVER	(3600 * 1000 * MSEC)
#define NOBODY	65534
#define PAGES	256

#define FIELD(word, mask)	(((word) & (mask)) / ((mask) & -(mask)))

/* The rings never fill, and have no other records. */
#define for_each_sample(ring, sample)							\
	for (sample = (void *)(ring).page + getpagesize();				\
	     (void *)sample < (void *)(ring).page + getpagesize() + ring_head(&(ring));	\
	     sample = (void *)sample + sample->header.size)

struct long_wait {
	struct perf_event_header header;
	__u32 pid, tid;
	__u64 period, nr_frames;
};

#pragma pack(push, 4)
struct account {
	struct perf_event_header header;
	__u32 pid, tid;
	__u32 raw_size;
	char wait[sizeof(struct perf_wait)];
};

#pragma pack(pop)

struct packed_switch {
	struct perf_event_header header;
	__u64 id, ip;
	__u32 pid, tid;
	__u64 time, fields;
};

FIXTURE(waits) {
	struct perf_event_attr attr;
	int cpu;
};

FIXTURE_SETUP(waits)
{
	int type = read_number("/sys/bus/event_source/devices/sched_wait/type", "");

	if (type < 0)
		SKIP(return, "the kernel lacks CONFIG_PERF_SCHED_WAIT");

	self->cpu = sched_getcpu();
	ASSERT_EQ(0, pin_to(self->cpu));
	self->attr = (struct perf_event_attr){
		.size = sizeof(self->attr), .type = type, .sample_period = 1,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN,
		.use_clockid = 1, .clockid = CLOCK_MONOTONIC,
	};
}

/* Each test is a process, and its descriptors go with it. */
FIXTURE_TEARDOWN(waits)
{
}

static int try_open(const struct perf_event_attr *attr, pid_t pid, int cpu)
{
	return syscall(SYS_perf_event_open, attr, pid, cpu, -1, 0);
}

static void want_accounts(struct perf_event_attr *attr, __u64 threshold)
{
	attr->config = PERF_SCHED_WAIT_ACCOUNTS;
	attr->config1 = threshold;
	attr->sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_RAW;
}

static struct perf_wait wait_of(const struct account *account)
{
	struct perf_wait wait;

	memcpy(&wait, account->wait, sizeof(wait));
	return wait;
}

TEST_F(waits, errors)
{
	struct perf_wait_list list = { sizeof(list), .nr = 1 };
	struct perf_event_attr attr = self->attr;
	int fd = try_open(&attr, 0, -1);
	pid_t pid;

	EXPECT_ERRNO(ENOTTY, ioctl(fd, PERF_EVENT_IOC_WAIT_LIST, &list));
	attr.config2 = 1;
	EXPECT_ERRNO(EINVAL, try_open(&attr, 0, -1));
	attr = self->attr;
	attr.config |= PERF_SCHED_WAIT_BUDGET;
	EXPECT_ERRNO(EINVAL, try_open(&attr, 0, -1));
	attr = self->attr;
	attr.exclude_kernel = 1;
	EXPECT_ERRNO(EINVAL, try_open(&attr, 0, -1));
	attr = self->attr;
	attr.config = PERF_SCHED_WAIT_SWITCHES + 1;
	EXPECT_ERRNO(EINVAL, try_open(&attr, -1, self->cpu));
	attr.config = PERF_SCHED_WAIT_SWITCHES;
	EXPECT_ERRNO(EINVAL, try_open(&attr, -1, self->cpu));
	want_accounts(&attr, 0);
	EXPECT_ERRNO(EINVAL, try_open(&attr, -1, self->cpu));
	want_accounts(&attr, MSEC);
	EXPECT_ERRNO(EOPNOTSUPP, try_open(&attr, 0, -1));

	pid = fork();
	if (!pid)
		_exit(setuid(NOBODY) || try_open(&attr, -1, self->cpu) >= 0 || errno != EACCES);
	EXPECT_TRUE(exited_cleanly(pid));

	fd = open_event(_metadata, &attr, -1, self->cpu);
	usleep(1000);
	EXPECT_ERRNO(EFAULT, ioctl(fd, PERF_EVENT_IOC_WAIT_LIST, NULL));
	EXPECT_ERRNO(EFAULT, ioctl(fd, PERF_EVENT_IOC_WAIT_LIST, &list));
	list.size = 0;
	EXPECT_ERRNO(EINVAL, ioctl(fd, PERF_EVENT_IOC_WAIT_LIST, &list));
}

TEST_F(waits, only_a_long_sleep_is_sampled)
{
	const struct long_wait *sample;
	struct ring some, none;
	__u64 total = 0, count;

	self->attr.config1 = NEVER;
	none = open_ring(_metadata, &self->attr, 0, -1, PAGES);
	self->attr.config1 = 20 * MSEC;
	some = open_ring(_metadata, &self->attr, 0, -1, PAGES);
	while (!ring_head(&some))
		usleep(50000);

	ioctl(some.fd, PERF_EVENT_IOC_DISABLE, 0);
	for_each_sample(some, sample) {
		EXPECT_EQ(gettid(), sample->tid);
		EXPECT_LE(20 * MSEC, sample->period);
		EXPECT_LT(3, sample->nr_frames);
		total += sample->period;
	}
	ASSERT_EQ(sizeof(count), read(some.fd, &count, sizeof(count)));
	EXPECT_EQ(total, count);
	EXPECT_EQ(0, ring_head(&none));
}

/* The two never sleep, and take turns on one CPU. The child inherits the events. */
TEST_F(waits, waiting_for_a_cpu_is_not_sleeping)
{
	const struct long_wait *sample;
	struct ring asleep, runnable;
	bool mine = false, theirs = false;
	pid_t child;

	self->attr.inherit = 1;
	self->attr.config1 = 1000 * MSEC;
	asleep = open_ring(_metadata, &self->attr, 0, self->cpu, PAGES);
	self->attr.config = PERF_SCHED_WAIT_RUNNABLE;
	self->attr.config1 = MSEC / 2;
	runnable = open_ring(_metadata, &self->attr, 0, self->cpu, PAGES);

	child = fork();
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (;;)
			;
	}
	while (!mine || !theirs) {
		for_each_sample(runnable, sample) {
			ASSERT_LE(MSEC / 2, sample->period);
			mine |= sample->tid == gettid();
			theirs |= sample->tid == child;
		}
	}
	kill(child, SIGKILL);
	EXPECT_EQ(0, ring_head(&asleep));
}

static pid_t start_sleeper(struct __test_metadata *_metadata, int *wake)
{
	char path[32], text[256] = "";
	int fds[2], stat;
	pid_t child;

	ASSERT_EQ(0, pipe(fds));
	child = fork();
	if (!child) {
		close(fds[1]);
		_exit(read(fds[0], text, 1) != 1);
	}

	*wake = fds[1];
	snprintf(path, sizeof(path), "/proc/%d/stat", child);
	stat = open(path, O_RDONLY);
	while (!strstr(text, ") S ")) {
		usleep(1000);
		ASSERT_LT(0, pread(stat, text, sizeof(text) - 1, 0));
	}
	return child;
}

TEST_F(waits, waker_and_waiter_share_an_account)
{
	struct perf_wait waker = { }, resumed = { };
	const struct account *sample;
	struct ring all, shorter;
	pid_t child;
	int wake;

	want_accounts(&self->attr, 10 * MSEC);
	all = open_ring(_metadata, &self->attr, -1, self->cpu, PAGES);
	self->attr.config2 = 30000ULL << 32;
	shorter = open_ring(_metadata, &self->attr, -1, self->cpu, PAGES);

	child = start_sleeper(_metadata, &wake);
	usleep(40000);
	ASSERT_EQ(1, write(wake, "", 1));
	ASSERT_TRUE(exited_cleanly(child));

	for_each_sample(all, sample) {
		const struct perf_wait wait = wait_of(sample);

		if (wait.tid != child || wait.slept < 40 * MSEC || !wait.state)
			continue;

		if (wait.kind == PERF_WAIT_WAKER && sample->tid == gettid())
			waker = wait;
		if (wait.kind == PERF_WAIT_RESUMED && sample->tid == child && wait.id == waker.id)
			resumed = wait;
	}
	EXPECT_NE(0, waker.id);
	EXPECT_EQ(1, waker.state & 3);
	EXPECT_EQ(self->cpu, resumed.cpu);
	EXPECT_EQ(waker.slept, resumed.slept - resumed.woken);

	for_each_sample(shorter, sample)
		EXPECT_GT(30 * MSEC, wait_of(sample).busy);
}

TEST_F(waits, short_waits_are_summed)
{
	const __u64 began = now_ns(CLOCK_MONOTONIC);
	const struct account *sample;
	__u64 nr = 0, waited = 0;
	struct ring ring;

	want_accounts(&self->attr, 50 * MSEC);
	ring = open_ring(_metadata, &self->attr, -1, self->cpu, PAGES);
	for (int i = 0; i < 300; i++)
		usleep(500 + i % 2 * 500);

	for_each_sample(ring, sample) {
		const struct perf_wait wait = wait_of(sample);

		nr += wait.tid == gettid() && wait.kind == PERF_WAIT_RESUMED;
		waited += wait.tid == gettid() && wait.kind == PERF_WAIT_RESUMED ? wait.waited : 0;
	}
	EXPECT_NE(0, waited);
	EXPECT_GE(3 * (now_ns(CLOCK_MONOTONIC) - began) / (50 * MSEC), nr);
}

/* A budget of one a second is spent long before the sleeps are over, however slow the machine. */
TEST_F(waits, repeated_waits_are_counted_past_the_budget)
{
	const struct account *sample;
	struct perf_wait_sums sums = { };
	__u64 threshold = 0, counted = 0, last = 0;
	struct ring ring;
	int own = 0;

	want_accounts(&self->attr, MSEC);
	self->attr.config |= PERF_SCHED_WAIT_BUDGET & -PERF_SCHED_WAIT_BUDGET;
	ring = open_ring(_metadata, &self->attr, -1, self->cpu, PAGES);
	for (int i = 0; i < 400; i++)
		usleep(2000);

	/* This one is in another place, so it has another budget. */
	poll(NULL, 0, 500);
	ioctl(ring.fd, PERF_EVENT_IOC_DISABLE, 0);
	for_each_sample(ring, sample) {
		const struct perf_wait wait = wait_of(sample);

		ASSERT_LE(sizeof(wait) + sizeof(sums), sample->raw_size);
		if (wait.tid != gettid() || wait.kind != PERF_WAIT_RESUMED)
			continue;

		memcpy(&sums, (const char *)(sample + 1), sizeof(sums));
		own++;
		counted += sums.nr_repeated;
		threshold = sums.threshold > threshold ? sums.threshold : threshold;
		if (sums.reason == PERF_WAIT_ODD)
			last = wait.slept - wait.woken;
	}
	EXPECT_GT(300, own);
	EXPECT_LT(100, counted);
	EXPECT_LT(MSEC, threshold);
	EXPECT_LE(400 * MSEC, last);
}

TEST_F(waits, list_has_a_wait_that_has_not_ended)
{
	struct perf_wait_list list = { sizeof(list) };
	struct perf_wait_thread *threads;
	unsigned int found = 0, room;
	int wake, fd;
	pid_t child;

	want_accounts(&self->attr, NEVER);
	self->attr.disabled = 1;
	fd = open_event(_metadata, &self->attr, -1, self->cpu);
	child = start_sleeper(_metadata, &wake);
	usleep(20000);

	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_WAIT_LIST, &list));
	ASSERT_LE(2, list.nr);
	room = list.nr + 4096;
	threads = calloc(room, sizeof(*threads));
	list = (struct perf_wait_list){ sizeof(list), room, (uintptr_t)threads };
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_WAIT_LIST, &list));

	for (const struct perf_wait_thread *it = threads; it < threads + list.nr; it++) {
		found += it->wait.tid == child && it->pid == child &&
			 it->wait.kind == PERF_WAIT_ASLEEP && it->wait.slept >= 20 * MSEC;
		found += it->wait.tid == gettid() && it->nr_waits && it->longest;
	}
	EXPECT_EQ(2, found);
	free(threads);
}

/* The tracepoint has the same switches, in the same order. */
TEST_F(waits, switches_are_the_tracepoints)
{
	struct perf_event_attr attr = tracepoint_attr("sched/sched_switch");
	unsigned int sleeps = 0, wakings = 0, nr = 0;
	const struct packed_switch *sample;
	struct ring ring;
	__u32 running = 0;
	int wake, counter;
	__u64 count;
	pid_t child;

	child = start_sleeper(_metadata, &wake);
	self->attr.config = PERF_SCHED_WAIT_SWITCHES;
	self->attr.sample_type = PERF_SWITCH_SAMPLE_TYPE;
	self->attr.disabled = 1;
	ring = open_ring(_metadata, &self->attr, -1, self->cpu, PAGES);
	counter = syscall(SYS_perf_event_open, &attr, -1, self->cpu, ring.fd, 0);
	ASSERT_EQ(0, setpriority(PRIO_PROCESS, child, 5));

	ioctl(ring.fd, PERF_EVENT_IOC_ENABLE, 0);
	ASSERT_EQ(1, write(wake, "", 1));
	ASSERT_TRUE(exited_cleanly(child));
	usleep(10000);
	ioctl(ring.fd, PERF_EVENT_IOC_DISABLE, 0);

	for_each_sample(ring, sample) {
		const __u32 other = FIELD(sample->fields, PERF_SWITCH_TID);

		ASSERT_EQ(48, sample->header.size);
		EXPECT_EQ(ring.id, sample->id);
		if (other == child)
			EXPECT_EQ(120 + 5 + 1, FIELD(sample->fields, PERF_SWITCH_PRIO));

		if (sample->fields & PERF_SWITCH_WAKING) {
			wakings += other == child && sample->tid == gettid() &&
				   !FIELD(sample->fields, PERF_SWITCH_CONTEXT) &&
				   FIELD(sample->fields, PERF_SWITCH_CPU) == self->cpu;
			continue;
		}

		EXPECT_EQ(nr++ ? running : sample->tid, sample->tid);
		sleeps += sample->tid == gettid() &&
			  FIELD(sample->fields, PERF_SWITCH_PREV_STATE) == 1;
		running = other;
	}
	ASSERT_EQ(sizeof(count), read(counter, &count, sizeof(count)));
	EXPECT_EQ(count, nr);
	EXPECT_NE(0, sleeps);

	/* The child may have waited for a lock of ours too. */
	EXPECT_NE(0, wakings);
}

TEST_HARNESS_MAIN

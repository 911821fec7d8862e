// SPDX-License-Identifier: GPL-2.0
/*
 * Snapshot sets: what pulls a trigger, and what the windows then hold.
 */
#define _GNU_SOURCE

#include <linux/bpf.h>
#include <linux/hw_breakpoint.h>
#include <pthread.h>
#include <signal.h>

#include "snapshot_set.h"

#define LEAD_UP		1024
#define BIG_PAGES	(256 * 1024 / getpagesize())
#define THREADS		200
#define HOUR_NS		(3600 * 1000000000ULL)

FIXTURE(trigger) {
	int set, cpu;
	struct perf_event_attr ring_attr, attr;
};

FIXTURE_SETUP(trigger)
{
	self->set = create_set_or_skip(_metadata);
	if (self->set < 0)
		return;

	self->ring_attr = lseek_attr();
	self->attr = trigger_attr();
	self->cpu = sched_getcpu();
	ASSERT_EQ(0, pin_to(self->cpu));
}

/* Each test is a process, and its descriptors go with it. */
FIXTURE_TEARDOWN(trigger)
{
}

static int add_trigger(struct __test_metadata *_metadata, int set,
		       const struct perf_event_attr *attr, int cpu)
{
	int fd = open_event(_metadata, attr, 0, cpu);

	ASSERT_EQ(0, add(set, PERF_SNAPSHOT_TRIGGER, fd));
	return fd;
}

static struct ring add_ring(struct __test_metadata *_metadata, int set,
			    const struct perf_event_attr *attr, int cpu, size_t pages)
{
	struct ring ring = open_ring(_metadata, attr, 0, cpu, pages);

	ASSERT_EQ(0, add(set, PERF_SNAPSHOT_RING, ring.fd));
	return ring;
}

static bool is_armed(struct __test_metadata *_metadata, int set)
{
	return get_status(_metadata, set).state == PERF_SNAPSHOT_ARMED;
}

TEST_F(trigger, own_sample_is_the_newest)
{
	struct ring ring = add_ring(_metadata, self->set, &self->ring_attr, -1, RING_PAGES);
	struct samples s;

	ASSERT_EQ(0, add(self->set, PERF_SNAPSHOT_TRIGGER, ring.fd));
	emit_range(0, 4);
	wait_frozen(_metadata, self->set);

	s = read_samples(_metadata, self->set, 0);
	EXPECT_EQ(1, s.count);
	EXPECT_EQ(0, s.newest);
	EXPECT_EQ(PERF_SNAPSHOT_CAUSE_TRIGGER, s.window.cause.type);
	EXPECT_EQ(ring.id, s.window.cause.id);
	EXPECT_EQ(getpid(), s.window.cause.pid);
	EXPECT_EQ(gettid(), s.window.cause.tid);
	EXPECT_EQ(3, get_status(_metadata, self->set).suppressed);
}

/* Return a raw tracepoint's program that writes eight bytes to @event, or -1. */
static int load_writer(int event)
{
	union bpf_attr attr = {
		.map_type = BPF_MAP_TYPE_PERF_EVENT_ARRAY,
		.key_size = sizeof(int), .value_size = sizeof(int), .max_entries = 1,
	};
	const int map = syscall(SYS_bpf, BPF_MAP_CREATE, &attr, sizeof(attr)), key = 0;
	const struct bpf_insn code[] = {
		{ BPF_ST | BPF_MEM | BPF_DW, BPF_REG_10, .off = -8 },
		{ BPF_LD | BPF_IMM | BPF_DW, BPF_REG_2, BPF_PSEUDO_MAP_FD, .imm = map }, { },
		{ BPF_ALU64 | BPF_MOV, BPF_REG_3, .imm = key },
		{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_4, BPF_REG_10 },
		{ BPF_ALU64 | BPF_ADD, BPF_REG_4, .imm = -8 },
		{ BPF_ALU64 | BPF_MOV, BPF_REG_5, .imm = 8 },
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_perf_event_output },
		{ BPF_JMP | BPF_EXIT },
	};

	memset(&attr, 0, sizeof(attr));
	attr.map_fd = map;
	attr.key = (unsigned long)&key;
	attr.value = (unsigned long)&event;
	if (syscall(SYS_bpf, BPF_MAP_UPDATE_ELEM, &attr, sizeof(attr)))
		return -1;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT;
	attr.insns = (unsigned long)code;
	attr.insn_cnt = ARRAY_SIZE(code);
	attr.license = (unsigned long)"GPL";
	return syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
}

TEST_F(trigger, written_by_bpf)
{
	struct perf_event_attr attr = dummy_attr();
	struct perf_snapshot_window window;
	union bpf_attr run;
	struct ring ring;
	int program, err;

	attr.config = PERF_COUNT_SW_BPF_OUTPUT;
	attr.sample_type = PERF_SAMPLE_RAW;
	attr.disabled = 0;
	ring = add_ring(_metadata, self->set, &attr, self->cpu, RING_PAGES);
	ASSERT_EQ(0, add(self->set, PERF_SNAPSHOT_TRIGGER, ring.fd));

	program = load_writer(ring.fd);
	if (program < 0 && access("/sys/fs/bpf", F_OK))
		SKIP(return, "the kernel lacks CONFIG_BPF_SYSCALL");
	ASSERT_GE(program, 0);

	memset(&run, 0, sizeof(run));
	run.test.prog_fd = program;
	err = syscall(SYS_bpf, BPF_PROG_TEST_RUN, &run, sizeof(run));
	if (err && access("/proc/net", F_OK))
		SKIP(return, "the kernel lacks CONFIG_NET, which has BPF's test runs");
	ASSERT_EQ(0, err);
	ASSERT_FALSE(is_armed(_metadata, self->set));

	wait_frozen(_metadata, self->set);
	ASSERT_EQ(0, select_window(self->set, 0, &window));
	EXPECT_EQ(ring.id, window.cause.id);
	EXPECT_EQ(24, window.data_size);
}

/* A trigger latches only so many. Those of its CPU are among them, and none is left out. */
TEST_F(trigger, own_cpu_comes_first_in_a_large_set)
{
	struct perf_event_attr idle = dummy_attr();
	struct perf_snapshot_window window;
	struct samples own;
	struct ring ring;

	idle.use_clockid = 1;
	idle.clockid = CLOCK_MONOTONIC;
	for (int i = 0; i < THREADS; i++)
		add_ring(_metadata, self->set, &idle, -1, 1);
	ring = add_ring(_metadata, self->set, &self->ring_attr, self->cpu, RING_PAGES);
	ASSERT_EQ(0, add(self->set, PERF_SNAPSHOT_TRIGGER, ring.fd));

	emit_range(0, 4);
	wait_frozen(_metadata, self->set);
	ASSERT_EQ(THREADS + 1, get_status(_metadata, self->set).nr_windows);

	own = read_samples(_metadata, self->set, THREADS);
	EXPECT_EQ(1, own.count);
	EXPECT_LE(own.window.time, get_status(_metadata, self->set).time);
	ASSERT_EQ(0, select_window(self->set, THREADS - 1, &window));
	EXPECT_GT(window.time, get_status(_metadata, self->set).time);
}

TEST_F(trigger, filter_and_period_apply)
{
	int fd;

	self->attr = tracepoint_attr("syscalls/sys_enter_lseek");
	self->attr.sample_period = 5;
	self->attr.disabled = 1;
	fd = add_trigger(_metadata, self->set, &self->attr, -1);
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_SET_FILTER, "offset >= 100"));
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));

	emit_range(0, 104);
	EXPECT_TRUE(is_armed(_metadata, self->set));
	emit(104);
	EXPECT_FALSE(is_armed(_metadata, self->set));
}

TEST_F(trigger, cause_tells_no_more_than_the_sample)
{
	struct perf_snapshot_cause cause;

	for (int full = 0; full < 2; full++) {
		int fd;

		self->attr.sample_type = full ? PERF_SAMPLE_TID | PERF_SAMPLE_CPU : 0;
		fd = add_trigger(_metadata, self->set, &self->attr, -1);
		getppid();
		wait_frozen(_metadata, self->set);

		cause = get_status(_metadata, self->set).cause;
		EXPECT_EQ(full ? self->cpu : -1, cause.cpu);
		EXPECT_EQ(full ? getpid() : 0, cause.pid);
		EXPECT_EQ(full ? gettid() : 0, cause.tid);
		ASSERT_EQ(0, drop(self->set, PERF_SNAPSHOT_TRIGGER, fd));
		ASSERT_EQ(0, rearm(self->set, 0));
	}

	getppid();
	EXPECT_TRUE(is_armed(_metadata, self->set));
}

TEST_F(trigger, holdoff_counts_and_lets_the_ioctl_through)
{
	__u64 start;

	add_trigger(_metadata, self->set, &self->attr, -1);

	/* The second would wrap the clock. */
	for (int round = 1; round <= 2; round++) {
		ASSERT_EQ(0, freeze(self->set));
		ASSERT_EQ(0, rearm(self->set, round == 1 ? HOUR_NS : ~0ULL));
		for (int i = 0; i < 50; i++)
			getppid();
		EXPECT_TRUE(is_armed(_metadata, self->set));
		EXPECT_EQ(50 * round, get_status(_metadata, self->set).suppressed);
	}

	ASSERT_EQ(0, freeze(self->set));
	start = now_ns(CLOCK_MONOTONIC);
	ASSERT_EQ(0, rearm(self->set, 20000000));
	while (is_armed(_metadata, self->set))
		getppid();
	wait_frozen(_metadata, self->set);
	EXPECT_LE(start + 20000000, get_status(_metadata, self->set).time);
}

TEST_F(trigger, muted_one_leaves_the_others)
{
	const int noisy = add_trigger(_metadata, self->set, &self->attr, -1);
	struct perf_snapshot_mute tiny = { .size = 8 };

	add_trigger(_metadata, self->set, &self->ring_attr, -1);
	ASSERT_EQ(0, mute(self->set, noisy, ~0ULL));
	getppid();
	EXPECT_TRUE(is_armed(_metadata, self->set));
	EXPECT_EQ(1, get_status(_metadata, self->set).suppressed);
	emit(1);
	wait_frozen(_metadata, self->set);

	ASSERT_EQ(0, rearm(self->set, 0));
	ASSERT_EQ(0, mute(self->set, noisy, 0));
	getppid();
	EXPECT_FALSE(is_armed(_metadata, self->set));

	EXPECT_ERRNO(EFAULT, ioctl(self->set, PERF_SNAPSHOT_IOC_MUTE, NULL));
	EXPECT_ERRNO(EMSGSIZE, ioctl(self->set, PERF_SNAPSHOT_IOC_MUTE, &tiny));
	EXPECT_ERRNO(EBADF, mute(self->set, -1, 0));
	EXPECT_ERRNO(EBADFD, mute(self->set, self->set, 0));
	EXPECT_ERRNO(ENOENT, mute(create_set(), noisy, 0));
}

TEST_F(trigger, freeze_goes_on_while_the_workers_cpu_is_stuck)
{
	if (sysconf(_SC_NPROCESSORS_ONLN) < 2)
		SKIP(return, "needs two CPUs");

	add_trigger(_metadata, self->set, &self->attr, -1);
	ASSERT_LT(0, pin_workers("perf_snap/", !self->cpu));
	hog_cpu(_metadata, !self->cpu);
	getppid();
	wait_frozen(_metadata, self->set);
}

TEST_F(trigger, interrupt_is_not_the_creators_doing)
{
	const struct perf_event_attr attr = tracepoint_attr("timer/hrtimer_expire_entry");

	ASSERT_EQ(0, member_ioctl(self->set, PERF_SNAPSHOT_IOC_ADD, PERF_SNAPSHOT_TRIGGER,
				  open_event(_metadata, &attr, 0, -1),
				  PERF_SNAPSHOT_TRIGGER_IGNORE_SELF));
	while (is_armed(_metadata, self->set))
		;
	wait_frozen(_metadata, self->set);
	EXPECT_EQ(PERF_SNAPSHOT_CAUSE_TRIGGER, get_status(_metadata, self->set).cause.type);
}

TEST_F(trigger, one_event_freezes_two_sets)
{
	int fd = add_trigger(_metadata, self->set, &self->attr, -1);
	int other = create_set();

	ASSERT_EQ(0, add(other, PERF_SNAPSHOT_TRIGGER, fd));
	getppid();
	wait_frozen(_metadata, self->set);
	wait_frozen(_metadata, other);

	close(fd);
	EXPECT_EQ(0, get_status(_metadata, self->set).nr_members);
	EXPECT_EQ(0, get_status(_metadata, other).nr_members);
}

static void *pull(void *arg)
{
	getppid();
	return NULL;
}

TEST_F(trigger, inherited_and_not_by_the_creator)
{
	struct samples s;
	pthread_t thread;
	pid_t child;
	int fd;

	self->ring_attr.inherit = 1;
	self->attr.inherit = 1;
	add_ring(_metadata, self->set, &self->ring_attr, self->cpu, RING_PAGES);
	fd = open_event(_metadata, &self->attr, 0, self->cpu);
	ASSERT_EQ(0, member_ioctl(self->set, PERF_SNAPSHOT_IOC_ADD, PERF_SNAPSHOT_TRIGGER, fd,
				  PERF_SNAPSHOT_TRIGGER_IGNORE_SELF));

	getppid();
	ASSERT_EQ(0, pthread_create(&thread, NULL, pull, NULL));
	pthread_join(thread, NULL);
	EXPECT_TRUE(is_armed(_metadata, self->set));

	child = fork();
	if (!child) {
		emit_range(0, 20);
		getppid();
		emit_range(20, 30);
		_exit(0);
	}
	ASSERT_TRUE(exited_cleanly(child));
	wait_frozen(_metadata, self->set);

	s = read_samples(_metadata, self->set, 0);
	EXPECT_EQ(20, s.count);
	EXPECT_EQ(self->cpu, s.window.cpu);
	EXPECT_EQ(event_id(fd), s.window.cause.id);
	EXPECT_EQ(child, s.window.cause.pid);
	EXPECT_EQ(0, get_status(_metadata, self->set).suppressed);
}

/* The child laps the ring many times after the trigger, without a pause. */
TEST_F(trigger, lead_up_survives_a_stopped_owner)
{
	const unsigned long lap = BIG_PAGES * getpagesize() / sizeof(struct lseek_sample);
	pid_t owner = getpid(), child;
	struct samples s;

	self->ring_attr.inherit = 1;
	self->attr.inherit = 1;
	add_ring(_metadata, self->set, &self->ring_attr, self->cpu, BIG_PAGES);
	add_trigger(_metadata, self->set, &self->attr, self->cpu);

	child = fork();
	if (!child) {
		kill(owner, SIGSTOP);
		emit_range(0, 2 * lap);
		getppid();
		emit_range(2 * lap, 8 * lap);
		_exit(kill(owner, SIGCONT));
	}
	ASSERT_TRUE(exited_cleanly(child));
	wait_frozen(_metadata, self->set);

	s = read_samples(_metadata, self->set, 0);
	EXPECT_EQ(2 * lap - 1, s.newest);
	EXPECT_LE(LEAD_UP, s.count);
	TH_LOG("kept %lu of %lu samples", s.count, lap);
}

struct writer {
	pthread_t thread;
	pthread_barrier_t *barrier;
	unsigned long number;
	pid_t tid;
};

static void *write_own_numbers(void *arg)
{
	struct writer *w = arg;

	w->tid = gettid();
	pthread_barrier_wait(w->barrier);
	pthread_barrier_wait(w->barrier);
	emit_range(10 * w->number, 10 * w->number + 10);
	return NULL;
}

TEST_F(trigger, rings_of_many_threads_that_have_exited)
{
	struct writer writers[THREADS];
	struct ring rings[THREADS];
	pthread_barrier_t barrier;

	pthread_barrier_init(&barrier, NULL, THREADS + 1);
	for (int i = 0; i < THREADS; i++) {
		writers[i] = (struct writer){ .barrier = &barrier, .number = i };
		ASSERT_EQ(0, pthread_create(&writers[i].thread, NULL, write_own_numbers,
					    &writers[i]));
	}

	pthread_barrier_wait(&barrier);
	for (int i = 0; i < THREADS; i++) {
		rings[i] = open_ring(_metadata, &self->ring_attr, writers[i].tid, -1, 1);
		ASSERT_EQ(0, add(self->set, PERF_SNAPSHOT_RING, rings[i].fd));
	}
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < THREADS; i++)
		pthread_join(writers[i].thread, NULL);

	add_trigger(_metadata, self->set, &self->attr, -1);
	getppid();
	wait_frozen(_metadata, self->set);

	ASSERT_EQ(THREADS, get_status(_metadata, self->set).nr_windows);
	for (int i = 0; i < THREADS; i++) {
		struct samples s = read_samples(_metadata, self->set, i);

		EXPECT_EQ(rings[i].id, s.window.id);
		EXPECT_EQ(10, s.count);
		EXPECT_EQ(10 * i + 9, s.newest);
	}
}

/* On x86, the kernel hitting a watchpoint is an NMI as far as in_nmi() can tell. */
TEST_F(trigger, watchpoint_in_the_kernel)
{
	struct perf_event_attr realtime = dummy_attr();
	static unsigned int watched;
	struct perf_event_attr attr = {
		.size		= sizeof(attr),
		.type		= PERF_TYPE_BREAKPOINT,
		.bp_type	= HW_BREAKPOINT_W,
		.bp_addr	= (unsigned long)&watched,
		.bp_len		= sizeof(watched),
		.sample_period	= 1,
		.exclude_user	= 1,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	__u64 hits;

	if (fd < 0)
		SKIP(return, "no watchpoints: %s", strerror(errno));

	add_ring(_metadata, self->set, &self->ring_attr, -1, RING_PAGES);

	/* Reading this clock as its event does could deadlock in an NMI. */
	realtime.use_clockid = 1;
	realtime.clockid = CLOCK_REALTIME;
	add_ring(_metadata, self->set, &realtime, -1, 1);
	ASSERT_EQ(0, add(self->set, PERF_SNAPSHOT_TRIGGER, fd));

	emit_range(0, 10);
	syscall(SYS_getcpu, &watched, NULL, NULL);
	emit(10);
	ASSERT_EQ(sizeof(hits), read(fd, &hits, sizeof(hits)));
	if (!hits)
		SKIP(return, "the kernel's accesses to user memory are not reported");

	wait_frozen(_metadata, self->set);
	EXPECT_EQ(9, read_samples(_metadata, self->set, 0).newest);
	EXPECT_EQ(event_id(fd), get_status(_metadata, self->set).cause.id);
}

TEST_F(trigger, counter_overflow)
{
	struct perf_event_attr attr = {
		.size		= sizeof(attr),
		.type		= PERF_TYPE_HARDWARE,
		.config		= PERF_COUNT_HW_CPU_CYCLES,
		.sample_period	= 1000000,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	unsigned long seq = 0;

	/* An NMI where there is a PMU, else an interrupt. */
	if (fd < 0) {
		TH_LOG("no cycle counter; using a timer");
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_CPU_CLOCK;
		fd = open_event(_metadata, &attr, 0, -1);
	}

	add_ring(_metadata, self->set, &self->ring_attr, -1, RING_PAGES);
	emit(seq++);
	ASSERT_EQ(0, add(self->set, PERF_SNAPSHOT_TRIGGER, fd));

	for (int round = 0; round < 50; round++) {
		while (is_armed(_metadata, self->set))
			emit(seq++);
		wait_frozen(_metadata, self->set);
		EXPECT_LE(seq, read_samples(_metadata, self->set, 0).newest + 2);
		ASSERT_EQ(0, rearm(self->set, 0));
	}
}

/* A freeze raises an interrupt and wakes a thread, both under scheduler locks here. */
TEST_F(trigger, events_that_a_freeze_causes)
{
	static const char * const names[] = {
		"sched/sched_waking", "sched/sched_switch", "irq_vectors/irq_work_entry",
		"ipi/ipi_send_cpu",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct perf_event_attr attr = tracepoint_attr(names[i]);

		if (tracepoint_id(names[i]) >= 0)
			ASSERT_EQ(0, add(self->set, PERF_SNAPSHOT_TRIGGER,
					 open_event(_metadata, &attr, -1, self->cpu)));
	}

	for (int round = 0; round < 50; round++) {
		wait_frozen(_metadata, self->set);
		ASSERT_EQ(0, rearm(self->set, 0));
	}
	EXPECT_LT(0, get_status(_metadata, self->set).suppressed);
}

TEST_HARNESS_MAIN

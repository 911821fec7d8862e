// SPDX-License-Identifier: GPL-2.0
/*
 * Deadlines. lseek() is BEGIN and ftruncate() is END, both on a closed descriptor.
 *
 * Any machine can hold a test up. So what is to end in time is done again until it has,
 * and that nothing else was late is known once a later duration has been reported.
 */
#define _GNU_SOURCE

#include <linux/bpf.h>
#include <linux/hw_breakpoint.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>

#include "deadline.h"

#define SOON	(200 * 1000000ULL)
#define NEVER	(3600 * 1000000000ULL)
#define NOBODY	65534

static const struct perf_deadline_field number = { SECOND_ARGUMENT, sizeof(long) };

FIXTURE(deadline) {
	int set, fd, begin, end;
	struct perf_deadline_attr attr;
};

FIXTURE_SETUP(deadline)
{
	struct perf_event_attr attr = lseek_attr();

	if (create_set_or_skip(_metadata) < 0)
		return;

	self->set = create_others_set();
	self->attr = deadline_attr(PERF_DEADLINE_THREAD, SOON);
	attr.inherit = 1;
	ASSERT_EQ(0, pin_to(sched_getcpu()));
	self->begin = open_event(_metadata, &attr, 0, sched_getcpu());
	attr.config = tracepoint_id("syscalls/sys_enter_ftruncate");
	self->end = open_event(_metadata, &attr, 0, sched_getcpu());
}

/* Each test is a process, and its descriptors go with it. */
FIXTURE_TEARDOWN(deadline)
{
}

static void begin(unsigned long key)
{
	syscall(SYS_lseek, -1L, key, 0L);
}

static void end(unsigned long key)
{
	syscall(SYS_ftruncate, -1L, key);
}

static int create(FIXTURE_DATA(deadline) * self)
{
	self->fd = ioctl(self->set, PERF_SNAPSHOT_IOC_DEADLINE, &self->attr);
	return self->fd;
}

static void start(struct __test_metadata *_metadata, FIXTURE_DATA(deadline) * self,
		  __u32 begins, __u32 ends, const struct perf_deadline_field *key)
{
	ASSERT_GE(create(self), 0);
	ASSERT_EQ(0, bind_event(self->fd, self->begin, begins, key));
	ASSERT_EQ(0, bind_event(self->fd, self->end, ends, key));
}

static void start_pair(struct __test_metadata *_metadata, FIXTURE_DATA(deadline) * self,
		       __u32 pairing)
{
	self->attr.pairing = pairing;
	self->attr.raw_size = SECOND_ARGUMENT + sizeof(long);
	start(_metadata, self, PERF_DEADLINE_BEGIN, PERF_DEADLINE_END,
	      pairing == PERF_DEADLINE_THREAD ? NULL : &number);
}

static struct perf_deadline_status counts(struct __test_metadata *_metadata, int fd)
{
	struct perf_deadline_status status = { .size = sizeof(status) };

	ASSERT_EQ(0, ioctl(fd, PERF_DEADLINE_IOC_STATUS, &status));
	return status;
}

/* Takes the type that it must have. */
static union report next_report(struct __test_metadata *_metadata, FIXTURE_DATA(deadline) * self,
				__u32 type)
{
	struct pollfd pfd = { .fd = self->fd, .events = POLLIN };
	size_t one = sizeof(struct perf_deadline_report) + (self->attr.raw_size + 7) / 8 * 8;
	union report report;

	ASSERT_EQ(1, poll(&pfd, 1, -1));
	ASSERT_LT(0, read(self->fd, &report, one));
	ASSERT_EQ(type, report.head.type);
	return report;
}

static unsigned long key_of(const union report *report)
{
	unsigned long key;

	memcpy(&key, report->head.raw + SECOND_ARGUMENT, sizeof(key));
	return key;
}

/* Run @steps until it takes less than the threshold. Returns when it began that time. */
static __u64 in_time(FIXTURE_DATA(deadline) * self, void (*steps)(int fd))
{
	for (;;) {
		__u64 began = now_ns(CLOCK_MONOTONIC);
		union report report;

		steps(self->fd);
		if (now_ns(CLOCK_MONOTONIC) - began < self->attr.threshold_ns)
			return began;

		ioctl(self->fd, PERF_DEADLINE_IOC_CLEAR, 0);
		while (read(self->fd, &report, sizeof(report)) > 0)
			;
	}
}

/* One that begins now is the first to be late. */
static void expect_no_other(struct __test_metadata *_metadata, FIXTURE_DATA(deadline) * self)
{
	__u64 now = now_ns(CLOCK_MONOTONIC);

	begin(~0UL);
	EXPECT_LE(now, next_report(_metadata, self, PERF_DEADLINE_LATE).head.began);
}

static int create_as_nobody(void *arg)
{
	return setuid(NOBODY) || create(arg) >= 0 ? 0 : errno;
}

static int create_here(void *arg)
{
	return create(arg) >= 0 ? 0 : errno;
}

/* What @fn returns in a child; or -1. */
static int in_child(int (*fn)(void *), void *arg, int flags)
{
	pid_t pid = syscall(SYS_clone, flags | SIGCHLD, 0, 0, 0, 0);
	int status;

	if (!pid)
		_exit(fn(arg));
	return waitpid(pid, &status, 0) == pid && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

#define EXPECT_REFUSED(err, member, value) ({					\
	const struct perf_deadline_attr __good = self->attr;			\
										\
	self->attr.member = (value);						\
	EXPECT_ERRNO(err, create(self));					\
	self->attr = __good;							\
})

TEST_F(deadline, creation_errors)
{
	EXPECT_ERRNO(EFAULT, ioctl(self->set, PERF_SNAPSHOT_IOC_DEADLINE, NULL));
	EXPECT_REFUSED(EMSGSIZE, size, sizeof(self->attr) - 8);
	EXPECT_REFUSED(E2BIG, size, 1 << 20);
	EXPECT_REFUSED(EINVAL, flags, 2);
	EXPECT_REFUSED(EINVAL, pairing, PERF_DEADLINE_WAITER + 1);
	EXPECT_REFUSED(EINVAL, nr_slots, 0);
	EXPECT_REFUSED(EINVAL, nr_slots, PERF_DEADLINE_MAX_SLOTS + 1);
	EXPECT_REFUSED(EINVAL, threshold_ns, PERF_DEADLINE_MIN_NS - 1);
	EXPECT_REFUSED(EINVAL, threshold_ns, ~0ULL);
	EXPECT_REFUSED(EINVAL, raw_size, PERF_DEADLINE_MAX_RAW + 1);
	EXPECT_REFUSED(EINVAL, stack_size, PERF_DEADLINE_MAX_STACK + 1);
	EXPECT_REFUSED(EINVAL, regs, ~0ULL);
	EXPECT_EQ(EACCES, in_child(create_as_nobody, self, 0));
	EXPECT_EQ(EOPNOTSUPP, in_child(create_here, self, CLONE_NEWPID));

	ASSERT_GE(create(self), 0);
	EXPECT_EQ(FD_CLOEXEC, fcntl(self->fd, F_GETFD));
}

TEST_F(deadline, call_errors)
{
	struct perf_deadline_stack stack = { .size = sizeof(stack) };
	struct perf_deadline_status status = { .size = 8 };
	union report report;

	ASSERT_GE(create(self), 0);
	EXPECT_ERRNO(ENOTTY, freeze(self->fd));
	EXPECT_ERRNO(EINVAL, ioctl(self->fd, PERF_DEADLINE_IOC_CLEAR, 1));
	EXPECT_ERRNO(EMSGSIZE, ioctl(self->fd, PERF_DEADLINE_IOC_STATUS, &status));
	EXPECT_ERRNO(EFAULT, ioctl(self->fd, PERF_DEADLINE_IOC_STATUS, NULL));
	EXPECT_ERRNO(EFAULT, ioctl(self->fd, PERF_DEADLINE_IOC_STACK, NULL));
	EXPECT_ERRNO(ENODATA, ioctl(self->fd, PERF_DEADLINE_IOC_STACK, &stack));
	EXPECT_ERRNO(EAGAIN, read(self->fd, &report, sizeof(report)));
	EXPECT_ERRNO(EMSGSIZE, read(self->fd, &report, 8));
}

TEST_F(deadline, binding_errors)
{
	const struct perf_deadline_field odd = { 0, 3 }, unknown = { 0, 4, 0x20 };
	const struct perf_deadline_field pointer = { 0, 4, PERF_DEADLINE_FIELD_DATA_LOC };
	struct perf_event_attr dummy = dummy_attr(), other_clock = lseek_attr();
	const __u32 ok = PERF_DEADLINE_BEGIN;
	int fd;

	self->attr.pairing = PERF_DEADLINE_KEY;
	fd = create(self);
	EXPECT_ERRNO(EFAULT, ioctl(fd, PERF_DEADLINE_IOC_BIND, NULL));
	EXPECT_ERRNO(EINVAL, bind_event(fd, self->begin, PERF_DEADLINE_SAMPLE, &number));
	EXPECT_ERRNO(EINVAL, bind_event(fd, self->begin, ok | PERF_DEADLINE_SCOPE, &number));
	EXPECT_ERRNO(EINVAL, bind_event(fd, self->begin, PERF_DEADLINE_SCOPE, &number));
	EXPECT_ERRNO(EINVAL, bind_event(fd, self->begin, ok, NULL));
	EXPECT_ERRNO(EINVAL, bind_event(fd, self->begin, ok, &odd));
	EXPECT_ERRNO(EINVAL, bind_event(fd, self->begin, ok, &unknown));
	EXPECT_ERRNO(EINVAL, bind_event(fd, self->begin, ok, &pointer));
	EXPECT_ERRNO(EBADF, bind_event(fd, -1, ok, &number));
	EXPECT_ERRNO(EBADFD, bind_event(fd, self->set, ok, &number));
	EXPECT_ERRNO(EOPNOTSUPP, bind_event(fd, open_event(_metadata, &dummy, 0, -1), ok, &number));
	EXPECT_ERRNO(EOPNOTSUPP, bind_event(fd, open_event(_metadata, &dummy, -1, 0),
					    PERF_DEADLINE_SCOPE, NULL));

	ASSERT_EQ(0, bind_event(fd, self->begin, ok, &number));
	EXPECT_ERRNO(EBUSY, bind_event(create(self), self->begin, ok, &number));
	other_clock.clockid = CLOCK_MONOTONIC_RAW;
	EXPECT_ERRNO(EINVAL,
		     bind_event(fd, open_event(_metadata, &other_clock, 0, -1), ok, &number));
}

TEST_F(deadline, late_thread_freezes_the_set)
{
	__u64 before = now_ns(CLOCK_MONOTONIC);
	struct perf_snapshot_status status;
	union report late, ended;

	start_pair(_metadata, self, PERF_DEADLINE_THREAD);
	begin(42);
	wait_frozen(_metadata, self->set);
	late = next_report(_metadata, self, PERF_DEADLINE_LATE);
	EXPECT_EQ(getpid(), late.head.pid);
	EXPECT_EQ(gettid(), late.head.tid);
	EXPECT_EQ(event_id(self->begin), late.head.id);
	EXPECT_EQ(42, key_of(&late));
	EXPECT_LE(before, late.head.began);
	EXPECT_EQ(late.head.began + SOON, late.head.time);

	status = get_status(_metadata, self->set);
	EXPECT_EQ(PERF_SNAPSHOT_CAUSE_TRIGGER, status.cause.type);
	EXPECT_EQ(gettid(), status.cause.tid);
	EXPECT_LE(late.head.time, status.time);

	end(0);
	ended = next_report(_metadata, self, PERF_DEADLINE_ENDED);
	EXPECT_EQ(late.head.began, ended.head.began);
	EXPECT_EQ(ended.head.time - ended.head.began, counts(_metadata, self->fd).longest_ns);
	EXPECT_EQ(0, counts(_metadata, self->fd).nr_slots);
}

TEST_F(deadline, hits_make_no_samples_unless_asked)
{
	struct ring begins = map_ring(_metadata, self->begin, RING_PAGES, true);
	struct ring ends = map_ring(_metadata, self->end, RING_PAGES, true);
	struct perf_deadline_status status;

	self->attr.threshold_ns = NEVER;
	start(_metadata, self, PERF_DEADLINE_BEGIN, PERF_DEADLINE_END | PERF_DEADLINE_SAMPLE, NULL);
	end(0);
	for (int i = 0; i < 10; i++) {
		begin(0);
		end(0);
	}
	status = counts(_metadata, self->fd);
	EXPECT_EQ(10, status.begun);
	EXPECT_EQ(10, status.ended);
	EXPECT_EQ(1, status.nr_slots);
	EXPECT_EQ(0, ring_head(&begins));
	EXPECT_NE(0, ring_head(&ends));

	close(self->fd);
	begin(0);
	EXPECT_NE(0, ring_head(&begins));
}

static void pairs(int fd)
{
	for (int i = 0; i < 100; i++) {
		begin(i);
		end(i);
	}
}

TEST_F(deadline, those_in_time_are_not_late)
{
	start_pair(_metadata, self, PERF_DEADLINE_THREAD);
	in_time(self, pairs);
	expect_no_other(_metadata, self);
}

static void inner_ends(int fd)
{
	begin(1);
	begin(2);
	end(0);
}

TEST_F(deadline, outermost_is_timed)
{
	union report report;

	self->attr.flags = PERF_DEADLINE_NESTS;
	start_pair(_metadata, self, PERF_DEADLINE_THREAD);
	in_time(self, inner_ends);
	report = next_report(_metadata, self, PERF_DEADLINE_LATE);
	EXPECT_EQ(1, key_of(&report));

	/* The next to begin within that is timed too, and its end is not the first one's. */
	begin(3);
	report = next_report(_metadata, self, PERF_DEADLINE_LATE);
	EXPECT_EQ(3, key_of(&report));
	end(0);
	EXPECT_ERRNO(EAGAIN, read(self->fd, &report, sizeof(report)));
	end(0);
	next_report(_metadata, self, PERF_DEADLINE_ENDED);
}

static void beats(int fd)
{
	begin(1);
	begin(2);
}

TEST_F(deadline, heartbeat)
{
	union report report;

	self->attr.raw_size = PERF_DEADLINE_MAX_RAW;
	start(_metadata, self, PERF_DEADLINE_END | PERF_DEADLINE_BEGIN, PERF_DEADLINE_CANCEL, NULL);
	in_time(self, beats);
	report = next_report(_metadata, self, PERF_DEADLINE_LATE);
	EXPECT_EQ(2, key_of(&report));
	begin(3);
	next_report(_metadata, self, PERF_DEADLINE_ENDED);
}

static void *end_all_but_one(void *arg)
{
	for (int i = 0; i < 100; i++) {
		if (i != 57)
			end(i);
	}
	return NULL;
}

static void overlapping(int fd)
{
	pthread_t thread;

	for (int i = 0; i < 100; i++)
		begin(i);
	pthread_create(&thread, NULL, end_all_but_one, NULL);
	pthread_join(thread, NULL);
}

TEST_F(deadline, one_key_among_many)
{
	union report report;

	start_pair(_metadata, self, PERF_DEADLINE_PROCESS_KEY);
	in_time(self, overlapping);
	report = next_report(_metadata, self, PERF_DEADLINE_LATE);
	EXPECT_EQ(57, key_of(&report));
	expect_no_other(_metadata, self);
}

static int end_seven(void *arg)
{
	end(7);
	return 0;
}

TEST_F(deadline, process_is_part_of_a_key_only_if_asked)
{
	self->attr.threshold_ns = NEVER;
	for (int ended = 0; ended < 2; ended++) {
		start_pair(_metadata, self, ended ? PERF_DEADLINE_KEY : PERF_DEADLINE_PROCESS_KEY);
		begin(7);
		ASSERT_EQ(0, in_child(end_seven, NULL, 0));
		EXPECT_EQ(ended, counts(_metadata, self->fd).ended);
		close(self->fd);
	}
}

static unsigned long in_memory(const char *bytes)
{
	unsigned long word = 0;

	memcpy(&word, bytes, sizeof(__u32));
	return word;
}

TEST_F(deadline, kinds_of_key)
{
	const unsigned int text = PERF_DEADLINE_FIELD_TEXT, where = PERF_DEADLINE_FIELD_DATA_LOC;
	const struct {
		struct perf_deadline_field of_begin, of_end;
		const char *begun, *other, *same;
	} cases[] = {
		{ { SECOND_ARGUMENT, 4, text }, { SECOND_ARGUMENT, 3, text },
		  "ab\0x", "ac\0x", "ab\0y" },
		{ { SECOND_ARGUMENT, 4, PERF_DEADLINE_FIELD_BYTES },
		  { SECOND_ARGUMENT, 4, PERF_DEADLINE_FIELD_BYTES }, "ab\0x", "ab\0y", "ab\0x" },
		{ { SECOND_ARGUMENT, 1, PERF_DEADLINE_FIELD_SIGNED },
		  { SECOND_ARGUMENT, 4, PERF_DEADLINE_FIELD_SIGNED },
		  "\xff\0\0\0", "\xff\0\0\0", "\xff\xff\xff\xff" },
		{ { FIRST_ARGUMENT, 4, text | where }, { SECOND_ARGUMENT, 4, text },
		  "abcd", "abce", "abcd" },
	};

	if (__BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
		SKIP(return, "the keys are laid out for little-endian");

	self->attr = deadline_attr(PERF_DEADLINE_KEY, NEVER);
	for (unsigned int i = 0; i < ARRAY_SIZE(cases); i++) {
		int fd = create(self);

		ASSERT_EQ(0, bind_event(fd, self->begin, PERF_DEADLINE_BEGIN, &cases[i].of_begin));
		ASSERT_EQ(0, bind_event(fd, self->end, PERF_DEADLINE_END, &cases[i].of_end));

		/* The second points far outside the payload. */
		syscall(SYS_lseek, 4 << 16 | SECOND_ARGUMENT, in_memory(cases[i].begun), 0L);
		syscall(SYS_lseek, ~0U, in_memory("zzzz"), 0L);
		end(in_memory(cases[i].other));
		EXPECT_EQ(0, counts(_metadata, fd).ended);
		end(in_memory(cases[i].same));
		EXPECT_EQ(1, counts(_metadata, fd).ended);
		close(fd);
	}
}

static int begin_and_exit(void *arg)
{
	begin(1);
	return 0;
}

static void abandon(int fd)
{
	int execs[2];
	char byte;

	in_child(begin_and_exit, NULL, 0);
	if (pipe2(execs, O_CLOEXEC))
		abort();

	if (!fork()) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		begin(2);
		execl("/proc/self/exe", "pause", NULL);
		abort();
	}
	close(execs[1]);
	if (read(execs[0], &byte, 1))
		abort();
	close(execs[0]);
}

TEST_F(deadline, exit_and_exec_owe_no_end)
{
	self->attr.threshold_ns = 10 * SOON;
	start_pair(_metadata, self, PERF_DEADLINE_THREAD);
	in_time(self, abandon);
	expect_no_other(_metadata, self);
}

static void cancelled(int fd)
{
	begin(1);
	end(1);
}

static void cleared(int fd)
{
	begin(2);
	ioctl(fd, PERF_DEADLINE_IOC_CLEAR, 0);
}

TEST_F(deadline, cancel_and_clear)
{
	self->attr.pairing = PERF_DEADLINE_KEY;
	start(_metadata, self, PERF_DEADLINE_BEGIN, PERF_DEADLINE_CANCEL, &number);
	in_time(self, cleared);
	in_time(self, cancelled);
	expect_no_other(_metadata, self);
	EXPECT_EQ(0, counts(_metadata, self->fd).ended);
}

TEST_F(deadline, skipped_hits_and_the_creator_begin_nothing)
{
	struct perf_deadline_bind bind = {
		sizeof(bind), self->begin, PERF_DEADLINE_BEGIN,
		.skip_offset = SECOND_ARGUMENT, .skip_mask = 0x10101010,
	};

	ASSERT_EQ(0, ioctl(create(self), PERF_DEADLINE_IOC_BIND, &bind));
	begin(~0UL);
	begin(0);
	EXPECT_EQ(1, counts(_metadata, self->fd).begun);
	close(self->fd);

	self->set = create_set();
	start_pair(_metadata, self, PERF_DEADLINE_THREAD);
	begin(0);
	EXPECT_EQ(0, counts(_metadata, self->fd).begun);
}

TEST_F(deadline, full_table_refuses)
{
	struct perf_deadline_status status;

	self->attr.nr_slots = 16;
	self->attr.threshold_ns = NEVER;
	start_pair(_metadata, self, PERF_DEADLINE_KEY);

	/* Keys that have ended leave no room used, however many they are. */
	for (int i = 0; i < 1000; i++) {
		begin(i);
		end(i);
	}
	EXPECT_EQ(0, counts(_metadata, self->fd).refused);

	for (int i = 0; i < 1000; i++)
		begin(i);
	status = counts(_metadata, self->fd);
	EXPECT_EQ(16, status.nr_slots);
	EXPECT_EQ(1000 - 16, status.refused);
	EXPECT_NE(0, status.refused_time);
}

TEST_F(deadline, late_ones_make_room)
{
	self->attr.nr_slots = 1;
	start_pair(_metadata, self, PERF_DEADLINE_KEY);
	for (unsigned long key = 0; key < 3; key++) {
		union report report;

		begin(key);
		report = next_report(_metadata, self, PERF_DEADLINE_LATE);
		EXPECT_EQ(key, key_of(&report));
	}
}

TEST_F(deadline, report_of_a_freeze_finds_room)
{
	union report report = { };

	self->attr.threshold_ns = PERF_DEADLINE_MIN_NS;
	start_pair(_metadata, self, PERF_DEADLINE_KEY);
	ASSERT_EQ(0, freeze(self->set));
	for (int i = 0; i < 300; i++)
		begin(i);
	while (get_status(_metadata, self->set).suppressed < 300)
		sched_yield();
	EXPECT_NE(0, counts(_metadata, self->fd).dropped);

	ASSERT_EQ(0, rearm(self->set, 0));
	begin(1000);
	wait_frozen(_metadata, self->set);
	while (poll(&(struct pollfd){ self->fd, POLLIN }, 1, 0))
		report = next_report(_metadata, self, PERF_DEADLINE_LATE);
	EXPECT_EQ(1000, key_of(&report));
}

#define STACK_BYTES	16384

enum posture { WAITS, RUNS, KEEPS_ITS_CPU, KEEPS_ITS_CPU_IN_THE_KERNEL };

/* A child is late, with a mark on its stack. Returns how many kernel frames it had. */
static __u32 take_stack(struct __test_metadata *_metadata, FIXTURE_DATA(deadline) * self,
			enum posture posture, int cpu)
{
	static char data[STACK_BYTES], noise[1 << 20];
	struct perf_deadline_stack stack = { sizeof(stack), sizeof(data), (uintptr_t)data };
	union report late;
	pid_t child;
	int err;

	child = fork();
	if (!child) {
		char mark[] = "the late thread's mark";

		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (posture >= KEEPS_ITS_CPU &&
		    (pin_to(cpu) || sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 2 })))
			_exit(1);
		asm volatile("" : : "r"(mark) : "memory");
		begin(0);
		while (posture == KEEPS_ITS_CPU_IN_THE_KERNEL ? getrandom(noise, sizeof(noise), 0) :
		       posture != WAITS || pause())
			asm volatile("" : : "r"(mark) : "memory");
	}

	late = next_report(_metadata, self, PERF_DEADLINE_LATE);
	wait_frozen(_metadata, self->set);
	do {
		err = ioctl(self->fd, PERF_DEADLINE_IOC_STACK, &stack) ? errno : 0;
	} while (err == ETIMEDOUT);
	kill(child, SIGKILL);

	ASSERT_EQ(0, err);
	EXPECT_EQ(child, stack.tid);
	EXPECT_EQ(late.head.began, stack.began);
	EXPECT_LE(late.head.time, stack.time);
	EXPECT_NE(PERF_SAMPLE_REGS_ABI_NONE, stack.abi);
	EXPECT_NE(0, stack.user_ip);
	EXPECT_NE(NULL, memmem(data, stack.data_size, "thread's mark", 13));
	EXPECT_EQ(0, rearm(self->set, 0));
	return stack.nr_frames;
}

static void expect_stack(struct __test_metadata *_metadata, FIXTURE_DATA(deadline) * self,
			 enum posture posture)
{
	const int cpu = sched_getcpu();
	int tries = 0;

	if (posture >= KEEPS_ITS_CPU && pin_to(!cpu))
		SKIP(return, "needs two CPUs");

	self->attr.stack_size = STACK_BYTES;
	self->attr.regs = 1;
	start_pair(_metadata, self, PERF_DEADLINE_THREAD);

	/* The worker may have preempted it, which takes it into the kernel. */
	if (posture == RUNS) {
		take_stack(_metadata, self, posture, cpu);
		return;
	}

	/* So does any interrupt, and the other one leaves the kernel between its calls. */
	while (!take_stack(_metadata, self, posture, cpu) != (posture == KEEPS_ITS_CPU))
		ASSERT_LT(++tries, 5);
}

TEST_F(deadline, stack_of_a_thread_that_waits)
{
	expect_stack(_metadata, self, WAITS);
}

TEST_F(deadline, stack_of_a_thread_that_runs)
{
	expect_stack(_metadata, self, RUNS);
}

/* It outranks the worker, which has to interrupt it from another CPU. */
TEST_F(deadline, stack_of_a_thread_that_keeps_its_cpu)
{
	expect_stack(_metadata, self, KEEPS_ITS_CPU);
}

TEST_F(deadline, stack_of_a_thread_that_keeps_its_cpu_in_the_kernel)
{
	expect_stack(_metadata, self, KEEPS_ITS_CPU_IN_THE_KERNEL);
}

static int field_offset(const char *event, const char *field)
{
	char path[128], line[256], *at;
	int offset = -1;
	FILE *file;

	snprintf(path, sizeof(path), "/sys/kernel/tracing/events/%s/format", event);
	file = fopen(path, "r");
	while (file && fgets(line, sizeof(line), file)) {
		at = strstr(line, field);
		if (at && offset < 0)
			offset = atoi(strstr(at, "offset:") + strlen("offset:"));
	}
	if (file)
		fclose(file);
	return offset;
}

static void bind_all_cpus(struct __test_metadata *_metadata, int fd, const char *event,
			  const char *field, __u32 actions)
{
	const struct perf_deadline_field key = { field_offset(event, field), sizeof(pid_t) };
	struct perf_event_attr attr = tracepoint_attr(event);

	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
		ASSERT_EQ(0, bind_event(fd, open_event(_metadata, &attr, -1, cpu), actions, &key));
}

/* Every other thread on the machine sleeps for longer, and is outside the scope. */
TEST_F(deadline, waiter_in_scope)
{
	struct perf_event_attr scope = dummy_attr();
	union report report;
	pid_t parent, child;
	int go[2];

	ASSERT_EQ(0, pipe(go));
	parent = fork();
	if (!parent) {
		if (read(go[0], &child, 1) == 1 && !fork()) {
			child = getpid();
			_exit(write(go[1], &child, sizeof(child)) < 0 || sleep(60));
		}
		_exit(0);
	}

	self->attr.pairing = PERF_DEADLINE_WAITER;
	scope.inherit = 1;
	ASSERT_EQ(0, bind_event(create(self), open_event(_metadata, &scope, parent, -1),
				PERF_DEADLINE_SCOPE, NULL));
	bind_all_cpus(_metadata, self->fd, "sched/sched_switch", " next_pid;", PERF_DEADLINE_END);
	ASSERT_EQ(1, write(go[1], "", 1));
	ASSERT_TRUE(exited_cleanly(parent));
	ASSERT_EQ(sizeof(child), read(go[0], &child, sizeof(child)));

	/* It is woken, so that it leaves a CPU once more. */
	bind_all_cpus(_metadata, self->fd, "sched/sched_switch", " prev_pid;",
		      PERF_DEADLINE_CANCEL | PERF_DEADLINE_BEGIN);
	kill(child, SIGSTOP);
	report = next_report(_metadata, self, PERF_DEADLINE_LATE);
	kill(child, SIGKILL);
	EXPECT_EQ(child, report.head.tid);
	EXPECT_EQ(child, report.head.pid);
}

/* A waking comes to the events of the thread that is woken, whatever their state. */
TEST_F(deadline, disabled_event_begins_nothing)
{
	const struct perf_deadline_field key = { field_offset("sched/sched_waking", " pid;"), 4 };
	struct perf_event_attr attr = tracepoint_attr("sched/sched_waking");

	self->attr = deadline_attr(PERF_DEADLINE_KEY, NEVER);
	attr.disabled = 1;
	ASSERT_EQ(0, bind_event(create(self), open_event(_metadata, &attr, 0, sched_getcpu()),
				PERF_DEADLINE_BEGIN, &key));
	for (int i = 0; i < 5; i++)
		usleep(2000);
	EXPECT_EQ(0, counts(_metadata, self->fd).begun);
}

TEST_F(deadline, muted_one_still_reports)
{
	start_pair(_metadata, self, PERF_DEADLINE_KEY);
	EXPECT_ERRNO(ENOENT, mute(create_set(), self->fd, NEVER));
	ASSERT_EQ(0, mute(self->set, self->fd, NEVER));
	begin(1);
	next_report(_metadata, self, PERF_DEADLINE_LATE);
	EXPECT_EQ(PERF_SNAPSHOT_ARMED, get_status(_metadata, self->set).state);

	ASSERT_EQ(0, mute(self->set, self->fd, 0));
	begin(2);
	wait_frozen(_metadata, self->set);
}

TEST_F(deadline, report_and_stack_come_while_the_workers_cpu_is_stuck)
{
	struct perf_deadline_stack stack = { .size = sizeof(stack) };
	const int other = !sched_getcpu();

	if (sysconf(_SC_NPROCESSORS_ONLN) < 2)
		SKIP(return, "needs two CPUs");

	start_pair(_metadata, self, PERF_DEADLINE_THREAD);
	ASSERT_LE(2, pin_workers("perf_", other));
	hog_cpu(_metadata, other);
	begin(1);
	next_report(_metadata, self, PERF_DEADLINE_LATE);
	wait_frozen(_metadata, self->set);
	while (ioctl(self->fd, PERF_DEADLINE_IOC_STACK, &stack))
		ASSERT_EQ(ETIMEDOUT, errno);
	EXPECT_EQ(gettid(), stack.tid);
}

static void dropped_end(int fd)
{
	begin(1);
	end(1);
	prctl(PR_SET_NAME, "renamed");
}

/* Another tool's program returns 0, which keeps the hit from all of the tracepoint's events. */
static void drop_ends(struct __test_metadata *_metadata, FIXTURE_DATA(deadline) * self,
		      const char *name)
{
	const struct bpf_insn code[] = { { BPF_ALU64 | BPF_MOV }, { BPF_JMP | BPF_EXIT } };
	const struct perf_event_attr attr = tracepoint_attr(name);
	union bpf_attr load;
	int program;

	memset(&load, 0, sizeof(load));
	load.prog_type = BPF_PROG_TYPE_TRACEPOINT;
	load.insns = (unsigned long)code;
	load.insn_cnt = ARRAY_SIZE(code);
	load.license = (unsigned long)"GPL";
	program = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
	if (program < 0 && access("/sys/fs/bpf", F_OK))
		SKIP(return, "the kernel lacks CONFIG_BPF_SYSCALL");
	ASSERT_EQ(0, ioctl(open_event(_metadata, &attr, 0, -1), PERF_EVENT_IOC_SET_BPF, program));

	self->end = open_event(_metadata, &attr, 0, sched_getcpu());
	start_pair(_metadata, self, PERF_DEADLINE_THREAD);
	in_time(self, dropped_end);
	ASSERT_LT(0, counts(_metadata, self->fd).missed);
	expect_no_other(_metadata, self);
}

TEST_F(deadline, end_of_a_call_that_bpf_drops_is_no_stall)
{
	drop_ends(_metadata, self, "syscalls/sys_enter_ftruncate");
}

TEST_F(deadline, other_end_that_bpf_drops_is_no_stall)
{
	drop_ends(_metadata, self, "task/task_rename");
}

#ifdef __x86_64__
/* What the next cases are about shows only in which functions the kernel calls. */
static int count_calls(struct __test_metadata *_metadata, const char *function, pid_t pid, int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = PERF_TYPE_BREAKPOINT, .bp_type = HW_BREAKPOINT_X,
		.bp_len = sizeof(long),
	};
	FILE *symbols = fopen("/proc/kallsyms", "r");
	char name[512] = "";

	ASSERT_NE(NULL, symbols);
	while (strcmp(name, function))
		ASSERT_EQ(2, fscanf(symbols, "%llx %*c %511s%*[^\n]", &attr.bp_addr, name));
	fclose(symbols);
	return open_event(_metadata, &attr, pid, cpu);
}

static __u64 count_of(int fd)
{
	__u64 count;

	return read(fd, &count, sizeof(count)) == sizeof(count) ? count : -1;
}

TEST_F(deadline, idle_task_takes_no_lock)
{
	const struct perf_deadline_field tid = { SECOND_ARGUMENT, sizeof(pid_t) };
	const int locks = count_calls(_metadata, "deadline_apply", 0, -1);

	self->attr.pairing = PERF_DEADLINE_WAITER;
	start(_metadata, self, PERF_DEADLINE_BEGIN, PERF_DEADLINE_END, &tid);
	begin(0);
	end(0);
	EXPECT_EQ(0, count_of(locks));
	end(gettid());
	EXPECT_EQ(1, count_of(locks));
}

TEST_F(deadline, security_modules_are_asked)
{
	const int asked = count_calls(_metadata, "perf_allow_kernel", 0, -1);

	ASSERT_GE(create(self), 0);
	EXPECT_EQ(1, count_of(asked));
}

TEST_F(deadline, long_walks_get_an_interrupt_each)
{
	const int nr_cpus = sysconf(_SC_NPROCESSORS_ONLN), nr_keys = 64;
	const struct perf_event_attr dummy = dummy_attr();
	__u64 nr_interrupts = 0, nr_walks = 0;
	int interrupts[nr_cpus], walks[nr_cpus];

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 4096, 4096 }));
	for (int cpu = 0; cpu < nr_cpus; cpu++) {
		interrupts[cpu] = count_calls(_metadata, "deadline_timer_fn", -1, cpu);
		walks[cpu] = count_calls(_metadata, "deadline_can_be_late", -1, cpu);
	}
	for (int i = 0; i < 1000; i++)
		open_event(_metadata, &dummy, 0, -1);

	start_pair(_metadata, self, PERF_DEADLINE_KEY);
	ASSERT_EQ(0, bind_event(self->fd, open_event(_metadata, &dummy, 1, -1), PERF_DEADLINE_SCOPE,
				NULL));
	for (int key = 0; key < nr_keys; key++)
		begin(key);
	while (nr_walks < nr_keys) {
		usleep(10000);
		nr_walks = 0;
		for (int cpu = 0; cpu < nr_cpus; cpu++)
			nr_walks += count_of(walks[cpu]);
	}

	for (int cpu = 0; cpu < nr_cpus; cpu++)
		nr_interrupts += count_of(interrupts[cpu]);
	EXPECT_LE(nr_keys, nr_interrupts);
}
#endif

TEST_F(deadline, outlives_its_set_and_its_events)
{
	start_pair(_metadata, self, PERF_DEADLINE_THREAD);
	begin(1);
	close(self->set);
	close(self->begin);
	close(self->end);
	next_report(_metadata, self, PERF_DEADLINE_LATE);
}

int main(int argc, char **argv)
{
	return strcmp(argv[0], "pause") ? test_harness_run(argc, argv) : pause();
}

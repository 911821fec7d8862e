// SPDX-License-Identifier: GPL-2.0
/* What a flight recorder asks of events themselves: to ignore it, and to spare its rings. */
#define _GNU_SOURCE

#include <stddef.h>
#include <ucontext.h>

#include "snapshot_set.h"

FIXTURE(event) {
	int set, cpu;
};

FIXTURE_SETUP(event)
{
	self->set = create_set_or_skip(_metadata);
	self->cpu = sched_getcpu();
	ASSERT_EQ(0, pin_to(self->cpu));
}

/* Each test is a process, and its descriptors go with it. */
FIXTURE_TEARDOWN(event)
{
}

static int ignore(int fd, unsigned long pid)
{
	return ioctl(fd, PERF_EVENT_IOC_IGNORE_PROCESS, pid);
}

TEST_F(event, ignores_a_process_but_not_its_child)
{
	struct perf_event_attr attr = lseek_attr();
	int fd = open_event(_metadata, &attr, -1, self->cpu);
	__u64 count;
	pid_t child;

	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_SET_FILTER, "offset == 123456"));
	ASSERT_EQ(0, ignore(fd, getpid()));
	emit(123456);
	child = fork();
	if (!child) {
		emit(123456);
		_exit(0);
	}
	ASSERT_TRUE(exited_cleanly(child));
	ASSERT_EQ(sizeof(count), read(fd, &count, sizeof(count)));
	EXPECT_EQ(1, count);
}

TEST_F(event, errors_of_ignoring)
{
	struct perf_event_attr attr = lseek_attr(), dummy = dummy_attr();
	int fd = open_event(_metadata, &attr, -1, self->cpu);

	EXPECT_ERRNO(EOPNOTSUPP, ignore(open_event(_metadata, &dummy, -1, self->cpu), getpid()));
	EXPECT_ERRNO(EOPNOTSUPP, ignore(open_event(_metadata, &attr, 0, -1), getpid()));
	EXPECT_ERRNO(ESRCH, ignore(fd, 0));
	EXPECT_ERRNO(ESRCH, ignore(fd, ~0UL));
	EXPECT_EQ(0, ignore(fd, getpid()));
	EXPECT_EQ(0, ignore(fd, getpid()));
	EXPECT_EQ(0, ignore(fd, getppid()));
	EXPECT_ERRNO(ENOSPC, ignore(fd, 1));
}

#define STACK_ASKED	(32 * 1024)

static int trim(int fd, unsigned long arg)
{
	return ioctl(fd, PERF_EVENT_IOC_TRIM_STACK, arg);
}

static void emit_once(void)
{
	emit(1);
}

/* Have one sample taken on a stack that begins at @top. Gives the copy's two sizes. */
static void sample_on_stack(const struct ring *ring, char *top, __u64 *reserved, __u64 *copied)
{
	const __u64 *record = (void *)ring->page + getpagesize() + ring_head(ring);
	ucontext_t home, away;

	getcontext(&away);
	away.uc_stack = (stack_t){ .ss_sp = top - STACK_ASKED, .ss_size = STACK_ASKED };
	away.uc_link = &home;
	makecontext(&away, emit_once, 0);
	swapcontext(&home, &away);
	*reserved = record[1];
	*copied = record[2 + *reserved / sizeof(*record)];
}

TEST_F(event, trims_its_stack_copies)
{
	const size_t size = 16 * STACK_ASKED;
	char *stacks = mmap(NULL, 2 * size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	struct perf_event_attr attr = tracepoint_attr("syscalls/sys_enter_lseek");
	__u64 reserved, copied, whole;
	struct ring ring;

	ASSERT_EQ(0, mprotect(stacks + size, size, PROT_NONE));
	EXPECT_ERRNO(EINVAL, trim(open_event(_metadata, &attr, 0, -1), 0));
	attr.sample_type = PERF_SAMPLE_STACK_USER;
	attr.sample_stack_user = STACK_ASKED;
	ring = open_ring(_metadata, &attr, 0, -1, 64);

	sample_on_stack(&ring, stacks + size, &reserved, &whole);
	EXPECT_EQ(STACK_ASKED, reserved);
	EXPECT_GT(1024, whole);

	EXPECT_ERRNO(EINVAL, trim(ring.fd, 1));
	ASSERT_EQ(0, trim(ring.fd, 0));
	sample_on_stack(&ring, stacks + size, &reserved, &copied);
	EXPECT_EQ(whole, reserved);
	EXPECT_EQ(whole, copied);

	sample_on_stack(&ring, stacks + size - STACK_ASKED / 2, &reserved, &copied);
	EXPECT_EQ(whole + STACK_ASKED / 2, reserved);
	EXPECT_EQ(reserved, copied);

	sample_on_stack(&ring, stacks + size / 2, &reserved, &copied);
	EXPECT_EQ(STACK_ASKED, reserved);
	EXPECT_EQ(STACK_ASKED, copied);
}

/* The test unit keeps one sample back, as large PEBS would many. */
TEST_F(event, is_drained_before_its_ring_is_latched)
{
	struct perf_event_attr attr = dummy_attr();
	struct perf_snapshot_window window;
	struct ring ring;

	if (unit_type("batch_test") < 0)
		SKIP(return, "no test unit: batch_test");

	attr.type = unit_type("batch_test");
	attr.config = 0;
	attr.precise_ip = 1;
	attr.exclude_kernel = 0;
	attr.disabled = 0;
	ring = open_ring(_metadata, &attr, -1, self->cpu, RING_PAGES);
	ASSERT_EQ(0, add(self->set, PERF_SNAPSHOT_RING, ring.fd));
	ASSERT_EQ(0, ring_head(&ring));

	ASSERT_EQ(0, freeze(self->set));
	ASSERT_EQ(0, select_window(self->set, 0, &window));
	EXPECT_EQ(sizeof(struct perf_event_header), window.data_size);
}

TEST_F(event, fdinfo_names_its_pmu)
{
	struct perf_event_attr attr = lseek_attr();
	char path[64], text[2048] = "";

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", open_event(_metadata, &attr, 0, -1));
	ASSERT_LT(0, read(open(path, O_RDONLY), text, sizeof(text) - 1));
	EXPECT_NE(NULL, strstr(text, "\nperf_pmu:\ttracepoint\n"));
}

/* On a hybrid machine the top of a hardware event's config names its PMU. */
TEST_F(event, fdinfo_keeps_the_pmu_in_config)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .type = PERF_TYPE_HARDWARE };
	char path[64], text[2048] = "", hex[64] = "perf_attr:\t";

	if (unit_type("batch_test") < 0)
		SKIP(return, "no test unit: batch_test");

	attr.config = (__u64)unit_type("batch_test") << PERF_PMU_TYPE_SHIFT | PERF_HW_EVENT_MASK;
	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", open_event(_metadata, &attr, 0, -1));
	ASSERT_LT(0, read(open(path, O_RDONLY), text, sizeof(text) - 1));
	for (size_t i = 0; i < offsetof(struct perf_event_attr, sample_period); i++)
		sprintf(hex + strlen(hex), "%02x", ((const __u8 *)&attr)[i]);
	EXPECT_NE(NULL, strstr(text, hex));
	EXPECT_NE(NULL, strstr(text, "\nperf_pmu:\tbatch_test\n"));
}

TEST_HARNESS_MAIN

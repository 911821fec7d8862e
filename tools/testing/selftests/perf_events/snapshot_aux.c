// SPDX-License-Identifier: GPL-2.0
/*
 * Snapshot sets hold trace units. The test unit (CONFIG_PERF_AUX_TEST_UNIT)
 * takes bytes only while it runs, so a write to it tells whether it does.
 */
#define _GNU_SOURCE

#include "snapshot_set.h"

#define PIECE	24

FIXTURE(hold) {
	int set, feed, cpu;
	struct ring ring;
};

FIXTURE_VARIANT(hold) {
	const char *unit;
	bool pinned;
};

FIXTURE_VARIANT_ADD(hold, pt) { .unit = "aux_test_pt" };
FIXTURE_VARIANT_ADD(hold, pinned_bts) { .unit = "aux_test_bts", .pinned = true };

FIXTURE_SETUP(hold)
{
	struct perf_event_attr trigger, attr = {
		.size		= sizeof(attr),
		.inherit	= 1,
		.pinned		= variant->pinned,
		.use_clockid	= 1,
		.clockid	= CLOCK_MONOTONIC,
	};
	size_t page = getpagesize();
	char path[96];

	self->set = create_set_or_skip(_metadata);
	if (self->set < 0)
		return;

	snprintf(path, sizeof(path), "/sys/kernel/debug/%s/feed", variant->unit);
	self->feed = open(path, O_WRONLY);
	if (self->feed < 0)
		SKIP(return, "no test unit: %s: %s", path, strerror(errno));

	attr.type = unit_type(variant->unit);
	self->cpu = sched_getcpu();
	ASSERT_EQ(0, pin_to(self->cpu));
	self->ring = open_ring(_metadata, &attr, 0, self->cpu, RING_PAGES);
	EXPECT_ERRNO(ENXIO, add(self->set, PERF_SNAPSHOT_AUX, self->ring.fd));

	self->ring.page->aux_offset = self->ring.size + page;
	self->ring.page->aux_size = page;
	ASSERT_NE(MAP_FAILED, mmap(NULL, page, PROT_READ, MAP_SHARED, self->ring.fd,
				   self->ring.page->aux_offset));
	ASSERT_EQ(0, ioctl(self->ring.fd, PERF_EVENT_IOC_DISABLE, 0));
	ASSERT_EQ(0, ioctl(self->ring.fd, PERF_EVENT_IOC_ENABLE, 0));
	ASSERT_EQ(0, add(self->set, PERF_SNAPSHOT_AUX, self->ring.fd));

	trigger = trigger_attr();
	ASSERT_EQ(0, add(self->set, PERF_SNAPSHOT_TRIGGER, open_event(_metadata, &trigger, 0, -1)));
}

/* Each test is a process, and its descriptors go with it. */
FIXTURE_TEARDOWN(hold)
{
}

static bool runs(int feed)
{
	static const char piece[PIECE] = "trace";

	return write(feed, piece, PIECE) == PIECE;
}

static __u64 aux_head(const struct ring *ring)
{
	return __atomic_load_n(&ring->page->aux_head, __ATOMIC_ACQUIRE);
}

TEST_F(hold, trigger_stops_the_unit_until_the_rearm)
{
	struct perf_snapshot_status status;

	ASSERT_TRUE(runs(self->feed));
	getppid();
	EXPECT_FALSE(runs(self->feed));
	wait_frozen(_metadata, self->set);
	EXPECT_EQ(PIECE, aux_head(&self->ring));

	status = get_status(_metadata, self->set);
	EXPECT_LE(status.time, status.aux_time);
	EXPECT_GE(now_ns(CLOCK_MONOTONIC), status.aux_time);

	/* Sleeping is a context switch. */
	usleep(1000);
	EXPECT_FALSE(runs(self->feed));
	ASSERT_EQ(0, ioctl(self->ring.fd, PERF_EVENT_IOC_DISABLE, 0));
	ASSERT_EQ(0, ioctl(self->ring.fd, PERF_EVENT_IOC_ENABLE, 0));
	EXPECT_FALSE(runs(self->feed));
	EXPECT_EQ(PIECE, aux_head(&self->ring));

	ASSERT_EQ(0, rearm(self->set, 0));
	EXPECT_TRUE(runs(self->feed));
}

TEST_F(hold, fdinfo_shows_the_area)
{
	char path[64], text[2048] = "", lines[96];

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", self->ring.fd);
	ASSERT_LT(0, read(open(path, O_RDONLY), text, sizeof(text) - 1));
	snprintf(lines, sizeof(lines), "perf_aux_size:\t%d\nperf_aux_mode:\toverwrite\n",
		 getpagesize());
	EXPECT_NE(NULL, strstr(text, lines));
}

TEST_F(hold, disabled_while_held_stays_disabled)
{
	getppid();
	wait_frozen(_metadata, self->set);
	ASSERT_EQ(0, ioctl(self->ring.fd, PERF_EVENT_IOC_DISABLE, 0));
	ASSERT_EQ(0, rearm(self->set, 0));
	EXPECT_FALSE(runs(self->feed));
	ASSERT_EQ(0, ioctl(self->ring.fd, PERF_EVENT_IOC_ENABLE, 0));
	EXPECT_TRUE(runs(self->feed));
}

TEST_F(hold, ioctl_stops_it_only_if_asked)
{
	ASSERT_EQ(0, freeze(self->set));
	EXPECT_TRUE(runs(self->feed));
	EXPECT_EQ(0, get_status(_metadata, self->set).aux_time);
	ASSERT_EQ(0, rearm(self->set, 0));

	ASSERT_EQ(0, ioctl(self->set, PERF_SNAPSHOT_IOC_FREEZE, PERF_SNAPSHOT_FREEZE_AUX));
	EXPECT_FALSE(runs(self->feed));
	EXPECT_NE(0, get_status(_metadata, self->set).aux_time);
}

/* With no transaction open, Intel PT's driver would warn, and so does the unit. */
TEST_F(hold, sibling_samples_no_trace_meanwhile)
{
	struct perf_event_attr attr = tracepoint_attr("syscalls/sys_enter_lseek");
	const __u64 *sizes;
	int fd;

	attr.inherit = 1;
	attr.sample_type = PERF_SAMPLE_AUX;
	attr.aux_sample_size = PIECE;
	fd = syscall(SYS_perf_event_open, &attr, 0, self->cpu, self->ring.fd, 0);
	if (variant->pinned) {
		EXPECT_GT(0, fd);
		return;
	}

	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, self->ring.fd));
	getppid();
	wait_frozen(_metadata, self->set);
	sizes = (void *)self->ring.page + getpagesize() + ring_head(&self->ring);
	emit(0);
	EXPECT_EQ(PERF_RECORD_SAMPLE, ((const struct perf_event_header *)sizes)->type);
	EXPECT_EQ(0, sizes[1]);

	ASSERT_EQ(0, rearm(self->set, 0));
	ASSERT_TRUE(runs(self->feed));
}

TEST_F(hold, unit_must_say_that_it_can_be_held)
{
	char path[96], was[16] = "";
	int file;

	snprintf(path, sizeof(path), "/sys/kernel/debug/%s/capabilities", variant->unit);
	ASSERT_LT(0, read(open(path, O_RDONLY), was, sizeof(was) - 1));
	file = open(path, O_WRONLY);
	ASSERT_EQ(0, drop(self->set, PERF_SNAPSHOT_AUX, self->ring.fd));

	/* Those of snapshot sets come after the first sixteen. */
	ASSERT_LT(0, dprintf(file, "%#lx", strtoul(was, NULL, 0) & 0xffff));
	EXPECT_ERRNO(EOPNOTSUPP, add(self->set, PERF_SNAPSHOT_AUX, self->ring.fd));
	ASSERT_LT(0, dprintf(file, "%s", was));
}

/* The switches between the trigger and the stop are in the window. */
TEST_F(hold, ring_of_switches_is_latched_after_the_stop)
{
	struct perf_event_attr attr = dummy_attr();
	struct perf_snapshot_window window;

	attr.context_switch = 1;
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	ASSERT_EQ(0, add(self->set, PERF_SNAPSHOT_RING,
			 open_ring(_metadata, &attr, 0, self->cpu, RING_PAGES).fd));
	getppid();
	wait_frozen(_metadata, self->set);
	ASSERT_EQ(0, select_window(self->set, 0, &window));
	EXPECT_LE(get_status(_metadata, self->set).aux_time, window.time);
}

TEST_F(hold, leaving_and_joining_a_frozen_set)
{
	getppid();
	wait_frozen(_metadata, self->set);
	ASSERT_EQ(0, drop(self->set, PERF_SNAPSHOT_AUX, self->ring.fd));
	EXPECT_TRUE(runs(self->feed));
	ASSERT_EQ(0, add(self->set, PERF_SNAPSHOT_AUX, self->ring.fd));
	EXPECT_FALSE(runs(self->feed));
	close(self->set);
	EXPECT_TRUE(runs(self->feed));
}

TEST_F(hold, child_that_is_running_elsewhere)
{
	enum { STARTING, RUNNING, STOPPED } *step;
	cpu_set_t others;
	pid_t child, newborn;
	__u64 head;

	step = mmap(NULL, sizeof(*step), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ASSERT_NE(MAP_FAILED, step);

	/* It never sleeps, so only the set stops and restarts its unit. */
	child = fork();
	if (!child) {
		alarm(TEST_TIMEOUT_DEFAULT);
		if (!runs(self->feed))
			_exit(1);
		__atomic_store_n(step, RUNNING, __ATOMIC_RELAXED);
		while (runs(self->feed))
			;
		__atomic_store_n(step, STOPPED, __ATOMIC_RELAXED);
		while (!runs(self->feed))
			;
		_exit(0);
	}

	/* With one CPU this fails, and the two take turns. */
	memset(&others, 0xff, sizeof(others));
	CPU_CLR(self->cpu, &others);
	sched_setaffinity(0, sizeof(others), &others);

	while (__atomic_load_n(step, __ATOMIC_RELAXED) != RUNNING)
		sched_yield();
	getppid();
	wait_frozen(_metadata, self->set);
	head = aux_head(&self->ring);
	while (__atomic_load_n(step, __ATOMIC_RELAXED) != STOPPED)
		sched_yield();

	/* A child that is born during the hold is held too. */
	ASSERT_EQ(0, pin_to(self->cpu));
	newborn = fork();
	if (!newborn)
		_exit(runs(self->feed));
	EXPECT_TRUE(exited_cleanly(newborn));
	EXPECT_EQ(head, aux_head(&self->ring));

	sched_setaffinity(0, sizeof(others), &others);
	ASSERT_EQ(0, rearm(self->set, 0));
	EXPECT_TRUE(exited_cleanly(child));
}

TEST_HARNESS_MAIN

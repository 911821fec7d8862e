// SPDX-License-Identifier: GPL-2.0
/*
 * AUX areas of two halves, on the test unit (CONFIG_PERF_AUX_TEST_UNIT). Each piece of trace
 * begins like a sync point and has a number, so one that is lost or torn shows.
 */
#define _GNU_SOURCE

#include <signal.h>
#include <sys/prctl.h>

#include "snapshot_set.h"

#define HALF_PAGES	16
#define TIMEOUT		600

struct piece {
	char sync[4];
	__u32 number;
};

FIXTURE(halves) {
	struct perf_event_attr attr;
	int set, feed, cpu, online;
	struct ring ring;
	char *area;
	size_t half;
};

static char *map_area(const struct ring *ring, size_t size, int prot)
{
	ring->page->aux_offset = ring->size + getpagesize();
	ring->page->aux_size = size;
	return mmap(NULL, size, prot, MAP_SHARED, ring->fd, ring->page->aux_offset);
}

static void start(struct __test_metadata *_metadata, FIXTURE_DATA(halves) * self, pid_t pid)
{
	self->ring = open_ring(_metadata, &self->attr, pid, self->cpu, RING_PAGES);
	ASSERT_EQ(0, ioctl(self->ring.fd, PERF_EVENT_IOC_AUX_SPLIT, 0));
	self->area = map_area(&self->ring, 2 * self->half, PROT_READ);
	ASSERT_NE(MAP_FAILED, self->area);
	ASSERT_EQ(0, ioctl(self->ring.fd, PERF_EVENT_IOC_ENABLE, 0));
	ASSERT_EQ(0, add(self->set, PERF_SNAPSHOT_AUX, self->ring.fd));
}

FIXTURE_SETUP(halves)
{
	self->online = -1;
	self->set = create_set_or_skip(_metadata);
	if (self->set < 0)
		return;

	self->feed = open("/sys/kernel/debug/aux_test_pt/feed", O_WRONLY);
	if (self->feed < 0)
		SKIP(return, "no test unit: %s", strerror(errno));

	self->attr = (struct perf_event_attr){
		.size = sizeof(self->attr), .type = unit_type("aux_test_pt"), .disabled = 1,
	};
	self->half = HALF_PAGES * getpagesize();
	self->cpu = sysconf(_SC_NPROCESSORS_ONLN) - 1;
	ASSERT_EQ(0, pin_to(self->cpu));
}

FIXTURE_TEARDOWN(halves)
{
	if (self->online >= 0)
		EXPECT_EQ(0, set_online(self->online, true));
}

static int feed(int fd, __u32 number)
{
	const struct piece piece = { { 2, 0x82, 2, 0x82 }, number };

	return write(fd, &piece, sizeof(piece)) == sizeof(piece) ? 0 : -1;
}

static int swap(int set)
{
	return ioctl(set, PERF_SNAPSHOT_IOC_FREEZE, PERF_SNAPSHOT_FREEZE_AUX);
}

static int half_ioctl(int fd, struct perf_snapshot_half *half, __u32 flags)
{
	*half = (struct perf_snapshot_half){ .size = sizeof(*half), .flags = flags };
	return ioctl(fd, PERF_EVENT_IOC_AUX_HALF, half);
}

static struct perf_snapshot_half where(struct __test_metadata *_metadata, int fd, __u32 flags)
{
	struct perf_snapshot_half half;

	ASSERT_EQ(0, half_ioctl(fd, &half, flags));
	return half;
}

static __u32 number_at(const char *area, __u64 offset)
{
	return ((const struct piece *)(area + offset))->number;
}

TEST_F(halves, errors)
{
	struct perf_event_attr bts = self->attr;
	int fd = open_event(_metadata, &self->attr, 0, -1);
	struct perf_snapshot_half half;
	struct ring ring;

	bts.type = unit_type("aux_test_bts");
	EXPECT_ERRNO(EOPNOTSUPP,
		     ioctl(open_event(_metadata, &bts, 0, 0), PERF_EVENT_IOC_AUX_SPLIT, 0));
	EXPECT_ERRNO(ENXIO, ioctl(fd, PERF_EVENT_IOC_AUX_SPLIT, 0));
	EXPECT_ERRNO(ENXIO, half_ioctl(fd, &half, 0));

	ring = map_ring(_metadata, fd, RING_PAGES, false);
	EXPECT_ERRNO(EINVAL, ioctl(fd, PERF_EVENT_IOC_AUX_SPLIT, 1));
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_AUX_SPLIT, 0));
	EXPECT_ERRNO(ENXIO, half_ioctl(fd, &half, 0));
	EXPECT_EQ(MAP_FAILED, map_area(&ring, getpagesize(), PROT_READ));
	EXPECT_EQ(MAP_FAILED, map_area(&ring, 2 * self->half, PROT_READ | PROT_WRITE));
	ASSERT_NE(MAP_FAILED, map_area(&ring, 2 * self->half, PROT_READ));

	EXPECT_ERRNO(EBUSY, ioctl(fd, PERF_EVENT_IOC_AUX_SPLIT, 0));
	EXPECT_ERRNO(EALREADY, half_ioctl(fd, &half, PERF_SNAPSHOT_HALF_RETURN));
	EXPECT_ERRNO(EINVAL, half_ioctl(fd, &half, PERF_SNAPSHOT_HALF_LENT));
	EXPECT_ERRNO(EFAULT, ioctl(fd, PERF_EVENT_IOC_AUX_HALF, NULL));
	half.size = 8;
	EXPECT_ERRNO(EMSGSIZE, ioctl(fd, PERF_EVENT_IOC_AUX_HALF, &half));
}

TEST_F(halves, unit_goes_on_in_the_other)
{
	struct perf_event_attr trigger = trigger_attr();
	struct perf_snapshot_half half;

	start(_metadata, self, 0);
	ASSERT_EQ(0, add(self->set, PERF_SNAPSHOT_TRIGGER, open_event(_metadata, &trigger, 0, -1)));
	for (__u32 round = 1; round < 5; round++) {
		/* Each half begins with a sync point. */
		EXPECT_ERRNO(ESTALE, write(self->feed, "no sync.", 8));
		ASSERT_EQ(0, feed(self->feed, round));
		getppid();
		wait_frozen(_metadata, self->set);

		half = where(_metadata, self->ring.fd, 0);
		EXPECT_EQ(PERF_SNAPSHOT_HALF_LENT, half.flags);
		EXPECT_EQ(self->half, half.half_size);
		EXPECT_EQ(round % 2 * self->half, half.offset);
		EXPECT_EQ(self->half - half.offset, half.lent_offset);
		EXPECT_EQ(sizeof(struct piece), half.lent_head);
		EXPECT_EQ(round, number_at(self->area, half.lent_offset));

		EXPECT_EQ(0, where(_metadata, self->ring.fd, PERF_SNAPSHOT_HALF_RETURN).flags);
		EXPECT_EQ(0, number_at(self->area, half.lent_offset));
		ASSERT_EQ(0, rearm(self->set, 0));
	}
}

TEST_F(halves, second_freeze_holds_and_loses_nothing)
{
	struct perf_snapshot_half half;

	start(_metadata, self, 0);
	ASSERT_EQ(0, feed(self->feed, 1));
	ASSERT_EQ(0, swap(self->set));
	ASSERT_EQ(0, feed(self->feed, 2));
	ASSERT_EQ(0, rearm(self->set, 0));
	ASSERT_EQ(0, swap(self->set));
	EXPECT_ERRNO(ENXIO, feed(self->feed, 3));

	half = where(_metadata, self->ring.fd, 0);
	EXPECT_EQ(1, number_at(self->area, half.lent_offset));
	EXPECT_EQ(2, number_at(self->area, half.offset));
	EXPECT_EQ(sizeof(struct piece), half.head);

	/* Returning the half does not end the hold. */
	where(_metadata, self->ring.fd, PERF_SNAPSHOT_HALF_RETURN);
	usleep(1000);
	EXPECT_ERRNO(ENXIO, feed(self->feed, 3));
	ASSERT_EQ(0, rearm(self->set, 0));
	ASSERT_EQ(0, feed(self->feed, 3));
	EXPECT_EQ(3, number_at(self->area, half.offset + half.head));
}

TEST_F(halves, unit_that_is_off_follows_later)
{
	start(_metadata, self, 0);
	ASSERT_EQ(0, feed(self->feed, 1));
	ASSERT_EQ(0, ioctl(self->ring.fd, PERF_EVENT_IOC_DISABLE, 0));
	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(0, swap(self->set));
		EXPECT_EQ(i ? 0 : sizeof(struct piece),
			  where(_metadata, self->ring.fd, 0).lent_head);
		where(_metadata, self->ring.fd, PERF_SNAPSHOT_HALF_RETURN);
		ASSERT_EQ(0, rearm(self->set, 0));
	}
	ASSERT_EQ(0, ioctl(self->ring.fd, PERF_EVENT_IOC_ENABLE, 0));
	ASSERT_EQ(0, feed(self->feed, 2));
	EXPECT_EQ(2, number_at(self->area, 0));
}

TEST_F(halves, munmap_and_close_while_lent)
{
	struct perf_snapshot_half half;

	start(_metadata, self, 0);
	ASSERT_EQ(0, feed(self->feed, 1));
	ASSERT_EQ(0, swap(self->set));
	ASSERT_EQ(0, munmap(self->area, 2 * self->half));
	EXPECT_ERRNO(ENXIO, feed(self->feed, 2));
	EXPECT_ERRNO(ENXIO, half_ioctl(self->ring.fd, &half, PERF_SNAPSHOT_HALF_RETURN));
	ASSERT_EQ(0, rearm(self->set, 0));
	ASSERT_EQ(0, swap(self->set));
	ASSERT_EQ(0, rearm(self->set, 0));
	close_ring(&self->ring);

	start(_metadata, self, 0);
	ASSERT_EQ(0, feed(self->feed, 3));
	ASSERT_EQ(0, swap(self->set));
	close(self->set);
	close(self->ring.fd);
	ASSERT_EQ(0, feed(self->feed, 4));
	EXPECT_EQ(3, number_at(self->area, 0));
	EXPECT_EQ(4, number_at(self->area, self->half));
}

TEST_F_TIMEOUT(halves, cpu_goes_offline, TIMEOUT)
{
	self->online = open_online(self->cpu);
	if (self->online < 0)
		SKIP(return, "needs a CPU that can go offline");

	start(_metadata, self, -1);
	ASSERT_EQ(0, feed(self->feed, 1));
	ASSERT_EQ(0, swap(self->set));
	ASSERT_EQ(0, feed(self->feed, 2));
	ASSERT_EQ(0, pin_to(0));
	ASSERT_EQ(0, set_online(self->online, false));

	where(_metadata, self->ring.fd, PERF_SNAPSHOT_HALF_RETURN);
	ASSERT_EQ(0, rearm(self->set, 0));
	ASSERT_EQ(0, swap(self->set));
	EXPECT_EQ(sizeof(struct piece), where(_metadata, self->ring.fd, 0).lent_head);
	EXPECT_EQ(2, number_at(self->area, self->half));
}

/* The writer keeps within a half of the reader, so that every piece must turn up, in order. */
TEST_F_TIMEOUT(halves, racing_freezes_lose_no_piece, TIMEOUT)
{
	struct perf_event_attr trigger = trigger_attr();
	const __u32 lead = self->half / sizeof(struct piece) / 2;
	__u32 *next, rounds = 0;
	pid_t writer;

	next = mmap(NULL, sizeof(*next), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	start(_metadata, self, -1);
	ASSERT_EQ(0, add(self->set, PERF_SNAPSHOT_TRIGGER,
			 open_event(_metadata, &trigger, -1, self->cpu)));

	writer = fork();
	if (!writer) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (__u32 number = 0;; number++) {
			while (number - __atomic_load_n(next, __ATOMIC_RELAXED) > lead)
				sched_yield();
			if (feed(self->feed, number))
				_exit(1);
			if (number % 37 == 0)
				getppid();
		}
	}

	pin_to(0);
	while (rounds < 300) {
		struct perf_snapshot_half half;

		ASSERT_TRUE(!swap(self->set) || errno == EALREADY);
		ASSERT_EQ(0, waitpid(writer, NULL, WNOHANG));
		half = where(_metadata, self->ring.fd, 0);
		for (__u64 at = 0; at < half.lent_head; at += sizeof(struct piece)) {
			ASSERT_EQ(*next, number_at(self->area, half.lent_offset + at));
			__atomic_store_n(next, *next + 1, __ATOMIC_RELAXED);
		}
		rounds += !!half.lent_head;
		where(_metadata, self->ring.fd, PERF_SNAPSHOT_HALF_RETURN);
		ASSERT_EQ(0, rearm(self->set, 0));
	}
	kill(writer, SIGKILL);
}

TEST_HARNESS_MAIN

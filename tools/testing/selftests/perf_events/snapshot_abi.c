// SPDX-License-Identifier: GPL-2.0
/*
 * Snapshot sets: each call and each error, who may do what, and who pays.
 */
#define _GNU_SOURCE

#include <glob.h>
#include <sys/resource.h>

#include "snapshot_charge.h"

#define RING_SAMPLES	(RING_PAGES * getpagesize() / sizeof(struct lseek_sample))

FIXTURE(abi) {
	int set;
	struct ring ring;
};

FIXTURE_SETUP(abi)
{
	struct perf_event_attr attr;

	self->set = create_set_or_skip(_metadata);
	if (self->set < 0)
		return;

	attr = lseek_attr();
	self->ring = open_ring(_metadata, &attr, 0, -1, RING_PAGES);
	ASSERT_EQ(0, add(self->set, PERF_SNAPSHOT_RING, self->ring.fd));
}

/* Each test is a process, and its descriptors go with it. */
FIXTURE_TEARDOWN(abi)
{
}

TEST_F(abi, create)
{
	struct perf_snapshot_status status;
	int set = ioctl(self->ring.fd, PERF_EVENT_IOC_SNAPSHOT_CREATE, 0);

	ASSERT_GE(set, 0);
	EXPECT_EQ(FD_CLOEXEC, fcntl(set, F_GETFD));
	status = get_status(_metadata, set);
	EXPECT_EQ(PERF_SNAPSHOT_ARMED, status.state);
	EXPECT_EQ(0, status.nr_members);

	ASSERT_EQ(0, freeze(set));
	EXPECT_EQ(0, get_status(_metadata, set).nr_windows);

	EXPECT_ERRNO(EINVAL, ioctl(self->ring.fd, PERF_EVENT_IOC_SNAPSHOT_CREATE, 1));
	EXPECT_ERRNO(ENOTTY, ioctl(set, PERF_EVENT_IOC_SNAPSHOT_CREATE, 0));
	EXPECT_ERRNO(ENOTTY, ioctl(self->ring.fd, PERF_SNAPSHOT_IOC_FREEZE, 0));
}

TEST_F(abi, bad_sizes_and_addresses)
{
	static const struct {
		unsigned long cmd;
		__u32 size;
		bool input;
	} calls[] = {
		{ PERF_SNAPSHOT_IOC_ADD, sizeof(struct perf_snapshot_member), true },
		{ PERF_SNAPSHOT_IOC_REMOVE, sizeof(struct perf_snapshot_member), true },
		{ PERF_SNAPSHOT_IOC_REARM, sizeof(struct perf_snapshot_rearm), true },
		{ PERF_SNAPSHOT_IOC_STATUS, sizeof(struct perf_snapshot_status) },
		{ PERF_SNAPSHOT_IOC_WINDOW, sizeof(struct perf_snapshot_window) },
	};
	size_t page = getpagesize();
	char *mem = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	__u32 *arg = (__u32 *)mem, *edge = (__u32 *)(mem + page) - 2;

	ASSERT_NE(MAP_FAILED, mem);
	ASSERT_EQ(0, mprotect(mem + page, page, PROT_NONE));
	ASSERT_EQ(0, freeze(self->set));

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		memset(mem, 0, page);
		EXPECT_ERRNO(EFAULT, ioctl(self->set, calls[i].cmd, NULL));
		*edge = calls[i].size;
		EXPECT_ERRNO(EFAULT, ioctl(self->set, calls[i].cmd, edge));
		*arg = calls[i].size - 1;
		EXPECT_ERRNO(EMSGSIZE, ioctl(self->set, calls[i].cmd, arg));
		*arg = page + 1;
		EXPECT_ERRNO(E2BIG, ioctl(self->set, calls[i].cmd, arg));

		*arg = calls[i].size + 8;
		mem[calls[i].size] = 1;
		if (calls[i].input) {
			EXPECT_ERRNO(E2BIG, ioctl(self->set, calls[i].cmd, arg));
			continue;
		}
		EXPECT_EQ(0, ioctl(self->set, calls[i].cmd, arg));
		EXPECT_EQ(calls[i].size, *arg);
		EXPECT_EQ(0, mem[calls[i].size]);
	}

	/* A newer caller that uses nothing new. */
	memset(mem, 0, page);
	*arg = sizeof(struct perf_snapshot_rearm) + 8;
	EXPECT_EQ(0, ioctl(self->set, PERF_SNAPSHOT_IOC_REARM, arg));
}

TEST_F(abi, bad_flags_come_before_descriptors_and_state)
{
	struct perf_snapshot_rearm arg = { .size = sizeof(arg), .flags = 1 };
	const __u32 self_flag = PERF_SNAPSHOT_TRIGGER_IGNORE_SELF;
	int set = self->set;

	EXPECT_ERRNO(EINVAL, add(set, 0, -1));
	EXPECT_ERRNO(EINVAL, add(set, PERF_SNAPSHOT_AUX + 1, -1));
	EXPECT_ERRNO(EINVAL, drop(set, 0, -1));
	EXPECT_ERRNO(EINVAL,
		     member_ioctl(set, PERF_SNAPSHOT_IOC_ADD, PERF_SNAPSHOT_TRIGGER, -1, 2));
	EXPECT_ERRNO(EINVAL,
		     member_ioctl(set, PERF_SNAPSHOT_IOC_ADD, PERF_SNAPSHOT_RING, -1, self_flag));
	EXPECT_ERRNO(EINVAL, member_ioctl(set, PERF_SNAPSHOT_IOC_REMOVE, PERF_SNAPSHOT_TRIGGER, -1,
					  self_flag));
	EXPECT_ERRNO(EINVAL, ioctl(set, PERF_SNAPSHOT_IOC_FREEZE, 2));
	EXPECT_ERRNO(EINVAL, ioctl(set, PERF_SNAPSHOT_IOC_REARM, &arg));
	EXPECT_EQ(PERF_SNAPSHOT_ARMED, get_status(_metadata, set).state);
}

TEST_F(abi, bad_members)
{
	struct perf_event_attr attr = dummy_attr();
	int set = self->set, fd = self->ring.fd;

	EXPECT_ERRNO(EBADF, add(set, PERF_SNAPSHOT_RING, -1));
	EXPECT_ERRNO(EBADF, drop(set, PERF_SNAPSHOT_RING, -1));
	EXPECT_ERRNO(EBADFD, add(set, PERF_SNAPSHOT_RING, set));
	EXPECT_ERRNO(EBADFD, drop(set, PERF_SNAPSHOT_RING, set));
	EXPECT_ERRNO(EEXIST, add(set, PERF_SNAPSHOT_RING, dup(fd)));
	EXPECT_ERRNO(ENOENT, drop(set, PERF_SNAPSHOT_TRIGGER, fd));
	EXPECT_ERRNO(EOPNOTSUPP, add(set, PERF_SNAPSHOT_AUX, fd));

	fd = open_event(_metadata, &attr, 0, -1);
	EXPECT_ERRNO(ENXIO, add(set, PERF_SNAPSHOT_RING, fd));
	map_ring(_metadata, fd, 0, true);
	EXPECT_ERRNO(ENXIO, add(set, PERF_SNAPSHOT_RING, fd));

	attr.write_backward = 0;
	attr.sample_period = 0;
	fd = open_ring(_metadata, &attr, 0, -1, 1).fd;
	EXPECT_ERRNO(EOPNOTSUPP, add(set, PERF_SNAPSHOT_RING, fd));
	EXPECT_ERRNO(EOPNOTSUPP, add(set, PERF_SNAPSHOT_TRIGGER, fd));

	EXPECT_EQ(1, get_status(_metadata, set).nr_members);
}

TEST_F(abi, too_many_sets)
{
	int last = create_set();

	for (int i = 1; i < PERF_SNAPSHOT_MAX_PER_EVENT; i++)
		ASSERT_EQ(0, add(create_set(), PERF_SNAPSHOT_RING, self->ring.fd));

	EXPECT_ERRNO(EMLINK, add(last, PERF_SNAPSHOT_RING, self->ring.fd));
	close(self->set);
	EXPECT_EQ(0, add(last, PERF_SNAPSHOT_RING, self->ring.fd));
}

/* A ring that is removed from a frozen set keeps its place until the re-arm. */
TEST_F_TIMEOUT(abi, too_many_rings, 100)
{
	struct perf_event_attr attr = dummy_attr();
	int fd = open_ring(_metadata, &attr, 0, -1, 1).fd;

	ASSERT_EQ(0, freeze(self->set));
	for (int i = 1; i < PERF_SNAPSHOT_MAX_RINGS; i++) {
		ASSERT_EQ(0, add(self->set, PERF_SNAPSHOT_RING, fd));
		ASSERT_EQ(0, drop(self->set, PERF_SNAPSHOT_RING, fd));
	}

	EXPECT_ERRNO(ENOSPC, add(self->set, PERF_SNAPSHOT_RING, fd));
	ASSERT_EQ(0, rearm(self->set, 0));
	EXPECT_EQ(0, add(self->set, PERF_SNAPSHOT_RING, fd));
}

TEST_F(abi, calls_in_the_wrong_state)
{
	struct pollfd pfd = { .fd = self->set, .events = POLLIN };
	struct perf_snapshot_window window;
	struct lseek_sample sample;

	for (int round = 0; round < 2; round++) {
		EXPECT_EQ(0, poll(&pfd, 1, 0));
		EXPECT_ERRNO(EALREADY, rearm(self->set, 0));
		EXPECT_ERRNO(EAGAIN, select_window(self->set, 0, &window));
		EXPECT_ERRNO(EAGAIN, read(self->set, &sample, sizeof(sample)));

		emit(2 * round);
		ASSERT_EQ(0, freeze(self->set));
		EXPECT_EQ(1, poll(&pfd, 1, 0));
		EXPECT_ERRNO(ENODATA, read(self->set, &sample, sizeof(sample)));
		EXPECT_ERRNO(ENOENT, select_window(self->set, 1, &window));

		emit(2 * round + 1);
		EXPECT_ERRNO(EALREADY, freeze(self->set));
		EXPECT_EQ(2 * round, read_samples(_metadata, self->set, 0).newest);
		ASSERT_EQ(0, rearm(self->set, 0));
	}
}

TEST_F(abi, window_describes_the_freeze)
{
	struct perf_snapshot_status status;
	__u64 before, after, head;
	struct samples s;

	emit_range(0, 10 * RING_SAMPLES);
	head = ring_head(&self->ring);
	before = now_ns(CLOCK_MONOTONIC);
	ASSERT_EQ(0, freeze(self->set));
	after = now_ns(CLOCK_MONOTONIC);
	emit_range(0, 2 * RING_SAMPLES);

	s = read_samples(_metadata, self->set, 0);
	EXPECT_EQ(10 * RING_SAMPLES - 1, s.newest);
	EXPECT_EQ(RING_SAMPLES, s.count);
	EXPECT_EQ(self->ring.id, s.window.id);
	EXPECT_EQ(-1, s.window.cpu);
	EXPECT_EQ(0, s.window.flags);
	EXPECT_EQ(head, s.window.head);
	EXPECT_EQ(0, s.window.cut);
	EXPECT_EQ(PERF_SNAPSHOT_CAUSE_IOCTL, s.window.cause.type);
	EXPECT_EQ(0, s.window.cause.id);
	EXPECT_TRUE(before <= s.window.time && s.window.time <= after);

	status = get_status(_metadata, self->set);
	EXPECT_EQ(PERF_SNAPSHOT_FROZEN, status.state);
	EXPECT_EQ(1, status.nr_windows);
	EXPECT_EQ(PERF_SNAPSHOT_CAUSE_IOCTL, status.cause.type);
	EXPECT_TRUE(before <= status.time && status.time <= after);
	EXPECT_EQ(0, status.aux_time);
}

TEST_F(abi, time_is_in_the_rings_clock)
{
	static const clockid_t clocks[] = {
		CLOCK_MONOTONIC_RAW, CLOCK_REALTIME, CLOCK_BOOTTIME, CLOCK_TAI
	};

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		struct perf_event_attr attr = dummy_attr();
		struct perf_snapshot_window window;
		__u64 before;

		attr.use_clockid = 1;
		attr.clockid = clocks[i];
		ASSERT_EQ(0, add(self->set, PERF_SNAPSHOT_RING,
				 open_ring(_metadata, &attr, 0, -1, 1).fd));

		before = now_ns(clocks[i]);
		ASSERT_EQ(0, freeze(self->set));
		ASSERT_EQ(0, select_window(self->set, i + 1, &window));
		EXPECT_LE(before, window.time);
		EXPECT_GE(now_ns(clocks[i]), window.time);
		ASSERT_EQ(0, rearm(self->set, 0));
	}
}

TEST_F(abi, read_gives_whole_records)
{
	struct perf_snapshot_window window;
	struct lseek_sample buf[4];
	const size_t one = sizeof(*buf), count = 10;

	emit_range(0, count);
	ASSERT_EQ(0, freeze(self->set));

	for (size_t size = one; size <= sizeof(buf); size++) {
		ASSERT_EQ(0, select_window(self->set, 0, &window));
		EXPECT_ERRNO(EMSGSIZE, read(self->set, buf, one - 1));
		EXPECT_ERRNO(EFAULT, syscall(SYS_read, self->set, NULL, size));

		for (size_t left = count; left;) {
			size_t n = size / one < left ? size / one : left;

			ASSERT_EQ(n * one, read(self->set, buf, size));
			for (size_t i = 0; i < n; i++)
				ASSERT_TRUE(is_sample(&buf[i], --left));
		}
		ASSERT_EQ(0, read(self->set, buf, size));
	}
}

TEST_F(abi, members_change_while_frozen)
{
	struct perf_event_attr attr = lseek_attr();
	struct ring next = open_ring(_metadata, &attr, 0, -1, 2 * RING_PAGES);

	emit_range(0, 5);
	ASSERT_EQ(0, freeze(self->set));
	ASSERT_EQ(0, add(self->set, PERF_SNAPSHOT_RING, next.fd));
	ASSERT_EQ(0, drop(self->set, PERF_SNAPSHOT_RING, self->ring.fd));
	EXPECT_ERRNO(ENOENT, drop(self->set, PERF_SNAPSHOT_RING, self->ring.fd));

	EXPECT_EQ(1, get_status(_metadata, self->set).nr_windows);
	EXPECT_EQ(self->ring.id, read_samples(_metadata, self->set, 0).window.id);

	ASSERT_EQ(0, rearm(self->set, 0));
	ASSERT_EQ(0, freeze(self->set));
	EXPECT_EQ(1, get_status(_metadata, self->set).nr_windows);
	EXPECT_EQ(next.id, read_samples(_metadata, self->set, 0).window.id);
}

TEST_F(abi, ring_is_unmapped_remapped_and_closed)
{
	struct samples s;

	emit_range(0, 5);
	unmap_ring(&self->ring);
	ASSERT_EQ(0, freeze(self->set));
	s = read_samples(_metadata, self->set, 0);
	EXPECT_EQ(PERF_SNAPSHOT_WINDOW_UNMAPPED, s.window.flags);
	EXPECT_EQ(0, s.count);
	ASSERT_EQ(0, rearm(self->set, 0));

	/* A control page alone is no ring. */
	self->ring = map_ring(_metadata, self->ring.fd, 0, true);
	ASSERT_EQ(0, freeze(self->set));
	s = read_samples(_metadata, self->set, 0);
	EXPECT_EQ(PERF_SNAPSHOT_WINDOW_UNMAPPED, s.window.flags);
	ASSERT_EQ(0, rearm(self->set, 0));
	unmap_ring(&self->ring);

	/* The window keeps its size. The mapping alone keeps the event alive. */
	self->ring = map_ring(_metadata, self->ring.fd, 2 * RING_PAGES, true);
	close(self->ring.fd);
	emit_range(0, 3 * RING_SAMPLES);
	ASSERT_EQ(0, freeze(self->set));
	unmap_ring(&self->ring);

	EXPECT_EQ(0, get_status(_metadata, self->set).nr_members);
	s = read_samples(_metadata, self->set, 0);
	EXPECT_EQ(RING_SAMPLES, s.count);
	EXPECT_EQ(self->ring.size / 2, s.window.cut);

	ASSERT_EQ(0, rearm(self->set, 0));
	ASSERT_EQ(0, freeze(self->set));
	EXPECT_EQ(0, get_status(_metadata, self->set).nr_windows);
}

TEST_F(abi, forged_data_head_does_not_stall_the_freeze)
{
	struct ring writable = map_ring(_metadata, self->ring.fd, RING_PAGES, false);

	emit_range(0, 5);
	writable.page->data_head = 0;
	ASSERT_EQ(0, freeze(self->set));
	EXPECT_EQ(5, read_samples(_metadata, self->set, 0).count);
}

/* The freeze cannot end before a grace period does, so one of the tries sees it. */
TEST_F(abi, rearm_while_freezing)
{
	struct ring writable = map_ring(_metadata, self->ring.fd, RING_PAGES, false);
	struct perf_event_attr attr = trigger_attr();

	ASSERT_EQ(0, add(self->set, PERF_SNAPSHOT_TRIGGER, open_event(_metadata, &attr, 0, -1)));
	emit(0);
	writable.page->data_head = 0;

	do {
		getppid();
	} while (rearm(self->set, 0) == 0);

	EXPECT_EQ(EBUSY, errno);
	wait_frozen(_metadata, self->set);
	EXPECT_EQ(1, read_samples(_metadata, self->set, 0).count);
}

TEST_F(abi, windows_are_charged_like_rings)
{
	struct perf_event_attr attr = dummy_attr();
	size_t big_pages = pages_over_allowance();
	struct ring small, big;
	long base, rings;
	int set;

	if (setresuid(TEST_UID, 0, 0))
		SKIP(return, "cannot change user");

	base = charged_pages(_metadata);
	set = create_set();
	small = open_ring(_metadata, &attr, 0, -1, 1);
	ASSERT_EQ(0, add(set, PERF_SNAPSHOT_RING, small.fd));
	EXPECT_ERRNO(EEXIST, add(set, PERF_SNAPSHOT_RING, small.fd));
	EXPECT_EQ(base + 3, charged_pages(_metadata));

	big = open_ring(_metadata, &attr, 0, -1, big_pages);
	rings = base + 3 + big_pages + 1;
	ASSERT_EQ(0, add(set, PERF_SNAPSHOT_RING, big.fd));
	EXPECT_EQ(rings + big_pages, charged_pages(_metadata));
	ASSERT_EQ(0, drop(set, PERF_SNAPSHOT_RING, big.fd));
	EXPECT_EQ(rings, charged_pages(_metadata));

	/* A window that outlives its ring is charged until the re-arm. */
	ASSERT_EQ(0, add(set, PERF_SNAPSHOT_RING, big.fd));
	ASSERT_EQ(0, freeze(set));
	close_ring(&big);
	EXPECT_EQ(base + 3 + big_pages, charged_pages(_metadata));
	ASSERT_EQ(0, rearm(set, 0));
	EXPECT_EQ(base + 3, charged_pages(_metadata));

	close(set);
	EXPECT_EQ(base + 2, charged_pages(_metadata));
	close_ring(&small);
	EXPECT_EQ(base, charged_pages(_metadata));
}

/* Whether this process's set has a real-time thread, which is named after it. */
static bool has_rt_worker(void)
{
	bool found = false;
	glob_t names = {};

	glob("/proc/[0-9]*/comm", 0, NULL, &names);
	for (size_t i = 0; i < names.gl_pathc; i++)
		found |= read_number(names.gl_pathv[i], "perf_snap/") == getpid();
	globfree(&names);
	return found;
}

TEST_F(abi, unprivileged)
{
	struct perf_event_attr attr = lseek_attr(), trigger = trigger_attr();
	long paranoid = read_number("/proc/sys/kernel/perf_event_paranoid", "");
	size_t pages = pages_over_allowance();
	struct rlimit limit;
	struct ring ring;
	long pinned;
	int set;

	if (paranoid < 0 || paranoid > 2)
		SKIP(return, "perf_event_paranoid allows everything or nothing");

	EXPECT_TRUE(has_rt_worker());
	close(self->set);
	close_ring(&self->ring);

	limit.rlim_max = 2 * (pages + 1) * getpagesize();
	limit.rlim_cur = (pages + 1) * getpagesize();
	if (setrlimit(RLIMIT_MEMLOCK, &limit) || setresuid(TEST_UID, TEST_UID, TEST_UID))
		SKIP(return, "cannot change user");

	set = create_set();
	ASSERT_GE(set, 0);
	EXPECT_FALSE(has_rt_worker());

	/* The ring fits, its window does not, and the attempt leaves no charge. */
	attr.exclude_kernel = 1;
	ring = open_ring(_metadata, &attr, 0, -1, pages);
	pinned = pinned_pages();
	EXPECT_ERRNO(EPERM, add(set, PERF_SNAPSHOT_RING, ring.fd));
	EXPECT_EQ(pinned, pinned_pages());

	limit.rlim_cur = limit.rlim_max;
	ASSERT_EQ(0, setrlimit(RLIMIT_MEMLOCK, &limit));
	ASSERT_EQ(0, add(set, PERF_SNAPSHOT_RING, ring.fd));

	trigger.exclude_kernel = 1;
	ASSERT_EQ(0, add(set, PERF_SNAPSHOT_TRIGGER, open_event(_metadata, &trigger, 0, -1)));
	emit_range(0, 100);
	getppid();
	wait_frozen(_metadata, set);
	EXPECT_EQ(100, read_samples(_metadata, set, 0).count);

	close(set);
	close_ring(&ring);
	EXPECT_EQ(0, pinned_pages());
}

/* Once the burst is spent, each re-arm waits several times as long as its freeze took. */
TEST_F_TIMEOUT(abi, unprivileged_copying_is_bounded, 100)
{
	struct perf_event_attr attr = lseek_attr();
	struct ring ring = open_ring(_metadata, &attr, 0, -1, (1 << 20) / getpagesize());
	int set;

	if (read_number("/proc/sys/kernel/perf_event_paranoid", "") > 2 || seteuid(TEST_UID))
		SKIP(return, "cannot use perf as another user");
	set = create_set();
	ASSERT_EQ(0, seteuid(0));
	ASSERT_EQ(0, add(set, PERF_SNAPSHOT_RING, ring.fd));
	emit_range(0, ring.size / sizeof(struct lseek_sample));

	for (int in_a_row = 0; in_a_row < 10;) {
		__u64 start = now_ns(CLOCK_MONOTONIC), frozen;

		ASSERT_EQ(0, freeze(set));
		frozen = now_ns(CLOCK_MONOTONIC);
		ASSERT_EQ(0, rearm(set, 0));
		in_a_row = now_ns(CLOCK_MONOTONIC) - frozen > frozen - start ? in_a_row + 1 : 0;
	}
}

#ifdef __x86_64__
#define NR_IA32_GETPID	20
#define NR_IA32_IOCTL	54

/* This entry makes the kernel treat the caller as a 32-bit program. */
static int syscall32(long nr, long a, long b, void *c)
{
	asm volatile("int $0x80" : "+a"(nr) : "b"(a), "c"(b), "d"(c)
		     : "memory", "r8", "r9", "r10", "r11");
	return nr;
}

TEST_F(abi, caller_is_32_bit)
{
	struct {
		struct perf_snapshot_member member;
		struct perf_snapshot_status status;
		struct perf_snapshot_window window;
		struct perf_snapshot_rearm rearm;
		struct lseek_sample sample;
	} *low = mmap(NULL, sizeof(*low), PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
	pid_t probe = fork();
	int set;

	if (!probe)
		_exit(syscall32(NR_IA32_GETPID, 0, 0, NULL) != getpid());
	if (!exited_cleanly(probe))
		SKIP(return, "the kernel has no 32-bit emulation");

	ASSERT_NE(MAP_FAILED, low);
	low->member.size = sizeof(low->member);
	low->member.type = PERF_SNAPSHOT_RING;
	low->member.fd = self->ring.fd;
	low->status.size = sizeof(low->status);
	low->window.size = sizeof(low->window);
	low->rearm.size = sizeof(low->rearm);
	emit(7);

	set = syscall32(NR_IA32_IOCTL, self->ring.fd, PERF_EVENT_IOC_SNAPSHOT_CREATE, NULL);
	ASSERT_GE(set, 0);
	ASSERT_EQ(0, syscall32(NR_IA32_IOCTL, set, PERF_SNAPSHOT_IOC_ADD, &low->member));
	ASSERT_EQ(0, syscall32(NR_IA32_IOCTL, set, PERF_SNAPSHOT_IOC_FREEZE, NULL));
	ASSERT_EQ(0, syscall32(NR_IA32_IOCTL, set, PERF_SNAPSHOT_IOC_STATUS, &low->status));
	EXPECT_EQ(1, low->status.nr_windows);
	ASSERT_EQ(0, syscall32(NR_IA32_IOCTL, set, PERF_SNAPSHOT_IOC_WINDOW, &low->window));
	EXPECT_EQ(self->ring.id, low->window.id);
	ASSERT_EQ(sizeof(low->sample), syscall(SYS_read, set, &low->sample, sizeof(low->sample)));
	EXPECT_TRUE(is_sample(&low->sample, 7));
	EXPECT_EQ(0, syscall32(NR_IA32_IOCTL, set, PERF_SNAPSHOT_IOC_REARM, &low->rearm));
	EXPECT_EQ(0, syscall32(NR_IA32_IOCTL, set, PERF_SNAPSHOT_IOC_REMOVE, &low->member));
}
#endif

/* The value of a line of fdinfo, until the next call; "" if there is none. */
static const char *fd_field(int fd, const char *name)
{
	static char line[1024];
	const char *value = "";
	char path[64];
	FILE *file;

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);
	file = fopen(path, "r");
	while (file && !*value && fgets(line, sizeof(line), file)) {
		if (!strcmp(strtok(line, ":"), name))
			value = strtok(NULL, "\t\n");
	}
	if (file)
		fclose(file);
	return value;
}

TEST_F(abi, fdinfo_has_the_attr)
{
	struct perf_event_attr shown, attr = dummy_attr();
	const char *hex;
	int fd;

	/* The kernel forwards this one to a PMU of another type. */
	attr.config = PERF_COUNT_SW_CPU_CLOCK;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN;
	attr.sample_max_stack = 9;
	fd = open_event(_metadata, &attr, 0, sched_getcpu());

	hex = fd_field(fd, "perf_attr");
	ASSERT_EQ(2 * sizeof(shown), strlen(hex));
	for (size_t i = 0; i < sizeof(shown); i++)
		((__u8 *)&shown)[i] = strtoul((char[]){ hex[2 * i], hex[2 * i + 1], 0 }, NULL, 16);
	EXPECT_EQ(0, memcmp(&attr, &shown, sizeof(attr)));

	EXPECT_EQ(event_id(fd), atoll(fd_field(fd, "perf_id")));
	EXPECT_EQ(getpid(), atoi(fd_field(fd, "perf_tid")));
	EXPECT_STREQ("", fd_field(fd, "perf_ring_id"));
}

TEST_F(abi, fdinfo_has_the_size_of_an_older_attr)
{
	struct perf_event_attr attr = dummy_attr();

	for (attr.size = PERF_ATTR_SIZE_VER7; attr.size <= PERF_ATTR_SIZE_VER8; attr.size += 8) {
		int fd = open_event(_metadata, &attr, 0, -1);

		EXPECT_EQ(2 * PERF_ATTR_SIZE_VER8, strlen(fd_field(fd, "perf_attr")));
	}
}

TEST_F(abi, fdinfo_tells_rings_apart)
{
	struct perf_event_attr attr = lseek_attr();
	int cpu = sched_getcpu(), fd = self->ring.fd;
	int redirected = open_event(_metadata, &attr, 0, -1), other;
	long long ring_id = atoll(fd_field(fd, "perf_ring_id"));

	EXPECT_NE(0, ring_id);
	EXPECT_STREQ("-1", fd_field(fd, "perf_cpu"));
	EXPECT_EQ(self->ring.size, atol(fd_field(fd, "perf_ring_size")));
	EXPECT_STREQ("backward", fd_field(fd, "perf_ring_direction"));
	EXPECT_STREQ("overwrite", fd_field(fd, "perf_ring_mode"));
	EXPECT_STREQ("1", fd_field(fd, "perf_ring_mapped"));
	EXPECT_STREQ("", fd_field(fd, "perf_aux_size"));

	ASSERT_EQ(0, ioctl(redirected, PERF_EVENT_IOC_SET_OUTPUT, fd));
	EXPECT_EQ(ring_id, atoll(fd_field(redirected, "perf_ring_id")));
	EXPECT_STREQ("0", fd_field(redirected, "perf_ring_mapped"));

	attr.write_backward = 0;
	other = open_ring(_metadata, &attr, -1, cpu, 1).fd;
	EXPECT_NE(ring_id, atoll(fd_field(other, "perf_ring_id")));
	EXPECT_EQ(cpu, atoi(fd_field(other, "perf_cpu")));
	EXPECT_STREQ("-1", fd_field(other, "perf_tid"));
	EXPECT_STREQ("forward", fd_field(other, "perf_ring_direction"));
	EXPECT_STREQ("stream", fd_field(other, "perf_ring_mode"));
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0
/*
 * The AUX area, driven by the test trace unit (CONFIG_PERF_AUX_TEST_UNIT).
 *
 * A task feeds its own event by writing to the unit's debugfs file. Each byte
 * of the stream is a function of its position, so any loss or shift shows.
 */
#define _GNU_SOURCE

#include <fcntl.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../kselftest_harness.h"

#define SYSFS		"/sys/bus/event_source/devices"
#define DEBUGFS		"/sys/kernel/debug"
#define RING_PAGES	64
#define AUX_PAGES	4
#define LAPS		100
#define SEED		1
#define BTS_RECORD_SIZE	24
#define SAMPLE_SIZE	512

struct unit {
	struct __test_metadata *metadata;
	/* What open_area() opens; a test may change these first. */
	struct perf_event_attr attr;
	pid_t pid;
	struct perf_event_mmap_page *page;
	unsigned char *area;
	size_t page_size, record_size;
	/* The area's size, and how much of it whole records can fill. */
	size_t size, usable;
	/* How much of the stream the unit has taken, and the reader has seen. */
	__u64 fed, seen;
	cpu_set_t cpus;
	int fd, feed_fd;
};

/* What the PERF_RECORD_AUX records add up to. */
struct summary {
	__u64 end, flags;
	unsigned int aux_records, starts;
};

FIXTURE(aux) {
	struct unit unit;
};

FIXTURE_VARIANT(aux) {
	const char *name, *alias;
	size_t record_size;
	bool pause_and_sample;
};

FIXTURE_VARIANT_ADD(aux, pt) {
	.name = "aux_test_pt",
	.alias = "intel_pt",
	.record_size = 1,
	.pause_and_sample = true,
};

FIXTURE_VARIANT_ADD(aux, bts) {
	.name = "aux_test_bts",
	.alias = "intel_bts",
	.record_size = BTS_RECORD_SIZE,
};

/* Never zero, which is what padding and an unused area hold. */
static unsigned char stream_byte(__u64 pos)
{
	__u64 x = (pos + SEED) * 0x9e3779b97f4a7c15ULL;

	return 1 + (x ^ x >> 29) % 255;
}

static int pmu_type(const char *name)
{
	char path[128];
	int type = -1;
	FILE *file;

	snprintf(path, sizeof(path), SYSFS "/%s/type", name);
	file = fopen(path, "r");
	if (!file)
		return -1;
	if (fscanf(file, "%d", &type) != 1)
		type = -1;
	fclose(file);
	return type;
}

static int open_file(const char *unit, const char *name, int flags)
{
	char path[128];

	snprintf(path, sizeof(path), DEBUGFS "/%s/%s", unit, name);
	return open(path, flags);
}

static int open_event(struct perf_event_attr *attr, pid_t pid, int cpu, int group)
{
	return syscall(SYS_perf_event_open, attr, pid, cpu, group, 0);
}

/* An area that is mapped read-only has no aux_tail, and is overwritten. */
static void open_area(struct unit *u, int cpu, bool overwrite)
{
	struct __test_metadata *_metadata = u->metadata;
	size_t ring_size = (1 + RING_PAGES) * u->page_size;

	u->fd = open_event(&u->attr, u->pid, cpu, -1);
	ASSERT_GE(u->fd, 0);
	u->page = mmap(NULL, ring_size, PROT_READ | PROT_WRITE, MAP_SHARED, u->fd, 0);
	ASSERT_NE(MAP_FAILED, u->page);

	u->page->aux_offset = ring_size;
	u->page->aux_size = u->size;
	u->area = mmap(NULL, u->size, PROT_READ | (overwrite ? 0 : PROT_WRITE), MAP_SHARED,
		       u->fd, ring_size);
	ASSERT_NE(MAP_FAILED, u->area);
}

static void close_area(struct unit *u)
{
	munmap(u->area, u->size);
	munmap(u->page, (1 + RING_PAGES) * u->page_size);
	close(u->fd);
}

static void set_enabled(struct unit *u, bool on)
{
	struct __test_metadata *_metadata = u->metadata;

	ASSERT_EQ(0, ioctl(u->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0));
}

/* Offer the next @len bytes of the stream; return what was taken, or -errno. */
static ssize_t offer(struct unit *u, size_t len)
{
	unsigned char *data = malloc(len);
	ssize_t ret;

	if (!data)
		return -ENOMEM;
	for (size_t i = 0; i < len; i++)
		data[i] = stream_byte(u->fed + i);

	ret = write(u->feed_fd, data, len);
	if (ret < 0)
		ret = -errno;
	else
		u->fed += ret;
	free(data);
	return ret;
}

/* Feed the whole records that fit in @len bytes. */
static void feed(struct unit *u, size_t len)
{
	struct __test_metadata *_metadata = u->metadata;

	len -= len % u->record_size;
	while (len) {
		ssize_t ret = offer(u, len);

		ASSERT_GT(ret, 0);
		len -= ret;
	}
}

static __u64 aux_head(struct unit *u)
{
	return __atomic_load_n(&u->page->aux_head, __ATOMIC_ACQUIRE);
}

/* Check and release all that a streaming area has published. */
static void consume(struct unit *u)
{
	struct __test_metadata *_metadata = u->metadata;
	__u64 head = aux_head(u);

	for (__u64 pos = u->page->aux_tail; pos < head; pos++) {
		size_t offset = pos % u->size;
		unsigned char expected = offset < u->usable ? stream_byte(u->seen++) : 0;

		ASSERT_EQ(expected, u->area[offset]);
	}
	__atomic_store_n(&u->page->aux_tail, head, __ATOMIC_RELEASE);
}

/* Check that a stopped overwrite area holds the end of the stream. */
static void expect_tail(struct unit *u)
{
	struct __test_metadata *_metadata = u->metadata;
	__u64 pos = u->fed > u->usable ? u->fed - u->usable : 0;

	ASSERT_LT(aux_head(u), u->size);
	ASSERT_EQ(u->fed % u->usable, aux_head(u) % u->usable);
	for (; pos < u->fed; pos++)
		ASSERT_EQ(stream_byte(pos), u->area[pos % u->usable]);
	for (pos = u->fed < u->usable ? u->fed : u->usable; pos < u->size; pos++)
		ASSERT_EQ(0, u->area[pos]);
}

/* The ring is large enough for no test to wrap it. */
static struct perf_event_header *next_record(struct unit *u, __u64 *pos)
{
	struct perf_event_header *header = (void *)u->page + u->page->data_offset + *pos;

	if (*pos >= __atomic_load_n(&u->page->data_head, __ATOMIC_ACQUIRE))
		return NULL;
	*pos += header->size;
	return header;
}

static struct summary summarize(struct unit *u)
{
	struct __test_metadata *_metadata = u->metadata;
	struct perf_event_header *header;
	struct summary sum = {};
	__u64 pos = 0;

	while ((header = next_record(u, &pos))) {
		const struct { __u64 offset, size, flags; } *aux = (void *)(header + 1);

		sum.starts += header->type == PERF_RECORD_ITRACE_START;
		if (header->type != PERF_RECORD_AUX)
			continue;
		if (!(aux->flags & PERF_AUX_FLAG_OVERWRITE))
			ASSERT_EQ(sum.end, aux->offset);
		sum.end = aux->offset + aux->size;
		sum.flags |= aux->flags;
		sum.aux_records++;
	}
	return sum;
}

static bool woken(struct unit *u, int timeout_ms)
{
	struct pollfd pfd = { .fd = u->fd, .events = POLLIN };

	return poll(&pfd, 1, timeout_ms) == 1 && pfd.revents & POLLIN;
}

/* A member of the unit's group that overflows on each page fault. */
static struct perf_event_attr fault_attr(void)
{
	return (struct perf_event_attr) {
		.size		= sizeof(struct perf_event_attr),
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period	= 1,
		.disabled	= 1,
		.exclude_kernel	= 1,
	};
}

/* Make such an event overflow, at least once. */
static void fire(struct unit *u, int fd)
{
	struct __test_metadata *_metadata = u->metadata;
	char *page = mmap(NULL, u->page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	ASSERT_NE(MAP_FAILED, page);
	/* A member from another PMU starts only when its group next does. */
	set_enabled(u, false);
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));
	set_enabled(u, true);
	ASSERT_EQ(0, __atomic_load_n(page, __ATOMIC_RELAXED));
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_DISABLE, 0));
	munmap(page, u->page_size);
}

static int run_on(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return sched_setaffinity(0, sizeof(set), &set);
}

/* The next CPU after @cpu that the test may use, going round. */
static int next_cpu(struct unit *u, int cpu)
{
	do {
		cpu = (cpu + 1) % CPU_SETSIZE;
	} while (!CPU_ISSET(cpu, &u->cpus));
	return cpu;
}

FIXTURE_SETUP(aux)
{
	struct unit *u = &self->unit;
	int type = pmu_type(variant->name);

	if (type < 0)
		SKIP(return, "the kernel lacks CONFIG_PERF_AUX_TEST_UNIT");
	u->feed_fd = open_file(variant->name, "feed", O_WRONLY);
	if (u->feed_fd < 0)
		SKIP(return, "needs root, and debugfs at " DEBUGFS);

	u->metadata = _metadata;
	u->attr.size = sizeof(u->attr);
	u->attr.type = type;
	u->attr.disabled = 1;
	u->fd = -1;
	u->page_size = sysconf(_SC_PAGESIZE);
	u->record_size = variant->record_size;
	u->size = AUX_PAGES * u->page_size;
	u->usable = u->size - u->size % u->record_size;
	ASSERT_EQ(0, sched_getaffinity(0, sizeof(u->cpus), &u->cpus));
	srand(SEED);
}

FIXTURE_TEARDOWN(aux)
{
	if (self->unit.fd >= 0)
		close_area(&self->unit);
	close(self->unit.feed_fd);
}

TEST_F(aux, feed_needs_a_running_event)
{
	struct unit *u = &self->unit;

	ASSERT_EQ(-ENXIO, offer(u, u->record_size));
	open_area(u, -1, false);
	ASSERT_EQ(-ENXIO, offer(u, u->record_size));

	set_enabled(u, true);
	ASSERT_EQ(u->record_size, offer(u, u->record_size));
	ASSERT_EQ(-1, write(u->feed_fd, (void *)1, u->record_size));
	ASSERT_EQ(EFAULT, errno);
	if (u->record_size > 1)
		ASSERT_EQ(-EINVAL, offer(u, u->record_size + 1));

	ASSERT_EQ(0, munmap(u->area, u->size));
	u->area = NULL;
	ASSERT_EQ(-ENXIO, offer(u, u->record_size));
}

TEST_F(aux, redirected_event_maps_the_area)
{
	struct perf_event_attr dummy = {
		.type = PERF_TYPE_SOFTWARE, .size = sizeof(dummy), .config = PERF_COUNT_SW_DUMMY,
	};
	struct unit *u = &self->unit;
	size_t ring_size = (1 + RING_PAGES) * u->page_size;
	int owner = open_event(&dummy, 0, -1, -1);

	u->page = mmap(NULL, ring_size, PROT_READ | PROT_WRITE, MAP_SHARED, owner, 0);
	ASSERT_NE(MAP_FAILED, u->page);
	u->fd = open_event(&u->attr, 0, -1, -1);
	ASSERT_EQ(0, ioctl(u->fd, PERF_EVENT_IOC_SET_OUTPUT, owner));
	close(owner);

	u->page->aux_offset = ring_size;
	u->page->aux_size = u->size;
	u->area = mmap(NULL, u->size, PROT_READ | PROT_WRITE, MAP_SHARED, u->fd, ring_size);
	ASSERT_NE(MAP_FAILED, u->area);
	set_enabled(u, true);
	ASSERT_EQ(u->record_size, offer(u, u->record_size));
}

TEST_F(aux, streaming_loses_nothing)
{
	struct unit *u = &self->unit;
	struct summary sum;
	int cpu = -1;

	open_area(u, -1, false);
	set_enabled(u, true);
	while (u->fed < LAPS * u->size) {
		feed(u, rand() % (u->size / 8));
		if (woken(u, 0))
			consume(u);
		if (!(rand() % 16)) {
			cpu = next_cpu(u, cpu);
			ASSERT_EQ(0, run_on(cpu));
		}
	}
	set_enabled(u, false);
	consume(u);
	ASSERT_EQ(u->fed, u->seen);

	sum = summarize(u);
	ASSERT_EQ(aux_head(u), sum.end);
	ASSERT_EQ(0, sum.flags);
	ASSERT_EQ(1, sum.starts);
}

TEST_F(aux, watermark_wakes_the_reader)
{
	struct unit *u = &self->unit;

	u->attr.aux_watermark = u->size / 4;
	open_area(u, -1, false);
	set_enabled(u, true);

	feed(u, u->attr.aux_watermark - 1);
	ASSERT_FALSE(woken(u, 0));

	feed(u, u->record_size);
	ASSERT_EQ(u->fed, aux_head(u));
	ASSERT_TRUE(woken(u, 0));
	consume(u);
	ASSERT_EQ(0, summarize(u).flags);
}

TEST_F(aux, stalled_reader_sees_truncation)
{
	struct unit *u = &self->unit;
	size_t len = 100 * u->record_size;

	open_area(u, -1, false);
	set_enabled(u, true);
	while (offer(u, len) == len)
		ASSERT_LT(u->fed, u->size);

	/* The core keeps one byte free. */
	ASSERT_EQ((u->size - 1) / u->record_size * u->record_size, u->fed);
	ASSERT_LT(offer(u, len), 0);
	ASSERT_TRUE(woken(u, 0));
	ASSERT_EQ(PERF_AUX_FLAG_TRUNCATED, summarize(u).flags);

	set_enabled(u, false);
	consume(u);
	ASSERT_EQ(u->fed, u->seen);

	/* With room again, the stream goes on where it was cut. */
	set_enabled(u, true);
	feed(u, u->size / 2);
	set_enabled(u, false);
	consume(u);
	ASSERT_EQ(u->fed, u->seen);
}

TEST_F(aux, overwrite_keeps_the_newest)
{
	struct unit *u = &self->unit;

	open_area(u, -1, true);
	expect_tail(u);

	for (size_t len = u->size / 3; u->fed < 20 * u->size; len = rand() % (2 * u->size)) {
		set_enabled(u, true);
		feed(u, len);
		set_enabled(u, false);
		expect_tail(u);
	}
	ASSERT_FALSE(woken(u, 0));
	ASSERT_EQ(PERF_AUX_FLAG_OVERWRITE, summarize(u).flags);
}

/* A per-CPU event is not stopped by a context switch, as a task's would be. */
TEST_F(aux, overwrite_publishes_only_on_stop)
{
	struct unit *u = &self->unit;
	int cpu = next_cpu(u, -1), fd;

	ASSERT_EQ(0, run_on(cpu));
	u->pid = -1;
	open_area(u, cpu, true);
	set_enabled(u, true);
	feed(u, 3 * u->size / 2);
	ASSERT_EQ(0, aux_head(u));
	ASSERT_EQ(0, summarize(u).aux_records);

	/* The unit is exclusive. */
	fd = open_event(&u->attr, -1, cpu, -1);
	ASSERT_EQ(-1, fd);
	ASSERT_EQ(EBUSY, errno);

	set_enabled(u, false);
	expect_tail(u);
	ASSERT_EQ(1, summarize(u).aux_records);
}

TEST_F(aux, children_write_to_their_cpu_area)
{
	struct unit *u = &self->unit, other;
	struct unit *units[] = { u, &other };
	int cpus[2], status;

	cpus[0] = next_cpu(u, -1);
	cpus[1] = next_cpu(u, cpus[0]);
	if (cpus[0] == cpus[1])
		SKIP(return, "needs two CPUs");

	u->attr.inherit = 1;
	other = *u;
	for (int i = 0; i < 2; i++) {
		open_area(units[i], cpus[i], true);
		set_enabled(units[i], true);
	}

	for (int i = 0; i < 8; i++) {
		size_t len = (1 + rand() % (u->size / u->record_size)) * u->record_size;
		pid_t child = fork();

		ASSERT_GE(child, 0);
		if (!child) {
			ASSERT_EQ(0, run_on(cpus[i % 2]));
			feed(units[i % 2], len);
			_exit(0);
		}
		ASSERT_EQ(child, waitpid(child, &status, 0));
		ASSERT_EQ(0, status);
		units[i % 2]->fed += len;
	}

	for (int i = 0; i < 2; i++) {
		set_enabled(units[i], false);
		expect_tail(units[i]);
	}
	close_area(&other);
}

TEST_F(aux, pause_and_resume)
{
	struct perf_event_attr pause = fault_attr(), resume = fault_attr();
	struct unit *u = &self->unit;
	int pause_fd, resume_fd;

	pause.aux_pause = 1;
	resume.aux_resume = 1;
	if (!variant->pause_and_sample) {
		open_area(u, -1, true);
		ASSERT_EQ(-1, open_event(&pause, 0, -1, u->fd));
		ASSERT_EQ(EINVAL, errno);
		u->attr.aux_start_paused = 1;
		ASSERT_EQ(-1, open_event(&u->attr, 0, -1, -1));
		ASSERT_EQ(EOPNOTSUPP, errno);
		return;
	}

	u->attr.aux_start_paused = 1;
	open_area(u, -1, true);
	pause_fd = open_event(&pause, 0, -1, u->fd);
	ASSERT_GE(pause_fd, 0);
	resume_fd = open_event(&resume, 0, -1, u->fd);
	ASSERT_GE(resume_fd, 0);
	set_enabled(u, true);

	for (int i = 0; i < 5; i++) {
		ASSERT_EQ(-ENXIO, offer(u, 1));
		fire(u, resume_fd);
		feed(u, rand() % u->size);
		fire(u, pause_fd);
		ASSERT_EQ(-ENXIO, offer(u, 1));

		/* A pause outlasts a stop and a start. */
		set_enabled(u, false);
		expect_tail(u);
		set_enabled(u, true);
	}
	close(pause_fd);
	close(resume_fd);
}

TEST_F(aux, samples_hold_the_newest_bytes)
{
	struct perf_event_attr attr = fault_attr();
	struct unit *u = &self->unit;
	__u64 pos = 0;
	int fd;

	attr.sample_type = PERF_SAMPLE_AUX;
	attr.aux_sample_size = SAMPLE_SIZE;
	open_area(u, -1, true);
	fd = open_event(&attr, 0, -1, u->fd);
	if (!variant->pause_and_sample) {
		ASSERT_EQ(-1, fd);
		ASSERT_EQ(EINVAL, errno);
		return;
	}
	ASSERT_GE(fd, 0);
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, u->fd));
	set_enabled(u, true);

	/* The first sample reaches back before the stream, the second across the wrap. */
	for (int i = 0; i < 10; i++) {
		struct perf_event_header *header;
		unsigned int samples = 0;

		feed(u, i == 0 ? SAMPLE_SIZE / 2 : i == 1 ? u->size : rand() % u->size);
		fire(u, fd);

		while ((header = next_record(u, &pos))) {
			const struct { __u64 size; __u8 data[]; } *aux = (void *)(header + 1);

			if (header->type != PERF_RECORD_SAMPLE)
				continue;
			ASSERT_EQ(SAMPLE_SIZE, aux->size);
			for (__u64 back = 1; back <= SAMPLE_SIZE; back++)
				ASSERT_EQ(back > u->fed ? 0 : stream_byte(u->fed - back),
					  aux->data[SAMPLE_SIZE - back]);
			samples++;
		}
		ASSERT_GT(samples, 0);
	}
	close(fd);
}

TEST_F(aux, alias_lasts_while_claimed)
{
	struct unit *u = &self->unit;
	int type = pmu_type(variant->alias);
	int first, second;

	if (type == u->attr.type)
		SKIP(return, "another test has claimed %s", variant->alias);

	first = open_file(variant->name, "claim", O_RDONLY);
	if (type >= 0) {
		ASSERT_EQ(-1, first);
		ASSERT_EQ(EEXIST, errno);
		return;
	}
	ASSERT_GE(first, 0);
	second = open_file(variant->name, "claim", O_RDONLY);
	ASSERT_GE(second, 0);
	close(first);
	ASSERT_EQ(u->attr.type, pmu_type(variant->alias));

	/* Events outlive the name. */
	open_area(u, -1, true);
	set_enabled(u, true);
	close(second);
	ASSERT_EQ(-1, pmu_type(variant->alias));
	feed(u, u->size / 2);
	set_enabled(u, false);
	expect_tail(u);
}

TEST_HARNESS_MAIN

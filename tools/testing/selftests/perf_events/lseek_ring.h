/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rings of numbered samples. lseek() on a closed descriptor does nothing, but
 * its tracepoint records the offset, so a lost, repeated or torn sample shows.
 */
#ifndef LSEEK_RING_H
#define LSEEK_RING_H

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../kselftest_harness.h"

#define NO_TRACEFS	"the tracepoints in /sys/kernel/tracing cannot be read"

/* A sample of an event from tracepoint_attr("syscalls/sys_enter_lseek"). */
#pragma pack(push, 4)
struct lseek_sample {
	struct perf_event_header header;
	__u32 pid, tid;
	__u64 time;
	__u32 raw_size;
	__u16 common_type;
	__u8 common_flags, common_preempt_count;
	__s32 common_pid;
	__s32 syscall_nr;
	__u8 hole[sizeof(long) - sizeof(int)];
	unsigned long fd, seq, check;
	__u32 padding;
};

#pragma pack(pop)

_Static_assert(sizeof(struct lseek_sample) % sizeof(__u64) == 0, "a record is whole words");

struct ring {
	int fd;
	__u64 id;
	struct perf_event_mmap_page *page;
	size_t size;
};

/* Expect a system call to fail with this errno. */
#define EXPECT_ERRNO(err, call)	({ int __err = (call) < 0 ? errno : 0; EXPECT_EQ(err, __err); })

static inline __u64 now_ns(clockid_t clock)
{
	struct timespec ts;

	clock_gettime(clock, &ts);
	return ts.tv_sec * 1000000000ULL + ts.tv_nsec;
}

/* The number after @key, which starts a line of the file; or -1. */
static inline long read_number(const char *path, const char *key)
{
	FILE *file = fopen(path, "r");
	long value = -1;
	char line[256];

	while (file && fgets(line, sizeof(line), file)) {
		if (!strncmp(line, key, strlen(key)))
			value = strtol(line + strlen(key), NULL, 10);
	}
	if (file)
		fclose(file);
	return value;
}

static inline int tracepoint_id(const char *name)
{
	char path[128];

	snprintf(path, sizeof(path), "/sys/kernel/tracing/events/%s/id", name);
	return read_number(path, "");
}

static inline bool have_tracefs(void)
{
	return tracepoint_id("syscalls/sys_enter_lseek") >= 0;
}

static inline struct perf_event_attr tracepoint_attr(const char *name)
{
	return (struct perf_event_attr){
		.size		= sizeof(struct perf_event_attr),
		.type		= PERF_TYPE_TRACEPOINT,
		.config		= tracepoint_id(name),
		.sample_period	= 1,
		.sample_type	= PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW,
		.use_clockid	= 1,
		.clockid	= CLOCK_MONOTONIC,
	};
}

static inline int open_event(struct __test_metadata *_metadata,
			     const struct perf_event_attr *attr, pid_t pid, int cpu)
{
	int fd = syscall(SYS_perf_event_open, attr, pid, cpu, -1, 0);

	ASSERT_GE(fd, 0)
		TH_LOG("perf_event_open: %s", strerror(errno));
	return fd;
}

static inline __u64 event_id(int fd)
{
	__u64 id = 0;

	ioctl(fd, PERF_EVENT_IOC_ID, &id);
	return id;
}

/* A backward ring is mapped read-only, and so is overwritten. */
static inline struct ring map_ring(struct __test_metadata *_metadata, int fd, size_t pages,
				   bool backward)
{
	struct ring ring = { .fd = fd, .id = event_id(fd), .size = pages * getpagesize() };

	ring.page = mmap(NULL, ring.size + getpagesize(), PROT_READ | (backward ? 0 : PROT_WRITE),
			 MAP_SHARED, fd, 0);
	ASSERT_NE(MAP_FAILED, ring.page);
	return ring;
}

static inline struct ring open_ring(struct __test_metadata *_metadata,
				    const struct perf_event_attr *attr, pid_t pid, int cpu,
				    size_t pages)
{
	return map_ring(_metadata, open_event(_metadata, attr, pid, cpu), pages,
			attr->write_backward);
}

static inline void unmap_ring(const struct ring *ring)
{
	munmap(ring->page, ring->size + getpagesize());
}

static inline void close_ring(const struct ring *ring)
{
	unmap_ring(ring);
	close(ring->fd);
}

static inline __u64 ring_head(const struct ring *ring)
{
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

static inline void emit(unsigned long seq)
{
	syscall(SYS_lseek, -1L, seq, ~seq);
}

/* Emit the numbers from @first up to, but not including, @end. */
static inline void emit_range(unsigned long first, unsigned long end)
{
	while (first < end)
		emit(first++);
}

static inline bool is_sample(const struct lseek_sample *sample, unsigned long seq)
{
	return sample->header.type == PERF_RECORD_SAMPLE &&
	       sample->header.size == sizeof(*sample) && sample->syscall_nr == SYS_lseek &&
	       sample->seq == seq && sample->check == ~seq;
}

static inline int pin_to(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	return sched_setaffinity(0, sizeof(cpus), &cpus);
}

static inline bool exited_cleanly(pid_t pid)
{
	int status;

	return waitpid(pid, &status, 0) == pid && status == 0;
}

#endif /* LSEEK_RING_H */

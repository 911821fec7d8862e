/* SPDX-License-Identifier: GPL-2.0 */
/* The ioctls of a snapshot set, as the tests use them. */
#ifndef SNAPSHOT_SET_H
#define SNAPSHOT_SET_H

#include <dirent.h>
#include <linux/perf_snapshot.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>

#include "lseek_ring.h"

#define RING_PAGES	4

/* Needs no privilege, and records nothing. */
static inline struct perf_event_attr dummy_attr(void)
{
	return (struct perf_event_attr){
		.size		= sizeof(struct perf_event_attr),
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_DUMMY,
		.sample_period	= 1,
		.exclude_kernel	= 1,
		.disabled	= 1,
		.write_backward	= 1,
	};
}

static inline struct perf_event_attr lseek_attr(void)
{
	struct perf_event_attr attr = tracepoint_attr("syscalls/sys_enter_lseek");

	attr.write_backward = 1;
	return attr;
}

/* A trigger that getppid() pulls. */
static inline struct perf_event_attr trigger_attr(void)
{
	return tracepoint_attr("syscalls/sys_enter_getppid");
}

static inline int create_set(void)
{
	struct perf_event_attr attr = dummy_attr();
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	int set = ioctl(fd, PERF_EVENT_IOC_SNAPSHOT_CREATE, 0);
	int err = errno;

	close(fd);
	errno = err;
	return set;
}

/* For FIXTURE_SETUP(): create a set, or mark the test as skipped and return -1. */
static inline int create_set_or_skip(struct __test_metadata *_metadata)
{
	int set;

	if (!have_tracefs())
		SKIP(return -1, NO_TRACEFS);

	set = create_set();
	if (set < 0 && errno == ENOTTY)
		SKIP(return -1, "the kernel lacks CONFIG_PERF_SNAPSHOT");
	ASSERT_GE(set, 0);
	return set;
}

static inline int member_ioctl(int set, unsigned long cmd, __u32 type, int fd, __u32 flags)
{
	struct perf_snapshot_member member = { sizeof(member), type, fd, flags };

	return ioctl(set, cmd, &member);
}

static inline int add(int set, __u32 type, int fd)
{
	return member_ioctl(set, PERF_SNAPSHOT_IOC_ADD, type, fd, 0);
}

static inline int drop(int set, __u32 type, int fd)
{
	return member_ioctl(set, PERF_SNAPSHOT_IOC_REMOVE, type, fd, 0);
}

static inline int freeze(int set)
{
	return ioctl(set, PERF_SNAPSHOT_IOC_FREEZE, 0);
}

static inline int rearm(int set, __u64 holdoff_ns)
{
	struct perf_snapshot_rearm arg = { .size = sizeof(arg), .holdoff_ns = holdoff_ns };

	return ioctl(set, PERF_SNAPSHOT_IOC_REARM, &arg);
}

static inline int mute(int set, int fd, __u64 holdoff_ns)
{
	struct perf_snapshot_mute arg = { sizeof(arg), fd, holdoff_ns };

	return ioctl(set, PERF_SNAPSHOT_IOC_MUTE, &arg);
}

static inline int select_window(int set, __u32 index, struct perf_snapshot_window *window)
{
	*window = (struct perf_snapshot_window){ .size = sizeof(*window), .index = index };
	return ioctl(set, PERF_SNAPSHOT_IOC_WINDOW, window);
}

static inline struct perf_snapshot_status get_status(struct __test_metadata *_metadata, int set)
{
	struct perf_snapshot_status status = { .size = sizeof(status) };

	ASSERT_EQ(0, ioctl(set, PERF_SNAPSHOT_IOC_STATUS, &status));
	return status;
}

static inline void wait_frozen(struct __test_metadata *_metadata, int set)
{
	struct pollfd pfd = { .fd = set, .events = POLLIN };

	ASSERT_EQ(1, poll(&pfd, 1, -1));
	ASSERT_EQ(POLLIN, pfd.revents);
}

/* Tie the kernel threads of that name to @cpu. Returns how many there are. */
static inline int pin_workers(const char *name, int cpu)
{
	char path[64], comm[32];
	struct dirent *entry;
	DIR *proc = opendir("/proc");
	cpu_set_t cpus;
	int nr = 0;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	while ((entry = readdir(proc))) {
		FILE *file;

		snprintf(path, sizeof(path), "/proc/%d/comm", atoi(entry->d_name));
		file = fopen(path, "r");
		if (file && fgets(comm, sizeof(comm), file) && !strncmp(comm, name, strlen(name)))
			nr += !sched_setaffinity(atoi(entry->d_name), sizeof(cpus), &cpus);
		if (file)
			fclose(file);
	}
	closedir(proc);
	return nr;
}

/* Returns once a child keeps all workers from @cpu. It ends with the caller. */
static inline void hog_cpu(struct __test_metadata *_metadata, int cpu)
{
	int ready[2];
	char byte;

	ASSERT_EQ(0, pipe(ready));
	if (!fork()) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (pin_to(cpu) || sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 50 }) ||
		    write(ready[1], "", 1) < 0)
			_exit(1);
		for (;;)
			;
	}
	close(ready[1]);
	ASSERT_EQ(1, read(ready[0], &byte, 1));
}

/* Its "online" file, or -1 if the CPU cannot be taken offline. */
static inline int open_online(int cpu)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	return sysconf(_SC_NPROCESSORS_CONF) < 2 ? -1 : open(path, O_WRONLY | O_CLOEXEC);
}

static inline int set_online(int file, bool online)
{
	return pwrite(file, online ? "1" : "0", 1, 0) == 1 ? 0 : -1;
}

/* The attr.type of a test trace unit, or -1 if there is none. */
static inline int unit_type(const char *unit)
{
	char path[96];

	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/type", unit);
	return read_number(path, "");
}

struct samples {
	struct perf_snapshot_window window;
	unsigned long count, newest;
};

/* Read a window that must hold nothing but whole samples, numbered downwards. */
static inline struct samples read_samples(struct __test_metadata *_metadata, int set, __u32 index)
{
	struct lseek_sample buf[256];
	struct samples s = {};
	ssize_t len;

	ASSERT_EQ(0, select_window(set, index, &s.window));

	while ((len = read(set, buf, sizeof(buf))) > 0) {
		ASSERT_EQ(0, len % sizeof(*buf));
		if (!s.count)
			s.newest = buf->seq;
		for (size_t i = 0; i < len / sizeof(*buf); i++, s.count++) {
			ASSERT_TRUE(is_sample(&buf[i], s.newest - s.count))
				TH_LOG("sample %lu from %lu is %lu", s.count, s.newest, buf[i].seq);
		}
	}

	ASSERT_EQ(0, len);
	ASSERT_EQ(s.window.data_size, s.count * sizeof(*buf));
	return s;
}

#endif /* SNAPSHOT_SET_H */

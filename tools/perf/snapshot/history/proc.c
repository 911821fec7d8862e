// SPDX-License-Identifier: GPL-2.0
/* Reading processes from /proc. */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <api/fs/fs.h>
#include <linux/time64.h>
#include "util/event.h"
#include "util/synthetic-events.h"
#include "snapshot/history/proc.h"

/* In the id of a CPU-time clock. With these clear, it is user plus system time. */
#define CPUCLOCK_CLOCK_MASK	3

int snapshot_proc__init(struct snapshot_proc *proc)
{
	strbuf_init(&proc->records, 0);
	perf_tool__init(&proc->tool, /*ordered_events=*/false);
	return machine__init(&proc->machine, "", HOST_KERNEL_ID);
}

void snapshot_proc__exit(struct snapshot_proc *proc)
{
	strbuf_release(&proc->records);
	machine__exit(&proc->machine);
}

int snapshot_proc__keep(const struct perf_tool *tool __maybe_unused, union perf_event *event,
			struct perf_sample *sample __maybe_unused, struct machine *machine)
{
	struct snapshot_proc *proc = container_of(machine, struct snapshot_proc, machine);
	size_t size = round_up(event->header.size, sizeof(u64));
	union perf_event *copy;

	if (strbuf_grow(&proc->records, size))
		return -ENOMEM;

	copy = memset(proc->records.buf + proc->records.len, 0, size);
	memcpy(copy, event, event->header.size);
	copy->header.size = size;
	proc->records.len += size;
	proc->mapped |= event->header.type == PERF_RECORD_MMAP2;
	return 0;
}

static bool read_thread(struct snapshot_proc *proc, pid_t pid, pid_t tid, pid_t parent)
{
	struct machine *machine = &proc->machine;
	size_t before = proc->records.len;
	union perf_event event;

	event.fork = (struct perf_record_fork){
		.header = { PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC, sizeof(event.fork) },
		.pid = pid, .ppid = parent, .tid = tid, .ptid = parent,
	};
	if (snapshot_proc__keep(NULL, &event, NULL, machine) ||
	    perf_event__synthesize_comm(&proc->tool, &event, tid, snapshot_proc__keep,
					machine) != pid) {
		proc->records.len = before;
		return false;
	}

	perf_event__synthesize_namespaces(&proc->tool, &event, tid, pid, snapshot_proc__keep,
					  machine);
	/* A main thread that has exited shows no mappings, but any other thread does. */
	if (!proc->mapped)
		perf_event__synthesize_mmap_events(&proc->tool, &event, tid, pid,
						   snapshot_proc__keep, machine, proc->mmap_data);
	return true;
}

static void list_numbers(const char *path, struct strbuf *numbers)
{
	DIR *dir = opendir(path);
	struct dirent *entry;

	while (dir && (entry = readdir(dir))) {
		pid_t number = atoi(entry->d_name);

		if (number > 0)
			strbuf_add(numbers, &number, sizeof(number));
	}
	if (dir)
		closedir(dir);
}

void snapshot_proc__list(struct strbuf *pids)
{
	list_numbers("/proc", pids);
}

int snapshot_proc__read(struct snapshot_proc *proc, pid_t pid, u64 born_after)
{
	int parent = 0, nr_threads = 0, fields = 0;
	struct strbuf tids = STRBUF_INIT;
	unsigned long long born = 0;
	char path[32], *stat;
	size_t len;

	scnprintf(path, sizeof(path), "/proc/%d/stat", pid);
	if (filename__read_str(path, &stat, &len))
		return -ESRCH;
	/* The name may contain spaces and ')', so parsing starts at the last ')'. */
	if (strrchr(stat, ')'))
		fields = sscanf(strrchr(stat, ')'),
				") %*c %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %d %*s %llu",
				&parent, &nr_threads, &born);
	free(stat);
	if (fields == 3 && born < born_after)
		return -ETIME;

	proc->records.len = 0;
	proc->mapped = false;
	if (fields != 3 || !read_thread(proc, pid, pid, parent))
		return -ESRCH;

	scnprintf(path, sizeof(path), "/proc/%d/task", pid);
	if (nr_threads > 1)
		list_numbers(path, &tids);
	for (pid_t *tid = (void *)tids.buf; (char *)tid < tids.buf + tids.len; tid++) {
		if (*tid != pid)
			read_thread(proc, pid, *tid, pid);
	}
	strbuf_release(&tids);
	return 0;
}

u64 snapshot_proc__cpu_time(pid_t pid)
{
	struct timespec run, charged;
	clockid_t clock;

	/* The first is exact but waits for a tick, which a CPU under nohz_full may not have. */
	if (clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &run) ||
	    clock_gettime(clock & ~CPUCLOCK_CLOCK_MASK, &charged))
		return 0;

	/* The 1 tells a process that has never run from one that is gone. */
	return 1 + (run.tv_sec + charged.tv_sec) * (u64)NSEC_PER_SEC +
	       run.tv_nsec + charged.tv_nsec;
}

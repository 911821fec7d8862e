// SPDX-License-Identifier: GPL-2.0
/* Each thread's state, priority and cgroups, and the system call that it waits in. */
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>
#include <linux/string.h>

#include "snapshot/base/function-list.h"
#include "snapshot/stall/inspect/inspect.h"

/* That is enough for a few thousand threads. After it, each process gets only its first. */
#define BUDGET_MS	150

/* A thread that polls more descriptors than this is an event loop, and waits for no one. */
#define POLLED_MAX	3

/* Fields of /proc/PID/stat. */
#define SKIP_3		" %*s %*s %*s"
#define SKIP_9		" %*s %*s %*s %*s %*s %*s %*s %*s %*s"

#define PF_KTHREAD	0x00200000

enum call { CALL_OTHER, CALL_FUTEX, CALL_POLL, CALL_DESCRIPTOR };

/* A stack tells the system call whatever its number, which differs with the program's ABI. */
static const char *const *const calls[] = {
	[CALL_FUTEX] = (const char *const []){ SNAPSHOT_FUTEX_FUNCTIONS, NULL },
	[CALL_POLL] = (const char *const []){ "do_sys_poll", NULL },
	[CALL_DESCRIPTOR] = (const char *const []){
		"ksys_read", "ksys_write", "do_readv", "do_writev", "sys_recvfrom", "sys_recvmsg",
		"sys_sendto", "sys_sendmsg", "sys_connect", "do_sendfile", NULL
	},
};

static bool read_stat(struct snapshot_task *task)
{
	char text[1024], *name, *rest;
	unsigned int flags, policy;
	int nice;

	inspection__read(text, sizeof(text), "/proc/%u/task/%u/stat", task->pid, task->tid);

	/* The name may have spaces and parentheses of its own. */
	name = strchr(text, '(');
	rest = strrchr(text, ')');
	if (!name || !rest ||
	    sscanf(rest, ") %c %u" SKIP_3 " %*s %u" SKIP_9 " %d" SKIP_9 SKIP_9 SKIP_3 " %u",
		   &task->state, &task->parent, &flags, &nice, &policy) != 5)
		return false;

	*rest = '\0';
	strlcpy(task->comm, name + 1, sizeof(task->comm));
	task->in_kernel = !!(flags & PF_KTHREAD);
	task->low_priority = policy == SCHED_IDLE || policy == SCHED_BATCH ||
			     (policy == SCHED_OTHER && nice > 0);
	return true;
}

/* A line is "[<0>] NAME+OFFSET/SIZE [MODULE]". */
static enum call read_kernel_stack(struct inspection *inspection, struct snapshot_task *task)
{
	char text[4096], names[sizeof(text)] = "", *rest = text, *line;
	enum call call = CALL_OTHER;
	size_t len = 0;

	inspection__read(text, sizeof(text), "/proc/%u/task/%u/stack", task->pid, task->tid);
	while ((line = strsep(&rest, "\n")) && strsep(&line, " ") && line && strchr(line, '+')) {
		const char *name = strsep(&line, "+");

		len += scnprintf(names + len, sizeof(names) - len, "%s%s", len ? " " : "", name);
		for (enum call each = CALL_FUTEX; !call && each < ARRAY_SIZE(calls); each++)
			call = snapshot_function_list__has(calls[each], name) ? each : CALL_OTHER;
	}
	task->kernel_stack = inspection__add_text(inspection, names);
	return call;
}

static void add_wait(struct inspection *inspection, const struct snapshot_task *task, int fd)
{
	const struct inspection_wait wait = { task->pid, task->tid, fd };

	strbuf_add(&inspection->waits, &wait, sizeof(wait));
}

static void add_polled(struct inspection *inspection, const struct snapshot_task *task, u64 address,
		       u64 nr)
{
	struct pollfd fds[POLLED_MAX];
	FILE *memory = nr <= POLLED_MAX ? inspection__open("/proc/%u/mem", task->tid) : NULL;

	if (!memory)
		return;

	if (pread(fileno(memory), fds, nr * sizeof(*fds), address) ==
	    (ssize_t)(nr * sizeof(*fds))) {
		for (unsigned int i = 0; i < nr; i++)
			add_wait(inspection, task, fds[i].fd);
	}
	fclose(memory);
}

/* The file has "NUMBER ARGUMENT... SP PC". */
static void read_call(struct inspection *inspection, struct snapshot_task *task, enum call call)
{
	unsigned long long words[8];
	char text[256];

	inspection__read(text, sizeof(text), "/proc/%u/task/%u/syscall", task->pid, task->tid);
	if (sscanf(text, "%*s %llx %llx %llx %llx %llx %llx %llx %llx", words, words + 1, words + 2,
		   words + 3, words + 4, words + 5, words + 6, words + 7) != 8)
		return;

	task->sp = words[6];
	task->pc = words[7];
	if (call == CALL_FUTEX) {
		task->futex = words[0];
		inspection__mutex(inspection, task, words);
	} else if (call == CALL_POLL) {
		add_polled(inspection, task, words[0], words[1]);
	} else if (call == CALL_DESCRIPTOR) {
		add_wait(inspection, task, words[0]);
	}
}

/* Returns whether it is a thread of a program. */
static bool add_thread(struct inspection *inspection, pid_t pid, pid_t tid, u32 cgroups)
{
	struct snapshot_task task = { inspection->time, .pid = pid, .tid = tid };
	enum call call = CALL_OTHER;

	if (!read_stat(&task))
		return false;

	/* A machine has thousands of kernel threads that have nothing to do. */
	if (task.in_kernel && task.state != 'D')
		return false;

	if (strchr("SDTt", task.state))
		call = read_kernel_stack(inspection, &task);
	if (task.state == 'S')
		read_call(inspection, &task, call);
	task.cgroups = cgroups;
	inspection__add(inspection, SNAPSHOT_TABLE_TASKS, &task, sizeof(task));
	return !task.in_kernel;
}

static void add_process(struct inspection *inspection, pid_t pid)
{
	char text[4096];
	DIR *threads;
	u32 cgroups;
	pid_t tid;

	/* Any of this one's files may hang. */
	fflush(inspection->out);
	inspection__read(text, sizeof(text), "/proc/%d/cgroup", pid);
	cgroups = inspection__add_text(inspection, text);
	if (!add_thread(inspection, pid, pid, cgroups))
		return;

	strbuf_add(&inspection->processes, &pid, sizeof(pid));
	threads = inspection__opendir("/proc/%d/task", pid);
	while ((tid = inspection__next_number(threads)) >= 0) {
		if (tid != pid && !inspection__has_used(BUDGET_MS))
			add_thread(inspection, pid, tid, cgroups);
	}
}

void inspection__tasks(struct inspection *inspection)
{
	DIR *processes = inspection->only ? NULL : opendir("/proc");
	pid_t pid;

	if (inspection->only)
		add_process(inspection, inspection->only);
	while ((pid = inspection__next_number(processes)) >= 0) {
		if (pid != getpid() && !inspection__has_used(2 * BUDGET_MS))
			add_process(inspection, pid);
	}
}

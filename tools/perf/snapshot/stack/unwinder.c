// SPDX-License-Identifier: GPL-2.0
/* The perf-stack process. Each question has a thread and a socket of its own. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "util/time-utils.h"
#include "snapshot/base/cgroup.h"
#include "snapshot/base/helper.h"
#include "snapshot/base/memory.h"
#include "snapshot/base/message.h"
#include "snapshot/base/task.h"
#include "snapshot/base/thread.h"
#include "snapshot/arch/arch.h"
#include "snapshot/stack/unwinder.h"

/* More than these at once are taken to hang. Half are kept for the triggers' victims. */
#define THREADS_MAX	32

#define EXIT_WAIT_MS	100

#define INSPECTION_NICE	(-10)

struct question {
	pid_t pid, tid;
	u64 asked, room;
	u64 is_victim, goroutine;
	u64 inspect_at;		/* the time of an inspection, or 0 if a stack is wanted */
	struct snapshot_call_places probes;
};

struct job {
	int fd;
	u64 deadline, cpu, room;
	bool is_victim;
	u64 goroutine, inspect_at;
	const struct snapshot_unwinder *unwinder;
	struct snapshot_task_stack task;
};

static unsigned int nr_threads;

/* Each answer has more than the one before, in case there is no time for the next. */
static void answer(const struct job *job)
{
	const struct snapshot_stack stack = {
		job->task.time, job->cpu, job->task.kernel, job->task.user,
	};

	snapshot_message__send(job->fd, &stack, sizeof(stack), -1);
}

static void drop(struct job *job)
{
	close(job->fd);
	if (job->task.tracepoint >= 0)
		close(job->task.tracepoint);
	free(job);
	__atomic_sub_fetch(&nr_threads, 1, __ATOMIC_RELAXED);
}

/* Half of its room is for copies of tables, and half for what libdw makes of those. */
static void __noreturn walk_in_child(struct job *job __maybe_unused)
{
#ifdef HAVE_SNAPSHOT_FUNCTIONS
	const u64 own = snapshot_read_number("/proc/self", "status", "VmData:", 0) << 10;

	snapshot_memory__limit(0, own + job->room / 2);
	snapshot_task_stack__user_frames(&job->task, job->room / 2);
	snapshot_message__send(SNAPSHOT_HELPER_FD, &job->task.user, sizeof(job->task.user), -1);
#endif
	_exit(0);
}

/*
 * A child walks the user stack, since its memory can be limited and all of it comes back. Two
 * run at a time, so that no victim waits for the other threads. Returns its pid, or 0.
 */
static pid_t walk_user_stack(struct job *job)
{
	static pthread_mutex_t turns[2] = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER };
	struct pollfd child = { .fd = -1, .events = POLLIN };
	struct snapshot_chain chain;
	pid_t pid;

	pthread_mutex_lock(&turns[job->is_victim]);
	pid = snapshot_helper__fork("perf-stack", &child.fd);
	if (!pid)
		walk_in_child(job);

	if (pid > 0) {
		snapshot_poll(&child, 1, job->deadline - min_t(u64, job->deadline, rdclock()));
		if (recv(child.fd, &chain, sizeof(chain), MSG_DONTWAIT) == sizeof(chain))
			job->task.user = chain;
		close(child.fd);
		kill(pid, SIGKILL);
	}
	pthread_mutex_unlock(&turns[job->is_victim]);
	return max(pid, 0);
}

/* The file is sent first, so that the recorder has what was written before any hang. */
static pid_t inspect(struct job *job)
{
	struct pollfd child = { .fd = -1, .events = POLLIN };
	const pid_t pid = snapshot_helper__fork("perf-stack", &child.fd);
	int file;
	char byte = 0;

	if (!pid) {
		/* With thousands of threads this takes too long to be done in real time. */
		sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ });
		setpriority(PRIO_PROCESS, 0, INSPECTION_NICE);
		file = memfd_create("perf-inspection", MFD_CLOEXEC);
		snapshot_message__send(SNAPSHOT_HELPER_FD, &byte, sizeof(byte), file);
		job->unwinder->inspect(file, job->task.pid, job->inspect_at);
		_exit(0);
	}
	if (pid < 0)
		return 0;

	while (snapshot_poll(&child, 1, job->deadline - min_t(u64, job->deadline, rdclock())) > 0 &&
	       snapshot_message__receive(child.fd, &byte, sizeof(byte), &file) > 0) {
		snapshot_message__send(job->fd, &byte, sizeof(byte), file);
		close(file);
	}
	close(child.fd);
	kill(pid, SIGKILL);
	return pid;
}

/* The stack is read in real time, as the machine may be starved. The rest can wait. */
static void *look(void *arg)
{
	const struct sched_param normal = { };
	struct job *job = arg;
	pid_t child = 0;

	if (job->inspect_at) {
		child = inspect(job);
	} else if (job->goroutine &&
		   snapshot_task_stack__take_goroutine(&job->task, job->goroutine)) {
		answer(job);
	} else if (snapshot_task_stack__take(&job->task, job->deadline)) {
		job->cpu = snapshot_task__stat(job->task.tid, SNAPSHOT_STAT_CPU);
		answer(job);
		pthread_setschedparam(pthread_self(), SCHED_OTHER, &normal);
		child = walk_user_stack(job);
		answer(job);
		snapshot_task_stack__kernel_frames(&job->task);
		answer(job);
	}

	/* The recorder is not to wait for a child that hangs. */
	shutdown(job->fd, SHUT_RDWR);
	if (child)
		waitpid(child, NULL, 0);
	drop(job);
	return NULL;
}

static void __noreturn serve(const struct snapshot_unwinder *unwinder)
{
	const struct sched_param urgent = { .sched_priority = 1 };
	struct question question;
	int fd;

	unsetenv("DEBUGINFOD_URLS");
	sched_setscheduler(0, SCHED_FIFO, &urgent);
	while (snapshot_message__receive(SNAPSHOT_HELPER_FD, &question, sizeof(question),
					 &fd) > 0) {
		struct job *job = calloc(1, sizeof(*job));
		pthread_t thread;

		if (!job) {
			close(fd);
			continue;
		}

		job->fd = fd;
		job->deadline = question.asked + SNAPSHOT_STACK_WAIT_NS;
		job->room = question.room;
		job->is_victim = question.is_victim;
		job->goroutine = question.goroutine;
		job->inspect_at = question.inspect_at;
		job->unwinder = unwinder;
		job->task.pid = question.pid;
		job->task.tid = question.tid;
		job->task.probes = question.probes;
		job->task.tracepoint = -1;
		if (__atomic_add_fetch(&nr_threads, 1, __ATOMIC_RELAXED) >
		    THREADS_MAX / (question.is_victim ? 1 : 2) ||
		    pthread_create(&thread, NULL, look, job))
			drop(job);
		else
			pthread_detach(thread);
	}
	_exit(0);
}

int snapshot_unwinder__start(struct snapshot_unwinder *unwinder)
{
	pid_t pid = snapshot_helper__fork("perf-stack", &unwinder->sock);

	if (!pid)
		serve(unwinder);
	unwinder->pid = max(pid, 0);
	return min(pid, 0);
}

void snapshot_unwinder__revive(struct snapshot_unwinder *unwinder)
{
	/* poll() reports a hang-up even if no event is asked for. */
	struct pollfd hangup = { unwinder->sock, 0, 0 };
	struct snapshot_unwinder next = { .inspect = unwinder->inspect };

	if (!unwinder->pid || poll(&hangup, 1, 0) <= 0 || snapshot_unwinder__start(&next))
		return;

	pr_warning("perf-stack has died, and is started again\n");
	waitpid(unwinder->pid, NULL, WNOHANG);
	/* The descriptor keeps its number, since other threads use it without a lock. */
	dup3(next.sock, unwinder->sock, O_CLOEXEC);
	close(next.sock);
	WRITE_ONCE(unwinder->pid, next.pid);
}

void snapshot_unwinder__stop(struct snapshot_unwinder *unwinder)
{
	if (!unwinder->pid)
		return;

	close(unwinder->sock);
	kill(unwinder->pid, SIGKILL);
	for (int ms = 0; !waitpid(unwinder->pid, NULL, WNOHANG) && ms < EXIT_WAIT_MS; ms++)
		poll(NULL, 0, 1);
}

static int ask(const struct snapshot_unwinder *unwinder, const struct question *question)
{
	int fds[2];

	if (!READ_ONCE(unwinder->pid) || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds))
		return -1;

	/* If this fails, the other end reads no answer. */
	snapshot_message__send(unwinder->sock, question, sizeof(*question), fds[1]);
	close(fds[1]);
	return fds[0];
}

int snapshot_unwinder__ask(const struct snapshot_unwinder *unwinder, pid_t pid, pid_t tid,
			   bool is_victim, u64 goroutine)
{
	const struct question question = {
		pid, tid, rdclock(), snapshot_scratch(SNAPSHOT_SCRATCH_STACKS) / 2, is_victim,
		.goroutine = goroutine, .probes = snapshot_late_calls__find(tid, UINT64_MAX),
	};

	return tid > 0 ? ask(unwinder, &question) : -1;
}

int snapshot_unwinder__inspect(const struct snapshot_unwinder *unwinder, pid_t pid, u64 time)
{
	const struct question question = { pid, .asked = rdclock(), .inspect_at = time };

	return ask(unwinder, &question);
}

int snapshot_inspection__receive(int fd, u64 asked)
{
	const u64 deadline = asked + SNAPSHOT_STACK_WAIT_NS;
	struct pollfd answers = { fd, POLLIN, 0 };
	int file = -1, received;
	char byte;

	while (fd >= 0 &&
	       snapshot_poll(&answers, 1, deadline - min_t(u64, deadline, rdclock())) > 0 &&
	       snapshot_message__receive(fd, &byte, sizeof(byte), &received) > 0)
		file = received;
	return file;
}

bool snapshot_stack__receive(struct snapshot_stack *stack, int fd, u64 asked)
{
	const u64 deadline = asked + SNAPSHOT_STACK_WAIT_NS;
	struct pollfd answers = { fd, POLLIN, 0 };
	bool any = false;

	while (fd >= 0 &&
	       snapshot_poll(&answers, 1, deadline - min_t(u64, deadline, rdclock())) > 0 &&
	       recv(fd, stack, sizeof(*stack), MSG_DONTWAIT) == sizeof(*stack))
		any = true;
	return any && stack->kernel.nr + stack->user.nr;
}

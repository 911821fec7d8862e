// SPDX-License-Identifier: GPL-2.0
/* The queues and threads of perf-files. Its main thread only queues jobs for the others. */
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <linux/list.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include "util/config.h"
#include "util/mutex.h"
#include "util/rlimit.h"
#include "util/time-utils.h"
#include "util/util.h"
#include "snapshot/base/clock.h"
#include "snapshot/base/helper.h"
#include "snapshot/base/memory.h"
#include "snapshot/base/message.h"
#include "snapshot/elf/extract.h"
#include "snapshot/binaries/holder-jobs.h"

/* A file system that hangs takes up to two of the other threads, and two of those that copy. */
#define THREADS		14
#define COPIERS		4
#define COPIER_NICE	10
#define STACK_SIZE	(512 * 1024)

#define CHECK_NS	((u64)SNAPSHOT_HELD_CHECK_MS * NSEC_PER_MSEC)

/* A file that has waited this long behind others is closed without being stored. */
#define LET_GO_NS	(1200 * NSEC_PER_MSEC)

/* However many answers hang, some threads are left to check files and to close them. */
#define ANSWERS_MAX	(THREADS - COPIERS - SNAPSHOT_HELD_CHECKERS)

#define END_STEP_MS	10

/* Each file system has a queue of each kind, so that what is slow holds up nothing quick. */
enum kind {
	KIND_ANSWER,
	KIND_CLOSE,
	KIND_CHECK,
	KIND_SAVE,
	KIND_SAVE_JIT,		/* small, and a reader has no other source for them */
};

struct job {
	struct list_head node;
	enum kind kind;
	u64 added;
	int fd;				/* the descriptor that came with the request, or -1 */
	struct snapshot_loan *loan;	/* of a file that did not fit in the store */
	struct snapshot_holder_request *request;
};

static struct {
	struct snapshot_holder_limits limits;
	unsigned int stored_parts;
	clockid_t copier_clocks[COPIERS];

	struct mutex lock;		/* for what follows */
	struct cond for_copiers, for_others;
	struct list_head jobs;
	struct job *running[THREADS];
	unsigned int nr_checks, nr_jobs;
	struct snapshot_cache_mark last_mark;
} holder;

static bool is_copy(const struct job *job)
{
	return job->kind >= KIND_SAVE;
}

static enum kind kind_of(const struct snapshot_holder_request *request)
{
	if (request->op == SNAPSHOT_HOLDER_SAVE)
		return request->save.kind >= SNAPSHOT_SAVE_JIT ? KIND_SAVE_JIT : KIND_SAVE;
	if (request->op == SNAPSHOT_HOLDER_CLOSE || request->op == SNAPSHOT_HOLDER_LET_GO)
		return KIND_CLOSE;
	return KIND_ANSWER;
}

/* Thousands may wait, so each keeps only the @size bytes that its request has. */
static void add_job(enum kind kind, const struct snapshot_holder_request *request, size_t size,
		    int fd, struct snapshot_loan *loan)
{
	struct job *job = malloc(sizeof(*job) + size);

	if (!job)
		_exit(1);

	*job = (struct job){ .kind = kind, .fd = fd, .loan = loan, .request = (void *)(job + 1) };
	job->added = rdclock();
	memcpy(job->request, request, size);
	mutex_lock(&holder.lock);

	/* What is saved between snapshots must not push out what the last one needs. */
	if (loan)
		job->request->save.mark = holder.last_mark;
	else if (request->op == SNAPSHOT_HOLDER_SAVE)
		holder.last_mark = request->save.mark;
	*(kind == KIND_CHECK ? &holder.nr_checks : &holder.nr_jobs) += 1;
	list_add_tail(&job->node, &holder.jobs);
	cond_signal(is_copy(job) ? &holder.for_copiers : &holder.for_others);
	mutex_unlock(&holder.lock);
}

static void add_let_go(u64 serial, u64 queue)
{
	const struct snapshot_holder_request request = {
		.op = SNAPSHOT_HOLDER_LET_GO, .serial = serial, .queue = queue,
	};

	add_job(KIND_CLOSE, &request, offsetof(typeof(request), mmap2), -1, NULL);
}

/* What is too large for the store goes to the cache, or its names would be lost with it. */
static void let_go(struct snapshot_holder_request *request, u64 asked)
{
	struct snapshot_loan *loan = malloc(sizeof(*loan));

	if (!loan || !snapshot_held__let_go(request, loan, rdclock() > asked + LET_GO_NS)) {
		free(loan);
		return;
	}

	request->save.quota = holder.limits.quota;
	request->save.parts = holder.stored_parts;
	add_job(KIND_SAVE, request, sizeof(*request), -1, loan);
}

static void save_let_go(const struct snapshot_holder_request *request, struct snapshot_loan *loan)
{
	if (snapshot_cache__find(&request->save))
		snapshot_loan__put(loan);
	else
		snapshot_holder__save_loan(request, loan);
	free(loan);
}

static void serve_request(struct snapshot_holder_request *request, int fd, u64 asked)
{
	struct snapshot_holder_reply reply = { .op = request->op, .serial = request->serial };

	switch (request->op) {
	case SNAPSHOT_HOLDER_OPEN:
	case SNAPSHOT_HOLDER_OPEN_AGAIN:
	case SNAPSHOT_HOLDER_IDENTIFY:
		snapshot_held__open(request, &reply.state);
		break;
	case SNAPSHOT_HOLDER_OPEN_JIT:
		snapshot_held__open_jit(request, &reply.state);
		break;
	case SNAPSHOT_HOLDER_LOOK:
		snapshot_held__look(request, &reply.state);
		break;
	case SNAPSHOT_HOLDER_TABLES:
	case SNAPSHOT_HOLDER_NAMES:
		snapshot_holder__answer(request, fd);
		break;
	case SNAPSHOT_HOLDER_SAVE:
		reply.err = snapshot_holder__save(request, fd);
		scnprintf(reply.name, sizeof(reply.name), "%s", request->mmap2.filename);
		break;
	case SNAPSHOT_HOLDER_LET_GO:
		let_go(request, asked);
		break;
	case SNAPSHOT_HOLDER_CLOSE:
	case SNAPSHOT_HOLDER_SAVING:
	default:
		snapshot_held__forget(request->serial);
		return;
	}
	send(SNAPSHOT_HELPER_FD, &reply, sizeof(reply), MSG_NOSIGNAL);
}

static void run(struct job *job)
{
	const struct perf_record_mmap2 *mmap2 = &job->request->mmap2;
	struct snapshot_holder_request request = { };

	memcpy(&request, job->request, offsetof(typeof(request), mmap2));
	if (job->kind == KIND_CHECK) {
		snapshot_held__check(add_let_go);
	} else if (job->loan) {
		save_let_go(job->request, job->loan);
	} else {
		if (job->kind != KIND_CLOSE)
			memcpy(&request.mmap2, mmap2, mmap2->header.size);
		serve_request(&request, job->fd, job->added);
	}
	if (job->fd >= 0)
		close(job->fd);
}

static bool must_wait(const struct job *job)
{
	int alike = 0;

	for (int i = 0; job->kind != KIND_CHECK && i < THREADS; i++) {
		const struct job *other = holder.running[i];

		if (!other || other->kind != job->kind)
			continue;
		if (other->request->queue == job->request->queue)
			return true;
		alike++;
	}
	return job->kind == KIND_ANSWER && alike >= ANSWERS_MAX;
}

/* Whoever finishes a job may leave the next of its queue for another, so each wakes one more. */
static struct job *next_job(bool copier) EXCLUSIVE_LOCKS_REQUIRED(holder.lock)
{
	struct cond *cond = copier ? &holder.for_copiers : &holder.for_others;
	struct job *job;

	for (;;) {
		list_for_each_entry(job, &holder.jobs, node) {
			if (is_copy(job) != copier || must_wait(job))
				continue;

			list_del(&job->node);
			if (!list_empty(&holder.jobs))
				cond_signal(cond);
			return job;
		}
		cond_wait(cond, &holder.lock);
	}
}

static void __noreturn *work(void *arg)
{
	struct job **running = arg;
	const bool copier = running - holder.running < COPIERS;

	if (copier)
		setpriority(PRIO_PROCESS, syscall(__NR_gettid), COPIER_NICE);

	mutex_lock(&holder.lock);
	for (;;) {
		struct job *job = next_job(copier);

		*running = job;
		mutex_unlock(&holder.lock);
		run(job);
		mutex_lock(&holder.lock);
		*running = NULL;
		*(job->kind == KIND_CHECK ? &holder.nr_checks : &holder.nr_jobs) -= 1;
		free(job);
	}
}

static unsigned int count_of(const unsigned int *counter)
{
	unsigned int count;

	mutex_lock(&holder.lock);
	count = *counter;
	mutex_unlock(&holder.lock);
	return count;
}

/* The recorder waits for the saving at its end, but not for a disk that hangs. */
static void tell_progress(void)
{
	const struct snapshot_holder_reply reply = { .op = SNAPSHOT_HOLDER_SAVING };
	static u64 told;
	u64 used = 0;

	for (int i = 0; i < COPIERS; i++)
		used += snapshot_read_clock(holder.copier_clocks[i]);
	if (used != told)
		send(SNAPSHOT_HELPER_FD, &reply, sizeof(reply), MSG_NOSIGNAL | MSG_DONTWAIT);
	told = used;
}

/* Returns how many milliseconds it is until the chores are due again. */
static int do_chores(void)
{
	static const struct snapshot_holder_request none;
	static u64 due;
	const u64 now = rdclock();

	if (now < due)
		return (due - now) / NSEC_PER_MSEC + 1;

	due = now + CHECK_NS;
	if (!count_of(&holder.nr_jobs))
		snapshot_memory__trim();
	if (!snapshot_held__is_empty() && count_of(&holder.nr_checks) < SNAPSHOT_HELD_CHECKERS)
		add_job(KIND_CHECK, &none, offsetof(typeof(none), mmap2), -1, NULL);
	tell_progress();
	return SNAPSHOT_HELD_CHECK_MS;
}

static void queue_requests(void)
{
	struct pollfd recorder = { SNAPSHOT_HELPER_FD, POLLIN, 0 };
	struct snapshot_holder_request request;
	ssize_t len = 1;
	int fd;

	while (len > 0) {
		if (poll(&recorder, 1, do_chores()) <= 0)
			continue;

		request.mmap2.header.size = 0;
		len = snapshot_message__receive(recorder.fd, &request, sizeof(request), &fd);
		if (len > 0)
			add_job(kind_of(&request), &request,
				max_t(size_t, len, offsetof(typeof(request), mmap2.pid)), fd, NULL);
	}
}

static void __noreturn serve(void)
{
	enum rlimit_action action = NO_CHANGE;
	struct build_id vdso;
	pthread_attr_t attr;
	pthread_t thread;

	rlimit__increase_nofile(&action);
	mutex_init(&holder.lock);
	cond_init(&holder.for_copiers);
	cond_init(&holder.for_others);
	INIT_LIST_HEAD(&holder.jobs);
	holder.stored_parts = SNAPSHOT_ELF_NAMES |
			      (holder.limits.with_code ? SNAPSHOT_ELF_CODE : 0);
	if (snapshot_held__init(holder.limits.store_size, holder.stored_parts, &vdso))
		_exit(1);

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_SIZE);
	for (int i = 0; i < THREADS; i++) {
		/* It can do with fewer threads, if one is left beside copiers and checkers. */
		if (pthread_create(&thread, &attr, work, &holder.running[i]) &&
		    i <= COPIERS + SNAPSHOT_HELD_CHECKERS)
			_exit(1);
		if (i < COPIERS)
			pthread_getcpuclockid(thread, &holder.copier_clocks[i]);
	}
	send(SNAPSHOT_HELPER_FD, &vdso, sizeof(vdso), MSG_NOSIGNAL);

	queue_requests();
	while (count_of(&holder.nr_jobs))
		poll(NULL, 0, min(do_chores(), END_STEP_MS));
	_exit(0);
}

pid_t snapshot_holder__start(const struct snapshot_holder_limits *limits, int *sock,
			     struct build_id *vdso)
{
	char dir[PATH_MAX];
	pid_t pid;

	/* mkdir_p() takes no relative path, and without a $HOME the default is one. */
	snapshot_path__absolute(dir, sizeof(dir), buildid_dir);
	if (strcmp(dir, buildid_dir))
		set_buildid_dir(dir);

	holder.limits = *limits;
	pid = snapshot_helper__fork("perf-files", sock);
	if (!pid)
		serve();
	return pid < 0 || recv(*sock, vdso, sizeof(*vdso), 0) == sizeof(*vdso) ? pid : -EAGAIN;
}

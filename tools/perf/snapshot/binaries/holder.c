// SPDX-License-Identifier: GPL-2.0
/* The process that holds binaries open. Its main thread only queues requests for the others. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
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
#include "util/util.h"
#include "snapshot/base/atomic-file.h"
#include "snapshot/base/helper.h"
#include "snapshot/base/id-map.h"
#include "snapshot/binaries/binary.h"
#include "snapshot/binaries/holder.h"

/* A file system that hangs takes up to two of the other threads, and one of those that copy. */
#define THREADS		12
#define COPIERS		4
#define COPIER_NICE	10
#define STACK_SIZE	(512 * 1024)

/* Copying and closing can take long where opening does not, so each goes on in a queue apart. */
enum stage {
	STAGE_FIRST,
	STAGE_COPY,
	STAGE_CLOSE,
};

struct job {
	struct list_head node;
	enum stage stage;
	struct snapshot_binary file;	/* of a later stage; the job's own */
	struct snapshot_holder_request request;
};

static struct {
	struct mutex lock;		/* for all but the binaries themselves */
	struct cond changed;
	struct list_head jobs;
	struct job *running[THREADS];
	struct hashmap binaries;	/* by serial number */
	struct snapshot_binary vdso;
} holder;

static const struct snapshot_binary closed = { .fd = -1, .tmp_fd = -1 };

static void describe(struct snapshot_binary *binary, struct snapshot_file_state *state)
{
	state->found = !fstat(binary->fd, &binary->st);
	state->held = binary->fd >= 0 || binary->tmp_fd >= 0;
	state->deleted = state->found && !binary->st.st_nlink;
	state->id = binary->id;
	state->device = binary->st.st_dev;
	state->size = binary->st.st_size;
	state->mtime = binary->st.st_mtim.tv_sec * (u64)NSEC_PER_SEC + binary->st.st_mtim.tv_nsec;
}

static void look(struct snapshot_binary *binary, struct snapshot_file_state *state)
{
	bool ended = binary->pid && kill(binary->pid, 0) && errno == ESRCH;

	state->gone = binary->pid && !snapshot_binary__open_jit(binary) && ended;
	describe(binary, state);
}

/* One that was let go of can still be reached by its name, or through a process that maps it. */
static void take_to_copy(struct job *job, const struct snapshot_binary *binary)
{
	struct snapshot_save *save = &job->request.save;

	if (save->kind == SNAPSHOT_SAVE_VDSO)
		binary = &holder.vdso;
	if (binary->fd >= 0)
		job->file.fd = fcntl(binary->fd, F_DUPFD_CLOEXEC, 0);
	else if (save->kind == SNAPSHOT_SAVE_BINARY)
		snapshot_binary__open_file(&job->file, &job->request.mmap2);
	save->size = save->size ?: (u64)(binary->fd >= 0 ? binary : &job->file)->st.st_size;
}

/* Returns the job's next stage, or STAGE_FIRST if it has none. */
static enum stage begin(struct job *job, struct snapshot_binary *binary,
			struct snapshot_holder_reply *reply)
{
	const struct perf_record_mmap2 *mmap2 = &job->request.mmap2;

	switch (job->request.op) {
	case SNAPSHOT_HOLDER_IDENTIFY:
		snapshot_binary__open_file(&job->file, mmap2);
		describe(&job->file, &reply->state);
		reply->state.held = false;
		return STAGE_CLOSE;
	case SNAPSHOT_HOLDER_OPEN:
		if (binary->fd < 0)
			snapshot_binary__open_file(binary, mmap2);
		break;
	case SNAPSHOT_HOLDER_OPEN_JIT:
		snapshot_binary__find_jit(binary, mmap2->pid);
		break;
	case SNAPSHOT_HOLDER_SAVE:
		take_to_copy(job, binary);
		return STAGE_COPY;
	case SNAPSHOT_HOLDER_CLOSE:
		job->file = *binary;
		*binary = closed;
		return STAGE_CLOSE;
	case SNAPSHOT_HOLDER_LOOK:
	default:
		break;
	}
	look(binary, &reply->state);
	return STAGE_FIRST;
}

static enum stage run(struct job *job, struct snapshot_binary *binary)
{
	const struct snapshot_holder_request *request = &job->request;
	struct snapshot_holder_reply reply = { .op = request->op, .serial = request->serial };
	enum stage next = job->stage == STAGE_FIRST ? begin(job, binary, &reply) : STAGE_FIRST;

	if (job->stage == STAGE_COPY &&
	    (job->file.fd >= 0 || request->save.kind == SNAPSHOT_SAVE_KALLSYMS)) {
		reply.err = snapshot_cache__save(&request->save, request->mmap2.filename,
						 job->file.fd);
		scnprintf(reply.name, sizeof(reply.name), "%s", request->mmap2.filename);
	}
	if (job->stage != STAGE_CLOSE && next != STAGE_COPY && request->op != SNAPSHOT_HOLDER_CLOSE)
		send(SNAPSHOT_HELPER_FD, &reply, sizeof(reply), MSG_NOSIGNAL);
	if (next == STAGE_FIRST)
		snapshot_binary__close(&job->file);
	return next;
}

static bool is_copy(const struct job *job)
{
	return job->stage == STAGE_COPY;
}

static bool must_wait(const struct job *job)
{
	for (int i = 0; i < THREADS; i++) {
		const struct job *other = holder.running[i];

		if (other && other->stage == job->stage &&
		    other->request.queue == job->request.queue)
			return true;
	}
	return false;
}

static struct job *next_job(bool copier) EXCLUSIVE_LOCKS_REQUIRED(holder.lock)
{
	struct job *job;

	for (;;) {
		list_for_each_entry(job, &holder.jobs, node) {
			if (is_copy(job) == copier && !must_wait(job)) {
				list_del(&job->node);
				return job;
			}
		}
		cond_wait(&holder.changed, &holder.lock);
	}
}

/* Only a binary that is open, or is a JIT, has anything to remember. */
static void remember(u64 serial, const struct snapshot_binary *binary)
{
	struct snapshot_binary *kept;

	if (binary->fd >= 0 || binary->pid) {
		kept = snapshot_id_map__findnew(&holder.binaries, serial, sizeof(*kept));
		if (kept)
			*kept = *binary;
	} else if (hashmap__delete(&holder.binaries, serial, NULL, &kept)) {
		free(kept);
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
		const struct snapshot_binary *kept = snapshot_id_map__find(&holder.binaries,
									   job->request.serial);
		struct snapshot_binary binary = kept ? *kept : closed;
		enum stage next;

		*running = job;
		mutex_unlock(&holder.lock);
		next = run(job, &binary);
		mutex_lock(&holder.lock);
		*running = NULL;

		if (job->stage == STAGE_FIRST)
			remember(job->request.serial, &binary);
		job->stage = next;
		if (next == STAGE_FIRST)
			free(job);
		else
			list_add_tail(&job->node, &holder.jobs);
		if (next != STAGE_FIRST || list_empty(&holder.jobs))
			cond_broadcast(&holder.changed);
	}
}

static bool is_idle(void)
{
	for (int i = 0; i < THREADS; i++) {
		if (holder.running[i])
			return false;
	}
	return list_empty(&holder.jobs);
}

static void queue_requests(void)
{
	struct snapshot_holder_request request;
	ssize_t len;

	while ((len = recv(SNAPSHOT_HELPER_FD, &request, sizeof(request), 0)) > 0) {
		struct job *job = zalloc(sizeof(*job));

		if (!job)
			return;

		job->file = closed;
		memcpy(&job->request, &request, len);
		mutex_lock(&holder.lock);
		list_add_tail(&job->node, &holder.jobs);
		if (!must_wait(job))
			cond_broadcast(&holder.changed);
		mutex_unlock(&holder.lock);
	}
}

static void __noreturn serve(void)
{
	enum rlimit_action action = NO_CHANGE;
	pthread_attr_t attr;
	pthread_t thread;

	rlimit__increase_nofile(&action);
	mutex_init(&holder.lock);
	cond_init(&holder.changed);
	INIT_LIST_HEAD(&holder.jobs);
	snapshot_id_map__init(&holder.binaries);
	holder.vdso = closed;
	snapshot_binary__open_vdso(&holder.vdso);

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_SIZE);
	for (int i = 0; i < THREADS; i++) {
		if (pthread_create(&thread, &attr, work, &holder.running[i]) && i <= COPIERS)
			_exit(1);
	}
	send(SNAPSHOT_HELPER_FD, &holder.vdso.id, sizeof(holder.vdso.id), MSG_NOSIGNAL);

	queue_requests();
	mutex_lock(&holder.lock);
	while (!is_idle())
		cond_wait(&holder.changed, &holder.lock);
	_exit(0);
}

pid_t snapshot_holder__start(int *sock, struct build_id *vdso)
{
	char dir[PATH_MAX];
	pid_t pid;

	/* mkdir_p() takes no relative path, and without a $HOME the default is one. */
	snapshot_path__absolute(dir, sizeof(dir), buildid_dir);
	set_buildid_dir(dir);

	pid = snapshot_helper__fork("perf-files", sock);
	if (!pid)
		serve();
	return pid < 0 || recv(*sock, vdso, sizeof(*vdso), 0) == sizeof(*vdso) ? pid : -EAGAIN;
}

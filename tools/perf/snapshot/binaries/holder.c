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
#include "snapshot/base/message.h"
#include "snapshot/binaries/binary.h"
#include "snapshot/binaries/holder.h"
#include "snapshot/binaries/jit-map.h"
#include "snapshot/binaries/unwind-tables.h"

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
	int fd;				/* that came with it, or -1 */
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

static const struct snapshot_binary closed = { .fd = -1, .debug_fd = -1, .tmp_fd = -1 };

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

/* Once a JIT has ended, a new map of its name is another process's. */
static void look(struct snapshot_binary *binary, struct snapshot_file_state *state)
{
	state->ended = binary->pid && kill(binary->pid, 0) && errno == ESRCH;
	if (binary->pid && !(binary->ended && binary->fd >= 0))
		snapshot_binary__open_jit(binary);
	binary->ended |= state->ended;
	state->ended = binary->ended;

	describe(binary, state);
	if (binary->pid && state->found)
		state->hash = snapshot_jit_map__hash(binary->fd, state->size);
}

/* One that was let go of can still be reached by its name, or through a process that maps it. */
static void take_file(struct job *job, const struct snapshot_binary *binary)
{
	const struct perf_record_mmap2 *mmap2 = &job->request.mmap2;
	const struct snapshot_save *save = &job->request.save;

	if (save->kind == SNAPSHOT_SAVE_VDSO)
		binary = &holder.vdso;
	if (binary->fd >= 0) {
		job->file.fd = fcntl(binary->fd, F_DUPFD_CLOEXEC, 0);
		job->file.debug_fd = fcntl(binary->debug_fd, F_DUPFD_CLOEXEC, 0);
		job->file.st = binary->st;
		job->file.id = binary->id;
	} else if (save->kind == SNAPSHOT_SAVE_BINARY) {
		snapshot_binary__open_file(&job->file, mmap2);
	}
}

static void send_tables(struct job *job, const struct snapshot_binary *binary)
{
	int tables;

	take_file(job, binary);
	tables = snapshot_unwind_tables__copy(job->file.fd, job->request.save.size);
	snapshot_message__send(job->fd, "", 1, tables);
	if (tables >= 0)
		close(tables);
}

static int save_file(struct job *job)
{
	const struct perf_record_mmap2 *mmap2 = &job->request.mmap2;
	struct snapshot_save *save = &job->request.save;
	char hex[SBUILD_ID_SIZE];

	/* Either is costly, and the first may have been installed since the start. */
	build_id__snprintf(&save->id, hex, sizeof(hex));
	if (save->kind == SNAPSHOT_SAVE_BINARY && !build_id_cache__cached(hex))
		snapshot_binary__open_debug_file(&job->file, mmap2);
	if (save->kind == SNAPSHOT_SAVE_MODULE && !build_id_cache__cached(hex))
		snapshot_binary__open_module(&job->file, mmap2->filename, &save->id);

	save->size = save->size ?: (u64)job->file.st.st_size;
	return snapshot_cache__save(save, mmap2->filename, &job->file, job->fd);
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
		snapshot_binary__open_debug_file(binary, mmap2);
		break;
	case SNAPSHOT_HOLDER_TABLES:
		send_tables(job, binary);
		break;
	case SNAPSHOT_HOLDER_OPEN_JIT:
		snapshot_binary__find_jit(binary, mmap2->pid);
		break;
	case SNAPSHOT_HOLDER_SAVE:
		take_file(job, binary);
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

	if (job->stage == STAGE_COPY) {
		reply.err = save_file(job);
		scnprintf(reply.name, sizeof(reply.name), "%s", request->mmap2.filename);
	}
	if (job->stage == STAGE_COPY || (job->stage == STAGE_FIRST && next != STAGE_COPY &&
					 request->op != SNAPSHOT_HOLDER_CLOSE && request->serial))
		send(SNAPSHOT_HELPER_FD, &reply, sizeof(reply), MSG_NOSIGNAL);
	if (next == STAGE_FIRST)
		snapshot_binary__close(&job->file);
	if (next == STAGE_FIRST && job->fd >= 0)
		close(job->fd);
	return next;
}

static bool is_copy(const struct job *job)
{
	return job->stage == STAGE_COPY;
}

/* Those are small, and a reader has no other source for them. So no binary holds them up. */
static bool copies_names(const struct job *job)
{
	return is_copy(job) && (job->request.save.kind == SNAPSHOT_SAVE_JIT ||
				job->request.save.kind == SNAPSHOT_SAVE_JIT_AGAIN);
}

static bool must_wait(const struct job *job)
{
	for (int i = 0; i < THREADS; i++) {
		const struct job *other = holder.running[i];

		if (other && other->stage == job->stage &&
		    other->request.queue == job->request.queue &&
		    copies_names(other) == copies_names(job))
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
	int fd;

	while ((len = snapshot_message__receive(SNAPSHOT_HELPER_FD, &request, sizeof(request),
						&fd)) > 0) {
		struct job *job = zalloc(sizeof(*job));

		if (!job)
			return;

		job->file = closed;
		job->fd = fd;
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

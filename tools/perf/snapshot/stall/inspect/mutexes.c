// SPDX-License-Identifier: GPL-2.0
/*
 * Who owns the lock that a futex is part of. The kernel does not know, but a PI or robust futex has
 * the owner in its word, and the C library keeps it beside the others. Any memory can look like a
 * lock, so the result counts only if it is a thread of that process. Nothing else of the memory
 * goes into the snapshot.
 */
#include <string.h>
#include <unistd.h>
#include <linux/futex.h>

#include "snapshot/stall/inspect/inspect.h"

/* Older headers lack this command. */
#define LOCK_PI2	13

/* glibc's pthread_mutex_t in a 64-bit program. */
struct mutex_words {
	u32 lock, count, owner, users, kind;
};

#define MUTEX_CONTENDED		2
#define MUTEX_KIND_BITS		0x3ff
#define MUTEX_USERS_MAX		65536

/* And its pthread_rwlock_t. A waiter sleeps on one of the two futexes. */
struct rwlock_words {
	u32 readers, writers, phase_futex, writers_futex, padding[2], writer;
};

#define RWLOCK_WRITE_LOCKED	3
#define RWLOCK_FUTEX_USED	3

static bool read_memory(pid_t tid, u64 address, void *buf, size_t size)
{
	FILE *memory = inspection__open("/proc/%d/mem", tid);
	const bool whole = memory && pread(fileno(memory), buf, size, address) == (ssize_t)size;

	if (memory)
		fclose(memory);
	return whole;
}

/* The tid that a thread has in its own pid namespace, or 0. */
static u32 inner_tid(pid_t pid, pid_t tid)
{
	char text[4096], *line;

	inspection__read(text, sizeof(text), "/proc/%d/task/%d/status", pid, tid);
	line = strstr(text, "\nNSpid:\t");
	if (!line)
		return *text ? tid : 0;

	*strchrnul(line + 1, '\n') = '\0';
	return atoi(strrchr(line, '\t'));
}

/* The thread of @pid that calls itself @inner, or 0. */
static u32 find_thread(pid_t pid, u32 inner)
{
	static struct {
		pid_t pid;
		u32 inner, found;
	} last;
	DIR *threads;
	pid_t tid;

	if (!inner || inner > FUTEX_TID_MASK)
		return 0;
	if (inner_tid(pid, pid) == (u32)pid)
		return inner_tid(pid, inner) ? inner : 0;

	/* Many threads wait for one lock, and each search reads a file of every thread. */
	if (last.pid == pid && last.inner == inner)
		return last.found;

	last = (typeof(last)){ pid, .inner = inner };
	threads = inspection__opendir("/proc/%d/task", pid);
	while ((tid = inspection__next_number(threads)) >= 0) {
		if (!last.found && inner_tid(pid, tid) == inner)
			last.found = tid;
	}
	return last.found;
}

static u32 rwlock_writer(const struct snapshot_task *task, size_t offset)
{
	struct rwlock_words words;

	if (!read_memory(task->tid, task->futex - offset, &words, sizeof(words)) ||
	    (words.readers & RWLOCK_WRITE_LOCKED) != RWLOCK_WRITE_LOCKED ||
	    words.padding[0] || words.padding[1])
		return 0;
	return words.writer;
}

static u32 owner_of(const struct snapshot_task *task, u32 command, u32 expected)
{
	const bool inherits = command == FUTEX_LOCK_PI || command == LOCK_PI2;
	struct mutex_words words;

	/* The memory of an idle thread may be in swap, so it is read only if it can be a lock. */
	if ((!inherits && expected != MUTEX_CONTENDED && expected != RWLOCK_FUTEX_USED &&
	     !(expected & FUTEX_WAITERS)) ||
	    !read_memory(task->tid, task->futex, &words, sizeof(words)))
		return 0;

	if (inherits)
		return words.lock & FUTEX_TID_MASK;
	if ((command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) || words.lock != expected)
		return 0;
	if (expected & FUTEX_WAITERS)
		return expected & FUTEX_TID_MASK;
	if (expected == MUTEX_CONTENDED && words.users && words.users < MUTEX_USERS_MAX &&
	    !(words.kind & ~MUTEX_KIND_BITS))
		return words.owner;
	if (expected == RWLOCK_FUTEX_USED)
		return rwlock_writer(task, offsetof(struct rwlock_words, phase_futex)) ?:
		       rwlock_writer(task, offsetof(struct rwlock_words, writers_futex));
	return 0;
}

/* pthread_join() waits on the word in which the kernel will clear the other's tid. */
static bool is_join(u32 operation, u32 expected)
{
	return expected > RWLOCK_FUTEX_USED && !(operation & FUTEX_PRIVATE_FLAG);
}

void inspection__mutex(struct inspection *inspection, const struct snapshot_task *task,
		       const unsigned long long *arguments)
{
	const u32 operation = arguments[1], expected = arguments[2];
	const u32 owner = owner_of(task, operation & FUTEX_CMD_MASK, expected);
	struct snapshot_blocker blocker = {
		inspection->time,
		SNAPSHOT_BLOCKER_MUTEX,
		task->tid,
		.holder = find_thread(task->pid, owner),
	};

	if (!owner && is_join(operation, expected)) {
		blocker.kind = SNAPSHOT_BLOCKER_JOIN;
		blocker.holder = find_thread(task->pid, expected);
	}
	if (blocker.holder)
		inspection__add(inspection, SNAPSHOT_TABLE_BLOCKERS, &blocker, sizeof(blocker));
}

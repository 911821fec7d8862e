/* SPDX-License-Identifier: GPL-2.0 */
/* The ioctls of a deadline, as the tests use them. */
#ifndef DEADLINE_H
#define DEADLINE_H

#include <linux/perf_deadline.h>
#include <stddef.h>

#include "snapshot_set.h"

/* Where the first two arguments of a system call are in its payload. */
#define IN_PAYLOAD(member) \
	(offsetof(struct lseek_sample, member) - offsetof(struct lseek_sample, common_type))
#define FIRST_ARGUMENT	IN_PAYLOAD(fd)
#define SECOND_ARGUMENT	IN_PAYLOAD(seq)

union report {
	struct perf_deadline_report head;
	char room[sizeof(struct perf_deadline_report) + PERF_DEADLINE_MAX_RAW];
};

static inline struct perf_deadline_attr deadline_attr(__u32 pairing, __u64 threshold_ns)
{
	return (struct perf_deadline_attr){
		.size = sizeof(struct perf_deadline_attr), .pairing = pairing, .nr_slots = 1024,
		.threshold_ns = threshold_ns,
	};
}

static inline int bind_event(int deadline, int fd, __u32 actions,
			     const struct perf_deadline_field *key)
{
	struct perf_deadline_bind bind = {
		.size = sizeof(bind), .fd = fd, .actions = actions, .nr_fields = !!key,
	};

	if (key)
		bind.key[0] = *key;
	return ioctl(deadline, PERF_DEADLINE_IOC_BIND, &bind);
}

/* A deadline ignores its set's creator, so this one's is a child that has gone. */
static inline int create_others_set(void)
{
	pid_t pid = syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0);
	int status;

	if (!pid)
		_exit(create_set());
	return waitpid(pid, &status, 0) == pid && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

#endif /* DEADLINE_H */

// SPDX-License-Identifier: GPL-2.0
/* The two threads share nothing but a socket, so neither can hold the other up. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "snapshot/base/thread.h"
#include "snapshot/trigger/quota-reader.h"

/* A question is the head of a reading and returns in the answer, so no list is kept. */
#define QUESTION_SIZE	offsetof(struct snapshot_quota_reading, nr)

enum { ASKER, READER };

struct snapshot_quota_reader {
	struct snapshot_thread thread;
	int socks[2];
};

static void read_quotas(const struct snapshot_hierarchy *cpu,
			struct snapshot_quota_reading *reading)
{
	const size_t mount_len = strlen(cpu->mount);
	char dir[PATH_MAX];
	struct stat st;

	reading->nr = 0;
	*reading->cgroup = '\0';
	if (!snapshot_hierarchy__dir(cpu, reading->tid, dir))
		return;

	strlcpy(reading->cgroup, dir + mount_len, sizeof(reading->cgroup));
	/* The quota of any ancestor throttles the task too. */
	do {
		if (!snapshot_hierarchy__period(cpu, dir) || stat(dir, &st))
			continue;

		reading->quotas[reading->nr++] = (struct snapshot_quota){
			snapshot_hierarchy__quota(cpu, dir), st.st_ino, strlen(dir) - mount_len,
		};
	} while (reading->nr < SNAPSHOT_QUOTAS_MAX && snapshot_hierarchy__up(cpu, dir));
}

static void *serve(void *arg)
{
	const int sock = ((struct snapshot_quota_reader *)arg)->socks[READER];
	struct snapshot_quota_reading reading = { };
	struct snapshot_hierarchy cpu;

	snapshot_hierarchy__find(&cpu, "cpu");
	while (TEMP_FAILURE_RETRY(recv(sock, &reading, QUESTION_SIZE, 0)) > 0) {
		read_quotas(&cpu, &reading);
		/* Most of the PATH_MAX buffer is unused, and would only fill the socket's queue. */
		send(sock, &reading, offsetof(typeof(reading), cgroup) + strlen(reading.cgroup) + 1,
		     MSG_NOSIGNAL);
	}
	return NULL;
}

struct snapshot_quota_reader *snapshot_quota_reader__new(void)
{
	struct snapshot_quota_reader *reader = zalloc(sizeof(*reader));

	if (!reader || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, reader->socks)) {
		free(reader);
		return NULL;
	}

	/* The first reading of a wait must be made before that ends, however busy the CPUs are. */
	if (!snapshot_thread__start(&reader->thread, "perf-throttle", /*urgent=*/true, serve,
				    reader))
		return reader;

	snapshot_quota_reader__delete(reader);
	return NULL;
}

void snapshot_quota_reader__delete(struct snapshot_quota_reader *reader)
{
	if (!reader)
		return;

	/* The shutdown wakes the thread. If it hangs in a read, it still needs @reader. */
	shutdown(reader->socks[ASKER], SHUT_RDWR);
	if (!snapshot_thread__stop_within(&reader->thread, NSEC_PER_SEC))
		return;

	close(reader->socks[ASKER]);
	close(reader->socks[READER]);
	free(reader);
}

int snapshot_quota_reader__fd(const struct snapshot_quota_reader *reader)
{
	return reader->socks[ASKER];
}

bool snapshot_quota_reader__ask(struct snapshot_quota_reader *reader, u32 tid, u64 since, u64 until)
{
	const struct snapshot_quota_reading question = { tid, since, until, .nr = 0 };

	return send(reader->socks[ASKER], &question, QUESTION_SIZE, MSG_DONTWAIT) > 0;
}

bool snapshot_quota_reader__receive(struct snapshot_quota_reader *reader,
				    struct snapshot_quota_reading *reading)
{
	return recv(reader->socks[ASKER], reading, sizeof(*reading), MSG_DONTWAIT) > 0;
}

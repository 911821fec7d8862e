// SPDX-License-Identifier: GPL-2.0
/* Who is a server, and who has the other end of each pipe or socket that a thread waits on. */
#include <fcntl.h>
#include <unistd.h>
#include <sys/stat.h>

#include "snapshot/stall/inspect/inspect.h"

#define BUDGET_MS	700

/* Who has a pipe or a socket open. Of several, it is the latest: a parent hands them on. */
struct users {
	pid_t reader, writer;
};

struct descriptor {
	u64 inode;
	bool is_pipe, writes;
};

struct index {
	struct inspection *inspection;
	struct hashmap sockets;		/* struct inspection_socket, by inode */
	struct hashmap users[2];	/* by whether it is a pipe, and by inode */
};

/*
 * Only the link is looked at, since stat() on its target would wait for a file system that hangs.
 * Its own mode says how the file is open.
 */
static bool read_descriptor(pid_t pid, int fd, struct descriptor *descriptor)
{
	char path[64], target[64] = "";
	unsigned long long inode;
	struct stat st = { };

	scnprintf(path, sizeof(path), "/proc/%d/fd/%d", pid, fd);
	if (readlink(path, target, sizeof(target) - 1) < 0)
		return false;

	descriptor->is_pipe = sscanf(target, "pipe:[%llu]", &inode) == 1;
	if (descriptor->is_pipe ? lstat(path, &st) : sscanf(target, "socket:[%llu]", &inode) != 1)
		return false;

	descriptor->inode = inode;
	descriptor->writes = st.st_mode & 0200;
	return true;
}

static void add_listener(struct index *index, pid_t pid, const struct inspection_socket *socket,
			 struct hashmap *added)
{
	const struct snapshot_listener row = {
		pid, socket->ends.local_port, socket->listens, socket->overflowed,
	};

	if (!hashmap__add(added, row.port * 2 + row.listens, 0))
		inspection__add(index->inspection, SNAPSHOT_TABLE_LISTENERS, &row, sizeof(row));
}

static void index_process(struct index *index, pid_t pid)
{
	DIR *fds = inspection__opendir("/proc/%d/fd", pid);
	struct descriptor descriptor;
	struct hashmap added;
	int fd;

	snapshot_id_map__init(&added);
	while ((fd = inspection__next_number(fds)) >= 0) {
		const struct inspection_socket *socket;
		struct users *users;

		if (inspection__has_used(BUDGET_MS) || !read_descriptor(pid, fd, &descriptor))
			continue;

		users = snapshot_id_map__findnew(&index->users[descriptor.is_pipe],
						 descriptor.inode, sizeof(*users));
		if (users)
			*(descriptor.writes ? &users->writer : &users->reader) = pid;

		socket = snapshot_id_map__find(&index->sockets, descriptor.inode);
		if (!descriptor.is_pipe && socket && (socket->listens || socket->accepted))
			add_listener(index, pid, socket, &added);
	}
	hashmap__clear(&added);
}

static void add_blocker(struct index *index, const struct inspection_wait *wait)
{
	struct snapshot_blocker row = { index->inspection->time, .tid = wait->tid };
	const struct inspection_socket *socket;
	struct descriptor descriptor;
	const struct users *users;

	if (!read_descriptor(wait->pid, wait->fd, &descriptor))
		return;

	socket = snapshot_id_map__find(&index->sockets, descriptor.inode);
	if (descriptor.is_pipe) {
		/* With one process in the index, the other end would always seem to be its own. */
		users = snapshot_id_map__find(&index->users[true], descriptor.inode);
		if (!users || index->inspection->only)
			return;

		row.kind = SNAPSHOT_BLOCKER_PIPE;
		row.holder = descriptor.writes ? users->reader : users->writer;
	} else if (socket && !socket->listens) {
		users = snapshot_id_map__find(&index->users[false], socket->peer);
		row.kind = SNAPSHOT_BLOCKER_SOCKET;
		row.holder = users ? users->reader : 0;
		row.accepted = socket->accepted;
		row.socket = socket->ends;
	}
	if (row.holder || row.socket.port)
		inspection__add(index->inspection, SNAPSHOT_TABLE_BLOCKERS, &row, sizeof(row));
}

void inspection__descriptors(struct inspection *inspection)
{
	struct index index = { .inspection = inspection };
	const struct inspection_wait *wait;
	const pid_t *pid;

	snapshot_id_map__init(&index.sockets);
	snapshot_id_map__init(&index.users[false]);
	snapshot_id_map__init(&index.users[true]);
	inspection__find_sockets(inspection, &index.sockets);
	snapshot_array__for_each(&inspection->processes, pid)
		index_process(&index, *pid);
	snapshot_array__for_each(&inspection->waits, wait)
		add_blocker(&index, wait);
}

// SPDX-License-Identifier: GPL-2.0
/* Getting a binary's unwind tables and names from the holder, which may never answer. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>
#include <sys/socket.h>

#include "util/time-utils.h"
#include "util/vdso.h"
#include "snapshot/base/message.h"
#include "snapshot/binaries/registry-entry.h"

/* How long a snapshot waits for all of its names. */
#define NAMES_NS	(3ULL * NSEC_PER_SEC)

/* A file system that has not answered is left alone until a snapshot is done, or for this long. */
#define HUNG_NS		(10ULL * NSEC_PER_SEC)

static int give_socket(void *arg, const struct snapshot_holder_request *request __maybe_unused)
{
	return fcntl(*(int *)arg, F_DUPFD_CLOEXEC, 0);
}

static struct binary *source_of(struct snapshot_registry *registry, enum snapshot_holder_op op,
				const struct perf_record_mmap2 *mmap2)
{
	struct binary *binary = snapshot_registry__find(registry, mmap2);

	if (op == SNAPSHOT_HOLDER_NAMES && is_memfd(mmap2) && !(binary && id_of(binary)->size))
		return snapshot_registry__find_jit(registry, mmap2);
	return binary;
}

/* Returns false if there is nothing to ask for, or its file system is known not to answer. */
static bool ask(struct snapshot_registry *registry, struct snapshot_fetch *fetch,
		const struct perf_record_mmap2 *mmap2, int sock)
{
	const bool vdso = is_vdso_map(mmap2->filename);
	struct binary *binary = vdso ? NULL : source_of(registry, fetch->op, mmap2);
	struct snapshot_holder_request request;
	LIST_HEAD(list);

	snapshot_binary__request(binary, fetch->op, &request)->room = fetch->room;
	if (vdso)
		request.save.kind = SNAPSHOT_SAVE_VDSO;
	else if (!binary)
		request.queue = snapshot_mapping__queue(mmap2);
	fetch->queue = request.queue;

	if ((!binary && is_jit(mmap2)) || (vdso && !registry->holder.vdso.size) ||
	    (rdclock() < registry->hung_until && request.queue == registry->hung_queue) ||
	    (binary && binary->replies && rdclock() > binary->asked + ANSWER_NS) ||
	    !snapshot_holder_client__make(&request, mmap2, &list))
		return false;

	if (binary && !binary->replies++)
		binary->asked = rdclock();
	snapshot_holder_client__send(&registry->holder, &list, give_socket, &sock);
	return true;
}

static bool begin_fetch(struct snapshot_registry *registry, struct snapshot_fetch *fetch,
			const struct perf_record_mmap2 *mmap2, int addresses)
{
	int fds[2];
	bool asked;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds))
		return false;

	fetch->sock = fds[0];
	fetch->asked = rdclock();
	asked = addresses < 0 || !snapshot_message__send(fds[0], "", 1, addresses);
	mutex_lock(&registry->lock);
	asked = asked && ask(registry, fetch, mmap2, fds[1]);
	mutex_unlock(&registry->lock);
	close(fds[1]);
	if (!asked)
		close(fds[0]);
	return asked;
}

int snapshot_registry__collect(struct snapshot_registry *registry, struct snapshot_fetch *fetch,
			       u64 timeout_ns)
{
	struct pollfd answer = { fetch->sock, POLLIN, 0 };
	const bool answered = snapshot_poll(&answer, 1, timeout_ns) > 0;
	int file = -1;

	if (!answered && rdclock() <= fetch->asked + ANSWER_NS) {
		/* This also sends the request, if the socket had no room for it. */
		snapshot_registry__poll(registry);
		return -EAGAIN;
	}

	if (answered) {
		snapshot_message__receive(fetch->sock, &fetch->nr_named, sizeof(fetch->nr_named),
					  &file);
	} else {
		mutex_lock(&registry->lock);
		registry->hung_until = rdclock() + HUNG_NS;
		registry->hung_queue = fetch->queue;
		mutex_unlock(&registry->lock);
	}
	close(fetch->sock);
	return file < 0 ? -ENOENT : file;
}

u64 snapshot_registry__serial(struct snapshot_registry *registry,
			      const struct perf_record_mmap2 *mmap2)
{
	const struct binary *binary;
	u64 serial;

	mutex_lock(&registry->lock);
	binary = snapshot_registry__find(registry, mmap2);
	serial = binary ? binary->serial : 0;
	mutex_unlock(&registry->lock);
	return serial;
}

bool snapshot_registry__ask_tables(struct snapshot_registry *registry, struct snapshot_fetch *fetch,
				   const struct perf_record_mmap2 *mmap2, u64 room)
{
	*fetch = (struct snapshot_fetch){ SNAPSHOT_HOLDER_TABLES, .room = room };
	return begin_fetch(registry, fetch, mmap2, -1);
}

int snapshot_registry__names(struct snapshot_registry *registry,
			     const struct perf_record_mmap2 *mmap2, int addresses, u64 room,
			     u64 *nr_named)
{
	struct snapshot_fetch fetch = { SNAPSHOT_HOLDER_NAMES, .room = room };
	int file;

	*nr_named = 0;
	if (registry->names_ns >= NAMES_NS || !begin_fetch(registry, &fetch, mmap2, addresses))
		return -1;

	do {
		file = snapshot_registry__collect(registry, &fetch, SNAPSHOT_FETCH_STEP_NS);
	} while (file == -EAGAIN);
	registry->names_ns += rdclock() - fetch.asked;
	*nr_named = fetch.nr_named;
	return max(file, -1);
}

// SPDX-License-Identifier: GPL-2.0
/* Getting a binary's unwind tables and names from the holder, which may never answer. */
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>
#include <sys/socket.h>

#include "util/time-utils.h"
#include "util/vdso.h"
#include "snapshot/base/message.h"
#include "snapshot/binaries/registry-entry.h"

/* How long a snapshot waits for all of its tables, and again for all of its names. */
#define TOTAL_NS	(3ULL * NSEC_PER_SEC)

/* A file system that has not answered is left alone until a snapshot is done, or for this long. */
#define HUNG_NS		(10ULL * NSEC_PER_SEC)

struct fetch {
	enum snapshot_holder_op op;
	const struct perf_record_mmap2 *mmap2;
	u64 room, *waited;
	int addresses;
	u64 queue, nr_named;
};

static int give_socket(void *arg, const struct snapshot_holder_request *request __maybe_unused)
{
	return fcntl(*(int *)arg, F_DUPFD_CLOEXEC, 0);
}

static struct binary *source_of(struct snapshot_registry *registry, const struct fetch *fetch)
{
	struct binary *binary = snapshot_registry__find(registry, fetch->mmap2);

	if (fetch->op == SNAPSHOT_HOLDER_NAMES && is_memfd(fetch->mmap2) &&
	    !(binary && id_of(binary)->size))
		return snapshot_registry__find_jit(registry, fetch->mmap2);
	return binary;
}

/* Returns false if there is nothing to ask for, or its file system is known not to answer. */
static bool ask(struct snapshot_registry *registry, struct fetch *fetch, int sock)
{
	const struct perf_record_mmap2 *mmap2 = fetch->mmap2;
	const bool vdso = is_vdso_map(mmap2->filename);
	struct binary *binary = vdso ? NULL : source_of(registry, fetch);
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

static int fetch_file(struct snapshot_registry *registry, struct fetch *fetch)
{
	struct pollfd answer = { .events = POLLIN };
	const u64 start = rdclock();
	int fds[2], file = -1;
	bool asked;

	if (*fetch->waited >= TOTAL_NS ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds))
		return -1;

	asked = fetch->addresses < 0 || !snapshot_message__send(fds[0], "", 1, fetch->addresses);
	mutex_lock(&registry->lock);
	asked = asked && ask(registry, fetch, fds[1]);
	mutex_unlock(&registry->lock);
	close(fds[1]);

	answer.fd = fds[0];
	while (asked && snapshot_poll(&answer, 1, NSEC_PER_MSEC) <= 0) {
		/* This also sends the request, if the socket had no room for it. */
		snapshot_registry__poll(registry);
		if (rdclock() > start + ANSWER_NS) {
			mutex_lock(&registry->lock);
			registry->hung_until = rdclock() + HUNG_NS;
			registry->hung_queue = fetch->queue;
			mutex_unlock(&registry->lock);
			asked = false;
		}
	}
	if (asked)
		snapshot_message__receive(fds[0], &fetch->nr_named, sizeof(fetch->nr_named), &file);
	close(fds[0]);
	*fetch->waited += rdclock() - start;
	return file;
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

int snapshot_registry__unwind_tables(struct snapshot_registry *registry,
				     const struct perf_record_mmap2 *mmap2, u64 room, u64 *waited)
{
	struct fetch fetch = { SNAPSHOT_HOLDER_TABLES, mmap2, room, waited, -1, 0, 0 };

	return fetch_file(registry, &fetch);
}

int snapshot_registry__names(struct snapshot_registry *registry,
			     const struct perf_record_mmap2 *mmap2, int addresses, u64 room,
			     u64 *nr_named)
{
	struct fetch fetch = {
		SNAPSHOT_HOLDER_NAMES, mmap2, room, &registry->names_ns, addresses, 0, 0,
	};
	int file = fetch_file(registry, &fetch);

	*nr_named = fetch.nr_named;
	return file;
}

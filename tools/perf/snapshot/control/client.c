// SPDX-License-Identifier: GPL-2.0
/* Finding running recorders, and putting a request to one. */
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "util/debug.h"
#include "util/time-utils.h"
#include "snapshot/base/units.h"
#include "snapshot/control/client.h"

int snapshot_parse_pid(const char *text, pid_t *pid)
{
	unsigned long value = strtoul(text, NULL, 10);

	if (text[strspn(text, "0123456789")] || !value || value > INT_MAX) {
		pr_err("'%s' is not a process id. 'perf snapshot list' shows those of recorders.\n",
		       text);
		return -EINVAL;
	}
	*pid = value;
	return 0;
}

int snapshot_parse_timeout(const struct option *opt, const char *text, int unset)
{
	if (!unset)
		return snapshot_parse_time("--timeout", text, opt->value) ? -1 : 0;

	*(u64 *)opt->value = INT64_MAX;
	return 0;
}

/*
 * A socket's name is only a claim, and root looks into every user's directory.
 * So the kernel is asked who listens. It gives the pid in our namespace, or 0
 * if there is none, and only then does the name stand.
 */
static bool identify(struct snapshot_peer *peer)
{
	struct ucred cred;
	socklen_t len = sizeof(cred);

	if (getsockopt(peer->sock, SOL_SOCKET, SO_PEERCRED, &cred, &len) || cred.uid != peer->uid)
		return false;

	peer->pid = cred.pid ?: peer->pid;
	return !geteuid() || cred.uid == geteuid();
}

static int add_peer(void *arg, pid_t pid, const char *path)
{
	struct snapshot_peers *peers = arg;
	struct snapshot_peer peer, *list;
	struct stat st;

	if (lstat(path, &st))
		return 0;

	list = reallocarray(peers->list, peers->nr + 1, sizeof(*list));
	if (!list)
		return -ENOMEM;

	peers->list = list;
	peer = (struct snapshot_peer){ pid, st.st_uid, snapshot_socket__connect(path) };
	if (peer.sock >= 0 && !identify(&peer)) {
		pr_warning("Ignoring the socket of %d: another user than its owner listens on it.\n",
			   pid);
		close(peer.sock);
	} else if (peer.sock != -ECONNREFUSED && peer.sock != -ENOENT) {
		list[peers->nr++] = peer;
	}
	return 0;
}

static int by_pid(const void *a, const void *b)
{
	const struct snapshot_peer *x = a, *y = b;

	return x->pid != y->pid ? x->pid - y->pid : (x->sock < 0) - (y->sock < 0);
}

int snapshot_peers__find(struct snapshot_peers *peers)
{
	int err;

	*peers = (struct snapshot_peers){ };
	err = snapshot_sockets__for_each(add_peer, peers);
	if (err) {
		pr_err("Cannot look for recorders: %s\n", strerror(-err));
		snapshot_peers__exit(peers);
	} else if (peers->nr) {
		qsort(peers->list, peers->nr, sizeof(*peers->list), by_pid);
	}
	return err;
}

void snapshot_peers__exit(struct snapshot_peers *peers)
{
	for (unsigned int i = 0; i < peers->nr; i++) {
		if (peers->list[i].sock >= 0)
			close(peers->list[i].sock);
	}
	free(peers->list);
}

void snapshot_peer__ask(struct snapshot_peer *peer, enum snapshot_request_type type, u64 size)
{
	const struct snapshot_request request = { SNAPSHOT_PROTOCOL, type, size };

	if (peer->sock >= 0)
		send(peer->sock, &request, sizeof(request), MSG_NOSIGNAL);
}

int snapshot_peer__hear(struct snapshot_peer *peer, u64 deadline, struct snapshot_reply *reply,
			int *fd)
{
	struct pollfd pollfd = { .fd = peer->sock, .events = POLLIN };
	int err, received;
	u64 left;

	if (peer->sock < 0)
		return peer->sock;

	do {
		u64 now = rdclock();

		left = deadline > now ? DIV_ROUND_UP(deadline - now, NSEC_PER_MSEC) : 0;
		err = poll(&pollfd, 1, min_t(u64, left, INT_MAX)) > 0 ? 0 : -ETIMEDOUT;
	} while (err && left);
	if (err)
		return err;

	err = snapshot_socket__receive(peer->sock, reply, &received);
	if (!err && fd)
		*fd = received;
	else if (received >= 0)
		close(received);
	return err;
}

const char *snapshot_peer__strerror(int err)
{
	switch (err) {
	case -ETIMEDOUT:
	case -EAGAIN:
		return "does not answer";
	case -ECONNRESET:
		return "hung up without an answer";
	case -EPROTO:
		return "gave an answer that this perf does not know";
	default:
		return strerror(-err);
	}
}

static struct snapshot_peer *choose(const struct snapshot_peers *peers, pid_t pid)
{
	const char *hint = geteuid() ? " Only root sees those of other users." : "";

	for (unsigned int i = 0; i < peers->nr; i++) {
		if (pid ? peers->list[i].pid == pid : peers->nr == 1)
			return &peers->list[i];
	}

	if (pid) {
		pr_err("No recorder has pid %d; see 'perf snapshot list'.%s\n", pid, hint);
	} else if (!peers->nr) {
		pr_err("No recorder is running; start one with 'perf record -S'.%s\n", hint);
	} else {
		pr_err("%u recorders are running; give the pid of one:", peers->nr);
		for (unsigned int i = 0; i < peers->nr; i++)
			pr_err(" %d", peers->list[i].pid);
		pr_err("\n");
	}
	return NULL;
}

/* A request, and what may follow it. */
struct message {
	struct snapshot_request request;
	struct snapshot_trigger_request trigger;
};

static int call(struct snapshot_peer *peer, const struct message *message, u64 timeout,
		struct snapshot_reply *reply, int *fd)
{
	static const char *const actions[] = {
		[SNAPSHOT_REQUEST_STATUS]	= "answer",
		[SNAPSHOT_REQUEST_DUMP]		= "write a snapshot",
		[SNAPSHOT_REQUEST_RESIZE]	= "resize",
		[SNAPSHOT_REQUEST_ADD]		= "add the trigger",
		[SNAPSHOT_REQUEST_REMOVE]	= "remove the trigger",
	};
	const enum snapshot_request_type type = message->request.type;
	const bool has_trigger = type >= SNAPSHOT_REQUEST_ADD;
	int err;

	if (!has_trigger)
		snapshot_peer__ask(peer, type, message->request.size);
	else if (peer->sock >= 0)
		send(peer->sock, message, sizeof(*message), MSG_NOSIGNAL);
	err = snapshot_peer__hear(peer, rdclock() + timeout, reply, fd);
	if (err) {
		pr_err("Recorder %d: %s.\n", peer->pid, snapshot_peer__strerror(err));
		if (err == -ETIMEDOUT || err == -EAGAIN)
			pr_err("If it is slow, raise --timeout. If it is stopped or hung, try 'perf snapshot peek %d'.\n",
			       peer->pid);
		return err;
	}
	if (!reply->err && !has_trigger)
		return 0;

	/* The text may be another user's. */
	for (char *c = reply->text; *c; c++)
		*c = (*c < ' ' && !(has_trigger && strchr("\n\t", *c))) || *c > '~' ? '?' : *c;
	if (reply->err)
		pr_err("Recorder %d could not %s: %s\n", peer->pid, actions[type],
		       strim(reply->text));
	return reply->err ? -EIO : 0;
}

static int find_and_call(const char *pid_text, const struct message *message, u64 timeout,
			 struct snapshot_reply *reply, int *fd)
{
	struct snapshot_peers peers;
	struct snapshot_peer *peer;
	pid_t pid = 0;
	int err = pid_text ? snapshot_parse_pid(pid_text, &pid) : 0;

	err = err ?: snapshot_peers__find(&peers);
	if (err)
		return err;

	peer = choose(&peers, pid);
	err = peer ? call(peer, message, timeout, reply, fd) : -ESRCH;
	snapshot_peers__exit(&peers);
	return err;
}

int snapshot_client__call(const char *pid_text, enum snapshot_request_type type, u64 size,
			  u64 timeout, struct snapshot_reply *reply, int *fd)
{
	const struct message message = { .request = { SNAPSHOT_PROTOCOL, type, size } };

	return find_and_call(pid_text, &message, timeout, reply, fd);
}

int snapshot_client__change(const char *pid_text, enum snapshot_request_type type,
			    const struct snapshot_trigger_request *trigger, u64 timeout,
			    struct snapshot_reply *reply)
{
	const struct message message = { { SNAPSHOT_PROTOCOL, type, 0 }, *trigger };

	return find_and_call(pid_text, &message, timeout, reply, NULL);
}

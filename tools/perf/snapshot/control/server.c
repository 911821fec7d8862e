// SPDX-License-Identifier: GPL-2.0
/* Taking requests from "perf snapshot", and reporting to a service manager. */
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <linux/zalloc.h>

#include "util/debug.h"
#include "snapshot/base/message.h"
#include "snapshot/control/server.h"

#define CLIENTS_MAX	24

/* Of each kind of work, so that a flood of connections cannot keep us here. */
#define BATCH		16

static void hang_up(struct snapshot_server *server, struct snapshot_client *client)
{
	list_del(&client->node);
	close(client->fd);
	free(client);
	server->nr_clients--;
}

void snapshot_server__answer(struct snapshot_server *server, struct snapshot_client *client,
			     struct snapshot_reply *reply, int fd)
{
	reply->protocol = SNAPSHOT_PROTOCOL;
	snapshot_message__send(client->fd, reply, sizeof(*reply), fd);
	hang_up(server, client);
}

void snapshot_server__refuse(struct snapshot_server *server, struct snapshot_client *client,
			     int err, const char *format, ...)
{
	struct snapshot_reply reply = { .err = -err };
	va_list args;

	va_start(args, format);
	vscnprintf(reply.text, sizeof(reply.text), format, args);
	va_end(args);
	snapshot_server__answer(server, client, &reply, -1);
}

/* The directory's mode says the same, but its owner can change that. */
static bool may_ask(int fd)
{
	struct ucred peer;
	socklen_t len = sizeof(peer);

	return !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &len) &&
	       (!peer.uid || peer.uid == geteuid());
}

static void read_request(struct snapshot_server *server, struct snapshot_client *client,
			 struct list_head *requests)
{
	char *message = (char *)client + offsetof(struct snapshot_client, request);
	/* MSG_TRUNC gives the real length, so that a request that is too long is refused. */
	ssize_t len = recv(client->fd, message, sizeof(client->request) + sizeof(client->trigger),
			   MSG_TRUNC);

	if (len < 0 && errno == EAGAIN)
		return;

	/* A client that hangs up while it awaits its answer would keep poll_fd readable. */
	epoll_ctl(server->poll_fd, EPOLL_CTL_DEL, client->fd, NULL);
	if (len <= 0)
		hang_up(server, client);
	else if (!snapshot_request__valid(message, len))
		snapshot_server__refuse(server, client, -EPROTO, "it does not know that request");
	else
		list_move_tail(&client->node, requests);
}

static bool accept_one(struct snapshot_server *server, struct list_head *requests)
{
	int fd = accept4(server->sock, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	struct epoll_event event = { .events = EPOLLIN };
	struct snapshot_client *client;

	if (fd < 0)
		return false;

	client = may_ask(fd) ? zalloc(sizeof(*client)) : NULL;
	if (!client) {
		close(fd);
		return true;
	}

	/* One that says nothing keeps its place only while there is room. */
	if (server->nr_clients == CLIENTS_MAX && !list_empty(&server->silent))
		hang_up(server, list_first_entry(&server->silent, struct snapshot_client, node));

	client->fd = fd;
	list_add_tail(&client->node, &server->silent);
	if (++server->nr_clients > CLIENTS_MAX) {
		snapshot_server__refuse(server, client, -EBUSY,
					"it has too many clients; try again");
		return true;
	}
	epoll_ctl(server->poll_fd, EPOLL_CTL_ADD, fd, &event);
	read_request(server, client, requests);
	return true;
}

void snapshot_server__process(struct snapshot_server *server, struct list_head *requests)
{
	struct snapshot_client *client, *next;

	list_for_each_entry_safe(client, next, &server->silent, node)
		read_request(server, client, requests);
	for (int i = 0; i < BATCH && accept_one(server, requests); i++)
		;
}

int snapshot_server__start(struct snapshot_server *server)
{
	struct epoll_event event = { .events = EPOLLIN };

	*server = (struct snapshot_server){ .sock = -1, .poll_fd = epoll_create1(EPOLL_CLOEXEC) };
	INIT_LIST_HEAD(&server->silent);
	if (server->poll_fd < 0)
		return -errno;

	server->sock = snapshot_socket__listen(server->path, sizeof(server->path));
	if (server->sock >= 0)
		epoll_ctl(server->poll_fd, EPOLL_CTL_ADD, server->sock, &event);
	else
		pr_warning("'perf snapshot' will not find this recorder: %s: %s; set PERF_SNAPSHOT_DIR to a directory of mode 0700\n",
			   server->path, strerror(-server->sock));
	return 0;
}

void snapshot_server__stop(struct snapshot_server *server)
{
	struct snapshot_client *client, *next;

	if (!server->silent.next)
		return;

	list_for_each_entry_safe(client, next, &server->silent, node)
		hang_up(server, client);
	if (server->sock >= 0) {
		unlink(server->path);
		close(server->sock);
	}
	if (server->poll_fd >= 0)
		close(server->poll_fd);
	server->silent.next = NULL;
}

/* The sd_notify() protocol: a datagram to $NOTIFY_SOCKET, where '@' is the abstract space. */
void snapshot_notify(const char *state)
{
	const char *name = getenv("NOTIFY_SOCKET");
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	size_t len = name ? strlen(name) : 0;
	int sock;

	if (!len || len >= sizeof(address.sun_path))
		return;

	memcpy(address.sun_path, name, len);
	if (*name == '@')
		address.sun_path[0] = '\0';

	sock = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (sock < 0)
		return;

	sendto(sock, state, strlen(state), MSG_DONTWAIT | MSG_NOSIGNAL, (void *)&address,
	       offsetof(struct sockaddr_un, sun_path) + len);
	close(sock);
}

// SPDX-License-Identifier: GPL-2.0
/* Talking to the holder. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include "util/debug.h"
#include "snapshot/base/message.h"
#include "snapshot/binaries/holder-client.h"

/* The holder gets this long to close its files, so that their file systems can be unmounted. */
#define EXIT_WAIT_MS	1000

#define HEAD_SIZE	offsetof(struct snapshot_holder_request, mmap2)

struct message {
	struct list_head node;
	int fd;		/* to go with it, or -1 */
	size_t size;
	char data[] __aligned(8);
};

int snapshot_holder_client__init(struct snapshot_holder_client *client,
				 const struct snapshot_holder_limits *limits)
{
	pid_t pid = snapshot_holder__start(limits, &client->sock, &client->vdso);

	if (pid < 0)
		return pid;

	client->pid = pid;
	client->limits = *limits;
	INIT_LIST_HEAD(&client->unsent);
	return 0;
}

bool snapshot_holder_client__restart(struct snapshot_holder_client *client)
{
	struct build_id vdso;
	int sock = -1;
	pid_t pid;

	waitpid(client->pid, NULL, WNOHANG);
	pid = snapshot_holder__start(&client->limits, &sock, &vdso);
	if (pid > 0) {
		snapshot_holder_client__drop(&client->unsent);
		/* Other threads poll this descriptor, so it keeps its number. */
		dup3(sock, client->sock, O_CLOEXEC);
		client->pid = pid;
		client->lost = false;
	}
	if (sock >= 0)
		close(sock);
	return pid > 0;
}

void snapshot_holder_client__exit(struct snapshot_holder_client *client)
{
	struct snapshot_holder_reply reply;
	int ms = 0;

	if (!client->pid)
		return;

	for (; !list_empty(&client->unsent) && ms < EXIT_WAIT_MS; ms++) {
		snapshot_holder_client__flush(client);
		while (snapshot_holder_client__receive(client, &reply))
			;
		poll(NULL, 0, 1);
	}
	snapshot_holder_client__drop(&client->unsent);

	/* Closing it with replies unread would cost the holder its unread requests. */
	shutdown(client->sock, SHUT_RDWR);
	while (recv(client->sock, &reply, sizeof(reply), MSG_DONTWAIT) > 0)
		;
	close(client->sock);
	while (!waitpid(client->pid, NULL, WNOHANG) && ms++ < EXIT_WAIT_MS)
		poll(NULL, 0, 1);
}

bool snapshot_holder_client__make(const struct snapshot_holder_request *request,
				  const struct perf_record_mmap2 *mmap2, struct list_head *list)
{
	size_t size = mmap2 ? min_t(size_t, mmap2->header.size, sizeof(*mmap2)) : 0;
	struct message *message = malloc(sizeof(*message) + HEAD_SIZE + size);

	if (!message)
		return false;

	message->fd = -1;
	message->size = HEAD_SIZE + size;
	memcpy(message->data, request, HEAD_SIZE);
	if (mmap2)
		memcpy(message->data + HEAD_SIZE, mmap2, size);
	list_add_tail(&message->node, list);
	return true;
}

static void delete_message(struct message *message)
{
	if (message->fd >= 0)
		close(message->fd);
	list_del(&message->node);
	free(message);
}

void snapshot_holder_client__drop(struct list_head *list)
{
	struct message *message, *next;

	list_for_each_entry_safe(message, next, list, node)
		delete_message(message);
}

void snapshot_holder_client__flush(struct snapshot_holder_client *client)
{
	struct message *message, *next;

	list_for_each_entry_safe(message, next, &client->unsent, node) {
		if (snapshot_message__send(client->sock, message->data, message->size,
					   message->fd) && !client->lost)
			return;

		delete_message(message);
	}
}

void snapshot_holder_client__send(struct snapshot_holder_client *client, struct list_head *list,
				  int (*fn)(void *, const struct snapshot_holder_request *),
				  void *arg)
{
	struct message *message;

	list_for_each_entry(message, list, node)
		message->fd = fn(arg, (void *)message->data);
	list_splice_tail_init(list, &client->unsent);
	snapshot_holder_client__flush(client);
}

bool snapshot_holder_client__receive(struct snapshot_holder_client *client,
				     struct snapshot_holder_reply *reply)
{
	ssize_t len = client->lost ? 0 : recv(client->sock, reply, sizeof(*reply), MSG_DONTWAIT);
	int quiet_fd;

	if (len > 0 || client->lost || (len < 0 && errno == EAGAIN))
		return len > 0;

	pr_warning("perf-files has died, and is started again; programs that had ended before may lack their names\n");
	client->lost = true;

	/* Others poll that number, and are to hear no more from it. */
	quiet_fd = eventfd(0, EFD_CLOEXEC);
	dup3(quiet_fd, client->sock, O_CLOEXEC);
	close(quiet_fd);
	return false;
}

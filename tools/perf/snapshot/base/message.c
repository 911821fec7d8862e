// SPDX-License-Identifier: GPL-2.0
/* A message that may carry a descriptor. */
#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#include "snapshot/base/message.h"

union rights {
	struct cmsghdr header;
	char room[CMSG_SPACE(sizeof(int))];
};

int snapshot_message__send(int sock, const void *data, size_t size, int fd)
{
	union rights rights = { };
	struct iovec iov = { (void *)data, size };
	struct msghdr msg = { .msg_iov = &iov, .msg_iovlen = 1 };

	if (fd >= 0) {
		rights.header.cmsg_len = CMSG_LEN(sizeof(fd));
		rights.header.cmsg_level = SOL_SOCKET;
		rights.header.cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(&rights.header), &fd, sizeof(fd));
		msg.msg_control = &rights;
		msg.msg_controllen = sizeof(rights);
	}
	return sendmsg(sock, &msg, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? -errno : 0;
}

ssize_t snapshot_message__receive(int sock, void *data, size_t size, int *fd)
{
	union rights rights = { };
	struct iovec iov = { data, size };
	struct msghdr msg = {
		.msg_iov = &iov, .msg_iovlen = 1,
		/* CMSG_SPACE() could leave room for a second descriptor, which would leak. */
		.msg_control = &rights, .msg_controllen = CMSG_LEN(sizeof(*fd)),
	};
	ssize_t len = recvmsg(sock, &msg, MSG_CMSG_CLOEXEC);

	*fd = -1;
	if (len > 0 && rights.header.cmsg_level == SOL_SOCKET &&
	    rights.header.cmsg_type == SCM_RIGHTS)
		memcpy(fd, CMSG_DATA(&rights.header), sizeof(*fd));
	return len < 0 ? -errno : len;
}

// SPDX-License-Identifier: GPL-2.0
/* Where recorders are found, and how they are talked to. */
#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <linux/kernel.h>

#include "snapshot/base/message.h"
#include "snapshot/control/protocol.h"

#define NAME		"perf-snapshot"
#define BACKLOG		64

#define TRIGGERS_FILE_MAX	(1024 * 1024)

/* The file may come from another user's recorder, so nothing in it is trusted. */
bool snapshot_trigger_status__read(struct snapshot_trigger_status *status, int fd, off_t *at)
{
	const ssize_t least = offsetof(struct snapshot_trigger_status, spec.filter);
	struct stat st;

	memset(status, 0, sizeof(*status));
	if (fstat(fd, &st) || !S_ISREG(st.st_mode) || st.st_size > TRIGGERS_FILE_MAX ||
	    pread(fd, status, sizeof(*status), *at) < least || status->size < (u64)least ||
	    status->size > TRIGGERS_FILE_MAX)
		return false;

	status->problem[sizeof(status->problem) - 1] = '\0';
	status->spec.text[sizeof(status->spec.text) - 1] = '\0';
	status->spec.filter[sizeof(status->spec.filter) - 1] = '\0';
	if (status->size < sizeof(*status))
		*status->spec.filter = '\0';
	*at += status->size;
	return true;
}

static bool has_trigger(const struct snapshot_trigger_request *request, size_t size)
{
	return size == sizeof(*request) && memchr(request->dir, 0, sizeof(request->dir)) &&
	       memchr(request->spec.text, 0, sizeof(request->spec.text)) &&
	       memchr(request->spec.filter, 0, sizeof(request->spec.filter));
}

bool snapshot_request__valid(const void *data, size_t size)
{
	struct snapshot_request request;

	if (size < sizeof(request))
		return false;

	memcpy(&request, data, sizeof(request));
	size -= sizeof(request);
	if (request.protocol != SNAPSHOT_PROTOCOL || request.type < SNAPSHOT_REQUEST_STATUS ||
	    request.type > SNAPSHOT_REQUEST_REMOVE ||
	    (request.type == SNAPSHOT_REQUEST_RESIZE ? !request.size : request.size))
		return false;

	return request.type >= SNAPSHOT_REQUEST_ADD ? has_trigger(data + sizeof(request), size) :
						      !size;
}

/* In /tmp anyone may have made it first. Root may look into any user's. */
static bool is_private(const char *dir, bool any_user)
{
	struct stat st;

	return !lstat(dir, &st) && S_ISDIR(st.st_mode) && !(st.st_mode & 077) &&
	       (any_user || st.st_uid == geteuid());
}

/* The @nr'th place for this user's sockets, best first. Returns false past the last. */
static bool candidate(int nr, char *dir, size_t size)
{
	const char *chosen = getenv("PERF_SNAPSHOT_DIR"), *xdg = getenv("XDG_RUNTIME_DIR");

	if (chosen && *chosen)
		scnprintf(dir, size, "%s", chosen);
	else if (nr == 1)
		scnprintf(dir, size, "/tmp/" NAME "-%u", geteuid());
	else if (!geteuid())
		scnprintf(dir, size, "/run/" NAME);
	else if (xdg && *xdg == '/')
		scnprintf(dir, size, "%s/" NAME, xdg);
	else
		scnprintf(dir, size, "/run/user/%u/" NAME, geteuid());
	return nr < (chosen && *chosen ? 1 : 2);
}

static int address_of(const char *path, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	if (strlen(path) >= sizeof(address->sun_path))
		return -ENAMETOOLONG;

	memcpy(address->sun_path, path, strlen(path));
	return 0;
}

int snapshot_socket__connect(const char *path)
{
	struct sockaddr_un address;
	int sock, err = address_of(path, &address);

	if (err)
		return err;

	sock = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (sock < 0)
		return -errno;
	if (!connect(sock, (void *)&address, sizeof(address)))
		return sock;

	err = -errno;
	close(sock);
	return err;
}

/* A socket gets its name only once it listens, so one that refuses is dead. */
static bool is_stale(const char *path, bool remove)
{
	struct stat st;
	int sock;

	if (lstat(path, &st) || !S_ISSOCK(st.st_mode))
		return true;

	sock = snapshot_socket__connect(path);
	if (sock >= 0)
		close(sock);
	if (sock == -ECONNREFUSED && remove)
		unlink(path);
	return sock == -ECONNREFUSED;
}

static int visit_dir(const char *dir, bool peeked, snapshot_socket_fn fn, void *arg)
{
	DIR *entries = is_private(dir, !geteuid()) ? opendir(dir) : NULL;
	/* Another user could swap the directory for a link between the test and the unlink. */
	bool own = is_private(dir, false) && !peeked;
	struct dirent *entry;
	int ret = 0;

	while (entries && !ret && (entry = readdir(entries))) {
		char path[PATH_MAX];

		scnprintf(path, sizeof(path), "%s/%s", dir, entry->d_name);
		if (!entry->d_name[strspn(entry->d_name, "0123456789")] &&
		    !is_stale(path, own) && fn)
			ret = fn(arg, atoi(entry->d_name), path);
	}
	if (entries)
		closedir(entries);
	return ret;
}

int snapshot_sockets__for_each(snapshot_socket_fn fn, void *arg)
{
	glob_t others = { };
	char dir[PATH_MAX];
	int ret = 0, nr;

	for (nr = 0; !ret && candidate(nr, dir, sizeof(dir)); nr++)
		ret = visit_dir(dir, false, fn, arg);
	/* Only root looks further, and not if PERF_SNAPSHOT_DIR has named the one place. */
	if (geteuid() || nr == 1)
		return ret;

	glob("/run/user/[1-9]*/" NAME, 0, NULL, &others);
	glob("/tmp/" NAME "-[1-9]*", GLOB_APPEND, NULL, &others);
	for (size_t i = 0; !ret && i < others.gl_pathc; i++)
		ret = visit_dir(others.gl_pathv[i], true, fn, arg);
	globfree(&others);
	return ret;
}

static int listen_in(const char *dir, char *path, size_t size)
{
	struct sockaddr_un address;
	int sock, err;

	mkdir(dir, 0700);
	scnprintf(path, size, "%s/.%d", dir, getpid());
	err = is_private(dir, false) ? address_of(path, &address) : -EACCES;
	if (err)
		return err;

	visit_dir(dir, false, NULL, NULL);
	unlink(path);
	scnprintf(path, size, "%s/%d", dir, getpid());
	sock = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (sock < 0)
		return -errno;

	/* The name can be taken by a recorder in another pid namespace. */
	if (bind(sock, (void *)&address, sizeof(address)) || chmod(address.sun_path, 0600) ||
	    listen(sock, BACKLOG) || link(address.sun_path, path)) {
		err = -errno;
		close(sock);
	}
	unlink(address.sun_path);
	return err ?: sock;
}

int snapshot_socket__listen(char *path, size_t size)
{
	char dir[PATH_MAX];
	int sock = -ENOENT;

	for (int nr = 0; sock < 0 && candidate(nr, dir, sizeof(dir)); nr++)
		sock = listen_in(dir, path, size);
	return sock;
}

int snapshot_socket__receive(int sock, struct snapshot_reply *reply, int *fd)
{
	ssize_t len = snapshot_message__receive(sock, reply, sizeof(*reply), fd);

	if (len <= 0)
		return len ?: -ECONNRESET;

	/* The reply may come from another user's process, so its strings are not trusted. */
	reply->events[sizeof(reply->events) - 1] = '\0';
	reply->text[sizeof(reply->text) - 1] = '\0';
	return len == sizeof(*reply) && reply->protocol == SNAPSHOT_PROTOCOL ? 0 : -EPROTO;
}

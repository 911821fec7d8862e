// SPDX-License-Identifier: GPL-2.0
/*
 * The sockets of every network namespace. They are read from /proc, since asking sock_diag would
 * mean entering each namespace, which a confined recorder may not do. Only sock_diag has the peers
 * of Unix sockets, so those are known in the recorder's own namespace alone.
 */
#include <string.h>
#include <unistd.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <linux/bitmap.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/string.h>
#include <linux/unix_diag.h>

#include "snapshot/stall/inspect/inspect.h"

#define BUDGET_MS	500
#define SOCKETS_MAX	65536
#define NR_PORTS	65536

/* In the flags of /proc/net/unix. */
#define UNIX_ACCEPTS	0x10000

struct namespace {
	pid_t pid;		/* a process that is in it */
	bool overflowed;
	struct hashmap *sockets;
	struct hashmap by_ports;	/* the inodes of its connections */
	DECLARE_BITMAP(listening, NR_PORTS);
};

static struct inspection_socket *add(struct namespace *ns, u64 inode)
{
	if (!inode || hashmap__size(ns->sockets) >= SOCKETS_MAX)
		return NULL;
	return snapshot_id_map__findnew(ns->sockets, inode, sizeof(struct inspection_socket));
}

/* It is one or four words in hexadecimal, each in the machine's byte order. */
static void parse_address(const char *text, u8 address[16])
{
	u32 words[4] = { };

	if (sscanf(text, "%8x%8x%8x%8x", words, words + 1, words + 2, words + 3) == 4) {
		memcpy(address, words, sizeof(words));
	} else {
		memset(address + 10, 0xff, 2);
		memcpy(address + 12, words, sizeof(*words));
	}
}

static long key_of(u16 local_port, u16 port)
{
	return (u32)local_port << 16 | port;
}

/* Within one namespace, the two ends of a connection have each other's ports. */
static void pair(struct namespace *ns, struct inspection_socket *socket, u64 inode)
{
	const struct snapshot_socket *ends = &socket->ends;
	struct inspection_socket *other;
	long peer;

	hashmap__add(&ns->by_ports, key_of(ends->local_port, ends->port), (long)inode);
	if (!hashmap__find(&ns->by_ports, key_of(ends->port, ends->local_port), &peer) ||
	    peer == (long)inode)
		return;

	other = snapshot_id_map__find(ns->sockets, peer);
	other->peer = inode;
	socket->peer = (unsigned long)peer;
}

/* The kernel lists the listeners first. An IPv6 one may have IPv4 connections, in the same file. */
static void read_inet(struct namespace *ns, const char *name)
{
	FILE *file = inspection__open("/proc/%d/net/%s", ns->pid, name);
	char line[256], address[33];

	while (file && !inspection__has_used(BUDGET_MS) && fgets(line, sizeof(line), file)) {
		struct inspection_socket *socket;
		unsigned short local_port, port;
		unsigned long long inode;
		unsigned int state;

		if (sscanf(line, "%*s %*[^:]:%hx %32[^:]:%hx %x %*s %*s %*s %*s %*s %llu",
			   &local_port, address, &port, &state, &inode) != 5)
			continue;

		socket = add(ns, inode);
		if (!socket)
			continue;

		socket->ends = (struct snapshot_socket){ .port = port, .local_port = local_port };
		parse_address(address, socket->ends.address);
		if (!strstarts(name, "tcp"))
			continue;

		socket->listens = state == TCP_LISTEN;
		socket->overflowed = ns->overflowed;
		socket->accepted = !socket->listens && test_bit(local_port, ns->listening);
		if (socket->listens)
			__set_bit(local_port, ns->listening);
		else
			pair(ns, socket, inode);
	}
	if (file)
		fclose(file);
}

/* A connection that was accepted has its listener's name, and a client's has none. */
static void read_unix(struct namespace *ns)
{
	FILE *file = inspection__open("/proc/%d/net/unix", ns->pid);
	char line[512], name;

	while (file && !inspection__has_used(BUDGET_MS) && fgets(line, sizeof(line), file)) {
		struct inspection_socket *socket = NULL;
		unsigned long long inode;
		unsigned int flags;

		if (sscanf(line, "%*s %*s %*s %x %*s %*s %llu %c", &flags, &inode, &name) == 3)
			socket = add(ns, inode);
		if (socket) {
			socket->listens = flags & UNIX_ACCEPTS;
			socket->accepted = !socket->listens;
		}
	}
	if (file)
		fclose(file);
}

/* A listener lists the clients that it has yet to accept. */
static void add_unix_peers(struct namespace *ns, const struct nlmsghdr *header)
{
	const struct unix_diag_msg *message = NLMSG_DATA(header);
	const char *end = (const char *)header + header->nlmsg_len;

	for (const struct nlattr *attr = (const void *)(message + 1);
	     (const char *)(attr + 1) <= end && attr->nla_len >= sizeof(*attr);
	     attr = (const void *)attr + NLA_ALIGN(attr->nla_len)) {
		const u32 *inodes = (const u32 *)(attr + 1);

		if (attr->nla_type != UNIX_DIAG_PEER && attr->nla_type != UNIX_DIAG_ICONS)
			continue;

		for (size_t i = 0; i < (attr->nla_len - sizeof(*attr)) / sizeof(*inodes); i++) {
			const bool own = attr->nla_type == UNIX_DIAG_PEER;
			struct inspection_socket *socket =
				add(ns, own ? message->udiag_ino : inodes[i]);

			if (socket && inodes[i])
				socket->peer = own ? inodes[i] : message->udiag_ino;
		}
	}
}

static void find_unix_peers(struct hashmap *sockets)
{
	const struct {
		struct nlmsghdr header;
		struct unix_diag_req request;
	} question = {
		{ sizeof(question), SOCK_DIAG_BY_FAMILY,
		  .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP },
		{ AF_UNIX, .udiag_states = ~0U, .udiag_show = UDIAG_SHOW_PEER | UDIAG_SHOW_ICONS },
	};
	const int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	struct namespace ns = { .sockets = sockets };
	bool more = send(fd, &question, sizeof(question), 0) > 0;
	static u32 answer[8192];

	while (more && !inspection__has_used(BUDGET_MS)) {
		const struct nlmsghdr *header = (const void *)answer;
		ssize_t len = recv(fd, answer, sizeof(answer), 0);

		for (more = len > 0; more && NLMSG_OK(header, (long long)len);
		     header = NLMSG_NEXT(header, len)) {
			more = header->nlmsg_type == SOCK_DIAG_BY_FAMILY;
			if (more)
				add_unix_peers(&ns, header);
		}
	}
}

/* The first line has the counters' names, and the second their values. */
static bool has_overflowed(pid_t pid)
{
	char text[16384], *names, *values = text, *name, *value;

	inspection__read(text, sizeof(text), "/proc/%d/net/netstat", pid);
	names = strsep(&values, "\n");
	while ((name = strsep(&names, " ")) && (value = strsep(&values, " "))) {
		if (!strcmp(name, "ListenOverflows"))
			return *value != '0';
	}
	return false;
}

void inspection__find_sockets(const struct inspection *inspection, struct hashmap *sockets)
{
	static const char *const files[] = { "tcp", "tcp6", "udp", "udp6" };
	struct hashmap seen;
	const pid_t *pid;

	snapshot_id_map__init(&seen);
	snapshot_array__for_each(&inspection->processes, pid) {
		struct namespace ns;
		char path[64];
		struct stat st;

		scnprintf(path, sizeof(path), "/proc/%d/ns/net", *pid);
		if (stat(path, &st) || hashmap__add(&seen, (long)st.st_ino, 0))
			continue;

		ns = (struct namespace){ *pid, has_overflowed(*pid), .sockets = sockets };
		snapshot_id_map__init(&ns.by_ports);
		read_unix(&ns);
		for (unsigned int i = 0; i < ARRAY_SIZE(files); i++)
			read_inet(&ns, files[i]);
		hashmap__clear(&ns.by_ports);
	}
	if (!inspection->only)
		find_unix_peers(sockets);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Temporary uprobes.
 *
 * They are made through tracefs. A probe whose fields are not needed, on few whole CPUs,
 * is then traded for events of the uprobe PMU, which go with their descriptors. The others
 * cannot be: that PMU fetches no fields, runs a handler for each CPU's event on every hit,
 * and cannot be inherited, since the kernel looks for the file's name in the memory of
 * whichever task forks. So a janitor process removes those once we are gone, however that
 * came about, and the next recorder sweeps up after one that was killed together with its
 * janitor.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <api/fs/fs.h>
#include <api/fs/tracing_path.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "perf-sys.h"
#include "util/cgroup.h"
#include "util/debug.h"
#include "util/evsel.h"
#include "util/target.h"
#include "snapshot/base/confined.h"
#include "snapshot/base/fd-path.h"
#include "snapshot/base/helper.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/probe/lease.h"
#include "snapshot/probe/uprobe.h"

/* The group is this, then the pid namespace and the pid of its owner. */
#define GROUP_PREFIX	"snapshot_"

#define PMU_CPUS_MAX	32

static struct {
	pid_t pid;
	int sock;	/* it gets to work when this is closed */
	int sign_fd;	/* has a lock that says that we are alive, to any namespace */
	unsigned int nr_probes;
} janitor = { .sock = -1 };

/* A probe that is all of its tracepoint; or, with no path, the event that holds a BPF program. */
struct plain_probe {
	struct list_head node;
	int fd;
	u64 offset;
	struct snapshot_fd_path path;
	char event[SNAPSHOT_UPROBE_NAME];
};

static LIST_HEAD(plain_probes);

static int open_uprobe_events(int flags)
{
	char *path = get_tracing_file("uprobe_events");
	int fd = path ? open(path, flags | O_CLOEXEC) : -1;

	put_tracing_file(path);
	return fd;
}

static int command(const char *line)
{
	/* Opening with O_TRUNC would remove every uprobe on the machine. */
	int fd = open_uprobe_events(O_WRONLY | O_APPEND);
	int err = fd < 0 || write(fd, line, strlen(line)) < 0 ? -errno : 0;

	if (fd >= 0)
		close(fd);
	return err;
}

static unsigned int pid_namespace(void)
{
	struct stat st = { };

	stat("/proc/self/ns/pid", &st);
	return st.st_ino;
}

/* Each owner of probes locks a byte of its own in uprobe_events. */
static struct flock sign_of(unsigned int namespace, pid_t pid)
{
	return (struct flock){
		/* A pid has at most 22 bits, so no two owners share a byte. */
		.l_type = F_WRLCK, .l_start = (off_t)namespace << 24 | pid, .l_len = 1,
	};
}

/*
 * Remove the probes of the dead, in any namespace. Returns whether one of @owner's is left, or with
 * -1 one of anyone's.
 */
static bool sweep(pid_t owner)
{
	int fd = open_uprobe_events(O_RDONLY);
	FILE *list = fd < 0 ? NULL : fdopen(fd, "r");
	const unsigned int ours = pid_namespace();
	char *line = NULL;
	bool left = false;
	size_t size;

	/* A line is "p:GROUP/EVENT PATH:OFFSET". Removing one shifts those after it. */
	while (list && getline(&line, &size, list) > 0) {
		unsigned int namespace;
		struct flock sign;
		pid_t pid;

		if (sscanf(line, "%*c:" GROUP_PREFIX "%x_%d/", &namespace, &pid) != 2)
			continue;

		sign = sign_of(namespace, pid);
		if (fcntl(fd, F_OFD_GETLK, &sign) || sign.l_type != F_UNLCK)
			continue;

		line[0] = '-';
		line[strcspn(line, " ")] = '\0';
		if (command(line))
			left |= owner < 0 || (pid == owner && namespace == ours);
		else
			rewind(list);
	}
	free(line);
	if (list)
		fclose(list);
	return left;
}

/* A probe is busy until the events of a killed recorder have been released. */
static bool sweep_patiently(pid_t owner)
{
	for (int tries = 0; tries < 600; tries++) {
		if (!sweep(owner))
			return true;
		poll(NULL, 0, 100);
	}
	return false;
}

bool snapshot_uprobes__sweep(void)
{
	return sweep_patiently(-1);
}

static void __noreturn run_janitor(pid_t owner)
{
	char byte;

	/* Killing the recorder's process group is not to kill this too. */
	setsid();
	if (read(SNAPSHOT_HELPER_FD, &byte, 1) < 0)
		_exit(1);

	sweep_patiently(owner);
	_exit(0);
}

static int start_janitor(void)
{
	const pid_t owner = getpid();
	struct flock sign = sign_of(pid_namespace(), owner);

	if (janitor.sock >= 0)
		return 0;

	sweep(0);
	janitor.pid = snapshot_helper__fork("perf-janitor", &janitor.sock);
	if (!janitor.pid)
		run_janitor(owner);
	if (janitor.pid < 0)
		return janitor.pid;

	/* This is opened after the fork, or the janitor would keep the lock alive. */
	janitor.sign_fd = open_uprobe_events(O_WRONLY | O_APPEND);
	return janitor.sign_fd < 0 || fcntl(janitor.sign_fd, F_OFD_SETLK, &sign) ? -errno : 0;
}

static void remove_tracepoint(const char *event)
{
	char line[SNAPSHOT_UPROBE_NAME + 8];

	scnprintf(line, sizeof(line), "-:%s\n", event);
	*strchr(line + 2, ':') = '/';
	command(line);
}

static void forget_plain(const char *event)
{
	struct plain_probe *probe, *next;

	list_for_each_entry_safe(probe, next, &plain_probes, node) {
		if (event && strcmp(probe->event, event))
			continue;

		list_del(&probe->node);
		close(probe->fd);
		free(probe);
	}
}

void snapshot_uprobe__remove(const char *event)
{
	forget_plain(event);
	remove_tracepoint(event);
	snapshot_leases__release(event);
}

void snapshot_uprobes__remove(void)
{
	if (janitor.sock < 0)
		return;

	forget_plain(NULL);
	/* The lock goes first, since sweep() spares the probes of any owner that holds one. */
	if (janitor.sign_fd >= 0)
		close(janitor.sign_fd);
	sweep(getpid());
	snapshot_leases__release(NULL);
	close(janitor.sock);
	janitor.sock = -1;
	waitpid(janitor.pid, NULL, 0);
}

static void note_plain(const char *event, int file, u64 offset)
{
	struct plain_probe *probe = zalloc(sizeof(*probe));

	if (!probe)
		return;

	probe->fd = fcntl(file, F_DUPFD_CLOEXEC, 0);
	probe->offset = offset;
	probe->path = snapshot_fd_path(probe->fd);
	scnprintf(probe->event, sizeof(probe->event), "%s", event);
	list_add(&probe->node, &plain_probes);
}

int snapshot_uprobe__id(const char *event)
{
	char id_file[SNAPSHOT_UPROBE_NAME + 8], *path;
	int id;

	scnprintf(id_file, sizeof(id_file), "%s/id", event);
	*strchr(id_file, ':') = '/';
	path = get_events_file(id_file);
	if (!path || filename__read_int(path, &id))
		id = -ENOENT;
	put_events_file(path);
	return id;
}

/* A program belongs to the tracepoint, whichever event has brought it. */
int snapshot_uprobe__attach(const char *event, int program)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT, .size = sizeof(attr), .disabled = 1,
		.config = snapshot_uprobe__id(event),
	};
	struct plain_probe *holder = zalloc(sizeof(*holder));

	if (!holder)
		return -ENOMEM;

	holder->fd = sys_perf_event_open(&attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	scnprintf(holder->event, sizeof(holder->event), "%s", event);
	list_add(&holder->node, &plain_probes);
	return holder->fd < 0 || ioctl(holder->fd, PERF_EVENT_IOC_SET_BPF, program) ? -errno : 0;
}

struct evsel *snapshot_uprobe__trade(struct evsel *tracepoint, const struct target *target)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .sample_period = 1 };
	struct plain_probe *probe;
	struct evsel *evsel;
	int type;

	if (!target->system_wide || sysconf(_SC_NPROCESSORS_ONLN) > PMU_CPUS_MAX ||
	    tracepoint->filter || snapshot_evsel_info(tracepoint)->raw ||
	    sysfs__read_int("bus/event_source/devices/uprobe/type", &type))
		return tracepoint;

	list_for_each_entry(probe, &plain_probes, node) {
		if (!*probe->path.s || strcmp(probe->event, evsel__name(tracepoint)))
			continue;

		attr.type = type;
		attr.uprobe_path = (unsigned long)probe->path.s;
		attr.probe_offset = probe->offset;
		evsel = evsel__new(&attr);
		if (!evsel)
			break;

		evsel->name = strdup(probe->event);
		evsel->priv = tracepoint->priv;
		evsel->cgrp = cgroup__get(tracepoint->cgrp);
		tracepoint->priv = NULL;
		evsel__put(tracepoint);
		remove_tracepoint(probe->event);
		return evsel;
	}
	return tracepoint;
}

void snapshot_uprobe__name(const char *hint, char event[SNAPSHOT_UPROBE_NAME])
{
	int len = scnprintf(event, SNAPSHOT_UPROBE_NAME, GROUP_PREFIX "%x_%d:", pid_namespace(),
			    getpid());

	scnprintf(event + len, SNAPSHOT_UPROBE_NAME - len, "%s%.32s_%u", isdigit(*hint) ? "_" : "",
		  hint, janitor.nr_probes++);
	/* tracefs takes only a C identifier as the name of an event. */
	for (char *c = event + len; *c; c++)
		*c = isalnum(*c) ? *c : '_';
}

int snapshot_uprobe__add(const struct snapshot_uprobe *probe)
{
	char line[1024], semaphore[32] = "";
	int err;

	if (probe->semaphore)
		scnprintf(semaphore, sizeof(semaphore), "(%#llx)",
			  (unsigned long long)probe->semaphore);

	/* By descriptor, since tracefs has no way to quote a space in a path. */
	scnprintf(line, sizeof(line), "p:%s /proc/%d/fd/%d:%#llx%s %s\n", probe->event, getpid(),
		  probe->file, (unsigned long long)probe->offset, semaphore, probe->fields);
	*strchr(line + 2, ':') = '/';

	/* Two ways may lead to the same probe. */
	err = start_janitor() ?: command(line);
	if (!err && probe->alone)
		note_plain(probe->event, probe->file, probe->offset);
	if (!err || err == -EEXIST)
		return snapshot_leases__take(probe->file, probe->event);

	if (snapshot_is_locked_down())
		pr_err("--snapshot-on: cannot probe a function: %s\n", snapshot_tracing_remedy());
	else
		pr_err("--snapshot-on: cannot probe a function: %s; it takes root, tracefs and CONFIG_UPROBE_EVENTS%s\n",
		       strerror(-err), probe->alone ? "" : ", and Linux 5.4");
	pr_debug("snapshot: uprobe_events did not take %s", line);
	return err;
}

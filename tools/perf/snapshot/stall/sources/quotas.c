// SPDX-License-Identifier: GPL-2.0
/*
 * When CPU quotas hold cgroups back, and who is in those. The kernel has no tracepoint for that, so
 * every cgroup's count of throttled time is read about once a second. The perf-quotas thread does
 * it, because the files of a cgroup can hang.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <sys/eventfd.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "util/debug.h"
#include "util/time-utils.h"
#include "snapshot/base/cgroup.h"
#include "snapshot/base/confined.h"
#include "snapshot/base/id-map.h"
#include "snapshot/stall/source.h"

/* With very many cgroups they are read less often, so that it takes this share of a CPU. */
#define DUTY		500

#define KEEP_NS		(60ULL * NSEC_PER_SEC)
#define PATIENCE_NS	(500 * NSEC_PER_MSEC)

/* Of all throttlings together. Each also counts as this many, for its own size. */
#define TIDS_MAX	(256 * 1024)
#define TIDS_PER_ROW	128

#define NR_VICTIMS	8

/* Where a trigger's thread was, since it may be gone by the next reading. */
struct victim {
	u32 tid;
	char *cpu_dir;	/* NULL until it has been looked up */
};

struct watcher {
	struct snapshot_thread thread;
	const struct snapshot_clock *clock;	/* NULL unless the thread was started */
	int done_fd;				/* is signalled after each reading */
	struct snapshot_hierarchy cpu;
	bool sees_all;				/* no cgroup of the machine is hidden */
	u64 keep_ns;				/* as far back as a snapshot may go */
	struct hashmap counters;		/* by inode; the thread's own */

	struct mutex lock;			/* for what follows; no file is read under it */
	struct list_head throttlings;		/* the recent ones, oldest first */
	size_t nr_tids;				/* that those list */
	u64 since;				/* what was before this is forgotten */
	u64 read_at;				/* when the last whole reading began */
	struct victim victims[NR_VICTIMS];
	unsigned int nr_victims;
};

/* This is static so that a thread which hangs can be left behind with it. */
static struct watcher watcher;

struct throttling {
	struct list_head node;
	struct snapshot_throttling row;
	struct strbuf tids;
};

struct counter {
	u64 ns, times, read_at;
};

struct reading {
	struct watcher *quotas;
	u64 previous, now;
	struct strbuf *tids;
};

static void list_threads(void *arg, char *dir, u64 inode __maybe_unused)
{
	struct reading *reading = arg;
	char path[PATH_MAX + 16];
	FILE *file;
	u32 tid;

	scnprintf(path, sizeof(path), "%s/%s", dir,
		  reading->quotas->cpu.v1 ? "tasks" : "cgroup.threads");
	file = fopen(path, "re");
	while (file && reading->tids->len < TIDS_MAX && fscanf(file, "%u", &tid) == 1)
		strbuf_add(reading->tids, &tid, sizeof(tid));
	if (file)
		fclose(file);
}

static size_t weight_of(const struct throttling *throttling)
{
	return throttling->tids.len / sizeof(u32) + TIDS_PER_ROW;
}

static void expire(struct watcher *quotas, u64 now)
{
	struct throttling *oldest, *next;

	list_for_each_entry_safe(oldest, next, &quotas->throttlings, node) {
		if (quotas->nr_tids <= TIDS_MAX && now - oldest->row.to < quotas->keep_ns)
			break;

		quotas->since = oldest->row.to;
		quotas->nr_tids -= weight_of(oldest);
		list_del(&oldest->node);
		strbuf_release(&oldest->tids);
		free(oldest);
	}
}

static void add_throttling(struct reading *reading, char *dir, u64 ns, u64 times, u64 period)
{
	struct throttling *throttling = zalloc(sizeof(*throttling));
	struct watcher *quotas = reading->quotas;
	const char *path = dir + strlen(quotas->cpu.mount);
	const size_t len = strlen(dir), room = sizeof(throttling->row.cgroup);

	if (!throttling)
		return;

	throttling->row = (struct snapshot_throttling){
		reading->previous, snapshot_clock__now(quotas->clock), ns, period * times, period,
		"/",
	};
	if (strlen(path) >= room)
		path += strlen(path) - room + 1;
	if (*path)
		strlcpy(throttling->row.cgroup, path, room);
	reading->tids = &throttling->tids;
	snapshot_cgroups__walk(dir, 0, list_threads, reading);

	mutex_lock(&quotas->lock);
	for (unsigned int i = 0; i < NR_VICTIMS; i++) {
		const char *own = quotas->victims[i].cpu_dir;

		if (own && !strncmp(own, dir, len) && (!own[len] || own[len] == '/'))
			strbuf_add(&throttling->tids, &quotas->victims[i].tid, sizeof(u32));
	}
	list_add_tail(&throttling->node, &quotas->throttlings);
	quotas->nr_tids += weight_of(throttling);
	expire(quotas, throttling->row.to);
	mutex_unlock(&quotas->lock);
}

/* A quota that is new since the last reading has counted from 0. */
static void read_counter(void *arg, char *dir, u64 inode)
{
	struct reading *reading = arg;
	struct watcher *quotas = reading->quotas;
	struct counter *counter = snapshot_id_map__find(&quotas->counters, inode);
	struct snapshot_cpu_quota quota;

	/* One that has been lifted since the last reading may have throttled before that. */
	if (!counter && snapshot_hierarchy__period(&quotas->cpu, dir))
		counter = snapshot_id_map__findnew(&quotas->counters, inode, sizeof(*counter));
	if (!counter)
		return;

	quota = snapshot_hierarchy__quota(&quotas->cpu, dir);
	if (reading->previous && quota.throttled > counter->ns)
		add_throttling(reading, dir, quota.throttled - counter->ns,
			       quota.nr_throttled - counter->times, quota.period);
	*counter = (struct counter){ quota.throttled, quota.nr_throttled, reading->now };
}

static void read_counters(struct watcher *quotas, struct reading *reading)
{
	struct hashmap_entry *entry, *next;
	struct counter *counter;
	char dir[PATH_MAX];
	size_t bucket;

	strlcpy(dir, quotas->cpu.mount, sizeof(dir));
	snapshot_cgroups__walk(dir, 0, read_counter, reading);
	hashmap__for_each_entry_safe((&quotas->counters), entry, next, bucket) {
		counter = entry->pvalue;
		if (counter->read_at != reading->now &&
		    hashmap__delete(&quotas->counters, entry->key, NULL, NULL))
			free(counter);
	}
}

static void look_up_victim(struct watcher *quotas, struct victim *victim)
{
	char dir[PATH_MAX];
	u32 tid;

	mutex_lock(&quotas->lock);
	tid = victim->cpu_dir ? 0 : victim->tid;
	mutex_unlock(&quotas->lock);
	if (!tid)
		return;

	if (!snapshot_hierarchy__dir(&quotas->cpu, tid, dir))
		*dir = '\0';

	mutex_lock(&quotas->lock);
	if (victim->tid == tid)
		victim->cpu_dir = strdup(dir);
	mutex_unlock(&quotas->lock);
}

static void *watch(void *arg)
{
	struct watcher *quotas = arg;
	struct reading reading = { .quotas = quotas };

	while (!snapshot_thread__stopping(&quotas->thread)) {
		u64 used = snapshot_thread_cpu_time();

		for (unsigned int i = 0; i < NR_VICTIMS; i++)
			look_up_victim(quotas, &quotas->victims[i]);
		reading.previous = reading.now;
		reading.now = snapshot_clock__now(quotas->clock);
		read_counters(quotas, &reading);

		mutex_lock(&quotas->lock);
		quotas->read_at = reading.now;
		expire(quotas, snapshot_clock__now(quotas->clock));
		mutex_unlock(&quotas->lock);
		snapshot_wake(quotas->done_fd);

		used = snapshot_thread_cpu_time() - used;
		snapshot_sleep(quotas->thread.wake_fd, max_t(u64, NSEC_PER_SEC, DUTY * used));
	}
	return NULL;
}

/* A line is "NAME HIERARCHY CGROUPS ENABLED". It counts those that no mount here shows, too. */
static bool may_have_quotas(void)
{
	FILE *file = fopen("/proc/cgroups", "re");
	unsigned int nr = 0;
	char line[128];

	while (file && fgets(line, sizeof(line), file) && sscanf(line, "cpu\t%*u %u", &nr) != 1)
		;
	if (file)
		fclose(file);
	return nr > 1;
}

static int start(const struct snapshot_source_context *context)
{
	struct watcher *quotas = &watcher;

	if (!snapshot_hierarchy__find(&quotas->cpu, "cpu"))
		return 0;

	quotas->sees_all = snapshot_sees_host_cgroups(quotas->cpu.mount);
	if (!quotas->sees_all)
		pr_warning("--snapshot-stalls: " SNAPSHOT_HOST_CGROUPS_REMEDY "\n");

	quotas->done_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (quotas->done_fd < 0)
		return -errno;

	quotas->clock = context->capture->clock;
	quotas->keep_ns = KEEP_NS + (context->capture->window ?:
				     context->capture->spill ? INT64_MAX : 0);
	snapshot_id_map__init(&quotas->counters);
	INIT_LIST_HEAD(&quotas->throttlings);
	snapshot_mutex__init(&quotas->lock);
	return snapshot_thread__start(&quotas->thread, "perf-quotas", false, watch, quotas);
}

static void stop(void)
{
	struct watcher *quotas = &watcher;

	if (!quotas->clock || !snapshot_thread__stop_within(&quotas->thread, PATIENCE_NS))
		return;

	expire(quotas, UINT64_MAX);
	for (unsigned int i = 0; i < NR_VICTIMS; i++)
		free(quotas->victims[i].cpu_dir);
	snapshot_id_map__clear(&quotas->counters);
	mutex_destroy(&quotas->lock);
	close(quotas->done_fd);
	quotas->clock = NULL;
}

static void watch_victim(const struct snapshot_source_context *context __maybe_unused,
			 struct snapshot *snapshot)
{
	struct watcher *quotas = &watcher;
	struct victim *victim;

	if (!quotas->clock)
		return;

	mutex_lock(&quotas->lock);
	victim = &quotas->victims[quotas->nr_victims++ % NR_VICTIMS];
	zfree(&victim->cpu_dir);
	victim->tid = max_t(s64, snapshot->info.head.tid, 0);
	mutex_unlock(&quotas->lock);
	snapshot_wake(quotas->thread.wake_fd);
}

static int copy_out(const struct watcher *quotas, struct snapshot_info *info, u64 from)
{
	const struct throttling *throttling;
	struct snapshot_throttled member = { };
	int err = 0;

	list_for_each_entry(throttling, &quotas->throttlings, node) {
		if (throttling->row.to < from)
			continue;

		err = err ?: strbuf_add(&info->tables[SNAPSHOT_TABLE_THROTTLINGS], &throttling->row,
					sizeof(throttling->row));
		for (size_t i = 0; !err && i < throttling->tids.len / sizeof(u32); i++) {
			member.tid = ((const u32 *)throttling->tids.buf)[i];
			err = strbuf_add(&info->tables[SNAPSHOT_TABLE_THROTTLED], &member,
					 sizeof(member));
		}
		member.row++;
	}
	return err;
}

/* Wait a moment for a reading that is later than the snapshot's end. */
static int describe(struct snapshot *snapshot)
{
	struct snapshot_info *info = &snapshot->info;
	struct snapshot_profile *profile = (void *)info->tables[SNAPSHOT_TABLE_PROFILE].buf;
	struct watcher *quotas = &watcher;
	const u64 deadline = rdclock() + PATIENCE_NS;
	int err;

	if (!quotas->clock) {
		profile->quotas_read = may_have_quotas() ? 0 : UINT64_MAX;
		return 0;
	}

	snapshot_wake(quotas->thread.wake_fd);
	mutex_lock(&quotas->lock);
	while (quotas->read_at < info->head.end && rdclock() < deadline) {
		mutex_unlock(&quotas->lock);
		snapshot_sleep(quotas->done_fd, deadline - min_t(u64, deadline, rdclock()));
		mutex_lock(&quotas->lock);
	}
	profile->quotas_read = quotas->sees_all ? quotas->read_at : 0;
	profile->quotas_since = quotas->since;
	err = copy_out(quotas, info, snapshot->from);
	mutex_unlock(&quotas->lock);
	return err;
}

const struct snapshot_source snapshot_source_quotas = {
	.start		= start,
	.fired		= watch_victim,
	.describe	= describe,
	.stop		= stop,
};

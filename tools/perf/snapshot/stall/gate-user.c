// SPDX-License-Identifier: GPL-2.0
/*
 * The gate without BPF. The kernel cannot know which wait will be long, so it takes a stack at
 * each. The perf-waits thread reads them all, and keeps what the BPF program would have written.
 */
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/zalloc.h>
#include <perf/cpumap.h>
#include <perf/threadmap.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/parse-events.h"
#include "util/sample.h"
#include "util/target.h"
#include "util/time-utils.h"
#include "snapshot/base/id-map.h"
#include "snapshot/base/task.h"
#include "snapshot/ring/forward-reader.h"
#include "snapshot/events/field.h"
#include "snapshot/events/stall-profile.h"
#include "snapshot/events/synthetic-evsel.h"
#include "snapshot/capture/capture.h"
#include "snapshot/stall/gate.h"

#define RINGS_MAX	(64 << 20)
#define RING_MAX	(4 << 20)

/* Each kind of wait has two buffers of this size. When the newer is full, the older is reused. */
#define KEPT_SIZE	(4 << 20)

/* The task history need not reach further back. */
#define KEPT_NS		(10ULL * NSEC_PER_SEC)

#define LOOK_NS		(250 * NSEC_PER_MSEC)

/* The thread is real-time. If it takes over half of a CPU, it rests. */
#define REST_NS		(2ULL * NSEC_PER_SEC)

/* In sched_switch's terms */
#define REPORTED_STATES	0xff
#define REPORTED_DEAD	0x30
#define REPORTED_OWN	0x0f

enum source { BLOCKS, YIELDS, WAKING, BIRTH, NR_SOURCES };

static const struct {
	const char *name, *filter, *fields[3];
	enum snapshot_stack_kind stack;
} sources[NR_SOURCES] = {
	[BLOCKS] = { "sched:sched_switch", "prev_state & 15",
		     { "prev_pid", "prev_state", "next_pid" }, SNAPSHOT_STACK_WHOLE },
	[YIELDS] = { "sched:sched_switch", "!(prev_state & 15)",
		     { "prev_pid", "prev_state", "next_pid" }, SNAPSHOT_STACK_NONE },
	[WAKING] = { "sched:sched_waking", NULL, { "pid" }, SNAPSHOT_STACK_CHAIN },
	[BIRTH]	 = { "sched:sched_wakeup_new", NULL, { "pid" }, SNAPSHOT_STACK_NONE },
};

/* What all of those samples begin with, and ours too. */
struct start {
	struct perf_event_header header;
	u64 id, ip;
	u32 pid, tid;
	u64 time;
	u32 cpu, reserved;
};

struct task {
	struct snapshot_gate_task rules;
	struct strbuf left;	/* the sample in which it last left its CPU, if it blocked */
};

struct user_gate {
	struct snapshot_gate gate;
	struct snapshot_thread thread;
	struct snapshot_capture *capture;
	struct snapshot_fields fields[NR_SOURCES];
	u64 id;
	unsigned int max_tasks;
	size_t ring_size;
	size_t no_stack_size;	/* of the zeroes that stand for the user's registers and stack */
	bool paused;		/* by the user. Accessed atomically. */

	struct mutex lock;	/* for what follows */
	struct evlist *evlist;
	struct snapshot_rings rings;
	struct snapshot_forward_reader reader;
	struct hashmap tasks;
	struct strbuf kept[2][2];	/* by whether long; the older first */
	u64 started;
	__u64 untracked;
};

static struct user_gate *user_of(struct snapshot_gate *gate)
{
	return container_of(gate, struct user_gate, gate);
}

static void forget(struct user_gate *user, long tid)
{
	struct task *task;

	if (!hashmap__delete(&user->tasks, tid, NULL, &task))
		return;

	strbuf_release(&task->left);
	free(task);
}

static void forget_all(struct user_gate *user)
{
	struct hashmap_entry *entry, *next;
	size_t bucket;

	hashmap__for_each_entry_safe((&user->tasks), entry, next, bucket)
		forget(user, entry->key);
}

static struct task *findnew(struct user_gate *user, u32 tid, u64 time, u32 kind)
{
	struct task *task = snapshot_id_map__find(&user->tasks, tid);

	if (task || !tid)
		return task;

	if (hashmap__size(&user->tasks) < user->max_tasks)
		task = snapshot_id_map__findnew(&user->tasks, tid, sizeof(*task));
	if (!task) {
		__atomic_add_fetch(&user->untracked, 1, __ATOMIC_RELAXED);
		return NULL;
	}

	snapshot_gate_task__restart(&task->rules, time, kind);
	task->rules.wait.state = kind == SNAPSHOT_WAIT_ASLEEP ? SNAPSHOT_TASK_SLEEPS : 0;
	task->rules.wait.tid = tid;
	return task;
}

/* Keep a sample that begins as @start, and has the stacks of @from, if that is not NULL. */
static void keep(struct user_gate *user, struct start start, const struct snapshot_wait *wait,
		 const struct start *from)
{
	static const u64 nothing[2];
	const u32 raw_size = sizeof(*wait) + sizeof(u32);
	const u64 *chain = from ? (const u64 *)(from + 1) : nothing;
	struct strbuf *kept = user->kept[snapshot_wait__is_long(wait)];
	const char *user_stack = (const void *)nothing;
	size_t chain_size = (*chain + 1) * sizeof(u64), user_size = user->no_stack_size;

	if (from) {
		const u32 *raw = (const void *)chain + chain_size;
		const char *rest = (const char *)(raw + 1) + *raw;
		const char *end = (const char *)from + from->header.size;

		user_stack = rest < end ? rest : user_stack;
		user_size = rest < end ? (size_t)(end - rest) : user_size;
		start.ip = from->ip;
	}
	start.id = user->id;
	start.header.size = sizeof(start) + chain_size + sizeof(raw_size) + raw_size + user_size;

	if (kept[1].len + start.header.size >= KEPT_SIZE) {
		const struct strbuf older = kept[0];

		kept[0] = kept[1];
		kept[1] = older;
		kept[1].len = 0;
	}

	/* The buffer has its full size, so none of these can fail. */
	strbuf_add(&kept[1], &start, sizeof(start));
	strbuf_add(&kept[1], chain, chain_size);
	strbuf_add(&kept[1], &raw_size, sizeof(raw_size));
	strbuf_add(&kept[1], wait, sizeof(*wait));
	strbuf_add(&kept[1], nothing, sizeof(u32));
	strbuf_add(&kept[1], user_stack, user_size);
}

static void leaves(struct user_gate *user, const struct start *sample, u32 tid, u64 reported)
{
	struct task *task = findnew(user, tid, sample->time, SNAPSHOT_WAIT_RUNNING);
	u32 state = reported & REPORTED_OWN;
	struct snapshot_wait wait;

	if (!task)
		return;

	task->left.len = 0;
	task->rules.pid = sample->pid;
	if (state)
		strbuf_add(&task->left, sample, sample->header.size);
	else if (reported & REPORTED_STATES)
		state = SNAPSHOT_TASK_BLOCKED | SNAPSHOT_TASK_NOLOAD;
	if (!(reported & REPORTED_DEAD)) {
		snapshot_gate_task__leaves(&task->rules, sample->time, state, sample->cpu);
		return;
	}

	snapshot_gate_task__report(&task->rules, sample->time, SNAPSHOT_WAIT_RUNNING, &wait);
	if (task->rules.wait.kind == SNAPSHOT_WAIT_RUNNING && wait.since >= SNAPSHOT_WAIT_NS)
		keep(user, *sample, &wait, NULL);
	forget(user, tid);
}

static void runs(struct user_gate *user, struct start start, u32 tid)
{
	struct task *task = snapshot_id_map__find(&user->tasks, tid);
	struct snapshot_wait wait;

	if (!task || !snapshot_gate_task__runs(&task->rules, start.time, &wait))
		return;

	start.pid = task->rules.pid ?: snapshot_task__process(tid);
	start.tid = tid;
	keep(user, start, &wait, task->left.len ? (const void *)task->left.buf : NULL);
}

static void woken(struct user_gate *user, const struct start *sample, u32 tid)
{
	struct task *task = findnew(user, tid, user->started, SNAPSHOT_WAIT_ASLEEP);
	struct snapshot_wait wait;

	if (task && snapshot_gate_task__woken(&task->rules, sample->time)) {
		snapshot_gate_task__report(&task->rules, sample->time, SNAPSHOT_WAIT_WAKER, &wait);
		keep(user, *sample, &wait, sample);
	}
}

static u64 time_of(void *arg __maybe_unused, union perf_event *event)
{
	return event->header.type == PERF_RECORD_SAMPLE ? ((struct start *)event)->time : 0;
}

static void take(void *arg, union perf_event *event, u64 time)
{
	const struct start *start = (void *)event;
	struct user_gate *user = arg;
	const struct snapshot_field *fields;
	struct perf_sample sample;
	struct evsel *evsel;
	u32 tid;

	if (event->header.type != PERF_RECORD_SAMPLE || time < user->started)
		return;

	evsel = evlist__id2evsel(user->evlist, start->id);
	perf_sample__init(&sample, /*all=*/false);
	if (evsel && !evsel__parse_sample(evsel, event, &sample)) {
		fields = user->fields[evsel->core.idx].list;
		tid = snapshot_field__number(&fields[0], &sample);
		if (evsel->core.idx == WAKING) {
			woken(user, start, tid);
		} else if (evsel->core.idx == BIRTH) {
			forget(user, tid);
			findnew(user, tid, time, SNAPSHOT_WAIT_RUNNABLE);
		} else {
			leaves(user, start, tid, snapshot_field__number(&fields[1], &sample));
			runs(user, *start, snapshot_field__number(&fields[2], &sample));
		}
	}
	perf_sample__exit(&sample);
}

/* No thread is known to be in the state that it was last seen in. */
static void start_afresh(struct user_gate *user, u64 blind_since)
{
	const struct snapshot_loss loss = {
		SNAPSHOT_LOSS_WAITS, -1, blind_since, snapshot_clock__now(user->capture->clock), 0,
	};

	forget_all(user);
	user->started = loss.to;
	snapshot_capture__note(user->capture, &loss);
}

static void drain(struct user_gate *user)
{
	snapshot_rings__woken(&user->rings);
	snapshot_rings__read_forward(&user->rings, &user->reader);
	if (user->reader.lost)
		start_afresh(user, max(user->reader.lost_since, user->started));
}

static struct evlist *new_events(struct snapshot_fields *fields)
{
	struct evlist *evlist = evlist__new();

	for (int i = 0; evlist && i < NR_SOURCES; i++) {
		bool found = snapshot_stall_profile__parse(evlist, sources[i].name);

		fields[i].nr = 0;
		for (int n = 0; found && n < 3 && sources[i].fields[n]; n++)
			found = snapshot_fields__add(&fields[i], evlist__last(evlist),
						     sources[i].fields[n]);
		if (!found || (sources[i].filter &&
			       evsel__set_filter(evlist__last(evlist), sources[i].filter))) {
			evlist__put(evlist);
			return NULL;
		}
	}
	return evlist;
}

static int open_events(struct user_gate *user, struct perf_cpu_map *cpus)
{
	struct perf_thread_map *threads = perf_thread_map__new_dummy();
	struct target target = { .system_wide = true };
	struct evsel *evsel;
	int err = 0;

	snapshot_rings__clear(&user->rings);
	if (user->evlist)
		evlist__put(user->evlist);
	user->evlist = threads ? new_events(user->fields) : NULL;
	if (user->evlist)
		perf_evlist__set_maps(evlist__core(user->evlist), cpus, threads);
	perf_thread_map__put(threads);
	if (!user->evlist)
		return -ENOMEM;

	evlist__for_each_entry(user->evlist, evsel) {
		struct perf_event_attr *attr = &evsel->core.attr;

		attr->use_clockid = user->capture->clock->use_clockid;
		attr->clockid = attr->use_clockid ? user->capture->clock->id : 0;
		attr->read_format = PERF_FORMAT_ID;
		attr->disabled = 1;
		err = err ?:
		      snapshot_stall_profile__set_type(evsel, sources[evsel->core.idx].stack) ?:
		      snapshot_rings__cover(&user->rings, 0, evsel) ?:
		      evsel__open(evsel, cpus, evsel->core.threads) ?:
		      evsel__store_ids(evsel, user->evlist) ?:
		      snapshot_rings__attach(&user->rings, 0, evsel);
	}
	if (err || evlist__apply_filters(user->evlist, &evsel, &target))
		return err ?: -EINVAL;

	evlist__enable(user->evlist);
	user->started = snapshot_clock__now(user->capture->clock);
	return 0;
}

/* The events of a CPU end when it goes offline. */
static int follow_cpus(struct user_gate *user)
{
	struct perf_cpu_map *cpus = perf_cpu_map__new_online_cpus();
	u64 now = snapshot_clock__now(user->capture->clock);
	bool first = !user->evlist;
	int err = cpus ? 0 : -ENOMEM;

	if (cpus && (first || !perf_cpu_map__equal(cpus, evlist__core(user->evlist)->all_cpus))) {
		err = open_events(user, cpus);
		if (!first)
			start_afresh(user, now - 2 * LOOK_NS);
	}
	perf_cpu_map__put(cpus);
	return err;
}

static void rest(struct user_gate *user, bool tired)
{
	struct snapshot_loss loss = {
		SNAPSHOT_LOSS_WAITS, -1, .from = snapshot_clock__now(user->capture->clock),
	};

	mutex_lock(&user->lock);
	evlist__disable(user->evlist);
	drain(user);
	forget_all(user);
	mutex_unlock(&user->lock);

	if (tired)
		snapshot_capture__note(user->capture, &loss);
	do {
		snapshot_sleep(user->thread.wake_fd, tired ? REST_NS : LOOK_NS);
	} while (__atomic_load_n(&user->paused, __ATOMIC_RELAXED) &&
		 !snapshot_thread__stopping(&user->thread));

	mutex_lock(&user->lock);
	evlist__enable(user->evlist);
	user->started = snapshot_clock__now(user->capture->clock);
	loss.to = user->started;
	mutex_unlock(&user->lock);
	if (tired)
		snapshot_capture__note(user->capture, &loss);
}

static void *watch(void *arg)
{
	struct user_gate *user = arg;
	struct pollfd fds[] = {
		{ user->thread.wake_fd, POLLIN, 0 }, { user->rings.poll_fd, POLLIN, 0 },
	};
	u64 since = rdclock(), used = 0;
	int err = 0;

	while (!err && !snapshot_thread__stopping(&user->thread)) {
		if (__atomic_load_n(&user->paused, __ATOMIC_RELAXED))
			rest(user, /*tired=*/false);

		snapshot_poll(fds, ARRAY_SIZE(fds), LOOK_NS);
		snapshot_sleep(user->thread.wake_fd, 0);
		mutex_lock(&user->lock);
		drain(user);
		if (rdclock() >= since + LOOK_NS)
			err = follow_cpus(user);
		mutex_unlock(&user->lock);
		if (err || rdclock() < since + LOOK_NS)
			continue;

		if (snapshot_thread_cpu_time() - used > (rdclock() - since) / 2)
			rest(user, /*tired=*/true);
		since = rdclock();
		used = snapshot_thread_cpu_time();
	}
	if (err)
		pr_warning("--snapshot-stalls: waits are no longer recorded, after a change of CPUs: %s; start perf again\n",
			   strerror(-err));
	return NULL;
}

static void set_paused(struct snapshot_gate *gate, bool paused)
{
	struct user_gate *user = user_of(gate);

	if (__atomic_exchange_n(&user->paused, paused, __ATOMIC_RELAXED) != paused)
		snapshot_wake(user->thread.wake_fd);
}

static int start(struct snapshot_gate *gate, struct snapshot_capture *capture,
		 struct evlist *recorded)
{
	struct user_gate *user = user_of(gate);
	int err = snapshot_rings__init(&user->rings, capture->clock, /*backward=*/false);
	u64 type;

	user->capture = capture;
	user->rings.size = user->ring_size;
	for (int i = 0; !err && i < 4; i++)
		err = strbuf_init(&user->kept[i / 2][i % 2], KEPT_SIZE);
	err = err ?: follow_cpus(user);
	if (err)
		return err;

	type = evlist__first(user->evlist)->core.attr.sample_type;
	user->no_stack_size = (!!(type & PERF_SAMPLE_REGS_USER) +
			       !!(type & PERF_SAMPLE_STACK_USER)) * sizeof(u64);
	user->id = snapshot_synthetic_evsel__add_waits(recorded, evlist__first(user->evlist),
						       SNAPSHOT_WAIT_EVENT);
	return user->id ? snapshot_thread__start(&user->thread, "perf-waits", true, watch, user) :
			  -ENOMEM;
}

static int add_kept(struct snapshot *snapshot, const struct strbuf *kept)
{
	const u64 recent = snapshot_ago(snapshot->info.head.time, KEPT_NS);
	const u64 from = max(snapshot->from, recent);
	const char *at = kept->buf, *end = at + kept->len;

	while (at < end && ((const struct start *)at)->time < from)
		at += ((const struct start *)at)->header.size;
	return strbuf_add(&snapshot->extra_records, at, end - at);
}

static int look(struct snapshot_gate *gate, struct strbuf *tasks, struct snapshot *snapshot,
		u64 *now)
{
	struct user_gate *user = user_of(gate);
	struct hashmap_entry *entry;
	size_t bucket;
	int err = 0;

	mutex_lock(&user->lock);
	*now = snapshot_clock__now(user->capture->clock);
	drain(user);
	hashmap__for_each_entry((&user->tasks), entry, bucket)
		err = err ?: strbuf_add(tasks, entry->pvalue, sizeof(struct snapshot_gate_task));
	for (int i = 0; !err && i < 4; i++)
		err = add_kept(snapshot, &user->kept[i / 2][i % 2]);
	mutex_unlock(&user->lock);
	return err;
}

static void close_gate(struct snapshot_gate *gate)
{
	struct user_gate *user = user_of(gate);

	snapshot_thread__stop(&user->thread);
	forget_all(user);
	hashmap__clear(&user->tasks);
	for (int i = 0; i < 4; i++)
		strbuf_release(&user->kept[i / 2][i % 2]);
	snapshot_rings__exit(&user->rings);
	if (user->evlist)
		evlist__put(user->evlist);
	mutex_destroy(&user->lock);
	free(user);
}

static const struct snapshot_gate_ops user_ops = {
	.kind	= SNAPSHOT_GATE_USER,
	.start	= start,
	.pause	= set_paused,
	.look	= look,
	.close	= close_gate,
};

unsigned int snapshot_gate__max_tasks(void)
{
	FILE *file = fopen("/proc/loadavg", "re");
	unsigned int threads = 0;

	if (file && fscanf(file, "%*s %*s %*s %*u/%u", &threads) != 1)
		threads = 0;
	if (file)
		fclose(file);
	return max(4 * threads, 32768U);
}

struct snapshot_gate *snapshot_gate__new_user(void)
{
	struct user_gate *user = zalloc(sizeof(*user));
	struct evlist *trial = user ? new_events(user->fields) : NULL;
	const u64 nr_cpus = sysconf(_SC_NPROCESSORS_ONLN);

	if (!trial) {
		free(user);
		return NULL;
	}
	evlist__put(trial);

	for (user->ring_size = RING_MAX; user->ring_size * nr_cpus > RINGS_MAX;)
		user->ring_size /= 2;

	/* A snapshot has a copy of what is kept. */
	user->gate = (struct snapshot_gate){
		&user_ops, user->ring_size * nr_cpus + 8 * KEPT_SIZE, &user->untracked,
	};
	user->max_tasks = snapshot_gate__max_tasks();
	user->reader = (struct snapshot_forward_reader){ time_of, take, .arg = user };
	snapshot_id_map__init(&user->tasks);
	snapshot_mutex__init(&user->lock);
	return &user->gate;
}

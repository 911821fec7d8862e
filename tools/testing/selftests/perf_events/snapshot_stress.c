// SPDX-License-Identifier: GPL-2.0
/*
 * Snapshot sets: everything at once, in random order, from several threads.
 *
 * The threads share a few sets, events and mappings, and use and replace them
 * without any locking. Whatever is read must be whole records, each error must be
 * a documented one, and no memory may stay charged. The rest is for the kernel's
 * own checks to find.
 *
 * STRESS_OPS and STRESS_SEED in the environment say how many calls, and which.
 */
#define _GNU_SOURCE

#include <linux/perf_sched_wait.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "deadline.h"
#include "snapshot_charge.h"

#define NR_THREADS	4
#define DEFAULT_OPS	20000
#define TIMEOUT		(4 * 3600)

/* Slots are fixed descriptors, so that a stale one is never something else. */
#define FIRST_SET	100
#define NR_SETS		3
#define FIRST_EVENT	(FIRST_SET + NR_SETS)
#define NR_EVENTS	12
#define FIRST_DEADLINE	(FIRST_EVENT + NR_EVENTS)
#define NR_DEADLINES	2
#define NR_SLOTS	(NR_SETS + NR_EVENTS + NR_DEADLINES)
#define NR_PLACES	3
#define NR_MAPS		16

/* The id is at both ends of a sample, so a torn one shows. */
struct sample {
	struct perf_event_header header;
	__u64 identifier;
	__u32 pid, tid;
	__u64 addr, id;
};

struct mapping {
	void *start;
	size_t size;
};

struct stress {
	struct __test_metadata *metadata;
	struct perf_event_attr kinds[6];
	unsigned int nr_kinds;
	int nr_cpus, unit, online, feed, others_set;
	pid_t tids[NR_THREADS];
	struct mapping *maps[NR_MAPS];
	long ops_left;
};

struct actor {
	struct stress *stress;
	pthread_t thread;
	unsigned int index, seed;
	char *page;
	unsigned long *worked;
};

static unsigned int below(struct actor *a, unsigned int limit)
{
	return rand_r(&a->seed) / 16 % limit;
}

static int any_set(struct actor *a)
{
	return FIRST_SET + below(a, NR_SETS);
}

static int any_event(struct actor *a)
{
	return FIRST_EVENT + below(a, NR_EVENTS);
}

static int any_deadline(struct actor *a)
{
	return FIRST_DEADLINE + below(a, NR_DEADLINES);
}

/* Put @fd in @slot, which closes what was there. */
static int replace(int slot, int fd)
{
	int ret = fd < 0 ? fd : dup2(fd, slot);

	if (fd >= 0)
		close(fd);
	return ret;
}

static int op_create(struct actor *a)
{
	/* The threads begin nothing in the deadlines of their own sets. */
	if (!below(a, 3))
		return dup2(a->stress->others_set, any_set(a));

	return replace(any_set(a), ioctl(any_event(a), PERF_EVENT_IOC_SNAPSHOT_CREATE, 0));
}

static int op_close(struct actor *a)
{
	return close(FIRST_SET + below(a, NR_SLOTS));
}

/* A slot's events are always on one of the places: any CPU, the first or the last. */
static int op_open(struct actor *a)
{
	struct stress *s = a->stress;
	struct perf_event_attr attr = s->kinds[below(a, s->nr_kinds)];
	const int cpus[NR_PLACES] = { -1, 0, s->nr_cpus - 1 };
	int slot = any_event(a), cpu = cpus[slot % NR_PLACES];
	pid_t pid = __atomic_load_n(&s->tids[below(a, cpu < 0 ? 2 : NR_THREADS)], __ATOMIC_RELAXED);

	attr.inherit = cpu >= 0 && below(a, 2);
	attr.write_backward = attr.type != s->unit && below(a, 8);
	if (cpu >= 0 && !geteuid() && !below(a, 4))
		pid = -1;
	return replace(slot, syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0));
}

static int swap_mapping(struct actor *a, struct mapping *new)
{
	struct mapping **slot = &a->stress->maps[below(a, NR_MAPS)];
	struct mapping *old = __atomic_exchange_n(slot, new, __ATOMIC_ACQ_REL);
	int ret = old ? munmap(old->start, old->size) : 0;

	free(old);
	return ret;
}

static void *map_event(int fd, size_t size, int prot, off_t offset)
{
	void *start = mmap(NULL, size, PROT_READ | prot, MAP_SHARED, fd, offset);

	return start == MAP_FAILED ? NULL : start;
}

static int keep_mapping(struct actor *a, void *start, size_t size)
{
	struct mapping *new = start ? malloc(sizeof(*new)) : NULL;

	if (!new)
		return -1;

	*new = (struct mapping){ start, size };
	return swap_mapping(a, new);
}

/* From no data page to 32, which take more than one step to copy. */
static int op_mmap(struct actor *a)
{
	size_t size = ((1 << below(a, 7)) / 2 + 1) * getpagesize();

	return keep_mapping(a, map_event(any_event(a), size, 0, 0), size);
}

/* Only a trace unit takes the AUX area. Any other event gets a writable control page. */
static int op_mmap_aux(struct actor *a)
{
	size_t page_size = getpagesize(), size = 2 * page_size;
	int fd = any_event(a);
	struct perf_event_mmap_page *page = map_event(fd, size, PROT_WRITE, 0);

	if (!page)
		return -1;

	page->aux_offset = size;
	page->aux_size = size;
	if (below(a, 4))
		ioctl(fd, PERF_EVENT_IOC_AUX_SPLIT, 0);
	keep_mapping(a, map_event(fd, size, 0, size), size);
	return keep_mapping(a, page, size);
}

static int op_munmap(struct actor *a)
{
	return swap_mapping(a, NULL);
}

/* Only an event that is not mapped can be redirected, and only within its place. */
static int op_set_output(struct actor *a)
{
	int fd = below(a, 2) ? op_open(a) : any_event(a);
	int other = fd - FIRST_EVENT + NR_PLACES * (1 + below(a, NR_EVENTS / NR_PLACES - 1));

	return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT,
		     below(a, 8) ? FIRST_EVENT + other % NR_EVENTS : -1);
}

static int op_switch(struct actor *a)
{
	if (below(a, 2))
		return ioctl(any_event(a), PERF_EVENT_IOC_PAUSE_OUTPUT, !below(a, 8));

	return ioctl(any_event(a), below(a, 8) ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

static int op_add(struct actor *a)
{
	__u32 type = PERF_SNAPSHOT_RING + below(a, 4) % 3;

	return member_ioctl(any_set(a), PERF_SNAPSHOT_IOC_ADD, type, any_event(a),
			    type == PERF_SNAPSHOT_TRIGGER && !below(a, 4));
}

static int op_remove(struct actor *a)
{
	return drop(any_set(a), PERF_SNAPSHOT_RING + below(a, 3), any_event(a));
}

static int op_freeze(struct actor *a)
{
	return ioctl(any_set(a), PERF_SNAPSHOT_IOC_FREEZE, below(a, 2));
}

static int op_rearm(struct actor *a)
{
	return rearm(any_set(a), below(a, 2) * 1000000);
}

static int op_status(struct actor *a)
{
	struct perf_snapshot_status status = { .size = sizeof(status) };
	struct pollfd pfd = { .fd = any_set(a), .events = POLLIN };

	poll(&pfd, 1, 0);
	return ioctl(pfd.fd, PERF_SNAPSHOT_IOC_STATUS, &status);
}

static int op_window(struct actor *a)
{
	struct perf_snapshot_window window;

	return select_window(any_set(a), below(a, 3), &window);
}

/* It has worked only if it got records. */
static int op_read(struct actor *a)
{
	struct __test_metadata *_metadata = a->stress->metadata;
	__u64 buf[1024];
	ssize_t len = read(any_set(a), buf, below(a, sizeof(buf)) >> below(a, 8));
	const struct sample *sample;

	for (ssize_t at = 0; at < len; at += sample->header.size) {
		sample = (void *)buf + at;
		ASSERT_TRUE(sample->header.type && sample->header.type < PERF_RECORD_MAX);
		ASSERT_TRUE(sample->header.size && sample->header.size <= len - at);
		if (sample->header.type != PERF_RECORD_SAMPLE)
			continue;

		ASSERT_EQ(sizeof(*sample), sample->header.size);
		ASSERT_EQ(sample->identifier, sample->id);
	}
	errno = len ? errno : ENODATA;
	return len ?: -1;
}

static int op_half(struct actor *a)
{
	struct perf_snapshot_half half = { sizeof(half), .flags = below(a, 2) };

	return ioctl(any_event(a), PERF_EVENT_IOC_AUX_HALF, &half);
}

static int op_ignore(struct actor *a)
{
	return ioctl(any_event(a), PERF_EVENT_IOC_IGNORE_PROCESS, 1 + below(a, 3));
}

static int op_wait_list(struct actor *a)
{
	struct perf_wait_thread threads[4];
	struct perf_wait_list list = { sizeof(list), ARRAY_SIZE(threads), (uintptr_t)threads };

	return ioctl(any_event(a), PERF_EVENT_IOC_WAIT_LIST, &list);
}

static int op_deadline(struct actor *a)
{
	struct perf_deadline_attr attr = deadline_attr(below(a, PERF_DEADLINE_WAITER + 1),
						       PERF_DEADLINE_MIN_NS << below(a, 6));

	attr.flags = below(a, 2);
	attr.nr_slots = 1 + below(a, 8);
	attr.raw_size = below(a, 32);
	attr.stack_size = below(a, 8192);
	return replace(any_deadline(a), ioctl(any_set(a), PERF_SNAPSHOT_IOC_DEADLINE, &attr));
}

/* The key is the thread, or else the flags of the hit. */
static int op_bind(struct actor *a)
{
	const struct perf_deadline_field key = { below(a, 2) ? IN_PAYLOAD(common_pid) : 0, 4 };

	return bind_event(any_deadline(a), any_event(a), 1 + below(a, PERF_DEADLINE_SCOPE),
			  below(a, 3) ? &key : NULL);
}

static int op_report(struct actor *a)
{
	struct __test_metadata *_metadata = a->stress->metadata;
	union report report;
	ssize_t len = read(any_deadline(a), &report, sizeof(report));

	ASSERT_TRUE(len < 0 || (report.head.size <= len && report.head.time >= report.head.began));
	return len;
}

static int op_ask(struct actor *a)
{
	char data[4096];
	struct perf_deadline_stack stack = { sizeof(stack), sizeof(data), (uintptr_t)data };
	struct perf_deadline_status status = { sizeof(status) };

	if (!below(a, 16))
		return ioctl(any_deadline(a), PERF_DEADLINE_IOC_CLEAR, 0);
	return below(a, 2) ? ioctl(any_deadline(a), PERF_DEADLINE_IOC_STATUS, &status) :
			     ioctl(any_deadline(a), PERF_DEADLINE_IOC_STACK, &stack);
}

static int op_fdinfo(struct actor *a)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", any_event(a));
	return read_number(path, "perf_ring_id:") < 0 ? -1 : 0;
}

/* Cause a sample of each kind, which may pull a trigger. */
static int op_sample(struct actor *a)
{
	madvise(a->page, getpagesize(), MADV_DONTNEED);
	__atomic_load_n(a->page, __ATOMIC_RELAXED);
	getppid();

	/* This fails unless a test unit is tracing the thread. */
	syscall(SYS_write, a->stress->feed, "\x02\x82\x02\x82trace", 9);
	return 0;
}

/* The child has the descriptors and the inherited events, and may be the last to. */
static int op_fork(struct actor *a)
{
	struct __test_metadata *_metadata = a->stress->metadata;
	bool exec = below(a, 2);
	pid_t pid = fork();

	if (!pid) {
		op_sample(a);
		op_add(a);
		op_freeze(a);
		op_rearm(a);
		if (exec)
			execl("/proc/self/exe", "child", NULL);
		_exit(exec);
	}
	ASSERT_TRUE(exited_cleanly(pid));
	return 0;
}

static int op_hotplug(struct actor *a)
{
	return set_online(a->stress->online, false) ?: set_online(a->stress->online, true);
}

/* Those that wait for a grace period are rare, or the threads would mostly sleep. */
static const struct op {
	const char *name;
	int (*fn)(struct actor *a);
	unsigned int weight;
	int errors[10];		/* besides EBADF, of a slot that is empty; none: any */
	bool by_luck;		/* a short or unprivileged run may never get it to work */
} ops[] = {
	{ "create",	op_create,	  30 },
	{ "close",	op_close,	  20 },
	{ "open",	op_open,	  60 },
	{ "mmap",	op_mmap,	 250 },
	{ "mmap AUX",	op_mmap_aux,	  80 },
	{ "munmap",	op_munmap,	  20 },
	{ "SET_OUTPUT",	op_set_output,	 100 },
	{ "switch",	op_switch,	 200 },
	{ "ADD",	op_add,		1200, { EOPNOTSUPP, ENXIO, EEXIST, EPERM, EMLINK } },
	{ "REMOVE",	op_remove,	 300, { ENOENT } },
	{ "FREEZE",	op_freeze,	 400, { EALREADY } },
	{ "REARM",	op_rearm,	 600, { EALREADY, EBUSY } },
	{ "STATUS",	op_status,	 500, { EBADF } },
	{ "WINDOW",	op_window,	1500, { EAGAIN, ENOENT } },
	{ "read",	op_read,	1500, { EAGAIN, ENODATA, EMSGSIZE } },
	{ "AUX_HALF",	op_half,	 600, { ENXIO, EALREADY }, true },
	{ "IGNORE",	op_ignore,	  10, { EOPNOTSUPP, ENOSPC, ESRCH } },
	{ "WAIT_LIST",	op_wait_list,	  10, { ENOTTY } },
	{ "DEADLINE",	op_deadline,	  10, { EACCES } },
	{ "BIND",	op_bind,	 900, { EINVAL, EOPNOTSUPP, EBUSY }, true },
	{ "report",	op_report,	 200, { EAGAIN }, true },
	{ "ask",	op_ask,		 200, { ENODATA, ETIMEDOUT }, true },
	{ "fdinfo",	op_fdinfo,	 100 },
	{ "sample",	op_sample,	3000 },
	{ "fork, exec",	op_fork,	  15 },
	{ "hotplug",	op_hotplug,	   3 },
};

static const struct op *any_op(struct actor *a)
{
	unsigned int total = 0, pick, i;

	for (i = 0; i < ARRAY_SIZE(ops); i++)
		total += ops[i].weight;
	for (pick = below(a, total), i = 0; pick >= ops[i].weight; i++)
		pick -= ops[i].weight;
	return &ops[i];
}

static bool may_fail_with(const struct op *op, int err)
{
	for (const int *allowed = op->errors; *allowed; allowed++) {
		if (*allowed == err)
			return true;
	}
	return err == EBADF || !op->errors[0];
}

static void *act(void *arg)
{
	struct actor *a = arg;
	struct __test_metadata *_metadata = a->stress->metadata;

	__atomic_store_n(&a->stress->tids[a->index], gettid(), __ATOMIC_RELAXED);
	a->page = mmap(NULL, getpagesize(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	while (__atomic_sub_fetch(&a->stress->ops_left, 1, __ATOMIC_RELAXED) >= 0) {
		const struct op *op = any_op(a);
		int err = op->fn(a) < 0 ? errno : 0;

		ASSERT_TRUE(!err || may_fail_with(op, err))
			TH_LOG("%s: %s", op->name, strerror(err));
		__atomic_add_fetch(&a->worked[op - ops], !err, __ATOMIC_RELAXED);
	}
	return NULL;
}

FIXTURE(stress) {
	struct stress stress;
};

FIXTURE_VARIANT(stress) {
	uid_t euid;
};

FIXTURE_VARIANT_ADD(stress, root) { .euid = 0 };
FIXTURE_VARIANT_ADD(stress, unprivileged) { .euid = TEST_UID };

/* An event of each kind stays open, so that no static key is switched meanwhile. */
static void add_kind(struct stress *s, int set, __u32 type, __u64 config, __u64 period)
{
	struct __test_metadata *_metadata = s->metadata;
	struct perf_event_attr attr = dummy_attr();

	attr.type = type;
	attr.config = config;
	attr.exclude_kernel = type != unit_type("sched_wait");
	attr.sample_period = period;
	attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_ADDR |
			   PERF_SAMPLE_ID;
	if (period)
		ASSERT_EQ(0, add(set, PERF_SNAPSHOT_TRIGGER, open_event(_metadata, &attr, 0, -1)));

	attr.disabled = 0;
	s->kinds[s->nr_kinds++] = attr;
}

FIXTURE_SETUP(stress)
{
	const struct perf_deadline_attr deadline = deadline_attr(0, PERF_DEADLINE_MIN_NS);
	int set = create_set_or_skip(_metadata);
	struct stress *s = &self->stress;

	s->online = -1;
	if (set < 0)
		return;

	s->metadata = _metadata;
	s->nr_cpus = sysconf(_SC_NPROCESSORS_ONLN);
	s->online = open_online(s->nr_cpus - 1);
	s->feed = open("/sys/kernel/debug/aux_test_pt/feed", O_WRONLY);
	s->unit = unit_type("aux_test_pt");

	add_kind(s, set, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1);
	add_kind(s, set, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 20000000);
	add_kind(s, set, PERF_TYPE_TRACEPOINT, trigger_attr().config, 1);
	if (unit_type("sched_wait") >= 0 && !variant->euid) {
		add_kind(s, set, unit_type("sched_wait"), PERF_SCHED_WAIT_BLOCKED, 1);
		s->kinds[s->nr_kinds] = s->kinds[s->nr_kinds - 1];
		s->kinds[s->nr_kinds].config = PERF_SCHED_WAIT_ACCOUNTS;
		s->kinds[s->nr_kinds++].config1 = 1000000;
	}
	ASSERT_LE(0, ioctl(set, PERF_SNAPSHOT_IOC_DEADLINE, &deadline));
	if (s->unit >= 0)
		add_kind(s, set, s->unit, 0, 0);
}

FIXTURE_TEARDOWN(stress)
{
	if (self->stress.online >= 0)
		EXPECT_EQ(0, set_online(self->stress.online, true));
}

static long setting(const char *name, long fallback)
{
	return getenv(name) ? atol(getenv(name)) : fallback;
}

static void release_all(struct stress *s)
{
	for (int fd = FIRST_SET; fd < FIRST_SET + NR_SLOTS; fd++)
		close(fd);
	close(s->others_set);
	for (int i = 0; i < NR_MAPS; i++) {
		if (s->maps[i])
			munmap(s->maps[i]->start, s->maps[i]->size);
		free(s->maps[i]);
	}
}

TEST_F_TIMEOUT(stress, random_calls, TIMEOUT)
{
	const struct rlimit limit = { 256 * 1024, 256 * 1024 };
	unsigned long worked[ARRAY_SIZE(ops)] = {};
	struct stress *s = &self->stress;
	struct actor actors[NR_THREADS];
	long charged;

	if (variant->euid && read_number("/proc/sys/kernel/perf_event_paranoid", "") > 2)
		SKIP(return, "perf_event_paranoid allows nothing");
	if (setresuid(TEST_UID, 0, 0))
		SKIP(return, "cannot change user");

	charged = charged_pages(_metadata);
	ASSERT_EQ(0, setrlimit(RLIMIT_MEMLOCK, &limit));
	ASSERT_EQ(0, seteuid(variant->euid));
	prctl(PR_SET_DUMPABLE, 1);

	s->others_set = create_others_set();
	s->ops_left = setting("STRESS_OPS", DEFAULT_OPS);
	for (unsigned int i = 0; i < NR_THREADS; i++) {
		actors[i] = (struct actor){
			.stress = s, .index = i, .worked = worked,
			.seed = setting("STRESS_SEED", 1) * NR_THREADS + i,
		};
		ASSERT_EQ(0, pthread_create(&actors[i].thread, NULL, act, &actors[i]));
	}
	for (unsigned int i = 0; i < NR_THREADS; i++)
		pthread_join(actors[i].thread, NULL);

	release_all(s);
	ASSERT_EQ(0, seteuid(0));
	EXPECT_EQ(0, pinned_pages());
	EXPECT_EQ(charged, charged_pages(_metadata));

	for (unsigned int i = 0; i < ARRAY_SIZE(ops); i++) {
		TH_LOG("%s worked %lu times", ops[i].name, worked[i]);
		if (ops[i].weight > 10 && !ops[i].by_luck)
			EXPECT_NE(0, worked[i]);
	}
}

int main(int argc, char **argv)
{
	return strcmp(argv[0], "child") ? test_harness_run(argc, argv) : 0;
}

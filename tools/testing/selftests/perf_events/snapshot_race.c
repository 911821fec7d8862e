// SPDX-License-Identifier: GPL-2.0
/*
 * Snapshot sets: freezes against writers, munmap(), close() and CPU hotplug.
 *
 * A child numbers samples and pulls triggers without pause. Whatever the parent
 * does meanwhile, a window must be one run of whole samples.
 */
#define _GNU_SOURCE

#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>

#include "snapshot_set.h"

#define SEED		1
#define TRIGGER_EVERY	64
#define MANY_RINGS	640
/* Seconds. Grace periods and hotplug are slow under emulation. */
#define TIMEOUT		100

FIXTURE(race) {
	int set, cpu, online;
	pid_t writer;
	bool unplugged;
	struct perf_event_attr ring_attr, trigger_attr;
};

FIXTURE_SETUP(race)
{
	cpu_set_t cpus;

	self->set = create_set_or_skip(_metadata);
	if (self->set < 0)
		return;

	self->ring_attr = lseek_attr();
	self->trigger_attr = trigger_attr();

	/* The writer gets the last CPU, which is the likeliest to be removable. */
	ASSERT_EQ(0, sched_getaffinity(0, sizeof(cpus), &cpus));
	for (self->cpu = CPU_SETSIZE - 1; !CPU_ISSET(self->cpu, &cpus); self->cpu--)
		;

	/*
	 * Switch the static keys on now, and keep them on. Doing so in each round
	 * is slow, and QEMU can miss a patch to code that another CPU is running.
	 */
	open_event(_metadata, &self->ring_attr, 0, -1);
	ASSERT_EQ(0, add(create_set(), PERF_SNAPSHOT_TRIGGER,
			 open_event(_metadata, &self->trigger_attr, 0, -1)));

	self->writer = fork();
	ASSERT_GE(self->writer, 0);
	if (!self->writer) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		close(self->set);
		pin_to(self->cpu);
		for (unsigned long seq = 0;; seq++) {
			emit(seq);
			if (seq % TRIGGER_EVERY == 0)
				getppid();
		}
	}
}

FIXTURE_TEARDOWN(race)
{
	if (self->writer > 0) {
		kill(self->writer, SIGKILL);
		waitpid(self->writer, NULL, 0);
	}
	if (self->unplugged)
		EXPECT_EQ(0, set_online(self->online, true));
}

static void wait_for_bytes(const struct ring *ring, __u64 bytes)
{
	__u64 start = ring_head(ring);

	while ((unsigned long)(start - ring_head(ring)) < bytes)
		sched_yield();
}

/* The machine may hold either up, so this waits for a freeze in which the writer laps its ring. */
TEST_F_TIMEOUT(race, busy_ring_among_many, TIMEOUT)
{
	const size_t pages = 128 * 1024 / getpagesize();
	struct ring quiet = open_ring(_metadata, &self->ring_attr, 0, -1, pages);
	struct ring busy = open_ring(_metadata, &self->ring_attr, self->writer, -1, pages);
	struct perf_event_attr attr = dummy_attr();
	struct perf_snapshot_window window;
	__u64 written;

	if (!self->cpu || pin_to(0))
		SKIP(return, "needs two CPUs");

	/* One full ring stands for all of the others. */
	emit_range(0, quiet.size / sizeof(struct lseek_sample));
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	for (int i = 0; i < MANY_RINGS - 1; i++) {
		int fd = open_event(_metadata, &attr, 0, -1);

		ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, quiet.fd));
		ASSERT_EQ(0, add(self->set, PERF_SNAPSHOT_RING, fd));
	}
	ASSERT_EQ(0, add(self->set, PERF_SNAPSHOT_RING, busy.fd));
	wait_for_bytes(&busy, busy.size);

	/* Else the worker might win by taking the writer's CPU. */
	ASSERT_EQ(0, sched_setscheduler(self->writer, SCHED_FIFO, &(struct sched_param){ 2 }));

	do {
		ASSERT_EQ(0, freeze(self->set));
		window = read_samples(_metadata, self->set, MANY_RINGS - 1).window;
		written = (unsigned long)(window.head - ring_head(&busy));
		ASSERT_EQ(0, rearm(self->set, 0));
	} while (written < busy.size || window.cut > busy.size / 10);

	TH_LOG("%llu bytes were written, and %llu cut", written, window.cut);
}

/* The same with fast writers on @nr_cpus CPUs, behind rings that are all still being written. */
static void race_behind_slow_rings(struct __test_metadata *_metadata, FIXTURE_DATA(race) * self,
				   int nr_cpus, bool bound)
{
	const size_t pages = 256 * 1024 / getpagesize();
	struct perf_event_attr attr = dummy_attr(), slow_attr = self->trigger_attr;
	struct ring slow[8], busy[8];
	pid_t writers[8];
	__u64 worst;

	kill(self->writer, SIGSTOP);
	for (int cpu = 0; cpu < nr_cpus; cpu++) {
		writers[cpu] = fork();
		if (!writers[cpu]) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			pin_to(cpu);
			for (unsigned long seq = 0;; seq++) {
				emit(seq);
				if (seq % TRIGGER_EVERY == 0)
					getppid();
			}
		}
	}

	/* One ring of each writer stands for all of its slow ones. */
	slow_attr.write_backward = 1;
	for (int cpu = 0; cpu < nr_cpus; cpu++)
		slow[cpu] = open_ring(_metadata, &slow_attr, writers[cpu], -1, pages);
	for (int cpu = 0; cpu < nr_cpus; cpu++)
		wait_for_bytes(&slow[cpu], slow[cpu].size);
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	for (int i = 0; i < MANY_RINGS - nr_cpus; i++) {
		int fd = open_event(_metadata, &attr, writers[i % nr_cpus], -1);

		ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, slow[i % nr_cpus].fd));
		ASSERT_EQ(0, add(self->set, PERF_SNAPSHOT_RING, fd));
	}
	for (int cpu = 0; cpu < nr_cpus; cpu++) {
		busy[cpu] = open_ring(_metadata, &self->ring_attr, writers[cpu], bound ? cpu : -1,
				      8 * pages);
		ASSERT_EQ(0, add(self->set, PERF_SNAPSHOT_RING, busy[cpu].fd));
	}

	do {
		for (int cpu = 0; cpu < nr_cpus; cpu++)
			wait_for_bytes(&busy[cpu], busy[cpu].size);
		ASSERT_EQ(0, freeze(self->set));
		worst = 0;
		for (int index = MANY_RINGS - nr_cpus; index < MANY_RINGS; index++) {
			__u64 cut = read_samples(_metadata, self->set, index).window.cut;

			worst = cut > worst ? cut : worst;
		}
		TH_LOG("at most %llu bytes of %zu were cut", worst, busy[0].size);
		ASSERT_EQ(0, rearm(self->set, 0));
	} while (worst > busy[0].size / (bound ? 10 : 32));

	for (int cpu = 0; cpu < nr_cpus; cpu++)
		kill(writers[cpu], SIGKILL);
}

TEST_F_TIMEOUT(race, fast_ring_on_each_cpu, TIMEOUT)
{
	race_behind_slow_rings(_metadata, self, self->cpu < 8 ? self->cpu + 1 : 8, true);
}

/* No CPU helps with a ring that follows a task, so the worker must come to these first. */
TEST_F_TIMEOUT(race, fast_rings_of_tasks, TIMEOUT)
{
	race_behind_slow_rings(_metadata, self, self->cpu ? 2 : 1, false);
}

/* A one-page ring is overrun often. What is kept and what is cut must add up. */
TEST_F_TIMEOUT(race, writer, TIMEOUT)
{
	struct ring ring = open_ring(_metadata, &self->ring_attr, self->writer, -1, 1);
	const size_t one = sizeof(struct lseek_sample);
	unsigned int cuts = 0;
	__u64 origin = 0;

	ASSERT_EQ(0, add(self->set, PERF_SNAPSHOT_RING, ring.fd));
	wait_for_bytes(&ring, ring.size);

	for (int round = 0; round < 500; round++) {
		struct samples s;

		ASSERT_EQ(0, freeze(self->set));
		s = read_samples(_metadata, self->set, 0);
		ASSERT_EQ((ring.size - s.window.cut) / one, s.count);
		cuts += s.window.cut > 0;

		/* Positions and numbers move in step: no freeze has cost a sample. */
		if (s.count) {
			origin = origin ?: s.window.head + s.newest * one;
			ASSERT_EQ(origin, s.window.head + s.newest * one);
		}
		ASSERT_EQ(0, rearm(self->set, 0));
	}

	EXPECT_NE(0, origin);
	TH_LOG("%u windows were cut", cuts);
}

TEST_F_TIMEOUT(race, teardown_in_any_order, TIMEOUT)
{
	enum { UNMAP, CLOSE_RING, CLOSE_TRIGGER, REMOVE_RING, CLOSE_SET, STEPS };
	unsigned int seed = SEED;

	for (int round = 0; round < 40; round++) {
		struct ring ring = open_ring(_metadata, &self->ring_attr, self->writer, -1, 16);
		int trigger = open_event(_metadata, &self->trigger_attr, self->writer, -1);
		int set = create_set(), order[STEPS];

		for (int i = 0; i < STEPS; i++) {
			int j = rand_r(&seed) % (i + 1);

			order[i] = j == i ? i : order[j];
			order[j] = i;
		}

		ASSERT_EQ(0, add(set, PERF_SNAPSHOT_RING, ring.fd));
		ASSERT_EQ(0, add(set, PERF_SNAPSHOT_TRIGGER, trigger));
		wait_frozen(_metadata, set);

		for (int i = 0; i < STEPS; i++) {
			if (set >= 0 && get_status(_metadata, set).nr_windows)
				read_samples(_metadata, set, 0);

			/* The next freeze is about to start, or under way. */
			rearm(set, 0);

			switch (order[i]) {
			case UNMAP:
				unmap_ring(&ring);
				break;
			case CLOSE_RING:
				close(ring.fd);
				break;
			case CLOSE_TRIGGER:
				close(trigger);
				break;
			case REMOVE_RING:
				drop(set, PERF_SNAPSHOT_RING, ring.fd);
				break;
			case CLOSE_SET:
				close(set);
				set = -1;
				break;
			}
		}
	}
}

static void *close_ring_thread(void *ring)
{
	close_ring(ring);
	return NULL;
}

/* Each of the two takes the member off the other. */
TEST_F_TIMEOUT(race, set_and_event_close_at_once, TIMEOUT)
{
	for (int round = 0; round < 60; round++) {
		struct ring ring = open_ring(_metadata, &self->ring_attr, self->writer, -1, 1);
		int set = create_set();
		pthread_t thread;

		ASSERT_EQ(0, add(set, PERF_SNAPSHOT_RING, ring.fd));
		if (round % 2)
			ASSERT_EQ(0, freeze(set));
		ASSERT_EQ(0, pthread_create(&thread, NULL, close_ring_thread, &ring));
		close(set);
		pthread_join(thread, NULL);
	}
}

struct unmapper {
	struct ring ring;
	int redirected;
	bool go;
};

/* With this policy it runs while the other thread sleeps, and is the last to go on. */
static void *close_and_unmap(void *arg)
{
	struct unmapper *u = arg;

	sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){});
	while (!__atomic_load_n(&u->go, __ATOMIC_ACQUIRE))
		sched_yield();
	close(u->redirected);
	close_ring(&u->ring);
	return NULL;
}

/*
 * A move from one ring to another waits for a grace period, and munmap() waits for that with a
 * reference to the closed event. lockdep reports it if the event is then freed under mmap_lock.
 */
TEST_F_TIMEOUT(race, munmap_outlasts_close, TIMEOUT)
{
	struct perf_event_attr attr = dummy_attr();
	int moves = 0;

	if (geteuid() || pin_to(0))
		SKIP(return, "it takes root, and CPU 0");

	attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	for (int round = 0; round < 10; round++) {
		struct ring other = open_ring(_metadata, &attr, -1, 0, 1);
		struct unmapper u = {
			open_ring(_metadata, &attr, -1, 0, 1), open_event(_metadata, &attr, -1, 0),
		};
		int moved = open_event(_metadata, &attr, -1, 0);
		pthread_t thread;

		ASSERT_EQ(0, ioctl(u.redirected, PERF_EVENT_IOC_SET_OUTPUT, u.ring.fd));
		ASSERT_EQ(0, ioctl(moved, PERF_EVENT_IOC_SET_OUTPUT, other.fd));
		ASSERT_EQ(0, pthread_create(&thread, NULL, close_and_unmap, &u));
		__atomic_store_n(&u.go, true, __ATOMIC_RELEASE);
		moves += !ioctl(moved, PERF_EVENT_IOC_SET_OUTPUT, u.redirected);
		pthread_join(thread, NULL);
		close(moved);
		close_ring(&other);
	}
	EXPECT_LT(0, moves);
}

struct freezer {
	struct __test_metadata *metadata;
	int set;
	bool stop;
};

static void *freeze_until_stopped(void *arg)
{
	struct freezer *f = arg;
	struct __test_metadata *_metadata = f->metadata;

	while (!__atomic_load_n(&f->stop, __ATOMIC_RELAXED)) {
		ASSERT_TRUE(freeze(f->set) == 0 || errno == EALREADY);
		read_samples(_metadata, f->set, 0);
		ASSERT_EQ(0, rearm(f->set, 0));
	}
	return NULL;
}

TEST_F_TIMEOUT(race, hotplug, TIMEOUT)
{
	struct freezer f = { .metadata = _metadata, .set = self->set };

	self->online = open_online(self->cpu);
	if (self->online < 0 || sysconf(_SC_NPROCESSORS_ONLN) < 2)
		SKIP(return, "CPU %d cannot be taken offline", self->cpu);

	for (int round = 0; round < 3; round++) {
		struct ring ring = open_ring(_metadata, &self->ring_attr, self->writer,
					     self->cpu, RING_PAGES);
		int trigger = open_event(_metadata, &self->trigger_attr, -1, self->cpu);
		pthread_t thread;
		struct samples s;
		cpu_set_t cpus;

		/* The ring follows the writer only while that is on this CPU. */
		CPU_ZERO(&cpus);
		CPU_SET(self->cpu, &cpus);
		ASSERT_EQ(0, sched_setaffinity(self->writer, sizeof(cpus), &cpus));
		wait_for_bytes(&ring, 2 * ring.size);

		ASSERT_EQ(0, add(self->set, PERF_SNAPSHOT_RING, ring.fd));
		ASSERT_EQ(0, add(self->set, PERF_SNAPSHOT_TRIGGER, trigger));
		f.stop = false;
		ASSERT_EQ(0, pthread_create(&thread, NULL, freeze_until_stopped, &f));
		self->unplugged = true;
		ASSERT_EQ(0, set_online(self->online, false));
		__atomic_store_n(&f.stop, true, __ATOMIC_RELAXED);
		pthread_join(thread, NULL);

		/* What the CPU wrote before it went is all still there. */
		if (freeze(self->set)) {
			ASSERT_EQ(0, rearm(self->set, 0));
			ASSERT_EQ(0, freeze(self->set));
		}
		s = read_samples(_metadata, self->set, 0);
		EXPECT_EQ(ring.size / sizeof(struct lseek_sample), s.count);
		EXPECT_EQ(self->cpu, s.window.cpu);

		ASSERT_EQ(0, set_online(self->online, true));
		close_ring(&ring);
		close(trigger);
		ASSERT_EQ(0, rearm(self->set, 0));
	}
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0
/*
 * What must hold for a tracepoint's samples, whichever path writes them, and
 * when an event has to change paths while it runs.
 */
#define _GNU_SOURCE

#include <linux/bpf.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>

#include "lseek_ring.h"

#define PAGES	16

union record {
	struct perf_event_header header;
	struct lseek_sample sample;
	struct {
		struct perf_event_header header;
		__u64 id, count;
	} lost;
	char bytes[256];
};

FIXTURE(path) {
	struct perf_event_attr attr;
};

FIXTURE_VARIANT(path) {
	bool general;
};

FIXTURE_VARIANT_ADD(path, fused) { .general = false };
FIXTURE_VARIANT_ADD(path, general) { .general = true };

FIXTURE_SETUP(path)
{
	if (!have_tracefs())
		SKIP(return, NO_TRACEFS);

	self->attr = tracepoint_attr("syscalls/sys_enter_lseek");

	/* This bars the fused path, and changes nothing that a test sees. */
	if (variant->general)
		self->attr.wakeup_events = 1U << 30;
}

/* Each test is a process, and its descriptors go with it. */
FIXTURE_TEARDOWN(path)
{
}

/* Take the oldest record from a forward ring. */
static bool next_record(const struct ring *ring, union record *record)
{
	const char *data = (char *)ring->page + ring->page->data_offset;
	__u64 tail = ring->page->data_tail;
	const struct perf_event_header *header = (void *)(data + tail % ring->size);

	if (tail == ring_head(ring) || header->size > sizeof(*record))
		return false;

	for (size_t i = 0; i < header->size; i++)
		record->bytes[i] = data[(tail + i) % ring->size];
	__atomic_store_n(&ring->page->data_tail, tail + header->size, __ATOMIC_RELEASE);
	return true;
}

/* The ring must hold exactly the samples from @first up to @end. */
static void expect_samples(struct __test_metadata *_metadata, const struct ring *ring,
			   unsigned long first, unsigned long end)
{
	union record record;

	for (; first < end; first++) {
		ASSERT_TRUE(next_record(ring, &record));
		ASSERT_TRUE(is_sample(&record.sample, first));
	}
	EXPECT_FALSE(next_record(ring, &record));
}

static __u64 count_of(int fd)
{
	__u64 count;

	return read(fd, &count, sizeof(count)) == sizeof(count) ? count : -1ULL;
}

/* Interrupts land anywhere between the tracepoint and the ring. */
TEST_F(path, interrupts_write_to_the_same_ring)
{
	struct perf_event_attr irq = tracepoint_attr("timer/hrtimer_expire_entry");
	struct perf_event_attr clock = self->attr;
	struct ring ring = open_ring(_metadata, &self->attr, 0, -1, PAGES);
	unsigned long sent = 0, seen = 0, ticks = 0, expiries = 0;
	union record record;

	clock.type = PERF_TYPE_SOFTWARE;
	clock.config = PERF_COUNT_SW_CPU_CLOCK;
	clock.sample_period = 4000000;
	clock.sample_type = PERF_SAMPLE_TID;
	irq.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	for (int i = 0; i < 2; i++) {
		int fd = open_event(_metadata, i ? &irq : &clock, 0, -1);

		ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring.fd));
	}

	while (ticks < 200 || expiries < 200) {
		emit_range(sent, sent + 20);
		sent += 20;

		while (next_record(&ring, &record)) {
			if (record.header.type == PERF_RECORD_THROTTLE ||
			    record.header.type == PERF_RECORD_UNTHROTTLE)
				continue;

			ASSERT_EQ(PERF_RECORD_SAMPLE, record.header.type);
			ASSERT_EQ(getpid(), record.sample.pid);
			if (record.header.size == 16)
				ticks++;
			else if (record.header.size == 24)
				expiries++;
			else
				ASSERT_TRUE(is_sample(&record.sample, seen++));
		}
		ASSERT_EQ(sent, seen);
	}
}

TEST_F(path, two_listeners_get_the_same_payload)
{
	struct ring a = open_ring(_metadata, &self->attr, 0, -1, PAGES);
	const size_t raw = offsetof(struct lseek_sample, raw_size);
	struct perf_event_attr attr = tracepoint_attr("syscalls/sys_enter_lseek");
	struct ring b = open_ring(_metadata, &attr, 0, -1, PAGES);
	union record from_a, from_b;

	emit_range(0, 500);
	for (unsigned long seq = 0; seq < 500; seq++) {
		ASSERT_TRUE(next_record(&a, &from_a));
		ASSERT_TRUE(next_record(&b, &from_b));
		ASSERT_TRUE(is_sample(&from_a.sample, seq));
		ASSERT_EQ(0, memcmp(from_a.bytes + raw, from_b.bytes + raw,
				    sizeof(struct lseek_sample) - raw));
	}
}

TEST_F(path, lost_samples_are_counted)
{
	struct { __u64 count, lost; } values;
	unsigned long fit, sent = 0;
	union record record;
	struct ring ring;

	self->attr.read_format = PERF_FORMAT_LOST;
	ring = open_ring(_metadata, &self->attr, 0, -1, 1);
	fit = (ring.size - 1) / sizeof(struct lseek_sample);

	for (unsigned long round = 1; round <= 20; round++) {
		emit_range(sent, sent + fit + round);
		expect_samples(_metadata, &ring, sent, sent + fit);
		sent += fit + round;

		emit(sent);
		ASSERT_TRUE(next_record(&ring, &record));
		ASSERT_EQ(PERF_RECORD_LOST, record.header.type);
		EXPECT_EQ(ring.id, record.lost.id);
		EXPECT_EQ(round, record.lost.count);
		expect_samples(_metadata, &ring, sent, sent + 1);
		sent++;
	}

	ASSERT_EQ(sizeof(values), read(ring.fd, &values, sizeof(values)));
	EXPECT_EQ(sent, values.count);
	EXPECT_EQ(20 * 21 / 2, values.lost);
}

static bool woken(const struct ring *ring)
{
	struct pollfd pfd = { .fd = ring->fd, .events = POLLIN };

	return poll(&pfd, 1, 0) == 1;
}

/* The two share a field, so a watermark means the fused path and a count does not. */
TEST_F(path, wakeups)
{
	struct ring ring;

	self->attr.watermark = !variant->general;
	self->attr.wakeup_events = variant->general ? 5 : 5 * sizeof(struct lseek_sample) - 1;
	ring = open_ring(_metadata, &self->attr, 0, -1, PAGES);

	for (int round = 0; round < 10; round++) {
		emit_range(0, 4);
		EXPECT_FALSE(woken(&ring));
		emit(4);
		EXPECT_TRUE(woken(&ring));
	}
}

/* Ids are those of the namespace that the event was opened in. */
TEST_F(path, pid_namespaces)
{
	int cpu = sched_getcpu();
	union record record;
	struct ring outer;
	pid_t child;

	ASSERT_EQ(0, pin_to(cpu));
	self->attr.inherit = 1;
	outer = open_ring(_metadata, &self->attr, 0, cpu, PAGES);
	if (unshare(CLONE_NEWPID))
		SKIP(return, "no pid namespace: %s", strerror(errno));

	child = fork();
	if (!child) {
		struct ring inner = open_ring(_metadata, &self->attr, 0, cpu, PAGES);

		emit(0);
		_exit(!next_record(&inner, &record) || !is_sample(&record.sample, 0) ||
		      record.sample.pid != 1 || record.sample.tid != 1);
	}

	ASSERT_TRUE(exited_cleanly(child));
	ASSERT_TRUE(next_record(&outer, &record));
	EXPECT_EQ(child, record.sample.pid);
	EXPECT_EQ(child, record.sample.tid);
}

TEST_F(path, inherited_samples_have_the_parents_id)
{
	struct { struct perf_event_header header; __u64 id, stream_id; } sample;
	int cpu = sched_getcpu();
	union record record;
	struct ring ring;
	pid_t child;

	ASSERT_EQ(0, pin_to(cpu));
	self->attr.inherit = 1;
	self->attr.sample_type = PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID;
	ring = open_ring(_metadata, &self->attr, 0, cpu, PAGES);

	child = fork();
	if (!child) {
		emit(0);
		_exit(0);
	}

	ASSERT_TRUE(exited_cleanly(child));
	ASSERT_TRUE(next_record(&ring, &record));
	memcpy(&sample, &record, sizeof(sample));
	EXPECT_EQ(ring.id, sample.id);
	EXPECT_LE(ring.id, sample.stream_id);
}

TEST_F(path, filter_on_a_running_event)
{
	struct ring ring = open_ring(_metadata, &self->attr, 0, -1, PAGES);
	__u64 head;

	emit_range(0, 10);
	expect_samples(_metadata, &ring, 0, 10);
	head = ring_head(&ring);

	ASSERT_EQ(0, ioctl(ring.fd, PERF_EVENT_IOC_SET_FILTER, "offset >= 50"));
	emit_range(10, 50);
	EXPECT_EQ(head, ring_head(&ring));
	EXPECT_EQ(10, count_of(ring.fd));

	emit_range(50, 60);
	expect_samples(_metadata, &ring, 50, 60);
	EXPECT_EQ(20, count_of(ring.fd));
}

/* The program keeps the hits whose number has bit 4 set. */
TEST_F(path, bpf_on_a_running_event)
{
	const struct bpf_insn insns[] = {
		{ BPF_LDX | BPF_MEM | (sizeof(long) == 8 ? BPF_DW : BPF_W), BPF_REG_0, BPF_REG_1,
		  offsetof(struct lseek_sample, seq) - offsetof(struct lseek_sample, common_type) },
		{ BPF_ALU | BPF_RSH | BPF_K, BPF_REG_0, .imm = 4 },
		{ BPF_ALU | BPF_AND | BPF_K, BPF_REG_0, .imm = 1 },
		{ BPF_JMP | BPF_EXIT },
	};
	struct ring ring = open_ring(_metadata, &self->attr, 0, -1, PAGES);
	union bpf_attr load;
	int prog;

	memset(&load, 0, sizeof(load));
	load.prog_type = BPF_PROG_TYPE_TRACEPOINT;
	load.insns = (unsigned long)insns;
	load.insn_cnt = ARRAY_SIZE(insns);
	load.license = (unsigned long)"GPL";
	prog = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
	if (prog < 0 && errno != EINVAL && errno != EACCES)
		SKIP(return, "cannot load BPF: %s", strerror(errno));
	ASSERT_GE(prog, 0);

	emit_range(0, 4);
	expect_samples(_metadata, &ring, 0, 4);
	ASSERT_EQ(0, ioctl(ring.fd, PERF_EVENT_IOC_SET_BPF, prog));
	emit_range(4, 48);
	expect_samples(_metadata, &ring, 16, 32);
	EXPECT_EQ(4 + 16, count_of(ring.fd));
}

TEST_F(path, fasync_on_a_running_event)
{
	struct ring ring = open_ring(_metadata, &self->attr, 0, -1, PAGES);
	sigset_t sigio;

	sigemptyset(&sigio);
	sigaddset(&sigio, SIGIO);
	ASSERT_EQ(0, sigprocmask(SIG_BLOCK, &sigio, NULL));

	emit_range(0, 4);
	ASSERT_EQ(0, fcntl(ring.fd, F_SETOWN, getpid()));
	ASSERT_EQ(0, fcntl(ring.fd, F_SETFL, O_ASYNC));
	for (unsigned long seq = 4; seq < 8; seq++) {
		emit(seq);
		ASSERT_EQ(SIGIO, sigwaitinfo(&sigio, NULL));
	}
	expect_samples(_metadata, &ring, 0, 8);
}

TEST_F(path, limit_on_a_running_event)
{
	struct ring ring = open_ring(_metadata, &self->attr, 0, -1, PAGES);

	emit_range(0, 4);
	ASSERT_EQ(0, ioctl(ring.fd, PERF_EVENT_IOC_REFRESH, 3));
	emit_range(4, 20);
	expect_samples(_metadata, &ring, 0, 7);
}

TEST_F(path, period_of_a_running_event)
{
	struct ring ring = open_ring(_metadata, &self->attr, 0, -1, PAGES);
	unsigned int samples = 0;
	union record record;
	__u64 period = 10;

	emit_range(0, 4);
	expect_samples(_metadata, &ring, 0, 4);

	/* The old period may still apply to the first sample or two. */
	ASSERT_EQ(0, ioctl(ring.fd, PERF_EVENT_IOC_PERIOD, &period));
	emit_range(0, 100);
	while (next_record(&ring, &record))
		samples++;
	EXPECT_TRUE(samples >= 10 && samples <= 12);

	period = 1;
	ASSERT_EQ(0, ioctl(ring.fd, PERF_EVENT_IOC_PERIOD, &period));
	emit_range(0, 100);
	expect_samples(_metadata, &ring, 0, 100);
	EXPECT_EQ(204, count_of(ring.fd));
}

/* Each call of @function has the kernel's stack walked into perf's own buffer. */
static int walk_stack_at(const char *function)
{
	const struct bpf_insn insns[] = {
		{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_2, BPF_REG_10 },
		{ BPF_ALU64 | BPF_ADD | BPF_K, BPF_REG_2, .imm = -512 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_3, .imm = 512 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_4 },
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_get_stack },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0 },
		{ BPF_JMP | BPF_EXIT },
	};
	struct perf_event_attr attr = {
		.size = sizeof(attr), .kprobe_func = (unsigned long)function,
		.type = read_number("/sys/bus/event_source/devices/kprobe/type", ""),
	};
	union bpf_attr load;

	memset(&load, 0, sizeof(load));
	load.prog_type = BPF_PROG_TYPE_KPROBE;
	load.insns = (unsigned long)insns;
	load.insn_cnt = ARRAY_SIZE(insns);
	load.license = (unsigned long)"GPL";
	return ioctl(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0), PERF_EVENT_IOC_SET_BPF,
		     syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load)));
}

/* A longer chain takes the sample's place once room has been reserved for that. */
TEST(fused_chain_stays_in_its_record)
{
	struct perf_event_attr attr = tracepoint_attr("syscalls/sys_enter_lseek");
	const struct {
		struct perf_event_header header;
		__u64 nr, ips[];
	} *sample;

	if (!have_tracefs())
		SKIP(return, NO_TRACEFS);
	if (walk_stack_at("perf_output_begin_forward"))
		SKIP(return, "cannot run BPF at a kprobe: %s", strerror(errno));

	attr.sample_type = PERF_SAMPLE_CALLCHAIN;
	attr.sample_max_stack = 1;

	/* A probe has a buffer of its own as long as it is a trap. */
	for (int tries = 0; tries < 500; tries++) {
		struct ring ring = open_ring(_metadata, &attr, 0, -1, 1);

		emit(0);
		sample = (void *)ring.page + ring.page->data_offset;
		ASSERT_EQ(sample->header.size, sizeof(*sample) + sample->nr * sizeof(__u64));
		if (sample->ips[0] < PERF_CONTEXT_MAX)
			return;
		close_ring(&ring);
		usleep(10000);
	}
	SKIP(return, "a kprobe's stack walk does not share the sample's buffer");
}

TEST_HARNESS_MAIN

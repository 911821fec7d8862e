// SPDX-License-Identifier: GPL-2.0
/* The flight recorder's parsers, as targets for a fuzzer or for seeded random input. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/time64.h>

#include "util/build-id.h"
#include "util/strbuf.h"
#include "snapshot/base/units.h"
#include "snapshot/events/sampled-tasks.h"
#include "snapshot/file/info.h"
#include "snapshot/elf/extract.h"
#include "snapshot/binaries/jit-elf.h"
#include "snapshot/control/server.h"
#include "snapshot/history/history.h"
#include "snapshot/history/replay.h"
#include "snapshot/trigger/kind.h"
#include "snapshot-fuzz.h"
#include "snapshot-model.h"

#define MUST(rule)	must(rule, #rule, __LINE__)

#define RING_SIZE	512
#define NR_IDS		8
#define NR_PEERS	32

struct input {
	const u8 *data;
	size_t size;
};

static void must(bool holds, const char *rule, int line)
{
	if (holds)
		return;

	fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, line, rule);
	abort();
}

/* The next bytes, and zeroes once there are none. */
static void take(struct input *in, void *to, size_t size)
{
	size_t len = min(size, in->size);

	memset(to, 0, size);
	memcpy(to, in->data, len);
	in->data += len;
	in->size -= len;
}

static unsigned int take_byte(struct input *in)
{
	u8 byte;

	take(in, &byte, 1);
	return byte;
}

static void check_walk(const struct snapshot_window *window, size_t limit)
{
	union perf_event *event;
	size_t len = 0;

	snapshot_window__for_each(window, event) {
		MUST(event->header.size && !(event->header.size % sizeof(u64)));
		len += event->header.size;
	}
	MUST(len == window->len && len <= limit);
}

/* A ring that is being overwritten can hold anything. */
static bool fuzz_cut(const u8 *data, size_t size)
{
	struct snapshot_window *window = snapshot_window__new(RING_SIZE, NULL);
	struct input in = { data, size };
	size_t offset, limit, newest, oldest;
	char *ring = malloc(RING_SIZE);
	u8 choices[sizeof(u64)];
	bool any;

	MUST(window && ring);
	take(&in, choices, sizeof(choices));
	offset = choices[0] * sizeof(u64) % RING_SIZE;
	limit = RING_SIZE - choices[1];
	newest = RING_SIZE - 2 * choices[2];
	oldest = RING_SIZE - 2 * choices[3];
	take(&in, ring + offset, RING_SIZE - offset);
	take(&in, ring, offset);

	snapshot_window__fill(window, ring, RING_SIZE, offset, limit, /*evlist=*/NULL);
	check_walk(window, limit);
	any = window->len;
	snapshot_window__keep_newest(window, newest);
	check_walk(window, newest);
	snapshot_window__keep_oldest(window, oldest);
	check_walk(window, oldest);

	snapshot_window__delete(window);
	free(ring);
	return any;
}

/* The kernel makes each record well, but lost ones leave any order of them. */
static void take_record(struct input *in, union perf_event *event)
{
	static const struct perf_event_header headers[] = {
		{ PERF_RECORD_FORK, 0, sizeof(event->fork) },
		{ PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC, sizeof(event->fork) },
		{ PERF_RECORD_EXIT, 0, sizeof(event->fork) },
		{ PERF_RECORD_COMM, 0, sizeof(event->comm) },
		{ PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, sizeof(event->comm) },
		{ PERF_RECORD_NAMESPACES, 0, sizeof(event->namespaces) },
		{ PERF_RECORD_MMAP2, 0, offsetof(struct perf_record_mmap2, filename) + 8 },
		{ PERF_RECORD_MMAP2, PERF_RECORD_MISC_MMAP_DATA, sizeof(event->mmap2) },
		{ PERF_RECORD_KSYMBOL, 0, sizeof(event->ksymbol) },
		{ PERF_RECORD_BPF_EVENT, 0, sizeof(event->bpf) },
		{ PERF_RECORD_CGROUP, 0, sizeof(event->cgroup) },
	};
	struct perf_event_header header = headers[take_byte(in) % ARRAY_SIZE(headers)];
	unsigned int ids = take_byte(in), more = take_byte(in);

	memset(event, 0, header.size);
	event->header = header;
	event->comm.pid = ids % NR_IDS;
	event->comm.tid = ids / NR_IDS % NR_IDS;

	if (header.type == PERF_RECORD_FORK || header.type == PERF_RECORD_EXIT) {
		event->fork.tid = more % NR_IDS;
		event->fork.ptid = more / NR_IDS % NR_IDS;
	} else if (header.type == PERF_RECORD_MMAP2) {
		event->mmap2.start = (s8)more * 4096LL;
		event->mmap2.len = take_byte(in) * 4096ULL;
		take(in, event->mmap2.filename, 2);
	} else if (header.type == PERF_RECORD_KSYMBOL) {
		event->ksymbol.flags = more;
	} else {
		event->comm.comm[0] = more;
	}
}

struct replayed {
	u32 pid;
	u64 end;
	unsigned int nr;
};

/* The folded mappings of a process come together, in order, and do not overlap. */
static int check_entry(void *arg, const union perf_event *event, const struct snapshot_stamp *stamp)
{
	struct replayed *last = arg;

	MUST(event->header.type < PERF_RECORD_MAX && !(event->header.size % sizeof(u64)));
	last->nr++;
	if (event->header.type != PERF_RECORD_MMAP2 || stamp->time)
		return 0;

	MUST(event->mmap2.start + event->mmap2.len > event->mmap2.start);
	MUST(event->mmap2.pid != last->pid || event->mmap2.start >= last->end);
	last->pid = event->mmap2.pid;
	last->end = event->mmap2.start + event->mmap2.len;
	return 0;
}

static bool check_history(const struct snapshot_history *history, unsigned int members, u64 until)
{
	struct replayed replayed = { };
	struct snapshot_replay replay = {
		.everyone = !members, .until = until, .fn = check_entry, .arg = &replayed,
	};

	snapshot_unresolved__init(&replay.unresolved);
	for (u32 id = 0; id < NR_IDS; id++) {
		if (members >> id & 1)
			*snapshot_sampled_tasks__add(&replay.unresolved.sampled, id) =
				(struct snapshot_sampled_task){ until, until, id,
								.is_process = true };
	}
	MUST(!snapshot_history__replay(history, &replay));
	snapshot_unresolved__exit(&replay.unresolved);

	MUST(history->head - history->tail <= history->size && !history->damaged);
	return replayed.nr;
}

static bool fuzz_history(const u8 *data, size_t size)
{
	struct snapshot_stamp stamp = { .time = NSEC_PER_SEC };
	struct input in = { data, size };
	struct snapshot_history history;
	union perf_event event;
	bool any = false;

	MUST(!snapshot_history__init(&history, 0));
	while (in.size) {
		unsigned int step = take_byte(&in);

		stamp.time += step >> 4 == 15 ? 6ULL * NSEC_PER_SEC : step >> 4;
		if (step % 16 == 15) {
			snapshot_history__fold(&history, stamp.time - take_byte(&in));
		} else if (step % 16 > 12) {
			struct snapshot_notice notice = { .time = stamp.time - take_byte(&in),
							  .nr = 1 };

			notice.pids[0] = take_byte(&in) % NR_IDS;
			snapshot_history__notice(&history, SNAPSHOT_ENTRY_LOST + take_byte(&in) % 3,
						 &notice, stamp.time);
		} else if (step % 16 == 12) {
			any |= check_history(&history, take_byte(&in), stamp.time);
		} else {
			take_record(&in, &event);
			snapshot_history__add(&history, &event, &stamp);
		}
	}
	snapshot_history__fold(&history, UINT64_MAX);
	any |= check_history(&history, 0, UINT64_MAX);
	snapshot_history__exit(&history);
	return any;
}

static bool fuzz_trigger(const u8 *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	struct snapshot_trigger *trigger = snapshot_trigger__parse(text);
	bool timed = trigger && snapshot_trigger__timed(trigger);
	u64 value;

	if (trigger) {
		MUST(*trigger->begin && strstr(text, trigger->begin));
		MUST(!trigger->end || (timed && *trigger->end && strstr(text, trigger->end)));
		MUST(timed == (trigger->ops == &snapshot_trigger_duration ||
			       trigger->ops == &snapshot_trigger_wait));
		MUST(trigger->points[0].nr_keys == trigger->points[1].nr_keys);
		MUST(!timed || trigger->threshold >= NSEC_PER_MSEC);
	}

	/* What is printed can be typed. */
	if (!snapshot_parse_size("size", text, &value))
		MUST(!snapshot_parse_size("size", snapshot_size_text(value).s, &value) ||
		     value >> 59);

	snapshot_trigger__delete(trigger);
	free(text);
	return timed;
}

static void send_some(struct input *in, int sock)
{
	struct snapshot_request request = { SNAPSHOT_PROTOCOL, 0, 0 };
	u8 message[256];
	size_t len = take_byte(in);

	if (len % 2) {
		request.type = take_byte(in) % 8;
		request.size = len / 2 % 2;
		send(sock, &request, sizeof(request), MSG_NOSIGNAL);
	} else {
		take(in, message, len / 2);
		send(sock, message, len / 2, MSG_NOSIGNAL);
	}
}

static bool answer_all(struct snapshot_server *server, struct list_head *requests)
{
	struct snapshot_client *client, *next;
	struct snapshot_reply reply = { };
	bool any = !list_empty(requests);

	list_for_each_entry_safe(client, next, requests, node) {
		MUST(snapshot_request__valid(&client->request, sizeof(client->request)));
		snapshot_server__answer(server, client, &reply, server->poll_fd);
	}
	return any;
}

static void receive_any(int sock)
{
	struct snapshot_reply reply = { };
	int fd;

	if (!snapshot_socket__receive(sock, &reply, &fd))
		MUST(!reply.err == (fd >= 0));
	if (fd >= 0)
		close(fd);
}

/* Clients come, say anything, and go, in any order. Nothing blocks, or this would hang. */
static bool fuzz_socket(const u8 *data, size_t size)
{
	struct input in = { data, size };
	struct snapshot_server server;
	int peers[NR_PEERS];
	LIST_HEAD(requests);
	bool any = false;

	MUST(!snapshot_server__start(&server) && server.sock >= 0);
	memset(peers, -1, sizeof(peers));

	while (in.size) {
		unsigned int step = take_byte(&in);
		int *peer = &peers[step / 8];

		if (step % 8 < 4 && *peer < 0)
			*peer = snapshot_socket__connect(server.path);
		if (step % 8 == 0 && *peer >= 0) {
			close(*peer);
			*peer = -1;
		} else if (step % 8 == 1 || step % 8 == 2) {
			send_some(&in, *peer);
		} else if (step % 8 == 4 || step % 8 == 5) {
			snapshot_server__process(&server, &requests);
		} else if (step % 8 == 6) {
			any |= answer_all(&server, &requests);
		} else if (step % 8 == 7) {
			receive_any(*peer);
		}
	}

	any |= answer_all(&server, &requests);
	snapshot_server__stop(&server);
	MUST(!server.nr_clients);
	for (int i = 0; i < NR_PEERS; i++)
		close(peers[i]);
	return any;
}

/* What is taken can be shown, and is written as something that reads the same. */
static bool fuzz_feature(const u8 *data, size_t size)
{
	struct strbuf once = STRBUF_INIT, twice = STRBUF_INIT;
	struct snapshot_info info;
	char text[128];
	u64 first, last;

	if (snapshot_info__decode(&info, data, size, size && !*data))
		return false;

	MUST(snapshot_cause__name(info.head.cause));
	MUST(snapshot_info__held(&info) <= info.head.end);
	snapshot_info__sample_times(&info, &first, &last);
	for (unsigned int i = 0; i < info.nr_losses; i++)
		MUST(snapshot_loss__scnprintf(&info.losses[i], text, sizeof(text)) > 0);

	MUST(!snapshot_info__encode(&info, &once, true));
	snapshot_info__exit(&info);
	MUST(!snapshot_info__decode(&info, once.buf, once.len, false));
	MUST(!snapshot_info__encode(&info, &twice, true));
	MUST(once.len == twice.len && !memcmp(once.buf, twice.buf, once.len));

	snapshot_info__exit(&info);
	strbuf_release(&once);
	strbuf_release(&twice);
	return true;
}

static int check_symbol(void *arg, u64 start __maybe_unused, u64 size __maybe_unused,
			u8 info __maybe_unused, const char *name)
{
	MUST(strlen(name) < SNAPSHOT_SYMBOL_MAX);
	*(bool *)arg = true;
	return 0;
}

static struct snapshot_image image_of(const void *data, size_t size)
{
	struct snapshot_image image = snapshot_image__of_file(memfd_create("fuzz", MFD_CLOEXEC));

	MUST(!snapshot_image__write(&image, data, size, 0));
	return image;
}

/* The input says which bytes of a small, sound ELF file to change. Its extract is sound again. */
static bool fuzz_elf(const u8 *data, size_t size)
{
	static const char sound_map[] = "1000 20 first\n1020 40 second\n";
	struct snapshot_image map = image_of(sound_map, strlen(sound_map));
	struct snapshot_image image = image_of("", 0), copy = image_of("", 0), none = { .fd = -1 };
	struct snapshot_address addresses[] = { { 0x1008, 0 }, { 0x1030, 0 } };
	struct snapshot_lookup lookup = { .found = check_symbol };
	struct build_id id = { .size = 20 };
	struct input in = { data, size };
	struct snapshot_elf elf;
	bool any = false;

	MUST(!snapshot_jit_elf__write(&map, NULL, (struct snapshot_lookup){ }, &id, &image));
	for (int changes = 1 + take_byte(&in) % 8; changes; changes--) {
		const u64 offset = take_byte(&in) * 4 % (image.size & ~3);
		u32 word;

		take(&in, &word, sizeof(word));
		MUST(!snapshot_image__write(&image, &word, sizeof(word), offset));
	}

	lookup.arg = &any;
	snapshot_image__build_id(&image, &id);
	if (!snapshot_elf__open(&elf, &image)) {
		snapshot_elf__lookup(&elf, &none, &lookup);
		lookup.addresses = addresses;
		lookup.nr = ARRAY_SIZE(addresses);
		snapshot_elf__lookup(&elf, &none, &lookup);
		if (!snapshot_elf__extract(&elf, SNAPSHOT_ELF_ALL, NULL, &copy))
			MUST(copy.size <= image.size * (elf.ehdr.e_shnum + 2) + SZ_1M);
	}
	snapshot_elf__close(&elf);
	snapshot_image__close(&copy);
	snapshot_image__close(&image);
	snapshot_image__close(&map);
	return any;
}

#define MAP_SPAN	64

/* @arg has the number of the last line that covers each address, and a line is named by that. */
static int check_latest(void *arg, u64 start, u64 size, u8 info __maybe_unused, const char *name)
{
	const int *latest = arg;

	for (u64 address = start; address < start + size; address++)
		MUST(latest[address] == atoi(name));
	return 0;
}

/* Lines that overlap at random. A name that is given is that of the last line for its address. */
static void check_overlaps(struct input in)
{
	struct snapshot_image map = image_of("", 0);
	int latest[2 * MAP_SPAN + 1] = { };
	struct snapshot_lookup lookup = { .found = check_latest, .arg = latest };

	for (int number = 1; number < 8 && in.size; number++) {
		const unsigned int start = 1 + take_byte(&in) % MAP_SPAN;
		const unsigned int size = 1 + take_byte(&in) % (MAP_SPAN >> number % 4);
		char line[32];

		MUST(!snapshot_image__write(&map, line, scnprintf(line, sizeof(line), "%x %x %d\n",
								  start, size, number), map.size));
		for (unsigned int i = 0; i < size; i++)
			latest[start + i] = number;
	}
	MUST(!snapshot_jit_map__lookup(&map, NULL, &lookup));
	snapshot_image__close(&map);
}

/* It follows a sound line, which it may replace, and one that wraps around. */
static bool fuzz_map(const u8 *data, size_t size)
{
	static const char first[] = "1000 20 first\n2000 ffffffffffffffff wraps\n";
	struct snapshot_image map = image_of(first, strlen(first));
	struct snapshot_address addresses[] = { { 1, 0 }, { 0x1008, 0 }, { -1ULL, 0 } };
	bool any = false;
	struct snapshot_lookup lookup = { .found = check_symbol, .arg = &any, .max_lines = 8 };
	int err;

	check_overlaps((struct input){ data, size });
	MUST(!snapshot_image__write(&map, data, size, map.size));
	err = snapshot_jit_map__lookup(&map, NULL, &lookup);
	MUST(!err || err == -EFBIG);
	lookup.addresses = addresses;
	lookup.nr = ARRAY_SIZE(addresses);
	MUST(!snapshot_jit_map__lookup(&map, NULL, &lookup) && lookup.nr_named <= lookup.nr);
	snapshot_image__close(&map);
	return any;
}

const struct snapshot_fuzz_target snapshot_fuzz_targets[] = {
	{ "cut",	fuzz_cut },
	{ "history",	fuzz_history },
	{ "trigger",	fuzz_trigger },
	{ "socket",	fuzz_socket },
	{ "feature",	fuzz_feature },
	{ "elf",	fuzz_elf },
	{ "map",	fuzz_map },
	{ "why",	test_model__fuzz },
	{ }
};

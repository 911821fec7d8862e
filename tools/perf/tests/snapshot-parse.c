// SPDX-License-Identifier: GPL-2.0
/* What the flight recorder parses: times, sizes, triggers and its header feature. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/debug.h"
#include "util/memswap.h"
#include "util/strbuf.h"
#include "snapshot/base/units.h"
#include "snapshot/base/when.h"
#include "snapshot/control/trigger-spec.h"
#include "snapshot/file/info.h"
#include "snapshot/trigger/kind.h"
#include "snapshot-fuzz.h"
#include "snapshot-random.h"
#include "tests.h"

struct quantity_case {
	const char *text;
	u64 value;	/* 0: refused */
};

static int check_quantities(const struct quantity_case *cases,
			    int (*parse)(const char *, const char *, u64 *))
{
	for (; cases->text; cases++) {
		u64 value;

		if (parse("--option", cases->text, &value))
			value = 0;
		TEST_ASSERT_VAL(cases->text, value == cases->value);
	}
	return TEST_OK;
}

static int test__quantities(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct quantity_case times[] = {
		{ "500ms", 500000000 }, { "1.5s", 1500000000 }, { "2m", 120000000000 },
		{ "2M", 120000000000 }, { "500MS", 500000000 }, { ".5 s ", 500000000 },
		{ "3min", 180000000000 }, { "1h", 3600000000000 }, { "7µs", 7000 }, { "1.ns", 1 },
		{ "", 0 }, { "5", 0 }, { "s", 0 }, { "0s", 0 }, { "0.1ns", 0 }, { "-1s", 0 },
		{ "1,5s", 0 }, { "1e3s", 0 }, { "1s2", 0 }, { "1 m s", 0 }, { "nan s", 0 },
		{ "99999999999999999999ns", 0 }, { "9999999h", 0 }, { }
	};
	static const struct quantity_case sizes[] = {
		{ "64M", 64 << 20 }, { "64MiB", 64 << 20 }, { "64mb", 64 << 20 },
		{ "1.5G", 3 << 29 }, { "4096", 4096 }, { "12 k", 12288 }, { "1T", 1ULL << 40 },
		{ "", 0 }, { "M", 0 }, { "0", 0 }, { "-4K", 0 }, { "4Q", 0 }, { "4KK", 0 },
		{ "0x10", 0 }, { "18446744073709551616", 0 }, { "17000000T", 0 }, { }
	};

	TEST_ASSERT_VAL("text", !strcmp(snapshot_size_text(3 << 19).s, "1.5MiB"));
	TEST_ASSERT_VAL("text", !strcmp(snapshot_time_text(49960000).s, "50ms"));
	return check_quantities(times, snapshot_parse_time) ?:
	       check_quantities(sizes, snapshot_parse_size);
}

static int print_point(const struct snapshot_point *point, char *buf, size_t size)
{
	int len = scnprintf(buf, size, " [%s%s%s", point->path ?: "",
			    !point->path ? "" : point->kind == SNAPSHOT_POINT_USDT ? " %" : " ",
			    point->name);

	for (unsigned int i = 0; i < point->nr_keys; i++)
		len += scnprintf(buf + len, size - len, " key %s", point->keys[i]);
	if (point->strings)
		len += scnprintf(buf + len, size - len, " strings %x", point->strings);
	return len + scnprintf(buf + len, size - len, "]");
}

static int test__triggers(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	/* "KIND MILLISECONDS [BEGIN] [END]", or NULL if it is refused. */
	static const char *const cases[][2] = {
		{ "a:b",			"event 0 [a:b]" },
		{ "Crash",			"crash 0 [Crash]" },
		{ "oom",			"oom 0 [oom]" },
		{ " exit ",			"exit 0 [exit]" },
		{ "runnable>20ms",		"runnable 20 [runnable]" },
		{ "Blocked > 1s",		"blocked 1000 [Blocked]" },
		{ "throttled>.5s",		"throttled 500 [throttled]" },
		{ "a:b..c:d>50ms",		"interval 50 [a:b] [c:d]" },
		{ " a:b .. c:d > 1.5s",		"interval 1500 [a:b] [c:d]" },
		{ "a:b..a:b>2m",		"heartbeat 120000 [a:b] [a:b]" },
		{ "/bin/x:f>1ms",		"call 1 [/bin/x f]" },
		{ "../x:f>1s",			"call 1000 [../x f]" },
		{ "/a/../x:f../x:g>1s",		"interval 1000 [/a/../x f] [/x g]" },
		{ "/a..b=c/x:f",		"event 0 [/a..b=c/x f]" },
		{ "cpu/config=1/:u",		"event 0 [cpu/config=1/:u]" },
		{ "/x:%p:a../x:%p:b>1s",	"interval 1000 [/x %p:a] [/x %p:b]" },
		{ "/x:%p:a/string=arg2/",	"event 0 [/x %p:a strings 4]" },
		{ "a:b/key=dev+sector/..c:d>1s",
		  "interval 1000 [a:b key dev key sector] [c:d key dev key sector]" },
		{ "a:b/key=x/..a:b/key=y/>1s",	"interval 1000 [a:b key x] [a:b key y]" },
		{ "a:b/key=x/..a:b>1s",		"heartbeat 1000 [a:b key x] [a:b key x]" },
		{ "a:b/period=2,key=x/..c:d/key=y,period=3/>1s",
		  "interval 1000 [a:b/period=2/ key x] [c:d/period=3/ key y]" },
		{ "/x:f/key=arg1, string=arg1/../x:g/key=arg2>1s",
		  "interval 1000 [/x f key arg1 strings 2] [/x g key arg2]" },
		{ "/x:f<int>",			"event 0 [/x f<int>]" },
		{ "/x:f<g<int> >>5ms",		"call 5 [/x f<g<int> >]" },
		{ "/x:f<int>../x:g<int>>5ms",	"interval 5 [/x f<int>] [/x g<int>]" },
		{ "/x:T::operator->",		"event 0 [/x T::operator->]" },
		{ "/x:T::operator/=>1s",	"call 1000 [/x T::operator/=]" },
		{ "/x:log(char const*, ...)>1s", "call 1000 [/x log(char const*, ...)]" },
		{ "/x:net/http.(*T).f>1s",	"call 1000 [/x net/http.(*T).f]" },
		{ "/x:main.F[...]../x:g>1s",	"interval 1000 [/x main.F[...]] [/x g]" },
		{ "/x:_ZN7a..b..c1fE../x:g>1s",	"interval 1000 [/x _ZN7a..b..c1fE] [/x g]" },
		{ "", NULL }, { "a:b..c:d", NULL }, { "a:b>1s", NULL }, { "..a:b>1s", NULL },
		{ "a:b..>1s", NULL }, { "a..b>", NULL }, { "a..b>0s", NULL }, { "a..b>5us", NULL },
		{ "a..b>50", NULL }, { "crash>1s", NULL }, { "oom>1s", NULL }, { "runnable", NULL },
		{ "/x:", NULL }, { "/x:%p:a>1s", NULL }, { "/x:f/key=arg1/>1s", NULL },
		{ "a:b/key=/..c:d>1s", NULL }, { "a:b/key=x+y/..c:d/key=z/>1s", NULL },
		{ "a:b/string=arg1/", NULL }, { "/x:f/string=1/", NULL },
		{ "/x:f/kee=arg1/", NULL },
	};

	for (unsigned int i = 0; i < ARRAY_SIZE(cases); i++) {
		struct snapshot_trigger *trigger = snapshot_trigger__parse(cases[i][0]);
		char got[128] = "";
		int len = 0;

		if (trigger)
			len = scnprintf(got, sizeof(got), "%s %d",
					snapshot_incident__name(trigger->incident),
					(int)(trigger->threshold / 1000000));
		for (int ends = 0; trigger && ends <= !!trigger->end; ends++)
			len += print_point(&trigger->points[ends], got + len, sizeof(got) - len);
		snapshot_trigger__delete(trigger);
		pr_debug("%s\n", got);
		TEST_ASSERT_VAL(cases[i][0], !strcmp(got, cases[i][1] ?: ""));
	}
	return TEST_OK;
}

static int round_trip(const struct snapshot_info *info, const struct strbuf *bytes, bool swap)
{
	struct snapshot_info back;
	bool same;

	TEST_ASSERT_VAL("decode", !snapshot_info__decode(&back, bytes->buf, bytes->len, swap));
	same = !memcmp(&back.head, &info->head, sizeof(back.head)) && back.nr_spans == 1 &&
	       back.nr_losses == 1 && !memcmp(back.spans, info->spans, sizeof(*back.spans)) &&
	       !memcmp(back.losses, info->losses, sizeof(*back.losses)) &&
	       !memcmp(&back.incident, &info->incident, sizeof(back.incident));
	snapshot_info__exit(&back);
	TEST_ASSERT_VAL("round trip", same);
	return TEST_OK;
}

/* It is refused, or has no more than there was room for. */
static int damaged(const struct strbuf *bytes, struct test_random *random)
{
	size_t len = test_random__below(random, bytes->len + 1);
	char *copy = malloc(len + 1);
	struct snapshot_info back;
	unsigned int items;
	int err;

	TEST_ASSERT_VAL("memory", copy);
	memcpy(copy, bytes->buf, len);
	copy[test_random__below(random, len + 1)] = test_random__below(random, 256);
	err = snapshot_info__decode(&back, copy, len, false);
	items = back.nr_spans + back.nr_losses;
	snapshot_info__exit(&back);
	free(copy);
	TEST_ASSERT_VAL("damaged", err == -EINVAL || err == -EPROTO || (!err && items <= len / 16));
	return TEST_OK;
}

static int test__feature(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct snapshot_span span = { 1, 2, -1, 4, 5, 6, 7, 8, 9, 1 };
	struct snapshot_loss loss = { SNAPSHOT_LOSS_GAP, 3, 4, 5, 6 };
	const struct snapshot_info info = {
		.head = { SNAPSHOT_CAUSE_TRIGGER, 2, 3, 4, 5, 6, 7 },
		.incident = { SNAPSHOT_INCIDENT_CALL, 2, 3, 4, 5, 6, 7, 8 },
		.spans = &span, .losses = &loss, .nr_spans = 1, .nr_losses = 1,
	};
	const u64 later_item[] = { 99, 3, 0 };
	struct test_random random = test_random__seed(0);
	struct strbuf bytes = STRBUF_INIT;
	int result;

	result = snapshot_info__encode(&info, &bytes, false) ?:
		 strbuf_add(&bytes, later_item, sizeof(later_item)) ?:
		 round_trip(&info, &bytes, false);
	for (int i = 0; !result && i < 20000; i++)
		result = damaged(&bytes, &random);

	mem_bswap_64(bytes.buf, bytes.len);
	result = result ?: round_trip(&info, &bytes, true);
	strbuf_release(&bytes);
	return result ? TEST_FAIL : TEST_OK;
}

/* Bytes, words of text, or numbers of 64 bits: each parser gets far with one of them. */
static size_t random_input(struct test_random *random, u8 *data, size_t room)
{
	static const char *const words[] = {
		"..", ">", "a:b", "/bin/x:f", "../", "crash", " ", "1.5", "50", "ms", "s", "GiB",
		"/", "key=", "string=arg1", ",", "+", "%", "_ZN", "<", "(", "runnable", ">5ms",
	};
	static const u64 numbers[] = { 1, 1, 1, 2, 3, 4, 0, 8, 16, 56, -1ULL,
				       24ULL << 48 | PERF_RECORD_SAMPLE };
	unsigned int kind = test_random__below(random, 3);
	size_t size = 0;

	room = 16 + test_random__below(random, (room - 16) >> test_random__below(random, 6));
	while (size + 16 <= room) {
		unsigned int pick = test_random__below(random, 256);
		const char *word = words[pick % ARRAY_SIZE(words)];

		if (kind == 0) {
			data[size++] = pick;
		} else if (kind == 1) {
			memcpy(data + size, word, strlen(word));
			size += strlen(word);
		} else {
			memcpy(data + size, &numbers[pick % ARRAY_SIZE(numbers)], sizeof(u64));
			size += sizeof(u64);
		}
	}
	return size;
}

/* Berlin's rules, which need no files. The clocks went back there on 25 October 2026. */
#define ZONE		"CET-1CEST,M3.5.0,M10.5.0/3"
#define AUTUMN_NOON	(1792926000ULL * NSEC_PER_SEC)

static int test__times_of_day(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const char *const cases[][2] = {
		{ "03:12:45",				"2026-10-25T03:12:45.000+0100" },
		{ " 3:12 ",				"2026-10-25T03:12:00.000+0100" },
		{ "13:00",				"2026-10-24T13:00:00.000+0200" },
		{ "02:30",				"2026-10-25T02:30:00.000+0100" },
		{ "02:30 CEST",				"2026-10-25T02:30:00.000+0200" },
		{ "11:59 PM",				"2026-10-24T23:59:00.000+0200" },
		{ "2026-10-25T00:30:01.25Z",		"2026-10-25T02:30:01.250+0200" },
		{ "2026-07-01 10:00:00,500",		"2026-07-01T10:00:00.500+0200" },
		{ "2026-07-01T10:00:00-05:30",		"2026-07-01T17:30:00.000+0200" },
		{ "20260701T100000Z",			"2026-07-01T12:00:00.000+0200" },
		{ "2026/07/01 10:00:00",		"2026-07-01T10:00:00.000+0200" },
		{ "Oct  5 03:12:45",			"2026-10-05T03:12:45.000+0200" },
		{ "Dec 31 23:59:59",			"2025-12-31T23:59:59.000+0100" },
		{ "Feb 29 10:00",			"2024-02-29T10:00:00.000+0100" },
		{ "Sat 2026-10-24 03:12:45 UTC",	"2026-10-24T05:12:45.000+0200" },
		{ "[24/Oct/2026:03:12:45 +0000]",	"2026-10-24T05:12:45.000+0200" },
		{ "Sat Oct 24 03:12:45 CEST 2026",	"2026-10-24T03:12:45.000+0200" },
		{ "@1792926000.5",			"2026-10-25T12:00:00.500+0100" },
		{ "1792926000123",			"2026-10-25T12:00:00.123+0100" },
		{ "yesterday",				"2026-10-24T00:00:00.000+0200" },
		{ "Yesterday 23:50",			"2026-10-24T23:50:00.000+0200" },
		{ "10 min ago",				"2026-10-25T11:50:00.000+0100" },
		{ "an hour ago",			"2026-10-25T11:00:00.000+0100" },
		{ "-1h30min",				"2026-10-25T10:30:00.000+0100" },
		{ "2026-03-29 02:30",			"" },
		{ "2026-02-30",				"" },
		{ "25:00",				"" },
		{ "03:12 IST",				"" },
		{ "soon",				"" },
		{ "12",					"" },
		{ "",					"" },
	};
	int result = TEST_OK;

	/* Each test has a process of its own. */
	setenv("TZ", ZONE, 1);
	for (unsigned int i = 0; i < ARRAY_SIZE(cases); i++) {
		struct snapshot_date got = { "" };
		struct snapshot_when when;

		if (snapshot_when__parse(&when, cases[i][0], AUTUMN_NOON, AUTUMN_NOON))
			got = snapshot_iso_text(when.named);
		if (strcmp(got.s, cases[i][1])) {
			pr_debug("'%s' is '%s', not '%s'\n", cases[i][0], got.s, cases[i][1]);
			result = TEST_FAIL;
		}
	}
	return result;
}

static int test__trigger_words(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const char words[] =
		"-S\0--snapshot-on\0a:b\0-g\0--filter=x\0--filter\0y\0--snapshot-on=crash\0"
		"-age\0c:d\0--filter\0z\0--\0sh\0--snapshot-on\0oom";
	static const char others[] = "-S\0-g\0-age\0c:d\0--filter\0z\0--\0sh\0--snapshot-on\0oom";
	static const struct snapshot_trigger_spec expected[] = {
		{ "a:b", "(x) && (y)" }, { "crash", "" },
	};
	struct strbuf specs = { }, rest = { };
	const bool ok = !snapshot_trigger_specs__split(words, sizeof(words), &specs, &rest) &&
			specs.len == sizeof(expected) && !memcmp(specs.buf, expected, specs.len) &&
			rest.len == sizeof(others) && !memcmp(rest.buf, others, rest.len);

	strbuf_release(&specs);
	strbuf_release(&rest);
	return ok ? TEST_OK : TEST_FAIL;
}

static int test__random(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	char dir[] = "/tmp/perf-test-sockets.XXXXXX";
	int result = TEST_OK;

	TEST_ASSERT_VAL("directory", mkdtemp(dir) && !setenv("PERF_SNAPSHOT_DIR", dir, 1));
	for (const struct snapshot_fuzz_target *t = snapshot_fuzz_targets; t->name; t++) {
		struct test_random random = test_random__seed(0);
		unsigned int taken = 0;
		u8 data[1024];

		for (int i = 0; i < 2000; i++)
			taken += t->run(data, random_input(&random, data, sizeof(data)));
		pr_debug("%s: %u inputs were taken\n", t->name, taken);
		if (!taken)
			result = TEST_FAIL;
	}
	unsetenv("PERF_SNAPSHOT_DIR");
	return rmdir(dir) ? TEST_FAIL : result;
}

static struct test_case tests__snapshot_parse[] = {
	TEST_CASE("Times and sizes", quantities),
	TEST_CASE("Triggers", triggers),
	TEST_CASE("Times of day", times_of_day),
	TEST_CASE("Triggers on a command line", trigger_words),
	TEST_CASE("Header feature", feature),
	TEST_CASE("Random input", random),
	{ }
};

struct test_suite suite__snapshot_parse = {
	.desc = "Snapshot parsers",
	.test_cases = tests__snapshot_parse,
};

// SPDX-License-Identifier: GPL-2.0
/* What the flight recorder parses: times, sizes, triggers and its header feature. */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "util/memswap.h"
#include "util/strbuf.h"
#include "snapshot/base/units.h"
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

	result = snapshot_info__encode(&info, &bytes) ?:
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
	TEST_CASE("Header feature", feature),
	TEST_CASE("Random input", random),
	{ }
};

struct test_suite suite__snapshot_parse = {
	.desc = "Snapshot parsers",
	.test_cases = tests__snapshot_parse,
};

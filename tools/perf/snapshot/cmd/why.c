// SPDX-License-Identifier: GPL-2.0
/* perf snapshot why: who waited, for how long, where, and for whom. */
#include <errno.h>
#include <stdlib.h>
#include <linux/bits.h>
#include <linux/time64.h>
#include <subcmd/parse-options.h>

#include "util/debug.h"
#include "util/time-utils.h"
#include "snapshot/base/escape.h"
#include "snapshot/base/json.h"
#include "snapshot/base/units.h"
#include "snapshot/binaries/load.h"
#include "snapshot/why/last-calls.h"
#include "snapshot/why/words.h"
#include "snapshot/cmd/commands.h"

/* Of a longer chain, the middle is left out, so that all fits on a screen. */
#define LINKS_SHOWN	8
#define GAPS_SHOWN	3
#define CALLS_SHOWN	12
#define INDENT_MAX	12U
#define STACK_WIDTH	72

#define PLAIN_IN_SHELL	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._+-:,="

static void print_text(const char *text)
{
	snapshot_escape__print(stdout, text);
}

static void print_range(const struct snapshot_stall *stall)
{
	printf("--time %s,%s", snapshot_stamp_text(stall->from).s,
	       snapshot_stamp_text(stall->to).s);
}

static void print_stall(const char *label, const struct snapshot_stall *stall)
{
	printf("%-8s", label);
	print_text(snapshot_life__words(stall->life).s);
	printf(", %s, --tid %u ", snapshot_time_text(stall->to - stall->from).s, stall->life->tid);
	print_range(stall);
	putchar('\n');
}

static void print_chain(const struct snapshot_answer *answer)
{
	for (unsigned int i = 0; i < answer->nr_links; i++) {
		const struct snapshot_link *link = &answer->chain[i];
		const struct snapshot_words stack = snapshot_named_stack__words(link->stack, true,
										STACK_WIDTH);

		if (i == LINKS_SHOWN / 2 && answer->nr_links > LINKS_SHOWN) {
			printf("%8sand %u more, which --json lists\n", "",
			       answer->nr_links - LINKS_SHOWN);
			i = answer->nr_links - LINKS_SHOWN / 2 - 1;
			continue;
		}

		printf("%-8s", i ? "" : "Chain");
		print_text(snapshot_life__words(link->life).s);
		printf(", %s: ", snapshot_time_text(link->ns).s);
		print_text(snapshot_link__words(answer, link).s);
		if (*stack.s) {
			printf("\n%10s", "");
			print_text(stack.s);
		}
		putchar('\n');
	}
}

static void print_shares(const struct snapshot_answer *answer)
{
	const char *before = "Shares  ";
	unsigned int shown = 0;

	for (;;) {
		int most = -1;

		for (int i = 0; i < SNAPSHOT_NR_VERDICTS; i++) {
			if (!(shown & BIT(i)) && answer->shares[i] >= 0.005 &&
			    (most < 0 || answer->shares[i] > answer->shares[most]))
				most = i;
		}
		if (most < 0)
			break;

		printf("%s%s %.0f%%", before, snapshot_verdict__name(most),
		       100 * answer->shares[most]);
		shown |= BIT(most);
		before = ", ";
	}
	if (shown)
		putchar('\n');
}

static void print_gaps(const struct snapshot_answer *answer)
{
	for (unsigned int gap = 1, nr = 0; gap < SNAPSHOT_NR_GAPS && nr < GAPS_SHOWN; gap++) {
		const char *flag = snapshot_gap__flag(answer, gap);

		if (!(answer->gaps & BIT(gap)))
			continue;

		printf("%-8s%s\n", nr++ ? "" : "Missing", snapshot_gap__what(gap));
		if (flag)
			printf("%10sto have it, record with %s\n", "", flag);
	}
}

static void print_calls(const struct snapshot_last_calls *calls)
{
	const unsigned int first = calls->nr - min_t(unsigned int, calls->nr, CALLS_SHOWN);
	unsigned int least = UINT_MAX;

	for (unsigned int i = first; i < calls->nr; i++)
		least = min(least, calls->list[i].depth);
	if (calls->nr)
		printf("Calls   the last of thread %u, from the trace\n", calls->tid);

	for (const struct snapshot_call *call = calls->list + first; call < calls->list + calls->nr;
	     call++) {
		printf("%8s%c%8s  %*s", "", call->from && !call->whole ? '>' : ' ',
		       call->from ? snapshot_time_text(call->to - call->from).s : "-",
		       2 * (int)min(call->depth - least, INDENT_MAX), "");
		print_text(call->name);
		putchar('\n');
	}
}

static void print_command(const struct snapshot_answer *answer, const char *command)
{
	const char *path = answer->model.input.data.path;

	printf("  perf %s -i ", command);
	if (!path[strspn(path, PLAIN_IN_SHELL)]) {
		printf("%s ", path);
		return;
	}

	putchar('\'');
	for (const char *at = path; *at; at++)
		printf(*at == '\'' ? "'\\''" : (u8)*at < ' ' ? "'$'\\%o''" : "%c", (u8)*at);
	fputs("' ", stdout);
}

/* The samples that end a stall come just after it. */
static void print_evidence(const struct snapshot_answer *answer)
{
	const struct snapshot_link *last = &answer->chain[answer->nr_links - 1];
	struct snapshot_stall wider = answer->stalls[0];

	wider.to += NSEC_PER_MSEC;
	puts("\nThe evidence:");
	print_command(answer, "script");
	for (unsigned int i = 0; i < answer->nr_links; i++)
		printf("%s%u", i ? "," : "--tid ", answer->chain[i].life->tid);
	putchar(' ');
	print_range(&wider);
	putchar('\n');

	if (!strcmp(snapshot_link__state(answer, last), "running")) {
		print_command(answer, "report");
		printf("--tid %u ", last->life->tid);
		print_range(answer->stalls);
		putchar('\n');
	}
	print_command(answer, "snapshot timeline");
	puts("-o trace.json");
}

static bool is_inferred(const struct snapshot_answer *answer)
{
	return answer->verdict && answer->cause->blame->finding.gap;
}

static void print_answer(const struct snapshot_answer *answer,
			 const struct snapshot_last_calls *calls)
{
	printf("%s%s: ", snapshot_verdict__name(answer->verdict),
	       is_inferred(answer) ? " (inferred)" : "");
	print_text(snapshot_answer__sentence(answer).s);
	puts("\n");

	if (answer->stalls[0].life)
		print_stall("Victim", answer->stalls);
	print_chain(answer);
	print_shares(answer);
	print_calls(calls);
	print_gaps(answer);
	for (unsigned int i = 1; i < SNAPSHOT_STALLS_MAX && answer->stalls[i].life; i++)
		print_stall(i == 1 ? "Others" : "", &answer->stalls[i]);
	if (answer->nr_links)
		print_evidence(answer);
}

static void json_life(struct snapshot_json *json, const struct snapshot_life *life)
{
	snapshot_json__u64(json, "pid", life->pid);
	snapshot_json__u64(json, "tid", life->tid);
	snapshot_json__string(json, "comm", *life->comm ? life->comm : NULL);
}

static void json_life_or_null(struct snapshot_json *json, const char *key,
			      const struct snapshot_life *life)
{
	if (!life) {
		snapshot_json__string(json, key, NULL);
		return;
	}

	snapshot_json__open(json, key, '{');
	json_life(json, life);
	snapshot_json__close(json, '}');
}

static void json_verdict(struct snapshot_json *json, const struct snapshot_answer *answer)
{
	static const char *const nobody[] = { "pid", "tid", "comm" };
	const struct snapshot_link *culprit = answer->nr_links ?
					      &answer->chain[answer->nr_links - 1] : NULL;

	/* One that waited for a CPU, or was stopped, is not the culprit. */
	if (!answer->verdict ||
	    (culprit == answer->cause &&
	     (answer->verdict == SNAPSHOT_HALTED || answer->verdict == SNAPSHOT_PREEMPTED)))
		culprit = NULL;

	snapshot_json__open(json, "verdict", '{');
	snapshot_json__string(json, "kind", snapshot_verdict__name(answer->verdict));
	snapshot_json__string(json, "text", snapshot_answer__sentence(answer).s);
	snapshot_json__share(json, "share", answer->shares[answer->verdict]);
	snapshot_json__bool(json, "inferred", is_inferred(answer));
	if (culprit)
		json_life(json, culprit->life);
	for (unsigned int i = 0; !culprit && i < ARRAY_SIZE(nobody); i++)
		snapshot_json__string(json, nobody[i], NULL);
	snapshot_json__string(json, "device", *answer->device ? answer->device : NULL);
	snapshot_json__string(json, "cgroup", *answer->cgroup ? answer->cgroup : NULL);
	json_life_or_null(json, "sender", answer->sender);
	snapshot_json__close(json, '}');
}

static void json_link(struct snapshot_json *json, const struct snapshot_answer *answer,
		      const struct snapshot_link *link)
{
	const u64 lock = snapshot_link__lock(answer, link);
	char address[24];

	scnprintf(address, sizeof(address), "%#llx", (unsigned long long)lock);
	snapshot_json__open(json, NULL, '{');
	json_life(json, link->life);
	snapshot_json__string(json, "state", snapshot_link__state(answer, link));
	snapshot_json__string(json, "text", snapshot_link__words(answer, link).s);
	snapshot_json__u64(json, "from", link->from);
	snapshot_json__u64(json, "to", link->to);
	snapshot_json__u64(json, "ns", link->ns);
	snapshot_json__string(json, "lock", lock ? address : NULL);
	snapshot_json__open(json, "stack", '[');
	for (unsigned int i = 0; link->stack && i < link->stack->nr; i++)
		snapshot_json__string(json, NULL, link->stack->names[i]);
	snapshot_json__close(json, ']');
	snapshot_json__close(json, '}');
}

static void json_stall(struct snapshot_json *json, const struct snapshot_stall *stall)
{
	json_life_or_null(json, "victim", stall->life);
	snapshot_json__u64(json, "from", stall->from);
	snapshot_json__u64(json, "to", stall->to);
}

static void json_calls(struct snapshot_json *json, const struct snapshot_last_calls *calls)
{
	snapshot_json__open(json, "calls", '[');
	for (unsigned int i = 0; i < calls->nr; i++) {
		const struct snapshot_call *call = &calls->list[i];

		snapshot_json__open(json, NULL, '{');
		snapshot_json__string(json, "function", call->name);
		snapshot_json__u64(json, "tid", calls->tid);
		snapshot_json__u64(json, "depth", call->depth);
		snapshot_json__u64(json, "from", call->from);
		snapshot_json__u64(json, "ns", call->to - call->from);
		snapshot_json__bool(json, "whole", call->whole);
		snapshot_json__close(json, '}');
	}
	snapshot_json__close(json, ']');
}

static void print_json(const struct snapshot_answer *answer,
		       const struct snapshot_last_calls *calls)
{
	struct snapshot_json document = { .fp = stdout }, *json = &document;
	unsigned int i;

	snapshot_json__open(json, NULL, '{');
	json_verdict(json, answer);
	json_stall(json, answer->stalls);

	snapshot_json__open(json, "chain", '[');
	for (i = 0; i < answer->nr_links; i++)
		json_link(json, answer, &answer->chain[i]);
	snapshot_json__close(json, ']');

	snapshot_json__open(json, "shares", '{');
	for (i = 0; i < SNAPSHOT_NR_VERDICTS; i++)
		snapshot_json__share(json, snapshot_verdict__name(i), answer->shares[i]);
	snapshot_json__close(json, '}');

	snapshot_json__open(json, "missing", '[');
	for (i = 1; i < SNAPSHOT_NR_GAPS; i++) {
		if (!(answer->gaps & BIT(i)))
			continue;

		snapshot_json__open(json, NULL, '{');
		snapshot_json__string(json, "what", snapshot_gap__what(i));
		snapshot_json__string(json, "flag", snapshot_gap__flag(answer, i));
		snapshot_json__close(json, '}');
	}
	snapshot_json__close(json, ']');

	snapshot_json__open(json, "others", '[');
	for (i = 1; i < SNAPSHOT_STALLS_MAX && answer->stalls[i].life; i++) {
		snapshot_json__open(json, NULL, '{');
		json_stall(json, &answer->stalls[i]);
		snapshot_json__close(json, '}');
	}
	snapshot_json__close(json, ']');
	json_calls(json, calls);
	snapshot_json__close(json, '}');
}

/* Where no stall is found, the thread that was named or that hit the trigger still has calls. */
static int find_calls(struct snapshot_last_calls *calls, const struct snapshot_answer *answer,
		      u32 tid, u64 until)
{
	const struct snapshot_head *head = &answer->model.input.info.head;
	const struct snapshot_stall *stall = answer->stalls;
	const bool triggered = head->cause == SNAPSHOT_CAUSE_TRIGGER && (s64)head->tid > 0;

	calls->tid = stall->life ? stall->life->tid : tid ?: triggered ? head->tid : 0;
	if (!until && triggered && calls->tid == head->tid)
		until = head->time;
	return snapshot_last_calls__find(calls, &answer->model.input,
					 until ?: stall->life ? stall->to : 0);
}

static int parse_range(struct snapshot_answer *answer, const char *text,
		       struct perf_time_interval *range)
{
	struct perf_time_interval *ranges = NULL;
	int room, nr = 0;

	if (perf_time__parse_for_ranges(text, answer->model.input.session, &ranges, &room, &nr))
		return -EINVAL;

	*range = *ranges;
	free(ranges);
	if (nr == 1)
		return 0;

	pr_err("--time: give one range, as FROM,TO.\n");
	return -EINVAL;
}

int cmd_snapshot_why(int argc, const char **argv)
{
	static const char *const usage[] = { "perf snapshot why [<options>] [<file>]", NULL };
	const char *path = NULL, *time = NULL;
	struct perf_time_interval range = { };
	struct snapshot_last_calls calls = { };
	struct snapshot_answer answer = { };
	bool json = false, force = false, file_only = false;
	unsigned int tid = 0;
	const struct option options[] = {
		OPT_STRING('i', "input", &path, "file", "the file to read (perf.data)"),
		OPT_UINTEGER('t', "tid", &tid, "the thread that was held up"),
		OPT_STRING(0, "time", &time, "from,to", "when it was, as for perf report"),
		OPT_BOOLEAN('j', "json", &json, "print JSON"),
		OPT_BOOLEAN(0, "no-binaries", &file_only, "use only the names that the file has"),
		OPT_BOOLEAN('f', "force", &force, "read another user's file"),
		OPT_END()
	};
	int err;

	argc = parse_options(argc, argv, options, usage, 0);
	if (argc > !path)
		usage_with_options(usage, options);

	path = argc ? argv[0] : path;
	if (path && !strcmp(path, "-")) {
		pr_err("perf snapshot why reads its input twice. Save it to a file, and name that.\n");
		return -EINVAL;
	}

	if (file_only)
		snapshot_symbols__use(SNAPSHOT_SYMBOLS_FILE_ONLY);
	err = snapshot_model__open(&answer.model, path, force) ?:
	      (time ? parse_range(&answer, time, &range) : 0) ?:
	      snapshot_answer__find(&answer, tid, range.start, range.end) ?:
	      snapshot_answer__name_stacks(&answer) ?: find_calls(&calls, &answer, tid, range.end);
	if (!err)
		(json ? print_json : print_answer)(&answer, &calls);
	snapshot_answer__exit(&answer);
	return err;
}

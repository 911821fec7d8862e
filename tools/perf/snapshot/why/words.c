// SPDX-License-Identifier: GPL-2.0
/* An answer in words. */
#include <stdarg.h>
#include <strings.h>
#include <linux/string.h>

#include "snapshot/base/units.h"
#include "snapshot/why/words.h"

#define FUNCTIONS_WIDTH	32
#define NAME_WIDTH	72

static const char *const verdict_names[SNAPSHOT_NR_VERDICTS] = {
	[SNAPSHOT_UNKNOWN]	= "unknown",
	[SNAPSHOT_RUNNING]	= "running",
	[SNAPSHOT_PREEMPTED]	= "preempted",
	[SNAPSHOT_THROTTLED]	= "throttled",
	[SNAPSHOT_DISK]		= "disk",
	[SNAPSHOT_FAULT]	= "fault",
	[SNAPSHOT_TIMER]	= "timer",
	[SNAPSHOT_NETWORK]	= "network",
	[SNAPSHOT_HALTED]	= "stopped",
};

static const char *const gap_texts[SNAPSHOT_NR_GAPS] = {
	[SNAPSHOT_GAP_UNSEEN] =
		"the file does not say what the thread did",
	[SNAPSHOT_GAP_WAKER] =
		"the file does not say what woke the thread",
	[SNAPSHOT_GAP_OPEN] =
		"the thread was still waiting, so nothing had woken it yet",
	[SNAPSHOT_GAP_INTERRUPT] =
		"an interrupt of no known kind woke the thread",
	[SNAPSHOT_GAP_OUTSIDE] =
		"a thread outside the recorder's pid namespace woke the thread",
	[SNAPSHOT_GAP_POLLED] =
		"the thread timed out on a lock again and again, and nothing woke it",
	[SNAPSHOT_GAP_STOLEN] =
		"nothing ran on the thread's CPU: a hypervisor had it, or interrupts were off",
	[SNAPSHOT_GAP_DEEP] =
		"the chain of wakers is too long to follow",
	[SNAPSHOT_GAP_ROAMS] =
		"the thread had put this request or goroutine aside, and the kernel cannot see what that waited for",
	[SNAPSHOT_GAP_NO_STALL] =
		"no thread was held up for 20ms or more",
	[SNAPSHOT_GAP_NOT_LATE] =
		"the trigger's thread was not held up in the second before; --time looks at the others",
	[SNAPSHOT_GAP_QUOTAS] =
		"the file does not say which cgroups were throttled",
	[SNAPSHOT_GAP_STACKS] =
		"the waits have no stacks, so only the kind of interrupt tells what they were for",
};

const char *snapshot_verdict__name(enum snapshot_verdict verdict)
{
	return verdict_names[verdict];
}

const char *snapshot_gap__what(enum snapshot_gap gap)
{
	return gap_texts[gap];
}

const char *snapshot_gap__flag(const struct snapshot_answer *answer, enum snapshot_gap gap)
{
	const struct snapshot_profile *profile = answer->model.profile;
	const bool lacked = gap == SNAPSHOT_GAP_UNSEEN || gap == SNAPSHOT_GAP_WAKER ||
			    gap == SNAPSHOT_GAP_STACKS || gap == SNAPSHOT_GAP_QUOTAS;

	if (lacked && (!profile || !profile->gate))
		return profile ? "--snapshot-stalls, as root" : "-S --snapshot-stalls";
	if (lacked && gap != SNAPSHOT_GAP_QUOTAS)
		return "--snapshot-window 10s";
	if (gap == SNAPSHOT_GAP_OPEN && answer->model.input.info.incident.threshold)
		return profile ? "--snapshot-after 30s" : "--snapshot-stalls";
	return gap == SNAPSHOT_GAP_NO_STALL ? "--snapshot-on" : NULL;
}

static void __printf(2, 3) say(struct snapshot_words *words, const char *format, ...)
{
	const size_t len = strlen(words->s);
	va_list args;

	va_start(args, format);
	vsnprintf(words->s + len, sizeof(words->s) - len, format, args);
	va_end(args);
}

struct snapshot_words snapshot_life__words(const struct snapshot_life *life)
{
	struct snapshot_words words = { };

	say(&words, "%s (%u)", *life->comm ? life->comm : "a thread", life->tid);
	return words;
}

/* The innermost landmark; or if it was not waiting, the very function. */
static const char *kernel_frame(const struct snapshot_named_stack *stack)
{
	for (unsigned int i = 0; i < stack->nr_kernel; i++) {
		const u32 mark = snapshot_landmark__mark(stack->names[i]);

		if (mark & (SNAPSHOT_MARK_IRQ | SNAPSHOT_MARK_CHORE))
			return NULL;
		if (mark)
			return stack->names[i];
	}
	for (unsigned int i = 0; i < stack->nr_kernel; i++) {
		if (!strstr(stack->names[i], "schedule"))
			return stack->names[i];
	}
	return NULL;
}

struct snapshot_words snapshot_named_stack__words(const struct snapshot_named_stack *stack,
						  bool kernel, size_t width)
{
	struct snapshot_words words = { };
	const char *last;

	if (!stack)
		return words;

	last = kernel || stack->nr == stack->nr_kernel ? kernel_frame(stack) : NULL;
	say(&words, "%s", last ?: "");
	for (unsigned int i = stack->nr_kernel; i < stack->nr && strlen(words.s) < width; i++) {
		const char *name = stack->names[i];

		/* Where there is little room, it is for names. */
		if ((last && !strcmp(name, last)) || (!kernel && *name == '['))
			continue;

		say(&words, "%s%.*s%s", last ? " < " : "", NAME_WIDTH, name,
		    strlen(name) > NAME_WIDTH ? "..." : "");
		last = name;
	}
	if (!last && stack->nr > stack->nr_kernel)
		say(&words, "%s", stack->names[stack->nr_kernel]);
	return words;
}

u64 snapshot_link__lock(const struct snapshot_answer *answer, const struct snapshot_link *link)
{
	const struct snapshot_sighting *own;

	if (!link->blame || !link->blame->longest.waiting ||
	    (link->blame->finding.verdict && !link->blame->finding.other))
		return 0;

	own = snapshot_model__sighting(&answer->model, link->blame->longest.own);
	return own->marks & SNAPSHOT_MARK_FUTEX ? own->lock : 0;
}

const char *snapshot_link__state(const struct snapshot_answer *answer,
				 const struct snapshot_link *link)
{
	const struct snapshot_blame *blame = link->blame;
	const enum snapshot_verdict verdict = blame ? blame->finding.verdict : SNAPSHOT_RUNNING;

	if (!blame && answer->verdict == SNAPSHOT_HALTED)
		return "unseen";
	if (verdict == SNAPSHOT_RUNNING)
		return "running";
	if (verdict == SNAPSHOT_PREEMPTED || verdict == SNAPSHOT_THROTTLED)
		return "runnable";
	if (blame->longest.waiting)
		return "waiting";
	return verdict == SNAPSHOT_FAULT ? "running" : "unseen";
}

static void say_wait(struct snapshot_words *words, const struct snapshot_answer *answer,
		     const struct snapshot_link *link)
{
	const u64 lock = snapshot_link__lock(answer, link);

	if (!link->blame->longest.waiting)
		say(words, link->blame->finding.other ? "had yet to be started" : "was not seen");
	else
		say(words, link->blame->longest.open ? "was still waiting" : "waited");
	if (lock)
		say(words, " on futex %#llx", (unsigned long long)lock);
	if (link->blame->finding.other)
		say(words, link->blame->longest.waiting ? " for %s" : " by %s",
		    snapshot_life__words(link->blame->finding.other).s);
}

static void say_disk(struct snapshot_words *words, const struct snapshot_answer *answer)
{
	say(words, strchr(answer->device, ':') ? "device %s" : "%s",
	    *answer->device ? answer->device : "a disk");
}

struct snapshot_words snapshot_link__words(const struct snapshot_answer *answer,
					   const struct snapshot_link *link)
{
	struct snapshot_words words = { };

	if (!link->blame) {
		say(&words, answer->verdict == SNAPSHOT_HALTED ? "kept it from running" :
								 "had that CPU");
		return words;
	}

	switch (link->blame->finding.verdict) {
	case SNAPSHOT_RUNNING:
		say(&words, "ran");
		break;
	case SNAPSHOT_PREEMPTED:
		say(&words, "waited for a CPU");
		break;
	case SNAPSHOT_THROTTLED:
		say(&words, "was held back by the CPU quota of %s",
		    *answer->cgroup ? answer->cgroup : "a cgroup");
		break;
	case SNAPSHOT_DISK:
		say(&words, "waited for ");
		say_disk(&words, answer);
		break;
	case SNAPSHOT_FAULT:
		say(&words, "took page faults or reclaimed memory");
		if (*answer->device) {
			say(&words, " from ");
			say_disk(&words, answer);
		}
		break;
	case SNAPSHOT_TIMER:
		say(&words, "slept");
		break;
	case SNAPSHOT_NETWORK:
		say(&words, "waited for the network");
		break;
	case SNAPSHOT_HALTED:
		say(&words, *answer->cgroup ? "was frozen with cgroup %s" : "was stopped%s",
		    answer->cgroup);
		break;
	case SNAPSHOT_UNKNOWN:
	case SNAPSHOT_FOLLOWED:
	default:
		say_wait(&words, answer, link);
	}
	return words;
}

struct snapshot_words snapshot_answer__sentence(const struct snapshot_answer *answer)
{
	const struct snapshot_link *cause = answer->cause, *last;
	const struct snapshot_life *victim = answer->stalls[0].life;
	struct snapshot_words words = { }, functions;
	enum snapshot_gap gap;

	if (!cause) {
		gap = answer->gaps ? ffs(answer->gaps) - 1 : SNAPSHOT_GAP_UNSEEN;
		say(&words, "%s", snapshot_gap__what(gap));
		return words;
	}

	last = &answer->chain[answer->nr_links - 1];
	functions = snapshot_named_stack__words(cause->stack, false, FUNCTIONS_WIDTH);
	say(&words, "%s %s for %s", snapshot_life__words(cause->life).s,
	    snapshot_link__words(answer, cause).s, snapshot_time_text(cause->ns).s);
	if (last != cause)
		say(&words, answer->verdict == SNAPSHOT_HALTED ? " by %s" : " while %s had it",
		    snapshot_life__words(last->life).s);
	else if (*functions.s)
		say(&words, " in %s", functions.s);
	if (answer->sender)
		say(&words, ", until %s sent", snapshot_life__words(answer->sender).s);
	if (cause->life != victim)
		say(&words, ", and held up %s", snapshot_life__words(victim).s);
	if (!answer->verdict)
		say(&words, "; %s", snapshot_gap__what(cause->blame->finding.gap));
	return words;
}

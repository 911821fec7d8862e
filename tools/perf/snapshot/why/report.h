/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The answer to "why did it stall?", as a plain value that outlives its file. The text, the JSON
 * and the timeline print it. Names are as the file has them, so whoever shows these must escape
 * them.
 */
#ifndef __PERF_SNAPSHOT_WHY_REPORT_H
#define __PERF_SNAPSHOT_WHY_REPORT_H

#include "util/strbuf.h"
#include "snapshot/why/last-calls.h"

#define WHY_STALLS_MAX	4
#define WHY_DEPTH_MAX	16
#define WHY_FRAMES_MAX	128

/* No report has more causes, named details or kinds of missing evidence. */
#define WHY_ITEMS_MAX	64

/* A line, which is returned by value so that one printf() can take several. */
struct why_text {
	char s[768];
};

/* Its @tid is 0 for nobody. */
struct why_thread {
	u32 pid, tid;
	char comm[16];
	char cgroup[256];	/* its path, or "" if that is not known */
	char unit[256];		/* the systemd unit or container that this is, or the path; or "" */
};

struct why_stall {
	struct why_thread victim;
	u64 from, to;
	unsigned int nr_repeats;	/* of its like in the second around it, with itself; or 0 */
	u64 repeated;			/* the time that those have lost */
};

/* The innermost first. A frame without a symbol has its file's name in brackets. */
struct why_stack {
	unsigned int nr, nr_kernel;
	char *names[WHY_FRAMES_MAX];
	const char *for_names;	/* how to get the names that its runtime owes; or NULL */
};

struct why_span {
	u64 to, from;
};

/* One thread of the chain. */
struct why_link {
	struct why_thread thread;
	const char *state;	/* as the JSON has it */
	bool ran;		/* it had a CPU, so a profile of it tells more */
	struct why_text text;	/* what it did */
	struct strbuf spans;	/* when that was, as an array of struct why_span in order */
	u64 from;		/* the start of the first of those */
	u64 to;			/* the end of the last */
	u64 ns;			/* how much of the victim's time it accounts for */
	u64 futex;		/* the address that it waited on, or 0 */
	struct why_stack stack;	/* where it was */
	struct why_text where;	/* the frames of that which matter, on one line */
};

/* What was last heard of a CPU. A time is 0 if the file does not have it. */
struct why_cpu {
	int cpu;
	u64 last;			/* its last record */
	u64 switched;			/* its last context switch */
	struct why_thread thread;	/* that it was running, or nobody if it was idle */
};

/* What a verdict on the kernel's own trouble has besides. The chain's one link has the stack. */
struct why_kernel {
	bool present;
	bool fatal;		/* the machine has gone down, and the file ends with that */
	bool unsealed;		/* the kernel has not sealed the recording */
	int cpu;		/* that was in trouble, or -1 */
	char message[256];	/* the line of the kernel's log, or "" */
	char panic[256];	/* the panic's text, or "" */
	char function[128];	/* that is guilty, or "" */
	struct strbuf cpus;	/* struct why_cpu, if @fatal */
};

/**
 * struct why_report - The answer. Strings that it points to are static, but for the frames
 * @kind: of the verdict, or "none" if nothing has stalled
 * @cause: its finer word, which may be the same
 * @text: the verdict in one sentence
 * @share: of the stall that its kind has
 * @inferred: from weaker evidence
 * @culprit: the thread that is to blame
 * @details: what causes can name, such as a device. Each key is there, mostly with no value.
 * @stalls: the one that is explained, which may have no victim; and then others
 * @chain: from the victim to the culprit
 * @shares: of the stall, for every kind
 * @missing: evidence that would have told more, with the options that record it or NULL
 * @nr_details: how many there are
 * @nr_links: likewise
 * @nr_shares: likewise
 * @nr_missing: likewise
 * @to_wall: what to add to a time for the time of day, or 0 if that is not known
 * @looked: the time that the file has
 * @near: that which was asked about, or zeroes
 * @selected: the tids that the query's selectors name, as an array of u32
 * @kernel: see there
 * @calls: of the victim, from a hardware trace
 */
struct why_report {
	const char *kind, *cause;
	struct why_text text;
	double share;
	bool inferred;
	struct why_thread culprit;
	struct why_detail {
		const char *key;
		char text[256];
		struct why_thread thread;
	} details[WHY_ITEMS_MAX];
	struct why_stall stalls[WHY_STALLS_MAX];
	struct why_link chain[WHY_DEPTH_MAX + 2];
	struct why_share {
		const char *kind;
		double share;
	} shares[WHY_ITEMS_MAX];
	struct why_advice {
		const char *what, *options;
	} missing[WHY_ITEMS_MAX];
	unsigned int nr_details, nr_links, nr_shares, nr_missing;
	u64 to_wall;
	struct why_span looked, near;
	struct strbuf selected;
	struct why_kernel kernel;
	struct why_last_calls calls;
};

/* Names threads whose stalls are wanted. */
struct why_selector {
	enum { WHY_BY_PID, WHY_BY_COMM, WHY_BY_CGROUP } kind;
	const char *text;	/* as it was typed */
	u32 pid;
};

/* What is asked. */
struct why_query {
	/* Of the file, which is read more than once; or NULL for perf.data. */
	const char *path;
	bool force;		/* even if it is another user's */
	u32 tid;		/* the victim, or 0 to have it found */
	struct strbuf selectors;	/* an array of those. With none, all threads are wanted. */
	const char *time;	/* as --time takes it, or NULL */
	struct why_span near;	/* the time at or near which the stall is, or zeroes */
	bool with_calls;	/* decode any hardware trace too */
	const char *name;	/* of the file in messages, if that is not @path */
};

/* Read a file, choose a stall and explain it. Returns NULL after an error has been reported. */
struct why_report *why_report__new(const struct why_query *query);
void why_report__delete(struct why_report *report);

/* Append to @text. What does not fit is cut. */
void __printf(2, 3) why_text__add(struct why_text *text, const char *format, ...);

/* "COMM (TID)" */
struct why_text why_thread__text(const struct why_thread *thread);

#endif /* __PERF_SNAPSHOT_WHY_REPORT_H */

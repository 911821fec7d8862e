// SPDX-License-Identifier: GPL-2.0
/* A report as JSON. Its keys are an interface. */
#include <linux/kernel.h>

#include "snapshot/base/json.h"
#include "snapshot/analyze/input.h"
#include "snapshot/cmd/why-print.h"

/* As members of the object that is open. They are all null for nobody. */
static void json_thread(struct snapshot_json *json, const struct why_thread *thread)
{
	if (thread->tid) {
		snapshot_json__u64(json, "pid", thread->pid);
		snapshot_json__u64(json, "tid", thread->tid);
	} else {
		snapshot_json__string(json, "pid", NULL);
		snapshot_json__string(json, "tid", NULL);
	}
	snapshot_json__string(json, "comm", *thread->comm ? thread->comm : NULL);
	snapshot_json__string(json, "unit", *thread->unit ? thread->unit : NULL);
}

/* The verdict's own "cgroup" is that which has a limit, so it has the culprit's only as a unit. */
static void json_cgroup(struct snapshot_json *json, const struct why_thread *thread)
{
	snapshot_json__string(json, "cgroup", *thread->cgroup ? thread->cgroup : NULL);
}

static void json_times(struct snapshot_json *json, const struct why_report *report, u64 from,
		       u64 to)
{
	const bool known = report->to_wall && to;

	snapshot_json__u64(json, "from", from);
	snapshot_json__u64(json, "to", to);
	snapshot_json__string(json, "from_utc",
			      known ? snapshot_utc_text(from + report->to_wall).s : NULL);
	snapshot_json__string(json, "to_utc",
			      known ? snapshot_utc_text(to + report->to_wall).s : NULL);
}

static void json_thread_or_null(struct snapshot_json *json, const char *key,
				const struct why_thread *thread)
{
	if (!thread->tid) {
		snapshot_json__string(json, key, NULL);
		return;
	}

	snapshot_json__open(json, key, '{');
	json_thread(json, thread);
	json_cgroup(json, thread);
	snapshot_json__close(json, '}');
}

static void json_verdict(struct snapshot_json *json, const struct why_report *report)
{
	snapshot_json__open(json, "verdict", '{');
	snapshot_json__string(json, "kind", report->kind);
	snapshot_json__string(json, "cause", report->cause);
	snapshot_json__string(json, "text", report->text.s);
	snapshot_json__share(json, "share", report->share);
	snapshot_json__bool(json, "inferred", report->inferred);
	json_thread(json, &report->culprit);
	for (unsigned int i = 0; i < report->nr_details; i++) {
		const struct why_detail *detail = &report->details[i];

		if (*detail->text)
			snapshot_json__string(json, detail->key, detail->text);
		else
			json_thread_or_null(json, detail->key, &detail->thread);
	}
	snapshot_json__close(json, '}');
}

static void json_link(struct snapshot_json *json, const struct why_report *report,
		      const struct why_link *link)
{
	char address[24];

	scnprintf(address, sizeof(address), "%#llx", (unsigned long long)link->futex);
	snapshot_json__open(json, NULL, '{');
	json_thread(json, &link->thread);
	json_cgroup(json, &link->thread);
	snapshot_json__string(json, "state", link->state);
	snapshot_json__string(json, "text", link->text.s);
	json_times(json, report, link->from, link->to);
	snapshot_json__u64(json, "ns", link->ns);
	snapshot_json__string(json, "lock", link->futex ? address : NULL);
	snapshot_json__open(json, "stack", '[');
	for (unsigned int i = 0; i < link->stack.nr; i++)
		snapshot_json__string(json, NULL, link->stack.names[i]);
	snapshot_json__close(json, ']');
	snapshot_json__close(json, '}');
}

static void json_stall(struct snapshot_json *json, const struct why_report *report,
		       const struct why_stall *stall)
{
	json_thread_or_null(json, "victim", &stall->victim);
	json_times(json, report, stall->from, stall->to);
}

static void json_calls(struct snapshot_json *json, const struct why_last_calls *calls)
{
	snapshot_json__open(json, "calls", '[');
	for (unsigned int i = 0; i < calls->nr; i++) {
		const struct why_call *call = &calls->list[i];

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

void why_report__print_json(const struct why_report *report)
{
	struct snapshot_json document = { .fp = stdout }, *json = &document;
	unsigned int i;

	snapshot_json__open(json, NULL, '{');
	json_verdict(json, report);
	json_stall(json, report, report->stalls);

	snapshot_json__open(json, "chain", '[');
	for (i = 0; i < report->nr_links; i++)
		json_link(json, report, &report->chain[i]);
	snapshot_json__close(json, ']');

	snapshot_json__open(json, "shares", '{');
	for (i = 0; i < report->nr_shares; i++)
		snapshot_json__share(json, report->shares[i].kind, report->shares[i].share);
	snapshot_json__close(json, '}');

	snapshot_json__open(json, "missing", '[');
	for (i = 0; i < report->nr_missing; i++) {
		snapshot_json__open(json, NULL, '{');
		snapshot_json__string(json, "what", report->missing[i].what);
		snapshot_json__string(json, "flag", report->missing[i].options);
		snapshot_json__close(json, '}');
	}
	snapshot_json__close(json, ']');

	snapshot_json__open(json, "others", '[');
	for (i = 1; i < WHY_STALLS_MAX && report->stalls[i].victim.tid; i++) {
		snapshot_json__open(json, NULL, '{');
		json_stall(json, report, &report->stalls[i]);
		snapshot_json__close(json, '}');
	}
	snapshot_json__close(json, ']');
	json_calls(json, &report->calls);
	if (report->kernel.present)
		why_kernel__json(&report->kernel, json);

	snapshot_json__open(json, "looked", '{');
	json_times(json, report, report->looked.from, report->looked.to);
	snapshot_json__close(json, '}');
	snapshot_json__close(json, '}');
}

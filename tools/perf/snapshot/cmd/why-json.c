// SPDX-License-Identifier: GPL-2.0
/* A report as JSON. Its keys are an interface. */
#include <linux/kernel.h>

#include "snapshot/base/json.h"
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
	snapshot_json__close(json, '}');
}

static void json_verdict(struct snapshot_json *json, const struct why_report *report)
{
	snapshot_json__open(json, "verdict", '{');
	snapshot_json__string(json, "kind", report->cause);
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

static void json_link(struct snapshot_json *json, const struct why_link *link)
{
	char address[24];

	scnprintf(address, sizeof(address), "%#llx", (unsigned long long)link->futex);
	snapshot_json__open(json, NULL, '{');
	json_thread(json, &link->thread);
	snapshot_json__string(json, "state", link->state);
	snapshot_json__string(json, "text", link->text.s);
	snapshot_json__u64(json, "from", link->from);
	snapshot_json__u64(json, "to", link->to);
	snapshot_json__u64(json, "ns", link->ns);
	snapshot_json__string(json, "lock", link->futex ? address : NULL);
	snapshot_json__open(json, "stack", '[');
	for (unsigned int i = 0; i < link->stack.nr; i++)
		snapshot_json__string(json, NULL, link->stack.names[i]);
	snapshot_json__close(json, ']');
	snapshot_json__close(json, '}');
}

static void json_stall(struct snapshot_json *json, const struct why_stall *stall)
{
	json_thread_or_null(json, "victim", &stall->victim);
	snapshot_json__u64(json, "from", stall->from);
	snapshot_json__u64(json, "to", stall->to);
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
	json_stall(json, report->stalls);

	snapshot_json__open(json, "chain", '[');
	for (i = 0; i < report->nr_links; i++)
		json_link(json, &report->chain[i]);
	snapshot_json__close(json, ']');

	snapshot_json__open(json, "shares", '{');
	for (i = 0; i < report->nr_shares; i++)
		snapshot_json__share(json, report->shares[i].cause, report->shares[i].share);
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
		json_stall(json, &report->stalls[i]);
		snapshot_json__close(json, '}');
	}
	snapshot_json__close(json, ']');
	json_calls(json, &report->calls);
	snapshot_json__close(json, '}');
}

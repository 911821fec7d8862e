// SPDX-License-Identifier: GPL-2.0
/*
 * Nagle's algorithm held a small write back until the one before it was acknowledged, and the
 * receiver had put that ACK off. So TCP's timer ends the wait, and no thread does.
 */
#include "snapshot/why/peers.h"

/* The kernel puts an ACK off by 40 to 200 ms. */
#define DELAY_MIN_NS	(20 * NSEC_PER_MSEC)
#define DELAY_MAX_NS	(260 * NSEC_PER_MSEC)

/* From the timer to the waking, with the ACK and the data in between. */
#define ANSWER_NS	NSEC_PER_MSEC

/* The recorder asks only for those of tcp_delack_timer(). */
static const struct model_tracepoint tracepoints[] = {
	{ "timer:timer_expire_entry", .fields = { "function" } },
	{ }
};

static bool claim_wait(const struct why_wait *wait, struct why_finding *finding __maybe_unused)
{
	const u64 ns = wait->interval->to - wait->interval->from, time = wait->waker->time;
	const struct model_hit *hit;

	if (ns < DELAY_MIN_NS || ns > DELAY_MAX_NS || wait->interval->waiting < 1 ||
	    !wait->model->profile || !why_peers__is_local(wait->model, wait->interval) ||
	    why_peers__sender(wait->model, wait->interval))
		return false;

	snapshot_array__for_each_after(model__hits(wait->model, tracepoints), hit,
				       time - min_t(u64, time, ANSWER_NS)) {
		if (hit->time > time)
			break;
		if (hit->cpu == wait->waker->cpu)
			return true;
	}
	return false;
}

static void describe(struct why_description *description)
{
	const struct snapshot_socket *socket = why_peers__socket(description->model,
								 description->thread,
								 description->longest);

	why_text__add(&description->action, "waited for TCP's delayed ACK");
	why_text__add(&description->afterword, ", as %s wrote in pieces without TCP_NODELAY",
		      socket ? why_peers__name(description, socket).s : "its peer");
}

const struct why_cause why_cause_delayed_ack = {
	.name		= "delayed-ack",
	.kind		= "network",
	.flags		= WHY_AWAITS_PEER | WHY_NEVER_IDLE,
	.tracepoints	= tracepoints,
	.details	= (const char *const []){ "peer", NULL },
	.claim_wait	= claim_wait,
	.describe	= describe,
};

// SPDX-License-Identifier: GPL-2.0
/* The thread waited for a packet. */
#include "snapshot/why/cause.h"

static const char *const sockets[] = {
	"sk_wait_data", "sk_stream_wait_memory", "inet_stream_connect", NULL
};

static const char *const receivers[] = {
	"net_rx_action", "napi_poll", "tcp_v4_rcv", "tcp_v6_rcv", NULL
};

static bool claim_wait(const struct why_wait *wait, struct why_finding *finding)
{
	if (wait->own_matches || wait->waker_matches)
		return true;

	/* Most soft interrupts that end a sleep bring a packet. A disk has had its turn before. */
	finding->missing = &why_missing_stacks;
	return wait->by_bare_irq && wait->is_sleep && !wait->waker->in_hardirq;
}

static void describe(struct why_description *description)
{
	const struct model_sample *waker = model__sample(description->model,
							 description->longest->waker);
	const struct why_thread sender = why_thread__of(waker->thread);

	why_text__add(&description->action, "waited for the network");

	/* A packet for this machine is delivered by its sender. */
	if (!waker->thread || !waker->kernel || !waker->kernel->raised_here)
		return;

	why_description__detail(description, "sender")->thread = sender;
	why_text__add(&description->afterword, ", until %s sent", why_thread__text(sender).s);
}

const struct why_cause why_cause_network = {
	.name		= "network",
	.flags		= WHY_AWAITS_PEER,
	.own		= sockets,
	.waker		= receivers,
	.details	= (const char *const []){ "sender", NULL },
	.claim_wait	= claim_wait,
	.describe	= describe,
};

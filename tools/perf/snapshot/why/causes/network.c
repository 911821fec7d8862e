// SPDX-License-Identifier: GPL-2.0
/* The thread waited for a packet. If its sender is on this machine, the chain goes on there. */
#include "snapshot/model/inspection.h"
#include "snapshot/why/peers.h"

static const char *const sockets[] = {
	"sk_wait_data", "sk_stream_wait_memory", "inet_stream_connect", NULL
};

/* An inspection knows which process has the other end. Else the wakings before have to tell. */
static bool claim_open_wait(const struct why_wait *wait, struct why_finding *finding)
{
	const struct snapshot_blocker *blocker = model__blocker(wait->thread, wait->interval);
	const bool is_socket = blocker && blocker->kind == SNAPSHOT_BLOCKER_SOCKET;

	finding->other = why_peers__awaited(wait->why, wait->thread, wait->interval);
	if (finding->other && !(is_socket && blocker->holder))
		finding->missing = &why_missing_end;
	return finding->other || (is_socket && blocker->socket.port) || wait->own_matches;
}

static bool claim_wait(const struct why_wait *wait, struct why_finding *finding)
{
	if (wait->interval->open)
		return claim_open_wait(wait, finding);

	if (wait->own_matches || wait->waker_matches) {
		finding->other =
			wait->waker_matches ? why_peers__sender(wait->model, wait->interval) : NULL;
		return true;
	}

	/* Most soft interrupts that end a sleep bring a packet. A disk has had its turn before. */
	finding->missing = &why_missing_stacks;
	return wait->by_bare_irq && wait->is_sleep && !wait->waker->in_hardirq;
}

/* Of several hops, the first counts. */
static void note_sender(struct why_description *description, const struct model_thread *sender)
{
	struct why_detail *detail = why_description__detail(description, "sender");

	if (!detail->thread.tid)
		detail->thread = why_thread__of(description->model, sender);
}

static void describe(struct why_description *description)
{
	const struct model_interval *wait = description->longest;
	const struct model_thread *sender = why_peers__sender(description->model, wait);
	const struct snapshot_socket *socket = why_peers__socket(description->model,
								 description->thread, wait);

	why_text__add(&description->action, "waited for the network");
	if (sender) {
		note_sender(description, sender);
		why_text__add(&description->afterword, ", until %s sent", why__name(sender).s);
	}
	if (!socket || !socket->port)
		return;

	why_text__add(&description->afterword, ", on its connection with %s",
		      why_peers__name(description, socket).s);
}

static void describe_edge(struct why_description *description)
{
	const struct snapshot_socket *socket = why_peers__socket(description->model,
								 description->thread,
								 description->longest);

	note_sender(description, description->other);
	why_text__add(&description->action, "%s on a socket for %s",
		      description->longest->open ? "was still waiting" : "waited",
		      why__name(description->other).s);
	if (socket && socket->port)
		why_text__add(&description->action, " at %s",
			      why_peers__name(description, socket).s);
}

const struct why_cause why_cause_network = {
	.name		= "network",
	.flags		= WHY_AWAITS_PEER,
	.own		= sockets,
	.waker		= why_packet_functions,
	.details	= (const char *const []){ "sender", "peer", NULL },
	.claim_wait	= claim_wait,
	.describe	= describe,
	.describe_edge	= describe_edge,
};

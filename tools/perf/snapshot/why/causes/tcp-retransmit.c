// SPDX-License-Identifier: GPL-2.0
/* The thread waited until TCP sent something again. For a SYN, a full accept queue may be why. */
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "snapshot/model/inspection.h"
#include "snapshot/why/peers.h"
#include "snapshot/why/waits.h"

/* On this machine, a packet that is sent again is answered at once. */
#define LOCAL_NS	(500 * NSEC_PER_USEC)

enum { SOURCE, DESTINATION, STATE };

static const struct model_tracepoint tracepoints[] = {
	{ "tcp:tcp_retransmit_skb", { "sport", "dport", "state" }, .bytes = "daddr_v6" },
	{ }
};

/* If both ends are on this machine, it may be either that sends again. */
static bool is_about(const struct model_hit *hit, const struct snapshot_socket *socket)
{
	const u16 source = hit->values[SOURCE], destination = hit->values[DESTINATION];

	return (source == socket->local_port && destination == socket->port) ||
	       (source == socket->port && destination == socket->local_port);
}

/* The last, if most of the wait was before it. */
static const struct model_hit *find_retransmit(const struct model *model,
					       const struct model_thread *thread,
					       const struct model_interval *wait)
{
	const struct model_sample *waker = model__sample(model, wait->waker);
	const struct snapshot_socket *socket;
	const struct model_hit *hit, *last = NULL;

	if (!model__hits(model, tracepoints)->len ||
	    (!wait->open && !model_sample__is_in(waker, why_packet_functions)))
		return NULL;

	socket = why_peers__socket(model, thread, wait);
	snapshot_array__for_each_after(model__hits(model, tracepoints), hit, wait->from) {
		if (hit->time > wait->to)
			break;
		if (socket ? is_about(hit, socket) :
			     hit->cpu == waker->cpu && hit->time + LOCAL_NS > waker->time)
			last = hit;
	}

	/* TCP doubles its pauses, so the last of a wait that goes on is at least a third in. */
	if (last && last->time - wait->from < (wait->to - wait->from) / (wait->open ? 4 : 2))
		return NULL;
	return last;
}

static bool claim_wait(const struct why_wait *wait, struct why_finding *finding __maybe_unused)
{
	const struct model_hit *hit = find_retransmit(wait->model, wait->thread, wait->interval);
	const enum why_syscall call = why_waits__call(wait->model, wait->interval);
	const u64 ns = wait->interval->to - wait->interval->from;

	if (!hit || call == WHY_CALL_ACCEPT)
		return false;

	/*
	 * A server may have been idle for long before a request was lost. A first pause is short.
	 */
	return ns < NSEC_PER_SEC || hit->values[STATE] == TCP_SYN_SENT ||
	       (call != WHY_CALL_EVENT_LOOP &&
		why_peers__role(wait->model, wait->thread, wait->interval) != WHY_SERVER);
}

/* The process whose accept queue has dropped the SYN, or NULL. */
static struct model_thread *find_listener(const struct why_description *description,
					  const struct snapshot_socket *socket)
{
	const struct snapshot_listener *listener = NULL;

	if (!why_peers__is_loopback(socket) &&
	    !why_peers__is_local(description->model, description->longest))
		return NULL;

	model__is_service_port(description->model, socket->port, &listener);
	if (!listener || !listener->overflowed)
		return NULL;
	return snapshot_id_map__find(&description->model->by_tid, listener->pid);
}

static void describe(struct why_description *description)
{
	const struct model *model = description->model;
	const struct model_interval *wait = description->longest;
	const struct model_hit *hit = find_retransmit(model, description->thread, wait);
	const struct snapshot_socket *known = why_peers__socket(model, description->thread, wait);
	struct snapshot_socket socket = { .port = hit ? hit->values[DESTINATION] : 0 };
	struct why_text peer;

	if (hit)
		memcpy(socket.address, model_hit__bytes(model, hit), sizeof(socket.address));
	peer = why_peers__name(description, known ?: &socket);
	if (!hit || hit->values[STATE] != TCP_SYN_SENT) {
		why_text__add(&description->action, "waited for a TCP retransmission");
		why_text__add(&description->afterword, ", on its connection with %s", peer.s);
		return;
	}

	why_text__add(&description->action, "waited to connect to %s", peer.s);
	why_text__add(&description->afterword, ", so that TCP had to retransmit the SYN");
	description->culprit.thread = find_listener(description, &socket);
	if (!description->culprit.thread)
		return;

	description->cause = "accept-queue";
	description->culprit.action = "did not accept its connections";
	why_text__add(&description->culprit.clause, " while the accept queue of %s was full",
		      why__name(description->culprit.thread).s);
}

const struct why_cause why_cause_tcp_retransmit = {
	.name		= "tcp-retransmit",
	.kind		= "network",
	.flags		= WHY_AWAITS_PEER | WHY_NEVER_IDLE,
	.tracepoints	= tracepoints,
	.details	= (const char *const []){ "peer", NULL },
	.claim_wait	= claim_wait,
	.describe	= describe,
};

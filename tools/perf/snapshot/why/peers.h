/* SPDX-License-Identifier: GPL-2.0 */
/* Who is at the other end of the socket that a thread waits on. */
#ifndef __PERF_SNAPSHOT_WHY_PEERS_H
#define __PERF_SNAPSHOT_WHY_PEERS_H

#include "snapshot/why/cause.h"

/*
 * A client waits for an answer, and a server for the next request. Nothing else tells them apart.
 */
enum why_role {
	WHY_NO_ROLE,
	WHY_CLIENT,
	WHY_SERVER,
};

extern const struct model_tracepoint why_peers_tracepoint;
extern const char *const why_packet_functions[];

/* Whether a packet has ended @wait, or something that was sent on a Unix socket. */
bool why_peers__ended(const struct model *model, const struct model_interval *wait);

/* Whether that was a packet from this machine, be it through a virtual device. */
bool why_peers__is_local(const struct model *model, const struct model_interval *wait);

/* The thread that had sent it, or NULL. */
struct model_thread *why_peers__sender(const struct model *model,
				       const struct model_interval *wait);

/* The Internet socket that @wait was on, or NULL. */
const struct snapshot_socket *why_peers__socket(const struct model *model,
						const struct model_thread *thread,
						const struct model_interval *wait);

/* What @thread was on that socket. */
enum why_role why_peers__role(const struct model *model, const struct model_thread *thread,
			      const struct model_interval *wait);

bool why_peers__is_loopback(const struct snapshot_socket *socket);

/* The last few waits like @wait that one program has ended. It is all zeroes if several have. */
struct why_answers {
	struct model_thread *sender;	/* of the last */
	unsigned int nr;
	u64 longest;
};

struct why_answers why_peers__last_answers(const struct model *model,
					   const struct model_thread *thread,
					   const struct model_interval *wait);

/* The thread whose answer a wait that has not ended is most likely for, or NULL. */
struct model_thread *why_peers__awaited(struct why *why, const struct model_thread *thread,
					const struct model_interval *wait);

/* Whether the file shows that @thread had sent to nobody asleep just before @time. */
bool why_peers__was_silent(struct why *why, const struct model_thread *thread, u64 time);

/* Whether the sender that has ended @wait was asleep until @thread asked it, as that began. */
bool why_peers__asked_anew(const struct model *model, const struct model_thread *thread,
			   const struct model_interval *wait);

/* "ADDRESS:PORT". This also makes it the verdict's detail "peer". */
struct why_text why_peers__name(struct why_description *description,
				const struct snapshot_socket *socket);

#endif /* __PERF_SNAPSHOT_WHY_PEERS_H */

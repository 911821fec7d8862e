// SPDX-License-Identifier: GPL-2.0
/* A packet for this machine is delivered by its sender, so the waker's stack says who that is. */
#include <arpa/inet.h>
#include <linux/string.h>

#include "snapshot/model/inspection.h"
#include "snapshot/why/peers.h"
#include "snapshot/why/waits.h"

/* From the waker's sample to that of its socket. */
#define SOCKET_NS	(300 * NSEC_PER_USEC)

/* From a question to the start of the wait for its answer. */
#define ASKING_NS	(5 * NSEC_PER_MSEC)

/* So many of a thread's last waits say who usually answers it. */
#define ANSWERS_MAX	16
#define INTERVALS_MAX	1024

const struct model_tracepoint why_peers_tracepoint = { SNAPSHOT_SOCKET_EVENT, .bytes = "" };

const char *const why_packet_functions[] = {
	"net_rx_action", "napi_poll", "tcp_v4_rcv", "tcp_v6_rcv", "tcp_rcv_established", NULL
};

static const char *const unix_senders[] = {
	"unix_stream_sendmsg", "unix_dgram_sendmsg", "unix_stream_connect", "unix_release_sock",
	"unix_shutdown", NULL
};

/* The loopback and veth devices have no interrupt, and use the CPU's own queue. */
static const char *const local_queues[] = { "process_backlog", NULL };

/* One thread wakes another. */
struct waking {
	u64 time;
	struct model_thread *woken;
	bool by_other_means;	/* its stack shows that this was not through a socket */
};

bool why_peers__ended(const struct model *model, const struct model_interval *wait)
{
	const struct model_sample *waker = model__sample(model, wait->waker);

	return model_sample__is_in(waker, why_packet_functions) ||
	       model_sample__is_in(waker, unix_senders);
}

bool why_peers__is_local(const struct model *model, const struct model_interval *wait)
{
	return model_sample__is_in(model__sample(model, wait->waker), local_queues);
}

struct model_thread *why_peers__sender(const struct model *model, const struct model_interval *wait)
{
	const struct model_sample *waker = model__sample(model, wait->waker);

	if (!waker->thread || !waker->thread->user)
		return NULL;
	if (why_peers__is_local(model, wait) && waker->kernel->raised_here)
		return waker->thread;
	return model_sample__is_in(waker, unix_senders) ? waker->thread : NULL;
}

/* A waking with no socket, as by UDP or of a second listener, must not get the next one's. */
static bool is_next_on_cpu(const struct model *model, const struct model_sample *waker, u64 time)
{
	const struct model_sample *end = snapshot_array__end(&model->samples);

	for (const struct model_sample *each = waker + 1; each < end && each->time < time; each++) {
		if (each->cpu == waker->cpu && each->time > waker->time)
			return false;
	}
	return true;
}

const struct snapshot_socket *why_peers__socket(const struct model *model,
						const struct model_thread *thread,
						const struct model_interval *wait)
{
	const struct model_sample *waker = model__sample(model, wait->waker);
	const struct snapshot_blocker *blocker = model__blocker(thread, wait);
	const struct model_hit *hit;

	if (model_sample__is_in(waker, why_packet_functions)) {
		snapshot_array__for_each_after(model__hits(model, &why_peers_tracepoint), hit,
					       waker->time - 1) {
			if (hit->time > waker->time + SOCKET_NS)
				break;
			if (hit->cpu == waker->cpu && is_next_on_cpu(model, waker, hit->time))
				return model_hit__bytes(model, hit);
		}
	}
	return blocker && blocker->socket.port ? &blocker->socket : NULL;
}

static enum why_role role_towards(const struct model_thread *thread,
				  const struct model_thread *peer)
{
	if (!peer || peer->serves == thread->serves)
		return WHY_NO_ROLE;
	return peer->serves ? WHY_CLIENT : WHY_SERVER;
}

enum why_role why_peers__role(const struct model *model, const struct model_thread *thread,
			      const struct model_interval *wait)
{
	const struct snapshot_socket *socket = why_peers__socket(model, thread, wait);
	const struct snapshot_blocker *blocker = model__blocker(thread, wait);

	/* A UDP server has no connection, and a file with no inspection no list of the servers. */
	if (socket && (!socket->port || model__is_service_port(model, socket->local_port, NULL)))
		return WHY_SERVER;
	if (blocker && blocker->accepted)
		return WHY_SERVER;
	if (socket && thread->cgroups)
		return WHY_CLIENT;
	if (blocker && blocker->kind == SNAPSHOT_BLOCKER_SOCKET && blocker->holder)
		return role_towards(thread, snapshot_id_map__find(&model->by_tid, blocker->holder));
	return role_towards(thread, why_peers__sender(model, wait));
}

static struct strbuf *wakings_of(struct why *why, const struct model_thread *thread)
{
	return why__notes(why, wakings_of, (long)thread, NULL);
}

static void list_wakings(struct why *why)
{
	struct model *model = why__model(why);
	const struct model_interval *wait;
	struct model_thread *thread;
	bool is_new;

	why__notes(why, list_wakings, 0, &is_new);
	if (!is_new)
		return;

	list_for_each_entry(thread, &model->threads, node) {
		snapshot_array__for_each(&thread->intervals, wait) {
			const struct model_sample *waker = model__sample(model, wait->waker);
			const struct waking waking = {
				wait->to, thread,
				model_sample__is_named(waker) && !why_peers__ended(model, wait),
			};

			if (wait->waiting == 1 && waker->thread && !waker->in_hardirq)
				model__add(model, wakings_of(why, waker->thread), &waking,
					   sizeof(waking));
		}
	}
	list_for_each_entry(thread, &model->threads, node)
		snapshot_array__sort(wakings_of(why, thread), sizeof(struct waking));
}

/* The last thread that @thread may have woken through a socket just before @time, or NULL. */
static struct model_thread *last_woken(struct why *why, const struct model_thread *thread, u64 time)
{
	const struct strbuf *wakings;
	const struct waking *after;

	list_wakings(why);
	wakings = wakings_of(why, thread);
	after = snapshot_array__after(wakings, sizeof(*after), time);
	while ((const char *)after > wakings->buf && (--after)->time + ASKING_NS >= time) {
		if (!after->by_other_means)
			return after->woken;
	}
	return NULL;
}

/* The time that it spent waiting for a CPU in between does not count. */
static u64 asked_until(const struct model_thread *thread, u64 time)
{
	const struct model_interval *last = model_thread__at(thread, time - 1);

	if (last && (const char *)last > thread->intervals.buf && last[-1].preempted &&
	    last->from + ASKING_NS > time)
		return last[-1].from;
	return time;
}

bool why_peers__was_silent(struct why *why, const struct model_thread *thread, u64 time)
{
	const struct model *model = why__model(why);

	return model->all_switches && model->has_wakings &&
	       !model__last_hole(model, time - min_t(u64, time, ASKING_NS), time) &&
	       !last_woken(why, thread, time) &&
	       !last_woken(why, thread, asked_until(thread, time));
}

bool why_peers__asked_anew(const struct model *model, const struct model_thread *thread,
			   const struct model_interval *wait)
{
	const struct model_thread *sender = why_peers__sender(model, wait);
	const struct model_interval *idle = sender ? model_thread__at(sender, wait->from) : NULL;

	/* Back from where it was at the time, to its last sleep. */
	while (idle && !idle->waiting && idle->to + ASKING_NS > wait->from &&
	       (const char *)idle > sender->intervals.buf)
		idle--;
	return idle && idle->waiting == 1 && idle->to + ASKING_NS > wait->from &&
	       idle->to < wait->to && why_peers__sender(model, idle) == thread;
}

/* A short wait has no stacks, so any server that ends one is taken to have sent something. */
static struct model_thread *likely_sender(const struct model *model,
					  const struct model_thread *thread,
					  const struct model_interval *wait)
{
	const struct model_sample *waker = model__sample(model, wait->waker);

	if (waker->kernel || !waker->thread || waker->in_hardirq)
		return why_peers__sender(model, wait);
	return waker->thread->serves && waker->thread->pid != thread->pid ? waker->thread : NULL;
}

struct why_answers why_peers__last_answers(const struct model *model,
					   const struct model_thread *thread,
					   const struct model_interval *wait)
{
	const struct model_interval *first = (const void *)thread->intervals.buf;
	const struct model_interval *last = model_thread__at(thread, wait->from), *each = last;
	const u64 place = model__sample(model, wait->own)->place;
	struct why_answers answers = { };
	struct model_thread *sender;

	while (each && each-- > first && answers.nr < ANSWERS_MAX && last - each < INTERVALS_MAX) {
		sender = likely_sender(model, thread, each);
		if (!sender || (each->own && model__sample(model, each->own)->place != place))
			continue;
		if (answers.sender && strcmp(answers.sender->process->comm, sender->process->comm))
			return (struct why_answers){ };

		answers.sender = answers.sender ?: sender;
		answers.longest =
			max_t(u64, answers.longest, each->waiting < 1 ? 0 : each->to - each->from);
		answers.nr++;
	}
	return answers;
}

bool why_peers__is_loopback(const struct snapshot_socket *socket)
{
	struct in6_addr address;

	memcpy(&address, socket->address, sizeof(address));
	return IN6_IS_ADDR_LOOPBACK(&address) ||
	       (IN6_IS_ADDR_V4MAPPED(&address) && socket->address[12] == IN_LOOPBACKNET);
}

/* A connection that is yet to be accepted is in no process, and is its listener's. */
static struct model_thread *holder_of(const struct model *model,
				      const struct snapshot_blocker *blocker)
{
	const struct snapshot_listener *listener = NULL;

	if (!blocker->holder && why_peers__is_loopback(&blocker->socket))
		model__is_service_port(model, blocker->socket.port, &listener);
	return snapshot_id_map__find(&model->by_tid, listener ? listener->pid : blocker->holder);
}

struct model_thread *why_peers__awaited(struct why *why, const struct model_thread *thread,
					const struct model_interval *wait)
{
	const struct snapshot_blocker *blocker = model__blocker(thread, wait);
	const struct model *model = why__model(why);
	const enum why_syscall call = why_waits__call(model, wait);
	struct model_thread *asked, *usual, *holder;

	if (!wait->open || (call != WHY_CALL_SOCKET && call != WHY_CALL_POLL &&
			    call != WHY_CALL_EVENT_LOOP && call != WHY_CALL_FULL))
		return NULL;

	asked = last_woken(why, thread, wait->from) ?:
		last_woken(why, thread, asked_until(thread, wait->from));
	usual = why_peers__last_answers(model, thread, wait).sender;
	if (blocker && blocker->kind == SNAPSHOT_BLOCKER_SOCKET) {
		holder = holder_of(model, blocker);

		/* A pair of sockets within one process is how it wakes itself. */
		if (holder && holder->pid == thread->pid && !blocker->socket.port)
			return NULL;
		if (asked && (holder ? asked->pid == holder->pid : asked->serves))
			return asked;
		return usual && (!holder || usual->pid == holder->pid) ? usual : holder;
	}

	/* A server's last answer has woken its client, for which it does not wait. */
	if (asked && asked->serves && asked->pid != thread->pid)
		return asked;
	return role_towards(thread, usual) == WHY_CLIENT ? usual : NULL;
}

struct why_text why_peers__name(struct why_description *description,
				const struct snapshot_socket *socket)
{
	struct why_detail *detail = why_description__detail(description, "peer");
	char address[INET6_ADDRSTRLEN];
	struct why_text text = { };
	struct in6_addr peer;

	memcpy(&peer, socket->address, sizeof(peer));
	if (IN6_IS_ADDR_V4MAPPED(&peer))
		why_text__add(&text, "%s:%u", inet_ntop(AF_INET, socket->address + 12, address,
							sizeof(address)), socket->port);
	else if (IN6_IS_ADDR_UNSPECIFIED(&peer))
		why_text__add(&text, "port %u", socket->port);
	else
		why_text__add(&text, "[%s]:%u",
			      inet_ntop(AF_INET6, &peer, address, sizeof(address)), socket->port);
	strlcpy(detail->text, text.s, sizeof(detail->text));
	return text;
}

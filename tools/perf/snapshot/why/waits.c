// SPDX-License-Identifier: GPL-2.0
/*
 * A pool's worker and a query that waits for a row sit in the same call. So where the call does not
 * tell, the thread's habits do: it is idle where it and its like spend their time.
 */
#include "snapshot/base/function-list.h"
#include "snapshot/why/habits.h"
#include "snapshot/why/locks.h"
#include "snapshot/why/peers.h"
#include "snapshot/why/waits.h"

/* The first that matches counts. */
static const struct {
	enum why_syscall call;
	const char *const *functions;
} calls[] = {
	{ WHY_CALL_FUTEX, why_futex_functions },
	{ WHY_CALL_EVENT_LOOP, SNAPSHOT_FUNCTIONS("ep_poll", "do_epoll_wait", "io_cqring_wait") },
	{ WHY_CALL_SLEEP, SNAPSHOT_FUNCTIONS("do_nanosleep", "hrtimer_nanosleep") },
	{ WHY_CALL_POLL, SNAPSHOT_FUNCTIONS("do_sys_poll", "do_select", "core_sys_select") },
	{ WHY_CALL_CHILD, SNAPSHOT_FUNCTIONS("do_wait") },
	{ WHY_CALL_ACCEPT, SNAPSHOT_FUNCTIONS("inet_csk_accept", "unix_accept") },
	{
		WHY_CALL_FULL,
		SNAPSHOT_FUNCTIONS("pipe_write", "anon_pipe_write", "pipe_wait_writable",
				   "sk_stream_wait_memory", "sock_alloc_send_pskb",
				   "unix_wait_for_peer", "n_tty_write"),
	},
	{
		WHY_CALL_SOCKET,
		SNAPSHOT_FUNCTIONS("sk_wait_data", "inet_stream_connect",
				   "unix_stream_read_generic", "unix_stream_data_wait",
				   "skb_wait_for_more_packets"),
	},
	{ WHY_CALL_PIPE, SNAPSHOT_FUNCTIONS("pipe_read", "anon_pipe_read") },
	{ WHY_CALL_INPUT,
	  SNAPSHOT_FUNCTIONS("n_tty_read", "*sys_pause", "sigsuspend", "do_sigtimedwait") },
};

/* A file system whose server is late may leave its callers in a sleep that a signal can end. */
static const char *const file_servers[] = { "request_wait_answer", "rpc_wait_bit_killable", NULL };

enum why_syscall why_waits__call(const struct model *model, const struct model_interval *wait)
{
	const struct model_sample *own = model__sample(model, wait->own);

	for (unsigned int i = 0; own->kernel && i < ARRAY_SIZE(calls); i++) {
		if (model_sample__is_in(own, calls[i].functions))
			return calls[i].call;
	}
	return WHY_CALL_OTHER;
}

static bool is_short(const struct model_interval *wait)
{
	return wait->to - wait->from < SNAPSHOT_WAIT_NS;
}

bool why_waits__is_prevented(struct why *why, const struct model_thread *thread,
			     const struct model_interval *wait)
{
	const struct model *model = why__model(why);
	const struct model_sample *own = model__sample(model, wait->own);
	struct why_finding finding;

	if (!why_waits__is_sleep(wait))
		return wait->waiting;
	if (why_locks__is_mutex(own) || why_waits__call(model, wait) == WHY_CALL_FULL ||
	    model_sample__is_in(own, file_servers))
		return true;

	/* Most waits are short, and nothing more is known of those. */
	if (!own->kernel || is_short(wait))
		return false;

	finding = why__judge_wait(why, thread, wait);
	return !finding.missing && why_cause__has(finding.cause ?: finding.via, WHY_NEVER_IDLE);
}

bool why_waits__is_idle(struct why *why, const struct model_thread *thread,
			const struct model_interval *wait)
{
	const struct model *model = why__model(why);
	const enum why_syscall call = why_waits__call(model, wait);
	enum why_role role;

	if (!why_waits__is_sleep(wait) || why_waits__is_prevented(why, thread, wait))
		return false;
	if (call == WHY_CALL_ACCEPT || call == WHY_CALL_INPUT ||
	    wait->state == SNAPSHOT_STATE_PARKED)
		return true;

	/* An event loop waits for its clients and its servers alike. */
	role = is_short(wait) ? WHY_NO_ROLE : why_peers__role(model, thread, wait);
	if (role == WHY_SERVER || (role == WHY_CLIENT && call != WHY_CALL_EVENT_LOOP))
		return role == WHY_SERVER;
	return why_habits__is_usual_place(why, thread, wait);
}

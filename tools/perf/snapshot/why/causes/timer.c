// SPDX-License-Identifier: GPL-2.0
/* The thread slept, or its wait timed out. */
#include "snapshot/why/peers.h"

static const char *const sleeps[] = { "do_nanosleep", "hrtimer_nanosleep", NULL };

static const char *const timers[] = {
	"hrtimer_wakeup", "hrtimer_run_queues", "process_timeout", "timerfd_tmrproc",
	"call_timer_fn", NULL
};

static bool claim_wait(const struct why_wait *wait, struct why_finding *finding)
{
	if (wait->own_matches || wait->waker_matches)
		return true;

	/* Devices wake threads from soft interrupts, and high-resolution timers from hard ones. */
	finding->missing = &why_missing_stacks;
	return wait->by_bare_irq && wait->is_sleep && wait->waker->in_hardirq;
}

static void describe(struct why_description *description)
{
	const struct snapshot_socket *socket = why_peers__socket(description->model,
								 description->thread,
								 description->longest);

	why_text__add(&description->action, "slept");
	if (socket)
		why_text__add(&description->afterword, ", with no answer from %s",
			      why_peers__name(description, socket).s);
}

const struct why_cause why_cause_timer = {
	.name		= "timer",
	.flags		= WHY_TIMEOUT,
	.own		= sleeps,
	.waker		= timers,
	.details	= (const char *const []){ "peer", NULL },
	.claim_wait	= claim_wait,
	.describe	= describe,
};

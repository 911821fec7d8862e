// SPDX-License-Identifier: GPL-2.0
/* A ring of the latest slow calls. */
#include <stdint.h>
#include <linux/kernel.h>

#include "util/mutex.h"
#include "snapshot/base/thread.h"
#include "snapshot/stack/late-calls.h"

static struct late_call {
	u32 tid;
	u64 began, ended;
	struct snapshot_call_places places;
} calls[64];

static unsigned int nr_calls;

/* Guards both. Nothing is taken under it. It exists once there is a call. */
static struct mutex lock;

void snapshot_late_calls__begin(u32 tid, u64 began, struct snapshot_probe_regs entry)
{
	if (!nr_calls)
		snapshot_mutex__init(&lock);

	mutex_lock(&lock);
	calls[nr_calls % ARRAY_SIZE(calls)] = (struct late_call){
		tid, began, UINT64_MAX, .places.entry = entry,
	};
	__atomic_store_n(&nr_calls, nr_calls + 1, __ATOMIC_RELEASE);
	mutex_unlock(&lock);
}

void snapshot_late_calls__end(u32 tid, u64 began, u64 ended, struct snapshot_probe_regs exit)
{
	mutex_lock(&lock);
	for (struct late_call *call = calls; call < calls + ARRAY_SIZE(calls); call++) {
		if (call->tid != tid || call->began != began)
			continue;

		call->ended = ended;
		call->places.exit = exit;
	}
	mutex_unlock(&lock);
}

struct snapshot_call_places snapshot_late_calls__find(u32 tid, u64 time)
{
	struct snapshot_call_places places = { };

	if (!__atomic_load_n(&nr_calls, __ATOMIC_ACQUIRE))
		return places;

	mutex_lock(&lock);
	for (unsigned int age = min_t(size_t, nr_calls, ARRAY_SIZE(calls)); age; age--) {
		const struct late_call *call = &calls[(nr_calls - age) % ARRAY_SIZE(calls)];

		if (call->tid == tid && call->began <= time && time <= call->ended)
			places = call->places;
	}
	mutex_unlock(&lock);
	return places;
}

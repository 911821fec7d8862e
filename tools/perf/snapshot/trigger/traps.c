// SPDX-License-Identifier: GPL-2.0
/* A wait is in a trap if the thread has entered the kernel from the probe's address. */
#include <stdlib.h>

#include "util/sample.h"
#include "snapshot/arch/arch.h"
#include "snapshot/trigger/kind.h"
#include "snapshot/trigger/traps.h"

struct wait {
	u64 time, pc;
};

void snapshot_traps__add_event(struct snapshot_trigger *trigger, struct evlist *evlist)
{
	/* The reader of a lock that sleeps; and before Linux 5.19, any uninterruptible sleep. */
	static const struct snapshot_trigger_event events[] = {
		{ "lock:contention_begin", .filter = "flags == 2", .ends = true, .traps = true },
		{ "sched:sched_switch", .filter = "prev_state & 2", .ends = true, .traps = true },
	};

	if (snapshot_arch__host()->pc_reg && snapshot_trigger__add_events(trigger, evlist, events))
		snapshot_trigger__add_events(trigger, evlist, events + 1);
}

void snapshot_traps__sample(struct hashmap *traps, const struct perf_sample *sample)
{
	const struct regs_dump *regs = sample->user_regs;
	struct wait *wait;

	if (!regs || !regs->abi)
		return;

	/* One wait may be several sleeps. */
	wait = snapshot_id_map__findnew(traps, sample->tid, sizeof(*wait));
	if (wait && wait->pc != regs->regs[0])
		*wait = (struct wait){ sample->time, regs->regs[0] };
}

u64 snapshot_traps__take(struct hashmap *traps, u32 tid, u64 pc)
{
	struct wait *wait;
	u64 time;

	if (!hashmap__delete(traps, tid, NULL, &wait))
		return 0;

	/* A breakpoint of one byte has been passed when it traps. */
	time = wait->pc - pc <= 1 ? wait->time : 0;
	free(wait);
	return time;
}

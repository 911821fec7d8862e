// SPDX-License-Identifier: GPL-2.0
/* Each of a snapshot's samples, as its file is to have it. */
#include <linux/string.h>
#include <linux/time64.h>

#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "util/util.h"
#include "snapshot/base/function-list.h"
#include "snapshot/base/id-map.h"
#include "snapshot/base/memory.h"
#include "snapshot/ring/window.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/events/synthetic-evsel.h"
#include "snapshot/file/wait.h"
#include "snapshot/history/kernel-functions.h"
#include "snapshot/stack/sample.h"
#include "snapshot/output/unwind.h"

/* What a sample may have beside its frames. */
#define FIELDS_MAX	512

/* How long a snapshot waits for all of its tables. */
#define PATIENCE_NS	(3ULL * NSEC_PER_SEC)

struct user_chain {
	u64 nr;
	u64 ips[];
};

void snapshot_unwind__init(struct snapshot_unwind *unwind, struct evlist *evlist,
			   struct snapshot_registry *registry, struct snapshot_tables *lasting)
{
	struct evsel *evsel;

	*unwind = (struct snapshot_unwind){
		.evlist = evlist, .tables = lasting, .patience = PATIENCE_NS,
	};
	snapshot_id_map__init(&unwind->deep);
	snapshot_names__init(&unwind->names, &unwind->code,
			     snapshot_scratch(SNAPSHOT_SCRATCH_NAMES) / 4 * 3);
	evlist__for_each_entry(evlist, evsel) {
		unwind->active |= snapshot_evsel_info(evsel)->unwound;
		unwind->has_waits |= snapshot_evsel_info(evsel)->has_argument;
	}
	if (!unwind->active)
		return;

	unwind->max_stack = sysctl__max_stack();
	if (lasting)
		return;

	unwind->tables = &unwind->own_tables;
	snapshot_tables__init(unwind->tables, registry,
			      min(snapshot_memory().available / 4,
				  snapshot_scratch(SNAPSHOT_SCRATCH_TABLES)));
}

void snapshot_unwind__exit(struct snapshot_unwind *unwind)
{
	snapshot_tables__exit(&unwind->own_tables);
	snapshot_id_map__clear(&unwind->deep);
	snapshot_names__exit(&unwind->names);
	snapshot_code_map__clear(&unwind->code);
}

static const struct perf_record_mmap2 *find_code(void *arg, const struct perf_sample *sample,
						 u64 address)
{
	struct snapshot_unwind *unwind = arg;

	if (!snapshot_code_range__still_holds(unwind->last, sample->pid, address))
		unwind->last = snapshot_code_map__find(&unwind->code, sample->pid, sample->time,
						       address);
	return unwind->last ? snapshot_code_map__record(&unwind->code, unwind->last) : NULL;
}

/* A wait and its twin have the same raw data, which has times in nanoseconds. */
static long wait_key(const struct perf_sample *sample)
{
	return snapshot_hash(sample->raw_data, sample->raw_size, sample->tid);
}

static void keep_deep(struct snapshot_unwind *unwind, const struct perf_sample *sample,
		      const u64 *ips, unsigned int nr)
{
	struct user_chain *chain = malloc(sizeof(*chain) + nr * sizeof(*ips));

	if (!chain || hashmap__add(&unwind->deep, wait_key(sample), chain)) {
		free(chain);
		return;
	}
	chain->nr = nr;
	memcpy(chain->ips, ips, nr * sizeof(*ips));
}

static void find_frames(struct snapshot_unwind *unwind, struct snapshot_stack_sample *stack)
{
	const enum snapshot_role role = snapshot_evsel_info(stack->evsel)->role;
	const struct user_chain *deep = NULL;

	if (snapshot_role__has_waits(role))
		deep = snapshot_id_map__find(&unwind->deep, wait_key(stack->sample));
	if (deep) {
		snapshot_stack_sample__set_frames(stack, deep->ips, deep->nr);
		return;
	}

	unwind->last = NULL;
	snapshot_stack_sample__walk(stack, unwind->tables, &unwind->patience, find_code, unwind);
	if (stack->nr && role == SNAPSHOT_ROLE_WAIT_STACKS)
		keep_deep(unwind, stack->sample, stack->frames, stack->nr);
}

/* The sample keeps @nr_kept entries of its own chain, and gets the @nr_user in @user. */
static void see_sample(struct snapshot_unwind *unwind, const struct evsel *evsel,
		       const struct perf_sample *sample, u64 nr_kept, const u64 *user, u64 nr_user)
{
	const u64 own[] = {
		sample->cpumode == PERF_RECORD_MISC_KERNEL ? PERF_CONTEXT_KERNEL :
							     PERF_CONTEXT_USER,
		sample->ip,
	};
	struct snapshot_names *names = &unwind->names;

	if (snapshot_evsel_info(evsel)->role == SNAPSHOT_ROLE_WAIT_STACKS)
		return;

	snapshot_names__see(names, sample->pid, sample->time, own, ARRAY_SIZE(own));
	if (nr_kept)
		snapshot_names__see(names, sample->pid, sample->time, sample->callchain->ips,
				    nr_kept);
	snapshot_names__see(names, sample->pid, sample->time, user, nr_user);
}

static bool waits_for_futex(const struct ip_callchain *chain)
{
	static const char *const futexes[] = { SNAPSHOT_FUTEX_FUNCTIONS, NULL };

	for (u64 i = 0; i < chain->nr && chain->ips[i] != PERF_CONTEXT_USER; i++) {
		const struct snapshot_kernel_function *function;

		function = snapshot_kernel_functions__find(chain->ips[i] - (i > 1));
		if (function &&
		    snapshot_function_list__has(futexes, snapshot_kernel_function__name(function)))
			return true;
	}
	return false;
}

/* The first argument is kept only as a futex's address. Elsewhere it may be private data. */
static void hide_argument(const struct evsel *evsel, const struct perf_sample *sample)
{
	u64 *argument = snapshot_stall_profile__argument(evsel, sample);

	if (argument && !waits_for_futex(sample->callchain))
		*argument = 0;
}

/* The time off a CPU that a sample stands for. One that fills a sum has the others' too. */
static u64 period_of(const struct snapshot_wait_sample *raw)
{
	if (raw->wait.kind != SNAPSHOT_WAIT_RESUMED)
		return 0;
	if (raw->sums.reason == SNAPSHOT_REASON_SUM)
		return max(raw->wait.slept, raw->sums.threshold);

	/* A short wait that has a sample for another reason is in such a sum too. */
	return raw->wait.id || raw->wait.slept >= SNAPSHOT_WAIT_NS ? raw->wait.slept :
								     raw->wait.woken;
}

/* The period is the word before the call chain. A waker has the sums of whom it wakes. */
static void take_wait(struct snapshot_unwind *unwind, const struct evsel *evsel,
		      const struct perf_sample *sample)
{
	const enum snapshot_role role = snapshot_evsel_info(evsel)->role;
	struct snapshot_wait_sample raw;

	if ((role != SNAPSHOT_ROLE_WAITS && role != SNAPSHOT_ROLE_LONG_WAITS) ||
	    sample->raw_size < sizeof(raw))
		return;

	memcpy(&raw, sample->raw_data, sizeof(raw));
	((u64 *)sample->callchain)[-1] = period_of(&raw);
	if (raw.wait.kind != SNAPSHOT_WAIT_WAKER) {
		unwind->nr_repeated += raw.sums.nr_repeated;
		unwind->nr_unusual += raw.sums.nr_unusual;
	}
}

static size_t rewrite(struct snapshot_unwind *unwind, struct snapshot_stack_sample stack,
		      bool unwound, char *out)
{
	u64 buf[SNAPSHOT_FRAMES_MAX + 1];

	snapshot_stack_sample__prepare(&stack, buf, unwind->max_stack);
	if (unwound && !snapshot_stack_sample__has_copy(&stack))
		snapshot_stack_sample__keep_frames(&stack);
	else
		find_frames(unwind, &stack);
	see_sample(unwind, stack.evsel, stack.sample, stack.nr_kernel, buf, stack.nr + !!stack.nr);
	return snapshot_stack_sample__write(&stack, out);
}

/* A sample that cannot be parsed is dropped, since it might leak its copy of the stack. */
static size_t move_record(struct snapshot_unwind *unwind, union perf_event *event, bool unwound,
			  char *out)
{
	const bool is_sample = event->header.type == PERF_RECORD_SAMPLE;
	struct evsel *evsel = is_sample ? evlist__event2evsel(unwind->evlist, event) : NULL;
	size_t size = is_sample && !evsel ? 0 : event->header.size;
	struct perf_sample sample;

	if (!evsel || snapshot_evsel_info(evsel)->packed) {
		memmove(out, event, size);
		return size;
	}

	perf_sample__init(&sample, /*all=*/false);
	if (snapshot_evsel_info(evsel)->synthetic && evsel__is_dummy_event(evsel) &&
	    !snapshot_victim_sample__has_copy((const void *)event)) {
		const struct snapshot_victim_sample *victim = (const void *)event;

		snapshot_names__see(&unwind->names, victim->start.pid, victim->start.time,
				    (const u64 *)(victim + 1), victim->nr);
		memmove(out, event, size);
	} else if (evsel__parse_sample(evsel, event, &sample)) {
		size = 0;
	} else if (snapshot_evsel_info(evsel)->unwound) {
		hide_argument(evsel, &sample);
		take_wait(unwind, evsel, &sample);
		size = rewrite(unwind, (struct snapshot_stack_sample){
			evsel, event, &sample, .form = SNAPSHOT_FORM_FILE,
		}, unwound, out);
	} else {
		hide_argument(evsel, &sample);
		take_wait(unwind, evsel, &sample);
		see_sample(unwind, evsel, &sample, sample.callchain ? sample.callchain->nr : 0,
			   NULL, 0);
		memmove(out, event, size);
	}
	perf_sample__exit(&sample);
	return size;
}

/* The first event of a ring group that has copies, or NULL. */
static struct evsel *find_copying(const struct snapshot_unwind *unwind, int group)
{
	struct evsel *evsel;

	evlist__for_each_entry(unwind->evlist, evsel) {
		const struct snapshot_evsel_info *info = snapshot_evsel_info(evsel);

		if (info->unwound && !info->trigger && !info->synthetic &&
		    (int)info->group == group)
			return evsel;
	}
	return NULL;
}

void snapshot_unwind__set_aside(const struct snapshot_unwind *unwind, struct list_head *windows,
				struct list_head *deep)
{
	struct snapshot_window *window, *next;

	list_for_each_entry_safe(window, next, windows, node) {
		const struct evsel *evsel = find_copying(unwind, window->place.group);

		if (evsel && snapshot_evsel_info(evsel)->role == SNAPSHOT_ROLE_WAIT_STACKS)
			list_move_tail(&window->node, deep);
	}
}

u64 snapshot_unwind__most_bytes(const struct snapshot_unwind *unwind,
				const struct snapshot_window *window)
{
	const u64 most = window->extent.records * (unwind->max_stack * sizeof(u64) + FIELDS_MAX);

	return find_copying(unwind, window->place.group) ? min_t(u64, most, window->len) :
							  window->len;
}

void snapshot_unwind__window(struct snapshot_unwind *unwind, struct snapshot_window *window)
{
	char *in = window->data, *out = in, *end = in + window->len;

	if (!unwind->active && !unwind->has_waits)
		return;

	while (in < end) {
		union perf_event *event = (void *)in;

		in += event->header.size;
		out += move_record(unwind, event, window->unwound, out);
	}
	window->len = out - window->data;
}

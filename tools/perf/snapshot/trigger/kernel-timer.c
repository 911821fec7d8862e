// SPDX-License-Identifier: GPL-2.0
/*
 * Saying a trigger in the kernel's terms.
 *
 * The kernel times it alone if its rules are the trigger's. They are not for a function, whose
 * calls are told apart by their frames and can be unwound, nor for the waits of some threads
 * only. A probe's trap costs far more than its sample, so those all keep their samples.
 */
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <internal/xyarray.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include <perf/threadmap.h>

#include "perf-sys.h"
#include "util/cgroup.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/target.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/events/stack-copy.h"
#include "snapshot/events/synthetic-evsel.h"
#include "snapshot/events/thinning.h"
#include "snapshot/probe/site.h"
#include "snapshot/trigger/timer.h"
#include "snapshot/trigger/trigger.h"

/* How many threads can be in a duration at once. A back-up that has no room only misses one. */
#define THREADS_MAX	32768
#define BACKUP_SLOTS	8192

/* The kernel's memory for each slot, beside the payload. */
#define SLOT_BYTES	160

/* Of a BEGIN's strings, this much is kept. */
#define STRINGS_MAX	96

/* A back-up is due a little later, so that a recorder that can run fires first. */
#define BACKUP_LAG_NS	(200 * NSEC_PER_USEC)

/* The kernel takes a hit before any period or BPF filter sees it. */
static bool can_be_bound(struct evsel *evsel)
{
	return (evsel->core.attr.type == PERF_TYPE_TRACEPOINT ||
		snapshot_evsel_info(evsel)->probe) &&
	       !snapshot_thinning__applies(evsel) && list_empty(&evsel->bpf_filters);
}

static struct cgroup *cgroup_of(const struct snapshot_events *events)
{
	return evlist__first(events->lists[SNAPSHOT_RECORDED])->cgrp;
}

static bool has_probe(const struct snapshot_trigger *trigger)
{
	return trigger->probes[0] || trigger->probes[1];
}

/* Waits are seen on the whole machine, and so are the probes of a file that a deploy brings. */
static bool has_scope(const struct snapshot_kernel_timer *timer,
		      const struct snapshot_events *events)
{
	if (timer->trigger->pairing == SNAPSHOT_PAIR_WAITER)
		return cgroup_of(events) || !target__has_cpu(events->target);

	return has_probe(timer->trigger) && !target__has_cpu(events->target);
}

/* A goroutine may return on another thread, so it is the key. */
static u32 pairing_of(const struct snapshot_trigger *trigger)
{
	switch (trigger->pairing) {
	case SNAPSHOT_PAIR_FRAME:
		return snapshot_trigger__in_go(trigger) ? PERF_DEADLINE_PROCESS_KEY :
							  PERF_DEADLINE_THREAD;
	case SNAPSHOT_PAIR_KEY:
		return PERF_DEADLINE_KEY;
	case SNAPSHOT_PAIR_PROCESS_KEY:
		return PERF_DEADLINE_PROCESS_KEY;
	case SNAPSHOT_PAIR_WAITER:
		return PERF_DEADLINE_WAITER;
	case SNAPSHOT_PAIR_THREAD:
	default:
		return PERF_DEADLINE_THREAD;
	}
}

u64 snapshot_kernel_timer__open(struct snapshot_kernel_timer *timer,
				const struct snapshot_events *events, int set, u64 room)
{
	const struct snapshot_trigger *trigger = timer->trigger;
	const bool waits = trigger->pairing == SNAPSHOT_PAIR_WAITER;
	struct perf_deadline_attr *attr = &timer->attr;
	bool alone = !has_probe(trigger) && !has_scope(timer, events);
	size_t payload = 0;
	struct evsel *evsel;
	u64 bytes;

	if (set < 0 || trigger->incident == SNAPSHOT_INCIDENT_THROTTLED)
		return 0;

	/* The kernel would freeze the rings for a wait on any other CPU. */
	if (waits && events->target->cpu_list)
		return 0;

	evlist__for_each_entry(events->lists[SNAPSHOT_TIMED], evsel) {
		if (snapshot_evsel_info(evsel)->trigger != trigger)
			continue;
		if (!can_be_bound(evsel))
			return 0;
		if (!waits && !snapshot_evsel_info(evsel)->ends)
			payload = max(payload, snapshot_payload__size(evsel, STRINGS_MAX));
	}

	*attr = (struct perf_deadline_attr){
		.size = sizeof(*attr),
		.flags = trigger->pairing == SNAPSHOT_PAIR_THREAD ? PERF_DEADLINE_NESTS : 0,
		.pairing = pairing_of(trigger),
		.nr_slots = snapshot_trigger__has_key(trigger) ? SNAPSHOT_KEYS_MAX : THREADS_MAX,
		.threshold_ns = trigger->threshold,
		.raw_size = payload,
		.stack_size = snapshot_unwind_regs() ? SNAPSHOT_VICTIM_COPY : 0,
		.regs = snapshot_unwind_regs(),
	};
	alone &= payload <= PERF_DEADLINE_MAX_RAW &&
		 attr->nr_slots * (SLOT_BYTES + payload) <= room;
	if (!alone) {
		attr->nr_slots = BACKUP_SLOTS;
		attr->threshold_ns += BACKUP_LAG_NS;
		attr->raw_size = 0;
	}

	bytes = (u64)attr->nr_slots * (SLOT_BYTES + attr->raw_size);
	timer->fd = bytes <= room ? ioctl(set, PERF_SNAPSHOT_IOC_DEADLINE, attr) : -1;
	timer->alone = alone && timer->fd >= 0;
	pr_debug("snapshot: the kernel %s '%s'\n", timer->alone ? "times" :
		 timer->fd >= 0 ? "backs up" : "does not time", trigger->text);
	return timer->fd >= 0 ? bytes : 0;
}

static struct perf_deadline_field field_for_kernel(const struct snapshot_field *field)
{
	u32 flags = field->is_signed ? PERF_DEADLINE_FIELD_SIGNED : 0;

	if (field->is_bytes)
		flags = field->is_text ? PERF_DEADLINE_FIELD_TEXT : PERF_DEADLINE_FIELD_BYTES;
	if (field->dynamic)
		flags |= field->relative ? PERF_DEADLINE_FIELD_REL_LOC :
					   PERF_DEADLINE_FIELD_DATA_LOC;
	return (struct perf_deadline_field){ field->offset, field->size, flags };
}

/*
 * Of a thread's calls the kernel times the last that it has entered, until it passes any way
 * out of any. So a call that is late there is late.
 */
static void describe_sites(const struct snapshot_kernel_timer *timer,
			   const struct snapshot_evsel_info *info, struct perf_deadline_bind *bind)
{
	const unsigned int site = info->fields.list->offset;

	if (timer->trigger->pairing != SNAPSHOT_PAIR_FRAME) {
		bind->actions = PERF_DEADLINE_CANCEL;
		return;
	}

	if (!info->ends) {
		bind->actions |= PERF_DEADLINE_CANCEL;
		bind->skip_offset = site;
		bind->skip_mask = SNAPSHOT_SITE_KIND_MASK;
	}
	if (timer->attr.pairing == PERF_DEADLINE_PROCESS_KEY)
		bind->key[bind->nr_fields++] = (struct perf_deadline_field){
			.offset = site + SNAPSHOT_SITE_GOROUTINE_OFFSET, .size = sizeof(u64),
		};
}

int snapshot_kernel_timer__bind(const struct snapshot_kernel_timer *timer,
				const struct evsel *evsel, int fd)
{
	const struct snapshot_evsel_info *info = snapshot_evsel_info(evsel);
	const struct snapshot_trigger *trigger = timer->trigger;
	struct perf_deadline_bind bind = {
		.size = sizeof(bind), .fd = fd,
		.actions = info->ends ? PERF_DEADLINE_END : PERF_DEADLINE_BEGIN,
	};

	if (timer->fd < 0 || info->traps)
		return 0;

	if (info->sites) {
		describe_sites(timer, info, &bind);
	} else if (trigger->pairing == SNAPSHOT_PAIR_WAITER) {
		/* One that has left its CPU was not waiting, whatever went unseen. */
		bind.actions |= info->ends ? 0 : PERF_DEADLINE_CANCEL;
		bind.nr_fields = 1;
	} else {
		bind.actions |= trigger->heartbeat ? PERF_DEADLINE_END : 0;
		bind.nr_fields = snapshot_trigger__has_key(trigger) ? info->fields.nr : 0;
	}
	for (unsigned int i = 0; !info->sites && i < bind.nr_fields; i++)
		bind.key[i] = field_for_kernel(&info->fields.list[i]);

	bind.actions |= timer->alone ? 0 : PERF_DEADLINE_SAMPLE;
	return ioctl(timer->fd, PERF_DEADLINE_IOC_BIND, &bind) ? -errno : 0;
}

/* An event that does nothing but follow a thread and its children, or stand for a cgroup. */
static int add_scope(struct snapshot_kernel_timer *timer, const struct snapshot_events *events,
		     pid_t tid)
{
	const struct cgroup *cgroup = cgroup_of(events);
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE, .size = sizeof(attr), .config = PERF_COUNT_SW_DUMMY,
		.disabled = 1, .inherit = !cgroup && events->inherits,
	};
	struct perf_deadline_bind bind = { sizeof(bind), .actions = PERF_DEADLINE_SCOPE };

	bind.fd = cgroup ? sys_perf_event_open(&attr, cgroup->fd, sched_getcpu(), -1,
					       PERF_FLAG_FD_CLOEXEC | PERF_FLAG_PID_CGROUP) :
			   sys_perf_event_open(&attr, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (bind.fd < 0)
		return errno == ESRCH ? 0 : -errno;

	if (strbuf_add(&timer->scopes, &bind.fd, sizeof(bind.fd))) {
		close(bind.fd);
		return -ENOMEM;
	}
	return ioctl(timer->fd, PERF_DEADLINE_IOC_BIND, &bind) ? -errno : 0;
}

static int add_scopes(struct snapshot_kernel_timer *timer, const struct snapshot_events *events)
{
	struct perf_thread_map *threads = evlist__core(events->lists[SNAPSHOT_RECORDED])->threads;
	int err = 0;

	for (int i = 0; !err && i < perf_thread_map__nr(threads); i++)
		err = add_scope(timer, events, perf_thread_map__pid(threads, i));
	return err ?: timer->scopes.len ? 0 : -ESRCH;
}

void snapshot_kernel_timer__start(struct snapshot_kernel_timer *timer,
				  const struct snapshot_events *events)
{
	int err = timer->fd >= 0 && has_scope(timer, events) ? add_scopes(timer, events) : 0;
	struct evsel *evsel;

	evlist__for_each_entry(events->lists[SNAPSHOT_TIMED], evsel) {
		struct xyarray *fds = evsel->core.fd;

		if (snapshot_evsel_info(evsel)->trigger != timer->trigger)
			continue;

		for (int cpu = 0; cpu < xyarray__max_x(fds); cpu++) {
			for (int thread = 0; !err && thread < xyarray__max_y(fds); thread++) {
				const int *fd = xyarray__entry(fds, cpu, thread);

				err = snapshot_kernel_timer__bind(timer, evsel, *fd);
			}
		}
	}
	if (!err)
		return;

	pr_warning("--snapshot-on '%s': the kernel cannot time this (%s), so its lead-up is lost if perf is held up too\n",
		   timer->trigger->text, strerror(-err));
	snapshot_kernel_timer__close(timer);
}

static void drop_scopes(struct snapshot_kernel_timer *timer)
{
	for (size_t i = 0; i < timer->scopes.len / sizeof(int); i++)
		close(((int *)timer->scopes.buf)[i]);
	strbuf_release(&timer->scopes);
}

void snapshot_kernel_timer__renew_cgroup(struct snapshot_kernel_timer *timer,
					 const struct snapshot_events *events)
{
	if (!timer->scopes.len || !cgroup_of(events))
		return;

	drop_scopes(timer);
	add_scopes(timer, events);
}

void snapshot_kernel_timer__close(struct snapshot_kernel_timer *timer)
{
	if (timer->fd >= 0)
		close(timer->fd);
	timer->fd = -1;
	timer->alone = false;
	drop_scopes(timer);
}

void snapshot_kernel_timer__clear(const struct snapshot_kernel_timer *timer)
{
	if (timer->fd >= 0)
		ioctl(timer->fd, PERF_DEADLINE_IOC_CLEAR, 0);
}

struct perf_deadline_status snapshot_kernel_timer__status(const struct snapshot_kernel_timer *timer)
{
	struct perf_deadline_status status = { .size = sizeof(status) };

	if (timer->fd >= 0)
		ioctl(timer->fd, PERF_DEADLINE_IOC_STATUS, &status);
	return status;
}

bool snapshot_kernel_timer__read(const struct snapshot_kernel_timer *timer,
				 union snapshot_kernel_report *report)
{
	/* The buffer is sized for one report, so that a read takes no more than one. */
	const size_t one = sizeof(report->head) + round_up(timer->attr.raw_size, sizeof(u64));

	return timer->fd >= 0 && read(timer->fd, report, one) > 0;
}

union perf_event *snapshot_kernel_report__sample(const union snapshot_kernel_report *report,
						 struct evsel *evsel)
{
	const struct perf_deadline_report *head = &report->head;
	const size_t size = offsetof(struct snapshot_raw_sample, raw) + head->raw_size;
	struct snapshot_raw_sample *sample;

	/* A record's size must be a multiple of 8. */
	sample = head->raw_size && !(size % sizeof(u64)) ? zalloc(size) : NULL;
	if (!sample)
		return NULL;

	sample->header = (struct perf_event_header){ PERF_RECORD_SAMPLE, head->misc, size };
	sample->id = head->id;
	sample->start = (struct snapshot_sample_start){
		head->ip, head->pid, head->tid, head->began,
	};
	sample->cpu = head->cpu;
	sample->raw_size = head->raw_size;
	memcpy(sample->raw, head->raw, head->raw_size);
	snapshot_payload__repair(evsel, sample->raw, sample->raw_size);
	return (union perf_event *)sample;
}

/* The registers and the copy, as in any sample that has them. */
static int add_copy(struct strbuf *out, const struct perf_deadline_stack *stack, const void *data)
{
	const u64 abi = stack->abi, filled = stack->data_size;
	const u64 size = abi ? SNAPSHOT_VICTIM_COPY : 0;
	const size_t nr_regs = abi ? __builtin_popcountll(snapshot_unwind_regs()) : 0;

	return strbuf_add(out, &abi, sizeof(abi)) ?:
	       strbuf_add(out, stack->regs, nr_regs * sizeof(u64)) ?:
	       strbuf_add(out, &size, sizeof(size)) ?: strbuf_add(out, data, size) ?:
	       strbuf_add(out, &filled, size ? sizeof(filled) : 0);
}

static int make_sample(struct strbuf *out, struct snapshot_victim_sample sample,
		       const struct perf_deadline_stack *stack, const void *data)
{
	const u64 kernel = PERF_CONTEXT_KERNEL, user[] = { PERF_CONTEXT_USER, stack->user_ip };
	const u32 nr = stack->nr_frames;
	int err;

	sample.header.misc = nr ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	sample.start.ip = nr ? stack->frames[0] : stack->user_ip;
	sample.cpu = stack->cpu;
	sample.nr = nr + !!nr + (stack->abi ? ARRAY_SIZE(user) : 0);
	err = strbuf_add(out, &sample, sizeof(sample)) ?:
	      strbuf_add(out, &kernel, nr ? sizeof(kernel) : 0) ?:
	      strbuf_add(out, stack->frames, nr * sizeof(u64)) ?:
	      strbuf_add(out, user, stack->abi ? sizeof(user) : 0) ?:
	      (snapshot_unwind_regs() ? add_copy(out, stack, data) : 0);
	if (err)
		strbuf_release(out);
	else
		((struct perf_event_header *)out->buf)->size = out->len;
	return err;
}

u64 snapshot_kernel_timer__stack(const struct snapshot_kernel_timer *timer,
				 const struct snapshot_opening *late, u64 id, u64 time,
				 struct strbuf *sample)
{
	const struct snapshot_victim_sample start = {
		.header.type = PERF_RECORD_SAMPLE, .id = id,
		.start = { 0, late->pid, late->tid, time }, .period = 1,
	};
	void *data = timer->fd >= 0 ? zalloc(SNAPSHOT_VICTIM_COPY) : NULL;
	struct perf_deadline_stack stack = {
		sizeof(stack), SNAPSHOT_VICTIM_COPY, .data = (uintptr_t)data,
	};
	bool taken;

	/* One that was taken before this began is from an earlier freeze. */
	taken = data && !ioctl(timer->fd, PERF_DEADLINE_IOC_STACK, &stack) &&
		stack.tid == late->tid && stack.time > late->time &&
		(stack.nr_frames || stack.abi) && !make_sample(sample, start, &stack, data);
	free(data);
	return taken ? stack.time : 0;
}

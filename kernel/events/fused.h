/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fused path: a tracepoint hit becomes a sample in one pass.
 *
 * The general path takes a hit through period accounting, overflow actions, a
 * struct perf_sample_data and a serialiser for all sample bits. The usual
 * tracepoint event samples every hit, has no overflow action, and has only
 * fields whose size is known beforehand, or a call chain. For it, reserve at once
 * and store each value where it belongs.
 *
 * Only core.c includes this, so that it all folds into perf_tp_event().
 */
#ifndef _KERNEL_EVENTS_FUSED_H
#define _KERNEL_EVENTS_FUSED_H

#include <linux/perf_event.h>
#include <linux/sizes.h>
#include <linux/unaligned.h>

#define PERF_FUSED_SAMPLE_TYPE							\
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |		\
	 PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |			\
	 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |		\
	 PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW)

/* What the perf tool asks of a tracepoint, with or without PERF_SAMPLE_IDENTIFIER. */
#define PERF_FUSED_USUAL_TYPE							\
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |			\
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW)

/* Above this, memcpy() makes up for the cost of getting it started. */
#define PERF_FUSED_INLINE_COPY	128

/* Rule out, once, the events whose attributes need the general path. */
static inline void perf_fused_init(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (!is_sampling_event(event) || attr->freq || !is_default_overflow_handler(event))
		return;

	if (attr->sample_type & ~PERF_FUSED_SAMPLE_TYPE)
		return;

	/* A record's size has 16 bits. */
	if (attr->sample_max_stack > SZ_2K)
		return;

	/* With a longer period most hits make no sample; do not slow them down. */
	if (!(attr->sample_type & PERF_SAMPLE_PERIOD) && attr->sample_period != 1)
		return;

	if (attr->sigtrap || has_aux_action(event) || (attr->wakeup_events && !attr->watermark))
		return;

	event->event_caps |= PERF_EV_CAP_FUSED;
}

/* What can change while the event runs is tested each time, so nothing goes stale. */
static __always_inline bool perf_fused_allowed(struct perf_event *event, u64 type, u64 count)
{
	if (unlikely(event->prog || atomic_read(&event->event_limit) ||
		     *perf_event_fasync(event)))
		return false;

	if (unlikely(event->hw.interrupts == MAX_INTERRUPTS))
		return false;

	/* The cases in which perf_swevent_event() makes exactly one sample. */
	return (type & PERF_SAMPLE_PERIOD) || (count == 1 && event->hw.sample_period == 1);
}

static __always_inline void perf_fused_store_raw(u32 *dst, const void *record, u32 size)
{
	dst[0] = size;

	if (size > PERF_FUSED_INLINE_COPY) {
		memcpy(dst + 1, record, size);
		return;
	}

	/* The payload is half a word and then whole words, which are aligned in the ring. */
	dst[1] = *(const u32 *)record;
	for (long i = (long)size - sizeof(u64); i >= 0; i -= sizeof(u64))
		*(u64 *)((void *)(dst + 1) + i) = get_unaligned((const u64 *)(record + i));
}

/* The fields and their order are those of perf_output_sample(). */
static __always_inline void
perf_fused_store(u64 *p, u16 size, struct perf_event *event, const u64 type, u64 count,
		 const struct perf_callchain_entry *chain, u64 nr, const void *record,
		 u32 record_size, struct pt_regs *regs)
{
	struct perf_event_header *header = (struct perf_event_header *)p++;

	header->type = PERF_RECORD_SAMPLE;
	header->size = size;
	header->misc = perf_misc_flags(event, regs);

	if (type & PERF_SAMPLE_IDENTIFIER)
		*p++ = primary_event_id(event);

	if (type & PERF_SAMPLE_IP)
		*p++ = perf_instruction_pointer(event, regs);

	if (type & PERF_SAMPLE_TID) {
		u32 pid = perf_event_pid(event, current), tid = perf_event_tid(event, current);
		u32 *ids = (u32 *)p++;

		ids[0] = pid;
		ids[1] = tid;
	}

	if (type & PERF_SAMPLE_TIME)
		*p++ = perf_event_clock(event);

	if (type & PERF_SAMPLE_ADDR)
		*p++ = 0;

	if (type & PERF_SAMPLE_ID)
		*p++ = primary_event_id(event);

	if (type & PERF_SAMPLE_STREAM_ID)
		*p++ = event->id;

	if (type & PERF_SAMPLE_CPU) {
		u32 *cpu = (u32 *)p++;

		cpu[0] = raw_smp_processor_id();
		cpu[1] = 0;
	}

	if (type & PERF_SAMPLE_PERIOD)
		*p++ = count;

	if (type & PERF_SAMPLE_CALLCHAIN) {
		*p++ = nr;
		memcpy(p, chain->ip, nr * sizeof(u64));
		p += nr;
	}

	if (type & PERF_SAMPLE_RAW)
		perf_fused_store_raw((u32 *)p, record, record_size);
}

/*
 * Of a reservation that crosses a page, the general serialiser writes the fields of fixed size.
 * It would read the chain's length again, which may no longer be the @nr that was reserved for.
 */
static noinline __maybe_unused void
perf_fused_split(struct perf_output_handle *handle, u16 size, struct perf_event *event, u64 count,
		 const struct perf_callchain_entry *chain, u64 nr, const void *record,
		 u32 record_size, struct pt_regs *regs)
{
	const u64 type = event->attr.sample_type;
	struct perf_event_header header;
	struct perf_sample_data data;

	perf_sample_data_init(&data, 0, count);
	data.sample_flags |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW;
	perf_prepare_sample(&data, event, regs);
	perf_prepare_header(&header, &data, event, regs);
	header.size = size;
	data.type &= ~(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW);
	perf_output_sample(handle, &header, &data, event);

	if (type & PERF_SAMPLE_CALLCHAIN) {
		perf_output_put(handle, nr);
		perf_output_copy(handle, chain->ip, nr * sizeof(u64));
	}

	if (type & PERF_SAMPLE_RAW) {
		perf_output_put(handle, record_size);
		perf_output_copy(handle, record, record_size);
	}
}

static __always_inline bool
__perf_fused_sample(struct perf_event *event, const u64 type, u64 count, void *record,
		    u32 record_size, struct pt_regs *regs, struct perf_sample_data *scratch)
{
	struct perf_output_handle handle __uninitialized;
	unsigned int size = sizeof(struct perf_event_header);
	struct perf_callchain_entry *chain = NULL;
	u64 nr = 0;
	int err;

	/* Keep the event from being released, as perf_swevent_event() does. */
	guard(irqsave)();
	if (unlikely(event->state != PERF_EVENT_STATE_ACTIVE ||
		     !perf_fused_allowed(event, type, count)))
		return false;

	size += event->header_size + event->id_header_size;
	if (type & PERF_SAMPLE_RAW) {
		/* The probes pad their payloads to make the sample whole words. */
		if (unlikely(record_size % sizeof(u64) != sizeof(u32)))
			return false;
		size += sizeof(u32) + record_size;
	}

	/*
	 * The buffer is this CPU's, and is freed after a grace period. A probe, or an NMI
	 * within an int3, can still leave another chain in it, so its length is read once.
	 */
	if (type & PERF_SAMPLE_CALLCHAIN) {
		scoped_guard(rcu)
			chain = perf_callchain(event, regs);
		nr = READ_ONCE(chain->nr);
		size += (1 + nr) * sizeof(u64);
	}

	local64_add(count, &event->count);

	if (is_write_backward(event))
		err = perf_output_begin_backward(&handle, scratch, event, size);
	else
		err = perf_output_begin_forward(&handle, scratch, event, size);

	if (likely(!err)) {
		u64 *p = perf_output_addr(&handle, size);

		if (likely(p))
			perf_fused_store(p, size, event, type, count, chain, nr, record,
					 record_size, regs);
		else
			perf_fused_split(&handle, size, event, count, chain, nr, record,
					 record_size, regs);

		perf_output_end(&handle);
	}

#ifdef CONFIG_PERF_SNAPSHOT
	perf_snapshot_overflow(event);
#endif
	return true;
}

static noinline __maybe_unused bool
perf_fused_any_type(struct perf_event *event, u64 count, void *record, u32 record_size,
		    struct pt_regs *regs, struct perf_sample_data *scratch)
{
	return __perf_fused_sample(event, event->attr.sample_type, count, record, record_size,
				   regs, scratch);
}

/**
 * perf_fused_sample - Count and record a hit that has passed the event's filter
 * @event: The event.
 * @count: What the hit counts for.
 * @record: The tracepoint's payload.
 * @record_size: Its size.
 * @regs: The registers at the hit.
 * @scratch: For perf_output_begin() to describe a LOST record in.
 *
 * Context: Preemption disabled.
 * Return: false if nothing was done, and the hit has to take the general path.
 */
static __always_inline bool
perf_fused_sample(struct perf_event *event, u64 count, void *record, u32 record_size,
		  struct pt_regs *regs, struct perf_sample_data *scratch)
{
	const u64 type = event->attr.sample_type;

	if (!(event->event_caps & PERF_EV_CAP_FUSED))
		return false;

	if (unlikely((type & ~PERF_SAMPLE_IDENTIFIER) != PERF_FUSED_USUAL_TYPE))
		return perf_fused_any_type(event, count, record, record_size, regs, scratch);

	/* The same value, spelt so that the tests of its bits fold away. */
	return __perf_fused_sample(event, PERF_FUSED_USUAL_TYPE | (type & PERF_SAMPLE_IDENTIFIER),
				   count, record, record_size, regs, scratch);
}

#endif /* _KERNEL_EVENTS_FUSED_H */

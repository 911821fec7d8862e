/* SPDX-License-Identifier: GPL-2.0 */
/*
 * AUX areas of two halves: their state, and the hooks that the AUX core calls.
 */
#ifndef _KERNEL_EVENTS_AUX_HALVES_H
#define _KERNEL_EVENTS_AUX_HALVES_H

#include <linux/atomic.h>
#include <linux/types.h>

struct perf_buffer;
struct perf_event;
struct perf_snapshot_half;

/**
 * struct aux_halves - Part of a &struct perf_buffer; see "Swapping halves"
 * @split: The area has two. It is set before the area exists.
 * @state: What the last freeze has decided.
 * @priv: The driver's, for each half.
 * @head: Where the unit last stopped in each.
 * @adopted: How many swaps the unit has followed. It is in that half, modulo 2.
 * @in_use: A transaction has begun, and may not have adopted the last of those.
 * @stopped: When it stopped for the last of those, or 0 if it was not running.
 * @gap: How long that kept it from tracing.
 */
struct aux_halves {
	bool		split;
	atomic64_t	state;
	void		*priv[2];
	unsigned long	head[2];
	unsigned int	adopted;
	bool		in_use;
	u64		stopped, gap;
};

#ifdef CONFIG_PERF_SNAPSHOT

#define rb_aux_split(rb)	unlikely((rb)->halves.split)
#define rb_aux_half(rb)		((rb)->halves.adopted & 1)

#else

#define rb_aux_split(rb)	((void)(rb), false)
#define rb_aux_half(rb)		((void)(rb), 0)

#endif

/* What the unit writes to at present: how many pages, and the first of them. */
#define rb_aux_unit_pages(rb)	((rb)->aux_nr_pages >> rb_aux_split(rb))
#define rb_aux_unit_first(rb)	(rb_aux_half(rb) * rb_aux_unit_pages(rb))

int aux_halves_setup(struct perf_buffer *rb, struct perf_event *event, bool overwrite);
void aux_halves_free(struct perf_buffer *rb);
void aux_halves_begin(struct perf_buffer *rb);
void aux_halves_end(struct perf_buffer *rb);
bool aux_halves_swap(struct perf_buffer *rb, u64 freeze);
bool aux_halves_swapped(const struct perf_buffer *rb, u64 freeze);
bool aux_halves_adopted(const struct perf_buffer *rb);

int perf_aux_split(struct perf_event *event, unsigned long flags);
int perf_aux_half(struct perf_event *event, struct perf_snapshot_half __user *arg);

#endif /* _KERNEL_EVENTS_AUX_HALVES_H */

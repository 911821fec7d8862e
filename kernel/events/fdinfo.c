// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/PID/fdinfo of a perf event: what it takes to decode its ring.
 *
 * See Documentation/ABI/testing/procfs-perf_event-fdinfo.
 */

#include <linux/perf_event.h>
#include <linux/pid_namespace.h>
#include <linux/security.h>
#include <linux/seq_file.h>

#include "internal.h"
#include "snapshot.h"

/* Names a ring without giving away its address. Few rings ever need one. */
static u64 ring_id(struct perf_buffer *rb)
{
	static atomic64_t last_id;

	if (!atomic64_read(&rb->id))
		atomic64_cmpxchg(&rb->id, 0, atomic64_inc_return(&last_id));

	return atomic64_read(&rb->id);
}

static void show_attr(struct seq_file *m, const struct perf_event *event)
{
	struct perf_event_attr attr = event->attr;
	const u8 *bytes = (const u8 *)&attr;

	/* An event that was forwarded to another PMU has that one's type. */
	attr.type = event->orig_type;

	/* On a hybrid machine, this is all that tells cpu_core/cycles/ from cpu_atom/cycles/. */
	attr.config |= (u64)event->orig_pmu_type << PERF_PMU_TYPE_SHIFT;

	/* A reader that was built with the opener's headers has no room for more. */
	attr.size = clamp_t(u32, attr.size, PERF_ATTR_SIZE_VER8, sizeof(attr));

	seq_puts(m, "perf_attr:\t");
	for (size_t i = 0; i < attr.size; i++)
		seq_printf(m, "%02x", bytes[i]);
	seq_putc(m, '\n');
}

static void show_pmu(struct seq_file *m, struct perf_event *event)
{
	/* As for perf_mmap(), this keeps an event that is not yet revoked its PMU. */
	guard(mutex)(&event->mmap_mutex);

	if (event->state > PERF_EVENT_STATE_REVOKED && event->pmu->name)
		seq_printf(m, "perf_pmu:\t%s\n", event->pmu->name);
}

static const char *mode_name(bool overwrite)
{
	return overwrite ? "overwrite" : "stream";
}

static void show_ring(struct seq_file *m, struct perf_event *event, struct perf_buffer *rb)
{
	seq_printf(m, "perf_ring_id:\t%llu\n", ring_id(rb));
	seq_printf(m, "perf_ring_size:\t%lu\n", perf_data_size(rb));
	seq_printf(m, "perf_ring_direction:\t%s\n",
		   is_write_backward(event) ? "backward" : "forward");
	seq_printf(m, "perf_ring_mode:\t%s\n", mode_name(rb->overwrite));
	seq_printf(m, "perf_ring_mapped:\t%d\n", refcount_read(&event->mmap_count) > 0);

	if (rb_has_aux(rb)) {
		seq_printf(m, "perf_aux_size:\t%lu\n", perf_aux_size(rb));
		seq_printf(m, "perf_aux_mode:\t%s\n", mode_name(rb->aux_overwrite));
	}
}

void perf_event_show_fdinfo(struct seq_file *m, struct file *file)
{
	struct pid_namespace *ns = task_active_pid_ns(current);
	struct perf_event *event = file->private_data;
	struct task_struct *target = event->hw.target;
	struct perf_buffer *rb;

	if (security_perf_event_read(event))
		return;

	seq_printf(m, "perf_id:\t%llu\n", event->id);
	seq_printf(m, "perf_cpu:\t%d\n", event->cpu);
	seq_printf(m, "perf_tid:\t%d\n", target ? task_pid_nr_ns(target, ns) : -1);
	show_attr(m, event);
	show_pmu(m, event);

	rb = ring_buffer_get(event);
	if (rb) {
		show_ring(m, event, rb);
		ring_buffer_put(rb);
	}
}

// SPDX-License-Identifier: GPL-2.0
/*
 * A PMU for tests that keeps a sample back, as large PEBS does.
 *
 * Each start of an event leaves one in the "hardware". It reaches the ring when the
 * event is read or stopped.
 */

#include <linux/init.h>
#include <linux/perf_event.h>

static void batch_drain(struct perf_event *event)
{
	struct perf_sample_data data;
	struct pt_regs regs = { };

	if (!event->hw.config)
		return;

	event->hw.config = 0;
	perf_fetch_caller_regs(&regs);
	perf_sample_data_init(&data, 0, 1);
	perf_event_output(event, &data, &regs);
}

static void batch_start(struct perf_event *event, int flags)
{
	event->hw.config = is_sampling_event(event);
}

static void batch_stop(struct perf_event *event, int flags)
{
	batch_drain(event);
}

static int batch_add(struct perf_event *event, int flags)
{
	batch_start(event, flags);
	return 0;
}

static int batch_event_init(struct perf_event *event)
{
	/*
	 * Like a hybrid core's, it has a hardware event. That is none of the real ones, as
	 * those are offered to every PMU on a machine without counters.
	 */
	if (event->attr.type != event->pmu->type &&
	    (event->attr.type != PERF_TYPE_HARDWARE || event->attr.config != U32_MAX))
		return -ENOENT;

	event->attach_state |= PERF_ATTACH_SCHED_CB;
	return 0;
}

static struct pmu batch_pmu = {
	.task_ctx_nr	= perf_sw_context,
	.capabilities	= PERF_PMU_CAP_EXTENDED_HW_TYPE,
	.event_init	= batch_event_init,
	.add		= batch_add,
	.del		= batch_stop,
	.start		= batch_start,
	.stop		= batch_stop,
	.read		= batch_drain,
};

static int __init batch_test_unit_init(void)
{
	return perf_pmu_register(&batch_pmu, "batch_test", -1);
}
late_initcall(batch_test_unit_init);

// SPDX-License-Identifier: GPL-2.0
/*
 * A trace unit for testing the AUX area without tracing hardware.
 *
 * A write() to a debugfs file stands in for the hardware's stores: the bytes go
 * to the event that is scheduled on the writer's CPU. Everything else is the
 * real AUX core, driven in the order in which the Intel drivers drive it.
 *
 * See Documentation/dev-tools/perf-aux-test-unit.rst.
 */

#include <linux/cleanup.h>
#include <linux/debugfs.h>
#include <linux/device.h>
#include <linux/init.h>
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/perf_event.h>
#include <linux/sched/clock.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/string.h>

#ifdef CONFIG_PERF_SNAPSHOT_AUX
#include <linux/perf_aux_halves.h>
#else
#define PERF_PMU_CAP_AUX_HOLD		0
#define PERF_PMU_CAP_AUX_SWAP		0
#define perf_aux_half_is_new(handle)	((void)(handle), false)
#endif

/* One write() is stored with interrupts off, so that nothing splits it. */
#define FEED_MAX	SZ_64K
#define BTS_RECORD_SIZE	24

/* How a PT sync point begins. */
#define PSB		"\x02\x82\x02\x82"

struct unit_area {
	void			**pages;
	unsigned long		size;
	bool			overwrite;
};

/**
 * struct unit_cpu - what would be the unit's registers on one CPU
 * @handle:	the open AUX transaction
 * @area:	where it writes; NULL unless @handle is open
 * @head:	the write position, ahead of the published aux_head
 * @paused:	set by PERF_EF_PAUSE
 * @stopped:	when the unit last stopped, or 0
 *
 * Only this CPU touches it, with interrupts off. An NMI may write @paused, and
 * read the rest to take a sample.
 */
struct unit_cpu {
	struct perf_output_handle	handle;
	struct unit_area		*area;
	unsigned long			head;
	bool				paused;
	u64				stopped;
};

/**
 * struct unit - one kind of trace unit
 * @pmu:	its PMU
 * @name:	its own name, in sysfs and in debugfs
 * @alias:	the name of the hardware that it imitates
 * @record_size: output comes in multiples of this, never split by a wrap
 * @cpu:	its per-CPU state
 * @alias_dev:	the sysfs device named @alias, while @claims is not zero
 * @gap_ns:	the time from a stop to the next start, summed while @timed is set
 * @timed:	by a benchmark, whose trace is of a whole CPU
 * @claims:	how many times the "claim" file is open
 */
struct unit {
	struct pmu			pmu;
	const char			*name;
	const char			*alias;
	unsigned int			record_size;
	struct unit_cpu __percpu	*cpu;
	struct device			*alias_dev;
	u64				gap_ns;
	bool				timed;
	unsigned int			claims;
};

/* Protects unit::alias_dev and unit::claims. */
static DEFINE_MUTEX(claim_mutex);

static struct unit *unit_of(struct perf_event *event)
{
	return container_of(event->pmu, struct unit, pmu);
}

static struct unit_cpu *this_unit_cpu(struct perf_event *event)
{
	return this_cpu_ptr(unit_of(event)->cpu);
}

static bool unit_begin(struct unit_cpu *uc, struct perf_event *event)
{
	struct unit_area *area = perf_aux_output_begin(&uc->handle, event);

	if (!area) {
		event->hw.state = PERF_HES_STOPPED;
		return false;
	}

	uc->head = uc->handle.head;
	/* An NMI that sees the area must see an open handle. */
	barrier();
	WRITE_ONCE(uc->area, area);
	return true;
}

static void unit_end(struct unit_cpu *uc)
{
	struct unit_area *area = uc->area;
	unsigned long size = uc->head - uc->handle.head;

	WRITE_ONCE(uc->area, NULL);
	barrier();

	/* Hardware does not count laps: it knows only its offset in the area. */
	if (area->overwrite) {
		uc->handle.head = uc->head & (area->size - 1);
		size = area->size;
	}
	perf_aux_output_end(&uc->handle, size);
}

/* What is left of the room that there was when the transaction began. */
static size_t unit_room(const struct unit_cpu *uc)
{
	if (uc->area->overwrite)
		return SIZE_MAX;
	return uc->handle.size - (uc->head - uc->handle.head);
}

/* Append @len bytes of @data, or of zeroes if it is NULL. */
static void unit_put(struct unit_cpu *uc, const void *data, size_t len)
{
	while (len) {
		unsigned long offset = uc->head & (uc->area->size - 1);
		void *to = uc->area->pages[offset >> PAGE_SHIFT] + offset_in_page(offset);
		size_t n = min_t(size_t, len, PAGE_SIZE - offset_in_page(offset));

		if (data) {
			memcpy(to, data, n);
			data += n;
		} else {
			memset(to, 0, n);
		}
		WRITE_ONCE(uc->head, uc->head + n);
		len -= n;
	}
}

/* Store as many whole records as there is room for; return their size. */
static size_t unit_store(struct unit_cpu *uc, unsigned int record_size,
			 const void *data, size_t len)
{
	const struct unit_area *area = uc->area;
	size_t done = 0;

	while (done < len) {
		size_t to_wrap = area->size - (uc->head & (area->size - 1));
		size_t room = unit_room(uc), n;

		if (room < record_size)
			break;

		if (to_wrap < record_size) {
			unit_put(uc, NULL, to_wrap);
			continue;
		}

		n = min3(len - done, to_wrap, room);
		n = rounddown(n, record_size);
		unit_put(uc, data + done, n);
		done += n;
	}
	return done;
}

static ssize_t unit_feed(struct unit *unit, const void *data, size_t len)
{
	struct perf_event *event;
	struct unit_cpu *uc;
	size_t done;

	guard(irqsave)();

	uc = this_cpu_ptr(unit->cpu);
	event = uc->handle.event;
	if (!uc->area || event->hw.state & PERF_HES_STOPPED ||
	    READ_ONCE(uc->paused) || READ_ONCE(event->hw.aux_paused))
		return -ENXIO;

	/* Hardware would make the sync point. Here the writer has to. */
	if (!uc->head && perf_aux_half_is_new(&uc->handle) &&
	    (len < strlen(PSB) || memcmp(data, PSB, strlen(PSB))))
		return -ESTALE;

	/* The reader may have made room since; only a new transaction sees it. */
	if (unit_room(uc) < len + unit->record_size) {
		unit_end(uc);
		if (!unit_begin(uc, event))
			return -ENOSPC;
	}

	done = unit_store(uc, unit->record_size, data, len);
	/* Order the data before aux_head: (B) in perf_output_put_handle(). */
	smp_wmb();

	/*
	 * This is where hardware interrupts. It does so some way past the
	 * watermark and between two packets, which the tool relies on when it
	 * pads what it has read. The end of a write() is such a place.
	 */
	if (done < len || !unit_room(uc)) {
		perf_aux_output_flag(&uc->handle, PERF_AUX_FLAG_TRUNCATED);
		event->hw.state = PERF_HES_STOPPED;
		unit_end(uc);
	} else if (!uc->area->overwrite && (long)(uc->head - uc->handle.wakeup) >= 0) {
		unit_end(uc);
		unit_begin(uc, event);
	}

	return done ?: -ENOSPC;
}

static void unit_set_paused(struct perf_event *event, bool paused)
{
	struct unit_cpu *uc = this_unit_cpu(event);

	if (WARN_ON_ONCE(!(event->pmu->capabilities & PERF_PMU_CAP_AUX_PAUSE)))
		return;

	if (READ_ONCE(uc->handle.event) == event)
		WRITE_ONCE(uc->paused, paused);
}

static void unit_start(struct perf_event *event, int flags)
{
	struct unit_cpu *uc = this_unit_cpu(event);

	if (flags & PERF_EF_RESUME) {
		unit_set_paused(event, false);
		return;
	}

	WRITE_ONCE(uc->paused, false);

	/* A stop without PERF_EF_UPDATE leaves the transaction open. */
	if (uc->area ? uc->handle.event != event : !unit_begin(uc, event))
		return;

	perf_event_itrace_started(event);
	event->hw.state = 0;

	if (uc->stopped && unit_of(event)->timed)
		unit_of(event)->gap_ns += local_clock() - uc->stopped;
	uc->stopped = 0;
}

static void unit_stop(struct perf_event *event, int flags)
{
	struct unit_cpu *uc = this_unit_cpu(event);

	if (flags & PERF_EF_PAUSE) {
		unit_set_paused(event, true);
		return;
	}

	if (!event->hw.state && unit_of(event)->timed)
		uc->stopped = local_clock();

	event->hw.state = PERF_HES_STOPPED;
	if (flags & PERF_EF_UPDATE && uc->handle.event == event)
		unit_end(uc);
}

static int unit_add(struct perf_event *event, int flags)
{
	if (this_unit_cpu(event)->area)
		return -EBUSY;

	event->hw.state = PERF_HES_STOPPED;
	if (!(flags & PERF_EF_START))
		return 0;

	unit_start(event, 0);
	return event->hw.state & PERF_HES_STOPPED ? -EINVAL : 0;
}

static void unit_del(struct perf_event *event, int flags)
{
	unit_stop(event, PERF_EF_UPDATE);
}

static void unit_read(struct perf_event *event)
{
}

static long unit_snapshot_aux(struct perf_event *event,
			      struct perf_output_handle *handle, unsigned long size)
{
	struct unit_cpu *uc = this_unit_cpu(event);
	unsigned long head = READ_ONCE(uc->head);

	/* As pt_event_snapshot_aux() does. */
	if (WARN_ON_ONCE(!perf_get_aux(&uc->handle)))
		return 0;

	return perf_output_copy_aux(&uc->handle, handle, head - size, head);
}

static void *unit_setup_aux(struct perf_event *event, void **pages, int nr_pages,
			    bool overwrite)
{
	struct unit_area *area = kmalloc(sizeof(*area), GFP_KERNEL);

	if (area) {
		area->pages = pages;
		area->size = (unsigned long)nr_pages << PAGE_SHIFT;
		area->overwrite = overwrite;
	}
	return area;
}

static void unit_free_aux(void *area)
{
	kfree(area);
}

static int unit_event_init(struct perf_event *event)
{
	return event->attr.type == event->pmu->type ? 0 : -ENOENT;
}

static ssize_t feed_write(struct file *file, const char __user *buf, size_t len,
			  loff_t *pos)
{
	struct unit *unit = file->private_data;
	ssize_t ret;
	void *data;

	if (len % unit->record_size)
		return -EINVAL;
	if (!len)
		return 0;

	len = min_t(size_t, len, rounddown(FEED_MAX, unit->record_size));
	data = vmemdup_user(buf, len);
	if (IS_ERR(data))
		return PTR_ERR(data);

	ret = unit_feed(unit, data, len);
	kvfree(data);
	return ret;
}

static const struct file_operations feed_fops = {
	.open	= simple_open,
	.write	= feed_write,
};

static void alias_release(struct device *dev)
{
	kfree(dev);
}

/*
 * A PMU should not be unregistered while it has events, and a test that dies may
 * leave some. So the alias is only a second sysfs device for the same PMU.
 */
static int alias_add(struct unit *unit)
{
	const struct bus_type *bus = unit->pmu.dev->bus;
	struct device *dev;
	int err;

	dev = bus_find_device_by_name(bus, NULL, unit->alias);
	if (dev) {
		put_device(dev);
		return -EEXIST;
	}

	dev = kzalloc(sizeof(*dev), GFP_KERNEL);
	if (!dev)
		return -ENOMEM;

	dev->init_name = unit->alias;
	dev->bus = bus;
	dev->groups = unit->pmu.attr_groups;
	dev->release = alias_release;
	dev_set_drvdata(dev, &unit->pmu);

	err = device_register(dev);
	if (err)
		put_device(dev);
	else
		unit->alias_dev = dev;
	return err;
}

static int claim_open(struct inode *inode, struct file *file)
{
	struct unit *unit = inode->i_private;
	int err;

	guard(mutex)(&claim_mutex);

	err = unit->claims ? 0 : alias_add(unit);
	if (!err)
		unit->claims++;
	return err;
}

static int claim_release(struct inode *inode, struct file *file)
{
	struct unit *unit = inode->i_private;

	guard(mutex)(&claim_mutex);

	if (!--unit->claims)
		device_unregister(unit->alias_dev);
	return 0;
}

static const struct file_operations claim_fops = {
	.open		= claim_open,
	.release	= claim_release,
};

/* The terms that the tool needs of an intel_pt PMU. The unit ignores them. */
PMU_FORMAT_ATTR(pt,		"config:0");
PMU_FORMAT_ATTR(cyc,		"config:1");
PMU_FORMAT_ATTR(mtc,		"config:9");
PMU_FORMAT_ATTR(tsc,		"config:10");
PMU_FORMAT_ATTR(noretcomp,	"config:11");
PMU_FORMAT_ATTR(branch,		"config:13");
PMU_FORMAT_ATTR(mtc_period,	"config:14-17");
PMU_FORMAT_ATTR(psb_period,	"config:24-27");

static struct attribute *pt_format_attrs[] = {
	&format_attr_pt.attr,
	&format_attr_cyc.attr,
	&format_attr_mtc.attr,
	&format_attr_tsc.attr,
	&format_attr_noretcomp.attr,
	&format_attr_branch.attr,
	&format_attr_mtc_period.attr,
	&format_attr_psb_period.attr,
	NULL
};

static const struct attribute_group pt_format_group = {
	.name	= "format",
	.attrs	= pt_format_attrs,
};

static DEVICE_STRING_ATTR_RO(mtc, 0444, "0");
static DEVICE_STRING_ATTR_RO(psb_cyc, 0444, "0");
static DEVICE_STRING_ATTR_RO(topa_multiple_entries, 0444, "1");

static struct attribute *pt_caps_attrs[] = {
	&dev_attr_mtc.attr.attr,
	&dev_attr_psb_cyc.attr.attr,
	&dev_attr_topa_multiple_entries.attr.attr,
	NULL
};

static const struct attribute_group pt_caps_group = {
	.name	= "caps",
	.attrs	= pt_caps_attrs,
};

static const struct attribute_group *pt_groups[] = {
	&pt_format_group,
	&pt_caps_group,
	NULL
};

static DEFINE_PER_CPU(struct unit_cpu, pt_unit_cpu);
static DEFINE_PER_CPU(struct unit_cpu, bts_unit_cpu);

static struct unit pt_unit = {
	.name		= "aux_test_pt",
	.alias		= "intel_pt",
	.record_size	= 1,
	.cpu		= &pt_unit_cpu,
	.pmu		= {
		.capabilities	= PERF_PMU_CAP_AUX_PAUSE | PERF_PMU_CAP_AUX_SWAP,
		.attr_groups	= pt_groups,
		.snapshot_aux	= unit_snapshot_aux,
	},
};

static struct unit bts_unit = {
	.name		= "aux_test_bts",
	.alias		= "intel_bts",
	.record_size	= BTS_RECORD_SIZE,
	.cpu		= &bts_unit_cpu,
};

static int __init unit_register(struct unit *unit)
{
	struct pmu *pmu = &unit->pmu;
	struct dentry *dir;
	int err;

	pmu->capabilities	|= PERF_PMU_CAP_EXCLUSIVE | PERF_PMU_CAP_ITRACE |
				   PERF_PMU_CAP_AUX_HOLD;
	pmu->task_ctx_nr	= perf_sw_context;
	pmu->event_init		= unit_event_init;
	pmu->add		= unit_add;
	pmu->del		= unit_del;
	pmu->start		= unit_start;
	pmu->stop		= unit_stop;
	pmu->read		= unit_read;
	pmu->setup_aux		= unit_setup_aux;
	pmu->free_aux		= unit_free_aux;

	err = perf_pmu_register(pmu, unit->name, -1);
	if (err)
		return err;

	dir = debugfs_create_dir(unit->name, NULL);
	debugfs_create_file("feed", 0200, dir, unit, &feed_fops);
	debugfs_create_x32("capabilities", 0600, dir, (u32 *)&pmu->capabilities);
	debugfs_create_bool("timed", 0600, dir, &unit->timed);
	debugfs_create_u64("gap_ns", 0600, dir, &unit->gap_ns);
	if (pmu->dev)
		debugfs_create_file("claim", 0400, dir, unit, &claim_fops);
	return 0;
}

static int __init aux_test_unit_init(void)
{
	return unit_register(&pt_unit) ?: unit_register(&bts_unit);
}

/* After perf_event_sysfs_init(), so that the PMUs get their devices at once. */
late_initcall(aux_test_unit_init);

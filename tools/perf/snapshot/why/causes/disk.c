// SPDX-License-Identifier: GPL-2.0
/* The thread waited for a block device, or for a journal. */
#include <linux/time64.h>

#include "snapshot/base/units.h"
#include "snapshot/why/causes/disk.h"

/* From a completion's tracepoint to the waking that it leads to. */
#define COMPLETION_NS	(200 * NSEC_PER_USEC)

/* From a request to the start of the wait for it. */
#define REQUEST_NS	(20 * NSEC_PER_MSEC)
#define REQUESTS_MAX	4096

/* A file system may finish a completion in a kernel thread, on any CPU. */
#define HANDOVER_NS	(5 * NSEC_PER_MSEC)

/* So many other waits are asked for the device, if the longest does not tell. */
#define PIECES_MAX	64

/* Another program is named if it has asked for a third, and this much, since this long before. */
#define RIVAL_SECTORS	(8 << 11)
#define RIVAL_NS	((u64)NSEC_PER_SEC)

enum { QUEUED, COMPLETED };

static const struct model_tracepoint tracepoints[] = {
	[QUEUED]	= { "block:block_bio_queue", .fields = { "dev", "nr_sector" } },
	[COMPLETED]	= { "block:block_rq_complete", .fields = { "dev" } },
	{ }
};

static const char *const waits[] = {
	"io_schedule*", "jbd2_log_wait_commit", "wait_transaction_locked", "blk_io_schedule",
	"submit_bio_wait", "blk_wait_io", "wb_wait_for_completion", "xlog_wait_on_iclog",
	"xlog_cil_force_seq", "blkcg_maybe_throttle_current", "folio_wait_bit*",
	"wait_on_page_bit*", "wait_on_buffer", "rq_qos_wait", "blk_mq_get_tag", NULL
};

static const char *const completions[] = {
	"blk_update_request", "bio_endio", "blk_mq_end_request*", "folio_end_writeback", NULL
};

/*
 * The device of the last request that @thread has made. With NULL, of the last that @cpu has
 * completed, or with -1 any CPU.
 */
static u32 last_request(const struct model *model, const struct model_thread *thread, int cpu,
			u64 to, u64 reach)
{
	const struct strbuf *hits = model__hits(model, &tracepoints[thread ? QUEUED : COMPLETED]);
	const struct model_hit *first = (void *)hits->buf, *hit;

	hit = snapshot_array__after(hits, sizeof(*hit), to);
	for (int n = 0; hit > first && hit[-1].time + reach >= to && n < REQUESTS_MAX; n++) {
		hit--;
		if (thread ? hit->thread == thread : cpu < 0 || hit->cpu == cpu)
			return hit->values[0];
	}
	return 0;
}

static u32 just_completed(const struct model *model, const struct model_sample *waker)
{
	return last_request(model, NULL, waker->cpu, waker->time, COMPLETION_NS);
}

static bool claim_wait(const struct why_wait *wait, struct why_finding *finding)
{
	/* A program that ends such a wait held the page's lock, or serves the file system. */
	if (wait->waker_matches || (wait->own_matches && !(wait->woken_by && wait->woken_by->user)))
		return true;

	/* A hard interrupt that ends a sleep is more likely a timer's, whatever has completed. */
	finding->missing = &why_missing_stacks;
	return wait->by_bare_irq && !(wait->is_sleep && wait->waker->in_hardirq) &&
	       just_completed(wait->model, wait->waker);
}

/* A journal's thread is called after its device, as in "jbd2/sda1-8". */
static u32 device_in_name(const struct model *model, const struct model_thread *thread)
{
	const char *name = thread && !thread->user ? strchr(thread->comm, '/') : NULL;
	const struct snapshot_device *device;

	snapshot_table__for_each(model->info, SNAPSHOT_TABLE_DEVICES, device) {
		const size_t len = strnlen(device->name, sizeof(device->name));

		if (name && !strncmp(name + 1, device->name, len) && strchr("-", name[1 + len]))
			return device->dev;
	}
	return 0;
}

static u32 device_of_wait(const struct model *model, const struct model_thread *thread,
			  const struct model_interval *wait)
{
	const struct model_sample *waker = model__sample(model, wait->waker);
	const u64 ns = wait->to - wait->from;
	u32 dev = 0;

	if (model_sample__in_irq(waker) || model_sample__is_in(waker, completions))
		dev = just_completed(model, waker);
	if (!dev)
		dev = last_request(model, thread, -1, wait->to, ns + REQUEST_NS);

	/* A journal's thread makes the requests for those that wait for it. */
	if (!dev && waker->thread && !model_sample__in_irq(waker))
		dev = last_request(model, waker->thread, -1, wait->to, ns) ?:
		      device_in_name(model, waker->thread);
	return dev;
}

u64 why_disk__busy(const struct model *model, u32 dev, const struct model_interval *wait)
{
	const struct snapshot_counted *row;
	u64 ns = 0;

	snapshot_table__for_each(model->info, SNAPSHOT_TABLE_COUNTED, row) {
		if (row->kind == SNAPSHOT_COUNTED_BUSY && row->id == dev && row->from < wait->to &&
		    row->to > wait->from)
			ns += row->ns;
	}
	return ns;
}

/* Where the requests are not in the file, the device must at least have been busy. */
static u32 busiest_device(const struct model *model, const struct model_interval *wait)
{
	const struct snapshot_device *device;
	u64 most = 0, busy;
	u32 dev = 0;

	snapshot_table__for_each(model->info, SNAPSHOT_TABLE_DEVICES, device) {
		busy = why_disk__busy(model, device->dev, wait);
		dev = busy > most ? device->dev : dev;
		most = max(most, busy);
	}
	return most >= (wait->to - wait->from) / 2 ? dev : 0;
}

/* The wait may be for what the thread had written long before, or for another's request. */
u32 why_disk__find_device(const struct why_description *description)
{
	const struct model_interval *longest = description->longest, *piece;
	const struct model_interval *end = snapshot_array__end(description->pieces);
	const struct model *model = description->model;
	const struct model_sample *waker = model__sample(model, longest->waker);
	u32 dev = device_of_wait(model, description->thread, longest);

	for (piece = end; !dev && (const char *)piece-- > description->pieces->buf &&
	     end - piece < PIECES_MAX;)
		dev = piece->waiting ? device_of_wait(model, description->thread, piece) : 0;
	if (!dev && waker->kernel)
		dev = last_request(model, NULL, -1, waker->time, HANDOVER_NS);
	return dev ?: busiest_device(model, longest) ?:
	       last_request(model, description->thread, -1, longest->to, UINT64_MAX / 2);
}

const struct model_thread *why_disk__late_requester(const struct model *model, u32 dev,
						    const struct model_interval *wait)
{
	const struct model_thread *last = NULL;
	const struct model_hit *hit;

	snapshot_array__for_each_after(model__hits(model, &tracepoints[QUEUED]), hit,
				       wait->from + (wait->to - wait->from) / 2) {
		if (hit->time > wait->to)
			break;

		/* A request names the partition, where its completion has the whole disk. */
		if (hit->thread && !hit->thread->user && (!last || hit->values[0] == dev))
			last = hit->thread;
	}
	return last;
}

bool why_disk__is_awaited(const struct model_sample *sample)
{
	return model_sample__is_in(sample, waits);
}

struct why_text why_disk__name(struct why_description *description, u32 dev)
{
	struct why_detail *detail = why_description__detail(description, "device");
	const struct snapshot_device *device;
	struct why_text text = { };

	if (!dev)
		return text;

	scnprintf(detail->text, sizeof(detail->text), "%u:%u", dev >> SNAPSHOT_MINOR_BITS,
		  dev & ((1U << SNAPSHOT_MINOR_BITS) - 1));
	snapshot_table__for_each(description->model->info, SNAPSHOT_TABLE_DEVICES, device) {
		if (device->dev == dev)
			scnprintf(detail->text, sizeof(detail->text), "%.*s",
				  (int)sizeof(device->name) - 1, device->name);
	}
	why_text__add(&text, strchr(detail->text, ':') ? "device %s" : "%s", detail->text);
	return text;
}

void why_disk_users__add(struct why_disk_users *users, struct model_thread *thread, u64 amount)
{
	u64 *sum = snapshot_id_map__findnew(&users->sums, thread->pid, sizeof(*sum));

	if (!sum)
		return;

	*sum += amount;
	users->top = *sum > users->most ? thread : users->top;
	users->most = max(users->most, *sum);
}

/* What the kernel's threads write back is nobody's, but it counts toward the whole. */
void why_disk__name_rival(struct why_description *description, u32 dev)
{
	const struct model_interval *wait = description->longest;
	struct why_disk_users sectors = { };
	const struct model_hit *hit;
	u64 all = 0;

	snapshot_id_map__init(&sectors.sums);
	snapshot_array__for_each_after(model__hits(description->model, &tracepoints[QUEUED]), hit,
				       wait->from - min(wait->from, RIVAL_NS)) {
		if (hit->time > wait->to)
			break;
		if (hit->values[0] != dev || !hit->thread)
			continue;

		all += hit->values[1];
		if (hit->thread->user)
			why_disk_users__add(&sectors, hit->thread, hit->values[1]);
	}
	snapshot_id_map__clear(&sectors.sums);

	if (sectors.most >= RIVAL_SECTORS && sectors.most > all / 3 &&
	    sectors.top->pid != description->thread->pid)
		why_text__add(&description->afterword, ", while %s read or wrote %s there",
			      why__name(sectors.top).s, snapshot_size_text(sectors.most << 9).s);
}

static void describe(struct why_description *description)
{
	const u32 dev = why_disk__find_device(description);

	why_text__add(&description->action, "waited for %s",
		      dev ? why_disk__name(description, dev).s : "a disk");
	why_disk__name_rival(description, dev);
}

const struct why_cause why_cause_disk = {
	.name		= "disk",
	.flags		= WHY_OWN_WORK | WHY_NEVER_IDLE,
	.own		= waits,
	.waker		= completions,
	.tracepoints	= tracepoints,
	.details	= (const char *const []){ "device", NULL },
	.claim_wait	= claim_wait,
	.describe	= describe,
};

// SPDX-License-Identifier: GPL-2.0
/*
 * Rings that outlast the kernel, in the region of "reserve_mem=SIZE:2M:perf".
 *
 * A reset runs no handler, so nothing is copied at the end: the rings are in the region all
 * along, and their writers do not know. Of what an earlier kernel has left, only the header is
 * looked at, and only to see that the bytes are an image and not just someone's old memory.
 *
 * See Documentation/userspace-api/perf_persist.rst.
 */

#include <linux/anon_inodes.h>
#include <linux/capability.h>
#include <linux/crash_dump.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/io.h>
#include <linux/jhash.h>
#include <linux/kmsg_dump.h>
#include <linux/libnvdimm.h>
#include <linux/mm.h>
#include <linux/perf_event.h>
#include <linux/pgalloc_tag.h>
#include <linux/security.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>
#include <linux/uaccess.h>

#include "internal.h"
#include "persist.h"
#include "snapshot_set.h"

#define CLAIM_SIZE_VER0	16
#define PLACE_SIZE_VER0	16

static_assert(sizeof(struct perf_persist_claim) == CLAIM_SIZE_VER0);
static_assert(sizeof(struct perf_persist_place) == PLACE_SIZE_VER0);
static_assert(sizeof(struct perf_persist_header) == 344);
static_assert(sizeof(struct perf_persist_slot) == 48);

/* The check of the words after ->check, up to the offset @end. */
#define check_of(ptr, end)							\
	jhash2(&(ptr)->check + 1, ((end) - offsetofend(typeof(*(ptr)), check)) / sizeof(u32), 0)

#define header_check(header)	check_of(header, offsetof(struct perf_persist_header, status))

/**
 * struct region - The memory, and this kernel's claim on it
 * @header: Its start, or NULL if there is none. This and the next two never change.
 * @address: Its physical address.
 * @size: Its size.
 * @is_open: Bit 0 is set while it has a file.
 * @state: An &enum perf_persist_state, or 0 without a claim. Whoever changes it from LIVE
 *	may write the header's status.
 * @mutex: Protects what follows. It nests in mmap_lock, so no user memory is touched under it.
 * @layout: The claim's header, as the region's own could be damaged.
 * @rings: The ring of each slot that is used, with a reference. They stay after a close, so that
 *	a wipe knows whether their pages are in use. The seal reads them under RCU.
 * @nr_rings: How many there are.
 * @free: The offset of the first page that no ring has had.
 * @next: The ring that is to come.
 * @next_id: The id of its event, or 0.
 */
static struct region {
	struct perf_persist_header	*header;
	phys_addr_t			address, size;
	unsigned long			is_open;
	atomic_t			state;

	struct mutex			mutex;	/* the claim */
	struct perf_persist_header	layout;
	struct perf_buffer		**rings;
	unsigned int			nr_rings;
	u64				free;
	struct perf_persist_place	next;
	u64				next_id;
} region = { .mutex = __MUTEX_INITIALIZER(region.mutex) };

static void *region_at(u64 offset)
{
	return (void *)region.header + offset;
}

static struct perf_persist_slot *slot_at(unsigned int index)
{
	return (struct perf_persist_slot *)region_at(region.layout.slots) + index;
}

/* A reset need not write the caches back. */
static void write_back(void *start, size_t size)
{
	arch_wb_cache_pmem(start, size);
	wmb(); /* What is stored next may say that this is in memory. */
}

static void set_status(enum perf_persist_state state, u32 reason, const char *text)
{
	struct perf_persist_status status = {
		.state = state, .reason = reason, .cpu = raw_smp_processor_id(),
		.wall_time = ktime_get_real_fast_ns(),
	};

	strscpy(status.text, text ?: "");
	status.check = check_of(&status, sizeof(status));
	region.header->status = status;
	write_back(&region.header->status, sizeof(status));
}

static int check_image(void)
{
	struct perf_persist_header *header = region.header;

	if (header->magic != PERF_PERSIST_MAGIC)
		return -ENODATA;
	if (header->check != header_check(header) || header->address != region.address ||
	    header->size != region.size)
		return -EBADMSG;
	return 0;
}

static bool is_claimed(void)
{
	return atomic_read(&region.state) == PERF_PERSIST_LIVE;
}

/* The header goes first, so that a reset in the middle leaves no half of an image. */
static void zero_region(void)
{
	for (u64 offset = 0; offset < region.size; offset += PAGE_SIZE) {
		clear_page(region_at(offset));
		write_back(region_at(offset), PAGE_SIZE);
		cond_resched();
	}
}

/*
 * A panic may have stopped other CPUs in any lock, so this takes none. The state is stored twice,
 * since writing back a large region takes long enough for a watchdog to strike.
 */
static void seal(struct kmsg_dumper *dumper, struct kmsg_dump_detail *detail)
{
	const u32 reason = detail->reason == KMSG_DUMP_PANIC ? PERF_PERSIST_PANIC :
			   detail->reason == KMSG_DUMP_EMERG ? PERF_PERSIST_EMERGENCY :
							       PERF_PERSIST_SHUTDOWN;
	int live = PERF_PERSIST_LIVE;
	unsigned int nr;

	if (detail->reason == KMSG_DUMP_OOPS ||
	    !atomic_try_cmpxchg(&region.state, &live, PERF_PERSIST_SEALING))
		return;

	set_status(PERF_PERSIST_SEALING, reason, detail->description);

	/* Pairs with perf_persist_place(). */
	nr = smp_load_acquire(&region.nr_rings);
	for (unsigned int i = 0; i < nr; i++)
		rb_toggle_paused(region.rings[i], true);
	write_back(region.header, READ_ONCE(region.free));

	/* In a restart other CPUs still run. Their writers have seen the pause by now. */
	for (unsigned int i = 0; i < nr; i++)
		slot_at(i)->head = local_read(&region.rings[i]->head);
	write_back(slot_at(0), nr * sizeof(struct perf_persist_slot));
	set_status(PERF_PERSIST_SEALED, reason, detail->description);
}

static struct kmsg_dumper sealer = { .dump = seal, .max_reason = KMSG_DUMP_SHUTDOWN };

/* The region's own reference stays, so rb_free() frees none of its pages. */
static void *take_page(void *instead)
{
	void *page = region_at(region.free);

	free_page((unsigned long)instead);
	get_page(virt_to_page(page));
	clear_page_tag_ref(virt_to_page(page));
	WRITE_ONCE(region.free, region.free + PAGE_SIZE);
	return page;
}

/* @rb is new, and nothing has seen it yet. */
void perf_persist_place(struct perf_event *event, struct perf_buffer *rb)
{
	struct perf_persist_slot slot = {
		.flags = is_write_backward(event) ? PERF_PERSIST_SLOT_BACKWARD : 0,
		.cpu = event->cpu, .id = event->id, .data_size = perf_data_size(rb),
	};

	if (likely(READ_ONCE(region.next_id) != event->id))
		return;

	guard(mutex)(&region.mutex);
	if (region.next_id != event->id || region.next.nr_pages != rb->nr_pages || !is_claimed())
		return;

	slot.tag = region.next.tag;
	slot.offset = region.free;
	slot.check = check_of(&slot, offsetof(struct perf_persist_slot, head));
	*slot_at(region.nr_rings) = slot;
	write_back(slot_at(region.nr_rings), sizeof(slot));

	rb->user_page = take_page(rb->user_page);
	for (int i = 0; i < rb->nr_pages; i++)
		rb->data_pages[i] = take_page(rb->data_pages[i]);

	refcount_inc(&rb->refcount);
	region.rings[region.nr_rings] = rb;
	/* Pairs with seal(). */
	smp_store_release(&region.nr_rings, region.nr_rings + 1);
	WRITE_ONCE(region.next_id, 0);
}

static int ioctl_place(const void __user *arg)
{
	struct perf_persist_place place;
	struct perf_event *event;
	int err;

	err = snapshot_copy_in(&place, sizeof(place), PLACE_SIZE_VER0, arg);
	if (err)
		return err;
	if (!is_power_of_2(place.nr_pages))
		return -EINVAL;

	CLASS(fd, f)(place.fd);
	if (fd_empty(f))
		return -EBADF;
	if (IS_ERR(perf_get_event(fd_file(f))))
		return -EBADFD;

	event = fd_file(f)->private_data;
	if (READ_ONCE(event->rb))
		return -EEXIST;

	guard(mutex)(&region.mutex);
	if (!is_claimed())
		return -EPERM;
	if (region.nr_rings == region.layout.nr_slots ||
	    place.nr_pages >= (region.size - region.free) >> PAGE_SHIFT)
		return -ENOSPC;

	region.next = place;
	WRITE_ONCE(region.next_id, event->id);
	return 0;
}

static int ioctl_claim(const void __user *arg)
{
	struct perf_persist_header layout = {
		.magic = PERF_PERSIST_MAGIC, .version = PERF_PERSIST_VERSION,
		.page_size = PAGE_SIZE, .address = region.address, .size = region.size,
		.slots = PAGE_SIZE,
	};
	struct perf_persist_claim claim;
	int err;

	err = snapshot_copy_in(&claim, sizeof(claim), CLAIM_SIZE_VER0, arg);
	if (err)
		return err;
	if (!claim.nr_slots || claim.nr_slots > PERF_PERSIST_MAX_SLOTS ||
	    !PAGE_ALIGNED(claim.notes_size))
		return -EINVAL;

	layout.nr_slots = claim.nr_slots;
	layout.notes = layout.slots + PAGE_ALIGN(claim.nr_slots * sizeof(struct perf_persist_slot));
	layout.notes_size = claim.notes_size;
	layout.check = header_check(&layout);
	if (layout.notes > region.size || claim.notes_size > region.size - layout.notes)
		return -ENOSPC;

	guard(mutex)(&region.mutex);
	if (region.rings || !check_image())
		return -EEXIST;

	region.rings = kvcalloc(claim.nr_slots, sizeof(*region.rings), GFP_KERNEL_ACCOUNT);
	if (!region.rings)
		return -ENOMEM;

	zero_region();
	region.layout = layout;
	region.free = layout.notes + layout.notes_size;
	set_status(PERF_PERSIST_LIVE, 0, NULL);
	memcpy(region.header, &layout, offsetof(struct perf_persist_header, status));
	write_back(region.header, sizeof(layout));

	/* Pairs with the atomic_try_cmpxchg() in seal(). */
	atomic_set_release(&region.state, PERF_PERSIST_LIVE);
	return 0;
}

static bool has_ring_in_use(void)
{
	for (unsigned int i = 0; i < region.nr_rings; i++) {
		if (refcount_read(&region.rings[i]->refcount) > 1)
			return true;
	}
	return false;
}

static int ioctl_wipe(void)
{
	guard(mutex)(&region.mutex);

	if (has_ring_in_use())
		return -EBUSY;

	/* Our reference lets whoever found a ring before its unmapping still take it. */
	synchronize_rcu();
	if (has_ring_in_use())
		return -EBUSY;

	/* Wait for a seal. */
	atomic_set(&region.state, 0);
	WRITE_ONCE(region.next_id, 0);
	if (region.rings)
		synchronize_rcu();

	while (region.nr_rings)
		ring_buffer_put(region.rings[--region.nr_rings]);

	/* The old rings must have let go of their pages before a new one has them. */
	rcu_barrier();
	kvfree(region.rings);
	region.rings = NULL;
	zero_region();
	return 0;
}

static long persist_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	switch (cmd) {
	case PERF_PERSIST_IOC_WIPE:
		return arg ? -EINVAL : ioctl_wipe();
	case PERF_PERSIST_IOC_CLAIM:
		return ioctl_claim((const void __user *)arg);
	case PERF_PERSIST_IOC_PLACE:
		return ioctl_place((const void __user *)arg);
	}

	return -ENOTTY;
}

static ssize_t copy_pages(char __user *buf, size_t count, loff_t *ppos, bool write)
{
	size_t done = 0;

	while (done < count && !fatal_signal_pending(current)) {
		const size_t size = min(count - done, PAGE_SIZE - offset_in_page(*ppos));
		void *at = region_at(*ppos);

		if (write ? copy_from_user(at, buf + done, size) :
			    copy_to_user(buf + done, at, size))
			return done ?: -EFAULT;
		if (write)
			write_back(at, size);

		done += size;
		*ppos += size;
		cond_resched();
	}
	return done;
}

static ssize_t persist_read(struct file *file, char __user *buf, size_t count, loff_t *ppos)
{
	const int err = check_image();

	if (err || *ppos >= region.size)
		return err;

	return copy_pages(buf, min_t(u64, count, region.size - *ppos), ppos, false);
}

/* A wipe that races with this only gets its own caller's bytes, within the region. */
static ssize_t persist_write(struct file *file, const char __user *buf, size_t count, loff_t *ppos)
{
	scoped_guard(mutex, &region.mutex) {
		const u64 offset = *ppos - region.layout.notes;

		if (!is_claimed())
			return -EPERM;
		if (offset > region.layout.notes_size || count > region.layout.notes_size - offset)
			return -EINVAL;
	}

	return copy_pages((char __user *)buf, count, ppos, true);
}

static loff_t persist_llseek(struct file *file, loff_t offset, int whence)
{
	return fixed_size_llseek(file, offset, whence, region.size);
}

static int persist_release(struct inode *inode, struct file *file)
{
	int live = PERF_PERSIST_LIVE;

	scoped_guard(mutex, &region.mutex) {
		if (atomic_try_cmpxchg(&region.state, &live, PERF_PERSIST_CLOSED))
			set_status(PERF_PERSIST_CLOSED, 0, NULL);
	}

	clear_bit_unlock(0, &region.is_open);
	return 0;
}

static const struct file_operations persist_fops = {
	.release	= persist_release,
	.read		= persist_read,
	.write		= persist_write,
	.llseek		= persist_llseek,
	.unlocked_ioctl	= persist_ioctl,
	.compat_ioctl	= compat_ptr_ioctl,
};

long perf_persist_open(unsigned long flags)
{
	struct file *file;
	int err;

	if (flags)
		return -EINVAL;

	/* An image has the stacks of any task, and addresses of a kernel. */
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	err = perf_allow_kernel() ?: security_locked_down(LOCKDOWN_PERF);
	if (err)
		return err;
	if (!region.header)
		return -ENODEV;

	CLASS(get_unused_fd, fd)(O_CLOEXEC);
	if (fd < 0)
		return fd;
	if (test_and_set_bit_lock(0, &region.is_open))
		return -EBUSY;

	file = anon_inode_getfile_fmode("[perf_persist]", &persist_fops, NULL, O_RDWR,
					FMODE_LSEEK | FMODE_PREAD | FMODE_PWRITE |
					FMODE_ATOMIC_POS);
	if (IS_ERR(file)) {
		clear_bit_unlock(0, &region.is_open);
		return PTR_ERR(file);
	}

	fd_install(fd, file);
	return take_fd(fd);
}

static int __init perf_persist_init(void)
{
	phys_addr_t start, size;

	/* A capture kernel inherits the parameter, but the image is in the vmcore. */
	if (is_kdump_kernel() || !reserve_mem_find_by_name("perf", &start, &size))
		return 0;

	if (!IS_ALIGNED(start, PERF_PERSIST_ALIGN) || size < PERF_PERSIST_ALIGN) {
		pr_warn("perf: the region is not used; give reserve_mem=SIZE:2M:perf\n");
		return 0;
	}

	region.address = start;
	region.size = round_down(size, PAGE_SIZE);
	region.header = phys_to_virt(start);
	return kmsg_dump_register(&sealer);
}
device_initcall(perf_persist_init);

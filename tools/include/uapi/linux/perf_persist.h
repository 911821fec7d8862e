/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Rings in a region of memory that outlasts a panic and a reset.
 *
 * See Documentation/userspace-api/perf_persist.rst. Structures that start with their size
 * follow the rules of <linux/perf_snapshot.h>, and their ioctls name only that first member.
 */
#ifndef _UAPI_LINUX_PERF_PERSIST_H
#define _UAPI_LINUX_PERF_PERSIST_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define PERF_PERSIST_MAGIC	0x5453495352455050ULL	/* "PPERSIST" */
#define PERF_PERSIST_VERSION	1

/* The region's physical address is a multiple of this, so that it can be found in a vmcore. */
#define PERF_PERSIST_ALIGN	0x200000

#define PERF_PERSIST_MAX_SLOTS	65536

/**
 * enum perf_persist_state - What has become of a claim
 * @PERF_PERSIST_LIVE: Its file is open. Found by a later reader, the machine stopped unawares.
 * @PERF_PERSIST_CLOSED: Its file was closed.
 * @PERF_PERSIST_SEALING: The machine is going down, and the rings are being written back.
 * @PERF_PERSIST_SEALED: They have been, and each slot has its head.
 */
enum perf_persist_state {
	PERF_PERSIST_LIVE	= 1,
	PERF_PERSIST_CLOSED	= 2,
	PERF_PERSIST_SEALING	= 3,
	PERF_PERSIST_SEALED	= 4,
};

/**
 * enum perf_persist_reason - Why a claim was sealed
 * @PERF_PERSIST_PANIC: The kernel panicked.
 * @PERF_PERSIST_EMERGENCY: It restarted at once, as for SysRq-b.
 * @PERF_PERSIST_SHUTDOWN: It restarted or halted in order.
 */
enum perf_persist_reason {
	PERF_PERSIST_PANIC	= 1,
	PERF_PERSIST_EMERGENCY	= 2,
	PERF_PERSIST_SHUTDOWN	= 3,
};

/**
 * struct perf_persist_status - The part of the header that changes
 * @check: jhash2() of the rest of this structure, with a seed of 0.
 * @state: An &enum perf_persist_state.
 * @reason: An &enum perf_persist_reason, or 0.
 * @cpu: On which the state was set.
 * @wall_time: When, in nanoseconds since the epoch.
 * @text: The panic's, which ends with a NUL.
 */
struct perf_persist_status {
	__u32		check;
	__u32		state;
	__u32		reason;
	__u32		cpu;
	__aligned_u64	wall_time;
	char		text[256];
};

/**
 * struct perf_persist_header - The start of the region
 * @magic: %PERF_PERSIST_MAGIC
 * @check: jhash2() of what follows up to @status, with a seed of 0.
 * @version: %PERF_PERSIST_VERSION
 * @page_size: The size of each ring's control page.
 * @nr_slots: How many &struct perf_persist_slot there is room for.
 * @address: The region's physical address.
 * @size: Its size.
 * @slots: Their offset in it.
 * @notes: That of the notes, which only their writer understands.
 * @notes_size: Their size. The rings come after them.
 * @status: See there.
 */
struct perf_persist_header {
	__aligned_u64			magic;
	__u32				check;
	__u32				version;
	__u32				page_size;
	__u32				nr_slots;
	__aligned_u64			address;
	__aligned_u64			size;
	__aligned_u64			slots;
	__aligned_u64			notes;
	__aligned_u64			notes_size;
	struct perf_persist_status	status;
};

/* The ring is written backward. */
#define PERF_PERSIST_SLOT_BACKWARD	0x1U

/**
 * struct perf_persist_slot - One ring. The first slot that is all zeroes ends the list
 * @check: jhash2() of what follows up to @head, with a seed of 0.
 * @flags: %PERF_PERSIST_SLOT_BACKWARD or 0.
 * @cpu: That of the event which has mapped it, or -1.
 * @tag: As it was placed with.
 * @id: That event's ``PERF_EVENT_IOC_ID``.
 * @offset: Of its control page. The data follows.
 * @data_size: The size of that.
 * @head: Once sealed, how far writers had reserved. It may be ahead of ``data_head``.
 */
struct perf_persist_slot {
	__u32		check;
	__u32		flags;
	__s32		cpu;
	__u32		tag;
	__aligned_u64	id;
	__aligned_u64	offset;
	__aligned_u64	data_size;
	__aligned_u64	head;
};

/**
 * define PERF_EVENT_IOC_PERSIST_OPEN - Open the region
 *
 * An ioctl on any perf event, whose argument must be 0. It returns the region's descriptor,
 * which is close-on-exec. The other ioctls in this file go to that. lseek() to its end gives the
 * region's size.
 *
 * - ``EPERM``: the caller lacks ``CAP_SYS_ADMIN`` in the initial user namespace, or the
 *   kernel is locked down.
 * - ``EACCES``: a security module denies it the kernel.
 * - ``ENODEV``: the machine was booted without a region.
 * - ``EBUSY``: it is open already.
 *
 * pread() gives the image, which must not be trusted.
 *
 * - ``ENODATA``: there is none.
 * - ``EBADMSG``: there was one, but its header is damaged or is of another region.
 *
 * pwrite() stores notes, and has written them back to memory when it returns.
 *
 * - ``EPERM``: this descriptor has no claim.
 * - ``EINVAL``: the bytes are not all within the notes.
 */
#define PERF_EVENT_IOC_PERSIST_OPEN	_IO('$', 0x52)

/**
 * define PERF_PERSIST_IOC_WIPE - End any claim, and zero the region
 *
 * The argument must be 0.
 *
 * - ``EBUSY``: a ring in it is still mapped, or is in a frozen set.
 */
#define PERF_PERSIST_IOC_WIPE		_IO('$', 0x53)

/**
 * struct perf_persist_claim - How to lay the region out
 * @size: sizeof(struct perf_persist_claim)
 * @nr_slots: For how many rings there is to be room, up to %PERF_PERSIST_MAX_SLOTS.
 * @notes_size: In bytes, a multiple of the page size.
 */
struct perf_persist_claim {
	__u32		size;
	__u32		nr_slots;
	__aligned_u64	notes_size;
};

/**
 * define PERF_PERSIST_IOC_CLAIM - Zero the region, and write a header
 *
 * Takes a &struct perf_persist_claim. The claim lasts until a wipe, or the descriptor's close.
 *
 * - ``EINVAL``: a value is outside its limits.
 * - ``ENOSPC``: the slots and the notes do not fit.
 * - ``EEXIST``: there is an image, which has to be wiped first.
 */
#define PERF_PERSIST_IOC_CLAIM		_IOW('$', 0x54, __u32)

/**
 * struct perf_persist_place - A ring that is to be in the region
 * @size: sizeof(struct perf_persist_place)
 * @fd: An event that has no ring.
 * @nr_pages: How many data pages it will map, a power of two.
 * @tag: Anything, for the slot.
 */
struct perf_persist_place {
	__u32	size;
	__s32	fd;
	__u32	nr_pages;
	__u32	tag;
};

/**
 * define PERF_PERSIST_IOC_PLACE - Have an event's next ring of that size in the region
 *
 * Takes a &struct perf_persist_place, and replaces an earlier one that no mmap() has followed.
 * The pages are not used again within a claim.
 *
 * - ``EINVAL``: the size is no power of two.
 * - ``EBADF``: the descriptor is not open.
 * - ``EBADFD``: it is not a perf event.
 * - ``EEXIST``: the event has a ring.
 * - ``EPERM``: this descriptor has no claim.
 * - ``ENOSPC``: the region has no slot left, or too few pages.
 */
#define PERF_PERSIST_IOC_PLACE		_IOW('$', 0x55, __u32)

#endif /* _UAPI_LINUX_PERF_PERSIST_H */

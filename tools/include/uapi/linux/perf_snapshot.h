/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Snapshot sets: freeze a group of perf rings without stopping their writers.
 *
 * See Documentation/userspace-api/perf_snapshot.rst.
 */
#ifndef _UAPI_LINUX_PERF_SNAPSHOT_H
#define _UAPI_LINUX_PERF_SNAPSHOT_H

#include <linux/ioctl.h>
#include <linux/perf_event.h>
#include <linux/types.h>

/**
 * DOC: Arguments
 *
 * Every structure starts with its own size, which the caller sets, and has the
 * same layout for 32-bit and 64-bit callers. Any call that takes one can fail
 * with:
 *
 * - ``EFAULT``: the structure cannot be read or written.
 * - ``EMSGSIZE``: the size is less than that of the structure's first version.
 * - ``E2BIG``: the size is more than a page, or an input structure has non-zero
 *   bytes past the part that this kernel knows.
 * - ``EINVAL``: a flag or a type is unknown.
 *
 * In an output structure, the bytes past the part that this kernel knows are
 * set to zero, and the size is set to that of the known part.
 */

/**
 * DOC: Creating a set
 *
 * ``PERF_EVENT_IOC_SNAPSHOT_CREATE``, from <linux/perf_event.h>, creates an
 * empty, armed set. It is an ioctl on any perf event descriptor; that event
 * does not join the set. The argument is a flags value and must be 0. It returns
 * the set's descriptor, which is close-on-exec. A kernel without snapshot sets
 * fails with ``ENOTTY``.
 *
 * The ioctls in this file go to the set's descriptor.
 */

/**
 * enum perf_snapshot_member_type - What an event does for a set
 * @PERF_SNAPSHOT_RING: A freeze copies the event's ring into a window. The
 *	event must have &perf_event_attr.write_backward. The window is as large
 *	as the ring's data area and is charged like it.
 * @PERF_SNAPSHOT_TRIGGER: Each sample of the event, or of one inherited from
 *	it, freezes the set just after the sample is written. The event need not
 *	have a ring, and its ring need not be in the set.
 * @PERF_SNAPSHOT_AUX: A freeze by a trigger stops the trace unit of the event
 *	and of those inherited from it, and publishes ``aux_head``. The unit
 *	stays stopped until the set is re-armed or the event leaves the set. If its
 *	area is split, it goes on in the other half instead.
 */
enum perf_snapshot_member_type {
	PERF_SNAPSHOT_RING	= 1,
	PERF_SNAPSHOT_TRIGGER	= 2,
	PERF_SNAPSHOT_AUX	= 3,
};

/* Neither act on nor count samples taken in the set creator's thread group. */
#define PERF_SNAPSHOT_TRIGGER_IGNORE_SELF	0x1U

/**
 * struct perf_snapshot_member - An event to add or remove
 * @size: sizeof(struct perf_snapshot_member)
 * @type: An &enum perf_snapshot_member_type. An event may join once as each.
 * @fd: The event's descriptor.
 * @flags: %PERF_SNAPSHOT_TRIGGER_IGNORE_SELF when adding a trigger, or 0.
 */
struct perf_snapshot_member {
	__u32	size;
	__u32	type;
	__s32	fd;
	__u32	flags;
};

/* The most rings in one set, and the most memberships of one event. */
#define PERF_SNAPSHOT_MAX_RINGS		16384
#define PERF_SNAPSHOT_MAX_PER_EVENT	16

/**
 * define PERF_SNAPSHOT_IOC_ADD - Add a &struct perf_snapshot_member
 *
 * Works in any state. A ring that is added to a frozen set gets its first window
 * from the next freeze. The set keeps neither the event nor its ring alive: an
 * event leaves when its last descriptor and mapping are gone.
 *
 * - ``EBADF``: the descriptor is not open.
 * - ``EBADFD``: it is not a perf event.
 * - ``EOPNOTSUPP``: the event does not write backward (ring), does not sample
 *   (trigger), or has no trace unit that can be held (AUX).
 * - ``ENXIO``: the event has no mapped data pages (ring) or AUX area (AUX).
 * - ``EPERM``: the window would exceed the locked-memory limits.
 * - ``ENOMEM``: the window cannot be allocated.
 * - ``EEXIST``: the event is already a member of this type.
 * - ``EMLINK``: the event has %PERF_SNAPSHOT_MAX_PER_EVENT memberships.
 * - ``ENOSPC``: the set has %PERF_SNAPSHOT_MAX_RINGS rings.
 */
#define PERF_SNAPSHOT_IOC_ADD		_IO('$', 0x41)

/**
 * define PERF_SNAPSHOT_IOC_REMOVE - Remove a &struct perf_snapshot_member
 *
 * Works in any state. If the set is frozen, the ring's window stays readable,
 * and charged, until the set is re-armed.
 *
 * - ``EBADF``, ``EBADFD``: as for %PERF_SNAPSHOT_IOC_ADD.
 * - ``ENOENT``: the event is not a member of this type.
 */
#define PERF_SNAPSHOT_IOC_REMOVE	_IO('$', 0x42)

/* Stop the AUX members, as a trigger does. */
#define PERF_SNAPSHOT_FREEZE_AUX	0x1U

/**
 * define PERF_SNAPSHOT_IOC_FREEZE - Freeze the set now
 *
 * The argument is a flags value: %PERF_SNAPSHOT_FREEZE_AUX or 0. A hold-off does
 * not apply. Returns when the windows can be read, also if it fails with:
 *
 * - ``EALREADY``: the set was not armed. The earlier freeze is left as it is.
 */
#define PERF_SNAPSHOT_IOC_FREEZE	_IO('$', 0x43)

/**
 * struct perf_snapshot_rearm - How to re-arm
 * @size: sizeof(struct perf_snapshot_rearm)
 * @flags: Must be 0.
 * @holdoff_ns: For this long, triggers are only counted.
 */
struct perf_snapshot_rearm {
	__u32		size;
	__u32		flags;
	__aligned_u64	holdoff_ns;
};

/**
 * define PERF_SNAPSHOT_IOC_REARM - Drop the windows and restart the AUX members
 *
 * Takes a &struct perf_snapshot_rearm. If the set's creator lacked ``CAP_SYS_NICE``,
 * it first waits until that user's freezes are within their share of a CPU.
 *
 * - ``EALREADY``: the set is armed.
 * - ``EBUSY``: the set is freezing, so nobody has seen its windows yet.
 */
#define PERF_SNAPSHOT_IOC_REARM		_IO('$', 0x44)

/**
 * struct perf_snapshot_mute - A hold-off for one trigger
 * @size: sizeof(struct perf_snapshot_mute)
 * @fd: An event that is a trigger of the set, or one of its deadlines.
 * @holdoff_ns: For this long from now it is only counted. 0 ends that.
 */
struct perf_snapshot_mute {
	__u32		size;
	__s32		fd;
	__aligned_u64	holdoff_ns;
};

/**
 * define PERF_SNAPSHOT_IOC_MUTE - Keep one trigger from freezing the set, and not the others
 *
 * Takes a &struct perf_snapshot_mute. Samples and reports go on.
 *
 * - ``EBADF``: the descriptor is not open.
 * - ``EBADFD``: it is neither a perf event nor a deadline.
 * - ``ENOENT``: it is not one of this set.
 */
#define PERF_SNAPSHOT_IOC_MUTE		_IOW('$', 0x51, __u32)

/**
 * enum perf_snapshot_state - Where a set is in its cycle
 * @PERF_SNAPSHOT_ARMED: Waiting for a trigger or %PERF_SNAPSHOT_IOC_FREEZE.
 * @PERF_SNAPSHOT_FREEZING: The kernel is filling the windows.
 * @PERF_SNAPSHOT_FROZEN: The windows can be read; poll() reports ``POLLIN``.
 */
enum perf_snapshot_state {
	PERF_SNAPSHOT_ARMED	= 0,
	PERF_SNAPSHOT_FREEZING	= 1,
	PERF_SNAPSHOT_FROZEN	= 2,
};

/**
 * enum perf_snapshot_cause_type - What froze a set
 * @PERF_SNAPSHOT_CAUSE_NONE: The set is not frozen.
 * @PERF_SNAPSHOT_CAUSE_IOCTL: %PERF_SNAPSHOT_IOC_FREEZE.
 * @PERF_SNAPSHOT_CAUSE_TRIGGER: A sample of a trigger.
 */
enum perf_snapshot_cause_type {
	PERF_SNAPSHOT_CAUSE_NONE	= 0,
	PERF_SNAPSHOT_CAUSE_IOCTL	= 1,
	PERF_SNAPSHOT_CAUSE_TRIGGER	= 2,
};

/**
 * struct perf_snapshot_cause - Why a set froze
 * @type: An &enum perf_snapshot_cause_type. The other fields are 0 unless it is
 *	%PERF_SNAPSHOT_CAUSE_TRIGGER.
 * @cpu: The CPU that took the sample, if the trigger has ``PERF_SAMPLE_CPU`` or
 *	is bound to a CPU; otherwise -1.
 * @pid: The sample's process, if the trigger has ``PERF_SAMPLE_TID``.
 * @tid: The sample's thread, likewise.
 * @id: The trigger's ``PERF_EVENT_IOC_ID``.
 */
struct perf_snapshot_cause {
	__u32		type;
	__s32		cpu;
	__u32		pid;
	__u32		tid;
	__aligned_u64	id;
};

/**
 * struct perf_snapshot_status - The state of a set
 * @size: In: sizeof(struct perf_snapshot_status)
 * @state: An &enum perf_snapshot_state. The fields from @nr_windows on are 0
 *	unless it is %PERF_SNAPSHOT_FROZEN.
 * @suppressed: Trigger samples, since the set was created, that came while it
 *	was not armed or during a hold-off.
 * @nr_members: Rings, triggers and AUX events in the set.
 * @nr_windows: Windows that can be read.
 * @cause: Why the set froze.
 * @time: When it froze, in ``CLOCK_MONOTONIC`` nanoseconds.
 * @aux_time: When the last AUX member had stopped, in that event's clock; 0 if
 *	this freeze stopped none.
 */
struct perf_snapshot_status {
	__u32				size;
	__u32				state;
	__aligned_u64			suppressed;
	__u32				nr_members;
	__u32				nr_windows;
	struct perf_snapshot_cause	cause;
	__aligned_u64			time;
	__aligned_u64			aux_time;
};

/**
 * define PERF_SNAPSHOT_IOC_STATUS - Fill a &struct perf_snapshot_status
 */
#define PERF_SNAPSHOT_IOC_STATUS	_IO('$', 0x45)

/* The event had no ring at the freeze, so the window is empty. */
#define PERF_SNAPSHOT_WINDOW_UNMAPPED	0x1U

/**
 * struct perf_snapshot_window - What a freeze kept of one ring
 * @size: In: sizeof(struct perf_snapshot_window)
 * @index: In: which window, from 0, in the order that the rings were added.
 * @id: The ``PERF_EVENT_IOC_ID`` of the event that the ring was added with.
 * @cpu: That event's CPU, or -1 for a ring that follows a thread.
 * @flags: %PERF_SNAPSHOT_WINDOW_UNMAPPED or 0.
 * @head: The ring's ``data_head`` at the freeze. The window's byte N was at ring
 *	position @head + N. Positions fall as a backward ring is written.
 * @data_size: Bytes in the window: whole records, the newest first.
 * @cut: Bytes at the old end that the ring held at the freeze, but that were
 *	overwritten before they could be copied. The remains of a record that
 *	was already partly overwritten at the freeze are dropped, not counted.
 * @time: When @head was taken, in the clock of the ring's events.
 * @cause: Why the set froze.
 */
struct perf_snapshot_window {
	__u32				size;
	__u32				index;
	__aligned_u64			id;
	__s32				cpu;
	__u32				flags;
	__aligned_u64			head;
	__aligned_u64			data_size;
	__aligned_u64			cut;
	__aligned_u64			time;
	struct perf_snapshot_cause	cause;
};

/**
 * define PERF_SNAPSHOT_IOC_WINDOW - Describe a window and select it for read()
 *
 * Fills a &struct perf_snapshot_window, and puts the read position at the start
 * of that window. A window can be selected any number of times.
 *
 * - ``EAGAIN``: the set is not frozen.
 * - ``ENOENT``: there is no window with this index.
 *
 * read() then returns as many whole records as fit, and 0 at the end of the
 * window. It never waits for a freeze.
 *
 * - ``EAGAIN``: the set is not frozen.
 * - ``ENODATA``: no window was selected since the freeze.
 * - ``EMSGSIZE``: the next record is larger than the buffer.
 */
#define PERF_SNAPSHOT_IOC_WINDOW	_IO('$', 0x46)

/**
 * define PERF_EVENT_IOC_AUX_SPLIT - Give an AUX area two halves
 *
 * An ioctl on the event that is about to map the area, which must then be read-only
 * and have at least two pages. The argument must be 0. The unit writes to one half, and
 * ``aux_head`` counts from the start of that. It lasts for as long as the ring.
 *
 * - ``EOPNOTSUPP``: the PMU cannot do this.
 * - ``ENXIO``: the event has no ring.
 * - ``EBUSY``: the ring has an AUX area already.
 */
#define PERF_EVENT_IOC_AUX_SPLIT	_IO('$', 0x4e)

#define PERF_SNAPSHOT_HALF_RETURN	0x1U	/* in: the reader is done with its half */
#define PERF_SNAPSHOT_HALF_LENT		0x2U	/* out: the reader has one */

/**
 * struct perf_snapshot_half - Where the trace is in a split AUX area
 * @size: In: sizeof(struct perf_snapshot_half)
 * @flags: As above. The fields from @lent_offset on are 0 unless a half is lent.
 * @half_size: Bytes in each half.
 * @offset: Of the unit's half, in the mapping.
 * @head: Where in that the unit last stopped.
 * @lent_offset: Of the reader's half.
 * @lent_head: Where its trace ends. It is final once the set is frozen.
 * @gap_ns: For how long the swap kept the unit from tracing.
 *
 * A half starts as zeroes. So if it has others past its head, it has wrapped.
 */
struct perf_snapshot_half {
	__u32		size;
	__u32		flags;
	__aligned_u64	half_size;
	__aligned_u64	offset;
	__aligned_u64	head;
	__aligned_u64	lent_offset;
	__aligned_u64	lent_head;
	__aligned_u64	gap_ns;
};

/**
 * define PERF_EVENT_IOC_AUX_HALF - Fill a &struct perf_snapshot_half, or return a half
 *
 * An ioctl on an event of that area. A half stays lent, also past the re-arm, until it
 * is returned. It is then zeroed, and the next freeze can swap to it.
 *
 * - ``ENXIO``: the event has no split area.
 * - ``EALREADY``: there is no half to return.
 * - ``EBUSY``: the unit has yet to leave it, after a wait of 100 ms.
 */
#define PERF_EVENT_IOC_AUX_HALF		_IO('$', 0x4f)

/**
 * define PERF_EVENT_IOC_IGNORE_PROCESS - Keep a process out of a tracepoint
 *
 * An ioctl on a tracepoint, kprobe or uprobe event, not on a set. The argument is a
 * pid. Hits in the threads of that process are neither counted nor sampled, but for
 * those in interrupts. That costs a hit far less than a filter on ``common_pid``.
 *
 * - ``EOPNOTSUPP``: the event is of another kind, or follows a task.
 * - ``ESRCH``: there is no such process.
 * - ``ENOSPC``: the event ignores two others.
 */
#define PERF_EVENT_IOC_IGNORE_PROCESS	_IO('$', 0x47)

/**
 * define PERF_EVENT_IOC_TRIM_STACK - Leave the unused part of stack copies out of the ring
 *
 * An ioctl on an event with ``PERF_SAMPLE_STACK_USER``, which takes 0. From then on, the
 * ``size`` of each copy is what can be read of the stack, rounded up to 8 bytes, if that
 * is less than ``sample_stack_user``. The event's children do the same.
 *
 * - ``EINVAL``: the event copies no stacks, or the argument is not 0.
 */
#define PERF_EVENT_IOC_TRIM_STACK	_IO('$', 0x50)

#endif /* _UAPI_LINUX_PERF_SNAPSHOT_H */

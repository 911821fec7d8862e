/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Deadlines: freeze a snapshot set when something has gone on for too long.
 *
 * See Documentation/userspace-api/perf_deadline.rst. Structures that start with
 * their size follow the rules of <linux/perf_snapshot.h>.
 */
#ifndef _UAPI_LINUX_PERF_DEADLINE_H
#define _UAPI_LINUX_PERF_DEADLINE_H

#include <linux/ioctl.h>
#include <linux/types.h>

/**
 * enum perf_deadline_pairing - What a BEGIN and its END have in common
 * @PERF_DEADLINE_THREAD: The thread that hits them. A duration is forgotten when
 *	that exits or calls exec.
 * @PERF_DEADLINE_PROCESS_KEY: The process and the key. It is forgotten when the
 *	process's first thread exits, and at an exec.
 * @PERF_DEADLINE_KEY: The key alone.
 * @PERF_DEADLINE_WAITER: The thread that the key's one field names. That is the
 *	one that is late. Nothing begins for a thread that is on a CPU.
 */
enum perf_deadline_pairing {
	PERF_DEADLINE_THREAD		= 0,
	PERF_DEADLINE_PROCESS_KEY	= 1,
	PERF_DEADLINE_KEY		= 2,
	PERF_DEADLINE_WAITER		= 3,
};

/*
 * Each BEGIN needs an END of its own, and the outermost is timed. Without this, a
 * BEGIN does nothing while an earlier one is being timed.
 */
#define PERF_DEADLINE_NESTS		0x1U

#define PERF_DEADLINE_MIN_NS		100000
#define PERF_DEADLINE_MAX_SLOTS		0x100000
#define PERF_DEADLINE_MAX_RAW		512
#define PERF_DEADLINE_MAX_STACK		65536

/**
 * struct perf_deadline_attr - What to time
 * @size: sizeof(struct perf_deadline_attr)
 * @flags: %PERF_DEADLINE_NESTS or 0.
 * @pairing: An &enum perf_deadline_pairing.
 * @nr_slots: How many durations can be open at once.
 * @threshold_ns: After this long, one is late.
 * @raw_size: How much is kept of a BEGIN's payload.
 * @stack_size: How much is copied of the late thread's user stack.
 * @regs: Which of its user registers, as in ``perf_event_attr.sample_regs_user``.
 */
struct perf_deadline_attr {
	__u32		size;
	__u32		flags;
	__u32		pairing;
	__u32		nr_slots;
	__aligned_u64	threshold_ns;
	__u32		raw_size;
	__u32		stack_size;
	__aligned_u64	regs;
};

/**
 * define PERF_SNAPSHOT_IOC_DEADLINE - Create a deadline
 *
 * An ioctl on a snapshot set, which takes a &struct perf_deadline_attr. It returns
 * the deadline's descriptor, which is close-on-exec and keeps the set alive. The
 * other ioctls in this file go to that.
 *
 * - ``EINVAL``: a value is outside its limits.
 * - ``EACCES``: the caller lacks ``CAP_PERFMON``, or a security module denies it
 *   the kernel or whole CPUs.
 * - ``EOPNOTSUPP``: the caller is not in the initial pid namespace.
 * - ``ENOMEM``: the slots cannot be allocated.
 */
#define PERF_SNAPSHOT_IOC_DEADLINE	_IO('$', 0x48)

/* What a hit does, in this order. END and BEGIN together are a heartbeat. */
#define PERF_DEADLINE_END		0x01U
#define PERF_DEADLINE_CANCEL		0x02U	/* forget all that is open for the key */
#define PERF_DEADLINE_BEGIN		0x04U
#define PERF_DEADLINE_SAMPLE		0x08U	/* what it would have done unbound */

/*
 * Alone, and for an event of any kind: only the tasks that the event follows, or that
 * are in its cgroup, can be late. Several such events add up.
 */
#define PERF_DEADLINE_SCOPE		0x10U

/* A field with none of these is an unsigned number of 1, 2, 4 or 8 bytes. */
#define PERF_DEADLINE_FIELD_SIGNED	0x01U
#define PERF_DEADLINE_FIELD_BYTES	0x02U	/* an array */
#define PERF_DEADLINE_FIELD_TEXT	0x04U	/* one that ends at a NUL */
#define PERF_DEADLINE_FIELD_DATA_LOC	0x08U	/* the field says where the array is */
#define PERF_DEADLINE_FIELD_REL_LOC	0x10U	/* the same, counting from its own end */

#define PERF_DEADLINE_MAX_FIELDS	4

/**
 * struct perf_deadline_field - A part of the key, as the event's format file has it
 * @offset: In the payload.
 * @size: In bytes.
 * @flags: Its kind. Equal numbers are equal keys, whatever their sizes.
 */
struct perf_deadline_field {
	__u16	offset;
	__u16	size;
	__u32	flags;
};

/**
 * struct perf_deadline_bind - An event that drives a deadline
 * @size: sizeof(struct perf_deadline_bind)
 * @fd: A tracepoint, kprobe or uprobe event. Those inherited from it are bound too.
 * @actions: What each hit does that has passed the event's filter.
 * @nr_fields: How many of @key there are: none for %PERF_DEADLINE_THREAD, one number
 *	for %PERF_DEADLINE_WAITER, and otherwise at least one.
 * @skip_offset: Of a 32-bit word in the payload.
 * @skip_mask: A hit with any of these bits in that word only samples, if that.
 * @key: The fields.
 */
struct perf_deadline_bind {
	__u32				size;
	__s32				fd;
	__u32				actions;
	__u32				nr_fields;
	__u32				skip_offset;
	__u32				skip_mask;
	struct perf_deadline_field	key[PERF_DEADLINE_MAX_FIELDS];
};

/**
 * define PERF_DEADLINE_IOC_BIND - Bind an event
 *
 * Takes a &struct perf_deadline_bind. The binding lasts until either is closed.
 *
 * - ``EINVAL``: the actions or the key make no sense, or the event has another
 *   clock than those bound before.
 * - ``EBADF``: the descriptor is not open.
 * - ``EBADFD``: it is not a perf event.
 * - ``EOPNOTSUPP``: the event has no payload; or, as a scope, no task and no cgroup.
 * - ``EBUSY``: the event is bound already.
 */
#define PERF_DEADLINE_IOC_BIND		_IO('$', 0x49)

/**
 * struct perf_deadline_status - What has happened since a deadline was created
 * @size: In: sizeof(struct perf_deadline_status)
 * @nr_slots: How many are in use, by what is open or has only just ended.
 * @begun: BEGINs.
 * @ended: ENDs that found their BEGIN.
 * @longest_ns: Of the durations that have ended.
 * @refused: BEGINs for which there was no slot.
 * @refused_time: When the last of those came, in the events' clock.
 * @missed: Hits that interrupted the handling of another, and ENDs that a BPF program
 *	dropped. Each made the deadline forget all that was open.
 * @dropped: Reports of late durations for which there was no room.
 */
struct perf_deadline_status {
	__u32		size;
	__u32		nr_slots;
	__aligned_u64	begun;
	__aligned_u64	ended;
	__aligned_u64	longest_ns;
	__aligned_u64	refused;
	__aligned_u64	refused_time;
	__aligned_u64	missed;
	__aligned_u64	dropped;
};

/**
 * define PERF_DEADLINE_IOC_STATUS - Fill a &struct perf_deadline_status
 */
#define PERF_DEADLINE_IOC_STATUS	_IO('$', 0x4a)

/**
 * define PERF_DEADLINE_IOC_CLEAR - Forget all that is open
 *
 * For when ENDs may have gone unseen. The argument must be 0.
 */
#define PERF_DEADLINE_IOC_CLEAR		_IO('$', 0x4b)

/**
 * enum perf_deadline_report_type - What a report says
 * @PERF_DEADLINE_LATE: A duration has passed the threshold. The report describes
 *	its BEGIN, and its time is when it was due.
 * @PERF_DEADLINE_ENDED: One that was late has ended. The report describes the END.
 */
enum perf_deadline_report_type {
	PERF_DEADLINE_LATE	= 1,
	PERF_DEADLINE_ENDED	= 2,
};

/**
 * struct perf_deadline_report - What read() gives
 * @size: Of the whole report, a multiple of 8.
 * @type: An &enum perf_deadline_report_type.
 * @misc: The hit's CPU mode, as in &struct perf_event_header.
 * @pid: The process.
 * @tid: The thread.
 * @cpu: Of the hit.
 * @raw_size: Bytes in @raw.
 * @id: The ``PERF_EVENT_IOC_ID`` of the event that was hit.
 * @ip: Where.
 * @began: When the duration did, in the events' clock. Both its reports agree on it.
 * @time: In that clock.
 * @raw: The start of the BEGIN's payload.
 *
 * read() returns as many whole reports as fit, and never waits. poll() does.
 *
 * - ``EAGAIN``: there is none.
 * - ``EMSGSIZE``: the buffer is too small for the largest that there could be.
 */
struct perf_deadline_report {
	__u32		size;
	__u16		type;
	__u16		misc;
	__u32		pid;
	__u32		tid;
	__u32		cpu;
	__u32		raw_size;
	__aligned_u64	id;
	__aligned_u64	ip;
	__aligned_u64	began;
	__aligned_u64	time;
	__u8		raw[];
};

#define PERF_DEADLINE_MAX_FRAMES	64

/**
 * struct perf_deadline_stack - Where a late thread was
 * @size: In: sizeof(struct perf_deadline_stack)
 * @data_size: In: the room at @data. Out: how much of that was filled.
 * @data: In: the address of a buffer for the user stack, from its pointer on.
 * @began: As in the report.
 * @time: When the thread was looked at, in the events' clock.
 * @tid: The thread.
 * @cpu: That it was on, or had last been on.
 * @abi: An &enum perf_sample_regs_abi; none for a kernel thread.
 * @nr_frames: How many of @frames there are; 0 if it was running in user space.
 * @user_ip: Where it is in its program.
 * @regs: The registers that were asked for, without gaps.
 * @frames: Its kernel stack, the innermost first.
 */
struct perf_deadline_stack {
	__u32		size;
	__u32		data_size;
	__aligned_u64	data;
	__aligned_u64	began;
	__aligned_u64	time;
	__u32		tid;
	__u32		cpu;
	__u32		abi;
	__u32		nr_frames;
	__aligned_u64	user_ip;
	__aligned_u64	regs[64];
	__aligned_u64	frames[PERF_DEADLINE_MAX_FRAMES];
};

/**
 * define PERF_DEADLINE_IOC_STACK - Fill a &struct perf_deadline_stack
 *
 * It is that of the last thread that has frozen the set through this deadline.
 *
 * - ``ENODATA``: there is none, or the thread was gone.
 * - ``ETIMEDOUT``: it is still being taken, after a wait of 100 ms.
 */
#define PERF_DEADLINE_IOC_STACK		_IO('$', 0x4c)

#endif /* _UAPI_LINUX_PERF_DEADLINE_H */

// SPDX-License-Identifier: GPL-2.0
/*
 * A half is given back at once, rather than after the file is written. The disk may hang, and
 * the next freeze would then have to stop the unit.
 */
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <linux/perf_snapshot.h>
#include <linux/string.h>

#include "snapshot/capture/aux-halves.h"

/* Any trace this long has a packet that is not zero, so zeroes mean that it has not wrapped. */
#define WRAP_LOOK	4096

static bool has_wrapped(const char *half, size_t size, size_t head)
{
	const size_t from = max_t(size_t, head, size - WRAP_LOOK);

	return memchr_inv(half + from, 0, size - from);
}

static void append(struct snapshot_halves *halves, const char *data, size_t len)
{
	const size_t old = min(halves->len, halves->size - len);

	memmove(halves->kept, halves->kept + halves->len - old, old);
	memcpy(halves->kept + old, data, len);
	halves->len = old + len;
	halves->end += len;
}

int snapshot_halves__absorb(struct snapshot_halves *halves, u64 *gap)
{
	struct perf_snapshot_half half = { .size = sizeof(half) };
	const char *lent;
	size_t head;

	if (ioctl(halves->fd, PERF_EVENT_IOC_AUX_HALF, &half))
		return -errno;
	if (!(half.flags & PERF_SNAPSHOT_HALF_LENT))
		return 0;

	lent = halves->base + half.lent_offset;
	head = half.lent_head % halves->size;
	/* A half that has wrapped no longer adjoins the kept trace, which is thus dropped. */
	if (has_wrapped(lent, halves->size, head)) {
		halves->len = 0;
		halves->end += halves->size;
		append(halves, lent + head, halves->size - head);
	}
	append(halves, lent, head);
	*gap = max_t(u64, *gap, half.gap_ns);

	half.flags = PERF_SNAPSHOT_HALF_RETURN;
	return ioctl(halves->fd, PERF_EVENT_IOC_AUX_HALF, &half) ? -errno : 0;
}

int snapshot_halves__window(const struct snapshot_halves *halves,
			    struct perf_record_auxtrace record, u64 after, u64 limit,
			    bool aftermath, struct list_head *windows)
{
	const size_t news = min_t(u64, halves->len, halves->end - after);
	const size_t len = min_t(u64, news, limit), back = aftermath ? news : len;
	struct snapshot_window *window;

	if (!len)
		return 0;

	record.offset = halves->end - back;
	record.size = round_up(len, sizeof(u64));
	window = snapshot_window__new(sizeof(record) + record.size, NULL);
	if (!window)
		return -ENOMEM;

	/* The buffer is new, so the padding is zero. */
	window->data = window->buf;
	window->len = window->buf_size;
	window->after = after;
	window->aftermath = aftermath;
	window->unwanted = news - len;
	window->end = record.offset + len;
	memcpy(window->data, &record, sizeof(record));
	memcpy(window->data + sizeof(record), halves->kept + halves->len - back, len);
	list_add_tail(&window->node, windows);
	return 0;
}

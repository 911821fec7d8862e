// SPDX-License-Identifier: GPL-2.0
/* The task history trusts its records, so each is checked here first. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "util/event.h"
#include "util/map.h"
#include "snapshot/base/array.h"
#include "snapshot/ring/repair.h"
#include "snapshot/binaries/registry.h"
#include "snapshot/history/sideband.h"
#include "snapshot/persist/image.h"
#include "snapshot/persist/notes.h"
#include "snapshot/persist/old-history.h"

/* Writers may have been overwriting so much of a sideband ring that has wrapped. */
#define IN_FLIGHT	(2 * PATH_MAX)

/* No reader looks for a map of it, which would be another process's by now. */
#define JIT_NAME	"[jit]"

static bool has_text(const union perf_event *event, size_t size, size_t offset, size_t most)
{
	return size > offset && memchr((const char *)event + offset, 0, min(size - offset, most));
}

#define has_member(event, size, member)							\
	has_text(event, size, offsetof(union perf_event, member), sizeof((event)->member))

static bool is_sound_mapping(const union perf_event *event, size_t size)
{
	const struct perf_record_mmap2 *mmap2 = &event->mmap2;

	return has_member(event, size, mmap2.filename) && size <= sizeof(*mmap2) &&
	       (!(mmap2->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) ||
		mmap2->build_id_size <= sizeof(mmap2->build_id));
}

/* @size is without a trailer. */
static bool is_sound(const union perf_event *event, size_t size)
{
	const struct snapshot_notice *notice = (const void *)event;
	const size_t pids = offsetof(struct snapshot_notice, pids);

	switch (event->header.type) {
	case PERF_RECORD_MMAP2:
		return is_sound_mapping(event, size) &&
		       event->mmap2.start + event->mmap2.len > event->mmap2.start;
	case PERF_RECORD_MMAP:
		return has_member(event, size, mmap.filename);
	case PERF_RECORD_COMM:
		return has_member(event, size, comm.comm);
	case PERF_RECORD_KSYMBOL:
		return has_member(event, size, ksymbol.name);
	case PERF_RECORD_CGROUP:
		return has_member(event, size, cgroup.path);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return size >= sizeof(event->fork);
	case PERF_RECORD_LOST:
		return size >= sizeof(event->lost);
	case PERF_RECORD_BPF_EVENT:
		return size >= sizeof(event->bpf);
	case PERF_RECORD_NAMESPACES:
		return size >= sizeof(event->namespaces) &&
		       event->namespaces.nr_namespaces <=
		       (size - sizeof(event->namespaces)) / sizeof(struct perf_ns_link_info);
	case PERF_RECORD_TEXT_POKE:
		return size >= sizeof(event->text_poke) &&
		       size >= offsetof(union perf_event, text_poke.bytes) +
			       event->text_poke.old_len + event->text_poke.new_len;
	case SNAPSHOT_ENTRY_LOST ... SNAPSHOT_ENTRY_SWEPT:
		return size >= pids && notice->nr <= (size - pids) / sizeof(u32);
	default:
		return false;
	}
}

static bool fits(const union perf_event *event, size_t room)
{
	return room >= sizeof(event->header) && event->header.size >= sizeof(event->header) &&
	       event->header.size <= room;
}

/* The records that perf makes up for a file's start are only passed on. */
bool snapshot_old_records__are_sound(const struct strbuf *records)
{
	const union perf_event *event;

	for (size_t at = 0; at < records->len; at += event->header.size) {
		event = (const void *)records->buf + at;
		if (!fits(event, records->len - at) ||
		    (event->header.type == PERF_RECORD_MMAP2 &&
		     !is_sound_mapping(event, event->header.size)))
			return false;
	}
	return true;
}

static void hide_jit(const struct snapshot_old_history *old, union perf_event *event)
{
	char *name = event->mmap2.filename;

	if (!old->same_boot && event->header.type == PERF_RECORD_MMAP2 &&
	    !(event->header.misc & (PERF_RECORD_MISC_MMAP_DATA | PERF_RECORD_MISC_MMAP_BUILD_ID)) &&
	    (is_anon_memory(name) || strstarts(name, "[anon") || strstarts(name, "/memfd:")))
		strcpy(name, JIT_NAME);
}

static int add_entries(struct snapshot_old_history *old, char *at, const char *end)
{
	struct snapshot_sideband *sideband = old->sideband;

	while (at < end) {
		struct snapshot_entry *entry = (void *)at;
		union perf_event *event = &entry->event;

		if (end - at < (long)sizeof(entry->stamp) || !fits(event, end - (char *)event) ||
		    event->header.size % sizeof(u64) || !is_sound(event, event->header.size))
			return -EINVAL;

		hide_jit(old, event);
		snapshot_registry__note(sideband->registry, event, sideband->rings.clock,
					entry->stamp.time);
		snapshot_history__add(&sideband->history, event, &entry->stamp);
		at += snapshot_entry__size(event);
	}
	return 0;
}

int snapshot_old_history__add_state(struct snapshot_old_history *old, struct strbuf *body)
{
	const int err = add_entries(old, body->buf, body->buf + body->len);

	snapshot_history__fold(&old->sideband->history, UINT64_MAX);
	return err;
}

int snapshot_old_history__add_processes(struct snapshot_old_history *old, struct strbuf *body)
{
	const struct snapshot_processes_note *note = (const void *)body->buf;
	struct snapshot_history *history = &old->sideband->history;

	if (body->len < sizeof(*note))
		return -EINVAL;

	history->horizon = note->horizon;
	history->tasks.lost_until = note->lost_until;
	history->tasks.incomplete = note->incomplete;
	for (size_t i = 0; i < (body->len - sizeof(*note)) / sizeof(*note->rows); i++) {
		struct snapshot_process *process;

		process = snapshot_id_map__find(&history->tasks.processes, note->rows[i].pid);
		if (process) {
			process->since = note->rows[i].since;
			process->unresolved_from = note->rows[i].unresolved_from;
		}
	}
	return 0;
}

int snapshot_old_history__add_log(struct snapshot_old_history *old, struct strbuf *body)
{
	struct snapshot_log_note *note = (void *)body->buf;

	if (body->len < sizeof(*note) ||
	    note->nr > (body->len - sizeof(*note)) / sizeof(*note->rows))
		return -EINVAL;

	old->sideband->reader.previous = note->previous;
	old->tails.len = 0;
	return strbuf_add(&old->tails, note->rows, note->nr * sizeof(*note->rows)) ?:
	       add_entries(old, (char *)&note->rows[note->nr], body->buf + body->len);
}

static u64 tail_of(const struct snapshot_old_history *old, u64 ring_id)
{
	const struct snapshot_tail_row *row;

	snapshot_array__for_each(&old->tails, row) {
		if (row->ring_id == ring_id)
			return row->tail;
	}
	return 0;
}

/* Returns how many of the ring's @len bytes are sound records. */
static size_t check_records(const struct snapshot_old_history *old, char *data, size_t len)
{
	size_t at = 0;

	while (at < len) {
		union perf_event *event = (void *)data + at;
		const size_t size = event->header.size - SNAPSHOT_TRAILER_SIZE;

		if (!fits(event, len - at) || !snapshot_header__is_sound(event->header) ||
		    event->header.size < SNAPSHOT_TRAILER_SIZE || !is_sound(event, size) ||
		    snapshot_tracked__body_size(event) > size)
			break;

		hide_jit(old, event);
		at += event->header.size;
	}
	return at;
}

/* The unread records are moved to the start of a ring of our own. Returns whether all were. */
static bool copy_unread(const struct snapshot_old_history *old, struct snapshot_ring *ring,
			const struct perf_event_mmap_page *page, const char *data)
{
	const u64 noted = tail_of(old, ring->id), head = page->data_head;
	const bool overwritten = noted != page->data_tail && head - noted > ring->size - IN_FLIGHT;
	const u64 tail = overwritten ? page->data_tail : noted, len = head - tail;
	const size_t offset = tail % ring->size, first = min_t(u64, len, ring->size - offset);

	if (len > ring->size || tail % sizeof(u64))
		return false;

	memcpy(mempcpy(ring->data, data + offset, first), data, len - first);
	ring->page->data_head = check_records(old, ring->data, len);
	return !overwritten && ring->page->data_head == len;
}

int snapshot_old_history__add_rings(struct snapshot_old_history *old,
				    const struct snapshot_region_image *image)
{
	struct snapshot_sideband *sideband = old->sideband;
	struct snapshot_notice lost = { .time = sideband->reader.previous };
	const struct perf_persist_slot *slot;
	bool sound, whole = true;
	u64 left = image->size;

	for (u32 i = 0; (slot = snapshot_region_image__slot(image, i, &sound)); i++) {
		const char *page = image->data + slot->offset;
		struct snapshot_ring *ring;

		whole &= sound;
		if (!sound || (slot->flags & PERF_PERSIST_SLOT_BACKWARD) || slot->data_size > left)
			continue;

		left -= slot->data_size;
		ring = zalloc(sizeof(*ring));
		if (!ring)
			return -ENOMEM;

		*ring = (struct snapshot_ring){
			.fd = -1, .id = slot->id, .size = slot->data_size,
			.page = snapshot_buffer__new(page_size + slot->data_size),
		};
		snapshot_rings__add(&sideband->rings, ring);
		if (!ring->page)
			return -ENOMEM;

		ring->data = (char *)ring->page + page_size;
		whole &= copy_unread(old, ring, (const void *)page, page + image->header.page_size);
	}

	snapshot_sideband__drain(sideband, 0);
	if (!whole)
		snapshot_history__notice(&sideband->history, SNAPSHOT_ENTRY_LOST, &lost,
					 snapshot_clock__now(sideband->rings.clock));
	return 0;
}

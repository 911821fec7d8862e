// SPDX-License-Identifier: GPL-2.0
/* Writing a note with its check, and reading one that may be damaged. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <api/fs/fs.h>
#include <linux/jhash.h>
#include <linux/kernel.h>
#include <linux/sizes.h>

#include "util/build-id.h"
#include "util/symbol.h"
#include "snapshot/ring/compress.h"
#include "snapshot/persist/notes.h"

#define COMPRESS_MIN	SZ_1K
#define LEN_MAX		SZ_1G

u32 snapshot_jhash2(const void *words, size_t size)
{
	return jhash2(words, size / sizeof(u32), 0);
}

static size_t stored_size(const struct snapshot_note *note)
{
	return sizeof(*note) + round_up(note->size, sizeof(u64));
}

static u32 check_of(const struct snapshot_note *note)
{
	return snapshot_jhash2(&note->type, stored_size(note) - sizeof(note->check));
}

int snapshot_note__append(struct strbuf *out, enum snapshot_note_type type, u64 generation,
			  const void *body, size_t len, bool compress)
{
	struct snapshot_note *note;

	if (len > LEN_MAX || strbuf_grow(out, sizeof(*note) + len + sizeof(u64)))
		return -ENOMEM;

	note = (void *)out->buf + out->len;
	*note = (struct snapshot_note){ 0, type, generation, .size = len, .len = len };
	if (compress && len >= COMPRESS_MIN)
		note->size = snapshot_compress(note + 1, body, len);
	if (len && note->size == len)
		memcpy(note + 1, body, len);
	memset((char *)(note + 1) + note->size, 0, sizeof(u64));
	note->check = check_of(note);
	return strbuf_setlen(out, out->len + stored_size(note));
}

u32 snapshot_notes__next(struct snapshot_notes *notes, struct strbuf *body)
{
	const struct snapshot_note *note = (const void *)notes->at;
	const size_t room = round_down(notes->end - notes->at, sizeof(u64));

	body->len = 0;
	if (room < sizeof(*note) || note->generation != notes->generation ||
	    note->size > room - sizeof(*note) || note->len > LEN_MAX ||
	    note->check != check_of(note) || strbuf_grow(body, note->len + 1))
		return 0;

	if (note->size == note->len)
		memcpy(body->buf, note + 1, note->len);
	else if (!snapshot_decompress(body->buf, note->len, note + 1, note->size))
		return 0;

	strbuf_setlen(body, note->len);
	notes->at += stored_size(note);
	return note->type;
}

void snapshot_run_note__identify(struct snapshot_run_note *run)
{
	struct build_id id = { };
	char *boot_id;
	size_t len;

	if (!filename__read_str("/proc/sys/kernel/random/boot_id", &boot_id, &len)) {
		memcpy(run->boot_id, boot_id, min(len, sizeof(run->boot_id)));
		free(boot_id);
	}
	if (sysfs__read_build_id("/sys/kernel/notes", &id) < 0)
		return;

	run->kernel_id_size = id.size;
	memcpy(run->kernel_id, id.data, id.size);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * spoil-image SEED <IMAGE >SPOILT: damage an image at random. The checks are then made right
 * again, as an attacker would, since the reader would otherwise never look at the damage.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/perf_persist.h>

#include "snapshot/persist/notes.h"
#include "util/debug.h"

#define IMAGE_MAX	(64 << 20)

#define set_check(ptr, end)								\
	((ptr)->check = snapshot_jhash2(&(ptr)->check + 1,				\
					(end) - offsetof(typeof(*(ptr)), check) - sizeof(u32)))

static char image[IMAGE_MAX] __aligned(sizeof(u64));

/* Counts and offsets are mostly near a start, and go wrong at the ends of their ranges. */
static void spoil(void *data, size_t size, int times)
{
	static const u64 edges[] = { 0, 1, 8, 0x7f, 0xfff8, 0x7fffffff, 1ULL << 63, -8ULL, -1ULL };

	while (size >= sizeof(u64) && times--) {
		const size_t width = 1 << random() % 4, span = min(size, 64UL << random() % 20);
		char *at = (char *)data + random() % (span / width) * width;

		if (random() % 2)
			memcpy(at, &edges[random() % ARRAY_SIZE(edges)], width);
		else
			*at ^= 1 << random() % 8;
	}
}

/* Returns where those of that generation end, in @to. */
static char *spoil_notes(struct snapshot_notes *notes, char *to, u32 victim)
{
	struct strbuf body = { }, out = { };
	u32 type;

	while ((type = snapshot_notes__next(notes, &body))) {
		if (type == victim && random() % 4)
			spoil(body.buf, body.len, 1 + random() % 4);
		if (type == victim && body.len && !(random() % 16))
			body.len = random() % body.len;
		snapshot_note__append(&out, type, notes->generation, body.buf, body.len,
				      /*compress=*/true);
		if (type == SNAPSHOT_NOTE_HALVES)
			break;
	}
	return out.len ? mempcpy(to, out.buf, out.len) : to;
}

static void spoil_all_notes(const struct perf_persist_header *header)
{
	const u32 victim = SNAPSHOT_NOTE_RUN + random() % SNAPSHOT_NOTE_LOG;
	char *start = image + header->notes, *old = malloc(header->notes_size), *halves;
	struct snapshot_notes notes = { .at = old, .end = old + header->notes_size };
	long half_size;

	memcpy(old, start, header->notes_size);
	memset(start, 0, header->notes_size);
	halves = spoil_notes(&notes, start, victim);
	half_size = round_down((start + header->notes_size - halves) / 2, 8L);

	for (int i = 0; i < 2; i++) {
		const char *at = notes.at + i * round_down((notes.end - notes.at) / 2, 8L);
		struct snapshot_notes half = {
			at, notes.end, ((const struct snapshot_note *)at)->generation,
		};

		spoil_notes(&half, halves + i * half_size, victim);
	}
}

int main(int argc, char **argv)
{
	const size_t size = fread(image, 1, sizeof(image), stdin);
	struct perf_persist_header *header = (void *)image;
	struct perf_persist_slot *slot = (void *)image + header->slots;
	unsigned int nr_slots = 0;

	srandom(atoi(argv[argc - 1]));
	while (slot[nr_slots].offset)
		nr_slots++;
	slot += random() % nr_slots;

	switch (random() % 12) {
	case 0:
		spoil(&header->version, sizeof(*header) - sizeof(header->status.text), 1);
		set_check(header, offsetof(typeof(*header), status));
		set_check(&header->status, sizeof(header->status));
		break;
	case 1:
		spoil(slot, sizeof(*slot), 1);
		set_check(slot, offsetof(typeof(*slot), head));
		break;
	case 2:
		spoil(image + slot->offset + offsetof(struct perf_event_mmap_page, data_head),
		      2 * sizeof(u64), 1);
		break;
	case 3 ... 5:
		for (int i = 0; i < 200; i++)
			spoil(image + slot->offset + header->page_size +
			      random() % (slot->data_size / 64) * 64, 64, 1);
		break;
	default:
		spoil_all_notes(header);
	}
	return fwrite(image, 1, size, stdout) != size;
}

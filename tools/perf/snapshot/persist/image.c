// SPDX-License-Identifier: GPL-2.0
/* The region is aligned in physical memory and names its own address, so a vmcore is searched. */
#include <elf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <linux/log2.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "snapshot/base/array.h"
#include "snapshot/ring/ring.h"
#include "snapshot/persist/image.h"
#include "snapshot/persist/notes.h"

#define REGION_MAX	(64ULL << 30)
#define SEGMENTS_MAX	SZ_4M

#define has_check(ptr, end)								\
	((ptr)->check == snapshot_jhash2(&(ptr)->check + 1,				\
					 (end) - offsetof(typeof(*(ptr)), check) - sizeof(u32)))

/* A part of the file that is physical memory. */
struct segment {
	u64 address, offset, size;
};

static int check_header(struct perf_persist_header *header)
{
	struct perf_persist_status *status = &header->status;
	const u64 size = header->size;

	if (header->magic != PERF_PERSIST_MAGIC)
		return -ENODATA;
	if (!has_check(header, offsetof(typeof(*header), status)))
		return -EBADMSG;
	if (header->version != PERF_PERSIST_VERSION)
		return -EPROTO;

	if (size > REGION_MAX || header->address + size < size || header->page_size < SZ_4K ||
	    header->page_size > SZ_1M || !is_power_of_2(header->page_size) ||
	    header->slots > size || (header->slots | header->notes) % sizeof(u64) ||
	    header->nr_slots > (size - header->slots) / sizeof(struct perf_persist_slot) ||
	    header->notes > size || header->notes_size > size - header->notes)
		return -EBADMSG;

	if (!has_check(status, sizeof(*status)))
		*status = (struct perf_persist_status){ .state = PERF_PERSIST_LIVE };
	status->text[sizeof(status->text) - 1] = '\0';
	return 0;
}

static int read_header(struct perf_persist_header *header, int fd, u64 offset)
{
	const ssize_t len = pread(fd, header, sizeof(*header), offset);

	if (len < 0)
		return -errno;
	return len == sizeof(*header) ? check_header(header) : -ENODATA;
}

/* With very many segments, their number is in the first section's header. */
static int list_elf(struct strbuf *segments, int fd, const Elf64_Ehdr *ehdr, u64 file_size)
{
	Elf64_Shdr first = { .sh_info = ehdr->e_phnum };
	Elf64_Phdr phdr;
	int err = 0;

	if (ehdr->e_phnum == PN_XNUM && pread(fd, &first, sizeof(first), ehdr->e_shoff) < 0)
		return -errno;

	for (u64 i = 0; !err && i < min_t(u64, first.sh_info, SEGMENTS_MAX); i++) {
		const u64 at = ehdr->e_phoff + i * sizeof(phdr);
		struct segment segment;

		if (pread(fd, &phdr, sizeof(phdr), at) != sizeof(phdr))
			break;
		if (phdr.p_type != PT_LOAD || phdr.p_offset > file_size)
			continue;

		segment = (struct segment){
			phdr.p_paddr, phdr.p_offset,
			min_t(u64, phdr.p_filesz, file_size - phdr.p_offset),
		};
		if (segment.address + segment.size > segment.address)
			err = strbuf_add(segments, &segment, sizeof(segment));
	}
	return err;
}

static int list_segments(struct strbuf *segments, int fd)
{
	struct segment all = { .size = max_t(off_t, lseek(fd, 0, SEEK_END), 0) };
	struct perf_persist_header header;
	const int err = read_header(&header, fd, 0);
	Elf64_Ehdr ehdr = { };

	/* Only the kernel's descriptor fails a read for want of an image. */
	if ((err && err != -ENODATA) || pread(fd, &ehdr, sizeof(ehdr), 0) < 0)
		return err ?: -errno;
	if (!memcmp(&ehdr, "KDUMP", strlen("KDUMP")) ||
	    !memcmp(&ehdr, "makedumpfile", strlen("makedumpfile")))
		return -EMEDIUMTYPE;
	if (!memcmp(&ehdr, ELFMAG, SELFMAG) && ehdr.e_ident[EI_CLASS] == ELFCLASS64)
		return list_elf(segments, fd, &ehdr, all.size);

	if (!err) {
		all.address = header.address;
		all.size = min_t(u64, all.size, header.size);
	}
	return strbuf_add(segments, &all, sizeof(all));
}

/* A region that has moved between boots may have left an older image behind. */
static int find_newest(struct perf_persist_header *newest, const struct strbuf *segments, int fd)
{
	const struct segment *segment;
	int found = -ENODATA;

	snapshot_array__for_each(segments, segment) {
		for (u64 at = -segment->address % PERF_PERSIST_ALIGN; at < segment->size;
		     at += PERF_PERSIST_ALIGN) {
			struct perf_persist_header header;
			const int err = read_header(&header, fd, segment->offset + at);

			if (err && found == -ENODATA)
				found = err;
			if (err || header.address != segment->address + at ||
			    (!found && header.status.wall_time < newest->status.wall_time))
				continue;
			*newest = header;
			found = 0;
		}
	}
	return found;
}

/* Much of a region is never written, and a capture kernel has little memory to spend on that. */
static int read_sparsely(char *to, u64 size, int fd, u64 offset)
{
	char piece[SZ_64K];

	for (u64 at = 0; at < size; at += sizeof(piece)) {
		const ssize_t len = preadn(fd, piece, min_t(u64, size - at, sizeof(piece)),
					   offset + at);

		if (len < 0)
			return -errno;
		if (memchr_inv(piece, 0, len))
			memcpy(to + at, piece, len);
	}
	return 0;
}

/* A filtered vmcore leaves out pages of zeroes. */
static int copy_in(struct snapshot_region_image *image, const struct strbuf *segments, int fd)
{
	const u64 start = image->header.address, end = start + image->header.size;
	const struct segment *segment;
	int err = 0;

	image->size = image->header.size;
	image->data = calloc(1, image->size);
	if (!image->data)
		return -ENOMEM;

	snapshot_array__for_each(segments, segment) {
		const u64 from = max(start, segment->address);
		const u64 to = min(end, segment->address + segment->size);

		if (!err && from < to)
			err = read_sparsely(image->data + from - start, to - from, fd,
					    segment->offset + from - segment->address);
	}
	return err;
}

int snapshot_region_image__read(struct snapshot_region_image *image, int fd)
{
	struct strbuf segments = STRBUF_INIT;
	int err;

	*image = (struct snapshot_region_image){ };
	err = list_segments(&segments, fd) ?: find_newest(&image->header, &segments, fd) ?:
	      copy_in(image, &segments, fd);
	strbuf_release(&segments);
	return err;
}

void snapshot_region_image__exit(struct snapshot_region_image *image)
{
	zfree(&image->data);
}

const struct perf_persist_slot *
snapshot_region_image__slot(const struct snapshot_region_image *image, u32 index, bool *sound)
{
	const struct perf_persist_slot *slot = (const void *)image->data + image->header.slots;
	const u64 page = image->header.page_size;

	slot += index;
	if (index >= image->header.nr_slots || !memchr_inv(slot, 0, sizeof(*slot)))
		return NULL;

	*sound = has_check(slot, offsetof(typeof(*slot), head)) && slot->cpu >= 0 &&
		 slot->data_size >= page && slot->data_size <= SNAPSHOT_RING_MAX &&
		 is_power_of_2(slot->data_size) && !(slot->offset % page) &&
		 slot->offset < image->size && page + slot->data_size <= image->size - slot->offset;
	return slot;
}

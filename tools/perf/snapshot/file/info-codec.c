// SPDX-License-Identifier: GPL-2.0
/*
 * A snapshot's description: the form that a snapshot_info takes in a file.
 *
 *	u64 version;
 *	struct { u64 type, size; u8 body[size], padding[]; } items[];
 *
 * A body is text, an array of u64 or a table, in the file's byte order, and is padded to
 * eight bytes. Readers skip types that they do not know, ignore words past those
 * that they know, and take missing words as zero. So the version changes only if
 * the meaning of something does.
 */
#include <byteswap.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/bitmap.h>
#include <linux/kernel.h>

#include "util/data.h"
#include "util/header.h"
#include "util/memswap.h"
#include "util/session.h"
#include "util/strbuf.h"
#include "snapshot/ring/compress.h"
#include "snapshot/file/info.h"

#define VERSION		1

/* Format 1 has no locator, and keeps the description as this header feature. */
#define FORMAT1_FEATURE	200

/* Far more than a ring for each of 16384 threads takes, and the tables at their largest. */
#define DESCRIPTION_MAX	(64 * 1024 * 1024)

enum item_type {
	ITEM_HEAD = 1,
	ITEM_DETAIL,
	ITEM_SPAN,
	ITEM_LOSS,
	ITEM_INCIDENT,
	ITEM_TEXT = 0x100,	/* plus an enum snapshot_incident_text */
	ITEM_TABLE = 0x200,	/* plus an enum snapshot_table */
	ITEM_COMPRESSED = 0x300,	/* likewise. A word with its size comes first. */
};

struct item {
	u64 type, size;
};

static int add_item(struct strbuf *out, enum item_type type, const void *body, size_t size)
{
	const struct item item = { type, size };
	const u64 zero = 0;

	return strbuf_add(out, &item, sizeof(item)) ?: strbuf_add(out, body, size) ?:
	       strbuf_add(out, &zero, -size % sizeof(u64));
}

static int add_table(struct strbuf *out, unsigned int index, const struct strbuf *table,
		     bool compress)
{
	u64 *packed = compress ? malloc(sizeof(*packed) + table->len) : NULL;
	const size_t size = packed ? snapshot_compress(packed + 1, table->buf, table->len) :
				     table->len;
	int err;

	if (size < table->len) {
		*packed = table->len;
		err = add_item(out, ITEM_COMPRESSED + index, packed, sizeof(*packed) + size);
	} else {
		err = add_item(out, ITEM_TABLE + index, table->buf, table->len);
	}
	free(packed);
	return err;
}

int snapshot_info__encode(const struct snapshot_info *info, struct strbuf *out, bool compress)
{
	const u64 version = VERSION;
	int err = strbuf_add(out, &version, sizeof(version)) ?:
		  add_item(out, ITEM_HEAD, &info->head, sizeof(info->head));

	if (!err && info->detail)
		err = add_item(out, ITEM_DETAIL, info->detail, strlen(info->detail));
	if (!err && info->incident.kind)
		err = add_item(out, ITEM_INCIDENT, &info->incident, sizeof(info->incident));
	for (unsigned int i = 0; !err && i < SNAPSHOT_NR_TEXTS; i++) {
		if (info->texts[i])
			err = add_item(out, ITEM_TEXT + i, info->texts[i], strlen(info->texts[i]));
	}
	for (unsigned int i = 0; !err && i < SNAPSHOT_NR_TABLES; i++) {
		const struct strbuf *table = &info->tables[i];

		if (table->len)
			err = add_table(out, i, table, compress);
	}
	for (unsigned int i = 0; !err && i < info->nr_spans; i++)
		err = add_item(out, ITEM_SPAN, &info->spans[i], sizeof(*info->spans));
	for (unsigned int i = 0; !err && i < info->nr_losses; i++)
		err = add_item(out, ITEM_LOSS, &info->losses[i], sizeof(*info->losses));
	return err;
}

static void get_words(void *to, size_t to_size, const void *from, size_t from_size, bool swap)
{
	memset(to, 0, to_size);
	memcpy(to, from, min(to_size, from_size));
	if (swap)
		mem_bswap_64(to, to_size);
}

/* Grow *@array by one, and return the new element. */
static void *append(void *array, unsigned int *nr, size_t size)
{
	void **elements = array;

	/* The capacity doubles, so the array is full when its count is 0 or a power of two. */
	if (!(*nr & (*nr - 1))) {
		void *grown = reallocarray(*elements, 2 * *nr ?: 1, size);

		if (!grown)
			return NULL;
		*elements = grown;
	}
	return *elements + (*nr)++ * size;
}

static int get_text(char **text, const struct item *item, const void *body)
{
	free(*text);
	*text = strndup(body, item->size);
	return *text ? 0 : -ENOMEM;
}

static int get_compressed(struct strbuf *table, const struct item *item, const void *body)
{
	u64 len;

	get_words(&len, sizeof(len), body, item->size, /*swap=*/false);
	if (item->size < sizeof(len) || table->len || len > DESCRIPTION_MAX)
		return -EINVAL;
	if (strbuf_grow(table, len))
		return -ENOMEM;
	if (!snapshot_decompress(table->buf, len, body + sizeof(len), item->size - sizeof(len)))
		return -EINVAL;
	return strbuf_setlen(table, len);
}

static int get_item(struct snapshot_info *info, const struct item *item, const void *body,
		    bool swap)
{
	size_t size;
	void *to;

	switch (item->type) {
	case ITEM_DETAIL:
		return get_text(&info->detail, item, body);
	case ITEM_TEXT ... ITEM_TEXT + SNAPSHOT_NR_TEXTS - 1:
		return get_text(&info->texts[item->type - ITEM_TEXT], item, body);
	case ITEM_TABLE ... ITEM_TABLE + SNAPSHOT_NR_TABLES - 1:
		/* The samples' raw data that they go with cannot be swapped either. */
		return swap ? 0 : strbuf_add(&info->tables[item->type - ITEM_TABLE], body,
					     item->size);
	case ITEM_COMPRESSED ... ITEM_COMPRESSED + SNAPSHOT_NR_TABLES - 1:
		return swap ? 0 : get_compressed(&info->tables[item->type - ITEM_COMPRESSED], item,
						 body);
	case ITEM_INCIDENT:
		size = sizeof(info->incident);
		to = &info->incident;
		break;
	case ITEM_HEAD:
		size = sizeof(info->head);
		to = &info->head;
		break;
	case ITEM_SPAN:
		size = sizeof(*info->spans);
		to = append(&info->spans, &info->nr_spans, size);
		break;
	case ITEM_LOSS:
		size = sizeof(*info->losses);
		to = append(&info->losses, &info->nr_losses, size);
		break;
	default:
		return 0;
	}
	if (!to)
		return -ENOMEM;

	get_words(to, size, body, item->size, swap);
	return 0;
}

/* Its one row has grown since format 2. */
static int complete_profile(struct strbuf *table)
{
	const struct snapshot_profile zeroes = { };

	if (!table->len || table->len >= sizeof(zeroes))
		return 0;
	return strbuf_add(table, &zeroes, sizeof(zeroes) - table->len);
}

int snapshot_info__decode(struct snapshot_info *info, const void *data, size_t size, bool swap)
{
	size_t pos = sizeof(u64);
	u64 version;
	int err = 0;

	memset(info, 0, sizeof(*info));
	if (size < pos || size % sizeof(u64))
		return -EINVAL;

	get_words(&version, sizeof(version), data, size, swap);
	if (version != VERSION)
		return -EPROTO;

	while (!err && pos < size) {
		struct item item;

		get_words(&item, sizeof(item), data + pos, size - pos, swap);
		pos += sizeof(item);
		if (pos > size || item.size > size - pos) {
			err = -EINVAL;
			break;
		}
		err = get_item(info, &item, data + pos, swap);
		pos += round_up(item.size, sizeof(u64));
	}
	err = err ?: complete_profile(&info->tables[SNAPSHOT_TABLE_PROFILE]);
	if (err)
		snapshot_info__exit(info);
	return err;
}

int snapshot_info__locate(struct perf_header *header, int fd, struct perf_file_section *section)
{
	struct perf_file_section table[HEADER_FEAT_BITS];
	struct snapshot_locator locator;

	if (perf_header__has_feat(header, FORMAT1_FEATURE)) {
		if (perf_header__read_sections(header, fd, table))
			return -EINVAL;

		*section = table[bitmap_weight(header->adds_features, FORMAT1_FEATURE)];
		return 0;
	}

	if (pread(fd, &locator, sizeof(locator),
		  sizeof(struct perf_file_header)) != sizeof(locator) ||
	    memcmp(locator.magic, SNAPSHOT_MAGIC, sizeof(locator.magic)))
		return -ENOENT;

	get_words(section, sizeof(*section), (char *)&locator + sizeof(locator.magic),
		  sizeof(*section), header->needs_swap);
	return 0;
}

bool snapshot_info__is_in(int fd)
{
	struct perf_header header = { };
	struct perf_file_section section;
	struct perf_file_header file;

	if (pread(fd, &file, sizeof(file), 0) != sizeof(file) || !is_perf_magic(file.magic))
		return false;

	memcpy(header.adds_features, file.adds_features, sizeof(header.adds_features));
	return perf_header__has_feat(&header, FORMAT1_FEATURE) ||
	       !snapshot_info__locate(&header, fd, &section);
}

/* The head is the first item. */
bool snapshot_info__read_head(int fd, struct snapshot_head *head)
{
	struct perf_header header = { };
	struct perf_file_section section;
	struct {
		u64 version;
		struct item item;
		struct snapshot_head head;
	} start;

	if (snapshot_info__locate(&header, fd, &section) ||
	    pread(fd, &start, sizeof(start), section.offset) != sizeof(start))
		return false;

	*head = start.head;
	return start.version == VERSION && start.item.type == ITEM_HEAD;
}

int snapshot_info__read(struct snapshot_info *info, struct perf_session *session)
{
	int fd = perf_data__fd(session->data), err;
	struct perf_file_section section;
	void *data;

	memset(info, 0, sizeof(*info));
	if (perf_data__is_pipe(session->data))
		return -ENOENT;

	err = snapshot_info__locate(&session->header, fd, &section);
	if (err)
		return err;
	if (section.size > DESCRIPTION_MAX)
		return -EINVAL;

	data = malloc(section.size + 1);
	if (!data)
		return -ENOMEM;

	err = pread(fd, data, section.size, section.offset) != (ssize_t)section.size ? -EINVAL :
	      snapshot_info__decode(info, data, section.size, session->header.needs_swap);
	free(data);
	return err;
}

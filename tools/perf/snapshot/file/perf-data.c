// SPDX-License-Identifier: GPL-2.0
/* Laying a snapshot out as an ordinary perf.data. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/bitops.h>

#include "util/auxtrace.h"
#include "util/evlist.h"
#include "util/session.h"
#include "snapshot/file/perf-data.h"

/* Compressed or not, this much fits one record, so none is left in the stream. */
#define COMPRESS_STEP	(60 * 1024)

static void put(struct snapshot_perf_data *file, const void *data, size_t len)
{
	if (file->err || !len)
		return;

	if (writen(file->fd, data, len) < 0)
		file->err = -errno;
	file->size += len;
}

/* @expected is how much will be added, if that is known, or else 0. */
void snapshot_perf_data__begin(struct snapshot_perf_data *file,
			       const struct snapshot_template *template, int fd,
			       u64 expected)
{
	*file = (struct snapshot_perf_data){ .template = template, .fd = fd, .head = STRBUF_INIT };
	file->err = snapshot_template__head(template, &file->head) ?:
		    zstd_init(&file->zstd, template->comp_level);

	/* Blocks are found at once, not page by page. It is only a hint. */
	if (expected && !template->comp_level)
		fallocate(fd, 0, 0, file->head.len + template->prologue.len + expected);

	put(file, file->head.buf, file->head.len);
	put(file, template->prologue.buf, template->prologue.len);
}

static size_t compressed_header(void *record, size_t increment)
{
	struct perf_event_header *header = record;

	if (!increment)
		*header = (struct perf_event_header){ PERF_RECORD_COMPRESSED, 0, sizeof(*header) };
	header->size += increment;
	return increment ?: sizeof(*header);
}

void snapshot_perf_data__add(struct snapshot_perf_data *file, const void *records, size_t len)
{
	u64 out[UINT16_MAX / sizeof(u64)];

	if (!file->template->comp_level) {
		put(file, records, len);
		return;
	}

	for (size_t done = 0; done < len && !file->err; done += COMPRESS_STEP) {
		size_t step = min_t(size_t, len - done, COMPRESS_STEP);
		ssize_t size = zstd_compress_stream_to_records(&file->zstd, out, sizeof(out),
							       (void *)records + done, step,
							       sizeof(out) - sizeof(u64),
							       compressed_header);

		if (size < 0) {
			file->err = -ENOMEM;
			break;
		}
		put(file, out, size);
		file->raw_bytes += step;
		file->compressed_bytes += size;
	}
}

/* @len covers the AUXTRACE record and the trace after it. It is never compressed. */
void snapshot_perf_data__add_aux(struct snapshot_perf_data *file,
				 union perf_event *event __maybe_unused,
				 size_t len)
{
#ifdef HAVE_AUXTRACE_SUPPORT
	if (!file->err)
		file->err = auxtrace_index__auxtrace_event(&file->template->session->auxtrace_index,
							   event, file->size);
#endif
	put(file, event, len);
}

/* Bring the session up to date, and say which features are to be written from it. */
static void prepare_fresh(struct snapshot_perf_data *file, const struct snapshot_info *info,
			  unsigned long *fresh)
{
	struct perf_session *session = file->template->session;
	struct perf_env *env = &session->header.env;

	snapshot_info__sample_times(info, &session->evlist->first_sample_time,
				    &session->evlist->last_sample_time);
	__set_bit(HEADER_SAMPLE_TIME, fresh);

	/* Readers convert forward from the reference, so it goes before the first sample. */
	env->clock.clockid_ns = session->evlist->first_sample_time ?: info->head.time;
	env->clock.tod_ns = info->head.wall_time - info->head.time + env->clock.clockid_ns;
	__set_bit(HEADER_CLOCK_DATA, fresh);

	if (file->compressed_bytes) {
		env->comp_ratio = (file->raw_bytes + file->compressed_bytes / 2) /
				  file->compressed_bytes;
		env->comp_mmap_len = COMPRESS_STEP;
		__set_bit(HEADER_COMPRESSED, fresh);
	}
	if (file->template->aux)
		__set_bit(HEADER_AUXTRACE, fresh);
}

static void put_fresh(struct snapshot_perf_data *file, int feat)
{
	struct feat_fd ff = { .ph = &file->template->session->header, .fd = file->fd };

	if (!file->err && feat_ops[feat].write(&ff, file->template->evlist) < 0)
		file->err = errno ? -errno : -EIO;
	file->size = lseek(file->fd, 0, SEEK_CUR);
}

/* The kept features and the description go in one write, and the others after them. */
static void put_features(struct snapshot_perf_data *file, const struct snapshot_info *info,
			 unsigned long *features, struct snapshot_locator *locator)
{
	const struct snapshot_template *template = file->template;
	struct perf_file_section table[HEADER_LAST_FEATURE], *section = table;
	DECLARE_BITMAP(fresh, HEADER_FEAT_BITS) = { };
	struct strbuf kept = STRBUF_INIT;
	u64 table_offset = file->size;
	size_t table_size;
	int feat, err;

	prepare_fresh(file, info, fresh);
	bitmap_or(features, template->session->header.adds_features, fresh, HEADER_FEAT_BITS);
	table_size = bitmap_weight(features, HEADER_FEAT_BITS) * sizeof(*table);

	memset(table, 0, sizeof(table));
	err = strbuf_add(&kept, table, table_size);
	for_each_set_bit(feat, features, HEADER_LAST_FEATURE) {
		const struct strbuf *body = &template->features[feat];

		*section++ = (struct perf_file_section){ table_offset + kept.len, body->len };
		err = err ?: strbuf_add(&kept, body->buf, body->len);
	}
	locator->offset = table_offset + kept.len;
	file->err = file->err ?: err ?: snapshot_info__encode(info, &kept);
	locator->size = table_offset + kept.len - locator->offset;
	put(file, kept.buf, kept.len);
	strbuf_release(&kept);

	for_each_set_bit(feat, fresh, HEADER_LAST_FEATURE) {
		section = &table[bitmap_weight(features, feat)];
		section->offset = file->size;
		put_fresh(file, feat);
		section->size = file->size - section->offset;
	}
	if (!file->err && pwrite(file->fd, table, table_size, table_offset) != (ssize_t)table_size)
		file->err = errno ? -errno : -EIO;
}

/* Always to be called after snapshot_perf_data__begin(). Returns the first error. */
int snapshot_perf_data__finish(struct snapshot_perf_data *file, const struct snapshot_info *info)
{
	struct perf_file_header *header = (void *)file->head.buf;
	const ssize_t size = sizeof(*header) + sizeof(struct snapshot_locator);

	if (!file->err) {
		header->data.size = file->size - header->data.offset;
		put_features(file, info, header->adds_features, (void *)(header + 1));

		/* If ext4 has put off any block, a rename waits until it has queued them all. */
		if (!file->template->comp_level)
			fallocate(file->fd, 0, 0, file->size);
	}
	if (!file->err && (pwrite(file->fd, header, size, 0) != size ||
			   ftruncate(file->fd, file->size)))
		file->err = errno ? -errno : -EIO;

	auxtrace_index__free(&file->template->session->auxtrace_index);
	zstd_fini(&file->zstd);
	strbuf_release(&file->head);
	return file->err;
}

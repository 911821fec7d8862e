// SPDX-License-Identifier: GPL-2.0
/* Laying a snapshot out as an ordinary perf.data. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <sys/stat.h>
#include <internal/lib.h>
#include <linux/bitops.h>

#include "util/auxtrace.h"
#include "util/evlist.h"
#include "util/session.h"
#include "snapshot/base/disk.h"
#include "snapshot/file/perf-data.h"

/* Compressed or not, this much fits one record, so none is left in the stream. */
#define COMPRESS_STEP	(60 * 1024)

#define CHUNK_LEVEL	3

#define WRITE_BACK_STEP	(32 << 20)

/* What the features that are written anew may take. */
#define TAIL_SLACK	(8 << 10)

/* Others write to the disk too, so it is looked at again after this much. */
#define ALLOWED_STEP	(16 << 20)

/* Returns 0 if the file may have that @size. Otherwise *@lacking is what that would add. */
static int check_room(struct snapshot_perf_data *file, u64 size, u64 *lacking)
{
	struct stat st;
	s64 room;

	if (!file->room || size <= file->allowed || fstat(file->fd, &st))
		return 0;

	*lacking = size - min_t(u64, size, st.st_blocks * 512);
	room = snapshot_disk__room(file->fd, SNAPSHOT_DISK_SNAPSHOTS) - *lacking;
	if (room < 0)
		return -ENOSPC;

	file->allowed = size + min_t(u64, room, ALLOWED_STEP);
	return 0;
}

static void put(struct snapshot_perf_data *file, const void *data, size_t len)
{
	u64 lacking = len;

	if (file->err || !len)
		return;

	do {
		file->err = check_room(file, file->size + len, &lacking);
		if (!file->err && writen(file->fd, data, len) < 0)
			file->err = -errno;
	/* A failed write may have been partial, so a retry seeks back first. */
	} while (snapshot_room__made(file->room, file->err, lacking) &&
		 lseek(file->fd, file->size, SEEK_SET) >= 0);
	file->size += len;
}

/* Blocks are found at once, not page by page. A file system may be unable to. */
static void reserve(struct snapshot_perf_data *file, u64 size)
{
	u64 lacking = size;
	int err;

	for (int feat = 0; feat < HEADER_LAST_FEATURE; feat++)
		size += file->template->features[feat].len;
	size += TAIL_SLACK;

	do {
		err = check_room(file, size, &lacking);
		if (!err && fallocate(file->fd, 0, 0, size))
			err = -errno;
	} while (snapshot_room__made(file->room, err, lacking));
}

void snapshot_perf_data__begin(struct snapshot_perf_data *file,
			       const struct snapshot_template *template, int fd, u64 expected,
			       struct snapshot_room *room, bool is_chunk)
{
	*file = (struct snapshot_perf_data){
		.template = template, .fd = fd, .head = STRBUF_INIT, .room = room,
		.level = is_chunk ? CHUNK_LEVEL : template->comp_level, .is_chunk = is_chunk,
	};
	file->err = snapshot_template__head(template, &file->head) ?:
		    zstd_init(&file->zstd, file->level);
	if (expected && !file->level)
		reserve(file, file->head.len + template->prologue.len + expected);

	put(file, file->head.buf, file->head.len);
	put(file, template->prologue.buf, template->prologue.len);
}

/* The pages count against the cgroup, and can be taken back only once they are clean. */
void snapshot_perf_data__write_back(struct snapshot_perf_data *file)
{
	if (file->size - file->written_back < WRITE_BACK_STEP)
		return;

	sync_file_range(file->fd, file->written_back, file->size - file->written_back,
			SYNC_FILE_RANGE_WRITE);
	file->written_back = file->size;
}

/*
 * Called with no @size to begin a record, and then to end it. Returns how many bytes
 * it has used. The type is the older one, which every perf reads.
 */
static ssize_t compressed_header(void *record, size_t room, size_t size)
{
	struct perf_event_header *header = record;

	if (size) {
		header->size += size;
		return 0;
	}
	if (room < sizeof(*header))
		return -1;

	*header = (struct perf_event_header){ PERF_RECORD_COMPRESSED, 0, sizeof(*header) };
	return sizeof(*header);
}

void snapshot_perf_data__add(struct snapshot_perf_data *file, const void *records, size_t len)
{
	u64 out[UINT16_MAX / sizeof(u64)];

	if (!file->level) {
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

void snapshot_perf_data__add_aux(struct snapshot_perf_data *file, union perf_event *event,
				 size_t len)
{
	if (!file->err)
		file->err = auxtrace_index__auxtrace_event(&file->template->session->auxtrace_index,
							   event, file->size);
	put(file, event, len);
}

/* Bring the session up to date, and say which features are to be written from it. */
static void prepare_fresh(struct snapshot_perf_data *file, const struct snapshot_info *info,
			  unsigned long *fresh)
{
	struct perf_session *session = file->template->session;
	struct perf_env *env = &session->header.env;
	u64 first, last;

	snapshot_info__sample_times(info, &first, &last);
	evlist__set_first_sample_time(session->evlist, first);
	evlist__set_last_sample_time(session->evlist, last);
	__set_bit(HEADER_SAMPLE_TIME, fresh);

	/* Readers convert forward from the reference, so it goes before the first sample. */
	env->clock.clockid_ns = first ?: info->head.time;
	env->clock.tod_ns = info->head.wall_time - info->head.time + env->clock.clockid_ns;
	__set_bit(HEADER_CLOCK_DATA, fresh);

	if (file->compressed_bytes) {
		env->comp_ratio = (file->raw_bytes + file->compressed_bytes / 2) /
				  file->compressed_bytes;
		env->comp_level = file->level;
		env->comp_mmap_len = COMPRESS_STEP;
		__set_bit(HEADER_COMPRESSED, fresh);
	}
	if (file->template->aux)
		__set_bit(HEADER_AUXTRACE, fresh);
}

struct kept_features {
	struct feat_copier copier;
	const struct snapshot_template *template;
	DECLARE_BITMAP(features, HEADER_FEAT_BITS);
};

/* Returns 0 for a feature that is to be written from the session. */
static int copy_kept(struct feat_copier *copier, int feat, struct feat_writer *writer)
{
	const struct kept_features *kept = container_of(copier, struct kept_features, copier);
	const struct strbuf *body = &kept->template->features[feat];

	if (!test_bit(feat, kept->features))
		return 0;
	return writer->write(writer, body->buf, body->len) < 0 ? -1 : 1;
}

/* Returns the file offset of the last feature's entry in the table of sections. */
static u64 put_features(struct snapshot_perf_data *file, const struct snapshot_info *info,
			unsigned long *features)
{
	struct kept_features kept = { .copier.copy = copy_kept, .template = file->template };
	struct perf_header *header = &file->template->session->header;
	struct perf_file_section table[HEADER_LAST_FEATURE], *last = table;

	memcpy(kept.features, header->adds_features, sizeof(kept.features));
	prepare_fresh(file, info, header->adds_features);
	memcpy(features, header->adds_features, sizeof(kept.features));
	header->feat_offset = file->size;

	/* A feature that cannot be written is dropped without a word. */
	errno = 0;
	if (perf_header__adds_write(header, file->template->evlist, file->fd, &kept.copier) ||
	    !bitmap_equal(features, header->adds_features, HEADER_FEAT_BITS) ||
	    perf_header__read_sections(header, file->fd, table)) {
		file->err = errno ? -errno : -EIO;
	} else {
		last = &table[bitmap_weight(features, HEADER_FEAT_BITS) - 1];
		file->size = lseek(file->fd, last->offset + last->size, SEEK_SET);
	}
	memcpy(header->adds_features, kept.features, sizeof(kept.features));
	return header->feat_offset + (last - table) * sizeof(*last);
}

/* To give a reserved block back can mean waiting for the disk, so a few are filled instead. */
static size_t padding_after(const struct snapshot_perf_data *file, u64 end)
{
	const u64 left = lseek(file->fd, 0, SEEK_END) - end;

	return left <= TAIL_SLACK && !file->level ? left : 0;
}

/* Perfetto refuses anything after the last feature, so the description goes in front of that. */
static void put_description(struct snapshot_perf_data *file, const struct snapshot_info *info,
			    u64 last_place, struct snapshot_locator *locator)
{
	struct strbuf tail = STRBUF_INIT;
	struct perf_file_section last;

	if (!file->err && preadn(file->fd, &last, sizeof(last), last_place) != sizeof(last))
		file->err = -EIO;
	file->err = file->err ?: snapshot_info__encode(info, &tail, file->is_chunk) ?:
		    strbuf_grow(&tail, TAIL_SLACK + last.size);
	if (!file->err) {
		const size_t padding = padding_after(file, last.offset + tail.len + last.size);

		locator->offset = last.offset;
		locator->size = tail.len;
		memset(tail.buf + tail.len, 0, padding);
		tail.len += padding;
		last.offset += tail.len;
		if (preadn(file->fd, tail.buf + tail.len, last.size, locator->offset) < 0 ||
		    pwrite(file->fd, &last, sizeof(last), last_place) != sizeof(last))
			file->err = -EIO;
		file->size = lseek(file->fd, locator->offset, SEEK_SET);
		put(file, tail.buf, tail.len + last.size);
	}
	strbuf_release(&tail);
}

int snapshot_perf_data__finish(struct snapshot_perf_data *file, const struct snapshot_info *info)
{
	struct perf_file_header *header = (void *)file->head.buf;
	const ssize_t size = sizeof(*header) + sizeof(struct snapshot_locator);

	if (!file->err) {
		header->data.size = file->size - header->data.offset;
		if (file->level)
			reserve(file, file->size);
		put_description(file, info, put_features(file, info, header->adds_features),
				(void *)(header + 1));

		/* If ext4 has put off any block, a rename waits until it has queued them all. */
		if (!file->level)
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

// SPDX-License-Identifier: GPL-2.0
/*
 * Each chunk begins with the state of its tasks, dated before all time. In the result that state is
 * dated to the chunk's start, where the chunk before it is cut off. The header and the features are
 * those of the last chunk, which knows the most ids.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <sys/stat.h>
#include <internal/lib.h>
#include <linux/bitmap.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/header.h"
#include "util/session.h"
#include "snapshot/events/stamp.h"
#include "snapshot/analyze/input.h"
#include "snapshot/analyze/join.h"

/* A description has room for all that the inspections of so many chunks have found. */
#define RECENT_CHUNKS	20

/* No record of a chunk has more than this once it is decompressed. */
#define RECORD_ROOM	(128 * 1024)

/* A state's records have the times 0 and 1, and go this far before the first sample. */
#define STATE_NS	2

/* A chunk that has been read and checked. */
struct part {
	const struct snapshot_chunk *chunk;
	struct strbuf bytes;
	struct snapshot_info info;
	u64 from;
};

struct joiner {
	const struct snapshot_join *join;
	int fd;
	struct snapshot_input input;	/* the last chunk */
	struct snapshot_info info;	/* the result's */
	struct snapshot_joined_tables tables;
	u64 from, to;			/* in the events' clock */
	bool begun;
	struct strbuf records;
};

static const struct perf_file_header *header_of(const struct part *part)
{
	return (const void *)part->bytes.buf;
}

static void part_exit(struct part *part)
{
	strbuf_release(&part->bytes);
	snapshot_info__exit(&part->info);
}

static bool is_within(const struct part *part, u64 offset, u64 size)
{
	return offset <= part->bytes.len && size <= part->bytes.len - offset;
}

static int read_part(struct part *part, int fd)
{
	const struct snapshot_locator *locator;
	const struct perf_file_header *header;
	struct stat st;
	u32 sum;

	if (fstat(fd, &st) || !S_ISREG(st.st_mode) || snapshot_chunk__sum(fd, &sum) ||
	    (part->chunk->fd < 0 && sum != part->chunk->sum) ||
	    st.st_size < (off_t)(sizeof(*header) + sizeof(*locator)) ||
	    strbuf_grow(&part->bytes, st.st_size) ||
	    preadn(fd, part->bytes.buf, st.st_size, 0) != st.st_size)
		return -EINVAL;

	part->bytes.len = st.st_size;
	header = header_of(part);
	locator = (const void *)(header + 1);
	if (header->size != sizeof(*header) || header->data.offset % sizeof(u64) ||
	    !is_within(part, header->data.offset, header->data.size) ||
	    !is_within(part, locator->offset, locator->size) ||
	    snapshot_info__decode(&part->info, part->bytes.buf + locator->offset, locator->size,
				  /*swap=*/false))
		return -EINVAL;

	part->from = part->info.head.end;
	for (unsigned int i = 0; i < part->info.nr_spans; i++)
		part->from = min(part->from, part->info.spans[i].since);
	return 0;
}

static void path_of(char *path, const struct joiner *joiner, const struct snapshot_chunk *chunk)
{
	if (chunk->fd >= 0)
		scnprintf(path, PATH_MAX, "/proc/self/fd/%d", chunk->fd);
	else
		scnprintf(path, PATH_MAX, "%s/%s", joiner->join->dir,
			  snapshot_chunk__name(chunk, SNAPSHOT_CHUNK_SUFFIX).s);
}

/* Returns whether it could be read. If not, that has been said. */
static bool load(struct part *part, const struct joiner *joiner, const struct snapshot_chunk *chunk)
{
	char path[PATH_MAX];
	int fd, err;

	*part = (struct part){ .chunk = chunk };
	path_of(path, joiner, chunk);
	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	err = fd < 0 ? -errno : read_part(part, fd);
	if (fd >= 0)
		close(fd);
	if (!err)
		return true;

	pr_warning("The history lacks %s to %s: %s: %s.\n", snapshot_local_text(chunk->from).s,
		   snapshot_local_text(chunk->to).s, path,
		   err == -EINVAL ? "it is damaged" : strerror(-err));
	part_exit(part);
	return false;
}

static int put(const struct joiner *joiner, const void *data, size_t len)
{
	return len && writen(joiner->fd, data, len) < 0 ? -errno : 0;
}

/* The record at @at, if it is whole before @end. */
static union perf_event *record_at(char *at, const char *end)
{
	union perf_event *event = (void *)at;
	struct perf_event_header header;

	if (end - at < (ssize_t)sizeof(header))
		return NULL;

	/* A compressed record can have any size, so the next is not aligned. */
	memcpy(&header, at, sizeof(header));
	return header.size >= sizeof(header) && header.size <= end - at ? event : NULL;
}

/* What is not compressed is the same in all chunks, so only the first one's is written. */
static int decompress(struct joiner *joiner, const struct part *part)
{
	char *at = part->bytes.buf + header_of(part)->data.offset;
	const char *end = at + header_of(part)->data.size;
	struct strbuf *records = &joiner->records;
	struct perf_event_header header;
	struct zstd_data zstd;
	int err = zstd_init(&zstd, 0);

	for (records->len = 0; !err && record_at(at, end); at += header.size) {
		memcpy(&header, at, sizeof(header));
		if (header.type != PERF_RECORD_COMPRESSED) {
			err = joiner->begun ? 0 : put(joiner, at, header.size);
			continue;
		}

		err = strbuf_grow(records, RECORD_ROOM);
		if (!err)
			records->len += zstd_decompress_stream(&zstd, at + sizeof(header),
							       header.size - sizeof(header),
							       records->buf + records->len,
							       RECORD_ROOM);
	}
	zstd_fini(&zstd);
	return err;
}

static bool is_from_ring(const union perf_event *event)
{
	const u32 type = event->header.type;

	return type == PERF_RECORD_SAMPLE || type == PERF_RECORD_SWITCH ||
	       type == PERF_RECORD_SWITCH_CPU_WIDE || type == PERF_RECORD_UNTHROTTLE ||
	       snapshot_record__is_loss(event);
}

static int count(struct joiner *joiner, const union perf_event *event,
		 const struct snapshot_stamp *stamp)
{
	const struct snapshot_place place = snapshot_place(0, stamp->cpu, -1);
	struct snapshot_span *span = snapshot_info__findnew_span(&joiner->info, &place);

	if (!span)
		return -ENOMEM;

	span->since = joiner->from;
	span->first = span->records++ ? min(span->first, stamp->time) : stamp->time;
	span->last = max(span->last, stamp->time);
	span->bytes += event->header.size;
	return 0;
}

/* The time follows the pid and the tid in a record's trailer. */
static void set_time(struct evlist *evlist, union perf_event *event, u64 time)
{
	struct evsel *evsel = evlist__event2evsel(evlist, event);
	const size_t trailer = evsel ? evsel__id_hdr_size(evsel) : 0;

	if (trailer >= 2 * sizeof(u64) && trailer < event->header.size)
		*(u64 *)((char *)event + event->header.size - trailer + sizeof(u64)) = time;
}

/* Write a part's records from before @until. */
static int put_records(struct joiner *joiner, const struct part *part, u64 until)
{
	const struct perf_event_header round = { PERF_RECORD_FINISHED_ROUND, 0, sizeof(round) };
	struct evlist *evlist = joiner->input.session->evlist;
	int err = decompress(joiner, part);
	char *in = joiner->records.buf, *out = in, *end = in + joiner->records.len;
	struct snapshot_stamp stamp;
	union perf_event *event;

	while (!err && (event = record_at(in, end)) && !(event->header.size % sizeof(u64))) {
		in += event->header.size;
		if (event->header.type >= PERF_RECORD_USER_TYPE_START ||
		    event->header.size < sizeof(event->header) + sizeof(stamp) ||
		    snapshot_record__stamp(evlist, event, &stamp) || stamp.time >= until ||
		    (is_from_ring(event) && stamp.time < joiner->from))
			continue;

		if (is_from_ring(event))
			err = count(joiner, event, &stamp);
		else if (joiner->begun && stamp.time < part->from)
			set_time(evlist, event, part->from - STATE_NS + !!stamp.time);
		memmove(out, event, in - (char *)event);
		out += in - (char *)event;
	}
	return err ?: put(joiner, joiner->records.buf, out - joiner->records.buf) ?:
	       put(joiner, &round, sizeof(round));
}

/* Counts of whole chunks cannot be cut. Times can. */
static int add_losses(struct joiner *joiner, const struct part *part, u64 until)
{
	struct snapshot_info *info = &joiner->info;
	int err = 0;

	for (unsigned int i = 0; !err && i < part->info.nr_losses; i++) {
		struct snapshot_loss loss = part->info.losses[i];

		if (!snapshot_loss__type(&loss)->unit) {
			loss.from = max(loss.from, part->from);
			loss.from = max(loss.from, joiner->from);
			loss.to = min(loss.to, until);
			loss.amount = loss.to - min(loss.from, loss.to);
		}
		err = snapshot_info__add_loss(info, &loss);
	}
	return err;
}

static u64 own_time(const struct part *part, u64 wall_time)
{
	const u64 to_wall = part->info.head.wall_time - part->info.head.time;

	return wall_time - min(wall_time, to_wall);
}

/* @next is NULL for the last. */
static int add_part(struct joiner *joiner, const struct part *part, const struct part *next)
{
	const struct snapshot_join *join = joiner->join;
	const u64 until = next ? min(next->from, joiner->to) : joiner->to + 1;
	const struct snapshot_loss hole = {
		SNAPSHOT_LOSS_CHUNK, -1, part->info.head.end, until,
		next ? until - min(until, part->info.head.end) : 0,
	};
	int err;

	if (!joiner->begun)
		joiner->from = max(part->from, own_time(part, join->from));
	err = put_records(joiner, part, until) ?: add_losses(joiner, part, until) ?:
	      snapshot_info__add_loss(&joiner->info, &hole) ?:
	      snapshot_joined_tables__add(&joiner->tables, &joiner->info, &part->info,
					  join->chunks + join->nr - part->chunk <= RECENT_CHUNKS);
	joiner->begun = true;
	return err;
}

static int add_parts(struct joiner *joiner, const struct part *last)
{
	struct part part = { }, next;
	int err = 0;

	for (const struct snapshot_chunk *chunk = joiner->join->chunks; !err && chunk < last->chunk;
	     chunk++) {
		if (!load(&next, joiner, chunk))
			continue;

		err = part.chunk ? add_part(joiner, &part, &next) : 0;
		part_exit(&part);
		part = next;
	}
	if (!err && part.chunk)
		err = add_part(joiner, &part, last);
	part_exit(&part);
	return err ?: add_part(joiner, last, NULL);
}

/* A program's name may have stood for another file in an earlier chunk. The records have its id. */
static void keep_kernel_ids(struct strbuf *table)
{
	char *in = table->buf, *out = in;
	union perf_event *event;

	while ((event = record_at(in, table->buf + table->len))) {
		const struct perf_event_header header = event->header;

		if ((header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL) {
			memmove(out, in, header.size);
			out += header.size;
		}
		in += header.size;
	}
	table->len = out - table->buf;
}

static void update_feature(const struct joiner *joiner, int feat, struct strbuf *body)
{
	u64 *words = (u64 *)body->buf;

	if (feat == HEADER_BUILD_ID)
		keep_kernel_ids(body);
	if (feat == HEADER_SAMPLE_TIME && body->len >= 2 * sizeof(u64))
		snapshot_info__sample_times(&joiner->info, &words[0], &words[1]);

	/* After a version and a clock, it has the time of day and that clock's at one instant. */
	if (feat == HEADER_CLOCK_DATA && body->len >= 3 * sizeof(u64)) {
		words[1] += joiner->from - words[2];
		words[2] = joiner->from;
	}
}

/* As in any snapshot, the description comes before the last feature. */
static int put_tail(struct joiner *joiner, const struct part *last)
{
	struct perf_header *own = &joiner->input.session->header;
	struct perf_file_section from[HEADER_FEAT_BITS], to[HEADER_FEAT_BITS];
	struct {
		struct perf_file_header file;
		struct snapshot_locator locator;
	} head;
	const u64 data_end = lseek(joiner->fd, 0, SEEK_CUR);
	unsigned int feat, nr, nr_from = 0, nr_to = 0;
	struct strbuf tail = { }, body = { };
	int err;

	memcpy(&head, last->bytes.buf, sizeof(head));
	head.file.data.size = data_end - head.file.data.offset;
	__clear_bit(HEADER_COMPRESSED, head.file.adds_features);
	nr = bitmap_weight(head.file.adds_features, HEADER_FEAT_BITS);
	err = perf_header__read_sections(own, perf_data__fd(&joiner->input.data), from) ? -EIO : 0;

	for_each_set_bit(feat, own->adds_features, HEADER_FEAT_BITS) {
		const struct perf_file_section *section = &from[nr_from++];
		const u64 start = data_end + nr * sizeof(*to);

		if (err || feat == HEADER_COMPRESSED)
			continue;

		if (nr_to + 1 == nr) {
			head.locator.offset = start + tail.len;
			err = snapshot_info__encode(&joiner->info, &tail, /*compress=*/false);
			head.locator.size = start + tail.len - head.locator.offset;
		}
		body.len = 0;
		err = err ?: !is_within(last, section->offset, section->size) ? -EIO :
		      strbuf_add(&body, last->bytes.buf + section->offset, section->size);
		if (!err)
			update_feature(joiner, feat, &body);
		to[nr_to++] = (struct perf_file_section){ start + tail.len, body.len };
		err = err ?: strbuf_add(&tail, body.buf, body.len);
	}
	err = err ?: put(joiner, to, nr * sizeof(*to)) ?: put(joiner, tail.buf, tail.len);
	if (!err && pwrite(joiner->fd, &head, sizeof(head), 0) != sizeof(head))
		err = -errno;
	strbuf_release(&tail);
	strbuf_release(&body);
	return err;
}

static int write_all(struct joiner *joiner, const struct part *last)
{
	struct snapshot_head *head = &joiner->info.head;
	char path[PATH_MAX];
	int err;

	path_of(path, joiner, last->chunk);
	joiner->input.data.force = joiner->join->force;
	if (snapshot_input__open(&joiner->input, path))
		return -EINVAL;

	*head = last->info.head;
	joiner->to = min(head->end, own_time(last, joiner->join->to));
	head->end = joiner->to;
	head->wall_time -= head->time - min(head->time, head->end);
	head->time = min(head->time, head->end);

	err = put(joiner, last->bytes.buf, header_of(last)->data.offset) ?: add_parts(joiner, last);
	err = snapshot_joined_tables__finish(&joiner->tables, &joiner->info) ?: err;
	return err ?: put_tail(joiner, last);
}

int snapshot_join__write(const struct snapshot_join *join, int fd)
{
	struct joiner joiner = { join, .fd = fd };
	size_t nr = join->nr;
	struct part last;
	int err;

	while (nr && !load(&last, &joiner, &join->chunks[nr - 1]))
		nr--;
	if (!nr)
		return -EINVAL;

	snapshot_input__init(&joiner.input);
	err = write_all(&joiner, &last);
	snapshot_input__exit(&joiner.input);
	snapshot_info__exit(&joiner.info);
	strbuf_release(&joiner.records);
	part_exit(&last);
	return err;
}

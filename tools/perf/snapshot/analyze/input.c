// SPDX-License-Identifier: GPL-2.0
/* Opening a file to read, and saying what is wrong with one that cannot be. */
#include <byteswap.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <linux/bitmap.h>
#include <linux/err.h>
#include <linux/time64.h>

#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/header.h"
#include "util/session.h"
#include "util/symbol.h"
#include "snapshot/analyze/input.h"

struct snapshot_date snapshot_stamp_text(u64 time)
{
	struct snapshot_date date;

	scnprintf(date.s, sizeof(date.s), "%llu.%09u", (unsigned long long)(time / NSEC_PER_SEC),
		  (unsigned int)(time % NSEC_PER_SEC));
	return date;
}

u64 snapshot_input__to_wall(const struct snapshot_input *input)
{
	const struct snapshot_head *head = &input->info.head;
	const struct perf_env *env = &input->session->header.env;

	if (head->cause)
		return head->wall_time ? head->wall_time - head->time : 0;
	return env->clock.enabled ? env->clock.tod_ns - env->clock.clockid_ns : 0;
}

static bool within(const struct perf_file_section *section, u64 size)
{
	return section->offset <= size && section->size <= size - section->offset;
}

/* A session takes a file that is cut short for one that lacks some features. */
static const char *find_fault(int fd, u64 size)
{
	static const char cut[] = "is truncated or damaged. If it is a copy, copy it again";
	struct perf_file_section table[HEADER_FEAT_BITS + 1];
	struct perf_file_header header;
	struct perf_header parsed = { };
	u64 start[2] = { };
	unsigned int nr;

	if (pread(fd, start, sizeof(start), 0) < (ssize_t)sizeof(*start) ||
	    !is_perf_magic(start[0]))
		return size ? "is not a perf.data file" : "is empty";
	if (start[1] == sizeof(struct perf_pipe_file_header) ||
	    bswap_64(start[1]) == sizeof(struct perf_pipe_file_header))
		return NULL;

	if (size < sizeof(header) || perf_file_header__read(&header, &parsed, fd) < 0 ||
	    !within(&header.attrs, size) || !within(&header.data, size) ||
	    !header.attr_size || header.attrs.size < header.attr_size)
		return cut;
	if (header.attr_size > sizeof(struct perf_event_attr) + sizeof(struct perf_file_section))
		return "needs a newer perf: its events have attributes that this one lacks";
	if (!header.data.size)
		return "is unfinished: its 'perf record' is still running, or was killed";

	if (perf_header__read_sections(&parsed, fd, table))
		return cut;

	/* The description is one more. */
	nr = bitmap_weight(parsed.adds_features, HEADER_FEAT_BITS);
	nr += !snapshot_info__locate(&parsed, fd, &table[nr]);
	for (unsigned int i = 0; i < nr; i++) {
		if (!within(&table[i], size))
			return cut;
	}
	return NULL;
}

static int check_file(const char *path)
{
	/* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	const char *fault = NULL;
	struct stat st;

	if (fd < 0 || fstat(fd, &st)) {
		pr_err("Cannot open %s: %s.%s\n", path, strerror(errno),
		       errno == ENOENT ? " Name a file, or run 'perf snapshot dump'." : "");
		if (fd >= 0)
			close(fd);
		return -ENOENT;
	}

	/* "perf record --threads" makes a directory, with the header in "data". */
	if (S_ISREG(st.st_mode))
		fault = find_fault(fd, st.st_size);
	else if (!S_ISDIR(st.st_mode))
		fault = "is not a regular file. To read a pipe, name '-' and redirect it";
	else if (faccessat(fd, "data", F_OK, 0))
		fault = "is a directory. Name a file in it";
	close(fd);

	if (fault)
		pr_err("%s %s.\n", path, fault);
	return fault ? -EINVAL : 0;
}

/* A session keeps all that it has mapped or decompressed until it is deleted. */
static int finish_round(const struct perf_tool *tool, union perf_event *event,
			struct ordered_events *queue)
{
	struct perf_session *session = container_of(queue, struct perf_session, ordered_events);
	struct decomp_data *buffers = session->active_decomp;
	int err = perf_event__process_finished_round(tool, event, queue);

	while (queue->copy_on_queue && buffers->decomp != buffers->decomp_last) {
		struct decomp *used = buffers->decomp;

		buffers->decomp = used->next;
		munmap(used, used->mmap_len);
	}

	/* The pages are read again if need be. Those of the other byte order were changed. */
	if (session->one_mmap && !session->header.needs_swap)
		madvise(session->one_mmap_addr, session->header.data_offset +
			session->header.data_size - session->one_mmap_offset, MADV_DONTNEED);
	return err;
}

void snapshot_input__init(struct snapshot_input *input)
{
	struct perf_tool *tool = &input->tool.perf;

	*input = (struct snapshot_input){ .data.mode = PERF_DATA_MODE_READ };
	snapshot_tool__init(&input->tool);
	tool->ordering_requires_timestamps = true;
	tool->no_warn = true;
	tool->finished_round = finish_round;
	tool->mmap = perf_event__process_mmap;
	tool->mmap2 = perf_event__process_mmap2;
	tool->comm = perf_event__process_comm;
	tool->namespaces = perf_event__process_namespaces;
	tool->fork = perf_event__process_fork;
	tool->exit = perf_event__process_exit;
	tool->attr = perf_event__process_attr;
	tool->event_update = perf_event__process_event_update;
	tool->build_id = perf_event__process_build_id;
	tool->id_index = perf_event__process_id_index;
#ifdef HAVE_LIBTRACEEVENT
	tool->tracing_data = perf_event__process_tracing_data;
#endif
}

int snapshot_input__open(struct snapshot_input *input, const char *path)
{
	struct perf_session *session;
	int err;

	path = path ?: "perf.data";
	err = strcmp(path, "-") ? check_file(path) : 0;
	if (err)
		return err;

	input->data.path = path;
	session = perf_session__new(&input->data, &input->tool.perf);
	if (IS_ERR(session)) {
		pr_err("Cannot read %s.\n", path);
		return PTR_ERR(session);
	}
	input->session = session;
	if (perf_header__has_feat(&session->header, HEADER_COMPRESSED))
		ordered_events__set_copy_on_queue(&session->ordered_events, true);

	err = snapshot_info__read(&input->info, session);
	if (err && err != -ENOENT) {
		pr_err("%s: its description %s. 'perf report' may still read the samples.\n", path,
		       err == -EPROTO ? "needs a newer perf" :
		       err == -EINVAL ? "is damaged" : "does not fit in memory");
		return err;
	}
	if (zstd_init(&session->zstd_data, 0) < 0)
		return -ENOMEM;
	return symbol__init(&session->header.env);
}

int snapshot_input__process(struct snapshot_input *input)
{
	int err = perf_session__process_events(input->session);
	const char *writer = input->session->header.env.version;

	if (!err || session_done())
		return err;

	/* A session fails alike on a record that is damaged and on one that it does not know. */
	if (writer && strverscmp(writer, perf_version_string) > 0)
		pr_err("Cannot read all of %s: it needs a newer perf, like the one that wrote it.\n",
		       input->data.path);
	else
		pr_err("Cannot read all of %s: it is truncated or damaged%s.\n", input->data.path,
		       writer ? "" : ", or needs a newer perf");
	return err;
}

void snapshot_input__exit(struct snapshot_input *input)
{
	snapshot_info__exit(&input->info);
	if (input->session)
		zstd_fini(&input->session->zstd_data);
	perf_session__delete(input->session);
}

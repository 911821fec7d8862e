// SPDX-License-Identifier: GPL-2.0
/* What is collected once for all of a run's files, so that writing one is quick. */
#include <errno.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <internal/lib.h>
#include <linux/err.h>
#include <linux/hash.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "util/auxtrace.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/mmap.h"
#include "util/record.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/synthetic-events.h"
#include "util/trace-event.h"
#include "snapshot/base/confined.h"
#include "snapshot/base/tool.h"
#include "snapshot/events/stack-copy.h"
#include "snapshot/events/stall-profile.h"
#include "snapshot/file/info.h"
#include "snapshot/file/template.h"

#define TRAILER_MAX	(6 * sizeof(u64))

/* The ids of closed events stay until this many more have been closed, as rings may have them. */
#define CLOSED_IDS_KEPT	4096

struct snapshot_late_id {
	struct snapshot_late_id *next;
	unsigned long closed;	/* nr_closed when its event was closed, or 0 */
	struct perf_sample_id sid;
};

int snapshot_template__init(struct snapshot_template *template, struct evlist *evlist,
			    const struct record_opts *opts)
{
	struct perf_session *session;
	struct perf_header *header;

	*template = (struct snapshot_template){ .evlist = evlist, .comp_level = opts->comp_level };
	strbuf_init(&template->prologue, 0);
	for (int feat = 0; feat < HEADER_LAST_FEATURE; feat++)
		strbuf_init(&template->features[feat], 0);

	/* The registry reads user mappings' build ids, from the very file that is mapped. */
	snapshot_synthesize_build_ids(false);
	perf_tool__init(&template->tool, /*ordered_events=*/false);
	perf_env__init(&template->host_env);
	session = __perf_session__new(NULL, &template->tool, /*trace_event_repipe=*/false,
				      &template->host_env);
	if (IS_ERR(session))
		return PTR_ERR(session);

	template->session = session;
	session->evlist = evlist;
	evlist__set_session(evlist, session);
	/* Without a perf_data, what is learnt of BPF programs would not go to the session's env. */
	session->data = &template->data;
	perf_session__set_id_hdr_size(session);

	header = &session->header;
	header->env.comp_type = PERF_COMP_ZSTD;
	header->env.clock.clockid = opts->use_clockid ? opts->clockid : -1;
	header->env.clock.clockid_res_ns = opts->clockid_res_ns;

	/* "perf inject" of 6.1 crashes on any feature that came after this one. */
	for (int feat = HEADER_FIRST_FEATURE; feat <= HEADER_PMU_CAPS; feat++)
		perf_header__set_feat(header, feat);
	if (!opts->branch_stack)
		perf_header__clear_feat(header, HEADER_BRANCH_STACK);
	if (!opts->use_clockid || !opts->clockid_res_ns)
		perf_header__clear_feat(header, HEADER_CLOCKID);
	return 0;
}

void snapshot_template__exit(struct snapshot_template *template)
{
	if (!template->session)
		return;

	while (template->late_ids) {
		struct snapshot_late_id *late = template->late_ids;

		template->late_ids = late->next;
		free(late);
	}
	strbuf_release(&template->prologue);
	for (int feat = 0; feat < HEADER_LAST_FEATURE; feat++)
		strbuf_release(&template->features[feat]);
	evlist__set_session(template->evlist, NULL);
	/* The session only borrowed these two, and must not release them. */
	template->session->evlist = NULL;
	template->session->data = NULL;
	perf_session__delete(template->session);
	perf_env__exit(&template->host_env);
}

static int add_to_prologue(const struct perf_tool *tool, union perf_event *event,
			   struct perf_sample *sample __maybe_unused,
			   struct machine *machine __maybe_unused)
{
	struct snapshot_template *template = container_of(tool, struct snapshot_template, tool);

	return strbuf_add(&template->prologue, event, event->header.size);
}

static void add_kernel_maps(struct snapshot_template *template, bool build_ids)
{
	struct machine *machine = &template->session->machines.host;
	int err = 0;

	/* Only an MMAP2 has a build id, but perf sched reads only MMAP. */
	if (build_ids)
		err = perf_event__synthesize_kernel_mmap(&template->tool, add_to_prologue, machine);
	snapshot_synthesize_build_ids(build_ids);
	if (err < 0 ||
	    perf_event__synthesize_kernel_mmap(&template->tool, add_to_prologue, machine) < 0)
		pr_warning("Kernel symbols will not resolve: run as root, or check %s\n",
			   "/proc/sys/kernel/kptr_restrict");
	snapshot_synthesize_build_ids(false);
}

/* The units look for the TSC conversion in the first of the evlist's own maps. */
static int add_auxtrace_info(struct snapshot_template *template, struct auxtrace_record *itr,
			     const struct perf_event_mmap_page *page)
{
	struct mmap map = { .core.base = (void *)page };
	struct evlist *evlist = template->evlist;
	int err;

	snapshot_lend_mmap(evlist, &map);
	err = perf_event__synthesize_auxtrace_info(itr, &template->tool, template->session,
						   add_to_prologue);
	snapshot_lend_mmap(evlist, NULL);
	return err;
}

static int collect_prologue(struct snapshot_template *template, struct auxtrace_record *itr,
			    const struct perf_event_mmap_page *page, bool build_ids)
{
	const struct perf_event_header end = { PERF_RECORD_FINISHED_INIT, 0, sizeof(end) };
	struct machine *machine = &template->session->machines.host;
	const struct perf_tool *tool = &template->tool;
	int err;

	err = perf_event__synth_time_conv(page, tool, add_to_prologue, machine) ?:
	      perf_event__synthesize_id_index(tool, add_to_prologue, template->evlist, machine);
	if (!err && itr)
		err = add_auxtrace_info(template, itr, page);
	if (err)
		return err;

	if (!evlist__exclude_kernel(template->evlist))
		add_kernel_maps(template, build_ids);

	return perf_event__synthesize_extra_attr(tool, template->evlist, add_to_prologue, false) ?:
	       strbuf_add(&template->prologue, &end, sizeof(end));
}

static int keep_feature(struct strbuf *feature, int fd, const struct perf_file_section *section)
{
	if (strbuf_grow(feature, section->size) ||
	    pread(fd, feature->buf, section->size, section->offset) != (ssize_t)section->size)
		return -ENOMEM;

	return strbuf_setlen(feature, section->size);
}

/* After two counts, each event has its attr, a count of ids, its name's size, that, and the ids. */
static void describe_as_in_file(struct snapshot_template *template)
{
	const struct strbuf *feature = &template->features[HEADER_EVENT_DESC];
	size_t at = 2 * sizeof(u32);
	struct perf_event_attr attr;
	struct evsel *evsel;
	u32 counts[2];

	evlist__for_each_entry(template->evlist, evsel) {
		if (at + sizeof(attr) + sizeof(counts) > feature->len)
			return;

		memcpy(&attr, feature->buf + at, sizeof(attr));
		snapshot_stack_copy__hide(evsel, &attr);
		snapshot_stall_profile__in_file(evsel, &attr);
		memcpy(feature->buf + at, &attr, sizeof(attr));
		memcpy(counts, feature->buf + at + sizeof(attr), sizeof(counts));
		at += sizeof(attr) + sizeof(counts) + counts[1] + counts[0] * sizeof(u64);
	}
}

/* Have the usual code write a file without data, and keep its sections. */
static int collect_features(struct snapshot_template *template)
{
	/* perf-data.c writes the first four anew each time, and each file has its own build ids. */
	static const int not_kept[] = {
		HEADER_SAMPLE_TIME, HEADER_CLOCK_DATA, HEADER_COMPRESSED, HEADER_AUXTRACE,
		HEADER_BUILD_ID, HEADER_STAT, HEADER_DIR_FORMAT,
	};
	struct perf_header *header = &template->session->header;
	struct perf_file_section table[HEADER_FEAT_BITS], *section = table;
	bool tracepoints = false;
	int fd, err;

	for (unsigned int i = 0; i < ARRAY_SIZE(not_kept); i++)
		perf_header__clear_feat(header, not_kept[i]);
	if (!evlist__nr_groups(template->evlist))
		perf_header__clear_feat(header, HEADER_GROUP_DESC);
#ifdef HAVE_LIBTRACEEVENT
	tracepoints = have_tracepoints(&evlist__core(template->evlist)->entries);
#endif
	if (!tracepoints)
		perf_header__clear_feat(header, HEADER_TRACING_DATA);

	fd = memfd_create("perf-header", MFD_CLOEXEC);
	if (fd < 0)
		return -errno;

	err = perf_session__write_header(template->session, template->evlist, fd,
					 /*at_exit=*/true) ?:
	      perf_header__read_sections(header, fd, table);
	for (int feat = 0; !err && feat < HEADER_LAST_FEATURE; feat++) {
		if (perf_header__has_feat(header, feat))
			err = keep_feature(&template->features[feat], fd, section++);
	}
	close(fd);
	describe_as_in_file(template);
	if (!err && tracepoints && !perf_header__has_feat(header, HEADER_TRACING_DATA)) {
		pr_err("Cannot read the tracepoints' formats; %s\n", snapshot_tracing_remedy());
		err = -EACCES;
	}
	return err;
}

int snapshot_template__collect(struct snapshot_template *template, struct auxtrace_record *itr,
			       const struct perf_event_mmap_page *page, bool build_ids)
{
	template->aux = itr;
	return collect_prologue(template, itr, page, build_ids) ?: collect_features(template);
}

int snapshot_template__refresh(struct snapshot_template *template, int feat)
{
	struct feat_fd ff = { .ph = &template->session->header };
	struct perf_file_section section = { };
	int err;

	if (!perf_header__has_feat(ff.ph, feat))
		return 0;

	ff.fd = memfd_create("perf-header", MFD_CLOEXEC);
	if (ff.fd < 0)
		return -errno;

	err = feat_ops[feat].write(&ff, template->evlist) < 0 ? -ENOMEM : 0;
	section.size = lseek(ff.fd, 0, SEEK_CUR);
	template->features[feat].len = 0;
	err = err ?: keep_feature(&template->features[feat], ff.fd, &section);
	close(ff.fd);
	return err;
}

/* Other threads walk the lists, so a node is never taken out; but it can get another id. */
static struct snapshot_late_id *find_expired(const struct snapshot_template *template,
					     const struct evsel *evsel, struct hlist_head *head)
{
	struct perf_sample_id *sid;

	hlist_for_each_entry(sid, head, node) {
		struct snapshot_late_id *late = container_of(sid, struct snapshot_late_id, sid);

		if (sid->evsel == &evsel->core && !sid->tid && late->closed &&
		    template->nr_closed - late->closed >= CLOSED_IDS_KEPT)
			return late;
	}
	return NULL;
}

void snapshot_template__closing(struct snapshot_template *template, int fd)
{
	u64 id;

	if (ioctl(fd, PERF_EVENT_IOC_ID, &id))
		return;

	for (struct snapshot_late_id *late = template->late_ids; late; late = late->next) {
		if (late->sid.id == id)
			late->closed = ++template->nr_closed;
	}
}

bool snapshot_template__has_forgotten_ids(const struct snapshot_template *template)
{
	return __atomic_load_n(&template->forgot_ids, __ATOMIC_SEQ_CST);
}

int snapshot_template__add_id(struct snapshot_template *template, struct evsel *evsel, u64 id)
{
	struct hlist_head *heads = evlist__core(evsel->evlist)->heads;
	struct hlist_head *head = &heads[hash_64(id, PERF_EVLIST__HLIST_BITS)];
	struct snapshot_late_id *late = find_expired(template, evsel, head);

	if (late) {
		__atomic_store_n(&template->forgot_ids, true, __ATOMIC_SEQ_CST);
		__atomic_store_n(&late->sid.id, id, __ATOMIC_RELAXED);
		late->closed = 0;
		__atomic_add_fetch(&template->nr_added, 1, __ATOMIC_RELEASE);
		return 0;
	}

	late = zalloc(sizeof(*late));
	if (!late)
		return -ENOMEM;

	late->sid.id = id;
	late->sid.evsel = &evsel->core;
	late->sid.node.next = head->first;
	late->next = template->late_ids;
	/* Readers walk both lists without a lock, so the node must be whole by now. */
	__atomic_store_n(&head->first, &late->sid.node, __ATOMIC_RELEASE);
	__atomic_store_n(&template->late_ids, late, __ATOMIC_RELEASE);
	__atomic_add_fetch(&template->nr_added, 1, __ATOMIC_RELEASE);
	return 0;
}

/* An id that was stored when its list was opened has a tid or -1, so only a late id has 0. */
bool snapshot_template__is_late(const struct evsel *evsel, u64 id)
{
	const struct perf_sample_id *sid = evlist__id2sid(evsel->evlist, id);

	return sid && !sid->tid;
}

/* perf 6.1 refuses an attr that is larger than its own, even by zeroes. */
static size_t attr_size(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (memchr_inv((void *)&evsel->core.attr + PERF_ATTR_SIZE_VER7, 0,
			       sizeof(evsel->core.attr) - PERF_ATTR_SIZE_VER7))
			return sizeof(evsel->core.attr);
	}
	return PERF_ATTR_SIZE_VER7;
}

int snapshot_template__late_ids(const struct snapshot_template *template,
				const struct evsel *evsel, struct strbuf *out)
{
	const struct snapshot_late_id *late = __atomic_load_n(&template->late_ids,
							      __ATOMIC_ACQUIRE);
	int err = 0;

	for (; late && !err; late = late->next) {
		if (late->sid.evsel == &evsel->core)
			err = strbuf_add(out, &late->sid.id, sizeof(u64));
	}
	return err;
}

int snapshot_template__head(const struct snapshot_template *template, struct strbuf *out)
{
	const size_t size = attr_size(template->evlist);
	struct perf_file_header header = {
		.magic = 0x32454c4946524550ULL,	/* "PERFILE2" */
		.size = sizeof(header),
		.attr_size = size + sizeof(struct perf_file_section),
	};
	struct snapshot_locator locator = { };
	struct strbuf attrs = STRBUF_INIT;
	struct evsel *evsel;
	int err;

	memcpy(locator.magic, SNAPSHOT_MAGIC, sizeof(locator.magic));
	err = strbuf_add(out, &header, sizeof(header)) ?:
	      strbuf_add(out, &locator, sizeof(locator));
	evlist__for_each_entry(template->evlist, evsel) {
		struct perf_file_section ids = { .offset = out->len };
		struct perf_event_attr attr = evsel->core.attr;

		attr.size = size;
		snapshot_stack_copy__hide(evsel, &attr);
		snapshot_stall_profile__in_file(evsel, &attr);
		err = err ?: strbuf_add(out, evsel->core.id, evsel->core.ids * sizeof(u64)) ?:
		      snapshot_template__late_ids(template, evsel, out);
		ids.size = out->len - ids.offset;
		err = err ?: strbuf_add(&attrs, &attr, size) ?:
		      strbuf_add(&attrs, &ids, sizeof(ids));
	}
	header.attrs = (struct perf_file_section){ out->len, attrs.len };
	header.data.offset = out->len + attrs.len;
	err = err ?: strbuf_add(out, attrs.buf, attrs.len);
	if (!err)
		memcpy(out->buf, &header, sizeof(header));
	strbuf_release(&attrs);
	return err;
}

int snapshot_template__entry(const struct snapshot_template *template, struct strbuf *out,
			     const union perf_event *event, const struct snapshot_stamp *stamp)
{
	struct evsel *evsel = evlist__id2evsel(template->evlist, stamp->id);
	size_t size = event->header.size;
	struct perf_sample sample;
	union perf_event *copy;

	if (!evsel)
		return 0;
	if (strbuf_grow(out, size + TRAILER_MAX))
		return -ENOMEM;

	sample.pid = stamp->pid;
	sample.tid = stamp->tid;
	sample.time = stamp->time;
	sample.cpu = stamp->cpu;
	sample.id = stamp->id;
	sample.stream_id = stamp->id;
	copy = memcpy(out->buf + out->len, event, size);
	copy->header.size += perf_event__synthesize_id_sample((void *)copy + size,
							      evsel->core.attr.sample_type,
							      &sample);
	return strbuf_setlen(out, out->len + copy->header.size);
}

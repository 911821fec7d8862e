// SPDX-License-Identifier: GPL-2.0
/*
 * A sample has the kernel's call chain, maybe raw data and branches, the user's registers, the
 * copy, and the rest. The user part of the chain is replaced, and the copy goes.
 */
#include <unistd.h>
#include <sys/stat.h>
#include <linux/string.h>

#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/map.h"
#include "util/sample.h"
#include "util/util.h"
#include "util/vdso.h"
#include "snapshot/base/function-list.h"
#include "snapshot/base/id-map.h"
#include "snapshot/base/memory.h"
#include "snapshot/ring/window.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/events/synthetic-evsel.h"
#include "snapshot/file/wait.h"
#include "snapshot/binaries/registry.h"
#include "snapshot/history/kernel-functions.h"
#include "snapshot/stack/walk.h"
#include "snapshot/output/unwind.h"

#define FRAMES_MAX	1024

/* What a sample may have beside its frames. */
#define FIELDS_MAX	512

struct file {
	const struct perf_record_mmap2 *record;
	struct snapshot_cfi *cfi;
};

struct user_chain {
	u64 nr;
	u64 ips[];
};

struct job {
	struct snapshot_unwind *unwind;
	const struct perf_sample *sample;
	struct snapshot_code_range *last;	/* most frames are in the same file as the last */
};

/* A build id, or else a device, an inode and a tag. */
#define IDENTITY_SIZE	(offsetof(struct perf_record_mmap2, prot) - \
			 offsetof(struct perf_record_mmap2, maj))

/* This is FNV-1a with the 64-bit prime, and the caller's seed. */
static size_t hash_bytes(const void *data, size_t size, size_t hash)
{
	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const u8 *)data)[i]) * 1099511628211ULL;
	return hash;
}

/* Each process that maps a file without a build id has another tag for it. */
static size_t identity_size(const struct perf_record_mmap2 *mmap2)
{
	return IDENTITY_SIZE -
	       (mmap2->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID ? 0 : sizeof(u64));
}

static size_t hash_file(long key, void *ctx __maybe_unused)
{
	const struct perf_record_mmap2 *mmap2 = (const void *)key;

	return hash_bytes(&mmap2->maj, identity_size(mmap2), 0);
}

static bool is_same_file(long a, long b, void *ctx __maybe_unused)
{
	const struct perf_record_mmap2 *x = (const void *)a, *y = (const void *)b;

	return !memcmp(&x->maj, &y->maj, identity_size(x)) && !strcmp(x->filename, y->filename);
}

void snapshot_unwind__init(struct snapshot_unwind *unwind, struct evlist *evlist,
			   struct snapshot_registry *registry)
{
	struct evsel *evsel;

	*unwind = (struct snapshot_unwind){ .evlist = evlist, .registry = registry };
	hashmap__init(&unwind->files, hash_file, is_same_file, NULL);
	snapshot_id_map__init(&unwind->deep);
	snapshot_names__init(&unwind->names, &unwind->code,
			     snapshot_scratch(SNAPSHOT_SCRATCH_NAMES) / 4 * 3);
	evlist__for_each_entry(evlist, evsel) {
		unwind->active |= snapshot_evsel_info(evsel)->unwound;
		unwind->has_waits |= snapshot_evsel_info(evsel)->has_argument;
	}
	if (!unwind->active)
		return;

	unwind->room = min(snapshot_memory().available / 4,
			   snapshot_scratch(SNAPSHOT_SCRATCH_TABLES));
	unwind->max_stack = sysctl__max_stack();
}

void snapshot_unwind__exit(struct snapshot_unwind *unwind)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry((&unwind->files), entry, bucket)
		snapshot_cfi__close(((struct file *)entry->pvalue)->cfi);
	snapshot_id_map__clear(&unwind->files);
	snapshot_id_map__clear(&unwind->deep);
	snapshot_names__exit(&unwind->names);
	snapshot_code_map__clear(&unwind->code);
}

static bool has_file(const struct perf_record_mmap2 *mmap2)
{
	return is_vdso_map(mmap2->filename) ||
	       (mmap2->filename[0] == '/' && !is_anon_memory(mmap2->filename));
}

static struct file *open_file(struct snapshot_unwind *unwind, const struct perf_record_mmap2 *mmap2)
{
	struct file *file = snapshot_id_map__findnew(&unwind->files, (long)mmap2, sizeof(*file));
	struct stat st;
	int fd;

	if (!file || file->record)
		return file;

	file->record = mmap2;
	fd = has_file(mmap2) ?
	     snapshot_registry__unwind_tables(unwind->registry, mmap2, unwind->room) : -1;
	if (fd < 0)
		return file;

	if (!fstat(fd, &st))
		unwind->room -= min_t(u64, unwind->room, st.st_blocks * 512);
	file->cfi = snapshot_cfi__open(fd, &unwind->room);
	close(fd);
	return file;
}

static bool find_code(void *arg, u64 address, struct snapshot_code *code)
{
	struct job *job = arg;
	const struct snapshot_code_map *map = &job->unwind->code;
	struct snapshot_code_range *range = job->last;
	const struct perf_record_mmap2 *mmap2;

	if (!snapshot_code_range__still_holds(range, job->sample->pid, address))
		range = snapshot_code_map__find(map, job->sample->pid, job->sample->time, address);
	if (!range)
		return false;

	mmap2 = snapshot_code_map__record(map, range);
	range->user = range->user ?: open_file(job->unwind, mmap2);
	code->cfi = range->user ? ((struct file *)range->user)->cfi : NULL;
	code->generated = !code->cfi && (!has_file(mmap2) || strstarts(mmap2->filename, "/memfd:"));
	code->name = mmap2->filename;
	code->offset = address - mmap2->start + mmap2->pgoff;
	job->last = range;
	return true;
}

/* @first is where the user's part of the sample's chain begins. Returns how many @ips there are. */
static unsigned int walk_sample(struct snapshot_unwind *unwind, const struct perf_event_attr *attr,
				const struct perf_sample *sample, u64 first, u64 *ips,
				unsigned int max)
{
	const struct regs_dump *regs = sample->user_regs;
	struct job job = { unwind, sample, NULL };
	struct snapshot_walk walk = {
		.arch = snapshot_arch__host()->frames,
		.find = find_code, .arg = &job, .ips = ips, .max = max,
		.linked = (const __u64 *)sample->callchain->ips + first,
		.nr_linked = sample->callchain->nr - first,
	};

	if (regs && regs->abi)
		snapshot_registers__from_sample(&walk.regs, walk.arch, attr->sample_regs_user,
						regs->regs);
	else if (walk.nr_linked)
		snapshot_registers__set(&walk.regs, walk.arch->pc, walk.linked[0]);

	/* Without registers, a frame pointer of 0 leads straight to the kernel's own walk. */
	walk.regs.known |= BIT_ULL(walk.arch->fp);

	/* A thread that the kernel has made for a process has never been in it. */
	if (!walk.regs.values[walk.arch->pc] && !walk.regs.values[walk.arch->sp])
		return 0;

	if (regs && regs->abi == PERF_SAMPLE_REGS_ABI_64)
		walk.stack = (struct snapshot_stack_bytes){
			walk.regs.values[walk.arch->sp], sample->user_stack.size,
			sample->user_stack.data,
		};
	/* A copy that fills all the size that was asked for may have been cut short. */
	walk.more = walk.stack.size && walk.stack.size == *((u64 *)sample->user_stack.data - 1);
	snapshot_walk__run(&walk);
	return walk.nr;
}

/* A wait and its twin have the same raw data, which has times in nanoseconds. */
static long wait_key(const struct perf_sample *sample)
{
	return hash_bytes(sample->raw_data, sample->raw_size, sample->tid);
}

static void keep_deep(struct snapshot_unwind *unwind, const struct perf_sample *sample,
		      const u64 *ips, unsigned int nr)
{
	struct user_chain *chain = malloc(sizeof(*chain) + nr * sizeof(*ips));

	if (!chain || hashmap__add(&unwind->deep, wait_key(sample), chain)) {
		free(chain);
		return;
	}
	chain->nr = nr;
	memcpy(chain->ips, ips, nr * sizeof(*ips));
}

/* Fills @ips with no more than @max frames of the user's. Returns how many. */
static unsigned int user_frames(struct snapshot_unwind *unwind, struct evsel *evsel,
				const struct perf_sample *sample, u64 first, u64 *ips,
				unsigned int max)
{
	const struct user_chain *deep = NULL;
	unsigned int nr;

	if (snapshot_role__has_waits(snapshot_evsel_info(evsel)->role))
		deep = snapshot_id_map__find(&unwind->deep, wait_key(sample));
	if (!deep) {
		nr = walk_sample(unwind, &evsel->core.attr, sample, first, ips, max);
		if (nr && snapshot_evsel_info(evsel)->role == SNAPSHOT_ROLE_WAIT_STACKS)
			keep_deep(unwind, sample, ips, nr);
		return nr;
	}

	nr = min_t(u64, deep->nr, max);
	memcpy(ips, deep->ips, nr * sizeof(*ips));
	if (nr < deep->nr)
		ips[nr - 1] = snapshot_cut__address(SNAPSHOT_CUT_FRAMES);
	return nr;
}

/* Returns how many words that was. */
static unsigned int regs_for_file(const struct evsel *evsel, const struct regs_dump *regs,
				  u64 *words)
{
	const u64 kept = snapshot_evsel_info(evsel)->regs_in_file;
	const u64 *value = regs && regs->abi ? regs->regs : NULL;
	unsigned int nr = 0;

	if (kept)
		words[nr++] = value ? regs->abi : PERF_SAMPLE_REGS_ABI_NONE;
	for (u64 left = evsel->core.attr.sample_regs_user; value && left;
	     left &= left - 1, value++) {
		if (kept & left & -left)
			words[nr++] = *value;
	}
	return nr;
}

/* The sample keeps @nr_kept entries of its own chain, and gets the @nr_user in @user. */
static void see_sample(struct snapshot_unwind *unwind, const struct evsel *evsel,
		       const struct perf_sample *sample, u64 nr_kept, const u64 *user, u64 nr_user)
{
	const u64 own[] = {
		sample->cpumode == PERF_RECORD_MISC_KERNEL ? PERF_CONTEXT_KERNEL :
							     PERF_CONTEXT_USER,
		sample->ip,
	};
	struct snapshot_names *names = &unwind->names;

	if (snapshot_evsel_info(evsel)->role == SNAPSHOT_ROLE_WAIT_STACKS)
		return;

	snapshot_names__see(names, sample->pid, sample->time, own, ARRAY_SIZE(own));
	if (nr_kept)
		snapshot_names__see(names, sample->pid, sample->time, sample->callchain->ips,
				    nr_kept);
	snapshot_names__see(names, sample->pid, sample->time, user, nr_user);
}

static bool waits_for_futex(const struct ip_callchain *chain)
{
	static const char *const futexes[] = { SNAPSHOT_FUTEX_FUNCTIONS, NULL };

	for (u64 i = 0; i < chain->nr && chain->ips[i] != PERF_CONTEXT_USER; i++) {
		const struct snapshot_kernel_function *function;

		function = snapshot_kernel_functions__find(chain->ips[i] - (i > 1));
		if (function &&
		    snapshot_function_list__has(futexes, snapshot_kernel_function__name(function)))
			return true;
	}
	return false;
}

/* The first argument is kept only as a futex's address. Elsewhere it may be private data. */
static void hide_argument(const struct evsel *evsel, const struct perf_sample *sample)
{
	u64 *argument = snapshot_stall_profile__argument(evsel, sample);

	if (argument && !waits_for_futex(sample->callchain))
		*argument = 0;
}

/* @out is not after @event. Returns the new size, which is no larger. */
static size_t rewrite(struct snapshot_unwind *unwind, struct evsel *evsel, union perf_event *event,
		      const struct perf_sample *sample, char *out)
{
	const struct ip_callchain *chain = sample->callchain;
	const struct regs_dump *regs = sample->user_regs;
	const u64 *copy = (const void *)event + sample->user_stack.offset;
	const char *in = (const char *)event, *middle = (const char *)(chain->ips + chain->nr);
	const char *cut = (const char *)(copy - 1), *rest = (const char *)(copy + 1);
	u64 ips[FRAMES_MAX + 1], words[sizeof(u64) * 8 + 1], nr_kernel = 0;
	unsigned int nr_words = regs_for_file(evsel, regs, words), nr = 0;
	size_t head, tail, between;
	s64 room, most;

	cut -= regs && regs->abi ? hweight64(evsel->core.attr.sample_regs_user) * sizeof(u64) : 0;
	rest += *copy ? *copy + sizeof(u64) : 0;
	while (nr_kernel < chain->nr && chain->ips[nr_kernel] != PERF_CONTEXT_USER)
		nr_kernel++;

	/* Readers show no more frames than the kernel would have given. */
	room = (rest - cut) / sizeof(u64) - nr_words + chain->nr - nr_kernel - 1;
	most = (s64)(evsel->core.attr.sample_max_stack ?: unwind->max_stack) - nr_kernel +
	       !!nr_kernel;
	most = max_t(s64, most, 2);
	most = min_t(s64, most, FRAMES_MAX);
	room = min(room, most);
	if (room >= 2)
		nr = user_frames(unwind, evsel, sample, min_t(u64, nr_kernel + 1, chain->nr),
				 ips + 1, room);
	ips[0] = PERF_CONTEXT_USER;
	nr += !!nr;
	see_sample(unwind, evsel, sample, nr_kernel, ips, nr);

	head = (const char *)(chain->ips + nr_kernel) - in;
	between = cut - middle;
	tail = in + event->header.size - rest;
	memmove(out, in, head);
	((u64 *)(out + head) - nr_kernel)[-1] = nr_kernel + nr;
	/* The middle moves first, because the new frames may overwrite where it was. */
	memmove(out + head + nr * sizeof(u64), middle, between);
	memcpy(out + head, ips, nr * sizeof(u64));
	head += nr * sizeof(u64) + between;
	memcpy(out + head, words, nr_words * sizeof(u64));
	head += nr_words * sizeof(u64);
	memmove(out + head, rest, tail);
	((struct perf_event_header *)out)->size = head + tail;
	return head + tail;
}

/* A sample that cannot be parsed is dropped, since it might leak its copy of the stack. */
static size_t move_record(struct snapshot_unwind *unwind, union perf_event *event, char *out)
{
	const bool is_sample = event->header.type == PERF_RECORD_SAMPLE;
	struct evsel *evsel = is_sample ? evlist__event2evsel(unwind->evlist, event) : NULL;
	size_t size = is_sample && !evsel ? 0 : event->header.size;
	struct perf_sample sample;

	if (!evsel || snapshot_evsel_info(evsel)->packed) {
		memmove(out, event, size);
		return size;
	}

	perf_sample__init(&sample, /*all=*/false);
	if (snapshot_evsel_info(evsel)->synthetic && evsel__is_dummy_event(evsel) &&
	    !snapshot_victim_sample__has_copy((const void *)event)) {
		const struct snapshot_victim_sample *victim = (const void *)event;

		snapshot_names__see(&unwind->names, victim->start.pid, victim->start.time,
				    (const u64 *)(victim + 1), victim->nr);
		memmove(out, event, size);
	} else if (evsel__parse_sample(evsel, event, &sample)) {
		size = 0;
	} else if (snapshot_evsel_info(evsel)->unwound) {
		hide_argument(evsel, &sample);
		size = rewrite(unwind, evsel, event, &sample, out);
	} else {
		hide_argument(evsel, &sample);
		see_sample(unwind, evsel, &sample, sample.callchain ? sample.callchain->nr : 0,
			   NULL, 0);
		memmove(out, event, size);
	}
	perf_sample__exit(&sample);
	return size;
}

/* The first event of a ring group that has copies, or NULL. */
static struct evsel *find_copying(const struct snapshot_unwind *unwind, int group)
{
	struct evsel *evsel;

	evlist__for_each_entry(unwind->evlist, evsel) {
		const struct snapshot_evsel_info *info = snapshot_evsel_info(evsel);

		if (info->unwound && !info->trigger && !info->synthetic &&
		    (int)info->group == group)
			return evsel;
	}
	return NULL;
}

void snapshot_unwind__set_aside(const struct snapshot_unwind *unwind, struct list_head *windows,
				struct list_head *deep)
{
	struct snapshot_window *window, *next;

	list_for_each_entry_safe(window, next, windows, node) {
		const struct evsel *evsel = find_copying(unwind, window->place.group);

		if (evsel && snapshot_evsel_info(evsel)->role == SNAPSHOT_ROLE_WAIT_STACKS)
			list_move_tail(&window->node, deep);
	}
}

u64 snapshot_unwind__most_bytes(const struct snapshot_unwind *unwind,
				const struct snapshot_window *window)
{
	const u64 most = window->extent.records * (unwind->max_stack * sizeof(u64) + FIELDS_MAX);

	return find_copying(unwind, window->place.group) ? min_t(u64, most, window->len) :
							  window->len;
}

void snapshot_unwind__window(struct snapshot_unwind *unwind, struct snapshot_window *window)
{
	char *in = window->data, *out = in, *end = in + window->len;

	if (!unwind->active && !unwind->has_waits)
		return;

	while (in < end) {
		union perf_event *event = (void *)in;

		in += event->header.size;
		out += move_record(unwind, event, out);
	}
	window->len = out - window->data;
}

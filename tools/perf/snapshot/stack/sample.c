// SPDX-License-Identifier: GPL-2.0
/*
 * A sample has the kernel's call chain, maybe raw data and branches, the user's registers, the
 * copy, and the rest. The user part of the chain is replaced, and the copy goes.
 */
#include "util/event.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/stack/sample.h"

/* The ABI, each register, and the size of an empty copy. */
#define WORDS_MAX	(2 + BITS_PER_TYPE(u64))

struct job {
	const struct perf_sample *sample;
	struct snapshot_tables *tables;
	snapshot_find_code_fn find;
	void *arg;
	/* Most frames are in the same file as the last. */
	const struct perf_record_mmap2 *last;
	struct snapshot_code code;
	bool lacks_tables;	/* some are yet to come */
};

/* Where the size of the copy is. The copy follows, and then how much of it was filled. */
static const u64 *copy_of(const struct snapshot_stack_sample *stack)
{
	return (const void *)stack->event + stack->sample->user_stack.offset;
}

static const u64 *regs_start(const struct snapshot_stack_sample *stack)
{
	const struct regs_dump *regs = stack->sample->user_regs;

	return copy_of(stack) - 1 -
	       (regs && regs->abi ? hweight64(stack->evsel->core.attr.sample_regs_user) : 0);
}

static const u64 *copy_end(const struct snapshot_stack_sample *stack)
{
	const u64 *copy = copy_of(stack);

	return copy + 1 + (*copy ? *copy / sizeof(u64) + 1 : 0);
}

/* What takes the place of the registers and the copy. Returns how many @words that is. */
static unsigned int new_words(const struct snapshot_stack_sample *stack, u64 *words)
{
	const u64 kept = snapshot_evsel_info(stack->evsel)->regs_in_file;
	const bool spilled = stack->form == SNAPSHOT_FORM_SPILL;
	const struct regs_dump *regs = stack->sample->user_regs;
	const u64 *value = regs && regs->abi ? regs->regs : NULL;
	unsigned int nr = 0;

	if (kept || spilled)
		words[nr++] = value ? regs->abi : PERF_SAMPLE_REGS_ABI_NONE;
	for (u64 left = stack->evsel->core.attr.sample_regs_user; value && left;
	     left &= left - 1, value++) {
		if (kept & left & -left)
			words[nr++] = *value;
		else if (spilled)
			words[nr++] = 0;
	}
	if (spilled)
		words[nr++] = 0;
	return nr;
}

void snapshot_stack_sample__prepare(struct snapshot_stack_sample *stack, u64 *buf,
				    unsigned int max_stack)
{
	const struct ip_callchain *chain = stack->sample->callchain;
	u64 words[WORDS_MAX], nr_kernel = 0;
	s64 room, most;

	while (nr_kernel < chain->nr && chain->ips[nr_kernel] != PERF_CONTEXT_USER)
		nr_kernel++;

	/* Readers show no more frames than the kernel would have given. */
	room = copy_end(stack) - regs_start(stack) - new_words(stack, words);
	room += (s64)(chain->nr - nr_kernel) - 1;
	most = (s64)(stack->evsel->core.attr.sample_max_stack ?: max_stack) - nr_kernel +
	       !!nr_kernel;
	most = max_t(s64, most, 2);
	most = min_t(s64, most, SNAPSHOT_FRAMES_MAX);
	room = min(room, most);

	buf[0] = PERF_CONTEXT_USER;
	stack->nr_kernel = nr_kernel;
	stack->max = max_t(s64, room, 0);
	stack->nr = 0;
	stack->frames = buf + 1;
}

static bool find_code(void *arg, u64 address, struct snapshot_code *code)
{
	struct job *job = arg;
	const struct perf_record_mmap2 *mmap2 = job->find(job->arg, job->sample, address);

	if (!mmap2)
		return false;

	if (mmap2 != job->last &&
	    !snapshot_tables__find(job->tables, mmap2, job->sample->pid, &job->code))
		job->lacks_tables = true;
	job->last = mmap2;
	*code = job->code;
	code->offset = address - mmap2->start + mmap2->pgoff;
	return true;
}

/* The user's part of the sample's own chain. */
static const u64 *own_frames(const struct snapshot_stack_sample *stack, unsigned int *nr)
{
	const struct ip_callchain *chain = stack->sample->callchain;
	const u64 first = min_t(u64, stack->nr_kernel + 1, chain->nr);

	*nr = chain->nr - first;
	return chain->ips + first;
}

/* The kernel copies no more than was asked for, nor than a record can have. */
static bool may_go_on(const struct snapshot_stack_sample *stack)
{
	const u64 size = stack->sample->user_stack.size;

	return size && size == *copy_of(stack) &&
	       (size >= stack->evsel->core.attr.sample_stack_user ||
		stack->event->header.size > UINT16_MAX - 8 * sizeof(u64));
}

static bool try_walk(struct snapshot_walk *walk, struct job *job)
{
	job->last = NULL;
	job->lacks_tables = false;
	snapshot_tables__begin(job->tables);
	snapshot_walk__run(walk);
	snapshot_tables__end(job->tables);
	return !job->lacks_tables;
}

bool snapshot_stack_sample__walk(struct snapshot_stack_sample *stack,
				 struct snapshot_tables *tables, u64 *patience,
				 snapshot_find_code_fn find, void *arg)
{
	const struct perf_sample *sample = stack->sample;
	const struct regs_dump *regs = sample->user_regs;
	struct job job = { sample, tables, find, .arg = arg };
	struct snapshot_walk walk = {
		.arch = snapshot_arch__host()->frames,
		.find = find_code, .arg = &job, .ips = stack->frames, .max = stack->max,
		.probes = snapshot_late_calls__find(sample->tid, sample->time),
	};

	walk.linked = (const __u64 *)own_frames(stack, &walk.nr_linked);
	if (regs && regs->abi)
		snapshot_registers__from_sample(&walk.regs, walk.arch,
						stack->evsel->core.attr.sample_regs_user,
						regs->regs);
	else if (walk.nr_linked)
		snapshot_registers__set(&walk.regs, walk.arch->pc, walk.linked[0]);

	/* Without registers, a frame pointer of 0 leads straight to the kernel's own walk. */
	walk.regs.known |= BIT_ULL(walk.arch->fp);

	/* A thread that the kernel has made for a process has never been in it. */
	if (walk.max < 2 || (!walk.regs.values[walk.arch->pc] && !walk.regs.values[walk.arch->sp]))
		return true;

	if (regs && regs->abi == PERF_SAMPLE_REGS_ABI_64) {
		walk.stack = (struct snapshot_stack_bytes){
			walk.regs.values[walk.arch->sp], sample->user_stack.size,
			sample->user_stack.data,
		};
		walk.more = may_go_on(stack);
	}
	while (!try_walk(&walk, &job) && *patience)
		snapshot_tables__wait(tables, patience);
	stack->nr = walk.nr;
	return !job.lacks_tables;
}

bool snapshot_stack_sample__has_copy(const struct snapshot_stack_sample *stack)
{
	return *copy_of(stack);
}

void snapshot_stack_sample__set_frames(struct snapshot_stack_sample *stack, const u64 *frames,
				       u64 nr)
{
	stack->nr = min_t(u64, nr, stack->max);
	memcpy(stack->frames, frames, stack->nr * sizeof(*frames));
	if (stack->nr && stack->nr < nr)
		stack->frames[stack->nr - 1] = snapshot_cut__address(SNAPSHOT_CUT_FRAMES);
}

void snapshot_stack_sample__keep_frames(struct snapshot_stack_sample *stack)
{
	unsigned int nr;
	const u64 *frames = own_frames(stack, &nr);

	snapshot_stack_sample__set_frames(stack, frames, nr);
}

size_t snapshot_stack_sample__write(const struct snapshot_stack_sample *stack, char *out)
{
	const struct ip_callchain *chain = stack->sample->callchain;
	const char *in = (const char *)stack->event, *rest = (const char *)copy_end(stack);
	const char *middle = (const char *)(chain->ips + chain->nr);
	const size_t head = (const char *)(chain->ips + stack->nr_kernel) - in;
	const size_t between = (const char *)regs_start(stack) - middle;
	const size_t tail = in + stack->event->header.size - rest;
	const unsigned int nr = stack->nr + !!stack->nr;
	u64 words[WORDS_MAX];
	const unsigned int nr_words = new_words(stack, words);
	char *at = out + head;

	memmove(out, in, head);
	((u64 *)at - stack->nr_kernel)[-1] = stack->nr_kernel + nr;
	/* The middle moves first, because the new frames may overwrite where it was. */
	memmove(at + nr * sizeof(u64), middle, between);
	at = mempcpy(at, stack->frames - 1, nr * sizeof(u64)) + between;
	at = mempcpy(at, words, nr_words * sizeof(u64));
	memmove(at, rest, tail);
	((struct perf_event_header *)out)->size = at + tail - out;
	return at + tail - out;
}

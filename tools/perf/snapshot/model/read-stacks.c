// SPDX-License-Identifier: GPL-2.0
/* Samples share their stacks, so each is named only once. No stack is unwound here. */
#include "util/addr_location.h"
#include "util/event.h"
#include "util/machine.h"
#include "util/perf_regs.h"
#include "util/sample.h"
#include "util/symbol.h"
#include "util/thread.h"
#include "snapshot/arch/arch.h"
#include "snapshot/file/cut-short.h"
#include "snapshot/model/read-stacks.h"

#define FRAMES_MAX	128
#define FNV_PRIME	1099511628211ULL

/* Two are the C library's own, and it takes two more to tell one of its callers from another. */
#define PLACE_FRAMES	4

/* What is left of an address wherever its file is loaded. */
#define IN_PAGE		0xfff

struct place {
	u64 hash;
	unsigned int depth;
};

void model_stack_reader__init(struct model_stack_reader *reader, struct model *model,
			      struct machine *machine)
{
	*reader = (struct model_stack_reader){ model, .machine = machine };
	snapshot_id_map__init(&reader->functions);
	snapshot_id_map__init(&reader->places);
}

/* Old waits have fewer frames than recent ones at the same stack pointer, so they go by those. */
void model_stack_reader__finish(struct model_stack_reader *reader)
{
	struct model_sample *sample;

	snapshot_array__for_each(&reader->model->samples, sample) {
		const struct place *best = snapshot_id_map__find(&reader->places, sample->site);

		if (best)
			sample->place = best->hash;
	}
	hashmap__clear(&reader->functions);
	snapshot_id_map__clear(&reader->places);
}

/* Returns NULL if nothing is known of the kernel's symbols, and "" if only this one is missing. */
static const char *function_at(struct model_stack_reader *reader, u64 ip)
{
	const struct symbol *symbol;
	const char *name;

	if (hashmap__find(&reader->functions, (long)ip, &name))
		return name;

	name = model__kernel_function(reader->model, ip);
	if (!name && model__names_kernel(reader->model)) {
		name = "";
	} else if (!name) {
		symbol = machine__find_kernel_symbol(reader->machine, ip, NULL);
		name = symbol ? symbol->name : NULL;
	}
	hashmap__add(&reader->functions, (long)ip, name);
	return name;
}

/* @reg has one bit, as in sample_regs_user, or none. */
static u64 register_of(const struct perf_sample *sample, u64 reg)
{
	struct regs_dump *regs = sample->user_regs;
	u64 value;

	if (!reg || !regs || regs->abi != PERF_SAMPLE_REGS_ABI_64 || !regs->regs)
		return 0;
	return perf_reg_value(&value, regs, __builtin_ctzll(reg)) ? 0 : value;
}

static struct model_stack *name_kernel(struct model_stack_reader *reader, u64 hash, const u64 *ips,
				       u64 nr)
{
	const char *functions[FRAMES_MAX];
	unsigned int nr_named = 0;

	/* All but the first are return addresses, which may lie just past their functions. */
	for (u64 i = 0; i < nr && nr_named < FRAMES_MAX; i++) {
		if (ips[i] >= PERF_CONTEXT_MAX)
			continue;

		functions[nr_named] = function_at(reader, ips[i] - (i > 1));
		nr_named += !!functions[nr_named];
	}
	return model__add_kernel_stack(reader->model, hash, functions, nr_named);
}

/* Returns how many of the program's frames there are, up to @depth. @ips gets the first. */
static unsigned int user_frames(const struct ip_callchain *chain, unsigned int depth,
				const u64 **ips)
{
	const u64 *end = chain->ips + chain->nr, *ip = chain->ips;
	unsigned int nr = 0;

	while (ip < end && *ip++ != PERF_CONTEXT_USER)
		;
	while (ip + nr < end && nr < depth && !snapshot_cut__at(ip[nr]))
		nr++;
	*ips = ip;
	return nr;
}

static void find_place(struct model_stack_reader *reader, struct model_sample *result,
		       const u64 *ips, unsigned int depth)
{
	struct place *best = NULL;

	for (unsigned int i = 0; i < depth; i++)
		result->place = result->place * FNV_PRIME + (ips[i] & IN_PAGE) + 1;
	if (result->site)
		best = snapshot_id_map__findnew(&reader->places, result->site, sizeof(*best));
	if (best && depth > best->depth)
		*best = (struct place){ result->place, depth };
}

void model_stack_reader__read(struct model_stack_reader *reader, struct model_sample *result,
			      const struct perf_sample *sample)
{
	const struct snapshot_arch *arch = reader->model->arch;
	const struct ip_callchain *chain = sample->callchain;
	const u64 sp = register_of(sample, arch->stack_pointer_reg), *ips;
	const unsigned int depth = user_frames(chain, PLACE_FRAMES, &ips);
	u64 i, hash = 0;

	for (i = 0; i < chain->nr && chain->ips[i] != PERF_CONTEXT_USER; i++) {
		if (chain->ips[i] < PERF_CONTEXT_MAX)
			hash = hash * FNV_PRIME + chain->ips[i];
	}

	result->kernel = snapshot_id_map__find(&reader->model->stacks, hash) ?:
			 name_kernel(reader, hash, chain->ips, i);
	result->argument = register_of(sample, arch->syscall_argument_reg);
	result->stack = (hash * 31 + (depth ? *ips : 0)) * 31 + sp;
	result->site = depth ? model_site(sp, *ips) : 0;
	result->place = depth ? 0 : hash;
	find_place(reader, result, ips, depth);
	if (result->thread)
		result->thread->user |= depth > 0;
}

struct model_stack *model_stack_reader__name_user(struct model_stack_reader *reader,
						  const struct perf_sample *sample,
						  unsigned int depth)
{
	const char *functions[FRAMES_MAX];
	struct model_stack *stack;
	struct thread *thread;
	u64 hash = sample->pid;
	const u64 *ips;

	depth = user_frames(sample->callchain, min_t(unsigned int, depth, FRAMES_MAX), &ips);
	for (unsigned int i = 0; i < depth; i++)
		hash = hash * FNV_PRIME + ips[i];

	stack = depth ? snapshot_id_map__find(&reader->model->stacks, hash) : NULL;
	thread = depth && !stack ? machine__find_thread(reader->machine, sample->pid, sample->tid) :
				   NULL;
	if (!thread)
		return stack;

	for (unsigned int i = 0; i < depth; i++) {
		struct addr_location al;

		addr_location__init(&al);
		thread__find_symbol(thread, PERF_RECORD_MISC_USER, ips[i] - !!i, &al);
		functions[i] = al.sym ? model__keep_text(reader->model, al.sym->name) : "";
		addr_location__exit(&al);
	}
	thread__put(thread);
	return model__add_user_stack(reader->model, hash, functions, depth);
}

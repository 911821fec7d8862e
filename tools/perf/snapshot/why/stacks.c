// SPDX-License-Identifier: GPL-2.0
/*
 * A wait's sample has a little of the user's stack, and a chain by frame pointers. Unwinding
 * the one gets out of the C library, where the other skips a frame or fails. The other then
 * goes on, if the program has frame pointers.
 */
#include <stdlib.h>
#include <string.h>
#include <linux/string.h>

#include "util/addr_location.h"
#include "util/callchain.h"
#include "util/dso.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/session.h"
#include "util/symbol.h"
#include "util/thread.h"
#include "snapshot/base/function-list.h"
#include "snapshot/arch/arch.h"
#include "snapshot/analyze/input.h"
#include "snapshot/analyze/programs.h"
#include "snapshot/why/stacks.h"

struct namer {
	struct snapshot_input input;
	const struct model *model;
	struct why_named_stack *next, *end;
	u64 number;
	const struct snapshot_runtime *runtime;	/* one that is on the stack that is being named */
};

/* Returns false at an address where there is no code. */
static bool add_name(struct namer *namer, struct why_stack *stack,
		     struct map *map, const struct symbol *symbol, u64 ip, bool kernel)
{
	const char *known = symbol ? symbol->name : NULL;
	char *name = NULL;

	if (kernel && !known)
		known = model__kernel_function(namer->model, ip);
	if (stack->nr == WHY_FRAMES_MAX || (!map && !kernel))
		return false;

	if (known)
		name = strdup(known);
	else if (kernel || *dso__short_name(map__dso(map)) == '[')
		name = strdup(kernel ? "[kernel]" : dso__short_name(map__dso(map)));
	else if (asprintf(&name, "[%s]", dso__short_name(map__dso(map))) < 0)
		name = NULL;
	if (!name)
		return false;

	name[strcspn(name, "@") ?: strlen(name)] = '\0';
	stack->names[stack->nr++] = name;
	stack->nr_kernel += kernel;
	if (!kernel && !namer->runtime)
		namer->runtime = snapshot_runtime__of(map__dso(map));
	return true;
}

static bool add_address(struct namer *namer, struct why_stack *stack,
			struct thread *thread, u64 ip, bool kernel)
{
	struct addr_location al;
	bool added;

	addr_location__init(&al);
	thread__find_symbol(thread, kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER, ip,
			    &al);
	added = add_name(namer, stack, al.map, al.sym, ip, kernel);
	addr_location__exit(&al);
	return added;
}

static void drop_names(struct why_stack *stack, unsigned int from, unsigned int to)
{
	for (unsigned int i = from; i < to; i++)
		free(stack->names[i]);
	memmove(stack->names + from, stack->names + to, (stack->nr - to) * sizeof(*stack->names));
	stack->nr -= to - from;
}

/* A return address may lie just past its function. That at which a trap came does not. */
static bool is_return_next(const struct namer *namer, const struct why_stack *stack)
{
	return stack->nr && !snapshot_function_list__has(namer->model->arch->trap_entries,
							 stack->names[stack->nr - 1]);
}

/* What is called from the scheduler is only the taking of the sample. */
static const u64 *add_kernel(struct namer *namer, struct why_stack *stack,
			     struct thread *thread, const struct ip_callchain *chain)
{
	const u64 *ip = chain->ips, *end = ip + chain->nr;

	for (; ip < end && *ip != PERF_CONTEXT_USER; ip++) {
		if (*ip < PERF_CONTEXT_MAX && stack->nr < WHY_FRAMES_MAX / 2 &&
		    add_address(namer, stack, thread, *ip - is_return_next(namer, stack), true) &&
		    !strcmp(stack->names[stack->nr - 1], "__schedule"))
			drop_names(stack, 0, stack->nr);
		stack->nr_kernel = stack->nr;
	}
	return ip + (ip < end);
}

static int add_unwound(struct callchain_cursor_node *node, void *arg)
{
	struct namer *namer = arg;

	return !add_name(namer, &namer->next->frames, node->ms.map, node->ms.sym, node->ip, false);
}

static void name_stack(struct namer *namer, struct thread *thread,
		       struct evsel *evsel __maybe_unused, struct perf_sample *sample)
{
	struct why_stack *stack = &namer->next->frames;
	struct ip_callchain *chain = sample->callchain, none = { };
	const u64 *first, *end;
	unsigned int unwound;

	if (!chain) {
		add_address(namer, stack, thread, sample->ip,
			    sample->cpumode == PERF_RECORD_MISC_KERNEL);
		return;
	}

	first = add_kernel(namer, stack, thread, chain);
	end = chain->ips + chain->nr;
	sample->callchain = &none;
	if (sample->user_stack.size)
		sample__for_each_callchain_node(thread, sample, WHY_FRAMES_MAX,
						/*symbols=*/true, add_unwound, namer);
	sample->callchain = chain;

	/* The chain's frames up to the last that was unwound too are not new. */
	unwound = stack->nr;
	for (const u64 *ip = first; ip < end; ip++) {
		if (!add_address(namer, stack, thread, ip > first ? *ip - 1 : *ip, false))
			break;

		for (unsigned int i = stack->nr_kernel; i < unwound; i++) {
			if (!strcmp(stack->names[i], stack->names[stack->nr - 1])) {
				drop_names(stack, unwound, stack->nr);
				break;
			}
		}
	}
}

/* An interpreter has no frames of its own in the stack until it is asked for them. */
static void advise_on_names(struct why_stack *stack, const struct snapshot_runtime *runtime,
			    struct thread *thread)
{
	bool unnamed = false, interpreted = false;

	for (unsigned int i = stack->nr_kernel; i < stack->nr; i++) {
		unnamed |= strstarts(stack->names[i], "[JIT]") ||
			   strstarts(stack->names[i], "[perf-");
		interpreted |= strstarts(stack->names[i], "py::");
	}

	/* The mappings tell less than the stack, since perf keeps those from before an exec. */
	if (!runtime && unnamed)
		runtime = snapshot_runtime__of_thread(thread);
	if (runtime && (unnamed || (runtime->interprets && !interpreted)))
		stack->for_names = runtime->for_names;
}

static int on_sample(const struct perf_tool *tool, union perf_event *event __maybe_unused,
		     struct perf_sample *sample, struct evsel *evsel, struct machine *machine)
{
	struct namer *namer = container_of(tool, struct namer, input.tool.perf);

	namer->number++;
	for (; namer->next < namer->end && namer->next->number == namer->number; namer->next++) {
		struct thread *thread = machine__findnew_thread(machine, sample->pid, sample->tid);

		if (thread) {
			namer->runtime = NULL;
			name_stack(namer, thread, evsel, sample);
			advise_on_names(&namer->next->frames, namer->runtime, thread);
		}
		thread__put(thread);
	}
	session_done |= namer->next == namer->end;
	return 0;
}

int why_stacks__name(struct strbuf *stacks, const struct model *model,
		     const struct snapshot_input *file)
{
	struct namer namer = {
		.model = model, .next = (void *)stacks->buf, .end = snapshot_array__end(stacks),
	};
	struct perf_session *session;
	int err;

	snapshot_array__sort(stacks, sizeof(*namer.next));
	snapshot_input__init(&namer.input);
	namer.input.tool.sample = on_sample;
	namer.input.data.force = file->data.force;
	symbol_conf.use_callchain = true;
	symbol_conf.inline_name = false;
	callchain_param.order = ORDER_CALLEE;

	err = snapshot_input__open(&namer.input, file->data.path);
	if (!err) {
		session = namer.input.session;
		callchain_param_setup(evlist__combined_sample_type(session->evlist),
				      perf_session__e_machine(session, /*e_flags=*/NULL));
		err = snapshot_input__process(&namer.input);
	}
	if (namer.next == namer.end) {
		session_done = 0;
		err = 0;
	}
	snapshot_input__exit(&namer.input);
	return err;
}

void why_stacks__exit(struct strbuf *stacks)
{
	struct why_named_stack *stack;

	snapshot_array__for_each(stacks, stack)
		drop_names(&stack->frames, 0, stack->frames.nr);
	strbuf_release(stacks);
}

// SPDX-License-Identifier: GPL-2.0
/* perf's own thread stack matches the returns with the calls. */
#include <errno.h>
#include <stdlib.h>
#include <linux/string.h>

#include "util/addr_location.h"
#include "util/auxtrace.h"
#include "util/call-path.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/machine.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/symbol.h"
#include "util/thread-stack.h"
#include "util/thread.h"
#include "snapshot/analyze/input.h"
#include "snapshot/why/last-calls.h"

struct decoding {
	struct snapshot_input input;
	struct why_last_calls *calls;
	struct call_return_processor *processor;
	struct thread *thread;
	u64 until, nr_branches, nr_calls, most_calls;
};

static bool has_time(u64 time)
{
	return time && time != (u64)-1;
}

/* A frame without an address stands for the time that nothing was traced. */
static int add_call(struct call_return *ended, u64 *parent __maybe_unused, void *arg)
{
	struct decoding *decoding = arg;
	const struct call_path *path = ended->cp;
	struct why_call *call;

	if ((!path->sym && !path->ip) || decoding->nr_calls == decoding->most_calls)
		return 0;

	call = &decoding->calls->list[decoding->nr_calls++ % WHY_LAST_CALLS];
	*call = (struct why_call){
		.order = ended->call_ref,
		.whole = !(ended->flags & (CALL_RETURN_NO_CALL | CALL_RETURN_NO_RETURN)),
	};
	if (has_time(ended->call_time)) {
		call->from = ended->call_time;
		call->to = max(ended->return_time, ended->call_time);
	}
	strlcpy(call->name, path->sym ? path->sym->name : "[unknown]", sizeof(call->name));
	for (; path->parent; path = path->parent)
		call->depth++;
	return 0;
}

static int on_sample(const struct perf_tool *tool, union perf_event *event __maybe_unused,
		     struct perf_sample *sample, struct evsel *evsel __maybe_unused,
		     struct machine *machine)
{
	struct decoding *decoding = container_of(tool, struct decoding, input.tool.perf);
	struct addr_location from, to;
	struct thread *thread;
	int err;

	/* Only a decoder sets flags. */
	if (!(sample->flags & PERF_IP_FLAG_BRANCH) || sample->tid != decoding->calls->tid ||
	    (decoding->until && has_time(sample->time) && sample->time > decoding->until))
		return 0;

	thread = decoding->thread ?: machine__findnew_thread(machine, sample->pid, sample->tid);
	decoding->thread = thread;
	if (!thread)
		return -ENOMEM;

	addr_location__init(&from);
	addr_location__init(&to);
	thread__find_symbol_fb(thread, sample->cpumode, sample->ip, &from);
	thread__find_symbol_fb(thread, sample->cpumode, sample->addr, &to);
	err = thread_stack__process(thread, thread__comm(thread), sample, &from, &to,
				    ++decoding->nr_branches, decoding->processor);
	addr_location__exit(&from);
	addr_location__exit(&to);
	return err;
}

static int by_beginning(const void *a, const void *b)
{
	const struct why_call *x = a, *y = b;

	if (x->order != y->order)
		return x->order < y->order ? -1 : 1;
	return (int)x->depth - (int)y->depth;
}

static void arrange(struct why_last_calls *calls, u64 nr)
{
	unsigned int least = UINT_MAX;

	calls->nr = min_t(u64, nr, WHY_LAST_CALLS);
	qsort(calls->list, calls->nr, sizeof(*calls->list), by_beginning);
	for (unsigned int i = 0; i < calls->nr; i++)
		least = min(least, calls->list[i].depth);
	for (unsigned int i = 0; i < calls->nr; i++)
		calls->list[i].depth -= least;
}

int why_last_calls__find(struct why_last_calls *calls, const struct snapshot_input *file,
			 u64 until)
{
	struct itrace_synth_opts itrace = {
		.set = true, .branches = true, .calls = true, .returns = true,
	};
	struct decoding decoding = { .calls = calls, .until = until, .most_calls = UINT64_MAX };
	struct perf_tool *tool = &decoding.input.tool.perf;
	bool decoded = false;
	int err;

	if (!calls->tid || list_empty(&file->session->auxtrace_index))
		return 0;

	decoding.processor = call_return_processor__new(add_call, &decoding);
	if (!decoding.processor)
		return -ENOMEM;

	snapshot_input__init(&decoding.input);
	decoding.input.data.force = file->data.force;
	decoding.input.tool.sample = on_sample;
	tool->context_switch = perf_event__process_switch;
	tool->auxtrace_info = perf_event__process_auxtrace_info;
	tool->auxtrace = perf_event__process_auxtrace;
	err = snapshot_input__open(&decoding.input, file->data.path);
	if (!err) {
		decoding.input.session->itrace_synth_opts = &itrace;
		decoded = !perf_session__process_events(decoding.input.session);
	}

	/* Open calls now end, the innermost first. A deep stack is not to push out all else. */
	decoding.most_calls = decoding.nr_calls + WHY_LAST_CALLS / 2;
	if (decoding.thread)
		thread_stack__flush(decoding.thread);
	thread__put(decoding.thread);
	snapshot_input__exit(&decoding.input);
	call_return_processor__free(decoding.processor);
	arrange(calls, decoded ? decoding.nr_calls : 0);
	if (!err && !decoded)
		pr_warning("This perf cannot decode the trace in %s, so no calls are listed; 'perf script' says why.\n",
			   file->data.path);
	return err;
}

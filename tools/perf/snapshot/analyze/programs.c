// SPDX-License-Identifier: GPL-2.0
/* Counting stacks by program, and what is known of each runtime. */
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "util/dso.h"
#include "util/map.h"
#include "util/maps.h"
#include "util/thread.h"
#include "snapshot/base/units.h"
#include "snapshot/analyze/programs.h"

#define STACK_MAX	(64 * 1024)

#define NODE_NAMES	"start it with --perf-basic-prof --interpreted-frames-native-stack"
#define PYTHON_NAMES	"start Python 3.12 or later with -X perf"

static const struct snapshot_runtime runtimes[] = {
	{ "libjvm.so",
	  "run 'jcmd PID Compiler.perfmap', or for the service 'systemctl enable --now perf-snapshot-jvm.timer'",
	  "start it with -XX:+PreserveFramePointer", false },
	{ "node", NODE_NAMES, NULL, false },
	{ "libnode.so", NODE_NAMES, NULL, false },
	{ "python3", PYTHON_NAMES, NULL, true },
	{ "libpython3", PYTHON_NAMES, NULL, true },
	{ "libcoreclr.so", "start it with DOTNET_PerfMapEnabled=1", NULL, false },
	{ "beam.smp", "start it with +JPperf true", "start it with +JPperf true", false },
};

static const struct snapshot_runtime any_runtime = {
	"", "have its runtime write /tmp/perf-PID.map",
	"have its runtime keep frame pointers", false,
};

/* A version may follow the name. strchr() also matches the NUL of a name without one. */
const struct snapshot_runtime *snapshot_runtime__of(const struct dso *dso)
{
	const char *name = dso__short_name(dso);

	for (unsigned int i = 0; i < ARRAY_SIZE(runtimes); i++) {
		if (strstarts(name, runtimes[i].file) &&
		    strchr(". ", name[strlen(runtimes[i].file)]))
			return &runtimes[i];
	}
	return NULL;
}

static int find_runtime(struct map *map, void *arg)
{
	const struct snapshot_runtime **runtime = arg;

	*runtime = snapshot_runtime__of(map__dso(map));
	return !!*runtime;
}

const struct snapshot_runtime *snapshot_runtime__of_thread(struct thread *thread)
{
	const struct snapshot_runtime *runtime = NULL;

	maps__for_each_map(thread__maps(thread), find_runtime, &runtime);
	return runtime;
}

/* Samples come in runs, so each that is found moves towards the front. */
static struct snapshot_program *findnew(struct strbuf *programs, const char *comm)
{
	struct snapshot_program *list = (void *)programs->buf, program = { };
	size_t i = 0, nr = programs->len / sizeof(program);

	while (i < nr && strncmp(list[i].comm, comm, sizeof(program.comm) - 1))
		i++;
	if (!i && nr)
		return list;

	strlcpy(program.comm, comm, sizeof(program.comm));
	if (i == nr && strbuf_add(programs, &program, sizeof(program)))
		return NULL;

	list = (void *)programs->buf;
	program = list[i];
	list[i] = list[i / 2];
	list[i / 2] = program;
	return &list[i / 2];
}

int snapshot_programs__add(struct strbuf *programs, const char *comm,
			   const struct snapshot_stack_notes *notes)
{
	struct snapshot_program *program = findnew(programs, comm);

	if (!program)
		return -ENOMEM;

	program->samples++;
	program->runtime = program->runtime ?: notes->runtime;
	program->generated += notes->generated;
	program->unnamed += notes->unnamed;
	program->stack_size = max(program->stack_size, notes->stack_size);
	if (notes->stack_size && !program->cuts[notes->cut]++ && notes->last)
		strlcpy(program->stopped_in[notes->cut], dso__short_name(notes->last),
			sizeof(*program->stopped_in));
	return 0;
}

u64 snapshot_program__unwound(const struct snapshot_program *program)
{
	u64 samples = 0;

	for (int cut = 0; cut < SNAPSHOT_NR_CUTS; cut++)
		samples += program->cuts[cut];
	return samples;
}

static void explain_cut(const struct snapshot_program *program, enum snapshot_cut cut,
			struct snapshot_advice *advice)
{
	const struct snapshot_runtime *runtime = program->runtime ?: &any_runtime;
	const char *file = program->stopped_in[cut];
	char *text = advice->text;
	const size_t size = sizeof(advice->text);
	int len;

	switch (cut) {
	case SNAPSHOT_CUT_BYTES:
		advice->name = "bytes";
		len = scnprintf(text, size, "are deeper than the %s that was copied",
				snapshot_size_text(program->stack_size).s);
		if (program->stack_size < STACK_MAX - sizeof(u64))
			scnprintf(text + len, size - len, ": give --call-graph auto,%uK",
				  DIV_ROUND_UP(min_t(u32, 2 * program->stack_size, STACK_MAX),
					       1024));
		else
			scnprintf(text + len, size - len,
				  ": build it with -fno-omit-frame-pointer");
		break;
	case SNAPSHOT_CUT_FRAMES:
		advice->name = "frames";
		scnprintf(text, size, "have too many frames: raise kernel.perf_event_max_stack");
		break;
	case SNAPSHOT_CUT_JIT:
		advice->name = "jit";
		scnprintf(text, size, "stop in generated code: %s",
			  runtime->for_frames ?: any_runtime.for_frames);
		break;
	case SNAPSHOT_CUT_NO_TABLES:
		advice->name = "tables";
		scnprintf(text, size,
			  "stop at code without unwind tables, as in %s: build it with %s",
			  file, "-fasynchronous-unwind-tables or -fno-omit-frame-pointer");
		break;
	case SNAPSHOT_CUT_UNREAD:
		advice->name = "unread";
		scnprintf(text, size,
			  "stop in a file that was gone or did not answer, as %s", file);
		break;
	case SNAPSHOT_CUT_PROBE:
		advice->name = "probe";
		scnprintf(text, size, "were taken while the kernel stepped over a uprobe");
		break;
	case SNAPSHOT_CUT_SIGNAL:
		advice->name = "signal-stack";
		scnprintf(text, size,
			  "end at a signal, whose handler has a stack of its own; only that was copied");
		break;
	case SNAPSHOT_CUT_RULE:
		advice->name = "rule";
		scnprintf(text, size,
			  "stop where the unwind tables of %s need a register or memory that was not copied",
			  file);
		break;
	case SNAPSHOT_CUT_NO_CODE:
		advice->name = "no-code";
		scnprintf(text, size,
			  "stop where the unwind tables of %s lead to no known code: they are wrong, as in some assembly, or the process was in an exec",
			  file);
		break;
	case SNAPSHOT_CUT_NONE:
	case SNAPSHOT_CUT_UNKNOWN:
	case SNAPSHOT_NR_CUTS:
	default:
		advice->name = "unknown";
		scnprintf(text, size,
			  "had no stack or mappings to go by, as during an exec or an exit");
	}
}

unsigned int snapshot_program__advise(const struct snapshot_program *program,
				      struct snapshot_advice *advice)
{
	const struct snapshot_runtime *runtime = program->runtime ?: &any_runtime;
	const u64 unnamed = runtime->interprets && !program->generated ? program->samples :
									 program->unnamed;
	unsigned int nr = 0;

	for (int cut = SNAPSHOT_CUT_NONE + 1; cut < SNAPSHOT_NR_CUTS; cut++) {
		advice[nr].samples = program->cuts[cut];
		if (advice[nr].samples)
			explain_cut(program, cut, &advice[nr++]);
	}
	if (!unnamed)
		return nr;

	advice[nr] = (struct snapshot_advice){ "names", unnamed, "" };
	scnprintf(advice[nr].text, sizeof(advice->text),
		  "lack the names of the runtime's frames: %s", runtime->for_names);
	return nr + 1;
}

static int by_samples(const void *a, const void *b)
{
	const struct snapshot_program *x = a, *y = b;

	if (x->samples != y->samples)
		return x->samples < y->samples ? 1 : -1;
	return strcmp(x->comm, y->comm);
}

void snapshot_programs__finish(struct strbuf *programs)
{
	struct snapshot_program *list = (void *)programs->buf;
	struct snapshot_advice advice[SNAPSHOT_NR_CUTS];
	size_t kept = 0;

	for (size_t i = 0; i < programs->len / sizeof(*list); i++) {
		if (snapshot_program__unwound(&list[i]) ||
		    snapshot_program__advise(&list[i], advice))
			list[kept++] = list[i];
	}
	programs->len = kept * sizeof(*list);
	if (kept)
		qsort(list, kept, sizeof(*list), by_samples);
}

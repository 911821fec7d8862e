// SPDX-License-Identifier: GPL-2.0
/* The text has the busiest programs, and leaves out what only a few of their samples lack. */
#include "snapshot/base/escape.h"
#include "snapshot/cmd/info-programs.h"

#define PROGRAMS_SHOWN	12
#define PERCENT_SHOWN	2

static void print_program(const struct snapshot_program *program)
{
	const u64 unwound = snapshot_program__unwound(program);
	struct snapshot_advice advice[SNAPSHOT_NR_CUTS];
	unsigned int nr = snapshot_program__advise(program, advice);

	printf("  %9llu samples", (unsigned long long)(unwound ?: program->samples));
	if (unwound)
		printf(" %5.1f%% whole", 100.0 * program->cuts[SNAPSHOT_CUT_NONE] / unwound);
	fputs("  ", stdout);
	snapshot_escape__print(stdout, program->comm);
	putchar('\n');

	for (unsigned int i = 0; i < nr; i++) {
		if (advice[i].samples * 100 < (unwound ?: program->samples) * PERCENT_SHOWN)
			continue;

		printf("  %13llu ", (unsigned long long)advice[i].samples);
		snapshot_escape__print(stdout, advice[i].text);
		putchar('\n');
	}
}

void snapshot_summary__print_programs(const struct snapshot_summary *summary)
{
	const struct snapshot_program *programs = (const void *)summary->programs.buf;
	const size_t nr = summary->programs.len / sizeof(*programs);

	if (nr)
		puts("\nStacks by program:");
	for (size_t i = 0; i < nr && i < PROGRAMS_SHOWN; i++)
		print_program(&programs[i]);
	if (nr > PROGRAMS_SHOWN)
		printf("  and %zu more, which --json lists\n", nr - PROGRAMS_SHOWN);
}

static void json_program(struct snapshot_json *json, const struct snapshot_program *program)
{
	struct snapshot_advice advice[SNAPSHOT_NR_CUTS];
	unsigned int nr = snapshot_program__advise(program, advice);

	snapshot_json__open(json, NULL, '{');
	snapshot_json__string(json, "comm", program->comm);
	snapshot_json__u64(json, "unwound", snapshot_program__unwound(program));
	snapshot_json__u64(json, "whole", program->cuts[SNAPSHOT_CUT_NONE]);
	snapshot_json__open(json, "lacks", '[');
	for (unsigned int i = 0; i < nr; i++) {
		snapshot_json__open(json, NULL, '{');
		snapshot_json__string(json, "name", advice[i].name);
		snapshot_json__u64(json, "stacks", advice[i].samples);
		snapshot_json__string(json, "text", advice[i].text);
		snapshot_json__close(json, '}');
	}
	snapshot_json__close(json, ']');
	snapshot_json__close(json, '}');
}

void snapshot_summary__json_programs(const struct snapshot_summary *summary,
				     struct snapshot_json *json)
{
	const struct snapshot_program *programs = (const void *)summary->programs.buf;

	snapshot_json__open(json, "programs", '[');
	for (size_t i = 0; i < summary->programs.len / sizeof(*programs); i++)
		json_program(json, &programs[i]);
	snapshot_json__close(json, ']');
}

// SPDX-License-Identifier: GPL-2.0
/* perf snapshot timeline: a file's records as the rows of a trace viewer. */
#include <errno.h>
#include <stdlib.h>
#include <subcmd/parse-options.h>

#include "util/debug.h"
#include "util/time-utils.h"
#include "snapshot/cmd/commands.h"
#include "snapshot/cmd/output-file.h"
#include "snapshot/cmd/why-print.h"

static int convert(struct snapshot_timeline *tl, const char *path)
{
	static char buffer[256 * 1024];
	struct snapshot_output_file output;
	int err;

	err = snapshot_output_file__open_beside(&output, path, perf_data__fd(&tl->input.data));
	if (err)
		return err;

	setvbuf(output.fp, buffer, _IOFBF, sizeof(buffer));
	err = snapshot_timeline__draw(tl, output.fp, snapshot_timeline__draw_why) ?:
	      snapshot_output_file__commit(&output, 0);
	snapshot_output_file__close(&output);
	return err;
}

int cmd_snapshot_timeline(int argc, const char **argv)
{
	static const char *const usage[] = {
		"perf snapshot timeline [<options>] [<file>] -o <output>", NULL
	};
	const char *path = NULL, *output = NULL, *time = NULL;
	struct snapshot_timeline timeline = { }, *tl = &timeline;
	const struct option options[] = {
		OPT_STRING('i', "input", &path, "file", "the file to read (perf.data)"),
		OPT_STRING('o', "output", &output, "file", "the JSON file to write, or -"),
		OPT_STRING(0, "time", &time, "range", "only this part, as for perf report"),
		OPT_BOOLEAN('f', "force", &tl->input.data.force, "read another user's file"),
		OPT_END()
	};
	int err, room;

	snapshot_timeline__init(tl);
	argc = parse_options(argc, argv, options, usage, 0);
	if (argc > !path)
		usage_with_options(usage, options);
	if (!output)
		usage_with_options_msg(usage, options, "name the file to write with -o");

	err = snapshot_input__open(&tl->input, argc ? argv[0] : path);
	if (!err && time)
		err = perf_time__parse_for_ranges(time, tl->input.session, &tl->ranges, &room,
						  &tl->nr_ranges);
	err = err ?: convert(tl, output);
	free(tl->ranges);
	snapshot_input__exit(&tl->input);
	return err;
}

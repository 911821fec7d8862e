// SPDX-License-Identifier: GPL-2.0
/* perf snapshot timeline: a file's records as the rows of a trace viewer. */
#include <errno.h>
#include <stdlib.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "util/debug.h"
#include "util/time-utils.h"
#include "snapshot/base/array.h"
#include "snapshot/cmd/commands.h"
#include "snapshot/cmd/inquiry.h"
#include "snapshot/cmd/output-file.h"
#include "snapshot/cmd/why-print.h"

/* So much is drawn on each side of a stall. */
#define AROUND_NS	((u64)NSEC_PER_SEC)

struct drawing {
	struct snapshot_timeline tl;
	struct snapshot_inquiry inquiry;
	struct why_report *report;	/* or NULL */
};

static int draw_why(struct snapshot_timeline *tl)
{
	struct drawing *drawing = container_of(tl, struct drawing, tl);
	struct why_query query = drawing->inquiry.query;

	/* With no stall chosen, --time only cuts the picture. */
	query.time = NULL;
	if (!drawing->report && snapshot_info__profile(&tl->input.info) &&
	    strcmp(query.path, "-")) {
		drawing->report = why_report__new(&query);
		if (!drawing->report)
			return -EINVAL;
	}
	why_report__draw(drawing->report, tl);
	return 0;
}

static int convert(struct snapshot_timeline *tl, const char *path)
{
	static char buffer[256 * 1024];
	struct snapshot_output_file output;
	int err;

	err = snapshot_output_file__open_beside(&output, path, perf_data__fd(&tl->input.data));
	if (err)
		return err;

	setvbuf(output.fp, buffer, _IOFBF, sizeof(buffer));
	err = snapshot_timeline__draw(tl, output.fp, draw_why) ?:
	      snapshot_output_file__commit(&output, 0);
	snapshot_output_file__close(&output);
	return err;
}

/* Those that were named, and those that held them up. */
static int choose_threads(struct drawing *drawing)
{
	const struct why_query *query = &drawing->inquiry.query;
	const struct why_report *report = drawing->report;
	struct hashmap *threads = &drawing->tl.threads;
	const u32 *tid;
	int err = 0;

	if (!query->tid && !query->selectors.len)
		return 0;

	if (query->tid)
		err = hashmap__set(threads, query->tid, 0, NULL, NULL);
	snapshot_array__for_each(&report->selected, tid)
		err = err ?: hashmap__set(threads, *tid, 0, NULL, NULL);
	for (unsigned int i = 0; i < report->nr_links; i++)
		err = err ?: hashmap__set(threads, report->chain[i].thread.tid, 0, NULL, NULL);
	return err;
}

static int choose_time(struct drawing *drawing)
{
	const struct why_query *query = &drawing->inquiry.query;
	const struct why_stall *stall = drawing->report ? drawing->report->stalls : NULL;
	struct snapshot_timeline *tl = &drawing->tl;
	struct why_span span = query->near;
	int room;

	if (query->time)
		return perf_time__parse_for_ranges(query->time, tl->input.session, &tl->ranges,
						   &room, &tl->nr_ranges);
	if (!span.to)
		return 0;

	if (stall && stall->victim.tid)
		span = (struct why_span){ stall->to, stall->from };
	tl->ranges = zalloc(sizeof(*tl->ranges));
	if (!tl->ranges)
		return -ENOMEM;

	tl->ranges->start = span.from - min(span.from, AROUND_NS);
	tl->ranges->end = span.to + AROUND_NS;
	tl->nr_ranges = 1;
	return 0;
}

static int draw(struct drawing *drawing, const char *output)
{
	struct snapshot_inquiry *inquiry = &drawing->inquiry;
	struct snapshot_timeline *tl = &drawing->tl;
	int err = snapshot_inquiry__open(inquiry);

	if (!err && snapshot_inquiry__needs_stall(inquiry)) {
		drawing->report = snapshot_inquiry__answer(inquiry);
		err = drawing->report ? choose_threads(drawing) : -EINVAL;
	}
	tl->input.data.force = inquiry->query.force;
	return err ?: snapshot_input__open(&tl->input, inquiry->query.path) ?:
	       choose_time(drawing) ?: convert(tl, output);
}

int cmd_snapshot_timeline(int argc, const char **argv)
{
	static const char *const usage[] = {
		"perf snapshot timeline [<options>] [<file>|<directory>] -o <output>", NULL
	};
	struct drawing drawing = { };
	const char *output = NULL;
	struct option options[1 + SNAPSHOT_INQUIRY_OPTIONS] = {
		OPT_STRING('o', "output", &output, "file", "the JSON file to write, or -"),
	};
	int err;

	snapshot_timeline__init(&drawing.tl);
	snapshot_inquiry__options(&drawing.inquiry, options + 1);
	argc = parse_options(argc, argv, options, usage, 0);
	if (argc > !drawing.inquiry.path)
		usage_with_options(usage, options);
	if (!output)
		usage_with_options_msg(usage, options, "name the file to write with -o");

	drawing.inquiry.path = argc ? argv[0] : drawing.inquiry.path;
	err = draw(&drawing, output);
	why_report__delete(drawing.report);
	free(drawing.tl.ranges);
	hashmap__clear(&drawing.tl.threads);
	snapshot_input__exit(&drawing.tl.input);
	snapshot_inquiry__close(&drawing.inquiry);
	return err;
}

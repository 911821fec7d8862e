// SPDX-License-Identifier: GPL-2.0
/* A report as a group of rows, with an arrow from each link to the one that it held up. */
#include "util/time-utils.h"
#include "snapshot/base/array.h"
#include "snapshot/cmd/why-print.h"

/* Above those of timeline-rows.c. */
#define ID_WHY		0xc00000

static void draw_link(const struct why_link *link, const struct snapshot_track *track)
{
	const struct why_span *span;
	u64 drawn = 0;

	snapshot_track__label(track, "thread_name", why_thread__text(&link->thread).s);
	snapshot_array__for_each(&link->spans, span) {
		snapshot_track__slice(track, link->text.s, link->thread.tid,
				      max(span->from, drawn + 1), span->to);
		drawn = max(drawn, span->to);
	}
}

static void draw(const struct why_report *report, struct snapshot_timeline *tl)
{
	struct snapshot_track track = { .fp = tl->rows.top.fp, .pid = ID_WHY, .tid = ID_WHY };
	struct snapshot_track before = track;

	snapshot_track__label(&track, "process_name", "why");
	snapshot_track__label(&track, "thread_name", report->kind);
	snapshot_track__slice(&track, report->text.s, 0, report->stalls[0].from,
			      report->stalls[0].to);

	for (unsigned int i = 0; i < report->nr_links; i++) {
		const struct why_link *link = &report->chain[i];

		track.tid++;
		draw_link(link, &track);
		if (i)
			snapshot_track__arrow(&track, &before, "held up", ++tl->rows.nr_arrows,
					      link->to - 1);
		before = track;
	}
}

void why_report__draw(const struct why_report *report, struct snapshot_timeline *tl)
{
	if (report && report->nr_links &&
	    (!perf_time__ranges_skip_sample(tl->ranges, tl->nr_ranges, report->stalls[0].from) ||
	     !perf_time__ranges_skip_sample(tl->ranges, tl->nr_ranges, report->stalls[0].to)))
		draw(report, tl);
}

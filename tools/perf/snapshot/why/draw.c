// SPDX-License-Identifier: GPL-2.0
/* The rows are a group of their own, and an arrow goes from each link to the one it held up. */
#include "util/time-utils.h"
#include "snapshot/why/draw.h"
#include "snapshot/why/words.h"

/* Above those of timeline-rows.c. */
#define ID_WHY		0xc00000

static void draw_link(const struct snapshot_answer *answer, const struct snapshot_link *link,
		      const struct snapshot_track *track)
{
	const struct snapshot_words words = snapshot_link__words(answer, link);
	const struct snapshot_stretch *piece;
	u64 drawn = 0;

	snapshot_track__label(track, "thread_name", snapshot_life__words(link->life).s);
	snapshot_array__sort(link->pieces, sizeof(*piece));
	snapshot_array__for_each(link->pieces, piece) {
		snapshot_track__slice(track, words.s, link->life->tid, max(piece->from, drawn + 1),
				      piece->to);
		drawn = max(drawn, piece->to);
	}
}

static void draw(const struct snapshot_answer *answer, struct snapshot_timeline *tl)
{
	struct snapshot_track track = { .fp = tl->rows.top.fp, .pid = ID_WHY, .tid = ID_WHY };
	struct snapshot_track before = track;

	snapshot_track__label(&track, "process_name", "why");
	snapshot_track__label(&track, "thread_name", snapshot_verdict__name(answer->verdict));
	snapshot_track__slice(&track, snapshot_answer__sentence(answer).s, 0,
			      answer->stalls[0].from, answer->stalls[0].to);

	for (unsigned int i = 0; i < answer->nr_links; i++) {
		const struct snapshot_link *link = &answer->chain[i];

		track.tid++;
		draw_link(answer, link, &track);
		if (i)
			snapshot_track__arrow(&track, &before, "held up", ++tl->rows.nr_arrows,
					      link->to - 1);
		before = track;
	}
}

int snapshot_timeline__draw_why(struct snapshot_timeline *tl)
{
	struct snapshot_answer answer = { };
	int err;

	if (!snapshot_info__profile(&tl->input.info) || !strcmp(tl->input.data.path, "-"))
		return 0;

	err = snapshot_model__open(&answer.model, tl->input.data.path, tl->input.data.force) ?:
	      snapshot_answer__find(&answer, 0, 0, 0) ?: snapshot_answer__name_stacks(&answer);
	if (!err && answer.nr_links &&
	    (!perf_time__ranges_skip_sample(tl->ranges, tl->nr_ranges, answer.stalls[0].from) ||
	     !perf_time__ranges_skip_sample(tl->ranges, tl->nr_ranges, answer.stalls[0].to)))
		draw(&answer, tl);
	snapshot_answer__exit(&answer);
	return err;
}

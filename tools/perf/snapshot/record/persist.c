// SPDX-License-Identifier: GPL-2.0
/* Dividing the region between the notes and the rings. */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <linux/perf_persist.h>
#include <linux/sizes.h>

#include "util/cpumap.h"
#include "util/debug.h"
#include "util/record.h"
#include "snapshot/base/units.h"
#include "snapshot/ring/region.h"
#include "snapshot/record/persist.h"
#include "snapshot/record/recorder.h"

/* The notes have a quarter of the region, within bounds. The kernel's symbols take about 1 MiB. */
#define NOTES_SHARE	4
#define NOTES_MIN	SZ_2M
#define NOTES_MAX	SZ_64M

/* A region that the service finds is not to cost the recording more than this of its rings. */
#define SHRINK_MAX	4

static int give_up(struct snapshot_recorder *rec, const char *problem)
{
	if (rec->options->persist == SNAPSHOT_PERSIST_YES) {
		pr_err("--snapshot-persist: %s\n", problem);
		return -EINVAL;
	}

	pr_warning("--snapshot-persist: a crash would lose the recording, since %s\n", problem);
	return 0;
}

static const char *find_conflict(const struct snapshot_recorder *rec)
{
	if (rec->opts->full_auxtrace)
		return "a hardware trace cannot be kept there; record that with a second recorder";
	if (rec->opts->target.per_thread || rec->opts->target.tid)
		return "only the rings of CPUs can be kept there; leave out -t and --per-thread";
	if (snapshot_options__grows_rings(rec->options))
		return "its rings cannot grow; give --snapshot-spill for --snapshot-window";
	return NULL;
}

int snapshot_persist__open(struct snapshot_recorder *rec)
{
	const int region = rec->options->persist ? snapshot_region__open() : 0;

	if (!region || (rec->options->persist == SNAPSHOT_PERSIST_AUTO &&
			(region == -ENOTTY || region == -ENODEV)))
		return 0;
	if (region < 0)
		return give_up(rec, snapshot_region__problem(region));

	if (find_conflict(rec)) {
		close(region);
		return give_up(rec, find_conflict(rec));
	}
	rec->journal.region = region;
	return 0;
}

static u64 notes_size(u64 region_size)
{
	return round_down(min_t(u64, max_t(u64, region_size / NOTES_SHARE, NOTES_MIN), NOTES_MAX),
			  (u64)page_size);
}

/* The twins' large stacks only make other samples' longer, and would take most of the room. */
static unsigned int kept_groups(const struct snapshot_recorder *rec)
{
	return (BIT_ULL(rec->plan.nr_groups) - 1) & ~rec->plan.twin_groups;
}

/* A CPU that is offline gets its rings when it comes. */
static u64 rings_size(const struct snapshot_recorder *rec, const struct snapshot_sizes *sizes)
{
	const struct snapshot_budget *budget = &rec->ring_sizes.budget;
	const unsigned int offline = max_t(long, cpu__max_present_cpu().cpu -
					   sysconf(_SC_NPROCESSORS_ONLN), 0);
	u64 bytes = (budget->nr_tracking + offline) *
		    (page_size + snapshot_sizes__forward(sizes).tracking);

	for (unsigned int i = 0; i < rec->plan.nr_groups; i++) {
		if ((kept_groups(rec) & BIT(i)) && budget->counts[i])
			bytes += (u64)(budget->counts[i] + offline) *
				 (page_size + sizes->groups[i]);
	}
	return bytes;
}

static unsigned int most_rings(const struct snapshot_recorder *rec)
{
	return min_t(u64, (u64)(rec->plan.nr_groups + 1) * cpu__max_cpu().cpu,
		     PERF_PERSIST_MAX_SLOTS);
}

static bool fits(const struct snapshot_recorder *rec, const struct snapshot_sizes *sizes, u64 size)
{
	return snapshot_region__overhead(most_rings(rec)) + notes_size(size) +
	       rings_size(rec, sizes) <= size;
}

/* Sizes that were asked for stay. */
static bool shrink(const struct snapshot_recorder *rec, struct snapshot_sizes *sizes, u64 size)
{
	const unsigned int which = kept_groups(rec) &
				   (rec->plan.own_groups | (rec->options->ring_pages == UINT_MAX));
	const u64 least = rec->options->persist == SNAPSHOT_PERSIST_YES ? 0 :
			  rings_size(rec, sizes) / SHRINK_MAX;

	while (!fits(rec, sizes, size)) {
		if (!(sizes->side > sizes->groups[0] / 4 && snapshot_sizes__halve_side(sizes)) &&
		    !snapshot_sizes__halve_group(sizes, which) &&
		    !snapshot_sizes__halve_side(sizes))
			return false;
	}
	return rings_size(rec, sizes) >= least;
}

static int close_and_give_up(struct snapshot_recorder *rec, const char *problem)
{
	close(rec->journal.region);
	rec->journal.region = 0;
	return give_up(rec, problem);
}

static void advise(const struct snapshot_recorder *rec, u64 size, char *text, size_t room)
{
	u64 enough = size;
	char megabytes[32];

	while (!fits(rec, &rec->ring_sizes.sizes, enough))
		enough = round_up(enough + 1, (u64)SZ_16M);
	scnprintf(megabytes, sizeof(megabytes), "%lluM", (unsigned long long)enough >> 20);
	scnprintf(text, room, "the %s of reserved memory is too little for the rings; boot with "
		  SNAPSHOT_REGION_PARAMETER, snapshot_size_text(size).s, megabytes);
}

int snapshot_persist__place(struct snapshot_recorder *rec)
{
	struct snapshot_journal *journal = &rec->journal;
	struct snapshot_sizes sizes = rec->ring_sizes.sizes;
	char advice[160];
	u64 size;
	int err;

	if (!journal->region)
		return 0;

	size = snapshot_region__size(journal->region);
	advise(rec, size, advice, sizeof(advice));
	if (!shrink(rec, &sizes, size))
		return close_and_give_up(rec, advice);

	err = snapshot_region__claim(journal->region, most_rings(rec), notes_size(size),
				     &journal->start);
	if (err)
		return close_and_give_up(rec, snapshot_region__problem(err));

	journal->size = notes_size(size);
	if (!fits(rec, &rec->ring_sizes.sizes, size))
		pr_warning("--snapshot-persist: rings shrunk to fit, since %s\n", advice);
	return snapshot_ring_sizes__move(&rec->ring_sizes, &sizes, journal->region,
					 kept_groups(rec));
}

int snapshot_persist__start(struct snapshot_recorder *rec)
{
	const struct snapshot_profile profile = snapshot_stalls__profile(rec->stalls);
	struct snapshot_journal *journal = &rec->journal;
	struct snapshot_run_note run = {
		.started = snapshot_clock__now(&rec->clock), .clockid = rec->clock.id,
		.has_profile = !!rec->stalls,
		.pid = profile.pid, .filter = profile.filter, .other_pids = profile.other_pids,
		.build_ids = rec->registry.build_ids, .cache_size = rec->registry.quota,
	};
	int err;

	if (!journal->region)
		return 0;

	journal->sideband = &rec->sideband;
	journal->capture = &rec->capture;
	err = snapshot_journal__start(journal, &run);
	if (!err)
		return 0;

	return give_up(rec, err != -ENOSPC ? strerror(-err) :
		       "the events and the kernel's symbols do not fit in the reserved memory; boot with twice as much");
}

void snapshot_persist__exit(struct snapshot_recorder *rec)
{
	struct snapshot_journal *journal = &rec->journal;
	const int err = journal->size ? snapshot_region__wipe(journal->region) : 0;

	if (err)
		pr_warning("--snapshot-persist: the reserved memory still holds the recording: %s; run 'perf snapshot recover --discard'\n",
			   strerror(-err));
	if (journal->region)
		close(journal->region);
	snapshot_journal__exit(journal);
}

// SPDX-License-Identifier: GPL-2.0
/* Choosing the stall to explain: the trigger's, or the worst candidate that its chain bears out. */
#include <math.h>
#include <stdlib.h>

#include "snapshot/why/peers.h"
#include "snapshot/why/waits.h"
#include "snapshot/why/why.h"

/* What has lasted for much longer than this is not news, but how things are. */
#define RECENT_NS	(10ULL * NSEC_PER_SEC)

/* Stalls of one thread that are each too short count together, if they take this of a second. */
#define REPEATED_NS	(250 * NSEC_PER_MSEC)

/* Two are alike if neither is more than this many times as long. */
#define ALIKE		5

/* No more stalls than this are compared, and for each so many chains may be followed. */
#define FOUND_MAX	32
#define WALKS_EACH	16

/* A stall counts for the ancestors of its process too, up to this many forks back. */
#define GENERATIONS_MAX	6

/* A log's time is that of a stall's start or end, give or take this. */
#define LOGGED_NS	((u64)NSEC_PER_SEC)

/* A sleep is how a slow handler looks from outside, wherever its thread usually is. */
static bool rests(struct why *why, const struct why_blame *blame)
{
	return why_waits__call(why->model, &blame->longest) != WHY_CALL_SLEEP &&
	       !why_cause__has(blame->finding.cause, WHY_ON_CPU) &&
	       why_waits__is_idle(why, blame->thread, &blame->longest);
}

static bool is_known(const struct why_blame *leaf)
{
	return leaf->finding.cause || !leaf->longest.open;
}

/* Whether two threads waited on the two ends of one connection, so that a packet was on its way. */
static bool face_each_other(const struct model *model, const struct why_blame *a,
			    const struct why_blame *b)
{
	const struct snapshot_socket *x = why_peers__socket(model, a->thread, &a->longest);
	const struct snapshot_socket *y = why_peers__socket(model, b->thread, &b->longest);

	return x && y && x->port == y->local_port && x->local_port == y->port && !b->longest.open &&
	       !b->finding.other;
}

/*
 * Servers that were idle may pass on a late answer, as proxies do. But one that was waiting for a
 * client of its own had nothing to answer with: that is a queue, and its reader was idle too.
 */
static bool leads_to_server(struct why *why, const struct why_blame *const *path, unsigned int nr)
{
	for (unsigned int i = 1; i < nr; i++) {
		const struct why_blame *blame = path[i];
		const struct model_thread *next = blame->finding.other;

		if (!rests(why, blame) || face_each_other(why->model, path[i - 1], blame))
			break;
		if (why_peers__role(why->model, blame->thread, &blame->longest) == WHY_SERVER ||
		    (next ? next->pid != blame->thread->pid && !next->serves :
			    !blame->finding.cause))
			return false;
	}
	return true;
}

/*
 * A server that was idle until its own timer had it answer may be slow. But if the client waits
 * like that again, it has asked to be kept waiting until there is news.
 */
static bool is_long_poll(struct why *why, const struct why_candidate *stall,
			 const struct why_blame *const *path, unsigned int nr)
{
	const u64 place = model__sample(why->model, path[0]->longest.own)->place;
	const struct model_interval *each;

	for (unsigned int i = 1; i < nr; i++) {
		if (!rests(why, path[i]))
			return false;
	}
	if (nr < 2 || !why_cause__has(path[nr - 1]->finding.cause, WHY_TIMEOUT))
		return false;

	snapshot_array__for_each(&path[0]->thread->intervals, each) {
		const u64 least = each->open ? WHY_UNASKED_NS : stall->lost / 4;

		if (each->waiting == 1 && model_interval__ns(each) >= least &&
		    (each->to <= stall->from || each->from >= stall->to) &&
		    model__sample(why->model, each->own)->place == place)
			return true;
	}
	return false;
}

static bool is_borne_out(struct why *why, const struct why_candidate *stall,
			 const struct why_blame *leaf)
{
	const struct why_blame *path[WHY_DEPTH_MAX + 1];
	const unsigned int nr = why_blame__path(leaf, path);

	/* Whoever asks the recorder for a snapshot has to wait for it. */
	if (nr > 1 && path[1]->thread->ours)
		return false;

	if (stall->proof > WHY_NEEDS_WAIT && leaf->finding.missing == &why_missing_activity)
		return false;

	switch (stall->proof) {
	case WHY_NEEDS_WAIT:
		return nr > 1 || leaf->finding.cause != why__plain_running();
	case WHY_NEEDS_SERVER:
		return leads_to_server(why, path, nr) && !is_long_poll(why, stall, path, nr);
	case WHY_NEEDS_END:
		if (nr == 1 || !rests(why, path[1]))
			return nr > 1 || is_known(leaf);
		return path[1]->thread->serves && path[1]->thread->pid != stall->thread->pid &&
		       leads_to_server(why, path, nr);
	case WHY_NEEDS_HOLDER:
		return nr > 1 && path[0]->longest.waiting && !rests(why, path[1]);
	case WHY_NEEDS_WORK:
		return why_cause__has(leaf->finding.cause, WHY_CYCLE | WHY_NEVER_IDLE) ||
		       (nr > 1 && (!rests(why, path[1]) || (nr > 2 && !rests(why, leaf) &&
							    leads_to_server(why, path, nr))));
	case WHY_PROVEN:
	default:
		return true;
	}
}

static int by_thread_and_time(const void *a, const void *b)
{
	const struct why_candidate *x = a, *y = b;

	if (x->thread != y->thread)
		return x->thread->tid < y->thread->tid ? -1 : 1;
	return (x->from > y->from) - (x->from < y->from);
}

static int worst_first(const void *a, const void *b)
{
	const struct why_candidate *x = a, *y = b;

	return (x->score < y->score) - (x->score > y->score) ?: by_thread_and_time(a, b);
}

/* Add up what the thread of @stall has lost in the second around it. The rules overlap. */
static void count_repeats(struct why_candidate *stall, const struct strbuf *candidates)
{
	const struct why_candidate *end = snapshot_array__end(candidates), *each = stall;
	u64 counted = 0;

	while ((const char *)each > candidates->buf && each[-1].thread == stall->thread &&
	       each[-1].from + NSEC_PER_SEC / 2 > stall->from)
		each--;
	for (; each < end && each->thread == stall->thread &&
	     each->from < stall->from + NSEC_PER_SEC / 2; each++) {
		if (each->from < counted || each->proof != stall->proof ||
		    each->lost > ALIKE * stall->lost || stall->lost > ALIKE * each->lost)
			continue;

		stall->nr_repeats++;
		stall->repeated += each->lost;
		counted = each->to;
	}
}

static void score(struct strbuf *candidates, u64 least)
{
	const size_t nr = snapshot_array__nr(candidates, struct why_candidate);
	struct why_candidate *stall;

	if (!nr)
		return;

	qsort(candidates->buf, nr, sizeof(*stall), by_thread_and_time);
	snapshot_array__for_each(candidates, stall) {
		count_repeats(stall, candidates);
		if (stall->lost < least && stall->repeated < REPEATED_NS)
			continue;

		/* Of many that are alike, the longest stands for all. */
		stall->score =
			stall->lost + 0.5 * (max(stall->repeated, stall->lost) - stall->lost);
		if (stall->score > RECENT_NS)
			stall->score = RECENT_NS * pow(RECENT_NS / stall->score, 3);
	}
	qsort(candidates->buf, nr, sizeof(*stall), worst_first);
}

static bool overlap(const struct why_candidate *stall, u64 from, u64 to)
{
	return stall->from < to && stall->to > from;
}

/* What is looked for among the candidates. */
struct wanted {
	u64 from, to;		/* they touch this time */
	unsigned int max;
	bool several;		/* a thread may have more than one */
	bool of_others;		/* they are of threads that the user has left out */
};

static bool has_like(const struct why_found *found, unsigned int nr,
		     const struct why_candidate *stall, const struct wanted *wanted)
{
	for (const struct why_found *each = found; each < found + nr; each++) {
		if (each->stall.thread == stall->thread &&
		    (!wanted->several || overlap(&each->stall, stall->from, stall->to)))
			return true;
	}
	return false;
}

static bool descends_from_wanted(const struct model *model, const struct model_thread *thread)
{
	for (unsigned int i = 0; thread && thread->left_out && i < GENERATIONS_MAX; i++)
		thread = snapshot_id_map__find(&model->by_tid, thread->process->parent_pid);
	return thread && !thread->left_out;
}

/*
 * A server may only show its stall in a client that waits for it. And a program's work may be done
 * by its children, under other names.
 */
static bool concerns_wanted(const struct model *model, const struct why_blame *const *path,
			    unsigned int nr)
{
	for (unsigned int i = 1; i < nr; i++) {
		if (!path[i]->thread->left_out && path[i]->thread->serves)
			return true;
	}
	return descends_from_wanted(model, path[0]->thread);
}

/* The worst stalls. Returns how many. */
static unsigned int verify(struct why *why, const struct strbuf *candidates,
			   struct why_found *found, const struct wanted *wanted)
{
	const struct why_candidate *stall;
	const struct why_blame *path[WHY_DEPTH_MAX + 1];
	unsigned int nr = 0, walks = 0, depth;
	const struct why_blame *leaf;

	snapshot_array__for_each(candidates, stall) {
		if (!stall->score || nr == wanted->max || walks == WALKS_EACH * wanted->max)
			break;
		if (stall->thread->left_out != wanted->of_others ||
		    !overlap(stall, wanted->from, wanted->to) || has_like(found, nr, stall, wanted))
			continue;

		walks++;
		why__walk(why, stall);
		leaf = why__find_leaf(why, stall);
		if (!leaf || !is_borne_out(why, stall, leaf))
			continue;

		depth = why_blame__path(leaf, path);
		if (!wanted->of_others || concerns_wanted(why->model, path, depth))
			found[nr++] = (struct why_found){ *stall, leaf->thread, .depth = depth };
	}
	return nr;
}

static bool share_root(const struct why_found *a, const struct why_found *b)
{
	return a->root == b->root && overlap(&a->stall, b->stall.from, b->stall.to);
}

/*
 * A cause that holds up ten threads is worse than one that holds up a single one for as long. Of
 * its victims, the one with the longest chain gets their sum, since that chain shows most.
 */
static void add_up(struct why_found *found, unsigned int nr)
{
	for (unsigned int i = 0; i < nr; i++) {
		struct why_found *first = &found[i];
		double sum = 0;

		if (first->leader)
			continue;

		for (unsigned int j = i; j < nr; j++) {
			if (found[j].leader || (j > i && !share_root(&found[i], &found[j])))
				continue;

			found[j].leader = &found[i];
			sum += found[j].stall.score;
			if (found[j].depth > first->depth &&
			    found[j].stall.lost > found[i].stall.lost / 2)
				first = &found[j];
		}
		for (unsigned int j = i; j < nr; j++)
			found[j].leader = found[j].leader == &found[i] ? first : found[j].leader;
		first->stall.score = max(first->stall.score, sum);
	}
}

/* Look ever further from the time that was asked about. One to the millisecond is ours. */
static unsigned int verify_near(struct why *why, const struct strbuf *candidates,
				struct why_found *found)
{
	const struct why_span *near = &why->near;
	u64 margin = near->to - near->from < LOGGED_NS ? 0 : LOGGED_NS;
	struct wanted wanted = { .max = FOUND_MAX };
	unsigned int nr;

	do {
		wanted.from = near->from - min(near->from, margin);
		wanted.to = near->to ? near->to + margin : UINT64_MAX;
		wanted.of_others = false;
		nr = verify(why, candidates, found, &wanted);
		wanted.of_others = true;
		nr = nr ?: verify(why, candidates, found, &wanted);
		margin = max(2 * margin, LOGGED_NS);
	} while (!nr && (wanted.from > why->model->first || wanted.to < why->model->end));
	return nr;
}

/* The worst stalls of different threads. */
static void find_stalls(struct why *why, const struct why_scope *scope, u64 least)
{
	struct strbuf candidates = { };
	struct why_found found[FOUND_MAX];
	unsigned int nr;

	why->least = least;
	why__list_candidates(why, scope, &candidates);
	score(&candidates, least);
	nr = verify_near(why, &candidates, found);
	add_up(found, nr);
	qsort(found, nr, sizeof(*found), worst_first);
	for (unsigned int i = 0; i < nr && i < WHY_STALLS_MAX; i++)
		why->stalls[i] = found[i].stall;
	strbuf_release(&candidates);
}

unsigned int why__find_all(struct why *why, struct why_found *found, unsigned int max)
{
	const struct wanted wanted = { 0, UINT64_MAX, max, .several = true };
	const struct why_scope scope = { .to = why->model->end };
	struct strbuf candidates = { };
	unsigned int nr;

	why->least = WHY_UNASKED_NS;
	why__list_candidates(why, &scope, &candidates);
	score(&candidates, why->least);
	nr = verify(why, &candidates, found, &wanted);
	add_up(found, nr);
	strbuf_release(&candidates);
	return nr;
}

/* A goroutine, or a request with a key, is best explained by the thread that was woken for it. */
struct why_candidate why__incident(const struct model *model)
{
	const struct snapshot_info *info = model->info;
	const struct snapshot_incident *incident = &info->incident;
	const u32 tid = (incident->migrates ? incident->ended_by : 0) ?: (u32)info->head.tid;
	const u64 end = model->profile ? model->profile->time : model->end;

	return (struct why_candidate){
		model__thread_at(model, tid, incident->ended ?: info->head.time),
		incident->began, .to = incident->ended ?: max(end, info->head.time),
	};
}

/* One that has died in its stall was held up only until then. */
static void end_at_death(struct why_candidate *stall)
{
	const struct model_interval *end = snapshot_array__end(&stall->thread->intervals);

	if (stall->thread->exited && stall->thread->intervals.len && end[-1].to > stall->from)
		stall->to = min(stall->to, end[-1].to);
}

/* With no word from the user, it is the trigger's thread if there is one. */
static const struct why_missing *choose_by_trigger(struct why *why)
{
	struct model *model = why->model;
	const struct snapshot_head *head = &model->info->head;
	const struct why_candidate incident = why__incident(model);
	struct why_scope scope = { .to = model->end };

	if (head->tid > 0)
		scope.thread = incident.from ? incident.thread :
					       model__thread_at(model, head->tid, head->time);
	if (scope.thread && scope.thread->left_out) {
		scope.thread = NULL;
	} else if (incident.from) {
		why->stalls[0] = incident;
		return incident.thread ? NULL : &why_missing_activity;
	}

	if (!scope.thread) {
		find_stalls(why, &scope, WHY_UNASKED_NS);
		return NULL;
	}

	scope.from = head->time - NSEC_PER_SEC;
	scope.to = head->time;
	find_stalls(why, &scope, WHY_STALL_NS);
	return &why_missing_delay;
}

static bool is_near_incident(const struct why *why)
{
	const struct why_candidate incident = why__incident(why->model);

	return incident.from && overlap(&incident, why->near.from, why->near.to);
}

const struct why_missing *why__choose_stall(struct why *why, struct model_thread *victim, u64 from,
					    u64 to)
{
	struct model *model = why->model;
	const struct why_scope scope = { victim, from, to ?: model->end };
	const struct why_missing *missing = NULL;

	/* A thread that is named is wanted, whatever else is. */
	if (victim)
		victim->left_out = false;

	if (victim && to)
		why->stalls[0] = (struct why_candidate){ victim, from, .to = to };
	else if (victim || to)
		find_stalls(why, &scope, WHY_STALL_NS);
	else if (why->near.to && !is_near_incident(why))
		find_stalls(why, &scope, WHY_UNASKED_NS);
	else
		missing = choose_by_trigger(why);

	if (why->stalls[0].thread) {
		end_at_death(why->stalls);
		return NULL;
	}

	/* The switches of a few threads have none of their wakings. */
	if (!model__sees_all_cpus(model) && !model->all_switches &&
	    (!model->has_switches || model->has_wakings))
		return &why_missing_activity;
	return missing ?: &why_missing_stall;
}

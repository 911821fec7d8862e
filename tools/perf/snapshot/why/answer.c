// SPDX-License-Identifier: GPL-2.0
/* From the tree of blame to one verdict. */
#include <errno.h>
#include <linux/bits.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "util/debug.h"
#include "snapshot/why/answer.h"

/* What is unknown is worth a mention from this share on. */
#define GAP_SHARE	0.1

/* So many of the clock's samples are named, to find a link's hottest function. */
#define TICKS_NAMED	48

/* A goroutine, or a request with a key, is best explained by the thread that was woken for it. */
static bool take_incident(struct snapshot_answer *answer)
{
	struct snapshot_model *model = &answer->model;
	const struct snapshot_info *info = &model->input.info;
	const struct snapshot_incident *incident = &info->incident;
	const u32 tid = (incident->migrates ? incident->ended_by : 0) ?: (u32)info->head.tid;
	const u64 end = model->profile ? model->profile->time : model->end;

	if (!incident->began)
		return false;

	answer->stalls[0] = (struct snapshot_stall){
		snapshot_model__life_at(model, tid, incident->ended ?: info->head.time),
		incident->began, incident->ended ?: max(end, info->head.time), 1,
	};
	if (!answer->stalls[0].life)
		answer->gaps |= BIT(SNAPSHOT_GAP_UNSEEN);
	return true;
}

/* One that has died in its stall was held up only until then. */
static void end_at_death(struct snapshot_stall *stall)
{
	const struct snapshot_stretch *end = snapshot_array__end(&stall->life->stretches);

	if (stall->life->exited && stall->life->stretches.len && end[-1].to > stall->from)
		stall->to = min(stall->to, end[-1].to);
}

static int choose_stall(struct snapshot_answer *answer, u32 tid, u64 from, u64 to)
{
	struct snapshot_model *model = &answer->model;
	const struct snapshot_head *head = &model->input.info.head;
	struct snapshot_life *life = snapshot_model__life_at(model, tid, to ?: UINT64_MAX);
	const bool timed = from || to;

	if (tid && !life) {
		pr_err("Nothing in %s is about thread %u: it did not run or wake in that time, or is no thread. Leave out --tid to have the victim found.\n",
		       model->input.data.path, tid);
		return -ESRCH;
	}

	from = from ?: model->first;
	to = to ? min(to, model->end) : model->end;
	if (timed && (from >= to || to <= model->first)) {
		pr_err("--time: %s holds only %s,%s.\n", model->input.data.path,
		       snapshot_stamp_text(model->first).s, snapshot_stamp_text(model->end).s);
		return -ERANGE;
	}

	if (tid && timed) {
		answer->stalls[0] = (struct snapshot_stall){ life, from, to, 1 };
	} else if (tid || timed) {
		snapshot_model__search(model, life, timed ? from : 0, to, answer->stalls);
	} else if (!take_incident(answer)) {
		life = head->tid > 0 ? snapshot_model__life_at(model, head->tid, head->time) : NULL;
		if (life)
			snapshot_model__search(model, life, head->time - NSEC_PER_SEC, head->time,
					       answer->stalls);
		else
			snapshot_model__search(model, NULL, 0, to, answer->stalls);

		/* Its longest sleep will not do here. */
		if (life && answer->stalls[0].score < NSEC_PER_MSEC) {
			answer->stalls[0] = (struct snapshot_stall){ };
			answer->gaps = BIT(SNAPSHOT_GAP_NOT_LATE);
		}
	}
	if (answer->stalls[0].life)
		end_at_death(answer->stalls);
	else if (!answer->gaps)
		answer->gaps = BIT(model->has_switches || (model->profile && model->profile->gate) ?
				   SNAPSHOT_GAP_NO_STALL : SNAPSHOT_GAP_UNSEEN);
	return 0;
}

static bool is_own_work(enum snapshot_verdict verdict)
{
	return verdict == SNAPSHOT_RUNNING || verdict == SNAPSHOT_FAULT || verdict == SNAPSHOT_DISK;
}

/*
 * A thread that has much to do on a busy machine is also preempted, maybe for longer. Its own
 * work is the cause if that alone was too much for the trigger, or half of that in another
 * thread than the victim, and was an eighth of both. With no trigger, it must be a third.
 */
static void pass_on_preemption(const struct snapshot_blame *preempted, u64 threshold,
			       double *scores)
{
	double work[SNAPSHOT_NR_VERDICTS] = { }, own = 0;
	const struct snapshot_blame *other;

	for (other = preempted->parent->child; other; other = other->sibling) {
		if (other->life == preempted->life && is_own_work(other->finding.verdict)) {
			work[other->finding.verdict] += other->ns;
			own += other->ns;
		}
	}

	threshold /= preempted->parent->life ? 2 : 1;
	if (threshold ? own < threshold || own < preempted->ns / 7 : own < preempted->ns / 2)
		return;

	scores[SNAPSHOT_PREEMPTED] -= preempted->ns;
	for (int i = 0; i < SNAPSHOT_NR_VERDICTS; i++)
		scores[i] += preempted->ns * work[i] / own;
}

/* Returns the leaf with most of the verdict. */
static const struct snapshot_blame *weigh(struct snapshot_answer *answer, u64 threshold)
{
	const double total = answer->stalls[0].to - answer->stalls[0].from;
	double scores[SNAPSHOT_NR_VERDICTS] = { }, gaps[SNAPSHOT_NR_GAPS] = { };
	const struct snapshot_blame *blame, *best[SNAPSHOT_NR_VERDICTS] = { };

	snapshot_blame__for_each(&answer->root, blame) {
		const enum snapshot_verdict verdict = blame->finding.verdict;

		if (verdict == SNAPSHOT_FOLLOWED)
			continue;

		if (verdict == SNAPSHOT_PREEMPTED)
			pass_on_preemption(blame, threshold, scores);
		scores[verdict] += blame->ns;
		answer->shares[verdict] += blame->ns / total;
		gaps[blame->finding.gap] += blame->ns / total;
		if (!best[verdict] || blame->ns > best[verdict]->ns)
			best[verdict] = blame;
	}

	for (enum snapshot_verdict verdict = 0; verdict < SNAPSHOT_NR_VERDICTS; verdict++) {
		if (scores[verdict] > scores[answer->verdict])
			answer->verdict = verdict;
	}
	for (enum snapshot_gap gap = 1; gap < SNAPSHOT_NR_GAPS; gap++) {
		blame = best[answer->verdict];
		if (gaps[gap] >= GAP_SHARE || (blame && blame->finding.gap == gap))
			answer->gaps |= BIT(gap);
	}
	return best[answer->verdict];
}

static void add_link(struct snapshot_answer *answer, const struct snapshot_life *life,
		     const struct snapshot_blame *blame, bool own, u64 ns)
{
	struct snapshot_link *link = &answer->chain[answer->nr_links++];
	const struct snapshot_stretch *piece;

	*link = (struct snapshot_link){
		life, own ? blame : NULL, &blame->pieces, UINT64_MAX, .ns = ns,
	};
	snapshot_array__for_each(&blame->pieces, piece) {
		link->from = min(link->from, piece->from);
		link->to = max(link->to, piece->to);
	}
}

static void add_path(struct snapshot_answer *answer, const struct snapshot_blame *blame)
{
	if (blame->parent->life)
		add_path(answer, blame->parent);
	add_link(answer, blame->life, blame, true, blame->ns);
}

struct tenants {
	struct hashmap times;
	const struct snapshot_life *waiter, *most;
	u64 most_ns;
};

static void count_tenant(void *arg, struct snapshot_life *life, u64 ns)
{
	struct tenants *tenants = arg;
	u64 *sum = life && life != tenants->waiter ?
		   snapshot_id_map__findnew(&tenants->times, (long)life, sizeof(*sum)) : NULL;

	if (!sum)
		return;

	*sum += ns;
	if (*sum > tenants->most_ns) {
		tenants->most = life;
		tenants->most_ns = *sum;
	}
}

static void add_preemptor(struct snapshot_answer *answer, const struct snapshot_blame *blame)
{
	struct tenants tenants = { .waiter = blame->life };
	const struct snapshot_stretch *piece;

	snapshot_id_map__init(&tenants.times);
	snapshot_array__for_each(&blame->pieces, piece) {
		/* One that was preempted stays in that CPU's queue, wherever it goes on. */
		const int cpu = piece->preempted || piece->cpu < 0 ? piece->last_cpu : piece->cpu;

		snapshot_judge__tenants(&answer->model, cpu, piece->from, piece->to, count_tenant,
					&tenants);
	}

	/* One that was woken may have been pulled over by a CPU that was idle. */
	snapshot_array__for_each(&blame->pieces, piece) {
		if (!tenants.most)
			snapshot_judge__tenants(&answer->model, piece->last_cpu, piece->from,
						piece->to, count_tenant, &tenants);
	}
	snapshot_id_map__clear(&tenants.times);
	if (tenants.most)
		add_link(answer, tenants.most, blame, false,
			 min_t(u64, tenants.most_ns, blame->ns));
}

static void name_device(struct snapshot_answer *answer, u32 dev)
{
	const struct snapshot_device *device;

	if (dev)
		scnprintf(answer->device, sizeof(answer->device), "%u:%u",
			  dev >> SNAPSHOT_MINOR_BITS, dev & ((1U << SNAPSHOT_MINOR_BITS) - 1));
	snapshot_table__for_each(&answer->model.input.info, SNAPSHOT_TABLE_DEVICES, device) {
		if (device->dev == dev)
			scnprintf(answer->device, sizeof(answer->device), "%.*s",
				  (int)sizeof(device->name) - 1, device->name);
	}
}

static void find_culprit(struct snapshot_answer *answer, const struct snapshot_blame *blame)
{
	const struct snapshot_model *model = &answer->model;
	const struct snapshot_info *info = &model->input.info;
	const struct snapshot_stretch *wait = &blame->longest;
	const struct snapshot_sighting *waker = snapshot_model__sighting(model, wait->waker);
	const u32 own = snapshot_model__sighting(model, wait->own)->marks;
	const struct snapshot_life *stopper;

	switch (answer->verdict) {
	case SNAPSHOT_PREEMPTED:
		add_preemptor(answer, blame);
		break;
	case SNAPSHOT_THROTTLED:
		if (blame->throttling)
			scnprintf(answer->cgroup, sizeof(answer->cgroup), "%.*s",
				  (int)sizeof(blame->throttling->cgroup),
				  blame->throttling->cgroup);
		break;
	case SNAPSHOT_FAULT:
	case SNAPSHOT_DISK:
		if (answer->verdict == SNAPSHOT_DISK || (own & SNAPSHOT_MARK_DISK))
			name_device(answer, snapshot_judge__device(model, blame->life, wait));
		break;
	case SNAPSHOT_NETWORK:
		answer->sender = waker->marks & SNAPSHOT_MARK_SENDER ? waker->life : NULL;
		break;
	case SNAPSHOT_HALTED:
		stopper = snapshot_judge__stopper(model, blame->life, wait);
		if (stopper)
			add_link(answer, stopper, blame, false, blame->ns);
		if ((waker->marks & (SNAPSHOT_MARK_FREEZER | SNAPSHOT_MARK_THAW)) &&
		    blame->life->pid == info->head.pid && info->texts[SNAPSHOT_TEXT_CGROUP])
			strlcpy(answer->cgroup, info->texts[SNAPSHOT_TEXT_CGROUP],
				sizeof(answer->cgroup));
		break;
	case SNAPSHOT_UNKNOWN:
	case SNAPSHOT_RUNNING:
	case SNAPSHOT_TIMER:
	case SNAPSHOT_NR_VERDICTS:
	default:
		break;
	}
}

/*
 * A thread that has served others meanwhile says nothing about this one. Nor, until a stall
 * has ended, does one that may have put it aside.
 */
static bool was_elsewhere(const struct snapshot_answer *answer)
{
	const struct snapshot_incident *incident = &answer->model.input.info.incident;
	const struct snapshot_stall *stall = answer->stalls;

	return incident->migrates && stall->from == incident->began &&
	       (!incident->ended ? answer->verdict == SNAPSHOT_TIMER :
		snapshot_life__longest_spell(stall->life, stall->from, stall->to) <
		(stall->to - stall->from) / 2);
}

int snapshot_answer__find(struct snapshot_answer *answer, u32 tid, u64 from, u64 to)
{
	const struct snapshot_incident *incident = &answer->model.input.info.incident;
	const struct snapshot_stall *stall = answer->stalls;
	struct snapshot_model *model = &answer->model;
	const struct snapshot_blame *leaf;
	int err = snapshot_model__read(model) ?: choose_stall(answer, tid, from, to);

	if (err || !stall->life)
		return err;

	snapshot_blame__explain(&answer->root, model, stall->life, stall->from, stall->to);
	leaf = weigh(answer, stall->from == incident->began ? incident->threshold : 0);
	if (leaf && was_elsewhere(answer)) {
		answer->verdict = SNAPSHOT_UNKNOWN;
		answer->gaps = BIT(SNAPSHOT_GAP_ROAMS);
	} else if (leaf) {
		add_path(answer, leaf);
		answer->cause = &answer->chain[answer->nr_links - 1];
		find_culprit(answer, leaf);
	}
	if (model->err)
		pr_err("Out of memory; choose a part of %s with --time.\n", model->input.data.path);
	return model->err;
}

static void want(struct snapshot_answer *answer, const struct snapshot_link *link, u32 sighting)
{
	const struct snapshot_named_stack stack = {
		snapshot_model__sighting(&answer->model, sighting)->number, .user = link,
	};

	if (stack.number)
		snapshot_model__add(&answer->model, &answer->stacks, &stack, sizeof(stack));
}

/* @ticks is emptied. */
static void want_some(struct snapshot_answer *answer, const struct snapshot_link *link,
		      struct strbuf *ticks, bool faults)
{
	const struct snapshot_tick *tick;
	size_t step, nr = 0;

	step = snapshot_array__nr(ticks, *tick) / TICKS_NAMED + 1;
	snapshot_array__for_each(ticks, tick) {
		const u32 marks = snapshot_model__sighting(&answer->model, tick->sighting)->marks;

		if (!!(marks & SNAPSHOT_MARK_FAULT) == faults && nr++ % step == 0)
			want(answer, link, tick->sighting);
	}
	strbuf_release(ticks);
}

/* The stack that the recorder has read is whole, and is as good a sample as any. */
static void want_ticks(struct snapshot_answer *answer, const struct snapshot_link *link)
{
	const bool faults = link->blame && link->blame->finding.verdict == SNAPSHOT_FAULT;
	const struct snapshot_tick *tick;
	struct strbuf ticks = { };

	snapshot_blame__ticks(&answer->model, &link->life->ticks, link->pieces, &ticks);
	want_some(answer, link, &ticks, faults);
	snapshot_blame__ticks(&answer->model, &link->life->deep_ticks, link->pieces, &ticks);
	want_some(answer, link, &ticks, faults);

	snapshot_array__for_each(&link->life->stills, tick) {
		const u32 marks = snapshot_model__sighting(&answer->model, tick->sighting)->marks;

		if (tick->time >= link->from && tick->time <= link->to &&
		    !!(marks & SNAPSHOT_MARK_FAULT) == faults)
			want(answer, link, tick->sighting);
	}
}

static const char *innermost(const struct snapshot_named_stack *stack)
{
	return stack->names[stack->nr_kernel < stack->nr ? stack->nr_kernel : 0];
}

/* Of the stacks with the program's most frequent function, the longest. */
static const struct snapshot_named_stack *hottest(const struct snapshot_answer *answer,
						  const struct snapshot_link *link)
{
	const struct snapshot_named_stack *stack, *other, *best = NULL;
	unsigned int most = 0;

	snapshot_array__for_each(&answer->stacks, stack) {
		unsigned int score = stack->nr - stack->nr_kernel + !stack->nr_kernel;

		if (stack->user != link || !stack->nr)
			continue;

		snapshot_array__for_each(&answer->stacks, other) {
			if (other->user == link && other->nr &&
			    !strcmp(innermost(other), innermost(stack)))
				score += 2 * SNAPSHOT_NAMES_MAX;
		}
		best = score > most ? stack : best;
		most = max(most, score);
	}
	return best;
}

int snapshot_answer__name_stacks(struct snapshot_answer *answer)
{
	struct snapshot_link *link, *end = answer->chain + answer->nr_links;
	const struct snapshot_tick *still;
	int err;

	for (link = answer->chain; link < end; link++) {
		const struct snapshot_stretch *wait = link->blame ? &link->blame->longest : NULL;

		if (!wait && answer->verdict == SNAPSHOT_HALTED)
			continue;

		if (!wait || link->blame->finding.verdict == SNAPSHOT_RUNNING ||
		    (!wait->own && wait->waiting < 1)) {
			want_ticks(answer, link);
			continue;
		}

		want(answer, link, wait->own);

		/* It may have been read late, so it must agree with the wait's own. */
		snapshot_array__for_each(&link->life->stills, still) {
			if (wait->waiting == 1 && still->time >= wait->from &&
			    still->time <= wait->to &&
			    snapshot_model__sighting(&answer->model, still->sighting)->marks ==
			    snapshot_model__sighting(&answer->model, wait->own)->marks)
				want(answer, link, still->sighting);
		}
	}

	err = snapshot_stacks__name(&answer->stacks, &answer->model);
	for (link = answer->chain; !err && link < end; link++)
		link->stack = hottest(answer, link);
	return err;
}

void snapshot_answer__exit(struct snapshot_answer *answer)
{
	snapshot_stacks__exit(&answer->stacks);
	snapshot_blame__exit(&answer->root);
	snapshot_model__exit(&answer->model);
}

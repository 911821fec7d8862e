// SPDX-License-Identifier: GPL-2.0
/* Making a model, and looking things up in it. */
#include <errno.h>
#include <linux/zalloc.h>

#include "snapshot/model/model.h"

static const char zeroes[MODEL_HIT_BYTES_MIN];

void model__init(struct model *model, const struct snapshot_info *info,
		 const struct snapshot_arch *arch)
{
	*model = (struct model){ info, snapshot_info__profile(info), .arch = arch };
	model->other_pids = model->profile && model->profile->other_pids;
	INIT_LIST_HEAD(&model->threads);
	snapshot_id_map__init(&model->by_tid);
	snapshot_id_map__init(&model->stacks);
	snapshot_id_map__init(&model->texts);
	snapshot_id_map__init(&model->wakers);
	snapshot_id_map__init(&model->cpus);
	model__add_sample(model, (struct model_sample){ .cpu = -1 });
	model__add(model, &model->hit_bytes, zeroes, sizeof(zeroes));
}

void model__add(struct model *model, struct strbuf *array, const void *item,
		size_t size)
{
	if (strbuf_add(array, item, size))
		model->err = -ENOMEM;
}

struct model_thread *model__add_thread(struct model *model, u32 tid)
{
	struct model_thread *thread = zalloc(sizeof(*thread));

	if (!thread || hashmap__set(&model->by_tid, tid, thread, NULL, NULL)) {
		model->err = -ENOMEM;
		free(thread);
		return NULL;
	}

	thread->pid = tid;
	thread->tid = tid;
	thread->process = thread;
	list_add_tail(&thread->node, &model->threads);
	return thread;
}

u32 model__add_sample(struct model *model, struct model_sample sample)
{
	const struct model_stack *kernel = sample.kernel;

	if (kernel && (kernel->in_hardirq || kernel->in_softirq)) {
		sample.in_hardirq = kernel->in_hardirq;
		sample.in_softirq = kernel->in_softirq;
	}
	model__add(model, &model->samples, &sample, sizeof(sample));
	return model->err ? 0 : snapshot_array__nr(&model->samples, sample) - 1;
}

void model__keep_hits(struct model *model, const struct model_tracepoint *tracepoint)
{
	const struct model_log log = { .tracepoint = tracepoint };

	model__add(model, &model->logs, &log, sizeof(log));
}

void model__add_hit(struct model *model, struct model_log *log, struct model_hit hit,
		    const void *bytes, size_t size)
{
	if (size) {
		hit.bytes = model->hit_bytes.len;
		model__add(model, &model->hit_bytes, bytes, size);
		model__add(model, &model->hit_bytes, zeroes,
			   sizeof(zeroes) - size % sizeof(zeroes));
	}
	if (!model->err)
		model__add(model, &log->hits, &hit, sizeof(hit));
}

const char *model__keep_text(struct model *model, const char *text)
{
	const u32 id = snapshot_text__id(text);
	char *copy = snapshot_id_map__find(&model->texts, id);

	if (copy)
		return copy;

	copy = strdup(text);
	if (copy && !hashmap__add(&model->texts, id, copy))
		return copy;

	free(copy);
	model->err = -ENOMEM;
	return "";
}

const struct strbuf *model__hits(const struct model *model,
				 const struct model_tracepoint *tracepoint)
{
	static const struct strbuf none;
	const struct model_log *log;

	snapshot_array__for_each(&model->logs, log) {
		if (log->tracepoint == tracepoint)
			return &log->hits;
	}
	return &none;
}

struct model_thread *model__thread_at(const struct model *model, u32 tid, u64 time)
{
	struct model_thread *thread;

	list_for_each_entry_reverse(thread, &model->threads, node) {
		if (thread->tid == tid && thread->born <= time)
			return thread;
	}
	return snapshot_id_map__find(&model->by_tid, tid);
}

bool model__has_loss(const struct model *model, enum snapshot_loss_kind kind, u64 from, u64 to)
{
	for (unsigned int i = 0; i < model->info->nr_losses; i++) {
		const struct snapshot_loss *loss = &model->info->losses[i];

		if (loss->kind == kind && loss->from < to && loss->to >= from)
			return true;
	}
	return false;
}

const struct model_hole *model__last_hole(const struct model *model, u64 from,
					  u64 to)
{
	const struct model_hole *hole, *last = NULL;

	snapshot_array__for_each_after(&model->holes, hole, from) {
		if (hole->from >= to)
			break;
		last = hole;
	}
	return last;
}

void model__exit(struct model *model)
{
	struct model_thread *thread, *next;
	struct hashmap_entry *entry;
	struct model_log *log;
	size_t bucket;

	list_for_each_entry_safe(thread, next, &model->threads, node) {
		strbuf_release(&thread->switched);
		strbuf_release(&thread->accounts);
		strbuf_release(&thread->ticks);
		strbuf_release(&thread->deep_ticks);
		strbuf_release(&thread->task_stacks);
		strbuf_release(&thread->seen_waits);
		strbuf_release(&thread->blockers);
		strbuf_release(&thread->intervals);
		free(thread);
	}
	hashmap__for_each_entry((&model->cpus), entry, bucket) {
		struct model_cpu *cpu = entry->pvalue;

		strbuf_release(&cpu->switches);
		strbuf_release(&cpu->ticks);
	}
	snapshot_id_map__clear(&model->cpus);
	hashmap__for_each_entry((&model->stacks), entry, bucket)
		strbuf_release(&((struct model_stack *)entry->pvalue)->answers);
	snapshot_id_map__clear(&model->stacks);
	snapshot_id_map__clear(&model->texts);
	strbuf_release(&model->hit_bytes);
	snapshot_array__for_each(&model->logs, log)
		strbuf_release(&log->hits);
	strbuf_release(&model->logs);
	hashmap__clear(&model->by_tid);
	hashmap__clear(&model->wakers);
	strbuf_release(&model->samples);
	strbuf_release(&model->holes);
}

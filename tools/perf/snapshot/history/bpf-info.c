// SPDX-License-Identifier: GPL-2.0
/* Keeping the info of BPF programs up to date, in bounded memory. */
#include <stdlib.h>
#include <linux/kernel.h>
#include <perf/event.h>

#include "util/bpf-utils.h"
#include "util/bpf-event.h"
#include "util/env.h"
#include "snapshot/history/bpf-info.h"

static struct bpf_prog_info_node *program_at(struct rb_node *node)
{
	return rb_entry_safe(node, struct bpf_prog_info_node, rb_node);
}

static bool btf_is_used(struct perf_env *env, u32 id)
{
	for (struct rb_node *node = rb_first(&env->bpf_progs.infos); node; node = rb_next(node)) {
		if (program_at(node)->info_linear->info.btf_id == id)
			return true;
	}
	return false;
}

static void drop(struct perf_env *env, struct bpf_prog_info_node *program)
{
	struct btf_node *btf = perf_env__find_btf(env, program->info_linear->info.btf_id);

	rb_erase(&program->rb_node, &env->bpf_progs.infos);
	env->bpf_progs.infos_cnt--;
	free(program->info_linear);
	free(program);

	if (btf && !btf_is_used(env, btf->id)) {
		rb_erase(&btf->rb_node, &env->bpf_progs.btfs);
		env->bpf_progs.btfs_cnt--;
		free(btf);
	}
}

void snapshot_bpf_info__update(struct snapshot_bpf_info *bpf,
			       const struct perf_record_bpf_event *event)
{
	struct bpf_prog_info_node *oldest;

	if (event->type == PERF_BPF_EVENT_PROG_LOAD) {
		perf_env__add_bpf_info(bpf->env, event->id);
		bpf->changed = true;
		return;
	}
	if (!perf_env__find_bpf_prog_info(bpf->env, event->id))
		return;

	/* The rings may still have samples of this program, so an older one goes instead. */
	oldest = perf_env__find_bpf_prog_info(bpf->env, bpf->unloaded[bpf->next]);
	if (oldest) {
		drop(bpf->env, oldest);
		bpf->changed = true;
	}
	bpf->unloaded[bpf->next] = event->id;
	bpf->next = (bpf->next + 1) % SNAPSHOT_BPF_UNLOADED_MAX;
}

void snapshot_bpf_info__clear(struct snapshot_bpf_info *bpf)
{
	struct perf_env *env = bpf->env;

	while (!RB_EMPTY_ROOT(&env->bpf_progs.infos))
		drop(env, program_at(rb_first(&env->bpf_progs.infos)));
	*bpf = (struct snapshot_bpf_info){ .env = env, .changed = true };
}

// SPDX-License-Identifier: GPL-2.0
/* Loading the wait filter's BPF program, and reading its table. */
#include <stdlib.h>
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "util/strbuf.h"
#include "util/time-utils.h"
#include "snapshot/arch/arch.h"
#include "snapshot/stall/bpf.h"
#include "snapshot/stall/wait-filter.h"
#include "snapshot/stall/bpf_skel/snapshot_waits.skel.h"

#define BATCH		512

/* What a hash table of the kernel's takes for each entry, beside the value. */
#define ENTRY_OVERHEAD	72

struct bpf_filter {
	struct snapshot_wait_filter filter;
	struct snapshot_waits_bpf *skel;
};

static struct snapshot_waits_bpf *skel_of(struct snapshot_wait_filter *filter)
{
	return container_of(filter, struct bpf_filter, filter)->skel;
}

static int connect_output(struct snapshot_wait_filter *filter, enum snapshot_role role, int cpu,
			  int fd)
{
	struct snapshot_waits_bpf *skel = skel_of(filter);
	struct bpf_map *map = role == SNAPSHOT_ROLE_WAITS ? skel->maps.waits :
			      role == SNAPSHOT_ROLE_LONG_WAITS ? skel->maps.long_waits :
			      skel->maps.stacks;

	return bpf_map_update_elem(bpf_map__fd(map), &cpu, &fd, BPF_ANY);
}

static int list_tasks(struct snapshot_wait_filter *filter, struct strbuf *tasks, u64 *now)
{
	const size_t size = sizeof(struct snapshot_wait_task);
	u64 keys[BATCH], place;
	void *from = NULL;
	int err = 0;

	while (!err) {
		u32 nr = BATCH;

		if (strbuf_grow(tasks, BATCH * size))
			return -ENOMEM;

		err = bpf_map_lookup_batch(bpf_map__fd(skel_of(filter)->maps.tasks), from, &place,
					   keys, tasks->buf + tasks->len, &nr, NULL);
		if (!err || err == -ENOENT)
			tasks->len += nr * size;
		from = &place;
	}
	*now = rdclock();
	return err == -ENOENT ? 0 : err;
}

static void close_filter(struct snapshot_wait_filter *filter)
{
	snapshot_waits_bpf__destroy(skel_of(filter));
	free(container_of(filter, struct bpf_filter, filter));
}

/* Of its low word, or 0. It got its underscores in Linux 5.14. */
static u32 find_state_offset(void)
{
	u32 size = 0;
	const u32 offset = snapshot_bpf__offset("task_struct", "state", &size) ?:
			   snapshot_bpf__offset("task_struct", "__state", &size);

	if (offset && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
		return offset + size - sizeof(u32);
	return offset;
}

/* What the program is to do, and how this kernel lets it. */
struct settings {
	unsigned int max_tasks;
	bool twins;
	const char *probed;	/* threads are seen to resume in this function, unless it is NULL */
	u32 state_offset;
	bool without_places;
};

static struct snapshot_waits_bpf *load(const struct settings *settings)
{
	struct snapshot_waits_bpf *skel = snapshot_waits_bpf__open();
	const char *probed = settings->probed;
	struct bpf_program *resume;

	if (!skel)
		return NULL;

	resume = probed ? skel->progs.on_resume_probe : skel->progs.on_resume;
	bpf_program__set_autoload(resume, true);
	bpf_map__set_max_entries(skel->maps.tasks, settings->max_tasks);
	skel->rodata->twins = settings->twins;
	skel->rodata->state_offset = settings->state_offset;
	if (!settings->without_places) {
		skel->rodata->sp_offset = snapshot_arch__host()->pt_regs_sp;
		skel->rodata->pc_offset = snapshot_arch__host()->pt_regs_pc;
	}
	if (snapshot_waits_bpf__load(skel))
		goto fail;

	/* This comes first, so that no sample is left due for another thread to take. */
	if (probed)
		skel->links.on_resume_probe = bpf_program__attach_kprobe(resume, false, probed);
	else
		skel->links.on_resume = bpf_program__attach(resume);
	if (!skel->links.on_resume && !skel->links.on_resume_probe)
		goto fail;

	/* A thread that is woken with no entry has not left a CPU since then. */
	skel->links.on_switch = bpf_program__attach(skel->progs.on_switch);
	skel->bss->started = rdclock();
	if (skel->links.on_switch && !snapshot_waits_bpf__attach(skel))
		return skel;
fail:
	snapshot_waits_bpf__destroy(skel);
	return NULL;
}

/* Each try is for older kernels than the one before. */
static struct snapshot_waits_bpf *load_any(struct settings settings, const char *finish_switch)
{
	struct snapshot_waits_bpf *skel = load(&settings);

	settings.probed = finish_switch;
	skel = skel ?: load(&settings);
	if (skel)
		return skel;

	settings.state_offset = find_state_offset();
	skel = load(&settings);
	settings.without_places = true;
	return skel ?: load(&settings);
}

struct snapshot_wait_filter *snapshot_wait_filter__new_bpf(const char *finish_switch, bool twins)
{
	const unsigned int max_tasks = snapshot_wait_filter__max_tasks();
	libbpf_print_fn_t print = libbpf_set_print(snapshot_bpf__print);
	struct bpf_filter *bpf = zalloc(sizeof(*bpf));

	if (bpf)
		bpf->skel = load_any((struct settings){ max_tasks, .twins = twins }, finish_switch);
	libbpf_set_print(print);
	if (!bpf || !bpf->skel) {
		free(bpf);
		return NULL;
	}

	bpf->filter = (struct snapshot_wait_filter){
		.kind		= SNAPSHOT_FILTER_BPF,
		.bytes		= max_tasks * (sizeof(struct snapshot_wait_task) + ENTRY_OVERHEAD),
		.untracked	= &bpf->skel->bss->untracked,
		.noted_fd	= bpf_map__fd(bpf->skel->maps.noted),
		.sockets_fd	= bpf_map__fd(bpf->skel->maps.sockets),
		.address6_offset = &bpf->skel->bss->address6_offset,
		.connect	= connect_output,
		.list		= list_tasks,
		.close		= close_filter,
	};
	return &bpf->filter;
}

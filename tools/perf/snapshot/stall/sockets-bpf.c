// SPDX-License-Identifier: GPL-2.0
/* Loading the BPF program that says which socket a packet wakes a thread for. */
#include <bpf/bpf.h>

#include "util/debug.h"
#include "util/evsel.h"
#include "snapshot/stall/bpf.h"
#include "snapshot/stall/sockets-bpf.h"
#include "snapshot/stall/bpf_skel/snapshot_sockets.skel.h"

static struct snapshot_sockets_bpf *skel;

void snapshot_sockets__stop(void)
{
	snapshot_sockets_bpf__destroy(skel);
	skel = NULL;
}

static bool load(void)
{
	skel = snapshot_sockets_bpf__open();
	if (!skel)
		return false;

	skel->rodata->address6_offset = snapshot_bpf__offset("sock_common", "skc_v6_daddr", NULL);
	bpf_program__set_autoattach(skel->progs.on_data, false);
	if (snapshot_sockets_bpf__load(skel) || snapshot_sockets_bpf__attach(skel))
		return false;

	skel->links.on_data = bpf_program__attach(skel->progs.on_data);
	return true;
}

/* Whoever does without a wait filter wants no BPF, or has been told that there is none. */
unsigned int snapshot_sockets__prepare(const struct snapshot_source_context *context)
{
	libbpf_print_fn_t print;
	bool loaded;

	if (!context->filter)
		return 0;

	print = libbpf_set_print(snapshot_bpf__print);
	loaded = load();
	libbpf_set_print(print);
	if (loaded)
		return SNAPSHOT_SEES_SOCKETS;

	snapshot_sockets__stop();
	pr_warning("--snapshot-stalls: without BPF, 'perf snapshot why' will know a peer's address only while a thread waits for it; -v shows why BPF fails\n");
	return 0;
}

int snapshot_sockets__connect(const struct evsel *evsel, int cpu, int fd)
{
	if (evsel->core.attr.type == PERF_TYPE_TRACEPOINT)
		return 0;
	return bpf_map_update_elem(bpf_map__fd(skel->maps.sockets), &cpu, &fd, BPF_ANY);
}

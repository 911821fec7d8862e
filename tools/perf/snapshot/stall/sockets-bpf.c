// SPDX-License-Identifier: GPL-2.0
/* Loading the BPF program that says which socket a packet wakes a thread for. */
#include <bpf/bpf.h>

#include "util/debug.h"
#include "util/evsel.h"
#include "snapshot/stall/bpf.h"
#include "snapshot/stall/sockets-bpf.h"
#include "snapshot/stall/wait-filter.h"
#include "snapshot/stall/bpf_skel/snapshot_sockets.skel.h"

static struct snapshot_sockets_bpf *skel;

void snapshot_sockets__stop(void)
{
	snapshot_sockets_bpf__destroy(skel);
	skel = NULL;
}

/* To see @datagrams, the kernel must have BTF and ftrace. */
static bool load(const struct snapshot_wait_filter *filter, u32 address6_offset, bool datagrams)
{
	skel = snapshot_sockets_bpf__open();
	if (!skel)
		return false;

	skel->bss->address6_offset = address6_offset;
	if (filter->kind == SNAPSHOT_FILTER_BPF &&
	    !bpf_map__reuse_fd(skel->maps.noted, filter->noted_fd) &&
	    !bpf_map__reuse_fd(skel->maps.sockets, filter->sockets_fd)) {
		*filter->address6_offset = address6_offset;
		bpf_program__set_autoload(skel->progs.on_waking, false);
	}
	bpf_program__set_autoload(skel->progs.on_datagram, datagrams);
	if (!snapshot_sockets_bpf__load(skel) && !snapshot_sockets_bpf__attach(skel))
		return true;

	snapshot_sockets__stop();
	return false;
}

/* Whoever does without a wait filter wants no BPF, or has been told that there is none. */
unsigned int snapshot_sockets__prepare(const struct snapshot_source_context *context)
{
	libbpf_print_fn_t print;
	bool loaded;
	u32 offset;

	if (!context->filter)
		return 0;

	print = libbpf_set_print(snapshot_bpf__print);
	offset = snapshot_bpf__offset("sock_common", "skc_v6_daddr", NULL);
	loaded = load(context->filter, offset, /*datagrams=*/true) ||
		 load(context->filter, offset, /*datagrams=*/false);
	libbpf_set_print(print);
	if (loaded)
		return SNAPSHOT_SEES_SOCKETS;

	pr_warning("--snapshot-stalls: without BPF, 'perf snapshot why' will know a peer's address only while a thread waits for it; -v shows why BPF fails\n");
	return 0;
}

int snapshot_sockets__connect(const struct evsel *evsel, int cpu, int fd)
{
	if (evsel->core.attr.type == PERF_TYPE_TRACEPOINT)
		return 0;
	return bpf_map_update_elem(bpf_map__fd(skel->maps.sockets), &cpu, &fd, BPF_ANY);
}

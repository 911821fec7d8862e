/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The code and BTF of BPF programs, which readers need to annotate them. It is kept for
 * the loaded programs, and for the last few to be unloaded. Callers hold the sideband's
 * lock.
 */
#ifndef __PERF_SNAPSHOT_HISTORY_BPF_INFO_H
#define __PERF_SNAPSHOT_HISTORY_BPF_INFO_H

#include <linux/compiler.h>
#include <linux/types.h>

struct perf_env;
struct perf_record_bpf_event;

#define SNAPSHOT_BPF_UNLOADED_MAX	128

struct snapshot_bpf_info {
	struct perf_env *env;			/* holds the programs' info */
	u32 unloaded[SNAPSHOT_BPF_UNLOADED_MAX];	/* a ring of ids; 0 is none */
	unsigned int next;			/* the place in @unloaded that is reused next */
	bool changed;				/* for the owner to clear */
};

#ifdef HAVE_LIBBPF_SUPPORT
/*
 * Follow the load or the unload of a program. A program that is gone before its load is read has
 * only its name, in another record.
 */
void snapshot_bpf_info__update(struct snapshot_bpf_info *bpf,
			       const struct perf_record_bpf_event *event);

/* Forget all programs before a scan, which announces only those that it has no info of. */
void snapshot_bpf_info__clear(struct snapshot_bpf_info *bpf);
#else
static inline void snapshot_bpf_info__update(struct snapshot_bpf_info *bpf __maybe_unused,
					     const void *event __maybe_unused)
{
}

static inline void snapshot_bpf_info__clear(struct snapshot_bpf_info *bpf __maybe_unused)
{
}
#endif

#endif /* __PERF_SNAPSHOT_HISTORY_BPF_INFO_H */

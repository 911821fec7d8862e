/* SPDX-License-Identifier: GPL-2.0 */
/* The helpers that the wait filter calls. wait-filter.c defines them. */
#define SEC(name)
#define __uint(name, value)	char name[value]
#define barrier_var(var)	((void)(var))

static void *bpf_map_lookup_elem(void *map, const void *key);
static long bpf_map_update_elem(void *map, const void *key, const void *value, __u64 flags);
static long bpf_map_delete_elem(void *map, const void *key);
static long bpf_perf_event_output(void *ctx, void *map, __u64 flags, void *data, __u64 size);
static long bpf_probe_read_kernel(void *to, __u32 size, const void *from);
static __u64 bpf_get_current_pid_tgid(void);
static __u64 bpf_get_current_task(void);
static void *bpf_get_current_task_btf(void);
static long bpf_task_pt_regs(void *task);
static __u32 bpf_get_smp_processor_id(void);
static __u64 bpf_ktime_get_ns(void);

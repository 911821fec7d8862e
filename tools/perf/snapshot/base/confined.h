/* SPDX-License-Identifier: GPL-2.0 */
/* What keeps even root from seeing the whole machine, so that a message can name the cause. */
#ifndef __PERF_SNAPSHOT_BASE_CONFINED_H
#define __PERF_SNAPSHOT_BASE_CONFINED_H

#include <stdbool.h>

/* Lockdown for confidentiality hides tracepoints and probes. That for integrity does not. */
bool snapshot_is_locked_down(void);

/* Whether the payloads of tracepoints may be sampled, also in tasks of others. */
bool snapshot_may_trace_all(void);

/* Why there are no tracepoints, and what would help. */
const char *snapshot_tracing_remedy(void);

bool snapshot_sees_host_pids(void);

#define SNAPSHOT_HOST_PIDS_REMEDY \
	"run perf in the host's pid namespace, as with 'docker run --pid=host'"

/* Whether @mount shows the machine's whole cgroup hierarchy. */
bool snapshot_sees_host_cgroups(const char *mount);

#define SNAPSHOT_HOST_CGROUPS_REMEDY \
	"only the CPU quotas in perf's own cgroup namespace are seen; for the others, run it as with 'docker run --cgroupns=host'"

#endif /* __PERF_SNAPSHOT_BASE_CONFINED_H */

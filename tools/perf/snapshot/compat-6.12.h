/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the flight recorder uses of Linux 7.3's perf, in terms of 6.12's. The build
 * includes this before each file of this tree, and before no other.
 */
#ifndef __PERF_SNAPSHOT_COMPAT_6_12_H
#define __PERF_SNAPSHOT_COMPAT_6_12_H

#include <perf/cpumap.h>

#include "util/auxtrace.h"
#include "util/build-id.h"
#include "util/callchain.h"
#include "util/compress.h"
#include "util/dso.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/intel-pt-decoder/intel-pt-pkt-decoder.h"
#include "util/session.h"
#include "util/symbol_conf.h"
#include "util/thread_map.h"

/* Functions can be probed with the x86 decoder, which comes with AUX support. */
#if defined(HAVE_DWARF_SUPPORT) && defined(HAVE_AUXTRACE_SUPPORT)
#define HAVE_LIBDW_SUPPORT
#endif

/* get_unaligned() sets this off. */
#pragma GCC diagnostic ignored "-Wpacked"

/* Other names */
#define dso__bid				dso__bid_const
#define evlist__put				evlist__delete
#define evsel__put				evsel__delete
#define evsel__tp_format(evsel)			((evsel)->tp_format)
#define insn_is_avx_or_xop			insn_is_avx
#define pmu_cpus				own_cpus

/* The members of an evlist have no accessors. */
#define evlist__core(list)			(&(list)->core)
#define evlist__ctl_fd_pos(list)		((list)->ctl_fd.pos)
#define evlist__event_enable_timer(list)	((list)->eet)
#define evlist__nr_entries(list)		((list)->core.nr_entries)
#define evlist__first_sample_time(list)		((list)->first_sample_time)
#define evlist__last_sample_time(list)		((list)->last_sample_time)
#define evlist__set_first_sample_time(list, t)	((list)->first_sample_time = (t))
#define evlist__set_last_sample_time(list, t)	((list)->last_sample_time = (t))
#define evlist__workload_cork_fd(list)		((list)->workload.cork_fd)
#define evlist__workload_pid(list)		((list)->workload.pid)

/* It is libunwind, which takes a file to begin at its lowest mapping. */
#define UNWINDER_NEEDS_DATA_MAPPINGS		true

/* No attr defers its call chain. */
#define defer_callchain				__reserved_1

/* Other arguments, or types */
#define build_id__snprintf(id, buf, ...)	build_id__sprintf(id, buf)
#define evlist__uniquify_evsel_names(list, ...)	evlist__uniquify_name(list)
#define perf_cpu_map__nr(cpus)			((unsigned int)perf_cpu_map__nr(cpus))
#define perf_sdt_arg_parse_op(machine, ...)	arch_sdt_arg_parse_op(__VA_ARGS__)
#define perf_session__e_machine(session, ...)	perf_env__arch(&(session)->header.env)
#define thread_map__new_str(pid, tid, all)	thread_map__new_str(pid, tid, UINT_MAX, all)

/* A sample does not know its event. The caller has that at hand. */
#define sample__for_each_callchain_node(thread, ...) \
	sample__for_each_callchain_node(thread, evsel, __VA_ARGS__)

/* The host's env is a global. */
#define __perf_session__new(data, tool, ...)	perf_session__new(data, tool)
#define evlist__set_session(...)		do { } while (0)

#ifdef HAVE_AUXTRACE_SUPPORT
#define auxtrace_mmap__read_snapshot(map, itr, env, ...) \
	((void)(env), auxtrace_mmap__read_snapshot(map, itr, __VA_ARGS__))
#else
/* There is never a trace unit, so these are not reached. */
static inline int no_auxtrace(const void *arg __maybe_unused, ...)
{
	return -EOPNOTSUPP;
}

#define auxtrace_index__auxtrace_event		no_auxtrace
#define auxtrace_mmap__read_snapshot		no_auxtrace
#define auxtrace_record__find_snapshot		no_auxtrace
#define auxtrace_record__reference		no_auxtrace
#define auxtrace_record__snapshot_finish	no_auxtrace
#define auxtrace_record__snapshot_start		no_auxtrace
#define intel_pt_get_packet			no_auxtrace
#endif

/* The callback is not told the room that is left, and returns the size that it is given. */
static inline size_t compressed_header_6_12(void *record, size_t size)
{
	struct perf_event_header *header = record;

	if (!size)
		*header = (struct perf_event_header){ PERF_RECORD_COMPRESSED, 0, sizeof(*header) };
	header->size += size;
	return size ?: sizeof(*header);
}

#define zstd_compress_stream_to_records(zstd, dst, room, src, size, max, fn)		\
	((void)(fn), zstd_compress_stream_to_records(zstd, dst, room, src, size, max,	\
						     compressed_header_6_12))

#endif /* __PERF_SNAPSHOT_COMPAT_6_12_H */

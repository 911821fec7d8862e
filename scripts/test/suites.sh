# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The suites that scripts/test/run runs, a function for each.

# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

tests=$top/tools/perf/tests/shell/snapshot

# The same variables hold on the host and in the guest.
environment=$(
	printf 'export PATH=%q:"$%s"' "$build/bin" PATH
	printf ' %q' "PERF_BASE=$build/perf-base" "SNAPSHOT_SUBJECTS=$build/obj/subjects" \
		"SNAPSHOT_SELFTESTS=$build/obj/selftests" PERF_OLD=/usr/bin/perf \
		"PERF_COMPLETION=$src/tools/perf/perf-completion.sh" \
		"PERF_ARCHIVE=$base/tools/perf/perf-archive.sh"
)

[ -x "$build/bin/perf" ] || die "perf is not built; run: make test"

# each FILE...: a command that runs them all, and fails if one does. 2 is a skip.
each()
{
	printf '%s SNAPSHOT_ONLY=%q SNAPSHOT_PART=%q; status=0; ' "$environment" \
		"${only:-${SNAPSHOT_ONLY:-*}}" "${part:-}"
	[ -z "${sanitize:-}" ] || printf '. %q %q; ' "$top/scripts/test/sanitize.sh" "$sanitize"
	# shellcheck disable=SC2016
	printf '%q; case $? in 0 | 2) ;; *) status=1 ;; esac; ' "$@"
	# shellcheck disable=SC2016
	printf 'exit $status'
}

# run_c_test NAME CC-ARGUMENT...: one that cannot be linked into perf.
run_c_test()
{
	cd "$src/tools/perf" &&
		cc -O1 -Wall -Werror -I "$top/scripts/test/include" "${perf_cflags[@]}" \
			-o "$build/obj/$1" "$top/scripts/test/$1.c" "${@:2}" && "$build/obj/$1"
}

suite_unit()
{
	local status=0

	# shellcheck disable=SC2046
	"$build/perf" test $("$build/perf" test list 2>&1 | sed -n 's/^ *\([0-9]*\): Snapshot .*/\1/p') \
		2>&1 | "$top/scripts/test/perf-test-results"

	# The kernel's headers come last, after those that tools/ has for user space.
	run_c_test wait-rules -I "$top/kernel" -idirafter "$top/include" || status=1
	run_c_test wait-filter || status=1
	run_c_test throttle-readings snapshot/trigger/throttle.c util/hashmap.c || status=1
	return $status
}

suite_tooling()
{
	"$top/scripts/test/tooling"
}

# The running kernel, which is usually not patched.
suite_host()
{
	local file files=()

	for file in "$tests"/record_*.sh "$tests"/command_*.sh; do
		[[ $file = *_vm_* ]] || files+=("$file")
	done
	bash -c "$(each "${files[@]}")"
}

# Debian's servers and runtimes, and small services of ours, on the running kernel.
suite_programs()
{
	bash -c "$(each "$tests"/programs*.sh)"
}

suite_systemd()
{
	make -s -C "$top" deb &&
		VM_SYSTEMD=1 "$top/scripts/vm/run" "$top/scripts/test/systemd"
}

# two_boots FIRST SECOND: those parts of scripts/test/reboot.
two_boots()
{
	local shared=$build/obj/reboot boot

	make -s -C "$top" deb && mkdir -p "$shared" && truncate -s 0 "$shared/disk" &&
		truncate -s 512M "$shared/disk" && /usr/sbin/mkfs.ext4 -q "$shared/disk" || return
	for boot in "$@"; do
		VM_MAY_CRASH=$([ "$boot" = panic ] && echo 1) VM_SYSTEMD=1 VM_SHARE=$shared \
			"$top/scripts/vm/run" "$(printf '%q ' env "REBOOT_GAP=${REBOOT_GAP:-0}" \
				"$top/scripts/test/reboot" "$shared" "$boot")" || return
	done
}

suite_reboot()
{
	two_boots first second
}

suite_panic()
{
	trap 'rm -f "$build/obj/ram"' EXIT
	VM_RAM=$build/obj/ram two_boots panic recovery
}

# in_guest PATTERN [FILE...]: the cases that match it, of those files or else of the host's tests
# and the guest's own.
in_guest()
{
	local file files=() patience='' fs

	printf -v fs %q "$build/obj/kernel-${KERNEL:-debug}/fs"

	# Under emulation, 2000 forks that inherit events take minutes on these.
	[[ ${KERNEL:-} != @(kasan|rt) ]] || patience=600
	for file in "$tests"/record_*.sh "$tests"/command_vm_*.sh; do
		[[ $file = *_redis.sh || $file = *_soak.sh ]] || files+=("$file")
	done
	[ $# = 1 ] || files=("${@:2}")
	VM_TIMEOUT=14400 "$top/scripts/vm/run" "export SNAPSHOT_HOTPLUG=1 SNAPSHOT_STOPPED_FOR=6
		export SNAPSHOT_PATIENCE=$patience SNAPSHOT_SLOW_MS=3000 SNAPSHOT_GUEST=1
		export SNAPSHOT_FUSE_MODULE=$fs/fuse/fuse.ko SNAPSHOT_SPARE_MODULE=$fs/minix/minix.ko
		busybox ifconfig lo up
		export CHAOS_SECONDS=${CHAOS_SECONDS:-15} CHAOS_SEED=${CHAOS_SEED:-1}
		$(only=$1 each "${files[@]}")"
}

# one_of NAME...: a pattern for the cases of those names. Each must be there.
one_of()
{
	local name IFS='|'

	for name in "$@"; do
		grep -qE "^check(_also)? (${name/\*/[^ ]*}|\"${name/\*/[^\"]*}\") " "$tests"/*.sh ||
			die "no case is called '$name'"
	done
	echo "($*)"
}

# Emulation is slow, so the guest gets only the cases that most depend on the kernel.
on_kernel_core=$(one_of wrapped event hang comes_back 'by_filter kernel' on_disk no_step)
on_kernel_rest=$(one_of 'storm*' steady resized 'stopped_recorder*' kprobe plain_overwrite \
	crash_after_counted_hit 'linked cc' loaded_later cgroup frozen_binaries frozen_output \
	reloaded module_saved oom_by_another 'throttled 200' usdt 'stalls_there*' mixed 'pair*' \
	by_key 'timed_function 1' 'starved -a' 'paused kernel' stranger_after_deploy rate_lowered \
	late_module_names no_stack_copies 'stall_in_crowd kernel*' old_stacks stepped_clock \
	'added_function*' operand_forms)
on_kernel="(@$on_kernel_core|@$on_kernel_rest)"

suite_vm()
{
	local cases=on_kernel${part:+_$part}

	part='' in_guest "${SNAPSHOT_ONLY:-@${!cases}}"
}

suite_vm_others()
{
	in_guest "${SNAPSHOT_ONLY:-!$on_kernel}"
}

# For one of Debian's kernels: each kind of trigger, cgroup v2's limits, and then the defaults.
suite_distro()
{
	local cases

	cases=$(one_of event 'crash segv' hang heartbeat kept_from_cpu 'throttled 200' \
		oom_by_another one_snapshot_for_the_end 'restarted exit' usdt keys in_cgroup \
		in_cgroup_namespace 'by_filter bpf' without_filter exited unloaded_memfd \
		exits_keep_history first_example own_pid_namespace locked_down) &&
		in_guest "${SNAPSHOT_ONLY:-@(@$cases|blocked -G)}" \
			"$tests"/record_{triggers,incidents,points,bounds,stalls,harm}.sh \
			"$tests/distro_defaults.sh"
}

# Each case is a boot.
suite_crash()
{
	local cases=(sysrq watchdog)

	case ${part:-} in
	core)	cases=(sysrq) ;;
	rest)	cases=(watchdog warning) ;;
	*)	cases+=(warning oops in_interrupt soft_lockup hard_lockup hung_task stopped_recorder
			rcu_stall stuck_worker stuck_first stuck_hard kdump instants) ;;
	esac
	[[ ${KERNEL:-} != debian-* ]] || cases=(frozen_disk)
	# shellcheck disable=SC2086
	"$top/scripts/test/crash" ${SNAPSHOT_ONLY:-${cases[*]}}
}

suite_image()
{
	"$top/scripts/test/fuzz-image" "$build/perf" 200
}

suite_suspend()
{
	VM_TIMEOUT=300 "$top/scripts/vm/run" "$top/scripts/test/suspend"
}

# The planted incidents, with the sched_wait PMU in place of BPF.
suite_vm_stalls()
{
	in_guest "${SNAPSHOT_ONLY:-*}" "$tests/programs_stalls.sh"
}

# perf records Intel PT only on an Intel CPU.
suite_aux()
{
	local files=("$tests"/aux_{flight,server,timeline}.sh)

	[ "${part:-}" = core ] || files+=("$tests/aux_upstream.sh")
	VM_TIMEOUT=7200 VM_ACCEL=tcg VM_CPU=max,vendor=GenuineIntel \
		"$top/scripts/vm/run" "$(each "${files[@]}")"
}

suite_hardware()
{
	bash -c "$(each "$tests"/aux_*.sh)"
}

# kselftests DIRECTORY [PROGRAM...]
# Races need CPUs that run at once. That is worth the odd stray int3; see scripts/vm/run.
kselftests()
{
	local output status=0

	output=$(VM_THREADS=${VM_THREADS:-multi} VM_TIMEOUT=${VM_TIMEOUT:-2400} \
		"$top/scripts/vm/run" "$(printf '%q ' "$top/scripts/test/kernel" "$@")" 2>&1) ||
		status=$?
	echo "$output"
	[[ $output = *'Oops: int3'* ]] || return $status
	echo "ok - the cases after that # SKIP the emulator has missed the kernel's text patching"
}

suite_kernel()
{
	local core='ring_abi snapshot_abi snapshot_trigger deadline sched_wait persist uprobe_ret' programs='' kunit=1

	case ${part:-} in
	core)	programs=$core ;;
	rest)	programs=$(selftests | xargs -n 1 | grep -vxF "${core// /$'\n'}") kunit=0 ;;
	esac
	# shellcheck disable=SC2086
	VM_APPEND+=" kunit.enable=$kunit kunit.autorun=1 reserve_mem=8M:2M:perf" \
		kselftests "$build/obj/selftests" ${SELFTESTS:-$programs}
}

# A million calls: half as root, half without privileges.
# The kernel hands a parameter that it does not know to init, as a variable.
suite_stress()
{
	VM_TIMEOUT=14400 VM_APPEND="STRESS_OPS=${STRESS_OPS:-500000} STRESS_SEED=${STRESS_SEED:-2}" \
		kselftests "$build/obj/selftests" snapshot_stress
}

suite_cpus16()
{
	local cases

	cases=$(one_of wrapped storm event comes_back) &&
		VM_CPUS=16 suite_kernel && VM_CPUS=16 in_guest "@$cases"
}

# System call tracepoints ignore 32-bit tasks, so the tests that count those cannot run.
suite_compat()
{
	"$top/scripts/deps" i386 && "$top/scripts/build/selftests" i386 &&
		kselftests "$build/obj/selftests-i386" ring_abi snapshot_stress aux_area
}

suite_arm64()
{
	"$top/scripts/test/cross" arm64
}

# The tool on arm64, on that kernel of ours or on Debian's.
suite_arm64_tool()
{
	local cases files=("$tests"/record_{triggers,incidents,points,stalls,stacks,functions}.sh
			   "$tests"/{distro_defaults,command_verdicts,programs,programs_stacks}.sh)

	"$top/scripts/deps" arm64 && "$top/scripts/build/perf" arm64 || return
	[ -n "${KERNEL:-}" ] || "$top/scripts/build/kernel" arm64-64k || return
	make -s -C "$tests" OUTPUT="$build/arm64/subjects" CC=aarch64-linux-gnu-gcc || return
	cases=$(one_of event 'crash segv' hang heartbeat kept_from_cpu 'throttled 200' \
		oom_by_another one_snapshot_for_the_end 'call sleeps wait_for_disk' usdt \
		usdt_longjmp keys first_example by_signal mixed 'linked cc' 'unharmed cxx' \
		'unharmed rust' 'unharmed go' of_redis) || return
	environment=$(printf 'export SNAPSHOT_SUBJECTS=%q' "$build/arm64/subjects")
	cases="@(@$cases|blocked -G|*branch-protection*|verdict *)"
	ARCH=arm64 in_guest "${SNAPSHOT_ONLY:-$cases}" "${files[@]}"
}

suite_arm64_sites()
{
	"$top/scripts/deps" arm64 && "$top/scripts/test/arm64-sites"
}

suite_i386()
{
	"$top/scripts/test/cross" i386
}

# Every shell test: those that need the patched kernel in the guest, and the rest here.
suite_sanitized()
{
	local sanitize=sanitized status=0 cases

	cases=$(one_of 'comes_*' kprobe plain_overwrite own_layouts 'stopped_recorder*') || return
	"$top/scripts/build/perf" sanitized || return
	suite_host || status=1
	suite_programs || status=1
	in_guest "@$cases" || status=1
	suite_aux && return $status
}

suite_tsan()
{
	local sanitize=tsan

	"$top/scripts/build/perf" tsan && suite_host
}

suite_soak()
{
	SOAK_SNAPSHOTS=${SOAK_SNAPSHOTS:-10000} SOAK_KILLS=${SOAK_KILLS:-200} \
		bash -c "$(each "$tests/record_soak.sh")"
}

suite_healthy()
{
	HEALTHY_SECONDS=${HEALTHY_SECONDS:-3600} bash -c "$(each "$tests/soak_healthy.sh")"
}

suite_chaos()
{
	CHAOS_SECONDS=${CHAOS_SECONDS:-3600} in_guest chaos
}

suite_fuzz()
{
	"$top/scripts/test/fuzz" && "$top/scripts/build/perf" sanitized &&
		"$top/scripts/test/fuzz-image" "$build/perf-sanitized" "${FUZZ_IMAGES:-3000}"
}

suite_mutants()
{
	"$top/scripts/test/mutants"
}

suite_series()
{
	"$top/scripts/test/series"
}

suite_builds()
{
	"$top/scripts/test/builds"
}

suite_docs()
{
	"$top/scripts/test/docs"
}

suite_install()
{
	"$top/scripts/test/install"
}

suite_released()
{
	"$top/scripts/test/released"
}

suite_bases()
{
	make -s -C "$top" perf BASE= && make -s -C "$top" perf BASE=6.12 && "$top/scripts/test/bases"
}

suite_upstream()
{
	"$top/scripts/test/upstream"
}

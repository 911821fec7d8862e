#!/bin/bash
# Flight recorder: AUX trace and samples in one file
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot.sh
. "$(dirname "$0")/../lib/snapshot.sh"

# shellcheck source=../lib/snapshot_aux.sh
. "$tests_dir/lib/snapshot_aux.sh"

# $lap rounds fill the area, which then holds at least $held branches.
use_unit()
{
	mkdir aux
	if ! aux_init "$PWD/aux" || ! aux_claim "$1"; then
		skip "${aux_skip:-the unit cannot be used}"
	fi
	case $1 in
	pt)	area=8K lap=160 held=8000 ;;
	bts)	area=32K lap=17 held=1300 ;;
	esac
	kind=$1
}

trace()
{
	record -N -m "256K,$area" -e "$aux_event" "$@" -- "${aux_workload[@]}"
}

decodes()
{
	aux_check "$1" perf.data "${@:2}"
	[ "$kind" = bts ] || [ "$aux_real" = 1 ] || aux_check_libipt perf.data "${@:3}"
}

# Each file stands alone: the second has no new trace, and yet has it all.
wrapped()
{
	use_unit "$1"
	aux_prepare -n $((6 * lap))
	trace --overwrite --per-thread -e cpu-clock/period=1000000/u "${@:2}"
	aux_wait_batch "$recorder" 1
	snap
	snap

	# The workload sleeps, so a swap costs it nothing.
	grep -q 'with a spare' "$log" || has "$log" 'the trace unit was stopped for'
	decodes tail "$held"
	script comm,event perf.data --no-itrace
	has "$out" 'aux_workload.*cpu-clock'

	aux_next_batch
	aux_wait_batch "$recorder" 2
	snap
	aux_check tail perf.data "$held"
}

empty_then_not_wrapped()
{
	use_unit "$1"
	[ "$aux_real" = 0 ] || skip "start-up code alone wraps the area"
	aux_prepare -n $((lap / 4))
	aux_workload=("$subject" await=go exec="${aux_workload[0]}" "${aux_workload[@]:1}")
	trace --overwrite --per-thread
	snap
	aux_decoded perf.data >decoded
	[ ! -s decoded ] || fail "branches from an empty area"

	touch go
	aux_wait_batch "$recorder" 1
	snap
	aux_next_batch
	aux_wait_batch "$recorder" 2
	snap
	decodes all 100
}

# The tasks have exited by the time of the snapshot.
per_cpu()
{
	local cpu

	use_unit pt
	aux_prepare -n $((3 * lap * $(nproc))) -j 2 -m
	trace --overwrite -e cpu-clock:u
	aux_wait_batch "$recorder" 1
	snap
	aux_has_tsc perf.data || skip "the kernel's clock is not the TSC"
	for cpu in $(cut -d ' ' -f 2 "$aux_dir/log" | sort -n | uniq | sed -n 1,4p); do
		decodes tail "$held" "$cpu"
	done
}

# The workload waits for a signal after each batch, and that is the trigger. The
# recorder sleeps through it, and through a second batch that would wrap the area.
stopped_at_trigger()
{
	need_tracepoints
	use_unit "$1"
	aux_prepare -n $((2 * lap + 1))
	export PERF_SNAPSHOT_CAPTURE=${2:-} PERF_SNAPSHOT_AUX=stop
	trace --per-thread --snapshot-on syscalls:sys_exit_rt_sigtimedwait --snapshot-interval 1h
	[ "$kind" = pt ] || grep -q 'kernel capture' "$log" ||
		skip "BTS stops at a trigger only with snapshot sets"
	aux_wait_batch "$recorder" 1
	cp "$aux_dir/log" before
	kill -STOP "$recorder"
	aux_next_batch
	await aux_has_lines "$aux_dir/status" 3
	kill -CONT "$recorder"
	await logged ', on trigger'
	cp "$aux_dir/log" after
	cp before "$aux_dir/log"
	decodes tail "$held"

	# It runs again afterwards. That batch begins with a hit too, which is only counted.
	cp after "$aux_dir/log"
	kill -STOP "$recorder"
	aux_next_batch
	await aux_has_lines "$aux_dir/status" 4
	kill -CONT "$recorder"
	snap
	aux_decoded perf.data >again
	! cmp -s again "$aux_dir/decoded" || fail "the unit stayed stopped"
}

for unit in pt bts; do
	check_also "wrapped $unit" \
		"$unit: each file has the tail of a wrapped area, and the samples"
	check_also "empty_then_not_wrapped $unit" \
		"$unit: an empty area, and one that has not wrapped"
	check "stopped_at_trigger $unit" "$unit: a trigger stops the unit until the trace is read"
done
check_also "stopped_at_trigger pt user" "pt: without snapshot sets, aux_pause does that"
check_also "wrapped pt -z" "pt: with -z"
check_also per_cpu "pt: each CPU's area gives its tail, by thread"
finish

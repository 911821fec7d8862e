#!/bin/bash
# AUX snapshots and full traces decode to the branches that really ran
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name.
# shellcheck disable=SC2317
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot_aux.sh
. "$(dirname "$0")/../lib/snapshot_aux.sh"

dir=$(mktemp -d /tmp/perf-test-aux.XXXXXX) || exit 1
data=$dir/perf.data
perf_pid=
passed=0
failed=0

stop_perf()
{
	[ -n "$perf_pid" ] || return 0
	aux_stop 2>/dev/null
	kill "$perf_pid" 2>/dev/null
	wait "$perf_pid"
	perf_pid=
}

trap 'stop_perf; rm -rf "$dir"' EXIT
trap 'exit 1' INT TERM

mkfifo "$dir/control" "$dir/ack"
exec {control}<>"$dir/control" {ack}<>"$dir/ack"

record()
{
	rm -f "$data"
	perf record -o "$data" -B -N --no-bpf-event --control "fd:$control,$ack" \
		-e "$aux_event" "$@" -- "${aux_workload[@]}" 2>"$dir/err" &
	perf_pid=$!
}

finish()
{
	aux_stop
	wait "$perf_pid"
	set -- $?
	perf_pid=
	[ "$1" = 0 ] || aux_fail "perf record exited with status $1"
}

# The second command is read only after the first one's turn of perf's loop.
send()
{
	local command

	for command in "$1" ping; do
		echo "$command" >&"$control"
		read -r -t 120 -u "$ack" || aux_fail "no reply to $command" || return
	done
}

size_exceeds()
{
	[ "$(stat -c %s "$data")" -gt "$1" ]
}

check()
{
	aux_check "$1" "$data" "${@:2}" || return
	[ "$kind" = bts ] || [ "$aux_real" = 1 ] || aux_check_libipt "$data" "${@:3}"
}

# The area is 8 KiB for PT and 32 KiB for BTS. Either way $lap rounds fill it,
# and once it has wrapped it holds at least $held branches from a sync point on.
use_unit()
{
	kind=$1
	case $kind in
	pt)	area=8K lap=160 held=8000 ;;
	bts)	area=32K lap=17 held=1300 ;;
	esac
	aux_claim "$kind"
}

stepper()
{
	aux_real=0
	aux_feed=(-p "$dir/raw")
	aux_prepare -n 200
	"${aux_workload[@]}" &
	perf_pid=$!
	aux_wait_batch "$perf_pid" 1 && finish || return

	aux_expected | cut -d ' ' -f 2- >"$dir/list"
	"$aux_bin/aux_ipt_decode" "$aux_bin/aux_workload" "$dir/raw" >"$dir/got" &&
		aux_compare all "$dir/got" "$dir/list" 10000
}

signal_wrapped()
{
	local size

	aux_prepare -n $((12 * lap))
	record --per-thread -S -m ",$area"
	aux_wait_batch "$perf_pid" 1 && send ping || return
	size=$(stat -c %s "$data")
	kill -USR2 "$perf_pid"
	aux_until "$perf_pid" size_exceeds $((size + 8000)) && finish && check tail "$held"
}

exit_not_wrapped()
{
	[ "$aux_real" = 0 ] || { aux_skip="start-up code alone wraps the area"; return 2; }
	aux_prepare -n $((lap / 3))
	record --per-thread -Se -m ",$area"
	aux_wait_batch "$perf_pid" 1 && finish && check all 100
}

# What the task runs during the snapshot is not traced, so it is not listed.
control_while_running()
{
	aux_prepare -n 0
	record --per-thread -S -m ",$area"
	aux_wait_rounds "$perf_pid" $((3 * lap)) && send snapshot && finish &&
		check part "$held"
}

# Each batch fills under half of the area, and perf drains it before the next.
full_trace()
{
	local batch

	[ "$aux_real" = 0 ] || area=4M
	aux_prepare -n $((lap * 2 / 5))
	record --per-thread -m ",$area"
	for batch in 1 2 3 4 5; do
		aux_wait_batch "$perf_pid" "$batch" && send ping && aux_next_batch || return
	done
	aux_wait_batch "$perf_pid" 6 && finish && check all $((2 * held))
}

check_each_cpu()
{
	local cpu

	aux_has_tsc "$data" || { aux_skip="the kernel's clock is not the TSC"; return 2; }
	for cpu in $(cut -d ' ' -f 2 "$dir/log" | sort -n | uniq | sed -n 1,4p); do
		check "$1" "$2" "$cpu" || return
	done
}

per_cpu_wrapped()
{
	aux_prepare -n $((3 * lap * $(nproc))) -j 2 -m
	record -S -m ",$area"
	aux_wait_batch "$perf_pid" 1 && send snapshot && finish && check_each_cpu tail "$held"
}

per_cpu_full_trace()
{
	aux_prepare -n 32 -j 2 -m
	record
	aux_wait_batch "$perf_pid" 1 && finish && check_each_cpu all 1000
}

# run UNIT FUNCTION NAME
run()
{
	local status=$setup

	: >"$dir/err"
	if [ "$status" = 0 ]; then
		{ [ -z "$1" ] || use_unit "$1"; } && "$2"
		status=$?
	fi
	stop_perf
	aux_release

	case $status in
	0)	echo "ok - $3"; passed=$((passed + 1)) ;;
	2)	echo "ok - $3 # SKIP $aux_skip" ;;
	*)	sed 's/^/# /' "$dir/err"; echo "not ok - $3"; failed=$((failed + 1)) ;;
	esac
}

aux_init "$dir"
setup=$?

run "" stepper "libipt decodes the stepper's PT to its branch list"
for unit in pt bts; do
	run $unit signal_wrapped "$unit: SIGUSR2 saves the tail of an area that wrapped many times"
	run $unit exit_not_wrapped "$unit: -Se saves all of an area that has not wrapped"
	run $unit control_while_running "$unit: --control takes a snapshot of a running task"
	run $unit full_trace "$unit: a full trace, longer than the area, has every branch"
done
run pt per_cpu_wrapped "pt: each CPU's wrapped area gives its tail, by thread"
run pt per_cpu_full_trace "pt: each CPU's full trace has every branch, by thread"

[ "$failed" = 0 ] || exit 1
[ "$passed" != 0 ] || exit 2
exit 0

#!/bin/bash
# Flight recorder: a CPU that comes online is recorded
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot.sh
. "$(dirname "$0")/../lib/snapshot.sh"

online=/sys/devices/system/cpu/cpu1/online

# It changes the machine, so it must be asked for.
need_hotplug()
{
	need_tracepoints
	[ -n "${SNAPSHOT_HOTPLUG:-}" ] || skip "SNAPSHOT_HOTPLUG=1 allows taking CPU 1 offline"
	[ -w "$online" ] || skip "CPU 1 cannot go offline"
	trap 'echo 1 >$online' EXIT
}

# Brings CPU 1 online, and waits until the recorder has dealt with that and read /proc again.
plug()
{
	local scanner

	scanner=$(grep -lx perf-scan "/proc/$recorder/task/"*/comm)
	echo 1 >"$online"
	send ping
	send ping
	await grep -q poll "${scanner%/*}/wchan"
}

resolves_there()
{
	script comm,cpu,ip,sym
	has "$out" 'alpha .*\[001\] .* fault_alpha'
}

comes_back()
{
	need_hotplug
	record -a "${numbered[@]}" -e page-faults/period=1/u --snapshot-on "$mark" \
		--no-snapshot-after -- "$subject" cpu=1 count=5 cpu=0 nap=600 touch=settled \
		await=go cpu=1 count=5 fault mark pause
	await test -e settled
	echo 0 >"$online"
	plug
	touch go
	await logged ', on trigger'
	has "$log" 'a CPU was offline or not yet recorded for'
	numbers perf.data
	is "$first-$last" = 1-10 "the events before and after"
	resolves_there
}

# comes_late [OPTION...]
comes_late()
{
	need_hotplug
	echo 0 >"$online"
	record "$@" -e page-faults/period=1/u -- "$subject" await=go cpu=1 fault touch=done pause
	plug
	touch go
	await test -e "done"
	stop
	resolves_there
}

# The kernel does that by itself when samples take too long.
rate_lowered()
{
	local limit=/proc/sys/kernel/perf_event_max_sample_rate

	need_hotplug
	echo 0 >"$online"
	record -a -e cpu-clock -F 200 -- "$subject" await=go cpu=1 spin=200 touch=done pause
	# shellcheck disable=SC2064
	trap "echo $(<"$limit") >$limit" EXIT
	echo 100 >"$limit"
	plug
	touch go
	await test -e "done"
	stop
	script comm,cpu
	has "$out" 'alpha .*\[001\]'
}

# stalls_there kernel|bpf
stalls_there()
{
	need_hotplug
	need jq
	echo 0 >"$online"
	use_wait_filter "$1"
	record -a --snapshot-stalls --snapshot-on "$begin..$end>1s"
	plug
	"$subject" cpu=1 nap=1000 begin fork { rename=culprit nap=3000 } end
	await logged 'record: why '
	has "$log" 'record: why .*: timer: culprit'
	script comm,cpu,event perf.data -G
	has "$out" 'culprit .*\[001\] .*wait:'
}

check comes_back "one that comes back is recorded, triggers, and its hole is stated"
check "comes_late -a" "so is one that was offline at the start"
check comes_late "also when the target is a workload"
check rate_lowered "and when the kernel has since lowered its limit on the rate"
check "stalls_there bpf" "its waits are recorded"
check "stalls_there kernel" "and by the sched_wait PMU"
finish

#!/bin/bash
# Flight recorder: the spill holds minutes of whole stacks, among any number of threads
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot_stack.sh
. "$(dirname "$0")/../lib/snapshot_stack.sh"
# shellcheck source=../lib/snapshot_sick.sh
. "$tests_dir/lib/snapshot_sick.sh"

# Sets $listed, in ms.
list_held()
{
	ask list --json
	listed=$(jq ".. | objects | select(.pid == $recorder) | .held_ns / 1e6 | floor" "$out")
}

has_held()
{
	nap 0.2
	list_held
	[ "$listed" -ge "$1" ]
}

# Two programs have one name and the same addresses, and both are gone when the spill takes theirs.
old_stacks()
{
	need_feature zstd
	build_frames -no-pie -O0
	mv frames other
	build_frames -no-pie
	: >hold
	record -e page-faults/period=1/u -e cpu-clock/freq=249/u --call-graph auto -m 16M \
		--snapshot-spill 8M -- sh -c "./frames library jit fork; : >hold
			./frames signal; $subject spin=4000"
	await holds_some "$PWD/frames"
	mv other frames
	rm hold
	await holds_some "$PWD/frames"
	rm frames hold
	ends_with 0
	its_faults
	is "$(grep -cE ';main@frames;.*;_start@frames$' got)" = 2 "whole stacks in $(<got)"
	has got 'through_library@'
	has got 'through_signal@'
	"$reader" evlist -v >"$out"
	lacks "$out" 'STACK_USER|REGS_USER'
}

# spin_without_files MS: perf-files answers nothing for that long. A ring holds 0.7s.
spin_without_files()
{
	local spinner

	need_unwinder
	need_feature zstd
	depends_on_time 300
	spawn "$subject" cpu=0 raise=19 spin="$1" touch=spun raise=19
	spinner=$pid
	await grep -q '^State:.T' "/proc/$spinner/status"
	record -e cpu-clock/freq=249/u --call-graph auto -m 4M --snapshot-spill 32M -p "$spinner"
	kill -STOP "$(helper perf-files)"
	kill -CONT "$spinner"
	await test -e spun
	kill -CONT "$(helper perf-files)"
	snap
	ask info --json
	holds 'all(.losses[]; .expected)' ".held_ns > $1 * 0.9e6"
}

late_tables()
{
	spin_without_files 400
	stacks cpu-clock
	whole_share '^alpha ' 95
}

nice_is()
{
	[ "$(ps -L -o ni=,comm= -p "$recorder" | awk '$2 == "perf-writer" { print $1 }')" = "$1" ]
}

overload()
{
	need_root
	need_unwinder
	need_feature zstd
	[ "$(nice -n -40 nice 2>&1)" = -20 ] || skip "nice values cannot be lowered"
	as=(chrt -o 0)
	record -a --call-graph auto --snapshot-spill 32M --snapshot-exec 'nice >niceness; :'
	spawn nice -n 19 "$subject" thread=$((20 * (last_cpu + 1))) { spin=0 } spin=0
	await nice_is -20
	snap
	await test -s niceness
	is "$(<niceness)" = 0 "the command's nice value"
	kill "$pid"
	await nice_is "$(nice)"
}

one_of_each()
{
	need_unwinder
	need_tracepoints
	spawn "$subject" spin=0
	record "${service[@]}"
	has "$log" 'ready: .*expected to hold 300s'
	await has_held 5000
	snap
	ask info --json
	holds ".held_ns >= $listed * 1e6" '[.events[].event] | index("wait") and
		(index("tick") or index("long-wait") or index("wait-stack") | not)'
	stacks cpu-clock
	whole_share '^alpha ' 99
}

# Either there is enough to compare, or a ring has gone round, and there will be no more.
holds_its_most()
{
	has_held 2500 || ((listed < (SECONDS - $1 - 2) * 1000))
}

# listed_is_held OPTION...: twins and context switches go round far sooner than the rest.
listed_is_held()
{
	need_unwinder
	need_tracepoints
	record -a -g --snapshot-stalls "$@"
	spawn taskset -c 0 "$subjects/crowd" 200
	await test -e settled
	await holds_its_most "$SECONDS"
	snap
	list_held
	ask info --json
	holds ".held_ns / 1e6 | . > $listed / 1.5 and . < $listed * 1.5"
}

long_aftermath()
{
	need_tracepoints
	need_feature zstd
	depends_on_time 100
	record -m 256K --snapshot-spill 4M "${numbered[@]}" --snapshot-on "$mark" \
		--snapshot-after 1m -- "$subject" cpu=0 pace=4 count=1000 mark count=7000
	ends_with 0
	numbers perf.data
	is "$first-$last" = 1-8000 "what a ring of 3000 and the spill hold"
}

# stall_in_crowd FILTER THREADS: the rings have gone round many times before the snapshot.
stall_in_crowd()
{
	need_unwinder
	need_tracepoints
	use_wait_filter "$1"
	depends_on_time "$threshold"
	record "${service[@]}"
	STALL_MS=$stall spawn "$subjects/crowd" "$2"
	await test -e settled
	list_held
	await has_held $((listed + 4000))
	kill -USR1 "$pid"
	await test -e stalled
	list_held
	await has_held $((listed + 4000))
	snap
	kill "$pid"
	why --comm victim
	verdict_is running '.comm == "culprit"'
	says 'any(.chain[].stack[]?; test("hold_for_long"))'
	ask info --json
	holds 'any(.losses[]; .name == "repeated")' \
		'.events[] | select(.event == "wait") | .samples < 20000'
}

open_events()
{
	find "/proc/$recorder/fd" -lname '*perf_event*' | wc -l
}

events_are()
{
	test "$(open_events)" "$@"
}

# The switches' events are closed in a storm. Afterwards they record again, on every CPU.
switches_come_back()
{
	local before

	need_unwinder
	need_tracepoints
	use_wait_filter bpf
	record "${service[@]}"
	before=$(open_events)
	spawn taskset -c 0 perf bench sched pipe -T -l 2000000000
	await events_are -lt "$before"
	kill "$pid"
	await events_are = "$before"
	"$subject" rename=later cpu=0 switch=20 cpu="$last_cpu" switch=20
	snap
	script trace:comm,cpu,event,trace
	has "$out" 'later .*\[000\] .*sched_switch'
	has "$out" "later .*\[0*$last_cpu\] .*sched_waking"
	ask dump --since '1 min ago' -o history.data
}

# expects PATTERN OPTION...
expects()
{
	need_tracepoints
	once -a --snapshot-stalls "${@:2}" true
	has "$log" "$1"
}

sizes_and_times()
{
	need_feature zstd
	expects 'expected to hold 90s' --snapshot-spill '1.5 min'
	expects 'expected to hold [0-9.]+m?s' --snapshot-spill 5m
	has "$log" "'5m' is taken as 5MiB; for minutes"
	lacks "$log" 'hold 300s'
	expects 'expected to hold 300s' --snapshot-spill 5min --snapshot-memory 20%
	refused '90s, 5min or 64M' -S --snapshot-spill soon true
	refused 'is too large' -S --snapshot-memory 101% true
}

check old_stacks "the spill walks each stack by the file that was mapped then"
check "spin_without_files 1500" "no sample is lost while unwind tables do not come"
check late_tables "those that come late still give whole stacks"
check overload "in an overload the recorder gets ahead, but not what it starts, nor afterwards"
check one_of_each "the service has one clock and one sample of a wait, and all have whole stacks"
check_also listed_is_held "list says what a snapshot would hold"
check_also "listed_is_held --snapshot-spill 256K" "also once a spill is full"
check long_aftermath "an aftermath may be longer than the rings"
check_also "stall_in_crowd bpf 2000" "an old stall among thousands of idle threads is explained"
check_also "stall_in_crowd kernel 100" "also by the kernel's filter"
check_also switches_come_back "context switches are recorded again after a storm"
check sizes_and_times "a spill is given a time or a size, and memory a share"
finish

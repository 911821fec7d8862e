#!/bin/bash
# Flight recorder: a probe fires when its condition holds, and says where the thread was
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name.
# shellcheck disable=SC2317
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot_incident.sh
. "$(dirname "$0")/../lib/snapshot_incident.sh"

# build [OPTION...]
build()
{
	need_uprobes
	need jq
	[ "$(uname -m)" = x86_64 ] || skip "this is about x86-64"
	cc -O2 -pthread -o probed "$@" "$sources/probed.c"
}

# hits TRIGGER: how often it was hit, whether or not that gave a snapshot.
hits()
{
	perf snapshot list --json |
		jq --arg text "$1" '.[0].triggers[] | select(.trigger == $text) | .hits'
}

# start_paused ARGUMENT...: record a workload that ends with "pause 0", until it has got there.
start_paused()
{
	record -N -m 16K -e cpu-clock:u --snapshot-keep 100 "$@"
	await test -e paused
}

operand_forms()
{
	local name names=(global after pointee element displaced high sites) triggers=()

	build "$@"
	[ $# = 0 ] || names+=(absolute scaled)
	for name in "${names[@]}"; do
		triggers+=(--snapshot-on "./probed:%form:$name" --filter 'arg1 == -42 || arg1 > 99')
	done
	triggers+=(--snapshot-on ./probed:%form:sizes --filter 'arg1 < 0')
	start_paused "${triggers[@]}" -- ./probed forms 0 forms -42 forms 42 forms 100 pause 0
	is "$(hits ./probed:%form:sizes)" = 1 "hits where the sites' sizes differ"
	for name in "${names[@]}"; do
		is "$(hits "./probed:%form:$name")" = 2 "hits of $name"
	done
	stop
}

mixed_filters()
{
	local filter expected trigger=./probed:%form:element

	build
	while read -r expected filter; do
		rm -f paused
		start_paused --snapshot-on "$trigger" --filter "$filter" -- \
			./probed forms -42 forms 5 forms 6 pause 0
		is "$(hits "$trigger")" = "$expected" "hits with '$filter'"
		stop
	done <<-EOF
		1 comm == "probed" && (arg1 < 0 && arg2 == 7)
		0 arg1 < 0 && comm != "probed"
		2 !(arg1 & 1) || arg2 != 7
	EOF
	refused 'may only compare' -S --snapshot-on "$trigger" \
		--filter 'arg1 == 1 || comm == "x"' true
}

unreadable()
{
	local trigger=./probed:%form:second

	build
	refused 'arg1 in .* cannot be read' -S --snapshot-on "$trigger" --filter 'arg1 == 0' true
	refused 'arg3 .* cannot be recorded' -S --snapshot-on "$trigger/key=arg3/..$trigger>1s" true
	watch "$trigger..$trigger>10ms" -N -- ./probed forms 9 pause 0
	await_incident 'probed .* had not come to'
	script trace:trace "$file"
	has "$out" 'arg2=9'
	lacks "$out" 'arg[13]='
}

# has_probe_at FUNCTION LABEL
has_probe_at()
{
	local offset

	offset=$(objdump -dF probed | sed -n "s/^[0-9a-f]* <$2> (File Offset: 0x\(.*\)):/\1/p")
	has "$tracefs/uprobe_events" "_$recorder/$1_.*:0x0*$offset site=.* arg1="
}

cheap_entries()
{
	local name names=(tracked framed clobbers loads loops) triggers=()

	build
	need objdump
	depends_on_time $((threshold / 2))
	for name in "${names[@]}" leaf lends; do
		triggers+=(--snapshot-on "./probed:$name>${threshold}ms")
	done
	./probed entries 0 entries "$stall" >alone
	start_paused "${triggers[@]}" -- ./probed entries 0 entries "$stall" pause 0 >recorded
	await logged 'on trigger' ${#names[@]}
	has_probe_at tracked at_tracked
	has_probe_at framed at_framed
	has_probe_at leaf at_leaf
	for name in clobbers loads loops lends; do
		has_probe_at "$name" "$name"
	done
	touch go
	ends_with 0
	cmp alone recorded

	for name in "${names[@]}"; do
		is "$(fired "./probed:$name>${threshold}ms")" = 1 "snapshots of $name"
	done
	list_files
	for file in "${files[@]:0:${#names[@]}}"; do
		perf snapshot info "$file" >"$out"
		has "$out" "arg1=$(printf %#x "$stall") "
	done
}

# The kernel gives a process that mapping when it first steps an instruction.
no_step()
{
	build
	[ -d /sys/bus/event_source/devices/sched_wait ] || skip "it takes the patched kernel"
	start_paused --snapshot-on './probed:tracked>1h' --snapshot-on './probed:framed>1h' \
		--snapshot-on './probed:leaf>1h' -- ./probed cheap 0 pause 0
	is "$(hits './probed:leaf>1h')" = 1 "calls"
	lacks "/proc/$(pgrep -P "$recorder" -x probed)/maps" uprobes
	stop
}

# explained PATTERN: why says that of the first snapshot.
explained()
{
	list_files
	file=${files[0]}
	perf snapshot why "$file" >"$out"
	has "$out" "$1"
}

tail_call_ends()
{
	build
	watch "./probed:flushes>${threshold}ms" --snapshot-stalls -- ./probed flush "$stall" pause 0
	await_incident 'probed .* had been in flushes .*; that ended after'
	explained '^timer: '
	has "$out" ' usleep < flushes'
}

waits_in_step()
{
	build
	[ -e /proc/sys/vm/unprivileged_userfaultfd ] || skip "no userfaultfd"
	watch_once "./probed:increments>${threshold}ms" --snapshot-stalls -- ./probed page "$stall"
	explained '^fault: .* in increments < wait_for_page < '
	stack_has increments wait_for_page main
}

waits_in_trap()
{
	build
	need_cpus 2
	[ ! -d /sys/bus/event_source/devices/sched_wait ] || skip "this kernel's traps do not wait"
	watch_once './probed:leaf>10ms' --snapshot-stalls -- ./probed fork 16 >longest
	is "$(<longest)" -ge 10 "the longest call, in ms"
	explained "mmap_lock in a probe's trap, which forker"
	has "$out" 'leaf < call_during_fork'
}

# The loader would run the audit library's code, as root.
runs_no_code()
{
	build
	cc -shared -fPIC -o audit.so -x c - <<-EOF
		#include <fcntl.h>
		__attribute__((constructor)) void start(void) { creat("$PWD/ran", 0600); }
	EOF
	build -Wl,--audit="$PWD/audit.so"
	watch './probed:leaf>1h' -N -a
	stop
	[ ! -e ran ] || fail "the program's audit library has run"
}

# replaced_before HOW TARGET...
replaced_before()
{
	local target

	build
	mkdir old new
	mv probed old
	build -O1
	mv probed new
	case $1 in
	renamed | moved)	cp old/probed probed ;;
	linked)			ln -s old/probed probed ;;
	esac
	spawn ./probed pause 0 entries 0
	target=$pid
	await test -e paused
	[ "$1" != moved ] || mv probed{,.old}
	if [ "$1" = linked ]; then ln -sf new/probed probed; else mv new/probed probed; fi

	[ "$2" = -a ] || set -- "$1" "-p$target"
	watch ./probed:nap -N "$2"
	touch go
	await logged ', on trigger'
	lacks "$log" 'now watches|no process of'
}

not_run_by_target()
{
	build
	spawn sleep 1000
	set -- "$pid"
	watch ./probed:nap -N -p "$1"
	has "$log" "no process of $1 runs ./probed"
}

patterns()
{
	local filter expected

	need_tracepoints
	need jq
	cp "$subject" 9-lives-of-a-long-name
	cp "$subject" 9-lives
	while read -r expected filter; do
		record -a -N -m 16K -e cpu-clock:u --snapshot-on "$mark" --filter "$filter"
		./9-lives mark
		./9-lives-of-a-long-name mark
		is "$(hits "$mark")" = "$expected" "hits with '$filter'"
		stop
	done <<-EOF
		1 comm ~ "*lives"
		2 comm ~ '9-l*'
		1 comm ~ "9*" && comm ~ "!*ves"
		1 comm == "9-lives-of-a-long-name"
	EOF
	refused 'can never match' -S --snapshot-on "$mark" \
		--filter 'comm ~ "*lives-of-a-long-name"' true
}

without_lease()
{
	build
	chown 65534 probed
	as=(env -u PERF_SNAPSHOT_NO_LEASE setpriv --bounding-set=-lease)
	refused 'cannot take a lease on .*/probed' -S --snapshot-on ./probed:nap touch ran
	[ ! -e ran ] || fail "the workload ran"
	as+=(env PERF_SNAPSHOT_NO_LEASE=1)
	once -N -e cpu-clock:u --snapshot-on ./probed:leaf -- ./probed entries 0
	is "$(fired ./probed:leaf)" = 1 "snapshots"
}

killed_with_janitor()
{
	local janitor

	build
	record -a -N -e cpu-clock:u --snapshot-on './probed:nap>1h'
	janitor=$(pgrep -P "$recorder" -x perf-janitor)
	perf snapshot trigger clean
	kill -KILL "$janitor"
	await is_gone "$janitor"
	kill -KILL "$recorder"
	await is_gone "$recorder"
	has "$tracefs/uprobe_events" "_$recorder/nap_"
	await cleaned
}

# A helper that is still on its way out may have the recorder's lock.
cleaned()
{
	perf snapshot trigger clean && ! grep -q "_$recorder/" "$tracefs/uprobe_events"
}

check operand_forms "a filter sees a USDT argument in each form of operand"
check_also "operand_forms -no-pie -fno-pie" "also at fixed addresses"
check_also mixed_filters "one on an array's element may have other terms"
check unreadable "an argument that cannot be read is refused, or else is left out"
check cheap_entries "the entry's probe moves to a cheap instruction only within the same call"
check no_step "and then a call takes no single step"
check_also tail_call_ends "a slow call ends at a tail call that cannot be followed"
check waits_in_step "a thread that waits in the probed instruction has its own stack"
check_also waits_in_trap "a wait in the probe's trap counts, and why says for whom it was"
check "replaced_before renamed -p" "a target that runs a replaced file is probed"
check_also "replaced_before renamed -a" "also with -a"
check_also "replaced_before moved -p" "also if that was moved aside"
check_also "replaced_before linked -p" "or if a link now leads elsewhere"
check_also not_run_by_target "a target that does not run the file is reported"
check_also patterns "a filter on a name means what it says, or is refused"
check without_lease "a file that cannot be guarded against overwriting is refused"
check_also killed_with_janitor "the probes of a recorder killed with its helpers can be removed"
check runs_no_code "finding a program's libraries runs none of its code"
finish

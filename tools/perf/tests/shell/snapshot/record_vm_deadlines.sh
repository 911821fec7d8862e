#!/bin/bash
# Flight recorder: duration triggers that the kernel times
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot_incident.sh
. "$(dirname "$0")/../lib/snapshot_incident.sh"

# These never wait for the stall to be noticed, so emulation needs no longer one.
threshold=1000
stall=2000

# Let the first process run to its end, and only then the recorder, which has been stopped.
keeps_lead_up()
{
	touch go
	await is_gone "$(head -n 1 "$case_dir/pids")"
	kill -CONT "$recorder"
	await logged ', on trigger'
	incident '.*that ended after'
	numbers "$file"
	is "$last" = 4000 "the last event before the stall"
}

# while_stopped TRIGGER STEP...: the stall is over, its rings have wrapped and its process
# has gone, all before the recorder runs again.
while_stopped()
{
	need_tracepoints
	need jq
	trigger="$1>${threshold}ms"
	spawn "$subject" cpu=0 await=go "${before[@]}" count=4000 "${@:2}" count=20000
	record -m 128K "${target[@]:--p$pid}" "${numbered[@]}" --snapshot-on "$trigger" \
		--no-snapshot-after
	grep -q 'kernel capture' "$log" || skip "it takes a kernel with snapshot sets"
	kill -STOP "$recorder"
	keeps_lead_up
	is "$count" -ge 1024 "events"
}
before=()
target=()

# pair nap|spin
pair()
{
	while_stopped "$begin..$end" begin "$1=$stall" end
	stack_has "step_$1" main
	script trace:event,trace "$file"
	has "$out" "$begin: pid"
	lacks "$log" 'were lost'
}

by_key()
{
	target=(-a)
	while_stopped "$begin/key=pid/..$end" begin "nap=$stall" thread { end }
	has "$log" 'pid=0'
	stack_has step_nap main
}

# With so many calls before it, the recorder's own timing has lost track.
timed_function()
{
	need_uprobes
	before=("repeat=$1" { call=0 })
	while_stopped "$subject:probed_call" "call=$stall"
	stack_has probed_call main
	[ "$1" = 1 ] || has "$log" 'were lost'
}

# The new file's probes see every process. The first stall is of one that is not recorded.
stranger_after_deploy()
{
	need_uprobes
	need jq
	cp "$subject" server
	trigger="./server:probed_call>${threshold}ms"
	spawn sh -c "until [ -e go ]; do sleep 0.1; done
		     exec ./server cpu=0 count=4000 call=$stall count=20000"
	record -m 128K -p "$pid" "${numbered[@]}" --snapshot-on "$trigger" --no-snapshot-after
	grep -q 'kernel capture' "$log" || skip "it takes a kernel with snapshot sets"
	cp "$subject" next
	mv next server
	await logged 'now watches the new'
	kill -STOP "$recorder"
	./server "call=$stall"
	keeps_lead_up
}

starved()
{
	need_tracepoints
	need_cpus 2
	need jq
	trigger="runnable>${threshold}ms"
	record "$@" -m 128K "${numbered[@]}" --snapshot-on "$trigger" --filter 'comm == "alpha"' \
		--no-snapshot-after -- "$subject" cpu=1 await=go count=4000 touch=ready \
		repeat=300 { nap=10 } count=20000 touch=done pause
	grep -q 'kernel capture' "$log" || skip "it takes a kernel with snapshot sets"
	kill -STOP "$recorder"
	touch go
	await test -e ready
	hog 1
	await test -e "done"
	kill -CONT "$recorder"
	await_incident 'alpha .* for a CPU'
	numbers "$file"
	is "$last" = 4000 "the last event before the stall"
	stack_has step_nap
}

# hog CPU: for less time than the kernel lets a real-time task starve the others.
hog()
{
	chrt -f 1 taskset -c "$1" "$subjects/beta" spin=600
}

check "pair nap" "a stopped recorder keeps a stall's lead-up, its BEGIN and the sleeper's stack"
check "pair spin" "and the stack of a thread that runs"
check by_key "also by key, on the whole machine"
check "timed_function 1" "and of a function"
check "timed_function 30000" "even once the recorder has lost its calls"
threshold=300
check "starved -a" "and of a thread that waits for a CPU"
check starved "also if that is a workload's"
check stranger_after_deploy "a process that is not recorded does not use up the freeze"
finish

#!/bin/bash
# Flight recorder: each target, kind of event and sample option
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot.sh
. "$(dirname "$0")/../lib/snapshot.sh"

# spins ARGUMENT...: with those, a workload's samples resolve.
spins()
{
	once "$@" -- "$subject" cpu=0 spin=150
	script comm,ip,sym perf.data -G
	has "$out" 'alpha .* spin_alpha'
}

whole_cpus()
{
	need_root
	spins -e cpu-clock "$@"
}

# The task execs on one CPU, and is sampled on another.
one_cpu()
{
	need_root
	need_cpus 2
	once -e cpu-clock -C 1 -- taskset -c 0 "$subject" spin=50 cpu=1 spin=150
	script comm,cpu,ip,sym
	has "$out" 'alpha .*\[001\] .* spin_alpha'
	lacks "$out" '\[000\]'
}

attached()
{
	spawn "$subject" thread { touch=tid await=go spin=150 touch=spun pause } pause
	await test -e tid
	[ "$1" = -p ] || pid=$(cat tid)
	record -e cpu-clock "${@:2}" "$1" "$pid"
	touch go
	await test -e spun
	stop
	script comm,ip,sym
	has "$out" 'alpha .* spin_alpha'
}

cgroup()
{
	local root name=perf-test-snapshot.$$

	need_root
	root=$(awk '$3 == "cgroup" && /perf_event/ { print $2; exit }' /proc/mounts)
	root=${root:-$(awk '$3 == "cgroup2" { print $2; exit }' /proc/mounts)}
	mkdir "$root/$name" 2>/dev/null || skip "cannot make a cgroup"
	# shellcheck disable=SC2064
	trap "await rmdir '$root/$name'" EXIT
	once -a --all-cgroups -e cpu-clock -G "$name" -- sh -c \
		"'$subjects/beta' spin=50; echo \$\$ >'$root/$name/cgroup.procs'
		 '$subject' spin=150"
	script comm,ip,sym
	has "$out" 'alpha .* spin_alpha'
	lacks "$out" beta
	"$reader" report --stdio -s cgroup >profile
	has profile "/$name"
}

hardware()
{
	perf stat -e cycles:u true 2>&1 | matches '^ *[1-9].*cycles' || skip "no hardware counters"
	spins -e cycles:u
}

kprobe()
{
	need_root
	echo "p:snapshot_test/k$$ __$(uname -m | sed 's/86_//; s/aarch/arm/')_sys_getsid" \
		2>/dev/null >>"$tracefs/kprobe_events" || skip "no kprobes"
	trap 'echo "-:snapshot_test/k$$" >>$tracefs/kprobe_events' EXIT
	once -e "snapshot_test:k$$" -- "$subject" pairs=2
	script event
	is "$(wc -l <"$out")" = 2 "hits"
}

uprobe()
{
	need_root
	perf probe -q -x "$subject" "snapshot_test:u$$=probed_call" || skip "no uprobes"
	trap 'perf probe -q -d "snapshot_test:u$$"' EXIT
	once -e "snapshot_test:u$$" -- "$subject" repeat=3 { call=0 }
	script ip,sym
	is "$(grep -c probed_call "$out")" = 3 "hits"
}

breakpoint()
{
	local event

	event=mem:0x$(nm "$subject" | sed -n 's/ B watched$//p')/4:w:u
	perf stat -e "$event" true 2>&1 | matches '^ *0 .*mem:' || skip "no breakpoints"
	once -e "$event" -c 1 -- "$subject" repeat=3 { call=0 }
	script ip,sym
	is "$(grep -c probed_call "$out")" = 3 "hits"
}

group()
{
	spins -e '{cpu-clock,page-faults}:S' --per-thread
	"$reader" evlist -g >groups
	has groups '\{cpu-clock.*,page-faults'
}

switches()
{
	once -e cpu-clock --switch-events -- "$subject" repeat=3 { nap=1 }
	script comm,tid perf.data --show-switch-events
	is "$(grep -c 'alpha .*SWITCH OUT' "$out")" -ge 3 "switches"
}

call_graph()
{
	once -e cpu-clock:u --call-graph "$1" -- "$subject" spin=100
	script ip,sym perf.data --no-inline
	grep -A4 spin_alpha "$out" >callers
	has callers step_spin
}

# A perf that knows of deferring refuses it, and an older one records the whole chain.
deferred()
{
	if perf record -S -e cpu-clock:u --call-graph fp,defer -o tried true 2>refusal; then
		call_graph fp,defer
		perf evlist -v >attrs
		lacks attrs defer_callchain
	else
		has refusal 'cannot defer call graphs'
	fi
}

clock_times()
{
	local day

	day=$(date +%F)
	spins -e cpu-clock "$@"
	script tod,time
	has "$out" "^ *($day|$(date +%F)) "
	set -- "$(wc -l <"$out")"
	script time perf.data --time 90%-100%
	is "$(wc -l <"$out")" -gt 0 "samples in the last tenth"
	is "$(wc -l <"$out")" -lt "$1" "samples in the last tenth"
}

delayed()
{
	need_tracepoints
	record -D 300 "${numbered[@]}" -- "$subject" await=go count=3
	await logged 'Events enabled'
	touch go
	ends_with 0
	numbers perf.data
	is "$count" = 3 "events"
}

# What is mapped while the events are off must be known once they are on.
switched_on()
{
	record -D -1 -e page-faults:u -c 1 -d -- "$subject" fault touch=a await=go \
		exec="$subjects/beta" fault touch=b await=go2 fault=2
	await test -e a
	send enable
	send disable
	touch go
	await test -e b
	send enable
	touch go2
	ends_with 0
	script comm,addr,ip,sym
	is "$(awk '$2 == "7770000" { print $1, $NF }' "$out" | uniq -c | xargs)" = \
		"2 beta fault_beta" "faults"
}

not_itself()
{
	need_tracepoints
	record -a -e syscalls:sys_enter_write
	snap
	snap
	script pid
	lacks "$out" "^ *$recorder *$"
	has "$out" "^ *$BASHPID *$"
}

# PERF_OLD may name an older perf, such as a distribution's 6.1.
old_reader()
{
	need_tracepoints
	[ -n "${PERF_OLD:-}" ] || skip "PERF_OLD is not set"
	reader=$PERF_OLD
	once -a -g "$@" -e cpu-clock "${numbered[@]}" -- "$subject" count=50 spin=100
	numbers perf.data
	is "$count" = 50 "events"
	"$reader" report --stdio -s sym --no-children -g none >profile
	has profile spin_alpha
}

check spins "a workload, with the default event"
check "spins -e cpu-clock --per-thread" "--per-thread"
check_also "whole_cpus -a" "-a"
check_also one_cpu "-C"
check_also "attached -p" "-p"
check_also "attached -p --per-thread" "-p with --per-thread"
check "attached -t" "-t"
check_also cgroup "-G and --all-cgroups"
check hardware "a hardware event"
check kprobe "a kprobe"
check uprobe "a uprobe"
check_also breakpoint "a breakpoint"
check deferred "--call-graph fp,defer keeps user frames, or is refused"
check_also group "a group that its leader samples"
check switches "--switch-events"
check "call_graph fp" "-g"
check "call_graph dwarf" "--call-graph dwarf"
check_also clock_times "-F tod and --time in per cent can be used on a snapshot"
check_also "clock_times -k boottime" "also with -k"
check delayed "-D"
check switched_on "tasks are followed while --control has the events off"
check not_itself "with -a, the recorder's own system calls are left out"
check_also old_reader "an older perf reads a snapshot"
check_also "old_reader -z" "and a compressed one"
finish

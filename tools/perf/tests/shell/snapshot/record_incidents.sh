#!/bin/bash
# Flight recorder: waits, OOM kills and exits as triggers, and what the file says
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot_incident.sh
. "$(dirname "$0")/../lib/snapshot_incident.sh"

# aim TARGET COMMAND...: start that as $pid, under a recorder with the $trigger and that
# kind of target. It waits for the file "go" in its own way.
aim()
{
	local options=("${filter[@]}")

	case $1 in
	workload)
		watch "$trigger" "${options[@]}" -- "${@:2}"
		return ;;
	-G)
		make_cgroup perf_event
		spawn "${enter[@]}" "${@:2}"
		options+=(-a -G "${cgroup#"$cgroup_root"/}") ;;
	-p)
		spawn "${@:2}"
		options+=(-p "$pid") ;;
	-a)
		spawn "${@:2}"
		options+=(-a) ;;
	esac
	await test -e up
	watch "$trigger" "${options[@]}"
}

filter=()

# The outsider is not recorded, or is not let through by the filter.
blocked()
{
	build_points
	cp points outsider
	trigger="blocked>${threshold}ms"
	[ "$1" != -a ] || filter=(--filter 'comm == "points"')
	aim "$1" ./points touch up await start block 5 nap "$stall" touch idle await go \
		block $((2 * stall)) await never
	touch start
	./outsider block "$stall"
	await test -e idle
	quiet
	is "$(status '.longest_ns >= 5e6')" = true "the longest"
	touch go
	await_incident "points .tid [0-9]+. had been in uninterruptible sleep for"
	stack_has '(kernel_clone|wait_for)' '_*vfork'
}

# hog MS: keep all else off the last CPU.
last_cpu=$(($(nproc) - 1))
hog()
{
	chrt -f 2 "$subject" cpu="$last_cpu" spin="$1"
}

# The victim is a thread of a child, and is waiting when woken, or has been preempted.
runnable()
{
	need_tracepoints
	need jq
	need_cpus 2
	chrt -f 2 true || skip "no real-time priority"
	trigger="runnable>${threshold}ms"
	[ "$1" != -a ] || filter=(--filter 'comm ~ "alph*"')
	aim "$1" "$subject" cpu=0 touch=up await=go fork \
		{ thread { cpu="$last_cpu" touch=victim repeat=0 { "$2" } } pause }
	cp "$subject" hog
	subject=./hog
	spawn "$subjects/beta" cpu="$last_cpu" repeat=0 { nap=1 }
	hog "$stall"
	quiet

	touch go
	await test -e victim
	hog "$stall"
	await_incident "alpha .tid $(cat victim). had been waiting for a CPU for"
	stack_has "step_${2%=*}" run_thread
}

# throttled THRESHOLD_MS: with 10 ms in each 500.
throttled()
{
	need_tracepoints
	need jq
	make_cgroup cpu
	set_quota 1000 500
	watch "throttled>${1}ms" -- \
		"${enter[@]}" "$subject" cpu="$last_cpu" touch=up repeat=0 { spin=9 }
	await test -e up

	# Waiting for another reason is not being throttled.
	hog 400 || true
	quiet
	set_quota 10 500
	await logged ', on trigger'
	set_quota 1000 500
	stop
	head -n 2 "$log" >first
	log=first
	incident "alpha .* had been held back for .* by the CPU quota of .*/${cgroup##*/}"
	is "$(perf snapshot info --json "$file" | jq ".incident.lasted_ns >= $1e6")" = true "lasted"
}

oom()
{
	local limited

	need_tracepoints
	need jq
	limit_memory 64M
	limited=("${enter[@]}")
	trigger=oom
	[ "$1" != -a ] || filter=(--filter 'pid != 1')
	aim "$1" sh -c 'touch up; until [ -e go ]; do sleep 0.02; done; "$@"; exec sleep 1h' - \
		"${limited[@]}" "$subject" eat=16 touch=victim eat=256
	if [ "$1" != -a ]; then
		"${limited[@]}" "$subject" eat=256 2>/dev/null || true
		is "$(status .hits)" = 0 "hits for a victim that is not recorded"
	fi
	touch go
	await test -e victim
	await_incident "alpha .tid $(cat victim). was chosen by the OOM killer"
	lacks "$log" suppressed
	stack_has out_of_memory step_eat main
}

# The task that finds no memory is not recorded, and its victim is asleep.
oom_by_another()
{
	need_tracepoints
	need jq
	limit_memory 128M
	spawn "${enter[@]}" "$subject" eat=100 touch=up pause
	await test -e up
	watch oom -p "$pid"
	# It may be the next victim, if the first is slow to give its memory back.
	"${enter[@]}" "$subjects/beta" eat=50 || true
	ends_with 0
	incident "alpha .tid $(cat up). was chosen by the OOM killer"
	count_is 1
}

exits()
{
	need_tracepoints
	need jq
	trigger="exit"
	[ "$1" != -a ] || filter=(--filter 'comm == "alpha"')
	aim "$1" "$subject" touch=up await=start fork { exit=0 } fork { exit=256 } \
		touch=idle await=go fork { touch=victim exit=3 } pause
	touch start
	await test -e idle
	"$subjects/beta" exit=1 || true
	is "$(status .hits)" = 0 "hits without a failure"
	touch go
	await test -e victim
	await_incident "alpha .tid $(cat victim). exited with status 3"
	is "$(perf snapshot info --json "$file" | jq .incident.status)" = 3 "the status"
	stack_has step_exit main
}

# As systemd does at a restart, the cgroup is removed and made anew.
restarted()
{
	need_tracepoints
	need jq
	make_cgroup perf_event
	watch "$1" -a -G "${cgroup#"$cgroup_root"/}"
	rmdir "$cgroup"
	mkdir "$cgroup"
	await logged 'now records the new cgroup'
	"$subjects/beta" spin=100 begin "nap=$stall" end exit=1 || true
	"${enter[@]}" "$subject" spin=100 begin "nap=$stall" end exit=1 || true
	await_incident alpha
	script comm,event "$file"
	has "$out" 'alpha .*cpu-clock'
	lacks "$out" beta
}

# To the recorder, all threads outside its pid namespace have the number 0.
outside_namespace()
{
	need_tracepoints
	need_root
	as=(unshare -pf --kill-child --mount-proc)
	watch "$begin..$end>${threshold}ms" -a -- sh -c 'until [ -e go ]; do sleep 0.02; done'
	"$subject" begin "nap=$stall" end
	touch go
	await is_gone "$recorder"
	lacks "$log" 'on trigger'
}

# The end of a workload takes a snapshot anyway.
one_snapshot_for_the_end()
{
	need_tracepoints
	need jq
	watch_once exit -- "$subject" exit=3
	count_is 1
	rm perf.data*
	watch_once crash -- "$subject" segv
	incident 'alpha .* crashed with signal 11 .Segmentation fault.'
	stack_has step_segv main
	count_is 1
}

# call STEP WORK OPTION...: a slow call, in a program that is built with those.
call()
{
	build_points "${@:3}"
	watch "./points:request/string=arg2/>${threshold}ms" -- \
		./points "$1" 20 "$1" 1 touch idle await go "$1" $((3 * stall)) await never
	await test -e idle
	is "$(status '[.hits, .longest_ns >= 2e7, .longest_ns < .threshold_ns] | join(" ")')" = \
		'2 true true' "the hits and the longest"
	perf snapshot list >"$out"
	has "$out" '^ +on ./points:request.*: 2 hits, the longest [0-9.]+m?s, 0 snapshots$'

	touch go
	await_incident "points .tid [0-9]+. had been in request for [0-9.]+ m?s"
	has "$out" "^Begin: +arg1=$(printf %#x $((3 * stall))) arg2=\"(asleep|busy)\""
	stack_has "$2" request main
	script event,ip,sym "$file"
	has "$out" victim-stack
	has "$out" " $2\$"
}

# A stack from after the call would blame something else.
stack_too_late()
{
	build_points
	watch "./points:request>${threshold}ms" -- \
		./points await go sleeps "$stall" touch idle await never
	kill -STOP "$recorder"
	touch go
	await test -e idle
	kill -CONT "$recorder"
	await_incident 'points .* had been in request for .*; that ended after'
	has "$out" '^Stack of tid [0-9]+: not seen'
}

bad_triggers()
{
	need_tracepoints
	refused "the time is missing" -S --snapshot-on runnable touch ran
	refused "takes no time" -S --snapshot-on 'oom>1s' touch ran
	refused "one of runnable>TIME" -S --snapshot-on 'runable>1s' touch ran
	refused "does not take .*nosuch" \
		-S --snapshot-on 'blocked>1s' --filter 'nosuch == 1' touch ran
	as=(unshare -pf --mount-proc)
	refused "needs the host's pids" -S --snapshot-on 'blocked>1s' touch ran
	[ ! -e ran ] || fail "the workload was started"
}

# A container has a cgroup namespace, and a mount that shows no more than that.
in_cgroup_namespace()
{
	local type=cgroup2 flags=rw

	need_tracepoints
	make_cgroup cpu
	[ ! -e "$cgroup/cpu.cfs_quota_us" ] || type=cgroup flags=cpu
	[[ $(realpath "$cgroup_root") != *cpuacct* ]] || flags=cpu,cpuacct
	as=("${enter[@]}" unshare -Cm sh -c "umount -l $cgroup_root &&
		mount -t $type -o $flags none $cgroup_root && exec \"\$@\"" -)
	watch_once 'throttled>1s' true
	has "$log" "only the CPU quotas in perf's own cgroup namespace.*--cgroupns=host"
	once -a --snapshot-stalls true
	has "$log" "snapshot-stalls: only the CPU quotas in perf's own cgroup namespace"
}

check "restarted exit" "-G follows a cgroup that is made anew"
check_also "restarted $begin..$end>${threshold}ms" "also with a duration trigger"
check outside_namespace "threads outside the pid namespace are not taken for one"
for target in workload -p -G -a; do
	check "blocked $target" "blocked fires for a recorded thread only, with $target"
	check "oom $target" "and oom"
	check "exits $target" "and exit"
done
check "runnable workload nap=1" "runnable fires for a thread that is woken"
check_also "runnable -p spin=1" "and for one that is preempted"
check_also "runnable -G nap=1" "in a cgroup"
check_also "runnable -a spin=1" "and by its name"
check "throttled 200" "throttled fires for a quota, and for no other wait"
check_also "throttled 1200" "and adds up the periods for a long threshold"
check oom_by_another "oom fires for a victim whose memory another task wanted"
check one_snapshot_for_the_end "a workload that fails gives one snapshot, with its stack"
check "call sleeps wait_for_disk" "the file has the BEGIN, and the stack of a victim that sleeps"
check_also "call sleeps wait_for_disk -O0" "also if that has frame pointers"
check_also "call computes compute" "and of one that runs"
check stack_too_late "a stack from after the incident is left out"
check bad_triggers "a bad trigger is refused before the workload starts"
check_also in_cgroup_namespace "in a cgroup namespace, the cause and the remedy are named"
finish

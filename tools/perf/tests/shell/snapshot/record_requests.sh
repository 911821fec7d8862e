#!/bin/bash
# Flight recorder: requests, the end of a run, and the files that are kept
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot.sh
. "$(dirname "$0")/../lib/snapshot.sh"

clock=(-e cpu-clock)

blocks_usr2()
{
	local key value

	while read -r key value; do
		[ "$key" != SigBlk: ] || return $((!(16#$value >> 11 & 1)))
	done <"/proc/$recorder/status"
}

# As early as any program could take it, and then at each stage of the start.
early()
{
	local delay

	for delay in 0 0.01 0.05 0.2 0.5; do
		launch "${clock[@]}" -o "$delay" -- "$subject" pause
		await blocks_usr2
		nap "$delay"
		kill -USR2 "$recorder"
		await logged 'on signal'
		stop
		count_is 1 "$delay"
	done
}

burst()
{
	record "${clock[@]}" --snapshot-keep 99 -- "$subject" pause
	for _ in {1..50}; do
		kill -USR2 "$recorder"
	done
	await logged 'on signal'
	stop
	list_files
	is ${#files[@]} -le 3 "snapshots"
}

pipelined()
{
	record "${clock[@]}" -- "$subject" pause
	printf 'snapshot\n%.0s' {1..20} >&"$control"
	for _ in {1..20}; do
		read -r -t 120 -u "$ack" reply
		is "$reply" = ack "the answer"
		[ -s perf.data ] || fail "acknowledged before there was a file"
	done
	send ping
	send stop
	ends_with 0
}

queued_at_stop()
{
	record "${clock[@]}" -- "$subject" pause
	snap
	kill -STOP "$recorder"
	printf 'ping\nping\nsnapshot\n' >&"$control"
	kill -TERM "$recorder"
	kill -CONT "$recorder"
	ends_with 0
	count_is 2
}

# ending STATUS DETAIL ARGUMENT...
ending()
{
	rm -f perf.data*
	launch "${clock[@]}" -- "${@:3}"
	ends_with "$1"
	count_is 1
	has "$log" "on exit$2,"
	script comm
}

workload_ends()
{
	ulimit -c 0
	ending 0 "" true
	ending 137 " of the workload, by signal 9" "$subject" raise=9
	ending 139 " of the workload, with status 139" sh -c "'$subject' segv; exit \$?"
	ending 1 " of the workload, with status 1" "$subject" handle=11 segv
}

# after_one COUNT STATUS [OPTION...]: a snapshot has been taken, then the workload ends.
after_one()
{
	record "${clock[@]}" "${@:3}" -- "$subject" await=go exit="$2"
	snap
	touch go
	ends_with "$2"
	count_is "$1"
}

attached_dies()
{
	spawn "$subject" pause
	set -- "$pid" "$1"
	record "${clock[@]}" "$2" "$1"
	snap
	kill "$1"
	ends_with 0
	count_is 2
	has "$log" "on exit of $1,"
}

stopped()
{
	# The tests themselves may run under nohup, which the recorder would honour.
	as=(env --default-signal=HUP)
	record "${clock[@]}" -- "$subject" touch=pid pause
	await test -e pid
	kill -USR2 "$recorder"
	kill "-$1" "$recorder"
	ends_with 0
	count_is 1
	has "$log" 'on signal'
	is_gone "$(cat pid)" || fail "the workload was left running"
}

names()
{
	echo earlier >perf.data
	echo bystander >perf.data.1999010100000000
	record "${clock[@]}" --snapshot-keep 3 -- "$subject" pause
	is "$(cat perf.data.old)" = earlier "the file of an earlier run"
	for _ in 1 2 3 4 5; do
		snap
	done
	count_is 3
	is "${files[*]}" = "$(sed -n 's/.*snapshot \([^:]*\):.*/\1/p' "$log" | sed -n '1p;4,5p' |
		xargs)" "the first and the last two"
	[ perf.data -ef "${files[2]}" ] || fail "perf.data is not the newest"
	[ -f perf.data.1999010100000000 ] || fail "a file of another run was pruned"
}

keep_bytes()
{
	record "${clock[@]}" --snapshot-keep 1k -- "$subject" pause
	snap
	snap
	count_is 1
	[ perf.data -ef "${files[0]}" ] || fail "the newest was pruned"
}

piped()
{
	perf record -S "${clock[@]}" -- "$subject" spin=50 2>"$log" | cat >stdout
	[ ! -s stdout ] || fail "it wrote to the pipe"
	script comm
	has "$out" alpha
}

idle_is_free()
{
	local memory fds before

	record -N "${clock[@]}" -- "$subject" fork=200 { } touch=some await=go fork=2000 { } \
		touch=many pause
	await test -e some
	send ping
	usage
	before=$memory
	touch go
	await test -e many
	send ping
	usage
	sanitized || is "$memory" -le $((before * 11 / 10)) "KiB after ten times the forks"
	shopt -s dotglob
	is "$(echo *)" = "go many some" "files"
}

many_snapshots()
{
	local memory fds before

	record -N -m 16K "${clock[@]}" --snapshot-keep 2 -- "$subject" pause
	for _ in {1..20}; do
		snap
	done
	send ping
	usage
	before=("$memory" "$fds")
	for ((i = 0; i < ${SNAPSHOT_MANY:-200}; i++)); do
		snap
	done
	send ping
	usage
	sanitized || is "$memory" -le $((before[0] * 21 / 20)) "KiB"
	is "$fds" -le $((before[1] + 1)) "descriptors"
	count_is 2
}

# shellcheck disable=SC2016
hook()
{
	local name='a b;$(touch hacked)'

	cat >hook <<-'EOF'
		#!/bin/sh
		mkdir running || touch overlapped
		echo "$1" >>started
		until [ -e go ]; do sleep 0.05; done
		[ -s "$2" ] && echo "$2" >>got
		rmdir running
	EOF
	chmod +x hook
	record "${clock[@]}" -N -o "$name" --snapshot-keep 1 --snapshot-exec './hook word' -- \
		"$subject" pause
	snap
	await test -e started
	snap
	count_is 2 "$name"
	touch go
	stop
	is "$(cat got)" = "$(printf '%s\n' "${files[@]}")" "the paths that it got"
	count_is 1 "$name"
	if [ -e hacked ] || [ -e overlapped ]; then
		fail "$(ls)"
	fi
}

hook_timeout()
{
	once "${clock[@]}" -N --snapshot-exec "'$subject' touch=pid pause #" \
		--snapshot-exec-timeout 2s -- true
	has "$log" 'ended after 2s'
	await is_gone "$(cat pid)"
}

check early "a SIGUSR2 during start-up is served"
check burst "a burst of signals is merged"
check pipelined "each snapshot over --control is acknowledged once there is a file"
check queued_at_stop "a command that is queued when the recorder is stopped is served"
check_also workload_ends "each end of a workload gives one snapshot, and its status"
check "after_one 1 0" "a workload that succeeds adds no snapshot to one that was asked for"
check "after_one 2 3" "one that fails does"
check_also "after_one 2 0 -Se" "so does any with -Se"
check "attached_dies -p" "the death of a -p target gives a last snapshot"
check_also "attached_dies -t" "so does that of a -t target"
check "stopped INT" "SIGUSR2 and then Ctrl-C give exactly one snapshot"
check "stopped TERM" "SIGTERM is a clean stop too"
check "stopped HUP" "so is SIGHUP"
check names "perf.data is the newest, and pruning spares the first and those of other runs"
check keep_bytes "a limit in bytes never removes the newest"
check piped "a pipe on standard output does not change where snapshots go"
check idle_is_free "a fork storm takes no disk and no more memory"
check many_snapshots "memory and descriptors stay flat over many snapshots"
check hook "--snapshot-exec gets each path as it is, in turn, and its file is not pruned"
check_also hook_timeout "--snapshot-exec is ended when its time is up"
finish

#!/bin/bash
# Flight recorder: it answers and ends, whatever hangs
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot.sh
. "$(dirname "$0")/../lib/snapshot.sh"
# shellcheck source=../lib/snapshot_sick.sh
. "$(dirname "$0")/../lib/snapshot_sick.sh"

# A program on the file system at "sick" and one elsewhere, both older than the recorder.
start_both()
{
	spawn sick/beta repeat=0 { fault nap=20 }
	cp "$subject" local
	spawn ./local touch=up repeat=0 { fault nap=20 }
	await test -e up
}

is_saved()
{
	[ -n "$(find "$HOME/.debug" -path "*/$1/*" -name elf 2>/dev/null)" ]
}

# fuse_hangs before | after: the recorder has started.
fuse_hangs()
{
	mount_fuse sick
	cp "$subjects/beta" sick.real
	start_both
	[ "$1" = after ] || kill -STOP "$fuse"
	record -a "${faults[@]}"
	[ "$1" = before ] || await holds_some '*/sick/beta*'
	kill -STOP "$fuse"

	send ping
	nap 0.1
	snap
	await is_saved local
	kill -TERM "$recorder"
	ends_with 0
	kill -CONT "$fuse"
	rm local
	resolved perf.data
	has got '^local fault_alpha$'
	lacks got 'local fault_beta|beta fault_alpha'
}

# Letting go of a deleted file writes to its file system, and so does saving to the cache.
frozen_binaries()
{
	mount_ext4 sick
	cp "$subjects/beta" sick
	start_both
	echo -e "[buildid]\ndir = $PWD/sick/cache" >"$HOME/.perfconfig"
	record -a "${faults[@]}"
	await holds_some '*/sick/beta*'
	rm sick/beta
	kill "$(sed -n 1p "$case_dir/pids")"
	fsfreeze -f sick
	snap
	snap
	kill -TERM "$recorder"
	ends_with 0
	has "$log" 'perf-files goes on saving'
}

frozen_output()
{
	mount_ext4 sick
	record -N -e cpu-clock -o sick/perf.data -- "$subject" pause
	fsfreeze -f sick
	! perf snapshot dump 2>"$out" || fail "a snapshot was written to a frozen file system"
	has "$out" 'file system of sick/perf.data does not answer'
	perf snapshot list >"$out"
	has "$out" cpu-clock
	fsfreeze -u sick
	await logged 'on dump'
	stop
}

unread_stderr()
{
	local pipe line

	mkfifo pipe
	exec {pipe}<>pipe
	spawn perf record -S -N --control "fd:$control,$ack" -e cpu-clock -- "$subject" pause 2>pipe
	recorder=$pid
	read -r -u "$pipe" line
	dd if=/dev/zero of=pipe oflag=nonblock bs=1 2>/dev/null || true
	for _ in 1 2 3; do
		snap
	done
	count_is 3
	kill -TERM "$recorder"
	ends_with 0
}

stop_with_hooks()
{
	record -N -e cpu-clock --snapshot-exec "$subject touch=hook pause" -- "$subject" pause
	snap
	snap
	await test -e hook
	kill -TERM "$recorder"
	await logged 'waiting for --snapshot-exec; signal again'
	kill -TERM "$recorder"
	ends_with 0
	has "$log" 'has not finished 2 of the snapshots'
	await is_gone "$(<hook)"
	lacks "$log" 'snapshot-exec: failed'
}

# One grace period each, in turn, would take a minute.
resize_threads()
{
	need_tracepoints
	spawn "$subject" thread=2500 { pause } touch=up await=go pace=5 count=0
	await test -e up
	record -N "${numbered[@]}" -m 8M -p "$pid"
	touch go
	perf snapshot resize --timeout 20s 16M
	stop
	numbers perf.data
	is "$first" = 1 "the first event"
}

only_capture_is_realtime()
{
	need_tracepoints
	need chrt
	chrt -f 1 true || skip "no real-time priority"
	record -r 1 -z -e cpu-clock --snapshot-on "$mark" -- "$subject" pause
	ps -L -o cls=,comm= -p "$recorder,$(helper perf-files)" |
		awk '$1 == "FF" { print $2 }' >fifo
	is "$(sort fifo | xargs)" = "perf perf-trigger perf-visit" "real-time threads"
	stop
}

probes()
{
	grep -c "$1" "$tracefs/uprobe_events" || true
}

# kill_all_in_namespace OPTION...: the janitor dies with its pid namespace.
kill_all_in_namespace()
{
	as=(unshare -pf --kill-child --mount-proc)
	record -N -e cpu-clock "$@"
	as=()
	set -- "$(helper perf)"
	namespace=$(printf %x "$(stat -Lc %i "/proc/$1/ns/pid")")

	# The others die a little after the first, which could be time enough for the janitor.
	pgrep -P "$1" | xargs -r kill -STOP
	kill -9 "$1"
	await is_gone "$recorder"
}

busy_outside()
{
	need_root
	unshare -pf --mount-proc true || skip "no pid namespaces"
	spawn "$subject" repeat=0 { fork { exit=0 } }
	timeout -s KILL "${SNAPSHOT_PATIENCE:-120}" unshare -pf --mount-proc --kill-child \
		perf record -S -N -a -e cpu-clock -- "$subject" spin=50
	script comm
	has "$out" alpha
}

probe_goes_with_descriptor()
{
	need_uprobes
	kill_all_in_namespace -a --snapshot-on "$subject:probed_call"
	is "$(probes "snapshot_$namespace")" = 0 "probes that are left"

	record -N -a -e cpu-clock --snapshot-on "$subject:probed_call"
	"$subject" call=0
	await logged 'on trigger'
	stop
	script event
	has "$out" probed_call
}

probe_is_swept()
{
	need_uprobes
	kill_all_in_namespace --snapshot-on "$subject:probed_call>1s" -- "$subject" pause
	is "$(probes "snapshot_$namespace")" -gt 0 "probes of the recorder that was killed"
	once -N -e cpu-clock --snapshot-on "$subject:probed_call>1s" true
	is "$(probes "snapshot_$namespace")" = 0 "probes that are left"
}

check "fuse_hangs before" "a hung FUSE mount under a program keeps no snapshot or SIGTERM waiting"
check_also "fuse_hangs after" "nor does one that hangs once the program is held"
check_also frozen_binaries "nor does a frozen file system under a program and the cache"
check frozen_output "one under the snapshots is named in the answer, and costs no snapshot"
check_also unread_stderr "standard error that nobody reads holds nothing up"
check stop_with_hooks "a stop says that it waits for --snapshot-exec, and a second ends that"
check_also resize_threads "the rings of 2500 threads are resized in seconds, and lose nothing"
check only_capture_is_realtime "-r makes only the capturing threads real-time"
check busy_outside "in a pid namespace, processes that start outside do not hold it up"
check probe_goes_with_descriptor "with -a, a probe goes even if the whole namespace is killed"
check probe_is_swept "another is removed by the next recorder, in any namespace"
finish

#!/bin/bash
# perf snapshot: peek
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and jq and perl have variables of their own.
# shellcheck disable=SC2317,SC2016
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot.sh
. "$(dirname "$0")/../lib/snapshot.sh"

# shellcheck source=../lib/snapshot_command.sh
. "$tests_dir/lib/snapshot_command.sh"

need_fdinfo()
{
	grep -qs '^perf_attr' "/proc/$1/fdinfo/"* || skip "the kernel lacks CONFIG_PERF_SNAPSHOT"
}

# The rings wrap while they are copied, and the recorder does not run at all.
stopped_recorder()
{
	need_tracepoints
	record -N -m 64K --no-bpf-event "${numbered[@]}" -e page-faults/period=1/u -- \
		"$subject" cpu=0 count=2000 touch=wrapped pace=2 count=0
	need_fdinfo "$recorder"
	await test -e wrapped
	kill -STOP "$recorder"
	ask peek "$recorder" -o peeked
	has "$case_dir/err" 'Task state comes from /proc as it is now'
	has "/proc/$recorder/status" '^State:.T'
	kill -9 "$(cat wrapped)"
	numbers peeked
	is "$first" -gt 1 "the first number"
	is "$count" -ge 100 "events"
	ask info --json peeked
	has "$out" '"cause": "peek"'
}

# One event on one thread: its samples have neither an id nor a time.
plain_overwrite()
{
	need_root
	spawn "$reader" record -q -N -B --no-bpf-event --synth=no --overwrite --per-thread \
		-e page-faults/period=1/u -o theirs -- "$subject" fault=40 touch=faulted pause
	recorder=$pid
	await test -e faulted
	cat faulted >>"$case_dir/pids"
	need_fdinfo "$recorder"
	ask peek "$recorder"
	script comm,ip,sym "$(cat "$out")"
	is "$(grep -c 'alpha .* fault_alpha' "$out")" = 40 "faults in the peek"
	address=$(awk '$3 == "fault_alpha" { print $2; exit }' "$out")

	kill "$(cat faulted)"
	await is_gone "$recorder"
	script ip theirs
	is "$(grep -c "$address" "$out")" = 40 "faults in its own file"
}

# A program that is not perf, with a ring for each of two events that are laid out differently.
own_layouts()
{
	need perl
	[ "$(uname -m)" = x86_64 ] || skip "it has x86-64's system call numbers"
	spawn perl -e 'for ([2, 3], [5, 7]) {
			$attr = pack "LLQ5x80", 1, 128, $$_[0], 1, $$_[1], 0, 1 << 27 | 1 << 5;
			$fd = syscall 298, $attr, 0, -1, -1, 0;
			$fd >= 0 && syscall(9, 0, 9 * 4096, 1, 1, $fd, 0) != -1 or die $!;
		}
		$size = 400000; $_ = "x" x $size; mkdir "ready"; sleep'
	await test -d ready
	need_fdinfo "$pid"
	ask peek "$pid" -o peeked
	script comm,event peeked
	is "$(grep -c 'perl .*page-faults' "$out")" -ge 90 "page faults"
	is "$(grep -c 'perl .*minor-faults' "$out")" -ge 90 "minor faults"
}

# The recorder's rings have copies of stacks, which only its own snapshots leave out.
no_stack_copies()
{
	need_root
	need cc
	need_feature dwarf
	cc -O2 -pthread -o frames "$tests_dir/snapshot/frames.c"
	touch hold
	record -N -e page-faults:u -c 1 --call-graph auto -- ./frames buffer=256
	need_fdinfo "$recorder"
	await test -e up
	ask peek "$recorder" -o peeked
	script comm,event peeked -G
	has "$out" 'frames .*page-faults'
	! grep -ac IVTIIVTI peeked || fail "the stack is in the file"
}

check no_stack_copies "peek leaves out the stacks that a recorder has copied to unwind"
check stopped_recorder "peek copies a stopped recorder's live rings, in whole records"
check plain_overwrite "peek reads perf record --overwrite, which keeps its own data"
check own_layouts "events without ids, and with layouts that differ, go into one file"
finish

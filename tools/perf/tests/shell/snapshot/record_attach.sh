#!/bin/bash
# Flight recorder: attaching to processes whose threads come and go
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot.sh
. "$(dirname "$0")/../lib/snapshot.sh"

# More events and triggers take longer to open, and each has a list of threads.
churn()
{
	local target

	need_tracepoints
	spawn "$subject" touch=going repeat=0 { thread { nap=20 count=1 } nap=1 }
	target=$pid
	await test -e going
	for _ in 1 2 3; do
		record -N -p "$target" -e '{cpu-clock,page-faults}' "${numbered[@]}" "$@"
		await has_new_threads
		stop
		lacks "$log" 'WARNING|while perf attached'
	done
}

has_new_threads()
{
	snap
	script trace:tid,trace
	is "$(grep offset "$out" | awk '{ print $1 }' | sort | uniq -d | wc -l)" = 0 \
		"threads that were recorded twice"
	[ "$(grep -c offset "$out")" -gt 50 ]
}

# Each thread that is born during the attach is either recorded, or owned up to.
growing()
{
	local target missed

	need_tracepoints
	spawn "$subject" repeat=20 { thread { await=go count=1 } } touch=going \
		repeat=100 { thread { await=go count=1 } nap=5 } touch=grown pause
	target=$pid
	await test -e going
	record -N -p "$target" "${numbered[@]}"
	await test -e grown
	touch go
	await has_one_thread "$target"
	stop
	script trace:trace
	missed=$(sed -n 's/^-p: \([0-9]*\) thread.*/\1/p' "$log")
	is "$(grep -c offset "$out")" -ge $((120 - ${missed:-0})) "threads that were recorded"
	is "$(grep -c offset "$out")" -le 120 "threads that were recorded"
}

has_one_thread()
{
	set -- "/proc/$1/task/"*
	[ $# = 1 ]
}

# Its program is deleted too, so that only the thread that is left leads to it.
main_thread_gone()
{
	local target

	need_root
	cp "$subject" program
	spawn ./program thread { await=go fault=5 touch=done pause } leave
	target=$pid
	await is_gone "$target"
	rm program
	[ "$1" = -a ] || set -- "$@" "$target"
	record -e page-faults/period=1/u "$@"
	touch go
	await test -e "done"
	stop
	kill -9 "$target"
	script ip,sym
	is "$(grep -c fault_alpha "$out")" = 5 "samples that resolve"
}

# The parent never reaps it.
zombie()
{
	spawn "$subject" background { touch=child } pause
	await test -e child
	await is_gone "$(cat child)"
	refused 'target exited before' -S -e cpu-clock -p "$(cat child)"
	refused 'target exited before' -S -e cpu-clock -t "$(cat child)"
	[ ! -e perf.data ] || fail "a file was written"
}

check churn "-p attaches while threads come and go, and records the new ones once"
check_also "churn --snapshot-on crash --snapshot-on $begin..$end>1s" "also with triggers"
check growing "threads that are born meanwhile are recorded, or perf says how many may not be"
check "main_thread_gone -p" "-p attaches once the main thread has left, and resolves the others"
check_also "main_thread_gone -a" "-a resolves them too"
check zombie "a target that has exited is refused, in words"
finish

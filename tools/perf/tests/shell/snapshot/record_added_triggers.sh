#!/bin/bash
# Flight recorder: perf snapshot trigger changes the triggers of a running recorder
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot_stack.sh
. "$(dirname "$0")/../lib/snapshot_stack.sh"

triggers_are()
{
	ask list --json
	holds "[.[0].triggers[] | .trigger + \" \" + (.filter // \"\")] == $1"
}

probes()
{
	grep -cE "_($recorder|${watcher:-none})/" "$tracefs/uprobe_events" || true
}

no_probes()
{
	[ "$(probes)" = 0 ]
}

# added_event OPTION...: what was recorded before the trigger was added is in its snapshot.
added_event()
{
	need_tracepoints
	record "${numbered[@]}" "$@" -- \
		"$subject" count=100 touch=first raise=19 count=100 mark nap=99999
	await test -s first
	await grep -q '^State:.T' "/proc/$(<first)/status"
	ask trigger add "$mark"
	kill -CONT "$(<first)"
	await logged ", on trigger $mark,"
	numbers perf.data
	is "$first-$last" = 1-200 "the events from before and after"
	ask info --json
	holds ".pid == $(<first)"
}

added_function()
{
	need_uprobes
	need_unwinder
	depends_on_time "$threshold"
	mkdir elsewhere
	cp "$subject" elsewhere/victim
	trigger="./victim:probed_call>${threshold}ms"
	record "${service[@]}"
	(cd elsewhere && ask trigger add "$trigger")
	watcher=$(helper perf-watcher)
	is "$(probes)" -ge 1 probes
	elsewhere/victim call=0 call="$stall"
	await logged 'record: why '
	incident "victim .* had been in probed_call"
	stack_has probed_call main
	has "$log" 'record: why .*: timer: victim'

	ask trigger remove "./victim:probed_call > ${threshold}ms"
	is "$(probes)" = 0 "probes"
	triggers_are '[]'
}

added_crash()
{
	need_unwinder
	need_tracepoints
	trigger=crash
	record "${service[@]}"
	ask trigger add crash
	"$subject" fork { segv } || true
	await_incident 'alpha .* crashed with signal 11'
	stack_has main _start
}

# The trigger from the command line is off, and its probe is out, while the other still works.
removed()
{
	need_uprobes
	cp "$subject" victim
	record -a --snapshot-on "$PWD/victim:probed_call>1ms" --snapshot-on "$begin" \
		--snapshot-on "$mark"
	is "$(probes)" -ge 1 probes
	ask trigger remove "$PWD/victim:probed_call>1ms"
	ask trigger remove "$begin"
	await no_probes
	./victim call=20 begin mark
	await logged ", on trigger $mark"
	triggers_are "[\"$mark \"]"
	stop
	count_is 1
}

set_like_a_reload()
{
	need_tracepoints
	record -a --snapshot-on "$begin" --filter 'pid == 1' --snapshot-on "$mark"
	ask trigger set -- -a --snapshot-on "$mark" --snapshot-on "$begin" --filter 'pid == 2'
	is "$(wc -l <"$out")" = 2 "changes"
	triggers_are "[\"$mark \", \"$begin pid == 2\"]"

	denied 'no such event' trigger set -- --snapshot-on no:such
	triggers_are "[\"$mark \", \"$begin pid == 2\"]"
	ask trigger set --pid "$recorder" -- -a -g
	has "$case_dir/err" 'those take a restart'
	triggers_are '[]'
}

refusals()
{
	need_tracepoints
	record -a
	denied 'the time is missing' trigger add blocked
	denied 'no such event' trigger add no:such
	denied 'does not take' trigger add "$mark" --filter 'nonsense > 1'
	denied 'no such trigger' trigger remove crash
	ask trigger add crash
	ask trigger add crash
	has "$case_dir/err" 'has that trigger already'
	triggers_are '["crash "]'

	unprivileged
	denied 'No recorder has pid' trigger add --pid "$recorder" oom
	lacks "$log" oom
}

# The recorder's own writing of a snapshot must not fire the trigger again.
not_by_the_recorder()
{
	need_tracepoints
	record -a
	ask trigger add syscalls:sys_enter_linkat
	snap
	snap
	touch file
	ln file link
	await logged ', on trigger'
	await status_is '.hits > 0'
	ask info --json
	holds '.incident.comm == "ln"'
}

killed()
{
	need_uprobes
	cp "$subject" victim
	record -a
	ask trigger add './victim:probed_call>10ms'
	watcher=$(helper perf-watcher)
	is "$(probes)" -ge 1 probes
	kill -9 "$watcher"
	await logged 'is off, since its watcher has died'
	await no_probes
	ask trigger add './victim:probed_call>10ms'
	watcher=$(helper perf-watcher)
	kill -USR2 "$watcher"
	./victim call=100
	await logged ', on trigger'

	kill -9 "$recorder"
	await is_gone "$watcher"
	await no_probes
}

check added_event "a trigger is added to a workload's recorder, and nothing is lost"
check_also "added_event -k monotonic_raw" "also with another clock"
check added_function "a function is timed for the service from any directory, and no longer"
check_also added_crash "a crash has its whole stack"
check removed "a trigger of the command line is removed"
check set_like_a_reload "set changes what differs, and nothing after a mistake"
check_also refusals "bad triggers and other users are refused"
check_also not_by_the_recorder "the recorder does not fire an added trigger"
check_also killed "a watcher that dies is reported, and none outlives its recorder"
finish

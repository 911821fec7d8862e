#!/bin/bash
# Flight recorder: triggers
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot.sh
. "$(dirname "$0")/../lib/snapshot.sh"

clock=(-e cpu-clock)

has_kernel_capture()
{
	grep -q 'kernel capture' "$log"
}

# quiet ARGUMENT...: the run ends without a trigger having fired.
quiet()
{
	once "$@"
	lacks "$log" ', on trigger|suppressed'
}

fires_once()
{
	is "$(grep -c ', on trigger' "$log")" = 1 "triggered snapshots"
	lacks "$log" suppressed
	count_is 1
}

event()
{
	need_tracepoints
	record "$@" "${numbered[@]}" --snapshot-on "$mark" --filter 'who == 7' \
		--snapshot-after 1s -- "$subject" count=10 mark=6 mark=7 count=5 await=go count=5
	await logged ', on trigger'
	touch go
	ends_with 0
	fires_once
	numbers perf.data
	is "$first-$last" = 1-15 "the lead-up and the aftermath"
	is "$(grep -c "$mark.*who: 0x0*7" "$out")" = 1 "samples of the trigger"
}

# The aftermath wraps the ring, but only once the lead-up has had time to be taken.
aftermath_spares_lead_up()
{
	need_tracepoints
	once -m 64K "${numbered[@]}" --snapshot-on "$mark" --snapshot-after 10m -- \
		"$subject" cpu=0 count=100 mark nap=1000 count=5000
	has "$log" 'overwritten between two copies'
	script trace:trace
	has "$out" 'offset: 0x0*1,'
	has "$out" "offset: 0x0*$(printf %x 5000),"
	is "$(sort "$out" | uniq -d | wc -l)" = 0 "records that are there twice"
}

# So many tasks come and go meanwhile that the sideband ring overflows.
stopped_recorder()
{
	need_tracepoints
	record -m 128K "$@" "${numbered[@]}" -e page-faults/period=1/u --snapshot-on "$mark" \
		--no-snapshot-after -- "$subject" cpu=0 await=go count=3000 rename=culprit \
		count=1024 fault mark nap=500 exec="$subjects/beta" repeat=24000 { rename=later } \
		count=20000 touch=done pause
	has_kernel_capture || skip "it takes a kernel with snapshot sets"
	kill -STOP "$recorder"
	touch go
	await test -e "done"
	nap "${SNAPSHOT_STOPPED_FOR:-0}"
	kill -CONT "$recorder"
	await logged ', on trigger'
	numbers perf.data
	is "$last" = 4024 "the last event before the trigger"
	is "$count" -ge 1024 "events"
	script comm,ip,sym
	has "$out" 'culprit .* fault_alpha'
	lacks "$out" 'later|beta'
}

storm()
{
	need_tracepoints
	once "${clock[@]}" --snapshot-on "$mark" --snapshot-interval 500ms --snapshot-after 10ms \
		--snapshot-keep 2 -- "$subject" repeat=1000 { repeat=10 { mark } nap=1 }
	awk '/, on trigger/ { fired++ }
	     match($0, /[0-9]+ (triggers were )?suppressed/) { rest += substr($0, RSTART) }
	     END { print fired, fired + rest }' "$log" >sums
	read -r taken all <sums
	is "$taken" -le 9 "snapshots"
	is "$all" = 10000 "triggers, taken or counted"
	[ -f "$(sed -n 's/.*snapshot \([^:]*\):.*/\1/p' "$log" | first 1)" ] ||
		fail "the first snapshot is gone"
}

# The chatty one is in its hold-off, waits for its aftermath, and floods its ring.
crash_in_storm()
{
	need_tracepoints
	ulimit -c 0
	record "${clock[@]}" --call-graph dwarf --snapshot-on "$mark" --snapshot-on crash \
		--snapshot-interval 1m --snapshot-after 1m -- "$subject" \
		await=go repeat=1000 { mark } fork { segv } touch=done await=end
	kill -STOP "$recorder"
	touch go
	await test -e "done"
	kill -CONT "$recorder"
	touch end
	ends_with 0
	is "$(fired "$mark") $(fired crash)" = "1 1" "snapshots of the storm and of the crash"
}

# With a snapshot set, the hit that is only counted has frozen the rings before the crash.
crash_after_counted_hit()
{
	need_tracepoints
	ulimit -c 0
	record "${numbered[@]}" --snapshot-on "$mark" --snapshot-on crash --no-snapshot-after \
		--snapshot-interval 1m -- "$subject" \
		mark await=go mark nap=100 count=10 fork { segv } touch=done pause
	await logged ', on trigger'
	kill -STOP "$recorder"
	touch go
	await test -e "done"
	kill -CONT "$recorder"
	await logged ', on trigger crash'
	numbers perf.data
	is "$first-$last" = 1-10 "the events before the crash"
}

# keeps_only_file KEEP FILES
keeps_only_file()
{
	local crash_file

	need_tracepoints
	ulimit -c 0
	record -N "${clock[@]}" --snapshot-on "$mark" --snapshot-on crash --no-snapshot-after \
		--snapshot-interval 1ms --snapshot-keep "$1" -- "$subject" \
		mark await=go fork { segv } await=more repeat=0 { mark nap=20 }
	await logged ', on trigger'
	touch go
	await logged ', on trigger crash'
	touch more
	await logged ", on trigger $mark" 6
	stop
	crash_file=$(sed -n 's/.*snapshot \([^:]*\):.*on trigger crash.*/\1/p' "$log")
	[ -f "$crash_file" ] || fail "the snapshot of the crash is gone"
	count_is "$2"
}

# Both perf and the command that it runs rename files.
not_by_itself()
{
	need_tracepoints
	record -a "${clock[@]}" -N --snapshot-on 'syscalls:sys_enter_rename*' \
		--filter 'comm == "perf-writer" || comm == "alpha"' --snapshot-interval 1ms \
		--snapshot-exec "'$subject' touch=hooked exit=0"
	snap
	await test -e hooked
	snap
	lacks "$log" ', on trigger'
	"$subject" touch=outsider
	await logged ', on trigger'
	stop
	is "$(grep -c ', on trigger' "$log")" = 1 "triggered snapshots"
}

follows_target()
{
	need_tracepoints
	record "${clock[@]}" --snapshot-on "$mark" -- "$subject" pause
	"$subject" mark
	stop
	lacks "$log" ', on trigger'
}

filtered_signal()
{
	need_tracepoints
	ulimit -c 0
	launch "${clock[@]}" --snapshot-on signal:signal_deliver --filter 'sig == 11' -- \
		"$subject" fork { } segv
	ends_with 139
	fires_once
	script trace:event,trace
	has "$out" 'signal_deliver: sig=11'
}

crash()
{
	need_tracepoints
	ulimit -c 0
	once "${clock[@]}" --snapshot-on crash -- \
		"$subject" fork { fork { rename=grandchild "$1" } }
	fires_once
	script trace:comm,event
	has "$out" 'grandchild .*signal_deliver'
}

no_crash()
{
	need_tracepoints
	quiet "${clock[@]}" --snapshot-on crash -- \
		"$subject" fork { handle=11 segv } fork { raise=15 }
}

crash_of_target()
{
	need_tracepoints
	ulimit -c 0
	spawn "$subject" await=go segv
	record "${clock[@]}" --snapshot-on crash -p "$pid"
	touch go
	ends_with 0
	fires_once
}

crash_unprivileged()
{
	unprivileged
	ulimit -c 0
	launch "${clock[@]}" --snapshot-on crash -- "$subject" segv
	ends_with 139
	has "$log" 'only the end of the workload'
	count_is 1
}

# It never ends, and an inner call that does end does not count for it.
hang()
{
	need_tracepoints
	record "${clock[@]}" --snapshot-on "$begin..$end>50ms" -- \
		"$subject" thread { repeat=0 { end nap=5 } } repeat=2 { begin } end pause
	await logged ', on trigger'
	stop
	fires_once
}

in_time()
{
	need_tracepoints
	quiet "${clock[@]}" --snapshot-on "$begin..$end>1s" -- "$subject" end pairs=500 \
		cpu=0 repeat=2 { begin } end cpu=$(($(nproc) - 1)) end \
		fork { begin } thread { begin } \
		fork { thread { begin exec="$subject" nap=1200 } pause }
}

heartbeat()
{
	need_tracepoints
	record "${clock[@]}" --snapshot-on "$begin..$begin>1s" -- \
		"$subject" repeat=30 { begin nap=50 } touch=beaten pause
	await logged ', on trigger'
	[ -e beaten ] || fail "it fired while the heart was beating"
	stop
	fires_once
}

# The END of the open call is among the records that are lost.
blind()
{
	need_tracepoints
	export PERF_SNAPSHOT_CAPTURE=user
	record "${clock[@]}" --snapshot-on "$begin..$end>1s" -- \
		"$subject" cpu=0 await=go pairs=52000 begin pairs=1000 end touch=done pause
	kill -STOP "$recorder"
	touch go
	await test -e "done"
	nap 1
	kill -CONT "$recorder"
	await logged 'events of a duration trigger were lost'
	snap
	has "$log" 'duration triggers lost events'
	stop
	lacks "$log" ', on trigger'
}

probes()
{
	cat "$tracefs/uprobe_events"
}

no_probe_of()
{
	! probes | matches "snapshot_.*_$1/"
}

function_call()
{
	need_uprobes
	mkdir 'a dir'
	cp "$subject" 'a dir/program'
	once "${clock[@]}" --snapshot-on "$PWD/a dir/program:probed_call>1s" -- \
		'a dir/program' fork { repeat=20 { call=0 } call=1200 }
	fires_once
	no_probe_of "$recorder" || fail "a probe was left"

	rm perf.data*
	record "${clock[@]}" --snapshot-on "$subject:probed_call" -- "$subject" call=0 pause
	await logged ', on trigger'
	script trace:event,ip,sym
	has <(tr -d '\n' <"$out") 'probed_call_0:[[:space:]]+[0-9a-f]+ probed_call'
	kill -9 "$recorder"
	await no_probe_of "$recorder"

	refused "has no function 'nothing'" -S --snapshot-on "$subject:nothing>1s" touch ran
	[ ! -e ran ] || fail "the workload ran"
}

too_short()
{
	need_tracepoints
	record -m 16K "${numbered[@]}" --snapshot-on "$begin..$end>1m" -- "$subject" pace=5 count=0
	await logged 'will lack the start of the call'
}

check event "an event with a filter gives its lead-up, its sample and its aftermath"
check_also "event --per-thread" "also in a thread's rings"
check aftermath_spares_lead_up "the aftermath does not overwrite the lead-up"
check stopped_recorder "a recorder that is stopped still gets the lead-up, and resolves it"
check_also "stopped_recorder --snapshot-spill 1M" "also when it spills"
check storm "a storm gives a few snapshots, keeps the first and counts the rest"
check_also crash_in_storm "one trigger's storm does not hide another trigger"
check_also crash_after_counted_hit "nor does it cut the other's lead-up"
check_also "keeps_only_file 3 3" "nor push out the other's only file"
check_also "keeps_only_file 1 2" "even beyond --snapshot-keep"
check "keeps_only_file 1K 2" "or beyond its bytes"
check not_by_itself "neither perf nor its helpers set off a trigger"
check_also follows_target "nor does a task that is not recorded"
check filtered_signal "a trigger on SIGSEGV and one crash give one file"
check "crash segv" "crash: a grandchild's fault"
check_also "crash raise=6" "crash: an abort"
check_also no_crash "crash: not a fault that is handled, nor SIGTERM"
check crash_of_target "crash: a -p target, in one file"
check crash_unprivileged "crash: without privileges it says what it cannot see"
check hang "a call that never ends fires at its deadline"
check_also in_time "calls that nest, migrate, exit or exec do not"
check heartbeat "a heartbeat fires when it stops"
check_also blind "lost events are stated, and fire nothing"
check_also function_call "a function can be named, and no probe is left behind, even by kill -9"
check too_short "rings that hold less than a threshold get a warning"
finish

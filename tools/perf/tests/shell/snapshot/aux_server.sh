#!/bin/bash
# Flight recorder: AUX trace of many threads, and the swap of its halves
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and jq has variables of its own.
# shellcheck disable=SC2317,SC2016
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot.sh
. "$(dirname "$0")/../lib/snapshot.sh"

# shellcheck source=../lib/snapshot_aux.sh
. "$tests_dir/lib/snapshot_aux.sh"

use_unit()
{
	mkdir aux
	{ aux_init "$PWD/aux" && aux_claim "$1"; } || skip "${aux_skip:-the unit cannot be used}"
}

# trace AREA ARGUMENT...
trace()
{
	record -N -m "16K,$1" -e "$aux_event" "${@:2}" -- "${aux_workload[@]}"
}

need_halves()
{
	grep -q 'with a spare' "$log" || skip "it takes a kernel with snapshot sets"
}

# decodes all|tail MIN [CPU]
decodes()
{
	aux_check "$1" perf.data "${@:2}"
	[ "$aux_real" = 1 ] || aux_check_libipt perf.data "${@:3}"
}

# many_threads swap|stop: a round takes several times as much for its switches as for its trace.
many_threads()
{
	local cpu

	use_unit pt
	export PERF_SNAPSHOT_AUX=$1
	aux_prepare -n $((700 * $(nproc))) -j 2 -t -m -y
	trace 128K --overwrite -e cpu-clock/period=1000000/u
	aux_wait_batch "$recorder" 1
	snap
	aux_has_tsc perf.data || skip "the kernel's clock is not the TSC"
	for cpu in $(cut -d ' ' -f 2 "$aux_dir/log" | sort -n | uniq | sed -n 1,2p); do
		decodes tail 8000 "$cpu"
		is "$(cut -d ' ' -f 1 "$aux_dir/decoded" | sort -u | wc -l)" -ge 2 "threads"
	done
	[ "$aux_real" = 1 ] || has "$log" 'of trace were cut, being older than the context switches'
	lacks "$log" 'task history'
}

# each_in_its_thread tail|part MIN
each_in_its_thread()
{
	local cpu

	aux_has_tsc perf.data || skip "the kernel's clock is not the TSC"
	for cpu in $(cut -d ' ' -f 2 "$aux_dir/log" | sort -n | uniq | sed -n 1,2p); do
		aux_check "$1" perf.data "$2" "$cpu"
	done
}

# By the snapshot, all that the old rings held is out of the window.
switches_resized()
{
	use_unit pt
	aux_prepare -n $((700 * $(nproc))) -j 2 -t -m -y
	trace 128K --overwrite --snapshot-window 1s
	aux_wait_batch "$recorder" 1
	perf snapshot resize "$recorder" 1M
	nap 2
	snap
	each_in_its_thread tail 2000
}

# Stopping the recorder does that. The trigger's snapshot becomes perf.data.
end_aftermath()
{
	kill -INT "$recorder"
	await logged ', on trigger'
	ln -f "$(sed -n 's/.*snapshot \([^:]*\):.*, on trigger.*/\1/p' "$log")" perf.data
}

# around_trigger ARGUMENT...: a snapshot of a batch before the trigger and of one after it.
around_trigger()
{
	record -N -m 512K,128K -e "$aux_event" "$@" --snapshot-interval 1h --snapshot-after 1h \
		--snapshot-on syscalls:sys_exit_rt_sigtimedwait -- "${aux_workload[@]}"
	need_halves
	aux_wait_batch "$recorder" 1
	aux_next_batch
	aux_wait_batch "$recorder" 2
	end_aftermath
}

# The size has room for all of the trace after the trigger, and for few of its switches.
switches_over_size()
{
	need_tracepoints
	use_unit pt
	aux_prepare -n $((300 * $(nproc))) -j 2 -t -m -y
	around_trigger -S128K
	each_in_its_thread part 2000
}

trace_over_size()
{
	need_tracepoints
	use_unit pt
	aux_prepare -n 600
	around_trigger -S32K --per-thread
	aux_check part perf.data 20000
	perf snapshot info >"$out"
	has "$out" 'were cut to fit the size'
}

# Each time that the thread sleeps, the unit writes one.
aux_records()
{
	local head

	use_unit "$1"
	export PERF_SNAPSHOT_AUX=stop
	aux_prepare -n 1
	trace 32K --overwrite --per-thread
	for batch in 1 2 3 4 5; do
		aux_wait_batch "$recorder" "$batch"
		[ "$batch" = 5 ] || aux_next_batch
	done
	snap
	"$reader" report -D -i perf.data 2>/dev/null | grep -E 'PERF_RECORD_AUX(TRACE)? ' >"$out"
	is "$(grep -c 'PERF_RECORD_AUX ' "$out")" = 1 "AUX records"

	# The trace is padded to whole words.
	head=$(sed -n 's/.*PERF_RECORD_AUX offset: \([^ ]*\).*/\1/p' "$out")
	[ "$aux_real" = 1 ] || has "$out" "AUXTRACE size: $(printf %#x $(((head + 7) / 8 * 8))) "
}

# The workload waits for a signal after each batch, and that is the trigger.
aftermath()
{
	need_tracepoints
	use_unit pt
	aux_prepare -n 40
	trace 64K "$@" --snapshot-on syscalls:sys_exit_rt_sigtimedwait --snapshot-interval 1h \
		--snapshot-after 1h
	need_halves
	aux_wait_batch "$recorder" 1

	# No trace is lost meanwhile, though nobody reads the half.
	kill -STOP "$recorder"
	aux_next_batch
	await aux_has_lines "$aux_dir/status" 3
	kill -CONT "$recorder"
	end_aftermath
	is "$(wc -l <"$aux_dir/log")" = 80 "rounds that were traced"
	if [ "$aux_real" = 1 ]; then aux_check tail perf.data 1; else decodes all 5000; fi
}

# With the trace of the next batch the recorder is too late.
late_aftermath()
{
	need_tracepoints
	use_unit pt
	aux_prepare -n 200
	trace 8K --per-thread --snapshot-on syscalls:sys_exit_rt_sigtimedwait \
		--snapshot-interval 1h --snapshot-after 1us
	need_halves
	aux_wait_batch "$recorder" 1
	cp "$aux_dir/log" before
	kill -STOP "$recorder"
	aux_next_batch
	await aux_has_lines "$aux_dir/status" 3
	kill -CONT "$recorder"
	await logged ', on trigger'
	cp before "$aux_dir/log"
	decodes tail 8000
}

# The recorder sleeps through the batch after the trigger, and through one that is too late.
long_aftermath()
{
	need_tracepoints
	use_unit pt
	aux_prepare -n 100
	trace 64K --per-thread --snapshot-on syscalls:sys_exit_rt_sigtimedwait \
		--snapshot-interval 1h --snapshot-after 2s
	need_halves
	aux_wait_batch "$recorder" 1
	kill -STOP "$recorder"
	aux_next_batch
	await aux_has_lines "$aux_dir/status" 3
	nap 2
	aux_next_batch
	await aux_has_lines "$aux_dir/status" 4
	kill -CONT "$recorder"
	await logged ', on trigger'
	aux_check part perf.data 9000
	is "$aux_count" -lt "$(wc -l <"$aux_dir/expected")" "branches"
	perf snapshot info >"$out"
	has "$out" 'of trace were cut by --snapshot-after'
}

no_room_for_halves()
{
	use_unit pt
	aux_prepare -n 20
	trace 8M --overwrite --per-thread --snapshot-memory 48M
	lacks "$log" 'with a spare'
	aux_wait_batch "$recorder" 1
	snap
	decodes tail 1000
}

# Such a unit is stopped by the recorder, as on any kernel.
cannot_be_held()
{
	local file=/sys/kernel/debug/aux_test_bts/capabilities was

	use_unit bts
	[ "$aux_real" = 0 ] || skip "only the test unit can lose a capability"
	was=$(<"$file")
	echo $((was & 0xffff)) >"$file"
	aux_prepare -n 4
	launch -N -m 16K,32K -e "$aux_event" --overwrite --per-thread -- "${aux_workload[@]}"
	(await logged 'ready:') || true
	echo "$was" >"$file"
	aux_wait_batch "$recorder" 1
	snap
	aux_check all perf.data 100
}

last_calls()
{
	need_tracepoints
	need jq
	use_unit pt
	aux_prepare -n 3 -c
	trace 64K --per-thread --snapshot-on syscalls:sys_exit_rt_sigtimedwait --no-snapshot-after
	aux_wait_batch "$recorder" 1
	aux_next_batch
	await logged ', on trigger'
	perf snapshot why >"$out"
	has "$out" "^Calls +the last of thread $(head -n 1 "$aux_dir/status"), "
	[ "$aux_real" = 0 ] || return 0
	has "$out" '^ +[0-9.]+[nu]s +(draw|gcd|larger|sum|leaf|evaluate)$'

	# The first batch's last call is the last in the list, and each lies within its caller.
	"$reader" script --itrace=c -G -F hw:flags,addr,sym,ip |
		awk '$1 == "call" { last = $NF } END { print last }' >last
	perf snapshot why --json >"$out"
	is "$(jq -r '.calls[-1].function' "$out")" = "$(<last)" "the last call"
	jq -e '.calls | map(select(.whole)) | length > 20 and all(.ns > 0)' "$out" >/dev/null ||
		fail "calls lack their durations: $(jq -c .calls "$out")"
	jq -e '.calls | [.[:-1], .[1:]] | transpose |
	       map(select(.[0].whole and .[1].depth == .[0].depth + 1)) |
	       length > 5 and all(.[0].ns > .[1].ns)' "$out" >/dev/null ||
		fail "calls do not nest: $(jq -c .calls "$out")"

	# The verdict does not depend on a decoder. This makes the trace of a kind that has none.
	"$reader" report -D 2>/dev/null |
		sed -n 's/.*\(0x[0-9a-f]*\) \[.*PERF_RECORD_AUXTRACE_INFO.*/\1/p' >offset
	cp perf.data other.data
	printf c | dd of=other.data bs=1 seek=$(($(<offset) + 8)) conv=notrunc status=none
	perf snapshot why other.data >"$out" 2>&1
	has "$out" 'cannot decode the trace'
	has "$out" '^[a-z]+: '
}

check_also "many_threads swap" \
	"pt: threads that switch often each get their own trace, or it is cut"
check_also "many_threads stop" "pt: also where the unit is stopped for the copy"
check_also switches_resized "pt: also after their rings have been resized"
check_also switches_over_size "pt: also where -S<size> cuts the switches that follow a trigger"
check_also "aux_records pt" \
	"pt: a file has the AUX record of its trace's end, and no flood of others"
check_also "aftermath --per-thread" "pt: with two halves, the trace goes on past a trigger"
check_also long_aftermath "pt: and no further than --snapshot-after"
check_also trace_over_size "pt: or than -S<size>, which cuts no packet in two"
check_also late_aftermath "pt: what follows a trigger does not overwrite its lead-up"
check_also no_room_for_halves "pt: with no memory for a spare half, there is none"
check_also cannot_be_held "bts: a unit that no freeze can hold is still recorded"
check last_calls "pt: perf snapshot why lists the victim's last calls, and their durations"
finish

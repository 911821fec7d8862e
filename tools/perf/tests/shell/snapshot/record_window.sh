#!/bin/bash
# Flight recorder: snapshots have no holes and no torn records
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot.sh
. "$(dirname "$0")/../lib/snapshot.sh"

empty()
{
	need_tracepoints
	record "${numbered[@]}" -- "$subject" pause
	snap
	snap
	stop
	count_is 2
	numbers perf.data
	is "$count" = 0 "events"
}

# With these options a record is 128 bytes or 64, so some number of them fills the ring exactly.
exactly_full()
{
	local size fit

	need_tracepoints
	once --no-period "${numbered[@]}" -- "$subject" count=1
	size=$("$reader" report -D | sed -n 's/.*\[0x\(.*\)\]: PERF_RECORD_SAMPLE.*/\1/p')
	size=$((16#$size))
	case $((128 - size)) in
	48) set -- -d -W --sample-identifier --data-page-size --code-page-size ;;
	40) set -- -d -W --sample-identifier --data-page-size ;;
	32) set -- -d -W --sample-identifier ;;
	*)  fail "a record of $size bytes was not foreseen" ;;
	esac
	fit=$((65536 / 128))

	record --no-period -m 64K "$@" "${numbered[@]}" -- "$subject" cpu=0 count="$fit" \
		touch=full await=go count=1 touch=over pause
	await test -e full
	snap
	numbers perf.data
	is "$first-$last" = "1-$fit" "a full ring"

	touch go
	await test -e over
	snap
	numbers perf.data
	is "$first-$last" = "2-$((fit + 1))" "one record later"
}

wrapped()
{
	local previous

	need_tracepoints
	record -g -m 64K "$@" "${numbered[@]}" -- "$subject" cpu=0 count=20000 touch=done pause
	await test -e "done"
	snap
	numbers perf.data
	previous=$first-$last
	is "$last" = 20000 "the newest event"
	is "$count" -ge 200 "events"

	snap
	numbers perf.data
	is "$first-$last" = "$previous" "the window of the next snapshot"
}

# The ring wraps within a fraction of a millisecond, so the copy races with the writer.
storm()
{
	local file total=0

	need_tracepoints
	need_cpus 2
	as=(taskset -c 0)
	record -g -m 32K "$@" "${numbered[@]}" --snapshot-keep 99 -- \
		"$subject" cpu=1 count=2000 touch=going count=0
	await test -e going
	for _ in {1..12}; do
		snap
	done
	stop
	count_is 12
	for file in "${files[@]}"; do
		numbers "$file"
		total=$((total + count))
	done
	is "$total" -gt 0 "events"
}

# Had any snapshot cost an event, the last would have a hole there.
steady()
{
	need_tracepoints
	record -m 16M "${numbered[@]}" -- "$subject" count=1 touch=going pace=2 count=0
	await test -e going
	for _ in {1..8}; do
		nap 0.25
		snap
	done
	stop
	numbers perf.data
	is "$first" = 1 "the oldest event"
	is "$count" -gt 100 "events"
	lacks "$log" 'dropped|cut|overwritten'
}

bounded()
{
	need_tracepoints
	once -S20K "${numbered[@]}" -- "$subject" cpu=0 count=5000
	has "$log" 'up to 20KiB of each per snapshot'
	numbers perf.data
	is "$last" = 5000 "the newest event"
	is "$count" -le $((20480 / 80)) "events"
	is "$count" -ge $((20480 / 128)) "events"

	once -S65536 -e cpu-clock -- "$subject" spin=20
	has "$log" 'up to 64KiB of each per snapshot'
}

own_ring()
{
	need_tracepoints
	once -m 64K -e "$mark" "${numbered[@]}" --snapshot-ring 16K -- \
		"$subject" cpu=0 mark count=5000
	numbers perf.data
	has "$out" "$mark"
	is "$last" = 5000 "the newest event"
	is "$count" -le $((16384 / 80)) "events of the noisy kind"
}

spill()
{
	need_tracepoints
	once -m 256K --snapshot-spill 1M "${numbered[@]}" -- "$subject" cpu=0 pace=4 count=8000
	numbers perf.data
	is "$first-$last" = 1-8000 "what a ring of 3000 and the spill hold"

	once -m 256K --snapshot-spill 16K "${numbered[@]}" -- "$subject" cpu=0 pace=4 count=8000
	numbers perf.data
	is "$first" -gt 1 "the oldest event, past the spill's size"
	is "$last" = 8000 "the newest event"
}

grows()
{
	need_tracepoints
	once -m 256K --snapshot-window 2m "${numbered[@]}" -- "$subject" cpu=0 pace=4 count=8000
	numbers perf.data
	is "$first-$last" = 1-8000 "what rings that began at 3000 hold"
}

has_shrunk()
{
	perf snapshot list --json | matches '"ring_size": 1048576'
}

shrinks()
{
	record -m 8M --snapshot-window 1s -e page-faults:u -- "$subject" pause
	await has_shrunk
}

cannot_grow()
{
	need_tracepoints
	once -m 64K --snapshot-memory "$((64 * $(getconf _NPROCESSORS_CONF)))K" \
		--snapshot-window 1m "${numbered[@]}" -- "$subject" cpu=0 pace=4 count=4000
	is "$(grep -c 'that takes --snapshot-memory [0-9]' "$log")" = 1 "warnings"
	numbers perf.data
	is "$count" -le $((65536 / 80)) "events"
}

cut_to_window()
{
	need_tracepoints
	once --snapshot-window 1500ms "${numbered[@]}" -- "$subject" count=10 nap=1600 count=10
	numbers perf.data
	is "$first-$last" = 11-20 "the events within the window"
}

resized()
{
	need_tracepoints
	record -m 1M "${numbered[@]}" -- "$subject" count=1 touch=going pace=1 count=0
	await test -e going
	perf snapshot resize "$recorder" 16M
	snap
	perf snapshot resize "$recorder" 8M
	snap
	numbers perf.data
	is "$first" = 1 "the oldest event"
}

check empty "empty rings give files that can be read"
check_also exactly_full "a ring that is exactly full gives every record"
check wrapped "back-to-back snapshots of a wrapped ring have the same whole window"
check "wrapped --per-thread" "so do those of a thread's ring"
check "wrapped -z" "so do compressed ones"
check_also storm "no record is torn by a writer that laps the copy"
check_also "storm --per-thread" "nor in a thread's ring"
check_also steady "four snapshots a second cost no event"
check_also bounded "a size after -S bounds each CPU's share, and is printed"
check own_ring "an event with --snapshot-ring evicts no other"
check_also spill "--snapshot-spill extends the history, within its size"
check_also grows "--snapshot-window grows the rings without losing an event"
check_also shrinks "and shrinks rings that are far too large"
check_also cannot_grow "a window that cannot be held says once what would hold it"
check_also cut_to_window "the file is cut to --snapshot-window"
check resized "a resize loses no event and no history"
finish

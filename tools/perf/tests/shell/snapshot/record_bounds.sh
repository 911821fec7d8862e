#!/bin/bash
# Flight recorder: memory and disk space stay within bounds
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot.sh
. "$(dirname "$0")/../lib/snapshot.sh"
# shellcheck source=../lib/snapshot_sick.sh
. "$(dirname "$0")/../lib/snapshot_sick.sh"

in_cgroup()
{
	need_tracepoints
	limit_memory 256M
	as=("${enter[@]}")
	record -N "${numbered[@]}" --snapshot-window 5s -- "$subject" eat=160 count=0
	await logged "snapshot-window: at this rate"
	snap
	has "$log" "higher limit on perf's cgroup"
	is "$(oom_kills)" = 0 "OOM kills"
	stop
	refused "memory limit of perf's cgroup" -S -m 128M -e cpu-clock true
}

# 192 threads have the rings that 192 CPUs would.
many_rings()
{
	need_tracepoints
	spawn "$subject" thread=191 { pause } touch=up pause
	await test -e up
	record -N --per-thread -p "$pid" -e cpu-clock --snapshot-on "$begin..$end>1s" \
		--snapshot-on "$mark"
	has "$log" '192 rings'
	read_in_all
	sanitized || is "$in_all" -le $((512 << 10)) "KiB in all"
	stop
}

peak()
{
	sed -n 's/^VmHWM:\s*\([0-9]*\).*/\1/p' "/proc/$recorder/status"
}

true_sum()
{
	local files

	need_tracepoints
	record -N "${numbered[@]}" --snapshot-memory 40M --snapshot-on "$begin..$end>10ms" -- \
		"$subject" count=200000 begin count=0
	await logged 'on trigger'
	read_in_all
	sanitized || is "$in_all" -le $((40 << 10)) "KiB in all"
	files=$(sed -n 's/^RssFile:\s*\([0-9]*\).*/\1/p' "/proc/$recorder/status")
	sanitized || is $(($(peak) - files)) -le "$in_all" "KiB at the peak"
	stop

	once -N -e cpu-clock -m 1M --snapshot-memory "$(nproc --all)M" true
	has "$log" 'snapshot-memory: this takes .* in all'
}

has_ring_over()
{
	snap
	perf snapshot info --json | jq -e "[.spans[] | select(.lane == 1).ring_size] | max > $1"
}

window_of_lane()
{
	need_tracepoints
	need jq
	record -N -e cpu-clock "${numbered[@]}" --snapshot-ring 64K --snapshot-window 1s -- \
		"$subject" cpu=0 pace=20 count=0
	await has_ring_over $((512 << 10))
	stop
}

# streams OPTION...: a file far larger than the rings is in order, and read in little memory.
streams()
{
	local promised size

	need_tracepoints
	need_feature zstd
	need /usr/bin/time
	record -N "${numbered[@]}" -m 32M --snapshot-spill 32M "$@" -- "$subject" \
		pace=1000 repeat=20 { cpu=0 count=30000 cpu=$(($(nproc) - 1)) count=30000 } \
		touch=done pause
	await test -e "done"
	stop
	numbers perf.data
	is "$count" = 1200000 "events"

	promised=$(sed -n 's/.*snapshot of up to \([0-9.]*[KMG]i\)B.*/\1/p' "$log")
	size=$(stat -c %s perf.data)
	is "$size" -le "$(numfmt --from=iec-i "$promised")" "the file's size"
	/usr/bin/time -o peak -f %M perf snapshot info >"$out"
	sanitized || is "$(<peak)" -le 50000 "KiB for reading 1200000 events"
}

own_files_fill_disk()
{
	local first

	need_tracepoints
	mount_tmpfs disk "$1"
	record -N "${numbered[@]}" -m 1M -o disk/perf.data -- "$subject" cpu=0 count=20000 \
		touch=full pause
	await test -e full
	snap
	list_files disk/perf.data
	first=${files[0]}
	for _ in {1..6}; do
		snap
	done
	stop
	has "$log" 'disk is nearly full, so .* was removed'
	count_is "$2" disk/perf.data
	is "${files[0]}" = "$first" "the oldest file"
	[ "${files[-1]}" -ef disk/perf.data ] || fail "perf.data is not the newest"
	numbers disk/perf.data
}

without_build_ids()
{
	once -B "${faults[@]}" -- "$subject" fault
	lacks "$log" perf-files
	resolved perf.data
	tally_is "1 alpha fault_alpha"
}

typed_sizes()
{
	local size

	for size in 2MB 2m 2MiB 1.5M '2 M' $'2M\r' $((2 * 1024 * 1024 / $(getconf PAGESIZE))); do
		once -N -e cpu-clock -m "$size" true
		has "$log" 'rings? of 2MiB'
	done
	once -N -e cpu-clock --snapshot-window $'5s\r' --snapshot-keep $'3\r' \
		--snapshot-ring 64 true
	has "$log" 'snapshot-ring: 64 has no unit.*64M'
	refused 'a number without a unit counts pages' -S -m 4194304 -e cpu-clock true
}

check in_cgroup "rings stay within a cgroup's memory limit, and the workload lives"
check many_rings "the defaults take at most 512MiB with 192 rings and two triggers"
check true_sum "--snapshot-memory covers everything, and the ready line tells the sum"
check window_of_lane "--snapshot-window grows the rings of --snapshot-ring too"
check_also streams "a large file is in order, within its promised size, and is read as a stream"
check_also "streams -z" "so is a compressed one"
check "own_files_fill_disk 3500K 3" "snapshots that fill the disk make room; the first stays"
check_also "own_files_fill_disk 2500K 2" "even where only two fit"
check without_build_ids "with -B nothing is held, and samples resolve by name"
check_also typed_sizes "-m takes sizes as people type them, and a missing unit is pointed out"
finish

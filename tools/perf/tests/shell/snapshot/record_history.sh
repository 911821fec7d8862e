#!/bin/bash
# Flight recorder: a history on disk, and asking it by the time of day
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name.
# shellcheck disable=SC2317
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot_stack.sh
. "$(dirname "$0")/../lib/snapshot_stack.sh"

history=perf.data.history

# With so short a spill there is a chunk every second or two.
keep_history()
{
	need_unwinder
	need_tracepoints
	need jq
	depends_on_time "$threshold"
	record "${service[@]}" --snapshot-spill "$((threshold > 300 ? 30 : 5))s" "$@"
}

list_chunks()
{
	chunks=("$history"/*.data)
	[ -e "${chunks[0]}" ] || chunks=()
}

newest_is_not()
{
	list_chunks
	[ ${#chunks[@]} != 0 ] && [ "${chunks[-1]}" != "$1" ]
}

# more_chunks COUNT
more_chunks()
{
	local i newest

	for ((i = 0; i < $1; i++)); do
		list_chunks
		newest=${chunks[*]: -1}
		await newest_is_not "$newest"
	done
}

# counted NAME COUNT: the summary in $out has so many planted stalls of that program.
counted()
{
	holds "[.groups[] | select(.culprit == \"$1\") | .count] == [$2]"
}

asked_later()
{
	local first words

	keep_history
	plant one
	first=$at
	more_chunks 5
	plant two
	is_planted two --at "$at"
	is_planted one --at "$(date -d "$first" +%T)"
	TZ=Asia/Kolkata is_planted one --at "$(TZ=Asia/Kolkata date -d "$first" '+%b %e %T')"
	has why.txt '^When .* IST$'

	ask summary --json --since '1 hour ago'
	counted one 1
	counted two 1
	read -r -a words < <(jq -r '.groups[] | select(.culprit == "one") | .worst.command' "$out")
	ask "${words[@]:2}"
	has "$out" '^running: culprit .* hold_for_long'

	ask dump --at "$first" -o part.data
	script comm,ip,sym part.data
	has "$out" hold_for_long
	denied 'is no longer held.* begins at ' why --at '2 hours ago'
	denied "'teatime' is no time" why --at teatime
	has "$case_dir/err" '10 min ago'
	list_files
	is ${#files[@]} = 0 "snapshots that asking has left"
}

# restarted SIGNAL
restarted()
{
	local first

	keep_history
	plant one
	first=$at
	[ "$1" = INT ] || more_chunks 2
	kill "-$1" "$recorder"
	await is_gone "$recorder"
	is_planted one --at "$first"

	keep_history
	plant two
	stop
	mkdir elsewhere
	mv "$history" elsewhere
	is_planted one elsewhere --at "$first"
	is_planted two elsewhere --at "$at"
	ask summary --json elsewhere
	counted one 1
	counted two 1
}

# The chunk that has the time $1.
chunk_at()
{
	local chunk from covering

	list_chunks
	for chunk in "${chunks[@]}"; do
		from=$(sed -E 's/.*-(.{8})T(..)(..)([0-9.]*)Z.*/\1 \2:\3:\4Z/' <<<"$chunk")
		[ "$(date -d "$from" +%s%3N)" -gt "$(date -d "$1" +%s%3N)" ] || covering=$chunk
	done
	echo "$covering"
}

damaged()
{
	local first chunk

	keep_history
	plant one
	first=$at
	more_chunks 3
	plant two
	stop
	chunk=$(chunk_at "$first")
	printf garbage | dd of="$chunk" bs=1 seek=$(($(stat -c %s "$chunk") / 2)) conv=notrunc
	rm -f "$history"/*.stalls

	is_planted two --at "$at" 2>warnings
	has warnings "${chunk##*/}.*damaged"
	ask summary
	has "$out" 'two in hold_for_long'
	has "$out" '1 of [0-9]+ files could not be read'
}

vanished()
{
	keep_history
	more_chunks 1
	rm -r "$history"
	plant one
	more_chunks 2
	stop
	is_planted one --at "$at"
}

full_disk()
{
	mount_tmpfs disk 64M
	history=disk/$history
	keep_history -o disk/perf.data
	more_chunks 1
	cat /dev/zero >disk/filler || true
	await logged 'history: No space left'
	plant one
	is_planted one --at "$at"
	rm disk/filler
	await logged 'is being written again'
	plant two
	stop
	is_planted two disk --at "$at"
}

# The chunks' directory hangs, and that of the snapshots does not.
slow_disk()
{
	mount_fuse slow
	ln -s slow "$history"
	keep_history
	more_chunks 1
	kill -STOP "$fuse"
	at_end "kill -CONT $fuse"
	plant one
	snap
	is_planted one perf.data
	kill -CONT "$fuse"
	plant two
	stop
	is_planted two --at "$at"
}

first_is_gone()
{
	list_chunks
	[[ ${chunks[0]:-} = */0000000[3-9]-* ]]
}

# bounded OPTION...: to 3 MiB or 4 seconds.
bounded()
{
	spawn "$subjects/crowd" 200
	spawn "$subject" spin=0
	keep_history -N -e cpu-clock/freq=1999/ "$@"
	await first_is_gone
	stop
	is "$(du -sk "$history" | cut -f 1)" -le 3072 "KiB in the history"
	list_chunks
	is ${#chunks[@]} -ge 2 "chunks"
}

stepped_clock()
{
	local first

	need_guest
	keep_history
	plant one
	first=$at
	date -s '+1 hour'
	at_end "date -s '-1 hour'"
	await logged 'the time of day has jumped ahead by'
	plant two
	is_planted one --at "$first"
	is_planted two --at "$at"
	denied 'has nothing from .* the clock jumped' why --at '30 min ago'
}

metrics()
{
	need promtool
	keep_history
	plant 'a"b\c'
	stop
	ask summary --prometheus -o stalls.prom
	has stalls.prom '^perf_snapshot_stalls\{cause="running",culprit="a\\"b\\\\+c",.*\} 1$'
	is "$(stat -c %a stalls.prom)" = 644 "its mode"
	promtool check metrics <stalls.prom
}

snapshots_and_packs()
{
	need_unwinder
	need_tracepoints
	need bzip2
	depends_on_time "$threshold"
	record -a --snapshot-stalls
	plant one
	snap
	plant one
	stop
	ask pack perf.data -o first.tar.bz2
	record -a --snapshot-stalls -o other.data
	plant one
	stop
	ask summary --json first.tar.bz2 other.data
	counted one 2
	is_planted one other.data --at "$at"
}

verdict_in_environment()
{
	need_unwinder
	watch_stalls "$begin..$end" --snapshot-exec 'env >new; mv new variables; :'
	"$subject" begin nap="$stall" end
	await test -e variables
	has variables '^PERF_SNAPSHOT_VERDICT=timer: alpha '
	has variables '^PERF_SNAPSHOT_KIND=timer$'
	has variables '^PERF_SNAPSHOT_VICTIM=alpha$'
}

waits_in_other_tools()
{
	local ns

	keep_history
	plant one
	snap
	script comm,period,event,ip,sym
	ns=$(awk '$1 == "victim" && $3 == "wait:" && $2 > most { most = $2 }
		  END { print most }' "$out")
	is $((ns / 1000000)) -ge $((stall * 9 / 10)) "the longest wait's period, in ms"
	is $((ns / 1000000)) -le $((stall * 2)) "the same"

	perf script --comm victim >"$out"
	has "$out" ' wait: +resumes tid=[0-9]+ state=S slept_ns=[0-9]+ '
	lacks "$out" 'BPF output'

	ask timeline --at "$at" --comm one -o trace.json
	has trace.json hold_for_long
}

# It is never made anew: each later perf must read what that version wrote.
stored_chunks()
{
	need jq
	need_feature zstd
	tar -xf "$sources/history1.tar"
	is_planted checkout history1 --at "$(<history1/when)"
	ask summary --json history1
	counted checkout 1
}

check asked_later "a stall is found by its time of day, in any zone, and is in the summary"
check "restarted INT" "the history outlasts a restart, and can be moved"
check_also "restarted KILL" "and kill -9"
check damaged "a damaged chunk costs only its own time, and is named"
check_also vanished "a history that is removed begins again"
check_also full_disk "a full disk costs only history"
check_also slow_disk "a history that hangs holds up no snapshot"
check_also "bounded --snapshot-history 4s" "a history keeps to its time"
check_also "bounded --snapshot-history 2M" "and to its size"
check_also "bounded --snapshot-quota 3M" "and to the quota"
check_also stepped_clock "times of day are right on both sides of a stepped clock"
check_also metrics "promtool accepts the metrics, whatever a program is called"
check_also snapshots_and_packs "summary adds up snapshots and packs"
check verdict_in_environment "--snapshot-exec gets the verdict"
check waits_in_other_tools "a wait has its length as its period, and perf script prints its fields"
check stored_chunks "chunks of format 1 are read"
finish

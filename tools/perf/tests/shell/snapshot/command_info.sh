#!/bin/bash
# perf snapshot: info
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and jq and perl have variables of their own.
# shellcheck disable=SC2317,SC1083,SC2016
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot.sh
. "$(dirname "$0")/../lib/snapshot.sh"

# shellcheck source=../lib/snapshot_command.sh
. "$tests_dir/lib/snapshot_command.sh"

# What perf script counts in perf.data, in the given range if there is one.
samples()
{
	script tid perf.data -G "$@"
	wc -l <"$out"
}

triggered()
{
	local before after total

	need_tracepoints
	before=$(date +%s%N)
	record -N "${numbered[@]}" -e cpu-clock --snapshot-on "$mark" -- \
		"$subject" touch=tid count=500 spin=20 mark=1 pause
	await logged ', on trigger'
	after=$(date +%s%N)
	total=$(samples)

	ask info --json
	holds '.snapshot and .cause == "trigger"' ".detail == \"$mark\"" ".tid == $(cat tid)" \
	      '.pid == .tid and .suppressed == 0' ".wall_time > $before and .wall_time < $after" \
	      '.time <= .end and .held_ns > 0' '.losses == []' \
	      '.events[] | select(.event == "syscalls:sys_enter_lseek") | .samples == 500' \
	      "[.events[].samples] | add == $total" \
	      '([.events[].sample_bytes] | add) >= ([.spans[].bytes] | add)' \
	      '(.utc[:19] + "Z" | fromdate) == (.wall_time / 1e9 | floor)'
	is "$(samples --time "$(jq -r .time_range "$out")")" = "$total" "samples in the range"

	ask info
	has "$out" "^Cause: +trigger $mark, in pid $(cat tid)"
	has "$out" '^Time: +20..-..-..T..:..:..\.[0-9]{6}Z'
	has "$out" '^  CPU [0-9]+ +\[\.*#+\]'
	has "$out" '\^ trigger'
	has "$out" '% +500 samples  syscalls:sys_enter_lseek'
	has "$out" '^Losses and cuts: none'
}

cut()
{
	need_tracepoints
	launch -S16K -N -m 1M -z "${numbered[@]}" -- "$subject" count=5000
	ends_with 0
	ask info --json
	holds '.cause == "exit"' '.losses | length > 0' \
	      '.losses | all(.name == "size" and .amount > 0 and .cpu >= 0 and .expected)' \
	      '.events[0].samples > 0'
	ask info
	has "$out" '^  size +CPU [0-9]+: .* were cut to fit'
}

unsaved()
{
	cp "$subject" "$odd_name"
	once -e page-faults/period=1/u -- "./$odd_name" fault=7
	ask info --json
	holds '.unsaved == []'

	rm -r "$HOME/.debug"
	ask info --json
	is_utf8
	holds ".unsaved[] | select(.dso == \"$PWD/\" + $odd_json) | .hits >= 7 and .build_id"
	ask info
	grep -qF "$odd_shown" "$out" || fail "the name is not escaped: $(cat "$out")"
}

no_build_id()
{
	need objcopy
	objcopy -R .note.gnu.build-id "$subject" bare
	once -e page-faults/period=1/u -- ./bare fault=7
	ask info --json
	holds '.unsaved == []'
	once -N -e page-faults/period=1/u -- ./bare fault=7
	ask info --json
	holds "any(.unsaved[]; .dso == \"$PWD/bare\" and .build_id == null)"
}

ordinary()
{
	local total

	"$reader" record -q -N -B --no-bpf-event -e page-faults/period=1/u -- "$subject" fault=50
	total=$(samples)
	ask info --json
	holds '.snapshot == false and (has("cause") | not)' ".events[0].samples == $total" \
	      "[.spans[].records] | add == $total"
	ask info
	has "$out" 'an ordinary recording'

	"$reader" record -q -N --no-bpf-event -e page-faults/period=1/u -o - -- \
		"$subject" fault=50 >piped
	ask info --json - <piped
	holds '.events[0] | (.event | startswith("page-faults")) and .samples >= 50'
}

foreign()
{
	: >empty
	seq 1000 >text
	mkdir dir
	mkfifo fifo
	for command in info "timeline -o out.json"; do
		# shellcheck disable=SC2086
		set -- $command
		denied "Cannot open perf.data: No such file.*perf snapshot dump" "$@"
		denied 'empty is empty' "$@" empty
		denied 'text is not a perf.data' "$@" text
		denied 'dir.* is a directory' "$@" dir
		denied 'fifo is not a regular file' "$@" fifo
	done
	[ ! -e out.json ] || fail "a timeline was written"
}

truncated()
{
	local size

	once -N -e page-faults/period=1/u -- "$subject" fault=200
	size=$(stat -c %s perf.data)
	for keep in 8 50 104 300 $((size / 4)) $((size / 2)) $((size - 200)) $((size - 1)); do
		head -c "$keep" perf.data >short
		denied 'short is truncated' info short
	done
	denied 'short is truncated' timeline short -o out.json

	cp perf.data open
	dd if=/dev/zero of=open bs=8 seek=6 count=1 conv=notrunc status=none
	denied 'open is unfinished' info open

	# The first record's size is now 0.
	cp perf.data torn
	dd if=/dev/zero of=torn bs=1 seek=$(($(od -An -tu8 -j40 -N8 torn))) count=8 \
		conv=notrunc status=none
	denied 'Cannot read all of torn' info torn
	denied 'Cannot read all of torn' timeline torn -o out.json
	[ ! -e out.json ] || fail "a timeline was written"
}

# poke FILE OFFSET BYTES
poke()
{
	printf %b "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

newer()
{
	local version

	once -N -e page-faults/period=1/u -e dummy -- "$subject" fault=200

	# Attrs of 200 bytes.
	cp perf.data wide
	poke wide 16 '\xc8'
	denied 'wide needs a newer perf' info wide

	# A record of a type that no perf has yet. From 7.3 on, perf passes over it.
	poke perf.data $(($(od -An -tu8 -j40 -N8 perf.data))) '\xf0'
	! perf snapshot info >/dev/null 2>&1 || return 0
	denied 'Cannot read all of perf.data: it is truncated or damaged\.' info
	version=$(perf --version)
	LC_ALL=C grep -obaF "${version##* }" perf.data | while IFS=: read -r at _; do
		poke perf.data "$at" 99.1
	done
	denied 'perf.data: it needs a newer perf' info
	denied 'perf.data: it needs a newer perf' timeline -o out.json
}

# thinned TEXT UNIT AMOUNT ARGUMENT...
thinned()
{
	need_tracepoints
	once -N "${@:4}" -- "$subject" switch=200
	has "$log" "ready: .*; sched:sched_switch.* is thinned to ${1//_/ }"
	has "$log" "snapshot .*, sched:sched_switch.* is thinned to ${1//_/ }"
	lacks "$log" 'nothing lost'
	ask info
	has "$out" "^  thinned +sched:sched_switch.* is thinned to ${1//_/ }"
	ask info --json
	holds '.losses | length == 1' ".losses[0] | .name == \"thinned\" and .unit == \"$2\" and
	      .amount == $3 and (.event | startswith(\"sched:sched_switch\"))" \
	      '.events[] | select(.event | startswith("sched")) | .samples < 200'
}

not_thinned()
{
	need_tracepoints
	once -N "$@" -- "$subject" repeat=250 { nap=1 }
	lacks "$log" thinned
	ask info --json
	holds '.losses == []' '.events[] | select(.event | startswith("sched")) | .samples >= 200'
}

# It starts disabled, runs for a while, and is paused for longer.
paused()
{
	record -N -D -1 --switch-events -e cpu-clock -- "$subject" repeat=0 { spin=5 nap=1 }
	nap 0.5
	send enable
	nap 0.3
	send disable
	nap 0.6
	send enable
	nap 0.3
	stop
	ask info
	has "$out" '\[#+-{4,}#+\]'
	has "$out" '^  paused +the events were disabled for'
	has "$out" ' [1-9][0-9]* records  --switch-events'
	ask info --json
	holds '.switch_records > 10' '[.losses[] | select(.name == "paused")] | length == 2' \
	      '([.spans[].records] | add) == .switch_records + .events[0].samples'
}

check paused "bars cover the file's own time and show pauses, and switch records are counted"
check triggered "info gives a trigger's cause and time, a range that works, and exact counts"
check "thinned 99_Hz Hz 99 -F 99 -e cpu-clock -e sched:sched_switch" \
	"-F thins a tracepoint, and all say so"
check "thinned 1_hit_in_10 hits 10 -c 10 --no-period -e sched:sched_switch" "so can -c"
check "not_thinned -c 10 -e sched:sched_switch" "but not while samples have their period"
check_also "not_thinned -e cpu-clock/freq=99/ -e sched:sched_switch" "nor does another event's rate"
check cut "a cut is listed with its cause, in a compressed file too"
check unsaved "binaries that the cache lacks are listed, odd names as text"
check no_build_id "a binary without a build id is saved, or else listed"
check ordinary "an ordinary file and a pipe are described"
check foreign "what is no perf.data is refused, and told what it is"
check truncated "truncated, unfinished and damaged files are refused"
check newer "a file from a newer perf is not called damaged"
finish

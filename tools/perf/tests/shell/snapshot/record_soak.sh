#!/bin/bash
# Flight recorder: many snapshots under process churn, and kill -9 at any moment
# SPDX-License-Identifier: GPL-2.0
#
#   SOAK_SNAPSHOTS  how many to take (30)
#   SOAK_KILLS      how many recorders to kill (4)

# The cases are called by name, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot.sh
. "$(dirname "$0")/../lib/snapshot.sh"

# Reading the kernel's symbols would take most of the time.
quickly=(--kallsyms /dev/null)

# It has more for as long as it is saving symbols.
has_descriptors()
{
	send ping
	usage
	[ "$fds" -le "$1" ]
}

soak()
{
	local total=${SOAK_SNAPSHOTS:-30} previous=0 early_memory early_descriptors early_last

	need_tracepoints
	record -m 256K --snapshot-keep 3 "${numbered[@]}" -e page-faults/period=20/u -- "$subject" \
		background { repeat=0 { fork { exec="$subjects/beta" fault } nap=25 } } \
		cpu=0 count=1 touch=going repeat=0 { count=2 nap=5 }
	await test -e going

	for ((i = 1; i <= total; i++)); do
		snap
		numbers perf.data "${quickly[@]}"
		is "$count" -gt 0 "events in snapshot $i"
		is "$first" -le $((previous + 1)) "the oldest event of snapshot $i"
		is "$last" -ge "$previous" "the newest event of snapshot $i"
		previous=$last

		if [ "$i" = $((total / 5)) ]; then
			send ping
			usage
			early_memory=$memory early_descriptors=$fds early_last=$last
		fi
	done

	is "$last" -gt "$early_last" "the newest event, against that after a fifth"
	await has_descriptors $((early_descriptors + 4))
	note "$last events; $early_memory KiB and $early_descriptors descriptors after a fifth," \
	     "$memory KiB and $fds at the end"
	sanitized || is "$memory" -le $((early_memory * 11 / 10)) "KiB of memory"
	stop
	lacks "$log" 'dropped|were lost|cannot write'
	count_is 3
}

# The recorder writes without a pause, so most moments are in the middle of a snapshot.
killed()
{
	local file checked=0

	need_tracepoints
	RANDOM=1
	shopt -s dotglob nullglob
	for ((i = 0; i < ${SOAK_KILLS:-4}; i++)); do
		record -m 256K --snapshot-keep 2 "${numbered[@]}" -- \
			"$subject" cpu=0 count=1 touch=../going pace=50 count=0
		await test -e ../going
		rm ../going
		snap
		yes snapshot >&"$control" &
		nap "0.$(printf %04d $((RANDOM % 500)))"
		kill -9 "$recorder" $!
		wait "$recorder" $! 2>/dev/null || true

		[ -f perf.data ] || fail "there is no perf.data"
		for file in *; do
			numbers "$file" "${quickly[@]}"
			is "$count" -gt 0 "events in $file"
			checked=$((checked + 1))
		done
		rm -- *
		dd iflag=nonblock of=/dev/null <"$case_dir/control" 2>/dev/null || true
		dd iflag=nonblock of=/dev/null <"$case_dir/ack" 2>/dev/null || true
	done
	note "$checked files were whole"
}

check_also soak "${SOAK_SNAPSHOTS:-30} snapshots under churn lose no event, and leak nothing"
check_also killed "kill -9 at ${SOAK_KILLS:-4} random moments leaves only whole files"
finish

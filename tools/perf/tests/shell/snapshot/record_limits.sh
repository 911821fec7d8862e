#!/bin/bash
# Flight recorder: full disks, low limits and bad command lines
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot.sh
. "$(dirname "$0")/../lib/snapshot.sh"

clock=(-e cpu-clock)

disk_full()
{
	need_root
	mkdir disk
	mount -t tmpfs -o size=1M none disk
	trap 'umount -l disk' EXIT
	record -N "${clock[@]}" -o disk/perf.data -- "$subject" spin=100 touch=up pause
	await test -e up
	snap
	cat /dev/zero >disk/filler || true
	send snapshot
	is "$reply" = err "the answer"
	has "$log" 'No space left on device'
	is "$(find disk -type f | wc -l)" = 3 "files: the snapshot, its link and the filler"
	script comm disk/perf.data
	has "$out" alpha

	rm disk/filler
	snap
	stop
	count_is 2 disk/perf.data
}

directory_vanishes()
{
	mkdir dir
	record -N "${clock[@]}" -o dir/perf.data -- "$subject" pause
	rmdir dir
	send snapshot
	is "$reply" = err "the answer"
	mkdir dir
	snap
	stop
	count_is 1 dir/perf.data
}

is_writing()
{
	local fd

	for fd in "/proc/$recorder/fd/"*; do
		[[ ! -f $fd || $(readlink "$fd") != "$PWD/#"* ]] || return 0
	done
	return 1
}

# Strong compression makes the write long enough to be caught at it.
killed_while_writing()
{
	local file

	need_feature zstd
	record -N -z22 -m 8M -e page-faults:u -c 1 --call-graph dwarf -- "$subject" touch=up \
		await=go cpu=0 fault=1000 touch=full pause
	await test -e up
	snap
	touch go
	await test -e full
	printf 'snapshot\n%.0s' {1..9} >&"$control"
	await is_writing
	kill -9 "$recorder"
	await is_gone "$recorder"
	rm up go full
	shopt -s dotglob
	for file in *; do
		script tid "$file"
	done
	[ -f perf.data ] || fail "the earlier snapshot is gone"
}

many_threads()
{
	spawn "$subject" thread=999 { pause } touch=up await=go spin=100 touch=spun pause
	await test -e up
	set -- "$pid"
	ulimit -Sn 1024
	record -m 64K "${clock[@]}" -p "$1"
	touch go
	await test -e spun
	stop
	script comm,ip,sym
	has "$out" 'alpha .* spin_alpha'
}

too_few_descriptors()
{
	unprivileged
	spawn "${as[@]}" "$subject" thread=999 { pause } touch=up pause
	await test -e up
	ulimit -n 1024
	refused "takes [0-9]{4,} file descriptors.*ulimit -n" -S "${clock[@]}" -p "$pid"
}

just_works()
{
	unprivileged
	ulimit -l 8192 || true
	once -g -- "$subject" spin=200
	script comm,ip,sym
	has "$out" spin_alpha
	has "$out" descend
}

# The other profiler has taken all that kernel.perf_event_mlock_kb gives the user.
shrinks()
{
	local size limit=$((256 * $(getconf _NPROCESSORS_CONF)))

	unprivileged
	spawn "${as[@]}" perf record "${clock[@]}" -o other -- "$subject" touch=up pause
	await test -e up
	ulimit -l "$limit"
	once -g "${clock[@]}" -- "$subject" spin=200
	has "$log" 'Rings shrunk from 4MiB to .*ulimit -l'
	script ip,sym
	has "$out" spin_alpha

	refused 'do not fit, but -m [0-9]+K would' -S -m 16M "${clock[@]}" true
	size=$(sed -n 's/.*but -m \([0-9]*K\) would.*/\1/p' "$case_dir/refusal")
	once -m "$size" "${clock[@]}" -- true
}

# The ring takes as many of the largest samples as the rate gives in that time.
holds()
{
	local samples rate

	once -N "${clock[@]}" --call-graph "$1" -- "$subject" cpu=0 deep=200
	rate=$("$reader" evlist -F | sed -n 's/.*sample_freq=//p')
	samples=$("$reader" report -D | sed -n 's/.*\[0x\(.*\)\]: PERF_RECORD_SAMPLE.*/0x\1/p' |
		xargs printf '%d\n' | sort -n | tail -n 1)
	is "$samples" -ge "$3" "the largest sample"
	has "$log" 'rings? of 4MiB'
	is $((samples * rate * $2)) -le $((4 << 20)) "bytes in $2s"
}

bad_events()
{
	echo earlier >perf.data
	refused 'no_such_event' -S -e no_such_event true
	refused 'no such event' -S "${clock[@]}" --snapshot-on no_such_event touch ran
	refused "finds 'cpu-clock.*' invalid" -S "${clock[@]}" -c 9223372036854775808 touch ran
	refused "Cannot run 'no-such-program'" -S -o other "${clock[@]}" no-such-program
	unprivileged
	if [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -gt 0 ]; then
		refused 'perf_event_paranoid' -S -a "${clock[@]}" touch ran
	fi
	is "$(ls -A)" = perf.data "files"
	is "$(cat perf.data)" = earlier "the earlier file"
}

bad_options()
{
	local option

	for option in '-o -' --threads --aio --switch-output --kcore --stat --tail-synthesize; do
		# shellcheck disable=SC2086
		refused "^$option cannot be used" -S $option "${clock[@]}" touch ran
	done
	refused '^--max-size cannot be used' -S --max-size 1M "${clock[@]}" touch ran
	refused '^--snapshot-keep needs .* add -S' --snapshot-keep 3 "${clock[@]}" touch ran
	refused "^--snapshot-keep: '0' is neither" -S --snapshot-keep 0 touch ran
	refused "^--snapshot-window: '3' is not a number with" -S --snapshot-window 3 touch ran
	refused 'not a regular file' -S -o /dev/null "${clock[@]}" touch ran
	refused 'Cannot write snapshots beside' -S -o missing/perf.data "${clock[@]}" touch ran
	refused 'do not fit, but -m [0-9]+K would' -S -m 64M --snapshot-memory 1M "${clock[@]}" \
		touch ran
	is "$(ls -A)" = "" "files"

	perf record --snap --dry-run "${clock[@]}" true
}

check disk_full "a full disk costs one snapshot, and leaves no partial file"
check_also directory_vanishes "so does a directory that has vanished"
check_also killed_while_writing "kill -9 during a write leaves only whole files"
check many_threads "-p takes 1000 threads, raising the soft limit on descriptors"
check too_few_descriptors "at the hard limit it says how many it needs"
check just_works "perf record -S -g ./program works without privileges"
check shrinks "default rings shrink to what can be locked; others name a size that fits"
check "holds fp 5 1000" "the defaults hold 5s of the deepest call graphs"
check_also "holds dwarf 1 8192" "and 1s of DWARF stacks"
check bad_events "an event that cannot be had is one error, and perf.data is untouched"
check bad_options "options that cannot work are refused by name, before anything starts"
finish

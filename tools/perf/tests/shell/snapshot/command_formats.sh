#!/bin/bash
# perf snapshot: each command of each perf reads each format
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, subject.c takes braces, and perl has its own variables.
# shellcheck disable=SC2317,SC1083,SC2016
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot.sh
. "$(dirname "$0")/../lib/snapshot.sh"

# shellcheck source=../lib/snapshot_command.sh
. "$tests_dir/lib/snapshot_command.sh"

# Neither file is ever made anew: each later perf must read what those versions wrote.
# opens FORMAT SAMPLES NUMBERS
opens()
{
	local file=$tests_dir/snapshot/version$1.data

	need_feature libtraceevent
	ask info --json -f "$file"
	holds '.cause == "trigger"' ".detail == \"$mark\"" '[.losses[].name] == ["size"]' \
	      ".events[] | select(.event == \"syscalls:sys_enter_lseek\") | .samples == $2"
	reader=perf
	numbers "$file"
	is "$first-$last" = "$3" "the numbered events"
	script comm,ip,dso "$file"
	has "$out" 'alpha .*libc'
}

# Format 1, made of a format 2: its description becomes header feature 200.
as_format1()
{
	perl -e 'local $/; $_ = <STDIN>;
		my ($offset, $size) = unpack("x112 Q2", $_);
		my ($data, $length) = unpack("x40 Q2", $_);
		my $count = unpack("%32b*", substr($_, 72, 32));
		my @table = unpack("Q*", substr($_, $data + $length, 16 * $count));
		push(@table, $offset, $size);
		$table[2 * $_] += 16 for 0 .. $count;
		substr($_, $data + $length, 16 * $count) = pack("Q*", @table);
		substr($_, 104, 24) = "\0" x 24;
		vec($_, 72 * 8 + 200, 1) = 1;
		print' <"$1" >"$2"
}

# One snapshot with something for every reader, in both formats.
make_files()
{
	local events

	need_tracepoints
	need perl
	[ ! -f "$top_dir/format2" ] || return 0
	events=(-e cpu-clock -e sched:sched_switch -e sched:sched_wakeup -e sched:sched_waking
		-e kmem:kmalloc -e kmem:kfree -e raw_syscalls:sys_enter -e raw_syscalls:sys_exit
		-e sched:sched_stat_runtime
		-e irq:softirq_entry -e irq:softirq_exit -e irq:softirq_raise)
	[ ! -d "$tracefs/events/lock" ] || events+=(-e lock:contention_begin -e lock:contention_end)
	once -a -N -g -d "${events[@]}" -- "$subject" fork { spin=50 } switch=20 spin=50 \
		background { spin=20 } cpu=0 switch=20
	cp perf.data "$top_dir/format2"
	as_format1 perf.data "$top_dir/format1"
}

# reads PATTERN COMMAND...: $perf does that with perf.data, and prints the pattern.
reads()
{
	local status=0

	grep -qw -- "$2" commands || skip "this perf was built without '$2'"
	"$perf" "${@:2}" >"$out" 2>&1 </dev/null || status=$?
	is "$status" = 0 "the status of '${*:2}', which said: $(tail -n 3 "$out")"
	lacks "$out" 'unknown feature|ncompatible|corrupt'
	[ -z "$1" ] || has "$out" "$1"
}

# Some cannot use these events, with or without the series, but must survive to say so.
survives()
{
	local status=0

	"$perf" "$@" >"$out" 2>&1 </dev/null || status=$?
	[ "$status" -le 128 ] || [ "$status" -gt 192 ] || fail "'$*' died, with status $status"
}

injects()
{
	reads '' inject -i perf.data -o injected "$@"
	"$perf" script -i injected -F event -G >after
	cmp before after || fail "inject $* changed the samples"
}

every_command()
{
	local format=$2

	case $1 in
	ours)	perf=perf ;;
	base)	perf=${PERF_BASE:-} ;;
	old)	perf=${PERF_OLD:-} ;;
	esac
	command -v "$perf" >/dev/null || skip "there is no such perf"
	make_files
	rm -f perf.data*
	cp "$top_dir/format$format" perf.data
	cp perf.data perf.data.old
	"$perf" --list-cmds >commands

	reads spin_alpha report --stdio --no-children -g none
	reads 'hostname' report --header-only -I
	reads 'SAMPLE events' report --stats
	reads PERF_RECORD_SAMPLE report -D
	reads spin_alpha script
	reads sched:sched_switch evlist -v
	reads alpha buildid-list --with-hits
	reads '' buildid-cache -M perf.data
	reads spin_alpha diff
	reads alpha annotate --stdio -s spin_alpha
	reads alpha sched latency
	reads alpha sched timehist
	reads alpha sched map
	reads sched_switch sched script
	reads SUMMARY kmem stat
	reads '' lock report
	reads '' timechart -o chart.svg
	reads '' data convert --to-json converted.json
	# That of 6.12 crashes on any file.
	[ "$1" = base ] || reads alpha trace -i perf.data
	reads 'Kwork Name' kwork -k softirq report
	reads '' kvm --host report -i perf.data --stdio
	survives mem report --stdio
	survives c2c report --stdio
	survives stat report

	if [ "$1" = ours ]; then
		reads '^Cause: +exit' snapshot info
		reads '' snapshot timeline -o trace.json
	elif [ "$format" = 1 ]; then
		# They crash on its header feature, which is why there is a format 2.
		perf inject -i "$top_dir/format1" -o migrated
		[ "$1" != old ] || return 0
		mv migrated perf.data
	fi
	"$perf" script -F event -G >before
	injects
	injects -b
	injects --jit
}

# Without tracepoints, which inject cannot take from any file to a pipe.
to_pipe()
{
	need perl
	once -N -e page-faults/period=1/u -- "$subject" fault=50
	as_format1 perf.data format1
	perf inject -i format1 -o - >piped1
	"$reader" inject -i perf.data -o - >piped2
	for format in 1 2; do
		script ip,sym - <"piped$format"
		is "$(grep -c fault_alpha "$out")" = 50 "samples of format $format"
	done
}

compressed()
{
	need_feature zstd
	once -N -z -e page-faults/period=1/u -- "$subject" fault=50
	"$reader" inject -i perf.data -o injected
	script ip,sym injected
	is "$(grep -c fault_alpha "$out")" = 50 "samples"
}

check "opens 1 39 162-200" "a snapshot of the first format opens, whole"
check_also "opens 2 39 162-200" "so does one of the second"
for format in 1 2; do
	check "every_command ours $format" "every command reads format $format"
	check "every_command base $format" "so does every command of an unpatched perf"
	check_also "every_command old $format" "and of an older one"
done
check to_pipe "perf inject puts either format into a pipe"
check compressed "perf inject reads a compressed snapshot"
finish

#!/bin/bash
# perf snapshot: timeline
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and jq and perl have variables of their own.
# shellcheck disable=SC2317,SC2016
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot.sh
. "$(dirname "$0")/../lib/snapshot.sh"

# shellcheck source=../lib/snapshot_command.sh
. "$tests_dir/lib/snapshot_command.sh"

flames()
{
	once -g -e cpu-clock/period=1000000/u -- \
		"$subject" "rename=$odd_name" spin=60 nap=200 spin=60
	script tid,time perf.data -G
	count=$(wc -l <"$out")
	slices perf.data
	holds "any(.name == \"thread_name\" and .args.name == $odd_json)" \
	      'any(.stack[-4:] == ["step_spin", "descend", "descend", "spin_alpha"])' \
	      'map(select(.name == "step_spin")) | length >= 2' \
	      "map(select(.name == \"spin_alpha\").dur) | add |
	       . > $count * 500 and . <= $count * 2000"
}

# scheduling OPTION...: with those, the subject's naps are slices of it and gaps on its CPU.
scheduling()
{
	need_tracepoints
	once -N -e cpu-clock/period=1000000/ "$@" -- \
		"$subject" touch=tid spin=5 nap=30 spin=5 nap=30 spin=5
	tid=$(cat tid)
	slices perf.data
	holds "map(select(.tid == $tid and .name == \"sleeping\" and .dur >= 29000)) |
	       length >= 2" \
	      "any(.tid == $tid and .stack == [\"running\", \"spin_alpha\"])" \
	      'any(.name == "thread_name" and (.args.name | test("^CPU [0-9]+$")))' \
	      "map(select(.ph == \"X\" and .args.tid == $tid)) as \$turns |
	       (\$turns | length) >= 3 and ((\$turns | map(.dur) | add) -
		(map(select(.tid == $tid and .name == \"running\").dur) | add) | fabs) < 1" \
	      'map(select(.ph == "X" and .args.tid)) | all(.stack | length == 1)'
}

instants()
{
	local middle

	need_tracepoints
	cp "$subject" "$odd_name"
	record -N -g "${numbered[@]}" -e sched:sched_process_exec -e syscalls:sys_exit_lseek \
		--snapshot-on "$mark" -- "./$odd_name" count=20 mark=1 pause
	await logged ', on trigger'
	ask info --json
	time=$(jq .time "$out")
	slices perf.data
	holds 'map(select(.name == "syscalls:sys_enter_lseek").args.offset) == [range(1; 21)]' \
	      'any(.name == "syscalls:sys_exit_lseek" and .args.ret == -9)' \
	      'any(.args.perf_stack // [] | index("descend"))' \
	      "any(.args.filename == \"./\" + $odd_json)" \
	      "any(.s == \"g\" and .name == \"trigger $mark\" and (.ts * 1000 - $time | fabs) < 2)"

	script trace:time,trace perf.data --ns -G
	middle=$(sed -n 's/^ *\([0-9.]*\):.*offset: 0x0*b,.*/\1/p' "$out")
	slices perf.data --time "$middle,"
	holds 'map(select(.name == "syscalls:sys_enter_lseek").args.offset) == [range(11; 21)]'
}

outputs()
{
	once -N -e page-faults/period=1/u -- "$subject" fault=200
	cp perf.data before
	denied 'name the file to write with -o' timeline
	denied 'is the file that is being read' timeline -o perf.data
	denied "'soon' is no time" timeline -o out.json --time soon
	cmp before perf.data

	echo old >out.json
	as=(prlimit --fsize=512)
	denied 'Cannot write out.json: File too large' timeline -o out.json
	is "$(cat out.json)" = old "the earlier file"
	as=()
	ask timeline -o out.json
	has out.json '"page-faults.*"fault_alpha"'

	"$reader" record -q -N -B --no-bpf-event --per-thread -e page-faults/period=1/u -- \
		"$subject" fault=9
	denied 'have no times; record with -T' timeline -o out.json
}

check flames "sampled stacks are a flame chart, with a gap where the thread slept"
check "scheduling -a -e sched:sched_switch" "sched_switch gives slices of CPUs and threads"
check "scheduling --switch-events --sample-cpu" "so do switch records, for one task"
check instants "tracepoints are instants with their fields, the trigger is marked, --time cuts"
check outputs "a timeline is written whole or not at all, and never over its input"
finish

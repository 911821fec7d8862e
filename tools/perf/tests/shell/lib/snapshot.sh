# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What the flight recorder's shell tests share. A test defines a function for
# each case, and ends with "check FUNCTION 'what it shows'" lines and "finish".
# A case runs once, under "set -e" and pipefail, in a directory and a HOME of its own.
#
#   PERF_BASE         the perf that reads the files (perf); best an unpatched one
#   SNAPSHOT_SUBJECTS where snapshot/subject.c has been built; else it is built here
#   SNAPSHOT_ONLY     run only the cases whose function matches this pattern
#   SNAPSHOT_PART     "core" or "rest": only the cases of check, or of check_also

tests_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tracefs=/sys/kernel/tracing

# Mounts, also the one that perf would make of tracefs, end with the test.
if [ -z "${SNAPSHOT_UNSHARED:-}" ] && [ "$(id -u)" = 0 ] && unshare -m true 2>/dev/null; then
	SNAPSHOT_UNSHARED=1 exec unshare -m bash "$0" "$@"
fi
if [ -n "${SNAPSHOT_UNSHARED:-}" ] && [ ! -d $tracefs/events ]; then
	mount -t tracefs none $tracefs 2>/dev/null
fi

export LC_ALL=C
unset PERF_BUILDID_DIR
reader=${PERF_BASE:-perf}
top_dir=$(mktemp -d /tmp/perf-test-snapshot.XXXXXX) || exit 1
chmod 755 "$top_dir"
mkfifo "$top_dir/nap"
trap 'rm -rf "$top_dir"' EXIT
trap 'exit 1' INT TERM
passed=0
failed=0

subjects=${SNAPSHOT_SUBJECTS:-$top_dir/subjects}
[ -n "${SNAPSHOT_SUBJECTS:-}" ] ||
	make -s -C "$tests_dir/snapshot" OUTPUT="$subjects" >/dev/null 2>&1
subject=$subjects/alpha

# The events that subject.c causes.
numbered=(-e syscalls:sys_enter_lseek --filter 'fd == 777')
mark=syscalls:sys_enter_getpriority
begin=syscalls:sys_enter_getpgid
end=syscalls:sys_enter_getsid

fail()
{
	echo "$*" >&2
	exit 1
}

skip()
{
	echo "$*" >"$case_dir/skipped"
	exit 2
}

# A line for the report of a case that passes.
note()
{
	echo "# $*" >>"$case_dir/notes"
}

# The sanitizers take memory of their own, and hold on to what was freed.
sanitized()
{
	[ -n "${ASAN_OPTIONS:-}" ]
}

need_root()
{
	[ -n "${SNAPSHOT_UNSHARED:-}" ] || skip "it takes root"
}

need_feature()
{
	perf check feature -q "$1" || skip "this perf was built without $1"
}

# use_wait_filter kernel|bpf|user: who finds the long waits for --snapshot-stalls.
use_wait_filter()
{
	case $1 in
	kernel)	[ -d /sys/bus/event_source/devices/sched_wait ] || skip "no sched_wait PMU" ;;
	bpf)	need_feature bpf_skeletons ;;
	esac
	as=(env "PERF_SNAPSHOT_WAITS=$1")
}

need_tracepoints()
{
	need_root
	need_feature libtraceevent
	[ -d $tracefs/events/syscalls ] || skip "no system call tracepoints"
}

need_uprobes()
{
	need_tracepoints
	need_feature dwarf
	[ -e $tracefs/uprobe_events ] || skip "no uprobes"
}

need()
{
	local name

	for name in "$@"; do
		command -v "$name" >/dev/null || skip "it takes $name"
	done
}

# The tool reads the code and the stacks of these.
need_known_machine()
{
	[[ $(uname -m) = @(x86_64|aarch64) ]] || skip "it takes x86-64 or arm64"
}

need_cpus()
{
	[ "$(nproc)" -ge "$1" ] || skip "it takes $1 CPUs"
}

# is ACTUAL TEST EXPECTED WHAT, as in: is "$n" -ge 3 "files"
is()
{
	test "$1" "$2" "$3" || fail "$4: got '$1', expected $2 '$3'"
}

has()
{
	grep -qE -- "$2" "$1" || fail "no '$2' in $1: $(head -n 20 "$1")"
}

lacks()
{
	[ -f "$1" ] || fail "there is no $1 to lack '$2'"
	! grep -E -m 5 -- "$2" "$1" >&2 || fail "'$2' in $1"
}

# For the end of a pipeline. head and "grep -q" stop reading, which can fail the writer.
first()
{
	sed -n "1,$1p"
}

matches()
{
	grep "$@" >/dev/null
}

# Without a fork, which is slow under emulation, and would be recorded.
nap()
{
	read -r -t "$1" <>"$top_dir/nap" || true
}

# await COMMAND...: until it succeeds. The limit only ends a test that has failed.
await()
{
	local deadline=$((SECONDS + ${SNAPSHOT_PATIENCE:-120}))

	until "$@"; do
		[ $SECONDS -lt $deadline ] || fail "gave up waiting for: $*"
		nap 0.02
	done
}

# spawn COMMAND...: in the background, as $pid, to be ended with the case.
spawn()
{
	"$@" &
	pid=$!
	echo $pid >>"$case_dir/pids"
}

is_gone()
{
	local state

	! read -r _ _ state _ 2>/dev/null <"/proc/$1/stat" || [ "$state" = Z ]
}

# logged PATTERN [COUNT]: the recorder has printed that, as often.
logged()
{
	local line count=0

	while read -r line; do
		[[ $line != *$1* ]] || count=$((count + 1))
	done <"$case_dir/log"
	[ $count -lt "${2:-1}" ] || return 0
	! is_gone "$recorder" || [ "$(grep -c -- "$1" "$case_dir/log")" -ge "${2:-1}" ] ||
		fail "the recorder ended before it printed '$1'"
	return 1
}

# launch ARGUMENT...: start "perf record -S", as $recorder, behind the words in $as.
as=()
launch()
{
	: >"$case_dir/log"
	spawn "${as[@]}" perf record -S --control "fd:$control,$ack" "$@" 2>>"$case_dir/log"
	recorder=$pid
}

# record ARGUMENT...: the same, and wait until it is ready.
record()
{
	launch "$@"
	await logged 'ready:'
}

# send COMMAND: over --control; the answer is left in $reply.
send()
{
	echo "$1" >&"$control"
	read -r -t 120 -u "$ack" reply || fail "no answer to '$1'"
}

snap()
{
	send snapshot
	is "$reply" = ack "the answer to snapshot"
}

# Sets the recorder's $memory, in KiB, and its number of $fds.
usage()
{
	local key value

	while read -r key value _; do
		[ "$key" != RssAnon: ] || memory=$value
	done <"/proc/$recorder/status"
	set -- "/proc/$recorder/fd/"*
	fds=$#
}

# ends_with STATUS: wait for the recorder.
ends_with()
{
	local status=0

	await is_gone "$recorder"
	wait "$recorder" || status=$?
	is $status = "$1" "the recorder's exit status"
}

stop()
{
	kill -INT "$recorder"
	ends_with 0
}

# once ARGUMENT...: record a workload to its end.
once()
{
	launch "$@"
	ends_with 0
}

# refused PATTERN ARGUMENT...: perf fails and says that.
refused()
{
	! "${as[@]}" perf record "${@:2}" >"$case_dir/refusal" 2>&1 || fail "accepted: ${*:2}"
	has "$case_dir/refusal" "$1"
}

# Sets the array $files to the snapshots here, oldest first.
list_files()
{
	files=("${1:-perf.data}".2*)
	[ -e "${files[0]}" ] || files=()
}

count_is()
{
	list_files "${2:-}"
	is ${#files[@]} = "$1" "snapshots"
}

# fired TRIGGER: how many snapshots the recorder has reported for it.
fired()
{
	grep -cF -e ", on trigger $1," -e ", on trigger $1 (" "$log" || true
}

# script FIELDS [FILE [OPTION...]]: perf script, into the file "out". It must not complain.
script()
{
	"$reader" script -f -F "$1" -i "${2:-perf.data}" "${@:3}" >"$case_dir/out" \
		2>"$case_dir/script.err" ||
		fail "cannot read ${2:-perf.data}: $(cat "$case_dir/script.err")"
	lacks "$case_dir/script.err" 'out of order|unknown|invalid|corrupt|[Ff]ailed|lost'
}

# numbers [FILE]: the numbered events must be consecutive. Sets $first, $last and $count.
numbers()
{
	local result

	script trace:event,trace "$@"
	result=$("$subject" check <"$case_dir/out") || fail "${1:-perf.data}: $result"
	read -r first last count <<<"$result"
}

# Makes what "launch" and "refused" start run as a user without privileges.
unprivileged()
{
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ] || skip "perf is for root only here"
	[ "$(id -u)" = 0 ] || return 0
	mkdir "$case_dir/bin"
	cp "$(command -v perf)" "$subject" "$case_dir/bin"
	subject=$case_dir/bin/alpha
	chown -R 65534:65534 "$case_dir"
	as=(setpriv --reuid=65534 --regid=65534 --clear-groups env "PATH=$case_dir/bin:$PATH")
}

run_case()
{
	set -e -o pipefail
	mkdir -p "$case_dir/work" "$case_dir/home"
	mkdir -m 700 "$case_dir/run"
	export HOME=$case_dir/home PERF_SNAPSHOT_DIR=$case_dir/run
	mkfifo "$case_dir/control" "$case_dir/ack"
	exec {control}<>"$case_dir/control" {ack}<>"$case_dir/ack"
	out=$case_dir/out log=$case_dir/log
	cd "$case_dir/work"
	[ -x "$subject" ] || skip "cannot build subject.c"
	"$@"
}

# A recorder's workload goes with it; it is told to when its parent dies.
end_processes()
{
	local pid

	[ -f "$case_dir/pids" ] || return 0
	while read -r pid; do
		! grep -qsz "^HOME=$case_dir/home$" "/proc/$pid/environ" ||
			kill -9 "$pid" 2>/dev/null
	done <"$case_dir/pids"
}

# For how many ms a hypervisor has kept the CPUs from this machine, as the kernel has counted.
stolen_ms()
{
	local ticks

	read -r _ _ _ _ _ _ _ _ ticks _ </proc/stat
	echo $((ticks * 10))
}

# depends_on_time MS: the case is void if the machine itself stalls for that long while it runs.
depends_on_time()
{
	[ -e "$case_dir/stall_limit" ] || echo "$1" >"$case_dir/stall_limit"
}

# report_case STATUS DESCRIPTION MICROSECONDS STOLEN_MS
report_case()
{
	local result=ok reason='' limit=$case_dir/stall_limit

	if [ "$1" = 0 ]; then
		cat "$case_dir/notes" 2>/dev/null
		passed=$((passed + 1))
	elif [ -f "$case_dir/skipped" ]; then
		reason=" # SKIP $(<"$case_dir/skipped")"
	else
		tail -qn 25 "$case_dir/log" "$case_dir/output" 2>/dev/null | sed 's/^/# /'
		# A busy guest always loses a little, so a tenth of the time does not count.
		if [ -f "$limit" ] && [ $(($4 - $3 / 10000)) -ge "$(<"$limit")" ]; then
			reason=" # SKIP the machine itself stalled, for $4 ms"
		else
			result='not ok'
			failed=$((failed + 1))
		fi
	fi
	echo "$result - $2 ($(($3 / 1000000)).$(($3 / 100000 % 10))s)$reason"
}

# check 'FUNCTION [ARGUMENT...]' DESCRIPTION
check()
{
	# The case sees these, so they have names that none uses.
	local check_began=${EPOCHREALTIME/./} check_stolen check_status

	# shellcheck disable=SC2053
	[[ $1 = ${SNAPSHOT_ONLY:-*} && ${SNAPSHOT_PART:-$check_part} = "$check_part" ]] || return 0

	case_dir=$(mktemp -d "$top_dir/XXX")
	chmod 755 "$case_dir"
	check_stolen=$(stolen_ms)
	# In a condition, the case would not run under "set -e".
	# shellcheck disable=SC2086
	(run_case $1) >"$case_dir/output" 2>&1
	check_status=$?
	end_processes
	report_case $check_status "$2" $((${EPOCHREALTIME/./} - check_began)) \
		$(($(stolen_ms) - check_stolen))
	rm -rf "$case_dir" 2>/dev/null
}
check_part=core

# The same, for a case that is slow, or is one more variant of a feature that others check.
check_also()
{
	check_part=rest check "$@"
}

finish()
{
	[ $failed = 0 ] || exit 1
	[ $passed != 0 ] || exit 2
	exit 0
}

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What the flight recorder's shell tests share. A test defines a function for
# each case, and ends with "check FUNCTION 'what it shows'" lines and "finish".
# A case runs under "set -e", in a directory and a HOME of its own.
#
#   PERF_BASE         the perf that reads the files (perf); best an unpatched one
#   SNAPSHOT_SUBJECTS where snapshot/subject.c has been built; else it is built here
#   SNAPSHOT_ONLY     run only the cases whose function matches this pattern
#   SNAPSHOT_ONE_TRY  give a case that fails no second try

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

# AddressSanitizer holds on to freed memory.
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

# use_gate kernel|bpf|user: who finds the long waits for --snapshot-stalls.
use_gate()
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
	set -e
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

# try_case 'FUNCTION [ARGUMENT...]' DESCRIPTION WORDS_FOR_A_FAILURE
try_case()
{
	local status

	case_dir=$(mktemp -d "$top_dir/XXX")
	chmod 755 "$case_dir"
	# shellcheck disable=SC2086
	(run_case $1) >"$case_dir/output" 2>&1
	status=$?
	end_processes

	if [ $status = 0 ]; then
		cat "$case_dir/notes" 2>/dev/null
		echo "ok - $2"
		passed=$((passed + 1))
	elif [ -f "$case_dir/skipped" ]; then
		echo "ok - $2 # SKIP $(cat "$case_dir/skipped")"
		status=0
	else
		tail -qn 25 "$case_dir/log" "$case_dir/output" 2>/dev/null | sed 's/^/# /'
		echo "$3 - $2"
	fi
	rm -rf "$case_dir" 2>/dev/null
	return $status
}

# check 'FUNCTION [ARGUMENT...]' DESCRIPTION
# A shared machine has stalls of its own, which can outweigh one that is planted, or catch a
# thread in another place. So a case that fails is shown, and has one more try.
check()
{
	# shellcheck disable=SC2053
	[[ $1 = ${SNAPSHOT_ONLY:-*} ]] || return 0

	# In a condition, the case would not run under "set -e".
	if [ -z "${SNAPSHOT_ONE_TRY:-}" ]; then
		try_case "$1" "$2" "# first try failed"
		# shellcheck disable=SC2181
		[ $? != 0 ] || return 0
	fi
	try_case "$1" "$2" "not ok"
	failed=$((failed + ($? != 0)))
}

finish()
{
	[ $failed = 0 ] || exit 1
	[ $passed != 0 ] || exit 2
	exit 0
}

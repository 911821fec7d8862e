# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What the benchmarks of the recorder share.

# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../scripts/lib.sh"

ours=$build/perf
theirs=$build/perf-base
subject=$build/obj/subjects/alpha
stopwatch=$build/obj/stopwatch
numbered=(-e syscalls:sys_enter_lseek --filter 'fd == 777')
instance=/sys/kernel/tracing/instances/perf-bench.$$
children=()

build_programs()
{
	make -s -C "$top/tools/perf/tests/shell/snapshot" OUTPUT="$build/obj/subjects"
	cc -O2 -Wall -o "$stopwatch" "$top/bench/stopwatch.c"
}

# enter PARENT: work in a new directory there, with mounts and a HOME of our own.
enter()
{
	[ "$(id -u)" = 0 ] || die "it records whole CPUs and tracepoints; run it as root"
	[ -n "${SNAPSHOT_UNSHARED:-}" ] || SNAPSHOT_UNSHARED=1 exec unshare -m "$0" "${@:2}"
	[ -d /sys/kernel/tracing/events ] || mount -t tracefs none /sys/kernel/tracing

	work=$(mktemp -d "$1/bench.XXXXXX")
	trap '[ ! -d "$instance" ] || rmdir "$instance"; end_all; rm -rf "$work"' EXIT
	export HOME=$work PERF_SNAPSHOT_DIR=$work/run LC_ALL=C
	mkdir "$work/files"
	cd "$work/files" || exit
	mkfifo ../control ../ack ../nap
	exec {control}<>../control {ack}<>../ack
}

nap()
{
	read -r -t "$1" <>../nap || true
}

await()
{
	until "$@"; do
		nap 0.02
	done
}

spawn()
{
	"$@" &
	pid=$!
	children+=("$pid")
}

# End what was started, and remove its files.
end_all()
{
	[ ${#children[@]} = 0 ] || kill "${children[@]}" 2>/dev/null || true
	[ ${#children[@]} = 0 ] || wait "${children[@]}" 2>/dev/null || true
	children=()
	rm -rf "${work:?}"/files/*
}

send()
{
	echo "$1" >&"$control"
	until read -r -t 1 -u "$ack"; do
		kill -0 "$recorder" 2>/dev/null || die "perf did not answer: $(cat ../log)"
	done
}

# record ours|theirs ARGUMENT...: start $recorder, which dumps on SIGUSR2, and wait for it.
record()
{
	local command=("$ours" record -S --snapshot-keep 1000)

	[ "$1" = ours ] || command=("$theirs" record --overwrite --switch-output)
	spawn "${command[@]}" -o perf.data --control "fd:$control,$ack" "${@:2}" 2>../log
	recorder=$pid
	send ping
}

stop_recorder()
{
	kill -INT "$recorder"
	wait "$recorder" || true
}

# start_ftrace KIB: switches and wakings with both stacks, in an $instance with so much for each CPU.
start_ftrace()
{
	mkdir "$instance"
	echo "$1" >"$instance/buffer_size_kb"
	echo 1 | tee "$instance"/options/{stacktrace,userstacktrace} \
		"$instance"/events/sched/sched_{switch,waking}/enable >/dev/null
}

start_redis()
{
	spawn taskset -c 0 redis-server --port 0 --unixsocket "$work/redis" --save '' >/dev/null
	await test -S ../redis
}

# The microseconds that a request to that Redis takes, over so many $requests.
per_request()
{
	taskset -c 0 redis-benchmark -s ../redis -t get -n "${requests:-40000}" -c 1 --csv |
		awk -F '"' '$2 == "GET" { print 1e6 / $4 }'
}

# The numbers of the events in those files, in order, in hexadecimal of one width.
numbers()
{
	local file

	for file in "$@"; do
		"$theirs" script -i "$file" -F trace:trace 2>/dev/null
	done | awk '$3 == "offset:" { print substr($4, 1, 10) }' | sort -u
}

# How many are missing from what "numbers" gave, and of how many.
missing()
{
	local first last count

	read -r first last count < <(awk 'NR == 1 { first = $1 } END { print first, $1, NR }')
	echo "$((last - first + 1 - count)) of $((last - first + 1))"
}

# The CPU time of all of a process's threads, in nanoseconds.
cpu_ns()
{
	awk '{ sum += $1 } END { printf "%.0f\n", sum }' "/proc/$1"/task/*/schedstat
}

median()
{
	sort -g | awk '{ value[NR] = $1 } END { print value[int((NR + 1) / 2)] }'
}

# calc FORMAT EXPRESSION
calc()
{
	awk "BEGIN { printf \"$1\\n\", $2 }"
}

row()
{
	printf '%-52s' "$1"
	printf ' %-22s' "${@:2}"
	echo
}

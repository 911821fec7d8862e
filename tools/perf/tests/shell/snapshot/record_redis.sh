#!/bin/bash
# Flight recorder: the stalls of a busy Redis are caught, and named
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot.sh
. "$(dirname "$0")/../lib/snapshot.sh"

# Longer than the guide's, so that a busy test machine does not stall the server itself.
threshold=600ms
stall=1.2

cli()
{
	redis-cli -h 127.0.0.1 -p "$port" "$@"
}

has_started()
{
	grep -q 'Ready to accept' redis.log || is_gone "$server"
}

start_server()
{
	command -v redis-server redis-benchmark >/dev/null || skip "no Redis"
	[ -e /proc/net/tcp ] || skip "no TCP"
	for port in {46379..46399}; do
		spawn redis-server --bind 127.0.0.1 --port "$port" --save '' \
			--enable-debug-command local >redis.log
		server=$pid
		await has_started
		is_gone "$server" || return 0
	done
	fail "no free port"
}

# The recipe in the guide. It ends when the benchmark has been served for a while.
start_all()
{
	local beat

	need_uprobes
	start_server
	trap 'kill -9 "$server"' EXIT
	beat=$(command -v redis-server):beforeSleep
	record -a -N -e cpu-clock/call-graph=dwarf/ --snapshot-ring 8M \
		-e sched:sched_switch/call-graph=fp/ -e sched:sched_waking \
		--snapshot-on "$beat..$beat>$threshold" --snapshot-after 1s --snapshot-window 2s
	spawn redis-benchmark -h 127.0.0.1 -p "$port" -t get -c 4 -P 16 -n 100000000 -q &>/dev/null
	await has_served 50000
}

has_served()
{
	[ "$(cli info stats | sed -n 's/^total_commands_processed:\([0-9]*\).*/\1/p')" -ge "$1" ]
}

one_snapshot()
{
	await logged ', on trigger'
	stop
	count_is 1
	lacks "$log" suppressed
}

# The server's rows, with their states and callchains. One must show the wait.
timehist()
{
	"$reader" sched timehist --state -t "$server" >rows 2>/dev/null
	awk '$4 > 1000 { found = 1 } END { exit !found }' rows || fail "no long wait in timehist"
	awk '$4 > 1000 { print previous } { previous = $0 }' rows >before_wait
}

debug_sleep()
{
	start_all
	cli debug sleep "$stall"
	one_snapshot
	timehist
	has before_wait ' S .*nanosleep'
}

lua()
{
	start_all
	cli eval "local t = redis.call('time'); local s = t[1] + t[2] / 1e6
		  repeat for i = 1, 1e5 do end t = redis.call('time')
		  until t[1] + t[2] / 1e6 > s + $stall" 0
	one_snapshot
	"$reader" report --stdio --no-inline -g none --pid "$server" -s sym --percentage relative \
		--time 50%-90% --percent-limit 30 >hottest 2>/dev/null
	has hottest 'luaCallFunction|evalGenericCommand'
}

sigstop()
{
	start_all
	kill -STOP "$server"
	nap "$stall"
	kill -CONT "$server"
	one_snapshot
	timehist
	has before_wait ' T .*(do_signal_stop|get_signal)'
}

no_stall()
{
	start_all
	await has_served 500000
	stop
	lacks "$log" ', on trigger'
}

check debug_sleep "DEBUG SLEEP gives one snapshot, and timehist shows the sleep"
check_also lua "a long Lua script gives one, and perf report shows the interpreter"
check_also sigstop "SIGSTOP gives one, and timehist shows the stop"
check_also no_stall "a run without a stall gives none"
finish
